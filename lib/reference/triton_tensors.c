// Triton's operations on whole tensors: changes of shape, reductions, scans and products.
#include "reference/translate.h"
#include "support/number.h"

// The distance between neighbours along a dimension.
static int64_t stride_of(const tl_ref_slot *slot, int dimension) {
  int64_t stride = 1;
  for (int d = dimension + 1; d < slot->rank; d++)
    stride *= slot->shape[d];
  return stride;
}

static void move(tl_ref_writer *w, const tl_ref_slot *to, tl_name to_index, const tl_ref_slot *from,
                 tl_name from_index) {
  tl_ref_set(w, to, to_index, tl_ref_get(w, from, from_index));
}

// index * scale + offset.
static tl_name linear(tl_ref_writer *w, tl_name index, int64_t scale, tl_name offset) {
  return tl_ref_muladd(w, index, tl_ref_i64(w, scale), offset);
}

static void write_range(tl_ref_writer *w) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  int64_t start = tl_get_integer(w->op, "start", 0);
  for (int64_t i = 0; i < result->count && result->data; i++)
    tl_element_set_integer(result->type, result->data, i, start + i);
}

static void write_reshape(tl_ref_writer *w) {
  tl_ref_copy(w, tl_ref_result(w, 0), tl_ref_operand(w, 0));
}

// Each of the result's dimensions moves through the operand by its own stride.
static void write_strided(tl_ref_writer *w, const int64_t *strides) {
  const tl_ref_slot *result = tl_ref_result(w, 0);
  tl_name index = tl_ref_loop(w, result->count), source = tl_ref_i64(w, 0);
  for (int d = 0; d < result->rank; d++)
    if (strides[d])
      source = linear(w, tl_ref_coordinate(w, result, index, d), strides[d], source);
  move(w, result, index, tl_ref_operand(w, 0), source);
  tl_ref_end(w);
}

static void write_broadcast(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0);
  int64_t strides[TL_REF_MAX_RANK] = {0};
  for (int d = 0; d < source->rank; d++)
    strides[d] = source->shape[d] == 1 ? 0 : stride_of(source, d);
  write_strided(w, strides);
}

static void write_transpose(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0);
  int64_t order[TL_REF_MAX_RANK] = {0}, strides[TL_REF_MAX_RANK] = {0};
  tl_get_integers(w->op, "order", order, TL_REF_MAX_RANK);
  for (int d = 0; d < source->rank; d++)
    strides[d] = stride_of(source, (int)order[d]);
  write_strided(w, strides);
}

// tt.cat puts its halves one after the other; tt.join and tt.split interleave them.
static void write_halves(tl_ref_writer *w) {
  bool splits = tl_op_is(w->op, "tt.split"), interleaves = !tl_op_is(w->op, "tt.cat");
  const tl_ref_slot *whole = splits ? tl_ref_operand(w, 0) : tl_ref_result(w, 0);
  tl_name index = tl_ref_loop(w, whole->count / 2);
  for (int half = 0; half < 2; half++) {
    tl_name place = linear(w, index, interleaves ? 2 : 1,
                           tl_ref_i64(w, interleaves ? half : half * whole->count / 2));
    if (splits)
      move(w, tl_ref_result(w, half), index, whole, place);
    else
      move(w, whole, place, tl_ref_operand(w, half), index);
  }
  tl_ref_end(w);
}

static void write_gather(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0), *result = tl_ref_result(w, 0);
  int64_t axis = tl_get_integer(w->op, "axis", 0);
  tl_name index = tl_ref_loop(w, result->count), place = tl_ref_i64(w, 0);
  tl_name chosen = tl_ref_get_index(w, tl_ref_operand(w, 1), index);
  tl_name extent = tl_ref_i64(w, source->shape[axis]);
  tl_ref_require(w, tl_ref_compare(w, "ult", chosen, extent),
                 "this gathers index # from a dimension of #", chosen, extent);
  for (int d = 0; d < result->rank; d++)
    place = linear(w, d == axis ? chosen : tl_ref_coordinate(w, result, index, d),
                   stride_of(source, d), place);
  move(w, result, index, source, place);
  tl_ref_end(w);
}

// Values outside the bins are not counted.
static void write_histogram(tl_ref_writer *w) {
  const tl_ref_slot *source = tl_ref_operand(w, 0), *bins = tl_ref_result(w, 0);
  tl_name bin = tl_ref_loop(w, bins->count);
  tl_ref_set(w, bins, bin, tl_ref_constant(w, bins->type, 0));
  tl_ref_end(w);
  tl_name index = tl_ref_loop(w, source->count);
  bin = tl_ref_get_index(w, source, index);
  tl_name counted = tl_ref_compare(w, "ult", bin, tl_ref_i64(w, bins->count));
  if (tl_ref_operand_count(w) > 1)
    counted = tl_ref_both(w, counted, tl_ref_get(w, tl_ref_operand(w, 1), index));
  tl_ref_if(w, counted);
  tl_name one = tl_ref_constant(w, bins->type, 1);
  tl_ref_set(w, bins, bin, tl_ref_combine(w, "addi", bins->type, tl_ref_get(w, bins, bin), one));
  tl_ref_end(w);
  tl_ref_end(w);
}

