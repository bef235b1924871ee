// Operations on whole tensors: constants, changes of shape, reductions, scans and products.
#include "frontend/scalar/writer.h"
#include "support/number.h"

enum { MAX_LISTED_ELEMENTS = 1024 };

MlirValue tl_sc_listed_element(tl_sc_writer *w, MlirAttribute list, tl_dtype type, int64_t index) {
  index = mlirDenseElementsAttrIsSplat(list) ? 0 : index;
  if (type == TL_I1)
    return tl_sc_integer(w, type, mlirDenseElementsAttrGetBoolValue(list, index));
  const void *data = mlirDenseElementsAttrGetRawData(list);
  return tl_dtype_is_float(type) ? tl_sc_real(w, tl_element_real(type, data, index))
                                 : tl_sc_integer(w, type, tl_element_integer(type, data, index));
}

void tl_sc_fill(tl_sc_writer *w, const tl_sc_value *array, MlirAttribute elements) {
  bool is_dense = !mlirAttributeIsNull(elements) && mlirAttributeIsADenseElements(elements);
  if (mlirAttributeIsNull(elements) || (is_dense && mlirDenseElementsAttrIsSplat(elements))) {
    MlirValue element =
        is_dense ? tl_sc_listed_element(w, elements, array->type, 0) : tl_sc_zero(w, array->type);
    tl_sc_set(w, array, tl_sc_open_loop(w, array->count), element);
    tl_sc_close(w);
  } else if (is_dense && array->count <= MAX_LISTED_ELEMENTS) {
    for (int64_t i = 0; i < array->count; i++)
      tl_sc_set_at(w, array, i, tl_sc_listed_element(w, elements, array->type, i));
  } else {
    tl_sc_refuse(w, "this constant is too large; pass it as a tensor argument");
  }
}

// Also for a poison, which has no value.
static void write_constant(tl_sc_writer *w) {
  tl_sc_shape shape = tl_sc_result_shape(w, 0);
  MlirAttribute value = tl_attribute(w->op, "value");
  MlirValue element = {NULL};
  if (w->job->status != TL_OK || tl_op_is(w->op, "ub.poison"))
    element = tl_sc_zero(w, shape.type);
  else if (mlirAttributeIsAFloat(value))
    element = tl_sc_real(w, mlirFloatAttrGetValueDouble(value));
  else if (mlirAttributeIsAInteger(value))
    element = tl_sc_integer(w, shape.type, tl_get_integer(w->op, "value", 0));
  else if (mlirAttributeIsADenseElements(value) && mlirDenseElementsAttrIsSplat(value))
    element = tl_sc_listed_element(w, value, shape.type, 0);
  tl_sc_value *constant = mlirValueIsNull(element)
                              ? tl_sc_result_array(w, 0, 0)
                              : tl_sc_uniform(w, shape.type, shape.count, element, 0);
  if (mlirValueIsNull(element))
    tl_sc_fill(w, constant, value);
  tl_sc_define(w, 0, constant);
}

static void write_range(tl_sc_writer *w) {
  tl_sc_shape shape = tl_sc_result_shape(w, 0);
  tl_sc_define(w, 0,
               tl_sc_new(w, (tl_sc_value){TL_SC_RANGE, shape.type, shape.count,
                                          tl_get_integer(w->op, "start", 0)}));
}

//===--- Changes of shape ---===//

static void write_reshape(tl_sc_writer *w) {
  tl_sc_define(w, 0, tl_sc_operand(w, 0));
}

// A step along dimension d of the result is one of strides[d] in the input.
static void define_rearranged(tl_sc_writer *w, int result, tl_sc_value *input, int64_t start,
                              const int64_t *strides) {
  tl_sc_shape shape = tl_sc_result_shape(w, result);
  if (input->kind == TL_SC_UNIFORM || input->count == 1) {
    tl_sc_define(
        w, result,
        tl_sc_uniform(w, shape.type, shape.count, tl_sc_get_at(w, input, 0), input->origins));
    return;
  }
  tl_sc_value *value = tl_sc_new(w, (tl_sc_value){TL_SC_REARRANGED, shape.type, shape.count, start,
                                                  input->origins, .input_count = 1});
  value->inputs = TL_NEW(w->arena, tl_sc_value *);
  value->inputs[0] = input;
  for (int d = shape.rank - 1; d >= 0; d--) {
    tl_sc_digit digit = {tl_sc_stride(&shape, d), shape.extents[d], strides[d]};
    tl_sc_digit *inner = value->digits.count ? &value->digits.items[value->digits.count - 1] : NULL;
    if (inner && digit.divisor == inner->divisor * inner->extent &&
        digit.stride == inner->stride * inner->extent)
      inner->extent *= digit.extent;
    else if (digit.stride && digit.extent > 1)
      TL_APPEND(w->arena, value->digits, digit);
  }
  value->cost = input->cost + 1 + value->digits.count;
  tl_sc_define(w, result, value);
}

