// Matches a given launch to a signature, and lays its tensors over storages.
#include "support/integer.h"
#include "support/launch_given.h"
#include "support/number.h"
#include "support/text.h"

#include <math.h>

typedef struct {
  tl_job *job;
  tl_arena *arena;
  const tl_signature *signature;
  tl_given_launch given;
  tl_given_argument **matched; // by parameter; NULL where the launch gives none
  tl_launch *launch;
} binder;

static bool is_implied(const tl_parameter *parameter) {
  return parameter->kind > TL_PARAMETER_SHAPED;
}

static bool is_static(const tl_parameter *parameter) {
  for (int d = 0; d < parameter->rank; d++)
    if (parameter->shape[d] == TL_DYNAMIC)
      return false;
  return parameter->kind == TL_PARAMETER_SHAPED;
}

static tl_given_argument *find_given(const binder *b, const char *name) {
  TL_EACH (given, b->given.arguments)
    if (given->value.name && !strcmp(given->value.name, name))
      return given;
  return NULL;
}

static bool is_a_base(const binder *b, const tl_given_argument *tensor) {
  TL_EACH (given, b->given.arguments)
    if (given->base && find_given(b, given->base) == tensor)
      return true;
  return false;
}

static bool is_matched(const binder *b, const tl_given_argument *given) {
  for (int i = 0; i < b->signature->parameters.count; i++)
    if (b->matched[i] == given)
      return true;
  return false;
}

static bool is_one(const tl_given_argument *given) {
  return given->value.kind == TL_ARGUMENT_SCALAR && given->value.real == 1;
}

// Returns whether any name was found.
static bool match_by_name(binder *b) {
  bool found = false;
  for (int i = 0; i < b->signature->parameters.count; i++) {
    const tl_parameter *parameter = &b->signature->parameters.items[i];
    if (is_implied(parameter))
      continue;
    b->matched[i] = find_given(b, parameter->name);
    if (!b->matched[i] && b->signature->has_names && !parameter->is_result)
      b->matched[i] = find_given(b, tl_format(b->arena, "arg%d", i));
    found |= b->matched[i] && !parameter->is_result;
  }
  return found;
}

// Triton drops arguments that are 1 or None. They are passed over when that makes the counts agree.
static bool match_in_order(binder *b, bool named_too) {
  int wanted = 0, offered = 0, droppable = 0, next = 0;
  for (int i = 0; i < b->signature->parameters.count; i++)
    wanted += !is_implied(&b->signature->parameters.items[i]) && !b->matched[i];
  TL_EACH (given, b->given.arguments)
    if ((named_too || !given->value.name) && !is_matched(b, given)) {
      offered++;
      droppable += is_one(given) || given->value.kind == TL_ARGUMENT_NULL;
    }
  bool drop = offered > wanted;
  if (drop && offered - droppable != wanted)
    return TL_FAIL(b->job, b->given.location,
                   "the arguments are matched in order, but there are %d for the %d parameters of "
                   "'%s'; leave out the constants, or use the names that `tileloom args` prints",
                   offered, wanted, b->signature->name);
  TL_EACH (given, b->given.arguments) {
    if ((!named_too && given->value.name) || is_matched(b, given) ||
        (drop && (is_one(given) || given->value.kind == TL_ARGUMENT_NULL)))
      continue;
    while (b->matched[next] || is_implied(&b->signature->parameters.items[next]))
      next++;
    b->matched[next] = given;
  }
  return true;
}

static bool match_arguments(binder *b) {
  bool by_name = match_by_name(b) || b->signature->has_names;
  if (!by_name && b->given.arguments.count > 1 && b->given.arguments.items[0].value.name)
    TL_REMARK(b->job, b->given.location,
              "the parameters of '%s' have no names, so the arguments are matched in order",
              b->signature->name);
  if (!match_in_order(b, !by_name))
    return false;
  TL_EACH (given, b->given.arguments)
    if (!is_matched(b, given) && !is_a_base(b, given))
      TL_REMARK(b->job, given->value.location,
                "'%s' has no parameter for the argument '%s', so it is not used%s",
                b->signature->name, given->value.name ? given->value.name : "1 or null",
                b->signature->has_grid ? " (Triton drops constants)" : "");
  return true;
}

static bool check_name(const binder *b, const tl_argument *argument) {
  bool plain = argument->name && *argument->name;
  for (const char *at = argument->name; plain && *at; at++)
    plain &= tl_is_name_character(*at);
  return plain || TL_FAIL(b->job, argument->location,
                          "an argument's name may hold only letters, digits, '_' and '.'");
}

