#!/usr/bin/python3
"""Plants one fault at a time in the kernels and the per-core programs of random cases, and counts
those that the checkers catch.

A mutant that passes is *wrong* if it changes an output, though within the tolerance. Otherwise it
is *missed*, unless one of these rules makes it equivalent:
- same bits: it changes a transfer, an address or a loop, and every output keeps every bit;
- idle: it changes synchronisation that has no work, as the probes in Inputs/ tell.
"""

import argparse
import collections
import random
import shutil
import sys
import tempfile
from pathlib import Path

from cases import Bench
from differential import draw_case, is_too_long
from fuzz import seed_range
from mutations import kernel_mutations, program_mutations
from probes import with_probes
from workloads import draw_workload

TIMINGS = [0, 1, 2]
MUTANTS_OF_A_KIND = 2  # for each case, level and kind of fault
CATCHERS = {"verifier": "verifier", "printer": "verifier", "device": "simulator", "check": "check"}


class Subject:
    """A case that runs rightly, to be mutated."""

    def __init__(self, bench, case):
        self.bench, self.outputs = bench, bench.folder / "outputs"
        self.shown = bench.server.ask("show", options=bench.options(case))
        self.results = self.shown["status"] == 0 and self.run(0)[1]

    def run(self, timing, **edit):
        shutil.rmtree(self.outputs, ignore_errors=True)
        answer = self.bench.server.ask("run edited", seed=timing, outputs=str(self.outputs), **edit)
        return answer, {path.name: path.read_bytes() for path in self.outputs.glob("*")}

    def is_idle(self, kernels):
        originals = self.shown["kernels"]
        probed = {name: with_probes(text, kernels[name]) for name, text in originals.items()}
        return self.run(0, kernels=probed)[0]["status"] == 0

    def judge(self, mutation, **edit):
        has_same_bits = True
        for timing in TIMINGS:
            answer, results = self.run(timing, **edit)
            if answer["stage"] == "parse" or "compile the kernels" in answer["error"]:
                return "malformed"
            if answer["status"]:
                return CATCHERS.get(answer["stage"], answer["stage"])
            has_same_bits &= results == self.results
        if not has_same_bits:
            return "wrong"
        if not mutation.synchronises:
            return "same bits"
        return "idle" if self.is_idle(answer["kernels"]) else "missed"

    def mutants(self, rng):
        """Each is its level, its mutation, the text that it changes, and a request's details."""
        lowered, found = self.shown["lowered"], []
        for name, text in self.shown["kernels"].items():
            found += [("kernel", x, name, text) for x in kernel_mutations(text)]
        found += [("program", x, None, lowered) for x in program_mutations(lowered)]
        by_kind = collections.defaultdict(list)
        for mutant in found:
            by_kind[mutant[0], mutant[1].kind].append(mutant)
        for some in by_kind.values():
            for level, x, name, text in rng.sample(some, min(len(some), MUTANTS_OF_A_KIND)):
                changed = x.apply(text)
                yield level, x, text, {"kernels": {name: changed}} if name else {"lowered": changed}


def try_seed(bench, seed):
    """Each mutant's level, kind and outcome, and a description."""
    workload = draw_workload(random.Random(f"program {seed}"), seed)
    rng = random.Random(f"mutants {seed}")
    case, drawn = draw_case(bench, workload, rng, "sim")
    if workload.kind == "graph" or case.plan in ("", "scalar") or is_too_long(case, drawn):
        return
    subject = Subject(bench, case)
    for level, x, text, edit in subject.mutants(rng) if subject.results else []:
        line = text[text.rfind("\n", 0, x.start + 1) : text.find("\n", x.end)]
        what = f"{x.name}: {' '.join(line.split())} -> {' '.join(x.replacement.split())}"
        yield level, x.kind, subject.judge(x, **edit), what


def print_summary(counts):
    outcomes = [
        "verifier",
        "simulator",
        "check",
        "wrong",
        "missed",
        "same bits",
        "idle",
        "malformed",
    ]
    outcomes += sorted({outcome for _, _, outcome in counts} - set(outcomes))
    print(f"{'':16}", *(f"{outcome:>10}" for outcome in outcomes))
    for level, kind in sorted({key[:2] for key in counts}):
        print(f"{level:8}{kind:8}", *(f"{counts[level, kind, x]:10}" for x in outcomes))
    total = collections.Counter(key[2] for key in counts.elements())
    caught = sum(total[catcher] for catcher in set(CATCHERS.values()))
    real = total.total() - total["same bits"] - total["idle"] - total["malformed"]
    print(f"{caught} of {real} mutants that are not equivalent were caught: {caught / real:.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("seeds", nargs="+", type=seed_range, help="such as 7 or 0-299")
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        for seed in (seed for some in parser.parse_args().seeds for seed in some):
            for level, kind, outcome, what in try_seed(bench, seed):
                counts[level, kind, outcome] += 1
                if outcome in ("wrong", "missed", "crash", "hang"):
                    print(f"seed {seed}: {outcome}: {level}, {kind} of {what}", flush=True)
        bench.server.stop()
    print_summary(counts)


if __name__ == "__main__":
    sys.exit(main())