static void write_broadcast(tl_sc_writer *w) {
  tl_sc_shape from = tl_sc_operand_shape(w, 0);
  int64_t strides[TL_SC_MAX_RANK] = {0};
  for (int d = 0; d < from.rank; d++)
    strides[d] = from.extents[d] > 1 ? tl_sc_stride(&from, d) : 0;
  define_rearranged(w, 0, tl_sc_cheap(w, tl_sc_operand(w, 0)), 0, strides);
}

static void write_transpose(tl_sc_writer *w) {
  tl_sc_shape from = tl_sc_operand_shape(w, 0);
  int64_t strides[TL_SC_MAX_RANK] = {0};
  tl_get_integers(w->op, "order", strides, TL_SC_MAX_RANK);
  for (int d = 0; d < from.rank; d++)
    strides[d] = tl_sc_stride(&from, (int)strides[d]);
  define_rearranged(w, 0, tl_sc_operand(w, 0), 0, strides);
}

static void write_split(tl_sc_writer *w) {
  tl_sc_shape from = tl_sc_operand_shape(w, 0);
  int64_t strides[TL_SC_MAX_RANK] = {0};
  for (int d = 0; d < from.rank; d++)
    strides[d] = tl_sc_stride(&from, d);
  for (int half = 0; half < 2; half++)
    define_rearranged(w, half, tl_sc_operand(w, 0), half, strides);
}

// tt.join interleaves its operands, and tt.cat puts one after the other.
static void write_pair(tl_sc_writer *w) {
  tl_sc_value *result = tl_sc_result_array(w, 0, tl_sc_operand_origins(w));
  bool joins = tl_op_is(w->op, "tt.join");
  MlirValue index = tl_sc_open_loop(w, result->count / 2);
  for (int half = 0; half < 2; half++) {
    MlirValue start = tl_sc_integer(w, TL_I32, joins ? half : half * result->count / 2);
    MlirValue element = tl_sc_get(w, tl_sc_operand(w, half), index);
    tl_sc_set(w, result, tl_sc_linear(w, index, 1 + joins, start), element);
  }
  tl_sc_close(w);
  tl_sc_define(w, 0, result);
}

static void write_gather(tl_sc_writer *w) {
  tl_sc_shape from = tl_sc_operand_shape(w, 0), to = tl_sc_result_shape(w, 0);
  const tl_sc_value *source = tl_sc_cheap(w, tl_sc_operand(w, 0));
  tl_sc_value *result = tl_sc_result_array(w, 0, tl_sc_operand_origins(w));
  int64_t axis = tl_get_integer(w->op, "axis", 0);
  MlirValue index = tl_sc_open_loop(w, to.count), position = tl_sc_zero(w, TL_I32);
  MlirValue pick = tl_sc_get_wide(w, tl_sc_operand(w, 1), index);
  tl_sc_require(w, tl_sc_compare_with(w, TL_SC_BELOW, pick, from.extents[axis]),
                "this gathers from outside its tensor");
  for (int d = 0; d < to.rank; d++) {
    MlirValue at = d == axis ? tl_sc_unary(w, "trunci", pick, TL_I32)
                             : tl_sc_digit_of(w, index, tl_sc_stride(&to, d), to.extents[d]);
    position = tl_sc_linear(w, at, tl_sc_stride(&from, d), position);
  }
  tl_sc_set(w, result, index, tl_sc_get(w, source, position));
  tl_sc_close(w);
  tl_sc_define(w, 0, result);
}

