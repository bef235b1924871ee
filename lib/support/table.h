// A hash table from strings of bytes to pointers.
#ifndef TL_SUPPORT_TABLE_H
#define TL_SUPPORT_TABLE_H

#include "support/arena.h"

// Start one as `tl_table table = {arena}`.
typedef struct {
  tl_arena *arena;
  struct tl_table_entry **buckets;
  size_t capacity, count;
} tl_table;

// Where the key's value is kept; it is NULL at first, and never moves. The key is copied.
void **tl_table_slot(tl_table *table, const void *key, size_t key_bytes);

#endif
