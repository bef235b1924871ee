#include "support/workspace.h"

#include "support/clock.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMPLAINT_LINES = 12, COMPLAINT_LINE_BYTES = 400, POLL_MS = 10 };

// A library may not take over the program's signals, and no handler sees SIGKILL anyway. So a
// separate process waits for this one to let go of a pipe.
static const char guard_script[] =
    "trap '' TERM; read -r _; kill -TERM 0; sleep 0.2; rm -rf -- \"$0\"; kill -KILL 0";

// A `group` of zero starts a new one. Returns an errno.
static int spawn(const char *const *command, pid_t group, posix_spawn_file_actions_t *actions,
                 pid_t *process) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setpgroup(&attributes, group);
  int error = posix_spawnp(process, command[0], actions, &attributes, (char **)command, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(actions);
  return error;
}

static int start_guard(tl_workspace *workspace) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC))
    return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  const char *command[] = {"/bin/sh", "-c", guard_script, workspace->folder, NULL};
  int error = spawn(command, 0, &actions, &workspace->guard);
  close(ends[0]);
  workspace->lifeline = ends[1];
  if (error)
    close(ends[1]);
  return error;
}

static bool make_guarded_folder(tl_job *job, tl_workspace *workspace) {
  const char *folder = tl_make_temporary_folder(job);
  if (!folder)
    return false;
  workspace->folder = realpath(folder, TL_NEW_ARRAY(job->arena, char, PATH_MAX));
  int error = workspace->folder ? start_guard(workspace) : errno;
  if (!error)
    return true;
  tl_remove_temporary_folder(folder);
  return TL_FAIL_RUN(job, TL_NOWHERE, "cannot start a process: %s", strerror(error));
}

bool tl_workspace_open(tl_job *job, tl_workspace *workspace) {
  sigset_t earlier = tl_hold_interruptions();
  bool ok = make_guarded_folder(job, workspace);
  pthread_sigmask(SIG_SETMASK, &earlier, NULL);
  return ok;
}

void tl_workspace_close(tl_workspace *workspace) {
  sigset_t earlier = tl_hold_interruptions();
  kill(-workspace->guard, SIGKILL);
  while (waitpid(-workspace->guard, NULL, 0) > 0 || errno == EINTR)
    continue;
  close(workspace->lifeline);
  tl_remove_temporary_folder(workspace->folder);
  pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

// Where the system has no descriptor for a process, each poll is only a pause.
static tl_command_result await(pid_t process, double timeout_seconds) {
  double deadline_ms = tl_now_ms() + 1e3 * timeout_seconds;
  struct pollfd end = {(int)syscall(SYS_pidfd_open, process, 0), POLLIN};
  int status = 0;
  bool is_running;
  while ((is_running = !waitpid(process, &status, WNOHANG)) && tl_now_ms() <= deadline_ms)
    poll(&end, 1, POLL_MS);
  if (end.fd >= 0)
    close(end.fd);
  if (is_running)
    return (tl_command_result){.timed_out = true};
  if (WIFSIGNALED(status))
    return (tl_command_result){.signal = WTERMSIG(status)};
  return (tl_command_result){.exit_code = WEXITSTATUS(status)};
}

bool tl_workspace_run(tl_job *job, const tl_workspace *workspace, const char *const *command,
                      double timeout_seconds, tl_command_result *result) {
  const char *log = tl_format(job->arena, "%s/output.log", workspace->folder);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, workspace->folder);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t process;
  int error = spawn(command, workspace->guard, &actions, &process);
  if (error)
    return TL_FAIL_RUN(job, TL_NOWHERE, "cannot start `%s`: %s", command[0], strerror(error));
  *result = await(process, timeout_seconds);
  tl_file output;
  if (!tl_read_file(job, log, &output))
    return false;
  result->output = output.data;
  return true;
}

// The start of the first line that reports an error, in the manner of a compiler, of the host
// program, of ttsim or of make. Metalium's own log, which says `[error]`, only repeats those.
static const char *first_error(const char *output) {
  static const char *const marks[] = {"error: ", "ERROR: ", "*** "};
  const char *first = NULL;
  for (int i = 0; i < TL_LENGTH(marks); i++) {
    const char *found = strstr(output, marks[i]);
    if (found && (!first || found < first))
      first = found;
  }
  while (first && first > output && first[-1] != '\n')
    first--;
  return first && !strncmp(first, marks[0], strlen(marks[0])) ? first + strlen(marks[0]) : first;
}

const char *tl_command_complaint(tl_arena *arena, const tl_command_result *result) {
  const char *line = first_error(result->output);
  if (!line && result->signal)
    return tl_format(arena, "it crashed (%s)", strsignal(result->signal));
  if (!line) {
    size_t length = strlen(result->output);
    size_t skipped = length > COMPLAINT_LINE_BYTES ? length - COMPLAINT_LINE_BYTES : 0;
    return tl_format(arena, "it ended with status %d\n%s", result->exit_code,
                     result->output + skipped);
  }
  tl_text text = {arena};
  for (int i = 0; i < COMPLAINT_LINES && *line; i++) {
    int length = (int)strcspn(line, "\n");
    tl_text_print(&text, "%s%.*s", i ? "\n  " : "",
                  length < COMPLAINT_LINE_BYTES ? length : COMPLAINT_LINE_BYTES, line);
    line += length + (line[length] == '\n');
  }
  return tl_text_string(&text);
}
