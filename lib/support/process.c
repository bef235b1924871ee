#include "support/process.h"

#include "support/arena.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t tl_fork_with_deadline(double seconds) {
  pid_t child = fork();
  if (child != 0)
    return child;
  sigset_t none;
  sigemptyset(&none);
  for (int number = 1; number < NSIG; number++)
    (void)signal(number, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  int64_t microseconds = (int64_t)ceil(fmin(seconds, 1e8) * 1e6);
  struct itimerval deadline = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
  setitimer(ITIMER_REAL, &deadline, NULL);
  return 0;
}

sigset_t tl_hold_interruptions(void) {
  static const int interruptions[] = {SIGHUP, SIGINT, SIGTERM};
  sigset_t held, earlier;
  sigemptyset(&held);
  for (int i = 0; i < TL_LENGTH(interruptions); i++)
    sigaddset(&held, interruptions[i]);
  pthread_sigmask(SIG_BLOCK, &held, &earlier);
  return earlier;
}

int tl_await_process(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    ;
  return status;
}
