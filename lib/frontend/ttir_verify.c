// MLIR checks nothing about unregistered operations, so the rules of Triton's are checked here.
#include "frontend/signature.h"
#include "frontend/ttir.h"
#include "support/integer.h"

#include <string.h>

enum { MANY = 1 << 20, MAX_RANK = 24, MAX_ELEMENTS = 1 << 24 };

// A scalar has rank 0. A block pointer or a descriptor has its block's shape and element.
typedef struct {
  bool is_block, is_descriptor;
  int rank;
  int64_t extents[MAX_RANK], count;
  MlirType element;
} form;

static bool read_form(MlirType type, form *f) {
  MlirType pointee = tl_tt_pointee(type), block = tl_tt_descriptor_block(type);
  *f = (form){.is_block = !mlirTypeIsNull(pointee) && mlirTypeIsARankedTensor(pointee),
              .is_descriptor = !mlirTypeIsNull(block),
              .count = 1};
  f->element = type = f->is_block ? pointee : f->is_descriptor ? block : type;
  if (!mlirTypeIsAShaped(type))
    return true;
  if (!mlirTypeIsARankedTensor(type) || mlirShapedTypeGetRank(type) > MAX_RANK)
    return false;
  f->element = mlirShapedTypeGetElementType(type);
  f->rank = (int)mlirShapedTypeGetRank(type);
  for (int d = 0; d < f->rank; d++) {
    f->extents[d] = mlirShapedTypeGetDimSize(type, d);
    f->count = tl_multiply(f->count, tl_max(0, f->extents[d]));
  }
  return f->count > 0 && f->count <= MAX_ELEMENTS;
}

typedef struct {
  MlirOperation op;
  int inputs, outputs;
  form *in, *out;
} parts;

static bool is_view(form f) {
  return f.is_block || f.is_descriptor;
}

static bool same_shape(form a, form b) {
  return a.rank == b.rank && !memcmp(a.extents, b.extents, a.rank * sizeof *a.extents);
}

static bool same_element(form a, form b) {
  return mlirTypeEqual(a.element, b.element);
}

static bool same_form(form a, form b) {
  return same_shape(a, b) && same_element(a, b);
}

static bool is_integer(form f, unsigned width) {
  return mlirTypeIsAInteger(f.element) && (!width || mlirIntegerTypeGetWidth(f.element) == width);
}

static bool is_pointer(form f) {
  return !is_view(f) && !mlirTypeIsNull(tl_tt_pointee(f.element));
}

static bool points_at(form pointer, form values) {
  return is_pointer(pointer) && mlirTypeEqual(tl_tt_pointee(pointer.element), values.element);
}

static form without_dimension(form f, int64_t dimension) {
  for (int64_t d = dimension; d + 1 < f.rank; d++)
    f.extents[d] = f.extents[d + 1];
  f.rank--;
  return f;
}

static bool are_indices(const parts *p, int first, int count) {
  for (int i = first; i < p->inputs; i++)
    if (p->in[i].rank || !is_integer(p->in[i], 0))
      return false;
  return p->inputs == first + count;
}

static bool has_axis(const parts *p, int rank) {
  int64_t axis = tl_get_integer(p->op, "axis", -1);
  return axis >= 0 && axis < rank;
}

static bool elementwise(const parts *p) {
  for (int i = 0; i < p->inputs + p->outputs; i++) {
    form f = i < p->inputs ? p->in[i] : p->out[i - p->inputs];
    if (is_view(f) || !same_shape(f, p->in[0]))
      return false;
  }
  return true;
}

static bool uniform(const parts *p) {
  for (int i = 0; i < p->inputs; i++)
    if (!same_element(p->in[i], p->out[0]))
      return false;
  return elementwise(p);
}

static bool uniform_floats(const parts *p) {
  return uniform(p) && mlirTypeIsAFloat(p->out[0].element);
}

static bool float_cast(const parts *p) {
  return elementwise(p) && mlirTypeIsAFloat(p->in[0].element) &&
         mlirTypeIsAFloat(p->out[0].element);
}

static bool add_pointer(const parts *p) {
  return elementwise(p) && is_pointer(p->in[0]) && same_element(p->in[0], p->out[0]) &&
         is_integer(p->in[1], 0);
}

static bool grid_query(const parts *p) {
  return has_axis(p, 3) && !p->out[0].rank && is_integer(p->out[0], 32);
}

