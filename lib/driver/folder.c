#include "driver/folder.h"

#include "frontend/signature.h"
#include "support/input.h"
#include "support/json.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INDEX_FILE "compiled-from/index.json"
#define PROGRAM_FILE "compiled-from/program.mlir"
#define LAUNCH_FILE "compiled-from/launch.json"
#define HARDWARE_FILE "compiled-from/hardware.mlir"
#define INDEX_FORMAT "tileloom-index"
enum { INDEX_VERSION = 1 };

static const char launch_keys[] = "entry grid arg";

json_t *tl_plan_summary(const tl_ranking *ranking, const tl_ranked_plan *plan) {
  return json_pack("{ss sf sf sf sI sI si}", "plan", plan->spelling, "model_us", plan->model_us,
                   "exposed_us", plan->exposed_us, "bound_us", ranking->bound_us, "dram_bytes",
                   (json_int_t)plan->dram_bytes, "local_peak_bytes",
                   (json_int_t)plan->local_peak_bytes, "cores_used", plan->cores_used);
}

//===--- Writing ---===//

static json_t *tensors_json(const tl_launch *launch) {
  json_t *tensors = json_array();
  TL_EACH (storage, launch->storages) {
    json_t *shape = json_array();
    for (int d = 0; d < storage->rank; d++)
      json_array_append_new(shape, json_integer(storage->shape[d]));
    json_array_append_new(tensors, json_pack("{ss ss sI so}", "name", storage->name, "dtype",
                                             tl_dtype_name(storage->type), "elements",
                                             (json_int_t)storage->elements, "shape", shape));
  }
  return tensors;
}

static json_t *index_json(const tl_request *request, const tl_compilation *compilation,
                          const tl_ranked_plan *plan) {
  json_t *files = json_array(), *options = json_array();
  TL_EACH (file, compilation->files)
    json_array_append_new(files, json_string(file->name));
  TL_EACH (option, request->options)
    if (tl_is_listed(launch_keys, option->key))
      json_array_append_new(options, json_pack("[ss]", option->key, option->value));
  return json_pack("{ss si ss* so so so so sf}", "format", INDEX_FORMAT, "version", INDEX_VERSION,
                   "emit", tl_option_value(&request->options, "emit"), "files", files, "options",
                   options, "tensors", tensors_json(&compilation->launch), "summary",
                   tl_plan_summary(compilation->ranking, plan), "exchange_us", plan->exchange_us);
}

bool tl_add_origin(const tl_request *request, tl_compilation *compilation,
                   const tl_ranked_plan *plan) {
  tl_job *job = compilation->job;
  tl_files *files = &compilation->files;
  const char *launch = tl_option_value(&request->options, "launch");
  tl_file file = compilation->source;
  TL_APPEND(job->arena, *files, (tl_file){PROGRAM_FILE, file.data, file.size_bytes});
  if (launch && !tl_read_input_again(job, launch, TL_INPUT_LAUNCH, &file))
    return false;
  if (launch)
    TL_APPEND(job->arena, *files, (tl_file){LAUNCH_FILE, file.data, file.size_bytes});
  tl_files_add_text(job->arena, files, HARDWARE_FILE,
                    tl_system_text(job->arena, compilation->module));
  json_t *index = index_json(request, compilation, plan);
  const char *text = tl_print_json(job->arena, index);
  json_decref(index);
  if (!text)
    return TL_FAIL(job, TL_NOWHERE, "cannot write %s: names must be valid UTF-8", INDEX_FILE);
  tl_files_add_text(job->arena, files, INDEX_FILE, text);
  return true;
}

//===--- Reading ---===//

static bool fail_damaged(tl_job *job, const char *what) {
  return TL_FAIL(job, (tl_location){INDEX_FILE}, "%s; compile the program again", what);
}

static bool parse_index(tl_job *job, const tl_file *file, json_t **index) {
  json_error_t error;
  const char *format = "";
  int version = 0;
  json_t *known;
  *index = json_loadb(file->data, file->size_bytes, JSON_REJECT_DUPLICATES, &error);
  if (!*index)
    return TL_FAIL(job, ((tl_location){file->name, error.line, error.column}), "%s", error.text);
  json_unpack(*index, "{ss si}", "format", &format, "version", &version);
  if (!strcmp(format, INDEX_FORMAT) && version == INDEX_VERSION &&
      !json_unpack(*index, "{so so s?o s?o s[*] s[*] s[*] s{*} !}", "format", &known, "version",
                   &known, "emit", &known, "exchange_us", &known, "files", "options", "tensors",
                   "summary"))
    return true;
  json_decref(*index);
  *index = NULL;
  return fail_damaged(job, "this is no index that this release reads");
}

static bool read_listed(tl_job *job, const char *folder, const char *name, tl_files *files) {
  tl_file file;
  if (!tl_stays_inside(job->arena, name))
    return fail_damaged(job, "a file's name leads out of the folder");
  if (!tl_read_file(job, tl_format(job->arena, "%s/%s", folder, name), &file))
    return false;
  file.name = tl_format(job->arena, "%s", name);
  TL_APPEND(job->arena, *files, file);
  return true;
}

// Those who edit the kernels may add headers of their own.
static bool read_added_headers(tl_job *job, const char *folder, tl_files *files) {
  struct dirent **found = NULL;
  int count = scandir(folder, &found, NULL, alphasort);
  bool ok = true;
  for (int i = 0; i < count; i++) {
    const char *name = found[i]->d_name;
    if (!fnmatch("*.h", name, FNM_PERIOD) && !tl_files_find(files, name))
      ok = ok && read_listed(job, folder, name, files);
    free(found[i]);
  }
  free((void *)found);
  return ok;
}

