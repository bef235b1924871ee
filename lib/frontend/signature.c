#include "frontend/signature.h"

#include "frontend/ttir.h"
#include "support/integer.h"
#include "support/text.h"

#include <mlir-c/AffineMap.h>
#include <string.h>

enum { MAX_PARAMETERS = 4096, MAX_NAME_LENGTH = 200 };

typedef TL_LIST(MlirOperation) operations;

static bool is_function(MlirOperation op) {
  return tl_op_is(op, "tt.func") || tl_op_is(op, "func.func");
}

MlirOperation tl_find_callee(MlirOperation call) {
  MlirAttribute callee =
      tl_attribute(call, tl_op_is(call, "stablehlo.composite") ? "decomposition" : "callee");
  MlirOperation module = call;
  while (!mlirOperationIsNull(module) && !tl_op_is(module, "builtin.module"))
    module = mlirOperationGetParentOperation(module);
  if (mlirAttributeIsNull(callee) || !mlirAttributeIsAFlatSymbolRef(callee))
    return (MlirOperation){NULL};
  MlirAttribute name =
      mlirStringAttrGet(mlirAttributeGetContext(callee), mlirFlatSymbolRefAttrGetValue(callee));
  TL_EACH_OP (op, tl_op_block(module, 0))
    if (is_function(op) && mlirAttributeEqual(tl_attribute(op, "sym_name"), name))
      return op;
  return (MlirOperation){NULL};
}

typedef struct {
  tl_arena *arena;
  operations functions, called;
} survey;

static MlirWalkResult survey_op(MlirOperation op, void *data) {
  survey *found = data;
  if (is_function(op) && !mlirBlockIsNull(tl_op_block(op, 0)) &&
      tl_get_string(found->arena, op, "sym_name"))
    TL_APPEND(found->arena, found->functions, op);
  if (tl_op_is(op, "tt.call") || tl_op_is(op, "func.call"))
    TL_APPEND(found->arena, found->called, tl_find_callee(op));
  return MlirWalkResultAdvance;
}

static bool could_be_entry(const survey *found, MlirOperation function) {
  const char *visibility = tl_get_string(found->arena, function, "sym_visibility");
  TL_EACH (callee, found->called)
    if (mlirOperationEqual(*callee, function))
      return false;
  return !visibility || !strcmp(visibility, "public");
}

bool tl_find_entry(tl_job *job, MlirOperation module, const char *name, MlirOperation *entry) {
  survey found = {job->arena};
  mlirOperationWalk(module, survey_op, &found, MlirWalkPreOrder);
  tl_location location = tl_op_location(job->arena, module);
  if (!found.functions.count)
    return TL_FAIL(job, location, "there is no function here; expected a tt.func or a func.func");
  const char **names = TL_NEW_ARRAY(job->arena, const char *, found.functions.count);
  int matches = 0;
  for (int i = 0; i < found.functions.count; i++) {
    MlirOperation function = found.functions.items[i];
    names[i] = tl_get_string(job->arena, function, "sym_name");
    if (name ? !strcmp(name, names[i])
             : found.functions.count == 1 || could_be_entry(&found, function)) {
      *entry = function;
      matches++;
    }
  }
  if (matches == 1)
    return tl_ttir_verify(job, module);
  const char *choices = tl_join_names(job->arena, names, found.functions.count);
  if (name && !matches)
    return TL_FAIL(job, location, "there is no function '%s'; --entry can be %s", name, choices);
  return TL_FAIL(job, location, "several functions could be the entry; choose %s with --entry",
                 choices);
}

MlirAttribute tl_parameter_attribute(MlirOperation entry, int index, const char *name) {
  MlirAttribute all = tl_attribute(entry, "arg_attrs");
  if (mlirAttributeIsNull(all) || !mlirAttributeIsAArray(all) ||
      index >= mlirArrayAttrGetNumElements(all) ||
      !mlirAttributeIsADictionary(mlirArrayAttrGetElement(all, index)))
    return mlirAttributeGetNull();
  return mlirDictionaryAttrGetElementByName(mlirArrayAttrGetElement(all, index),
                                            mlirStringRefCreateFromCString(name));
}

// Names become file names, so anything unusual in them is replaced. NULL if there is none.
static const char *source_name(tl_arena *arena, MlirOperation entry, int index) {
  MlirAttribute recorded = tl_parameter_attribute(entry, index, TL_NAME_ATTRIBUTE);
  MlirValue value = mlirBlockGetArgument(tl_op_block(entry, 0), index);
  const char *name = tl_location_name(arena, mlirValueGetLocation(value));
  if (!name && !mlirAttributeIsNull(recorded) && mlirAttributeIsAString(recorded))
    name = tl_string(arena, mlirStringAttrGetValue(recorded));
  if (!name || !*name)
    return NULL;
  char *clean = tl_copy_string(arena, name, strnlen(name, MAX_NAME_LENGTH));
  for (char *at = clean; *at; at++)
    if (!tl_is_name_character(*at))
      *at = '_';
  return clean;
}

