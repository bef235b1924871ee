// JSON from names that may be any bytes.
#ifndef TL_SUPPORT_JSON_TEXT_H
#define TL_SUPPORT_JSON_TEXT_H

#include "support/arena.h"

#include <jansson.h>

// If the text is not UTF-8, its bytes beyond ASCII become question marks. NULL gives null.
json_t *tl_json_text(tl_arena *arena, const char *text);
json_t *tl_json_integers(const int *integers, int count);
// On one line. Frees the value.
const char *tl_json_dump(tl_arena *arena, json_t *value);

#endif
