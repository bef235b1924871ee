"""Small faults to plant in emitted kernels and in per-core programs."""

import re
from typing import NamedTuple


class Mutation(NamedTuple):
    kind: str  # "drop", "address" or "count"
    name: str  # of the call or the operation
    synchronises: bool
    start: int
    end: int
    replacement: str

    def apply(self, text):
        return text[: self.start] + self.replacement + text[self.end :]


QUEUE_CALLS = ["cb_reserve_back", "cb_push_back", "cb_wait_front", "cb_pop_front"]
SYNCHRONISING_CALLS = re.compile(
    r"cb_\w+|noc_async_\w+_(barrier|flushed)|(noc|tl)_semaphore_\w+|tile_regs_\w+|tl_wait\w*"
)
TRANSFER_CALLS = re.compile(
    r"noc_async_(read|write\w*)|tl_(start|multicast_linked|\w+_(span|rows))"
)
# By call: the arguments that are places, and how far each is shifted.
ADDRESSES = {
    "noc_async_read": {1: 64},
    "noc_async_write": {0: 64},
    "noc_async_write_multicast": {0: 64},
    "tl_multicast_linked": {0: 64},
    "tl_page_address": {1: 1, 2: 64},
    "get_noc_addr": {2: 16},
    "tl_multicast_address": {4: 16},
    "tl_read_span": {1: 1},
    "tl_write_span": {1: 1},
    "copy_tile": {1: 1},
    "matmul_block": {2: 1, 3: 1},
    "tl_pack_tile": {0: 1, 2: 1},
    "tl_at": {1: 1},
    "tl_tiles": {1: 1, 3: 1},
    "tl_read_rows": {1: 1},
    "tl_write_rows": {1: 1},
    "tl_semaphore_signal": {2: 1},
}
# Likewise for counts, each of which is raised and lowered.
COUNTS = {
    **{name: {1: 1} for name in QUEUE_CALLS},
    "noc_async_read": {2: 64},
    "noc_async_write": {2: 64},
    "noc_async_write_multicast": {2: 64, 3: 1},
    "tl_multicast_linked": {2: 64, 3: 1},
    "noc_semaphore_set_multicast": {2: 1},
    "noc_semaphore_wait": {1: 1},
    "noc_semaphore_inc": {1: 1},
    "tl_tiles": {2: 1, 4: 1},
    "tl_semaphore_signal": {1: 1},
    "tl_semaphore_wait": {1: 1},
}


class Call(NamedTuple):
    name: str
    start: int
    end: int
    arguments: list  # the start and the end of each
    is_statement: bool


def calls_in(text):
    text = re.sub(r"//.*", lambda comment: " " * len(comment[0]), text)
    for found in re.compile(r"\b(\w+)\(").finditer(text, text.index("TL_KERNEL {")):
        depth, at, cuts = 1, found.end(), [found.end()]
        while depth:
            depth += (text[at] in "({") - (text[at] in ")}")
            at += 1
            if not depth or (depth == 1 and text[at - 1] == ","):
                cuts.append(at)
        arguments = [(start, end - 1) for start, end in zip(cuts, cuts[1:], strict=False)]
        line = text[text.rindex("\n", 0, found.start()) : found.start()]
        is_statement = (
            text[at] == ";" and line.isspace() and text[: found.start()].rstrip()[-1] in ";{}"
        )
        yield Call(found[1], found.start(), at, arguments, is_statement)


def kernel_mutations(text):
    for call in calls_in(text):
        synchronises = bool(SYNCHRONISING_CALLS.fullmatch(call.name))
        if call.is_statement and (synchronises or TRANSFER_CALLS.fullmatch(call.name)):
            yield Mutation("drop", call.name, synchronises, call.start, call.end, "")
        for kind, table, signs in (("address", ADDRESSES, "+"), ("count", COUNTS, "+-")):
            for index, step in table.get(call.name, {}).items():
                start, end = call.arguments[index]
                for sign in signs:
                    changed = f"({text[start:end]}) {sign} {step}"
                    yield Mutation(kind, call.name, synchronises, start, end, changed)
    for loop in re.finditer(r"for \(int32_t \w+ = \w+; \w+ < ([^;]+);", text):
        for sign in "+-":
            yield Mutation("count", "for", False, *loop.span(1), f"({loop[1]}) {sign} 1")


SYNCHRONISING_OPERATIONS = re.compile(r"reserve|push|wait|pop|await_\w+|signal\w*|semaphore_\w+")
TRANSFER_OPERATIONS = re.compile(r"(read|write)_\w+|multicast|forward|shift|send\w*")


def stepped(kind, name, synchronises, line, value, step):
    """The line, after one that works out its changed operand."""
    changed = line[0][: value.start()] + "%changed" + line[0][value.end() :]
    before = f"%step = arith.constant {step} : i32\n%changed = arith.addi {value[0]}, %step : i32\n"
    return Mutation(kind, name, synchronises, *line.span(), before + changed)


def numbers_in(name, line):
    """The counts and addresses that an operation spells out, with the steps to change them by."""
    if name == "buffer":
        yield "address", re.search(r"address = (\d+)", line), [-1024, 1024]
    if name in ("semaphore_wait", "semaphore_set"):
        yield "count", re.search(r", (\d+)", line), [-1, 1]
    if name in ("multicast", "forward", "send"):
        yield "count", re.search(r"tiles = (\d+)", line), [-1, 1]
    if name in ("multicast", "signal_group"):
        yield "count", re.search(r"extent = array<i64: (\d+)", line), [-1, 1]


def program_mutations(text):
    for line in re.compile(r"^ *df\.(\w+).*", re.M).finditer(text, text.index("df.executable")):
        name = line[1]
        synchronises = bool(SYNCHRONISING_OPERATIONS.fullmatch(name)) or "finish" in line[0]
        moves = synchronises or TRANSFER_OPERATIONS.fullmatch(name)
        if moves:
            yield Mutation("drop", name, synchronises, *line.span(), "")
        for value in re.finditer(r"%\w+", line[0]) if moves or name == "select_block" else []:
            before = line[0][: value.start()]
            is_place = before.count("[") > before.count("]")
            for step in [1] if is_place else [-1, 1]:
                kind = "address" if is_place else "count"
                yield stepped(kind, name, synchronises, line, value, step)
        for kind, number, steps in numbers_in(name, line[0]):
            start, end = (line.start() + at for at in number.span(1))
            for step in steps:
                yield Mutation(kind, name, synchronises, start, end, str(int(number[1]) + step))
