"""TPU slices: their shapes, each collective, and how well it hides."""

import json
import re

import pytest
from product import CORPUS, ROOT, answer, corpus_case, run

BY_BOTH = dict.fromkeys("abc", ["x", "y"])


def matmul(m, n, k, shardings=None):
    shapes = {"a": [m, k], "b": [k, n], "c": [m, n]}
    tensors = {name: {"dtype": "fp16", "shape": shape} for name, shape in shapes.items()}
    for name, sharding in (shardings or {}).items():
        tensors[name]["sharding"] = sharding
    values = {name: json.dumps(tensor) for name, tensor in tensors.items()}
    values |= {"K": k, "a_m": k, "b_k": n, "c_m": n}
    flags = [f"--arg={name}={value}" for name, value in values.items()]
    return [CORPUS / "matmul_2d.ttir", "--grid", f"{m // 128},{n // 128}", *flags]


def stencil(rows):
    flags = [f"--arg=x=fp32:{rows}x256", f"--arg=y=fp32:{rows}x256", f"--arg=rows={rows}"]
    return [ROOT / "test/e2e/Inputs/stencil.ttir", "--grid", rows, *flags]


def checked_kernel(folder, *case):
    """Runs a program with random timing, and returns its only kernel."""
    answer("run", *case, "--check", "--seed", 1)
    run("tileloom", "compile", *case, "-o", folder)
    (source,) = folder.glob("*.c")
    return " ".join(source.read_text().split())


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("tpu-v5e-4x4", 48),
        ("tpu-v5e-16x8", 2 * (16 * 8 + 7 * 16)),
        ("tpu-v6e-16x16", 4 * 256),
        ("tpu-v5p-2x2x2", 24),
        ("tpu-v5p-2x4x4", 2 * (16 + 2 * 24)),
        ("tpu-7x-4x4x8", 6 * 128),
    ],
)
def test_a_slice_wraps_only_where_the_real_one_does(name, links):
    assert f"ici: {links} links" in run("tileloom", "hw", "show", name).stdout


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tpu-v5e-3x3", "the nearest is tpu-v5e-2x4"),
        ("tpu-v5e-32x32", "the nearest is tpu-v5e-16x16"),
        ("tpu-v5p-4x4x6", "the nearest is tpu-v5p-4x4x8"),
        ("tpu-v5p-4x4", "the nearest is tpu-v5p-2x2x4"),
        ("wormhole-n150-2x2", "has no <slices>"),
    ],
)
def test_a_shape_that_the_chip_does_not_come_in(name, message):
    assert message in run("tileloom", "hw", "show", name, status=1).stderr


def test_a_problem_too_large_says_how_many_chips_it_needs():
    case = [*matmul(4096, 4096, 4096), "--set", "offchip_memory.bank_size=8MiB"]
    message = run("tileloom", "plan", *case, "--hw", "tpu-v5e-2x2", status=1).stderr
    assert "they need at least 12 chips" in message


@pytest.mark.parametrize(
    ("hardware", "cores", "shardings", "ring"),
    [
        ("tpu-v5e-2x4", "x:m:2,y:n:4", BY_BOTH, ".chips = 2, .hops = 1, .rounds = 2, .pieces = 2"),
        ("tpu-v5e-2x2", "x:m:2,y:m:2", {}, ".hops = 2, .rounds = 2, .pieces = 1, .is_closed"),
        ("tpu-v5e-2x2", "x:m:2,y:m:2", {"b": ["x", "y"]}, ".chips = 4, .hops = 2, .rounds = 1"),
        ("tpu-v5p-2x2x1", "core:m:2,x:m:2,y:n:2", {}, ".chips = 2, .hops = 1, .rounds = 4"),
    ],
    ids=["lines", "closed", "unpaced", "two cores"],
)
def test_all_gather(hardware, cores, shardings, ring, tmp_path):
    case = [*matmul(512, 512, 1024, shardings), "--hw", hardware]
    plan = f"block=m:128,n:128,k:128 cores={cores}"
    assert ring in checked_kernel(tmp_path, *case, "--plan", plan)


@pytest.mark.parametrize(
    ("rows", "result", "kept_shape"),
    [(1024, {}, "256, 256"), (384, {}, "384, 256"), (384, {"c": [None, None]}, "384, 256")],
    ids=["reduce-scatter", "reduce", "all-reduce"],
)
def test_a_sum_divided_among_chips(rows, result, kept_shape, tmp_path):
    case = [*matmul(rows, 256, 1024, result), "--hw", "tpu-v5e-2x2"]
    plan = "block=m:128,n:256,k:128 cores=x:k:2,y:k:2"
    kernel = checked_kernel(tmp_path, *case, "--plan", plan)
    assert re.search(rf"c_hbm = tl_shard\(\d\); // bf16\[1, {kept_shape}\]", kernel)
    assert ("tl_async_remote_copy(product_total" in kernel) == bool(result)


def test_halo_exchange(tmp_path):
    case = [*stencil(512), "--hw", "tpu-v5e-2x2", "--pin", "cores=x:i:2,y:i:2"]
    assert ".halo = {" in checked_kernel(tmp_path, *case)


def test_a_slice_is_no_slower_than_its_chip():
    times = [
        answer("run", *corpus_case("matmul_2d"), "--hw", hardware, "--timing-only")["sim_us"]
        for hardware in ("tpu-v5e", "tpu-v5e-2x2")
    ]
    assert times[1] <= times[0]


def test_a_sharded_matmul_hides_its_gathers():
    case = [*matmul(16384, 16384, 16384, BY_BOTH), "--hw", "tpu-v5e-4x4", "--timing-only"]
    whole = answer("run", *case)["sim_us"]
    instant = ["--set", "ici.link_bandwidth=1e6GB/s", "--set", "ici.hop_latency=0"]
    assert whole < min(3500, 1.10 * answer("run", *case, *instant)["sim_us"])
    assert answer("run", *case, "--one-chip")["sim_us"] == pytest.approx(whole, rel=0.05)