static bool report_missing(const binder *b, const tl_parameter *parameter) {
  const char *type = tl_dtype_name(parameter->type);
  return TL_FAIL(b->job, b->given.location.file ? b->given.location : parameter->location,
                 "the launch lacks the argument '%s'; add it to the file, or give --arg %s=%s "
                 "(`tileloom args` prints a launch to fill in)",
                 parameter->name, parameter->name,
                 parameter->kind == TL_PARAMETER_SCALAR ? "VALUE"
                                                        : tl_format(b->arena, "%s:SHAPE", type));
}

static bool bind_scalar(const binder *b, const tl_parameter *parameter, tl_argument *scalar) {
  const char *type = tl_dtype_name(parameter->type);
  bool real = tl_dtype_is_float(parameter->type);
  if (scalar->kind != TL_ARGUMENT_SCALAR || (!real && scalar->type != TL_I64))
    return TL_FAIL(b->job, scalar->location, "'%s' is a scalar of type %s; give a %snumber",
                   scalar->name, type, real ? "" : "whole ");
  scalar->type = parameter->type;
  if (real ? isfinite(scalar->real) && !isfinite(tl_round_real(scalar->type, scalar->real))
           : !tl_integer_fits(scalar->type, scalar->integer))
    return TL_FAIL(b->job, scalar->location, "%.15g does not fit '%s', which is of type %s",
                   scalar->real, scalar->name, type);
  if (!real && scalar->integer % parameter->divisibility)
    return TL_FAIL(b->job, scalar->location,
                   "'%s' is %lld, but the kernel was compiled for a multiple of %lld "
                   "(tt.divisibility); give one, or compile the kernel again for this value",
                   scalar->name, (long long)scalar->integer, (long long)parameter->divisibility);
  int64_t given = scalar->integer;
  scalar->integer = real ? 0 : tl_wrap_integer(scalar->type, given);
  // The types have no sign, so only the user knows whether this is meant.
  if (!real && scalar->type != TL_I1 && !parameter->is_unsigned && scalar->integer != given)
    TL_WARN(b->job, scalar->location,
            "'%s' is %s, so %lld is %lld wherever the program reads it as signed; a size this "
            "large needs a wider type",
            scalar->name, type, (long long)given, (long long)scalar->integer);
  scalar->real = real ? tl_round_real(scalar->type, scalar->real) : (double)scalar->integer;
  return true;
}

// What the launch leaves out comes from the parameter's type, or else from row-major order.
static void complete_layout(const tl_parameter *parameter, tl_given_argument *given) {
  tl_argument *tensor = &given->value;
  bool typed = parameter && parameter->is_strided && parameter->rank == tensor->rank;
  int64_t stride = 1;
  for (int d = tensor->rank - 1; d >= 0 && !given->has_strides; d--) {
    tensor->strides[d] =
        typed && parameter->strides[d] != TL_DYNAMIC ? parameter->strides[d] : stride;
    stride = tl_max(stride, tl_multiply(tensor->strides[d], tensor->shape[d]));
  }
  if (typed && !given->has_offset && parameter->offset != TL_DYNAMIC)
    tensor->offset = parameter->offset;
  given->has_strides = true;
}

static bool agrees(int64_t declared, int64_t given) {
  return declared == TL_DYNAMIC || declared == given;
}

static bool check_shaped(const binder *b, const tl_parameter *parameter,
                         const tl_argument *tensor) {
  bool same_shape = true, same_layout = agrees(parameter->offset, tensor->offset);
  for (int d = 0; d < tensor->rank; d++) {
    same_shape &= agrees(parameter->shape[d], tensor->shape[d]);
    same_layout &= agrees(parameter->strides[d], tensor->strides[d]);
  }
  if (!same_shape)
    return TL_FAIL(b->job, tensor->location, "'%s' has the shape %s in the program, not %s",
                   tensor->name, tl_format_shape(b->arena, parameter->shape, parameter->rank),
                   tl_format_shape(b->arena, tensor->shape, tensor->rank));
  if (parameter->is_strided ? !same_layout : !tl_argument_is_dense(tensor))
    return TL_FAIL(b->job, tensor->location,
                   "the strides or offset of '%s' are not those of its type in the program; leave "
                   "them out",
                   tensor->name);
  return true;
}

