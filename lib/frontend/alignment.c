// Each store chooses its axes alone, so two that need one state hold it under different names.
// This only saves work: a state that stays under two names is carried twice.
#include "frontend/recurrence.h"

enum { MAX_RENAMINGS = 128 };

typedef struct {
  tl_evaluator *evaluator;
  tl_program *program;
  tl_axes stored; // by any store
  int budget;
} aligner;

// Gives whatever binds an axis inside a definition the first one of its kind that it may have.
static const tl_node *standard(aligner *align, const tl_node *node, bool is_inside) {
  tl_program *program = align->program;
  is_inside |= tl_role_of(node) == TL_ROLE_DEFINITION;
  const void **known =
      tl_memo_slot(align->evaluator, NULL, node, is_inside ? &align->stored : NULL, TL_SCALAR);
  if (*known || !node->input_count || program->is_too_large)
    return *known ? *known : node;
  tl_substitution renaming = {0};
  tl_axes reduced = is_inside ? 0 : node->reduced;
  TL_EACH_AXIS (axis, node->reduced & ~reduced) {
    tl_axis old = program->axes.items[axis];
    int first =
        tl_take_axis(program, old.extent, old.source_block, align->stored | node->axes | reduced);
    renaming.of[axis] = first == axis ? NULL : tl_node_axis(program, first);
    tl_node_suggest_name(tl_node_axis(program, first), tl_node_axis(program, axis)->name);
    reduced |= tl_axis_bit(first);
  }
  const tl_node **inputs = TL_NEW_ARRAY(program->arena, const tl_node *, node->input_count);
  for (int i = 0; i < node->input_count; i++)
    inputs[i] = standard(align, tl_substitute(program, node->inputs[i], &renaming), is_inside);
  program->here = node->location;
  const tl_node *result = tl_node_remake(program, node, inputs, reduced);
  tl_node_suggest_name(result, node->name);
  return *known = result;
}

// Looks for a way to pair the axes `from` with the axes `to` that makes `element` into `wanted`.
static bool find_renaming(aligner *align, const tl_node *element, const tl_node *wanted,
                          tl_axes from, tl_axes to, tl_substitution *renaming) {
  tl_program *program = align->program;
  if (!from)
    return !to && --align->budget >= 0 &&
           standard(align, tl_substitute(program, element, renaming), false) == wanted;
  int axis = __builtin_ctz(from);
  TL_EACH_AXIS (other, align->budget > 0 ? to : 0) {
    renaming->of[axis] = tl_node_axis(program, other);
    if (program->axes.items[other].extent == program->axes.items[axis].extent &&
        find_renaming(align, element, wanted, from & (from - 1), to & ~tl_axis_bit(other),
                      renaming))
      return true;
  }
  return false;
}

static void rename_store(aligner *align, tl_store *store, const tl_substitution *renaming) {
  const tl_node **parts[] = {&store->offset, &store->predicate, &store->value};
  for (int i = 0; i < TL_LENGTH(parts); i++)
    *parts[i] = standard(align, tl_substitute(align->program, *parts[i], renaming), false);
}

static bool adopt(aligner *align, tl_store *store, const tl_node *element, const tl_node *wanted) {
  tl_program *program = align->program;
  tl_substitution renaming = {0};
  tl_axes own = store->offset->axes, taken = own | wanted->axes;
  if (element == wanted)
    return true;
  if (element->integer != wanted->integer || element->axes & ~own ||
      tl_axes_count(element->axes) != tl_axes_count(wanted->axes) ||
      !find_renaming(align, element, wanted, element->axes, wanted->axes, &renaming))
    return false;
  TL_EACH_AXIS (axis, own & ~element->axes & wanted->axes) {
    tl_axis old = program->axes.items[axis];
    renaming.of[axis] =
        tl_node_axis(program, tl_take_axis(program, old.extent, old.source_block, taken));
    taken |= renaming.of[axis]->axes;
  }
  rename_store(align, store, &renaming);
  return true;
}

// Outermost first.
static tl_nodes elements_of(tl_arena *arena, const tl_store *store) {
  tl_nodes nodes = tl_nodes_below(arena, &store->value, 1), elements = {0};
  for (int i = nodes.count - 1; i >= 0; i--)
    if (tl_role_of(nodes.items[i]) == TL_ROLE_ELEMENT)
      TL_APPEND(arena, elements, nodes.items[i]);
  return elements;
}

static void align_store(aligner *align, tl_store *store, tl_nodes earlier) {
  tl_nodes own = elements_of(align->program->arena, store);
  align->budget = MAX_RENAMINGS;
  TL_EACH (element, own)
    TL_EACH (wanted, earlier)
      if (adopt(align, store, *element, *wanted))
        return;
}

void tl_align_recurrences(tl_evaluator *evaluator) {
  tl_program *program = evaluator->program;
  aligner align = {evaluator, program};
  tl_nodes earlier = {0};
  TL_EACH (store, program->stores)
    align.stored |= store->offset->axes;
  TL_EACH (store, program->stores) {
    rename_store(&align, store, &(tl_substitution){0});
    align_store(&align, store, earlier);
    tl_nodes own = elements_of(program->arena, store);
    TL_EACH (element, own)
      TL_APPEND(program->arena, earlier, *element);
  }
}
