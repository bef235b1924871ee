// Answers a line of JSON with a line of JSON, so that many runs of one program share a process and
// a run of the CPU reference. server.py lists the requests.
#include "driver/execution.h"
#include "driver/setup.h"
#include "frontend/source.h"
#include "plan/ranking.h"
#include "random_plan.h"
#include "reference/oracle.h"
#include "support/own_thread.h"

#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_SECONDS = 240 };
#define TOLERANCE 0.02 // the command line's default

// The program that runs are of.
typedef struct {
  tl_job *job;
  MlirContext context;
  const char *program, *inputs;
  tl_contents expected;
  tl_compilation last; // that was shown
} subject;

typedef struct {
  subject *subject;
  json_t *question, *answer;
  tl_job *job;
  tl_request request;
  tl_compilation compilation;
} exchange;

static const char *text_of(const exchange *e, const char *key) {
  return json_string_value(json_object_get(e->question, key));
}

static uint64_t seed_of(const exchange *e) {
  return json_integer_value(json_object_get(e->question, "seed"));
}

static void say(exchange *e, const char *key, const char *text) {
  json_object_set_new(e->answer, key, json_string(text));
}

static void forget(subject *s) {
  if (!s->job)
    return;
  tl_compilation_release(&s->last);
  mlirContextDestroy(s->context);
  tl_job_destroy(s->job);
}

static bool begin(exchange *e) {
  subject *s = e->subject;
  forget(s);
  *s = (subject){tl_job_create(), tl_context_create()};
  s->program = tl_format(s->job->arena, "%s", text_of(e, "program"));
  s->inputs = tl_format(s->job->arena, "%s", text_of(e, "inputs"));
  return true;
}

// Inputs that were made up are saved, so that the seed of a run decides only its timing.
static bool run_reference(exchange *e) {
  subject *s = e->subject;
  const tl_launch *launch = &e->compilation.launch;
  tl_job own = {s->job->arena};
  MlirOperation source = {NULL};
  bool ok = tl_contents_make(&own, launch, s->inputs, seed_of(e), NULL, &s->expected) &&
            tl_contents_write(&own, launch, &s->expected, NULL, s->inputs) &&
            tl_source_parse(&own, s->context, &e->compilation.source, &source) &&
            tl_oracle_run(&own, source, NULL, launch, &s->expected);
  if (!mlirOperationIsNull(source))
    mlirOperationDestroy(source);
  if (!ok)
    s->expected = (tl_contents){0};
  tl_job_adopt(e->job, &own);
  return ok;
}

static bool draw(exchange *e) {
  tl_planned_kernels kernels = {0};
  uint64_t random = seed_of(e);
  if (!tl_compile(e->job, &e->request, "df-plan", &e->compilation) ||
      !tl_list_planned_kernels(e->job, &e->compilation, &kernels))
    return false;
  TL_EACH (kernel, kernels)
    if (kernel->problem) {
      redraw_plan(kernel->problem, &random, &kernel->plan);
      TL_EACH_AXIS (axis, kernel->problem->analysis->divisible)
        if (tl_plan_axis_cores(&kernel->plan, axis) > 1)
          json_object_set_new(e->answer, "divides", json_true());
    }
  const tl_ranked_plan *given = e->compilation.ranking->plans.items;
  json_object_set_new(e->answer, "core_us", json_real(given->model_us * given->cores_used));
  say(e, "plan", tl_spell_setup(e->job->arena, &kernels, "").plan);
  return true;
}

// Scalar code needs built-in functions that a quick compiler may lack.
static void choose_compiler(const exchange *e) {
  bool is_scalar_code = tl_files_find(&e->compilation.files, "tileloom_scalar_code.h");
  setenv("CC", is_scalar_code ? "cc" : text_of(e, "compiler"), true);
}

// Replaces the per-core program, if the request has one, and runs the passes that follow lowering.
static bool replace_lowered(exchange *e) {
  const char *text = text_of(e, "lowered");
  say(e, "stage", "parse");
  if (!tl_parse_module(e->job, e->request.context, "lowered.mlir", text, &e->compilation.module) ||
      !tl_verify(e->job, e->compilation.module))
    return false;
  say(e, "stage", "verifier");
  if (!tl_pass_verify(&e->compilation, &(tl_options){0}))
    return false;
  say(e, "stage", "printer");
  return tl_pass_emit(&e->compilation, &(tl_options){0});
}

