#include "support/table.h"

#include <stdint.h>
#include <string.h>

typedef struct tl_table_entry {
  struct tl_table_entry *next;
  void *value;
  uint64_t hash;
  size_t key_bytes;
  char key[];
} entry;

// FNV-1a, a word at a time.
static uint64_t hash_of(const unsigned char *bytes, size_t count) {
  uint64_t hash = 0xcbf29ce484222325;
  size_t at = 0;
  for (uint64_t word; at + sizeof word <= count; at += sizeof word) {
    memcpy(&word, bytes + at, sizeof word);
    hash = (hash ^ word) * 0x100000001b3;
    hash ^= hash >> 29;
  }
  for (; at < count; at++)
    hash = (hash ^ bytes[at]) * 0x100000001b3;
  return hash ^ hash >> 32;
}

static void link_entry(tl_table *table, entry *item) {
  item->next = table->buckets[item->hash % table->capacity];
  table->buckets[item->hash % table->capacity] = item;
}

static void grow(tl_table *table) {
  enum { FIRST_CAPACITY = 16 };
  tl_table old = *table;
  table->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
  table->buckets = TL_NEW_ARRAY(table->arena, entry *, table->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    for (entry *item = old.buckets[i], *next; item; item = next) {
      next = item->next;
      link_entry(table, item);
    }
}

void **tl_table_slot(tl_table *table, const void *key, size_t key_bytes) {
  if (table->count == table->capacity)
    grow(table);
  uint64_t hash = hash_of(key, key_bytes);
  for (entry *item = table->buckets[hash % table->capacity]; item; item = item->next)
    if (item->hash == hash && item->key_bytes == key_bytes && !memcmp(item->key, key, key_bytes))
      return &item->value;
  entry *added = tl_arena_allocate(table->arena, 1, sizeof(entry) + key_bytes);
  added->hash = hash;
  added->key_bytes = key_bytes;
  memcpy(added->key, key, key_bytes);
  link_entry(table, added);
  table->count++;
  return &added->value;
}
