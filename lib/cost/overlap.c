// More requests in flight hide latency only while the banks have time to spare. Otherwise they
// lengthen the queues, in which the far cores then fall behind.
#include "cost/overlap.h"

#include "mapping/timing.h"

#define BUSIEST_BANKS 0.5
#define LEAST_GAIN 0.02

static bool spares_banks(const tl_machine *machine, const tl_estimate *estimate) {
  double peak = machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle;
  return estimate->offchip_bytes / peak <= BUSIEST_BANKS * estimate->cycles;
}

tl_estimate tl_overlap_movers(tl_model *model, const tl_schedule *schedule) {
  static const tl_timing offers[] = {TL_TIMING_JOINED, TL_TIMING_LATE};
  const tl_machine *machine = schedule->problem->machine;
  tl_estimate best = tl_estimate_schedule(model, schedule);
  if (machine->is_single_threaded || schedule->problem->is_unscheduled)
    return best;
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
