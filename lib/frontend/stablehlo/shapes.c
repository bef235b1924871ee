// Decoding the operations that change shapes: each works out its result's, and compares.
#include "frontend/source_lexer.h"
#include "frontend/stablehlo/decoder.h"
#include "support/integer.h"

#include <string.h>

// Whether the only result has the first operand's elements, in that shape.
static bool gives(const tl_hlo_op *op, const tl_hlo_list *shape) {
  return op->result_count == 1 && op->results->type == op->operands->type &&
         tl_hlo_same_list(shape, &op->results->shape);
}

static void append_extents(tl_hlo_list *to, const tl_hlo_list *shape, const tl_hlo_list *chosen) {
  for (int i = 0; i < chosen->count; i++)
    tl_hlo_append(to, shape->at[chosen->at[i]]);
}

static bool are_dimensions(int rank, const tl_hlo_list *list) {
  return tl_hlo_split_dimensions(rank, list, NULL, &(tl_hlo_list){0});
}

static bool read_dimension(tl_arena *arena, tl_hlo_op *op, const char *name, int64_t fallback) {
  int rank = op->results->shape.count;
  if (!tl_hlo_read_sized(arena, op->op, name, 1, fallback, &op->dimensions))
    return false;
  op->dimensions.at[0] += op->kind == TL_HLO_SORT && op->dimensions.at[0] < 0 ? rank : 0;
  return are_dimensions(rank, &op->dimensions);
}

bool tl_hlo_decode_iota(tl_arena *arena, tl_hlo_op *op) {
  return read_dimension(arena, op, "iota_dimension", -1);
}

bool tl_hlo_decode_batch_norm(tl_arena *arena, tl_hlo_op *op) {
  MlirAttribute epsilon = tl_attribute(op->op, "epsilon");
  if (mlirAttributeIsNull(epsilon) || !mlirAttributeIsAFloat(epsilon) ||
      !read_dimension(arena, op, "feature_index", -1))
    return false;
  op->epsilon = mlirFloatAttrGetValueDouble(epsilon);
  tl_hlo_type by_feature = {op->results->type};
  append_extents(&by_feature.shape, &op->results->shape, &op->dimensions);
  for (int i = 1; i < op->operand_count; i++)
    if (!tl_hlo_same_type(&op->operands[i], &by_feature))
      return false;
  return gives(op, &op->operands->shape);
}

bool tl_hlo_decode_broadcast(tl_arena *arena, tl_hlo_op *op) {
  const tl_hlo_list *from = &op->operands->shape, *to = &op->results->shape;
  tl_hlo_list *places = &op->dimensions, order;
  if (!strcmp(op->name, "transpose")) {
    if (!tl_hlo_read_sized(arena, op->op, "permutation", from->count, -1, &order) ||
        !are_dimensions(from->count, &order))
      return false;
    tl_hlo_list shape = {0};
    append_extents(&shape, from, &order);
    for (places->count = 0; places->count < order.count; places->count++)
      places->at[order.at[places->count]] = places->count;
    return gives(op, &shape);
  }
  for (int d = 0; d < from->count; d++)
    tl_hlo_append(places, to->count - from->count + d);
  bool fits = (!strcmp(op->name, "broadcast") ||
               tl_hlo_read_sized(arena, op->op, "broadcast_dimensions", from->count, -1, places)) &&
              are_dimensions(to->count, places);
  for (int d = 0; fits && d < from->count; d++)
    fits = from->at[d] == 1 || from->at[d] == to->at[places->at[d]];
  return fits && gives(op, to);
}

bool tl_hlo_decode_reshape(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  return tl_hlo_elements(&op->operands->shape) == tl_hlo_elements(&op->results->shape) &&
         gives(op, &op->results->shape);
}

static bool decode_reverse(tl_arena *arena, tl_hlo_op *op) {
  const tl_hlo_list *shape = &op->operands->shape;
  bool fits = tl_hlo_read_list(arena, op->op, "dimensions", &op->dimensions);
  for (int d = 0; d < shape->count; d++) {
    bool is_reversed = tl_hlo_lists(&op->dimensions, d);
    tl_hlo_append(&op->starts, is_reversed ? shape->at[d] - 1 : 0);
    tl_hlo_append(&op->steps, is_reversed ? -1 : 1);
  }
  return fits && are_dimensions(shape->count, &op->dimensions) && gives(op, shape);
}

