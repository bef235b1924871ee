// Child processes that cannot outlive a deadline or their parent.
#ifndef TL_SIM_PROCESS_H
#define TL_SIM_PROCESS_H

#include <sys/types.h>

// As fork. The child dies of SIGALRM at the deadline, even if it has become another program, and
// meets every signal with the default action but dumps no core.
pid_t tl_fork_with_deadline(double seconds);
// The status as waitpid gives it.
int tl_await_process(pid_t child);

#endif
