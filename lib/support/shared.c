#include "support/shared.h"

#include <stdalign.h>
#include <stdatomic.h>

// Lies just before the object.
typedef struct {
  alignas(max_align_t) atomic_int owners;
  tl_arena *arena;
  void (*finish)(void *object);
} header;

static header *header_of(const void *object) {
  return (header *)object - 1;
}

void *tl_shared_create(size_t size_bytes, void (*finish)(void *object)) {
  tl_arena *arena = tl_arena_create();
  header *made = tl_arena_allocate(arena, 1, sizeof(header) + size_bytes);
  *made = (header){1, arena, finish};
  return made + 1;
}

tl_arena *tl_shared_arena(const void *object) {
  return header_of(object)->arena;
}

void *tl_retain(const void *object) {
  if (object)
    atomic_fetch_add(&header_of(object)->owners, 1);
  return (void *)object;
}

void tl_release(const void *object) {
  if (!object || atomic_fetch_sub(&header_of(object)->owners, 1) > 1)
    return;
  if (header_of(object)->finish)
    header_of(object)->finish((void *)object);
  tl_arena_destroy(header_of(object)->arena);
}