static bool check_tensor(const binder *b, const tl_parameter *parameter,
                         const tl_argument *tensor) {
  const char *type = tl_dtype_name(parameter->type);
  if (tensor->kind != TL_ARGUMENT_TENSOR)
    return TL_FAIL(b->job, tensor->location,
                   "'%s' is a tensor; give it as {\"dtype\": \"%s\", \"shape\": [...]}, or with "
                   "--arg %s=%s:SHAPE",
                   tensor->name, type, tensor->name, type);
  if (tensor->type != parameter->type)
    return TL_FAIL(b->job, tensor->location,
                   "'%s' is given as %s, but the program's is %s; 'store_as' chooses another "
                   "format on the device",
                   tensor->name, tl_dtype_name(tensor->type), type);
  if ((parameter->rank || parameter->kind == TL_PARAMETER_SHAPED) &&
      parameter->rank != tensor->rank)
    return TL_FAIL(b->job, tensor->location, "'%s' has %d dimensions in the program, not %d",
                   tensor->name, parameter->rank, tensor->rank);
  if (tl_dtype_bytes(tensor->type, tensor->offset) % parameter->divisibility)
    return TL_FAIL(b->job, tensor->location,
                   "the offset of '%s' must be a multiple of %lld bytes (tt.divisibility), or the "
                   "kernel compiled again for this one",
                   tensor->name, (long long)parameter->divisibility);
  return parameter->kind != TL_PARAMETER_SHAPED || check_shaped(b, parameter, tensor);
}

static tl_given_argument *given_by_type(const binder *b, const tl_parameter *parameter) {
  static const tl_initializer zeros = {TL_INIT_ZEROS};
  tl_given_argument *given = TL_NEW(b->arena, tl_given_argument);
  given->value =
      (tl_argument){parameter->name,         TL_ARGUMENT_TENSOR,
                    parameter->type,         parameter->location,
                    .rank = parameter->rank, .initializer = parameter->is_result ? &zeros : NULL};
  memcpy(given->value.shape, parameter->shape, sizeof parameter->shape);
  given->store_as = parameter->type;
  return given;
}

static bool bind_parameter(binder *b, int index) {
  const tl_parameter *parameter = &b->signature->parameters.items[index];
  if (!b->matched[index] && !is_static(parameter))
    return report_missing(b, parameter);
  if (!b->matched[index])
    b->matched[index] = given_by_type(b, parameter);
  tl_argument *argument = &b->matched[index]->value;
  argument->is_result = parameter->is_result;
  argument->is_unsigned |= parameter->is_unsigned;
  if (!argument->name)
    argument->name = parameter->name;
  if (!check_name(b, argument))
    return false;
  if (parameter->kind == TL_PARAMETER_SCALAR)
    return bind_scalar(b, parameter, argument);
  if (argument->kind == TL_ARGUMENT_NULL && parameter->kind == TL_PARAMETER_POINTER &&
      !parameter->rank) {
    argument->type = parameter->type;
    return true;
  }
  complete_layout(parameter, b->matched[index]);
  return check_tensor(b, parameter, argument);
}

// The number of elements that a storage needs to hold the tensor.
static bool measure(const binder *b, const tl_argument *tensor, int64_t *reach) {
  int64_t first = tensor->offset, last = tensor->offset;
  for (int d = 0; d < tensor->rank; d++) {
    int64_t *end = tensor->strides[d] < 0 ? &first : &last;
    *end = tl_add(*end, tl_multiply(tensor->strides[d], tensor->shape[d] - 1));
  }
  if (last >= TL_MAX_ELEMENTS || tl_argument_elements(tensor) > TL_MAX_ELEMENTS)
    return TL_FAIL(b->job, tensor->location, "'%s' is too large: a tensor may span 2^40 elements",
                   tensor->name);
  if (!tl_argument_elements(tensor))
    return TL_FAIL(b->job, tensor->location, "'%s' is empty; every extent must be at least 1",
                   tensor->name);
  if (first < 0)
    return TL_FAIL(b->job, tensor->location,
                   "the negative strides of '%s' lead before its storage; give a larger offset",
                   tensor->name);
  *reach = last + 1;
  return true;
}

static bool add_storage(binder *b, tl_given_argument *owner) {
  tl_argument *tensor = &owner->value;
  tl_storage storage = {tensor->name, tensor->type, owner->store_as, .rank = 1};
  if (!measure(b, tensor, &storage.elements))
    return false;
  storage.shape[0] = storage.elements;
  if (tensor->rank && !tensor->offset && tl_argument_is_dense(tensor)) {
    storage.rank = tensor->rank;
    memcpy(storage.shape, tensor->shape, sizeof storage.shape);
  }
  storage.sharding = owner->sharding;
  storage.local = owner->local;
  if ((storage.sharding || storage.local.cut) && tensor->rank && storage.rank != tensor->rank)
    return TL_FAIL(b->job, tensor->location, "'%s' has a '%s', so it must be dense", tensor->name,
                   storage.sharding ? "sharding" : "local");
  tensor->storage = b->launch->storages.count;
  TL_APPEND(b->arena, b->launch->storages, storage);
  return true;
}

