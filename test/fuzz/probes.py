"""Tells whether synchronisation has any work to do, by making a kernel crash where it has."""

import difflib
import re

from mutations import calls_in

# Each follows the kernel's first include, so that the helpers in later headers are watched too.
TENSTORRENT = r"""
enum { READS = 1, UNFLUSHED = 2, WRITES = 4, INCREMENTS = 8 };
static int *open_transfers(void) {
  static struct { void *thread; int kinds; } all[4096];
  void *thread = tl_sim->enter(tl_sim, "probe:0", TL_SIM_MOVER);
  int i = 0;
  while (all[i].thread && all[i].thread != thread)
    i++;
  all[i].thread = thread;
  return &all[i].kinds;
}
int strcmp(const char *, const char *);
static void note(const char *call) {
  int *open = open_transfers();
  if (!strcmp(call, "read") || !strcmp(call, "read_zeros")) *open |= READS;
  if (!strcmp(call, "write") || !strcmp(call, "multicast") || !strcmp(call, "semaphore_multicast"))
    *open |= UNFLUSHED | WRITES;
  if (!strcmp(call, "semaphore_add")) *open |= INCREMENTS;
  if (!strcmp(call, "await_reads")) *open &= ~READS;
  if (!strcmp(call, "flush_writes")) *open &= ~UNFLUSHED;
  if (!strcmp(call, "await_writes")) *open &= ~(UNFLUSHED | WRITES);
  if (!strcmp(call, "await_increments")) *open &= ~INCREMENTS;
}
#undef TL_MOVER
#define TL_MOVER(name, ...) (note(#name), TL_SIM_CALL(TL_SIM_MOVER, name, ##__VA_ARGS__))
"""
TPU = r"""
static int is_probing;
static tl_dma note(tl_dma copy) {
  if (is_probing && copy.source.batches && copy.source.rows && copy.source.columns)
    *(volatile int *)0 = 0;
  return copy;
}
#undef tl_wait
#define tl_wait(copy) TL_CALL(wait, note(copy))
"""
BARRIERS = {
    "noc_async_read_barrier": "READS",
    "noc_async_writes_flushed": "UNFLUSHED",
    "noc_async_write_barrier": "WRITES",
    "noc_async_atomic_barrier": "INCREMENTS",
}


def changed_places(original, mutant):
    lines = original.splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, lines, mutant.splitlines(keepends=True), False)
    for tag, first, end, _, _ in matcher.get_opcodes():
        if tag != "equal":
            yield len("".join(lines[:first])), len("".join(lines[: max(end, first + 1)]))


def probed(name, statement):
    if re.fullmatch(r"tl_wait(_read\w*|_write\w*)?", name):
        return f"is_probing = 1; {statement}; is_probing = 0"
    has_work = f"*open_transfers() & {BARRIERS[name]}" if name in BARRIERS else "1"
    return f"if ({has_work}) *(volatile int *)0 = 0; {statement}"


def with_probes(original, mutant):
    """The original kernel, with a probe at each statement that the mutant changes."""
    places, text = list(changed_places(original, mutant)), original
    for call in reversed(list(calls_in(original))):
        if call.is_statement and any(call.start < end and at < call.end for at, end in places):
            statement = probed(call.name, text[call.start : call.end])
            text = text[: call.start] + statement + text[call.end :]
    include = re.search(r"#include .*\n", text)
    watcher = TPU if "tpu" in include[0] else TENSTORRENT
    return text[: include.end()] + watcher + text[include.end() :]
