#include "analysis/visibility.h"

#include "analysis/sampling.h"

#include <math.h>

// The truth value that a node's input is a constant outside of; NULL if there is none.
static const tl_node *mask_of(const tl_node *node, int input, bool *is_inverted) {
  const tl_node *truth = tl_uncast(node->inputs[input]);
  *is_inverted = false;
  if (tl_node_is_map(node, TL_FN_SELECT) && input == 0 && !tl_node_is_constant(node->inputs[2])) {
    *is_inverted = true;
    return tl_node_is_constant(node->inputs[1]) ? truth : NULL;
  }
  return truth->type == TL_I1 ? truth : NULL;
}

// Whether some value that varies as the mask does is made from both.
static bool meet(tl_arena *arena, const tl_program *program, const tl_node *masked,
                 const tl_node *contraction, tl_axes mask) {
  const bool *after_mask = tl_dependents_of(arena, program, masked);
  const bool *after_product = tl_dependents_of(arena, program, contraction);
  TL_EACH (node, program->nodes)
    if (after_mask[(*node)->id] && after_product[(*node)->id] &&
        !(mask & ~((*node)->axes | (*node)->reduced)))
      return true;
  return false;
}

double tl_visible_share(tl_arena *arena, const tl_analysis *analysis, const tl_node *contraction) {
  const tl_program *program = analysis->program;
  tl_axes axes = contraction->axes | contraction->reduced;
  double share = 1;
  TL_EACH (node, program->nodes)
    for (int i = 0; analysis->values[(*node)->id].origin == TL_COMPUTED && i < (*node)->input_count;
         i++) {
      bool is_inverted;
      const tl_node *mask = mask_of(*node, i, &is_inverted);
      tl_sampler sampler;
      if (!mask || mask->axes & ~axes || !meet(arena, program, *node, contraction, mask->axes) ||
          !tl_sampler_make(arena, program, mask, &sampler))
        continue;
      double live = tl_live_share(&sampler);
      share = fmin(share, is_inverted ? 1 - live : live);
    }
  return share;
}
