"""A slice of differential.py, its shrinking, and a small case for each fault that it found."""

import random
from dataclasses import replace

import pytest
import values as v
from cases import Case, shrink, verdict
from differential import Campaign
from machines import Machine, draw_machine
from programs import Program, Store
from test_fuzz import tensor
from values import Dim, constant
from workloads import Generated, Sized


def test_random_cases_agree(bench):
    campaign = Campaign(bench)
    for seed in range(150, 157):
        campaign.run_seed(seed)
    assert not campaign.failures
    assert campaign.verdicts["agrees"] >= 50
    assert {"TPU", "Tenstorrent", "share=", "random timing"} <= set(campaign.traits)


def test_a_wrong_result_is_found_and_shrunk(bench):
    """The lowest fidelity is too coarse for the check, and stands in for a fault."""
    machine = replace(draw_machine(random.Random(0), False), settings=("x.cores=2", "clock=2"))
    flags = (("no-schedule", ""), ("fidelity", "lofi"))
    plan = "block=m:32,i:32,k:32 cores=x:m:2 depth=a:3,b:1"
    case = Case(Sized("matmul_batched", (2, 48, 32, 32)), machine, flags, plan, timing=5)

    def fails(other):
        return verdict(other, bench.run(other)) == "check"

    assert fails(case)
    small = shrink(case, fails)
    assert (small.flags, small.machine.settings, small.timing) == (flags[1:], (), 0)
    assert small.plan == "block=k:32"
    assert small.workload.sizes[0] == 1


def generated(stores):
    dims = {dim for store in stores for part in store.parts for dim in part.dims}
    return Generated(Program(sorted(dims), False, stores), 0)


def scalar(name, type, contents=(-4, 4, 1)):
    return v.load(tensor(name, type, [1], contents), [constant(0)])


def scalars_of_two_streams():
    """Both begin in a branch, and share a constant."""
    at = [v.index(Dim(2, "n", 3, 32, "loop", True))]
    above = v.compare("gt", constant(2, "f32", True), scalar("limit", "f16"))
    chosen = v.logic("and", above, v.compare("ne", scalar("flag", "i8"), constant(2)))
    either = v.select(
        chosen, v.cast(scalar("a", "i32"), "bf16"), v.unary("abs", scalar("b", "f16"))
    )
    value = v.binary("max", v.load(tensor("x", shape=[3]), at), either)
    return Case(generated([Store(tensor("out", shape=[3]), at, value)]), MESH, plan="cores=none")


MESH = Machine("mesh-4x4")
FOUND = [scalars_of_two_streams]


@pytest.mark.parametrize("make", FOUND, ids=lambda make: make.__name__)
def test_a_case_that_once_failed_agrees(make, bench):
    answer = bench.run(make())
    assert answer["status"] == 0, answer


def test_a_swap_moves_no_multicast_to_a_network_without_one(bench):
    machine = Machine("mesh-4x4", settings=("noc1.multicast=false",))
    plan = "block=m:32,i:32,k:32 cores=y:i:2 share=a:y"
    case = Case(Sized("matmul_batched", (1, 32, 64, 32)), machine, plan=plan)
    assert bench.run(case)["status"] == 0
    assert "`relay` by chain" in bench.run(replace(case, plan=f"{plan} swap=half"))["error"]


def test_a_ring_does_not_turn_a_loop_in_which_cores_combine(bench):
    rows, columns = Dim(1, "m", 64, 64, "whole", False), Dim(2, "n", 64, 64, "whole", False)
    x = v.load(tensor("x", shape=(64, 64), contents=(0, 2, 0.25)), [*map(v.index, (rows, columns))])
    scale = v.load(tensor("scale", shape=[64], contents=(1, 4, 1)), [v.index(columns)])
    total = v.reduce("add", v.binary("mul", v.reduce("max", x, (rows,)), scale), (columns,))
    plan = "block=k:32,l:32 cores=y:l:2 share=scale:y"
    store = Store(tensor("out", shape=[1]), [constant(0)], total)
    case = Case(Generated(Program([rows, columns], False, [store]), 0), MESH, plan=plan)
    assert bench.run(case)["error"] == ""
    assert "must stay" in bench.run(replace(case, plan=f"{plan} relay=scale:ring"))["error"]
