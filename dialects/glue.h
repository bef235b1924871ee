// What the MLIR C API cannot do: define a dialect, name a pass, and run an `opt` tool.
#ifndef TL_DIALECTS_GLUE_H
#define TL_DIALECTS_GLUE_H

#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Dataflow, df);

typedef struct {
  // Name and summary of a pass; false past the last.
  bool (*describe_pass)(int index, const char **name, const char **summary);
  // Runs a pass on a module and prints its diagnostics.
  bool (*run_pass)(int index, MlirOperation module, const char *options);
  // Returns text that MLIR can parse, from malloc, or NULL after printing an error.
  char *(*prepare_source)(const char *path, const char *text, size_t length);
} tl_opt_hooks;

int tl_opt_main(int argc, char **argv, const tl_opt_hooks *hooks);

#ifdef __cplusplus
}
#endif
#endif
