// A region that says how a reduction combines two tuples of elements.
#ifndef TL_FRONTEND_COMBINER_H
#define TL_FRONTEND_COMBINER_H

#include "frontend/evaluate.h"

enum { TL_MAX_COMBINED = 8 };

typedef struct {
  const tl_site *site;
  int count;
  tl_dtype types[TL_MAX_COMBINED];
  const tl_node *states[2 * TL_MAX_COMBINED]; // the region's arguments: the left, then the right
} tl_combiner;

// Of the site's first region. False unless it takes two tuples of `count` numbers.
bool tl_combiner_of(const tl_site *site, int count, tl_combiner *all);
const tl_node *tl_combined(const tl_combiner *all, const tl_node **arguments, int result);

// Whether the site's result is combined by add, min or max, apart from the others.
bool tl_combiner_function(tl_combiner *all, tl_function *function);
// Whether it keeps the least or the greatest value, with its first position.
bool tl_combiner_finds_extreme(tl_combiner *all, tl_function *extremum);
const tl_node *tl_first_position(tl_program *program, const tl_node *is_chosen,
                                 const tl_node *positions, tl_axes reduced);

#endif
