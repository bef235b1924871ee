#include "emit/slice.h"

#include "emit/printer.h"
#include "support/integer.h"
#include "support/text.h"

#include <string.h>

// On a closed ring a neighbour is never more hops ahead than this.
enum { CLOSED_RING_SLOTS = 4 };

static int64_t chips_cutting(const tl_machine *machine, const tl_storage_info *storage, int side) {
  int64_t chips = 1;
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips && storage->sharding[d] == side)
      chips *= machine->dimensions[d].size;
  return chips;
}

static bool read_legs(const tl_machine *machine, tl_storage_info *storage) {
  tl_ring_info *ring = &storage->ring;
  ring->chips = 1;
  for (int i = 0; i < ring->leg_count; i++) {
    int64_t d = ring->legs[i];
    if (d <= (i ? ring->legs[i - 1] : -1) || d >= machine->dimension_count ||
        !machine->dimensions[d].spans_chips || storage->sharding[d] < 0)
      return false;
    ring->chips *= machine->dimensions[d].size;
    int side = (int)storage->sharding[d];
    storage->window[side] = tl_multiply(storage->window[side], machine->dimensions[d].size);
  }
  return ring->chips > 1;
}

static bool read_ring(const tl_machine *machine, tl_storage_info *storage) {
  MlirOperation op = storage->op;
  tl_ring_info *ring = &storage->ring;
  ring->leg_count = (int)tl_max(tl_get_integers(op, "ring", ring->legs, TL_MAX_DIMENSIONS), 0);
  if (!ring->leg_count)
    return true;
  if (ring->leg_count >= TL_MAX_DIMENSIONS || !read_legs(machine, storage))
    return false;
  int side = (int)storage->sharding[ring->legs[0]];
  ring->rounds = tl_get_integer(op, "rounds", 1);
  ring->pieces = tl_get_integer(op, "pieces", 1);
  ring->is_closed = tl_has_attribute(op, "closed");
  ring->hops = ring->is_closed ? ring->chips / 2 : ring->chips - 1;
  ring->has_halo = tl_get_integers(op, "halo", ring->halo, 2) == 2;
  if (ring->has_halo) {
    ring->hops = 1;
    storage->window[side] = tl_add(storage->shard[side], tl_add(ring->halo[0], ring->halo[1]));
  }
  ring->slots = ring->is_closed ? CLOSED_RING_SLOTS : ring->hops * tl_min(ring->rounds, 2);
  return storage->shard[side] % tl_multiply(ring->rounds, ring->pieces) == 0 &&
         tl_min(ring->halo[0], ring->halo[1]) >= 0 &&
         tl_max(ring->halo[0], ring->halo[1]) <= storage->shard[side];
}

static bool read_shard(tl_job *job, const tl_machine *machine, tl_storage_info *storage) {
  storage->has_shard = tl_get_integers(storage->op, "shard", storage->shard, 3) == 3;
  if (!storage->has_shard)
    return true;
  for (int side = 0; side < 3; side++)
    if (!storage->is_sharded ||
        tl_multiply(storage->shard[side], chips_cutting(machine, storage, side)) <
            storage->view[side])
      return TL_FAIL_AT(job, storage->op, "the shards of @%s must cover its view", storage->name);
  memcpy(storage->window, storage->shard, sizeof storage->window);
  return read_ring(machine, storage) ||
         TL_FAIL_AT(job, storage->op,
                    "the 'ring' of @%s must list dimensions that cut it, in order, with rounds and "
                    "pieces that divide a shard or a halo that fits one",
                    storage->name);
}

bool tl_read_sharding(tl_job *job, const tl_machine *machine, tl_storage_info *storage) {
  int count = tl_get_integers(storage->op, "sharding", storage->sharding, TL_MAX_DIMENSIONS);
  storage->is_sharded = count >= 0;
  bool is_valid = !storage->is_sharded || count == machine->dimension_count;
  int sides = storage->layout == TL_IN_TILES ? 3 : 2; // a row is one page
  for (int d = 0; d < count && is_valid; d++)
    is_valid = storage->sharding[d] >= -1 && storage->sharding[d] < sides;
  if (!is_valid)
    return TL_FAIL_AT(job, storage->op, "'sharding' needs %d numbers, from -1 to %d",
                      machine->dimension_count, sides - 1);
  return read_shard(job, machine, storage);
}

const tl_storage_info *tl_find_ring(tl_job *job, const tl_executable_info *executable,
                                    const tl_kernel_info *kernel, MlirOperation op) {
  const char *name = tl_get_string(job->arena, op, "storage");
  const tl_storage_info *storage = tl_find_storage_info(executable, name);
  bool is_valid = storage && storage->ring.leg_count;
  for (int i = 0; is_valid && i < storage->ring.leg_count; i++) {
    int64_t d = storage->ring.legs[i];
    is_valid = kernel->cores[d] == executable->machine->dimensions[d].size;
  }
  if (!is_valid)
    (void)TL_FAIL_AT(job, op, "@%s needs a 'ring', all of whose chips run this kernel", name);
  return is_valid ? storage : NULL;
}

static bool check_chip(tl_job *job, const tl_machine *machine, MlirOperation op) {
  int rank = 0;
  for (int d = 0; d < machine->dimension_count; d++)
    rank += machine->dimensions[d].spans_chips;
  return (machine->chip_count > 1 && mlirOperationGetNumOperands(op) == rank) ||
         TL_FAIL_AT(job, op, "this needs a slice, and a coordinate for each of its dimensions");
}

bool tl_find_chip_semaphore(tl_job *job, const tl_executable_info *executable,
                            const tl_kernel_info *kernel, MlirOperation op, int *index) {
  const char *name = tl_get_string(job->arena, op, "semaphore");
  *index = name ? tl_find_name(kernel->semaphores.items, kernel->semaphores.count, name) : -1;
  if (name && *index < 0)
    return TL_FAIL_AT(job, op, "@%s is not a semaphore of this kernel; declare it", name);
  return tl_op_is(op, "df.await_chip") || check_chip(job, executable->machine, op);
}

bool tl_find_send_action(tl_job *job, const tl_executable_info *executable, MlirOperation op,
                         const char **action) {
  static const char *const phases[] = {"start", "wait", "receive"};
  static const char *const actions[] = {"start", "wait_send", "wait_recv"};
  const char *phase = tl_get_string(job->arena, op, "phase");
  *action = NULL;
  if (!phase && !mlirOperationGetNumOperands(op))
    return true;
  int found = phase ? tl_find_name(phases, TL_LENGTH(phases), phase) : -1;
  if (found < 0)
    return TL_FAIL_AT(job, op, "a block for another chip needs the phase start, wait or receive");
  *action = actions[found];
  return check_chip(job, executable->machine, op);
}
