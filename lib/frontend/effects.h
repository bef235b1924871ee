// What a source function does to its storages, with the source's own axes.
#ifndef TL_FRONTEND_EFFECTS_H
#define TL_FRONTEND_EFFECTS_H

#include "frontend/evaluate.h"

typedef struct {
  tl_store store; // of a load, without a value
  tl_axes domain; // it happens once for each point of these
  const tl_frame *frame;
  bool is_load, has_source;
  int source;     // the place in the list of the store whose value a load takes
  bool is_atomic; // the value is combined with the element
  tl_function combiner;
  bool is_in_place; // a load in the same loop has the same address
} tl_effect;
typedef TL_LIST(tl_effect) tl_effects;

// Triton's loads and stores in the order of the source; then one store for each memref argument
// that is written and for each tensor that is returned.
bool tl_find_effects(tl_evaluator *evaluator, MlirOperation entry, tl_effects *effects);

// Fails if a slice, an element or a structured operation provably does not fit its operands.
bool tl_check_extents(const tl_site *site);

// Fails if a load may see an earlier store. Otherwise drops the loads, and joins stores to the
// same addresses.
bool tl_order_effects(tl_evaluator *evaluator, tl_effects *effects);

#endif
