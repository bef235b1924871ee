#include "support/json.h"

#include <stdlib.h>

const char *tl_print_json(tl_arena *arena, const json_t *value) {
  char *dumped = json_dumps(value, JSON_INDENT(2));
  const char *text = dumped ? tl_format(arena, "%s\n", dumped) : NULL;
  free(dumped);
  return text;
}
