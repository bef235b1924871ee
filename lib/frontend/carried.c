// Closed forms for the state that a loop carries. One element of the state is *probed*: the body is
// evaluated with an unknown for the element's old value, and the form of the new value says what
// the whole loop does to it:
//
//   new = f(i)                         the last iteration decides
//   new = old + step                   an arithmetic progression
//   new = select(in tile i, f, old)    only the iteration that owns the element touches it
//   new = combine(old, f(i))           a reduction over the loop's axis
//
// Any other float or truth value stays a recurrence.
#include "frontend/axes.h"
#include "frontend/integers.h"
#include "frontend/loop.h"
#include "frontend/recurrence.h"
#include "frontend/reduction.h"
#include "frontend/shaped.h"
#include "support/integer.h"

typedef struct {
  const tl_loop *loop;
  tl_program *program;
  MlirValue state;
  const tl_index *index;
  tl_dtype type;
  const tl_probe *waiting;
  const tl_node *count; // of iterations done; NULL for all of them
  // What probing finds.
  const tl_frame *frame;
  const tl_node *counter, *old, *next;
} question;

static const tl_node *refuse_state(const question *asked) {
  tl_evaluator *evaluator = asked->loop->evaluator;
  tl_site site = tl_site_of(evaluator, asked->loop->outside, asked->loop->op);
  site.type = asked->type;
  const char *name = tl_value_name(evaluator->arena, asked->state);
  const tl_node *refusal = tl_refuse(
      &site,
      "this %s carries %s from one iteration to the next in a way that is not supported; a loop of "
      "more than %d trips may carry floats whose elements stay in their places, and integers that "
      "take fixed steps or are reduced for use after it",
      tl_op_name(evaluator->arena, site.op),
      name ? tl_format(evaluator->arena, "'%s'", name) : "a value", TL_MAX_UNROLLED);
  evaluator->refusals.items[evaluator->refusals.count - 1].unrolling_helps = true;
  return refusal;
}

typedef struct {
  const question *asked;
  const tl_node *condition;
} written_element;

static bool rules_out_order(const written_element *written, const tl_node *a, const tl_node *b) {
  tl_program *program = written->asked->program;
  const tl_node *is_less = tl_node_binary(program, TL_FN_LT, a, b);
  return tl_node_equals(tl_node_binary(program, TL_FN_AND, written->condition, is_less), false);
}

// Where element x is written as c[i], a read of c[i] is a read of element x.
static const tl_node *identify_old(void *context, const tl_node *node) {
  const written_element *written = context;
  const tl_node *old = written->asked->old;
  bool is_old = tl_node_is_unknown(node) && node->integer == old->integer;
  for (int i = 0; is_old && i < node->input_count; i++)
    is_old = rules_out_order(written, node->inputs[i], old->inputs[i]) &&
             rules_out_order(written, old->inputs[i], node->inputs[i]);
  return is_old ? old : node;
}

static void probe(question *asked) {
  tl_evaluator *evaluator = asked->loop->evaluator;
  tl_probe *made = TL_NEW(evaluator->arena, tl_probe);
  *made = (tl_probe){asked->state, ++evaluator->last_key, asked->waiting};
  tl_frame *frame = tl_all_iterations(asked->loop, tl_index_axes(asked->index));
  frame->probes = made;
  asked->frame = frame;
  asked->counter = frame->counter;
  asked->old = tl_placeholder(asked->program, made->key, asked->type, asked->index);
  const tl_node *next = tl_state_at_end(frame, asked->state, asked->index);
  if (tl_node_is_map(next, TL_FN_SELECT)) {
    const tl_node *written =
        tl_rewrite(asked->program, next->inputs[1], frame->axes | asked->old->axes, identify_old,
                   &(written_element){asked, next->inputs[0]});
    next = tl_node_select(asked->program, next->inputs[0], written, next->inputs[2]);
  }
  asked->next = next;
}

static bool needs_old(const question *asked, const tl_node *node) {
  return tl_needs_key(asked->program->arena, node, asked->old->integer);
}

static const tl_node *at_iteration(const question *asked, const tl_node *node,
                                   const tl_node *counter) {
  return tl_substitute_axis(asked->program, node, asked->counter->axis, counter);
}

static const tl_node *initial(const question *asked) {
  return tl_state_before(asked->loop, asked->state, asked->index);
}