static bool range(const parts *p) {
  return p->out[0].rank == 1 && is_integer(p->out[0], 0) &&
         tl_add(tl_get_integer(p->op, "start", 0), p->out[0].count) ==
             tl_get_integer(p->op, "end", 0);
}

static bool splat(const parts *p) {
  return !p->in[0].rank && same_element(p->in[0], p->out[0]);
}

static bool reshape(const parts *p) {
  return p->in[0].count == p->out[0].count && same_element(p->in[0], p->out[0]);
}

static bool expand_dims(const parts *p) {
  return reshape(p) && has_axis(p, p->out[0].rank) &&
         same_shape(p->in[0], without_dimension(p->out[0], tl_get_integer(p->op, "axis", 0)));
}

static bool broadcast(const parts *p) {
  for (int d = 0; d < p->in[0].rank; d++)
    if (p->in[0].extents[d] != 1 && p->in[0].extents[d] != p->out[0].extents[d])
      return false;
  return p->in[0].rank == p->out[0].rank && same_element(p->in[0], p->out[0]);
}

static bool transpose(const parts *p) {
  int64_t order[MAX_RANK], seen = 0;
  int rank = p->in[0].rank;
  if (tl_get_integers(p->op, "order", order, MAX_RANK) != rank || p->out[0].rank != rank)
    return false;
  for (int d = 0; d < rank; d++) {
    if (order[d] < 0 || order[d] >= rank || p->out[0].extents[d] != p->in[0].extents[order[d]])
      return false;
    seen |= (int64_t)1 << order[d];
  }
  return seen == ((int64_t)1 << rank) - 1 && reshape(p);
}

static bool concatenate(const parts *p) {
  return same_form(p->in[0], p->in[1]) && same_element(p->in[0], p->out[0]) &&
         p->out[0].count == 2 * p->in[0].count;
}

static bool pairs_up(form whole, const form *halves) {
  return whole.rank && whole.extents[whole.rank - 1] == 2 && same_form(halves[0], halves[1]) &&
         same_form(without_dimension(whole, whole.rank - 1), halves[0]);
}

static bool join(const parts *p) {
  return pairs_up(p->out[0], p->in);
}

static bool split(const parts *p) {
  return pairs_up(p->in[0], p->out);
}

static bool gather(const parts *p) {
  for (int d = 0; d < p->in[0].rank; d++)
    if (d != tl_get_integer(p->op, "axis", 0) && p->in[1].extents[d] > p->in[0].extents[d])
      return false;
  return has_axis(p, p->in[0].rank) && p->in[0].rank == p->in[1].rank && is_integer(p->in[1], 0) &&
         same_shape(p->in[1], p->out[0]) && same_element(p->in[0], p->out[0]);
}

static bool is_mask(const parts *p, int index) {
  return index >= p->inputs || (same_shape(p->in[index], p->in[0]) && is_integer(p->in[index], 1));
}

static bool histogram(const parts *p) {
  return is_integer(p->in[0], 0) && is_integer(p->out[0], 0) && is_mask(p, 1);
}

static bool assertion(const parts *p) {
  return is_mask(p, 0);
}

// The depth is left out, since a scaled product's factors may be packed along it.
static bool scaled_dot(const parts *p) {
  int rank = p->out[0].rank;
  return rank >= 2 && p->in[0].rank == rank && p->in[1].rank == rank &&
         same_form(p->in[2], p->out[0]) &&
         same_shape(without_dimension(p->in[0], rank - 1),
                    without_dimension(p->out[0], rank - 1)) &&
         same_shape(without_dimension(p->in[1], rank - 2), without_dimension(p->out[0], rank - 2));
}

static bool dot(const parts *p) {
  int rank = p->out[0].rank;
  return scaled_dot(p) && p->in[0].extents[rank - 1] == p->in[1].extents[rank - 2];
}

// The region takes scalars: `groups` times over, `pack` of each operand. It returns `pack` of each
// result.
static bool has_scalar_region(const parts *p, int groups, int64_t pack) {
  MlirBlock block = tl_op_block(p->op, 0);
  if (mlirBlockIsNull(block) || mlirBlockGetNumArguments(block) != groups * pack * p->inputs)
    return false;
  for (int i = 0; i < mlirBlockGetNumArguments(block); i++)
    if (!mlirTypeEqual(mlirValueGetType(mlirBlockGetArgument(block, i)),
                       p->in[i / pack % p->inputs].element))
      return false;
  return true;
}

