"""A case: a program, a machine, a plan and a timing. Drawing one, running it and shrinking it."""

import json
import shlex
import shutil
from dataclasses import dataclass, replace

from machines import Machine
from server import BUILD, REFUSED, Server


@dataclass(frozen=True)
class Case:
    workload: object
    machine: Machine
    flags: tuple = ()  # pairs of a key and a value
    plan: str = ""  # if empty, the search chooses
    timing: int = 0
    device: str = "sim"
    divides: bool = False  # as drawn; only for counting


class Bench:
    """Runs cases in a folder. Those of one workload, in a row, share its inputs and reference."""

    def __init__(self, folder):
        self.folder = folder
        self.server = Server()
        self.workload = self.source = self.launch = None

    def options(self, case):
        if case.workload is not self.workload:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            self.workload = case.workload
            self.source, self.launch = case.workload.write(self.folder)
            self.server.begin(self.source, self.folder)
        options = [("launch", str(self.launch)), *case.machine.options(self.folder), *case.flags]
        return options + [("plan", case.plan)] * bool(case.plan) + [("threads", "1")]

    def draw_plan(self, case, seed):
        """The answer has no plan if there is no naive one to start from."""
        options = [*self.options(case), ("strategy", "naive")]
        return self.server.ask("draw", options=options, seed=seed)

    def run(self, case):
        options = self.options(case)
        host = {} if case.device == "sim" else {"compiler": "cc"}
        return self.server.ask("run", options=options, seed=case.timing, device=case.device, **host)

    def command(self, case):
        flags = [f"--{key}={value}".removesuffix("=") for key, value in self.options(case)]
        words = [BUILD / "bin/tileloom", "run", self.source, *flags, f"--inputs={self.folder}"]
        words += ["--check", f"--seed={case.timing}", f"--device={case.device}"]
        return shlex.join(map(str, words))

    def draw_homes(self, case, rng):
        """Flags that put a tensor in local memory, or cut some among the chips."""
        self.options(case)
        args, grid = json.loads(self.launch.read_text())["args"], case.machine.grid
        named = args.items() if isinstance(args, dict) else []
        tensors = [(name, x) for name, x in named if isinstance(x, dict) and "base" not in x]
        for name, tensor in rng.sample(tensors, min(len(tensors), rng.randint(1, 3))):
            if case.machine.slice:
                home = {"sharding": draw_cuts(rng, tensor["shape"], grid)}
            elif len(grid) == 2:
                home = {"local": draw_shards(rng, grid)}
            else:
                continue
            yield "arg", f"{name}={json.dumps(tensor | home, separators=(',', ':'))}"


def draw_cuts(rng, shape, sides):
    cuts, left = [[] for _ in shape], list(shape)
    for name, side in zip("xyz", sides, strict=False):
        d = rng.randrange(len(shape))
        if side > 1 and left[d] % side == 0 and rng.random() < 0.8:
            cuts[d].append(name)
            left[d] //= side
    return [names or None for names in cuts]


def draw_shards(rng, grid):
    return {
        "strategy": rng.choice(["height", "width", "block"]),
        "cores": [rng.randint(1, size) for size in grid],
        "orientation": rng.choice(["row_major", "column_major"]),
    }


def verdict(case, answer):
    """`agrees`, `refused`, or the stage that failed."""
    if answer["status"] == 0:
        return "agrees"
    # A drawn plan is legal, so nothing may refuse it.
    is_fair = answer["status"] == REFUSED and answer.get("stage") == "compile" and not case.plan
    return "refused" if is_fair else answer.get("stage", "draw")


def without_each(items):
    return (items[:i] + items[i + 1 :] for i in range(len(items)))


def simpler_plans(plan):
    words = plan.split()
    yield from map(" ".join, without_each(words))
    for i, (key, _, listed) in enumerate(word.partition("=") for word in words):
        for fewer in filter(None, without_each(listed.split(","))):
            yield " ".join([*words[:i], f"{key}={','.join(fewer)}", *words[i + 1 :]])


def simpler_cases(case):
    machine = case.machine
    if case.timing:
        yield replace(case, timing=0)
    yield from (replace(case, flags=flags) for flags in without_each(case.flags))
    yield from (replace(case, plan=plan) for plan in simpler_plans(case.plan) if plan)
    for settings in without_each(machine.settings):
        yield replace(case, machine=replace(machine, settings=settings))
    for parts in without_each(machine.parts):
        yield replace(case, machine=replace(machine, parts=parts))
    yield from (replace(case, workload=workload) for workload in case.workload.simpler())


def shrink(case, fails):
    """A case that `fails`, and of which no one step of simplification does."""
    while smaller := next(filter(fails, simpler_cases(case)), None):
        case = smaller
    return case
