// df-fuse, and how the later passes treat the graph that it makes.
#include "driver/passes.h"
#include "frontend/signature.h"
#include "frontend/source.h"
#include "frontend/stablehlo/operation.h"
#include "graph/graph_ir.h"
#include "graph/steps.h"
#include "ir/builder.h"
#include "mapping/limits.h"
#include "plan/ranking.h"
#include "support/integer.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool fuse(tl_compilation *compilation, const tl_options *options, MlirOperation entry) {
  tl_job *job = compilation->job;
  tl_graph *graph = TL_NEW(job->arena, tl_graph);
  tl_sequence *sequence = TL_NEW(job->arena, tl_sequence);
  tl_launch *launch = TL_NEW(job->arena, tl_launch);
  tl_problem *setting;
  if (!tl_read_setting(compilation, options, &setting) ||
      !tl_bind_entry(compilation, options, entry))
    return false;
  *launch = compilation->launch;
  if (!tl_graph_read(job, entry, launch, graph))
    return false;
  job->is_final = true;
  tl_graph_choices choices = {!tl_option_value(options, "no-fuse"),
                              !tl_option_value(options, "no-resident")};
  if (!tl_make_sequence(job, graph, launch, setting, choices, sequence) ||
      !tl_sequence_write(job, sequence, compilation->module))
    return false;
  job->is_final = false;
  compilation->sequence = sequence;
  tl_remove_functions(compilation->module);
  return true;
}

// What is no graph is left to df-raise, and so is linalg that cannot be read as one.
bool tl_pass_fuse(tl_compilation *compilation, const tl_options *options) {
  tl_job *job = compilation->job, trial = {job->arena};
  MlirOperation entry;
  if (!tl_find_entry(job, compilation->module, tl_option_value(options, "entry"), &entry))
    return false;
  bool is_hlo = tl_has_hlo(entry), is_tosa = tl_source_has_tosa(compilation->module);
  bool is_wanted = is_tosa || tl_option_value(options, "no-fuse");
  if ((is_hlo || is_tosa) && tl_op_is(entry, "func.func") &&
      !(tl_check_static_shapes(job, entry) && tl_source_lower_tosa(job, compilation->module)))
    return false;
  if (tl_asks_for_scalar_code(options))
    return !is_hlo ||
           TL_FAIL(job, tl_op_location(job->arena, entry), "StableHLO cannot run as scalar code");
  if (!tl_is_graph(entry, is_wanted))
    return true;
  compilation->job = &trial;
  bool is_done = fuse(compilation, options, entry);
  compilation->job = job;
  if (!is_done && !is_hlo && !is_wanted && !trial.is_final)
    return true;
  tl_job_adopt(job, &trial);
  return is_done;
}

bool tl_holds_graph(const tl_compilation *compilation) {
  return !mlirOperationIsNull(tl_find_child(compilation->module, "df.graph"));
}

static MlirBlock body_of_graph(const tl_compilation *compilation) {
  return tl_op_block(tl_find_child(compilation->module, "df.graph"), 0);
}

bool tl_run_on_kernels(const tl_compilation *compilation, const tl_options *options,
                       bool (*run)(tl_compilation *compilation, const tl_options *options)) {
  TL_EACH_OP (op, body_of_graph(compilation))
    if (tl_op_is(op, "builtin.module") && !run(&(tl_compilation){compilation->job, op}, options))
      return false;
  return true;
}

static const char *kernel_name(tl_arena *arena, MlirOperation module) {
  const char *name = tl_get_string(arena, tl_find_child(module, "df.program"), "sym_name");
  return name ? name : "";
}

static bool is_for_one_kernel(const tl_option *option) {
  return tl_is_listed("plan pin", option->key);
}

// Takes `KERNEL: TEXT; KERNEL: TEXT` apart. Each item's key is a kernel's name.
static tl_options parts_of(tl_arena *arena, const char *value) {
  tl_options parts = {0};
  for (char *rest = tl_format(arena, "%s", value), *part; (part = strsep(&rest, ";"));) {
    part += strspn(part, " \n");
    const char *name = strsep(&part, ":");
    if (*name)
      TL_APPEND(arena, parts, (tl_option){name, part ? part : ""});
  }
  return parts;
}

// By its name, or as #N, counted from 0.
static bool names_kernel(tl_arena *arena, const char *key, MlirOperation module) {
  int number = 0;
  MlirOperation op = mlirBlockGetFirstOperation(mlirOperationGetBlock(module));
  for (; !mlirOperationEqual(op, module); op = mlirOperationGetNextInBlock(op))
    number += tl_op_is(op, "builtin.module");
  const char *names[] = {kernel_name(arena, module), tl_format(arena, "#%d", number)};
  return tl_find_name(names, TL_LENGTH(names), key) >= 0;
}

