#include "plan/verdict.h"

#include "mapping/limits.h"
#include "support/integer.h"
#include "support/text.h"

#include <math.h>

static double idle_cycles(const tl_estimate *estimate) {
  return estimate->cycles - estimate->compute_cycles;
}

static const char *explain_compute(tl_arena *arena, const tl_trial *loser, const tl_trial *winner) {
  const tl_estimate *lost = &loser->estimate, *won = &winner->estimate;
  double growth = log(lost->compute_cycles / won->compute_cycles);
  double by_cores = log((double)winner->core_count / loser->core_count);
  double by_padding = won->tile_products ? log(lost->tile_products / won->tile_products) : 0;
  if (by_cores > growth / 2 && by_cores >= by_padding)
    return tl_format(arena, "uses %d cores, not %d", loser->core_count, winner->core_count);
  if (by_padding > growth / 2)
    return tl_format(arena, "padding adds %.1f%% to its products", 100 * expm1(by_padding));
  return tl_format(arena, "its blocks take %.1f%% longer to compute", 100 * expm1(growth));
}

const char *tl_explain_loss(tl_arena *arena, const tl_machine *machine, const tl_trial *loser,
                            const tl_trial *winner) {
  const tl_estimate *lost = &loser->estimate, *won = &winner->estimate;
  double delay = lost->cycles - won->cycles, traffic = lost->offchip_bytes / won->offchip_bytes;
  if (delay <= 0)
    return traffic > 1                                ? "as fast, with more off-chip traffic"
           : loser->local_bytes > winner->local_bytes ? "as fast, with more local memory"
                                                      : "as fast, and no simpler";
  if (lost->bottleneck == TL_BUSY_COMPUTE && lost->compute_cycles - won->compute_cycles > delay / 2)
    return explain_compute(arena, loser, winner);
  if (lost->bottleneck == TL_BUSY_OFFCHIP && traffic > 1.005)
    return tl_format(arena, "moves %.2f times the off-chip bytes", traffic);
  double waits_us = tl_cycles_to_us(machine, fmin(idle_cycles(lost) - idle_cycles(won), delay));
  if (waits_us <= 0)
    return explain_compute(arena, loser, winner);
  return tl_format(arena, "compute waits %.2g us longer for %s", waits_us,
                   lost->bottleneck == TL_BUSY_COMPUTE
                       ? "transfers that nothing hides"
                       : tl_resource_name(machine, lost->bottleneck));
}

// One pinned number of a plan, which needs less memory as it falls.
typedef struct {
  const char *key, *name;
  int32_t *block;
  uint8_t *count;
  int pinned, least, step;
} dial;
typedef TL_LIST(dial) dials;

static int reading_of(const dial *dial) {
  return dial->block ? *dial->block : *dial->count;
}

static void turn(const dial *dial, int value) {
  if (dial->block)
    *dial->block = value;
  else
    *dial->count = value;
}

static bool fits(tl_trials *trials, const tl_plan *plan) {
  tl_trial trial = tl_evaluate_plan(trials, plan);
  return tl_trial_fits(&trial);
}

// Bisects for the largest value, up to the pinned one, at which a plan that fits still does.
static void raise_dial(tl_trials *trials, const tl_plan *plan, const dial *dial) {
  int low = reading_of(dial), high = dial->pinned + dial->step;
  while (high - low > dial->step) {
    int middle = low + (high - low) / dial->step / 2 * dial->step;
    turn(dial, middle);
    *(fits(trials, plan) ? &low : &high) = middle;
  }
  turn(dial, low);
}

static void advise(tl_text *advice, const char *joint, const dial *dial) {
  tl_text_print(advice, "%s%s=%s:%d", advice->length ? joint : "; the nearest that fits is ",
                dial->key, dial->name, reading_of(dial));
}

static void suggest_each(tl_trials *trials, const tl_plan *plan, dials all, tl_text *advice) {
  TL_EACH (dial, all) {
    turn(dial, dial->least);
    if (dial->least < dial->pinned && fits(trials, plan)) {
      raise_dial(trials, plan, dial);
      advise(advice, ", or ", dial);
    }
    turn(dial, dial->pinned);
  }
}