static void write_histogram(tl_sc_writer *w) {
  tl_sc_value *bins = tl_sc_result_array(w, 0, tl_sc_operand_origins(w));
  tl_sc_fill(w, bins, mlirAttributeGetNull());
  MlirValue index = tl_sc_open_loop(w, tl_sc_operand(w, 0)->count);
  MlirValue bin = tl_sc_get_wide(w, tl_sc_operand(w, 0), index);
  MlirValue counts = tl_sc_compare_with(w, TL_SC_BELOW, bin, bins->count);
  if (tl_sc_operand_count(w) > 1)
    counts = tl_sc_binary(w, "andi", counts, tl_sc_get(w, tl_sc_operand(w, 1), index));
  tl_sc_open_if(w, counts);
  bin = tl_sc_unary(w, "trunci", bin, TL_I32);
  MlirValue one = tl_sc_integer(w, bins->type, 1);
  tl_sc_set(w, bins, bin, tl_sc_arithmetic(w, "addi", bins->type, tl_sc_get(w, bins, bin), one));
  tl_sc_close(w);
  tl_sc_close(w);
  tl_sc_define(w, 0, bins);
}

//===--- Operations with a region ---===//

static tl_sc_values result_arrays(tl_sc_writer *w) {
  tl_sc_values arrays = {0};
  for (int i = 0; i < mlirOperationGetNumResults(w->op); i++)
    TL_APPEND(w->arena, arrays, tl_sc_result_array(w, i, tl_sc_operand_origins(w)));
  return arrays;
}

// Runs the region on scalars, and gives `count` scalars.
static MlirValue *apply_region(tl_sc_writer *w, const MlirValue *inputs, tl_sc_values results,
                               int count) {
  MlirBlock block = tl_op_block(w->op, 0);
  tl_sc_values arguments = {0};
  for (int i = 0; i < mlirBlockGetNumArguments(block); i++)
    TL_APPEND(w->arena, arguments,
              tl_sc_uniform(w, tl_sc_shape_of(w, mlirBlockGetArgument(block, i)).type, 1, inputs[i],
                            tl_sc_operand_origins(w)));
  tl_sc_values returned = tl_sc_write_region(w, mlirOperationGetRegion(w->op, 0), arguments);
  if (returned.count != count)
    tl_sc_refuse(w, "its region never returns");
  MlirValue *outputs = TL_NEW_ARRAY(w->arena, MlirValue, count);
  for (int i = 0; i < count; i++) {
    outputs[i] = i < returned.count ? tl_sc_get_at(w, returned.items[i], 0) : inputs[0];
    results.items[i * results.count / count]->origins |=
        i < returned.count ? returned.items[i]->origins : 0;
  }
  return outputs;
}

// Combines each line along the axis from one end to the other. A reduction rounds narrow floats
// only at the end, since it would otherwise lose far more than a GPU's tree does.
static void write_fold(tl_sc_writer *w) {
  tl_sc_shape shape = tl_sc_operand_shape(w, 0);
  int axis = (int)tl_get_integer(w->op, "axis", 0), count = tl_sc_operand_count(w);
  int64_t extent = shape.extents[axis], stride = tl_sc_stride(&shape, axis);
  bool scans = tl_op_is(w->op, "tt.scan"), skipped = w->skips_rounding;
  bool reverses = scans && tl_get_integer(w->op, "reverse", false);
  tl_sc_values inputs = tl_sc_operands(w, 0, count), results = result_arrays(w);
  TL_EACH (input, inputs) // it is read in two places
    *input = tl_sc_cheap(w, *input);

  MlirValue line = tl_sc_open_loop(w, shape.count / extent);
  MlirValue first = tl_sc_linear(w, tl_sc_with(w, "divui", line, stride), extent * stride,
                                 tl_sc_with(w, "remui", line, stride));
  first = tl_sc_with(w, "addi", first, reverses ? (extent - 1) * stride : 0);
  MlirValue *operands = TL_NEW_ARRAY(w->arena, MlirValue, 3 + count);
  operands[0] = operands[2] = tl_sc_integer(w, TL_I32, 1);
  operands[1] = tl_sc_integer(w, TL_I32, extent);
  for (int i = 0; i < count; i++) {
    operands[3 + i] = tl_sc_get(w, inputs.items[i], first);
    if (scans)
      tl_sc_set(w, results.items[i], first, operands[3 + i]);
  }
  MlirOperation loop = tl_sc_open_for(w, operands, count);
  MlirValue at =
      tl_sc_linear(w, mlirBlockGetArgument(w->b.block, 0), reverses ? -stride : stride, first);
  MlirValue *pairs = TL_NEW_ARRAY(w->arena, MlirValue, 2 * (size_t)count);
  for (int i = 0; i < count; i++) {
    pairs[i] = mlirBlockGetArgument(w->b.block, 1 + i);
    pairs[count + i] = tl_sc_get(w, inputs.items[i], at);
  }
  w->skips_rounding |= !scans;
  MlirValue *next = apply_region(w, pairs, results, count);
  w->skips_rounding = skipped;
  for (int i = 0; i < count && scans; i++)
    tl_sc_set(w, results.items[i], at, next[i]);
  tl_sc_close_with(w, next, count);
  for (int i = 0; i < count && !scans; i++)
    tl_sc_set(w, results.items[i], line,
              tl_sc_round(w, mlirOperationGetResult(loop, i), results.items[i]->type));
  tl_sc_close(w);
  for (int i = 0; i < count; i++)
    tl_sc_define(w, i, results.items[i]);
}

