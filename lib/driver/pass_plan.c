// The passes between the tile program and the per-core program. The plan and the precision pass
// from one to the next as attributes of df.program.
#include "analysis/angles.h"
#include "analysis/reuse.h"
#include "cost/overlap.h"
#include "driver/passes.h"
#include "graph/graph_ir.h"
#include "ir/builder.h"
#include "ir/scalar_code.h"
#include "lower/lower.h"
#include "mapping/limits.h"
#include "mapping/stages.h"
#include "mapping/timing.h"
#include "plan/ranking.h"
#include "support/integer.h"
#include "support/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLAN_VERSION = 1, USUAL_TOP_COUNT = 10, MOST_THREADS = 256 };

static const char *const accumulators[] = {"wide", "narrow"};

// The problem has no analysis yet.
static bool read_problem(const tl_compilation *compilation, tl_problem **result) {
  tl_job *job = compilation->job;
  tl_problem *problem = *result = TL_NEW(job->arena, tl_problem);
  if (!tl_read_machine(compilation, &problem->machine))
    return false;
  const tl_matrix_unit *matrix = &problem->machine->matrix;
  if (matrix->tile_rows != matrix->tile_columns || matrix->tile_rows < 2)
    return TL_FAIL(job, TL_NOWHERE, "%s has %dx%d tiles; only square ones can be planned for",
                   problem->machine->name, matrix->tile_rows, matrix->tile_columns);
  return true;
}

// The problem becomes that of the last stage, which is the one that the user's plan is for.
static bool divide(tl_job *job, tl_program *program, MlirOperation op, tl_problem *problem,
                   tl_stages *stages) {
  if (!tl_divide_with_layouts(job, program, problem,
                              tl_read_layouts(job->arena, op, program->storages.count), stages))
    return false;
  *problem = stages->items[stages->count - 1].problem;
  return tl_check_problem(job, problem);
}

static const char *stage_key(tl_arena *arena, int stage, int stages, const char *what) {
  return stage + 1 == stages ? tl_format(arena, "df.%s", what)
                             : tl_format(arena, "df.stage%d_%s", stage + 1, what);
}

// Searches for each earlier stage's plan, and adds its cost to every plan of the last.
static bool plan_earlier_stages(tl_job *job, const tl_stages *stages, MlirOperation program,
                                tl_ranking *ranking) {
  tl_builder b = {mlirOperationGetContext(program)};
  for (int i = 0; i + 1 < stages->count; i++) {
    const tl_stage *stage = &stages->items[i];
    tl_ranking own;
    if (!tl_rank_plans(job, &stage->problem, &(tl_plan_request){.top_count = 1}, &own))
      return false;
    const tl_ranked_plan *best = own.plans.items;
    tl_set_attribute(program,
                     tl_label(&b, stage_key(job->arena, i, stages->count, "plan"), best->spelling));
    TL_EACH (plan, ranking->plans) {
      plan->model_us += best->model_us;
      plan->exposed_us += best->exposed_us;
      plan->exchange_us += best->exchange_us;
      plan->dram_bytes += best->dram_bytes;
      plan->local_peak_bytes = tl_max(plan->local_peak_bytes, best->local_peak_bytes);
      plan->cores_used = tl_max(plan->cores_used, best->cores_used);
    }
    ranking->plan_ms += own.plan_ms;
    const char *what = tl_format(job->arena, "an earlier kernel %s", stage->purpose);
    TL_APPEND(job->arena, ranking->slow_paths,
              (tl_slow_path){stage->location, what, best->model_us});
    TL_EACH (path, own.slow_paths)
      TL_APPEND(job->arena, ranking->slow_paths, *path);
  }
  return true;
}

static bool expand_stage(tl_job *job, const tl_stages *stages, int stage, MlirOperation program,
                         const tl_schedule **schedule) {
  const tl_problem *problem = &stages->items[stage].problem;
  const char *spelling =
      tl_get_string(job->arena, program, stage_key(job->arena, stage, stages->count, "plan"));
  if (!spelling)
    return TL_FAIL(job, tl_op_location(job->arena, program),
                   "kernel %d of the program has no plan; run --df-plan first", stage + 1);
  tl_plan *plan = TL_NEW(job->arena, tl_plan);
  return tl_parse_plan(job, problem, spelling, plan) &&
         tl_expand_checked(job, problem, plan, schedule);
}

// Leaves `choice` alone if the option is absent.
static bool choose(tl_job *job, const char *key, const char *value, const char *const *names,
                   int count, int *choice) {
  if (value)
    *choice = tl_find_name(names, count, value);
  return *choice >= 0 || TL_FAIL_USAGE(job, "unknown %s '%s'; use %s", key, value,
                                       tl_join_names(job->arena, names, count));
}

