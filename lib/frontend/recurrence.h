// State that has no closed form. Until the stores have their final axes it is a closed term, made
// of unknowns, so that substitution, merging and trimming treat it like any other value:
//
//   self        (counter, lanes...)       the state, as its own next value sees it
//   definition  (self, first, next)       binds the counter and the lanes
//   element     (definition, positions...)
//   before      (element, count)          its value after that many iterations
//   after       (element)                 its value after them all
//
// Only the dimensions along which elements read each other have lanes. Along the others, each
// element is a recurrence of its own. A state that needs another holds that one's definition.
#ifndef TL_FRONTEND_RECURRENCE_H
#define TL_FRONTEND_RECURRENCE_H

#include "frontend/axes.h"

typedef enum {
  TL_NO_ROLE,
  TL_ROLE_SELF,
  TL_ROLE_DEFINITION,
  TL_ROLE_ELEMENT,
  TL_ROLE_BEFORE,
  TL_ROLE_AFTER
} tl_role;

enum { TL_SELF, TL_FIRST, TL_NEXT }; // a definition's inputs

// What all the terms of one state have in common.
typedef struct {
  int loop, state; // numbers for the source's
  int level;       // above that of every finished loop that the state needs
} tl_lineage;

tl_role tl_role_of(const tl_node *node);
tl_lineage tl_lineage_of(const tl_node *node);
// The least level above those of the finished loops that the nodes need.
int tl_level_above(tl_arena *arena, const tl_node *const *roots, int count);

// One element of a loop's state, as a probe found it.
typedef struct {
  MlirOperation loop;
  MlirValue state;
  const tl_node *counter, *old, *first, *next;
  unsigned mixed;            // a bit for each dimension where `old` is at a lane
  const tl_index *positions; // of the element that is wanted
} tl_probed;

// A bit for each dimension along which `next` reads another element than `old`.
unsigned tl_mixed_dimensions(tl_program *program, const tl_node *next, const tl_node *old);
// The value after `count` iterations, or after all if that is NULL. NULL if the state would be
// needed on other axes than its own.
const tl_node *tl_recurrence(tl_evaluator *evaluator, const tl_probed *probed,
                             const tl_node *count);
// `next` with `state` for each self of its lineage, whose reductions are moved to the lanes of
// `self`; NULL if they cannot be.
const tl_node *tl_bind_self(tl_program *program, const tl_node *next, const tl_node *self,
                            const tl_node *state);

// The axes of a scope that count a state's iterations or lanes, and so must stay as they are.
tl_axes tl_axes_of_states(const tl_scope *scope);

// Renames axes so that a state that several stores need is one term.
void tl_align_recurrences(tl_evaluator *evaluator);
// Replaces the terms in the program's stores by states and carries.
bool tl_make_carries(tl_evaluator *evaluator);

#endif
