// Which problems are fitted to, and which are held out. Neither times nor the rows' order matter.
#include "tune/observations.h"

#include "support/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  uint64_t hash;
  tl_split_side split;
} problem;

typedef TL_LIST(problem) problems;

// Stirred, so that names which differ only at their end lie far apart.
static uint64_t hash_of(const char *name) {
  uint64_t hash = tl_hash_bytes(TL_HASH_START, name, strlen(name));
  return (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static problem *problem_of(tl_arena *arena, problems *all, const tl_observation *row) {
  uint64_t hash = hash_of(row->problem);
  TL_EACH (known, *all)
    if (known->hash == hash && !strcmp(known->name, row->problem))
      return known;
  return TL_APPEND(arena, *all, (problem){row->problem, hash});
}

static int by_hash(const void *left, const void *right) {
  const problem *a = left, *b = right;
  return a->hash == b->hash ? strcmp(a->name, b->name) : a->hash < b->hash ? -1 : 1;
}

static void hold_out(problems *all, double share) {
  int open = 0;
  TL_EACH (each, *all)
    open += each->split == TL_UNSPLIT;
  if (!open)
    return;
  qsort(all->items, all->count, sizeof(problem), by_hash);
  int left = (int)fmin(ceil(share * open - 1e-9), share < 1 ? open - 1 : open);
  TL_EACH (each, *all)
    if (each->split == TL_UNSPLIT)
      each->split = left-- > 0 ? TL_HELD_OUT : TL_FITTED;
}

bool tl_observations_split(tl_job *job, tl_observations *observations, double share) {
  problems all = {0};
  TL_EACH (row, *observations) {
    problem *own = problem_of(job->arena, &all, row);
    if (row->split && own->split && row->split != own->split)
      return TL_FAIL(job, row->location,
                     "an earlier row puts this problem on the other side of the split; keep a "
                     "problem's rows together");
    own->split = row->split ? row->split : own->split;
  }
  hold_out(&all, share);
  TL_EACH (row, *observations)
    row->split = problem_of(job->arena, &all, row)->split;
  return true;
}
