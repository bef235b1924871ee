#include "runtime/metalium_host.h"

#include "support/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUILD_TIMEOUT_SECONDS = 600 };

static const char *setting(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

static const char *user_cache(tl_arena *arena) {
  const char *cache = setting("XDG_CACHE_HOME"), *home = setting("HOME");
  return cache ? cache : tl_format(arena, "%s/.cache", home ? home : "");
}

const char *tl_metalium_home(tl_job *job) {
  const char *variable = setting("TT_METAL_HOME") ? "TT_METAL_HOME" : "TT_METAL_RUNTIME_ROOT";
  const char *named = setting(variable);
  const char *path =
      named ? named : tl_format(job->arena, "%s/tileloom/metalium", user_cache(job->arena));
  const char *home = realpath(path, TL_NEW_ARRAY(job->arena, char, PATH_MAX));
  if (home && !access(tl_format(job->arena, "%s/tt_metal", home), F_OK))
    return home;
  if (named)
    (void)TL_FAIL_RUN(job, TL_NOWHERE,
                      "%s is %s, which holds no TT-Metalium (no tt_metal folder); correct it, or "
                      "unset it and run `tools/dev vendor`",
                      variable, named);
  else
    (void)TL_FAIL_RUN(job, TL_NOWHERE,
                      "TT-Metalium is not installed; run `tools/dev vendor`, or set TT_METAL_HOME");
  return NULL;
}

// Of all that goes into the host program: its sources, and the Metalium that it is linked to.
static uint64_t fingerprint(tl_arena *arena, const tl_files *files, const char *home) {
  const char *prefix = setting("METALIUM_PREFIX");
  const char *prefixes[] = {prefix ? prefix : home, tl_format(arena, "%s/build", home),
                            tl_format(arena, "%s/../..", home)};
  uint64_t hash = TL_HASH_START;
  for (int i = 0; i < TL_LENGTH(prefixes); i++) {
    const char *library = tl_format(arena, "%s/lib/libtt_metal.so", prefixes[i]);
    struct stat facts;
    hash = tl_hash_bytes(hash, library, strlen(library));
    if (!stat(library, &facts))
      hash = tl_hash_bytes(hash, (const char *)&facts.st_mtime, sizeof facts.st_mtime);
  }
  TL_EACH (file, *files)
    if (!strcmp(file->name, "Makefile") || !strncmp(file->name, "host/", strlen("host/")))
      hash = tl_hash_bytes(hash, file->data, file->size_bytes);
  return hash;
}

static const char *build(tl_job *job, const tl_workspace *workspace, const char *home) {
  const char *command[] = {
      "make", "-s", "-j2", "BUILD=build", tl_format(job->arena, "TT_METAL_HOME=%s", home), NULL};
  tl_command_result result;
  if (!tl_workspace_run(job, workspace, command, BUILD_TIMEOUT_SECONDS, &result))
    return NULL;
  if (tl_command_succeeded(&result))
    return tl_format(job->arena, "%s/build/run", workspace->folder);
  (void)TL_FAIL_RUN(
      job, TL_NOWHERE, "cannot build the host program against the Metalium in %s: %s", home,
      result.timed_out ? tl_format(job->arena, "make took more than %d s", BUILD_TIMEOUT_SECONDS)
                       : tl_command_complaint(job->arena, &result));
  return NULL;
}

// The program appears whole or not at all. If it cannot be kept, the next run builds it again.
static void keep(const char *built, const char *folder, const char *kept) {
  tl_job *job = tl_job_create();
  tl_file program;
  if (tl_read_file(job, built, &program)) {
    program.name = "draft";
    const char *draft = tl_format(job->arena, "%s/%s", folder, program.name);
    if (tl_write_files(job, folder, &(tl_files){&program, 1}) && !chmod(draft, 0755))
      rename(draft, kept);
  }
  tl_job_destroy(job);
}

// Waits for another run's build, which has its own time limit. -1 if the cache cannot be written.
static int lock_cache(tl_arena *arena, const char *folder) {
  mkdir(user_cache(arena), 0700);
  mkdir(folder, 0777);
  int lock = open(tl_format(arena, "%s/host.lock", folder), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  while (lock >= 0 && flock(lock, LOCK_EX) && errno == EINTR)
    continue;
  return lock;
}

const char *tl_metalium_host(tl_job *job, const tl_workspace *workspace, const tl_files *files,
                             const char *home) {
  const char *folder = tl_format(job->arena, "%s/tileloom", user_cache(job->arena));
  const char *kept =
      tl_format(job->arena, "%s/host-%016" PRIx64, folder, fingerprint(job->arena, files, home));
  int lock = access(kept, X_OK) ? lock_cache(job->arena, folder) : -1;
  const char *host =
      access(kept, X_OK) ? NULL : realpath(kept, TL_NEW_ARRAY(job->arena, char, PATH_MAX));
  if (!host) {
    host = build(job, workspace, home);
    if (host && lock >= 0)
      keep(host, folder, kept);
  }
  if (lock >= 0)
    close(lock);
  return host;
}
