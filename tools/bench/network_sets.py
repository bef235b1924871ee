"""Published measurements of Tenstorrent's networks and DRAM, as transfer patterns.

The suites give no coordinates. Those here follow the tests' source, in tt-metal's
tests/tt_metal/tt_metal/data_movement.
"""

import csv
import math
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Row = dict[str, str]
MOVERS = {"riscv_0": "writer", "riscv_1": "reader"}
GUESSED_PACE_CYCLES = 100
GUESSED_STAGGER_CYCLES = 10


@dataclass(frozen=True)
class Chip:
    architecture: str
    columns: int  # of the grid that the suites used
    rows: int
    packet_bytes: int


CHIPS = {
    "wormhole-n150": Chip("wormhole_b0", 8, 8, 8192),
    "blackhole-p150": Chip("blackhole", 11, 10, 16384),
}


@dataclass(frozen=True)
class Measurement:
    group: str
    problem: str
    pattern: str
    cycles: float
    packets: int
    overhead: str = ""
    is_only_checked: bool = False
    is_misleading: bool = False  # counts as an error if held out, but is never fitted to

    @property
    def has_unknowns(self) -> bool:
        return "pace" in self.pattern or "stagger" in self.pattern

    @property
    def is_held_out(self) -> bool:
        """A third of the problems, by their names alone."""
        return self.is_only_checked or zlib.crc32(self.problem.encode()) % 3 == 0


def read(folder: Path, name: str) -> list[Row]:
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def box(columns: int, rows: int, x: int = 0, y: int = 0) -> str:
    return f"{x}-{x + columns - 1}:{y}-{y + rows - 1}"


def target_shape(row: Row, chip: Chip) -> tuple[int, int]:
    side = math.isqrt(int(row["n_subordinates"]))
    if row["pattern"].endswith("row"):
        return chip.columns, 1
    if row["pattern"].endswith("column"):
        return 1, chip.rows
    return (side, side) if side**2 == int(row["n_subordinates"]) else (chip.columns, chip.rows)


def cores_of_test(row: Row, chip: Chip) -> tuple[str, int, list[str]]:
    """The cores that start transfers, how many they are, and the boxes that they address."""
    if row["pattern"].endswith("_one"):
        return "0:0", 1, ["0:1" if row["same_axis"] == "1" else "1:1"]
    columns, rows = target_shape(row, chip)
    targets = [box(columns, rows)]
    is_unicast, is_alone = row["mechanism"] == "unicast", row["pattern"].startswith("one")
    is_outside = row["loopback"] == "0" and not is_unicast
    if not is_alone:
        x, y = int(is_outside and columns == 1), int(is_outside and rows == 1)
        return box(columns, rows, x, y), columns * rows, targets
    if is_unicast and int(row["n_subordinates"]) < columns * rows:
        rest_of_row = [box(columns - 1, 1, x=1)] if columns > 1 else []
        return "0:0", 1, rest_of_row + ([box(columns, rows - 1, y=1)] if rows > 1 else [])
    if is_unicast or is_outside:
        return "0:1" if rows == 1 else f"{columns}:0", 1, targets
    return "0:0", 1, targets


def suite_pattern(row: Row, chip: Chip) -> tuple[str, int]:
    """A row's pattern, and how many cores run it."""
    verb = "read" if " from " in row["test"] else "write"
    count, mover = int(row["n_txn"]), f"{MOVERS[row['riscv']]} noc{row['noc']}"
    if row["test"].startswith("DRAM"):
        columns, rows = (chip.columns, chip.rows) if row["n_cores"] else (1, 1)
        place = "pages" if "Interleaved" in row["test"] else "bank"
        step = f"{verb} {count} {row['txn_bytes']} {place}:own"
        if row["n_cores"]:  # they leave the test's barrier one by one, and the clock runs meanwhile
            step = f"stagger {GUESSED_STAGGER_CYCLES} barrier_exit | {step}"
        return f"on {box(columns, rows)} {mover} | {step}", columns * rows
    cores, core_count, targets = cores_of_test(row, chip)
    if row["mechanism"] == "unicast":
        count //= max(int(row["n_subordinates"]), 1)
    else:
        verb = "linked" if row["mechanism"] == "multicast_linked" else "multicast"
    steps = " | ".join(f"{verb} {count} {row['txn_bytes']} {target}" for target in targets)
    # These tests report their median core; those of DRAM, the time from first start to last end.
    return f"median | on {cores} {mover} | {steps}", core_count


