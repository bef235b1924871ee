"""Cases that broke other compilers for these chips."""

import json
import re

import numpy as np
import pytest
from product import answer, attention, batched_matmul, corpus_case, run

WORMHOLE = ["--hw", "wormhole-n150"]
WORMHOLE_FREE_BYTES = 1499136 - 97248
TARGETS = ["wormhole-n150", "blackhole-p150", "tpu-v5e"]


def generic(folder, operands, loops, body, reduced="k"):
    """A function of one linalg.generic. An operand is a type and its subscripts; the last one is
    the result, which starts at zero."""
    *inputs, (result, _) = operands
    element = result.split("x")[-1]
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({at})>" for _, at in operands)
    kinds = ", ".join('"reduction"' if loop in reduced else '"parallel"' for loop in loops)
    names = [f"%in{i}" for i in range(len(inputs))]
    types = [f"tensor<{type}>" for type, _ in inputs]
    elements = "".join(f"%x{i}: {type.split('x')[-1]}, " for i, (type, _) in enumerate(inputs))
    parameters = ", ".join(map(": ".join, zip(names, types, strict=True)))
    path = folder / "program.mlir"
    path.write_text(f"""
func.func @program({parameters}) -> tensor<{result}> {{
  %zeros = arith.constant dense<0.0> : tensor<{result}>
  %result = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
      ins({", ".join(names)} : {", ".join(types)}) outs(%zeros : tensor<{result}>) {{
  ^bb0({elements}%old: {element}):
    {body}
    linalg.yield %new : {element}
  }} -> tensor<{result}>
  return %result : tensor<{result}>
}}""")
    return path


def multiply_and_add(type):
    return f"%product = arith.mulf %x0, %x1 : {type}\n%new = arith.addf %old, %product : {type}"


def test_a_long_transposed_product_fits_in_local_memory(tmp_path):
    operands = [
        ("8192x11008xbf16", "k, m"),
        ("8192x4096xbf16", "k, n"),
        ("11008x4096xbf16", "m, n"),
    ]
    program = generic(tmp_path, operands, "mnk", multiply_and_add("bf16"))
    result = answer("run", program, *WORMHOLE, "--timing-only")
    assert result["local_peak_bytes"] <= WORMHOLE_FREE_BYTES
    assert result["bound_us"] <= result["sim_us"] <= 2 * result["bound_us"]


@pytest.mark.parametrize("flow", ["", "read=a:ahead", "relay=a:chain keep=a:1"])
def test_a_reservation_is_honoured_to_the_byte(flow, tmp_path):
    plan = f"--plan=block=m:64,n:32,k:32 cores=x:n:2 share=a:x {flow}"
    case = [*batched_matmul(1, 80, 128, 112), *WORMHOLE, plan]

    def extent(reserved):
        run("tileloom", "compile", *case, "--reserve", reserved, "-o", tmp_path / "out")
        buffers = json.loads((tmp_path / "out/manifest.json").read_text())["kernels"][0]["buffers"]
        ends = [buffer["address"] + buffer["tiles"] * buffer["tile_bytes"] for buffer in buffers]
        return min(buffer["address"] for buffer in buffers), max(ends)

    first, end = extent(0)
    assert extent(193)[0] >= first + 193
    most = WORMHOLE_FREE_BYTES - (end - first)
    assert extent(most) == (first + most, first + WORMHOLE_FREE_BYTES)
    assert answer("run", *case, "--reserve", most, "--check")["check"]
    refusal = run("tileloom", "plan", *case, "--reserve", most + 1, status=1)
    assert "the buffers need" in refusal.stderr


def multicasting_threads(plan):
    decisions = dict(decision.split("=") for decision in plan.split())

    def by_load(key):
        return dict(item.split(":", 1) for item in decisions.get(key, "").split(",") if item)

    relays = by_load("relay")
    multicast = [load for load in by_load("share") if relays.get(load) not in ("chain", "ring")]
    return {by_load("via").get(load, "reader") for load in multicast}


