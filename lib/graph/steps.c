#include "graph/steps.h"

#include "mapping/limits.h"
#include "support/integer.h"

#include <math.h>

// Each resident tensor is a storage of its own, of which a folder should not have too many.
enum { MOST_LAUNCHES = 4096 };

int tl_end_of_step(const tl_sequence *sequence, int launch) {
  do
    launch++;
  while (launch < sequence->launches.count && sequence->launches.items[launch].is_beside);
  return launch;
}

int tl_start_of_step(const tl_sequence *sequence, int launch) {
  while (launch && sequence->launches.items[launch].is_beside)
    launch--;
  return launch;
}

double tl_bank_us(const tl_machine *machine, int64_t bytes) {
  const tl_offchip_memory *banks = &machine->offchip;
  return tl_cycles_to_us(machine, (double)bytes / (banks->bank_count * banks->bank_bytes_per_cycle *
                                                   banks->read_efficiency));
}

// A launch waits for the others' bytes as far as it is bound by the banks itself. One that hardly
// uses them still finds their queues longer.
double tl_step_us(const tl_machine *machine, const tl_probed *members, int count) {
  static const double LEAST_EXPOSURE = 0.25, BOUND_FROM = 0.6;
  double all_us = 0, longest_us = 0;
  for (int i = 0; i < count; i++)
    all_us += tl_bank_us(machine, members[i].dram_bytes);
  for (int i = 0; i < count; i++) {
    double own_us = tl_bank_us(machine, members[i].dram_bytes);
    double exposure = fmin(LEAST_EXPOSURE + own_us / members[i].model_us / BOUND_FROM, 1);
    longest_us = fmax(longest_us, members[i].model_us + exposure * (all_us - own_us));
  }
  return longest_us;
}

double tl_time_steps(tl_sequence *sequence) {
  const tl_problem *setting = sequence->partition.setting;
  tl_arena *arena = tl_arena_create();
  TL_LIST(tl_probed) members = {0};
  double total_us = 0;
  tl_lay_out_local_memory(sequence);
  TL_EACH (kernel, sequence->kernels)
    (*kernel)->probed =
        tl_probe_kernel(*kernel, tl_usable_local_bytes(setting) - (*kernel)->resident_bytes);
  for (int start = 0, end; start < sequence->launches.count; start = end) {
    end = tl_end_of_step(sequence, start);
    members.count = 0;
    for (int i = start; i < end; i++)
      TL_APPEND(arena, members, sequence->launches.items[i].kernel->probed);
    total_us += tl_step_us(setting->machine, members.items, members.count);
  }
  tl_arena_destroy(arena);
  return total_us;
}

static bool is_a_plane_of_cores(const tl_machine *machine) {
  return !machine->is_single_threaded && machine->chip_count == 1 && machine->dimension_count == 2;
}

void tl_arrange_steps(tl_sequence *sequence, bool keeps_resident) {
  const tl_problem *setting = sequence->partition.setting;
  if (!is_a_plane_of_cores(setting->machine) || sequence->launches.count < 2 ||
      sequence->launches.count > MOST_LAUNCHES || isinf(sequence->model_us))
    return;
  tl_job *job = tl_job_create();
  TL_EACH (kernel, sequence->kernels)
    tl_make_probe(job, sequence, *kernel);
  double before_us = tl_time_steps(sequence);
  if (keeps_resident)
    tl_keep_tensors_resident(sequence);
  if (!setting->is_unscheduled)
    tl_run_side_by_side(sequence);
  if (!setting->is_unscheduled && keeps_resident)
    tl_prefetch_operands(job, sequence);
  double after_us = tl_time_steps(sequence);
  sequence->model_us -= isinf(before_us) ? 0 : before_us - after_us;
  TL_EACH (item, sequence->kernels) {
    tl_sequence_kernel *kernel = *item;
    if (kernel->band)
      kernel->pins = tl_pin_cores(sequence->partition.job->arena, kernel, kernel->probed.plan);
    kernel->probe = NULL;
    kernel->probed = (tl_probed){0};
  }
  tl_job_destroy(job);
}
