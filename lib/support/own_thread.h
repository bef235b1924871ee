// Work that must not depend on the thread that asks for it.
#ifndef TL_SUPPORT_OWN_THREAD_H
#define TL_SUPPORT_OWN_THREAD_H

#include <stdbool.h>

// Calls `work` with a deep stack and the C locale, and waits for it unless it is detached. If no
// thread can be had, the caller's does the work.
void tl_on_own_thread(void (*work)(void *data), void *data, bool is_detached);

#endif