def suite(folder: Path, chip: Chip) -> Iterator[Measurement]:
    """A problem is one arrangement of cores, at all its sizes and counts."""
    for row in read(folder, "tt_noc_estimator"):
        if row["arch"] != chip.architecture:
            continue
        pattern, cores = suite_pattern(row, chip)
        is_dram, is_multicast = row["test"].startswith("DRAM"), "multicast" in row["mechanism"]
        kind = "DRAM" if is_dram else "multicast" if is_multicast else "unicast"
        keys = ["test", "mechanism", "same_axis", "loopback", "n_subordinates", "noc"]
        yield Measurement(
            f"Suite: {kind}, {'one core' if cores == 1 else 'many cores'}",
            " ".join(row[key] for key in keys),
            pattern,
            float(row["cycles"]),
            cores * int(row["n_txn"]) * math.ceil(int(row["txn_bytes"]) / chip.packet_bytes),
            # The test writes one address over and over. On Wormhole that takes 65 cycles a write
            # up to 64 bytes, and neither longer writes nor those to other addresses do.
            is_misleading=chip.architecture == "wormhole_b0"
            and is_dram
            and " to " in row["test"]
            and int(row["txn_bytes"]) <= 64,
        )


def traced_place(x: str, y: str, banks: list[str]) -> str:
    """Traces give positions on the network, where one column and one row hold no workers."""
    if f"{x},{y}" in banks:
        return f"pages:{banks.index(f'{x},{y}')}"
    return f"{int(x) - 1 - (int(x) > 5)}:{int(y) - 1 - (int(y) > 6)}"


def traces(folder: Path, banks: list[str]) -> Iterator[Measurement]:
    """Only the order of each thread's reads and barriers is used, and none of its times.

    The traced kernels and their profiler spend time of their own, which is not the chip's: each
    of the two kernels has an unknown pace, and an unknown time to start and end.
    """
    threads: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in read(folder, "tt_npe_transfers"):
        mover = "reader" if row["proc"] == "NCRISC" else "writer"
        core = traced_place(row["dst_x"], row["dst_y"], [])
        threads[row["trace"]][f"on {core} {mover} noc{row['noc']}"].append(row)
    for trace in read(folder, "tt_npe_summary"):
        steps = []
        for thread, rows in threads[trace["trace"]].items():
            steps += [thread, f"pace {GUESSED_PACE_CYCLES} {trace['family']}_pace"]
            for earlier, row in zip(rows[:1] + rows, rows, strict=False):
                steps += ["barrier"] * (row["barriers_before"] != earlier["barriers_before"])
                place = traced_place(row["src_x"], row["src_y"], banks)
                steps.append(f"read 1 {row['bytes']} {place}")
        # The two layouts of one grid read DRAM alike.
        problem = re.sub(r"^(DRAM.*)_[A-Z]+$", r"\1", trace["trace"])
        cycles, packets = float(trace["measured_cycles"]), int(trace["n_transfers"])
        overhead = f"{trace['family']}_start"
        yield Measurement("Traces", problem, " | ".join(steps), cycles, packets, overhead)


def multicast_schemes(folder: Path, chip: Chip) -> Iterator[Measurement]:
    for row in read(folder, "tt_noc_microbench"):
        if row["arch"] != chip.architecture or not row["test"].startswith("Multicast Schemes"):
            continue
        side, scheme = int(row["sub_grid_x"]), int(row["mcast_scheme"])
        last = side - 1
        senders = [(last, last), (last, 0), (0, 0), (0, last), (0, 1), (1, 0), (0, 0)]
        x, y = (senders + [(side, last), (last, side), (side, side)])[scheme - 1]
        corner = int(5 <= scheme <= 7)
        step = f"linked {row['n_txn']} {row['txn_bytes']} {box(side, side, corner, corner)}"
        pattern = f"on {x}:{y} {MOVERS[row['riscv']]} noc{row['noc']} | {step}"
        cycles, packets = float(row["cycles"]), int(row["n_txn"])
        yield Measurement("Multicast schemes", pattern, pattern, cycles, packets, "", True)


def bank_bandwidth(folder: Path, chip: Chip) -> Iterator[Measurement]:
    """Each core moves 1 MiB. Which cores is not published, so they are drawn at random here too.

    Rows with chosen cores are left out, and so are those with dynamic channels, which no emitted
    kernel uses.
    """
    everywhere = [f"{x}:{y}" for x in range(chip.columns) for y in range(chip.rows)]
    for row in read(folder, "tt_dram_bandwidth_wh"):
        if (row["arch"], row["placement"], row["vc"]) != (chip.architecture, "randomly", "static"):
            continue
        cores = random.Random(0).sample(everywhere, int(row["n_cores"]))
        mover = "reader" if row["direction"] == "read" else "writer"
        pattern = " | ".join(
            f"on {core} {mover} noc{row['noc']} | "
            f"{row['direction']} 1 {2**20} bank:{i % int(row['dram_channels'])}"
            for i, core in enumerate(cores)
        )
        group = f"DRAM bandwidth: {'one bank' if row['dram_channels'] == '1' else 'all banks'}"
        total_bytes = len(cores) * 2**20
        cycles = total_bytes / float(row["gb_per_s"])  # at 1 GHz
        packets = total_bytes // chip.packet_bytes
        yield Measurement(group, pattern, pattern, cycles, packets, "", True)
