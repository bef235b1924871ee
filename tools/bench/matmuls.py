"""Published matmul measurements from Tenstorrent chips, as runs of our own plans."""

import csv
import hashlib
import json
import math
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness import Refused, tileloom

TILE = 32
CHIPS = {"wormhole_b0": "wormhole-n150", "blackhole": "blackhole-p150"}
FORMATS = ["bf16", "fp32", "bfp8", "bfp4"]
FIDELITIES = ["lofi", "hifi2", "hifi3", "hifi4"]
MICROSECONDS = {"time_us": 1.0, "time_ns": 1e-3}
MULTICAST_ROUTES = "share=a:x:y,b:x:y senders=first via=a:writer,c:reader depth=c:1"
# A description's launch is the chip's own. A host's clock also sees the dispatch; fit_matmuls gives
# the two together.
LAUNCH_FROM_HOST = {"wormhole-n150": "7041 ns", "blackhole-p150": "7264 ns"}
# A measured plan did fit its chip, though our buffers may be a little larger than the vendor's.
AMPLE_MEMORY = "local_memory.size=4 MiB"


class BadFile(Exception):
    """The file is not in one of the forms; the message says where."""


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def refuse(self, column: str, expected: str) -> BadFile:
        return BadFile(f"{self.place}: error: {column} is '{self.text(column)}'; use {expected}")

    def choice(self, column: str, choices: Collection[str]) -> str:
        if self.text(column).lower() not in choices:
            raise self.refuse(column, "one of " + ", ".join(choices))
        return self.text(column).lower()

    def number(self, column: str) -> float:
        try:
            value = float(self.text(column))
        except ValueError:
            value = 0
        if not 0 < value < math.inf:
            raise self.refuse(column, "a positive number")
        return value

    def count(self, column: str) -> int:
        if not self.number(column).is_integer():
            raise self.refuse(column, "a whole number")
        return int(self.number(column))

    def flag(self, column: str, default: bool = False) -> bool:
        if not self.text(column):
            return default
        return self.choice(column, ["0", "1", "false", "true", "0.0", "1.0"])[0] in "1t"

    def device_us(self) -> float | None:
        """None without a time, and for a run without a trace, which mostly times the host."""
        if not self.flag("use_trace", default=True):
            return None
        times = [self.number(name) * unit for name, unit in MICROSECONDS.items() if self.text(name)]
        return times[0] if times else None


@dataclass(frozen=True)
class Matmul:
    """c[i, j] = bias[j] + a[i, k] b[k, j], with a plan, or else with TTNN's default rule."""

    chip: str
    grid: tuple[int, int]
    m: int
    k: int
    n: int
    format: str
    fidelity: str
    wide_sums: bool
    sums: str
    transposed: bool
    bias: bool
    plan: str | None = None
    k_multiple: int = 1  # in tiles; the vendor pads K to whole blocks
    defers_stores: bool = False  # into the next block's loop, as our scheduler does
    is_host_timed: bool = True
    sharded: tuple[str, ...] = ()  # the tensors that lie in L1, in blocks over the whole grid

    def program(self) -> str:
        element = "f32" if self.format == "fp32" else "bf16"
        types = {
            name: f"memref<{'x'.join(map(str, shape))}x{element}>"
            for name, shape in self.shapes().items()
        }
        parameters = ", ".join(f'%{name}: {kind} loc("{name}")' for name, kind in types.items())
        result = f"outs(%c : {types['c']})"
        start = (
            f"linalg.broadcast ins(%bias : {types['bias']}) {result} dimensions = [0]"
            if self.bias
            else f"linalg.fill ins(%zero : {element}) {result}"
        )
        indices = ["i, k", "j, k" if self.transposed else "k, j", "i, j"]
        maps = ", ".join(f"affine_map<(i, j, k) -> ({index})>" for index in indices)
        return f"""func.func @matmul({parameters}) {{
  %zero = arith.constant 0.0 : {element}
  {start}
  linalg.matmul indexing_maps = [{maps}]
      ins(%a, %b : {types["a"]}, {types["b"]}) {result}
  return
}}
"""

    def shapes(self) -> dict[str, list[int]]:
        m, n = tiles(self.m) * TILE, tiles(self.n) * TILE
        k = math.ceil(tiles(self.k) / self.k_multiple) * self.k_multiple * TILE
        shapes = {"a": [m, k], "b": [n, k] if self.transposed else [k, n], "c": [m, n]}
        return shapes | ({"bias": [n]} if self.bias else {})

    def launch(self) -> dict[str, Any]:
        dtype = "fp32" if self.format == "fp32" else "bf16"
        local = {"local": {"strategy": "block", "cores": self.grid}}
        return {
            "args": {
                name: {"dtype": dtype, "shape": shape}
                | ({} if name == "bias" else {"store_as": self.format})
                | (local if name in self.sharded else {})
                for name, shape in self.shapes().items()
            }
        }

    def write(self, stem: Path) -> tuple[Path, Path]:
        program, launch = stem.with_suffix(".mlir"), stem.with_suffix(".json")
        program.write_text(self.program())
        launch.write_text(json.dumps(self.launch()))
        return program, launch

    def flags(self) -> list[str]:
        flags = ["--set", f"x.cores={self.grid[0]}", "--set", f"y.cores={self.grid[1]}"]
        flags += ["--fidelity", self.fidelity]
        flags += ["--accumulate", "wide" if self.wide_sums else "narrow"]
        flags += [] if self.defers_stores else ["--no-schedule"]
        if self.plan is None:
            return [*flags, "--strategy", "ttnn", "--pin", f"sums={self.sums}"]
        return [*flags, "--set", AMPLE_MEMORY]

    def spelling(self) -> str:
        return f"{self.plan} sums={self.sums}" if self.plan else ""

    def shape(self) -> str:
        return f"{self.m}x{self.k}x{self.n}"


