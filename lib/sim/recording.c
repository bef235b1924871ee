#include "sim/recording.h"

#include <math.h>

const char *const tl_activity_kind_names[TL_ACTIVITY_KINDS] = {"matrix", "vector", "transfer",
                                                               "other", "waiting"};

int tl_recorded_periods(const tl_recording *recording) {
  return (int)fmin(ceil(recording->cycles / recording->period_cycles), TL_LOAD_PERIODS);
}

double tl_load_share(const tl_recording *recording, const tl_load *load, int period) {
  double length = recording->period_cycles;
  if (!load->period_cycles)
    return 0;
  return fmin(load->period_cycles[period] / fmin(length, recording->cycles - period * length), 1);
}
