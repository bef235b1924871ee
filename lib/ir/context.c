// Contexts, and the MLIR calls that report through diagnostics.
#include "glue.h"
#include "ir/ir.h"
#include "support/text.h"

#include <mlir-c/Diagnostics.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <pthread.h>

MlirContext tl_context_create(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__df__(), registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(context, true);
  static const char *const built[] = {"df", "arith", "scf"};
  for (int i = 0; i < TL_LENGTH(built); i++)
    mlirContextGetOrLoadDialect(context, mlirStringRefCreateFromCString(built[i]));
  return context;
}

static void append_piece(MlirStringRef piece, void *text) {
  tl_text_append(text, piece.data, piece.length);
}

static MlirLogicalResult record_error(MlirDiagnostic diagnostic, void *data) {
  tl_job *job = data;
  if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError) {
    tl_text text = {job->arena};
    mlirDiagnosticPrint(diagnostic, append_piece, &text);
    TL_FAIL(job, tl_location_of(job->arena, mlirDiagnosticGetLocation(diagnostic)), "%s",
            tl_text_string(&text));
  }
  return mlirLogicalResultSuccess();
}

static MlirDiagnosticHandlerID listen(tl_job *job, MlirContext context) {
  return mlirContextAttachDiagnosticHandler(context, record_error, job, NULL);
}

bool tl_parse_module(tl_job *job, MlirContext context, const char *path, const char *text,
                     MlirOperation *module) {
  MlirDiagnosticHandlerID handler = listen(job, context);
  MlirStringRef source = mlirStringRefCreateFromCString(text);
  MlirStringRef name = mlirStringRefCreateFromCString(path);
  MlirOperation op = mlirOperationCreateParse(context, source, name);
  mlirContextDetachDiagnosticHandler(context, handler);
  if (mlirOperationIsNull(op))
    return TL_FAIL(job, (tl_location){path}, "this is not MLIR");
  *module = op;
  if (!tl_op_is(op, "builtin.module")) {
    *module = mlirModuleGetOperation(mlirModuleCreateEmpty(mlirOperationGetLocation(op)));
    mlirBlockAppendOwnedOperation(tl_op_block(*module, 0), op);
  }
  return true;
}

bool tl_verify(tl_job *job, MlirOperation op) {
  MlirContext context = mlirOperationGetContext(op);
  MlirDiagnosticHandlerID handler = listen(job, context);
  bool valid = mlirOperationVerify(op);
  mlirContextDetachDiagnosticHandler(context, handler);
  return valid || TL_FAIL(job, tl_op_location(job->arena, op), "the IR is not valid");
}

bool tl_run_upstream_passes(tl_job *job, MlirOperation module, const char *pipeline) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, mlirRegisterAllPasses);
  MlirContext context = mlirOperationGetContext(module);
  MlirDiagnosticHandlerID handler = listen(job, context);
  MlirPassManager manager = mlirPassManagerCreate(context);
  tl_text problem = {job->arena};
  bool ok = mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
                mlirPassManagerGetAsOpPassManager(manager),
                mlirStringRefCreateFromCString(pipeline), append_piece, &problem)) &&
            mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, module));
  mlirPassManagerDestroy(manager);
  mlirContextDetachDiagnosticHandler(context, handler);
  return ok || TL_FAIL(job, tl_op_location(job->arena, module), "MLIR's passes (%s) failed %s",
                       pipeline, tl_text_string(&problem));
}
