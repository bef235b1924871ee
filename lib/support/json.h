// JSON from names that may be any bytes, and JSON as text.
#ifndef TL_SUPPORT_JSON_H
#define TL_SUPPORT_JSON_H

#include "support/arena.h"

#include <jansson.h>

// If the text is not UTF-8, its bytes beyond ASCII become question marks. NULL gives null.
json_t *tl_json_text(tl_arena *arena, const char *text);
// The same, as a copy of the text.
const char *tl_as_utf8(tl_arena *arena, const char *text);
json_t *tl_json_integers(const int *integers, int count);

// Indented, exact, and ended by a new line. NULL if the value is NULL.
const char *tl_print_json(tl_arena *arena, const json_t *value);
// On one line, with reals to eight digits. Frees the value.
const char *tl_json_dump(tl_arena *arena, json_t *value);

#endif
