#include "sim/loader.h"

#include "support/resource.h"
#include "support/workspace.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { COMPILE_TIMEOUT_SECONDS = 120, NO_SUCH_PROGRAM = 127, MESSAGE_CHARACTERS = 1500 };

typedef TL_LIST(const char *) words;

// A kernel spends its time in the simulator's calls, so optimising it costs more than it saves.
static const char flags[] = "-std=gnu17 -O0 -pipe -shared -fPIC -fwrapv -fno-strict-aliasing "
                            "-ffp-contract=off -Werror=implicit-function-declaration -I.";

static void append_words(tl_arena *arena, words *list, const char *text) {
  char *rest = tl_copy_string(arena, text, strlen(text));
  for (char *word; (word = strsep(&rest, " \t"));)
    if (*word)
      TL_APPEND(arena, *list, word);
}

static const char *entry_name(tl_arena *arena, int kernel, int thread) {
  return tl_format(arena, "tl_sim_entry_%d_%d", kernel, thread);
}

// Each thread is a translation unit of its own, in a wrapper that names its entry.
static bool write_sources(tl_job *job, const tl_run *run, const char *header, const char *folder,
                          words *sources) {
  tl_arena *arena = job->arena;
  tl_files files = {0};
  TL_EACH (file, *run->files)
    TL_APPEND(arena, files, *file);
  tl_files_add_text(arena, &files, "tileloom_sim.h", tl_resource_text(header));
  for (int k = 0; k < run->manifest->kernels.count; k++) {
    const tl_manifest_kernel *kernel = &run->manifest->kernels.items[k];
    for (int t = 0; t < kernel->threads.count; t++) {
      const char *entry = entry_name(arena, k, t), *name = tl_format(arena, "%s.c", entry);
      tl_files_add_text(arena, &files, name,
                        tl_format(arena, "#define TL_SIM_ENTRY %s\n#include \"%s\"\n", entry,
                                  kernel->threads.items[t].source));
      TL_APPEND(arena, *sources, name);
    }
  }
  return tl_write_files(job, folder, &files);
}

static words command_of(tl_arena *arena, const char *compiler, const words *sources) {
  words command = {0};
  append_words(arena, &command, compiler);
  append_words(arena, &command, flags);
  TL_EACH (source, *sources)
    TL_APPEND(arena, command, *source);
  append_words(arena, &command, "-o tl_sim.so -lm");
  TL_APPEND(arena, command, NULL);
  return command;
}

static bool compile(tl_job *job, const tl_workspace *workspace, const words *sources) {
  const char *compilers[] = {getenv("CC"), "cc", "clang-22"};
  for (int i = 0; i < TL_LENGTH(compilers); i++) {
    tl_job attempt = {job->arena};
    tl_command_result result;
    if (!compilers[i] || !*compilers[i] ||
        !tl_workspace_run(&attempt, workspace, command_of(job->arena, compilers[i], sources).items,
                          COMPILE_TIMEOUT_SECONDS, &result) ||
        result.exit_code == NO_SUCH_PROGRAM)
      continue;
    return tl_command_succeeded(&result) ||
           TL_FAIL_RUN(job, TL_NOWHERE, "`%s` could not compile the kernels%s:\n%.*s", compilers[i],
                       result.timed_out ? " in time" : "", MESSAGE_CHARACTERS, result.output);
  }
  return TL_FAIL_RUN(job, TL_NOWHERE, "the simulator needs a C compiler: install one, or set CC");
}

static bool find_entries(tl_job *job, const tl_manifest *manifest, const char *folder,
                         tl_loaded_kernels *loaded) {
  loaded->library = dlopen(tl_format(job->arena, "%s/tl_sim.so", folder), RTLD_NOW | RTLD_LOCAL);
  if (!loaded->library)
    return TL_FAIL_RUN(job, TL_NOWHERE, "cannot load the compiled kernels: %s", dlerror());
  for (int k = 0; k < manifest->kernels.count; k++) {
    const tl_manifest_kernel *kernel = &manifest->kernels.items[k];
    loaded->entries[k] = TL_NEW_ARRAY(job->arena, tl_thread_entry *, kernel->threads.count);
    for (int t = 0; t < kernel->threads.count; t++) {
      void *entry = dlsym(loaded->library, entry_name(job->arena, k, t));
      if (!entry)
        return TL_FAIL_RUN(job, (tl_location){kernel->threads.items[t].source},
                           "there is no `TL_KERNEL { ... }` here");
      loaded->entries[k][t] = (tl_thread_entry *)entry;
    }
  }
  return true;
}

bool tl_load_kernels(tl_job *job, const tl_run *run, const char *header,
                     tl_loaded_kernels *loaded) {
  *loaded = (tl_loaded_kernels){
      .entries = TL_NEW_ARRAY(job->arena, tl_thread_entry **, run->manifest->kernels.count)};
  tl_workspace workspace;
  if (!tl_workspace_open(job, &workspace))
    return false;
  words sources = {0};
  bool ready = write_sources(job, run, header, workspace.folder, &sources) &&
               (sources.count == 0 || (compile(job, &workspace, &sources) &&
                                       find_entries(job, run->manifest, workspace.folder, loaded)));
  tl_workspace_close(&workspace);
  if (!ready)
    tl_unload_kernels(loaded);
  return ready;
}

void tl_unload_kernels(tl_loaded_kernels *loaded) {
  if (loaded->library)
    dlclose(loaded->library);
  loaded->library = NULL;
}
