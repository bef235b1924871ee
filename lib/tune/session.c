#include "tune/session.h"

#include "driver/fingerprint.h"
#include "driver/recipe.h"
#include "plan/ranking.h"
#include "support/json.h"
#include "support/workspace.h"

#include <string.h>

// A new release may give the workload another fingerprint, or its hardware another description.
static bool identify(tl_session *s) {
  tl_compilation compilation;
  bool ok = tl_begin_compilation(s->job, &s->request, &compilation) &&
            tl_identify_workload(s->job, &s->request, &compilation, &s->workload) &&
            tl_keep_workload(&s->store, &s->request, &compilation, &s->workload) &&
            tl_make_recipe(s->job, &s->request, &compilation, &s->recipe);
  tl_compilation_release(&compilation);
  return ok;
}

static void replace_hardware(tl_session *s) {
  s->request = tl_request_without(s->job->arena, &s->request, "hw set");
  s->request.system = NULL;
  TL_EACH (option, s->tuning->hardware)
    TL_APPEND(s->job->arena, s->request.options, *option);
}

static bool run_in(tl_session *s, const char *folder, bool (*work)(tl_session *)) {
  if (!tl_store_get_recipe(&s->store, s->outcome.workload.key, &s->recipe) ||
      !tl_follow_recipe(s->job, &s->recipe, folder, &s->request))
    return false;
  if (s->tuning->hardware.count)
    replace_hardware(s);
  s->request.context = tl_context_create();
  bool ok = identify(s) && work(s);
  mlirContextDestroy(s->request.context);
  return ok;
}

bool tl_run_session(tl_session *s, bool (*work)(tl_session *)) {
  tl_workspace workspace;
  s->device = tl_rig_name(s->job->arena, &s->tuning->rig);
  if (!tl_workspace_open(s->job, &workspace))
    return false;
  bool ok = tl_store_open(s->job, s->tuning->store, TL_STORE_EXISTING, &s->store) &&
            run_in(s, workspace.folder, work);
  tl_store_close(&s->store);
  tl_workspace_close(&workspace);
  return ok;
}

bool tl_session_plan(const tl_session *s, tl_job *job, const tl_setup *setup, tl_planned *planned) {
  tl_request request;
  tl_compilation compilation = {0};
  *planned = (tl_planned){0};
  bool ok = tl_request_for_setup(job, &s->request, setup, &request) &&
            tl_compile(job, &request, *setup->positions ? NULL : "df-plan", &compilation) &&
            tl_list_planned_kernels(job, &compilation, &planned->kernels);
  tl_compilation_release(&compilation);
  if (!ok)
    return false;
  planned->setup = tl_spell_setup(job->arena, &planned->kernels, setup->switches);
  planned->model_us = compilation.ranking->plans.items->model_us;
  planned->is_graph = compilation.sequence;
  return true;
}

tl_ticket *tl_session_submit(const tl_session *s, const tl_setup *setup, bool is_check,
                             double deadline_ms) {
  return tl_submit(s->workers, &(tl_task){s->recipe, *setup, s->tuning->rig, is_check},
                   deadline_ms);
}

bool tl_session_conclude(tl_session *s, tl_entry entry) {
  entry.compiler = TL_VERSION;
  entry.hardware_hash = s->workload.hardware_hash;
  entry.device = s->device;
  entry.reason = tl_as_utf8(s->job->arena, entry.reason);
  if (!tl_store_add_entry(&s->store, s->workload.key, &entry))
    return false;
  s->outcome.entry = entry;
  return tl_session_leave(s, entry.event, entry.reason);
}

bool tl_session_leave(tl_session *s, const char *result, const char *reason) {
  s->outcome.result = result;
  s->outcome.reason = reason;
  return true;
}

bool tl_same_setup(const tl_setup *a, const tl_setup *b) {
  return !strcmp(a->positions, b->positions) && !strcmp(a->switches, b->switches);
}

bool tl_same_kind_of_rig(const char *a, const char *b) {
  size_t length = strcspn(a, ":");
  return length == strcspn(b, ":") && !strncmp(a, b, length);
}

bool tl_outranks_rig(const char *a, const char *b) {
  return tl_same_kind_of_rig(b, "sim") && !tl_same_kind_of_rig(a, "sim");
}
