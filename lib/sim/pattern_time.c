#include "sim/pattern.h"

#include "sim/fabric.h"
#include "support/statistics.h"

#include <assert.h>

typedef struct {
  tl_arena *arena;
  const tl_machine *machine;
  const double *unknown_cycles;
  tl_fabric *fabric;
  int running_count;
  TL_LIST(double) end_times;
  tl_whereabouts whereabouts;
  tl_engine engine;
} network_run;

typedef struct {
  tl_task task;
  network_run *run;
  const tl_pattern_threads *script;
  int core, rank; // among the cores that run the script
  double clock, pace_cycles;
  tl_tally under_way;
} thread;

typedef TL_LIST(int) core_list;

// With the first dimension fastest.
static core_list cores_in(const network_run *run, const tl_core_box *box, int except) {
  core_list cores = {0};
  int last = tl_core_at(run->machine, box->high);
  for (int core = tl_core_at(run->machine, box->low); core <= last; core++) {
    int at[TL_MAX_DIMENSIONS];
    bool is_inside = core != except;
    tl_core_coordinates(run->machine, core, at);
    for (int d = 0; d < run->machine->dimension_count; d++)
      is_inside &= at[d] >= box->low[d] && at[d] <= box->high[d];
    if (is_inside)
      TL_APPEND(run->arena, cores, core);
  }
  return cores;
}

static void issue(thread *t, const tl_pattern_step *step, const tl_path *path, bool linked) {
  const tl_mover *mover = &t->run->machine->movers[t->script->mover];
  t->clock += t->pace_cycles + (step->place == TL_AT_PAGES ? mover->address_cycles : 0);
  tl_fabric_issue(t->run->fabric, &t->clock, mover->issue_cycles,
                  &(tl_transfer){path, step->bytes, .completed = &t->under_way,
                                 .acknowledged = step->verb != TL_PATTERN_READ, .linked = linked});
}

static void exchange_with_banks(thread *t, const tl_pattern_step *step) {
  tl_fabric *fabric = t->run->fabric;
  int network = t->script->network, first = step->bank == TL_OWN_BANK ? t->rank : step->bank;
  for (int i = 0; i < step->count; i++) {
    int bank = (first + (step->place == TL_AT_PAGES ? i : 0)) % t->run->machine->offchip.bank_count;
    issue(t, step,
          step->verb == TL_PATTERN_READ ? tl_path_from_bank(fabric, network, bank, t->core)
                                        : tl_path_to_bank(fabric, network, t->core, bank),
          false);
  }
}

static void exchange_with_cores(thread *t, const tl_pattern_step *step) {
  tl_fabric *fabric = t->run->fabric;
  core_list others = cores_in(t->run, &step->cores, -1);
  TL_EACH (other, others) {
    const tl_path *path = step->verb == TL_PATTERN_READ
                              ? tl_path_from_core(fabric, t->script->network, *other, t->core)
                              : tl_path_to_core(fabric, t->script->network, t->core, *other);
    for (int i = 0; i < step->count; i++)
      issue(t, step, path, false);
  }
}

static void multicast(thread *t, const tl_pattern_step *step) {
  core_list others = cores_in(t->run, &step->cores, t->core);
  const tl_path *path =
      tl_multicast_path(t->run->fabric, t->script->network, t->core, others.items, others.count);
  for (int i = 0; i < step->count; i++)
    issue(t, step, path, step->verb == TL_PATTERN_LINKED && i + 1 < step->count);
}

static void pass_barrier(thread *t) {
  t->clock = tl_later(t->clock, tl_tally_await(&t->run->engine, &t->under_way)) +
             t->run->machine->scalar.word_cycles;
}

static double cycles_of(const thread *t, const tl_pattern_step *step) {
  return step->unknown < 0 ? step->count : t->run->unknown_cycles[step->unknown];
}

static void run_thread(tl_task *task) {
  thread *t = (thread *)task;
  TL_EACH (step, t->script->steps) {
    if (step->verb == TL_PATTERN_BARRIER)
      pass_barrier(t);
    else if (step->verb == TL_PATTERN_PACE)
      t->pace_cycles = cycles_of(t, step);
    else if (step->verb == TL_PATTERN_STAGGER)
      t->clock += t->rank * cycles_of(t, step);
    else if (step->verb >= TL_PATTERN_MULTICAST)
      multicast(t, step);
    else if (step->place == TL_AT_CORES)
      exchange_with_cores(t, step);
    else
      exchange_with_banks(t, step);
  }
  pass_barrier(t);
  TL_APPEND(t->run->arena, t->run->end_times, t->clock);
  t->run->running_count--;
}

static bool start_threads(network_run *run, const tl_pattern_threads *script) {
  core_list cores = cores_in(run, &script->cores, -1);
  for (int i = 0; i < cores.count; i++) {
    thread *t = TL_NEW(run->arena, thread);
    *t = (thread){.run = run, .script = script, .core = cores.items[i], .rank = i};
    if (!tl_task_start(&run->engine, &t->task, run_thread))
      return false;
    run->running_count++;
  }
  return true;
}

bool tl_transfer_pattern_time(tl_job *job, const tl_machine *machine,
                              const tl_transfer_pattern *pattern, const double *unknown_cycles,
                              double *cycles) {
  tl_arena *arena = tl_arena_create();
  network_run *run = TL_NEW(arena, network_run);
  run->arena = arena;
  run->machine = machine;
  run->unknown_cycles = unknown_cycles;
  run->engine.whereabouts = &run->whereabouts;
  run->fabric = tl_fabric_create(arena, machine, &run->engine);
  bool ok = true;
  TL_EACH (script, pattern->threads)
    ok = ok && start_threads(run, script);
  tl_engine_run(&run->engine);
  assert(run->running_count == 0); // the fabric cannot lock up
  *cycles =
      tl_quantile(run->end_times.items, run->end_times.count, pattern->takes_median ? 0.5 : 1);
  tl_arena_destroy(arena);
  return ok || TL_FAIL_RUN(job, TL_NOWHERE, "this computer has too little memory for the pattern");
}