// Follows `base` to the tensor that owns the storage. One that is no argument gets its storage now.
static bool find_owner(binder *b, const tl_given_argument *view, tl_given_argument **owner) {
  *owner = find_given(b, view->base);
  for (int steps = 0; *owner && (*owner)->base && steps < b->given.arguments.count; steps++)
    *owner = find_given(b, (*owner)->base);
  if (!*owner || (*owner)->base || (*owner)->value.kind != TL_ARGUMENT_TENSOR)
    return TL_FAIL(b->job, view->value.location,
                   "the base of '%s' must lead to another tensor of the launch that has no base",
                   view->value.name);
  TL_EACH (storage, b->launch->storages)
    if (storage->name == (*owner)->value.name)
      return true;
  complete_layout(NULL, *owner);
  if (!check_name(b, &(*owner)->value) || !add_storage(b, *owner))
    return false;
  TL_APPEND(b->arena, b->launch->bases, (*owner)->value);
  return true;
}

static bool share_storage(binder *b, tl_given_argument *view) {
  tl_given_argument *owner;
  tl_argument *tensor = &view->value;
  int64_t reach = 0;
  if (!find_owner(b, view, &owner) || !measure(b, tensor, &reach))
    return false;
  tensor->storage = owner->value.storage;
  const tl_storage *storage = &b->launch->storages.items[tensor->storage];
  if (tensor->type != storage->type ||
      (view->store_as != tensor->type && view->store_as != storage->store_as))
    return TL_FAIL(b->job, tensor->location, "'%s' must have the dtype and store_as of '%s'",
                   tensor->name, storage->name);
  if (reach > storage->elements)
    return TL_FAIL(b->job, tensor->location,
                   "'%s' reaches element %lld of its base '%s', which has only %lld", tensor->name,
                   (long long)reach - 1, storage->name, (long long)storage->elements);
  return true;
}

static bool assign_storages(binder *b) {
  for (int views = 0; views < 2; views++)
    for (int i = 0; i < b->signature->parameters.count; i++) {
      tl_given_argument *given = b->matched[i];
      if (given && given->value.kind == TL_ARGUMENT_TENSOR && (given->base != NULL) == views &&
          !(views ? share_storage(b, given) : add_storage(b, given)))
        return false;
    }
  return true;
}

static bool imply_argument(const binder *b, const tl_parameter *parameter, tl_argument *argument) {
  *argument = (tl_argument){parameter->name, TL_ARGUMENT_SCALAR, TL_I64, parameter->location};
  int d = parameter->dimension;
  if (parameter->kind == TL_PARAMETER_GRID) {
    argument->integer = b->launch->grid[d];
  } else if (parameter->kind == TL_PARAMETER_PROGRAM_ID) {
    *argument = (tl_argument){parameter->name, TL_ARGUMENT_PROGRAM_ID, parameter->type,
                              parameter->location, d};
    return true;
  } else if (parameter->kind != TL_PARAMETER_FALSE) {
    const tl_argument *tensor = &b->matched[parameter->source]->value;
    argument->integer =
        (parameter->kind == TL_PARAMETER_EXTENT ? tensor->shape : tensor->strides)[d];
  }
  argument->real = (double)argument->integer;
  return bind_scalar(b, parameter, argument);
}

static bool bind_grid(binder *b) {
  const int64_t *grid = b->given.grid;
  memcpy(b->launch->grid, grid, sizeof b->launch->grid);
  if (b->signature->has_grid && !b->given.has_grid)
    return TL_FAIL(b->job, b->given.location.file ? b->given.location : b->signature->location,
                   "'%s' needs a grid: give --launch FILE with a \"grid\", or --grid X,Y,Z "
                   "(`tileloom args` prints a launch to fill in)",
                   b->signature->name);
  if (!b->signature->has_grid && grid[0] * grid[1] * grid[2] > 1)
    return TL_FAIL(b->job, b->given.grid_location,
                   "'%s' has no program id, so it runs once; leave the grid out",
                   b->signature->name);
  return true;
}

bool tl_launch_bind(tl_job *job, const tl_signature *signature, const tl_launch_request *request,
                    tl_launch *launch) {
  int count = signature->parameters.count;
  binder b = {job, job->arena, signature, .launch = launch,
              .matched = TL_NEW_ARRAY(job->arena, tl_given_argument *, count)};
  *launch = (tl_launch){0};
  if (!tl_launch_read(job, request, &b.given) || !bind_grid(&b) || !match_arguments(&b))
    return false;
  for (int i = 0; i < count; i++)
    if (!is_implied(&signature->parameters.items[i]) && !bind_parameter(&b, i))
      return false;
  if (!assign_storages(&b))
    return false;
  for (int i = 0; i < count; i++) {
    tl_argument *argument = TL_APPEND(job->arena, launch->arguments, (tl_argument){0});
    if (b.matched[i])
      *argument = b.matched[i]->value;
    else if (!imply_argument(&b, &signature->parameters.items[i], argument))
      return false;
  }
  return true;
}
