#include "support/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// AddressSanitizer sees only whole chunks, unless told which of their bytes are in use.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GUARD_BYTES = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size_bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size_bytes) ((void)0)
enum { GUARD_BYTES = 0 };
#endif

enum { CHUNK_BYTES = 64 * 1024 };

typedef struct chunk {
  struct chunk *next;
  size_t size_bytes, used_bytes;
  alignas(max_align_t) char data[];
} chunk;

struct tl_arena {
  chunk *chunks;
};

static void *allocate_or_abort(size_t size_bytes) {
  void *memory = calloc(1, size_bytes);
  if (!memory) {
    fputs("tileloom: out of memory\n", stderr);
    abort();
  }
  return memory;
}

tl_arena *tl_arena_create(void) {
  return allocate_or_abort(sizeof(tl_arena));
}

static void free_chunks(chunk *first) {
  for (chunk *next; first; first = next) {
    next = first->next;
    ASAN_UNPOISON_MEMORY_REGION(first->data, first->size_bytes); // a host's free may not know of it
    free(first);
  }
}

void tl_arena_destroy(tl_arena *arena) {
  if (arena)
    free_chunks(arena->chunks);
  free(arena);
}

void tl_arena_reset(tl_arena *arena) {
  chunk *kept = arena->chunks;
  if (!kept)
    return;
  free_chunks(kept->next);
  ASAN_UNPOISON_MEMORY_REGION(kept->data, kept->used_bytes);
  memset(kept->data, 0, kept->used_bytes);
  ASAN_POISON_MEMORY_REGION(kept->data, kept->used_bytes);
  kept->next = NULL;
  kept->used_bytes = 0;
}

void *tl_arena_allocate(tl_arena *arena, size_t count, size_t size_bytes) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size_bytes, &bytes) || bytes > (size_t)1 << 60)
    abort();
  bytes = (bytes + GUARD_BYTES + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  chunk *home = arena->chunks;
  if (!home || home->size_bytes - home->used_bytes < bytes) {
    size_t chunk_bytes = bytes > CHUNK_BYTES ? bytes : CHUNK_BYTES;
    home = allocate_or_abort(sizeof(chunk) + chunk_bytes);
    home->size_bytes = chunk_bytes;
    ASAN_POISON_MEMORY_REGION(home->data, chunk_bytes);
    // A large block goes second, so that the current chunk keeps filling.
    chunk **link = arena->chunks && bytes > CHUNK_BYTES ? &arena->chunks->next : &arena->chunks;
    home->next = *link;
    *link = home;
  }
  char *start = home->data + home->used_bytes;
  home->used_bytes += bytes;
  ASAN_UNPOISON_MEMORY_REGION(start, count * size_bytes);
  return start;
}

void *tl_arena_try_allocate(tl_arena *arena, size_t size_bytes) {
  chunk *home = size_bytes < (size_t)1 << 60 ? calloc(1, sizeof(chunk) + size_bytes) : NULL;
  if (!home)
    return NULL;
  chunk **link = arena->chunks ? &arena->chunks->next : &arena->chunks;
  home->size_bytes = home->used_bytes = size_bytes;
  home->next = *link;
  *link = home;
  return home->data;
}

char *tl_copy_string(tl_arena *arena, const char *text, size_t length) {
  char *copy = tl_arena_allocate(arena, length + 1, 1);
  if (length)
    memcpy(copy, text, length);
  return copy;
}

char *tl_format_list(tl_arena *arena, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  size_t size_bytes = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
  va_end(measured);
  char *text = tl_arena_allocate(arena, size_bytes, 1);
  vsnprintf(text, size_bytes, format, arguments);
  return text;
}

char *tl_format(tl_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = tl_format_list(arena, format, arguments);
  va_end(arguments);
  return text;
}

void *tl_list_grow(tl_arena *arena, void *items, int count, int *capacity, size_t item_bytes) {
  if (count < *capacity)
    return items;
  *capacity = count ? 2 * count : 4;
  void *grown = tl_arena_allocate(arena, *capacity, item_bytes);
  if (count)
    memcpy(grown, items, count * item_bytes);
  return grown;
}
