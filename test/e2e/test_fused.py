"""What makes attention, norms and scans fast, and that it leaves their numbers right."""

import json

import pytest
from product import ROOT, answer, attention, corpus_case

WORMHOLE = ["--hw", "wormhole-n150"]
ONE_CORE = ["--pin", "cores=none"]


def checked(*words):
    result = answer("run", *words, "--check")
    assert all(tensor["matches"] for tensor in result["check"])
    return result


@pytest.mark.parametrize("hardware", ["wormhole-n150", "tpu-v5e"])
@pytest.mark.parametrize("causal", [False, True])
def test_a_block_takes_several_steps_of_an_online_softmax(hardware, causal):
    """The last block is ragged, and causal ones reach past the source's last step."""
    words = [*attention(500, causal), "--hw", hardware, *ONE_CORE, "--pin", "block=m:128"]
    wide = checked(*words, "--pin", "block=n:256")
    narrow = answer("run", *words, "--pin", "block=n:128", "--timing-only")
    assert wide["sim_us"] < 1.2 * narrow["sim_us"]  # padding instead would double it


def test_causal_programs_run_as_one_and_read_their_keys_once():
    words = [*attention(512), *WORMHOLE, *ONE_CORE, "--pin", "block=n:128"]
    apart = answer("run", *words, "--pin", "block=m:128", "--timing-only")
    assert checked(*words, "--pin", "block=m:256")["dram_bytes"] < 0.8 * apart["dram_bytes"]


@pytest.mark.parametrize("scale", [-0.2, 0.0])
def test_a_deferred_scale_may_have_any_sign(scale):
    checked(*attention(200, scale=scale), *WORMHOLE)


def test_wide_steps_end_where_loaded_lengths_say():
    checked(*corpus_case("flash_decode_gqa"), *WORMHOLE, "--pin", "block=n:128")


def test_steps_that_look_up_pages_are_not_widened():
    program = ROOT / "test/programs/paged_attention"
    words = [f"{program}.ttir", "--launch", f"{program}.json", *WORMHOLE]
    blocks = answer("plan", *words)["plans"][0]["plan"].split()[0].removeprefix("block=")
    doubled = [f"{axis}:{2 * int(n)}" for axis, n in (b.split(":") for b in blocks.split(","))]
    checked(*words, "--pin", "block=" + ",".join(doubled))


@pytest.mark.parametrize("kernel", ["softmax", "layer_norm", "rms_norm"])
def test_a_row_is_read_once_if_it_fits(kernel):
    words = [*corpus_case(kernel), *WORMHOLE, *ONE_CORE, "--pin", "block=c:32"]
    held = checked(*words)
    reread = checked(*words, "--reserve", 1499136 - 97248 - 60 * 1024)
    assert held["dram_bytes"] < 0.8 * reread["dram_bytes"]


def compiled(folder, kernel, *flags):
    answer("compile", *corpus_case(kernel, "large"), *WORMHOLE, *flags, "-o", folder)
    return {path.stem.removeprefix(kernel): path.read_text() for path in folder.glob("*.c")}


def test_no_mover_builds_a_causal_mask(tmp_path):
    threads = "".join(compiled(tmp_path, "flash_attention_causal").values())
    assert "tl_vector_mask(" in threads and "fill_span" not in threads


@pytest.mark.parametrize("hardware", ["wormhole-n150", "blackhole-p150"])
def test_tiles_above_the_diagonal_cost_next_to_nothing(hardware):
    flags = ["--hw", hardware, "--approximate", *ONE_CORE, "--pin", "block=m:256,n:256"]
    causal = checked(*attention(256), *flags)
    plain = checked(*attention(256, causal=False), *flags)
    assert causal["sim_us"] < 0.85 * plain["sim_us"]  # 36 of 64 tiles show


def test_a_vector_that_lies_along_several_axes_is_made_once(tmp_path):
    threads = compiled(tmp_path, "mamba2_chunk_scan", "--pin", "block=i:64,k:64,l:64")
    assert len(json.loads((tmp_path / "manifest.json").read_text())["kernels"]) == 2
    assert threads["_compute"].count("= the sum of") == 2  # the running sum, and the total


@pytest.mark.parametrize("blocks", ["i:64,k:64,l:64", "i:32,k:32,l:32"])
def test_an_approximate_running_sum_is_a_product(blocks):
    checked(
        *corpus_case("mamba2_chunk_scan"), *WORMHOLE, "--approximate", "--pin", f"block={blocks}"
    )


def test_a_running_sum_does_not_tie_up_the_axis_of_a_state():
    """The head is as long as the chunk, and this machine holds the state of only half of one."""
    checked(*corpus_case("mamba2_chunk_scan"), "--hw", "mesh-32x32")
    answer("plan", *corpus_case("mamba2_chunk_scan", "large"), "--hw", "mesh-32x32")


def test_a_mask_may_be_a_factor_of_a_ragged_product(tmp_path):
    square, indices = "tensor<16x16xf32>", "tensor<16x16xi32>"
    (tmp_path / "triangle.mlir").write_text(f"""
func.func @main(%x: {square}) -> {square} {{
  %i = stablehlo.iota dim = 0 : {indices}
  %j = stablehlo.iota dim = 1 : {indices}
  %upper = stablehlo.compare LE, %i, %j, SIGNED : ({indices}, {indices}) -> tensor<16x16xi1>
  %ones = stablehlo.convert %upper : (tensor<16x16xi1>) -> {square}
  %y = stablehlo.dot %x, %ones : ({square}, {square}) -> {square}
  return %y : {square}
}}""")
    checked(tmp_path / "triangle.mlir", *WORMHOLE)


def test_a_long_loop_does_not_shrink_its_states():
    """67 steps, a prime, so that they cannot widen."""
    one_program = ["--grid", 1, "--arg=out=fp16:128x128", "--arg=lse=fp32:128"]
    words = [*attention(67 * 64, causal=False), *one_program, *WORMHOLE, *ONE_CORE]
    result = checked(*words, "--pin", "block=n:64")
    assert result["check"][0]["norm_error"] < 0.01
