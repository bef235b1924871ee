// More requests in flight hide latency only while the banks have time to spare. Otherwise they
// lengthen the queues, in which the far cores then fall behind; so large reads go in bursts.
#include "cost/overlap.h"

#include "cost/steps.h"
#include "mapping/timing.h"

#define BUSIEST_BANKS 0.5
#define LEAST_GAIN 0.02
#define MOST_OTHER_TRAFFIC 0.05

static bool spares_banks(const tl_machine *machine, const tl_estimate *estimate) {
  double peak = machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle;
  return estimate->offchip_bytes / peak <= BUSIEST_BANKS * estimate->cycles;
}

// Adds a loop's off-chip bytes to those of the other transfers, or to those of the paced ones.
static void add_traffic(tl_model *model, const tl_schedule *schedule, const tl_loop *loop,
                        double bytes[2]) {
  for (const tl_step *step = loop->first; step; step = step->next)
    if (step->kind == TL_STEP_LOOP)
      add_traffic(model, schedule, step->loop, bytes);
    else if (step->stream)
      bytes[step->stream->timing == TL_TIMING_PACED] +=
          loop->total_trips * tl_transfer_cost(model, schedule, step, loop).offchip_bytes;
}

static bool has_unshared_near_load(const tl_schedule *schedule) {
  const tl_analysis *analysis = schedule->problem->analysis;
  bool found = false;
  for (int i = 0; i < analysis->accesses.count; i++)
    found |= analysis->accesses.items[i].load && schedule->plan->routes[i].is_near &&
             !schedule->plan->routes[i].share;
  return found;
}

// Reads that hold back beside other traffic only give their place to it. But requests that wait
// for one near bank block those for the others, so such reads always hold back.
static void pace_reads(tl_model *model, const tl_schedule *schedule) {
  double bytes[2] = {0};
  tl_retime(schedule, TL_TIMING_WHOLE, TL_TIMING_PACED);
  add_traffic(model, schedule, &schedule->root, bytes);
  if (bytes[0] > MOST_OTHER_TRAFFIC * bytes[1] && !has_unshared_near_load(schedule))
    tl_retime(schedule, TL_TIMING_PACED, TL_TIMING_WHOLE);
}

tl_estimate tl_overlap_movers(tl_model *model, const tl_schedule *schedule) {
  static const tl_timing offers[] = {TL_TIMING_JOINED, TL_TIMING_LATE};
  const tl_machine *machine = schedule->problem->machine;
  tl_estimate best = tl_estimate_schedule(model, schedule);
  if (machine->is_single_threaded || schedule->problem->is_unscheduled)
    return best;
  if (!spares_banks(machine, &best)) {
    pace_reads(model, schedule);
    return best;
  }
  for (int i = 0; i < TL_LENGTH(offers); i++) {
    tl_retime(schedule, TL_TIMING_WHOLE, offers[i]);
    tl_estimate tried = tl_estimate_schedule(model, schedule);
    if (tried.cycles < (1 - LEAST_GAIN) * best.cycles && spares_banks(machine, &tried))
      best = tried;
    else
      tl_retime(schedule, offers[i], TL_TIMING_WHOLE);
  }
  return best;
}
