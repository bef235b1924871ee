"""Every small launch of the corpus, against numpy."""

import json
import runpy

import pytest
from product import CORPUS, TOOLS

CHECK = runpy.run_path(str(CORPUS.parent / "check.py"))
REFERENCES = runpy.run_path(str(CORPUS.parent / "references.py"))
CASES = list(CHECK["cases"](CORPUS.parent))
MACHINES = ["wormhole-n150", "blackhole-p150", "tpu-v5e", "tpu-v5p", "tpu-v5e-2x2"]


@pytest.mark.parametrize("hardware", MACHINES)
@pytest.mark.parametrize(("name", "program", "launch"), CASES, ids=[c[2].stem for c in CASES])
def test_matches_numpy(name, program, launch, hardware):
    command = [TOOLS / "tileloom", "run", program, "--launch", launch, "--hw", hardware]
    tolerance = REFERENCES["TOLERANCE"].get(name, CHECK["TOLERANCE"])
    arguments = json.loads(launch.read_text())
    assert CHECK["check"](command, arguments, REFERENCES[name], tolerance=tolerance) is None
