// Runs a kernel's synchronisation. Each thread runs until it must wait, so a sender runs as far
// ahead of its receivers as the protocol lets it.
#include "ir/node.h"
#include "lower/protocol.h"
#include "support/integer.h"
#include "support/text.h"

#include <inttypes.h>

// Loops repeat one pattern, so a very long run is checked this far and no further.
#define MOST_INSTRUCTIONS 4000000

// Totals since the start, in tiles.
typedef struct {
  int64_t reserved, pushed, awaited, popped;
  const void *reading, *writing; // the thread with transfers in flight, if any
  const void *reading_ahead;     // likewise, into the block after the back
  // Or, on a core with one thread, by block: transfers in flight, reads counting up and writes
  // down.
  int64_t selected, *in_flight;
} queue;

typedef struct {
  int64_t value;
  const tl_instruction *awaited, *raised; // the last wait, and a set that is yet to be sent
  bool was_set;
} semaphore;

typedef struct {
  int coordinates[TL_MAX_DIMENSIONS];
  queue *queues;
  semaphore *semaphores;
} core;

typedef struct {
  const tl_protocol_thread *code;
  core *core;
  int64_t *cells;
  int next;
} thread;

typedef struct {
  tl_job *job;
  const tl_protocol *protocol;
  core *cores;
  thread *threads;
  int core_count, thread_count;
  int64_t executed;
} run;

typedef enum { DONE, BLOCKED, FAILED } outcome;

static const char *core_name(const run *r, const core *at) {
  tl_text text = {r->job->arena};
  for (int d = 0; d < r->protocol->machine->dimension_count; d++)
    tl_text_print(&text, "%s%d", d ? "," : "core (", at->coordinates[d]);
  tl_text_print(&text, ")");
  return text.data;
}

#define FAULT(r, t, in, format, ...)                                                               \
  (TL_FAIL((r)->job, tl_op_location((r)->job->arena, (in)->op), "%s, thread %s: " format,          \
           core_name(r, (t)->core), (t)->code->name, __VA_ARGS__),                                 \
   FAILED)

static outcome move_queue(run *r, thread *t, const tl_instruction *in, int64_t tiles) {
  const tl_protocol_buffer *buffer = &r->protocol->buffers.items[in->object];
  queue *q = &t->core->queues[in->object];
  bool pushes = in->action == TL_DO_PUSH;
  int64_t *position = pushes ? &q->pushed : &q->popped;
  if (*position + tiles > (pushes ? q->reserved : q->awaited))
    return FAULT(r, t, in, "%s tiles of buffer %s that it has not %s", pushes ? "pushes" : "pops",
                 buffer->name, pushes ? "reserved" : "waited for");
  if (pushes ? q->reading : q->writing)
    return FAULT(r, t, in, "%s buffer %s before awaiting its %s", pushes ? "pushes" : "pops",
                 buffer->name, pushes ? "reads" : "writes");
  if (buffer->tiles % tiles || *position % buffer->tiles + tiles > buffer->tiles)
    return FAULT(r, t, in, "a block of %" PRId64 " tiles would wrap around buffer %s", tiles,
                 buffer->name);
  *position += tiles;
  if (pushes) {
    q->reading = q->reading_ahead;
    q->reading_ahead = NULL;
  }
  return DONE;
}

static outcome use_queue(run *r, thread *t, const tl_instruction *in) {
  const tl_protocol_buffer *buffer = &r->protocol->buffers.items[in->object];
  queue *q = &t->core->queues[in->object];
  int64_t tiles = tl_add(t->cells[in->inputs[0]], in->number);
  if (tiles < 1 || tiles > buffer->tiles)
    return FAULT(r, t, in, "asks for %" PRId64 " tiles of buffer %s, which holds %" PRId64, tiles,
                 buffer->name, buffer->tiles);
  switch (in->action) {
  case TL_DO_RESERVE:
    if (q->pushed + tiles - q->popped > buffer->tiles)
      return BLOCKED;
    q->reserved = tl_max(q->reserved, q->pushed + tiles);
    return DONE;
  case TL_DO_WAIT:
    if (q->popped + tiles > q->pushed)
      return BLOCKED;
    q->awaited = tl_max(q->awaited, q->popped + tiles);
    return DONE;
  case TL_DO_PUSH:
  case TL_DO_POP: return move_queue(r, t, in, tiles);
  case TL_DO_START_WRITE: q->writing = t; // fall through
  case TL_DO_TOUCH_FRONT:
    return q->popped + tiles <= q->awaited
               ? DONE
               : FAULT(r, t, in, "reads tiles of buffer %s that it has not waited for",
                       buffer->name);
  case TL_DO_READ_AHEAD:
    q->reading_ahead = t;
    return q->pushed + 2 * tiles <= q->reserved
               ? DONE
               : FAULT(r, t, in, "reads ahead into tiles of buffer %s that it has not reserved",
                       buffer->name);
  case TL_DO_START_READ: q->reading = t; // fall through
  default:
    return q->pushed + tiles <= q->reserved
               ? DONE
               : FAULT(r, t, in, "writes tiles of buffer %s that it has not reserved",
                       buffer->name);
  }
}