static bool has_kernel(const tl_compilation *compilation, const char *key) {
  TL_EACH_OP (op, body_of_graph(compilation))
    if (tl_op_is(op, "builtin.module") && names_kernel(compilation->job->arena, key, op))
      return true;
  return false;
}

static bool check_kernel_names(const tl_compilation *compilation, const tl_options *options) {
  tl_arena *arena = compilation->job->arena;
  TL_LIST(const char *) names = {0};
  TL_EACH_OP (op, body_of_graph(compilation))
    if (tl_op_is(op, "builtin.module"))
      TL_APPEND(arena, names, kernel_name(arena, op));
  TL_EACH (option, *options) {
    tl_options parts = is_for_one_kernel(option) ? parts_of(arena, option->value) : (tl_options){0};
    TL_EACH (part, parts)
      if (!has_kernel(compilation, part->key))
        return strchr(part->key, '=')
                   ? TL_FAIL(
                         compilation->job, TL_NOWHERE,
                         "in a graph, --%s needs a kernel's name first, as in 'NAME: block=k:64'; "
                         "use %s",
                         option->key, tl_join_names(arena, names.items, names.count))
                   : TL_FAIL(compilation->job, TL_NOWHERE,
                             "the graph has no kernel '%s' for --%s; use %s", part->key,
                             option->key, tl_join_names(arena, names.items, names.count));
  }
  return true;
}

// Leaves room for resident tensors and, unless the user has a say in the plan, for other kernels.
static void add_room(tl_arena *arena, MlirOperation program, tl_options *own) {
  const char *pins = tl_get_string(arena, program, "df.pins");
  const char *strategy = tl_option_value(own, "strategy"), *given = tl_option_value(own, "reserve");
  if (pins && !tl_option_value(own, "plan") && !tl_option_value(own, "pin") &&
      (!strategy || !strcmp(strategy, "search")))
    TL_APPEND(arena, *own, (tl_option){"pin", pins});
  char *end = "";
  int64_t reserved = given ? strtoll(given, &end, 10) : 0;
  int64_t resident = tl_get_integer(program, "df.resident_bytes", 0);
  if (resident > 0 && reserved >= 0 && !*end)
    TL_APPEND(arena, *own,
              (tl_option){"reserve", tl_format(arena, "%" PRId64, tl_add(reserved, resident))});
}

static tl_options options_for_kernel(tl_arena *arena, const tl_options *options,
                                     MlirOperation module, bool with_strategy) {
  tl_options own = {0};
  TL_EACH (option, *options) {
    tl_options parts = is_for_one_kernel(option) ? parts_of(arena, option->value) : (tl_options){0};
    TL_EACH (part, parts)
      if (names_kernel(arena, part->key, module))
        TL_APPEND(arena, own, (tl_option){option->key, part->value});
    if (!is_for_one_kernel(option) && (with_strategy || strcmp(option->key, "strategy") != 0))
      TL_APPEND(arena, own, *option);
  }
  TL_APPEND(arena, own, (tl_option){"top-k", "1"});
  add_room(arena, tl_find_child(module, "df.program"), &own);
  return own;
}

// A strategy that is only for some kinds of kernel leaves the others to the search.
static const tl_ranking *plan_kernel(tl_job *job, MlirOperation module, const tl_options *options) {
  const char *name = kernel_name(job->arena, module);
  tl_job trial = {job->arena};
  tl_compilation kernel = {&trial, module};
  tl_options own = options_for_kernel(job->arena, options, module, true);
  if (tl_pass_plan(&kernel, &own) || trial.status != TL_BAD_INPUT ||
      !tl_option_value(options, "strategy")) {
    tl_job_adopt(job, &trial);
    return kernel.ranking;
  }
  TL_REMARK(job, tl_op_location(job->arena, module), "%s is searched for, because %s", name,
            tl_job_error(&trial));
  kernel.job = job;
  own = options_for_kernel(job->arena, options, module, false);
  return tl_pass_plan(&kernel, &own) ? kernel.ranking : NULL;
}

static void add_kernel(tl_arena *arena, const tl_ranking *own, int64_t resident_bytes,
                       tl_ranking *whole) {
  tl_ranked_plan *total = whole->plans.items;
  const tl_ranked_plan *best = own->plans.items;
  total->local_peak_bytes =
      tl_max(total->local_peak_bytes, best->local_peak_bytes + resident_bytes);
  total->cores_used = (int)tl_max(total->cores_used, best->cores_used);
  whole->problem = own->problem;
  whole->plan_ms += own->plan_ms;
  whole->plans_tried += own->plans_tried;
  TL_EACH (path, own->slow_paths)
    TL_APPEND(arena, whole->slow_paths, *path);
}

