"""Plans: their quality, their spelling, and that every one of them computes the same thing."""

import random

import pytest
from product import CORPUS, ROOT, answer, batched_matmul, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]
RAGGED = batched_matmul(2, 300, 260, 200)


def test_a_large_matmul_beats_naive_and_nears_the_bound():
    command = ["run", *corpus_case("matmul_2d", "large"), *WORMHOLE, "--timing-only"]
    chosen = answer(*command, "--fidelity", "hifi4")
    naive = answer(*command, "--fidelity", "hifi4", "--strategy", "naive")
    assert chosen["bound_us"] <= chosen["sim_us"] <= 1.4 * chosen["bound_us"]
    assert naive["sim_us"] >= 2.5 * chosen["sim_us"]


def test_a_spelling_gives_its_plan_back():
    plans = answer("plan", *RAGGED, *WORMHOLE, "--top-k", 100000)["plans"]
    times = [plan["model_us"] for plan in plans]
    assert times == sorted(times)
    for plan in random.Random(0).sample(plans, 20):
        plan.pop("why_it_lost", None)
        assert answer("plan", *RAGGED, *WORMHOLE, "--plan", plan["plan"])["plans"] == [plan]


def test_a_plan_says_that_it_overrides_a_strategy():
    flags = ["--plan", "block=m:64,n:64,k:64", "--strategy", "naive"]
    done = run("tileloom", "plan", *RAGGED, *WORMHOLE, *flags)
    assert "strategy naive is not used" in done.stderr


def random_matmul_plan(rng):
    blocks = ",".join(f"{axis}:{32 * rng.randint(1, 4)}" for axis in "mnk")
    axes = ["m", "n", "batch"]
    cores = [
        f"{dimension}:{axis}:{count}"
        for dimension in "xy"
        for axis, count in zip(
            rng.sample(axes, 2), (rng.randint(1, 4), rng.randint(1, 2)), strict=True
        )
    ]
    choices = {
        "share": ["none", "x", "y", "x:y"],
        "keep": [0, 1, 2],
        "depth": [1, 2, 3],
        "via": ["reader", "writer"],
    }
    routes = [f"{key}=a:{rng.choice(some)},b:{rng.choice(some)}" for key, some in choices.items()]
    routes += [f"depth=c:{rng.randint(1, 2)}", f"senders={rng.choice(['first', 'diagonal'])}"]
    order = ",".join(rng.sample(axes, 3))
    return f"block={blocks} cores={','.join(cores)} order={order} {' '.join(routes)}"


@pytest.mark.parametrize("seed", range(24))
def test_any_matmul_plan_is_right(seed):
    plan = random_matmul_plan(random.Random(seed))
    result = answer("run", *RAGGED, *WORMHOLE, "--plan", plan, "--check", "--seed", seed)
    assert result["sim_us"] >= result["bound_us"]


@pytest.mark.parametrize("name", ["softmax", "layer_norm", "embedding", "conv2d_bn_relu", "rope"])
def test_plans_from_all_over_the_ranking_are_right(name):
    case = [*corpus_case(name), *WORMHOLE]
    plans = answer("plan", *case, "--top-k", 100000)["plans"]
    for plan in random.Random(0).sample(plans, 4):
        assert answer("run", *case, "--plan", plan["plan"], "--check")["plan"] == plan["plan"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('name="x" cores="4"', 'name="x" cores="3"'),
        ('size="512 KiB"', 'size="128 KiB"'),
        ('link_bandwidth="32 B/cycle"', 'link_bandwidth="2 B/cycle"'),
        ('multicast="true"', 'multicast="false"'),
    ],
)
def test_the_description_alone_changes_the_plan(old, new, tmp_path):
    text = (ROOT / "hw-descriptions/mesh-4x4.xml").read_text()
    assert old in text
    (tmp_path / "changed.xml").write_text(text.replace(old, new))
    case = batched_matmul(1, 768, 768, 512)
    before = answer("plan", *case, "--hw", "mesh-4x4")["plans"][0]["plan"]
    assert answer("run", *case, "--hw", tmp_path / "changed.xml", "--check")["plan"] != before


def test_a_reservation_is_honoured_to_the_byte():
    command = ["plan", *RAGGED, *WORMHOLE, "--plan", "block=m:64,n:64,k:64"]
    free = 1499136 - 97248 - answer(*command)["plans"][0]["local_peak_bytes"]
    assert answer(*command, "--reserve", free)["plans"]
    assert "the buffers need" in run("tileloom", *command, "--reserve", free + 1, status=1).stderr


@pytest.mark.parametrize("name", ["matmul_2d", "softmax", "embedding", "conv2d_bn_relu"])
def test_passes_run_one_at_a_time_give_the_same_kernels(name, tmp_path):
    run("tileloom", "compile", *corpus_case(name), *WORMHOLE, "-o", tmp_path / "whole")
    passes = [
        "--df-load-hardware=hw=wormhole-n150",
        f"--df-raise=launch='{CORPUS / name}.small.json'",
        "--df-annotate-reuse",
        "--df-plan",
        "--df-schedule",
        "--df-lower",
        "--df-verify",
        f"--df-emit=output='{tmp_path / 'stepwise'}'",
    ]
    source = CORPUS / f"{name}.ttir"
    for number, stage in enumerate(passes):
        run("tileloom-opt", source, stage, "-o", tmp_path / f"{number}.mlir")
        source = tmp_path / f"{number}.mlir"

    def contents(folder):
        files = (f for f in folder.rglob("*") if f.is_file() and f.parent.name != "compiled-from")
        return {f.relative_to(folder): f.read_bytes() for f in files}

    whole = contents(tmp_path / "whole")
    assert any(path.name.endswith(("_reader.c", "_writer.c")) for path in whole)
    assert contents(tmp_path / "stepwise") == whole
