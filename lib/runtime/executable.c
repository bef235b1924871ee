#include "runtime/executable.h"

#include "support/json.h"
#include "support/suggest.h"

#include <math.h>
#include <string.h>

bool tl_executable_read(tl_job *job, const tl_files *files, tl_executable *executable) {
  *executable = (tl_executable){*files};
  return tl_manifest_read(job, files, &executable->manifest);
}

bool tl_executable_add_tensor(tl_job *job, tl_executable *executable, const char *name,
                              tl_dtype dtype, int64_t elements) {
  tl_executable_tensor tensor = {name, dtype, elements, -1};
  for (int i = 0; i < executable->manifest.storages.count; i++) {
    const tl_manifest_storage *storage = &executable->manifest.storages.items[i];
    if (strcmp(storage->name, name) != 0)
      continue;
    if (storage->dtype != dtype || storage->layout.elements > elements)
      return TL_FAIL(job, (tl_location){TL_MANIFEST_FILE},
                     "`%s` is not the tensor of the launch; compile the program again", name);
    tensor = (tl_executable_tensor){
        name, dtype, elements, i, storage->read, storage->written, storage->steers};
  }
  TL_APPEND(job->arena, executable->tensors, tensor);
  return true;
}

static bool set_parameter(tl_job *job, const tl_manifest *manifest, tl_manifest_parameter given,
                          json_t *list) {
  int count = manifest->parameters.count;
  const char **names = TL_NEW_ARRAY(job->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    names[i] = manifest->parameters.items[i].name;
    if (strcmp(names[i], given.name) != 0)
      continue;
    const char *unusual = isnan(given.value) ? "nan" : given.value < 0 ? "-inf" : "inf";
    json_object_set_new(json_array_get(list, i), "value",
                        isfinite(given.value) ? json_real(given.value) : json_string(unusual));
    return true;
  }
  return TL_FAIL_USAGE(job, "'%s' is no parameter that can be set at run time; %s", given.name,
                       count ? tl_suggest(job->arena, names, count, given.name) : "there are none");
}

// Every device reads the values from the manifest.
bool tl_files_with_parameters(tl_job *job, const tl_executable *executable,
                              const tl_manifest_parameter *parameters, int count, tl_files *files) {
  *files = executable->files;
  if (!count)
    return true;
  const tl_file *old = tl_files_find(&executable->files, TL_MANIFEST_FILE);
  json_t *root = json_loadb(old->data, old->size_bytes, 0, NULL);
  bool ok = true;
  for (int i = 0; ok && i < count; i++)
    ok = set_parameter(job, &executable->manifest, parameters[i],
                       json_object_get(root, "parameters"));
  *files = (tl_files){0};
  TL_EACH (file, executable->files)
    if (file != old)
      TL_APPEND(job->arena, *files, *file);
  tl_files_add_text(job->arena, files, TL_MANIFEST_FILE, tl_print_json(job->arena, root));
  json_decref(root);
  return ok;
}
