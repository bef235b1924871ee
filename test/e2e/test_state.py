"""Kernels that carry state or walk ragged data run as tile programs, and match the reference."""

import json

import pytest
from product import ROOT, answer, corpus_case, run

PROGRAMS = ROOT / "test/programs"
NAMES = [
    "attention_backward",
    "cross_entropy",
    "paged_attention",
    "mixture_of_experts",
    "coupled_states",
    "delta_rule",
    "nested_states",
]


@pytest.mark.parametrize("hardware", ["wormhole-n150", "tpu-v5e"])
@pytest.mark.parametrize("name", NAMES)
def test_matches_the_reference(name, hardware):
    case = [PROGRAMS / f"{name}.ttir", "--launch", PROGRAMS / f"{name}.json"]
    done = run("tileloom", "run", *case, "--hw", hardware, "--check")
    assert "scalar code" not in done.stderr
    assert "worked out one element" not in done.stderr


@pytest.mark.parametrize(
    "name", ["flash_attention", "flash_attention_causal", "flash_decode_gqa", "mamba2_chunk_scan"]
)
def test_one_kernel_holds_the_loop_and_reads_no_single_elements(name):
    remarks = run("tileloom", "plan", *corpus_case(name, "large"), "--hw", "wormhole-n150").stderr
    assert "too many buffers" not in remarks
    assert "is read one element" not in remarks


def test_a_strided_vector_is_transposed_before_the_loop(tmp_path):
    text = corpus_case("mamba2_chunk_scan")[2].read_text()
    for old, new in [
        ("150, 2", "150, 16"),
        ("[2]", "[16]"),
        ("[2, 2,", "[2, 16,"),
        (": 2\n", ": 16\n"),
    ]:
        text = text.replace(old, new)
    launch = tmp_path / "launch.json"
    launch.write_text(text)
    program = corpus_case("mamba2_chunk_scan")[0]
    done = run("tileloom", "run", program, "--launch", launch, "--hw", "wormhole-n150", "--check")
    assert "a loop would read it one element at a time" in done.stderr


def test_trips_past_a_loaded_end_cost_no_more_than_real_ones(tmp_path):
    program, _, launch = corpus_case("flash_decode_gqa")
    given = json.loads(launch.read_text())
    times = []
    for length in (128, 384):
        given["args"]["lengths"]["values"] = [length] * 2
        (tmp_path / "launch.json").write_text(json.dumps(given))
        words = [program, "--launch", tmp_path / "launch.json", "--hw", "wormhole-n150"]
        times.append(answer("run", *words)["sim_us"])
    assert times[0] <= 1.05 * times[1]