static bool combines(const parts *p, bool reduces) {
  if (p->inputs != p->outputs || !has_axis(p, p->in[0].rank))
    return false;
  for (int i = 0; i < p->inputs; i++) {
    form kept = reduces ? without_dimension(p->in[i], tl_get_integer(p->op, "axis", 0)) : p->in[i];
    if (!same_shape(p->in[i], p->in[0]) || !same_form(kept, p->out[i]))
      return false;
  }
  return has_scalar_region(p, 2, 1);
}

static bool reduce(const parts *p) {
  return combines(p, true);
}

static bool scan(const parts *p) {
  return combines(p, false);
}

static bool map(const parts *p) {
  int64_t pack = tl_get_integer(p->op, "pack", 1);
  return elementwise(p) && pack > 0 && p->in[0].count % pack == 0 && has_scalar_region(p, 1, pack);
}

static bool load(const parts *p) {
  if (p->in[0].is_block)
    return p->inputs == 1 && same_form(p->in[0], p->out[0]);
  return elementwise(p) && points_at(p->in[0], p->out[0]) && is_mask(p, 1) &&
         (p->inputs < 3 || same_element(p->in[2], p->out[0]));
}

static bool store(const parts *p) {
  if (p->in[0].is_block)
    return p->inputs == 2 && same_form(p->in[0], p->in[1]);
  return elementwise(p) && points_at(p->in[0], p->in[1]) && is_mask(p, 2);
}

static bool update(const parts *p) {
  return !p->in[0].is_block && store(p) && same_element(p->in[1], p->out[0]);
}

static bool compare_and_swap(const parts *p) {
  return elementwise(p) && points_at(p->in[0], p->out[0]) && same_element(p->in[1], p->out[0]) &&
         same_element(p->in[2], p->out[0]);
}

static bool make_view(const parts *p) {
  bool block = tl_op_is(p->op, "tt.make_tensor_ptr");
  return (block ? p->out[0].is_block : p->out[0].is_descriptor) && !p->in[0].rank &&
         points_at(p->in[0], p->out[0]) && are_indices(p, 1, (block ? 3 : 2) * p->out[0].rank);
}

static bool advance(const parts *p) {
  return p->in[0].is_block && p->out[0].is_block && same_form(p->in[0], p->out[0]) &&
         are_indices(p, 1, p->in[0].rank);
}

static bool descriptor_access(const parts *p) {
  form values = p->outputs ? p->out[0] : p->in[1];
  return p->in[0].is_descriptor && values.count == p->in[0].count &&
         same_element(p->in[0], values) && are_indices(p, p->outputs ? 1 : 2, p->in[0].rank);
}

static bool row_access(const parts *p) {
  form values = p->outputs ? p->out[0] : p->in[3];
  return p->in[0].is_descriptor && p->in[0].rank == 2 && values.rank == 2 &&
         same_element(p->in[0], values) && is_integer(p->in[1], 0) &&
         p->in[1].count == values.extents[0] && !p->in[2].rank && is_integer(p->in[2], 0);
}

static bool function_type_of(MlirOperation function, MlirType *type) {
  MlirAttribute attribute = tl_attribute(function, "function_type");
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAType(attribute))
    return false;
  *type = mlirTypeAttrGetValue(attribute);
  return mlirTypeIsAFunction(*type);
}

// Whether `count` values, which `get` takes from `op`, have the function's input or result types.
static bool have_types(MlirOperation op, intptr_t count, MlirValue (*get)(MlirOperation, intptr_t),
                       MlirOperation function, bool inputs) {
  MlirType type;
  if (!function_type_of(function, &type) ||
      count != (inputs ? mlirFunctionTypeGetNumInputs : mlirFunctionTypeGetNumResults)(type))
    return false;
  for (int i = 0; i < count; i++)
    if (!mlirTypeEqual(mlirValueGetType(get(op, i)),
                       (inputs ? mlirFunctionTypeGetInput : mlirFunctionTypeGetResult)(type, i)))
      return false;
  return true;
}

static MlirValue parameter_of(MlirOperation op, intptr_t index) {
  return mlirBlockGetArgument(tl_op_block(op, 0), index);
}

static bool function(const parts *p) {
  MlirBlock body = tl_op_block(p->op, 0);
  MlirAttribute name = tl_attribute(p->op, "sym_name");
  return !mlirAttributeIsNull(name) && mlirAttributeIsAString(name) &&
         (mlirBlockIsNull(body) ||
          have_types(p->op, mlirBlockGetNumArguments(body), parameter_of, p->op, true));
}

