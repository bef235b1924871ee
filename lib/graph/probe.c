#include "graph/probe.h"

#include "cost/model.h"
#include "mapping/limits.h"
#include "mapping/local_homes.h"
#include "mapping/nearness.h"
#include "mapping/spelling.h"

#include <math.h>
#include <string.h>

typedef TL_LIST(tl_probed) answers;

struct tl_probe {
  tl_job *job;
  tl_problem problem;
  tl_model *model;
  const tl_tiling *tiling;
  TL_LIST(tl_plan) plans;
  tl_table known; // by homes and band
};

void tl_make_probe(tl_job *job, const tl_sequence *sequence, tl_sequence_kernel *kernel) {
  tl_program *program = tl_kernel_program(job->arena, sequence, kernel);
  tl_stages stages;
  if (!program ||
      !tl_divide_with_layouts(job, program, sequence->partition.setting,
                              tl_kernel_layouts(job->arena, kernel), &stages) ||
      stages.count > 1)
    return;
  struct tl_probe *probe = TL_NEW(job->arena, struct tl_probe);
  *probe = (struct tl_probe){job, stages.items->problem, .known = {job->arena}};
  TL_EACH (best, kernel->estimate->plans) {
    tl_plan plan = *best;
    tl_axes axes = tl_plan_tile_axes(&probe->problem, &plan);
    if (!probe->tiling)
      probe->tiling = tl_make_tiling(job->arena, probe->problem.analysis, axes);
    // Shards start at the first core.
    memset(plan.origin, 0, sizeof plan.origin);
    if (axes == probe->tiling->axes)
      TL_APPEND(job->arena, probe->plans, plan);
  }
  probe->model = tl_model_create(job->arena, &probe->problem);
  kernel->probe = probe->plans.count ? probe : NULL;
}

static void try_plan(struct tl_probe *probe, tl_arena *scratch, tl_plan plan, answers *found) {
  tl_arena *arena = probe->job->arena;
  const tl_analysis *analysis = probe->problem.analysis;
  for (int i = 0; i < analysis->accesses.count; i++)
    plan.routes[i].is_near &=
        !tl_obstacle_to_nearness(&probe->problem, &analysis->accesses.items[i]);
  const tl_schedule *schedule = tl_expand_plan(scratch, &probe->problem, probe->tiling, &plan);
  if (!tl_check_schedule(NULL, schedule))
    return;
  tl_estimate estimate = tl_estimate_schedule(probe->model, schedule);
  TL_APPEND(arena, *found,
            (tl_probed){tl_cycles_to_us(probe->problem.machine, estimate.cycles),
                        llround(estimate.offchip_bytes),
                        schedule->local_bytes - tl_resident_bytes(schedule),
                        {schedule->cores[0], schedule->cores[1]},
                        memcpy(TL_NEW(arena, tl_plan), &plan, sizeof plan)});
}

static tl_plan transposed(tl_plan plan) {
  tl_plan other = plan;
  memcpy(other.spreads[0], plan.spreads[1], sizeof plan.spreads[0]);
  memcpy(other.spreads[1], plan.spreads[0], sizeof plan.spreads[0]);
  for (int i = 0; i < TL_MAX_ACCESSES; i++)
    other.routes[i].share = (plan.routes[i].share & 1) << 1 | (plan.routes[i].share >> 1 & 1);
  return other;
}

// Takes cores from the axis that has most of them, until the plan fits along the dimension.
static tl_plan narrowed(tl_plan plan, int dimension, int cores) {
  while (tl_plan_dimension_cores(&plan, dimension) > cores) {
    tl_spread *spreads = plan.spreads[dimension], *widest = spreads;
    for (int i = 1; i < TL_MAX_SPREADS; i++)
      widest = spreads[i].cores > widest->cores ? &spreads[i] : widest;
    widest->cores--;
  }
  return plan;
}

static answers *try_plans(struct tl_probe *probe, int band) {
  answers *found = TL_NEW(probe->job->arena, answers);
  tl_arena *scratch = tl_arena_create();
  int width = probe->problem.machine->dimensions[0].size;
  TL_EACH (plan, probe->plans) {
    try_plan(probe, scratch, band ? narrowed(*plan, 1, band) : *plan, found);
    if (band)
      try_plan(probe, scratch, narrowed(narrowed(transposed(*plan), 1, band), 0, width), found);
  }
  tl_arena_destroy(scratch);
  return found;
}

tl_probed tl_probe_kernel(const tl_sequence_kernel *kernel, int64_t room_bytes) {
  struct tl_probe *probe = kernel->probe;
  tl_probed best = {INFINITY};
  if (!probe)
    return kernel->estimate->local_bytes > room_bytes
               ? best
               : (tl_probed){kernel->estimate->model_us, 0, kernel->estimate->local_bytes};
  tl_storage *storages = probe->problem.analysis->program->storages.items;
  tl_local_home key[1 + kernel->outline.storages.count];
  key[0] = (tl_local_home){.cores = {kernel->band}};
  for (int i = 0; i < kernel->outline.storages.count; i++)
    key[1 + i] = storages[i].local = tl_leader_of(kernel->tensors[i])->local;
  void **known = tl_table_slot(&probe->known, key, sizeof key);
  *known = *known ? *known : try_plans(probe, kernel->band);
  TL_EACH (answer, *(answers *)*known)
    if (answer->buffer_bytes <= room_bytes && answer->model_us < best.model_us)
      best = *answer;
  return best;
}

const char *tl_pin_cores(tl_arena *arena, const tl_sequence_kernel *kernel, const tl_plan *plan) {
  const char *cores = strstr(tl_spell_plan(arena, &kernel->probe->problem, plan), "cores=");
  return tl_copy_string(arena, cores, strcspn(cores, " "));
}
