#include "hw/disabled.h"

#include <string.h>

enum { MOST_DISABLED = 16 };

// Which of each dimension's cores are dropped.
typedef struct {
  bool dropped[TL_MAX_DIMENSIONS][TL_MAX_EXTENT];
  int left[TL_MAX_DIMENSIONS];
} cover;

typedef struct {
  int dimension_count, core_count;
  int cores[MOST_DISABLED][TL_MAX_DIMENSIONS]; // indices into the lines
  cover current, best;
  int64_t most_left;
} choice;

// Dropping only loses cores, so a branch ends as soon as it is no better than the best.
static void cover_from(choice *c, int core) {
  int64_t left = 1;
  bool is_covered = false;
  for (int d = 0; d < c->dimension_count; d++) {
    left *= c->current.left[d];
    is_covered |= core < c->core_count && c->current.dropped[d][c->cores[core][d]];
  }
  if (left <= c->most_left)
    return;
  if (core == c->core_count) {
    c->best = c->current;
    c->most_left = left;
  } else if (is_covered) {
    cover_from(c, core + 1);
  } else {
    for (int d = c->dimension_count - 1; d >= 0; d--) {
      c->current.dropped[d][c->cores[core][d]] = true;
      c->current.left[d]--;
      cover_from(c, core + 1);
      c->current.left[d]++;
      c->current.dropped[d][c->cores[core][d]] = false;
    }
  }
}

static bool find_core(const char *text, const tl_node_grid *grid, const tl_core_line *lines,
                      int *indices) {
  int place[TL_MAX_DIMENSIONS];
  if (!tl_parse_place(text, grid, place))
    return false;
  for (int d = 0; d < grid->dimension_count; d++) {
    indices[d] = 0;
    while (indices[d] < lines[d].count && lines[d].positions[indices[d]] != place[d])
      indices[d]++;
    if (indices[d] == lines[d].count)
      return false;
  }
  return true;
}

static bool read_cores(tl_job *job, tl_field_value list, const tl_node_grid *grid,
                       const tl_core_line *lines, choice *c) {
  for (char *rest = tl_copy_string(job->arena, list.text, strlen(list.text)); rest;) {
    const char *word = strsep(&rest, " ");
    if (!*word)
      continue;
    if (c->core_count == MOST_DISABLED)
      return TL_FAIL(job, list.location,
                     "at most %d cores may be disabled; leave whole rows out of a dimension's `at`",
                     MOST_DISABLED);
    if (!find_core(word, grid, lines, c->cores[c->core_count++]))
      return TL_FAIL(job, list.location,
                     "disabled has '%s', where there is no core; give a core's position, as %d "
                     "coordinates joined by commas without spaces",
                     word, grid->dimension_count);
  }
  return true;
}

bool tl_drop_disabled_cores(tl_job *job, const tl_part *hardware, const tl_node_grid *grid,
                            tl_core_line *lines) {
  tl_field_value list = tl_part_value(hardware, "disabled");
  if (!strcmp(list.text, "none"))
    return true;
  choice c = {grid->dimension_count};
  for (int d = 0; d < grid->dimension_count; d++)
    c.current.left[d] = lines[d].count;
  if (!read_cores(job, list, grid, lines, &c))
    return false;
  cover_from(&c, 0);
  if (!c.most_left)
    return TL_FAIL(job, list.location, "every core is disabled; leave at least one");
  for (int d = 0; d < grid->dimension_count; d++) {
    int kept = 0;
    for (int i = 0; i < lines[d].count; i++)
      if (!c.best.dropped[d][i])
        lines[d].positions[kept++] = lines[d].positions[i];
    lines[d].count = kept;
  }
  return true;
}
