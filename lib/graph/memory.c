// Buffers in off-chip memory. An intermediate lives from the launch that writes it to the last that
// reads it, and then leaves its buffer to the next of the same type and layout.
#include "graph/sequence.h"
#include "mapping/limits.h"
#include "support/integer.h"
#include "support/text.h"

#include <stdlib.h>

int64_t tl_page_bytes_of(const tl_machine *machine, const tl_sequence_tensor *tensor) {
  tl_view view = tensor->layout.view;
  tl_dtype format = machine->stored_as[tensor->storage->store_as];
  int64_t tile = machine->matrix.tile_rows;
  return tl_round_up(tl_dtype_bytes(format == TL_DTYPE_COUNT ? tensor->storage->type : format,
                                    view.tiled ? tile * tile : view.columns),
                     tl_offchip_alignment(machine));
}

// Pages are dealt to all banks in turn.
static int64_t plain_bytes(const tl_machine *machine, const tl_sequence_tensor *tensor) {
  tl_view view = tensor->layout.view;
  int64_t tile = machine->matrix.tile_rows, banks = machine->offchip.banks_per_chip;
  int64_t pages = view.tiled ? tl_multiply(view.batches * tl_ceil_divide(view.rows, tile),
                                           tl_ceil_divide(view.columns, tile))
                             : view.rows;
  return tl_multiply(tl_round_up(pages, banks), tl_page_bytes_of(machine, tensor));
}

// Beside its shard, a chip of several holds a whole copy of a tensor that several kernels use.
static int64_t least_bytes(const tl_machine *machine, const tl_sequence_tensor *tensor) {
  bool is_copied = machine->chip_count > 1 && tensor->layout.is_agreed;
  return tl_multiply(plain_bytes(machine, tensor), is_copied ? machine->chip_count + 1 : 1);
}

static bool can_share(const tl_sequence_tensor *a, const tl_sequence_tensor *b) {
  return a->storage->type == b->storage->type && a->storage->elements == b->storage->elements &&
         a->layout.is_agreed && b->layout.is_agreed && tl_same_view(a->layout.view, b->layout.view);
}

static void share_buffers(tl_sequence *sequence) {
  tl_sequence_tensors holders = {0}; // the latest tensor in each buffer
  TL_EACH (item, sequence->tensors) {
    tl_sequence_tensor *tensor = *item;
    if (tensor->role != TL_ROLE_INTERMEDIATE || tensor->local_bytes)
      continue;
    int i = 0;
    while (i < holders.count &&
           (holders.items[i]->last >= tensor->first || !can_share(holders.items[i], tensor)))
      i++;
    if (i == holders.count)
      TL_APPEND(sequence->partition.job->arena, holders, tensor);
    tensor->buffer = holders.items[i]->buffer;
    holders.items[i] = tensor;
  }
}

static bool is_live(const tl_sequence_tensor *tensor, int launch) {
  return tensor->role < TL_ROLE_RESULT || (tensor->role == TL_ROLE_RESULT && tensor->local_bytes) ||
         (tensor->first <= launch && (tensor->role == TL_ROLE_RESULT || launch <= tensor->last));
}

static int by_size(const void *left, const void *right) {
  const tl_sequence_tensor *a = *(tl_sequence_tensor *const *)left;
  const tl_sequence_tensor *b = *(tl_sequence_tensor *const *)right;
  if (a->size_bytes != b->size_bytes)
    return a->size_bytes > b->size_bytes ? -1 : 1;
  return a->first_held->id - b->first_held->id;
}

static tl_sequence_tensors live_tensors(tl_arena *arena, const tl_sequence *sequence, int launch,
                                        bool are_local) {
  tl_sequence_tensors live = {0};
  TL_EACH (tensor, sequence->tensors)
    if (is_live(*tensor, launch) && ((*tensor)->local_bytes > 0) == are_local)
      TL_APPEND(arena, live, *tensor);
  if (live.count)
    qsort(live.items, live.count, sizeof *live.items, by_size);
  return live;
}

tl_sequence_tensors tl_resident_tensors(tl_arena *arena, const tl_sequence *sequence, int launch) {
  return live_tensors(arena, sequence, launch, true);
}

static void find_peak(tl_sequence *sequence) {
  tl_memory_use *memory = &sequence->memory;
  for (int launch = 0; launch < sequence->launches.count; launch++) {
    int64_t live_bytes = sequence->launches.items[launch].kernel->estimate->scratch_bytes;
    TL_EACH (tensor, sequence->tensors)
      live_bytes =
          tl_add(live_bytes,
                 is_live(*tensor, launch) && !(*tensor)->local_bytes ? (*tensor)->size_bytes : 0);
    memory->peak_launch = live_bytes > memory->peak_bytes ? launch : memory->peak_launch;
    memory->peak_bytes = tl_max(memory->peak_bytes, live_bytes);
  }
  memory->live = live_tensors(sequence->partition.job->arena, sequence, memory->peak_launch, false);
}

static void add_up(tl_sequence *sequence) {
  const tl_offchip_memory *offchip = &sequence->partition.setting->machine->offchip;
  tl_memory_use *memory = &sequence->memory;
  *memory =
      (tl_memory_use){.capacity_bytes = tl_multiply(offchip->bank_bytes, offchip->bank_count)};
  TL_EACH (item, sequence->tensors) {
    const tl_sequence_tensor *tensor = *item;
    if (tensor->buffer == tensor && !tensor->local_bytes)
      memory->role_bytes[tensor->role] =
          tl_add(memory->role_bytes[tensor->role], tensor->size_bytes);
  }
  TL_EACH (kernel, sequence->kernels)
    memory->role_bytes[TL_ROLE_INTERMEDIATE] += (*kernel)->estimate->scratch_bytes;
  for (int role = 0; role < TL_LENGTH(memory->role_bytes); role++)
    memory->total_bytes = tl_add(memory->total_bytes, memory->role_bytes[role]);
  find_peak(sequence);
}