static bool describe_shape(MlirType type, tl_parameter *parameter) {
  int64_t rank = mlirShapedTypeGetRank(type);
  if (rank > TL_MAX_RANK)
    return false;
  parameter->rank = (int)rank;
  for (int d = 0; d < rank; d++)
    parameter->shape[d] = mlirShapedTypeGetDimSize(type, d);
  if (mlirTypeIsAMemRef(type) && !(mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) &&
                                   mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type)))) {
    parameter->is_strided = true;
    if (mlirLogicalResultIsFailure(
            mlirMemRefTypeGetStridesAndOffset(type, parameter->strides, &parameter->offset)))
      return false;
  }
  MlirType element = mlirShapedTypeGetElementType(type);
  parameter->is_unsigned = mlirTypeIsAInteger(element) && mlirIntegerTypeIsUnsigned(element);
  return tl_dtype_of(element, &parameter->type);
}

static bool describe_type(MlirType type, tl_parameter *parameter) {
  MlirType pointee = tl_tt_pointee(type), block = tl_tt_descriptor_block(type);
  if (mlirTypeIsAUnrankedMemRef(type))
    pointee = mlirShapedTypeGetElementType(type);
  if (!mlirTypeIsNull(pointee)) {
    parameter->kind = TL_PARAMETER_POINTER;
    return tl_dtype_of(pointee, &parameter->type);
  }
  if (!mlirTypeIsNull(block)) {
    parameter->kind = TL_PARAMETER_DESCRIPTOR;
    return describe_shape(block, parameter);
  }
  if (mlirTypeIsAMemRef(type) || mlirTypeIsARankedTensor(type)) {
    parameter->kind = TL_PARAMETER_SHAPED;
    return describe_shape(type, parameter);
  }
  parameter->kind = parameter->is_result ? TL_PARAMETER_SHAPED : TL_PARAMETER_SCALAR;
  return tl_dtype_of(type, &parameter->type);
}

static bool add_parameter(tl_job *job, tl_signature *signature, MlirType type, int number,
                          tl_parameter parameter) {
  if (!describe_type(type, &parameter))
    return TL_FAIL(job, parameter.location,
                   "%s %d has the type %s; expected a number (i1 to i64, f8E4M3FN, f8E5M2, f16, "
                   "bf16, f32, f64), or a pointer, descriptor, strided memref or tensor of "
                   "numbers with at most %d dimensions",
                   parameter.is_result ? "result" : "parameter", number,
                   tl_type_text(job->arena, type), TL_MAX_RANK);
  TL_APPEND(job->arena, signature->parameters, parameter);
  return true;
}

static int count_scalars(const tl_signature *signature, int first, tl_dtype type) {
  int count = 0;
  for (const tl_parameter *p = signature->parameters.items + first;
       first + count < signature->parameters.count && p->kind == TL_PARAMETER_SCALAR &&
       p->type == type;
       p++)
    count++;
  return count;
}

// Marks `count` scalars from `*next` on, if they are there.
static bool derive(tl_signature *signature, int *next, int count, tl_dtype type,
                   tl_parameter_kind kind, int source) {
  if (count_scalars(signature, *next, type) < count)
    return false;
  for (int d = 0; d < count; d++) {
    tl_parameter *parameter = &signature->parameters.items[(*next)++];
    parameter->kind = kind;
    parameter->source = source;
    parameter->dimension = d;
  }
  return true;
}

static bool is_part_of(const tl_parameter *part, const tl_parameter *whole) {
  size_t length = whole->name ? strlen(whole->name) : 0;
  return length && part->name && !strncmp(part->name, whole->name, length) &&
         (!part->name[length] || part->name[length] == '.');
}

// Triton passes a descriptor's extents and strides after it. For GPUs without descriptors it also
// turns the descriptor itself into a pointer, extents, strides and flags, all under its name.
static void derive_from_descriptor(tl_signature *signature, int index) {
  tl_parameter *parameter = &signature->parameters.items[index];
  int next = index + 1, rank = count_scalars(signature, next, TL_I64) / 2;
  if (parameter->kind == TL_PARAMETER_POINTER && rank && rank <= TL_MAX_RANK &&
      count_scalars(signature, next + 2 * rank, TL_I1) && is_part_of(parameter + 1, parameter)) {
    parameter->rank = rank;
    derive(signature, &next, rank, TL_I64, TL_PARAMETER_EXTENT, index);
    derive(signature, &next, rank, TL_I64, TL_PARAMETER_STRIDE, index);
    derive(signature, &next, count_scalars(signature, next, TL_I1), TL_I1, TL_PARAMETER_FALSE,
           index);
  } else if (parameter->kind != TL_PARAMETER_DESCRIPTOR) {
    return;
  }
  rank = parameter->rank;
  if (count_scalars(signature, next, TL_I32) == rank &&
      count_scalars(signature, next + rank, TL_I64) >= rank) {
    derive(signature, &next, rank, TL_I32, TL_PARAMETER_EXTENT, index);
    derive(signature, &next, rank, TL_I64, TL_PARAMETER_STRIDE, index);
  }
}

