// `tileloom calibrate`, and `tune refit`, which takes its measurements from a store.
#include "driver/fingerprint.h"
#include "hw/hw.h"
#include "support/files.h"
#include "support/statistics.h"
#include "support/text.h"
#include "support/workspace.h"
#include "tune/refit.h"
#include "tuning_commands.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_ROUNDS = 5 };
static const double noticeable_error = 0.01, usual_held_out_share = 0.3;
static const char *const methods[] = {"sim", "model", "both"};
static const char *const sides[] = {[TL_FITTED] = "fit", [TL_HELD_OUT] = "test"};

typedef struct {
  tl_arena *arena;
  tl_observations observations;
  tl_calibration calibration;
} outcome;

// Relative to what was measured.
typedef struct {
  const char *group;
  tl_split_side side;
  int rows;
  double mean_before, mean, median, worst;
} errors;

typedef TL_LIST(errors) error_table;

// Of all groups, if `group` is NULL.
static errors errors_of(const outcome *o, const char *group, tl_split_side side) {
  double *sizes = TL_NEW_ARRAY(o->arena, double, o->observations.count), before = 0, after = 0;
  int count = 0;
  for (int i = 0; i < o->observations.count; i++) {
    const tl_observation *seen = &o->observations.items[i];
    const tl_calibrated_row *row = &o->calibration.rows[i];
    if (seen->split != side || (group && strcmp(seen->group, group) != 0))
      continue;
    before += fabs(row->before_us / row->measured_us - 1);
    after += sizes[count++] = fabs(row->after_us / row->measured_us - 1);
  }
  return (errors){group ? group : "all",
                  side,
                  count,
                  before / fmax(count, 1),
                  after / fmax(count, 1),
                  tl_quantile(sizes, count, 0.5),
                  tl_quantile(sizes, count, 1)};
}

static error_table tabulate(const outcome *o) {
  TL_LIST(const char *) groups = {0};
  error_table table = {0};
  TL_EACH (seen, o->observations)
    if (*seen->group && tl_find_name(groups.items, groups.count, seen->group) < 0)
      TL_APPEND(o->arena, groups, seen->group);
  TL_APPEND(o->arena, groups, NULL);
  TL_EACH (group, groups)
    for (tl_split_side side = TL_FITTED; side <= TL_HELD_OUT; side++) {
      errors found = errors_of(o, *group, side);
      if (found.rows)
        TL_APPEND(o->arena, table, found);
    }
  return table;
}

static json_t *outcome_json(const outcome *o) {
  json_t *fields = json_object(), *unknowns = json_object();
  json_t *table = json_array(), *rows = json_array();
  TL_EACH (each, o->calibration.parameters)
    json_object_set_new(each->is_field ? fields : unknowns, each->name,
                        json_string(tl_parameter_text(o->arena, each, each->value)));
  error_table all = tabulate(o);
  TL_EACH (e, all)
    json_array_append_new(table,
                          json_pack("{ss ss si sf sf sf sf}", "group", e->group, "split",
                                    sides[e->side], "rows", e->rows, "mean_before", e->mean_before,
                                    "mean", e->mean, "median", e->median, "worst", e->worst));
  for (int i = 0; i < o->observations.count; i++) {
    const tl_observation *seen = &o->observations.items[i];
    const tl_calibrated_row *row = &o->calibration.rows[i];
    json_array_append_new(rows, json_pack("{si ss sf sf sf}", "line", seen->location.line, "split",
                                          sides[seen->split], "measured_us", row->measured_us,
                                          "before_us", row->before_us, "after_us", row->after_us));
  }
  return json_pack("{si so so si so so}", "version", 1, "fields", fields, "unknowns", unknowns,
                   "rounds", o->calibration.rounds, "errors", table, "rows", rows);
}

static void print_outcome(const outcome *o) {
  TL_EACH (each, o->calibration.parameters)
    printf("%-34s %-16s %s%s\n", each->name, tl_parameter_text(o->arena, each, each->value),
           each->is_field ? "was " : "of the measurements, not the chip",
           each->is_field ? tl_parameter_text(o->arena, each, each->start) : "");
  printf("%s%-24s %-8s %6s %12s %7s %7s %7s\n", o->calibration.parameters.count ? "\n" : "",
         "Error of", "", "rows", "mean before", "mean", "median", "worst");
  error_table all = tabulate(o);
  TL_EACH (e, all)
    printf("%-24s %-8s %6d %11.1f%% %6.1f%% %6.1f%% %6.1f%%\n", e->group,
           e->side == TL_FITTED ? "fitted" : "held out", e->rows, 100 * e->mean_before,
           100 * e->mean, 100 * e->median, 100 * e->worst);
}

