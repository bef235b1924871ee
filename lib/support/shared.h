// Objects that several owners, on any threads, keep alive. Each has an arena that goes with it.
#ifndef TL_SUPPORT_SHARED_H
#define TL_SUPPORT_SHARED_H

#include "support/arena.h"

// Zeroed, with one owner. `finish`, which may be NULL, is called when the last has let go.
void *tl_shared_create(size_t size_bytes, void (*finish)(void *object));
#define TL_NEW_SHARED(type, finish) ((type *)tl_shared_create(sizeof(type), finish))

// Only one thread at a time may allocate from it.
tl_arena *tl_shared_arena(const void *object);

// Both pass over NULL. The first returns its argument.
void *tl_retain(const void *object);
void tl_release(const void *object);

#endif
