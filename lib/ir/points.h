// Questions about integers that need no data, answered by algebra or by trying points of the axes.
#ifndef TL_IR_POINTS_H
#define TL_IR_POINTS_H

#include "ir/node.h"

// Whether a node needs a load or a value given at run time.
bool tl_depends_on_data(tl_arena *arena, const tl_node *node);

// Computes two nodes at any point.
typedef struct {
  tl_nodes nodes;
  int64_t *values; // by node id
  const tl_node *value, *predicate;
} tl_calculator;

// False if they need a load, a float or a reduction.
bool tl_calculator_make(tl_program *program, const tl_node *value, const tl_node *predicate,
                        tl_calculator *calculator);
// Gives the value, and returns the predicate. `point` has a position for each axis.
bool tl_calculate(const tl_calculator *calculator, const int64_t *point, int64_t *value);

// Looks for a point where the predicate holds and the value is outside [0, limit). It tries the
// corners, and every point if there are few.
bool tl_find_escape(tl_program *program, const tl_node *value, const tl_node *predicate,
                    int64_t limit, int64_t *escaped);

// Whether it can be shown that the access reaches no element twice. Offsets that were loaded are
// taken to differ.
bool tl_is_one_to_one(tl_program *program, const tl_store *access);
// Whether it can be shown that two accesses to one storage share an element only at one point.
bool tl_meet_point_for_point(tl_program *program, const tl_store *a, const tl_store *b);
// Whether it can be shown that two accesses to one storage share no element, at any two points that
// agree on the axes `shared`.
bool tl_are_apart(tl_program *program, const tl_store *a, const tl_store *b, tl_axes shared);

#endif
