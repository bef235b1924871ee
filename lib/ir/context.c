// Contexts, and the MLIR calls that report through diagnostics.
#include "glue.h"
#include "ir/host.h"
#include "support/text.h"

#include <mlir-c/Diagnostics.h>
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <pthread.h>
#include <string.h>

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

const char *tl_portable_text(tl_arena *arena, MlirOperation op) {
  tl_text text = {arena};
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsPrintGenericOpForm(flags);
  mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
  mlirOperationPrintWithFlags(op, flags, append_piece, &text);
  mlirOpPrintingFlagsDestroy(flags);
  return tl_text_string(&text);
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

// Positions in a text that was parsed without a name have the name "-".
static MlirWalkResult name_file(MlirOperation op, void *path) {
  MlirLocation at = mlirOperationGetLocation(op);
  if (mlirLocationIsAFileLineColRange(at) &&
      mlirStringRefEqual(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(at)),
                         mlirStringRefCreateFromCString("-")))
    mlirOperationSetLocation(
        op, mlirLocationFileLineColGet(mlirOperationGetContext(op), *(MlirStringRef *)path,
                                       mlirLocationFileLineColRangeGetStartLine(at),
                                       mlirLocationFileLineColRangeGetStartColumn(at)));
  return MlirWalkResultAdvance;
}

// The C API either names the file or accepts several operations outside a module, but not both.
static MlirOperation parse_text(tl_job *job, MlirContext context, const char *path,
                                const char *text) {
  MlirStringRef source = mlirStringRefCreateFromCString(text);
  MlirStringRef name = mlirStringRefCreateFromCString(path);
  tl_job attempt = {job->arena};
  MlirDiagnosticHandlerID handler = listen(&attempt, context);
  MlirOperation op = mlirOperationCreateParse(context, source, name);
  MlirModule several = {NULL};
  if (strstr(tl_job_error(&attempt), "single top-level operation"))
    several = mlirModuleCreateParse(context, source);
  mlirContextDetachDiagnosticHandler(context, handler);
  if (!mlirModuleIsNull(several)) {
    op = mlirModuleGetOperation(several);
    mlirOperationWalk(op, name_file, &name, MlirWalkPreOrder);
  } else if (attempt.diagnostics.count) {
    TL_FAIL(job, attempt.diagnostics.items[0].location, "%s", tl_job_error(&attempt));
  }
  return op;
}

bool tl_parse_module(tl_job *job, MlirContext context, const char *path, const char *text,
                     MlirOperation *module) {
  MlirOperation op = parse_text(job, context, path, text);
  if (mlirOperationIsNull(op))
    return TL_FAIL(job, (tl_location){path}, "this is not MLIR");
  *module = op;
  if (!tl_op_is(op, "builtin.module")) {
    *module = mlirModuleGetOperation(mlirModuleCreateEmpty(mlirOperationGetLocation(op)));
    mlirBlockAppendOwnedOperation(tl_op_block(*module, 0), op);
  }
  return true;
}

bool tl_parse_bytecode(tl_job *job, MlirContext context, const tl_file *file, MlirOperation *op) {
  MlirDiagnosticHandlerID handler = listen(job, context);
  *op = mlirOperationCreateParse(context, mlirStringRefCreate(file->data, file->size_bytes),
                                 mlirStringRefCreateFromCString(file->name));
  mlirContextDetachDiagnosticHandler(context, handler);
  return !mlirOperationIsNull(*op) || TL_FAIL(job, (tl_location){file->name}, "it is damaged");
}

bool tl_verify(tl_job *job, MlirOperation op) {
  MlirContext context = mlirOperationGetContext(op);
  MlirDiagnosticHandlerID handler = listen(job, context);
  bool valid = mlirOperationVerify(op);
  mlirContextDetachDiagnosticHandler(context, handler);
  return valid || TL_FAIL(job, tl_op_location(job->arena, op), "the IR is not valid");
}

void tl_register_upstream_passes(void) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, mlirRegisterAllPasses);
}

static MlirWalkResult find_unknown_scope(MlirOperation op, void *found) {
  MlirContext context = mlirOperationGetContext(op);
  if (mlirOperationGetNumRegions(op) != 1 ||
      mlirContextIsRegisteredOperation(context, mlirIdentifierStr(mlirOperationGetName(op))))
    return MlirWalkResultAdvance;
  *(MlirOperation *)found = op;
  return MlirWalkResultInterrupt;
}

// An unknown operation with one region might be a symbol table, and MLIR's inliner crashes on it.
static bool check_inlinable(tl_job *job, MlirOperation module) {
  MlirOperation found = {NULL};
  mlirOperationWalk(module, find_unknown_scope, &found, MlirWalkPreOrder);
  return mlirOperationIsNull(found) ||
         TL_FAIL(job, tl_op_location(job->arena, found),
                 "MLIR does not know `%s`, so its passes cannot work on this module",
                 tl_op_name(job->arena, found));
}

bool tl_run_upstream_passes(tl_job *job, MlirOperation module, const char *pipeline) {
  if (strstr(pipeline, "inline") && !check_inlinable(job, module))
    return false;
  tl_register_upstream_passes();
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