// The last compilation, with the request's per-core program or kernels in place of its own.
static bool edit(exchange *e) {
  const tl_compilation *last = &e->subject->last;
  e->compilation = (tl_compilation){e->job, .launch = last->launch, .source = last->source};
  if (text_of(e, "lowered"))
    return replace_lowered(e);
  e->compilation.module = mlirOperationClone(last->module);
  TL_EACH (file, last->files) {
    json_t *text = json_object_get(json_object_get(e->question, "kernels"), file->name);
    if (text)
      tl_files_add_text(e->job->arena, &e->compilation.files, file->name, json_string_value(text));
    else
      TL_APPEND(e->job->arena, e->compilation.files, *file);
  }
  return true;
}

static void tell_kernels(exchange *e) {
  json_t *kernels = json_object();
  TL_EACH (file, e->compilation.files)
    if (!strchr(file->name, '/') && strstr(file->data, "\nTL_KERNEL {"))
      json_object_set_new(kernels, file->name, json_string(file->data));
  json_object_set_new(e->answer, "kernels", kernels);
}

static bool execute(exchange *e) {
  const char *device = text_of(e, "device");
  tl_execution_options options = {
      tl_device_find(e->job, device ? device : "sim"),
      {.random_timing = seed_of(e) != 0, .seed = seed_of(e), .timeout_seconds = TIMEOUT_SECONDS},
      .inputs = e->subject->inputs,
      .outputs = text_of(e, "outputs"),
      .check = true,
      .tolerance = TOLERANCE,
      .expected = &e->subject->expected};
  tl_execution execution;
  choose_compiler(e);
  say(e, "stage", "reference");
  if (!e->subject->expected.data && !run_reference(e))
    return false;
  bool ok = tl_execute(&e->request, &e->compilation, &options, &execution);
  say(e, "stage", execution.comparisons.count ? "check" : "device");
  return ok;
}

static bool run(exchange *e) {
  say(e, "stage", "compile");
  return tl_compile(e->job, &e->request, NULL, &e->compilation) && execute(e);
}

static bool show(exchange *e) {
  subject *s = e->subject;
  tl_job own = {s->job->arena};
  tl_compilation_release(&s->last);
  bool ok = tl_compile(&own, &e->request, NULL, &s->last);
  tl_job_adopt(e->job, &own);
  if (!ok)
    return false;
  say(e, "lowered", tl_op_text(e->job->arena, s->last.module));
  edit(e);
  tell_kernels(e);
  return true;
}

static bool run_edited(exchange *e) {
  if (!edit(e))
    return false;
  tell_kernels(e);
  return execute(e);
}

static const struct {
  const char *name;
  bool (*answer)(exchange *e);
} requests[] = {
    {"begin", begin}, {"draw", draw}, {"run", run}, {"show", show}, {"run edited", run_edited}};

static void answer(subject *s, const char *line) {
  exchange e = {s, json_loads(line, 0, NULL), json_object(), tl_job_create()};
  e.request = (tl_request){s->context, s->program};
  size_t index;
  json_t *pair;
  json_array_foreach (json_object_get(e.question, "options"), index, pair)
    TL_APPEND(e.job->arena, e.request.options,
              (tl_option){json_string_value(json_array_get(pair, 0)),
                          json_string_value(json_array_get(pair, 1))});
  for (int i = 0; i < TL_LENGTH(requests); i++)
    if (!strcmp(requests[i].name, text_of(&e, "do")))
      requests[i].answer(&e);
  json_object_set_new(e.answer, "status", json_integer(e.job->status));
  say(&e, "error", tl_job_error(e.job));
  json_dumpf(e.answer, stdout, JSON_COMPACT);
  puts("");
  fflush(stdout);
  tl_compilation_release(&e.compilation);
  tl_job_destroy(e.job);
  json_decref(e.answer);
  json_decref(e.question);
}

static void serve(void *data) {
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
    answer(data, line);
  free(line);
}

int main(void) {
  subject s = {0};
  tl_on_own_thread(serve, &s, false);
  forget(&s);
}
