#include "tune/refit.h"

#include "driver/recipe.h"
#include "driver/setup.h"
#include "store/samples.h"
#include "support/integer.h"

#include <string.h>

// A fit times every row many times, and one workload's plans say much the same.
enum { MOST_WORKLOADS = 40, ROWS_A_WORKLOAD = 6 };

typedef struct {
  tl_workload workload;
  tl_samples samples;
} measured_workload;

typedef TL_LIST(measured_workload) measured_workloads;

static tl_samples samples_on(tl_arena *arena, const measured_workload *each, const char *device) {
  tl_samples found = {0};
  TL_EACH (sample, each->samples)
    if (!strcmp(sample->device, device))
      TL_APPEND(arena, found, *sample);
  return found;
}

static bool list_measured(tl_database *store, const char *hardware, measured_workloads *all) {
  tl_usages usages = {0};
  if (!tl_store_list_usages(store, &usages))
    return false;
  TL_EACH (usage, usages) {
    measured_workload each = {usage->workload};
    if (strcmp(each.workload.hardware, hardware) != 0 || all->count == MOST_WORKLOADS)
      continue;
    if (!tl_store_list_samples(store, &each.workload, &each.samples))
      return false;
    if (samples_on(store->job->arena, &each, "sim").count < each.samples.count)
      TL_APPEND(store->job->arena, *all, each);
  }
  return true;
}

static const char *busiest_rig(tl_arena *arena, const measured_workloads *all) {
  const char *busiest = "sim";
  int most = 0;
  TL_EACH (each, *all)
    TL_EACH (sample, each->samples) {
      if (!strcmp(sample->device, busiest) || !strcmp(sample->device, "sim"))
        continue;
      int count = 0;
      TL_EACH (other, *all)
        count += samples_on(arena, other, sample->device).count > 0;
      if (count > most)
        busiest = sample->device, most = count;
    }
  return busiest;
}

// A graph's kernels change with the rates being fitted, and then its measured plans fit them no
// more.
static bool is_one_program(tl_arena *arena, tl_request request) {
  request.context = tl_context_create();
  tl_compilation compilation;
  bool is_one =
      tl_compile(&(tl_job){arena}, &request, "df-fuse", &compilation) && !compilation.sequence;
  tl_compilation_release(&compilation);
  mlirContextDestroy(request.context);
  return is_one;
}

// The rows go evenly from the fastest plan to the slowest.
static bool observe(tl_database *store, const tl_workload *workload, const tl_samples *samples,
                    const char *folder, tl_observations *observations) {
  tl_recipe recipe;
  tl_request request;
  if (!tl_store_get_recipe(store, workload->key, &recipe) ||
      !tl_follow_recipe(store->job, &recipe, folder, &request))
    return false;
  if (!is_one_program(store->job->arena, request))
    return true;
  tl_request plain = tl_request_without(store->job->arena, &request, "hw set");
  int count = tl_min(samples->count, ROWS_A_WORKLOAD);
  for (int i = 0; i < count; i++) {
    const tl_sample *sample = &samples->items[i * (samples->count - 1) / tl_max(count - 1, 1)];
    if (!tl_request_for_setup(store->job, &plain, &sample->setup, &request))
      return false;
    TL_APPEND(store->job->arena, *observations,
              (tl_observation){.location = {store->path},
                               .problem = workload->key,
                               .group = "",
                               .program = request.program,
                               .options = request.options,
                               .time_us = sample->time_us});
  }
  return true;
}

bool tl_observations_from_store(tl_database *store, const char *hardware, const char *folder,
                                tl_observations *observations) {
  measured_workloads all = {0};
  if (!list_measured(store, hardware, &all))
    return false;
  const char *rig = busiest_rig(store->job->arena, &all);
  TL_EACH (each, all) {
    tl_samples samples = samples_on(store->job->arena, each, rig);
    if (!observe(store, &each->workload, &samples, folder, observations))
      return false;
  }
  return observations->count || TL_FAIL(store->job, (tl_location){store->path},
                                        "nothing here was measured for %s, but graphs or by its "
                                        "own simulation; run on a card, or "
                                        "tune with --device metalium, --command or --chip",
                                        hardware);
}

static void add_if_there(tl_arena *arena, const char *path, tl_calibration_request *request) {
  if (tl_parameter_of_field(&(tl_job){arena}, request->hardware, &request->settings, 1, path,
                            &(tl_fit_parameter){0}))
    TL_APPEND(arena, request->fields, path);
}

// Of two that the rows cannot tell apart, the earlier is fitted.
void tl_add_usual_fields(tl_arena *arena, const tl_machine *machine,
                         tl_calibration_request *request) {
  char *rest = tl_format(
      arena,
      "offchip_memory.bank_bandwidth matrix_unit.product matrix_unit.hifi3 matrix_unit.hifi4 "
      "matrix_unit.hifi2 matrix_unit.lofi matrix_unit.unpack_bandwidth matrix_unit.pack_bandwidth "
      "matrix_unit.accumulate_bandwidth exp.time exp2.time mul.time offchip_memory.latency launch");
  for (const char *path; (path = strsep(&rest, " "));)
    add_if_there(arena, path, request);
  for (int i = 0; i < machine->network_count; i++)
    add_if_there(arena, tl_format(arena, "%s.link_bandwidth", machine->networks[i].name), request);
  for (int i = 0; i < machine->mover_count; i++)
    add_if_there(arena, tl_format(arena, "%s.issue", machine->movers[i].name), request);
  request->has_usual_fields = true;
}
