// `tileloom tune`, `tune validate` and `tune work`, which measure.
#include "driver/delivery.h"
#include "driver/fingerprint.h"
#include "driver/recipe.h"
#include "hw/hw.h"
#include "store/exchange.h"
#include "support/integer.h"
#include "support/json.h"
#include "tune/tuner.h"
#include "tuning_commands.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_TOP = 20, USUAL_MEASUREMENTS = 100, USUAL_CLUSTER_DEVICES = 16 };
static const double usual_tolerance = 0.02;

static const char *flag_text(const invocation *invocation, const char *name, const char *fallback) {
  const char *value = tl_option_value(&invocation->options, name);
  return value ? value : fallback;
}

// Workers run in folders of their own.
static bool make_absolute(tl_job *job, const char **path) {
  const char *given = *path;
  *path = *given ? realpath(given, TL_NEW_ARRAY(job->arena, char, PATH_MAX)) : "";
  return *path || TL_FAIL(job, (tl_location){given}, "cannot find it: %s", strerror(errno));
}

// Turns the name of a description into its df.system.
static bool print_chip(const invocation *invocation, const char **chip) {
  tl_job *job = invocation->job;
  const char **settings;
  int count = tl_option_values(job->arena, &invocation->options, "chip-set", &settings);
  MlirContext context = tl_context_create();
  MlirOperation module =
      mlirModuleGetOperation(mlirModuleCreateEmpty(mlirLocationUnknownGet(context)));
  bool ok = tl_hardware_load(job, *chip, settings, count, module);
  if (ok)
    *chip = tl_op_text(job->arena, tl_find_child(module, "df.system"));
  mlirOperationDestroy(module);
  mlirContextDestroy(context);
  return ok;
}

static bool read_rig(const invocation *invocation, tl_rig *rig) {
  tl_job *job = invocation->job;
  *rig = (tl_rig){flag_text(invocation, "device", "sim"),
                  flag_text(invocation, "chip", ""),
                  flag_text(invocation, "command", ""),
                  ".",
                  flag_text(invocation, "inputs", ""),
                  flag_number(invocation, "timeout", 0),
                  flag_number(invocation, "tolerance", usual_tolerance)};
  if (*rig->chip && tl_rig_is_noisy(rig))
    return TL_FAIL_USAGE(job,
                         "--chip is simulated, so it goes with no --command or other --device");
  if (!*rig->chip && has_flag(invocation, "chip-set"))
    return TL_FAIL_USAGE(job, "--chip-set needs --chip");
  return make_absolute(job, &rig->folder) && make_absolute(job, &rig->inputs) &&
         (!*rig->chip || print_chip(invocation, &rig->chip));
}

static bool read_tuning(const invocation *invocation, tl_database *store, tl_tuning *tuning) {
  *tuning = (tl_tuning){store->path,
                        .pools = {"/proc/self/exe", flag_text(invocation, "cluster", NULL)},
                        .effort = flag_number(invocation, "measurements", USUAL_MEASUREMENTS),
                        .budget_seconds = flag_number(invocation, "budget", 0),
                        .seed = strtoull(flag_text(invocation, "seed", "0"), NULL, 10),
                        .progress = stderr};
  if (!read_rig(invocation, &tuning->rig))
    return false;
  TL_EACH (option, invocation->options)
    if (has_flag(invocation, "hw") && tl_is_listed("hw set", option->key))
      TL_APPEND(invocation->job->arena, tuning->hardware, *option);
  int half = (int)tl_ceil_divide(sysconf(_SC_NPROCESSORS_ONLN), 2);
  int devices = tuning->pools.cluster           ? USUAL_CLUSTER_DEVICES
                : tl_rig_is_noisy(&tuning->rig) ? 1
                                                : half;
  tuning->pools.compiler_count = flag_number(invocation, "compilers", half);
  tuning->pools.device_count = flag_number(invocation, "devices", devices);
  return make_absolute(invocation->job, &tuning->pools.tool) && tl_store_check_writable(store);
}

//===--- Choosing workloads ---===//

static bool read_kind_of_hardware(const invocation *invocation, const char **kind) {
  tl_job *job = invocation->job;
  const char **settings;
  int count = tl_option_values(job->arena, &invocation->options, "set", &settings);
  const tl_machine *machine;
  if (!tl_machine_load_with(job, flag_text(invocation, "hw", ""), settings, count, &machine))
    return false;
  *kind = tl_kind_of_hardware(job->arena, machine);
  return true;
}

static bool add_program(const invocation *invocation, tl_database *store, tl_outcomes *outcomes) {
  tl_job *job = invocation->job;
  tl_request request = {tl_context_create(), invocation->operand, invocation->options};
  tl_workload *workload = &TL_APPEND(job->arena, *outcomes, (tl_outcome){0})->workload;
  tl_compilation compilation;
  bool ok = tl_begin_compilation(job, &request, &compilation) &&
            (!tl_opts_out_of_store(compilation.module) ||
             TL_FAIL(job, (tl_location){request.program},
                     "tileloom.no_store keeps this out of the store")) &&
            tl_identify_workload(job, &request, &compilation, workload) &&
            tl_keep_workload(store, &request, &compilation, workload);
  tl_compilation_release(&compilation);
  mlirContextDestroy(request.context);
  return ok;
}