static bool read_count(tl_job *job, const tl_options *options, const char *key, int64_t least,
                       int64_t *count) {
  const char *text = tl_option_value(options, key);
  if (!text)
    return true;
  char *end;
  errno = 0;
  *count = strtoll(text, &end, 10);
  return (end != text && !*end && !errno && *count >= least && *count <= INT32_MAX) ||
         TL_FAIL_USAGE(job, "%s is '%s'; use a whole number from %d to %d", key, text, (int)least,
                       INT32_MAX);
}

static bool read_effort(tl_job *job, const tl_options *options, tl_plan_request *request) {
  int64_t threads = 0;
  if (!read_count(job, options, "threads", 1, &threads))
    return false;
  request->thread_count = tl_min(threads, MOST_THREADS);
  const char *text = tl_option_value(options, "budget");
  char *end;
  return !text || ((request->budget_seconds = strtod(text, &end)) > 0 && !*end) ||
         TL_FAIL_USAGE(job, "budget is '%s'; use a number of seconds above 0", text);
}

static bool set_precision(tl_job *job, const char *fidelity_name, const char *accumulator,
                          bool approximate, tl_problem *problem) {
  int narrow = 0;
  if (!choose(job, "accumulator", accumulator, accumulators, TL_LENGTH(accumulators), &narrow))
    return false;
  int fidelity = narrow ? TL_HIFI4 : (int)problem->machine->matrix.safe_wide_fidelity;
  if (!choose(job, "fidelity", fidelity_name, tl_fidelity_names, TL_FIDELITY_COUNT, &fidelity))
    return false;
  problem->precision = (tl_precision){fidelity, approximate, narrow};
  return true;
}

// A graph that fuses into one kernel comes here whole, so its spellings may still name that kernel.
static bool drop_kernel_name(tl_job *job, const char **spelling) {
  const char *name = *spelling + strspn(*spelling, " ");
  int length = (int)strcspn(name, ":= ");
  if (name[length] != ':')
    return true;
  *spelling = name + length + 1;
  return !strncmp(name, "#0:", 3) ||
         TL_FAIL(job, TL_NOWHERE, "the program is one kernel, so leave out '%.*s:', or write '#0:'",
                 length, name);
}

static void remark_on_unused_strategy(tl_job *job, const tl_options *options) {
  const char *strategy = tl_option_value(options, "strategy");
  if (strategy && tl_option_value(options, "plan"))
    TL_REMARK(job, TL_NOWHERE, "the plan is given, so strategy %s is not used", strategy);
}

static bool read_request(tl_job *job, const tl_options *options, const tl_problem *problem,
                         tl_plan_request *request) {
  int strategy = TL_STRATEGY_SEARCH;
  int64_t top_count = USUAL_TOP_COUNT;
  if (!choose(job, "strategy", tl_option_value(options, "strategy"), tl_strategy_names,
              TL_STRATEGY_COUNT, &strategy) ||
      !read_count(job, options, "top-k", 1, &top_count))
    return false;
  if (tl_asks_for_scalar_code(options))
    return TL_FAIL(job, problem->analysis->program->location,
                   "this is a tile program; for scalar code, give --df-raise strategy=scalar");
  remark_on_unused_strategy(job, options);
  *request = (tl_plan_request){.strategy = strategy, .top_count = top_count};
  if (!read_effort(job, options, request))
    return false;
  const char **pins;
  int pin_count = tl_option_values(job->arena, options, "pin", &pins);
  for (int i = 0; i < pin_count; i++)
    if (!drop_kernel_name(job, &pins[i]) || !tl_parse_pins(job, problem, pins[i], &request->pins))
      return false;
  const char *spelling = tl_option_value(options, "plan");
  tl_plan *given = spelling ? TL_NEW(job->arena, tl_plan) : NULL;
  request->given = given;
  return !spelling ||
         (drop_kernel_name(job, &spelling) && tl_parse_plan(job, problem, spelling, given));
}

static void warn_of_unsafe_fidelity(tl_job *job, const tl_problem *problem) {
  tl_fidelity safe = problem->machine->matrix.safe_wide_fidelity;
  if (!problem->precision.narrow && problem->precision.fidelity > safe)
    TL_WARN(job, TL_NOWHERE,
            "%s silicon corrupts an occasional element at %s with fp32 sums; %s is safe",
            problem->machine->name, tl_fidelity_names[problem->precision.fidelity],
            tl_fidelity_names[safe]);
}

