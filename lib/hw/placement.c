#include "hw/placement.h"

#include "machine/routes.h"
#include "support/integer.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SPREAD = -1 };

typedef TL_LIST(const char *) word_list;

static word_list split(tl_arena *arena, const char *text, const char *separators) {
  word_list words = {0};
  for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
    size_t length = strcspn(text, separators);
    TL_APPEND(arena, words, tl_copy_string(arena, text, length));
    text += length;
  }
  return words;
}

// Reads digits and moves past them.
static bool take_number(const char **text, int *number) {
  if (!isdigit((unsigned char)**text))
    return false;
  char *end;
  *number = tl_min(strtoll(*text, &end, 10), INT32_MAX);
  *text = end;
  return true;
}

static bool take(const char **text, const char *expected) {
  bool found = !strncmp(*text, expected, strlen(expected));
  *text += found ? strlen(expected) : 0;
  return found;
}

static bool parse_range(const char *text, int *first, int *last) {
  if (!take_number(&text, first))
    return false;
  *last = *first;
  return (!take(&text, "-") || take_number(&text, last)) && !*text;
}

bool tl_place_cores(tl_job *job, const tl_part *dimension, int core_count, int64_t *positions) {
  tl_field_value at = tl_part_value(dimension, "at");
  word_list ranges = split(job->arena, at.text, " ,");
  int count = 0, next = 0;
  TL_EACH (range, ranges) {
    int first, last;
    if (!parse_range(*range, &first, &last) || first < next || last < first ||
        last >= TL_MAX_EXTENT)
      return TL_FAIL(job, at.location,
                     "%s.at has '%s'; give rising positions below %d, such as 1-4 6-9",
                     dimension->name, *range, TL_MAX_EXTENT);
    for (next = first; next <= last; next++)
      if (count < core_count)
        positions[count++] = next;
  }
  while (count < core_count)
    positions[count++] = next++;
  return true;
}

bool tl_parse_place(const char *text, const tl_node_grid *grid, int *place) {
  for (int d = 0; d < grid->dimension_count; d++) {
    if (d && !take(&text, ","))
      return false;
    if (take(&text, "*"))
      place[d] = SPREAD;
    else if (take(&text, "last"))
      place[d] = grid->extents[d] - 1;
    else if (!take_number(&text, &place[d]))
      return false;
  }
  return !*text;
}

bool tl_place_banks(tl_job *job, const tl_part *memory, const tl_node_grid *grid, int bank_count,
                    int64_t *positions) {
  tl_field_value at = tl_part_value(memory, "at");
  word_list places = split(job->arena, at.text, " ");
  if (!places.count)
    return TL_FAIL(job, at.location, "%s.at is empty; give positions, such as 0,* last,*",
                   memory->name);
  for (int i = 0; i < places.count; i++) {
    int place[TL_MAX_DIMENSIONS];
    if (!tl_parse_place(places.items[i], grid, place))
      return TL_FAIL(job, at.location,
                     "%s.at has '%s'; a position has %d coordinates joined by commas without "
                     "spaces, each a number, 'last' or '*'",
                     memory->name, places.items[i], grid->dimension_count);
    int sharers = tl_ceil_divide(bank_count - i, places.count);
    for (int d = 0; d < grid->dimension_count; d++) {
      int extent = grid->extents[d];
      if (place[d] >= extent)
        return TL_FAIL(job, at.location,
                       "%s.at has '%s', but %s ends at %d; move the bank, or raise %s.min_nodes",
                       memory->name, places.items[i], grid->names[d], extent - 1, grid->names[d]);
      // Banks that are spread sit at the middles of equal stretches.
      for (int k = 0; k < sharers; k++)
        positions[(i + k * places.count) * grid->dimension_count + d] =
            place[d] == SPREAD ? (2 * k + 1) * extent / (2 * sharers) : place[d];
    }
  }
  return true;
}

static bool parse_step(tl_arena *arena, const char *text, const tl_node_grid *grid,
                       tl_link_step *step) {
  size_t length = strcspn(text, "+-");
  step->dimension =
      tl_find_name(grid->names, grid->dimension_count, tl_copy_string(arena, text, length));
  if (step->dimension < 0 || !text[length])
    return false;
  const char *digits = text + length + 1;
  if (!take_number(&digits, &step->distance) || *digits || !step->distance)
    return false;
  step->distance *= text[length] == '-' ? -1 : 1;
  return true;
}

bool tl_parse_links(tl_job *job, const tl_part *network, const tl_node_grid *grid,
                    tl_link_steps *steps) {
  tl_field_value links = tl_part_value(network, "links");
  word_list words = split(job->arena, links.text, " ,");
  TL_EACH (word, words) {
    tl_link_step step;
    if (!parse_step(job->arena, *word, grid, &step))
      return TL_FAIL(job, links.location,
                     "%s.links has '%s'; a link is a dimension (%s) and a step, such as %s+1",
                     network->name, *word,
                     tl_join_names(job->arena, grid->names, grid->dimension_count), grid->names[0]);
    TL_EACH (earlier, *steps)
      if (earlier->dimension == step.dimension && earlier->distance == step.distance)
        return TL_FAIL(job, links.location, "%s.links has '%s' twice; raise link_bandwidth instead",
                       network->name, *word);
    if (steps->count == TL_MAX_LINK_FAMILIES)
      return TL_FAIL(job, links.location, "%s.links may have at most %d steps", network->name,
                     TL_MAX_LINK_FAMILIES);
    TL_APPEND(job->arena, *steps, step);
  }
  return true;
}