static const tl_node *last_written(const question *asked) {
  tl_program *program = asked->program;
  const tl_node *value = asked->next, *writes = tl_node_truth(program, true);
  if (tl_node_is_map(value, TL_FN_SELECT) && value->inputs[2] == asked->old) {
    writes = value->inputs[0];
    value = value->inputs[1];
  }
  if (writes->axes & asked->counter->axes || needs_old(asked, writes) || needs_old(asked, value))
    return NULL;
  const tl_node *count = asked->count ? asked->count : asked->loop->trips;
  const tl_node *last = at_iteration(asked, value, tl_node_affine(program, count, 1, -1));
  if (tl_node_equals(writes, true) &&
      at_iteration(asked, value, tl_node_integer(program, -1)) == initial(asked))
    return last;
  const tl_node *has_run = tl_node_binary(program, TL_FN_LT, tl_node_integer(program, 0), count);
  return tl_overlay(program, tl_node_binary(program, TL_FN_AND, writes, has_run), last,
                    initial(asked));
}

static const tl_node *progression(const question *asked, const tl_node *step) {
  tl_program *program = asked->program;
  const tl_node *count = asked->count ? asked->count : asked->loop->trips;
  const tl_node *start = tl_unwrap(program, initial(asked), asked->type);
  return tl_wrap(
      program,
      tl_node_add_scaled(program, start, tl_node_binary(program, TL_FN_MUL, count, step), 1),
      asked->type);
}

static const tl_node *reduction(const question *asked, tl_function combiner, const tl_node *term) {
  tl_program *program = asked->program;
  term = tl_node_select(program, tl_loop_reaches(asked->loop, asked->counter), term,
                        tl_node_identity(program, combiner, term->type));
  return tl_wrap(program,
                 tl_accumulate(program, combiner, initial(asked), term, asked->counter->axes),
                 asked->type);
}

// The coefficient of the counter in a bound that is linear in it; otherwise 0.
static int64_t slope_of(const question *asked, const tl_node *bound) {
  if (!tl_node_is_map(bound, TL_FN_LT) || bound->inputs[0]->type != TL_I64)
    return 0;
  int64_t slope = tl_coefficient_of(bound->inputs[0], asked->counter);
  if (slope == INT64_MIN)
    return 0;
  const tl_node *rest =
      tl_node_add_scaled(asked->program, bound->inputs[0], asked->counter, -slope);
  return rest->axes & asked->counter->axes ? 0 : slope;
}

// Whether the condition fails for every iteration on one side of `owner`.
static bool fails_beyond(const question *asked, const tl_node *condition, const tl_node *owner,
                         int side) {
  const tl_node *neighbour = tl_node_affine(asked->program, owner, 1, side);
  if (side < 0 ? owner->high <= 0 : owner->low >= asked->counter->high)
    return true;
  tl_nodes bounds = tl_conjuncts(asked->program->arena, condition);
  TL_EACH (bound, bounds)
    if (slope_of(asked, *bound) * side > 0 &&
        tl_node_equals(at_iteration(asked, *bound, neighbour), false))
      return true;
  return false;
}

static void note_tile_size(const question *asked, const tl_node *position, int64_t size) {
  tl_sum sum = tl_sum_of(&position);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i]->kind == TL_NODE_AXIS && sum.coefficients[i] == 1) {
      int64_t *tile = &asked->loop->evaluator->tile_of[sum.terms[i]->axis];
      *tile = *tile ? tl_min(*tile, size) : size;
    }
}

// The last iteration that meets a rising bound, if no other iteration meets any of the conditions.
static const tl_node *owner_by(const question *asked, const tl_node *bound, tl_nodes conditions) {
  tl_program *program = asked->program;
  int64_t slope = slope_of(asked, bound);
  if (slope <= 0 || needs_old(asked, bound))
    return NULL;
  const tl_node *position =
      tl_node_linear(program, -1, (const tl_node *[]){bound->inputs[0], asked->counter},
                     (int64_t[]){-1, slope}, 2);
  const tl_node *owner = tl_floor_quotient(program, position, tl_node_integer(program, slope));
  TL_EACH (condition, conditions)
    if (!fails_beyond(asked, *condition, owner, 1) || !fails_beyond(asked, *condition, owner, -1))
      return NULL;
  note_tile_size(asked, position, slope);
  return owner;
}

