#include "graph/estimate.h"

#include "cost/bound.h"
#include "mapping/limits.h"
#include "plan/ranking.h"
#include "support/integer.h"
#include "support/text.h"

#include <math.h>

enum { PLANS_KEPT = 3 };

static double bound_of_storage(tl_arena *arena, const tl_problem *whole, int storage) {
  tl_analysis analysis = *whole->analysis;
  tl_problem problem = *whole;
  problem.analysis = &analysis;
  analysis.accesses = (__typeof__(analysis.accesses)){0};
  TL_EACH (access, whole->analysis->accesses)
    if (access->storage == storage)
      TL_APPEND(arena, analysis.accesses, *access);
  return tl_cycles_to_us(problem.machine, tl_bound_of(&problem).offchip_cycles);
}

// A graph takes hundreds of searches, and only a grid of cores makes them long. A short loop with
// state is ruled by latencies, which the ranking of placements does not see.
static bool may_be_brief(const tl_problem *problem) {
  enum { SHORT_US = 20 };
  return !problem->machine->is_single_threaded &&
         (!problem->analysis->sequential ||
          tl_cycles_to_us(problem->machine, tl_bound_of(problem).cycles) > SHORT_US);
}

static bool add_stage(tl_job *job, tl_arena *lasting, const tl_problem *problem, int count,
                      tl_kernel_estimate *estimate) {
  const tl_analysis *analysis = problem->analysis;
  tl_ranking ranking;
  tl_plan_request request = {
      .top_count = PLANS_KEPT, .skips_proof = true, .is_brief = may_be_brief(problem)};
  if (!tl_check_problem(job, problem) || !tl_rank_plans(job, problem, &request, &ranking))
    return false;
  estimate->model_us += ranking.plans.items->model_us;
  estimate->local_bytes = tl_max(estimate->local_bytes, ranking.plans.items->local_peak_bytes);
  estimate->plans.count = 0;
  TL_EACH (ranked, ranking.plans) {
    tl_plan *plan = TL_APPEND(lasting, estimate->plans, (tl_plan){0});
    if (!tl_parse_plan(job, problem, ranked->spelling, plan))
      return false;
  }
  estimate->matrix_bound_us +=
      tl_cycles_to_us(problem->machine, tl_bound_of(problem).matrix_cycles);
  const tl_tiling *tiling =
      tl_make_tiling(job->arena, analysis, tl_plan_tile_axes(problem, estimate->plans.items));
  estimate->scratch_bytes = 0;
  for (int i = 0; i < analysis->program->storages.count; i++) {
    const tl_storage *storage = &analysis->program->storages.items[i];
    if (i >= count)
      estimate->scratch_bytes += tl_dtype_bytes(storage->type, storage->elements);
    else if (analysis->storages[i].read || analysis->storages[i].written)
      estimate->uses[i] =
          (tl_storage_use){tiling->views[i], fmax(estimate->uses[i].bound_us,
                                                  bound_of_storage(job->arena, problem, i))};
  }
  return true;
}

// Any other is the compiler's own, and will not be one kernel's to arrange.
static bool is_of_launch(const tl_partition *partition, const tl_storage *storage) {
  TL_EACH (given, partition->launch->storages)
    if (given == storage)
      return true;
  return false;
}

static tl_kernel_estimate *estimate_variant(const tl_partition *partition,
                                            const tl_outline *outline, tl_variant variant,
                                            const tl_agreed_layout *layouts) {
  tl_job *job = tl_job_create();
  tl_program *program = tl_compose(job->arena, partition, outline, variant);
  tl_kernel_estimate *estimate = TL_NEW(partition->job->arena, tl_kernel_estimate);
  int count = outline->storages.count;
  estimate->variant = variant;
  estimate->uses = TL_NEW_ARRAY(partition->job->arena, tl_storage_use, count);
  for (int i = 0; program && i < count; i++)
    program->storages.items[i].is_handed_on = !is_of_launch(partition, outline->storages.items[i]);
  tl_stages stages = {0};
  bool ok = program && tl_divide_with_layouts(job, program, partition->setting, layouts, &stages);
  TL_EACH (stage, stages)
    ok = ok && add_stage(job, partition->job->arena, &stage->problem, count, estimate);
  estimate->model_us = ok ? estimate->model_us : INFINITY;
  estimate->matrix_bound_us = variant.shifts_by_products ? 0 : estimate->matrix_bound_us;
  tl_job_destroy(job);
  return estimate;
}

