// The operations in which an element of the result depends on many.
#include "frontend/combiner.h"
#include "frontend/integers.h"
#include "frontend/reduction.h"
#include "frontend/stablehlo/rules.h"

typedef const tl_node *value;

// One of the points that an element combines.
typedef struct {
  const tl_site *site;
  tl_axes taken, reduced;
  value exists;
} point;

static point start_point(const tl_site *site) {
  return (point){site, site->frame->axes | tl_index_axes(site->index), 0,
                 tl_node_truth(site->program, true)};
}

static value add_lane(point *at, int64_t extent) {
  value lane = tl_new_lane(at->site->program, extent, &at->taken);
  at->reduced |= lane->axes;
  at->exists = extent ? at->exists : tl_node_truth(at->site->program, false);
  return lane;
}

// Floats are summed in at least fp32.
static tl_dtype sum_type(tl_dtype type) {
  return tl_dtype_is_float(type) && type != TL_FP64 ? TL_FP32 : tl_node_type(type);
}

static value finished(const tl_site *site, value total) {
  return tl_wrap(site->program, tl_node_cast(site->program, total, site->type), site->type);
}

static value product_sum(const point *at, const tl_hlo_op *op, const tl_index indices[2]) {
  const tl_site *site = at->site;
  tl_program *program = site->program;
  tl_dtype type = site->type == TL_I1 ? TL_I64 : sum_type(site->type);
  value factors[2];
  for (int side = 0; side < 2; side++) {
    factors[side] = tl_hlo_number(site, op, side, &indices[side]);
    if (!tl_dtype_is_float(factors[side]->type) || !tl_dtype_is_float(type))
      factors[side] = tl_node_cast(program, factors[side], type);
  }
  factors[0] =
      tl_node_select(program, at->exists, factors[0], tl_node_number(program, factors[0]->type, 0));
  return finished(site, tl_node_contract(program, type, factors[0], factors[1], at->reduced));
}

const tl_node *tl_hlo_dot(const tl_site *site, const tl_hlo_op *op) {
  point at = start_point(site);
  tl_index indices[2] = {{op->operands[0].shape.count}, {op->operands[1].shape.count}};
  for (int i = 0; i < op->contracts->count; i++)
    indices[0].at[op->contracts[0].at[i]] = indices[1].at[op->contracts[1].at[i]] =
        add_lane(&at, op->operands->shape.at[op->contracts[0].at[i]]);
  for (int side = 0, next = op->batches->count; side < 2; side++) {
    for (int i = 0; i < op->batches->count; i++)
      indices[side].at[op->batches[side].at[i]] = site->index->at[i];
    for (int d = 0; d < indices[side].rank; d++)
      if (!indices[side].at[d])
        indices[side].at[d] = site->index->at[next++];
  }
  return product_sum(&at, op, indices);
}

static value under_window(point *at, const tl_hlo_window *window, int64_t extent, value place,
                          value lane) {
  tl_program *program = at->site->program;
  lane = window->is_reversed ? tl_node_affine(program, lane, -1, window->size - 1) : lane;
  value position = tl_node_linear(program, 0, (value[]){place, lane},
                                  (int64_t[]){window->stride, window->dilation}, 2);
  return tl_hlo_unpadded(program, window, extent, position, &at->exists);
}

const tl_node *tl_hlo_convolution(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  const tl_hlo_roles *input = &op->roles[0], *kernel = &op->roles[1], *output = &op->roles[2];
  const int64_t *kernel_shape = op->operands[1].shape.at, *shape = op->results->shape.at;
  point at = start_point(site);
  tl_index indices[2] = {{site->index->rank}, {site->index->rank}};
  for (int d = 0; d < site->index->rank - 2; d++) {
    value lane = indices[1].at[kernel->spatial[d]] = add_lane(&at, op->windows[d].size);
    indices[0].at[input->spatial[d]] =
        under_window(&at, &op->windows[d], op->operands->shape.at[input->spatial[d]],
                     site->index->at[output->spatial[d]], lane);
  }
  value feature = indices[1].at[kernel->batch] = site->index->at[output->feature];
  value lane = indices[1].at[kernel->feature] = add_lane(&at, kernel_shape[kernel->feature]);
  int64_t per_group = shape[output->feature] / (op->feature_groups * op->batch_groups);
  value group = tl_node_binary(program, TL_FN_DIV, feature, tl_node_integer(program, per_group));
  indices[0].at[input->feature] = tl_node_add_scaled(
      program, lane, group, op->feature_groups > 1 ? kernel_shape[kernel->feature] : 0);
  indices[0].at[input->batch] = tl_node_add_scaled(program, site->index->at[output->batch], group,
                                                   op->batch_groups > 1 ? shape[output->batch] : 0);
  return product_sum(&at, op, indices);
}

