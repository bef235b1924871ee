// A tile program's loads see the storages as they were at the launch, and its stores have no order.
// This makes sure that one program of the grid cannot tell. Different programs have no order in the
// source either.
#include "frontend/effects.h"
#include "frontend/integers.h"
#include "frontend/loop.h"
#include "ir/points.h"
#include "ir/rewrite.h"
#include "support/integer.h"

enum { MOST_SCATTERED_PAIRS = 1 << 24 };

static tl_axes grid_axes(const tl_evaluator *evaluator) {
  const tl_node *const *ids = evaluator->program_ids;
  return ids[0]->axes | ids[1]->axes | ids[2]->axes;
}

// The axes of the loops around both.
static tl_axes common_loops(const tl_evaluator *evaluator, const tl_effect *a, const tl_effect *b) {
  for (const tl_frame *outer = a->frame; outer; outer = outer->parent)
    for (const tl_frame *other = b->frame; other; other = other->parent)
      if (outer == other)
        return outer->axes & ~grid_axes(evaluator);
  return 0;
}

static bool implies(tl_program *program, const tl_node *a, const tl_node *b) {
  return tl_node_binary(program, TL_FN_AND, a, b) == a;
}

static bool check_load_against(tl_evaluator *evaluator, const tl_effect *load, tl_effect *store,
                               bool is_source) {
  tl_program *program = evaluator->program;
  if (is_source) {
    store->is_in_place |= common_loops(evaluator, load, store) != 0;
    return true;
  }
  bool is_first = load < store && !store->is_atomic;
  if (is_first && !common_loops(evaluator, load, store))
    return true;
  // Later it is checked that no two iterations store to one address.
  if (is_first && load->store.offset == store->store.offset &&
      implies(program, load->store.predicate, store->store.predicate) &&
      !tl_depends_on_data(program->arena, store->store.offset))
    return store->is_in_place = true;
  if (is_first && tl_meet_point_for_point(program, &load->store, &store->store))
    return store->is_in_place = true;
  if (tl_are_apart(program, &load->store, &store->store,
                   store->is_atomic ? 0 : grid_axes(evaluator)))
    return true;
  return TL_FAIL(evaluator->job, load->store.location,
                 "this load may see what line %d stores to '%s'; keep the value in a variable, or "
                 "store to another tensor",
                 store->store.location.line, program->storages.items[store->store.storage].name);
}

// The number of an iteration among all those of the loops around it.
static const tl_node *turn_of(tl_program *program, const tl_frame *frame) {
  if (!frame)
    return tl_node_integer(program, 0);
  const tl_node *outer = turn_of(program, frame->parent);
  if (!frame->counter || frame->counter->kind != TL_NODE_AXIS)
    return outer;
  return tl_node_add_scaled(program, frame->counter, outer, frame->counter->high + 1);
}

// The axes along which two points of a scatter may meet. Those that only move within one step of
// the loaded part cannot.
static tl_axes meeting_axes(tl_program *program, const tl_store *store) {
  tl_sum sum = tl_sum_of(&store->offset);
  const tl_node *within = tl_node_integer(program, 0);
  tl_axes loaded = 0;
  int64_t step = 0;
  for (int i = 0; i < sum.count; i++)
    if (tl_depends_on_data(program->arena, sum.terms[i])) {
      loaded |= sum.terms[i]->axes;
      step = tl_gcd(step, sum.coefficients[i]);
    } else {
      within = tl_node_add_scaled(program, within, sum.terms[i], sum.coefficients[i]);
    }
  tl_store row = {store->storage, within, tl_node_truth(program, true)};
  bool is_apart = within->low >= 0 && within->high < step && tl_is_one_to_one(program, &row);
  return is_apart ? loaded : store->offset->axes | store->predicate->axes;
}