// The region takes `pack` neighbours of each operand, and returns as many of each result.
static void write_map(tl_sc_writer *w) {
  int pack = (int)tl_get_integer(w->op, "pack", 1), count = pack * tl_sc_operand_count(w);
  tl_sc_values results = result_arrays(w);
  MlirValue group = tl_sc_open_loop(w, tl_sc_operand(w, 0)->count / pack);
  MlirValue *places = TL_NEW_ARRAY(w->arena, MlirValue, pack);
  MlirValue *inputs = TL_NEW_ARRAY(w->arena, MlirValue, count);
  for (int i = 0; i < pack; i++)
    places[i] = tl_sc_linear(w, group, pack, tl_sc_integer(w, TL_I32, i));
  for (int i = 0; i < count; i++)
    inputs[i] = tl_sc_get(w, tl_sc_operand(w, i / pack), places[i % pack]);
  MlirValue *outputs = apply_region(w, inputs, results, pack * results.count);
  for (int i = 0; i < pack * results.count; i++)
    tl_sc_set(w, results.items[i / pack], places[i % pack], outputs[i]);
  tl_sc_close(w);
  for (int i = 0; i < results.count; i++)
    tl_sc_define(w, i, results.items[i]);
}

//===--- Products ---===//

enum { E4M3, E5M2, E2M3, E3M2, E2M1 }; // the formats of tt.dot_scaled

// The operand that holds a side's scales; NULL if it has none.
static const tl_sc_value *scales_of(tl_sc_writer *w, int side) {
  int64_t segments[5] = {0};
  tl_get_integers(w->op, "operandSegmentSizes", segments, TL_LENGTH(segments));
  int index = 3 + (side && segments[3]);
  return segments[3 + side] && index < tl_sc_operand_count(w) ? tl_sc_operand(w, index) : NULL;
}

// A factor of tt.dot_scaled, unpacked and scaled. Neighbours along its depth are `stride` apart,
// and it has a row of scales for each line along the depth.
static const tl_sc_value *scaled_factor(tl_sc_writer *w, int side, int64_t *depth) {
  tl_sc_shape shape = tl_sc_operand_shape(w, side);
  const tl_sc_value *packed = tl_sc_operand(w, side), *scales = scales_of(w, side);
  int64_t format = tl_get_integer(w->op, side ? "b_elem_type" : "a_elem_type", -1);
  int per_byte = 1 + (format == E2M1), axis = shape.rank - 1 - side;
  int64_t stride = tl_sc_stride(&shape, axis), lines = shape.count / shape.extents[axis];
  int64_t groups = scales ? scales->count / lines : 1;
  *depth = shape.extents[axis] * per_byte;
  bool is_coded = shape.type == TL_I8 && (format == E4M3 || format == E5M2 || format == E2M1);
  if (!(is_coded || (tl_dtype_is_float(shape.type) && per_byte == 1)) ||
      (per_byte > 1 && !tl_get_integer(w->op, side ? "rhs_k_pack" : "lhs_k_pack", true)) ||
      (scales && (scales->type != TL_I8 || !groups || *depth % groups))) {
    tl_sc_refuse(w, "it takes floats of 4 (packed along K), 8 or 16 bits, and e8m0 scales");
    return packed;
  }
  tl_sc_value *factor = tl_sc_scratch_array(w, TL_FP32, shape.count * per_byte, "factor");
  MlirValue index = tl_sc_open_loop(w, factor->count), k = tl_sc_digit_of(w, index, stride, *depth);
  MlirValue outer = tl_sc_with(w, "divui", index, stride * *depth);
  MlirValue inner = tl_sc_with(w, "remui", index, stride);
  MlirValue row = tl_sc_linear(w, outer, shape.extents[axis], tl_sc_with(w, "divui", k, per_byte));
  MlirValue element = tl_sc_get(w, packed, tl_sc_linear(w, row, stride, inner));
  if (format == E2M1)
    element = tl_sc_call(w, "decode_fp4", (MlirValue[]){element, tl_sc_with(w, "andi", k, 1)});
  else if (is_coded)
    element = tl_sc_reinterpret(w, element, TL_I8, format == E4M3 ? TL_FP8_E4M3 : TL_FP8_E5M2);
  if (scales) {
    MlirValue at = tl_sc_linear(w, tl_sc_linear(w, outer, stride, inner), groups,
                                tl_sc_with(w, "divui", k, *depth / groups));
    MlirValue scale = tl_sc_get(w, scales, at);
    element = tl_sc_binary(w, "mulf", element, tl_sc_call(w, "decode_scale", &scale));
  }
  tl_sc_set(w, factor, index, element);
  tl_sc_close(w);
  return factor;
}

