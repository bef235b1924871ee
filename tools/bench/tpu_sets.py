"""Published TPU measurements, as runs of our own programs with the measured kernels' blocks."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import CORPUS
from launches import arguments, fill_in, tensor
from matmuls import BadFile, Row

TILE = 128
HELD_OUT_SIDES = {2048, 4096}
HELD_OUT_LENGTHS = {1024, 4096, 16384}
# The measured attention reorders q, k, v and its result in passes of their own.
ATTENTION_PASSES = 4
PASS_COLUMNS, TRANSPOSE_BLOCK = 4096, 64


@dataclass(frozen=True)
class Run:
    group: str
    chip: str
    problem: str
    is_held_out: bool
    measured_us: float
    words: list[object]  # the program and its flags, of which the last two choose the plan
    dispatch: str = ""  # names the host's constant that the time includes
    passes: list[list[object]] = field(default_factory=list)  # other kernels that it includes


def read_rows(path: Path) -> Iterator[Row]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            for line, cells in enumerate(csv.DictReader(file, restval=""), 2):
                yield Row(f"{path}:{line}", cells)
    except (OSError, UnicodeError, csv.Error) as error:
        raise BadFile(f"{path}: error: cannot read it: {error}") from error


def matmul_run(row: Row) -> Run:
    """A block of fewer rows than a tile takes a whole one, as it would in a plan of ours."""
    m, k, n, bm, bk, bn = map(row.count, ["M", "K", "N", "bm", "bk", "bn"])
    rows = m // bm * max(bm, TILE)
    launch = arguments(
        [rows // TILE, n // TILE],
        a=tensor("fp16", rows, k),
        b=tensor("fp16", k, n),
        c=json.dumps(
            {"dtype": "fp16", "shape": [rows, n]}
            | ({"store_as": "fp32"} if "fp32_out" in row.text("kernel") else {})
        ),
        K=k,
        a_m=k,
        b_k=n,
        c_m=n,
    )
    plan = f"block=m:{max(bm, TILE)},n:{bn},k:{bk} cores=none order=m,n"
    words = [CORPUS / "matmul_2d.ttir", *launch, "--plan", plan]
    name, chip = row.text("set"), f"tpu-{row.text('chip')}"
    time_us = row.number("time_us")
    return Run(f"matmul, {name}", chip, f"{m}x{k}x{n}", m in HELD_OUT_SIDES, time_us, words, name)


def matmul_runs(folder: Path) -> list[Run]:
    rows = read_rows(folder / "tpu_pallas_matmul_blocks.csv")
    return [matmul_run(row) for row in rows if row.text("bm") and row.text("variant") == "plain"]


def transposition(size_bytes: int) -> list[object]:
    rows, columns = size_bytes // 4 // PASS_COLUMNS, PASS_COLUMNS
    values = {"x": tensor("fp32", rows, columns), "out": tensor("fp32", columns, rows)}
    grid = [rows // TRANSPOSE_BLOCK, columns // TRANSPOSE_BLOCK]
    return [CORPUS / "transpose.ttir", *arguments(grid, **values, M=rows, N=columns)]


def attention_run(row: Row, scratch: Path) -> Run | None:
    """None for a kernel that does more than ours, or whose tensors differ in shape."""
    options, blocks = json.loads(row.text("other_args")), json.loads(row.text("config"))
    if options["return_residuals"] or not row.text("in0") == row.text("in1") == row.text("in2"):
        return None
    batch, length, heads, size = json.loads(row.text("in0").removeprefix("bf16"))
    is_causal, queries = options["mask"]["is_causal"], blocks["block_q"]
    keys = blocks["block_kv_compute"]
    program = fill_in(scratch, "attention_blocks", BM=queries, BN=keys, D=size, CAUSAL=+is_causal)
    tensors = dict.fromkeys(["q", "k", "v", "out"], tensor("fp16", batch * heads, length, size))
    grid = [length // queries, batch * heads]
    launch = arguments(grid, **tensors, seq=length, rows=batch * heads * length)
    # JAX takes each of a 7x's two cores, with half of the HBM, as a device.
    half = ["--set", "core.cores=1", "--set", "offchip_memory.bank_bandwidth=3700GB/s"]
    device = half if row.text("chip") == "7x" else []
    return Run(
        f"attention, {row.text('chip')}",
        f"tpu-{row.text('chip')}",
        f"{'causal ' * is_causal}B{batch} L{length} H{heads} d{size}",
        length in HELD_OUT_LENGTHS,
        1e3 * row.number("time_ms"),
        [program, *launch, *device, "--strategy", "naive"],
        passes=ATTENTION_PASSES * [[*transposition(2 * batch * length * heads * size), *device]],
    )


def attention_runs(folder: Path, scratch: Path) -> list[Run]:
    runs = (
        attention_run(row, scratch)
        for row in read_rows(folder / "tpu_tokamax.csv")
        if row.text("op") == "pallas_mosaic_tpu_flash_attention" and row.flag("current")
    )
    return [run for run in runs if run]
