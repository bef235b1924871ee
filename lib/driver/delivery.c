#include "driver/delivery.h"

#include "driver/fingerprint.h"
#include "driver/recipe.h"
#include "driver/setup.h"
#include "plan/ranking.h"
#include "store/entries.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct tl_profile {
  const char *path;
  tl_workload workload;
  tl_setup setup;
  double saved_share; // what the default plan would take longer, as a share of the time
} tl_profile;

const char *tl_store_path(const tl_options *options) {
  const char *path = tl_option_value(options, "store");
  path = path ? path : getenv("TILELOOM_STORE");
  return path && *path && !tl_option_value(options, "no-store") ? path : NULL;
}

bool tl_opts_out_of_store(MlirOperation module) {
  bool opts_out = tl_has_attribute(module, "tileloom.no_store");
  TL_EACH_OP (op, tl_op_block(module, 0))
    opts_out |= tl_op_is(op, "builtin.module") ? tl_opts_out_of_store(op)
                                               : tl_has_attribute(op, "tileloom.no_store");
  return opts_out;
}

// The store reads the launch too, and would leave a pipe empty.
static bool check_launch_is_file(tl_job *job, const tl_options *options) {
  const char *path = tl_option_value(options, "launch");
  struct stat facts;
  return !path || stat(path, &facts) != 0 || S_ISREG(facts.st_mode) ||
         TL_FAIL(job, TL_NOWHERE, "the launch is not a regular file");
}

static bool steers_the_plan(const tl_options *options) {
  const char *strategy = tl_option_value(options, "strategy");
  return tl_option_value(options, "plan") || tl_option_value(options, "pin") ||
         (strategy && strcmp(strategy, "search") != 0);
}

static void remark_on_entry(tl_job *job, const tl_profile *profile, const char *why) {
  TL_REMARK(job, (tl_location){profile->path},
            "the entry for %s is not used, because %s; `tileloom tune validate` re-checks it",
            profile->workload.name, why);
}

static bool is_deliverable(tl_job *job, const tl_request *request, const tl_profile *profile,
                           const tl_entry *entry) {
  if (!tl_entry_has_plan(entry) || steers_the_plan(&request->options))
    return false;
  const char *why = tl_why_stale(job->arena, entry, &profile->workload);
  if (why)
    remark_on_entry(job, profile, why);
  return !why;
}

// If the entry is illegal, this starts again without it.
static bool deliver(tl_job *job, const tl_request *request, const tl_entry *entry,
                    tl_profile *profile, tl_compilation *compilation) {
  tl_job trial = {job->arena};
  tl_request tuned;
  if (tl_request_for_setup(&trial, request, &entry->setup, &tuned) &&
      tl_finish_compilation(&trial, &tuned, NULL, compilation)) {
    tl_job_adopt(job, &trial);
    compilation->job = job;
    compilation->store_hit = true;
    profile->setup.switches = entry->setup.switches;
    profile->saved_share = entry->default_us / entry->time_us - 1;
    return true;
  }
  tl_file source = compilation->source;
  tl_request again = *request;
  again.source = &source;
  tl_compilation_release(compilation);
  if (!tl_begin_compilation(job, &again, compilation) ||
      !tl_finish_compilation(job, &again, NULL, compilation))
    return false;
  remark_on_entry(job, profile, tl_job_error(&trial));
  return true;
}

static bool add_use(tl_database *store, const tl_profile *profile, const char *device,
                    double time_us) {
  return tl_store_add_use(store, &profile->workload, &profile->setup, device, time_us,
                          time_us * profile->saved_share);
}

static bool look_up(tl_job *job, const tl_request *request, const tl_compilation *compilation,
                    tl_profile *profile, tl_database *store, tl_entry *entry) {
  return check_launch_is_file(job, &request->options) &&
         tl_identify_workload(job, request, compilation, &profile->workload) &&
         tl_store_open(job, profile->path, TL_STORE_OR_NEW, store) &&
         tl_store_find_entry(store, &profile->workload, entry);
}

static bool record_compile(tl_database *store, const tl_request *request, tl_profile *profile,
                           tl_compilation *compilation) {
  tl_planned_kernels kernels = {0};
  if (!tl_list_planned_kernels(store->job, compilation, &kernels))
    return false;
  profile->setup = tl_spell_setup(store->job->arena, &kernels, profile->setup.switches);
  bool is_known;
  bool ok = tl_store_begin(store) && tl_store_has_workload(store, &profile->workload, &is_known) &&
            (is_known || tl_keep_workload(store, request, compilation, &profile->workload)) &&
            add_use(store, profile, TL_MODEL_DEVICE, compilation->ranking->plans.items->model_us);
  return tl_store_end(store, ok);
}

bool tl_compile_with_store(tl_job *job, const tl_request *request, tl_compilation *compilation) {
  const char *path = tl_store_path(&request->options);
  if (!tl_begin_compilation(job, request, compilation))
    return false;
  if (!path || tl_opts_out_of_store(compilation->module))
    return tl_finish_compilation(job, request, NULL, compilation);
  tl_profile *profile = TL_NEW(job->arena, tl_profile);
  *profile = (tl_profile){tl_format(job->arena, "%s", path), .setup.switches = ""};
  tl_job aside = {job->arena};
  tl_database store = {0};
  tl_entry entry;
  bool is_open = look_up(&aside, request, compilation, profile, &store, &entry);
  bool ok = is_open && is_deliverable(job, request, profile, &entry)
                ? deliver(job, request, &entry, profile, compilation)
                : tl_finish_compilation(job, request, NULL, compilation);
  if (ok && is_open && record_compile(&store, request, profile, compilation))
    compilation->profile = profile;
  else if (ok)
    TL_WARN(job, (tl_location){path}, "this compile is not %s: %s",
            is_open ? "recorded" : "looked up or recorded", tl_job_error(&aside));
  tl_store_close(&store);
  return ok;
}

void tl_record_run(tl_job *job, const tl_profile *profile, const tl_run_result *result) {
  if (!profile || result->time_source == TL_TIME_UNKNOWN)
    return;
  tl_job aside = {job->arena};
  tl_database store;
  if (!tl_store_open(&aside, profile->path, TL_STORE_EXISTING, &store) ||
      !add_use(&store, profile, result->time_source == TL_TIME_MEASURED ? "metalium" : "sim",
               result->time_us))
    TL_WARN(job, (tl_location){profile->path}, "this run is not recorded: %s",
            tl_job_error(&aside));
  tl_store_close(&store);
}