// The costliest first: those with entries to validate, or else those that are yet to be tuned.
static bool add_fleet(const invocation *invocation, tl_database *store, const tl_tuning *tuning,
                      bool validates, tl_outcomes *outcomes) {
  tl_arena *arena = invocation->job->arena;
  const char *kind = NULL;
  tl_usages usages = {0};
  if ((has_flag(invocation, "hw") && !read_kind_of_hardware(invocation, &kind)) ||
      !tl_store_list_usages(store, &usages))
    return false;
  double most = validates ? INFINITY : flag_number(invocation, "top", USUAL_TOP);
  TL_EACH (usage, usages) {
    tl_entry entry;
    if (outcomes->count == most || (kind && strcmp(kind, usage->workload.hardware) != 0))
      continue;
    if (!tl_store_find_entry(store, &usage->workload, &entry))
      return false;
    if (validates ? tl_entry_has_plan(&entry)
                  : !tl_is_tuned(arena, tuning, &usage->workload, &entry))
      TL_APPEND(arena, *outcomes, (tl_outcome){usage->workload});
  }
  return true;
}

// The simulator can be any hardware, and other rigs are one.
static bool check_one_kind(tl_job *job, const tl_rig *rig, const tl_outcomes *outcomes) {
  TL_EACH (each, *outcomes)
    if ((*rig->chip || tl_rig_is_noisy(rig)) &&
        strcmp(each->workload.hardware, outcomes->items->workload.hardware) != 0)
      return TL_FAIL_USAGE(
          job, "the store has workloads for %s and for %s; say with --hw which is measured",
          outcomes->items->workload.hardware, each->workload.hardware);
  return true;
}

//===--- Outcomes ---===//

static json_t *outcome_json(tl_arena *arena, const tl_outcome *outcome) {
  json_t *object = workload_json(&outcome->workload), *times = json_array();
  TL_EACH (time_us, outcome->times_us)
    json_array_append_new(times, isfinite(*time_us) ? json_real(*time_us) : json_null());
  json_object_update_new(
      object, json_pack("{ss ss so si so?}", "result", outcome->result, "reason",
                        tl_as_utf8(arena, outcome->reason), "times_us", times, "resumed",
                        outcome->resumed_count, "entry",
                        outcome->entry.revision ? tl_entry_json(&outcome->entry) : NULL));
  return object;
}

static bool report(const invocation *invocation, const tl_outcomes *outcomes) {
  tl_job *job = invocation->job;
  json_t *list = json_array();
  TL_EACH (each, *outcomes) {
    json_array_append_new(list, outcome_json(job->arena, each));
    if (!has_flag(invocation, "json"))
      printf("%.8s  %-30s %-10s %s\n", each->workload.key, each->workload.name, each->result,
             each->reason);
    if (!strcmp(each->result, "failed"))
      TL_FAIL_RUN(job, TL_NOWHERE, "%s keeps the entry that it had: %s", each->workload.name,
                  each->reason);
  }
  if (has_flag(invocation, "json"))
    print_json(json_pack("{sO}", "workloads", list));
  else if (!outcomes->count)
    puts("No workload needs it.");
  json_decref(list);
  return job->status == TL_OK;
}

//===--- The commands ---===//

static bool tune(const invocation *invocation, tl_database *store) {
  tl_tuning tuning;
  tl_outcomes outcomes = {0};
  return read_tuning(invocation, store, &tuning) &&
         (invocation->operand ? add_program(invocation, store, &outcomes)
                              : add_fleet(invocation, store, &tuning, false, &outcomes)) &&
         check_one_kind(invocation->job, &tuning.rig, &outcomes) &&
         tl_tune(invocation->job, &tuning, &outcomes) && report(invocation, &outcomes);
}

bool command_tune(const invocation *invocation) {
  if (invocation->operand && !has_flag(invocation, "hw"))
    return TL_FAIL_USAGE(invocation->job,
                         "--hw is missing, if '%s' is a program; see `tileloom --help` for the "
                         "subcommands of `tune`",
                         invocation->operand);
  TL_EACH (option, invocation->options)
    if (!invocation->operand && tl_defines_workload(option->key) &&
        !tl_is_listed("hw set", option->key))
      return TL_FAIL_USAGE(invocation->job, "--%s needs a PROGRAM; stored workloads have their own",
                           option->key);
  return with_store(invocation, invocation->operand ? TL_STORE_OR_NEW : TL_STORE_EXISTING, tune);
}

static bool add_named(const invocation *invocation, tl_database *store, tl_outcomes *outcomes) {
  tl_workload *workload = &TL_APPEND(store->job->arena, *outcomes, (tl_outcome){0})->workload;
  tl_entry entry;
  if (has_flag(invocation, "hw"))
    return TL_FAIL_USAGE(store->job, "--hw validates all workloads of that hardware; name none");
  return tl_store_find_workload(store, invocation->operand, workload) &&
         tl_store_find_entry(store, workload, &entry) &&
         (tl_entry_has_plan(&entry) || TL_FAIL(store->job, (tl_location){store->path},
                                               "%s has no entry to validate", workload->name));
}

static bool validate(const invocation *invocation, tl_database *store) {
  tl_tuning tuning;
  tl_outcomes outcomes = {0};
  return read_tuning(invocation, store, &tuning) &&
         (invocation->operand ? add_named(invocation, store, &outcomes)
                              : add_fleet(invocation, store, &tuning, true, &outcomes)) &&
         check_one_kind(invocation->job, &tuning.rig, &outcomes) &&
         tl_validate(invocation->job, &tuning, &outcomes) && report(invocation, &outcomes);
}

bool command_validate(const invocation *invocation) {
  return with_store(invocation, TL_STORE_EXISTING, validate);
}

bool command_work(const invocation *invocation) {
  const char *folder = ".";
  return make_absolute(invocation->job, &folder) &&
         tl_take_step(invocation->job, invocation->operand, folder);
}
