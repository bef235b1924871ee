#include "tune/prediction.h"

#include "hw/hw.h"
#include "plan/ranking.h"
#include "support/text.h"
#include "tune/measure.h"

#include <string.h>

// Loads machines, and remembers the last: most rows have no settings of their own.
typedef struct {
  tl_job *job;
  const char *hardware;
  tl_settings settings;
  const char *last_key;
  const tl_machine *last;
} machine_cache;

static bool machine_for(machine_cache *cache, const tl_observation *row,
                        const tl_machine **machine) {
  tl_arena *arena = cache->job->arena;
  tl_settings all = tl_settings_with(arena, &cache->settings, &(tl_fit_parameters){0});
  tl_text key = {arena};
  TL_EACH (option, row->options)
    if (!strcmp(option->key, "set"))
      tl_text_print(&key, "%s\n", *TL_APPEND(arena, all, option->value));
  if ((!cache->last || strcmp(cache->last_key, tl_text_string(&key)) != 0) &&
      !tl_machine_load_with(cache->job, cache->hardware, all.items, all.count, &cache->last))
    return false;
  cache->last_key = tl_text_string(&key);
  *machine = cache->last;
  return true;
}

// Reports another job's error at the row that led to it.
static bool blame(tl_job *job, const tl_observation *row, const tl_job *failed) {
  const char *place = "";
  TL_EACH (diagnostic, failed->diagnostics)
    if (diagnostic->severity == TL_ERROR && diagnostic->location.file)
      place = tl_format(job->arena, "%s: ", diagnostic->location.file);
  tl_report(job, TL_ERROR, failed->status == TL_RUN_FAILED ? TL_RUN_FAILED : TL_BAD_INPUT,
            row->location, "%s%s", place, tl_job_error(failed));
  return false;
}

tl_settings tl_settings_with(tl_arena *arena, const tl_settings *settings,
                             const tl_fit_parameters *parameters) {
  tl_settings all = {0};
  TL_EACH (setting, *settings)
    TL_APPEND(arena, all, *setting);
  TL_EACH (each, *parameters)
    if (each->is_field)
      TL_APPEND(arena, all,
                tl_format(arena, "%s=%s", each->name, tl_parameter_text(arena, each, each->value)));
  return all;
}

bool tl_predictor_prepare(tl_predictor *predictor, const tl_observations *observations) {
  tl_job *job = predictor->job, loading = {job->arena};
  machine_cache cache = {&loading, predictor->hardware, predictor->settings};
  TL_EACH (seen, *observations) {
    const tl_machine *machine;
    if (!machine_for(&cache, seen, &machine))
      return blame(job, seen, &loading);
    tl_prepared_row row = {
        seen,
        .overhead =
            seen->overhead ? tl_find_unknown(job->arena, &predictor->unknowns, seen->overhead) : -1,
        .clock_ghz = machine->clock_ghz,
        .measured_cycles = seen->time_cycles + seen->time_us * machine->clock_ghz * 1e3};
    if (seen->pattern && !tl_transfer_pattern_read(job, seen->location, machine, seen->pattern,
                                                   &predictor->unknowns, &row.pattern))
      return false;
    TL_APPEND(job->arena, predictor->rows, row);
  }
  return true;
}

static tl_request request_for(tl_arena *arena, const tl_predictor *predictor,
                              const tl_settings *settings, const tl_prepared_row *row) {
  tl_request request = {predictor->context, row->observation->program};
  TL_APPEND(arena, request.options, (tl_option){"hw", predictor->hardware});
  TL_APPEND(arena, request.options, (tl_option){"no-store", ""});
  TL_EACH (setting, *settings)
    TL_APPEND(arena, request.options, (tl_option){"set", *setting});
  TL_EACH (option, row->observation->options)
    TL_APPEND(arena, request.options, *option);
  return row->plan ? tl_request_for_plan(arena, &request, row->plan) : request;
}

static bool time_program(tl_predictor *predictor, const tl_settings *settings, bool by_model,
                         tl_prepared_row *row, double *cycles) {
  tl_job *job = tl_job_create();
  tl_request request = request_for(job->arena, predictor, settings, row);
  tl_execution_options options = {tl_device_find(job, "sim"), {.timing_only = true}};
  tl_compilation compilation;
  tl_execution execution = {0};
  bool ok = tl_compile(job, &request, by_model ? "df-plan" : NULL, &compilation) &&
            (by_model || tl_execute(&request, &compilation, &options, &execution));
  if (ok) {
    const tl_ranked_plan *plan = compilation.ranking->plans.items;
    *cycles = (by_model ? plan->model_us : execution.result.time_us) * row->clock_ghz * 1e3;
    if (!row->plan)
      row->plan = tl_format(predictor->job->arena, "%s", plan->spelling);
  } else {
    blame(predictor->job, row->observation, job);
  }
  tl_compilation_release(&compilation);
  tl_job_destroy(job);
  return ok;
}

static bool time_pattern(tl_predictor *predictor, machine_cache *cache, const double *unknowns,
                         const tl_prepared_row *row, double *cycles) {
  const tl_machine *machine;
  return (machine_for(cache, row->observation, &machine) &&
          tl_transfer_pattern_time(cache->job, machine, &row->pattern, unknowns, cycles)) ||
         blame(predictor->job, row->observation, cache->job);
}

bool tl_predict(tl_predictor *predictor, const tl_prediction_request *request, double *cycles) {
  tl_job *scratch = tl_job_create();
  machine_cache cache = {
      scratch, predictor->hardware,
      tl_settings_with(scratch->arena, &predictor->settings, request->parameters)};
  double *unknowns = TL_NEW_ARRAY(scratch->arena, double, predictor->unknowns.count);
  for (int i = 0; i < predictor->unknowns.count; i++)
    unknowns[i] = request->parameters->items[i].value;
  bool ok = true;
  for (int i = 0; ok && i < predictor->rows.count; i++) {
    tl_prepared_row *row = &predictor->rows.items[i];
    if (request->wanted[i])
      ok = row->observation->pattern
               ? time_pattern(predictor, &cache, unknowns, row, &cycles[i])
               : time_program(predictor, &cache.settings, request->by_model, row, &cycles[i]);
  }
  tl_job_destroy(scratch);
  return ok;
}
