// libFuzzer's entry for each parser. `run`, beside this file, seeds them and starts them.
#include "driver/pipeline.h"
#include "frontend/graph/graph.h"
#include "frontend/signature.h"
#include "frontend/source.h"
#include "hw/hw.h"
#include "hw/import.h"
#include "mapping/limits.h"
#include "plan/ranking.h"
#include "runtime/manifest.h"
#include "sim/pattern.h"
#include "store/exchange.h"
#include "support/npy.h"
#include "support/text.h"
#include "support/workspace.h"
#include "tune/observations.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

#define CORPUS "test/corpus/triton/"

// A context keeps every attribute that it has seen.
enum { RUNS_PER_CONTEXT = 2000 };

static MlirContext context;
static tl_job *lasting; // holds what all inputs are read against
static const tl_machine *machine;
static TL_LIST(tl_signature) signatures;
static TL_LIST(const tl_problem *) problems;

static MlirOperation empty_module(void) {
  return mlirModuleGetOperation(mlirModuleCreateEmpty(mlirLocationUnknownGet(context)));
}

// A launch that fits whatever the entry takes, so that the program is read to its end.
static tl_options launch_for(tl_arena *arena, const tl_signature *signature) {
  tl_options options = {0};
  if (signature->has_grid)
    TL_APPEND(arena, options, (tl_option){"grid", "2,2"});
  TL_EACH (parameter, signature->parameters) {
    const char *value = "128";
    if (parameter->kind == TL_PARAMETER_POINTER || parameter->kind == TL_PARAMETER_DESCRIPTOR)
      value = tl_format(arena, "%s:256x256", tl_dtype_name(parameter->type));
    if (parameter->kind < TL_PARAMETER_SHAPED)
      TL_APPEND(arena, options,
                (tl_option){"arg", tl_format(arena, "%s=%s", parameter->name, value)});
  }
  return options;
}

static bool read_entry(tl_compilation *c) {
  MlirOperation entry;
  tl_signature signature;
  if (!tl_find_entry(c->job, c->module, NULL, &entry) ||
      !tl_signature_of(c->job, entry, &signature))
    return false;
  tl_options options = launch_for(c->job->arena, &signature);
  if (!tl_is_graph(entry, false))
    return tl_pass_raise(c, &options);
  return tl_check_static_shapes(c->job, entry) && tl_bind_entry(c, &options, entry) &&
         tl_graph_read(c->job, entry, &c->launch, &(tl_graph){0});
}

static bool read_program(tl_job *job, const tl_file *file) {
  tl_compilation compilation = {job};
  bool ok = tl_source_parse(job, context, file, &compilation.module) && read_entry(&compilation);
  tl_compilation_release(&compilation);
  return ok;
}

static bool read_launch(tl_job *job, const tl_file *file) {
  bool ok = false;
  TL_EACH (signature, signatures)
    ok |= tl_launch_bind(job, signature, &(tl_launch_request){file->name}, &(tl_launch){0});
  return ok;
}

static bool read_plan_of(tl_job *job, const tl_problem *problem, const char *spelling) {
  tl_plan plan, again;
  const tl_schedule *schedule;
  if (!tl_parse_plan(job, problem, spelling, &plan) ||
      !tl_expand_checked(job, problem, &plan, &schedule))
    return false;
  const char *spelt = tl_spell_plan(job->arena, problem, &plan);
  bool is_read_back = tl_parse_plan(job, problem, spelt, &again);
  assert(is_read_back && !strcmp(spelt, tl_spell_plan(job->arena, problem, &again)));
  return true;
}

static bool read_plan(tl_job *job, const tl_file *file) {
  bool ok = false;
  TL_EACH (problem, problems)
    ok |= read_plan_of(job, *problem, file->data);
  return ok;
}

static bool read_array(tl_job *job, const tl_file *file) {
  return tl_npy_parse(job, file, &(tl_array){0});
}

static bool read_measurements(tl_job *job, const tl_file *file) {
  tl_observations rows = {0};
  tl_unknowns unknowns = {0};
  if (!tl_observations_read(job, file->name, &rows))
    return false;
  TL_EACH (row, rows)
    if (row->pattern && !tl_transfer_pattern_read(job, row->location, machine, row->pattern,
                                                  &unknowns, &(tl_transfer_pattern){0}))
      return false;
  return tl_observations_split(job, &rows, 0.5);
}

static bool read_hardware(tl_job *job, const tl_file *file) {
  MlirOperation module = empty_module();
  const tl_machine *read;
  bool ok =
      tl_hardware_load(job, file->name, NULL, 0, module) && tl_hardware_read(job, module, &read);
  mlirOperationDestroy(module);
  return ok;
}