def tiles(elements: int) -> int:
    return math.ceil(elements / TILE)


def problem_of(row: Row) -> Matmul:
    return Matmul(
        CHIPS[row.choice("arch", CHIPS)],
        (row.count("grid_x"), row.count("grid_y")),
        row.count("M"),
        row.count("K"),
        row.count("N"),
        row.choice("dtype", FORMATS),
        row.choice("fidelity", FIDELITIES),
        wide_sums=row.flag("fp32_dest_acc"),
        sums="last" if row.flag("packer_l1_acc", default=True) else "reload",
        transposed=row.flag("transpose_b"),
        bias=row.flag("bias"),
    )


def spell_blocks(block_tiles: Iterable[int]) -> str:
    i, j, k, sub_i, sub_j = (count * TILE for count in block_tiles)
    return f"block=i:{i},j:{j},k:{k} sub=i:{sub_i},j:{sub_j} deal=i:runs,j:runs"


def spell_line(problem: Matmul, axis: str, cores: int) -> str:
    width = min(cores, problem.grid[0])
    return f"x:{axis}:{width},y:{axis}:{math.ceil(cores / width)}"


def multicast(row: Row, problem: Matmul, kernel: str) -> Matmul:
    """`ttnn.matmul` with a program config: the dataflows of `--strategy tt-1d` and `tt-2d`."""
    down = math.ceil(tiles(problem.m) / row.count("per_core_M"))
    across = math.ceil(tiles(problem.n) / row.count("per_core_N"))
    if kernel == "2d":
        cores = f"x:j:{across},y:i:{down}"
    else:
        cores = spell_line(problem, *(("j", across) if kernel == "1d_in0" else ("i", down)))
    sides = "out_block_h out_block_w in0_block_w out_subblock_h out_subblock_w"
    blocks = spell_blocks(map(row.count, sides.split()))
    # Each holder of a sharded left operand sends its part in turn.
    swap = "half" if kernel == "2d" else "none"
    travel = "read=a:turns" if "a" in problem.sharded else f"swap={swap}"
    return replace(problem, plan=f"{blocks} cores={cores} {MULTICAST_ROUTES} {travel}")


def oracle_run(row: Row) -> Matmul | None:
    if row.text("pick") == "ttnn_default" or not row.text("per_core_M"):
        return problem_of(row)
    return multicast(row, problem_of(row), row.choice("kernel", ["2d", "1d_in0", "1d_in1"]))


def default_of_2024(problem: Matmul) -> Matmul:
    """TTNN then also took 1D multicast for a result of one row or column of 16 x 16 tiles."""
    short, long = sorted([tiles(problem.m), tiles(problem.n)])
    if not short <= 16 < long:
        return problem
    share = math.ceil(long / math.prod(problem.grid))
    rows, columns = (short, share) if problem.m < problem.n else (share, short)
    inner = 2 - tiles(problem.k) % 2
    cores = spell_line(problem, "j" if problem.m < problem.n else "i", math.ceil(long / share))
    blocks = f"block=i:{rows * TILE},j:{columns * TILE},k:{inner * TILE}"
    return replace(problem, plan=f"{blocks} cores={cores} {MULTICAST_ROUTES}")


def report_run(row: Row) -> Matmul | None:
    columns = {"a": "in0_mem", "b": "in1_mem", "c": "out_mem"}
    sharded = tuple(name for name in columns if row.choice(columns[name], ["dram", "l1"]) == "l1")
    if row.choice("config", ["manual_2d_mcast", "ttnn_default"]) == "ttnn_default":
        return None if sharded else default_of_2024(problem_of(row))
    return multicast(row, replace(problem_of(row), sharded=sharded), "2d")


def clamp(block: int, sub_block: int, elements: int, cores: int) -> tuple[int, int]:
    """A sub-block shrinks to a core's share. A block does not: the bias is added to all of it."""
    sub_block = min(sub_block, block, math.ceil(tiles(elements) / cores))
    return math.ceil(block / sub_block) * sub_block, sub_block


