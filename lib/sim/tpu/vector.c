// The vector unit, which works in fp32.
#include "sim/tpu/chip.h"

#include "sim/functions.h"
#include "support/integer.h"
#include "support/number.h"

#include <inttypes.h>

enum { MOST_INPUTS = 3, CHUNK = 1024 };

// An elementwise operation under way.
typedef struct {
  int count;
  tl_tpu_value *inputs[MOST_INPUTS], *result;
  tl_value handle;
} mapping;

tl_value tl_tpu_splat(tl_tpu_core *core, float value) {
  tl_value handle;
  tl_tpu_value *result = tl_tpu_new_value(core, 1, 1, &handle);
  if (result->data)
    *result->data = value;
  return handle;
}

tl_value tl_tpu_below_line(tl_tpu_core *core, int64_t rows, int64_t columns, int32_t position,
                           int32_t down, int32_t across) {
  const double *cycles = core->slice->machine->vector.cycles;
  tl_value handle;
  tl_tpu_value *result = tl_tpu_new_value(core, rows, columns, &handle);
  core->busy[TL_VECTOR] += (cycles[TL_FN_ADD] + cycles[TL_FN_LT]) * tl_tpu_value_tiles(result);
  for (int64_t row = 0; result->data && row < rows; row++)
    for (int64_t column = 0; column < columns; column++)
      result->data[row * columns + column] = position + row * down + column * across < 0;
  return handle;
}

static mapping begin_mapping(tl_tpu_core *core, const tl_value *handles, int count, double cycles) {
  mapping map = {count};
  int64_t rows = 1, columns = 1;
  bool is_flat = false;
  for (int i = 0; i < count; i++) {
    const tl_tpu_value *input = map.inputs[i] = tl_tpu_find_value(core, handles[i]);
    if ((rows > 1 && input->rows > 1 && rows != input->rows) ||
        (columns > 1 && input->columns > 1 && columns != input->columns))
      tl_tpu_violation(core,
                       "combines values of %" PRId64 " x %" PRId64 " and %" PRId64 " x %" PRId64,
                       rows, columns, input->rows, input->columns);
    rows = tl_max(rows, input->rows);
    columns = tl_max(columns, input->columns);
    is_flat |= input->is_flat;
  }
  map.result = tl_tpu_new_value(core, rows, columns, &map.handle);
  map.result->is_flat = is_flat && rows == 1;
  core->busy[TL_VECTOR] += cycles * tl_tpu_value_tiles(map.result);
  for (int i = 0; i < count; i++)
    map.inputs[i]->is_live = false;
  return map;
}

// `count` elements of an input, as if it had the result's shape.
static const float *chunk_of(const tl_tpu_value *input, int64_t row, int64_t column, int count,
                             float *repeated) {
  const float *source = input->data + (input->rows > 1 ? row : 0) * input->columns;
  if (input->columns > 1)
    return source + column;
  for (int i = 0; i < count; i++)
    repeated[i] = *source;
  return repeated;
}

typedef void chunk_function(tl_function function, float *x, const float *y, const float *z,
                            int count);

static tl_value finish_mapping(const mapping *map, tl_function function, chunk_function *evaluate) {
  const tl_tpu_value *result = map->result;
  float repeated[MOST_INPUTS][CHUNK];
  for (int64_t row = 0; result->data && row < result->rows; row++)
    for (int64_t column = 0; column < result->columns; column += CHUNK) {
      int count = (int)tl_min(CHUNK, result->columns - column);
      const float *inputs[MOST_INPUTS] = {
          chunk_of(map->inputs[0], row, column, count, repeated[0])};
      for (int i = 1; i < MOST_INPUTS; i++)
        inputs[i] =
            i < map->count ? chunk_of(map->inputs[i], row, column, count, repeated[i]) : inputs[0];
      float *to = result->data + row * result->columns + column;
      memcpy(to, inputs[0], count * sizeof *to);
      evaluate(function, to, inputs[1], inputs[2], count);
    }
  return map->handle;
}

// Kernels name functions, so that their header needs no copy of the enumeration.
static tl_function find_function(const tl_tpu_core *core, const char *name) {
  tl_tpu_slice *slice = core->slice;
  for (int i = 0; i < TL_FUNCTION_COUNT; i++)
    if (slice->function_names[i] == name)
      return i;
  tl_function function;
  if (!tl_function_parse(name, &function) || slice->machine->vector.cycles[function] == 0)
    tl_tpu_violation(core, "applies `%s`, which the vector unit of %s lacks", name,
                     slice->machine->name);
  slice->function_names[function] = name;
  return function;
}

tl_value tl_tpu_apply(tl_tpu_core *core, const char *function, const tl_value *inputs) {
  const tl_vector_unit *unit = &core->slice->machine->vector;
  tl_function found = find_function(core, function);
  bool is_fast = core->slice->kernel->approximate && unit->approximate_cycles[found] > 0;
  mapping map = begin_mapping(core, inputs, tl_function_arity(found),
                              is_fast ? unit->approximate_cycles[found] : unit->cycles[found]);
  return finish_mapping(&map, found, tl_evaluate_function);
}

