// What one kernel cannot do is done by several in turn, which hand values on in off-chip memory.
#ifndef TL_MAPPING_STAGES_H
#define TL_MAPPING_STAGES_H

#include "mapping/plan.h"

typedef struct {
  tl_problem problem;
  const char *purpose; // of all but the last: what it does, and why
  tl_location location;
} tl_stage;

// In the order in which they run. Most programs have one. The last has all the storages.
typedef TL_LIST(tl_stage) tl_stages;

// The layout that a storage has for all the programs of a graph. In rows, it is the shared view.
typedef struct {
  bool is_agreed;
  tl_view view;
} tl_agreed_layout;

bool tl_same_view(tl_view a, tl_view b);
// Analyses the program, keeping only the tilings that give each storage its layout. `setting` is a
// problem that lacks only its analysis, and `layouts` may be NULL.
bool tl_divide_with_layouts(tl_job *job, tl_program *program, const tl_problem *setting,
                            const tl_agreed_layout *layouts, tl_stages *stages);

#endif
