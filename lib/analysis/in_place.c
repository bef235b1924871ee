// A store starts after the compute step that makes its value, and so after every load that an
// earlier step has consumed. Stores in place come last for that reason.
#include "analysis/in_place.h"

#include "ir/points.h"

static tl_store elements_of(const tl_node *load) {
  return (tl_store){load->storage, load->inputs[TL_OFFSET], load->inputs[TL_PREDICATE]};
}

// A block is loaded once a wave if it varies with parallel axes alone. Otherwise it is loaded again
// in each loop that needs it, and the store's own loop must be the last of them.
static bool is_consumed_first(tl_arena *arena, const tl_analysis *analysis, const tl_node *load,
                              const tl_access *store) {
  const bool *depends = tl_dependents_of(arena, analysis->program, load);
  bool is_used_before = false, is_used_after = false;
  TL_EACH (other, analysis->accesses)
    if (other->value && depends[other->value->id])
      *(other <= store ? &is_used_before : &is_used_after) = true;
  if (!(load->axes & ~analysis->parallel))
    return is_used_before;
  TL_EACH (node, analysis->program->nodes)
    if (depends[(*node)->id] && (*node)->reduced &&
        (*node)->axes & load->axes & ~analysis->parallel)
      return false;
  return !is_used_after && !analysis->sequential;
}

static bool may_overtake(tl_arena *arena, const tl_analysis *analysis, const tl_access *access,
                         const tl_node *load) {
  tl_program *program = analysis->program;
  tl_store read = elements_of(load), written = {access->storage, access->offset, access->predicate};
  if (read.offset != written.offset)
    return !tl_are_apart(program, &read, &written, 0);
  return analysis->storages[load->storage].steers ||
         !tl_meet_point_for_point(program, &read, &written) ||
         !is_consumed_first(arena, analysis, load, access);
}

const tl_node *tl_find_overtaken_load(tl_arena *arena, const tl_analysis *analysis) {
  tl_nodes nodes = tl_nodes_of_stores(analysis->program);
  TL_EACH (access, analysis->accesses) {
    if (access->load || !analysis->storages[access->storage].read)
      continue;
    TL_EACH (node, nodes)
      if ((*node)->kind == TL_NODE_LOAD && (*node)->storage == access->storage &&
          may_overtake(arena, analysis, access, *node))
        return *node;
  }
  return NULL;
}
