// A window that slides along short lines leaves most of each tile empty. Laid end to end, the lines
// fill tiles and move in long spans. A load then runs on past the end of a line into the next, and
// the vector unit puts the padding in those places.
#include "graph/flatten.h"

#include "ir/rewrite.h"
#include "support/integer.h"

typedef struct {
  tl_program *program;
  const tl_node *line, *place, *flat; // flat = line * length + place
  int64_t length;
  bool has_padding, has_failed;
} flattener;

static const tl_node *below_zero(tl_program *program, const tl_node *value) {
  return tl_node_binary(program, TL_FN_LT, value, tl_node_integer(program, 0));
}

static const tl_node *both(tl_program *program, const tl_node *a, const tl_node *b) {
  return tl_node_binary(program, TL_FN_AND, a, b);
}

static const tl_node *without(tl_program *program, const tl_node *sum, const tl_node *axis) {
  return tl_node_add_scaled(program, sum, axis, -tl_coefficient_of(sum, axis));
}

// 1 or -1 if the condition is `sign * axis + rest < 0`, with neither of the two axes in the rest.
static int64_t sign_of_bound(const flattener *f, const tl_node *condition, const tl_node *axis) {
  if (!tl_node_is_map(condition, TL_FN_LT) || condition->inputs[0]->type != TL_I64 ||
      !tl_node_equals(condition->inputs[1], 0) ||
      without(f->program, condition->inputs[0], axis)->axes & (f->line->axes | f->place->axes))
    return 0;
  int64_t sign = tl_coefficient_of(condition->inputs[0], axis);
  return sign == 1 || sign == -1 ? sign : 0;
}

// The place that a load reads, if its conditions on places say just that this is within the line.
static const tl_node *place_read(const flattener *f, tl_nodes conditions) {
  const tl_node *read = NULL;
  bool is_bounded[2] = {false, false}; // below, above
  TL_EACH (condition, conditions) {
    if (!((*condition)->axes & f->place->axes))
      continue;
    int64_t sign = sign_of_bound(f, *condition, f->place);
    const tl_node *own =
        sign ? tl_node_affine(f->program, (*condition)->inputs[0], sign, sign > 0 ? f->length : -1)
             : NULL;
    if (!own || (read && own != read))
      return NULL;
    read = own;
    is_bounded[sign > 0] = true;
  }
  read = read ? read : f->place;
  return (is_bounded[0] || read->low >= 0) && (is_bounded[1] || read->high < f->length) ? read
                                                                                        : NULL;
}

static const tl_node *in_flat_terms(const flattener *f, const tl_node *sum) {
  tl_program *program = f->program;
  return tl_node_add_scaled(program, without(program, without(program, sum, f->line), f->place),
                            f->flat, tl_coefficient_of(sum, f->place));
}

// Where `read` is within its line, a bound on lines is one on flat positions.
static const tl_node *flat_bound(const flattener *f, const tl_node *condition,
                                 const tl_node *read) {
  int64_t sign = sign_of_bound(f, condition, f->line);
  if (!sign)
    return NULL;
  const tl_node *lines =
      tl_node_affine(f->program, condition->inputs[0], f->length, sign > 0 ? 0 : f->length - 1);
  return below_zero(f->program,
                    in_flat_terms(f, tl_node_add_scaled(f->program, lines, read, sign)));
}

// That an offset is in its storage, as bounds on the flat axis, which moves it by `pitch`.
static const tl_node *inside_storage(const flattener *f, const tl_node *offset, int64_t pitch,
                                     int64_t elements) {
  tl_program *program = f->program;
  tl_sum sum = tl_sum_of(&offset);
  const tl_node *row = tl_node_integer(program, sum.constant / pitch);
  for (int i = 0; i < sum.count; i++)
    if (sum.coefficients[i] % pitch == 0)
      row = tl_node_add_scaled(program, row, sum.terms[i], sum.coefficients[i] / pitch);
  const tl_node *column = tl_node_add_scaled(program, offset, row, -pitch);
  if (column->low < 0 || column->high >= pitch || elements % pitch)
    return NULL;
  return both(program, below_zero(program, tl_node_affine(program, row, -1, -1)),
              below_zero(program, tl_node_affine(program, row, 1, -elements / pitch)));
}

