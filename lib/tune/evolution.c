// Measuring is dear, so each proposal is the most promising of a brood, by the forecast. In each
// era the chip's rates are fitted anew, and the planner's best plans for them join as immigrants:
// they reach places that no few mutations would.
#include "tune/evolution.h"

#include "tune/mutation.h"

#include <math.h>
#include <string.h>

enum { BROOD = 96, IMMIGRANTS = 24, FIRST_SEEDS = 4, SHORTEST_ERA = 5 };

// How many deviations of the forecast a novelty is given for free.
static const double optimism = 1.5;
// Each fit starts from random rates, so that eras try different explanations of the same times.
static const double prior_spread = 0.5;

static tl_individual *new_individual(tl_arena *arena, tl_species *species) {
  tl_individual *individual = TL_NEW(arena, tl_individual);
  *individual =
      (tl_individual){species, TL_NEW_ARRAY(arena, const tl_plan *, species->kernels.count)};
  return individual;
}

static tl_plan *copy_plan(tl_arena *arena, const tl_plan *plan) {
  return memcpy(TL_NEW(arena, tl_plan), plan, sizeof *plan);
}

static void spell(tl_arena *arena, tl_individual *individual) {
  tl_planned_kernels kernels = {0};
  for (int i = 0; i < individual->species->kernels.count; i++)
    TL_APPEND(arena, kernels, individual->species->kernels.items[i])->plan = *individual->plans[i];
  individual->setup = tl_spell_setup(arena, &kernels, individual->species->switches);
}

static void **mark_of(tl_evolution *e, tl_arena *arena, tl_individual *individual) {
  if (!individual->setup.positions)
    spell(arena, individual);
  const char *key =
      tl_format(arena, "%s %s", individual->setup.switches, individual->setup.positions);
  return tl_table_slot(&e->proposed, key, strlen(key));
}

void tl_evolution_add(tl_evolution *e, const tl_planned_kernels *kernels, const char *switches,
                      double model_us) {
  e->proposed.arena = e->arena;
  tl_species *species = NULL;
  TL_EACH (known, e->species)
    if (!strcmp((*known)->switches, switches))
      species = *known;
  if (!species)
    species =
        *TL_APPEND(e->arena, e->species, tl_species_create(e->arena, kernels, switches, model_us));
  tl_individual *individual = *TL_APPEND(e->arena, e->queued, new_individual(e->arena, species));
  for (int i = 0; i < kernels->count; i++)
    individual->plans[i] = copy_plan(e->arena, &kernels->items[i].plan);
}

//===--- Eras ---===//

// The Nth immigrant has each kernel's Nth best plan.
static void immigrate(tl_evolution *e, tl_species *species, int queued_count) {
  tl_individual *arrivals[IMMIGRANTS];
  for (int i = 0; i < IMMIGRANTS; i++)
    arrivals[i] = new_individual(e->arena, species);
  for (int kernel = 0; kernel < species->kernels.count; kernel++) {
    tl_plan *plans = TL_NEW_ARRAY(e->arena, tl_plan, IMMIGRANTS);
    int count = tl_rated_plans(&species->model, kernel, IMMIGRANTS, plans);
    for (int i = 0; i < IMMIGRANTS; i++)
      arrivals[i]->plans[kernel] = count ? &plans[i % count] : &species->kernels.items[kernel].plan;
  }
  for (int i = 0; i < IMMIGRANTS; i++) {
    spell(e->arena, arrivals[i]);
    tl_individuals *list = i < queued_count ? &e->queued : &e->immigrants;
    TL_APPEND(e->arena, *list, arrivals[i]);
  }
}

static void begin_era(tl_evolution *e) {
  e->next_era = e->told_count + SHORTEST_ERA + e->told_count / 4;
  if (!e->measured.count) {
    immigrate(e, e->species.items[0], FIRST_SEEDS);
    return;
  }
  tl_rates prior;
  for (int i = 0; i < TL_RATE_COUNT; i++)
    prior.slowness[i] = prior_spread * (2 * tl_draw_share(&e->random) - 1);
  tl_rates rates = tl_fit_rates(&e->measured, &prior);
  TL_EACH (species, e->species)
    tl_species_believe(*species, &rates);
  immigrate(e, e->measured.items[0]->species, 1);
}

