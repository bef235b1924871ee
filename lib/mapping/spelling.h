// A plan in one line, such as
//   block=m:256,n:512,k:128 cores=x:n:8,y:m:8 order=m,n share=a:x,b:y via=b:writer
#ifndef TL_MAPPING_SPELLING_H
#define TL_MAPPING_SPELLING_H

#include "mapping/plan.h"

// Decisions that are fixed: the bytes of `values` where `mask` is set.
typedef struct {
  tl_plan values, mask;
} tl_pins;

// Leaves out the decisions that are as in the default plan.
const char *tl_spell_plan(tl_arena *arena, const tl_problem *problem, const tl_plan *plan);
// Adds the decisions of a whole or partial spelling.
bool tl_parse_pins(tl_job *job, const tl_problem *problem, const char *spelling, tl_pins *pins);
void tl_apply_pins(const tl_pins *pins, tl_plan *plan);
bool tl_parse_plan(tl_job *job, const tl_problem *problem, const char *spelling, tl_plan *plan);

#endif
