#include "analysis/sampling.h"

#include <math.h>

enum { SAMPLES = 2048 };

bool tl_sampler_make(tl_arena *arena, const tl_program *program, const tl_node *predicate,
                     tl_sampler *sampler) {
  *sampler = (tl_sampler){program, predicate, tl_nodes_below(arena, &predicate, 1),
                          TL_NEW_ARRAY(arena, int64_t, predicate->id + 1)};
  TL_EACH (item, sampler->nodes) {
    const tl_node *node = *item;
    if (node->reduced || tl_dtype_is_float(node->type) || node->kind >= TL_NODE_STATE ||
        (node->kind == TL_NODE_LOAD && !program->storages.items[node->storage].expected))
      return false;
  }
  return true;
}

static int64_t loaded_value(const tl_sampler *sampler, const tl_node *load) {
  const tl_storage *storage = &sampler->program->storages.items[load->storage];
  int64_t offset = sampler->values[load->inputs[TL_OFFSET]->id];
  bool is_live = sampler->values[load->inputs[TL_PREDICATE]->id];
  return is_live && offset >= 0 && offset < storage->elements
             ? storage->expected[offset]
             : sampler->values[load->inputs[TL_FILL]->id];
}

static int64_t value_at(const tl_sampler *sampler, const tl_node *node, const int64_t *point) {
  const tl_node **inputs = node->inputs;
  const int64_t *values = sampler->values;
  if (node->kind == TL_NODE_AXIS)
    return point[node->axis];
  if (node->kind == TL_NODE_LOAD)
    return loaded_value(sampler, node);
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

bool tl_holds_at(const tl_sampler *sampler, const int64_t *point) {
  TL_EACH (node, sampler->nodes)
    sampler->values[(*node)->id] = value_at(sampler, *node, point);
  return sampler->values[sampler->predicate->id];
}

double tl_live_share(const tl_sampler *sampler) {
  // Steps of the square roots of primes never fall into step with each other.
  static const int primes[TL_MAX_AXES] = {2,  3,  5,  7,   11,  13,  17,  19,  23,  29, 31,
                                          37, 41, 43, 47,  53,  59,  61,  67,  71,  73, 79,
                                          83, 89, 97, 101, 103, 107, 109, 113, 127, 131};
  int samples = sampler->predicate->axes ? SAMPLES : 1, live = 0;
  int64_t point[TL_MAX_AXES];
  for (int sample = 0; sample < samples; sample++) {
    TL_EACH_AXIS (axis, sampler->predicate->axes)
      point[axis] =
          fmod((sample + 0.5) * sqrt(primes[axis]), 1) * sampler->program->axes.items[axis].extent;
    live += tl_holds_at(sampler, point);
  }
  return (double)live / samples;
}