//===--- Breeding ---===//

// Mostly one of the fastest few.
static const tl_individual *draw_parent(tl_evolution *e) {
  if (!e->measured.count || !tl_draw_below(&e->random, 6))
    return e->immigrants.items[tl_draw_below(&e->random, e->immigrants.count)];
  return e->measured.items[(int)(e->measured.count * pow(tl_draw_share(&e->random), 4))];
}

// In proportion to its time.
static int draw_kernel(tl_evolution *e, const tl_species *species) {
  int kernel = 0;
  double left = tl_draw_share(&e->random);
  while (kernel + 1 < species->kernels.count && left >= species->shares[kernel])
    left -= species->shares[kernel++];
  return kernel;
}

static tl_individual *breed(tl_evolution *e, tl_arena *scratch) {
  const tl_individual *parent = draw_parent(e), *other = draw_parent(e);
  tl_species *species = parent->species;
  tl_individual *child = new_individual(scratch, species);
  bool crosses = other->species == species && !tl_draw_below(&e->random, 4);
  for (int i = 0; i < species->kernels.count; i++)
    child->plans[i] = (crosses && tl_draw_below(&e->random, 2) ? other : parent)->plans[i];
  int kernel = draw_kernel(e, species);
  const tl_search_terms *terms = species->model.trials[kernel]->terms;
  tl_plan *plan = copy_plan(scratch, parent->plans[kernel]);
  if (crosses)
    tl_cross_plans(terms->problem, other->plans[kernel], &e->random, plan);
  else
    tl_mutate_plan(scratch, terms, &e->random, plan);
  tl_normalise_plan(terms, plan);
  child->plans[kernel] = plan;
  return child;
}

static tl_individual *keep(tl_evolution *e, const tl_individual *individual) {
  tl_individual *kept = new_individual(e->arena, individual->species);
  for (int i = 0; i < kept->species->kernels.count; i++)
    kept->plans[i] = copy_plan(e->arena, individual->plans[i]);
  return kept;
}

static tl_individual *most_promising(tl_evolution *e) {
  tl_arena *scratch = tl_arena_create();
  tl_forecast forecast = tl_forecast_create(scratch, &e->measured, &e->waiting);
  tl_individual *best = NULL;
  double least = INFINITY;
  for (int i = 0; i < e->immigrants.count + BROOD; i++) {
    tl_individual *each = i < e->immigrants.count ? e->immigrants.items[i] : breed(e, scratch);
    tl_guess guess = tl_forecast_time(&forecast, each);
    double hope = guess.value - optimism * guess.deviation;
    if (hope < least && tl_is_novel(scratch, &forecast, each) && !*mark_of(e, scratch, each))
      best = each, least = hope;
  }
  best = best ? keep(e, best) : NULL;
  tl_arena_destroy(scratch);
  return best;
}

static void remove_individual(tl_individuals *list, const tl_individual *individual) {
  int kept = 0;
  TL_EACH (each, *list)
    if (*each != individual)
      list->items[kept++] = *each;
  list->count = kept;
}

tl_individual *tl_evolution_propose(tl_evolution *e) {
  if (!e->queued.count && e->told_count >= e->next_era)
    begin_era(e);
  tl_individual *next = e->queued.count ? e->queued.items[0] : most_promising(e);
  if (!next)
    return NULL;
  remove_individual(&e->queued, next);
  void **mark = mark_of(e, e->arena, next);
  if (*mark)
    return tl_evolution_propose(e);
  return *mark = *TL_APPEND(e->arena, e->waiting, next);
}

void tl_evolution_tell(tl_evolution *e, tl_individual *individual, double time_us) {
  remove_individual(&e->waiting, individual);
  individual->time_us = time_us;
  e->told_count++;
  if (isinf(time_us))
    return;
  tl_individual **place = TL_APPEND(e->arena, e->measured, individual);
  for (; place > e->measured.items && place[-1]->time_us > time_us; place--)
    place[0] = place[-1];
  *place = individual;
}

void tl_evolution_release(tl_evolution *e) {
  TL_EACH (species, e->species)
    tl_rated_model_destroy(&(*species)->model);
}
