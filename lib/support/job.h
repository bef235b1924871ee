// One compilation or run: its memory, and what it has to tell the user.
#ifndef TL_SUPPORT_JOB_H
#define TL_SUPPORT_JOB_H

#include "support/arena.h"

#include <stdbool.h>
#include <stdio.h>

// Any part may be absent (NULL or 0).
typedef struct {
  const char *file;
  int line, column;
} tl_location;
#define TL_NOWHERE ((tl_location){0})

// The values are the tools' exit codes.
typedef enum { TL_OK, TL_BAD_INPUT, TL_BAD_USAGE, TL_RUN_FAILED } tl_status;

typedef enum { TL_REMARK, TL_WARNING, TL_ERROR } tl_severity;

typedef struct {
  tl_severity severity;
  tl_location location;
  const char *message;
} tl_diagnostic;

typedef struct {
  tl_arena *arena;
  tl_status status;
  bool is_final; // the error is a fault of the program or the launch, which no other path mends
  TL_LIST(tl_diagnostic) diagnostics;
} tl_job;

tl_job *tl_job_create(void);
void tl_job_destroy(tl_job *job);

// Records a diagnostic. Only a job's first error is kept, since later ones follow from it, and a
// repeated remark or warning is kept once.
void tl_report(tl_job *job, tl_severity severity, tl_status status, tl_location location,
               const char *format, ...) __attribute__((format(printf, 5, 6)));

static inline bool tl_failure(void) {
  return false;
}

// Each is false, for `return TL_FAIL(job, location, format, ...)`.
#define TL_FAIL(job, ...) (tl_report(job, TL_ERROR, TL_BAD_INPUT, __VA_ARGS__), tl_failure())
#define TL_FAIL_USAGE(job, ...)                                                                    \
  (tl_report(job, TL_ERROR, TL_BAD_USAGE, TL_NOWHERE, __VA_ARGS__), tl_failure())
#define TL_FAIL_RUN(job, ...) (tl_report(job, TL_ERROR, TL_RUN_FAILED, __VA_ARGS__), tl_failure())
#define TL_REMARK(job, ...) tl_report(job, TL_REMARK, TL_OK, __VA_ARGS__)
#define TL_WARN(job, ...) tl_report(job, TL_WARNING, TL_OK, __VA_ARGS__)

// The error's text without its location, or "".
const char *tl_job_error(const tl_job *job);
// Takes over the outcome of a trial, which is a job in the same arena.
void tl_job_adopt(tl_job *job, const tl_job *trial);
// Prints `file:line:col: error: ...` for each diagnostic, and forgets them.
void tl_job_flush(tl_job *job, FILE *stream);

#endif