static bool read_soc_descriptor(tl_job *job, const tl_file *file) {
  const char *xml;
  return tl_import_soc_descriptor(job, file->name, NULL, &xml);
}

static bool read_manifest(tl_job *job, const tl_file *file) {
  static const char *const sources[] = {"reader.c", "compute.c", "writer.c"};
  tl_files files = {0};
  tl_manifest manifest;
  TL_APPEND(job->arena, files, (tl_file){TL_MANIFEST_FILE, file->data, file->size_bytes});
  for (int i = 0; i < TL_LENGTH(sources); i++)
    tl_files_add_text(job->arena, &files, sources[i], "");
  return tl_manifest_read(job, &files, &manifest) && tl_manifest_fits(job, &manifest, machine);
}

static bool read_export(tl_job *job, const tl_file *file) {
  tl_database store;
  tl_workspace workspace;
  const char *text;
  if (!tl_workspace_open(job, &workspace))
    abort();
  const char *path = tl_format(job->arena, "%s/store.db", workspace.folder);
  bool ok = tl_store_open(job, path, TL_STORE_OR_NEW, &store) &&
            tl_store_import(&store, file->name, &(tl_import){0}) && tl_store_export(&store, &text);
  tl_store_close(&store);
  tl_workspace_close(&workspace);
  return ok;
}

// With a plan, also the problem that it is for.
static void add_example(const char *program, const char *launch, const char *hardware) {
  tl_request request = {context, program};
  tl_compilation compilation;
  MlirOperation module, entry;
  tl_arena *arena = lasting->arena;
  TL_APPEND(arena, request.options, (tl_option){"hw", hardware});
  TL_APPEND(arena, request.options, (tl_option){"strategy", "naive"});
  if (launch)
    TL_APPEND(arena, request.options, (tl_option){"launch", launch});
  tl_signature *signature = TL_APPEND(arena, signatures, (tl_signature){0});
  if (!tl_source_load(lasting, context, program, &module) ||
      !tl_find_entry(lasting, module, NULL, &entry) ||
      !tl_signature_of(lasting, entry, signature) ||
      !tl_compile(lasting, &request, "df-plan", &compilation)) {
    tl_job_flush(lasting, stderr);
    abort();
  }
  TL_APPEND(arena, problems, compilation.ranking->problem);
  tl_compilation_release(&compilation);
  mlirOperationDestroy(module);
}

static const struct {
  const char *flag;
  bool (*read)(tl_job *job, const tl_file *file);
} parsers[] = {{"--ttir", read_program},      {"--stablehlo", read_program},
               {"--launch", read_launch},     {"--plan", read_plan},
               {"--npy", read_array},         {"--csv", read_measurements},
               {"--hardware", read_hardware}, {"--soc", read_soc_descriptor},
               {"--manifest", read_manifest}, {"--export", read_export}},
  *parser;

// libFuzzer passes over flags that start with two dashes.
int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (int i = 0; *argc > 1 && i < TL_LENGTH(parsers); i++)
    if (!strcmp((*argv)[1], parsers[i].flag))
      parser = &parsers[i];
  assert(parser && "the first argument names the parser, as --ttir does");
  context = tl_context_create();
  lasting = tl_job_create();
  add_example(CORPUS "matmul_2d.ttir", CORPUS "matmul_2d.small.json", "wormhole-n150");
  add_example(CORPUS "matmul_descriptor.ttir", CORPUS "matmul_descriptor.small.json",
              "tpu-v5e-2x2");
  add_example(CORPUS "flash_attention.ttir", CORPUS "flash_attention.small.json", "mesh-4x4");
  add_example("docs/examples/softmax_tiles.mlir", NULL, "ring-16");
  machine = problems.items[0]->machine;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
  static int runs;
  if (parser->read != read_plan && ++runs % RUNS_PER_CONTEXT == 0) {
    mlirContextDestroy(context);
    context = tl_context_create();
  }
  tl_job *job = tl_job_create();
  int descriptor = memfd_create("input", 0);
  if (write(descriptor, data, size_bytes) != (ssize_t)size_bytes)
    abort();
  tl_file file = {tl_format(job->arena, "/dev/fd/%d", descriptor),
                  tl_copy_string(job->arena, (const char *)data, size_bytes), size_bytes};
  bool ok = parser->read(job, &file);
  assert((ok || *tl_job_error(job)) && "a refusal has a message");
  close(descriptor);
  tl_job_destroy(job);
  return 0;
}