static const tl_ref_slot *region_argument(tl_ref_writer *w, int index) {
  return tl_ref_slot_of(w, mlirBlockGetArgument(tl_op_block(w->op, 0), index));
}

// arrays[into] = combiner(arrays[left], arrays[right]), for one array of each operand.
static void combine_elements(tl_ref_writer *w, const tl_ref_slot *const *arrays, tl_name into,
                             tl_name left, tl_name right) {
  int count = tl_ref_operand_count(w);
  const tl_ref_slot **combined = TL_NEW_ARRAY(w->arena, const tl_ref_slot *, count);
  for (int i = 0; i < count; i++) {
    combined[i] = region_argument(w, i);
    move(w, combined[i], NULL, arrays[i], left);
    move(w, region_argument(w, count + i), NULL, arrays[i], right);
  }
  tl_ref_write_region(w, mlirOperationGetRegion(w->op, 0), combined);
  for (int i = 0; i < count; i++)
    move(w, arrays[i], into, combined[i], NULL);
}

// One line of elements along the operation's axis, within a loop over all of them.
typedef struct {
  const tl_ref_slot **arrays; // copies of the operands
  tl_name number, start;
  int64_t extent, stride;
} line;

static line open_lines(tl_ref_writer *w, bool in_results) {
  const tl_ref_slot *first = tl_ref_operand(w, 0);
  int axis = (int)tl_get_integer(w->op, "axis", 0);
  line l = {TL_NEW_ARRAY(w->arena, const tl_ref_slot *, tl_ref_operand_count(w)),
            .extent = first->shape[axis], .stride = stride_of(first, axis)};
  for (int i = 0; i < tl_ref_operand_count(w); i++) {
    l.arrays[i] = in_results ? tl_ref_result(w, i) : tl_ref_temporary(w, tl_ref_operand(w, i));
    tl_ref_copy(w, l.arrays[i], tl_ref_operand(w, i));
  }
  l.number = tl_ref_loop(w, first->count / l.extent);
  tl_name stride = tl_ref_i64(w, l.stride), inner = tl_ref_arith(w, "remui", l.number, stride);
  l.start = linear(w, tl_ref_arith(w, "divui", l.number, stride), l.extent * l.stride, inner);
  return l;
}

// Neighbours are combined in a tree, as on a GPU, which keeps narrow sums accurate.
static void write_reduce(tl_ref_writer *w) {
  line l = open_lines(w, false);
  int levels = 0;
  while ((int64_t)1 << levels < l.extent)
    levels++;
  tl_name gap = tl_ref_arith(w, "shli", "%one", tl_ref_loop(w, levels));
  tl_name end = tl_ref_arith(w, "subi", tl_ref_i64(w, l.extent), gap), zero = tl_ref_i64(w, 0);
  tl_name position = tl_ref_for(w, zero, end, tl_ref_arith(w, "addi", gap, gap));
  tl_name left = linear(w, position, l.stride, l.start);
  combine_elements(w, l.arrays, left, left, linear(w, gap, l.stride, left));
  tl_ref_end(w);
  tl_ref_end(w);
  for (int i = 0; i < tl_ref_operand_count(w); i++)
    move(w, tl_ref_result(w, i), l.number, l.arrays[i], l.start);
  tl_ref_end(w);
}

static void write_scan(tl_ref_writer *w) {
  line l = open_lines(w, true);
  if (tl_get_integer(w->op, "reverse", false)) {
    l.start = linear(w, "%one", (l.extent - 1) * l.stride, l.start);
    l.stride = -l.stride;
  }
  tl_name previous = linear(w, tl_ref_loop(w, l.extent - 1), l.stride, l.start);
  tl_name next = linear(w, "%one", l.stride, previous);
  combine_elements(w, l.arrays, next, previous, next);
  tl_ref_end(w);
  tl_ref_end(w);
}