static outcome use_block(run *r, thread *t, const tl_instruction *in) {
  const tl_protocol_buffer *buffer = &r->protocol->buffers.items[in->object];
  queue *q = &t->core->queues[in->object];
  if (in->action == TL_DO_SELECT_BLOCK)
    q->selected = t->cells[in->inputs[0]];
  if (q->selected < 0 || q->selected >= buffer->blocks)
    return FAULT(r, t, in, "uses block %" PRId64 " of buffer %s, which has %" PRId64, q->selected,
                 buffer->name, buffer->blocks);
  int64_t *in_flight = &q->in_flight[q->selected];
  bool allowed = true;
  switch (in->action) {
  case TL_DO_START_READ: allowed = (*in_flight)++ == 0; break;
  case TL_DO_START_WRITE: allowed = (*in_flight)-- == 0; break;
  case TL_DO_FINISH_READ:
  case TL_DO_FINISH_WRITE:
    if (*in_flight != (in->action == TL_DO_FINISH_READ ? 1 : -1))
      return FAULT(r, t, in, "waits for a transfer of buffer %s that it never started",
                   buffer->name);
    *in_flight = 0;
    break;
  case TL_DO_WAIT:
  case TL_DO_TOUCH_FRONT: allowed = *in_flight <= 0; break;
  case TL_DO_RESERVE:
  case TL_DO_TOUCH_BACK: allowed = *in_flight == 0; break;
  default: break;
  }
  return allowed ? DONE
                 : FAULT(r, t, in, "uses a block of buffer %s while a transfer of it is in flight",
                         buffer->name);
}

static outcome deliver_block(run *r, thread *t, const tl_instruction *in, const core *to) {
  const tl_protocol_buffer *buffer = &r->protocol->buffers.items[in->object];
  const queue *own = &t->core->queues[in->object], *q = &to->queues[in->object];
  return (q->pushed - own->pushed) % buffer->tiles == 0 && q->pushed + in->number <= q->reserved
             ? DONE
             : FAULT(r, t, in,
                     "sends into buffer %s of %s, which does not hold that place reserved",
                     buffer->name, core_name(r, to));
}

static outcome deliver(run *r, thread *t, const tl_instruction *in, core *to) {
  if (in->action == TL_DO_SEND)
    return deliver_block(r, t, in, to);
  if (in->action > TL_DO_FORWARD) {
    semaphore *own = &t->core->semaphores[in->object], *theirs = &to->semaphores[in->object];
    theirs->value = in->action == TL_DO_SIGNAL ? theirs->value + 1 : own->value;
    own->raised = in->action == TL_DO_SIGNAL ? own->raised : NULL;
    return DONE;
  }
  const char *name = r->protocol->buffers.items[in->object].name;
  queue *own = &t->core->queues[in->object], *q = &to->queues[in->object];
  bool shifts = in->action == TL_DO_SHIFT;
  const char *verb = in->action == TL_DO_MULTICAST ? "multicast" : shifts ? "shift" : "forward";
  int64_t place = own->pushed + shifts * in->number;
  if (own->reading)
    return FAULT(r, t, in, "%ss buffer %s before awaiting its reads", verb, name);
  if (q->pushed > place || place + in->number > q->reserved)
    return FAULT(r, t, in, "the %s into buffer %s races with %s, which does not hold it reserved",
                 verb, name, core_name(r, to));
  return DONE;
}

