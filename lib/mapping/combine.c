// Partial results of an axis that is divided among cores, and the steps that make them one.
#include "analysis/combiner.h"
#include "ir/node.h"
#include "mapping/expander.h"
#include "support/integer.h"

// The least finite bf16. From minus infinity, a share of masked steps would subtract it from
// itself.
#define EMPTY_PEAK (-0x1.fep127)

static tl_combine *begin_combine(tl_expander *x, tl_axes axes, tl_loop *scope) {
  tl_schedule *schedule = x->schedule;
  tl_combine *combine = TL_NEW(x->arena, tl_combine);
  *combine =
      (tl_combine){axes & schedule->divided, .cores = 1, .mover = x->machine->mover_count - 1,
                   .is_chain = schedule->plan->combines_by_chain || x->machine->is_single_threaded};
  TL_EACH_AXIS (axis, combine->axes)
    combine->cores *= schedule->splits[axis].cores;
  int64_t rounds = 1;
  while (!combine->is_chain && (int64_t)1 << rounds < combine->cores)
    rounds++;
  schedule->is_too_deep |= scope->depth + 1 == TL_MAX_LOOP_DEPTH;
  combine->rounds = TL_NEW(x->arena, tl_loop);
  *combine->rounds = (tl_loop){__builtin_ctz(combine->axes),
                               tl_min(scope->depth + 1, TL_MAX_LOOP_DEPTH - 1),
                               rounds,
                               tl_multiply(rounds, scope->total_trips),
                               scope,
                               .combine = combine};
  tl_add_step(x, combine->rounds, (tl_step){TL_STEP_RECEIVE, .combine = combine});
  // A parent says that it has room, and a sender that the data is there.
  schedule->semaphore_count += 2;
  return combine;
}

static tl_buffer *buffer_like(tl_expander *x, const tl_buffer *model, const char *suffix,
                              const tl_loop *scope) {
  return tl_add_buffer(x, scope,
                       (tl_wanted){model->orientation, TL_DTYPE_COUNT, model->name, suffix});
}

// Returns a fetch of the child's value.
static tl_formula *add_part(tl_expander *x, tl_combine *combine, tl_buffer *own) {
  tl_buffer *incoming = buffer_like(x, own, "incoming", combine->rounds);
  TL_APPEND(x->arena, combine->parts, (tl_combined_part){own, incoming});
  return tl_fetch(x, incoming, TL_FETCH_COPY);
}

static void end_combine(tl_expander *x, tl_combine *combine, tl_location location) {
  tl_loop *scope = combine->rounds->parent;
  tl_close_loops(x, combine->rounds, scope);
  TL_EACH (part, combine->parts) {
    tl_buffer *own = part->outgoing;
    if (own->is_state) {
      part->outgoing = buffer_like(x, own, "outgoing", scope);
      tl_add_map(x, scope, tl_fetch(x, own, TL_FETCH_COPY), part->outgoing, location);
    } else {
      tl_add_step(x, scope, (tl_step){TL_STEP_CLOSE, location, .into = own});
    }
    part->total = buffer_like(x, own, "total", scope);
    // A lone thread's send stays in flight while it makes its next block, as does its child's.
    if (!x->machine->is_single_threaded)
      part->total->lender = part->incoming;
    else if (scope->parent)
      part->outgoing->depth = 2;
    part->outgoing->is_moved = part->incoming->is_moved = part->total->is_moved = true;
  }
  tl_add_step(x, scope, (tl_step){TL_STEP_SEND, location, .combine = combine});
}

static tl_formula *binary(tl_expander *x, tl_function function, tl_formula *a, tl_formula *b) {
  return tl_apply(x, function, (tl_formula *[]){a, b});
}

static tl_formula *copy_of(tl_expander *x, tl_buffer *buffer) {
  return tl_fetch(x, buffer, TL_FETCH_COPY);
}

tl_buffer *tl_combine_reduction(tl_expander *x, const tl_node *node, tl_buffer *own,
                                tl_loop *scope) {
  tl_combine *combine = begin_combine(x, node->reduced, scope);
  combine->is_broadcast = x->analysis->needed_along[node->id] & combine->axes;
  tl_formula *merged = add_part(x, combine, own);
  if (own->is_state)
    merged = binary(x, node->function, merged, copy_of(x, own));
  tl_add_map(x, combine->rounds, merged, own, node->location)->accumulates = !own->is_state;
  end_combine(x, combine, node->location);
  return combine->parts.items[0].total;
}

//===--- Carried states ---===//

static bool is_peak(const tl_analysis *analysis, const tl_node *state) {
  for (int i = 0; i < analysis->program->carries.count; i++)
    if (analysis->combiners[i].peak == state)
      return true;
  return false;
}

void tl_start_shares(tl_expander *x, int carry, tl_step *start, tl_loop *scope) {
  const tl_node *state = x->analysis->program->carries.items[carry].state;
  tl_function function = x->analysis->combiners[carry].function;
  bool is_idempotent = function == TL_FN_MIN || function == TL_FN_MAX;
  double neutral = is_idempotent ? EMPTY_PEAK : function == TL_FN_MUL;
  if (is_idempotent ? !is_peak(x->analysis, state) : tl_node_equals(state->inputs[0], neutral))
    return;
  tl_formula *identity = tl_splat(x, NULL, neutral);
  start->only_first = tl_axis_bit(state->axis);
  tl_add_map(x, scope, identity, start->into, start->location)->all_but_first = start->only_first;
}

