#include "graph/sequence.h"

#include "mapping/limits.h"
#include "support/clock.h"
#include "support/text.h"

#include <math.h>

// A result takes its donor's storage unless a kernel reads the donor after the result is begun.
static void take_donors(tl_partition *partition) {
  const tl_graph *graph = partition->graph;
  tl_arena *scratch = tl_arena_create();
  int *last_reader = TL_NEW_ARRAY(partition->job->arena, int, graph->tensors.count);
  TL_EACH (tensor, graph->tensors) {
    tl_arena_reset(scratch);
    tl_outline outline = tl_has_kernel(partition, *tensor)
                             ? tl_outline_of(scratch, partition, *tensor)
                             : (tl_outline){0};
    TL_EACH (input, outline.inputs)
      last_reader[(*input)->id] = (*tensor)->id;
  }
  tl_arena_destroy(scratch);
  TL_EACH (item, graph->tensors) {
    const tl_graph_tensor *result = *item;
    tl_home *home = &partition->homes[result->id];
    if (tl_can_take_donor(partition, result) && !home->is_patched &&
        last_reader[result->donor->id] <= result->id)
      home->storage = &partition->launch->storages.items[result->donor->argument->storage];
  }
}

static tl_role role_of(const tl_partition *partition, const tl_graph_tensor *tensor) {
  if (!tensor->form)
    return tensor->argument ? TL_ROLE_ARGUMENT : TL_ROLE_CONSTANT;
  const tl_storage *storage = partition->homes[tensor->id].storage;
  TL_EACH (argument, partition->launch->arguments)
    if (argument->kind == TL_ARGUMENT_TENSOR &&
        &partition->launch->storages.items[argument->storage] == storage)
      return TL_ROLE_RESULT;
  return TL_ROLE_INTERMEDIATE;
}

static void note_use(tl_sequence *sequence, tl_table *known, const tl_outline *outline,
                     const tl_graph_tensor *used, tl_sequence_tensor **tensors) {
  const tl_storage *storage = sequence->partition.homes[used->id].storage;
  uintptr_t key = (uintptr_t)storage;
  void **slot = tl_table_slot(known, &key, sizeof key);
  if (!*slot) {
    tl_sequence_tensor *added = *slot = TL_NEW(known->arena, tl_sequence_tensor);
    *added = (tl_sequence_tensor){storage,
                                  used,
                                  role_of(&sequence->partition, used),
                                  .twin = added,
                                  .buffer = added,
                                  .local = storage->local};
    TL_APPEND(known->arena, sequence->tensors, added);
  }
  tensors[tl_outline_slot(outline, storage)] = *slot;
}

static void add_launches(tl_sequence *sequence) {
  const tl_partition *partition = &sequence->partition;
  tl_arena *arena = partition->job->arena;
  tl_table kernels = {arena}, tensors = {arena};
  TL_EACH (root, partition->graph->tensors) {
    if (!tl_has_kernel(partition, *root))
      continue;
    tl_outline outline = tl_outline_of(arena, partition, *root);
    tl_sequence_launch launch = {
        .tensors = TL_NEW_ARRAY(arena, tl_sequence_tensor *, outline.storages.count)};
    TL_EACH (input, outline.inputs)
      note_use(sequence, &tensors, &outline, *input, launch.tensors);
    note_use(sequence, &tensors, &outline, *root, launch.tensors);
    void **known = tl_table_slot(&kernels, outline.key.items, outline.key.count * sizeof(int64_t));
    if (!*known) {
      tl_sequence_kernel *added = *known = TL_NEW(arena, tl_sequence_kernel);
      *added = (tl_sequence_kernel){
          tl_format(arena, "%s%d", outline.heaviest->operation, sequence->kernels.count + 1),
          outline, launch.tensors,
          .written_slot = tl_outline_slot(&outline, partition->homes[(*root)->id].storage)};
      TL_APPEND(arena, sequence->kernels, added);
    }
    launch.kernel = *known;
    launch.kernel->launch_count++;
    TL_APPEND(arena, sequence->launches, launch);
  }
}

