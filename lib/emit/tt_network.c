// A mover's operations between cores.
#include "emit/tt.h"

#include <inttypes.h>
#include <string.h>

enum { NETWORK_DIMENSIONS = 2 };

static const char *find_semaphore(tl_tt_thread *thread, MlirOperation op) {
  const char *name = tl_get_string(thread->arena, op, "semaphore");
  for (int i = 0; i < thread->kernel->semaphores.count; i++)
    if (!strcmp(thread->kernel->semaphores.items[i], name)) {
      thread->semaphores[i].is_used = true;
      return thread->semaphores[i].name;
    }
  (void)TL_FAIL_AT(thread->job, op, "@%s is not a semaphore of this kernel; declare it", name);
  return NULL;
}

static bool check_core(tl_tt_thread *thread, MlirOperation op) {
  const tl_machine *machine = thread->executable->machine;
  if (machine->dimension_count > NETWORK_DIMENSIONS)
    return TL_FAIL_AT(thread->job, op, "Tenstorrent kernels address cores in two dimensions only");
  int lengths = tl_has_attribute(op, "block") ? 2 : tl_op_is(op, "df.shift");
  return mlirOperationGetNumOperands(op) == machine->dimension_count + lengths ||
         TL_FAIL_AT(thread->job, op, "a core of '%s' has %d coordinates", machine->name,
                    machine->dimension_count);
}

// "x, y" on the network, of the core that the operands name, moved by `shift` cores.
static const char *network_position(tl_tt_thread *thread, MlirOperation op, const int64_t *shift) {
  const tl_machine *machine = thread->executable->machine;
  tl_arena *arena = thread->arena;
  const char *parts[NETWORK_DIMENSIONS] = {"0", "0"};
  for (int d = 0; d < machine->dimension_count && d < NETWORK_DIMENSIONS; d++) {
    const char *table =
        tl_tt_argument(thread, TL_ARGUMENT_NETWORK_POSITION, machine->dimensions[d].name);
    tl_c_expression core =
        tl_c_sum(arena, tl_tt_operand(thread, op, d), tl_c_literal(arena, shift[d]));
    parts[d] = tl_format(arena, "%s(%s)", table, core.text);
  }
  return tl_format(arena, "%s, %s", parts[0], parts[1]);
}

// The other cores that an operation reaches: a group, or one core.
typedef struct {
  const char *first, *last; // network positions
  int64_t count;
} receivers;

static bool find_receivers(tl_tt_thread *thread, MlirOperation op, receivers *to) {
  int dimension_count = thread->executable->machine->dimension_count;
  int64_t extent[NETWORK_DIMENSIONS], first[NETWORK_DIMENSIONS] = {0},
                                      last[NETWORK_DIMENSIONS] = {0}, members = 1;
  if (!check_core(thread, op))
    return false;
  if (tl_op_is(op, "df.forward")) {
    *to = (receivers){network_position(thread, op, first), NULL, 1};
    return true;
  }
  bool fits = tl_get_integers(op, "extent", extent, NETWORK_DIMENSIONS) == dimension_count;
  for (int d = 0; fits && d < dimension_count; d++) {
    fits = extent[d] >= 1 && extent[d] <= thread->kernel->cores[d];
    members *= fits ? extent[d] : 1;
    last[d] = fits ? extent[d] - 1 : 0;
  }
  if (!fits)
    return TL_FAIL_AT(thread->job, op, "'extent' must be a box within the kernel's cores");
  *to = (receivers){0};
  if (members > 1)
    *to = (receivers){network_position(thread, op, first), network_position(thread, op, last),
                      members - 1};
  return true;
}

// Declares the network address of the same place on the receivers.
static const char *declare_remote(tl_tt_thread *thread, const receivers *to, const char *wish,
                                  const char *address) {
  const char *name = tl_code_name(thread->code, wish);
  if (to->last)
    tl_code_line(thread->code, "const uint64_t %s = tl_multicast_address(%s, %s, %s);", name,
                 to->first, to->last, address);
  else
    tl_code_line(thread->code, "const uint64_t %s = get_noc_addr(%s, %s);", name, to->first,
                 address);
  return name;
}

