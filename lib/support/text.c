#include "support/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static char *extend(tl_text *text, size_t length) {
  if (text->length + length >= text->capacity) {
    text->capacity = 2 * (text->length + length) + 64;
    char *grown = tl_arena_allocate(text->arena, text->capacity, 1);
    if (text->length)
      memcpy(grown, text->data, text->length);
    text->data = grown;
  }
  text->length += length;
  text->data[text->length] = '\0';
  return text->data + text->length - length;
}

void tl_text_append(tl_text *text, const char *data, size_t length) {
  if (length)
    memcpy(extend(text, length), data, length);
}

void tl_text_print(tl_text *text, const char *format, ...) {
  va_list arguments, measured;
  va_start(arguments, format);
  va_copy(measured, arguments);
  size_t length = vsnprintf(NULL, 0, format, measured);
  vsnprintf(extend(text, length), length + 1, format, arguments);
  va_end(measured);
  va_end(arguments);
}

const char *tl_text_string(const tl_text *text) {
  return text->data ? text->data : "";
}

const char *tl_format_bytes(tl_arena *arena, double bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  int unit = 0;
  for (; bytes >= 1024 && unit + 1 < TL_LENGTH(units); unit++)
    bytes /= 1024;
  int decimals = !unit || bytes >= 100 ? 0 : bytes >= 10 ? 1 : 2;
  return tl_format(arena, "%.*f %s", decimals, bytes, units[unit]);
}

int tl_find_name(const char *const *names, int count, const char *name) {
  for (int i = 0; name && i < count; i++)
    if (!strcasecmp(names[i], name))
      return i;
  return -1;
}

const char *tl_join_names(tl_arena *arena, const char *const *names, int count) {
  tl_text text = {arena};
  for (int i = 0; i < count; i++)
    tl_text_print(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
  return tl_text_string(&text);
}
