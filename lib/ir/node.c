// Leaves, loads and reductions.
#include "ir/node_table.h"
#include "support/integer.h"
#include "support/number.h"

#include <math.h>

int tl_take_axis(tl_program *program, int64_t extent, int64_t source_block, tl_axes avoid) {
  for (int i = 0; i < program->axes.count; i++) {
    const tl_axis *axis = &program->axes.items[i];
    if (axis->extent == extent && axis->source_block == source_block && !(avoid & tl_axis_bit(i)))
      return i;
  }
  if (program->axes.count == TL_MAX_AXES)
    program->is_too_large = true;
  else
    TL_APPEND(program->arena, program->axes, (tl_axis){NULL, extent, source_block});
  return program->axes.count - 1;
}

void tl_integer_limits(tl_dtype type, int64_t *low, int64_t *high) {
  *high = type == TL_I1    ? 1
          : type == TL_I8  ? INT8_MAX
          : type == TL_I16 ? INT16_MAX
          : type == TL_I32 ? INT32_MAX
                           : INT64_MAX;
  *low = type == TL_I1 ? 0 : -*high - 1;
}

const tl_node *tl_node_integer(tl_program *program, int64_t value) {
  return tl_node_intern(program, (tl_node){.type = TL_I64, .low = value, .high = value});
}

const tl_node *tl_node_truth(tl_program *program, bool value) {
  return tl_node_intern(program, (tl_node){.type = TL_I1, .low = value, .high = value});
}

const tl_node *tl_node_number(tl_program *program, tl_dtype type, double value) {
  if (type == TL_I1)
    return tl_node_truth(program, value != 0);
  if (!tl_dtype_is_float(type)) {
    int64_t integer;
    tl_element_set_real(TL_I64, &integer, 0, value);
    return tl_node_integer(program, integer);
  }
  return tl_node_intern(
      program, (tl_node){.type = type, .real = isnan(value) ? NAN : tl_round_real(type, value)});
}

bool tl_node_equals(const tl_node *node, double value) {
  return tl_node_is_constant(node) &&
         (tl_dtype_is_float(node->type) ? node->real : (double)node->integer) == value;
}

const tl_node *tl_node_parameter(tl_program *program, const char *name, tl_dtype type,
                                 double value) {
  return tl_node_intern(
      program, (tl_node){.kind = TL_NODE_PARAMETER, .type = type, .name = name, .real = value});
}

const tl_node *tl_node_unknown(tl_program *program, int64_t key, tl_dtype type, int64_t low,
                               int64_t high, const tl_node *const *inputs, int input_count) {
  bool has_range = !tl_dtype_is_float(type);
  return tl_node_intern(program, (tl_node){.kind = TL_NODE_PARAMETER,
                                           .type = type,
                                           .integer = key,
                                           .low = has_range ? low : 0,
                                           .high = has_range ? high : 0,
                                           .inputs = (const tl_node **)inputs,
                                           .input_count = input_count});
}

const tl_node *tl_node_axis(tl_program *program, int axis) {
  return tl_node_intern(program, (tl_node){.kind = TL_NODE_AXIS,
                                           .type = TL_I64,
                                           .axis = axis,
                                           .high = program->axes.items[axis].extent - 1});
}

void tl_node_suggest_name(const tl_node *node, const char *name) {
  if (!node->name && node->kind != TL_NODE_CONSTANT && node->kind != TL_NODE_PARAMETER)
    ((tl_node *)node)->name = name;
}

const tl_node *tl_node_load(tl_program *program, int storage, const tl_node *offset,
                            const tl_node *predicate, const tl_node *fill) {
  tl_dtype element = program->storages.items[storage].type;
  if (tl_node_equals(predicate, false))
    return fill;
  if (tl_node_equals(predicate, true))
    fill = tl_node_number(program, element, 0);
  tl_node node = {.kind = TL_NODE_LOAD,
                  .type = tl_node_type(element),
                  .storage = storage,
                  .inputs = (const tl_node *[]){offset, predicate, fill},
                  .input_count = 3};
  if (!tl_dtype_is_float(element)) {
    tl_integer_limits(element, &node.low, &node.high);
    node.low = tl_min(node.low, fill->low);
    node.high = tl_max(node.high, fill->high);
  }
  return tl_node_intern(program, node);
}

bool tl_is_combiner(tl_function function) {
  return function == TL_FN_ADD || function == TL_FN_MIN || function == TL_FN_MAX;
}

const tl_node *tl_node_identity(tl_program *program, tl_function combiner, tl_dtype type) {
  if (type == TL_I1)
    return tl_node_truth(program, combiner == TL_FN_MIN);
  return tl_node_number(program, type,
                        combiner == TL_FN_ADD   ? 0
                        : combiner == TL_FN_MIN ? INFINITY
                                                : -INFINITY);
}

static int64_t points_of(const tl_program *program, tl_axes axes) {
  int64_t points = 1;
  TL_EACH_AXIS (axis, axes)
    points = tl_multiply(points, program->axes.items[axis].extent);
  return points;
}