// The source may change next, and on Blackhole a later signal could overtake the data.
static void flush(tl_tt_thread *thread) {
  tl_code_line(thread->code, "noc_async_writes_flushed();");
  thread->has_written = true;
}

// What is sent of a block: `count` pieces of `tiles`, which start `stride` tiles apart.
typedef struct {
  tl_c_expression count, tiles;
  int64_t stride;
} pieces;

static pieces pieces_of(tl_tt_thread *thread, MlirOperation op, int64_t tiles) {
  tl_arena *arena = thread->arena;
  int64_t block[2];
  if (tl_get_integers(op, "block", block, 2) != 2)
    return (pieces){tl_c_literal(arena, 1), tl_c_literal(arena, tiles)};
  int first = thread->executable->machine->dimension_count;
  tl_c_expression rows = tl_tt_operand(thread, op, first);
  tl_c_expression columns = tl_tt_operand(thread, op, first + 1);
  if (columns.is_literal && columns.literal == block[1])
    return (pieces){tl_c_literal(arena, 1), tl_c_scale(arena, rows, block[1])};
  return (pieces){rows, columns, block[1]};
}

// A multicast may keep its route only if the next transfer is sure to take the same one.
static bool is_followed_by_its_signal(MlirOperation op) {
  MlirOperation next = mlirOperationGetNextInBlock(op);
  if (mlirOperationIsNull(next) || !tl_op_is(next, "df.signal_group") ||
      mlirOperationGetNumOperands(next) > mlirOperationGetNumOperands(op))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(next); i++)
    if (!mlirValueEqual(mlirOperationGetOperand(op, i), mlirOperationGetOperand(next, i)))
      return false;
  MlirStringRef extent = mlirStringRefCreateFromCString("extent");
  return mlirAttributeEqual(mlirOperationGetAttributeByName(op, extent),
                            mlirOperationGetAttributeByName(next, extent));
}

static bool print_block(tl_tt_thread *thread, MlirOperation op) {
  tl_arena *arena = thread->arena;
  const char *name = tl_get_string(arena, op, "buffer");
  const tl_buffer_info *buffer = tl_find_buffer_info(thread->kernel, name);
  int64_t tiles = tl_get_integer(op, "tiles", 0);
  if (!buffer || tiles > buffer->tiles)
    return TL_FAIL_AT(thread->job, op, "@%s must be a buffer of at least %" PRId64 " tiles", name,
                      tiles);
  receivers to;
  if (!find_receivers(thread, op, &to))
    return false;
  if (!to.count)
    return true;
  pieces sent = pieces_of(thread, op, tiles);
  tl_c_expression piece = tl_code_loop(thread->code, "r", sent.count, 1);
  tl_c_expression back = tl_c_atom(tl_format(arena, "get_write_ptr(%s)", tl_tt_cb(thread, buffer)));
  const char *local =
      tl_c_sum(arena, back, tl_c_scale(arena, piece, sent.stride * buffer->tile_bytes)).text;
  const char *remote = declare_remote(thread, &to, "their_tiles", local);
  const char *bytes = tl_c_scale(arena, sent.tiles, buffer->tile_bytes).text;
  if (to.last)
    tl_code_line(thread->code, "%s(%s, %s, %s, %" PRId64 ");",
                 is_followed_by_its_signal(op) ? "tl_multicast_linked"
                                               : "noc_async_write_multicast",
                 local, remote, bytes, to.count);
  else
    tl_code_line(thread->code, "noc_async_write(%s, %s, %s);", local, remote, bytes);
  tl_code_end_loop(thread->code, piece);
  flush(thread);
  return true;
}

