// TileLoom's compiler, for programs given as text or bytecode. No MLIR type appears here, so the
// caller may use any other LLVM. docs/c-api.md lists the options and the facts.
//
// - A function that can fail returns an error, which the caller destroys, or NULL for success. On
//   failure it gives no handle.
// - The caller destroys every handle that it is given, in any order. Destroying NULL does nothing.
// - A handle that has been destroyed gives an error. No later handle equals it.
// - Any thread may use any handle, also at once, until one destroys or donates it.
// - Options are a list of "key=value" or "key", ended by NULL. NULL is the empty list.
#ifndef TILELOOM_TILELOOM_H
#define TILELOOM_TILELOOM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Rises when functions, options or facts are added. None is ever changed or removed.
#define TL_API_VERSION 1
// That of the library in use, which should be at least TL_API_VERSION.
int tl_api_version(void);
// The release, as in "0.1.0".
const char *tl_version(void);

//===--- Errors ---===//

typedef struct tl_error tl_error;

// As the command line's exit codes.
enum { TL_ERROR_INPUT = 1, TL_ERROR_USAGE = 2, TL_ERROR_RUN = 3 };

// Zero for NULL.
int tl_error_code(const tl_error *error);
// "file:line:col: error: ...", after any remarks. It lives as long as the error.
const char *tl_error_message(const tl_error *error);
void tl_error_destroy(tl_error *error);

//===--- Facts ---===//

// A tree of values, as in JSON. A path names one: "bound_us" or "plans.0.model_us".
typedef struct tl_facts tl_facts;

// True and false are 1 and 0.
tl_error *tl_facts_number(const tl_facts *facts, const char *path, double *number);
// The text lives as long as the facts.
tl_error *tl_facts_text(const tl_facts *facts, const char *path, const char **text);
// The length of a list.
tl_error *tl_facts_count(const tl_facts *facts, const char *path, size_t *count);
// All of them as one JSON object, which lives as long as the facts.
tl_error *tl_facts_json(const tl_facts *facts, const char **json);
void tl_facts_destroy(tl_facts *facts);

//===--- Hardware ---===//

typedef struct tl_hardware tl_hardware;

// Loads a shipped description or an XML file.
tl_error *tl_hardware_create(const char *name_or_path, const char *const *options,
                             tl_hardware **hardware);
void tl_hardware_destroy(tl_hardware *hardware);

//===--- Compiling ---===//

typedef struct tl_source tl_source;
typedef struct tl_executable tl_executable;

// Copies a program: Triton IR, StableHLO or other MLIR as text, or MLIR bytecode. Errors call it
// `name`.
tl_error *tl_source_create(const char *name, const void *data, size_t size_bytes,
                           tl_source **source);
// Ranks plans for one launch, which the options give.
tl_error *tl_source_plan(const tl_source *source, const tl_hardware *hardware,
                         const char *const *options, tl_facts **plans);
// Emits the kernels of the best plan, or of the one that the options name.
tl_error *tl_source_compile(const tl_source *source, const tl_hardware *hardware,
                            const char *const *options, tl_executable **executable);
void tl_source_destroy(tl_source *source);

//===--- Executables ---===//

// Its plan, its tensors and the names of its files.
tl_error *tl_executable_describe(const tl_executable *executable, tl_facts **facts);
// One of those files, followed by a NUL. The data lives as long as the executable.
tl_error *tl_executable_file(const tl_executable *executable, const char *name, const char **data,
                             size_t *size_bytes);

// As a compiled folder, which `tileloom compile` also writes and `tileloom run` also takes.
tl_error *tl_executable_save(const tl_executable *executable, const char *folder);
tl_error *tl_executable_open(const char *folder, tl_executable **executable);

// As one block of bytes, which lives as long as the executable. An executable holds C that will be
// compiled and run, so take one only from those whom you trust.
tl_error *tl_executable_serialize(const tl_executable *executable, const void **data,
                                  size_t *size_bytes);
tl_error *tl_executable_deserialize(const void *data, size_t size_bytes,
                                    tl_executable **executable);
void tl_executable_destroy(tl_executable *executable);

#ifdef __cplusplus
}
#endif
#endif
