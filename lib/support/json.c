#include "support/json.h"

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

const char *tl_as_utf8(tl_arena *arena, const char *text) {
  json_t *valid = tl_json_text(arena, text);
  const char *copy = tl_format(arena, "%s", json_string_value(valid));
  json_decref(valid);
  return copy;
}

json_t *tl_json_integers(const int *integers, int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++)
    json_array_append_new(list, json_integer(integers[i]));
  return list;
}

const char *tl_print_json(tl_arena *arena, const json_t *value) {
  char *dumped = json_dumps(value, JSON_INDENT(2));
  const char *text = dumped ? tl_format(arena, "%s\n", dumped) : NULL;
  free(dumped);
  return text;
}

const char *tl_json_dump(tl_arena *arena, json_t *value) {
  char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(8));
  const char *copy = tl_format(arena, "%s", dumped);
  free(dumped);
  json_decref(value);
  return copy;
}
