#include "support/encoding.h"

#include <iconv.h>
#include <string.h>

static bool starts_with(const char *data, size_t size_bytes, const char *mark) {
  return size_bytes >= strlen(mark) && !memcmp(data, mark, strlen(mark));
}

static bool convert_utf16(tl_arena *arena, const char **data, size_t *size_bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == (iconv_t)-1)
    return false;
  size_t room = 2 * *size_bytes;
  char *start = tl_arena_allocate(arena, room, 1), *out = start, *in = (char *)*data;
  bool converted = iconv(converter, &in, size_bytes, &out, &room) != (size_t)-1;
  iconv_close(converter);
  *data = start;
  *size_bytes = out - start;
  return converted;
}

bool tl_decode_text(tl_job *job, const char *path, const char *data, size_t size_bytes,
                    const char **text) {
  if ((starts_with(data, size_bytes, "\xff\xfe") || starts_with(data, size_bytes, "\xfe\xff")) &&
      !convert_utf16(job->arena, &data, &size_bytes))
    return TL_FAIL(job, (tl_location){path}, "this is not valid UTF-16; save the file as UTF-8");
  char *copy = tl_arena_allocate(job->arena, size_bytes + 1, 1), *end = copy;
  for (size_t i = starts_with(data, size_bytes, "\xef\xbb\xbf") ? 3 : 0; i < size_bytes; i++) {
    if (!data[i])
      return TL_FAIL(job, tl_locate_in_text(path, copy, end),
                     "the file holds a NUL byte; it should be text, saved as UTF-8");
    if (data[i] != '\r')
      *end++ = data[i];
    else if (i + 1 == size_bytes || data[i + 1] != '\n')
      *end++ = '\n';
  }
  *text = copy;
  return true;
}

tl_location tl_locate_in_text(const char *path, const char *text, const char *position) {
  tl_location location = {path, 1};
  for (const char *end; (end = memchr(text, '\n', position - text)); text = end + 1)
    location.line++;
  location.column = (int)(position - text) + 1;
  return location;
}