// Iterations that are dealt tiles in turn, as cores are over waves, have a bound of the form
// (position - size * counter) % period < size. Only one of them meets it, if all fit in a period.
static const tl_node *owner_in_turn(const question *asked, const tl_node *bound) {
  tl_program *program = asked->program;
  if (!tl_node_is_map(bound, TL_FN_LT) || bound->inputs[0]->type != TL_I64 ||
      needs_old(asked, bound))
    return NULL;
  tl_sum sum = tl_sum_of(&bound->inputs[0]);
  if (sum.count != 1 || sum.coefficients[0] != 1 || !tl_node_is_map(sum.terms[0], TL_FN_REM))
    return NULL;
  const tl_node *dividend = sum.terms[0]->inputs[0], *period = sum.terms[0]->inputs[1];
  int64_t size = tl_multiply(-1, tl_coefficient_of(dividend, asked->counter));
  const tl_node *position = tl_node_add_scaled(program, dividend, asked->counter, size);
  if (size <= 0 || sum.constant < -size || dividend->low < 0 || !tl_node_is_constant(period) ||
      tl_multiply(size, asked->counter->high + 1) > period->integer ||
      position->axes & asked->counter->axes)
    return NULL;
  note_tile_size(asked, position, size);
  return tl_node_binary(program, TL_FN_DIV, tl_node_binary(program, TL_FN_REM, position, period),
                        tl_node_integer(program, size));
}

static const tl_node *owner_among(const question *asked, tl_nodes conditions) {
  TL_EACH (condition, conditions) {
    tl_nodes bounds = tl_conjuncts(asked->program->arena, *condition);
    TL_EACH (bound, bounds) {
      const tl_node *owner = owner_by(asked, *bound, conditions);
      if (!owner && conditions.count == 1)
        owner = owner_in_turn(asked, *bound);
      if (owner)
        return owner;
    }
  }
  return NULL;
}

// The counter of a flattened loop is taken apart by division, and each digit has its own owner.
static const tl_node *owner_by_digits(const question *asked, tl_nodes conditions) {
  tl_program *program = asked->program;
  tl_scope scope = {program, .axes = asked->next->axes | asked->loop->outside->axes};
  tl_nodes below = tl_nodes_below(program->arena, conditions.items, conditions.count);
  const tl_node *digits = tl_digits_of(&scope, below, asked->counter, false);
  if (!digits)
    return NULL;
  tl_nodes apart = {0};
  TL_EACH (condition, conditions) {
    const tl_node *by_digits = at_iteration(asked, *condition, digits);
    TL_APPEND(program->arena, apart, by_digits);
  }
  tl_substitution owners = {0};
  TL_EACH_AXIS (axis, digits->axes) {
    question digit = *asked;
    digit.counter = tl_node_axis(program, axis);
    owners.of[axis] = owner_among(&digit, apart);
    if (!owners.of[axis] || owners.of[axis]->axes & digits->axes)
      return NULL;
  }
  return tl_substitute(program, digits, &owners);
}

// The only iteration that may change the element; NULL if there may be several.
static const tl_node *owner_of(const question *asked) {
  tl_nodes conditions = {0};
  const tl_node *rest = asked->next;
  for (; tl_node_is_map(rest, TL_FN_SELECT); rest = rest->inputs[2])
    TL_APPEND(asked->program->arena, conditions, rest->inputs[0]);
  if (rest != asked->old || !conditions.count)
    return NULL;
  const tl_node *owner = owner_among(asked, conditions);
  return owner ? owner : owner_by_digits(asked, conditions);
}

typedef struct {
  const question *asked;
  const tl_node *owner;
} owned_element;

static const tl_node *is_inside_state(const question *asked) {
  tl_program *program = asked->program;
  tl_site site = tl_site_of(asked->loop->evaluator, asked->loop->outside, asked->loop->op);
  bool is_buffer = mlirTypeIsAMemRef(mlirValueGetType(asked->state));
  tl_index shape = tl_shape_of(&site, is_buffer ? asked->state : tl_initial_value(asked->state));
  const tl_node *inside = tl_node_truth(program, true), *zero = tl_node_integer(program, 0);
  for (int d = 0; d < shape.rank; d++)
    inside = tl_node_binary(program, TL_FN_AND, inside,
                            tl_is_within(program, asked->index->at[d], zero, shape.at[d]));
  return inside;
}

