// JSON as text that reads back as the same value.
#ifndef TL_SUPPORT_JSON_H
#define TL_SUPPORT_JSON_H

#include "support/arena.h"

#include <jansson.h>

// Indented, and ended by a new line. NULL if the value is NULL.
const char *tl_print_json(tl_arena *arena, const json_t *value);

#endif
