// Prints the per-core program as Pallas kernels (docs/pallas.md). They call the Python package in
// resources/pallas as `tl`.
#ifndef TL_EMIT_PALLAS_H
#define TL_EMIT_PALLAS_H

#include "emit/executable.h"
#include "emit/printer.h"

bool tl_pallas_emit(tl_job *job, const tl_executable_info *executable, tl_files *files);

// The rest is shared by the pallas_*.c files alone.

enum { TL_PALLAS_TILE_SIDE = 128 };

typedef struct {
  const tl_storage_info *info;
  const char *name; // in Python; NULL if the kernel does not use it
  bool is_gathered, is_collected, is_loaded_by_element;
  const char *ring; // in Python; NULL if the kernel advances none
} tl_pallas_storage;

typedef struct {
  const tl_buffer_info *info;
  const char *name, *semaphores; // in Python; NULL if it holds no blocks
  bool is_transferred;           // by DMAs of its own, which need the semaphores
  const char *selected;          // the current block's index
  const char *value;             // that stands for the block until it is fetched
} tl_pallas_buffer;

// One kernel, while it is printed.
typedef struct {
  tl_job *job;
  tl_arena *arena;
  const tl_executable_info *executable;
  const tl_kernel_info *info;
  tl_code code;
  tl_values values;
  tl_pallas_storage *storages; // as many as the executable has
  tl_pallas_buffer *buffers;   // as many as the kernel has
  const char **semaphores;     // likewise, by their names in Python
  MlirOperation strip;         // the last `df.select_strip`
  int64_t longest_span;
  bool rewrites_windows; // so its cores must take turns
  bool reaches_chips;    // by signals and blocks of its own, for which they do too
} tl_pallas_kernel;

// pallas_text.c. A long line is broken inside brackets.
void tl_python_line(tl_code *code, const char *format, ...) __attribute__((format(printf, 2, 3)));
// An empty line, unless one or the head of a suite comes just before.
void tl_python_gap(tl_code *code);
const char *tl_python_string(tl_arena *arena, const char *text);
const char *tl_python_float(tl_arena *arena, float value);
// Appends to a list that is separated by commas.
void tl_python_item(tl_text *list, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *tl_python_tuple(const tl_text *list, int count);

// pallas_control.c
bool tl_pallas_print_body(tl_pallas_kernel *kernel, MlirOperation thread);
tl_c_expression tl_pallas_operand(tl_pallas_kernel *kernel, MlirOperation op, int index);
// Assigns the operation's result to a variable, named by its `label` or else by `wish`.
void tl_pallas_assign(tl_pallas_kernel *kernel, MlirOperation op, const char *wish,
                      const char *text);

// pallas_arithmetic.c
bool tl_pallas_arithmetic(tl_pallas_kernel *kernel, MlirOperation op, tl_c_expression *expression);

// pallas_memory.c. Each `print` is false, with no error, for an operation that is not its own.
bool tl_pallas_print_memory(tl_pallas_kernel *kernel, MlirOperation op);
// Spans move whole when they start, so waiting for one does nothing.
bool tl_pallas_is_idle(MlirOperation op);
// The buffer that the attribute `key` names; NULL after an error.
tl_pallas_buffer *tl_pallas_buffer_of(tl_pallas_kernel *kernel, MlirOperation op, const char *key);
// A reference to that buffer's current block, which must be `rows` x `columns` tiles unless they
// are zero.
const char *tl_pallas_block(tl_pallas_kernel *kernel, MlirOperation op, const char *key,
                            int64_t rows, int64_t columns);

// pallas_compute.c
bool tl_pallas_print_compute(tl_pallas_kernel *kernel, MlirOperation op);

#endif