// A window as long as its input, as in a cumulative sum, becomes a mask on the whole input.
static tl_index window_index(point *at, const tl_hlo_op *op) {
  tl_program *program = at->site->program;
  tl_index index = *at->site->index;
  for (int d = 0; d < index.rank; d++) {
    const tl_hlo_window *window = &op->windows[d];
    int64_t extent = op->operands->shape.at[d];
    if (window->size < extent || window->dilation > 1 || window->spacing > 1) {
      index.at[d] = under_window(at, window, extent, index.at[d], add_lane(at, window->size));
      continue;
    }
    value start = tl_node_affine(program, index.at[d], window->stride, -window->low);
    index.at[d] = add_lane(at, extent);
    tl_hlo_bound(program, tl_node_add_scaled(program, index.at[d], start, -1), window->size,
                 &at->exists);
  }
  return index;
}

static tl_index reduced_index(point *at, const tl_hlo_op *op) {
  tl_index index = {op->operands->shape.count};
  for (int d = 0, next = 0; d < index.rank; d++)
    index.at[d] = tl_hlo_lists(&op->dimensions, d) ? add_lane(at, op->operands->shape.at[d])
                                                   : at->site->index->at[next++];
  return index;
}

static value reduce_existing(const point *at, tl_function function, value term) {
  tl_program *program = at->site->program;
  value identity = tl_node_identity(program, function, term->type);
  if (term->type == TL_I64 && function != TL_FN_ADD) {
    int64_t low, high;
    tl_integer_limits(at->site->type, &low, &high);
    identity = tl_node_integer(program, function == TL_FN_MIN ? high : low);
  }
  term = tl_node_select(program, at->exists, term, identity);
  term = function == TL_FN_ADD ? tl_node_cast(program, term, sum_type(term->type)) : term;
  return tl_node_reduce(program, function, term, at->reduced);
}

// The exponential of a sum of logarithms, negated for an odd number of negative factors.
static value product_of(const point *at, value factor) {
  tl_program *program = at->site->program;
  tl_dtype type = sum_type(factor->type);
  factor = tl_node_cast(program, factor, type);
  value zero = tl_node_number(program, type, 0), half = tl_node_number(program, type, 0.5);
  value logarithm = tl_node_unary(program, TL_FN_LOG, tl_node_unary(program, TL_FN_ABS, factor));
  value size = tl_node_unary(program, TL_FN_EXP, reduce_existing(at, TL_FN_ADD, logarithm));
  value pairs = reduce_existing(
      at, TL_FN_ADD,
      tl_node_select(program, tl_node_binary(program, TL_FN_LT, factor, zero), half, zero));
  value is_odd =
      tl_node_binary(program, TL_FN_LT, tl_node_unary(program, TL_FN_FLOOR, pairs), pairs);
  return tl_node_select(program, is_odd, tl_node_unary(program, TL_FN_NEG, size), size);
}

// `initial` combined with the term at every point; NULL unless the region adds, multiplies floats,
// or takes a minimum or a maximum.
static value combine_simply(const point *at, tl_combiner *region, value initial, value term) {
  const tl_site *site = at->site;
  tl_program *program = site->program;
  value left = region->states[site->result], right = region->states[region->count + site->result];
  tl_function function = TL_FN_MUL;
  value total = NULL;
  if (tl_dtype_is_float(site->type) && tl_combined(region, region->states, site->result) ==
                                           tl_node_binary(program, TL_FN_MUL, left, right))
    total = product_of(at, term);
  else if (tl_combiner_function(region, &function))
    total = reduce_existing(at, function, term);
  return total ? finished(site, tl_node_binary(program, function, total,
                                               tl_node_cast(program, initial, total->type)))
               : NULL;
}

