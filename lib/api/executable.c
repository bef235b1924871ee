#include "api/executable.h"

#include "api/archive.h"
#include "driver/folder.h"
#include "report/graph.h"

static void finish_executable(void *object) {
  tl_held_executable *held = object;
  json_decref(held->index);
  json_decref(held->description);
  tl_release(held->profile_owner);
  tl_release(held->loaded_kernels);
}

static json_t *describe(const tl_executable *executable, const json_t *index) {
  json_t *description = json_deep_copy(json_object_get(index, "summary"));
  json_t *tensors = json_deep_copy(json_object_get(index, "tensors"));
  json_t *files = json_array(), *parameters = json_array();
  for (int i = 0; i < executable->tensors.count; i++) {
    json_t *tensor = json_array_get(tensors, i);
    json_object_set_new(tensor, "read", json_boolean(executable->tensors.items[i].read));
    json_object_set_new(tensor, "written", json_boolean(executable->tensors.items[i].written));
  }
  TL_EACH (parameter, executable->manifest.parameters)
    json_array_append_new(parameters, json_string(parameter->name));
  TL_EACH (file, executable->files)
    json_array_append_new(files, json_string(file->name));
  json_object_update_new(description,
                         json_pack("{ss ss so so so}", "name", executable->manifest.name,
                                   "hardware", executable->manifest.hardware, "tensors", tensors,
                                   "parameters", parameters, "files", files));
  return description;
}

// It keeps a copy of the archive. NULL after an error.
static tl_held_executable *unpack(tl_job *job, const tl_file *archive) {
  tl_held_executable *held = TL_NEW_SHARED(tl_held_executable, finish_executable);
  tl_job own = {tl_shared_arena(held)};
  tl_files files;
  if (tl_copy_file(&own, own.arena, archive, &held->archive) &&
      tl_unpack_files(&own, &held->archive, &files) && tl_read_index(&own, &files, &held->index) &&
      tl_executable_of_index(&own, &files, held->index, &held->executable)) {
    held->description = describe(&held->executable, held->index);
    return held;
  }
  tl_job_adopt(job, &own);
  tl_release(held);
  return NULL;
}

static tl_held_executable *hold(tl_job *job, const tl_files *files) {
  tl_file archive = tl_pack_files(job->arena, files);
  return unpack(job, &archive);
}

tl_executable *tl_hand_out_compiled(const tl_compilation *compilation, const void *memory) {
  tl_held_executable *held = hold(compilation->job, &compilation->files);
  if (!held)
    return NULL;
  held->profile = compilation->profile;
  held->profile_owner = held->profile ? tl_retain(memory) : NULL;
  json_object_set_new(held->description, "plan_ms", json_real(compilation->ranking->plan_ms));
  json_object_set_new(held->description, "store_hit", json_boolean(compilation->store_hit));
  tl_add_graph_json(compilation, held->description);
  tl_add_remarks(compilation->job, held->description);
  return tl_hand_out(held, TL_HANDLE_EXECUTABLE);
}

tl_error *tl_executable_describe(const tl_executable *executable, tl_facts **facts) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, facts) && TL_OPENS(job, executable, TL_HANDLE_EXECUTABLE))
    *facts = tl_make_facts(json_deep_copy(((const tl_held_executable *)executable)->description));
  return tl_conclude(job);
}

tl_error *tl_executable_file(const tl_executable *executable, const char *name, const char **data,
                             size_t *size_bytes) {
  tl_job *job = tl_job_create();
  if (!TL_GIVES(job, data) || !TL_GIVES(job, size_bytes) ||
      !TL_OPENS(job, executable, TL_HANDLE_EXECUTABLE) || !TL_HAS(job, name))
    return tl_conclude(job);
  const tl_file *file = tl_files_find(&executable->files, name);
  if (file) {
    *data = file->data;
    *size_bytes = file->size_bytes;
  } else {
    (void)TL_FAIL_USAGE(job, "there is no file '%s'; the fact `files` lists them", name);
  }
  return tl_conclude(job);
}

tl_error *tl_executable_save(const tl_executable *executable, const char *folder) {
  tl_job *job = tl_job_create();
  if (TL_OPENS(job, executable, TL_HANDLE_EXECUTABLE) && TL_HAS(job, folder))
    tl_write_files(job, folder, &executable->files);
  return tl_conclude(job);
}

tl_error *tl_executable_open(const char *folder, tl_executable **executable) {
  tl_job *job = tl_job_create();
  tl_files files;
  if (TL_GIVES(job, executable) && TL_HAS(job, folder) && tl_read_folder(job, folder, &files))
    *executable = tl_hand_out(hold(job, &files), TL_HANDLE_EXECUTABLE);
  return tl_conclude(job);
}

tl_error *tl_executable_serialize(const tl_executable *executable, const void **data,
                                  size_t *size_bytes) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, data) && TL_GIVES(job, size_bytes) &&
      TL_OPENS(job, executable, TL_HANDLE_EXECUTABLE)) {
    const tl_file *archive = &((const tl_held_executable *)executable)->archive;
    *data = archive->data;
    *size_bytes = archive->size_bytes;
  }
  return tl_conclude(job);
}

tl_error *tl_executable_deserialize(const void *data, size_t size_bytes,
                                    tl_executable **executable) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, executable) && TL_HAS(job, data))
    *executable =
        tl_hand_out(unpack(job, &(tl_file){"executable", data, size_bytes}), TL_HANDLE_EXECUTABLE);
  return tl_conclude(job);
}

void tl_executable_destroy(tl_executable *executable) {
  tl_take_back(executable, TL_HANDLE_EXECUTABLE);
}