static tl_kernel_estimate *faster(tl_kernel_estimate *a, tl_kernel_estimate *b) {
  return a->model_us <= b->model_us ? a : b;
}

// Shorter steps are tried only while they are faster.
static tl_kernel_estimate *estimate_online(const tl_partition *partition,
                                           const tl_outline *outline) {
  enum { LONGEST_STEP = 512, SHORTEST_STEP = 128 };
  tl_kernel_estimate *best = NULL;
  for (int64_t step = LONGEST_STEP; step >= SHORTEST_STEP; step /= 2) {
    tl_kernel_estimate *next =
        estimate_variant(partition, outline, (tl_variant){.online_step = step}, NULL);
    if (best && best->model_us < next->model_us)
      break;
    best = next;
  }
  return best;
}

const tl_kernel_estimate *tl_estimate_kernel(const tl_partition *partition,
                                             const tl_outline *outline) {
  void **known =
      tl_table_slot(partition->estimates, outline->key.items, outline->key.count * sizeof(int64_t));
  if (*known)
    return *known;
  tl_kernel_estimate *best =
      faster(estimate_variant(partition, outline, (tl_variant){0}, NULL),
             estimate_variant(partition, outline, (tl_variant){.in_pieces = true}, NULL));
  if (outline->heaviest->form->kind >= TL_FORM_REDUCTION)
    best = faster(best, estimate_variant(partition, outline, (tl_variant){.flattens = true}, NULL));
  bool contracts = outline->heaviest->form->kind == TL_FORM_CONTRACTION;
  tl_variant shifting = {.shifts_by_products = true};
  return *known = faster(best, contracts ? estimate_online(partition, outline)
                                         : estimate_variant(partition, outline, shifting, NULL));
}

const tl_kernel_estimate *tl_estimate_with(const tl_partition *partition, const tl_outline *outline,
                                           const tl_agreed_layout *layouts) {
  const tl_kernel_estimate *unlimited = tl_estimate_kernel(partition, outline);
  tl_text key = {partition->job->arena};
  bool is_met = true;
  tl_text_print(&key, "%p", (const void *)unlimited);
  for (int i = 0; i < outline->storages.count; i++) {
    tl_view view = layouts[i].view;
    is_met &= !layouts[i].is_agreed || !unlimited->uses[i].view.columns ||
              tl_same_view(view, unlimited->uses[i].view);
    tl_text_print(&key, " %d %d %lld %lld", layouts[i].is_agreed, view.tiled, (long long)view.rows,
                  (long long)view.columns);
  }
  if (is_met || isinf(unlimited->model_us))
    return unlimited;
  void **known = tl_table_slot(partition->estimates, key.data, key.length);
  if (*known)
    return *known;
  tl_kernel_estimate *best = estimate_variant(partition, outline, unlimited->variant, layouts);
  for (int i = 0; i < 2 && partition->homes[outline->root->id].is_patched; i++) {
    tl_variant variant = {.in_whole_tiles = true, .picks_rows = i};
    best = faster(best, estimate_variant(partition, outline, variant, layouts));
  }
  return *known = best;
}

const tl_kernel_estimate *tl_estimate_copy(const tl_partition *partition, const tl_outline *outline,
                                           tl_view view) {
  const int64_t key[] = {-1,
                         outline->storages.items[0]->type,
                         outline->storages.items[0]->store_as,
                         view.batches,
                         view.rows,
                         view.columns};
  const tl_agreed_layout layouts[] = {{true, view}, {true, view}};
  void **known = tl_table_slot(partition->estimates, key, sizeof key);
  if (!*known)
    *known = estimate_variant(partition, outline, (tl_variant){.copied = view}, layouts);
  return *known;
}
