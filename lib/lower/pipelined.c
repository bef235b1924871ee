// Transfers on a core with one thread. A load starts ahead of its use, and a store is waited for
// late, by as many blocks as their buffers can spare and across the boundaries of loops.
#include "lower/chip_ring.h"
#include "mapping/lines.h"
#include "support/integer.h"

#include <string.h>

static bool counts(const tl_buffer *buffer, const tl_loop *loop) {
  return !(buffer->skipped >> loop->depth & 1);
}

MlirValue tl_sequence_number(tl_thread *t, const tl_buffer *buffer) {
  MlirValue number = tl_int(&t->builder, 0);
  int64_t stride = 1;
  for (const tl_loop *loop = buffer->filled_in; loop->parent; loop = loop->parent)
    if (counts(buffer, loop)) {
      number = tl_scale_add(&t->builder, t->trips[loop->depth], stride, number);
      stride *= loop->trips;
    }
  return tl_name_value(&t->builder, number, tl_format(t->job->arena, "%s_turn", buffer->name));
}

int64_t tl_sequence_length(const tl_buffer *buffer) {
  int64_t length = 1;
  for (const tl_loop *loop = buffer->filled_in; loop->parent; loop = loop->parent)
    length *= counts(buffer, loop) ? loop->trips : 1;
  return length;
}

void tl_select_block(tl_thread *t, const tl_buffer *buffer, MlirValue number) {
  int64_t blocks = buffer->depth * buffer->blocks;
  if (blocks > 1)
    tl_build(&t->builder, "df.select_block",
             TL_OPERANDS(tl_binary_with(&t->builder, TL_FN_REM, number, blocks)),
             TL_ATTRIBUTES(tl_buffer_symbol(t, "buffer", buffer)));
}

void tl_select_current_block(tl_thread *t, const tl_buffer *buffer) {
  if (buffer->depth * buffer->blocks > 1)
    tl_select_block(t, buffer, tl_sequence_number(t, buffer));
}

static void transfer(tl_thread *t, const tl_step *step, tl_phase phase) {
  t->phase = phase;
  if (step->kind == TL_STEP_LOAD) {
    tl_lower_read(t, step->stream);
    return;
  }
  tl_axes combined = t->schedule->all_reduces ? 0 : tl_first_core_axes(t->schedule, step->stream);
  bool is_conditional = tl_begin_unless_always(
      t, tl_binary_with(&t->builder, TL_FN_EQ, tl_chain_member(t, combined), 0));
  tl_lower_write(t, step->stream);
  if (is_conditional)
    tl_end_region(&t->builder, NULL);
}

void tl_move_to_numbered(tl_thread *t, const tl_buffer *buffer, MlirValue number) {
  tl_builder *b = &t->builder;
  MlirValue rest = number;
  tl_axes placed = 0;
  for (const tl_loop *loop = buffer->filled_in; loop->parent; loop = loop->parent) {
    if (!counts(buffer, loop))
      continue;
    if (!(placed & tl_axis_bit(loop->axis)))
      t->blocks[loop->axis] =
          tl_block_on_trip(t, loop, tl_binary_with(b, TL_FN_REM, rest, loop->trips));
    placed |= tl_axis_bit(loop->axis);
    rest = tl_binary_with(b, TL_FN_DIV, rest, loop->trips);
  }
}

void tl_transfer_numbered(tl_thread *t, const tl_step *step, tl_phase phase, MlirValue number,
                          MlirValue slot) {
  MlirValue current[TL_MAX_AXES];
  memcpy(current, t->blocks, sizeof current);
  tl_move_to_numbered(t, step->stream->buffer, number);
  tl_select_block(t, step->stream->buffer, slot);
  transfer(t, step, phase);
  memcpy(t->blocks, current, sizeof current);
}

static void transfer_numbered(tl_thread *t, const tl_step *step, tl_phase phase, MlirValue number) {
  tl_transfer_numbered(t, step, phase, number, number);
}

static bool is_relayed(const tl_thread *t, const tl_step *step) {
  return step->kind == TL_STEP_STORE && t->schedule->scattered && t->schedule->all_reduces;
}

void tl_lower_pipelined(tl_thread *t, const tl_step *step) {
  if (is_relayed(t, step)) {
    tl_lower_relayed_store(t, step);
    return;
  }
  tl_builder *b = &t->builder;
  const tl_buffer *buffer = step->stream->buffer;
  bool loads = step->kind == TL_STEP_LOAD;
  if (!buffer || step->stream->timing == TL_TIMING_WHOLE) {
    if (buffer)
      tl_select_current_block(t, buffer);
    if (tl_is_asynchronous(step->stream))
      transfer(t, step, TL_START);
    transfer(t, step, TL_FINISH);
    return;
  }
  MlirValue number = tl_sequence_number(t, buffer);
  if (!loads) {
    tl_select_block(t, buffer, number);
    transfer(t, step, TL_START);
  }
  int64_t length = tl_sequence_length(buffer);
  int64_t distance = tl_blocks_in_flight(t->schedule, step->stream);
  if (length > distance) {
    tl_begin_if(b,
                loads ? tl_binary_with(b, TL_FN_LT, number, length - distance)
                      : tl_binary(b, TL_FN_LT, tl_int(b, distance - 1), number),
                NULL);
    transfer_numbered(t, step, loads ? TL_START : TL_FINISH,
                      tl_binary_with(b, loads ? TL_FN_ADD : TL_FN_SUB, number, distance));
    tl_end_region(b, NULL);
  }
  if (loads) {
    tl_select_block(t, buffer, number);
    transfer(t, step, TL_FINISH);
  }
}

static void lower_end(tl_thread *t, const tl_step *step) {
  tl_builder *b = &t->builder;
  bool loads = step->kind == TL_STEP_LOAD;
  int64_t length = tl_sequence_length(step->stream->buffer);
  int64_t count = tl_min(tl_blocks_in_flight(t->schedule, step->stream), length);
  MlirValue number = count > 1 ? tl_begin_loop(b, tl_int(b, count), "turn") : tl_int(b, 0);
  transfer_numbered(t, step, loads ? TL_START : TL_FINISH,
                    tl_binary_with(b, TL_FN_ADD, number, loads ? 0 : length - count));
  if (count > 1)
    tl_end_region(b, NULL);
}

void tl_lower_pipeline_ends(tl_thread *t, const tl_loop *loop, tl_step_kind kind) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      tl_lower_pipeline_ends(t, step->loop, kind);
    else if (step->kind == kind && step->stream->timing != TL_TIMING_WHOLE && !is_relayed(t, step))
      lower_end(t, step);
}
