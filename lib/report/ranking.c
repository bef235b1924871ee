#include "report/ranking.h"

#include "support/text.h"

#include <inttypes.h>

static void print_problem(const tl_problem *problem, FILE *stream) {
  const tl_program *program = problem->analysis->program;
  fprintf(stream, "%s on %s, at %s with %s sums%s\n", program->name, problem->machine->name,
          tl_fidelity_names[problem->precision.fidelity],
          problem->precision.narrow ? "16-bit" : "fp32",
          problem->precision.approximate ? " and approximate functions" : "");
  fputs("axes: ", stream);
  for (int axis = 0; axis < program->axes.count; axis++)
    fprintf(stream, "%s%s %" PRId64 "%s", axis ? ", " : " ", program->axes.items[axis].name,
            program->axes.items[axis].extent,
            problem->analysis->reduced & tl_axis_bit(axis)      ? " (reduced)"
            : problem->analysis->sequential & tl_axis_bit(axis) ? " (sequential)"
                                                                : "");
  fputs(program->axes.count ? "\n" : " none\n", stream);
}

static double gap_to_bound(const tl_ranking *ranking) {
  return ranking->bound_us ? ranking->plans.items[0].model_us / ranking->bound_us - 1 : 0;
}

static void print_search(const tl_ranking *ranking, FILE *stream) {
  fprintf(stream, "tried: %" PRId64 " plan%s in %.1f ms\n", ranking->plans_tried,
          ranking->plans_tried == 1 ? "" : "s", ranking->plan_ms);
  if (ranking->bound_us) {
    fprintf(stream, "first: modelled %.0f%% above the bound", 100 * gap_to_bound(ranking));
    if (ranking->is_proved_best)
      fputs("; proved best in the space, under the model", stream);
    else if (ranking->floor_us)
      fprintf(stream, "; not proved best, but no plan is modelled below %.1f us",
              ranking->floor_us);
    fputs("\n", stream);
  }
  fputs("\n", stream);
}

static void print_losses(const tl_ranking *ranking, FILE *stream) {
  if (ranking->plans.count > 1)
    fputs("\nwhy the others lost, in the model:\n", stream);
  for (int i = 0; i < ranking->plans.count; i++)
    if (ranking->plans.items[i].why_it_lost)
      fprintf(stream, "%4d  %s\n", i + 1, ranking->plans.items[i].why_it_lost);
}

static void print_slow_paths(const tl_slow_paths *paths, FILE *stream) {
  if (paths->count)
    fputs("\nslow paths of the first plan, with their modelled time on each core:\n", stream);
  TL_EACH (path, *paths)
    fprintf(stream, "%11.1f us  %s:%d: %s\n", path->model_us,
            path->location.file ? path->location.file : "-", path->location.line, path->what);
}

static json_t *slow_paths_json(const tl_slow_paths *paths) {
  json_t *list = json_array();
  TL_EACH (path, *paths)
    json_array_append_new(
        list, json_pack("{so? si ss sf}", "file", json_string(path->location.file), "line",
                        path->location.line, "what", path->what, "model_us", path->model_us));
  return list;
}

void tl_print_ranking(tl_arena *arena, const tl_ranking *ranking, FILE *stream) {
  print_problem(ranking->problem, stream);
  if (ranking->bound_by)
    fprintf(stream, "bound: %.1f us, set by the %s\n", ranking->bound_us, ranking->bound_by);
  else
    fputs("bound: none for scalar code\n", stream);
  print_search(ranking, stream);
  bool multiplies = ranking->plans.items[0].matrix_use > 0;
  fprintf(stream, "%4s %11s %9s  %-10s %5s %10s %10s%s  %s\n", "rank", "model us", "of bound",
          "bottleneck", "cores", "local", "dram", multiplies ? "  MXU use  padding" : "", "plan");
  TL_EACH (plan, ranking->plans) {
    fprintf(stream, "%4d %11.1f %8.0f%%  %-10s %5d %10s %10s",
            (int)(plan - ranking->plans.items) + 1, plan->model_us,
            plan->model_us ? 100 * ranking->bound_us / plan->model_us : 100, plan->bottleneck,
            plan->cores_used, tl_format_bytes(arena, plan->local_peak_bytes),
            tl_format_bytes(arena, plan->dram_bytes));
    if (multiplies)
      fprintf(stream, " %7.0f%% %7.0f%%", 100 * plan->matrix_use, 100 * plan->padding_waste);
    fprintf(stream, "  %s\n", plan->spelling);
  }
  print_losses(ranking, stream);
  print_slow_paths(&ranking->slow_paths, stream);
}

json_t *tl_ranking_json(const tl_ranking *ranking) {
  json_t *plans = json_array();
  TL_EACH (plan, ranking->plans)
    json_array_append_new(
        plans, json_pack("{ss sf ss si sI sI sf sf ss*}", "plan", plan->spelling, "model_us",
                         plan->model_us, "bottleneck", plan->bottleneck, "cores_used",
                         plan->cores_used, "local_peak_bytes", (json_int_t)plan->local_peak_bytes,
                         "dram_bytes", (json_int_t)plan->dram_bytes, "matrix_use", plan->matrix_use,
                         "padding_waste", plan->padding_waste, "why_it_lost", plan->why_it_lost));
  return json_pack("{sf sf sI sf sf sb so so}", "bound_us", ranking->bound_us, "plan_ms",
                   ranking->plan_ms, "plans_tried", (json_int_t)ranking->plans_tried,
                   "gap_to_bound", gap_to_bound(ranking), "floor_us", ranking->floor_us,
                   "proved_best", ranking->is_proved_best, "plans", plans, "slow_paths",
                   slow_paths_json(&ranking->slow_paths));
}
