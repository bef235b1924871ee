"""Tells whether synchronisation has any work to do, by making a kernel crash where it has."""

import difflib
import re
from pathlib import Path

from mutations import calls_in

WATCHERS = Path(__file__).with_name("Inputs")
WATCHED = re.compile(r"noc_async_\w+_(barrier|flushed)|cb_wait_front|noc_semaphore_set")


def changed_places(original, mutant):
    lines = original.splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, lines, mutant.splitlines(keepends=True), False)
    for tag, first, end, _, _ in matcher.get_opcodes():
        if tag != "equal":
            yield len("".join(lines[:first])), len("".join(lines[: max(end, first + 1)]))


def probed(name, statement):
    if re.fullmatch(r"tl_wait(_read\w*|_write\w*)?", name):
        return f"is_probing = 1; {statement}; is_probing = 0"
    if WATCHED.fullmatch(name):
        return f"probe(); {statement}"
    return f"*(volatile int *)0 = 0; {statement}"


def with_probes(original, mutant):
    """The original kernel, with a probe at each statement that the mutant changes."""
    places, text = list(changed_places(original, mutant)), original
    for call in reversed(list(calls_in(original))):
        if call.is_statement and any(call.start < end and at < call.end for at, end in places):
            statement = probed(call.name, text[call.start : call.end])
            text = text[: call.start] + statement + text[call.end :]
    include = re.search(r"#include .*\n", text)
    # It follows the first include, so that the helpers in later headers are watched too.
    family = "tpu" if "tpu" in include[0] else "tenstorrent"
    watcher = (WATCHERS / f"{family}_probes.h").read_text()
    return text[: include.end()] + watcher + text[include.end() :]
