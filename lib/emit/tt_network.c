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
  return mlirOperationGetNumOperands(op) == machine->dimension_count ||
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

// Sends what is at `address` to the same place on the rest of the operation's group.
static bool print_to_group(tl_tt_thread *thread, MlirOperation op, const char *function,
                           const char *wish, const char *address, const char *size) {
  int dimension_count = thread->executable->machine->dimension_count;
  int64_t extent[NETWORK_DIMENSIONS], first[NETWORK_DIMENSIONS] = {0},
                                      last[NETWORK_DIMENSIONS] = {0}, members = 1;
  if (!check_core(thread, op))
    return false;
  bool fits = tl_get_integers(op, "extent", extent, NETWORK_DIMENSIONS) == dimension_count;
  for (int d = 0; fits && d < dimension_count; d++) {
    fits = extent[d] >= 1 && extent[d] <= thread->kernel->cores[d];
    members *= fits ? extent[d] : 1;
    last[d] = fits ? extent[d] - 1 : 0;
  }
  if (!fits)
    return TL_FAIL_AT(thread->job, op, "'extent' must be a box within the kernel's cores");
  if (members == 1)
    return true;
  const char *name = tl_code_name(thread->code, wish);
  tl_code_line(thread->code, "const uint64_t %s = tl_multicast_address(%s, %s, %s);", name,
               network_position(thread, op, first), network_position(thread, op, last), address);
  tl_code_line(thread->code, "%s(%s, %s, %s%" PRId64 ");", function, address, name, size,
               members - 1);
  // The source may change next, and on Blackhole a later signal could overtake the data.
  tl_code_line(thread->code, "noc_async_writes_flushed();");
  thread->has_written = true;
  return true;
}

static bool print_multicast(tl_tt_thread *thread, MlirOperation op) {
  const char *name = tl_get_string(thread->arena, op, "buffer");
  const tl_buffer_info *buffer = tl_find_buffer_info(thread->kernel, name);
  int64_t tiles = tl_get_integer(op, "tiles", 0);
  if (!buffer || tiles > buffer->tiles)
    return TL_FAIL_AT(thread->job, op, "@%s must be a buffer of at least %" PRId64 " tiles", name,
                      tiles);
  return print_to_group(thread, op, "noc_async_write_multicast", "their_tiles",
                        tl_format(thread->arena, "get_write_ptr(%s)", tl_tt_cb(thread, buffer)),
                        tl_format(thread->arena, "%" PRId64 ", ", tiles * buffer->tile_bytes));
}

static bool print_signal_group(tl_tt_thread *thread, MlirOperation op) {
  const char *semaphore = find_semaphore(thread, op);
  return semaphore && print_to_group(thread, op, "noc_semaphore_set_multicast", "their_flags",
                                     tl_format(thread->arena, "get_semaphore(%s)", semaphore), "");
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
    {"df.multicast", print_multicast},
    {"df.signal_group", print_signal_group},
    {"df.signal", print_signal},
    {"df.semaphore_wait", print_local_semaphore},
    {"df.semaphore_set", print_local_semaphore},
    {NULL},
};
