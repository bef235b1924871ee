#include "machine/peaks.h"

static double tiles_to_tflops(const tl_machine *machine, double operations, double cycles) {
  double elements = (double)machine->matrix.tile_rows * machine->matrix.tile_columns;
  return cycles ? operations * elements / cycles * machine->core_count * machine->clock_ghz / 1e3
                : 0;
}

// A tile product is taken as rows x columns x columns multiply-adds.
double tl_matrix_tflops(const tl_machine *machine, tl_fidelity fidelity) {
  return tiles_to_tflops(machine, 2.0 * machine->matrix.tile_columns,
                         machine->matrix.product_cycles[fidelity]);
}

double tl_vector_tflops(const tl_machine *machine) {
  return tiles_to_tflops(machine, 1, machine->vector.cycles[TL_FN_ADD]);
}

double tl_offchip_gb_per_s(const tl_machine *machine) {
  return machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle * machine->clock_ghz;
}

static bool is_on_first_chip(const tl_machine *machine, int node) {
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips && machine->nodes[node].position[d])
      return false;
  return true;
}

// The cut runs just before the first core of the far half.
static tl_bisection cut_across(const tl_machine *machine, int d) {
  int coordinates[TL_MAX_DIMENSIONS] = {0};
  coordinates[d] = machine->dimensions[d].size / 2;
  int cut = machine->nodes[machine->core_nodes[tl_core_at(machine, coordinates)]].position[d];
  tl_bisection ways[2] = {{d}, {d}};
  for (const tl_link *link = machine->links; link < machine->links + machine->link_count; link++) {
    bool from_far = machine->nodes[link->from_node].position[d] >= cut;
    bool to_far = machine->nodes[link->to_node].position[d] >= cut;
    if (from_far == to_far ||
        !(machine->dimensions[d].spans_chips || is_on_first_chip(machine, link->from_node)))
      continue;
    ways[to_far].links++;
    ways[to_far].gb_per_s += link->bytes_per_cycle * machine->clock_ghz;
  }
  return ways[ways[1].gb_per_s < ways[0].gb_per_s];
}

tl_bisection tl_bisect(const tl_machine *machine, bool between_chips) {
  tl_bisection narrowest = {-1};
  for (int d = 0; d < machine->dimension_count; d++) {
    if (machine->dimensions[d].spans_chips != between_chips || machine->dimensions[d].size < 2)
      continue;
    tl_bisection cut = cut_across(machine, d);
    if (narrowest.dimension < 0 || cut.gb_per_s < narrowest.gb_per_s)
      narrowest = cut;
  }
  return narrowest;
}
