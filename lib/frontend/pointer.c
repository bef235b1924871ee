#include "frontend/pointer.h"

#include "frontend/forwarding.h"
#include "frontend/integers.h"
#include "frontend/ttir.h"

#include <math.h>

// A handle's fields: these two, and then one group of each kind with a field for every dimension.
enum { FIELD_BASE, FIELD_PADDING, FIRST_GROUP };
enum { EXTENTS, STRIDES, OFFSETS };

static MlirType block_of(MlirType handle) {
  if (mlirTypeIsNull(handle))
    return handle;
  MlirType pointee = tl_tt_pointee(handle);
  MlirType block = mlirTypeIsNull(pointee) ? tl_tt_descriptor_block(handle) : pointee;
  return !mlirTypeIsNull(block) && mlirTypeIsARankedTensor(block) ? block : (MlirType){NULL};
}

bool tl_is_block_handle(MlirType type) {
  return !mlirTypeIsNull(block_of(type));
}

typedef struct {
  int64_t number;
  int group, dimension; // of a field from FIRST_GROUP on
} field;

static field wanted_field(const tl_site *site, int rank) {
  int64_t number = site->index->rank == 1 ? site->index->at[0]->integer : FIELD_BASE;
  if (number < FIRST_GROUP || rank < 1)
    return (field){number, -1};
  return (field){number, (int)((number - FIRST_GROUP) / rank),
                 (int)((number - FIRST_GROUP) % rank)};
}

static const tl_node *field_of(const tl_site *site, int64_t number) {
  return tl_typed_operand(site, 0, &(tl_index){1, {tl_node_integer(site->program, number)}},
                          TL_I64);
}

static const tl_node *grouped_field(const tl_site *site, int rank, int group, int dimension) {
  return field_of(site, FIRST_GROUP + group * rank + dimension);
}

// The keys below the number of storages are their starts.
const tl_node *tl_pointer_argument(const tl_site *site, const tl_argument *argument,
                                   MlirType type) {
  tl_program *program = site->program;
  if (argument->kind == TL_ARGUMENT_NULL)
    return tl_node_integer(program, 0);
  int rank = tl_rank_of(block_of(type));
  field wanted = wanted_field(site, rank);
  if (wanted.number == FIELD_BASE)
    return tl_node_affine(
        program, tl_node_unknown(program, argument->storage, TL_I64, 1, INT64_MAX / 2, NULL, 0), 1,
        argument->offset);
  if (rank != argument->rank)
    return tl_refuse(site, "'%s' needs a tensor of rank %d", argument->name, rank);
  return tl_node_integer(program, wanted.group == EXTENTS   ? argument->shape[wanted.dimension]
                                  : wanted.group == STRIDES ? argument->strides[wanted.dimension]
                                                            : 0);
}

const tl_node *tl_make_handle(const tl_site *site, int has_offsets) {
  int rank = tl_rank_of(block_of(mlirValueGetType(mlirOperationGetResult(site->op, site->result))));
  if (!rank || mlirOperationGetNumOperands(site->op) != 1 + rank * (2 + has_offsets))
    return tl_refuse_malformed(site);
  field wanted = wanted_field(site, rank);
  if (wanted.number == FIELD_PADDING)
    return tl_node_integer(site->program, tl_get_integer(site->op, "padding", TL_TT_PAD_ZERO));
  return tl_operand_at(site, wanted.number == FIELD_BASE ? 0 : 1 + wanted.number - FIRST_GROUP,
                       TL_SCALAR);
}

const tl_node *tl_advance_handle(const tl_site *site, int unused) {
  (void)unused;
  field wanted = wanted_field(site, tl_rank_of(block_of(tl_operand_type(site->op, 0))));
  const tl_node *before = tl_typed_operand(site, 0, site->index, TL_I64);
  if (wanted.group != OFFSETS)
    return before;
  return tl_node_add_scaled(site->program, before,
                            tl_typed_operand(site, 1 + wanted.dimension, TL_SCALAR, TL_I64), 1);
}