static void write_dot(tl_sc_writer *w) {
  tl_sc_shape shape = tl_sc_result_shape(w, 0);
  int64_t rows = shape.extents[shape.rank - 2], columns = shape.extents[shape.rank - 1], depths[2];
  const tl_sc_value *factors[2];
  for (int side = 0; side < 2; side++) {
    depths[side] = tl_sc_operand_shape(w, side).extents[shape.rank - 1 - side];
    factors[side] = tl_op_is(w->op, "tt.dot") ? tl_sc_cheap(w, tl_sc_operand(w, side))
                                              : scaled_factor(w, side, &depths[side]);
  }
  if (depths[0] != depths[1])
    tl_sc_refuse(w, "its factors differ in depth");
  bool is_float = tl_dtype_is_float(shape.type);
  tl_dtype wide = is_float ? TL_FP32 : shape.type;
  tl_sc_value *result = tl_sc_result_array(w, 0, tl_sc_operand_origins(w));

  MlirValue index = tl_sc_open_loop(w, shape.count);
  MlirValue row = tl_sc_with(w, "divui", index, columns);
  MlirValue starts[] = {tl_sc_with(w, "muli", row, depths[0]),
                        tl_sc_linear(w, tl_sc_with(w, "divui", row, rows), depths[0] * columns,
                                     tl_sc_with(w, "remui", index, columns))};
  MlirValue operands[] = {tl_sc_zero(w, TL_I32), tl_sc_integer(w, TL_I32, depths[0]),
                          tl_sc_integer(w, TL_I32, 1), tl_sc_get(w, tl_sc_operand(w, 2), index)};
  MlirOperation loop = tl_sc_open_for(w, operands, 1);
  MlirValue k = mlirBlockGetArgument(w->b.block, 0), sum = mlirBlockGetArgument(w->b.block, 1),
            x[2];
  for (int side = 0; side < 2; side++) {
    x[side] = tl_sc_get(w, factors[side], tl_sc_linear(w, k, side ? columns : 1, starts[side]));
    x[side] = tl_sc_convert(w, x[side], factors[side]->type, wide, true);
  }
  MlirValue product = tl_sc_arithmetic(w, is_float ? "mulf" : "muli", wide, x[0], x[1]);
  sum = tl_sc_arithmetic(w, is_float ? "addf" : "addi", wide, sum, product);
  tl_sc_close_with(w, &sum, 1);
  tl_sc_set(w, result, index, tl_sc_round(w, mlirOperationGetResult(loop, 0), shape.type));
  tl_sc_close(w);
  tl_sc_define(w, 0, result);
}

const tl_sc_rule tl_sc_tensor_rules[] = {
    {"arith.constant", write_constant},
    {"ub.poison", write_constant},
    {"tt.make_range", write_range},
    {"tt.splat", write_broadcast},
    {"tt.broadcast", write_broadcast},
    {"tt.unsplat", write_reshape},
    {"tt.expand_dims", write_reshape},
    {"tt.reshape", write_reshape},
    {"tt.trans", write_transpose},
    {"tt.split", write_split},
    {"tt.join", write_pair},
    {"tt.cat", write_pair},
    {"tt.gather", write_gather},
    {"tt.histogram", write_histogram},
    {"tt.reduce", write_fold},
    {"tt.scan", write_fold},
    {"tt.map_elementwise", write_map},
    {"tt.dot", write_dot},
    {"tt.dot_scaled", write_dot},
    {NULL},
};
