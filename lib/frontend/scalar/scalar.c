// The entry's arguments, and the df.scalar_code around its body.
#include "frontend/scalar/scalar.h"

#include "frontend/scalar/writer.h"
#include "frontend/signature.h"
#include "ir/program.h"
#include "support/integer.h"
#include "support/number.h"

static tl_sc_value *descriptor_argument(tl_sc_writer *w, MlirValue source,
                                        const tl_argument *tensor, const tl_sc_value *pointer) {
  int rank = tl_sc_shape_of(w, source).rank;
  tl_sc_value *view = tl_sc_array(w, source, pointer->origins);
  if (tensor->kind != TL_ARGUMENT_TENSOR || tensor->rank != rank) {
    (void)TL_FAIL(w->job, tl_op_location(w->arena, w->op), "'%s' needs a tensor of rank %d",
                  tensor->name, rank);
    return view;
  }
  tl_sc_set_at(w, view, TL_SC_VIEW_BASE, pointer->held);
  tl_sc_set_at(w, view, TL_SC_VIEW_PADS_NAN, tl_sc_zero(w, TL_I64));
  const int64_t *fields[] = {tensor->shape, tensor->strides};
  for (int i = 0; i < 3 * rank; i++)
    tl_sc_set_at(w, view, TL_SC_VIEW_SIZES + i,
                 tl_sc_integer(w, TL_I64, i < 2 * rank ? fields[i / rank][i % rank] : 0));
  return view;
}

static tl_sc_value *argument_value(tl_sc_writer *w, MlirValue source, const tl_argument *argument) {
  tl_sc_shape shape = tl_sc_shape_of(w, source);
  if (argument->kind == TL_ARGUMENT_SCALAR && tl_dtype_is_float(shape.type)) {
    MlirValue given = tl_build_value(&w->b, "df.parameter", TL_RESULTS(tl_sc_type(w, TL_FP32)),
                                     TL_ATTRIBUTES(tl_label(&w->b, "label", argument->name),
                                                   tl_real(&w->b, "value", argument->real)));
    return tl_sc_uniform(w, shape.type, 1, tl_sc_round(w, given, shape.type), 0);
  }
  if (argument->kind == TL_ARGUMENT_SCALAR)
    return tl_sc_uniform(w, shape.type, 1, tl_sc_integer(w, shape.type, argument->integer), 0);
  if (argument->kind == TL_ARGUMENT_PROGRAM_ID)
    return tl_sc_program_id(w, argument->integer);
  bool is_null = argument->kind != TL_ARGUMENT_TENSOR;
  int64_t address = is_null ? 0
                            : ((int64_t)(argument->storage + 1) << TL_SC_STORAGE_SHIFT) +
                                  tl_dtype_bytes(argument->type, argument->offset);
  tl_sc_value *pointer = tl_sc_uniform(w, TL_I64, 1, tl_sc_integer(w, TL_I64, address),
                                       is_null ? 0 : (tl_sc_origins)1 << argument->storage);
  if (shape.is_view && !mlirTypeIsAOpaque(mlirValueGetType(source)))
    return tl_sc_memref_argument(w, source, argument, pointer);
  return shape.is_view ? descriptor_argument(w, source, argument, pointer) : pointer;
}

static MlirOperation write_code(tl_sc_writer *w, MlirOperation entry, MlirOperation program,
                                int64_t programs) {
  *w = (tl_sc_writer){w->job,
                      w->arena,
                      w->launch,
                      tl_builder_in(program, 0),
                      entry,
                      .bindings = w->bindings,
                      .binding_count = w->binding_count,
                      .binding_capacity = w->binding_capacity};
  for (size_t i = 0; i < w->binding_capacity; i++)
    w->bindings[i].value = NULL;
  MlirOperation code = tl_build(&w->b, "df.scalar_code", .region_count = 1,
                                TL_ATTRIBUTES(tl_integer(&w->b, "programs", programs)));
  w->b = tl_builder_in(code, 0);
  w->program = mlirBlockAddArgument(w->b.block, tl_sc_type(w, TL_I32), w->b.location);
  MlirBlock body = tl_op_block(entry, 0);
  tl_sc_values arguments = {0};
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++)
    TL_APPEND(w->arena, arguments,
              argument_value(w, mlirBlockGetArgument(body, i), &w->launch->arguments.items[i]));
  tl_sc_write_region(w, mlirOperationGetRegion(entry, 0), arguments);
  tl_set_attribute(code, tl_flag(&w->b, "ordered", w->needs_order || (w->read & w->written)));
  return code;
}

