"""Every small launch of the corpus, against numpy."""

import json
import runpy

import pytest
from product import CORPUS, TOOLS

CHECK = runpy.run_path(str(CORPUS.parent / "check.py"))
REFERENCES = runpy.run_path(str(CORPUS.parent / "references.py"))
CASES = list(CHECK["cases"](CORPUS.parent))
MACHINES = ["wormhole-n150", "blackhole-p150", "tpu-v5e", "tpu-v5p", "tpu-v5e-2x2"]
TOPOLOGIES = ["ring-16", "triple-ring-32x2", "mesh-8x8-salvaged", "mesh-32x32"]
# Each case runs on every real chip, and on one of the made-up topologies in turn.
RUNS = [
    pytest.param(*case, hardware, id=f"{case[2].stem}-{hardware}")
    for number, case in enumerate(CASES)
    for hardware in [*MACHINES, TOPOLOGIES[number % len(TOPOLOGIES)]]
]


@pytest.mark.parametrize(("name", "program", "launch", "hardware"), RUNS)
def test_matches_numpy(name, program, launch, hardware):
    command = [TOOLS / "tileloom", "run", program, "--launch", launch, "--hw", hardware]
    tolerance = REFERENCES["TOLERANCE"].get(name, CHECK["TOLERANCE"])
    arguments = json.loads(launch.read_text())
    assert CHECK["check"](command, arguments, REFERENCES[name], tolerance=tolerance) is None