// Masks off the points of a store that a later iteration writes again; false if there are too many
// pairs of points to compare.
static bool keep_last_writes(tl_evaluator *evaluator, tl_effect *effect) {
  tl_program *program = evaluator->program;
  tl_store *store = &effect->store;
  program->here = store->location;
  const tl_node *turn = turn_of(program, effect->frame);
  tl_axes meeting = (meeting_axes(program, store) | turn->axes) & ~grid_axes(evaluator), others = 0;
  tl_substitution other = {0};
  int64_t pairs = 1;
  TL_EACH_AXIS (axis, meeting) {
    tl_axis own = program->axes.items[axis];
    other.of[axis] = tl_node_axis(
        program, tl_take_axis(program, own.extent, own.source_block, effect->domain | others));
    others |= other.of[axis]->axes;
    pairs = tl_multiply(pairs, tl_multiply(own.extent, own.extent));
  }
  const tl_node *again =
      tl_node_binary(program, TL_FN_AND,
                     tl_node_binary(program, TL_FN_LT, turn, tl_substitute(program, turn, &other)),
                     tl_node_binary(program, TL_FN_EQ, store->offset,
                                    tl_substitute(program, store->offset, &other)));
  tl_nodes conjuncts = tl_conjuncts(program->arena, store->predicate);
  TL_EACH (conjunct, conjuncts)
    if ((*conjunct)->axes & meeting)
      again = tl_node_binary(program, TL_FN_AND, again, tl_substitute(program, *conjunct, &other));
  const tl_node *is_last =
      tl_node_unary(program, TL_FN_NOT, tl_node_reduce(program, TL_FN_MAX, again, others));
  store->predicate = tl_node_binary(program, TL_FN_AND, store->predicate, is_last);
  return pairs <= MOST_SCATTERED_PAIRS;
}

// Turns an atomic into a store that adds; false unless it is a sum of floats, alone on its storage.
static bool make_adding(const tl_evaluator *evaluator, const tl_effects *effects,
                        tl_effect *atomic) {
  TL_EACH (other, *effects)
    if (other != atomic && other->store.storage == atomic->store.storage)
      return false;
  atomic->store.adds =
      evaluator->stores_may_add && atomic->combiner == TL_FN_ADD &&
      tl_dtype_is_float(evaluator->program->storages.items[atomic->store.storage].type);
  atomic->is_atomic = !atomic->store.adds;
  return atomic->store.adds;
}

// Which of two iterations writes last matters if both load the same address to write to.
static bool order_scatter(tl_evaluator *evaluator, const tl_effects *effects, tl_effect *effect) {
  tl_axes loops = effect->frame->axes & ~grid_axes(evaluator);
  tl_sum sum = tl_sum_of(&effect->store.offset);
  for (int i = 0; i < sum.count; i++)
    if (sum.terms[i]->axes & (effect->is_atomic ? ~(tl_axes)0 : loops) &&
        tl_depends_on_data(evaluator->arena, sum.terms[i]))
      return (effect->is_atomic ? make_adding(evaluator, effects, effect)
                                : keep_last_writes(evaluator, effect)) ||
             TL_FAIL(evaluator->job, effect->store.location,
                     effect->is_atomic
                         ? "tt.atomic_rmw at loaded addresses is not supported; write it as a sum "
                           "under a mask that compares the addresses"
                         : "a tt.store in a loop this long cannot go to addresses that each "
                           "iteration loads; make the loop a dimension of the grid");
  return true;
}

static bool joins(tl_program *program, tl_effect *earlier, const tl_effect *later) {
  tl_store *first = &earlier->store;
  const tl_store *second = &later->store;
  if (earlier->is_atomic || later->is_atomic || first->storage != second->storage ||
      first->offset != second->offset)
    return false;
  first->value = tl_node_select(program, second->predicate, second->value, first->value);
  first->predicate = tl_node_binary(program, TL_FN_OR, first->predicate, second->predicate);
  first->location = second->location;
  earlier->is_in_place |= later->is_in_place;
  earlier->domain |= later->domain;
  return true;
}

bool tl_order_effects(tl_evaluator *evaluator, tl_effects *effects) {
  tl_effects stores = {0};
  TL_EACH (store, *effects) {
    if (store->is_load || tl_node_equals(store->store.predicate, false))
      continue;
    TL_EACH (load, *effects)
      if (load->is_load && load->store.storage == store->store.storage &&
          !check_load_against(evaluator, load, store,
                              load->has_source && &effects->items[load->source] == store))
        return false;
    if (!order_scatter(evaluator, effects, store))
      return false;
    bool is_joined = false;
    TL_EACH (earlier, stores)
      is_joined = is_joined || joins(evaluator->program, earlier, store);
    if (!is_joined)
      TL_APPEND(evaluator->arena, stores, *store);
  }
  *effects = stores;
  return true;
}
