// Helpers, such as SparseCores. They run beside the core, on a clock of their own.
#include "sim/tpu/chip.h"

void tl_tpu_hand_over(tl_tpu_core *core, int32_t mover) {
  const tl_machine *machine = core->slice->machine;
  if (mover < 0 || mover > machine->helper_count)
    tl_tpu_violation(core, "hands over to mover %d, which %s lacks", mover, machine->name);
  core->mover = mover;
  if (!mover)
    return;
  core->clock += machine->scalar.queue_cycles;
  tl_tpu_catch_up(core);
  core->helper_clock = tl_later(core->helper_clock, core->clock);
}

void tl_tpu_spend(tl_tpu_core *core, double cycles) {
  if (core->mover)
    core->helper_clock += cycles / core->slice->machine->movers[core->mover].workers;
  else
    core->clock += cycles;
}

double tl_tpu_issue(tl_tpu_core *core) {
  const tl_mover *mover = &core->slice->machine->movers[core->mover];
  tl_tpu_spend(core, mover->issue_cycles);
  tl_tpu_catch_up(core);
  return core->mover ? tl_later(core->helper_clock, core->clock) + mover->latency_cycles
                     : core->clock;
}