// Cores with a compute thread cut a value to 10 bits of mantissa as it enters the registers.
static void warn_of_large_angles(tl_job *job, const tl_program *program,
                                 const tl_machine *machine) {
  enum { HARMLESS_RADIANS = 256 };
  const tl_node *node = machine->is_single_threaded
                            ? NULL
                            : tl_find_large_angle(job->arena, program, HARMLESS_RADIANS);
  if (node)
    TL_WARN(job, node->location,
            "this angle may pass %d radians, and %s may lose a thousandth of it; "
            "pass its sines and cosines as a tensor",
            HARMLESS_RADIANS, machine->name);
}

static void record_plan(MlirOperation program, const tl_problem *problem, const char *spelling) {
  tl_builder b = {mlirOperationGetContext(program)};
  tl_precision precision = problem->precision;
  tl_set_attribute(program, tl_label(&b, "df.plan", spelling));
  tl_set_attribute(program, tl_integer(&b, "df.plan_version", PLAN_VERSION));
  tl_set_attribute(program, tl_label(&b, "df.fidelity", tl_fidelity_names[precision.fidelity]));
  tl_set_attribute(program, tl_label(&b, "df.accumulate", accumulators[precision.narrow]));
  tl_set_attribute(program, tl_flag(&b, "df.approximate", precision.approximate));
  tl_set_attribute(program, tl_integer(&b, "df.reserved_bytes", problem->reserved_bytes));
}

bool tl_pass_annotate_reuse(tl_compilation *compilation, const tl_options *options) {
  if (tl_holds_graph(compilation))
    return tl_run_on_kernels(compilation, options, tl_pass_annotate_reuse);
  return !mlirOperationIsNull(tl_find_scalar_code(compilation->module)) ||
         tl_annotate_reuse(compilation->job, compilation->module);
}

static bool plan_tile_program(tl_job *job, const tl_options *options, tl_program *whole,
                              MlirOperation program, tl_problem *problem, tl_ranking *ranking) {
  tl_stages stages;
  tl_plan_request request;
  warn_of_large_angles(job, whole, problem->machine);
  if (!divide(job, whole, program, problem, &stages) ||
      !read_request(job, options, problem, &request) ||
      !tl_rank_plans(job, problem, &request, ranking) ||
      !plan_earlier_stages(job, &stages, program, ranking))
    return false;
  warn_of_unsafe_fidelity(job, problem);
  TL_EACH (path, ranking->slow_paths)
    TL_REMARK(job, path->location, "%s, which is slow", path->what);
  return true;
}

static bool plan_scalar_code(tl_job *job, const tl_options *options, tl_program *whole,
                             MlirOperation code, tl_problem *problem, tl_ranking *ranking) {
  int strategy = TL_STRATEGY_SCALAR;
  tl_scalar_plan plan;
  if (tl_option_value(options, "pin") ||
      (tl_option_value(options, "plan") && !tl_asks_for_scalar_code(options)))
    return TL_FAIL(job, whole->location, "scalar code has one plan, 'scalar', and nothing to pin");
  if (!choose(job, "strategy", tl_option_value(options, "strategy"), tl_strategy_names,
              TL_STRATEGY_COUNT, &strategy) ||
      !tl_plan_scalar_code(job, whole, code, problem, &plan))
    return false;
  if (strategy != TL_STRATEGY_SCALAR)
    remark_on_unused_strategy(job, options);
  tl_rank_scalar_code(job->arena, &plan, ranking);
  return true;
}

bool tl_read_setting(const tl_compilation *compilation, const tl_options *options,
                     tl_problem **problem) {
  tl_job *job = compilation->job;
  if (!read_problem(compilation, problem))
    return false;
  (*problem)->is_unscheduled = tl_option_value(options, "no-schedule");
  return set_precision(job, tl_option_value(options, "fidelity"),
                       tl_option_value(options, "accumulate"),
                       tl_option_value(options, "approximate"), *problem) &&
         read_count(job, options, "reserve", 0, &(*problem)->reserved_bytes);
}

bool tl_pass_plan(tl_compilation *compilation, const tl_options *options) {
  if (tl_holds_graph(compilation))
    return tl_plan_graph(compilation, options);
  tl_job *job = compilation->job;
  tl_problem *problem;
  tl_program *whole;
  MlirOperation code = tl_find_scalar_code(compilation->module);
  MlirOperation program = tl_find_child(compilation->module, "df.program");
  tl_ranking *ranking = TL_NEW(job->arena, tl_ranking);
  if (!tl_read_setting(compilation, options, &problem) ||
      !tl_program_read(job, compilation->module, &whole, NULL) ||
      !(mlirOperationIsNull(code)
            ? plan_tile_program(job, options, whole, program, problem, ranking)
            : plan_scalar_code(job, options, whole, code, problem, ranking)))
    return false;
  record_plan(program, problem, ranking->plans.items[0].spelling);
  compilation->ranking = ranking;
  return tl_settle_graph_memory(compilation);
}

