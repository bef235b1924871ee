// Reading a user's file, which may be the wrong one, or endless.
#ifndef TL_SUPPORT_INPUT_H
#define TL_SUPPORT_INPUT_H

#include "support/files.h"

// Each has a largest size, which docs/limits.md states.
typedef enum {
  TL_INPUT_PROGRAM,
  TL_INPUT_LAUNCH,
  TL_INPUT_HARDWARE,
  TL_INPUT_SOC_DESCRIPTOR,
  TL_INPUT_MEASUREMENTS,
  TL_INPUT_EXPORT,
  TL_INPUT_ANY // as large as memory allows
} tl_input_kind;

bool tl_check_input_size(tl_job *job, const char *path, tl_input_kind kind, size_t size_bytes);
// The data ends in a NUL that `size_bytes` does not count.
bool tl_read_input(tl_job *job, const char *path, tl_input_kind kind, tl_file *file);
// Refuses a pipe, which the first reading has emptied.
bool tl_read_input_again(tl_job *job, const char *path, tl_input_kind kind, tl_file *file);
// Gives UTF-8 with plain line ends, as tl_decode_text does.
bool tl_read_input_text(tl_job *job, const char *path, tl_input_kind kind, const char **text);

#endif
