// What to say about a name that is not known.
#ifndef TL_SUPPORT_SUGGEST_H
#define TL_SUPPORT_SUGGEST_H

#include "support/arena.h"

// The name that `given` is most likely a slip for, or NULL if none is near.
const char *tl_nearest_name(const char *const *names, int count, const char *given);
// "did you mean 'a'?" if a name is near, else "use a, b or c".
const char *tl_suggest(tl_arena *arena, const char *const *names, int count, const char *given);

#endif
