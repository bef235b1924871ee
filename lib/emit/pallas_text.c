// Lines and literals of Python.
#include "emit/pallas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100, INDENT_COLUMNS = 4 };

// The space at which to break a line that is longer than `room`: the least nested one that follows
// a comma inside brackets, and of those the last. Zero if there is none. `nesting` is that at the
// line's start, and becomes that at the break.
static int break_position(const char *text, int room, int *nesting) {
  int best = 0, depth = *nesting;
  bool is_quoted = false;
  for (int i = 0; text[i] && (i <= room || !best); i++) {
    if (is_quoted && text[i] == '\\')
      i++;
    else if (text[i] == '"')
      is_quoted = !is_quoted;
    if (is_quoted)
      continue;
    depth += (strchr("([{", text[i]) != NULL) - (strchr(")]}", text[i]) != NULL);
    if (depth && i && text[i] == ' ' && text[i - 1] == ',' &&
        (depth <= *nesting || best < room / 3)) {
      best = i;
      *nesting = depth;
    }
  }
  return best;
}

void tl_python_line(tl_code *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *rest = tl_format_list(code->arena, format, arguments);
  va_end(arguments);
  int indent = INDENT_COLUMNS * code->depth, nesting = 0;
  for (int margin = indent;; margin = indent + 2 * INDENT_COLUMNS) {
    int room = LINE_COLUMNS - margin, length = (int)strlen(rest);
    int cut = length > room ? break_position(rest, room < 3 ? 3 : room, &nesting) : 0;
    tl_text_print(&code->text, "%*s%.*s\n", margin, "", cut ? cut : length, rest);
    if (!cut)
      return;
    rest += cut + 1;
  }
}

void tl_python_gap(tl_code *code) {
  if (code->text.length > 1 && !strchr(":\n", code->text.data[code->text.length - 2]))
    tl_text_append(&code->text, "\n", 1);
}

const char *tl_python_string(tl_arena *arena, const char *text) {
  tl_text quoted = {arena};
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    tl_text_print(&quoted, *c < ' ' ? "\\x%02x" : strchr("\"\\", *c) ? "\\%c" : "%c", *c);
  return tl_format(arena, "\"%s\"", tl_text_string(&quoted));
}

const char *tl_python_float(tl_arena *arena, float value) {
  if (!isfinite(value))
    return isnan(value) ? "jnp.nan" : value < 0 ? "-jnp.inf" : "jnp.inf";
  int digits = 6;
  const char *text;
  do
    text = tl_format(arena, "%.*g", digits++, value);
  while (strtof(text, NULL) != value);
  return strpbrk(text, ".e") ? text : tl_format(arena, "%s.0", text);
}

void tl_python_item(tl_text *list, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *item = tl_format_list(list->arena, format, arguments);
  va_end(arguments);
  tl_text_print(list, "%s%s", list->length ? ", " : "", item);
}

const char *tl_python_tuple(const tl_text *list, int count) {
  return tl_format(list->arena, "(%s%s)", tl_text_string(list), count == 1 ? "," : "");
}
