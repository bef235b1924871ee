// Changing bytes seldom gets past a grammar. These change whole numbers, words and lines as well.
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(char *data, size_t size_bytes, size_t room_bytes);
size_t LLVMFuzzerCustomMutator(char *data, size_t size_bytes, size_t room_bytes, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const char *data, size_t size_bytes, const char *donor,
                                 size_t donor_bytes, char *out, size_t room_bytes, unsigned seed);

typedef struct {
  const char *start, *end;
} span;

typedef int class(int character);

static int in_word(int character) {
  return isalnum(character) || character == '_' || character == '.';
}

static int in_line(int character) {
  return character != '\n';
}

// The first run of the class from a random place on; empty if there is none.
static span pick(span text, class *belongs, unsigned *seed) {
  const char *start = text.start + rand_r(seed) % (text.end - text.start + 1), *end;
  while (start < text.end && !belongs((uint8_t)*start))
    start++;
  for (end = start; end < text.end && belongs((uint8_t)*end);)
    end++;
  while (start < end && start > text.start && belongs((uint8_t)start[-1]))
    start--;
  return (span){start, end};
}

// Two characters tell an operation from a value or a type.
static bool follows_alike(span a, span a_text, span b, span b_text) {
  return a.start - a_text.start >= 2 && b.start - b_text.start >= 2 && a.start[-1] == b.start[-1] &&
         (a.start[-1] != ' ' || a.start[-2] == b.start[-2]);
}

static span pick_number(unsigned *seed) {
  static const char numbers[] = "0 1 2 3 4 5 8 9 31 33 64 257 -1 -2 65536 16777216 2147483647 "
                                "2147483648 4294967296 1099511627776 4611686018427387904 "
                                "9223372036854775807 -9223372036854775808 1e308 nan ";
  const char *start = numbers;
  for (int skipped = rand_r(seed) % 25; skipped; skipped--)
    start = strchr(start, ' ') + 1;
  return (span){start, strchr(start, ' ')};
}

static size_t replace(span text, span old, span new, class *everywhere, char *out, size_t room) {
  size_t used = 0, length = old.end - old.start;
  for (const char *at = text.start; at < text.end;) {
    span run = {at, at + 1};
    while (everywhere && run.end < text.end && everywhere((uint8_t)*at) &&
           everywhere((uint8_t)*run.end))
      run.end++;
    bool matches = everywhere ? (size_t)(run.end - at) == length && !memcmp(at, old.start, length)
                              : at == old.start;
    span written = matches ? new : run;
    if (used + (written.end - written.start) > room)
      return 0;
    memcpy(out + used, written.start, written.end - written.start);
    used += written.end - written.start;
    at = matches ? at + length : run.end;
  }
  return used;
}

size_t LLVMFuzzerCustomCrossOver(const char *data, size_t size_bytes, const char *donor,
                                 size_t donor_bytes, char *out, size_t room_bytes, unsigned seed) {
  static class *const classes[] = {isdigit, isdigit, in_word, in_word, in_line};
  enum { TRIES = 50 };
  class *belongs = classes[rand_r(&seed) % 5];
  span text = {data, data + size_bytes}, other = {donor, donor + donor_bytes};
  span old = pick(text, belongs, &seed), new = pick(other, belongs, &seed);
  for (int i = 0; belongs == in_word && i < TRIES && !follows_alike(old, text, new, other); i++)
    new = pick(other, belongs, &seed);
  if (belongs == isdigit)
    new = pick_number(&seed);
  if (belongs == in_line && rand_r(&seed) % 2)
    new.end = new.start;
  if (old.start == old.end)
    return 0;
  return replace(text, old, new, rand_r(&seed) % 3 ? NULL : belongs, out, room_bytes);
}

size_t LLVMFuzzerCustomMutator(char *data, size_t size_bytes, size_t room_bytes, unsigned seed) {
  if (rand_r(&seed) % 2)
    return LLVMFuzzerMutate(data, size_bytes, room_bytes);
  char *copy = memcpy(malloc(size_bytes + 1), data, size_bytes);
  size_t made =
      LLVMFuzzerCustomCrossOver(copy, size_bytes, copy, size_bytes, data, room_bytes, seed);
  if (!made)
    memcpy(data, copy, size_bytes);
  free(copy);
  return made ? made : LLVMFuzzerMutate(data, size_bytes, room_bytes);
}