static value extreme_pair(const point *at, tl_combiner *region, tl_function extremum,
                          const value *initial, const value *terms) {
  const tl_site *site = at->site;
  tl_program *program = site->program;
  value best = reduce_existing(at, extremum, terms[0]);
  value is_best = tl_node_binary(program, TL_FN_AND, at->exists,
                                 tl_node_binary(program, TL_FN_EQ, terms[0], best));
  value *pairs = TL_NEW_ARRAY(program->arena, value, 4);
  pairs[0] = initial[0];
  pairs[1] = initial[1];
  pairs[2] = best;
  pairs[3] = tl_first_position(program, is_best, terms[1], at->reduced);
  // The first pair cannot win with the worst of values, except where the first position does too.
  bool is_neutral = tl_node_binary(program, extremum, best, initial[0]) == best &&
                    tl_node_equals(initial[1], (double)terms[1]->low) &&
                    tl_node_equals(at->exists, true);
  return is_neutral ? pairs[2 + site->result] : tl_combined(region, pairs, site->result);
}

// Any region, applied to a few points in turn.
static value unrolled(const point *at, tl_combiner *region, const value *initial,
                      const value *terms) {
  enum { MOST_POINTS = 64 };
  tl_program *program = at->site->program;
  int64_t points = 1;
  TL_EACH_AXIS (axis, at->reduced)
    points *= points > MOST_POINTS ? 1 : program->axes.items[axis].extent;
  if (points > MOST_POINTS)
    return tl_refuse(at->site,
                     "a reduction of more than %d elements must combine by sum, product of floats, "
                     "min, max, any, all, argmin or argmax",
                     MOST_POINTS);
  const value *totals = initial;
  for (int64_t i = 0; i < points; i++) {
    tl_substitution one = {0};
    int64_t rest = i;
    TL_EACH_AXIS (axis, at->reduced) {
      one.of[axis] = tl_node_integer(program, rest % program->axes.items[axis].extent);
      rest /= program->axes.items[axis].extent;
    }
    value *arguments = TL_NEW_ARRAY(program->arena, value, 3 * region->count);
    for (int j = 0; j < region->count; j++) {
      arguments[j] = totals[j];
      arguments[region->count + j] = tl_substitute(program, terms[j], &one);
    }
    value *next = arguments + 2 * region->count;
    for (int j = 0; j < region->count; j++)
      next[j] = tl_node_select(program, tl_substitute(program, at->exists, &one),
                               tl_combined(region, arguments, j), totals[j]);
    totals = next;
  }
  return totals[at->site->result];
}

const tl_node *tl_hlo_reduce(const tl_site *site, const tl_hlo_op *op) {
  tl_combiner region;
  if (!tl_combiner_of(site, op->result_count, &region))
    return tl_refuse(site, "a reduction may have at most %d results", TL_MAX_COMBINED);
  point at = start_point(site);
  tl_index index = op->kind == TL_HLO_REDUCE ? reduced_index(&at, op) : window_index(&at, op);
  value *initial = TL_NEW_ARRAY(site->program->arena, value, 2 * region.count);
  value *terms = initial + region.count;
  for (int i = 0; i < region.count; i++) {
    initial[i] = tl_hlo_converted(site, op, region.count + i, TL_SCALAR, region.types[i]);
    terms[i] = tl_hlo_converted(site, op, i, &index, region.types[i]);
  }
  value total = combine_simply(&at, &region, initial[site->result], terms[site->result]);
  tl_function extremum;
  return total ? total
         : tl_combiner_finds_extreme(&region, &extremum)
             ? extreme_pair(&at, &region, extremum, initial, terms)
             : unrolled(&at, &region, initial, terms);
}

// The update that the indices at `starts` would put at the site's index, if `exists`.
static value update_at(point *at, const tl_hlo_op *op, const tl_index *starts) {
  const tl_site *site = at->site;
  const tl_hlo_indexing *x = &op->indexing;
  tl_index within = *site->index, index = {op->operands[2].shape.count};
  for (int d = 0; d < within.rank; d++) {
    within.at[d] =
        tl_node_add_scaled(site->program, within.at[d], tl_hlo_start(site, op, *starts, d), -1);
    if (!tl_hlo_lists(&x->batches[0], d))
      tl_hlo_bound(site->program, within.at[d], x->sizes.at[d], &at->exists);
  }
  for (int i = 0; i < x->windows.count; i++)
    index.at[x->windows.at[i]] = within.at[x->sliced.at[i]];
  for (int d = 0, next = 0; d < index.rank; d++)
    if (!index.at[d]) {
      next += next == x->component_dimension;
      index.at[d] = starts->at[next++];
    }
  return tl_operand_at(site, 2, &index);
}

