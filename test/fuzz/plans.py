#!/usr/bin/python3
"""Runs random plans, over every decision, against `--check` under random transfer timing.

    test/fuzz/plans.py 0-999

A seed fixes the program, the machine, the plan and the timing. A plan is drawn a decision at a
time, and a draw that breaks a limit is left out.
"""

import argparse
import collections
import json
import os
import random
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "test/corpus/triton"
TILELOOM = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin/tileloom"
TILE = 32
MOST_DRAWS = 20
MOST_CORES_IN_A_LINE = 4
MACHINES = {
    "wormhole-n150": {"x": 8, "y": 8},
    "blackhole-p150": {"x": 13, "y": 10},
    "mesh-4x4": {"x": 4, "y": 4},
    "mesh-8x8-salvaged": {"x": 7, "y": 7},
    "ring-16": {"x": 16},
    "triple-ring-32x2": {"x": 32, "y": 2},
}


@dataclass
class Program:
    words: list
    loads: list
    stores: list
    tiled: list  # the axes that tiles span
    parallel: list
    others: list
    whole: dict  # the blocks of the axes that carried values span


def tileloom(*words):
    return subprocess.run([TILELOOM, *map(str, words)], capture_output=True, text=True, timeout=600)


def describe(words, loads, stores, walked=""):
    """Takes the axes from the planner's answer. Each core walks the `walked` one itself."""
    answer = tileloom("plan", *words, "--hw=wormhole-n150", "--pin=cores=none", "--top-k=1").stdout
    axes = re.search(r"axes: +(.*)", answer)[1].split(", ")
    blocks = dict(item.split(":") for item in re.search(r"block=(\S+)", answer)[1].split(","))
    parallel = [axis.split()[0] for axis in axes if "(" not in axis and axis.split()[0] != walked]
    whole = {a: size for a, size in blocks.items() if a not in parallel and "sequential" in answer}
    others = [axis.split()[0] for axis in axes if "(" in axis]
    tiled = [axis for axis in blocks if axis not in whole]
    return Program(words, loads.split(), stores.split(), tiled, parallel, others, whole)


def batched_matmul(rng):
    batches = rng.randint(1, 3)
    m, n, k = (16 * rng.randint(2, 14) for _ in range(3))
    values = dict(a=f"fp16:{batches}x{m}x{k}", b=f"fp16:{batches}x{k}x{n}")
    values |= dict(c=f"fp16:{batches}x{m}x{n}", M=m, N=n, K=k)
    values |= dict(a_batch=m * k, b_batch=k * n, c_batch=m * n)
    words = [CORPUS / "matmul_batched.ttir", f"--grid={-(-m // 64)},{-(-n // 64)},{batches}"]
    words += [f"--arg={name}={value}" for name, value in values.items()]
    return describe(words, "a b", "c")


def from_corpus(name, *facts):
    words = [CORPUS / f"{name}.ttir", "--launch", CORPUS / f"{name}.small.json"]
    return lambda _: describe(words, *facts)


def convolution_by_rows(rng):
    """With the channels whole, the innermost loop is a tap that moves along a block's rows."""
    program = from_corpus("conv2d_bn_relu", "x w", "out")(rng)
    return replace(program, tiled=["oh", "f"], whole={"c": 64})


PROGRAMS = [
    *[batched_matmul] * 5,
    from_corpus("matmul_bias_gelu", "x w bias", "out"),
    from_corpus("flash_attention", "q k v", "out", "i"),
    from_corpus("flash_attention_causal", "q k v", "out", "i"),
    from_corpus("conv2d_bn_relu", "x w gamma", "out"),
    convolution_by_rows,
    from_corpus("rope", "x cos sin", "out"),
]