static outcome reach_cores(run *r, thread *t, const tl_instruction *in) {
  int64_t size = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    int64_t origin = t->cells[in->inputs[d]];
    if (origin < 0 || in->extent[d] < 1 || tl_add(origin, in->extent[d]) > r->protocol->cores[d])
      return FAULT(r, t, in, "%s", "reaches a core outside the kernel");
    size *= in->extent[d];
  }
  int receivers = 0;
  for (int64_t member = 0; member < size; member++) {
    int64_t index = 0, rest = member, stride = 1;
    for (int d = 0; d < TL_MAX_DIMENSIONS; rest /= in->extent[d], stride *= r->protocol->cores[d++])
      index += (t->cells[in->inputs[d]] + rest % in->extent[d]) * stride;
    if (in->action != TL_DO_SIGNAL && in->action != TL_DO_SEND && in->action != TL_DO_SHIFT &&
        &r->cores[index] == t->core)
      continue;
    receivers++;
    if (deliver(r, t, in, &r->cores[index]) == FAILED)
      return FAILED;
  }
  return receivers ? DONE : FAULT(r, t, in, "%s", "multicasts to no core, which hangs the chip");
}

static void await_transfers(const run *r, const thread *t, bool reads) {
  for (int i = 0; i < r->protocol->buffers.count; i++) {
    queue *q = &t->core->queues[i];
    const void **owner = reads ? &q->reading : &q->writing;
    if (*owner == t)
      *owner = NULL;
    if (reads && q->reading_ahead == t)
      q->reading_ahead = NULL;
  }
}

static outcome use_semaphore(semaphore *s, const tl_instruction *in) {
  if (in->action == TL_DO_SEMAPHORE_WAIT) {
    s->awaited = in;
    return s->value == in->number ? DONE : BLOCKED;
  }
  s->value = in->number;
  s->raised = in->number ? in : NULL;
  s->was_set = true;
  return DONE;
}

static outcome execute(run *r, thread *t, const tl_instruction *in) {
  int64_t *cells = t->cells, first = cells[in->inputs[0]], second = cells[in->inputs[1]];
  switch (in->action) {
  case TL_DO_CONSTANT: cells[in->result] = in->number; return DONE;
  case TL_DO_COORDINATE: cells[in->result] = t->core->coordinates[in->number]; return DONE;
  case TL_DO_FUNCTION:
    cells[in->result] = in->function == TL_FN_CAST ? first
                        : in->function == TL_FN_SELECT
                            ? cells[in->inputs[first ? 1 : 2]]
                            : tl_apply_to_integers(in->function, first, second);
    return DONE;
  case TL_DO_JUMP:
  case TL_DO_JUMP_UNLESS: t->next = first ? t->next : in->object - 1; return DONE;
  case TL_DO_AWAIT_READS:
  case TL_DO_AWAIT_WRITES: await_transfers(r, t, in->action == TL_DO_AWAIT_READS); return DONE;
  case TL_DO_MULTICAST:
  case TL_DO_SHIFT:
  case TL_DO_FORWARD:
  case TL_DO_SEND:
  case TL_DO_SIGNAL_GROUP:
  case TL_DO_SIGNAL: return reach_cores(r, t, in);
  case TL_DO_SEMAPHORE_SET:
  case TL_DO_SEMAPHORE_WAIT: return use_semaphore(&t->core->semaphores[in->object], in);
  default:
    return r->protocol->machine->is_single_threaded ? use_block(r, t, in) : use_queue(r, t, in);
  }
}

static bool is_finished(const thread *t) {
  return t->next == t->code->code.count;
}

static bool advance(run *r, thread *t) {
  for (; !is_finished(t) && r->executed < MOST_INSTRUCTIONS; t->next++, r->executed++) {
    outcome result = execute(r, t, &t->code->code.items[t->next]);
    if (result != DONE)
      return result == BLOCKED;
  }
  return true;
}

