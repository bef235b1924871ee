// Moving storages between shards and working copies. Each chip pushes straight to each other one,
// and the link across the middle of a dimension of n chips carries n / 4 pushes for each chip.
#include "cost/steps.h"
#include "mapping/sharding.h"

#include <math.h>

tl_step_cost tl_exchange_cost(const tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  const tl_machine *machine = problem->machine;
  tl_step_cost cost = {0};
  if (machine->chip_count == 1)
    return cost;
  double link_rate = INFINITY, latency = 0, hops = 0, pushes = 0;
  for (int i = 0; i < machine->link_count; i++)
    if (machine->links[i].network == machine->chip_network) {
      link_rate = fmin(link_rate, machine->links[i].bytes_per_cycle);
      latency = fmax(latency, machine->links[i].latency_cycles);
    }
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].spans_chips && machine->dimensions[d].size > 1) {
      hops += machine->dimensions[d].size - 1;
      pushes = fmax(pushes, machine->dimensions[d].size * machine->chip_count / 4.0);
    }
  double memory_rate = machine->offchip.banks_per_chip * machine->offchip.bank_bytes_per_cycle *
                       machine->offchip.write_efficiency;

  for (int i = 0; i < problem->analysis->program->storages.count; i++) {
    tl_storage_facts facts = problem->analysis->storages[i];
    int64_t cuts[TL_MAX_DIMENSIONS];
    if (!(facts.read || facts.written) ||
        !tl_shard_storage(NULL, problem, schedule->tiling->views[i], i, cuts))
      continue;
    double shards = 1;
    for (int d = 0; d < machine->dimension_count; d++)
      shards *= cuts[d] < 0 ? 1 : machine->dimensions[d].size;
    double bytes = tl_dtype_bytes(tl_storage_format(problem, i),
                                  problem->analysis->program->storages.items[i].elements);
    // A gather reads and writes each byte; a collection also reads it again to merge it.
    double collected = facts.written ? bytes / shards * machine->chip_count : 0;
    double sent = pushes * bytes / shards * ((shards > 1) + facts.written);
    double touched = 2 * bytes + 3 * collected;
    cost.busy[TL_BUSY_NETWORK + machine->chip_network] += sent / link_rate;
    cost.busy[TL_BUSY_OFFCHIP] += touched / memory_rate;
    cost.cycles +=
        fmax(sent / link_rate, touched / memory_rate) + (1 + facts.written) * 2 * hops * latency;
    cost.offchip_bytes += touched * machine->chip_count;
  }
  cost.cycles += 2 * machine->launch_cycles;
  return cost;
}
