// Circular buffers.
#include "sim/tensix/chip.h"

#include <string.h>

// The compute thread's packer works at the back, and its unpacker at the front.
static double *clock_at(tl_tensix_thread *thread, bool at_back) {
  if (!thread->computes)
    return &thread->mover.clock;
  return at_back ? &thread->compute.pack_clock : &thread->compute.unpack_clock;
}

// On the chip each processor keeps its own pointer into a buffer, so two cannot share an end.
static tl_queue_end *take_end(tl_tensix_thread *thread, tl_queue *queue, bool at_back) {
  tl_queue_end *end = at_back ? &queue->back : &queue->front;
  if (end->thread && end->thread != thread)
    tl_violation(thread, "uses the %s of buffer `%s`, which belongs to thread `%s`",
                 at_back ? "back" : "front", queue->declared->name, end->thread->name);
  end->thread = thread;
  return end;
}

static uint32_t available(const tl_queue *queue, bool at_back) {
  return at_back ? queue->tiles - queue->filled : queue->filled;
}

static void hold(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles, bool at_back) {
  tl_queue *queue = tl_queue_of(thread, cb);
  tl_queue_end *end = take_end(thread, queue, at_back);
  if (tiles > queue->tiles)
    tl_violation(thread, "%s %u tiles of buffer `%s`, which has room for %u",
                 at_back ? "reserves" : "waits for", tiles, queue->declared->name, queue->tiles);
  while (available(queue, at_back) < tiles) {
    thread->need = (tl_need){queue, at_back, .amount = tiles};
    end->asleep = true;
    tl_task_sleep(thread->chip->engine);
    thread->need.queue = NULL;
  }
  double *clock = clock_at(thread, at_back);
  // Tiles change hands in order, so the last is the latest.
  if (tiles > 0)
    *clock = tl_later(*clock, queue->changed_at[(end->position + tiles - 1) % queue->tiles]);
  if (end->held == 0)
    end->held_since = *clock;
  end->held = tiles > end->held ? tiles : end->held;
  *clock += thread->chip->machine->scalar.queue_cycles;
}

static void check_handover(tl_tensix_thread *thread, const tl_queue *queue, const tl_queue_end *end,
                           uint32_t tiles, bool at_back) {
  const char *action = at_back ? "pushes" : "pops", *name = queue->declared->name;
  if (tiles > end->held)
    tl_violation(thread, "%s %u tiles of buffer `%s` after it has %s %u", action, tiles, name,
                 at_back ? "reserved" : "waited for", end->held);
  if (queue->tiles % tiles != 0)
    tl_violation(thread, "%s %u tiles of buffer `%s`; the count must divide its %u tiles", action,
                 tiles, name, queue->tiles);
  if (end->position + tiles > queue->tiles)
    tl_violation(thread, "%s %u tiles from tile %u of buffer `%s`, which wraps past its %u tiles",
                 action, tiles, end->position, name, queue->tiles);
  // The consumer may look at what is pushed, and the producer may change what is popped.
  tl_check_unclaimed(thread, queue, queue->address + end->position * queue->tile_bytes,
                     tiles * queue->tile_bytes, at_back ? TL_LOOKS : TL_CHANGES, action);
}

static void hand_over(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles, bool at_back) {
  const tl_machine *machine = thread->chip->machine;
  tl_queue *queue = tl_queue_of(thread, cb);
  tl_queue_end *end = take_end(thread, queue, at_back);
  tl_queue_end *other = at_back ? &queue->front : &queue->back;
  if (tiles == 0)
    return;
  check_handover(thread, queue, end, tiles, at_back);
  double time = *clock_at(thread, at_back) += machine->scalar.queue_cycles;
  if (thread->computes && at_back)
    time += machine->matrix.handoff_cycles;
  for (uint32_t i = 0; i < tiles; i++)
    queue->changed_at[end->position + i] = time;
  end->position = end->position + tiles == queue->tiles ? 0 : end->position + tiles;
  end->held -= tiles;
  queue->filled = at_back ? queue->filled + tiles : queue->filled - tiles;
  if (other->asleep && available(queue, !at_back) >= other->thread->need.amount) {
    other->asleep = false;
    tl_schedule(thread->chip->engine, &other->thread->task.wake, 0);
  }
}

void tl_tensix_reserve(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles) {
  hold(thread, cb, tiles, true);
}

void tl_tensix_push(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles) {
  hand_over(thread, cb, tiles, true);
}

void tl_tensix_wait(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles) {
  hold(thread, cb, tiles, false);
}

void tl_tensix_pop(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles) {
  hand_over(thread, cb, tiles, false);
}

uint32_t tl_tensix_back_address(tl_tensix_thread *thread, uint32_t cb, uint32_t tiles_ahead) {
  const tl_queue *queue = tl_queue_of(thread, cb);
  uint32_t position = queue->back.position + tiles_ahead;
  return queue->address + (position == queue->tiles ? 0 : position) * queue->tile_bytes;
}

uint32_t tl_tensix_front_address(tl_tensix_thread *thread, uint32_t cb) {
  const tl_queue *queue = tl_queue_of(thread, cb);
  return queue->address + queue->front.position * queue->tile_bytes;
}

// The unpacker loads the word and mails it to math and pack, which cannot go on before.
uint32_t tl_tensix_front_word(tl_tensix_thread *thread, uint32_t cb) {
  const tl_queue *queue = tl_queue_of(thread, cb);
  if (queue->front.thread != thread || !queue->front.held)
    tl_violation(thread, "reads buffer `%s`, which it has not waited for", queue->declared->name);
  double time = thread->compute.unpack_clock += 3 * thread->chip->machine->scalar.word_cycles;
  thread->compute.math_clock = tl_later(thread->compute.math_clock, time);
  thread->compute.pack_clock = tl_later(thread->compute.pack_clock, time);
  uint32_t word;
  memcpy(&word, thread->core->memory + tl_tensix_front_address(thread, cb), sizeof word);
  return word;
}

bool tl_end_holds(const tl_queue *queue, const tl_queue_end *end, uint32_t address,
                  uint32_t bytes) {
  uint32_t begin = queue->address + end->position * queue->tile_bytes;
  // What is held may go on from the start of the buffer.
  if (address < begin)
    address += queue->tiles * queue->tile_bytes;
  return address + bytes <= begin + end->held * queue->tile_bytes;
}
