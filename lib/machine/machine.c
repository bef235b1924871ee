#include "machine/machine.h"

const char *const tl_fidelity_names[TL_FIDELITY_COUNT] = {"lofi", "hifi2", "hifi3", "hifi4"};

int tl_core_at(const tl_machine *machine, const int *coordinates) {
  int core = 0;
  for (int d = machine->dimension_count - 1; d >= 0; d--)
    core = core * machine->dimensions[d].size + coordinates[d];
  return core;
}

void tl_core_coordinates(const tl_machine *machine, int core, int *coordinates) {
  for (int d = 0; d < machine->dimension_count; d++) {
    coordinates[d] = core % machine->dimensions[d].size;
    core /= machine->dimensions[d].size;
  }
}

int tl_chip_of_core(const tl_machine *machine, int core) {
  return core / (machine->core_count / machine->chip_count);
}
