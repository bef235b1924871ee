#include "support/suggest.h"

#include "support/integer.h"
#include "support/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

static bool alike(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
  int edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
  for (int i = 0; i <= a_length; i++)
    for (int j = 0; j <= b_length; j++) {
      if (!i || !j) {
        edits[i][j] = i + j;
        continue;
      }
      edits[i][j] = tl_min(tl_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                           edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
        edits[i][j] = tl_min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  return edits[a_length][b_length];
}

const char *tl_nearest_name(const char *const *names, int count, const char *given) {
  size_t length = strlen(given);
  const char *nearest = NULL;
  int allowed = 1 + (int)length / 5, fewest = allowed + 1;
  for (int i = 0; i < count && length <= LONGEST_NAME; i++) {
    size_t name_length = strlen(names[i]);
    if (name_length > LONGEST_NAME)
      continue;
    int edits = edit_distance(given, length, names[i], name_length);
    bool is_part = tl_min(length, name_length) >= 4 &&
                   (strcasestr(names[i], given) || strcasestr(given, names[i]));
    if (is_part)
      edits = tl_min(edits, allowed);
    if (edits < fewest && edits < (int)length) {
      fewest = edits;
      nearest = names[i];
    }
  }
  return nearest;
}

const char *tl_suggest(tl_arena *arena, const char *const *names, int count, const char *given) {
  const char *nearest = tl_nearest_name(names, count, given);
  return nearest ? tl_format(arena, "did you mean '%s'?", nearest)
                 : tl_format(arena, "use %s", tl_join_names(arena, names, count));
}