// A program with the plan and the precision that df-plan has recorded.
typedef struct {
  MlirOperation op;
  tl_program *whole;
  tl_problem *problem;
  TL_LIST(const tl_schedule *) schedules; // by stage; none for scalar code
} planned;

static bool expand_stages(tl_job *job, planned *program) {
  tl_stages stages;
  if (!divide(job, program->whole, program->op, program->problem, &stages))
    return false;
  for (int i = 0; i < stages.count; i++) {
    const tl_schedule *schedule;
    if (!expand_stage(job, &stages, i, program->op, &schedule))
      return false;
    TL_APPEND(job->arena, program->schedules, schedule);
  }
  return true;
}

static bool read_planned(const tl_compilation *compilation, bool is_unscheduled, planned *program) {
  tl_job *job = compilation->job;
  MlirOperation op = tl_find_child(compilation->module, "df.program");
  *program = (planned){op};
  if (!read_problem(compilation, &program->problem) ||
      !tl_program_read(job, compilation->module, &program->whole, NULL))
    return false;
  tl_problem *problem = program->problem;
  problem->is_unscheduled = is_unscheduled;
  problem->reserved_bytes = tl_get_integer(op, "df.reserved_bytes", 0);
  if (!tl_get_string(job->arena, op, "df.plan") || problem->reserved_bytes < 0 ||
      tl_get_integer(op, "df.plan_version", PLAN_VERSION) != PLAN_VERSION)
    return TL_FAIL(job, tl_op_location(job->arena, op),
                   "the program has no plan that this release reads; run --df-plan first");
  return set_precision(job, tl_get_string(job->arena, op, "df.fidelity"),
                       tl_get_string(job->arena, op, "df.accumulate"),
                       tl_has_attribute(op, "df.approximate"), problem) &&
         (!mlirOperationIsNull(tl_find_scalar_code(compilation->module)) ||
          expand_stages(job, program));
}

bool tl_pass_schedule(tl_compilation *compilation, const tl_options *options) {
  if (tl_holds_graph(compilation))
    return tl_run_on_kernels(compilation, options, tl_pass_schedule);
  tl_arena *arena = compilation->job->arena;
  if (!mlirOperationIsNull(tl_find_child(compilation->module, "df.executable")))
    return TL_FAIL(compilation->job, tl_op_location(arena, compilation->module),
                   "the program is lowered already; run --df-schedule before --df-lower");
  planned program;
  if (!read_planned(compilation, tl_option_value(options, "no-schedule"), &program))
    return false;
  tl_builder b = {mlirOperationGetContext(program.op)};
  for (int i = 0, count = program.schedules.count; i < count; i++) {
    const tl_schedule *schedule = program.schedules.items[i];
    tl_estimate estimate = tl_overlap_movers(tl_model_create(arena, schedule->problem), schedule);
    tl_set_attribute(program.op, tl_label(&b, stage_key(arena, i, count, "timing"),
                                          tl_spell_timings(arena, schedule)));
    tl_set_attribute(program.op, tl_integer(&b, stage_key(arena, i, count, "exposed_cycles"),
                                            llround(estimate.exposed_cycles)));
  }
  return true;
}

static bool lower(tl_job *job, const planned *program, MlirOperation module) {
  MlirOperation code = tl_find_scalar_code(module);
  tl_scalar_plan scalar;
  if (!mlirOperationIsNull(code))
    return tl_plan_scalar_code(job, program->whole, code, program->problem, &scalar) &&
           tl_lower_scalar_code(job, &scalar, module);
  int count = program->schedules.count;
  for (int i = 0; i < count; i++)
    if (!tl_set_timings(
            job, program->schedules.items[i],
            tl_get_string(job->arena, program->op, stage_key(job->arena, i, count, "timing"))))
      return false;
  return tl_lower(job, program->schedules.items, count, module);
}

bool tl_pass_lower(tl_compilation *compilation, const tl_options *options) {
  if (tl_holds_graph(compilation))
    return tl_run_on_kernels(compilation, options, tl_pass_lower);
  planned program;
  if (!read_planned(compilation, true, &program) ||
      !lower(compilation->job, &program, compilation->module))
    return false;
  mlirOperationDestroy(program.op);
  return true;
}

bool tl_pass_verify(tl_compilation *compilation, const tl_options *options) {
  if (tl_holds_graph(compilation))
    return tl_run_on_kernels(compilation, options, tl_pass_verify);
  const tl_machine *machine;
  return tl_read_machine(compilation, &machine) &&
         tl_verify_executable(compilation->job, machine, compilation->module);
}