def test_two_threads_never_multicast_on_one_network():
    case = [*batched_matmul(1, 1024, 1024, 1024), *WORMHOLE, "--set=writer.network=noc0"]
    plans = [entry["plan"] for entry in answer("plan", *case, "--top-k=1000")["plans"]]
    assert max(len(multicasting_threads(plan)) for plan in plans) == 1
    both = "--plan=block=m:64,n:64,k:64 cores=x:n:2,y:m:2 share=a:x,b:y via=b:writer"
    refusal = run("tileloom", "plan", *case, both, status=1)
    assert "two threads would multicast on noc0" in refusal.stderr
    assert (
        answer("run", *case, f"{both} relay=b:chain swap=half", "--timing-only")["cores_used"] == 4
    )


@pytest.mark.parametrize("plan", ["cores=none", "cores=none share=a:x,b:y"])
def test_one_core_multicasts_to_nobody(plan):
    pins = [f"--pin={decision}" for decision in plan.split()]
    assert (
        answer("run", *batched_matmul(1, 192, 32, 1536), *WORMHOLE, *pins, "--check")["cores_used"]
        == 1
    )


@pytest.mark.parametrize("hardware", TARGETS)
def test_short_wide_batches_do_not_deadlock(hardware):
    result = answer("run", *batched_matmul(4, 32, 5760, 2880), "--hw", hardware, "--timing-only")
    assert result["sim_us"] >= result["bound_us"]
    assert answer("run", *batched_matmul(4, 32, 576, 288), "--hw", hardware, "--check")["check"]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("steps", [3, 4, 7])
def test_two_cores_go_past_the_wrap_of_their_buffers(steps, seed):
    plan = "block=m:32,n:32,k:32 cores=x:n:2 share=a:x depth=a:2,b:2,c:2"
    case = batched_matmul(1, 96, 96, 32 * steps)
    assert (
        answer("run", *case, *WORMHOLE, "--plan", plan, "--check", "--seed", seed)["cores_used"]
        == 2
    )


@pytest.mark.parametrize("hardware", TARGETS)
def test_padding_reaches_no_result(hardware, tmp_path):
    operands = [("12x1x1xf32", "b, m, k"), ("12x1x16xf32", "b, k, n"), ("12x1x16xf32", "b, m, n")]
    program = generic(tmp_path, operands, "bmnk", multiply_and_add("f32"))
    run("tileloom", "run", program, "--hw", hardware, "--check", "--outputs", tmp_path / "out")
    assert np.isfinite(np.load(tmp_path / "out/result0.npy")).all()


@pytest.mark.parametrize("pins", [[], ["--pin=block=m:32,n:32,k:32", "--pin=cores=x:n:3,y:m:3"]])
def test_the_grid_is_only_an_upper_bound(pins):
    mesh = ["--hw", "mesh-4x4", "--set", "x.cores=3", "--set", "y.cores=3"]
    assert (
        answer("run", *batched_matmul(1, 64, 128, 64), *mesh, *pins, "--check")["cores_used"] <= 9
    )


def test_a_long_sum_in_small_blocks_stays_wide():
    command = [
        "run",
        *corpus_case("matmul_2d", "edge"),
        *WORMHOLE,
        "--pin",
        "block=k:32",
        "--check",
    ]
    assert answer(*command)["check"][0]["norm_error"] < 0.005