static bool write_program(tl_job *job, MlirOperation entry, const tl_launch *launch,
                          MlirOperation module) {
  tl_arena *arena = job->arena;
  tl_location location = tl_op_location(arena, entry);
  int64_t programs = tl_multiply(tl_multiply(launch->grid[0], launch->grid[1]), launch->grid[2]);
  if (mlirBlockGetNumArguments(tl_op_block(entry, 0)) != launch->arguments.count)
    return TL_FAIL(job, location, "as scalar code, a function may return only tensors");
  if (launch->storages.count > TL_SC_MAX_STORAGES || programs > INT32_MAX / 2)
    return TL_FAIL(job, location, "scalar code takes at most %d tensors and 2^30 programs",
                   TL_SC_MAX_STORAGES);
  tl_program *tensors = tl_program_create(arena, tl_get_string(arena, entry, "sym_name"), location);
  TL_EACH (storage, launch->storages)
    TL_APPEND(arena, tensors->storages, *storage);
  MlirOperation program = tl_program_write(tensors, module);

  // An access needs to know where a variable may point, which later assignments may add to.
  tl_sc_writer w = {job, arena, launch};
  MlirOperation code = write_code(&w, entry, program, programs);
  while (w.is_stale && job->status == TL_OK) {
    mlirOperationDestroy(code);
    code = write_code(&w, entry, program, programs);
  }
  if (!mlirOperationIsNull(w.null_access))
    return TL_FAIL(job, tl_op_location(arena, w.null_access), TL_SC_NULL_POINTER);
  if (job->status != TL_OK || !tl_verify(job, program))
    return false;
  tl_sc_place_arrays(arena, code);
  return tl_run_upstream_passes(job, program, "cse");
}

// Tensors are values, so bufferization must not update an argument in place.
static void protect_tensor_arguments(tl_arena *arena, MlirOperation entry) {
  tl_builder b = tl_builder_in(entry, 0);
  MlirNamedAttribute fixed =
      tl_named(&b, "bufferization.writable", mlirBoolAttrGet(b.context, false));
  intptr_t count = mlirBlockGetNumArguments(b.block);
  MlirAttribute *attributes = TL_NEW_ARRAY(arena, MlirAttribute, count);
  for (intptr_t i = 0; i < count; i++)
    attributes[i] = mlirDictionaryAttrGet(
        b.context, mlirTypeIsATensor(mlirValueGetType(mlirBlockGetArgument(b.block, i))), &fixed);
  tl_set_attribute(entry,
                   tl_named(&b, "arg_attrs", mlirArrayAttrGet(b.context, count, attributes)));
}

bool tl_raise_to_scalar_code(tl_job *job, MlirOperation entry, const tl_launch *launch,
                             MlirOperation module) {
  // Results become further arguments, as they are in the launch.
  static const char to_strided_loops[] =
      "inline,convert-elementwise-to-linalg,empty-tensor-to-alloc-tensor,"
      "one-shot-bufferize{bufferize-function-boundaries "
      "function-boundary-type-conversion=identity-layout-map},convert-bufferization-to-memref,"
      "canonicalize,buffer-results-to-out-params{hoist-static-allocs modify-public-functions},"
      "scf-forall-to-for,convert-linalg-to-loops,expand-strided-metadata,"
      "affine-expand-index-ops,lower-affine,cse,canonicalize";
  if (tl_op_is(entry, "tt.func"))
    return write_program(job, entry, launch, module);
  const char *name = tl_get_string(job->arena, entry, "sym_name");
  MlirOperation copy = mlirOperationClone(module);
  bool ok = tl_find_entry(job, copy, name, &entry);
  if (ok) {
    protect_tensor_arguments(job->arena, entry);
    mlirOperationRemoveAttributeByName(entry, mlirStringRefCreateFromCString("sym_visibility"));
  }
  ok = ok && tl_run_upstream_passes(job, copy, to_strided_loops) &&
       tl_find_entry(job, copy, name, &entry) && write_program(job, entry, launch, module);
  mlirOperationDestroy(copy);
  return ok;
}
