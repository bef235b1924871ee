#include "cost/bound.h"

#include "ir/node.h"
#include "mapping/schedule.h"

#include <math.h>

enum { SAMPLES = 2048 };

static double points_of(const tl_program *program, tl_axes axes) {
  double points = 1;
  TL_EACH_AXIS (axis, axes)
    points *= program->axes.items[axis].extent;
  return points;
}

static int64_t value_at(const tl_node *node, const int64_t *values, const int64_t *point) {
  const tl_node **inputs = node->inputs;
  if (node->kind == TL_NODE_AXIS)
    return point[node->axis];
  if (node->kind != TL_NODE_MAP) {
    uint64_t sum = node->integer;
    for (int i = 0; i < node->input_count; i++)
      sum += (uint64_t)node->coefficients[i] * values[inputs[i]->id];
    return sum;
  }
  int64_t first = values[inputs[0]->id], last = values[inputs[node->input_count - 1]->id];
  if (node->function == TL_FN_SELECT)
    return first ? values[inputs[1]->id] : last;
  if (node->function == TL_FN_CAST)
    return first;
  if (node->function == TL_FN_NOT && node->type == TL_I1)
    return !first;
  return tl_apply_to_integers(node->function, first, last);
}

// The share of points where a predicate holds, from an evenly spread sample. A predicate that
// depends on data may hold nowhere.
static double live_share(tl_arena *arena, const tl_program *program, const tl_node *predicate) {
  if (tl_node_is_constant(predicate))
    return predicate->integer;
  tl_nodes nodes = tl_nodes_below(arena, &predicate, 1);
  TL_EACH (node, nodes)
    if ((*node)->kind == TL_NODE_LOAD || (*node)->reduced || tl_dtype_is_float((*node)->type))
      return 0;
  // Steps of the square roots of primes never fall into step with each other.
  static const int primes[TL_MAX_AXES] = {2,  3,  5,  7,   11,  13,  17,  19,  23,  29, 31,
                                          37, 41, 43, 47,  53,  59,  61,  67,  71,  73, 79,
                                          83, 89, 97, 101, 103, 107, 109, 113, 127, 131};
  int64_t *values = TL_NEW_ARRAY(arena, int64_t, predicate->id + 1), point[TL_MAX_AXES], live = 0;
  for (int sample = 0; sample < SAMPLES; sample++) {
    TL_EACH_AXIS (axis, predicate->axes)
      point[axis] = fmod((sample + 0.5) * sqrt(primes[axis]), 1) * program->axes.items[axis].extent;
    TL_EACH (node, nodes)
      values[(*node)->id] = value_at(*node, values, point);
    live += values[predicate->id];
  }
  return (double)live / SAMPLES;
}

// Accesses may overlap, so a storage is needed at most once in each direction.
static double needed_bytes(const tl_problem *problem) {
  const tl_program *program = problem->analysis->program;
  tl_arena *arena = tl_arena_create();
  double (*touched)[2] = tl_arena_allocate(arena, program->storages.count, sizeof *touched);
  TL_EACH (access, problem->analysis->accesses)
    touched[access->storage][!access->load] +=
        points_of(program, access->offset->axes) * live_share(arena, program, access->predicate);
  double bytes = 0;
  for (int i = 0; i < program->storages.count; i++) {
    double elements = program->storages.items[i].elements;
    bytes += tl_dtype_bytes(tl_storage_format(problem, i),
                            fmin(touched[i][0], elements) + fmin(touched[i][1], elements));
  }
  tl_arena_destroy(arena);
  return bytes;
}

tl_bound tl_bound_of(const tl_problem *problem) {
  const tl_analysis *analysis = problem->analysis;
  const tl_machine *machine = problem->machine;
  double products = 0;
  TL_EACH (item, analysis->program->nodes)
    if ((*item)->kind == TL_NODE_CONTRACT && analysis->values[(*item)->id].origin == TL_COMPUTED)
      products += points_of(analysis->program, (*item)->axes | (*item)->reduced);
  products /= pow(analysis->tile_size, 3);
  tl_bound bound = {
      .tile_products = products,
      .matrix_cycles = products * machine->matrix.product_cycles[problem->precision.fidelity] /
                       machine->core_count,
      .offchip_cycles = needed_bytes(problem) /
                        (machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle),
  };
  bound.cycles = fmax(bound.matrix_cycles, bound.offchip_cycles);
  return bound;
}