static tl_calibration_request read_request(const invocation *invocation,
                                           tl_calibration_method usual) {
  tl_arena *arena = invocation->job->arena;
  const char *method = tl_option_value(&invocation->options, "through");
  tl_calibration_request request = {
      .hardware = tl_option_value(&invocation->options, "hw"),
      .method = method ? tl_find_name(methods, TL_LENGTH(methods), method) : (int)usual,
      .held_out_share = flag_number(invocation, "hold-out", usual_held_out_share),
      .most_rounds = flag_number(invocation, "rounds", USUAL_ROUNDS)};
  TL_EACH (option, invocation->options) {
    char *rest = tl_format(arena, "%s", option->value);
    if (!strcmp(option->key, "set"))
      TL_APPEND(arena, request.settings, option->value);
    for (const char *path; !strcmp(option->key, "fit") && (path = strtok_r(rest, ", ", &rest));)
      if (tl_find_name(request.fields.items, request.fields.count, path) < 0)
        TL_APPEND(arena, request.fields, path);
  }
  return request;
}

// Before the fit, which may be long.
static bool check_output(tl_job *job, const char *path) {
  struct stat facts;
  if (!lstat(path, &facts))
    return TL_FAIL(job, (tl_location){path}, "this exists, and is kept; give -o a new name");
  return !access(tl_format(job->arena, "%.*s.", (int)(basename(path) - path), path), W_OK) ||
         TL_FAIL(job, (tl_location){path}, "its folder does not exist, or cannot be written to");
}

static const char *provenance(const outcome *o) {
  errors test = errors_of(o, NULL, TL_HELD_OUT);
  return tl_format(o->arena, "Fitted by tileloom calibrate to %d measurements. %s",
                   o->observations.count - test.rows,
                   test.rows ? tl_format(o->arena, "Mean error on %d others: %.1f%%.", test.rows,
                                         100 * test.mean)
                             : "None were held out.");
}

static bool check_request(const invocation *invocation, const tl_calibration_request *request) {
  tl_job *job = invocation->job;
  const char *output = tl_option_value(&invocation->options, "output");
  if (request->held_out_share > 1)
    return TL_FAIL_USAGE(job, "--hold-out takes a share from 0 to 1, such as 0.3");
  if (request->held_out_share == 1 && request->fields.count)
    return TL_FAIL_USAGE(job, "--hold-out 1 leaves no problem to fit to; give less, such as 0.3");
  if (output && !request->fields.count)
    return TL_FAIL_USAGE(job, "nothing to write without --fit; `tileloom hw show HW --fields` "
                              "lists what can be fitted");
  return !output || check_output(job, output);
}

static bool fit_and_print(const invocation *invocation, tl_calibration_request *request,
                          outcome *o) {
  tl_job *job = invocation->job;
  const char *output = tl_option_value(&invocation->options, "output");
  request->context = tl_context_create();
  bool ok = tl_calibrate(job, request, &o->observations, &o->calibration);
  mlirContextDestroy(request->context);
  if (!ok)
    return false;
  errors test = errors_of(o, NULL, TL_HELD_OUT);
  if (request->fields.count && !test.rows)
    TL_WARN(job, TL_NOWHERE, "no problem was held out, so nothing shows that the fit carries over");
  else if (test.rows && test.mean > test.mean_before + noticeable_error)
    TL_WARN(job, TL_NOWHERE,
            "the held-out rows are further off than before; measure more kinds of problem, or fit "
            "fewer fields");
  if (has_flag(invocation, "json"))
    print_json(outcome_json(o));
  else
    print_outcome(o);
  return !output || tl_write_extension(job, output, request->hardware, &o->calibration.settings,
                                       provenance(o));
}

bool command_calibrate(const invocation *invocation) {
  tl_calibration_request request = read_request(invocation, TL_THROUGH_SIM);
  outcome o = {invocation->job->arena};
  return check_request(invocation, &request) &&
         tl_observations_read(invocation->job, invocation->operand, &o.observations) &&
         fit_and_print(invocation, &request, &o);
}

static bool refit(const invocation *invocation, tl_database *store) {
  tl_calibration_request request = read_request(invocation, TL_THROUGH_BOTH);
  outcome o = {invocation->job->arena};
  const tl_machine *machine;
  if (!tl_machine_load_with(invocation->job, request.hardware, request.settings.items,
                            request.settings.count, &machine))
    return false;
  if (!request.fields.count)
    tl_add_usual_fields(o.arena, machine, &request);
  tl_workspace workspace;
  if (!check_request(invocation, &request) || !tl_workspace_open(invocation->job, &workspace))
    return false;
  bool ok = tl_observations_from_store(store, tl_kind_of_hardware(o.arena, machine),
                                       workspace.folder, &o.observations) &&
            fit_and_print(invocation, &request, &o);
  tl_workspace_close(&workspace);
  return ok;
}

bool command_refit(const invocation *invocation) {
  return with_store(invocation, TL_STORE_EXISTING, refit);
}
