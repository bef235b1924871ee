"""What the benchmarks share: running `tileloom`, and printing tables."""

import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "test/corpus/triton"
TILELOOM = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin/tileloom"
TENSTORRENT_CHIPS = ["wormhole-n150", "blackhole-p150"]


class Refused(Exception):
    """`tileloom` failed, with this message."""


def tileloom(*arguments: object) -> Any:
    """Runs a command with `--json`, and returns what it prints."""
    if not TILELOOM.exists():
        raise SystemExit(f"{TILELOOM} is missing; run `tools/dev build`")
    command = [str(TILELOOM), *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stderr.strip().rpartition("error: ")[2])
    return json.loads(done.stdout)


def large_launch(kernel: str) -> list[object]:
    return [CORPUS / f"{kernel}.ttir", "--launch", CORPUS / f"{kernel}.large.json"]


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(labels: list[str], figures: list[str]) -> None:
    print_row(labels + figures)
    print_row(["---"] * len(labels) + ["---:"] * len(figures))