// An element that the owner reads is still as it was before the loop, unless an earlier iteration
// owns it.
static const tl_node *resolve_old(void *context, const tl_node *node) {
  const owned_element *element = context;
  if (!tl_node_is_unknown(node) || node->integer != element->asked->old->integer)
    return node;
  tl_index index = {node->input_count};
  for (int i = 0; i < index.rank; i++)
    index.at[i] = node->inputs[i];
  question other = *element->asked;
  other.index = &index;
  if (node != element->asked->old) {
    probe(&other);
    const tl_node *owner = owner_of(&other);
    if (other.next != other.old &&
        !(owner &&
          tl_node_equals(tl_node_binary(other.program, TL_FN_LT, owner, element->owner), false)))
      return refuse_state(&other);
  }
  return tl_guard(other.program, initial(&other), is_inside_state(&other));
}

static const tl_node *written_by(const question *asked, const tl_node *owner) {
  tl_program *program = asked->program;
  const tl_node *has_run = asked->count ? tl_node_binary(program, TL_FN_LT, owner, asked->count)
                                        : tl_loop_reaches(asked->loop, owner);
  has_run = tl_node_binary(program, TL_FN_AND, has_run,
                           tl_node_binary(program, TL_FN_LE, tl_node_integer(program, 0), owner));
  const tl_node *value = tl_rewrite(program, at_iteration(asked, asked->next, owner),
                                    asked->loop->outside->axes | tl_index_axes(asked->index),
                                    resolve_old, &(owned_element){asked, owner});
  return tl_overlay(program, has_run, value, initial(asked));
}

// Where elements read each other, the whole of that dimension is probed again, at a lane.
static const tl_node *recurrence(const question *asked) {
  tl_program *program = asked->program;
  if (asked->old->type == TL_I64)
    return refuse_state(asked);
  question whole = *asked;
  tl_index index = *asked->index, shape;
  tl_axes taken = asked->loop->outside->axes | tl_index_axes(&index);
  whole.index = &index;
  unsigned mixed = 0, more;
  while ((more = tl_mixed_dimensions(program, whole.next, whole.old) & ~mixed)) {
    if (!tl_static_shape(program, mlirValueGetType(asked->state), &shape))
      return refuse_state(asked);
    TL_EACH_AXIS (d, more) {
      index.at[d] = tl_new_lane(program, shape.at[d]->integer, &taken);
      if (!index.at[d]->axes)
        return refuse_state(asked);
    }
    mixed |= more;
    probe(&whole);
  }
  const tl_node *next =
      tl_node_select(program, tl_loop_reaches(asked->loop, whole.counter), whole.next, whole.old);
  const tl_node *value =
      tl_recurrence(asked->loop->evaluator,
                    &(tl_probed){asked->loop->op, asked->state, whole.counter, whole.old,
                                 initial(&whole), next, mixed, asked->index},
                    asked->count);
  return value ? value : refuse_state(asked);
}

typedef enum { ALONE, FOLLOWS_OTHERS, IN_A_CYCLE } company;

// How the new value depends on the other recurrences of its loop.
static company company_of(const question *asked) {
  tl_arena *arena = asked->program->arena;
  for (const tl_probe *open = asked->waiting; open; open = open->next)
    if (tl_needs_key(arena, asked->next, open->key))
      return IN_A_CYCLE;
  company found = ALONE;
  tl_nodes nodes = tl_nodes_below(arena, &asked->next, 1);
  TL_EACH (node, nodes)
    if (tl_role_of(*node) == TL_ROLE_BEFORE && (*node)->inputs[1]->axes & asked->counter->axes) {
      if (needs_old(asked, *node))
        return IN_A_CYCLE;
      found = FOLLOWS_OTHERS;
    }
  return found;
}

// A running maximum that rescales a running sum is carried in any case, so its last value is free.
static bool steers_another(const question *asked) {
  tl_program *program = asked->program;
  const tl_frame *frame = asked->frame;
  if (asked->old->type == TL_I64 || mlirBlockIsNull(frame->block))
    return false;
  for (int i = asked->loop->levels; i < mlirBlockGetNumArguments(frame->block); i++) {
    MlirValue other = mlirBlockGetArgument(frame->block, i);
    tl_axes taken = frame->axes;
    tl_index index;
    tl_dtype type;
    if (mlirValueEqual(other, asked->state) || !tl_element_type(mlirValueGetType(other), &type) ||
        !tl_dtype_is_float(type) || !tl_static_shape(program, mlirValueGetType(other), &index))
      continue;
    for (int d = 0; d < index.rank; d++)
      index.at[d] = tl_new_lane(program, index.at[d]->integer, &taken);
    if (needs_old(asked, tl_state_at_end(frame, other, &index)))
      return true;
  }
  return false;
}