// The contractions at the matrix unit's peak, or what is needed of the arguments and results at the
// banks' peak. Intermediates need not leave the chip.
static void find_bound(tl_sequence *sequence) {
  double matrix_us = 0, offchip_us = 0;
  TL_EACH (launch, sequence->launches) {
    const tl_kernel_estimate *estimate = launch->kernel->estimate;
    matrix_us += estimate->matrix_bound_us;
    for (int i = 0; i < launch->kernel->outline.storages.count; i++)
      launch->tensors[i]->bound_us = fmax(launch->tensors[i]->bound_us, estimate->uses[i].bound_us);
  }
  TL_EACH (tensor, sequence->tensors)
    offchip_us += (*tensor)->role == TL_ROLE_INTERMEDIATE ? 0 : (*tensor)->bound_us;
  sequence->bound_us = fmax(matrix_us, offchip_us);
  sequence->bound_by = matrix_us > offchip_us ? "matrix unit" : "dram";
}

static tl_sequence sequence_of(tl_partition partition) {
  tl_sequence sequence = {partition};
  take_donors(&sequence.partition);
  add_launches(&sequence);
  tl_agree_layouts(&sequence);
  TL_EACH (launch, sequence.launches)
    sequence.model_us += launch->kernel->estimate->model_us;
  find_bound(&sequence);
  return sequence;
}

static void finish(tl_sequence *sequence, bool arranges, tl_graph_choices choices) {
  if (arranges)
    tl_arrange_steps(sequence, choices.keeps_resident);
  tl_assign_buffers(sequence);
}

tl_program *tl_kernel_program(tl_arena *arena, const tl_sequence *sequence,
                              const tl_sequence_kernel *kernel) {
  tl_program *program =
      tl_compose(arena, &sequence->partition, &kernel->outline, kernel->estimate->variant);
  for (int i = 0; program && i < kernel->outline.storages.count; i++)
    program->storages.items[i].local = tl_leader_of(kernel->tensors[i])->local;
  return program;
}

static void alias_results(const tl_sequence *sequence, tl_launch *launch) {
  const tl_partition *partition = &sequence->partition;
  TL_EACH (item, partition->graph->tensors) {
    const tl_graph_tensor *result = *item;
    if (!result->donor)
      continue;
    int donor = result->donor->argument->storage;
    if (partition->homes[result->id].storage == &launch->storages.items[donor])
      launch->arguments.items[result->result - launch->arguments.items].storage = donor;
    else
      TL_REMARK(partition->job, result->location,
                "'%s' is donated, but '%s' cannot take its memory: it is read later, or differs",
                result->donor->argument->name, result->result->name);
  }
}

// Arranging its steps would not make up for an unfused sequence that is so much slower.
enum { HOPELESS_RATIO = 3 };

static void fuse_if_faster(tl_partition partition, tl_graph_choices choices,
                           tl_sequence *sequence) {
  tl_fuse(&partition);
  tl_sequence fused = sequence_of(partition);
  finish(&fused, true, choices);
  finish(sequence, sequence->model_us < HOPELESS_RATIO * fused.model_us, choices);
  if (!tl_fits_off_chip(sequence) ||
      (tl_fits_off_chip(&fused) && fused.model_us <= sequence->model_us))
    *sequence = fused;
}

static bool check_local_room(tl_job *job, const tl_sequence *sequence) {
  const tl_problem *setting = sequence->partition.setting;
  TL_EACH (item, sequence->kernels) {
    const tl_sequence_kernel *kernel = *item;
    if (kernel->resident_bytes && kernel->resident_bytes >= tl_usable_local_bytes(setting))
      return TL_FAIL(job, sequence->partition.graph->location,
                     "the local tensors take %s of each core, and one of %s has %s free; use more "
                     "cores, or leave a tensor off chip%s",
                     tl_format_bytes(job->arena, kernel->resident_bytes), setting->machine->name,
                     tl_format_bytes(job->arena, tl_usable_local_bytes(setting)),
                     tl_list_tensors(job->arena, tl_resident_tensors(job->arena, sequence,
                                                                     kernel->fullest_launch)));
  }
  return true;
}

bool tl_make_sequence(tl_job *job, const tl_graph *graph, tl_launch *launch,
                      const tl_problem *setting, tl_graph_choices choices, tl_sequence *sequence) {
  double start_ms = tl_now_ms();
  tl_partition unfused = tl_partition_unfused(job, graph, launch, setting);
  *sequence = sequence_of(tl_partition_copy(&unfused));
  if (choices.fuses)
    fuse_if_faster(unfused, choices, sequence);
  else
    finish(sequence, true, choices);
  sequence->plan_ms = tl_now_ms() - start_ms;
  alias_results(sequence, launch);
  return tl_check_offchip_room(job, sequence) && check_local_room(job, sequence);
}
