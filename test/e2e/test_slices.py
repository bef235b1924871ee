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


@pytest.mark.parametrize("hardware", ["tpu-v5e-4x4", "tpu-v5p-2x2x2"])
def test_a_gather_over_several_dimensions_closes_its_ring(hardware, tmp_path):
    cores = "x:m:4,y:m:4" if hardware.endswith("4x4") else "x:m:2,y:m:2,z:m:2"
    case = [*matmul(2048, 256, 2048), "--hw", hardware]
    plan = f"block=m:128,n:256,k:128 cores={cores}"
    assert ".is_closed" in checked_kernel(tmp_path, *case, "--plan", plan)


WHOLE_RESULT = {"c": [None, None]}


@pytest.mark.parametrize(
    ("rows", "result", "kept_rows", "sign"),
    [
        (512, {}, 128, "product_tiles_room,"),
        (1024, {}, 256, "product_tiles_room_back,"),
        (384, {}, 384, "product_tiles_ready,"),
        (512, WHOLE_RESULT, 512, "product_tiles_relay,"),
        (2048, WHOLE_RESULT, 2048, "product_tiles_relay_back,"),
        (384, WHOLE_RESULT, 384, "tl_async_remote_copy(product_total"),
    ],
    ids=["ring", "two ways", "chain", "all on a ring", "all, two ways", "all on a chain"],
)
def test_a_sum_divided_among_chips(rows, result, kept_rows, sign, tmp_path):
    case = [*matmul(rows, 256, 1024, result), "--hw", "tpu-v5e-2x2"]
    plan = "block=m:128,n:256,k:128 cores=x:k:2,y:k:2"
    kernel = checked_kernel(tmp_path, *case, "--plan", plan)
    assert re.search(rf"c_hbm = tl_shard\(\d\); // bf16\[1, {kept_rows}, 256\]", kernel)
    assert sign in kernel


@pytest.mark.parametrize(
    ("hardware", "cores"),
    [("tpu-v5p-2x2x2", "core:n:2,x:k:2,y:k:2,z:k:2"), ("tpu-v5e-2x4", "x:n:2,y:k:4")],
    ids=["cube", "open line"],
)
def test_an_all_reduce_on_other_rings(hardware, cores):
    case = [*matmul(2048, 256, 1024, WHOLE_RESULT), "--hw", hardware, "--check", "--seed", 1]
    answer("run", *case, "--plan", f"block=m:128,n:128,k:128 cores={cores} order=n,m")


@pytest.mark.parametrize(("rows", "wait"), [(512, "hop"), (4096, "1")], ids=["first", "hidden"])
def test_halo_exchange(rows, wait, tmp_path):
    plan = "block=i:128,j:256 cores=x:i:2,y:i:2 depth=x:4,x.2:4"
    kernel = checked_kernel(tmp_path, *stencil(rows), "--hw", "tpu-v5e-2x2", "--plan", plan)
    assert ".halo = {" in kernel
    assert f"tl_advance_ring(&x_ring, {wait});" in kernel


def cost_of_links(*case):
    """The simulated time over that with instant links, which one chip alone must predict."""
    whole = answer("run", *case, "--timing-only")
    case = [*case, "--timing-only", "--plan", whole["plan"]]
    assert answer("run", *case, "--one-chip")["sim_us"] == pytest.approx(whole["sim_us"], rel=0.05)
    instant = ["--set", "ici.link_bandwidth=1e6GB/s", "--set", "ici.hop_latency=0"]
    return whole["sim_us"] / answer("run", *case, *instant)["sim_us"]


def test_an_all_reduce_hides_under_its_products():
    cuts = {"a": [None, ["x", "y"]], "b": [["x", "y"], None]} | WHOLE_RESULT
    assert cost_of_links(*matmul(4096, 4096, 65536, cuts), "--hw", "tpu-v5p-2x2x1") < 1.10


def test_the_search_leaves_operands_where_the_launch_has_them():
    cuts = {"a": [None, ["x", "y"]], "b": [["x", "y"], None]} | WHOLE_RESULT
    case = ["plan", *matmul(4096, 2048, 8192, cuts), "--hw", "tpu-v5e-4x4"]
    free, pinned = (answer(*case, *pins)["plans"][0] for pins in ([], ["--pin=cores=x:k:4,y:k:4"]))
    assert free["model_us"] <= 1.01 * pinned["model_us"]


def test_one_chip_reads_the_tables_that_steer_it():
    case = [CORPUS / "flash_decode_gqa.ttir", "--launch", CORPUS / "flash_decode_gqa.large.json"]
    assert cost_of_links(*case, "--hw", "tpu-v5e-2x2") < 1.10


def test_a_halo_hides_under_the_interior():
    case = [*stencil(65536), "--hw", "tpu-v5e-2x2", "--pin", "cores=x:i:2,y:i:2"]
    fast = answer("run", *case, "--timing-only")
    slow = ["--set", "ici.link_bandwidth=0.5GB/s", "--plan", fast["plan"]]  # 2 us for each row
    assert answer("run", *case[:-2], "--timing-only", *slow)["sim_us"] < fast["sim_us"] + 1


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


@pytest.mark.parametrize(
    ("hardware", "shardings"),
    [("tpu-v5p-8x8x16", dict.fromkeys("abc", ["x", ["y", "z"]])), ("tpu-v5p-16x20x28", {})],
    ids=["given cuts", "ragged pod"],
)
def test_a_pod_finds_a_plan_that_copies_no_tensor_whole(hardware, shardings):
    best = answer("plan", *matmul(32768, 32768, 32768, shardings), "--hw", hardware)["plans"][0]
    assert best["model_us"] < 3000  # one chip takes 150 ms