static const tl_node *closed_form(question *asked) {
  probe(asked);
  if (asked->next == asked->old)
    return initial(asked);
  company others = company_of(asked);
  const tl_node *found = others == ALONE ? last_written(asked) : NULL;
  if (found)
    return found;
  const tl_node *owner = others == IN_A_CYCLE ? NULL : owner_of(asked);
  if (owner)
    return written_by(asked, owner);
  tl_function combiner;
  const tl_node *term = others == ALONE ? tl_contribution(asked->program, asked->next, asked->old,
                                                          asked->type, &combiner)
                                        : NULL;
  if (term && term->type == TL_I64 && combiner == TL_FN_ADD && !(term->axes & asked->counter->axes))
    return progression(asked, term);
  if (term && !asked->count && !steers_another(asked))
    return reduction(asked, combiner, term);
  return recurrence(asked);
}

// The state after the first `count` iterations, one by one.
static const tl_node *unrolled(const question *asked, int64_t count) {
  const tl_loop *loop = asked->loop;
  if (count <= 0)
    return initial(asked);
  const tl_frame *last = tl_iteration(loop, count - 1);
  const tl_node *runs = tl_loop_reaches(loop, last->counter);
  if (tl_node_equals(runs, true))
    return tl_state_at_end(last, asked->state, asked->index);
  const tl_node *before = tl_state_at_start(last, asked->state, asked->index);
  return tl_node_select(asked->program, runs, tl_state_at_end(last, asked->state, asked->index),
                        before);
}

static question ask(const tl_loop *loop, MlirValue state, const tl_index *index) {
  question asked = {loop, loop->evaluator->program, state, index, TL_I64};
  tl_element_type(mlirValueGetType(state), &asked.type);
  return asked;
}

const tl_node *tl_state_at_start(const tl_frame *iteration, MlirValue state,
                                 const tl_index *index) {
  tl_evaluator *evaluator = iteration->loop->evaluator;
  question asked = ask(iteration->loop, state, index);
  for (const tl_probe *open = iteration->probes; open; open = open->next)
    if (mlirValueEqual(open->state, state))
      return tl_placeholder(asked.program, open->key, asked.type, index);
  const void **known = tl_memo_slot(evaluator, iteration, state.ptr, iteration, index);
  if (*known)
    return *known;
  if (!tl_descend(evaluator))
    return tl_node_number(asked.program, asked.type, 0);
  asked.waiting = iteration->probes;
  asked.count = iteration->counter;
  *known = tl_node_is_constant(asked.count) ? unrolled(&asked, asked.count->integer)
                                            : closed_form(&asked);
  tl_ascend(evaluator);
  return *known;
}

// Such a recurrence is only arithmetic, which unrolled stays in registers.
static bool loads_nothing_new(tl_arena *arena, const tl_node *value) {
  if (tl_role_of(value) != TL_ROLE_AFTER)
    return false;
  const tl_node **parts = value->inputs[0]->inputs[0]->inputs;
  tl_nodes nodes = tl_nodes_below(arena, &parts[TL_NEXT], 1);
  TL_EACH (node, nodes)
    if (((*node)->kind == TL_NODE_LOAD || (*node)->reduced) &&
        (*node)->axes & parts[TL_SELF]->inputs[0]->axes)
      return false;
  return true;
}

const tl_node *tl_state_after(const tl_loop *loop, MlirValue state, const tl_index *index) {
  question asked = ask(loop, state, index);
  if (loop->refusal)
    return tl_node_cast(asked.program, loop->refusal, asked.type);
  if (!tl_descend(loop->evaluator))
    return tl_node_number(asked.program, asked.type, 0);
  const tl_node *value =
      loop->most_trips < 2 ? unrolled(&asked, loop->most_trips) : closed_form(&asked);
  if (loop->most_trips >= 2 && loop->most_trips <= TL_MAX_UNROLLED) {
    const tl_refusal *refusal = tl_refusal_in(loop->evaluator, value);
    if (refusal ? refusal->unrolling_helps : loads_nothing_new(asked.program->arena, value))
      value = unrolled(&asked, loop->most_trips);
  }
  tl_ascend(loop->evaluator);
  return value;
}