static const tl_node *intern_reduce(tl_program *program, tl_function combiner, const tl_node *a,
                                    tl_axes reduced) {
  tl_node node = {.kind = TL_NODE_REDUCE,
                  .type = a->type,
                  .function = combiner,
                  .reduced = reduced,
                  .inputs = &a,
                  .input_count = 1};
  int64_t count = combiner == TL_FN_ADD ? points_of(program, reduced) : 1;
  if (__builtin_mul_overflow(a->low, count, &node.low) ||
      __builtin_mul_overflow(a->high, count, &node.high))
    tl_integer_limits(TL_I64, &node.low, &node.high);
  return tl_node_intern(program, node);
}

const tl_node *tl_node_reduce(tl_program *program, tl_function combiner, const tl_node *a,
                              tl_axes reduced) {
  tl_axes idle = reduced & ~a->axes;
  if (idle) {
    const tl_node *once = tl_node_reduce(program, combiner, a, reduced & ~idle);
    if (combiner != TL_FN_ADD)
      return once;
    // The count may be more than a narrow float holds exactly.
    tl_dtype wide = tl_dtype_is_float(a->type) && a->type != TL_FP64 ? TL_FP32 : a->type;
    const tl_node *count = tl_node_number(program, wide, (double)points_of(program, idle));
    return tl_node_cast(
        program, tl_node_binary(program, TL_FN_MUL, tl_node_cast(program, once, wide), count),
        a->type);
  }
  if (!reduced)
    return a;
  if (a->kind == TL_NODE_REDUCE && a->function == combiner)
    return intern_reduce(program, combiner, a->inputs[0], reduced | a->reduced);
  if (a->kind == TL_NODE_CONTRACT && combiner == TL_FN_ADD) {
    tl_axes shared = reduced & a->inputs[0]->axes & a->inputs[1]->axes;
    if (shared)
      return tl_node_reduce(
          program, combiner,
          tl_node_contract(program, a->type, a->inputs[0], a->inputs[1], a->reduced | shared),
          reduced & ~shared);
  }
  return intern_reduce(program, combiner, a, reduced);
}

const tl_node *tl_node_contract(tl_program *program, tl_dtype type, const tl_node *a,
                                const tl_node *b, tl_axes reduced) {
  tl_axes shared = reduced & a->axes & b->axes;
  const tl_node *sum;
  if (shared) {
    tl_node node = {.kind = TL_NODE_CONTRACT,
                    .type = type,
                    .reduced = shared,
                    .inputs = (const tl_node *[]){a, b},
                    .input_count = 2};
    if (!tl_dtype_is_float(type)) {
      const tl_node *bound =
          intern_reduce(program, TL_FN_ADD, tl_node_binary(program, TL_FN_MUL, a, b), shared);
      node.low = bound->low;
      node.high = bound->high;
    }
    sum = tl_node_intern(program, node);
  } else {
    sum = tl_node_binary(program, TL_FN_MUL, tl_node_cast(program, a, type),
                         tl_node_cast(program, b, type));
  }
  return tl_node_reduce(program, TL_FN_ADD, sum, reduced & ~shared);
}

const tl_node *tl_node_state(tl_program *program, int64_t key, const tl_node *first, int axis,
                             tl_axes axes) {
  const tl_node *inputs[1 + TL_MAX_AXES] = {first, tl_node_axis(program, axis)};
  int count = 2;
  TL_EACH_AXIS (other, (axes | first->axes) & ~tl_axis_bit(axis))
    inputs[count++] = tl_node_axis(program, other);
  return tl_node_intern(program, (tl_node){.kind = TL_NODE_STATE,
                                           .type = first->type,
                                           .axis = axis,
                                           .integer = key,
                                           .high = first->type == TL_I1,
                                           .inputs = inputs,
                                           .input_count = count});
}

const tl_node *tl_node_final(tl_program *program, const tl_node *state) {
  return tl_node_intern(program, (tl_node){.kind = TL_NODE_FINAL,
                                           .type = state->type,
                                           .axis = state->axis,
                                           .high = state->high,
                                           .inputs = &state,
                                           .input_count = 1});
}

const tl_node *tl_node_remake(tl_program *program, const tl_node *node,
                              const tl_node *const *inputs, tl_axes reduced) {
  switch (node->kind) {
  case TL_NODE_CONSTANT:
  case TL_NODE_PARAMETER: {
    tl_node leaf = *node;
    leaf.inputs = (const tl_node **)inputs;
    leaf.reduced = reduced;
    return tl_node_intern(program, leaf);
  }
  case TL_NODE_AXIS: return tl_node_axis(program, node->axis);
  case TL_NODE_LINEAR:
    return tl_node_linear(program, node->integer, inputs, node->coefficients, node->input_count);
  case TL_NODE_MAP: return tl_node_map(program, node->function, node->type, inputs);
  case TL_NODE_LOAD:
    return tl_node_load(program, node->storage, inputs[TL_OFFSET], inputs[TL_PREDICATE],
                        inputs[TL_FILL]);
  case TL_NODE_REDUCE: return tl_node_reduce(program, node->function, inputs[0], reduced);
  case TL_NODE_STATE: {
    tl_axes axes = 0;
    for (int i = 2; i < node->input_count; i++)
      axes |= inputs[i]->axes;
    return tl_node_state(program, node->integer, inputs[0], inputs[1]->axis, axes);
  }
  case TL_NODE_FINAL: return tl_node_final(program, inputs[0]);
  default: return tl_node_contract(program, node->type, inputs[0], inputs[1], reduced);
  }
}
