#include "frontend/source.h"

#include "frontend/source_limits.h"
#include "frontend/source_trial.h"
#include "frontend/stablehlo/syntax.h"
#include "frontend/ttir_syntax.h"
#include "support/encoding.h"
#include "support/input.h"

#include <string.h>

static bool check_kind_of_file(tl_job *job, const char *path, const char *text, size_t length) {
  static const char bytecode[] = "ML\xefR";
  const char *extension = strrchr(path, '.');
  if (length >= strlen(bytecode) && !memcmp(text, bytecode, strlen(bytecode)))
    return TL_FAIL(job, (tl_location){path},
                   "this is MLIR bytecode; print it as text first, with mlir-opt");
  if (extension && (!strcmp(extension, ".py") || !strcmp(extension, ".ttgir")))
    return TL_FAIL(job, (tl_location){path},
                   "give the kernel's .ttir file instead, from Triton's cache (~/.triton/cache)");
  return true;
}

bool tl_source_prepare(tl_job *job, const char *path, const char *text, size_t length,
                       const char **parsable) {
  return tl_check_input_size(job, path, TL_INPUT_PROGRAM, length) &&
         check_kind_of_file(job, path, text, length) &&
         tl_decode_text(job, path, text, length, &text) &&
         tl_source_check_limits(job, path, text) && tl_hlo_rewrite(job, path, text, &text) &&
         tl_ttir_rewrite(job, path, text, parsable);
}

bool tl_source_parse(tl_job *job, MlirContext context, const tl_file *file, MlirOperation *module) {
  const char *path = file->name, *text = NULL;
  if (!tl_source_prepare(job, path, file->data, file->size_bytes, &text))
    return false;
  if (tl_lexer_start(job, path, text).token.kind == TL_TOKEN_END)
    return TL_FAIL(job, (tl_location){path}, "the file is empty; expected Triton IR or MLIR");
  return tl_source_is_survivable(job, context, path, text) &&
         tl_parse_module(job, context, path, text, module);
}

bool tl_source_load(tl_job *job, MlirContext context, const char *path, MlirOperation *module) {
  tl_file file;
  return tl_read_input(job, path, TL_INPUT_PROGRAM, &file) &&
         tl_source_parse(job, context, &file, module);
}

static MlirWalkResult find_tosa(MlirOperation op, void *found) {
  MlirStringRef name = mlirIdentifierStr(mlirOperationGetName(op));
  if (name.length < strlen("tosa.") || memcmp(name.data, "tosa.", strlen("tosa.")) != 0)
    return MlirWalkResultAdvance;
  *(bool *)found = true;
  return MlirWalkResultInterrupt;
}

bool tl_source_has_tosa(MlirOperation module) {
  bool found = false;
  mlirOperationWalk(module, find_tosa, &found, MlirWalkPreOrder);
  return found;
}

bool tl_source_lower_tosa(tl_job *job, MlirOperation module) {
  return !tl_source_has_tosa(module) ||
         tl_run_upstream_passes(job, module,
                                "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{"
                                "include-apply-rescale},tosa-to-tensor),canonicalize");
}
