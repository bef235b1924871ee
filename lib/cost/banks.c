// Bank camping. Pages are dealt to the banks in turn, so `count` pages that lie `stride` apart fall
// on min(count, banks / gcd(stride, banks)) of them. The pages that are on their way at one time
// are a product of such combs: across a block and across the cores, for each axis.
#include "cost/fitted.h"
#include "cost/steps.h"
#include "ir/node.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  tl_view view;
  int64_t tile, banks;
  int64_t spacing; // only banks that lie this far apart are reached
  double pages;    // that no one comb puts on the same bank
} spread;

static double pages_apart(const spread *s, int64_t elements) {
  tl_view view = s->view;
  if (!view.tiled)
    return (double)elements / view.columns;
  int64_t rows = elements / view.columns, batches = rows / view.rows;
  double tile_rows =
      batches * tl_ceil_divide(view.rows, s->tile) + (double)(rows % view.rows) / s->tile;
  return tile_rows * tl_ceil_divide(view.columns, s->tile) +
         (double)(elements % view.columns) / s->tile;
}

static void add_comb(spread *s, double count, int64_t elements) {
  if (count <= 1 || !elements)
    return;
  double stride = pages_apart(s, llabs(elements));
  if (stride != floor(stride)) {
    count = fmax(count * fmin(stride, 1), 1);
    stride = 1;
  }
  int64_t spacing = tl_gcd(s->banks, (int64_t)stride % s->banks), period = s->banks / spacing;
  s->pages *= fmin(count, period);
  s->spacing = count > 1 ? tl_gcd(s->spacing, spacing) : s->spacing;
}

static double banks_in(const spread *s) {
  int64_t reachable = s->banks / s->spacing;
  return fmin(s->pages, reachable);
}

static bool shares_a_stream(const tl_loop *loop) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP ? shares_a_stream(step->loop)
                                   : step->stream && step->stream->group_size > 1)
      return true;
  return false;
}

// Cores that wait for no other fall out of step, until each is on another trip's banks. Those that
// share some stream stay as close as their buffers keep them, and a multicast takes one slot.
static double trips_in_flight(const tl_stream *stream, const tl_loop *scope) {
  if (!shares_a_stream(scope))
    return scope->trips;
  int slots = stream->buffer ? stream->buffer->depth : 1;
  return fmin(slots - (stream->group_size > 1 && stream->relay != TL_RELAY_CHAIN), scope->trips);
}

double tl_banks_reached(const tl_schedule *schedule, const tl_stream *stream,
                        const tl_loop *scope) {
  const tl_problem *problem = schedule->problem;
  int64_t banks = problem->machine->offchip.banks_per_chip;
  spread s = {schedule->tiling->views[stream->access->storage], problem->analysis->tile_size, banks,
              banks, 1};
  spread block = s;
  double block_pages = 1;
  tl_sum offset = tl_sum_of(&stream->access->offset);
  for (int i = 0; i < offset.count; i++) {
    const tl_node *term = offset.terms[i];
    if (term->kind != TL_NODE_AXIS && term->axes)
      return banks;
    if (term->kind != TL_NODE_AXIS)
      continue;
    const tl_split *split = &schedule->splits[term->axis];
    int64_t step = offset.coefficients[i], unit = s.view.tiled ? tl_min(s.tile, split->block) : 1;
    int64_t share = split->run ? split->run : split->block;
    int64_t count = tl_ceil_divide(tl_min(split->block, share), unit);
    block_pages *= (double)count;
    add_comb(&block, count, tl_multiply(step, unit));
    add_comb(&s, count, tl_multiply(step, unit));
    add_comb(&s, split->cores, tl_multiply(step, share));
    if (term->axis == scope->axis)
      add_comb(&s, trips_in_flight(stream, scope),
               tl_multiply(step, split->block * (split->run ? 1 : split->cores)));
  }
  // A core waits for its whole block. Where blocks lie on few banks each, cores bunch up at some
  // banks while others idle. Writes that queue at a bank also hold the links to the others.
  double queued =
      stream->access->load || !s.view.tiled ? 0 : fmax(block_pages / banks_in(&block) - 1, 0);
  return banks_in(&s) /
         (1 + (TL_BUNCHING + TL_WRITE_BUNCHING * queued) * (1 - banks_in(&block) / banks_in(&s)));
}