void tl_assign_buffers(tl_sequence *sequence) {
  const tl_machine *machine = sequence->partition.setting->machine;
  tl_lay_out_local_memory(sequence);
  share_buffers(sequence);
  TL_EACH (item, sequence->tensors) {
    tl_sequence_tensor *tensor = *item;
    tensor->size_bytes = tensor->local_bytes ? tensor->local_bytes : least_bytes(machine, tensor);
  }
  add_up(sequence);
}

void tl_count_planned_bytes(tl_sequence *sequence, const tl_schedule *const *schedules) {
  int banks = sequence->partition.setting->machine->offchip.bank_count;
  TL_EACH (launch, sequence->launches) {
    int kernel = 0;
    while (sequence->kernels.items[kernel] != launch->kernel)
      kernel++;
    for (int slot = 0; schedules[kernel] && slot < launch->kernel->outline.storages.count; slot++) {
      tl_sequence_tensor *buffer = launch->tensors[slot]->buffer;
      buffer->size_bytes = tl_max(buffer->size_bytes,
                                  tl_multiply(tl_bytes_in_a_bank(schedules[kernel], slot), banks));
    }
  }
  TL_EACH (tensor, sequence->tensors)
    (*tensor)->size_bytes = (*tensor)->buffer->size_bytes;
  add_up(sequence);
}

static const char *advice_on_size(tl_arena *arena, const tl_sequence *sequence) {
  const tl_machine *machine = sequence->partition.setting->machine;
  int64_t chip_bytes = sequence->memory.capacity_bytes / machine->chip_count;
  int64_t bytes = 0, added_bytes = 0;
  TL_EACH (item, sequence->tensors) {
    const tl_sequence_tensor *tensor = *item;
    if (tensor->buffer != tensor || tensor->local_bytes)
      continue;
    bytes = tl_add(bytes, plain_bytes(machine, tensor));
    added_bytes = tl_add(added_bytes, tensor->size_bytes - plain_bytes(machine, tensor));
  }
  if (!machine->is_single_threaded)
    return sequence->memory.total_bytes - added_bytes > sequence->memory.capacity_bytes
               ? "use smaller tensors"
               : "near banks pad its tensors, so pin some as 'KERNEL: banks=NAME:all'";
  int64_t chips = tl_ceil_divide(bytes, chip_bytes);
  if (chips > machine->chip_count)
    return tl_format(arena, "it needs at least %lld chips", (long long)chips);
  return machine->chip_count == 1 ? "it needs more than 1 chip"
                                  : "each chip also needs room for what it gathers, which is the "
                                    "whole of a tensor that several kernels use";
}

bool tl_check_offchip_room(tl_job *job, const tl_sequence *sequence) {
  const tl_graph *graph = sequence->partition.graph;
  return tl_fits_off_chip(sequence) ||
         TL_FAIL(job, graph->location, "'%s' is too large for %s; %s\n%s", graph->name,
                 sequence->partition.setting->machine->name, advice_on_size(job->arena, sequence),
                 tl_describe_memory(job->arena, sequence));
}

const char *tl_list_tensors(tl_arena *arena, tl_sequence_tensors tensors) {
  enum { MOST_LISTED = 8 };
  tl_text text = {arena};
  for (int i = 0; i < tensors.count && i < MOST_LISTED; i++) {
    tl_sequence_tensor *tensor = tensors.items[i];
    const tl_graph_tensor *held = tensor->first_held;
    const tl_local_home *home = &tl_leader_of(tensor)->local;
    tl_text_print(&text, "\n%12s  %s, %s %s, from line %d",
                  tl_format_bytes(arena, tensor->size_bytes), tensor->storage->name,
                  tl_dtype_name(held->type), tl_format_shape(arena, held->shape, held->rank),
                  held->location.line);
    if (home->cut)
      tl_text_print(&text, ", by %s on %d x %d cores", tl_local_cut_names[home->cut - 1],
                    (int)home->cores[0], (int)home->cores[1]);
  }
  if (tensors.count > MOST_LISTED)
    tl_text_print(&text, "\n%12s  and %d more", "", tensors.count - MOST_LISTED);
  return tl_text_string(&text);
}

const char *tl_describe_memory(tl_arena *arena, const tl_sequence *sequence) {
  static const char *const roles[] = {"arguments", "constants", "results", "intermediates"};
  const tl_memory_use *memory = &sequence->memory;
  tl_text text = {arena};
  tl_text_print(&text, "off-chip memory: %s of %s", tl_format_bytes(arena, memory->total_bytes),
                tl_format_bytes(arena, memory->capacity_bytes));
  for (int role = 0; role < TL_LENGTH(roles); role++)
    if (memory->role_bytes[role])
      tl_text_print(&text, "; %s %s", roles[role],
                    tl_format_bytes(arena, memory->role_bytes[role]));
  if (sequence->launches.count)
    tl_text_print(&text, "\nmost is live in launch %d (%s), %s:", memory->peak_launch + 1,
                  sequence->launches.items[memory->peak_launch].kernel->name,
                  tl_format_bytes(arena, memory->peak_bytes));
  return tl_format(arena, "%s%s", tl_text_string(&text), tl_list_tensors(arena, memory->live));
}