bool tl_read_folder(tl_job *job, const char *folder, tl_files *files) {
  const char *path = tl_format(job->arena, "%s/%s", folder, INDEX_FILE);
  tl_file file;
  json_t *index;
  *files = (tl_files){0};
  if (access(path, F_OK) != 0)
    return TL_FAIL(job, (tl_location){folder},
                   "this is no folder from `tileloom compile`: it has no %s", INDEX_FILE);
  if (!tl_read_file(job, path, &file) || !parse_index(job, &file, &index))
    return false;
  const json_t *names = json_object_get(index, "files");
  bool ok = true;
  for (size_t i = 0; ok && i < json_array_size(names); i++)
    ok = read_listed(job, folder, json_string_value(json_array_get(names, i)), files);
  json_decref(index);
  TL_APPEND(job->arena, *files, (tl_file){INDEX_FILE, file.data, file.size_bytes});
  return ok && read_added_headers(job, folder, files);
}

bool tl_read_index(tl_job *job, const tl_files *files, json_t **index) {
  TL_EACH (file, *files)
    if (!tl_stays_inside(job->arena, file->name))
      return fail_damaged(job, "a file's name leads out of the folder");
  const tl_file *file = tl_files_find(files, INDEX_FILE);
  return file ? parse_index(job, file, index) : fail_damaged(job, "the file is missing");
}

bool tl_executable_of_index(tl_job *job, const tl_files *files, const json_t *index,
                            tl_executable *executable) {
  const json_t *tensors = json_object_get(index, "tensors");
  if (!tl_executable_read(job, files, executable))
    return false;
  for (size_t i = 0; i < json_array_size(tensors); i++) {
    const char *name, *type;
    json_int_t elements;
    tl_dtype dtype;
    if (json_unpack(json_array_get(tensors, i), "{ss ss sI}", "name", &name, "dtype", &type,
                    "elements", &elements) ||
        !tl_dtype_parse(type, &dtype) || elements < 0 || elements > TL_MAX_ELEMENTS)
      return fail_damaged(job, "a tensor needs a name, a dtype and its elements");
    if (!tl_executable_add_tensor(job, executable, tl_format(job->arena, "%s", name), dtype,
                                  elements))
      return false;
  }
  return true;
}

bool tl_check_runnable(tl_job *job, const json_t *index) {
  const char *emit = json_string_value(json_object_get(index, "emit"));
  return !emit || strcmp(emit, "pallas") != 0 ||
         TL_FAIL(job, TL_NOWHERE, "these are Pallas kernels, which their own run.py runs");
}

static bool read_ranking(tl_job *job, json_t *index, const tl_ranking **result) {
  tl_ranking *ranking = TL_NEW(job->arena, tl_ranking);
  tl_ranked_plan *plan = TL_APPEND(job->arena, ranking->plans, (tl_ranked_plan){0});
  json_int_t dram_bytes;
  if (json_unpack(index, "{sF s{ss sF sF sF sI}}", "exchange_us", &plan->exchange_us, "summary",
                  "plan", &plan->spelling, "model_us", &plan->model_us, "exposed_us",
                  &plan->exposed_us, "bound_us", &ranking->bound_us, "dram_bytes", &dram_bytes))
    return fail_damaged(job, "the summary lacks the plan or its figures");
  plan->spelling = tl_format(job->arena, "%s", plan->spelling);
  plan->dram_bytes = dram_bytes;
  *result = ranking;
  return true;
}

static bool read_request(tl_job *job, const tl_files *files, const json_t *index,
                         tl_request *request) {
  tl_arena *arena = job->arena;
  const char *folder = request->program, *key, *value;
  const json_t *options = json_object_get(index, "options");
  const tl_file *hardware = tl_files_find(files, HARDWARE_FILE);
  if (!hardware)
    return fail_damaged(job, "it lists no hardware");
  *request = tl_request_without(arena, request, "");
  request->program = tl_format(arena, "%s/%s", folder, PROGRAM_FILE);
  request->system = tl_option_value(&request->options, "hw") ? NULL : hardware->data;
  if (tl_files_find(files, LAUNCH_FILE))
    TL_APPEND(arena, request->options,
              (tl_option){"launch", tl_format(arena, "%s/%s", folder, LAUNCH_FILE)});
  for (size_t i = 0; i < json_array_size(options); i++) {
    if (json_unpack(json_array_get(options, i), "[ss]", &key, &value) ||
        !tl_is_listed(launch_keys, key))
      return fail_damaged(job, "an option is not one of a launch");
    TL_APPEND(arena, request->options,
              (tl_option){tl_format(arena, "%s", key), tl_format(arena, "%s", value)});
  }
  return true;
}

bool tl_request_of_folder(tl_job *job, tl_request *request) {
  tl_files files;
  json_t *index;
  if (!tl_read_folder(job, request->program, &files) || !tl_read_index(job, &files, &index))
    return false;
  bool ok = read_request(job, &files, index, request);
  json_decref(index);
  return ok;
}

bool tl_reopen_folder(tl_job *job, tl_request *request, tl_compilation *compilation) {
  tl_files files;
  json_t *index;
  MlirOperation entry;
  if (!tl_read_folder(job, request->program, &files) || !tl_read_index(job, &files, &index))
    return false;
  bool ok = tl_check_runnable(job, index) && read_request(job, &files, index, request) &&
            tl_begin_compilation(job, request, compilation) &&
            tl_find_entry(job, compilation->module, tl_option_value(&request->options, "entry"),
                          &entry) &&
            tl_bind_entry(compilation, &request->options, entry) &&
            read_ranking(job, index, &compilation->ranking);
  json_decref(index);
  compilation->files = files;
  return ok;
}
