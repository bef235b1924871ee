// The printer of Tenstorrent kernels. resources/tileloom_kernel.h lists what they may call.
#ifndef TL_EMIT_TT_H
#define TL_EMIT_TT_H

#include "emit/executable.h"
#include "emit/printer.h"

// Adds any buffer that Metalium needs besides the program's own.
bool tl_tt_prepare(tl_job *job, tl_executable_info *executable);
// Adds a C file for each thread, the headers that those include, and the host's files.
bool tl_tt_emit(tl_job *job, const tl_executable_info *executable, tl_files *files);

// The rest is shared among the tt_*.c files.

enum { TL_TT_TILE_SIDE = 32 };

// A declaration that is printed only if the thread's code uses it.
typedef struct {
  const char *name;
  bool is_used;
} tl_tt_name;

// The parts of the compute engine's configuration, in the order in which they are set.
enum { TL_TT_INPUT_FORMATS, TL_TT_OUTPUT_FORMAT, TL_TT_OPERATION, TL_TT_SETTING_COUNT };

typedef struct {
  tl_job *job;
  tl_arena *arena;
  tl_printer printer;
  tl_code *code;
  const tl_executable_info *executable;
  const tl_kernel_info *kernel;
  const tl_thread_info *info;
  tl_tt_name *buffers, *semaphores, *arguments; // parallel to the kernel's
  bool uses_memory_helpers, uses_spans;
  bool has_written, has_signalled;           // since the last barrier that always runs
  size_t step_end;                           // the length of the code after the last push or pop
  const char *settings[TL_TT_SETTING_COUNT]; // those known to be in force, or NULL
} tl_tt_thread;

// tt_thread.c. A lookup that fails reports why, and gives NULL.
const tl_buffer_info *tl_tt_buffer(tl_tt_thread *thread, MlirOperation op, const char *key,
                                   tl_page_layout layout);
// Also checks that the buffer can hold that many tiles.
const tl_buffer_info *tl_tt_block(tl_tt_thread *thread, MlirOperation op, const char *key,
                                  int64_t rows, int64_t columns);
const char *tl_tt_cb(tl_tt_thread *thread, const tl_buffer_info *buffer);
const char *tl_tt_argument(tl_tt_thread *thread, tl_argument_kind what, const char *name);
tl_c_expression tl_tt_operand(tl_tt_thread *thread, MlirOperation op, int index);
tl_c_expression tl_tt_loop(tl_tt_thread *thread, const char *name, int64_t limit, int64_t step);

typedef struct {
  const char *name;
  bool (*print)(tl_tt_thread *thread, MlirOperation op);
} tl_tt_rule;

// Each ends with a NULL name.
extern const tl_tt_rule tl_tt_memory_rules[], tl_tt_network_rules[], tl_tt_compute_rules[],
    tl_tt_word_rules[];

// tt_memory.c: the declarations of what the thread uses.
bool tl_tt_declare_scratch(tl_tt_thread *thread, tl_code *code);
bool tl_tt_declare_storage(tl_tt_thread *thread, tl_code *code, int argument);

// tt_setup.c: keeps the compute engine configured, with as few calls as it can.
void tl_tt_start_engine(tl_tt_thread *thread);
bool tl_tt_is_set_up(tl_tt_thread *thread, MlirOperation op);
void tl_tt_set_up(tl_tt_thread *thread, MlirOperation op);
// For an operation whose regions run any number of times: sets now what all of them agree on, and
// forgets what they change.
void tl_tt_set_up_regions(tl_tt_thread *thread, MlirOperation op);
// "TL_ROW", "TL_COLUMN" or "TL_ELEMENT" for a fetch that repeats one; otherwise NULL.
const char *tl_tt_repeated_part(tl_tt_thread *thread, MlirOperation op);
// "TL_ADD" and so on.
const char *tl_tt_constant(tl_tt_thread *thread, const char *name);
// A sum across columns is a product with the tile of ones, since the reduce instruction would cut
// each partial sum to the input's precision.
bool tl_tt_reduces_by_product(tl_tt_thread *thread, MlirOperation op);

// tt_compute.c and tt_map.c
bool tl_tt_check_registers(tl_tt_thread *thread, MlirOperation op, int64_t count);
// The test that a tile has an element within an operation's line, whose position is that operand.
// No text if the operation has no line; false if it has only part of one.
bool tl_tt_test_shown(tl_tt_thread *thread, MlirOperation op, int operand, tl_c_expression row,
                      tl_c_expression column, tl_c_expression *test);
// A statement, under a test if that has a text.
void tl_tt_line_if(tl_tt_thread *thread, tl_c_expression test, const char *statement);
void tl_tt_hand_to_packer(tl_tt_thread *thread);
bool tl_tt_may_accumulate(tl_c_expression accumulate);
// Follows the setting of the output format.
bool tl_tt_start_accumulating(tl_tt_thread *thread, MlirOperation op, const tl_buffer_info *into,
                              tl_c_expression accumulate);
void tl_tt_stop_accumulating(tl_tt_thread *thread, tl_c_expression accumulate);
bool tl_tt_print_map(tl_tt_thread *thread, MlirOperation op);

#endif
