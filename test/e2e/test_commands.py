"""What `plan`, `compile` and `run` print and write."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
TILELOOM = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin" / "tileloom"
MATMUL = ROOT / "test/corpus/triton/matmul_2d"
PLAN_KEYS = {"plan", "model_us", "bound_us", "dram_bytes", "local_peak_bytes", "cores_used"}
PLAN_KEYS |= {"exposed_us"}


def tileloom(command, *words):
    program = [f"{MATMUL}.ttir", "--launch", f"{MATMUL}.small.json", "--hw", "mesh-4x4"]
    return subprocess.run(
        [TILELOOM, command, *program, *words], capture_output=True, text=True, timeout=300
    )


def report(command, *words):
    done = tileloom(command, *words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_plan_lists_the_best_first():
    ranking = report("plan", "--top-k", "3")
    times = [plan["model_us"] for plan in ranking["plans"]]
    assert len(times) == 3 and times == sorted(times)
    assert 0 < ranking["bound_us"] <= times[0]


def test_an_unknown_strategy_is_a_usage_error():
    done = tileloom("plan", "--strategy", "best")
    assert done.returncode == 2 and "naive" in done.stderr


def test_compile_writes_the_plan_that_it_is_given(tmp_path):
    third = report("plan")["plans"][2]["plan"]
    compiled = report("compile", "--plan", third, "-o", tmp_path)
    assert compiled.keys() >= PLAN_KEYS and compiled["plan"] == third
    assert all((tmp_path / name).is_file() for name in compiled["files"])
    assert json.loads((tmp_path / "manifest.json").read_text())["kernels"][0]["plan"] == third


def test_a_failed_compile_keeps_the_folder(tmp_path):
    (tmp_path / "manifest.json").write_text("earlier")
    done = tileloom("compile", "-o", tmp_path, "--reserve", "447KiB")
    assert (done.returncode, done.stdout) == (1, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_run_labels_its_times_and_errors():
    printed = tileloom("run", "--check").stdout
    for label in ("us simulated", "us model", "us bound", "DRAM", "c ok: relative error"):
        assert label in printed


@pytest.mark.parametrize("seed", ["0", "3"])
def test_timing_only_takes_the_same_time(seed):
    full, timed = report("run", "--seed", seed), report("run", "--seed", seed, "--timing-only")
    assert full.keys() == timed.keys() == PLAN_KEYS | {"sim_us", "plan_ms", "sim_ms", "store_hit"}
    assert full["sim_us"] == timed["sim_us"] >= full["bound_us"]


def test_run_reads_inputs_and_writes_only_what_is_stored(tmp_path):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-1, 2, shape).astype(np.float16) for shape in [(256, 96), (96, 384)])
    np.save(tmp_path / "a.npy", a)
    np.save(tmp_path / "b.npy", b)
    report("run", "--inputs", tmp_path, "--outputs", tmp_path / "out", "--seed", "3")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["c.npy"]
    np.testing.assert_allclose(np.load(tmp_path / "out/c.npy"), a @ b, atol=0.25)


def test_a_mismatch_is_shown_and_writes_nothing(tmp_path):
    done = tileloom("run", "--check", "--tolerance", "1e-9", "--outputs", tmp_path, "--json")
    assert done.returncode == 3
    assert "'c' does not match" in done.stderr
    (check,) = json.loads(done.stdout)["check"]
    assert not check["matches"] and check["norm_error"] > 1e-9
    assert not list(tmp_path.iterdir())


def test_a_mismatch_at_lowered_precision_says_so():
    assert "may need a larger tolerance" in tileloom("run", "--check", "--fidelity", "lofi").stderr


def test_an_argument_without_a_value_is_a_usage_error():
    done = tileloom("plan", "--arg", "K")
    assert done.returncode == 2 and "NAME=VALUE" in done.stderr


def test_buffers_are_aligned_for_writes_too():
    settings = ["--set=offchip_memory.write_alignment=256", "--set=local_memory.reserved=65568"]
    assert report("run", "--check", *settings)["check"][0]["matches"]


def test_tiles_that_would_break_the_alignment_are_refused():
    tensor = json.dumps({"dtype": "fp16", "shape": [256, 96], "store_as": "bfp8"})
    done = tileloom("plan", f"--arg=a={tensor}", "--set=offchip_memory.read_alignment=128")
    assert done.returncode == 1 and "must divide a bfp8 tile's 1088 B" in done.stderr


def test_measuring_takes_the_fastest_of_the_best():
    spellings = [plan["plan"] for plan in report("plan", "--top-k", "3")["plans"]]
    times = [report("run", "--timing-only", "--plan", plan)["sim_us"] for plan in spellings]
    measured = report("plan", "--measure-top", "3")["plans"]
    assert [plan["sim_us"] for plan in measured[:3]] == sorted(times)
    chosen = report("run", "--measure-top", "3", "--check")
    assert (chosen["plan"], chosen["sim_us"]) == (measured[0]["plan"], min(times))


@pytest.mark.parametrize(
    "settings",
    [
        ["x.cores=7", "y.cores=1", "network.wrap=true"],
        ["dimension.cores=1"],
        ["local_memory.size=96KiB"],
        ["local_memory.arguments=5"],
        ["network.link_bandwidth=2"],
        ["network.multicast=false", "offchip_memory.banks=1"],
    ],
)
def test_other_hardware_takes_another_time_for_the_same_result(settings):
    changed = report("run", "--check", *(f"--set={setting}" for setting in settings))
    assert changed["check"][0]["matches"]
    assert changed["sim_us"] != report("run", "--timing-only")["sim_us"]
