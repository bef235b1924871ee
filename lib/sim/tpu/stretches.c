// The time that statements take. The compiler packs a stretch of straight code into wide
// instructions, so that its units work side by side. A stretch ends at a DMA or a semaphore, and
// where a loop comes round.
#include "sim/tpu/chip.h"

void tl_tpu_end_stretch(tl_tpu_core *core) {
  // Its products follow each other through the arrays, so only the first weights load unhidden, and
  // the arrays fill and drain once.
  const tl_matrix_unit *matrix = &core->slice->machine->matrix;
  if (core->stretch.busy[TL_MATRIX] > 0)
    core->stretch.busy[TL_MATRIX] += matrix->weight_load_cycles + matrix->fill_cycles;
  static const char *const verbs[TL_UNIT_COUNT] = {"load", "multiply", "vector functions",
                                                   "cross lanes", "store"};
  double busiest = 0, second = 0;
  int leader = 0;
  for (int unit = 0; unit < TL_UNIT_COUNT; unit++) {
    double busy = core->stretch.busy[unit];
    second = tl_later(second, busy < busiest ? busy : busiest);
    leader = busy > busiest ? unit : leader;
    busiest = tl_later(busiest, busy);
    core->stretch.busy[unit] = 0;
  }
  core->stretch.sites.count = 0;
  tl_tpu_record(core, TL_OTHER_WORK, "scalar work", NULL);
  core->clock += busiest + matrix->exposed_share * second;
  tl_tpu_record(core, leader == TL_MATRIX ? TL_MATRIX_WORK : TL_VECTOR_WORK, verbs[leader], NULL);
}

void tl_tpu_end_statement(tl_tpu_core *core) {
  const char *site = core->slice->trial->whereabouts.site;
  bool comes_round = false;
  TL_EACH (earlier, core->stretch.sites)
    comes_round |= *earlier == site;
  if (comes_round)
    tl_tpu_end_stretch(core);
  TL_APPEND(core->slice->arena, core->stretch.sites, site);
  for (int unit = 0; unit < TL_UNIT_COUNT; unit++) {
    core->stretch.busy[unit] += core->busy[unit];
    core->busy[unit] = 0;
  }
}