bool tl_hlo_decode_slice(tl_arena *arena, tl_hlo_op *op) {
  if (!strcmp(op->name, "reverse"))
    return decode_reverse(arena, op);
  tl_hlo_list shape = op->operands->shape, limits;
  if (!tl_hlo_read_sized(arena, op->op, "start_indices", shape.count, -1, &op->starts) ||
      !tl_hlo_read_sized(arena, op->op, "limit_indices", shape.count, -1, &limits) ||
      !tl_hlo_read_sized(arena, op->op, "strides", shape.count, 1, &op->steps))
    return false;
  for (int d = 0; d < shape.count; d++) {
    int64_t start = op->starts.at[d];
    if (start < 0 || start > limits.at[d] || limits.at[d] > shape.at[d] || op->steps.at[d] < 1)
      return false;
    shape.at[d] = tl_ceil_divide(limits.at[d] - start, op->steps.at[d]);
  }
  return gives(op, &shape);
}

static bool is_index(const tl_hlo_type *type) {
  return type->type != TL_I1 && !tl_dtype_is_float(type->type);
}

static bool lies_within(const tl_hlo_list *part, const tl_hlo_list *whole) {
  bool fits = part->count == whole->count;
  for (int d = 0; fits && d < part->count; d++)
    fits = part->at[d] >= 0 && part->at[d] <= whole->at[d];
  return fits;
}

static bool has_starts_from(const tl_hlo_op *op, int first) {
  bool fits = op->operand_count == first + op->operands->shape.count;
  for (int i = first; fits && i < op->operand_count; i++)
    fits = is_index(&op->operands[i]) && !op->operands[i].shape.count;
  return fits;
}

bool tl_hlo_decode_dynamic_slice(tl_arena *arena, tl_hlo_op *op) {
  tl_hlo_list sizes;
  return tl_hlo_read_list(arena, op->op, "slice_sizes", &sizes) && has_starts_from(op, 1) &&
         lies_within(&sizes, &op->operands->shape) && gives(op, &sizes);
}

bool tl_hlo_decode_update_slice(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  return has_starts_from(op, 2) && op->operands[1].type == op->operands->type &&
         lies_within(&op->operands[1].shape, &op->operands->shape) &&
         gives(op, &op->operands->shape);
}

bool tl_hlo_decode_concatenate(tl_arena *arena, tl_hlo_op *op) {
  if (!read_dimension(arena, op, "dimension", -1))
    return false;
  int64_t along = op->dimensions.at[0], total = 0;
  for (int i = 0; i < op->operand_count; i++) {
    tl_hlo_type part = op->operands[i];
    total = tl_add(total, part.shape.at[along]);
    part.shape.at[along] = op->results->shape.at[along];
    if (!tl_hlo_same_type(&part, op->results))
      return false;
  }
  return op->result_count == 1 && total == op->results->shape.at[along];
}

// How many places the window has in an input of that extent; -1 if it is no window.
static int64_t count_windows(const tl_hlo_window *window, int64_t extent, int64_t high) {
  if (window->size < 1 || window->stride < 1 || window->dilation < 1 || window->spacing < 1)
    return -1;
  int64_t spread = extent ? tl_add(tl_multiply(extent - 1, window->spacing), 1) : 0;
  int64_t span = tl_add(tl_multiply(window->size - 1, window->dilation), 1);
  if (spread > TL_MAX_ELEMENTS || span > TL_MAX_ELEMENTS)
    return -1;
  return tl_max(tl_floor_divide(spread + window->low + high - span, window->stride) + 1, 0);
}

bool tl_hlo_decode_pad(tl_arena *arena, tl_hlo_op *op) {
  tl_hlo_list shape = op->operands->shape, low, high, interior;
  if (!tl_hlo_read_sized(arena, op->op, "edge_padding_low", shape.count, 0, &low) ||
      !tl_hlo_read_sized(arena, op->op, "edge_padding_high", shape.count, 0, &high) ||
      !tl_hlo_read_sized(arena, op->op, "interior_padding", shape.count, 0, &interior))
    return false;
  for (int d = 0; d < shape.count; d++) {
    op->windows[d] = (tl_hlo_window){1, 1, 1, low.at[d], interior.at[d] + 1};
    shape.at[d] = count_windows(&op->windows[d], shape.at[d], high.at[d]);
  }
  return tl_hlo_same_type(&op->operands[1], &(tl_hlo_type){op->operands->type}) &&
         gives(op, &shape);
}

