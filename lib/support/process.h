// Child processes that cannot outlive a deadline or their parent, and interruptions of this one.
#ifndef TL_SUPPORT_PROCESS_H
#define TL_SUPPORT_PROCESS_H

#include <signal.h>
#include <sys/types.h>

// As fork. The child dies of SIGALRM at the deadline, even if it has become another program, and
// meets every signal with the default action but dumps no core.
pid_t tl_fork_with_deadline(double seconds);
// The status as waitpid gives it.
int tl_await_process(pid_t child);

// Blocks Ctrl-C and its like in this thread. Returns the earlier mask.
sigset_t tl_hold_interruptions(void);

#endif
