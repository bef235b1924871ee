// After the heading, each file is its name, its size in decimal and its data, each ended by a NUL.
// Last comes a hash of all that, in hexadecimal.
#include "api/archive.h"

#include "support/hash.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static const char heading[] = "TileLoom executable, version 1\n";
enum { HASH_DIGITS = 16 };

static const char *hash_text(tl_arena *arena, const char *data, size_t size_bytes) {
  return tl_hash_digits(arena, tl_hash_bytes(TL_HASH_START, data, size_bytes));
}

tl_file tl_pack_files(tl_arena *arena, const tl_files *files) {
  tl_text text = {arena};
  tl_text_append(&text, heading, strlen(heading));
  TL_EACH (file, *files) {
    const char *size = tl_format(arena, "%zu", file->size_bytes);
    tl_text_append(&text, file->name, strlen(file->name) + 1);
    tl_text_append(&text, size, strlen(size) + 1);
    tl_text_append(&text, file->data, file->size_bytes);
    tl_text_append(&text, "", 1);
  }
  tl_text_append(&text, hash_text(arena, text.data, text.length), HASH_DIGITS);
  return (tl_file){"executable", text.data, text.length};
}

// Returns what follows the file, or NULL.
static const char *unpack_file(const char *at, const char *end, tl_file *file) {
  const char *name_end = memchr(at, '\0', end - at);
  const char *size_end = name_end ? memchr(name_end + 1, '\0', end - name_end - 1) : NULL;
  if (!size_end)
    return NULL;
  *file = (tl_file){at, size_end + 1, strtoull(name_end + 1, NULL, 10)};
  bool fits = file->size_bytes < (size_t)(end - file->data) && !file->data[file->size_bytes];
  return fits ? file->data + file->size_bytes + 1 : NULL;
}

bool tl_unpack_files(tl_job *job, const tl_file *archive, tl_files *files) {
  const char *data = archive->data;
  *files = (tl_files){0};
  if (archive->size_bytes < strlen(heading) + HASH_DIGITS ||
      memcmp(data, heading, strlen(heading)) != 0)
    return TL_FAIL(job, TL_NOWHERE, "these bytes are no executable that this release reads");
  const char *at = data + strlen(heading), *end = data + archive->size_bytes - HASH_DIGITS;
  if (memcmp(end, hash_text(job->arena, data, end - data), HASH_DIGITS) != 0)
    at = NULL;
  while (at && at < end)
    at = unpack_file(at, end, TL_APPEND(job->arena, *files, (tl_file){0}));
  return at || TL_FAIL(job, TL_NOWHERE, "the executable is damaged or cut short");
}

bool tl_copy_file(tl_job *job, tl_arena *arena, const tl_file *file, tl_file *copy) {
  char *data =
      file->size_bytes < SIZE_MAX ? tl_arena_try_allocate(arena, file->size_bytes + 1) : NULL;
  if (!data)
    return TL_FAIL(job, (tl_location){file->name}, "there is no memory for its %zu bytes",
                   file->size_bytes);
  *copy = (tl_file){tl_format(arena, "%s", file->name), memcpy(data, file->data, file->size_bytes),
                    file->size_bytes};
  return true;
}
