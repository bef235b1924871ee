#include "faults.h"

#include "support/job.h"

#include <signal.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 64 << 10 };

static pid_t own_process;

// A child that a device has forked dies as usual, since its parent reports that.
static void report_fault(int number) {
  if (getpid() != own_process) {
    signal(number, SIG_DFL);
    raise(number);
    return;
  }
  static const char message[] = "tileloom: error: internal fault, or out of memory; please report "
                                "this, with the command and its files\n";
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(TL_RUN_FAILED);
}

void report_faults(void) {
  static char stack[SIGNAL_STACK_BYTES];
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
  own_process = getpid();
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  for (int i = 0; i < TL_LENGTH(faults); i++)
    sigaction(faults[i], &(struct sigaction){.sa_handler = report_fault, .sa_flags = SA_ONSTACK},
              NULL);
}

void leave_fault_stack(void) {
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