// Replaces each of `extents` by the number of windows along it.
static bool read_windows(tl_arena *arena, tl_hlo_op *op, const tl_hlo_list *sizes,
                         const char *spacing_name, const char *dilation_name,
                         tl_hlo_list *extents) {
  tl_hlo_list strides, padding, spacings, dilations, reversals;
  int count = extents->count;
  if (!tl_hlo_read_sized(arena, op->op, "window_strides", count, 1, &strides) ||
      !tl_hlo_read_sized(arena, op->op, "padding", 2 * count, 0, &padding) ||
      !tl_hlo_read_sized(arena, op->op, spacing_name, count, 1, &spacings) ||
      !tl_hlo_read_sized(arena, op->op, dilation_name, count, 1, &dilations) ||
      !tl_hlo_read_sized(arena, op->op, "window_reversal", count, 0, &reversals))
    return false;
  for (int d = 0; d < count; d++) {
    op->windows[d] = (tl_hlo_window){sizes->at[d],      strides.at[d],  dilations.at[d],
                                     padding.at[2 * d], spacings.at[d], reversals.at[d]};
    extents->at[d] = count_windows(&op->windows[d], extents->at[d], padding.at[2 * d + 1]);
  }
  return true;
}

// `names` are those of the windows, the collapsed dimensions, the map of starts, and the batching
// dimensions of the operand and of the indices. `indexed` is the result or the updates.
static bool read_indexing(tl_arena *arena, tl_hlo_op *op, const char *const names[5],
                          const tl_hlo_list *indexed) {
  tl_hlo_indexing *x = &op->indexing;
  const tl_hlo_list *operand = &op->operands->shape, *indices = &op->operands[1].shape;
  tl_hlo_list collapsed, component, starts, others, shared[2] = {0}, extents[2] = {0};
  tl_hlo_list *lists[] = {&x->windows, &collapsed, &x->started, &x->batches[0], &x->batches[1]};
  for (int i = 0; i < TL_LENGTH(lists); i++)
    if (!tl_hlo_read_list(arena, op->op, names[i], lists[i]))
      return false;
  if (!tl_hlo_read_sized(arena, op->op, "index_vector_dim", 1, 0, &component))
    return false;
  x->component_dimension = component.at[0];
  component.count = x->component_dimension != indices->count;
  if (!tl_hlo_split_dimensions(indices->count, &component, &x->batches[1], &others) ||
      !tl_hlo_split_dimensions(indices->count, &component, NULL, &starts) ||
      !tl_hlo_split_dimensions(operand->count, &x->started, &x->batches[0], &others) ||
      !tl_hlo_split_dimensions(operand->count, &collapsed, &x->batches[0], &x->sliced) ||
      !tl_hlo_split_dimensions(indexed->count, &x->windows, NULL, &others))
    return false;
  append_extents(&shared[0], operand, &x->batches[0]);
  append_extents(&shared[1], indices, &x->batches[1]);
  append_extents(&extents[0], indexed, &others);
  append_extents(&extents[1], indices, &starts);
  bool fits = is_index(&op->operands[1]) && x->windows.count == x->sliced.count &&
              x->started.count == (component.count ? indices->at[component.at[0]] : 1) &&
              tl_hlo_same_list(&shared[0], &shared[1]) &&
              tl_hlo_same_list(&extents[0], &extents[1]);
  for (int d = 0; d < operand->count; d++)
    tl_hlo_append(&x->sizes, 1);
  for (int i = 0; fits && i < x->windows.count; i++)
    x->sizes.at[x->sliced.at[i]] = indexed->at[x->windows.at[i]];
  return fits && lies_within(&x->sizes, operand);
}

bool tl_hlo_decode_gather(tl_arena *arena, tl_hlo_op *op) {
  static const char *const names[] = {"offset_dims", "collapsed_slice_dims", "start_index_map",
                                      "operand_batching_dims", "start_indices_batching_dims"};
  tl_hlo_list sizes;
  return read_indexing(arena, op, names, &op->results->shape) &&
         tl_hlo_read_list(arena, op->op, "slice_sizes", &sizes) &&
         tl_hlo_same_list(&sizes, &op->indexing.sizes) && gives(op, &op->results->shape);
}