WRAPPED = """
tt.func public @wrapped(%x: !tt.ptr<f32>, %out: !tt.ptr<f32>) {
  %lane = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %three = arith.constant dense<3> : tensor<16xi32>
  %five = arith.constant dense<5> : tensor<16xi32>
  %eight = arith.constant dense<8> : tensor<16xi32>
  %pitch = arith.constant dense<PITCH> : tensor<16xi32>
  %shifted = arith.addi %three, %lane : tensor<16xi32>
  %column = arith.remsi %shifted, %eight : tensor<16xi32>
  %row = arith.remsi %lane, %five : tensor<16xi32>
  %start = arith.muli %row, %pitch : tensor<16xi32>
  %offset = arith.addi %start, %column : tensor<16xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<16x!tt.ptr<f32>>
  %from = tt.addptr %xs, %offset : tensor<16x!tt.ptr<f32>>, tensor<16xi32>
  %outs = tt.splat %out : !tt.ptr<f32> -> tensor<16x!tt.ptr<f32>>
  %to = tt.addptr %outs, %lane : tensor<16x!tt.ptr<f32>>, tensor<16xi32>
  %value = tt.load %from : tensor<16x!tt.ptr<f32>>
  tt.store %to, %value : tensor<16x!tt.ptr<f32>>
  tt.return
}"""


@pytest.mark.parametrize("hardware", TARGETS)
@pytest.mark.parametrize("pitch", [0, 8])
def test_modulos_in_an_address(pitch, hardware, tmp_path):
    (tmp_path / "wrapped.ttir").write_text(WRAPPED.replace("PITCH", str(pitch)))
    np.save(tmp_path / "x.npy", np.arange(40, dtype=np.float32))
    launch = ["--grid=1", "--arg=x=fp32:40", "--arg=out=fp32:16", "--inputs", tmp_path]
    outputs = ["--outputs", tmp_path / "out"]
    run("tileloom", "run", tmp_path / "wrapped.ttir", *launch, "--hw", hardware, *outputs)
    lane = np.arange(16)
    assert (np.load(tmp_path / "out/out.npy") == lane % 5 * pitch + (3 + lane) % 8).all()


def dequantising_matmul(folder, m, n, k):
    operands = [(f"{m}x{k}xbf16", "m, k"), (f"{k}x{n}xi8", "k, n"), (f"{n}xbf16", "n")]
    body = """%whole = arith.sitofp %x1 : i8 to bf16
    %weight = arith.mulf %whole, %x2 : bf16
    %a = arith.extf %x0 : bf16 to f32
    %b = arith.extf %weight : bf16 to f32
    %product = arith.mulf %a, %b : f32
    %new = arith.addf %old, %product : f32"""
    return generic(folder, [*operands, (f"{m}x{n}xf32", "m, n")], "mnk", body)


def test_a_dequantising_matmul_counts_its_temporaries(tmp_path):
    assert answer("run", dequantising_matmul(tmp_path, 40, 130, 200), "--hw=tpu-v5e", "--check")[
        "check"
    ]
    case = [dequantising_matmul(tmp_path, 8192, 8192, 8192), "--hw=tpu-v5e"]
    chosen = answer("compile", *case, "-o", tmp_path / "out")
    buffers = json.loads((tmp_path / "out/manifest.json").read_text())["kernels"][0]["buffers"]
    sizes = {buffer["layout"]: buffer["tiles"] * buffer["tile_bytes"] for buffer in buffers}
    assert sizes["temporaries"] > 0
    # Room for all but the temporaries is not enough.
    too_little = f"--set=local_memory.size={chosen['local_peak_bytes'] - sizes['temporaries']} B"
    refusal = run("tileloom", "plan", *case, too_little, "--plan", chosen["plan"], status=1)
    assert "the buffers need" in refusal.stderr


def test_the_plan_picks_the_chunk_of_a_long_attention():
    words = ["plan", *attention(8192, heads=16), "--hw", "blackhole-p150", "--approximate"]
    chosen, small = (
        answer(*words, *pins)["plans"][0] for pins in ([], ["--pin", "block=m:32,n:32"])
    )
    assert int(re.search(r"\bn:(\d+)", chosen["plan"])[1]) > 64  # the source's
    assert small["model_us"] > 1.5 * chosen["model_us"]


def test_an_awkward_product_uses_the_chip():
    case = [*batched_matmul(1, 1024, 5376, 5376), "--hw", "blackhole-p150", "--set=x.cores=12"]
    assert answer("plan", *case)["plans"][0]["cores_used"] > 100
