#include "report/graph.h"

#include "graph/sequence.h"
#include "plan/ranking.h"
#include "support/text.h"

static const tl_ranking *ranking_of(const tl_compilation *compilation, int kernel) {
  return compilation->kernel_rankings.count ? compilation->kernel_rankings.items[kernel]
                                            : compilation->ranking;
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
}

// The kernel whose buffers take the most local memory.
static int fullest_kernel(const tl_compilation *compilation) {
  int fullest = 0;
  for (int i = 1; i < compilation->sequence->kernels.count; i++)
    if (ranking_of(compilation, i)->plans.items->local_peak_bytes >
        ranking_of(compilation, fullest)->plans.items->local_peak_bytes)
      fullest = i;
  return fullest;
}

void tl_print_memory(tl_arena *arena, const tl_compilation *compilation, FILE *stream) {
  const tl_sequence *sequence = compilation->sequence;
  if (!sequence || !sequence->kernels.count)
    return;
  fprintf(stream,
          "\nlocal memory: at most %s of a core's %s, in %s; nothing stays between kernels\n%s\n",
          tl_format_bytes(arena, compilation->ranking->plans.items->local_peak_bytes),
          tl_format_bytes(arena, sequence->partition.setting->machine->local.size_bytes),
          sequence->kernels.items[fullest_kernel(compilation)]->name,
          tl_describe_memory(arena, sequence));
}

static json_t *memory_json(const tl_sequence *sequence) {
  const tl_memory_use *memory = &sequence->memory;
  json_t *live = json_array();
  TL_EACH (tensor, memory->live)
    json_array_append_new(live, json_pack("{ss sI}", "name", (*tensor)->storage->name, "bytes",
                                          (json_int_t)(*tensor)->size_bytes));
  return json_pack("{sI sI sI si so}", "total_bytes", (json_int_t)memory->total_bytes,
                   "intermediate_bytes", (json_int_t)memory->role_bytes[TL_ROLE_INTERMEDIATE],
                   "peak_bytes", (json_int_t)memory->peak_bytes, "peak_launch",
                   memory->peak_launch + 1, "live", live);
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
  json_object_set_new(object, "memory", memory_json(sequence));
}
