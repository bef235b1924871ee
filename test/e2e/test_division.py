"""Reductions and carried states that are divided among cores."""

import json

import pytest
from product import CORPUS, ROOT, answer, batched_matmul, corpus_case, run

CHIP = ["--hw", "wormhole-n150"]
PROGRAMS = ROOT / "test/programs"


def program_case(name):
    return [PROGRAMS / f"{name}.ttir", "--launch", PROGRAMS / f"{name}.json"]


def softmax(rows, columns):
    values = {"x": f"fp32:{rows}x{columns}", "out": f"fp32:{rows}x{columns}"}
    values |= {"cols": columns, "x_row": columns, "out_row": columns}
    flags = [f"--arg={name}={value}" for name, value in values.items()]
    return [CORPUS / "softmax.ttir", "--grid", rows, *flags]


SPLIT_K = corpus_case("matmul_split_k")
DECODE = corpus_case("flash_decode_gqa")
CAUSAL = corpus_case("flash_attention_causal")

# Between them: ragged shares, empty shares, several waves, groups that are no box, results that
# every core needs, and shares whose steps are all masked.
CASES = [
    (SPLIT_K, "cores=x:k:5,y:m:2 block=m:32,i:64,k:64"),
    (SPLIT_K, "cores=x:i:2,x:k:3,y:k:2 block=k:128 combine=chain"),
    (SPLIT_K, "cores=x:m:3,y:k:4 share=b:x sums=reload block=k:64"),
    (softmax(40, 700), "cores=x:c:6 block=r:32,c:64"),
    (softmax(40, 700), "cores=x:r:2,y:c:3 combine=chain"),
    (DECODE, "cores=x:step:2,y:slot:3"),
    (DECODE, "cores=x:slot:2 deal=slot:zigzag share=q:x"),
    (CAUSAL, "cores=x:step:4,y:bh:2"),
    (CAUSAL, "cores=x:step:4 combine=chain"),
    ([PROGRAMS / "combined_states.mlir"], "cores=x:step:3"),
    ([PROGRAMS / "combined_states.mlir"], "cores=x:step:5"),
    (CAUSAL, "cores=x:step:3 block=n:64"),
    (program_case("paged_attention"), "cores=x:step:3"),
]


@pytest.mark.parametrize(("case", "pin"), CASES, ids=[pin for _, pin in CASES])
def test_matches_the_reference_under_random_timing(case, pin):
    run("tileloom", "run", *case, *CHIP, "--pin", pin, "--check", "--seed", 5)


def test_a_deep_product_is_faster_divided():
    def simulated_us(pin):
        case = batched_matmul(1, 64, 64, 8192)
        return answer("run", *case, *CHIP, "--timing-only", "--pin", pin)["sim_us"]

    assert simulated_us("cores=x:k:8,y:k:2") < simulated_us("cores=x:m:2,y:i:2") / 1.2


def test_only_the_first_core_of_a_group_reads_and_writes_for_the_epilogue():
    plan = ["--plan", "block=m:96,i:128,k:160 cores=x:k:4"]
    whole = ["--plan", "block=m:96,i:128,k:160"]
    divided, alone = (answer("run", *SPLIT_K, *CHIP, "--timing-only", *p) for p in (plan, whole))
    assert divided["dram_bytes"] == alone["dram_bytes"]


@pytest.mark.parametrize(
    ("case", "flags", "message"),
    [
        (SPLIT_K, ["--hw", "tpu-v5p", "--pin", "cores=core:k:2"], "cannot combine partial"),
        (
            CAUSAL,
            [*CHIP, "--plan", "block=m:64,i:128,n:64,k:128 cores=x:step:3,y:m:2 share=k:y"],
            "do not divide the 4 steps of axis 'step'; use 2",
        ),
        (
            program_case("delta_rule"),
            [*CHIP, "--pin", "cores=x:step:2"],
            "walks axis 'step' itself",
        ),
    ],
)
def test_what_cannot_be_divided_is_refused(case, flags, message):
    assert message in run("tileloom", "plan", *case, *flags, status=1).stderr


def decode_with(lengths, tmp_path):
    launch = json.loads(DECODE[2].read_text())
    launch["args"]["lengths"]["values"] = lengths
    path = tmp_path / f"{lengths[0]}.json"
    path.write_text(json.dumps(launch))
    return [DECODE[0], "--launch", path]


def test_idle_trips_cost_nothing_in_the_model_or_on_the_chip(tmp_path):
    plan = ["--plan", "block=g:32,d:128,n:64,k:128", "--timing-only"]
    short, full = (answer("run", *decode_with([n, n], tmp_path), *CHIP, *plan) for n in (64, 384))
    for key in ("sim_us", "model_us", "bound_us"):
        assert short[key] < 0.6 * full[key], key


def test_a_zigzag_evens_out_a_triangle():
    case = [*corpus_case("flash_attention_causal", "large"), *CHIP]
    plan = "block=m:128,i:128,n:64,k:128 cores=x:block:8,y:block:2 deal=block:"
    waves, zigzag = (
        answer("plan", *case, "--plan", plan + deal)["plans"][0]["model_us"]
        for deal in ("waves", "zigzag")
    )
    # The busiest core takes blocks 15 and 31, or any two that add up to 31.
    assert zigzag / waves == pytest.approx(33 / 48, rel=0.05)