static bool call(const parts *p) {
  MlirOperation callee = tl_find_callee(p->op);
  return have_types(p->op, p->inputs, mlirOperationGetOperand, callee, true) &&
         have_types(p->op, p->outputs, mlirOperationGetResult, callee, false);
}

// X.return ends a block of X, and tt.return one of tt.func.
static bool returns(const parts *p) {
  MlirOperation parent = mlirOperationGetParentOperation(p->op);
  MlirStringRef own = mlirIdentifierStr(mlirOperationGetName(p->op));
  if (!mlirOperationIsNull(mlirOperationGetNextInBlock(p->op)))
    return false;
  if (tl_op_is(p->op, "tt.return"))
    return tl_op_is(parent, "tt.func") &&
           have_types(p->op, p->inputs, mlirOperationGetOperand, parent, false);
  int64_t pack = tl_op_is(parent, "tt.map_elementwise") ? tl_get_integer(parent, "pack", 1) : 1;
  if (!mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(parent)),
                          mlirStringRefCreate(own.data, own.length - strlen(".return"))) ||
      p->inputs != pack * mlirOperationGetNumResults(parent))
    return false;
  for (int i = 0; i < p->inputs; i++) {
    form result;
    read_form(mlirValueGetType(mlirOperationGetResult(parent, i / pack)), &result);
    if (p->in[i].rank || !same_element(p->in[i], result))
      return false;
  }
  return true;
}

static const struct {
  const char *name;
  int least_inputs, most_inputs, outputs; // MANY outputs stands for any number
  bool (*holds)(const parts *p);
  int views; // how many of its values may be block pointers or descriptors
} rules[] = {
    {"tt.addptr", 2, 2, 1, add_pointer},
    {"tt.advance", 1, MANY, 1, advance, 2},
    {"tt.assert", 1, 1, 0, assertion},
    {"tt.atomic_cas", 3, 3, 1, compare_and_swap},
    {"tt.atomic_rmw", 2, 3, 1, update},
    {"tt.bitcast", 1, 1, 1, elementwise},
    {"tt.broadcast", 1, 1, 1, broadcast},
    {"tt.call", 0, MANY, MANY, call, MANY},
    {"tt.cat", 2, 2, 1, concatenate},
    {"tt.clampf", 3, 3, 1, uniform_floats},
    {"tt.descriptor_gather", 3, 3, 1, row_access, 1},
    {"tt.descriptor_load", 1, MANY, 1, descriptor_access, 1},
    {"tt.descriptor_reduce", 2, MANY, 0, descriptor_access, 1},
    {"tt.descriptor_scatter", 4, 4, 0, row_access, 1},
    {"tt.descriptor_store", 2, MANY, 0, descriptor_access, 1},
    {"tt.dot", 3, 3, 1, dot},
    {"tt.dot_scaled", 3, 5, 1, scaled_dot},
    {"tt.expand_dims", 1, 1, 1, expand_dims},
    {"tt.extern_elementwise", 0, MANY, 1, elementwise},
    {"tt.fp_to_fp", 1, 1, 1, float_cast},
    {"tt.func", 0, 0, 0, function},
    {"tt.gather", 2, 2, 1, gather},
    {"tt.get_num_programs", 0, 0, 1, grid_query},
    {"tt.get_program_id", 0, 0, 1, grid_query},
    {"tt.histogram", 1, 2, 1, histogram},
    {"tt.int_to_ptr", 1, 1, 1, elementwise},
    {"tt.join", 2, 2, 1, join},
    {"tt.load", 1, 3, 1, load, 1},
    {"tt.make_range", 0, 0, 1, range},
    {"tt.make_tensor_descriptor", 1, MANY, 1, make_view, 1},
    {"tt.make_tensor_ptr", 1, MANY, 1, make_view, 1},
    {"tt.map_elementwise", 1, MANY, MANY, map},
    {"tt.map_elementwise.return", 0, MANY, 0, returns},
    {"tt.mulhiui", 2, 2, 1, uniform},
    {"tt.precise_divf", 2, 2, 1, uniform_floats},
    {"tt.precise_sqrt", 1, 1, 1, uniform_floats},
    {"tt.ptr_to_int", 1, 1, 1, elementwise},
    {"tt.reduce", 1, MANY, MANY, reduce},
    {"tt.reduce.return", 0, MANY, 0, returns},
    {"tt.reshape", 1, 1, 1, reshape},
    {"tt.return", 0, MANY, 0, returns, MANY},
    {"tt.scan", 1, MANY, MANY, scan},
    {"tt.scan.return", 0, MANY, 0, returns},
    {"tt.splat", 1, 1, 1, splat},
    {"tt.split", 1, 1, 2, split},
    {"tt.store", 2, 3, 0, store, 1},
    {"tt.trans", 1, 1, 1, transpose},
    {"tt.unsplat", 1, 1, 1, reshape},
};