// The update at the last of the points that exist, or else `older`.
static value last_update(const point *at, value update, value older) {
  tl_program *program = at->site->program;
  if (!at->reduced)
    return tl_node_select(program, at->exists, update, older);
  value number = tl_node_integer(program, 0), none = tl_node_integer(program, -1);
  TL_EACH_AXIS (axis, at->reduced)
    number = tl_node_add_scaled(program, tl_node_axis(program, axis), number,
                                program->axes.items[axis].extent);
  value last = tl_node_reduce(program, TL_FN_MAX, tl_node_select(program, at->exists, number, none),
                              at->reduced);
  value rest = tl_node_binary(program, TL_FN_MAX, last, tl_node_integer(program, 0));
  tl_substitution chosen = {0};
  for (int axis = TL_MAX_AXES - 1; axis >= 0; axis--)
    if (at->reduced & tl_axis_bit(axis)) {
      value extent = tl_node_integer(program, program->axes.items[axis].extent);
      chosen.of[axis] = tl_node_binary(program, TL_FN_REM, rest, extent);
      rest = tl_node_binary(program, TL_FN_DIV, rest, extent);
    }
  return tl_node_select(program, tl_node_binary(program, TL_FN_LT, none, last),
                        tl_substitute(program, update, &chosen), older);
}

// Each element looks through all the indices.
const tl_node *tl_hlo_scatter(const tl_site *site, const tl_hlo_op *op) {
  const tl_hlo_indexing *x = &op->indexing;
  point at = start_point(site);
  tl_index starts = {op->operands[1].shape.count};
  for (int i = 0; i < x->batches[0].count; i++)
    starts.at[x->batches[1].at[i]] = site->index->at[x->batches[0].at[i]];
  for (int d = 0; d < starts.rank; d++)
    if (!starts.at[d] && d != x->component_dimension)
      starts.at[d] = add_lane(&at, op->operands[1].shape.at[d]);
  value older = tl_operand(site, 0), update = update_at(&at, op, &starts);
  tl_combiner region;
  tl_combiner_of(site, 1, &region);
  if (tl_combined(&region, region.states, 0) == region.states[1])
    return last_update(&at, update, older);
  value total = combine_simply(&at, &region, older, update);
  return total ? total : unrolled(&at, &region, &older, &update);
}

static value precedes(const tl_site *site, const tl_hlo_op *op, value a, value b) {
  value *arguments = TL_NEW_ARRAY(site->program->arena, value, 2 * op->operand_count);
  for (int i = 0; i < 2 * op->operand_count; i++) {
    tl_index index = *site->index;
    index.at[op->dimensions.at[0]] = i % 2 ? b : a;
    arguments[i] = op->kind == TL_HLO_TOP_K ? tl_hlo_number(site, op, 0, &index)
                                            : tl_operand_at(site, i / 2, &index);
  }
  if (op->kind == TL_HLO_TOP_K)
    return tl_node_binary(site->program, TL_FN_LT, arguments[1], arguments[0]);
  return tl_combined(&(tl_combiner){site, .types = {TL_I1}}, arguments, 0);
}

// An element's place is the number of those that go before it.
const tl_node *tl_hlo_sort(const tl_site *site, const tl_hlo_op *op) {
  tl_program *program = site->program;
  int64_t along = op->dimensions.at[0];
  point at = start_point(site);
  value own = add_lane(&at, op->operands->shape.at[along]);
  value other = add_lane(&at, op->operands->shape.at[along]);
  value stays_before =
      tl_node_binary(program, TL_FN_AND, tl_node_binary(program, TL_FN_LT, other, own),
                     tl_node_unary(program, TL_FN_NOT, precedes(site, op, own, other)));
  value is_before = tl_node_binary(program, TL_FN_OR, precedes(site, op, other, own), stays_before);
  value place =
      tl_node_reduce(program, TL_FN_ADD, tl_node_cast(program, is_before, TL_I64), other->axes);
  tl_index index = *site->index;
  index.at[along] = tl_first_position(
      program, tl_node_binary(program, TL_FN_EQ, place, index.at[along]), own, own->axes);
  return site->result < op->operand_count ? tl_operand_at(site, site->result, &index)
                                          : index.at[along];
}
