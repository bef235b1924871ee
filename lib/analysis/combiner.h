// How the states that two sets of a loop's steps leave make the state that all of them would.
#ifndef TL_ANALYSIS_COMBINER_H
#define TL_ANALYSIS_COMBINER_H

#include "analysis/analysis.h"

typedef struct tl_combiner {
  bool is_known;
  tl_function function; // add, mul, min or max
  // A sum may be held in units of another state, a running maximum. `decay` is then what each step
  // scales it by: exp or exp2 of (the old peak - the new), which uniform factors may multiply.
  const tl_node *peak, *decay;
} tl_combiner;

// Sets `combiners`. Returns the sequential axes whose steps may be taken in any order and grouping:
// every state has a combiner, and only final values are used.
tl_axes tl_find_combiners(tl_arena *arena, tl_analysis *analysis);

// Where a state changes; NULL if it always may.
const tl_node *tl_gate_of(tl_carry carry);
// Takes a product with a uniform factor apart; false if the node is no such product.
bool tl_split_uniform_factor(const tl_node *node, const tl_node **factor, const tl_node **rest);

#endif
