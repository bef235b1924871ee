// The evolutionary search: it says what to measure next. What it says depends only on the times
// that it has been told, and on the order of the calls.
#ifndef TL_TUNE_EVOLUTION_H
#define TL_TUNE_EVOLUTION_H

#include "support/table.h"
#include "tune/population.h"

// Start one with its arena and its seed.
typedef struct {
  tl_arena *arena;
  uint64_t random;
  TL_LIST(tl_species *) species;
  tl_individuals measured;   // fastest first
  tl_individuals waiting;    // proposed, and not yet told
  tl_individuals queued;     // to be proposed before any other
  tl_individuals immigrants; // from the planner
  tl_table proposed;         // by setup
  int told_count, next_era;
} tl_evolution;

// Queues the kernels' own plans. They found a species, unless those switches have one.
void tl_evolution_add(tl_evolution *evolution, const tl_planned_kernels *kernels,
                      const char *switches, double model_us);
// NULL if it finds nothing new.
tl_individual *tl_evolution_propose(tl_evolution *evolution);
void tl_evolution_tell(tl_evolution *evolution, tl_individual *individual, double time_us);
void tl_evolution_release(tl_evolution *evolution);

#endif