// Whether the region combines two elements of each result into one.
static bool has_combiner(tl_arena *arena, const tl_hlo_op *op) {
  int count = op->result_count;
  tl_hlo_type *scalars = TL_NEW_ARRAY(arena, tl_hlo_type, 2 * count);
  for (int i = 0; i < 2 * count; i++)
    scalars[i].type = op->results[i % count].type;
  return tl_hlo_region_fits(op->op, 0, scalars, 2 * count, scalars, count);
}

bool tl_hlo_decode_scatter(tl_arena *arena, tl_hlo_op *op) {
  static const char *const names[] = {"update_window_dims", "inserted_window_dims",
                                      "scatter_dims_to_operand_dims", "input_batching_dims",
                                      "scatter_indices_batching_dims"};
  return read_indexing(arena, op, names, &op->operands[2].shape) &&
         op->operands[2].type == op->operands->type && gives(op, &op->operands->shape) &&
         has_combiner(arena, op);
}

bool tl_hlo_decode_dot(tl_arena *arena, tl_hlo_op *op) {
  static const char *const names[][2] = {{"lhs_batching_dimensions", "lhs_contracting_dimensions"},
                                         {"rhs_batching_dimensions", "rhs_contracting_dimensions"}};
  tl_hlo_list shape = {0}, shared[2] = {0};
  for (int side = 0; side < 2; side++) {
    const tl_hlo_list *own = &op->operands[side].shape;
    tl_hlo_list *batches = &op->batches[side], *contracts = &op->contracts[side], free;
    if (!tl_hlo_read_list(arena, op->op, names[side][0], batches) ||
        !tl_hlo_read_list(arena, op->op, names[side][1], contracts))
      return false;
    if (!strcmp(op->name, "dot"))
      tl_hlo_append(contracts, side ? 0 : own->count - 1);
    if (!tl_hlo_split_dimensions(own->count, batches, contracts, &free))
      return false;
    append_extents(&shared[side], own, batches);
    shape = side ? shape : shared[0];
    append_extents(&shared[side], own, contracts);
    append_extents(&shape, own, &free);
  }
  return op->batches[0].count == op->batches[1].count && tl_hlo_same_list(&shared[0], &shared[1]) &&
         tl_hlo_same_list(&shape, &op->results->shape);
}

// From text such as `[b, 0, 1, f]`.
static bool read_roles(tl_lexer *lexer, int rank, const char *batch, const char *feature,
                       tl_hlo_roles *roles) {
  while (lexer->token.kind != TL_TOKEN_END && !tl_lexer_accept(lexer, "["))
    tl_lexer_advance(lexer);
  tl_hlo_list seen = {0};
  for (int d = 0; d < rank; d++) {
    tl_token token = lexer->token;
    int role = tl_token_is(token, batch) ? rank - 2 : tl_token_is(token, feature) ? rank - 1 : -1;
    if (token.end == token.start + 1 && *token.start >= '0' && *token.start < '0' + rank - 2)
      role = *token.start - '0';
    if (role < 0)
      return false;
    *(role == rank - 2   ? &roles->batch
      : role == rank - 1 ? &roles->feature
                         : &roles->spatial[role]) = d;
    tl_hlo_append(&seen, role);
    tl_lexer_advance(lexer);
    if (!tl_lexer_accept(lexer, d + 1 < rank ? "," : "]"))
      return false;
  }
  return are_dimensions(rank, &seen);
}

