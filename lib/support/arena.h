// Memory that is freed all at once.
#ifndef TL_SUPPORT_ARENA_H
#define TL_SUPPORT_ARENA_H

#include <stdarg.h>
#include <stddef.h>

typedef struct tl_arena tl_arena;

tl_arena *tl_arena_create(void);
void tl_arena_destroy(tl_arena *arena);
// Frees what was allocated, and keeps the arena.
void tl_arena_reset(tl_arena *arena);

// Zeroed memory. Aborts when the system has none, so sizes that come from input are checked first.
void *tl_arena_allocate(tl_arena *arena, size_t count, size_t size_bytes)
    __attribute__((returns_nonnull));
// For large blocks whose size comes from input: NULL when the system has no room.
void *tl_arena_try_allocate(tl_arena *arena, size_t size_bytes);
char *tl_copy_string(tl_arena *arena, const char *text, size_t length);
char *tl_format(tl_arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *tl_format_list(tl_arena *arena, const char *format, va_list arguments);

#define TL_NEW(arena, type) ((type *)tl_arena_allocate(arena, 1, sizeof(type)))
#define TL_NEW_ARRAY(arena, type, count) ((type *)tl_arena_allocate(arena, count, sizeof(type)))
#define TL_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A growing array; zeroed means empty. Appending may move the items.
#define TL_LIST(type)                                                                              \
  struct {                                                                                         \
    __typeof__(type) *items;                                                                       \
    int count, capacity;                                                                           \
  }
#define TL_APPEND(arena, list, ...)                                                                \
  ((list).items =                                                                                  \
       tl_list_grow(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items),    \
   (list).items[(list).count] = (__VA_ARGS__), &(list).items[(list).count++])
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator.
#define TL_EACH(item, list)                                                                        \
  for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; \
       item++)
// NOLINTEND(bugprone-macro-parentheses)

void *tl_list_grow(tl_arena *arena, void *items, int count, int *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

#endif
