// Writing the one file that a flag names.
#include "cli.h"
#include "support/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_file(const char *path, const struct stat *file) {
  struct stat facts;
  return path && !stat(path, &facts) && facts.st_dev == file->st_dev &&
         facts.st_ino == file->st_ino;
}

static bool is_input(const invocation *invocation, const struct stat *file) {
  bool found = is_file(invocation->operand, file);
  TL_EACH (option, invocation->options)
    found |= tl_is_listed("hw launch extends operand", option->key) && is_file(option->value, file);
  return found;
}

// A pipe or a device is written to, and not replaced.
static bool write_stream(tl_job *job, const char *path, const char *text) {
  FILE *stream = fopen(path, "w");
  bool complete = stream && fputs(text, stream) >= 0;
  return (stream && !fclose(stream) && complete) ||
         TL_FAIL(job, (tl_location){path}, "cannot write: %s", strerror(errno));
}

bool write_flagged_file(const invocation *invocation, const char *flag, const char *text) {
  tl_job *job = invocation->job;
  const char *path = tl_option_value(&invocation->options, flag);
  struct stat facts;
  bool exists = !stat(path, &facts);
  if (exists && !S_ISREG(facts.st_mode))
    return write_stream(job, path, text);
  if (exists && is_input(invocation, &facts))
    return TL_FAIL_USAGE(job, "--%s would overwrite the input '%s'", flag, path);
  char *real = exists ? realpath(path, NULL) : NULL;
  bool ok = tl_write_text(job, real ? real : path, text);
  free(real);
  return ok;
}
