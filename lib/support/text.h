// A growing string.
#ifndef TL_SUPPORT_TEXT_H
#define TL_SUPPORT_TEXT_H

#include "support/arena.h"

#include <stdint.h>

// Start one as `tl_text text = {arena}`.
typedef struct {
  tl_arena *arena;
  char *data;
  size_t length, capacity;
} tl_text;

void tl_text_append(tl_text *text, const char *data, size_t length);
void tl_text_print(tl_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *tl_text_string(const tl_text *text);

// "1.43 MiB", for people.
const char *tl_format_bytes(tl_arena *arena, double bytes);
// The position of `name` among `count` names, ignoring case, or -1.
int tl_find_name(const char *const *names, int count, const char *name);
// "a, b or c".
const char *tl_join_names(tl_arena *arena, const char *const *names, int count);

#endif
