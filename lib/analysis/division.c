#include "analysis/division.h"

#include "analysis/combiner.h"

static bool widen(tl_axes *needed_along, const tl_node *node, tl_axes axes) {
  bool grows = axes & ~needed_along[node->id];
  needed_along[node->id] |= axes;
  return grows;
}

// Needs flow back from the stores, and round each loop until they settle.
static const tl_axes *find_needs(tl_arena *arena, const tl_analysis *analysis) {
  const tl_program *program = analysis->program;
  tl_axes *needed_along = TL_NEW_ARRAY(arena, tl_axes, program->nodes.count);
  TL_EACH (store, program->stores)
    widen(needed_along, store->value, store->offset->axes);
  for (bool grows = true; grows;) {
    grows = false;
    for (int id = program->nodes.count - 1; id >= 0; id--) {
      const tl_node *node = program->nodes.items[id];
      for (int i = 0; i < node->input_count; i++)
        widen(needed_along, node->inputs[i], needed_along[id] | node->reduced);
    }
    TL_EACH (carry, program->carries)
      grows |= widen(needed_along, carry->next,
                     needed_along[carry->state->id] | tl_axis_bit(carry->state->axis));
  }
  return needed_along;
}

// The first core of a group could overwrite an element that the others have yet to read.
static tl_axes racing_axes(const tl_analysis *analysis) {
  tl_axes axes = 0;
  TL_EACH (access, analysis->accesses)
    if (access->load && analysis->storages[access->storage].written)
      axes |= analysis->needed_along[access->load->id] & ~access->offset->axes;
  return axes;
}

void tl_find_divisible_axes(tl_arena *arena, tl_analysis *analysis) {
  analysis->needed_along = find_needs(arena, analysis);
  tl_axes sums = analysis->reduced & ~analysis->sequential;
  analysis->divisible =
      (sums | tl_find_combiners(arena, analysis)) & ~analysis->unsplit & ~racing_axes(analysis);
}