bool tl_hlo_decode_convolution(tl_arena *arena, tl_hlo_op *op) {
  const tl_hlo_list *input = &op->operands->shape, *kernel = &op->operands[1].shape;
  const tl_hlo_roles *roles = op->roles;
  int rank = input->count;
  tl_job job = {arena};
  tl_lexer lexer = tl_lexer_start(&job, NULL, tl_hlo_read_text(arena, op->op, "dimension_numbers"));
  op->feature_groups = tl_get_integer(op->op, "feature_group_count", 1);
  op->batch_groups = tl_get_integer(op->op, "batch_group_count", 1);
  if (rank < 2 || kernel->count != rank || op->feature_groups < 1 || op->batch_groups < 1 ||
      !read_roles(&lexer, rank, "b", "f", &op->roles[0]) ||
      !read_roles(&lexer, rank, "o", "i", &op->roles[1]) ||
      !read_roles(&lexer, rank, "b", "f", &op->roles[2]))
    return false;
  tl_hlo_list extents = {0}, sizes = {0}, shape = {rank};
  for (int d = 0; d < rank - 2; d++) {
    tl_hlo_append(&extents, input->at[roles[0].spatial[d]]);
    tl_hlo_append(&sizes, kernel->at[roles[1].spatial[d]]);
  }
  if (!read_windows(arena, op, &sizes, "lhs_dilation", "rhs_dilation", &extents))
    return false;
  for (int d = 0; d < rank - 2; d++)
    shape.at[roles[2].spatial[d]] = extents.at[d];
  int64_t batch = input->at[roles[0].batch], features = kernel->at[roles[1].batch];
  shape.at[roles[2].batch] = batch / op->batch_groups;
  shape.at[roles[2].feature] = features;
  return (op->feature_groups == 1 || op->batch_groups == 1) && batch % op->batch_groups == 0 &&
         features % (op->batch_groups * op->feature_groups) == 0 &&
         input->at[roles[0].feature] ==
             tl_multiply(kernel->at[roles[1].feature], op->feature_groups) &&
         tl_hlo_same_list(&shape, &op->results->shape);
}

static bool reduces_to(tl_arena *arena, const tl_hlo_op *op, const tl_hlo_list *shape) {
  int count = op->result_count;
  bool fits = op->operand_count == 2 * count;
  for (int i = 0; fits && i < count; i++)
    fits = tl_hlo_same_list(&op->operands[i].shape, &op->operands->shape) &&
           !op->operands[count + i].shape.count && tl_hlo_same_list(&op->results[i].shape, shape);
  return fits && has_combiner(arena, op);
}

bool tl_hlo_decode_reduce(tl_arena *arena, tl_hlo_op *op) {
  tl_hlo_list kept, shape = {0};
  if (!tl_hlo_read_list(arena, op->op, "dimensions", &op->dimensions) ||
      !tl_hlo_split_dimensions(op->operands->shape.count, &op->dimensions, NULL, &kept))
    return false;
  append_extents(&shape, &op->operands->shape, &kept);
  return reduces_to(arena, op, &shape);
}

bool tl_hlo_decode_reduce_window(tl_arena *arena, tl_hlo_op *op) {
  tl_hlo_list shape = op->operands->shape, sizes;
  return tl_hlo_read_sized(arena, op->op, "window_dimensions", shape.count, 0, &sizes) &&
         read_windows(arena, op, &sizes, "base_dilations", "window_dilations", &shape) &&
         reduces_to(arena, op, &shape);
}

bool tl_hlo_decode_sort(tl_arena *arena, tl_hlo_op *op) {
  int count = op->operand_count;
  tl_hlo_type *scalars = TL_NEW_ARRAY(arena, tl_hlo_type, 2 * count);
  bool fits = count == op->result_count && read_dimension(arena, op, "dimension", -1);
  for (int i = 0; fits && i < count; i++) {
    scalars[2 * i].type = scalars[2 * i + 1].type = op->operands[i].type;
    fits = tl_hlo_same_type(&op->operands[i], &op->results[i]) &&
           tl_hlo_same_list(&op->operands[i].shape, &op->operands->shape);
  }
  return fits && tl_hlo_region_fits(op->op, 0, scalars, 2 * count, &(tl_hlo_type){TL_I1}, 1);
}

bool tl_hlo_decode_top_k(tl_arena *arena, tl_hlo_op *op) {
  (void)arena;
  tl_hlo_type kept = *op->operands;
  if (op->operand_count != 1 || op->result_count != 2 || !kept.shape.count)
    return false;
  tl_hlo_append(&op->dimensions, kept.shape.count - 1);
  kept.shape.at[kept.shape.count - 1] = tl_get_integer(op->op, "k", -1);
  return lies_within(&kept.shape, &op->operands->shape) && tl_hlo_same_type(&kept, op->results) &&
         tl_hlo_same_type(&(tl_hlo_type){TL_I32, .shape = kept.shape}, &op->results[1]);
}
