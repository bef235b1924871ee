#include "sim/tensix/recorded.h"

// The compute thread is shown as two tracks. The unpacker's waits are those of math that they
// cause.
static const char math[] = "math", pack[] = "pack";

static void record(const tl_tensix_thread *thread, tl_doing doing, double until) {
  tl_record(thread->chip->trial->recorder, thread->core->number, doing, 0, until);
}

static const char *buffer_name(const tl_tensix_thread *thread, uint32_t cb) {
  return tl_queue_of(thread, cb)->declared->name;
}

//===--- Movers ---===//

// What the thread did since it was last recorded, such as finding addresses, was for this.
static void record_transfer(const tl_tensix_thread *thread, const char *verb) {
  record(thread, (tl_doing){thread->name, TL_TRANSFER_WORK, verb}, thread->mover.clock);
}

static void record_scalar_work(const tl_tensix_thread *thread, double until) {
  record(thread, (tl_doing){thread->name, TL_OTHER_WORK, "scalar work"}, until);
}

// A call takes a little time even if it need not wait.
static bool has_waited(const tl_tensix_thread *thread, double before, double after) {
  const tl_scalar_unit *scalar = &thread->chip->machine->scalar;
  return after > before + scalar->queue_cycles + scalar->word_cycles;
}

static void record_wait(const tl_tensix_thread *thread, double since, const char *verb,
                        const char *subject) {
  if (!has_waited(thread, since, thread->mover.clock))
    return;
  record_scalar_work(thread, since);
  record(thread, (tl_doing){thread->name, TL_WAITING, verb, subject}, thread->mover.clock);
}

static void start_read(tl_tensix_thread *thread, uint64_t noc, uint32_t address, uint32_t bytes) {
  tl_tensix_read(thread, noc, address, bytes);
  record_transfer(thread, "start reads");
}

static void start_write(tl_tensix_thread *thread, uint32_t address, uint64_t noc, uint32_t bytes) {
  tl_tensix_write(thread, address, noc, bytes);
  record_transfer(thread, "start writes");
}

static void start_multicast(tl_tensix_thread *thread, uint32_t address, uint64_t noc,
                            uint32_t bytes, uint32_t count, uint32_t linked) {
  tl_tensix_multicast(thread, address, noc, bytes, count, linked);
  record_transfer(thread, "start multicasts");
}

static void store(tl_tensix_thread *thread, uint32_t address, uint32_t value, uint32_t bytes) {
  tl_tensix_store(thread, address, value, bytes);
  record_scalar_work(thread, thread->mover.clock);
}

static void copy(tl_tensix_thread *thread, uint32_t to, uint32_t from, uint32_t bytes) {
  tl_tensix_copy(thread, to, from, bytes);
  record_scalar_work(thread, thread->mover.clock);
}

static void fill(tl_tensix_thread *thread, uint32_t address, uint32_t word, uint32_t bytes) {
  tl_tensix_fill(thread, address, word, bytes);
  record_scalar_work(thread, thread->mover.clock);
}

static void work(tl_tensix_thread *thread, uint32_t integers, uint32_t floats) {
  tl_tensix_work(thread, integers, floats);
  record_scalar_work(thread, thread->mover.clock);
}

static void pass_barrier(tl_tensix_thread *thread, void (*barrier)(tl_tensix_thread *),
                         const char *verb) {
  double since = thread->mover.clock;
  barrier(thread);
  record_wait(thread, since, verb, NULL);
}

static void await_reads(tl_tensix_thread *thread) {
  pass_barrier(thread, tl_tensix_await_reads, "wait for reads");
}

static void await_writes(tl_tensix_thread *thread) {
  pass_barrier(thread, tl_tensix_await_writes, "wait for writes");
}

static void flush_writes(tl_tensix_thread *thread) {
  pass_barrier(thread, tl_tensix_flush_writes, "wait for writes to leave");
}

static void await_increments(tl_tensix_thread *thread) {
  pass_barrier(thread, tl_tensix_await_increments, "wait for signals to arrive");
}

static void semaphore_wait(tl_tensix_thread *thread, uint32_t address, uint32_t value) {
  double since = thread->mover.clock;
  tl_tensix_semaphore_wait(thread, address, value);
  for (int i = 0; i < thread->chip->kernel->semaphores.count; i++)
    if (tl_tensix_semaphore_address(thread, i) == address)
      record_wait(thread, since, "wait for signal", thread->chip->kernel->semaphores.items[i]);
}

//===--- Queues ---===//

static void reserve_room(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles) {
  static const char verb[] = "wait for room in";
  double since = thread->computes ? thread->compute.pack_clock : thread->mover.clock;
  tl_tensix_reserve(thread, cb, tiles);
  if (!thread->computes)
    record_wait(thread, since, verb, buffer_name(thread, cb));
  else if (has_waited(thread, since, thread->compute.pack_clock))
    record(thread, (tl_doing){pack, TL_WAITING, verb, buffer_name(thread, cb)},
           thread->compute.pack_clock);
}