static bool read_parts(tl_arena *arena, MlirOperation op, parts *p, int *views) {
  *p = (parts){op, (int)mlirOperationGetNumOperands(op), (int)mlirOperationGetNumResults(op)};
  p->in = TL_NEW_ARRAY(arena, form, p->inputs + p->outputs);
  p->out = p->in + p->inputs;
  for (int i = 0; i < p->inputs + p->outputs; i++) {
    MlirValue value =
        i < p->inputs ? mlirOperationGetOperand(op, i) : mlirOperationGetResult(op, i - p->inputs);
    if (!read_form(mlirValueGetType(value), &p->in[i]))
      return false;
    *views += is_view(p->in[i]);
  }
  return true;
}

static bool ends_block(tl_arena *arena, MlirOperation op) {
  return mlirOperationGetNumSuccessors(op) || strstr(tl_op_name(arena, op), ".return");
}

static bool blocks_are_closed(tl_arena *arena, MlirOperation op) {
  for (MlirBlock block = tl_op_block(op, 0); !mlirBlockIsNull(block);
       block = mlirBlockGetNextInRegion(block)) {
    MlirOperation last = {NULL};
    TL_EACH_OP (inner, block)
      last = inner;
    if (mlirOperationIsNull(last) || !ends_block(arena, last) || tl_op_is(last, "func.return"))
      return false;
  }
  return true;
}

static bool check_rule(tl_job *job, MlirOperation op) {
  int i = 0, views = 0;
  while (i < TL_LENGTH(rules) && !tl_op_is(op, rules[i].name))
    i++;
  if (i == TL_LENGTH(rules))
    return true;
  parts p;
  if (!read_parts(job->arena, op, &p, &views))
    return TL_FAIL(job, tl_op_location(job->arena, op),
                   "the tensors of %s must have static shapes of 1 to 2^24 elements",
                   rules[i].name);
  if (!blocks_are_closed(job->arena, op))
    return TL_FAIL(job, tl_op_location(job->arena, op),
                   "each block of %s must end in a return or a branch", rules[i].name);
  if (p.inputs >= rules[i].least_inputs && p.inputs <= rules[i].most_inputs &&
      (rules[i].outputs == MANY || p.outputs == rules[i].outputs) && views <= rules[i].views &&
      !mlirOperationGetNumSuccessors(op) && rules[i].holds(&p))
    return true;
  if (p.inputs && strstr(rules[i].name, "descriptor_") && is_pointer(p.in[0]))
    return TL_FAIL(job, tl_op_location(job->arena, op),
                   "this descriptor is only an address; make it with tl.make_tensor_descriptor");
  return TL_FAIL(job, tl_op_location(job->arena, op),
                 "the operands, results and attributes of this %s do not fit together; use the "
                 "file as Triton wrote it",
                 rules[i].name);
}

// MLIR lets the one block of an unregistered operation use a value before its definition.
static bool is_defined_before(MlirValue value, MlirOperation user) {
  MlirOperation definition = tl_defining_op(value);
  if (mlirOperationIsNull(definition))
    return true;
  MlirBlock home = mlirOperationGetBlock(definition);
  while (!mlirOperationIsNull(user) && !mlirBlockEqual(mlirOperationGetBlock(user), home))
    user = mlirOperationGetParentOperation(user);
  return mlirOperationIsNull(user) || mlirOperationIsBeforeInBlock(definition, user);
}

static MlirWalkResult verify_op(MlirOperation op, void *data) {
  tl_job *job = data;
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (!is_defined_before(mlirOperationGetOperand(op, i), op)) {
      TL_FAIL(job, tl_op_location(job->arena, op), "operand %d is used before it is defined", i);
      return MlirWalkResultInterrupt;
    }
  return check_rule(job, op) ? MlirWalkResultAdvance : MlirWalkResultInterrupt;
}

bool tl_ttir_verify(tl_job *job, MlirOperation module) {
  TL_EACH_OP (op, tl_op_block(module, 0))
    if (job->status == TL_OK &&
        (tl_op_is(op, "tt.func") || tl_op_is(op, "func.func") || tl_op_is(op, "builtin.module")))
      mlirOperationWalk(op, verify_op, job, MlirWalkPreOrder);
  return job->status == TL_OK;
}
