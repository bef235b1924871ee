// A temporary folder in which programs run under a time limit. Neither the folder nor any process
// started there outlives the workspace, even if this process is killed.
#ifndef TL_SUPPORT_WORKSPACE_H
#define TL_SUPPORT_WORKSPACE_H

#include "support/job.h"

#include <sys/types.h>

typedef struct {
  const char *folder;
  pid_t guard;  // leads the process group of everything that runs here
  int lifeline; // when this pipe closes, the guard cleans up
} tl_workspace;

typedef struct {
  bool timed_out;
  int signal, exit_code;
  const char *output; // both streams
} tl_command_result;

bool tl_workspace_open(tl_job *job, tl_workspace *workspace);
void tl_workspace_close(tl_workspace *workspace);

// `command` ends in NULL. False only if it could not be started. A command that times out goes on
// until the workspace is closed.
bool tl_workspace_run(tl_job *job, const tl_workspace *workspace, const char *const *command,
                      double timeout_seconds, tl_command_result *result);

static inline bool tl_command_succeeded(const tl_command_result *result) {
  return !result->timed_out && !result->signal && !result->exit_code;
}

// The part of a failed command's output that says why, or else how it ended.
const char *tl_command_complaint(tl_arena *arena, const tl_command_result *result);

#endif
