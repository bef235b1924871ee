"""`tileloom run` on what `tileloom compile` wrote."""

import json
import shutil

import pytest
from product import ROOT, answer, corpus_case, run


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    flags = ["--hw=mesh-4x4", "--set=x.cores=2", "--strategy=naive"]
    answer("compile", *corpus_case("matmul_2d"), *flags, "-o", folder)
    return folder, answer("run", *corpus_case("matmul_2d"), *flags, "--check")


@pytest.fixture
def folder(compiled, tmp_path):
    return shutil.copytree(compiled[0], tmp_path / "moved")


def test_a_folder_runs_as_its_program_does(compiled, folder):
    again = answer("run", folder, "--check")
    assert again["plan_ms"] == 0
    for key in ("plan", "model_us", "bound_us", "sim_us", "dram_bytes", "check"):
        assert again[key] == compiled[1][key]


def test_a_graph_keeps_its_constants(tmp_path):
    program = ROOT / "docs/examples/graphs/classifier_tosa.mlir"
    answer("compile", program, "--hw=tpu-v5e", "-o", tmp_path)
    assert all(tensor["matches"] for tensor in answer("run", tmp_path, "--check")["check"])


def test_the_kernels_in_the_folder_are_the_ones_that_run(folder):
    (kernel,) = folder.glob("*_compute.c")
    kernel.write_text(kernel.read_text() + '#include "mine.h"\n')
    (folder / "mine.h").write_text("#error edited by hand\n")
    assert "edited by hand" in run("tileloom", "run", folder, status=3).stderr


def test_a_folder_can_be_planned_and_compiled_anew(compiled, folder, tmp_path):
    assert answer("plan", folder, "--strategy=naive")["plans"][0]["plan"] == compiled[1]["plan"]
    answer("compile", folder, "--hw=tpu-v5e", "-o", tmp_path / "other")
    assert all(t["matches"] for t in answer("run", tmp_path / "other", "--check")["check"])
    assert "its own launch" in run("tileloom", "plan", folder, "--grid=1", status=2).stderr


def test_other_hardware_must_fit(folder):
    assert answer("run", folder, "--hw=mesh-4x4", "--timing-only")["sim_us"] > 0
    done = run("tileloom", "run", folder, "--hw=mesh-4x4", "--set=x.cores=1", status=1)
    assert "cores in a line" in done.stderr


def test_planning_flags_are_refused(folder):
    assert "compiled already" in run("tileloom", "run", folder, "--fidelity=lofi", status=2).stderr


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"version": 2}, "no index that this release reads"),
        ({"files": ["../secret"]}, "leads out of the folder"),
        ({"files": ["manifest.json"]}, "lists no hardware"),
        ({"summary": {}}, "lacks the plan"),
        ({"options": [["output", "elsewhere"]]}, "not one of a launch"),
        ({"options": [["arg", "a=fp16:128x96"]]}, "is not the tensor of the launch"),
        ({"emit": "pallas"}, "run.py"),
    ],
)
def test_a_bad_index_is_refused(folder, change, complaint):
    index = folder / "compiled-from/index.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    assert complaint in run("tileloom", "run", folder, status=1).stderr