// The region takes `pack` neighbours of each operand, and returns as many of each result.
static void write_map(tl_ref_writer *w) {
  int pack = (int)tl_get_integer(w->op, "pack", 1);
  int count = pack * (int)mlirOperationGetNumResults(w->op);
  const tl_ref_slot **returned = TL_NEW_ARRAY(w->arena, const tl_ref_slot *, count);
  tl_name group = tl_ref_loop(w, tl_ref_operand(w, 0)->count / pack);
  for (int i = 0; i < pack * tl_ref_operand_count(w); i++)
    move(w, region_argument(w, i), NULL, tl_ref_operand(w, i / pack),
         linear(w, group, pack, tl_ref_i64(w, i % pack)));
  for (int i = 0; i < count; i++)
    returned[i] = tl_ref_temporary(w, &(tl_ref_slot){.type = tl_ref_result(w, i / pack)->type});
  tl_ref_write_region(w, mlirOperationGetRegion(w->op, 0), returned);
  for (int i = 0; i < count; i++)
    move(w, tl_ref_result(w, i / pack), linear(w, group, pack, tl_ref_i64(w, i % pack)),
         returned[i], NULL);
  tl_ref_end(w);
}

static tl_ref_factor factor_of(tl_ref_writer *w, int side) {
  enum { E4M3, E5M2, E2M3, E3M2, E2M1 };
  const tl_ref_slot *slot = tl_ref_operand(w, side);
  int64_t format = tl_get_integer(w->op, side ? "b_elem_type" : "a_elem_type", -1);
  tl_ref_factor factor = {slot->type, slot->data, format == E2M1};
  if (format == E2M3 || format == E3M2 ||
      (format == E2M1 && !tl_get_integer(w->op, side ? "rhs_k_pack" : "lhs_k_pack", true)))
    tl_ref_refuse(w, "it has no six-bit floats, and packs four-bit ones only along K");
  if (slot->type == TL_I8 && (format == E4M3 || format == E5M2))
    factor.type = format == E4M3 ? TL_FP8_E4M3 : TL_FP8_E5M2;
  factor.widened = tl_ref_memory(w, tl_dtype_bytes(TL_FP64, slot->count << factor.is_packed_fp4));
  return factor;
}

// Scales have a row for each row of a or column of b.
static void attach_scales(tl_ref_writer *w, tl_ref_product *p) {
  int64_t segments[5] = {0};
  tl_get_integers(w->op, "operandSegmentSizes", segments, TL_LENGTH(segments));
  for (int side = 0, next = 3; side < 2 && next < tl_ref_operand_count(w); side++) {
    if (!segments[3 + side])
      continue;
    const tl_ref_slot *scales = tl_ref_operand(w, next++);
    tl_ref_factor *factor = side ? &p->b : &p->a;
    factor->scales = scales->data;
    factor->scale_groups = scales->rank ? scales->shape[scales->rank - 1] : 0;
    if (scales->type != TL_I8 ||
        scales->count != p->batches * (side ? p->columns : p->rows) * factor->scale_groups)
      tl_ref_refuse(w, "scales must be e8m0 bytes, in a row for each row of a or column of b");
  }
}

static void write_dot(tl_ref_writer *w) {
  const tl_ref_slot *a = tl_ref_operand(w, 0), *b = tl_ref_operand(w, 1);
  const tl_ref_slot *result = tl_ref_result(w, 0);
  tl_ref_product *p = TL_NEW(w->arena, tl_ref_product);
  if (w->job->status != TL_OK)
    return;
  *p = (tl_ref_product){.rows = result->shape[result->rank - 2],
                        .columns = result->shape[result->rank - 1],
                        .a = factor_of(w, 0),
                        .b = factor_of(w, 1),
                        .type = result->type,
                        .addend = tl_ref_operand(w, 2)->data,
                        .result = result->data};
  p->batches = result->count / p->rows / p->columns;
  p->depth = a->shape[a->rank - 1] << p->a.is_packed_fp4;
  p->sums = tl_ref_memory(w, tl_dtype_bytes(TL_FP64, p->columns));
  if (p->depth != b->shape[b->rank - 2] << p->b.is_packed_fp4)
    tl_ref_refuse(w, "its factors differ in depth");
  attach_scales(w, p);
  tl_ref_call(w, tl_ref_multiply, tl_ref_host(w, p), "(i64) -> ()");
}

const tl_ref_rule tl_ref_tensor_rules[] = {
    {"tt.make_range", write_range},    {"tt.splat", write_broadcast},
    {"tt.unsplat", write_reshape},     {"tt.broadcast", write_broadcast},
    {"tt.expand_dims", write_reshape}, {"tt.reshape", write_reshape},
    {"tt.trans", write_transpose},     {"tt.cat", write_halves},
    {"tt.join", write_halves},         {"tt.split", write_halves},
    {"tt.gather", write_gather},       {"tt.histogram", write_histogram},
    {"tt.reduce", write_reduce},       {"tt.scan", write_scan},
    {"tt.map_elementwise", write_map}, {"tt.dot", write_dot},
    {"tt.dot_scaled", write_dot},      {NULL}};