static void await_tiles(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles) {
  static const char verb[] = "wait for";
  double since = thread->computes ? thread->compute.unpack_clock : thread->mover.clock;
  tl_tensix_wait(thread, cb, tiles);
  if (!thread->computes)
    record_wait(thread, since, verb, buffer_name(thread, cb));
  else if (has_waited(thread, since, thread->compute.unpack_clock))
    record(thread, (tl_doing){math, TL_WAITING, verb, buffer_name(thread, cb)},
           thread->compute.unpack_clock);
}

//===--- Compute ---===//

static void record_compute(const tl_tensix_thread *thread, tl_activity_kind kind,
                           const char *math_verb, const char *pack_verb) {
  record(thread, (tl_doing){math, kind, math_verb}, thread->compute.math_clock);
  record(thread, (tl_doing){pack, kind, pack_verb}, thread->compute.pack_clock);
}

static void record_reconfiguration(const tl_tensix_thread *thread) {
  record_compute(thread, TL_OTHER_WORK, "reconfigure", "reconfigure");
}

static void init(tl_tensix_thread *thread, const tl_sim_mode *mode) {
  tl_tensix_init(thread, mode);
  record_reconfiguration(thread);
}

static void uninit(tl_tensix_thread *thread, uint32_t operation) {
  tl_tensix_uninit(thread, operation);
  record_reconfiguration(thread);
}

static void start_compute(tl_tensix_thread *thread, uint32_t srca, uint32_t srcb, uint32_t out) {
  tl_tensix_start_compute(thread, srca, srcb, out);
  record_reconfiguration(thread);
}

static void set_input_formats(tl_tensix_thread *thread, uint32_t srca, uint32_t srcb) {
  tl_tensix_set_input_formats(thread, srca, srcb);
  record_reconfiguration(thread);
}

static void advance_registers(tl_tensix_thread *thread, uint32_t step) {
  tl_tensix_advance_registers(thread, step);
  record_compute(thread, TL_WAITING, "wait for pack", "wait for math");
}

static uint32_t front_word(tl_tensix_thread *thread, uint32_t cb) {
  uint32_t word = tl_tensix_front_word(thread, cb);
  record_compute(thread, TL_WAITING, "wait for a scalar", "wait for a scalar");
  return word;
}

static tl_doing operation_of(const tl_sim_mode *mode) {
  switch (mode->operation) {
  case TL_SIM_MATMUL: return (tl_doing){math, TL_MATRIX_WORK, "multiply"};
  case TL_SIM_BINARY: return (tl_doing){math, TL_VECTOR_WORK, "add or scale tiles"};
  case TL_SIM_REDUCE: return (tl_doing){math, TL_VECTOR_WORK, "reduce tiles"};
  case TL_SIM_TILIZE:
  case TL_SIM_UNTILIZE: return (tl_doing){math, TL_OTHER_WORK, "change layout"};
  default: return (tl_doing){math, TL_OTHER_WORK, "copy tiles"};
  }
}

// Any call that is not wrapped is told by its effect: only the matrix unit's operations move
// `math_began_at`.
static void record_last_call(const tl_tensix_thread *thread) {
  const tl_compute_state *compute = &thread->compute;
  double until = tl_recorded_until(thread->chip->trial->recorder, thread->core->number, math);
  if (compute->math_began_at >= until) {
    record(thread, (tl_doing){math, TL_WAITING, "wait for unpack"}, compute->math_began_at);
    record(thread, operation_of(&compute->mode), compute->math_clock);
  } else if (compute->math_clock > until) {
    record(thread, (tl_doing){math, TL_VECTOR_WORK, "vector functions"}, compute->math_clock);
  }
  record(thread, (tl_doing){pack, TL_OTHER_WORK, "pack"}, compute->pack_clock);
}

static tl_tensix_thread *enter(const tl_sim_calls *calls, const char *site, tl_sim_role role) {
  const tl_sim_calls *plain = ((const tl_tensix_chip *)calls)->trial->plain_calls;
  tl_tensix_thread *thread = plain->enter(calls, site, role);
  if (thread->computes)
    record_last_call(thread);
  return thread;
}

void tl_tensix_record(tl_tensix_chip *chip, const tl_sim_calls *plain) {
  if (!chip->trial->recorder)
    return;
  chip->trial->plain_calls = plain;
  tl_fabric_record(chip->fabric, chip->trial->recorder);
  tl_sim_calls *calls = &chip->calls;
  calls->enter = enter;
  calls->read = start_read;
  calls->write = start_write;
  calls->multicast = start_multicast;
  calls->store = store;
  calls->copy = copy;
  calls->fill = fill;
  calls->work = work;
  calls->await_reads = await_reads;
  calls->await_writes = await_writes;
  calls->flush_writes = flush_writes;
  calls->await_increments = await_increments;
  calls->semaphore_wait = semaphore_wait;
  calls->reserve = reserve_room;
  calls->wait = await_tiles;
  calls->init = init;
  calls->uninit = uninit;
  calls->start_compute = start_compute;
  calls->set_input_formats = set_input_formats;
  calls->advance_registers = advance_registers;
  calls->front_word = front_word;
}