// The decay with another difference of peaks.
static tl_formula *decay_by(tl_expander *x, const tl_node *node, tl_formula *difference,
                            tl_orientation at, tl_loop *scope) {
  const tl_node *factor, *rest;
  if (tl_node_is_map(node, TL_FN_SUB))
    return difference;
  if (tl_split_uniform_factor(node, &factor, &rest))
    return binary(x, TL_FN_MUL, decay_by(x, rest, difference, at, scope),
                  tl_formula_of(x, factor, at, scope));
  tl_formula *exponent = decay_by(x, tl_uncast(node->inputs[0]), difference, at, scope);
  return tl_apply(x, node->function, &exponent);
}

// One state in a round, and a child's value of it.
typedef struct {
  const tl_node *state;
  tl_buffer *own, *incoming;
  tl_made decays[2]; // of a peak: what the two sums are scaled by
  const tl_node *decay;
} merging;

// A child that has taken no step changes nothing.
static tl_formula *unless_empty(tl_expander *x, const merging *peak, tl_formula *merged,
                                tl_formula *unchanged) {
  tl_formula *is_empty =
      binary(x, TL_FN_LE, copy_of(x, peak->incoming), tl_splat(x, NULL, EMPTY_PEAK));
  return tl_apply(x, TL_FN_SELECT, (tl_formula *[]){is_empty, unchanged, merged});
}

static tl_formula *plain_merge(tl_expander *x, const merging *m, tl_function function) {
  return binary(x, function, copy_of(x, m->own), copy_of(x, m->incoming));
}

static void make_decays(tl_expander *x, merging *peak, const tl_node *decay, tl_loop *round) {
  tl_orientation at = peak->own->orientation;
  tl_buffer *highest =
      tl_spill(x, plain_merge(x, peak, TL_FN_MAX), at, decay->location, round)->buffer;
  for (int side = 0; side < 2; side++) {
    tl_formula *difference =
        binary(x, TL_FN_SUB, copy_of(x, side ? peak->incoming : peak->own), copy_of(x, highest));
    tl_formula *factor = decay_by(x, decay, difference, at, round->parent);
    if (!side)
      factor = unless_empty(x, peak, factor, tl_splat(x, NULL, 1));
    peak->decays[side] =
        (tl_made){decay, round, tl_spill(x, factor, at, decay->location, round)->buffer};
  }
  peak->decay = decay;
}

static tl_formula *rescaled_merge(tl_expander *x, const merging *sum, merging *peak,
                                  const tl_node *decay, tl_loop *round) {
  if (peak->decay != decay)
    make_decays(x, peak, decay, round);
  tl_formula *terms[2];
  for (int side = 0; side < 2; side++)
    terms[side] =
        binary(x, TL_FN_MUL, copy_of(x, side ? sum->incoming : sum->own),
               tl_fetch_block(x, &peak->decays[side], peak->state->axes, sum->own->orientation));
  return tl_apply(x, TL_FN_ADD, terms);
}

static void merge_states(tl_expander *x, merging *all, tl_loop *round) {
  const tl_combiner *combiners = x->analysis->combiners;
  int count = x->analysis->program->carries.count;
  // Rescaled sums go first, since they need the old peaks.
  for (int i = 0; i < count; i++)
    for (merging *peak = all; all[i].own && combiners[i].peak && peak < all + count; peak++)
      if (peak->own && peak->state == combiners[i].peak)
        tl_add_map(x, round, rescaled_merge(x, &all[i], peak, combiners[i].decay, round),
                   all[i].own, all[i].state->location);
  for (int i = 0; i < count; i++) {
    if (!all[i].own || combiners[i].peak)
      continue;
    tl_formula *merged = plain_merge(x, &all[i], combiners[i].function);
    if (is_peak(x->analysis, all[i].state))
      merged = unless_empty(x, &all[i], merged, copy_of(x, all[i].own));
    tl_add_map(x, round, merged, all[i].own, all[i].state->location);
  }
}

void tl_combine_states(tl_expander *x, int axis, tl_buffer *const *states, tl_loop *scope) {
  const tl_program *program = x->analysis->program;
  tl_combine *combine = begin_combine(x, tl_axis_bit(axis), scope);
  merging *all = TL_NEW_ARRAY(x->arena, merging, program->carries.count);
  for (int i = 0; i < program->carries.count; i++)
    if (states[i])
      all[i] = (merging){program->carries.items[i].state, states[i],
                         add_part(x, combine, states[i])->buffer};
  merge_states(x, all, combine->rounds);
  end_combine(x, combine, program->location);
  for (int i = 0, part = 0; i < program->carries.count; i++)
    if (states[i])
      tl_remember(x, (tl_made){all[i].state, scope, combine->parts.items[part++].total});
}
