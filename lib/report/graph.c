#include "report/graph.h"

#include "graph/steps.h"
#include "plan/ranking.h"
#include "support/text.h"

static const tl_ranking *ranking_of(const tl_compilation *compilation, int kernel) {
  return compilation->kernel_rankings.count ? compilation->kernel_rankings.items[kernel]
                                            : compilation->ranking;
}

// Each set of kernels that run at once, the first time that they do.
static void print_steps(tl_arena *arena, const tl_sequence *sequence, FILE *stream) {
  tl_table printed = {arena};
  for (int start = 0, end; start < sequence->launches.count; start = end) {
    tl_text names = {arena};
    end = tl_end_of_step(sequence, start);
    for (int i = start; i < end; i++)
      tl_text_print(&names, "%s%s", i > start ? ", " : "",
                    sequence->launches.items[i].kernel->name);
    void **seen = tl_table_slot(&printed, names.data, names.length);
    if (end - start > 1 && !*seen)
      fprintf(stream, "side by side: %s\n", names.data);
    *seen = names.data;
  }
}

void tl_print_kernels(tl_arena *arena, const tl_compilation *compilation, FILE *stream) {
  const tl_sequence *sequence = compilation->sequence;
  const tl_ranking *whole = compilation->ranking;
  if (!sequence)
    return;
  double model_us = whole->plans.items->model_us;
  fprintf(stream, "%s on %s, at %s: %d launches of %d kernels, planned in %.1f ms\n",
          sequence->partition.graph->name, whole->problem->machine->name,
          tl_fidelity_names[whole->problem->precision.fidelity], sequence->launches.count,
          sequence->kernels.count, whole->plan_ms);
  fprintf(stream, "bound: %.1f us, set by the %s\nmodel: %.1f us, of which the bound is %.0f%%\n\n",
          whole->bound_us, whole->bound_by, model_us,
          model_us ? 100 * whole->bound_us / model_us : 100);
  fprintf(stream, "%-22s %5s %4s %8s %11s %9s  %-10s %10s %10s  %s\n", "kernel", "line", "ops",
          "launches", "model us", "of bound", "bottleneck", "local", "dram", "plan");
  for (int i = 0; i < sequence->kernels.count; i++) {
    const tl_sequence_kernel *kernel = sequence->kernels.items[i];
    const tl_ranking *ranking = ranking_of(compilation, i);
    const tl_ranked_plan *plan = ranking->plans.items;
    fprintf(stream, "%-22s %5d %4d %8d %11.1f %8.0f%%  %-10s %10s %10s  %s\n", kernel->name,
            kernel->outline.heaviest->location.line, kernel->outline.size, kernel->launch_count,
            plan->model_us, plan->model_us ? 100 * ranking->bound_us / plan->model_us : 100,
            plan->bottleneck, tl_format_bytes(arena, plan->local_peak_bytes),
            tl_format_bytes(arena, plan->dram_bytes), plan->spelling);
  }
  print_steps(arena, sequence, stream);
}

// A plan's local bytes count the shards of its own tensors.
static int64_t local_bytes_of(const tl_compilation *compilation, int index) {
  const tl_sequence_kernel *kernel = compilation->sequence->kernels.items[index];
  int64_t bytes = ranking_of(compilation, index)->plans.items->local_peak_bytes;
  for (int i = 0; i < kernel->outline.storages.count; i++)
    bytes -= kernel->tensors[i]->local_bytes;
  return bytes + kernel->resident_bytes;
}

static const tl_sequence_kernel *fullest_kernel(const tl_compilation *compilation) {
  int fullest = 0;
  for (int i = 1; i < compilation->sequence->kernels.count; i++)
    if (local_bytes_of(compilation, i) > local_bytes_of(compilation, fullest))
      fullest = i;
  return compilation->sequence->kernels.items[fullest];
}

static tl_sequence_tensors tensors_at_local_peak(tl_arena *arena,
                                                 const tl_compilation *compilation) {
  const tl_sequence *sequence = compilation->sequence;
  const tl_sequence_kernel *kernel = sequence->kernels.count ? fullest_kernel(compilation) : NULL;
  return kernel && kernel->resident_bytes
             ? tl_resident_tensors(arena, sequence, kernel->fullest_launch)
             : (tl_sequence_tensors){0};
}

static int count_resident(const tl_sequence *sequence) {
  int count = 0;
  TL_EACH (tensor, sequence->tensors)
    count += (*tensor)->local_bytes > 0;
  return count;
}

void tl_print_memory(tl_arena *arena, const tl_compilation *compilation, FILE *stream) {
  const tl_sequence *sequence = compilation->sequence;
  if (!sequence || !sequence->kernels.count)
    return;
  tl_sequence_tensors live = tensors_at_local_peak(arena, compilation);
  fprintf(stream,
          "\nlocal memory: holds %d of the %d tensors; at most %s of a core's %s, in %s%s%s\n%s\n",
          count_resident(sequence), sequence->tensors.count,
          tl_format_bytes(arena, compilation->ranking->plans.items->local_peak_bytes),
          tl_format_bytes(arena, sequence->partition.setting->machine->local.size_bytes),
          fullest_kernel(compilation)->name, live.count ? ", with these:" : "",
          tl_list_tensors(arena, live), tl_describe_memory(arena, sequence));
}

static json_t *tensors_json(tl_sequence_tensors tensors) {
  json_t *list = json_array();
  TL_EACH (tensor, tensors)
    json_array_append_new(list, json_pack("{ss sI}", "name", (*tensor)->storage->name, "bytes",
                                          (json_int_t)(*tensor)->size_bytes));
  return list;
}

static json_t *memory_json(const tl_compilation *compilation) {
  const tl_memory_use *memory = &compilation->sequence->memory;
  return json_pack("{sI sI sI si so si so}", "total_bytes", (json_int_t)memory->total_bytes,
                   "intermediate_bytes", (json_int_t)memory->role_bytes[TL_ROLE_INTERMEDIATE],
                   "peak_bytes", (json_int_t)memory->peak_bytes, "peak_launch",
                   memory->peak_launch + 1, "live", tensors_json(memory->live), "local_tensors",
                   count_resident(compilation->sequence), "local_live",
                   tensors_json(tensors_at_local_peak(compilation->job->arena, compilation)));
}

void tl_add_graph_json(const tl_compilation *compilation, json_t *object) {
  const tl_sequence *sequence = compilation->sequence;
  if (!sequence)
    return;
  json_t *kernels = json_array();
  for (int i = 0; i < sequence->kernels.count; i++) {
    const tl_sequence_kernel *kernel = sequence->kernels.items[i];
    const tl_ranked_plan *plan = ranking_of(compilation, i)->plans.items;
    json_array_append_new(kernels, json_pack("{ss si si si sf sI ss}", "name", kernel->name, "line",
                                             kernel->outline.heaviest->location.line, "operations",
                                             kernel->outline.size, "launches", kernel->launch_count,
                                             "model_us", plan->model_us, "dram_bytes",
                                             (json_int_t)plan->dram_bytes, "plan", plan->spelling));
  }
  json_object_set_new(object, "kernels", kernels);
  json_object_set_new(object, "memory", memory_json(compilation));
}
