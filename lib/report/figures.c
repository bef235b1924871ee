#include "report/figures.h"

#include "machine/peaks.h"

json_t *tl_figures_json(const tl_machine *machine) {
  json_t *grid = json_array(), *peaks = json_object();
  for (int d = 0; d < machine->dimension_count; d++)
    json_array_append_new(grid, json_integer(machine->dimensions[d].size));
  for (int i = 0; i < TL_FIDELITY_COUNT; i++)
    json_object_set_new(peaks, tl_fidelity_names[i], json_real(tl_matrix_tflops(machine, i)));
  return json_pack(
      "{ss so si si sf sI si sI sf so sf sf sf}", "name", machine->name, "grid", grid, "cores",
      machine->core_count, "chips", machine->chip_count, "clock_ghz", machine->clock_ghz,
      "local_bytes", (json_int_t)machine->local.size_bytes, "banks", machine->offchip.bank_count,
      "bank_bytes", (json_int_t)machine->offchip.bank_bytes, "offchip_gb_per_s",
      tl_offchip_gb_per_s(machine), "peak_tflops", peaks, "vector_tflops",
      tl_vector_tflops(machine), "bisection_gb_per_s", tl_bisect(machine, false).gb_per_s,
      "chip_bisection_gb_per_s", tl_bisect(machine, true).gb_per_s);
}