static bool check_finished(run *r) {
  enum { WAITS_SHOWN = 6 };
  tl_text waits = {r->job->arena};
  tl_location location = TL_NOWHERE;
  for (int i = 0, shown = 0; i < r->thread_count && shown < WAITS_SHOWN; i++) {
    const thread *t = &r->threads[i];
    if (is_finished(t))
      continue;
    const tl_instruction *in = &t->code->code.items[t->next];
    bool on_semaphore = in->action == TL_DO_SEMAPHORE_WAIT;
    location = shown ? location : tl_op_location(r->job->arena, in->op);
    tl_text_print(&waits, "%s%s, thread %s, waits for %s %s", shown++ ? "; " : "",
                  core_name(r, t->core), t->code->name,
                  on_semaphore               ? "semaphore"
                  : in->action == TL_DO_WAIT ? "tiles in buffer"
                                             : "room in buffer",
                  on_semaphore ? r->protocol->semaphores.items[in->object]
                               : r->protocol->buffers.items[in->object].name);
  }
  return !waits.length || TL_FAIL(r->job, location, "the kernel deadlocks: %s", waits.data);
}

static bool check_balance(run *r) {
  for (int i = 0; i < r->core_count; i++)
    TL_EACH (buffer, r->protocol->buffers) {
      const queue *q = &r->cores[i].queues[buffer - r->protocol->buffers.items];
      for (int64_t block = 0; block < buffer->blocks; block++)
        if (q->in_flight[block])
          return TL_FAIL(r->job, tl_op_location(r->job->arena, buffer->op),
                         "%s: a transfer of buffer %s is never waited for",
                         core_name(r, &r->cores[i]), buffer->name);
      if (q->pushed != q->popped || q->reserved != q->pushed)
        return TL_FAIL(r->job, tl_op_location(r->job->arena, buffer->op),
                       "%s: buffer %s does not balance: %" PRId64 " tiles reserved, %" PRId64
                       " pushed, %" PRId64 " popped",
                       core_name(r, &r->cores[i]), buffer->name, q->reserved, q->pushed, q->popped);
    }
  return true;
}

// Such an exchange works once, so a kernel with one trip of it would hide the fault.
static bool check_semaphores(run *r) {
  for (int i = 0; i < r->core_count; i++)
    for (int k = 0; k < r->protocol->semaphores.count; k++) {
      const semaphore *s = &r->cores[i].semaphores[k];
      const tl_instruction *fault = s->was_set ? s->raised : s->awaited;
      if (fault && s->value)
        return TL_FAIL(r->job, tl_op_location(r->job->arena, fault->op), "%s: semaphore %s is %s",
                       core_name(r, &r->cores[i]), r->protocol->semaphores.items[k],
                       s->was_set ? "raised and never sent" : "waited for and never cleared");
    }
  return true;
}

static void start(run *r) {
  const tl_protocol *protocol = r->protocol;
  tl_arena *arena = r->job->arena;
  r->core_count = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    r->core_count *= protocol->cores[d];
  r->cores = TL_NEW_ARRAY(arena, core, r->core_count);
  r->threads = TL_NEW_ARRAY(arena, thread, r->core_count * protocol->threads.count);
  for (int i = 0; i < r->core_count; i++) {
    core *at = &r->cores[i];
    for (int d = 0, rest = i; d < TL_MAX_DIMENSIONS; rest /= protocol->cores[d++])
      at->coordinates[d] = rest % protocol->cores[d];
    at->queues = TL_NEW_ARRAY(arena, queue, protocol->buffers.count);
    for (int k = 0; k < protocol->buffers.count; k++)
      at->queues[k].in_flight = TL_NEW_ARRAY(arena, int64_t, protocol->buffers.items[k].blocks);
    at->semaphores = TL_NEW_ARRAY(arena, semaphore, protocol->semaphores.count);
    TL_EACH (code, protocol->threads)
      r->threads[r->thread_count++] =
          (thread){code, at, TL_NEW_ARRAY(arena, int64_t, code->cell_count)};
  }
}

bool tl_run_protocol(tl_job *job, const tl_protocol *protocol, bool backwards) {
  run r = {job, protocol};
  start(&r);
  for (int64_t before = -1; before != r.executed;) {
    before = r.executed;
    for (int i = 0; i < r.thread_count; i++)
      if (!advance(&r, &r.threads[backwards ? r.thread_count - 1 - i : i]))
        return false;
  }
  return r.executed >= MOST_INSTRUCTIONS ||
         (check_finished(&r) && check_balance(&r) && check_semaphores(&r));
}
