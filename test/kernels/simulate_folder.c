// simulate_folder HW FOLDER INPUTS OUTPUTS: runs a compiled folder on the simulator. INPUTS holds
// NAME.npy for every storage, in its own type, and OUTPUTS gets those that are written.
#include "hw/hw.h"
#include "runtime/device.h"
#include "support/npy.h"

#include <glob.h>
#include <string.h>

static bool read_folder(tl_job *job, const char *folder, tl_files *files) {
  glob_t paths;
  if (glob(tl_format(job->arena, "%s/*.*", folder), 0, NULL, &paths) != 0)
    return TL_FAIL(job, TL_NOWHERE, "'%s' holds no files", folder);
  for (size_t i = 0; i < paths.gl_pathc; i++) {
    const char *path = tl_format(job->arena, "%s", paths.gl_pathv[i]);
    tl_file *file = TL_APPEND(job->arena, *files, (tl_file){0});
    if (tl_read_file(job, path, file))
      file->name = strrchr(path, '/') + 1;
  }
  globfree(&paths);
  return job->status == TL_OK;
}

static bool simulate(tl_job *job, const char *hardware, const char *folder, const char *from,
                     const char *to) {
  const tl_machine *machine;
  tl_files files = {0}, inputs = {0}, outputs = {0};
  tl_manifest manifest;
  if (!tl_machine_load(job, hardware, &machine) || !read_folder(job, folder, &files) ||
      !read_folder(job, from, &inputs) || !tl_manifest_read(job, &files, &manifest))
    return false;
  // The run changes the arrays in place, inside their files' images.
  tl_contents contents = {TL_NEW_ARRAY(job->arena, void *, manifest.storages.count)};
  for (int i = 0; i < manifest.storages.count; i++) {
    const tl_manifest_storage *storage = &manifest.storages.items[i];
    const tl_file *file = tl_files_find(&inputs, tl_format(job->arena, "%s.npy", storage->name));
    tl_array array;
    if (!file || !tl_npy_parse(job, file, &array))
      return TL_FAIL(job, TL_NOWHERE, "'%s' has no array for '%s'", from, storage->name);
    contents.data[i] = (void *)array.data;
    if (storage->written)
      TL_APPEND(job->arena, outputs, *file);
  }
  tl_run_result result;
  return tl_device_run(job, tl_device_find(job, "sim"), &files, machine, &contents,
                       &(tl_run_options){0}, &result) &&
         tl_write_files(job, to, &outputs);
}

int main(int count, char **words) {
  tl_job *job = tl_job_create();
  bool ran = count == 5 ? simulate(job, words[1], words[2], words[3], words[4])
                        : TL_FAIL_USAGE(job, "usage: simulate_folder HW FOLDER INPUTS OUTPUTS");
  tl_job_flush(job, stderr);
  tl_job_destroy(job);
  return !ran;
}
