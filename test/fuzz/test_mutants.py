"""A slice of mutants.py, and that it tells equivalent mutants from the others."""

import pytest
from cases import Case
from machines import Machine
from mutants import Subject, try_seed
from mutations import kernel_mutations
from workloads import Sized

SHARED = "block=m:32,i:32,k:32 cores=x:i:2 share=a:x"


def test_random_mutants_are_caught(bench):
    outcomes = [outcome for seed in range(4) for _, _, outcome, _ in try_seed(bench, seed)]
    assert {"verifier", "simulator"} <= set(outcomes)
    assert set(outcomes) <= {"verifier", "simulator", "check", "same bits", "idle", "malformed"}


@pytest.mark.parametrize(
    ("machine", "plan", "rows", "call", "expected"),
    [
        # The writer ends with a barrier that follows its last block's.
        ("mesh-4x4", "block=m:32,i:32,k:32", 32, "noc_async_write_barrier", [False, True]),
        ("mesh-4x4", SHARED, 32, "cb_wait_front", [False] * 3),
        # The sender clears its count of receivers for a next block, if there is one.
        ("mesh-4x4", SHARED, 32, "noc_semaphore_set", [False, True, False]),
        ("mesh-4x4", SHARED, 64, "noc_semaphore_set", [False] * 3),
        ("tpu-v5e", "block=m:128,i:128,k:128", 32, "tl_wait", [False] * 3),
    ],
)
def test_only_synchronisation_without_work_is_idle(machine, plan, rows, call, expected, bench):
    workload, flags = Sized("matmul_batched", (1, rows, 64, 32)), (("no-schedule", ""),)
    subject = Subject(bench, Case(workload, Machine(machine), flags, plan))
    kernels = subject.shown["kernels"]
    found = [
        subject.is_idle(kernels | {name: mutation.apply(text)})
        for name, text in kernels.items()
        for mutation in kernel_mutations(text)
        if (mutation.kind, mutation.name) == ("drop", call)
    ]
    assert found == expected


@pytest.mark.parametrize(
    ("changed", "message"),
    [("", "waited for and never cleared"), ("df.semaphore_set @a_in_ready, 1", "never sent")],
)
def test_the_verifier_refuses_an_exchange_that_works_only_once(changed, message, bench):
    subject = Subject(
        bench, Case(Sized("matmul_batched", (1, 32, 64, 32)), Machine("mesh-4x4"), (), SHARED)
    )
    lowered = subject.shown["lowered"].replace("df.semaphore_set @a_in_ready, 0", changed)
    assert message in subject.run(0, lowered=lowered)[0]["error"]
