#!/usr/bin/python3
"""Runs random programs, by random plans, on random machines, against the CPU reference.

A seed fixes one program and several cases of it, each with its own machine, plan and timing.
A failure is shrunk, and printed as a command.
"""

import argparse
import collections
import random
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from cases import Bench, Case, shrink, verdict
from fuzz import seed_range
from machines import draw_machine, draw_shipped_chip
from server import FAILED
from workloads import draw_workload

CASES_OF_A_SEED = {"generated": 8, "corpus": 16, "fixed": 8, "graph": 2}
SEARCHED_SHARE = 0.03
# A few cases would take most of the time. These bound the naive plan's time, summed over its cores.
MOST_CORE_US, MOST_TPU_CORE_US = 10_000, 1_000


def draw_case(bench, workload, rng, device):
    """The case, and the answer of the draw if there was one."""
    is_tpu = rng.random() < 0.35
    machine = draw_machine(rng, is_tpu) if device == "sim" else draw_shipped_chip(rng)
    case = Case(workload, machine, timing=rng.choice([0, *rng.sample(range(1, 1000), 3)]))
    flags = [("no-schedule", "")] * (rng.random() < 0.15)
    if workload.kind == "corpus":
        flags += [("approximate", "")] * (rng.random() < 0.15)
    if workload.kind == "corpus" and workload.name.startswith("matmul_b"):
        flags += [("accumulate", "narrow")] * (rng.random() < 0.15)
    if rng.random() < (0.5 if machine.slice else 0.12):
        flags += bench.draw_homes(case, rng)
    case = replace(case, flags=tuple(flags), device=device)
    if rng.random() < SEARCHED_SHARE:
        return case, {}
    answer = bench.draw_plan(case, rng.getrandbits(62))
    case = replace(case, plan=answer.get("plan", ""), divides="divides" in answer)
    return case, answer


def is_too_long(case, drawn):
    return drawn.get("core_us", 0) > (MOST_TPU_CORE_US if case.machine.is_tpu else MOST_CORE_US)


def traits_of(case):
    decisions = re.findall(r"(\w+)=(\S+)", case.plan)
    traits = {f"{key}=" for key, _ in decisions}
    for key, listed in decisions:
        if key in ("relay", "read", "deal", "sums"):
            traits |= {f"{key}={item.split(':')[-1].rstrip(';')}" for item in listed.split(",")}
    traits |= {f"--{key}" for key, _ in case.flags if key != "arg"}
    traits |= {home for home in ("local", "sharding") if f'"{home}"' in str(case.flags)}
    traits |= {"searched"} if not case.plan else {"scalar code"} if case.plan == "scalar" else set()
    traits |= {"divided reduction"} if case.divides else set()
    traits |= {"random timing"} if case.timing else set()
    return traits | case.machine.traits | {case.workload.kind}


def gist(error):
    """A message without its names and numbers."""
    return re.sub(
        r"\d+|'[^']*'|`[^`]*`|\[[^]]*\]", "_", re.sub(r"\(block=.*?\)|\(cores=.*?\)", "", error)
    )[:90]


class Campaign:
    def __init__(self, bench, device="sim", keep=None):
        self.bench, self.device, self.keep = bench, device, keep
        self.verdicts, self.traits, self.refusals = (collections.Counter() for _ in range(3))
        self.failures = []

    def explain(self, name, case, answer):
        def fails(other):
            again = self.bench.run(other)
            is_same = all(again.get(key) == answer.get(key) for key in ("status", "stage"))
            return is_same and gist(again["error"]) == gist(answer["error"])

        if self.keep and fails(case):
            case = shrink(case, fails)
        command = self.bench.command(case)
        if self.keep:
            shutil.copytree(self.bench.folder, self.keep / name, dirs_exist_ok=True)
            command = command.replace(str(self.bench.folder), str(self.keep / name))
        self.failures.append(f"{name}: {verdict(case, answer)}: {answer['error']}\n  {command}")
        print(self.failures[-1], flush=True)

    def run_seed(self, seed, only=None):
        workload = draw_workload(random.Random(f"program {seed}"), seed)
        count = CASES_OF_A_SEED[workload.kind] if self.device == "sim" else 1
        for number in range(count) if only is None else [only]:
            rng = random.Random(f"case {seed}.{number}")
            case, answer = draw_case(self.bench, workload, rng, self.device)
            if is_too_long(case, answer):
                self.verdicts["left out for length"] += 1
                continue
            if answer.get("status") != FAILED:
                answer = self.bench.run(case)
            self.verdicts[outcome := verdict(case, answer)] += 1
            if outcome == "agrees":
                self.traits.update(traits_of(case))
            elif outcome == "refused":
                self.refusals[gist(answer["error"])] += 1
            else:
                self.explain(f"{seed}.{number}", case, answer)

    def print_summary(self):
        for reason, count in self.refusals.most_common():
            print(f"refused {count}: {reason}")
        print("agreed with", ", ".join(f"{x} {count}" for x, count in sorted(self.traits.items())))
        print(", ".join(f"{count} {outcome}" for outcome, count in self.verdicts.most_common()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=seed_range, help="such as 7 or 0-1999")
    parser.add_argument("--case", type=int, help="only this case of each seed")
    parser.add_argument("--device", default="sim", help="with `metalium`, one case of each seed")
    parser.add_argument("--keep", type=Path, help="shrink failures, and keep their files here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(Bench(Path(scratch)), options.device, options.keep)
        for seed in (seed for some in options.seeds for seed in some):
            campaign.run_seed(seed, options.case)
        campaign.bench.server.stop()
    campaign.print_summary()
    return bool(campaign.failures)


if __name__ == "__main__":
    sys.exit(main())