static bool print_shift(tl_tt_thread *thread, MlirOperation op) {
  const char *name = tl_get_string(thread->arena, op, "buffer");
  const tl_buffer_info *buffer = tl_find_buffer_info(thread->kernel, name);
  int64_t tiles = tl_get_integer(op, "tiles", 0);
  if (!buffer || tiles > buffer->tiles / 2)
    return TL_FAIL_AT(thread->job, op, "@%s must be a buffer of two blocks of %" PRId64 " tiles",
                      name, tiles);
  if (!check_core(thread, op))
    return false;
  const char *cb = tl_tt_cb(thread, buffer);
  receivers to = {network_position(thread, op, (int64_t[NETWORK_DIMENSIONS]){0}), NULL, 1};
  const char *remote =
      declare_remote(thread, &to, "next_block",
                     tl_format(thread->arena, "tl_address_ahead(%s, %" PRId64 ")", cb, tiles));
  tl_c_expression local =
      tl_c_sum(thread->arena, tl_c_atom(tl_format(thread->arena, "get_write_ptr(%s)", cb)),
               tl_c_literal(thread->arena, tl_get_integer(op, "skip", 0)));
  tl_code_line(thread->code, "noc_async_write(%s, %s, %s);", local.text, remote,
               tl_tt_operand(thread, op, thread->executable->machine->dimension_count).text);
  flush(thread);
  return true;
}

static bool print_send(tl_tt_thread *thread, MlirOperation op) {
  int64_t tiles = tl_get_integer(op, "tiles", 0);
  const tl_buffer_info *from = tl_tt_block(thread, op, "buffer", 1, tiles);
  const tl_buffer_info *into = from ? tl_tt_block(thread, op, "into", 1, tiles) : NULL;
  if (!into || !check_core(thread, op))
    return false;
  if (into->format != from->format)
    return TL_FAIL_AT(thread->job, op, "@%s and @%s must have one format", from->name, into->name);
  tl_code_line(thread->code,
               "noc_async_write(get_%s_ptr(%s), get_noc_addr(%s, get_write_ptr(%s)), %" PRId64 ");",
               from == into ? "write" : "read", tl_tt_cb(thread, from),
               network_position(thread, op, (int64_t[NETWORK_DIMENSIONS]){0}),
               tl_tt_cb(thread, into), tiles * from->tile_bytes);
  flush(thread);
  return true;
}

static bool print_signal_group(tl_tt_thread *thread, MlirOperation op) {
  const char *semaphore = find_semaphore(thread, op);
  receivers to;
  if (!semaphore || !find_receivers(thread, op, &to))
    return false;
  if (!to.count)
    return true;
  const char *local = tl_format(thread->arena, "get_semaphore(%s)", semaphore);
  const char *remote = declare_remote(thread, &to, "their_flags", local);
  tl_code_line(thread->code, "noc_semaphore_set_multicast(%s, %s, %" PRId64 ");", local, remote,
               to.count);
  flush(thread);
  return true;
}

static bool print_signal(tl_tt_thread *thread, MlirOperation op) {
  const char *semaphore = find_semaphore(thread, op);
  if (!semaphore || !check_core(thread, op))
    return false;
  tl_code_line(thread->code, "noc_semaphore_inc(get_noc_addr(%s, get_semaphore(%s)), 1);",
               network_position(thread, op, (int64_t[NETWORK_DIMENSIONS]){0}), semaphore);
  thread->has_signalled = true;
  return true;
}

static bool print_local_semaphore(tl_tt_thread *thread, MlirOperation op) {
  const char *semaphore = find_semaphore(thread, op);
  if (semaphore)
    tl_code_line(thread->code, "noc_semaphore_%s(tl_semaphore(%s), %" PRId64 ");",
                 tl_op_is(op, "df.semaphore_wait") ? "wait" : "set", semaphore,
                 tl_get_integer(op, "value", 0));
  return semaphore;
}

const tl_tt_rule tl_tt_network_rules[] = {
    {"df.multicast", print_block},
    {"df.forward", print_block},
    {"df.shift", print_shift},
    {"df.send", print_send},
    {"df.signal_group", print_signal_group},
    {"df.signal", print_signal},
    {"df.semaphore_wait", print_local_semaphore},
    {"df.semaphore_set", print_local_semaphore},
    {NULL},
};