// By the distance from the line's middle, in half places. A test that scalar code can do would be
// done there, for each place and shift; a tanh keeps the sign, and leaves it to the vector unit.
static const tl_node *within_line(const flattener *f, const tl_node *read) {
  tl_program *program = f->program;
  const tl_node *centred = tl_node_affine(program, f->place, 2, 1 - f->length);
  const tl_node *shift = tl_node_affine(program, without(program, read, f->place), 2, 0);
  const tl_node *distance =
      tl_node_binary(program, TL_FN_ADD, tl_node_cast(program, centred, TL_FP32),
                     tl_node_cast(program, shift, TL_FP32));
  const tl_node *excess =
      tl_node_binary(program, TL_FN_SUB, tl_node_unary(program, TL_FN_ABS, distance),
                     tl_node_number(program, TL_FP32, (double)f->length));
  return tl_node_binary(program, TL_FN_LT, tl_node_unary(program, TL_FN_TANH, excess),
                        tl_node_number(program, TL_FP32, 0));
}

static const tl_node *flat_load(flattener *f, const tl_node *load) {
  tl_program *program = f->program;
  tl_axes pair = f->line->axes | f->place->axes;
  const tl_node *offset = in_flat_terms(f, load->inputs[TL_OFFSET]), *fill = load->inputs[TL_FILL];
  int64_t pitch = tl_coefficient_of(load->inputs[TL_OFFSET], f->place);
  tl_nodes conditions = tl_conjuncts(program->arena, load->inputs[TL_PREDICATE]);
  const tl_node *read = place_read(f, conditions);
  if (!read || pitch <= 0 || offset->axes & pair || !tl_dtype_is_float(load->type) ||
      tl_coefficient_of(load->inputs[TL_OFFSET], f->line) != pitch * f->length)
    return NULL;
  const tl_node *predicate =
      read == f->place
          ? tl_node_truth(program, true)
          : inside_storage(f, offset, pitch, program->storages.items[load->storage].elements);
  TL_EACH (condition, conditions) {
    if ((*condition)->axes & f->place->axes)
      continue;
    const tl_node *own = (*condition)->axes & pair ? flat_bound(f, *condition, read) : *condition;
    predicate = predicate && own ? both(program, predicate, own) : NULL;
  }
  if (!predicate)
    return NULL;
  const tl_node *flat = tl_node_load(program, load->storage, offset, predicate, fill);
  f->has_padding |= read != f->place;
  return read == f->place ? flat : tl_node_select(program, within_line(f, read), flat, fill);
}

static const tl_node *flatten_load(void *context, const tl_node *node) {
  flattener *f = context;
  if (node->kind != TL_NODE_LOAD || !(node->axes & (f->line->axes | f->place->axes)))
    return node;
  const tl_node *flat = flat_load(f, node);
  f->has_failed |= !flat;
  return flat ? flat : node;
}

static bool try_pair(tl_program *program, const tl_node *line, const tl_node *place) {
  tl_store *store = program->stores.items;
  int64_t length = place->high + 1, extent = tl_multiply(line->high + 1, length);
  tl_axes taken = 0;
  for (int axis = 0; axis < program->axes.count; axis++)
    taken |= tl_axis_bit(axis);
  flattener f = {program, line, place,
                 tl_node_axis(program, tl_take_axis(program, extent, extent, taken)), length};
  const tl_node *value =
      tl_rewrite(program, store->value, store->offset->axes | f.flat->axes, flatten_load, &f);
  if (f.has_failed || !f.has_padding)
    return false;
  tl_substitution digits = {0};
  digits.of[line->axis] =
      tl_node_binary(program, TL_FN_DIV, f.flat, tl_node_integer(program, length));
  digits.of[place->axis] =
      tl_node_binary(program, TL_FN_REM, f.flat, tl_node_integer(program, length));
  store->value = tl_substitute(program, value, &digits);
  store->offset = in_flat_terms(&f, store->offset);
  return true;
}

bool tl_flatten_padded_axes(tl_program *program, int tile_size) {
  const tl_store *store = program->stores.items;
  if (program->stores.count != 1 || store->predicate->axes)
    return false;
  tl_sum sum = tl_sum_of(&store->offset);
  for (int inner = 0; inner < sum.count; inner++) {
    int64_t length = sum.terms[inner]->high + 1;
    for (int outer = 0; outer < sum.count && length < tile_size; outer++)
      if (sum.terms[inner]->kind == TL_NODE_AXIS && sum.terms[outer]->kind == TL_NODE_AXIS &&
          sum.coefficients[outer] == sum.coefficients[inner] * length &&
          try_pair(program, sum.terms[outer], sum.terms[inner]))
        return true;
  }
  return false;
}