static void combine_bits(tl_function function, float *x, const float *y, const float *z,
                         int count) {
  (void)z;
  for (int i = 0; i < count; i++) {
    uint32_t a = tl_float_bits(x[i]), b = tl_float_bits(y[i]);
    x[i] = tl_float_of_bits(function == TL_FN_XOR ? a ^ b : a | b);
  }
}

tl_value tl_tpu_bitwise(tl_tpu_core *core, bool exclusive, tl_value a, tl_value b) {
  tl_function function = exclusive ? TL_FN_XOR : TL_FN_OR;
  mapping map =
      begin_mapping(core, (tl_value[]){a, b}, 2, core->slice->machine->vector.cycles[function]);
  return finish_mapping(&map, function, combine_bits);
}

// One instruction packs two registers.
tl_value tl_tpu_to_bf16(tl_tpu_core *core, tl_value value) {
  tl_tpu_value *rounded = tl_tpu_find_value(core, value);
  rounded->is_narrow = true;
  core->busy[TL_VECTOR] +=
      core->slice->machine->vector.cycles[TL_FN_ADD] / 2 * tl_tpu_value_tiles(rounded);
  for (int64_t i = 0; rounded->data && i < rounded->rows * rounded->columns; i++)
    rounded->data[i] = tl_bf16_to_float(tl_float_to_bf16(rounded->data[i]));
  return value;
}

//===--- Across lanes and sublanes ---===//

// The input stays readable until the next value is made.
static tl_tpu_value *replace(tl_tpu_core *core, tl_tpu_value *input, int64_t rows, int64_t columns,
                             tl_value *handle) {
  tl_tpu_value *result = tl_tpu_new_value(core, rows, columns, handle);
  input->is_live = false;
  return result;
}

tl_value tl_tpu_transpose(tl_tpu_core *core, tl_value value) {
  tl_tpu_value *input = tl_tpu_find_value(core, value);
  tl_tpu_value *result = replace(core, input, input->columns, input->rows, &value);
  core->busy[TL_CROSS_LANE] +=
      core->slice->machine->matrix.elementwise_cycles * tl_tpu_value_tiles(input);
  if (result->data)
    tl_tpu_transpose_floats(input->data, input->rows, input->columns, result->data);
  return value;
}

static void check_axis(const tl_tpu_core *core, int32_t axis) {
  if (axis != 0 && axis != 1)
    tl_tpu_violation(core, "names axis %d of a value, which has axes 0 and 1", axis);
}

// Registers are merely named again, so this takes no time.
tl_value tl_tpu_repeat(tl_tpu_core *core, tl_value value, int64_t times, int32_t axis) {
  tl_tpu_value *input = tl_tpu_find_value(core, value);
  check_axis(core, axis);
  if (times < 1)
    tl_tpu_violation(core, "repeats a value %" PRId64 " times", times);
  tl_tpu_value *result = replace(core, input, tl_multiply(input->rows, axis ? 1 : times),
                                 tl_multiply(input->columns, axis ? times : 1), &value);
  for (int64_t row = 0; result->data && row < result->rows; row++)
    for (int64_t column = 0; column < result->columns; column += input->columns)
      memcpy(result->data + row * result->columns + column,
             input->data + row % input->rows * input->columns, input->columns * sizeof(float));
  return value;
}

// Registers are combined lane by lane first, and then the lanes, by halves.
static float reduce_row(tl_function function, float *row, int64_t count) {
  for (int64_t at = TL_LANES; at < count; at += TL_LANES)
    tl_evaluate_function(function, row, row + at, row, (int)tl_min(TL_LANES, count - at));
  for (int left = (int)tl_min(count, TL_LANES); left > 1; left = (left + 1) / 2)
    tl_evaluate_function(function, row, row + (left + 1) / 2, row, left / 2);
  return *row;
}

tl_value tl_tpu_reduce(tl_tpu_core *core, bool sums, tl_value value, int32_t axis) {
  tl_function function = sums ? TL_FN_ADD : TL_FN_MAX;
  tl_tpu_value *input = tl_tpu_find_value(core, value);
  check_axis(core, axis);
  tl_tpu_value *result =
      replace(core, input, axis ? input->rows : 1, axis ? 1 : input->columns, &value);
  const tl_machine *machine = core->slice->machine;
  core->busy[TL_VECTOR] += machine->vector.cycles[function] * tl_tpu_value_tiles(input);
  if (axis)
    core->busy[TL_CROSS_LANE] += machine->matrix.reduce_cycles * tl_tpu_value_tiles(result);
  for (int64_t row = 0; result->data && row < input->rows; row++) {
    float *source = input->data + row * input->columns;
    if (axis)
      result->data[row] = reduce_row(function, source, input->columns);
    else if (row)
      tl_evaluate_function(function, result->data, source, source, (int)input->columns);
    else
      memcpy(result->data, source, input->columns * sizeof *source);
  }
  return value;
}
