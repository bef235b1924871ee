// Upstream passes reduce the source to buffers, scalar operations and branches. That, and Triton's
// operations, are translated one by one with a check on every access, and MLIR's JIT runs the
// result.
#include "reference/oracle.h"

#include "frontend/signature.h"
#include "frontend/source.h"
#include "ir/builder.h"
#include "jit.h"
#include "reference/hlo.h"
#include "reference/translate.h"
#include "reference/wide_sums.h"

#include <mlir-c/RegisterEverything.h>

static const char to_buffers[] =
    "convert-elementwise-to-linalg,empty-tensor-to-alloc-tensor,"
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},"
    "convert-bufferization-to-memref,linalg-generalize-named-ops";
static const char to_loops[] =
    "scf-forall-to-for,convert-linalg-to-loops,affine-expand-index-ops,lower-affine";
static const char to_llvm[] = "arith-expand,convert-scf-to-cf,convert-to-llvm";

static void insert_guard(MlirOperation before, const char *name, const MlirValue *operand) {
  MlirBlock block = mlirOperationGetBlock(before);
  tl_builder builder = {mlirOperationGetContext(before), block, mlirOperationGetLocation(before)};
  mlirOperationMoveBefore(tl_build(&builder, name, .operands = operand, .operand_count = !!operand),
                          before);
}

// Once loops are branches, it is no longer plain which of them might never end.
static MlirWalkResult guard_loop(MlirOperation op, void *data) {
  (void)data;
  int64_t segments[4] = {0};
  if (tl_op_is(op, "scf.parallel"))
    tl_get_integers(op, "operandSegmentSizes", segments, TL_LENGTH(segments));
  int64_t steps = tl_op_is(op, "scf.for") ? 1 : segments[2];
  for (int i = 0; i < steps; i++) {
    MlirValue step = mlirOperationGetOperand(op, 2 * steps + i);
    insert_guard(op, TL_REF_CHECK_STEP, &step);
  }
  if (tl_op_is(op, "scf.condition") || mlirOperationGetNumSuccessors(op))
    insert_guard(op, TL_REF_COUNT_TURN, NULL);
  return MlirWalkResultAdvance;
}

static bool lower_to_loops(tl_job *job, MlirOperation module) {
  if (!tl_source_lower_tosa(job, module) || !tl_run_upstream_passes(job, module, to_buffers))
    return false;
  tl_ref_widen_sums(module);
  return tl_run_upstream_passes(job, module, to_loops);
}

static bool write_program(tl_ref_runtime *runtime, MlirOperation source_module,
                          MlirOperation source_entry, const char **text) {
  tl_job *job = runtime->job;
  MlirOperation module = mlirOperationClone(source_module), entry;
  bool ok = tl_op_is(source_entry, "tt.func") || lower_to_loops(job, module);
  if (ok)
    mlirOperationWalk(module, guard_loop, NULL, MlirWalkPostOrder);
  ok = ok && tl_run_upstream_passes(job, module, "convert-scf-to-cf") &&
       tl_find_entry(job, module, tl_get_string(job->arena, source_entry, "sym_name"), &entry) &&
       tl_ref_translate(runtime, entry, source_entry, text);
  mlirOperationDestroy(module);
  return ok;
}

static bool run_grid(tl_ref_runtime *runtime, void (*program)(void)) {
  if (setjmp(runtime->escape))
    return false;
  const int64_t *grid = runtime->launch->grid;
  int64_t *id = runtime->program;
  for (id[2] = 0; id[2] < grid[2]; id[2]++)
    for (id[1] = 0; id[1] < grid[1]; id[1]++)
      for (id[0] = 0; id[0] < grid[0]; id[0]++) {
        runtime->unbounded_steps = 0;
        program();
      }
  return true;
}

// Optimising takes longer than it saves for a small launch, and for any beyond the first level.
static int optimisation_level(const tl_launch *launch) {
  enum { FEW_ELEMENTS = 1 << 18 };
  TL_EACH (storage, launch->storages)
    if (storage->elements > FEW_ELEMENTS)
      return 1;
  return 0;
}

static bool compile_and_run(tl_ref_runtime *runtime, MlirOperation module) {
  if (!tl_run_upstream_passes(runtime->job, module, to_llvm))
    return false;
  mlirRegisterAllLLVMTranslations(mlirOperationGetContext(module));
  MlirExecutionEngine engine = tl_glue_create_jit(module, optimisation_level(runtime->launch));
  if (mlirExecutionEngineIsNull(engine))
    return TL_FAIL_RUN(runtime->job, TL_NOWHERE, "MLIR's JIT cannot start on this computer");
  void *program = mlirExecutionEngineLookup(engine, mlirStringRefCreateFromCString("run"));
  bool ok = program ? run_grid(runtime, program)
                    : TL_FAIL_RUN(runtime->job, TL_NOWHERE, "MLIR's JIT cannot link the reference");
  mlirExecutionEngineDestroy(engine);
  return ok;
}

bool tl_oracle_run(tl_job *job, MlirOperation source_module, const char *entry,
                   const tl_launch *launch, tl_contents *contents) {
  MlirOperation source_entry, module = {NULL};
  if (!tl_find_entry(job, source_module, entry, &source_entry))
    return false;
  for (int i = 0; i < launch->storages.count; i++)
    if (!contents->data[i])
      return TL_FAIL_USAGE(job, "the CPU reference needs the data of '%s'; drop --timing-only",
                           launch->storages.items[i].name);
  if (tl_has_hlo(source_entry))
    return tl_ref_interpret_hlo(job, source_entry, launch, contents);
  tl_ref_runtime runtime = {job, tl_arena_create(), launch, contents};
  const char *text = NULL;
  bool ok = write_program(&runtime, source_module, source_entry, &text) &&
            tl_parse_module(job, mlirOperationGetContext(source_module), "<CPU reference>", text,
                            &module) &&
            compile_and_run(&runtime, module);
  if (!mlirOperationIsNull(module))
    mlirOperationDestroy(module);
  tl_arena_destroy(runtime.arena);
  return ok;
}
