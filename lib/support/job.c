#include "support/job.h"

#include <string.h>

tl_job *tl_job_create(void) {
  tl_arena *arena = tl_arena_create();
  tl_job *job = TL_NEW(arena, tl_job);
  job->arena = arena;
  return job;
}

void tl_job_destroy(tl_job *job) {
  if (job)
    tl_arena_destroy(job->arena);
}

void tl_report(tl_job *job, tl_severity severity, tl_status status, tl_location location,
               const char *format, ...) {
  if (severity == TL_ERROR && job->status != TL_OK)
    return;
  va_list arguments;
  va_start(arguments, format);
  const char *message = tl_format_list(job->arena, format, arguments);
  va_end(arguments);
  if (severity == TL_ERROR)
    job->status = status;
  TL_EACH (earlier, job->diagnostics)
    if (earlier->severity == severity && earlier->location.line == location.line &&
        !strcmp(earlier->message, message))
      return;
  if (location.file)
    location.file = tl_format(job->arena, "%s", location.file);
  TL_APPEND(job->arena, job->diagnostics, (tl_diagnostic){severity, location, message});
}

const char *tl_job_error(const tl_job *job) {
  TL_EACH (diagnostic, job->diagnostics)
    if (diagnostic->severity == TL_ERROR)
      return diagnostic->message;
  return "";
}

void tl_job_adopt(tl_job *job, const tl_job *trial) {
  TL_EACH (diagnostic, trial->diagnostics)
    tl_report(job, diagnostic->severity, trial->status, diagnostic->location, "%s",
              diagnostic->message);
}

void tl_job_flush(tl_job *job, FILE *stream) {
  static const char *const severities[] = {"remark", "warning", "error"};
  TL_EACH (diagnostic, job->diagnostics) {
    tl_location at = diagnostic->location;
    fputs(at.file ? at.file : "tileloom", stream);
    if (at.file && at.line)
      fprintf(stream, ":%d:%d", at.line, at.column ? at.column : 1);
    fprintf(stream, ": %s: %s\n", severities[diagnostic->severity], diagnostic->message);
  }
  job->diagnostics.count = 0;
}
