#include "tune/timing.h"

#include "support/statistics.h"
#include "support/workspace.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_RUNS = 3, MOST_RUNS = 9, USUAL_TIMEOUT_SECONDS = 60, SHOWN_CHARACTERS = 80 };
static const double wanted_precision = 0.01, least_us = 1e-3, most_us = 1e12;

tl_average tl_average_of(const double *values, int count) {
  double mean = 0, squares = 0;
  for (int i = 0; i < count; i++)
    mean += values[i] / count;
  for (int i = 0; i < count; i++)
    squares += pow(values[i] - mean, 2);
  return (tl_average){mean, count > 1 ? sqrt(squares / (count - 1) / count) : 0};
}

tl_execution_options tl_rig_options(tl_job *job, const tl_rig *rig) {
  return (tl_execution_options){.device = tl_device_find(job, rig->device),
                                .run.timeout_seconds = *rig->command ? 0 : rig->timeout_seconds,
                                .inputs = *rig->inputs ? rig->inputs : NULL,
                                .tolerance = rig->tolerance};
}

static bool time_on_device(const tl_request *request, const tl_compilation *compilation,
                           const tl_rig *rig, double *time_us) {
  tl_execution_options options = tl_rig_options(compilation->job, rig);
  options.run.timing_only = true;
  tl_execution execution;
  if (!options.device || !tl_execute(request, compilation, &options, &execution))
    return false;
  *time_us = execution.result.time_us;
  return execution.result.time_source != TL_TIME_UNKNOWN ||
         TL_FAIL_RUN(compilation->job, TL_NOWHERE, "device '%s' reports no time here", rig->device);
}

static bool read_last_line(tl_job *job, const char *path, double *time_us) {
  tl_file file;
  if (!tl_read_file(job, path, &file))
    return false;
  const char *end = file.data + file.size_bytes;
  while (end > file.data && isspace((unsigned char)end[-1]))
    end--;
  const char *line = end;
  while (line > file.data && line[-1] != '\n')
    line--;
  char *rest;
  *time_us = strtod(line, &rest);
  return (rest == end && *time_us >= least_us && *time_us <= most_us) ||
         TL_FAIL_RUN(job, TL_NOWHERE,
                     "the measuring command's last line must be a time in microseconds, not '%.*s'",
                     (int)fmin((double)(end - line), SHOWN_CHARACTERS), line);
}

// Only the command itself is read by the shell. A cluster's worker may lack the user's folder.
static bool run_command(tl_job *job, const tl_workspace *workspace, const char *folder,
                        const tl_rig *rig, double *time_us) {
  const char *script = tl_format(
      job->arena, "cd \"$2\" 2>/dev/null; exec >\"$3\"; set -- \"$1\"; %s \"$1\"", rig->command);
  const char *output = tl_format(job->arena, "%s/time.txt", workspace->folder);
  const char *words[] = {"/bin/sh", "-c", script, "sh", folder, rig->folder, output, NULL};
  double seconds = rig->timeout_seconds ? rig->timeout_seconds : USUAL_TIMEOUT_SECONDS;
  tl_command_result result;
  if (!tl_workspace_run(job, workspace, words, seconds, &result))
    return false;
  if (result.timed_out)
    return TL_FAIL_RUN(job, TL_NOWHERE,
                       "the measuring command was still running after %g s, which is the --timeout",
                       seconds);
  if (!tl_command_succeeded(&result))
    return TL_FAIL_RUN(job, TL_NOWHERE, "the measuring command failed: %s",
                       tl_command_complaint(job->arena, &result));
  return read_last_line(job, output, time_us);
}

static bool time_by_command(tl_job *job, const char *folder, const tl_rig *rig, double *time_us) {
  tl_workspace workspace;
  if (!tl_workspace_open(job, &workspace))
    return false;
  bool ok = run_command(job, &workspace, folder, rig, time_us);
  tl_workspace_close(&workspace);
  return ok;
}

static bool has_enough(const tl_rig *rig, const double *times, int count) {
  if (!tl_rig_is_noisy(rig))
    return count;
  tl_average average = tl_average_of(times, count);
  return count == MOST_RUNS ||
         (count >= FEWEST_RUNS && average.error <= wanted_precision * average.mean);
}

bool tl_time_kernels(const tl_request *request, const tl_compilation *compilation,
                     const char *folder, const tl_rig *rig, double *time_us) {
  double times[MOST_RUNS] = {0};
  int count = 0;
  for (; !has_enough(rig, times, count); count++)
    if (!(*rig->command ? time_by_command(compilation->job, folder, rig, &times[count])
                        : time_on_device(request, compilation, rig, &times[count])))
      return false;
  *time_us = tl_quantile(times, count, 0.5);
  return true;
}