const tl_node *tl_add_to_pointer(const tl_site *site, int unused) {
  (void)unused;
  const tl_node *pointer = tl_typed_operand(site, 0, site->index, TL_I64);
  const tl_node *offset = tl_node_cast(site->program, tl_operand(site, 1), TL_I64);
  // No range says that a loaded row number times a stride fits 32 bits, but an address that is
  // inside its tensor has not overflowed.
  tl_dtype type = TL_I64;
  tl_element_type(tl_operand_type(site->op, 1), &type);
  if (type == TL_I32 && tl_depends_on_data(site->evaluator->arena, offset))
    offset = tl_unwrap(site->program, offset, type);
  return tl_node_add_scaled(site->program, pointer, offset, 1);
}

bool tl_is_triton_load(MlirOperation op) {
  return tl_op_is(op, "tt.load") || tl_op_is(op, "tt.descriptor_load");
}

bool tl_is_triton_store(MlirOperation op) {
  return tl_op_is(op, "tt.store") || tl_op_is(op, "tt.descriptor_store") ||
         tl_op_is(op, "tt.atomic_rmw") || tl_op_is(op, "tt.descriptor_reduce");
}

static bool is_start(const tl_site *site, const tl_node *node) {
  return tl_node_is_unknown(node) && node->integer >= 0 &&
         node->integer < site->program->storages.count;
}

// Whether the node is a pointer, rather than an offset that is added to one.
static bool is_pointer(const tl_site *site, const tl_node *node) {
  tl_nodes nodes = tl_nodes_below(site->evaluator->arena, &node, 1);
  TL_EACH (below, nodes)
    if (is_start(site, *below))
      return true;
  return false;
}

static void add_access(const tl_site *site, tl_access access, tl_accesses *accesses) {
  TL_EACH (other, *accesses)
    if (other->storage == access.storage && access.storage >= 0) {
      other->offset = tl_node_select(site->program, access.predicate, access.offset, other->offset);
      other->predicate =
          tl_node_binary(site->program, TL_FN_OR, other->predicate, access.predicate);
      return;
    }
  TL_APPEND(site->evaluator->arena, *accesses, access);
}

static tl_access access_from(const tl_site *site, const tl_node *start, const tl_node *pointer,
                             const tl_node *predicate) {
  const tl_storage *storage = &site->program->storages.items[start->integer];
  if (storage->type != site->type && !(storage->type == TL_I1 && site->type == TL_I8))
    return (tl_access){-1,
                       tl_refuse(site,
                                 "'%s' holds %s, but is accessed as %s; convert the values "
                                 "instead of the pointer",
                                 storage->name, tl_dtype_name(storage->type),
                                 tl_dtype_name(site->type)),
                       predicate};
  return (tl_access){(int)start->integer, tl_node_add_scaled(site->program, pointer, start, -1),
                     predicate};
}

static void resolve(const tl_site *site, const tl_node *pointer, const tl_node *predicate,
                    tl_accesses *accesses) {
  tl_program *program = site->program;
  if (tl_node_equals(predicate, false) || !tl_descend(site->evaluator))
    return;
  tl_sum sum = tl_sum_of(&pointer);
  const tl_node *term = NULL;
  for (int i = 0; i < sum.count; i++)
    if (sum.coefficients[i] == 1 &&
        (is_start(site, sum.terms[i]) ||
         (tl_node_is_map(sum.terms[i], TL_FN_SELECT) && is_pointer(site, sum.terms[i]))))
      term = sum.terms[i];
  if (!term) {
    if (!tl_refusal_in(site->evaluator, pointer))
      pointer = tl_refuse(site, "this pointer is null, or is not an offset from a tensor argument");
    add_access(site, (tl_access){-1, pointer, predicate}, accesses);
  } else if (is_start(site, term)) {
    add_access(site, access_from(site, term, pointer, predicate), accesses);
  } else {
    const tl_node *rest = tl_node_add_scaled(program, pointer, term, -1);
    const tl_node *sides[] = {term->inputs[0], tl_node_unary(program, TL_FN_NOT, term->inputs[0])};
    for (int i = 0; i < 2; i++) {
      const tl_node *chosen = tl_node_add_scaled(program, rest, term->inputs[1 + i], 1);
      resolve(site, chosen, tl_node_binary(program, TL_FN_AND, predicate, sides[i]), accesses);
    }
  }
  tl_ascend(site->evaluator);
}

