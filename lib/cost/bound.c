#include "cost/bound.h"

#include "analysis/combiner.h"
#include "analysis/sampling.h"
#include "analysis/visibility.h"
#include "mapping/local_homes.h"

#include <math.h>

// A predicate that depends on unknown data may hold nowhere.
static double live_share(tl_arena *arena, const tl_program *program, const tl_node *predicate) {
  tl_sampler sampler;
  return tl_sampler_make(arena, program, predicate, &sampler) ? tl_live_share(&sampler) : 0;
}

// No product is needed in a step that changes no state, or on a tile that a mask hides.
static double needed_products(const tl_analysis *analysis) {
  const tl_program *program = analysis->program;
  tl_arena *arena = tl_arena_create();
  double products = 0;
  TL_EACH (item, program->nodes) {
    if ((*item)->kind != TL_NODE_CONTRACT || analysis->values[(*item)->id].origin != TL_COMPUTED)
      continue;
    double share = tl_visible_share(arena, analysis, *item);
    TL_EACH (carry, program->carries)
      if (tl_gate_of(*carry) && (*item)->axes & tl_axis_bit(carry->state->axis))
        share = fmin(share, live_share(arena, program, tl_gate_of(*carry)));
    products += share * tl_point_count(program, (*item)->axes | (*item)->reduced);
  }
  tl_arena_destroy(arena);
  return products / pow(analysis->tile_size, 3);
}

// Accesses may overlap, so a storage is needed at most once in each direction.
static double needed_bytes(const tl_problem *problem) {
  const tl_program *program = problem->analysis->program;
  tl_arena *arena = tl_arena_create();
  double (*touched)[2] = tl_arena_allocate(arena, program->storages.count, sizeof *touched);
  TL_EACH (access, problem->analysis->accesses)
    touched[access->storage][!access->load] += tl_point_count(program, access->offset->axes) *
                                               live_share(arena, program, access->predicate);
  double bytes = 0;
  for (int i = 0; i < program->storages.count; i++) {
    double elements = tl_is_local(problem, i) ? 0 : program->storages.items[i].elements;
    bytes += tl_dtype_bytes(tl_storage_format(problem, i),
                            fmin(touched[i][0], elements) + fmin(touched[i][1], elements));
  }
  tl_arena_destroy(arena);
  return bytes;
}

tl_bound tl_bound_of(const tl_problem *problem) {
  const tl_machine *machine = problem->machine;
  double products = needed_products(problem->analysis);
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
