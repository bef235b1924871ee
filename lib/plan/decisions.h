// The decisions that are left once a plan has its cores and blocks, and their choices.
#ifndef TL_PLAN_DECISIONS_H
#define TL_PLAN_DECISIONS_H

#include "plan/trials.h"

// A decision changes its own quantity and later ones, and never an earlier one.
typedef enum { TL_CHANGES_COMPUTE, TL_CHANGES_TRAFFIC, TL_CHANGES_TIMING } tl_effect;

// Each choice is `size` bytes of a plan. The first needs the least local memory.
typedef struct {
  tl_effect effect;
  size_t offset, size;
  int count;
  uint8_t *choices;
} tl_decision;

typedef TL_LIST(tl_decision) tl_decisions;

// In order of effect, without the choices that a pin forbids or that change nothing.
tl_decisions tl_list_decisions(tl_arena *arena, const tl_search_terms *terms, const tl_plan *plan);
void tl_take_choice(const tl_decision *decision, int choice, tl_plan *plan);

#endif