def sweep_run(row: Row) -> Matmul | None:
    """`minimal_matmul`. The smaller operand is forwarded along x on the second network, which also
    writes the result, and the larger along y on the first."""
    problem = problem_of(row)
    across, down, smaller = ("i", "j", "b") if problem.m > problem.n else ("j", "i", "a")
    rows, sub_rows = clamp(
        row.count("M_block"), row.count("subblock_h"), problem.m, problem.grid[down == "i"]
    )
    columns, sub_columns = clamp(
        row.count("N_block"), row.count("subblock_w"), problem.n, problem.grid[down == "j"]
    )
    blocks = spell_blocks([rows, columns, row.count("K_block"), sub_rows, sub_columns])
    cores = f"x:{across}:{problem.grid[0]},y:{down}:{problem.grid[1]}"
    routes = f"share=a:x:y,b:x:y relay=a:chain,b:chain senders=first via={smaller}:writer"
    # The vendor computes on a block while sending it on. We send first, so need a third slot.
    routes += " depth=a:3,b:3"
    plan = f"{blocks} cores={cores} {routes}"
    return replace(
        problem,
        plan=plan,
        sums="packer",
        k_multiple=row.count("K_block"),
        defers_stores=True,
        is_host_timed=False,
    )


def has_odd_hash(run: Matmul) -> bool:
    return hashlib.sha256(run.shape().encode()).digest()[0] % 2 == 1


def is_large(run: Matmul) -> bool:
    return run.m * run.k * run.n > 1024**3


@dataclass(frozen=True)
class Form:
    columns: str  # besides the common ones
    run_of: Callable[[Row], Matmul | None]
    holds_out: Callable[[Matmul], bool]  # the split, by problem


COMMON_COLUMNS = "arch M K N grid_x grid_y dtype fidelity"
OPTIONAL_COLUMNS = """fp32_dest_acc packer_l1_acc bias transpose_b op pick use_trace
    time_us time_ns tflops util_pct source sim_us model_us"""
CONFIG_COLUMNS = """per_core_M per_core_N out_block_h out_block_w in0_block_w
    out_subblock_h out_subblock_w"""
FORMS = [
    Form("M_block K_block N_block subblock_h subblock_w", sweep_run, is_large),
    Form(f"kernel {CONFIG_COLUMNS}", oracle_run, has_odd_hash),
    Form(f"config in0_mem in1_mem out_mem {CONFIG_COLUMNS}", report_run, has_odd_hash),
]


@dataclass(frozen=True)
class Table:
    form: Form
    columns: list[str]
    rows: list[Row]
    runs: list[Matmul | None]  # None for a row that no plan expresses


def form_of(path: Path, columns: list[str]) -> Form:
    form = max(FORMS, key=lambda form: len(set(form.columns.split()) & set(columns)))
    needed = f"{COMMON_COLUMNS} {form.columns}".split()
    if unknown := [name for name in columns if name not in needed + OPTIONAL_COLUMNS.split()]:
        raise BadFile(f"{path}:1: error: unknown columns: {', '.join(unknown)}")
    if missing := [name for name in needed if name not in columns]:
        raise BadFile(f"{path}:1: error: missing columns: {', '.join(missing)}")
    if len(set(columns)) < len(columns):
        raise BadFile(f"{path}:1: error: a column is named twice")
    return form


def read_table(path: Path) -> Table:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            reader = csv.reader(file)
            lines = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except (OSError, UnicodeError, csv.Error) as error:
        raise BadFile(f"{path}: error: cannot be read as CSV in UTF-8: {error}") from error
    columns = [name.strip() for name in lines[0][1]] if lines else []
    form, rows = form_of(path, columns), []
    for line, cells in lines[1:]:
        if len(cells) != len(columns):
            raise BadFile(f"{path}:{line}: error: {len(cells)} cells under {len(columns)} columns")
        rows.append(Row(f"{path}:{line}", dict(zip(columns, cells, strict=True))))
    return Table(form, columns, rows, [form.run_of(row) for row in rows])


@dataclass(frozen=True)
class Prediction:
    model_us: float | None = None
    sim_us: float | None = None
    refusal: str | None = None


def predict(run: Matmul, simulate: bool, hardware: str | None = None) -> Prediction:
    with tempfile.TemporaryDirectory() as folder:
        program, launch = run.write(Path(folder) / "matmul")
        arguments = [program, "--launch", launch, "--hw", hardware or run.chip, *run.flags()]
        arguments += ["--set", f"launch={LAUNCH_FROM_HOST[run.chip]}"] if run.is_host_timed else []
        arguments += ["--plan", run.spelling()] if run.plan else []
        try:
            if not simulate:
                return Prediction(tileloom("plan", *arguments)["plans"][0]["model_us"])
            result = tileloom("run", *arguments, "--timing-only")
        except Refused as refusal:
            return Prediction(refusal=str(refusal))
    return Prediction(result["model_us"], result["sim_us"])


def predict_all(
    runs: Iterable[Matmul | None], simulate: bool, jobs: int, hardware: str | None = None
) -> Iterator[Prediction]:
    """In order, as they become known. Rows with the same plan share one run."""
    runs, pool = list(runs), ThreadPoolExecutor(jobs)
    try:
        pending = {
            run: pool.submit(predict, run, simulate, hardware) for run in dict.fromkeys(runs) if run
        }
        for run in runs:
            yield pending[run].result() if run else Prediction()
    finally:
        pool.shutdown(cancel_futures=True)
