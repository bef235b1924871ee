#include "support/input.h"

#include "support/encoding.h"
#include "support/text.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, PIECE_BYTES = 64 * KIB };

static const struct {
  const char *name;
  size_t most_bytes;
} kinds[] = {
    [TL_INPUT_PROGRAM] = {"a program", 256 * (size_t)MIB},
    [TL_INPUT_LAUNCH] = {"a launch", 8 * (size_t)MIB},
    [TL_INPUT_HARDWARE] = {"a hardware description", MIB},
    // libyaml's time grows with the square of the depth.
    [TL_INPUT_SOC_DESCRIPTOR] = {"a SoC descriptor", 32 * (size_t)KIB},
    [TL_INPUT_MEASUREMENTS] = {"a file of measurements", 8 * (size_t)MIB},
    [TL_INPUT_EXPORT] = {"a store's export", 256 * (size_t)MIB},
    [TL_INPUT_ANY] = {"a file", SIZE_MAX},
};

bool tl_check_input_size(tl_job *job, const char *path, tl_input_kind kind, size_t size_bytes) {
  return size_bytes <= kinds[kind].most_bytes ||
         TL_FAIL(job, (tl_location){path}, "this is too large: %s may be at most %s",
                 kinds[kind].name, tl_format_bytes(job->arena, (double)kinds[kind].most_bytes));
}

// A pipe's size is not known, and a file's may change, so the room grows until the stream ends.
static bool read_stream(tl_job *job, FILE *stream, tl_input_kind kind, tl_file *file) {
  struct stat facts;
  size_t expected = !fstat(fileno(stream), &facts) && S_ISREG(facts.st_mode) ? facts.st_size : 0;
  if (!tl_check_input_size(job, file->name, kind, expected))
    return false;
  for (size_t room = expected ? expected + 1 : PIECE_BYTES; !feof(stream); room *= 2) {
    room = room > kinds[kind].most_bytes ? kinds[kind].most_bytes + 1 : room;
    char *data = tl_arena_try_allocate(job->arena, room + 1);
    if (!data)
      return TL_FAIL(job, (tl_location){file->name},
                     "the file is too large for this computer's memory");
    memcpy(data, file->data, file->size_bytes);
    file->data = data;
    file->size_bytes += fread(data + file->size_bytes, 1, room - file->size_bytes, stream);
    if (ferror(stream))
      return TL_FAIL(job, (tl_location){file->name}, "cannot read the file: %s", strerror(errno));
    if (!tl_check_input_size(job, file->name, kind, file->size_bytes))
      return false;
  }
  return true;
}

// Standard input may be a socket, which cannot be opened again.
static FILE *open_stream(const char *path) {
  FILE *stream = fopen(path, "rb");
  int copy = stream || strcmp(path, "/dev/stdin") != 0 ? -1 : dup(STDIN_FILENO);
  return copy < 0 ? stream : fdopen(copy, "rb");
}

bool tl_read_input(tl_job *job, const char *path, tl_input_kind kind, tl_file *file) {
  FILE *stream = open_stream(path);
  if (!stream)
    return TL_FAIL(job, (tl_location){path}, "cannot open the file: %s", strerror(errno));
  *file = (tl_file){path, ""};
  bool ok = read_stream(job, stream, kind, file);
  fclose(stream);
  return ok;
}

bool tl_read_input_again(tl_job *job, const char *path, tl_input_kind kind, tl_file *file) {
  struct stat facts;
  if (!stat(path, &facts) && !S_ISREG(facts.st_mode))
    return TL_FAIL(job, (tl_location){path},
                   "%s that is kept with the result must be a file, not a pipe", kinds[kind].name);
  return tl_read_input(job, path, kind, file);
}

bool tl_read_input_text(tl_job *job, const char *path, tl_input_kind kind, const char **text) {
  tl_file file;
  return tl_read_input(job, path, kind, &file) &&
         tl_decode_text(job, path, file.data, file.size_bytes, text);
}
