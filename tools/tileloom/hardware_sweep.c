// `tileloom sweep`.
#include "hardware_commands.h"
#include "sweep/sweep.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// These belong to the program before them. Before any program, they belong to all.
static const char workload_flags[] = "entry launch grid arg plan pin weight";

static const char *stem_of(tl_arena *arena, const char *path) {
  const char *name = basename(path), *dot = strrchr(name, '.');
  return tl_copy_string(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

static bool has_workload(const tl_sweep *sweep, const char *name) {
  TL_EACH (workload, sweep->workloads)
    if (!strcmp(workload->name, name))
      return true;
  return false;
}

static void add_workload(const invocation *invocation, const tl_option *operand, tl_sweep *sweep) {
  tl_arena *arena = invocation->job->arena;
  const char *stem = stem_of(arena, operand->value);
  tl_workload workload = {stem, operand->value};
  for (int number = 2; has_workload(sweep, workload.name); number++)
    workload.name = tl_format(arena, "%s#%d", stem, number);
  const tl_option *owner = NULL;
  TL_EACH (option, invocation->options) {
    owner = strcmp(option->key, "operand") ? owner : option;
    if (!owner || owner == operand || !tl_is_listed(workload_flags, option->key))
      TL_APPEND(arena, workload.options, *option);
  }
  const char *weight = tl_option_value(&workload.options, "weight");
  workload.weight = weight ? strtod(weight, NULL) : 1;
  TL_APPEND(arena, sweep->workloads, workload);
}

static bool read_space(const invocation *invocation, tl_space *space) {
  tl_job *job = invocation->job;
  space->base.hardware = tl_option_value(&invocation->options, "hw");
  TL_EACH (option, invocation->options)
    if (!strcmp(option->key, "set"))
      TL_APPEND(job->arena, space->base.settings, option->value);
    else if (!strcmp(option->key, "vary") && !tl_add_variation(job, space, option->value))
      return false;
  return tl_list_points(job, space, has_flag(invocation, "alone"));
}

// On a terminal, one line is written over and over.
static void show_progress(tl_arena *arena, const tl_sweep *sweep, int index, int done,
                          bool is_simulated) {
  const tl_point *point = &sweep->points[index];
  int count = sweep->space.points.count;
  if (isatty(STDERR_FILENO)) {
    fprintf(stderr, done < count ? "\r%s %d of %d points" : "\r\033[K",
            is_simulated ? "simulated" : "planned", done, count);
    return;
  }
  fprintf(stderr, "[%d/%d] %s: %s\n", done, count, tl_point_text(arena, &sweep->space, index),
          point->is_feasible
              ? tl_format(arena, "%.1f us %s", point->time_us, is_simulated ? "simulated" : "model")
              : "infeasible");
}

static bool check_flags(const invocation *invocation) {
  const char *device = tl_option_value(&invocation->options, "device");
  if (has_flag(invocation, "measure-top") || (device && strcmp(device, "sim") != 0))
    return TL_FAIL_USAGE(invocation->job, "a sweep takes the model's best plan at each point, and "
                                          "runs it only with --simulate");
  const char *plot = tl_option_value(&invocation->options, "plot");
  const char *ending = plot ? strrchr(plot, '.') : NULL;
  if (ending && tl_is_listed(".png .jpg .jpeg .pdf", ending))
    return TL_FAIL_USAGE(invocation->job,
                         "--plot writes SVG, so '%s' would not open; end it in .svg", plot);
  return true;
}

// The results are printed first, so that a file that cannot be written does not lose them.
static bool give_results(const invocation *invocation, const tl_sweep *sweep) {
  tl_arena *arena = invocation->job->arena;
  bool as_json = has_flag(invocation, "json");
  if (!as_json)
    fputs(tl_sweep_table(arena, sweep), stdout);
  if ((has_flag(invocation, "output") &&
       !write_flagged_file(invocation, "output", tl_sweep_csv(arena, sweep))) ||
      (has_flag(invocation, "plot") &&
       !write_flagged_file(invocation, "plot", tl_sweep_plot(arena, sweep))))
    return false;
  if (as_json)
    print_json(tl_sweep_json(arena, sweep));
  return true;
}

bool command_sweep(const invocation *invocation) {
  tl_job *job = invocation->job;
  const char *seed = tl_option_value(&invocation->options, "seed");
  tl_execution_options simulation = {
      .device = tl_device_find(job, "sim"),
      .run = {.timing_only = true,
              .seed = seed ? strtoull(seed, NULL, 10) : 0,
              .timeout_seconds = flag_number(invocation, "timeout", 0)}};
  simulation.run.random_timing = simulation.run.seed != 0;
  tl_sweep sweep = {.cost = tl_option_value(&invocation->options, "cost"),
                    .simulation = has_flag(invocation, "simulate") ? &simulation : NULL,
                    .thread_count = (int)flag_number(invocation, "threads",
                                                     (double)sysconf(_SC_NPROCESSORS_ONLN)),
                    .progress = show_progress};
  TL_EACH (option, invocation->options)
    if (!strcmp(option->key, "operand"))
      add_workload(invocation, option, &sweep);
  return check_flags(invocation) && read_space(invocation, &sweep.space) &&
         tl_run_sweep(job, &sweep) && give_results(invocation, &sweep);
}
