// A hash that is the same on every host and in every release: FNV-1a.
#ifndef TL_SUPPORT_HASH_H
#define TL_SUPPORT_HASH_H

#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

#define TL_HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t tl_hash_bytes(uint64_t hash, const char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
  return hash;
}

// With its NUL, so that texts in a row stay apart.
static inline uint64_t tl_hash_text(uint64_t hash, const char *text) {
  return tl_hash_bytes(hash, text, strlen(text) + 1);
}

static inline uint64_t tl_hash_number(uint64_t hash, uint64_t number) {
  for (int shift = 0; shift < 64; shift += 8)
    hash = tl_hash_bytes(hash, &(char){(char)(number >> shift)}, 1);
  return hash;
}

static inline const char *tl_hash_digits(tl_arena *arena, uint64_t hash) {
  return tl_format(arena, "%016" PRIx64, hash);
}

#endif
