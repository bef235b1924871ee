// StableHLO's operations on whole tensors. Sums of floats are kept in double precision.
#include "reference/hlo.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

typedef tl_hlo_list shape, position;

// Steps through a shape in row-major order.
static bool advance(position *at, const shape *within) {
  for (int d = within->count - 1; d >= 0; at->at[d--] = 0)
    if (++at->at[d] < within->at[d])
      return true;
  return false;
}
// NOLINTBEGIN(bugprone-macro-parentheses): `at` is a declarator.
#define EACH_POSITION(at, within)                                                                  \
  for (position at = {(within)->count}, *at##_more = tl_hlo_elements(within) ? &at : NULL;         \
       at##_more; at##_more = advance(&at, within) ? &at : NULL)
// NOLINTEND(bugprone-macro-parentheses)

// NULL outside the tensor.
static tl_ref_element *element_at(const tl_ref_tensor *tensor, const position *at) {
  int64_t offset = 0;
  for (int d = 0; d < tensor->type.shape.count; d++) {
    if (at->at[d] < 0 || at->at[d] >= tensor->type.shape.at[d])
      return NULL;
    offset = offset * tensor->type.shape.at[d] + at->at[d];
  }
  return tensor->elements + offset;
}

static int64_t clamp(int64_t start, int64_t last) {
  return tl_min(tl_max(start, 0), last);
}

// -1 in the padding between elements.
static int64_t unpadded(const tl_hlo_window *window, int64_t place, int64_t lane) {
  int64_t spread = place * window->stride + lane * window->dilation - window->low;
  return spread % window->spacing ? -1 : spread / window->spacing;
}

// The operand's position for one of a gather's result or of a scatter's updates.
static position indexed(const tl_ref_task *step, const position *at) {
  const tl_hlo_indexing *x = &step->op->indexing;
  const shape *operand = &step->op->operands->shape;
  position in_indices = {0}, source = {operand->count};
  for (int d = 0; d < at->count; d++)
    if (!tl_hlo_lists(&x->windows, d)) {
      in_indices.count += in_indices.count == x->component_dimension;
      in_indices.at[in_indices.count++] = at->at[d];
    }
  for (int i = 0; i < x->started.count; i++) {
    in_indices.at[x->component_dimension] = i;
    int64_t d = x->started.at[i], start = element_at(step->operands[1], &in_indices)->integer;
    source.at[d] =
        step->op->kind == TL_HLO_GATHER ? clamp(start, operand->at[d] - x->sizes.at[d]) : start;
  }
  for (int i = 0; i < x->batches[0].count; i++)
    source.at[x->batches[0].at[i]] = in_indices.at[x->batches[1].at[i]];
  for (int i = 0; i < x->windows.count; i++)
    source.at[x->sliced.at[i]] = tl_add(source.at[x->sliced.at[i]], at->at[x->windows.at[i]]);
  return source;
}

static int64_t dynamic_start(const tl_ref_task *step, const shape *part, int d) {
  int64_t start = step->operands[step->op->operand_count - part->count + d]->elements->integer;
  return clamp(start, step->op->operands->shape.at[d] - part->at[d]);
}

static int64_t source_along(const tl_ref_task *step, const position *at, int d) {
  const tl_hlo_op *op = step->op;
  switch (op->kind) {
  case TL_HLO_BROADCAST: return op->operands->shape.at[d] > 1 ? at->at[op->dimensions.at[d]] : 0;
  case TL_HLO_SLICE: return op->starts.at[d] + at->at[d] * op->steps.at[d];
  case TL_HLO_DYNAMIC_SLICE: return at->at[d] + dynamic_start(step, &op->results->shape, d);
  case TL_HLO_UPDATE_SLICE: return at->at[d] - dynamic_start(step, &op->operands[1].shape, d);
  case TL_HLO_PAD: return unpadded(&op->windows[d], at->at[d], 0);
  default: return at->at[d];
  }
}

static tl_ref_element moved(const tl_ref_task *step, const position *at) {
  const tl_hlo_op *op = step->op;
  position source = op->kind == TL_HLO_GATHER ? indexed(step, at) : *at;
  for (int d = 0; d < op->operands->shape.count && op->kind != TL_HLO_GATHER; d++)
    source.at[d] = source_along(step, at, d);
  const tl_ref_element *found =
      element_at(step->operands[op->kind == TL_HLO_UPDATE_SLICE], &source);
  for (int i = 1; !found && op->kind == TL_HLO_CONCATENATE; i++) {
    source.at[op->dimensions.at[0]] -= op->operands[i - 1].shape.at[op->dimensions.at[0]];
    found = element_at(step->operands[i], &source);
  }
  return found ? *found : *element_at(step->operands[op->kind == TL_HLO_PAD], at);
}

typedef struct {
  const tl_hlo_op *op;
  tl_hlo_type type;
  tl_ref_element total;
} sum;

static sum start_sum(const tl_hlo_op *op) {
  return (sum){op, {tl_dtype_is_float(op->results->type) ? TL_FP64 : TL_I64}};
}

// Adds the products along one dimension of each factor.
static void add_products(sum *s, const tl_ref_task *step, const position at[2],
                         const int64_t along[2], int64_t count) {
  const tl_ref_element *factors[2];
  int64_t strides[2] = {1, 1};
  for (int side = 0; side < 2; side++) {
    factors[side] = element_at(step->operands[side], &at[side]);
    for (int64_t d = along[side] + 1; d < at[side].count; d++)
      strides[side] *= s->op->operands[side].shape.at[d];
  }
  bool converts = !tl_dtype_is_float(s->op->operands[0].type) ||
                  !tl_dtype_is_float(s->op->operands[1].type) || s->type.type != TL_FP64;
  for (int64_t i = 0; i < count && factors[0] && factors[1]; i++) {
    tl_ref_element a = factors[0][i * strides[0]], b = factors[1][i * strides[1]];
    if (converts) {
      a = tl_ref_convert(a, &s->op->operands[0], &s->type);
      b = tl_ref_convert(b, &s->op->operands[1], &s->type);
    }
    if (s->type.type == TL_FP64)
      s->total.real += a.real * b.real;
    else
      s->total.integer = (int64_t)(s->total.integer + (uint64_t)a.integer * b.integer);
  }
}

static tl_ref_element dot(const tl_ref_task *step, const position *at) {
  const tl_hlo_op *op = step->op;
  position sides[2] = {{op->operands[0].shape.count}, {op->operands[1].shape.count}};
  for (int side = 0, next = op->batches->count; side < 2; side++) {
    for (int i = 0; i < op->batches->count; i++)
      sides[side].at[op->batches[side].at[i]] = at->at[i];
    for (int d = 0; d < sides[side].count; d++)
      if (!tl_hlo_lists(&op->batches[side], d) && !tl_hlo_lists(&op->contracts[side], d))
        sides[side].at[d] = at->at[next++];
  }
  shape outer = {op->contracts->count ? op->contracts->count - 1 : 0};
  for (int i = 0; i < op->contracts->count; i++)
    outer.at[i] = op->operands->shape.at[op->contracts[0].at[i]];
  int64_t along[] = {op->contracts[0].at[outer.count], op->contracts[1].at[outer.count]};
  sum s = start_sum(op);
  EACH_POSITION (lanes, &outer) {
    for (int i = 0; i < outer.count; i++)
      sides[0].at[op->contracts[0].at[i]] = sides[1].at[op->contracts[1].at[i]] = lanes.at[i];
    add_products(&s, step, sides, along, op->contracts->count ? outer.at[outer.count] : 1);
  }
  return tl_ref_convert(s.total, &s.type, op->results);
}

static shape window_shape(const tl_hlo_op *op, int count) {
  shape sizes = {count};
  for (int d = 0; d < count; d++)
    sizes.at[d] = op->windows[d].size;
  return sizes;
}

static tl_ref_element convolution(const tl_ref_task *step, const position *at) {
  const tl_hlo_op *op = step->op;
  const tl_hlo_roles *input = &op->roles[0], *kernel = &op->roles[1], *output = &op->roles[2];
  int64_t feature = at->at[output->feature], features = op->results->shape.at[output->feature];
  int64_t depth = op->operands[1].shape.at[kernel->feature];
  position sides[2] = {{at->count}, {at->count}};
  sides[0].at[input->batch] = at->at[output->batch] + feature / (features / op->batch_groups) *
                                                          op->results->shape.at[output->batch];
  sides[0].at[input->feature] = feature / (features / op->feature_groups) * depth;
  sides[1].at[kernel->batch] = feature;
  shape sizes = window_shape(op, at->count - 2);
  sum s = start_sum(op);
  EACH_POSITION (lanes, &sizes) {
    for (int d = 0; d < sizes.count; d++) {
      int64_t lane = op->windows[d].is_reversed ? sizes.at[d] - 1 - lanes.at[d] : lanes.at[d];
      sides[0].at[input->spatial[d]] = unpadded(&op->windows[d], at->at[output->spatial[d]], lane);
      sides[1].at[kernel->spatial[d]] = lanes.at[d];
    }
    add_products(&s, step, sides, (int64_t[]){input->feature, kernel->feature}, depth);
  }
  return tl_ref_convert(s.total, &s.type, op->results);
}

static tl_ref_element batch_norm(const tl_ref_task *step, const position *at) {
  enum { INPUT, SCALE, OFFSET, MEAN, VARIANCE, COUNT };
  double x[COUNT] = {element_at(step->operands[INPUT], at)->real};
  for (int i = SCALE; i < COUNT; i++)
    x[i] = step->operands[i]->elements[at->at[step->op->dimensions.at[0]]].real;
  double normal = (x[INPUT] - x[MEAN]) / sqrt(x[VARIANCE] + step->op->epsilon);
  return tl_ref_convert((tl_ref_element){x[SCALE] * normal + x[OFFSET]}, &(tl_hlo_type){TL_FP64},
                        step->op->results);
}

// Whether the region does nothing but add two floats.
static bool sums_floats(const tl_hlo_op *op) {
  MlirBlock body = tl_op_block(op->op, 0);
  MlirOperation add = tl_first_op(body), end = mlirOperationGetNextInBlock(add);
  return op->result_count == 1 && tl_dtype_is_float(op->results->type) &&
         tl_op_is(add, "stablehlo.add") && tl_op_is(end, "stablehlo.return") &&
         mlirOperationGetNumOperands(add) == 2 && mlirOperationGetNumOperands(end) == 1 &&
         mlirOperationEqual(tl_defining_op(mlirOperationGetOperand(end, 0)), add) &&
         mlirValueEqual(mlirOperationGetOperand(add, 0), mlirBlockGetArgument(body, 0)) &&
         mlirValueEqual(mlirOperationGetOperand(add, 1), mlirBlockGetArgument(body, 1));
}

static position reduced_position(const tl_hlo_op *op, const position *at, const position *lanes) {
  position source = *lanes;
  for (int d = 0, next = 0; d < source.count; d++)
    if (op->kind == TL_HLO_REDUCE_WINDOW)
      source.at[d] = unpadded(&op->windows[d], at->at[d], lanes->at[d]);
    else if (!tl_hlo_lists(&op->dimensions, d))
      source.at[d] = at->at[next++];
  return source;
}

// The initial values are taken to be identities, so padding is left out.
static bool reduce(const tl_ref_task *step) {
  const tl_hlo_op *op = step->op;
  int count = op->result_count;
  bool is_sum = sums_floats(op);
  tl_ref_element *pair = TL_NEW_ARRAY(step->interpreter->job->arena, tl_ref_element, 2 * count);
  shape sizes = window_shape(op, op->operands->shape.count);
  for (int d = 0; d < sizes.count && op->kind == TL_HLO_REDUCE; d++)
    sizes.at[d] = tl_hlo_lists(&op->dimensions, d) ? op->operands->shape.at[d] : 1;
  EACH_POSITION (at, &op->results->shape) {
    for (int i = 0; i < count; i++)
      pair[i] = tl_ref_convert(*step->operands[count + i]->elements, &op->operands[count + i],
                               &op->results[i]);
    EACH_POSITION (lanes, &sizes) {
      position source = reduced_position(op, &at, &lanes);
      if (!element_at(step->operands[0], &source))
        continue;
      for (int i = 0; i < count; i++)
        pair[count + i] = tl_ref_convert(*element_at(step->operands[i], &source), &op->operands[i],
                                         &op->results[i]);
      if (is_sum)
        pair[0].real += pair[1].real;
      else if (!tl_ref_apply_region(step, pair, pair))
        return false;
    }
    for (int i = 0; i < count; i++)
      *element_at(step->results[i], &at) =
          tl_ref_convert(pair[i], &op->results[i], &op->results[i]);
  }
  return true;
}

static void copy_first_operand(const tl_ref_task *step) {
  memcpy(step->results[0]->elements, step->operands[0]->elements,
         tl_hlo_elements(&step->op->results->shape) * sizeof(tl_ref_element));
}

static bool scatter(const tl_ref_task *step) {
  copy_first_operand(step);
  EACH_POSITION (at, &step->op->operands[2].shape) {
    position target = indexed(step, &at);
    tl_ref_element *old = element_at(step->results[0], &target);
    if (old && !tl_ref_apply_region(
                   step, (tl_ref_element[]){*old, *element_at(step->operands[2], &at)}, old))
      return false;
  }
  return true;
}

// Whether the element at `a` along the sorted dimension goes before that at `b`.
static bool precedes(const tl_ref_task *step, position row, int64_t a, int64_t b,
                     tl_ref_element *pairs) {
  const tl_hlo_op *op = step->op;
  for (int i = 0; i < 2 * op->operand_count; i++) {
    row.at[op->dimensions.at[0]] = i % 2 ? b : a;
    pairs[i] = *element_at(step->operands[i / 2], &row);
  }
  if (op->kind == TL_HLO_SORT)
    return tl_ref_apply_region(step, pairs, pairs) && pairs->integer;
  return tl_dtype_is_float(op->operands->type) ? pairs[0].real > pairs[1].real
                                               : pairs[0].integer > pairs[1].integer;
}

// By insertion, which is stable.
static bool sort(const tl_ref_task *step) {
  const tl_hlo_op *op = step->op;
  tl_job *job = step->interpreter->job;
  int64_t along = op->dimensions.at[0], length = op->operands->shape.at[along];
  int64_t *order = TL_NEW_ARRAY(job->arena, int64_t, length);
  tl_ref_element *pairs = TL_NEW_ARRAY(job->arena, tl_ref_element, 2 * op->operand_count);
  shape rows = op->operands->shape;
  rows.at[along] = 1;
  EACH_POSITION (row, &rows) {
    for (int64_t next = 0, place; next < length; order[place] = next++)
      for (place = next; place && precedes(step, row, next, order[place - 1], pairs); place--)
        order[place] = order[place - 1];
    position from = row, to = row;
    for (; to.at[along] < op->results->shape.at[along]; to.at[along]++) {
      from.at[along] = order[to.at[along]];
      for (int i = 0; i < op->result_count; i++)
        *element_at(step->results[i], &to) = i < op->operand_count
                                                 ? *element_at(step->operands[i], &from)
                                                 : (tl_ref_element){.integer = from.at[along]};
    }
  }
  return job->status == TL_OK;
}

static bool constant(const tl_ref_task *step) {
  const tl_hlo_op *op = step->op;
  tl_job *job = step->interpreter->job;
  tl_arena *arena = tl_arena_create();
  const void *data = tl_constant_elements(arena, tl_attribute(op->op, "value"), op->results->type);
  int64_t count = tl_hlo_elements(&op->results->shape);
  for (int64_t i = 0; data && i < count; i++)
    step->results[0]->elements[i] = tl_ref_read_element(op->results, data, i);
  tl_arena_destroy(arena);
  return data || !count ||
         TL_FAIL(job, tl_op_location(job->arena, op->op), "a constant must be dense<...>");
}

bool tl_ref_make_tensors(const tl_ref_task *step) {
  static const tl_hlo_type integer = {TL_I64};
  const tl_hlo_op *op = step->op;
  switch (op->kind) {
  case TL_HLO_CONSTANT: return constant(step);
  case TL_HLO_RESHAPE: copy_first_operand(step); return true;
  case TL_HLO_SCATTER: return scatter(step);
  case TL_HLO_REDUCE:
  case TL_HLO_REDUCE_WINDOW: return reduce(step);
  case TL_HLO_SORT:
  case TL_HLO_TOP_K: return sort(step);
  default: break;
  }
  tl_ref_element *next = step->results[0]->elements;
  EACH_POSITION (at, &op->results->shape)
    *next++ = op->kind == TL_HLO_IOTA
                  ? tl_ref_convert((tl_ref_element){.integer = at.at[op->dimensions.at[0]]},
                                   &integer, op->results)
              : op->kind == TL_HLO_BATCH_NORM  ? batch_norm(step, &at)
              : op->kind == TL_HLO_DOT         ? dot(step, &at)
              : op->kind == TL_HLO_CONVOLUTION ? convolution(step, &at)
                                               : moved(step, &at);
  return true;
}
