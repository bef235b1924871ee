// The `tileloom` command. It ends with one of tl_status's values, and never by a fault.
#include "../common/faults.h"
#include "cli.h"
#include "support/own_thread.h"
#include "support/process.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

typedef struct {
  int argc;
  char **argv;
  sigset_t blocked; // at the start
  tl_status status;
} process;

static volatile sig_atomic_t has_lost_reader;

// Unlike SIG_IGN, a handler is not passed on to the programs that we start.
static void let_write_fail(int number) {
  has_lost_reader |= number == SIGPIPE;
}

static void handle_signals(void) {
  report_faults();
  signal(SIGPIPE, let_write_fail);
  signal(SIGXFSZ, let_write_fail);
}

void print_json(json_t *object) {
  json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
  putchar('\n');
  json_decref(object);
}

static void dispatch(const invocation *invocation) {
  if (has_flag(invocation, "help"))
    print_help(invocation->job->arena, invocation->command);
  else if (has_flag(invocation, "version"))
    puts("tileloom " TL_VERSION);
  else if (!invocation->command->run(invocation) && invocation->job->status == TL_OK)
    TL_FAIL(invocation->job, TL_NOWHERE, "`%s` failed", invocation->command->name);
}

// A reader that has left, such as `head`, has had what it wanted. A write that failed earlier may
// have left nothing to flush.
static void finish_output(tl_job *job) {
  int error = fflush(stdout) ? errno : 0;
  if (ferror(stdout) && !has_lost_reader && error != EPIPE)
    TL_FAIL(job, TL_NOWHERE, "cannot write to standard output: %s",
            error ? strerror(error) : "part of it is lost; the disk may be full");
}

static void work(void *data) {
  process *process = data;
  handle_signals();
  pthread_sigmask(SIG_SETMASK, &process->blocked, NULL);
  tl_job *job = tl_job_create();
  invocation invocation = {job};
  if (parse_command_line(process->argc, process->argv, &invocation))
    dispatch(&invocation);
  finish_output(job);
  tl_job_flush(job, stderr);
  process->status = job->status;
  tl_job_destroy(job);
  leave_fault_stack();
}

int main(int argc, char **argv) {
  // Interruptions go to the working thread, which puts them off while it writes.
  process process = {argc, argv, tl_hold_interruptions()};
  tl_on_own_thread(work, &process, false);
  return process.status;
}
