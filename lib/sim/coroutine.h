// Functions that run on stacks of their own, and take turns with their caller.
#ifndef TL_SIM_COROUTINE_H
#define TL_SIM_COROUTINE_H

typedef struct tl_coroutine tl_coroutine;

// NULL if there is no memory. `body` starts at the first resumption.
tl_coroutine *tl_coroutine_create(void (*body)(void *), void *argument);
void tl_coroutine_destroy(tl_coroutine *coroutine);

// Runs it until it yields or its body returns, after which it must not be resumed.
void tl_coroutine_resume(tl_coroutine *coroutine);
void tl_coroutine_yield(tl_coroutine *coroutine);

#endif
