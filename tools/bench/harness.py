"""What the benchmarks share: running `tileloom`, and printing tables."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "test/corpus/triton"
TILELOOM = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin/tileloom"
TENSTORRENT_CHIPS = ["wormhole-n150", "blackhole-p150"]


class Refused(Exception):
    """`tileloom` failed, with this message."""


class Cost(NamedTuple):
    cpu_ms: float
    peak_mib: float


def command_of(arguments: Iterable[object]) -> list[str]:
    if not TILELOOM.exists():
        raise SystemExit(f"{TILELOOM} is missing; run `tools/dev build`")
    return [str(TILELOOM), *map(str, arguments), "--json"]


def refusal(errors: str) -> Refused:
    return Refused(errors.strip().rpartition("error: ")[2])


def tileloom(*arguments: object) -> Any:
    """Runs a command with `--json`, and returns what it prints."""
    done = subprocess.run(command_of(arguments), capture_output=True, text=True)
    if done.returncode:
        raise refusal(done.stderr)
    return json.loads(done.stdout)


def cost_of(*arguments: object) -> Cost:
    """Runs a command, and returns what it took of this computer."""
    command = command_of(arguments)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise refusal(errors)
    return Cost(1e3 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024)


def large_launch(kernel: str) -> list[object]:
    return [CORPUS / f"{kernel}.ttir", "--launch", CORPUS / f"{kernel}.large.json"]


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(labels: list[str], figures: list[str]) -> None:
    print_row(labels + figures)
    print_row(["---"] * len(labels) + ["---:"] * len(figures))