// A descriptor checks every dimension and takes its offsets as operands; a block pointer checks
// the dimensions that the operation lists, and holds its offsets.
static const tl_node *address_in_block(const tl_site *site, const tl_node **predicate) {
  tl_program *program = site->program;
  MlirType handle = tl_operand_type(site->op, 0);
  bool is_descriptor = mlirTypeIsNull(tl_tt_pointee(handle));
  int rank = tl_rank_of(block_of(handle)), missing = rank - site->index->rank;
  if (missing < 0 || rank > TL_MAX_RANK)
    return tl_refuse_malformed(site);
  int64_t checked[TL_MAX_RANK];
  int checked_count = tl_get_integers(site->op, "boundaryCheck", checked, TL_MAX_RANK);
  int first_offset = tl_is_triton_load(site->op) ? 1 : 2;
  const tl_node *zero = tl_node_integer(program, 0), *pointer = field_of(site, FIELD_BASE);
  for (int d = 0; d < rank; d++) {
    const tl_node *at = is_descriptor ? tl_typed_operand(site, first_offset + d, TL_SCALAR, TL_I64)
                                      : grouped_field(site, rank, OFFSETS, d);
    const char *name = at->name;
    at = tl_node_add_scaled(program, at, d < missing ? zero : site->index->at[d - missing], 1);
    tl_node_suggest_name(at, name);
    const tl_node *stride = grouped_field(site, rank, STRIDES, d);
    pointer =
        tl_node_add_scaled(program, pointer, tl_node_binary(program, TL_FN_MUL, at, stride), 1);
    bool is_checked = is_descriptor;
    for (int i = 0; i < checked_count && i < TL_MAX_RANK; i++)
      is_checked |= checked[i] == d;
    if (is_checked)
      *predicate =
          tl_node_binary(program, TL_FN_AND, *predicate,
                         tl_is_within(program, at, zero, grouped_field(site, rank, EXTENTS, d)));
  }
  return pointer;
}

tl_accesses tl_accesses_of(const tl_site *site) {
  const tl_node *pointer, *predicate = site->frame->guard;
  int mask = tl_is_triton_load(site->op) ? 1 : 2;
  if (tl_is_block_handle(tl_operand_type(site->op, 0))) {
    pointer = address_in_block(site, &predicate);
  } else {
    pointer = tl_typed_operand(site, 0, site->index, TL_I64);
    if (mask < mlirOperationGetNumOperands(site->op))
      predicate = tl_node_binary(site->program, TL_FN_AND, predicate,
                                 tl_typed_operand(site, mask, site->index, TL_I1));
  }
  tl_accesses accesses = {0};
  resolve(site, tl_node_cast(site->program, pointer, TL_I64), predicate, &accesses);
  return accesses;
}

static const tl_node *fill_of(const tl_site *site) {
  enum { OTHER = 2 };
  MlirType pointer = tl_operand_type(site->op, 0);
  if (!tl_is_block_handle(pointer))
    return OTHER < mlirOperationGetNumOperands(site->op)
               ? tl_typed_operand(site, OTHER, site->index, site->type)
               : tl_node_number(site->program, site->type, 0);
  int64_t padding = mlirTypeIsNull(tl_tt_pointee(pointer))
                        ? field_of(site, FIELD_PADDING)->integer
                        : tl_get_integer(site->op, "padding", TL_TT_PAD_ZERO);
  return tl_node_number(site->program, site->type, padding == TL_TT_PAD_NAN ? NAN : 0);
}

const tl_node *tl_triton_load(const tl_site *site, int unused) {
  (void)unused;
  tl_program *program = site->program;
  tl_accesses accesses = tl_accesses_of(site);
  const tl_node *value = fill_of(site), *stored = tl_forwarded_value(site);
  TL_EACH (access, accesses) {
    if (stored) {
      value = tl_node_select(program, access->predicate, stored, value);
    } else if (access->storage < 0) {
      value = tl_node_select(program, access->predicate,
                             tl_node_cast(program, access->offset, site->type), value);
    } else if (program->storages.items[access->storage].type == site->type) {
      value = tl_node_load(program, access->storage, access->offset, access->predicate, value);
    } else { // Triton reads truth values as bytes.
      const tl_node *truth = tl_node_load(program, access->storage, access->offset,
                                          access->predicate, tl_node_truth(program, false));
      truth = tl_node_cast(program, truth, TL_I64);
      value = tl_node_equals(value, 0) ? truth
                                       : tl_node_select(program, access->predicate, truth, value);
    }
  }
  return value;
}
