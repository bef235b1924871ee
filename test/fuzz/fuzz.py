#!/usr/bin/python3
"""Runs seeded random programs with --check, each on a random machine and often a random plan.

A refusal, a crash, a hang and a mismatch are all failures. Each is printed with the command
that repeats it; --keep leaves its files.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from programs import generate
from tile_loops import print_tile_loops
from ttir import print_ttir

TILELOOM = Path(
    os.environ.get("TILELOOM_BUILD", Path(__file__).parents[2] / "build"), "bin/tileloom"
)
MACHINES = ["wormhole-n150", "blackhole-p150", "mesh-4x4", "tpu-v5e", "tpu-v6e"] * 2 + [
    "tpu-v5e-2x2"
]
PATIENCE_SECONDS = 600


def write_contents(tensor, rng, folder):
    if tensor.is_permutation:
        contents = rng.permutation(tensor.shape[0])
    else:
        least, most = round(tensor.low / tensor.step), round(tensor.high / tensor.step)
        contents = rng.integers(least, most + 1, tensor.shape) * tensor.step
    np.save(folder / tensor.name, contents.astype(np.float32 if "f" in tensor.type else np.int64))


def write_case(program, seed, folder):
    """Writes the program, its launch and its inputs. Returns the words that name the first two."""
    printer = print_tile_loops if program.is_plain else print_ttir
    text, grid, scalars = printer(program, random.Random(seed))
    source = folder / ("kernel.mlir" if program.is_plain else "kernel.ttir")
    source.write_text(text)
    arguments, rng = {}, np.random.default_rng(seed)
    for tensor in program.tensors:
        arguments[tensor.name] = {"dtype": tensor.type, "shape": tensor.shape}
        if tensor.base:
            view = {"base": tensor.base.name, "strides": tensor.strides, "offset": tensor.offset}
            arguments[tensor.name] |= view
        else:
            write_contents(tensor, rng, folder)
    arguments |= {name: number for name, (_, number) in scalars.items()}
    (folder / "launch.json").write_text(json.dumps({"grid": grid, "args": arguments}))
    return [source, "--launch", folder / "launch.json"]


def tileloom(*words):
    command = [str(word) for word in (TILELOOM, *words)]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", "error: it hangs")


def vary(plan, plans, rng):
    """What the search would not choose: blocks that leave cores idle, any depth and keeping."""
    plan = re.sub(
        r"block=\S+",
        lambda blocks: re.sub(
            r":(\d+)", lambda size: f":{int(size[1]) * rng.choice([1, 1, 2, 3])}", blocks[0]
        ),
        plan,
    )
    for key, choices in (("depth", [1, 2, 3]), ("keep", [0, 1, 2])):
        lists = re.findall(rf"(?:{key}|share)=(\S+)", " ".join(plans))
        for name in sorted({item.split(":")[0] for items in lists for item in items.split(",")}):
            plan += f" {key}={name}:{rng.choice(choices)}"
    return plan


def try_seed(seed, folder, machines):
    """The last command that it ran."""
    rng = random.Random(f"run {seed}")
    case = [*write_case(generate(seed), seed, folder), "--hw", rng.choice(machines)]
    run = ["run", *case, "--inputs", folder, "--check", "--seed", rng.choice([0, seed + 1])]
    if rng.random() < 0.55:
        return tileloom(*run, "--strategy", rng.choice(["search", "search", "naive"]))
    ranking = tileloom("plan", *case, "--json", "--top-k", 100000)
    if ranking.returncode:
        return ranking
    plans = [entry["plan"] for entry in json.loads(ranking.stdout)["plans"]]
    plan = rng.choice(plans)
    if rng.random() < 0.5:
        done = tileloom(*run, "--plan", vary(plan, plans, rng))
        # Such a plan may rightly be too large for a core.
        if done.returncode != 1 or not re.search("the buffers need|the plan needs", done.stderr):
            return done
    return tileloom(*run, "--plan", plan)


def seed_range(text):
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=seed_range, help="such as 7 or 0-1999")
    parser.add_argument("--hw", action="append", help="a machine to choose from")
    parser.add_argument("--keep", type=Path, help="a folder for the files of failures")
    parser.add_argument("--verbose", action="store_true", help="print the seeds that agree too")
    options = parser.parse_args()
    seeds = [seed for some in options.seeds for seed in some]
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in seeds:
            folder = (options.keep or Path(scratch)) / f"seed{seed}"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            done = try_seed(seed, folder, options.hw or MACHINES)
            if done.returncode:
                failed.append(seed)
                errors = [line for line in done.stderr.splitlines() if ": remark: " not in line]
                print(f"seed {seed}: exit {done.returncode}:", *errors, flush=True)
                print(f"  {shlex.join(done.args)}", flush=True)
                continue
            shutil.rmtree(folder)
            if options.verbose:
                print(f"seed {seed}: agrees", flush=True)
    print(f"{len(seeds) - len(failed)} of {len(seeds)} seeds agree", *failed)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