// Halving them all in step keeps their proportions.
static void suggest_together(tl_trials *trials, const tl_plan *plan, dials all, tl_text *advice) {
  while (!fits(trials, plan)) {
    bool has_fallen = false;
    TL_EACH (dial, all) {
      has_fallen |= reading_of(dial) > dial->least;
      turn(dial, tl_max(reading_of(dial) / dial->step / 2 * dial->step, dial->least));
    }
    if (!has_fallen)
      return;
  }
  TL_EACH (dial, all) {
    raise_dial(trials, plan, dial);
    if (reading_of(dial) < dial->pinned)
      advise(advice, " ", dial);
  }
}

static const char *nearest_pins(tl_arena *arena, tl_trials *trials) {
  const tl_analysis *analysis = trials->problem->analysis;
  const tl_plan *mask = &trials->terms->pins.mask;
  tl_plan plan = trials->best->plan;
  dials all = {0};
  int tile = analysis->tile_size;
  TL_EACH_AXIS (axis, tl_plan_tile_axes(trials->problem, &plan))
    if (mask->block[axis])
      TL_APPEND(arena, all,
                (dial){"block", analysis->program->axes.items[axis].name, &plan.block[axis], NULL,
                       plan.block[axis], tile, tile});
  for (int i = 0; i < analysis->accesses.count; i++) {
    const char *name = analysis->accesses.items[i].name;
    tl_route_choice *route = &plan.routes[i];
    if (mask->routes[i].depth)
      TL_APPEND(arena, all, (dial){"depth", name, NULL, &route->depth, route->depth, 1, 1});
    if (mask->routes[i].keep)
      TL_APPEND(arena, all, (dial){"keep", name, NULL, &route->keep, route->keep, 0, 1});
  }
  tl_text advice = {arena};
  suggest_each(trials, &plan, all, &advice);
  if (!advice.length)
    suggest_together(trials, &plan, all, &advice);
  return tl_text_string(&advice);
}

bool tl_explain_failure(tl_job *job, tl_trials *trials, bool is_given) {
  const tl_plan *smallest = &trials->best->plan;
  const tl_schedule *schedule;
  tl_expand_checked(job, trials->problem, smallest, &schedule);
  const char *lead = is_given ? ""
                              : tl_format(job->arena, "no plan fits; with the smallest (%s), ",
                                          tl_spell_plan(job->arena, trials->problem, smallest));
  TL_EACH (diagnostic, job->diagnostics)
    if (diagnostic->severity == TL_ERROR)
      diagnostic->message = tl_format(job->arena, "%s%s%s", lead, diagnostic->message,
                                      nearest_pins(job->arena, trials));
  return false;
}

void tl_remark_on_idle_pins(tl_job *job, const tl_trials *trials) {
  const tl_analysis *analysis = trials->problem->analysis;
  tl_plan asked = trials->best->plan;
  tl_apply_pins(&trials->terms->pins, &asked);
  for (int i = 0; i < analysis->accesses.count; i++) {
    const tl_access *access = &analysis->accesses.items[i];
    const tl_route_choice *pinned = &asked.routes[i], *chosen = &trials->best->plan.routes[i];
    int unused = pinned->share & ~chosen->share;
    if (!chosen->share && (pinned->share || pinned->relay || pinned->reading))
      TL_REMARK(
          job, access->location,
          "no cores share '%s' in the best plan, so its pins have no effect; pin `share`, and "
          "`cores` so that neighbours need the same block of it",
          access->name);
    else if (unused)
      TL_REMARK(
          job, access->location,
          "no cores share '%s' along %s in the best plan, though it is pinned so; pin `cores` "
          "so that neighbours there need the same block of it",
          access->name, trials->problem->machine->dimensions[__builtin_ctz(unused)].name);
    else if (pinned->relay != chosen->relay)
      TL_REMARK(job, access->location,
                "the best plan shares '%s' along one dimension, so a staged relay is one multicast",
                access->name);
  }
}
