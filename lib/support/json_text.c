#include "support/json_text.h"

#include <stdlib.h>

json_t *tl_json_text(tl_arena *arena, const char *text) {
  json_t *string = text ? json_string(text) : json_null();
  if (string)
    return string;
  char *plain = tl_format(arena, "%s", text);
  for (char *at = plain; *at; at++)
    if (*at & 0x80)
      *at = '?';
  return json_string(plain);
}

json_t *tl_json_integers(const int *integers, int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++)
    json_array_append_new(list, json_integer(integers[i]));
  return list;
}

const char *tl_json_dump(tl_arena *arena, json_t *value) {
  char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(8));
  const char *copy = tl_format(arena, "%s", dumped);
  free(dumped);
  json_decref(value);
  return copy;
}