// triton-shared turns pointers into unranked memrefs, and appends the grid and the program's id.
static void derive_from_grid(tl_signature *signature) {
  int next = signature->parameters.count - 6;
  bool has_pointers = false;
  TL_EACH (parameter, signature->parameters)
    has_pointers |= parameter->kind == TL_PARAMETER_POINTER;
  if (has_pointers && next > 0 && count_scalars(signature, next, TL_I32) == 6)
    signature->has_grid = derive(signature, &next, 3, TL_I32, TL_PARAMETER_GRID, 0) &&
                          derive(signature, &next, 3, TL_I32, TL_PARAMETER_PROGRAM_ID, 0);
}

static bool add_results(tl_job *job, MlirOperation entry, tl_signature *signature) {
  MlirAttribute attribute = tl_attribute(entry, "function_type");
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAType(attribute) ||
      !mlirTypeIsAFunction(mlirTypeAttrGetValue(attribute)))
    return TL_FAIL(job, signature->location, "the function has no function_type");
  MlirType type = mlirTypeAttrGetValue(attribute);
  if (tl_op_is(entry, "tt.func") && mlirFunctionTypeGetNumResults(type))
    return TL_FAIL(job, signature->location, "'%s' returns a value, so it is not a kernel",
                   signature->name);
  for (int i = 0; i < mlirFunctionTypeGetNumResults(type) && i < MAX_PARAMETERS; i++) {
    tl_parameter result = {tl_format(job->arena, "result%d", i), .location = signature->location,
                           .divisibility = 1, .is_result = true};
    if (!add_parameter(job, signature, mlirFunctionTypeGetResult(type, i), i, result))
      return false;
  }
  return true;
}

static bool name_is_taken(const tl_signature *signature, int index) {
  for (int i = 0; i < index; i++)
    if (!strcmp(signature->parameters.items[i].name, signature->parameters.items[index].name))
      return true;
  return false;
}

// The members of a tuple share its name.
static void complete_names(tl_arena *arena, tl_signature *signature) {
  for (int i = 0; i < signature->parameters.count; i++) {
    tl_parameter *parameter = &signature->parameters.items[i];
    signature->has_names |= parameter->name && !parameter->is_result;
    if (!parameter->name)
      parameter->name = tl_format(arena, "arg%d", i);
    while (name_is_taken(signature, i))
      parameter->name = tl_format(arena, "%s_%d", parameter->name, i);
  }
}

bool tl_signature_of(tl_job *job, MlirOperation entry, tl_signature *signature) {
  tl_arena *arena = job->arena;
  MlirBlock body = tl_op_block(entry, 0);
  *signature = (tl_signature){tl_get_string(arena, entry, "sym_name"), tl_op_location(arena, entry),
                              tl_op_is(entry, "tt.func")};
  if (mlirBlockGetNumArguments(body) > MAX_PARAMETERS)
    return TL_FAIL(job, signature->location, "an entry may have at most %d parameters",
                   MAX_PARAMETERS);
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirAttribute divisibility = tl_parameter_attribute(entry, i, "tt.divisibility");
    tl_parameter parameter = {source_name(arena, entry, i), .location = signature->location,
                              .divisibility = 1};
    if (!mlirAttributeIsNull(divisibility) && mlirAttributeIsAInteger(divisibility))
      parameter.divisibility = tl_max(1, mlirIntegerAttrGetValueInt(divisibility));
    if (!add_parameter(job, signature, mlirValueGetType(mlirBlockGetArgument(body, i)), i,
                       parameter))
      return false;
  }
  for (int i = 0; i < signature->parameters.count; i++)
    derive_from_descriptor(signature, i);
  if (!signature->has_grid)
    derive_from_grid(signature);
  if (!add_results(job, entry, signature))
    return false;
  complete_names(arena, signature);
  return true;
}

bool tl_launch_for_entry(tl_job *job, MlirOperation entry, const tl_launch_request *request,
                         tl_launch *launch) {
  tl_signature signature;
  return tl_signature_of(job, entry, &signature) &&
         tl_launch_bind(job, &signature, request, launch);
}