def draw_placement(rng, program, grid):
    blocks = {axis: TILE * rng.choice([1, 1, 2, 2, 3, 4]) for axis in program.tiled}
    axes = program.parallel + program.others * (rng.random() < 0.4)
    cores, origin = [], []
    for dimension, size in grid.items():
        used = 1
        for axis in rng.sample(axes, rng.randint(1, min(2, len(axes)))):
            count = rng.randint(1 + (used == 1), min(size, MOST_CORES_IN_A_LINE) // used)
            cores.append(f"{dimension}:{axis}:{count}")
            used *= count
        origin.append(f"{dimension}:{rng.randint(0, size - used)}")
    return dict(
        block=[f"{axis}:{size}" for axis, size in (blocks | program.whole).items()],
        cores=cores,
        origin=origin,
        order=rng.sample(program.parallel, len(program.parallel)),
        deal=[f"{axis}:{rng.choice(['waves', 'runs', 'zigzag'])}" for axis in program.parallel],
        senders=[rng.choice(["diagonal", "first"])],
        combine=[rng.choice(["tree", "chain"])],
        swap=[rng.choice(["none", "none", "half"])],
    )


def draw_refinements(rng, program, grid):
    """Sets of decisions, each of which is tried on top of the earlier ones that held."""

    def each(names, *choices):
        return [f"{name}:{rng.choice(choices)}" for name in names]

    accesses = program.loads + program.stores
    yield dict(
        via=each(accesses, "reader", "writer"),
        depth=each(accesses, 1, 2, 3),
        keep=each(program.loads, 0, 0, 1, 2),
    )
    yield dict(sub=each(program.tiled, TILE, 2 * TILE)[: rng.randint(1, 2)])
    yield dict(sums=[rng.choice(["packer", "reload", "last"])])
    for load in program.loads:
        share = each([load], *grid, *[":".join(grid)] * 4)
        yield dict(share=share, relay=each([load], "multicast", "multicast", "staged", "chain"))
        yield dict(read=each([load], "plain", "ahead", "turns"))
        if rng.random() < 0.4:
            yield dict(relay=[f"{load}:ring"], read=[f"{load}:plain"])
        if load == "x" and rng.random() < 0.7:
            yield dict(window=[f"{load}:slide"])
    for access in rng.sample(accesses, 2):
        yield dict(banks=[f"{access}:near"])


def spell(decisions):
    return " ".join(f"{key}={','.join(items)}" for key, items in decisions.items() if items)


def draw_case(seed):
    """The words of a command whose plan is within the machine's limits."""
    rng = random.Random(seed)
    while not (words := draw_on(rng, rng.choice(PROGRAMS)(rng), rng.choice(list(MACHINES)))):
        continue
    return words


def draw_on(rng, program, machine):
    """None if the program's blocks do not fit the machine."""
    words = [*program.words, "--hw", machine, "--plan"]

    def holds(plan):
        return tileloom("plan", *words, plan).returncode != 1

    placements = (spell(draw_placement(rng, program, MACHINES[machine])) for _ in range(MOST_DRAWS))
    plan = next(filter(holds, placements), None)
    if not plan:
        return None
    for decisions in draw_refinements(rng, program, MACHINES[machine]):
        if holds(refined := f"{plan} {spell(decisions)}"):
            plan = refined
    return [*words, plan]


def run_seed(seed):
    """The plan as the compiler spells it, and what went wrong, if anything."""
    done = tileloom("run", *draw_case(seed), "--check", "--json", "--seed", seed + 1)
    if done.returncode == 0 and (answer := json.loads(done.stdout))["check"]:
        return answer["plan"], None
    return "", f"seed {seed}: {subprocess.list2cmdline(done.args)}\n{done.stderr}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", help="one seed, or a range such as 0-999")
    first, _, last = parser.parse_args().seeds.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    failed, seen = 0, collections.Counter()
    for plan, failure in map(run_seed, seeds):
        seen.update(set(re.findall(r"\w+=|:(?:staged|chain|ring|ahead|turns)", plan)))
        if failure:
            print(failure, flush=True)
            failed += 1
    print("plans with", ", ".join(f"{word} {count}" for word, count in sorted(seen.items())))
    print(f"{len(seeds) - failed} of {len(seeds)} plans gave right numbers")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
