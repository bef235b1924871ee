// What the MLIR C API cannot do: define a dialect, name a pass, make a remark, and run an `opt`
// tool.
#ifndef TL_DIALECTS_GLUE_H
#define TL_DIALECTS_GLUE_H

#include <mlir-c/Diagnostics.h>
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Dataflow, df);

// Runs a pass on a module, and reports its diagnostics.
typedef bool tl_pass_runner(int index, MlirOperation module, const char *options);
void tl_glue_register_pass(int index, const char *name, const char *summary, tl_pass_runner *run);
void tl_glue_diagnose(MlirLocation location, MlirDiagnosticSeverity severity, const char *message);

// Returns text that MLIR can parse, from malloc, or NULL after printing an error.
typedef char *tl_source_loader(const char *path, const char *name);
int tl_opt_main(int argc, char **argv, tl_source_loader *load_source);

#ifdef __cplusplus
}
#endif
#endif
