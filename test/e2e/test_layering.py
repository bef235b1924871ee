"""Each folder of lib/ includes only the layers below it."""

import re
from pathlib import Path

import pytest

LIB = Path(__file__).parents[2] / "lib"

MAPPING = {"mapping", "analysis", "machine", "ir"}
# What each folder may include, besides itself and support.
ALLOWED = {
    "support": set(),
    "machine": set(),
    "ir": set(),
    "hw": {"ir", "machine"},
    "frontend": {"ir"},
    "reference": {"ir", "frontend"},
    "analysis": {"ir"},
    "mapping": MAPPING,
    "cost": MAPPING,
    "plan": MAPPING | {"cost"},
    "graph": MAPPING | {"cost", "plan", "frontend"},
    "lower": MAPPING,
    "emit": {"ir", "machine"},
    "sim": {"machine", "runtime"},
    "runtime": {"machine", "sim"},
    "store": set(),
}
ALLOWED["driver"] = set(ALLOWED)
ALLOWED["tune"] = ALLOWED["report"] = ALLOWED["sweep"] = set(ALLOWED)
ALLOWED["api"] = set(ALLOWED)
WITHOUT_MLIR = {"support", "machine", "sim", "runtime", "store"}
# The oracle shares the compiler's readers and nothing that analyses a program.
READERS = ("frontend/source", "frontend/ttir", "frontend/signature", "frontend/stablehlo/operation")
ANALYSED = ("ir/program", "ir/node", "ir/rewrite")


def may_include(folder, header):
    target = header.split("/")[0]
    if target in ("mlir", "mlir-c", "llvm", "llvm-c", "glue.h"):
        return folder not in WITHOUT_MLIR
    if header.startswith(("api/compute/", "api/dataflow/")):  # the vendor's
        return folder == "emit"
    if target == "..":
        return False
    if folder == "reference" and (target == "frontend" or header.startswith(ANALYSED)):
        return header.startswith(READERS)
    return target not in ALLOWED or target in ALLOWED[folder] | {folder, "support"}


@pytest.mark.parametrize("folder", sorted(path.name for path in LIB.iterdir() if path.is_dir()))
def test_includes_follow_the_layers(folder):
    assert folder in ALLOWED, f"give lib/{folder} its place in the table"
    broken = [
        f"{path.relative_to(LIB)} includes {header}"
        for path in sorted((LIB / folder).rglob("*.[ch]"))
        for header in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.MULTILINE)
        if not may_include(folder, header)
    ]
    assert not broken


@pytest.mark.parametrize(
    ("folder", "header"),
    [
        ("sim", "ir/ir.h"),
        ("sim", "mlir-c/IR.h"),
        ("cost", "plan/ranking.h"),
        ("emit", "../plan/ranking.h"),
        ("reference", "ir/program.h"),
        ("driver", "report/ranking.h"),
    ],
)
def test_an_include_from_above_is_noticed(folder, header):
    assert not may_include(folder, header)


def test_only_printers_and_devices_ask_for_the_vendor():
    # `hw` reads the two fields, and no folder but these may look at them.
    free = {"emit", "sim", "runtime", "hw"}
    asking = re.compile(r'"(tenstorrent|tpu|wormhole|blackhole)|machine->(target|architecture)')
    sources = [path for path in LIB.rglob("*.[ch]") if path.relative_to(LIB).parts[0] not in free]
    sources.remove(LIB / "driver/fingerprint.c")  # it hashes every field
    assert sources
    assert not [path.name for path in sources if asking.search(path.read_text())]