static tl_probed *summarise(tl_job *job, const tl_ranking *ranking) {
  const tl_ranked_plan *best = ranking->plans.items;
  tl_probed *summary = TL_NEW(job->arena, tl_probed);
  tl_plan plan;
  *summary = (tl_probed){best->model_us, best->dram_bytes};
  if (tl_parse_plan(&(tl_job){job->arena}, ranking->problem, best->spelling, &plan))
    summary->cores[1] = tl_plan_dimension_cores(&plan, 1);
  return summary;
}

// Gives each launch of a step the rows after the last one's. Where the plans have come out too
// large for that, a new step starts.
static void add_steps(const tl_compilation *compilation, tl_table *summaries, tl_ranking *whole) {
  tl_arena *arena = compilation->job->arena;
  const tl_machine *machine = whole->problem->machine;
  tl_builder b = {mlirOperationGetContext(compilation->module)};
  TL_LIST(tl_probed) step = {0};
  MlirOperation first = {NULL};
  int row = 0;
  TL_EACH_OP (op, body_of_graph(compilation)) {
    const char *name = tl_op_is(op, "df.launch") ? tl_get_string(arena, op, "kernel") : "";
    const tl_probed *own = *tl_table_slot(summaries, name, strlen(name));
    if (!own)
      continue;
    mlirOperationRemoveAttributeByName(op, mlirStringRefCreateFromCString("df.row"));
    if (row && tl_has_attribute(op, "df.beside") &&
        row + own->cores[1] <= machine->dimensions[1].size) {
      tl_set_attribute(first, tl_integer(&b, "df.row", 0));
      tl_set_attribute(op, tl_integer(&b, "df.row", row));
    } else {
      whole->plans.items->model_us += tl_step_us(machine, step.items, step.count);
      first = op;
      row = step.count = 0;
    }
    row += own->cores[1];
    TL_APPEND(arena, step, *own);
    whole->plans.items->dram_bytes += own->dram_bytes;
  }
  whole->plans.items->model_us += tl_step_us(machine, step.items, step.count);
}

static const tl_schedule *best_schedule(tl_arena *arena, const tl_ranking *ranking) {
  tl_job trial = {arena};
  tl_plan *plan = TL_NEW(arena, tl_plan);
  const tl_schedule *schedule;
  return tl_parse_plan(&trial, ranking->problem, ranking->plans.items->spelling, plan) &&
                 tl_expand_checked(&trial, ranking->problem, plan, &schedule)
             ? schedule
             : NULL;
}

bool tl_settle_graph_memory(const tl_compilation *compilation) {
  tl_sequence *sequence = compilation->sequence;
  if (!sequence)
    return true;
  sequence->partition.job = compilation->job; // df-fuse's has ended
  tl_arena *arena = tl_arena_create();
  const tl_schedule **schedules = TL_NEW_ARRAY(arena, const tl_schedule *, sequence->kernels.count);
  for (int i = 0; i < sequence->kernels.count; i++)
    schedules[i] = best_schedule(arena, compilation->kernel_rankings.count
                                            ? compilation->kernel_rankings.items[i]
                                            : compilation->ranking);
  tl_count_planned_bytes(sequence, schedules);
  tl_arena_destroy(arena);
  compilation->job->is_final |= !tl_fits_off_chip(sequence);
  return tl_check_offchip_room(compilation->job, sequence);
}

bool tl_plan_graph(tl_compilation *compilation, const tl_options *options) {
  tl_arena *arena = compilation->job->arena;
  tl_ranking *whole = TL_NEW(arena, tl_ranking);
  tl_text spelling = {arena};
  tl_table summaries = {arena};
  TL_APPEND(arena, whole->plans, (tl_ranked_plan){.bottleneck = "kernels"});
  if (!check_kernel_names(compilation, options))
    return false;
  TL_EACH_OP (op, body_of_graph(compilation)) {
    if (!tl_op_is(op, "builtin.module"))
      continue;
    const char *name = kernel_name(arena, op);
    const tl_ranking *own = plan_kernel(compilation->job, op, options);
    if (!own)
      return false;
    add_kernel(arena, own, tl_get_integer(tl_find_child(op, "df.program"), "df.resident_bytes", 0),
               whole);
    *tl_table_slot(&summaries, name, strlen(name)) = summarise(compilation->job, own);
    tl_text_print(&spelling, "%s%s: %s", spelling.length ? "; " : "", name,
                  own->plans.items->spelling);
    TL_APPEND(arena, compilation->kernel_rankings, own);
  }
  if (whole->problem)
    add_steps(compilation, &summaries, whole);
  whole->plans.items->spelling = tl_text_string(&spelling);
  if (compilation->sequence) {
    whole->bound_us = compilation->sequence->bound_us;
    whole->bound_by = compilation->sequence->bound_by;
    whole->plan_ms += compilation->sequence->plan_ms;
  }
  compilation->ranking = whole;
  return tl_settle_graph_memory(compilation);
}
