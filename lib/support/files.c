#include "support/files.h"

#include "support/input.h"
#include "support/process.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tl_read_file(tl_job *job, const char *path, tl_file *file) {
  return tl_read_input(job, path, TL_INPUT_ANY, file);
}

void tl_files_add_text(tl_arena *arena, tl_files *files, const char *name, const char *text) {
  TL_APPEND(arena, *files, (tl_file){name, text, strlen(text)});
}

const tl_file *tl_files_find(const tl_files *files, const char *name) {
  TL_EACH (file, *files)
    if (!strcmp(file->name, name))
      return file;
  return NULL;
}

bool tl_stays_inside(tl_arena *arena, const char *name) {
  return name && *name && *name != '/' && !strstr(tl_format(arena, "/%s/", name), "/../");
}

typedef TL_LIST(const char *) path_list;

static bool make_parents(tl_arena *arena, const char *path, path_list *made) {
  for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    const char *parent = tl_copy_string(arena, path, slash - path);
    if (!mkdir(parent, 0777))
      TL_APPEND(arena, *made, parent);
    else if (errno != EEXIST)
      return false;
  }
  return true;
}

// The draft is always a new file, so it cannot be a link to another.
static bool write_draft(const char *draft, const char *path, const tl_file *file) {
  struct stat facts;
  if (!stat(path, &facts) && S_ISDIR(facts.st_mode)) {
    errno = EISDIR;
    return false;
  }
  unlink(draft);
  FILE *stream = fopen(draft, "wbxe");
  if (!stream)
    return false;
  bool complete = fwrite(file->data, 1, file->size_bytes, stream) == file->size_bytes;
  return !fclose(stream) && complete;
}

static bool write_all_or_none(tl_job *job, const char *folder, const tl_files *files) {
  tl_arena *arena = job->arena;
  path_list paths = {0}, drafts = {0}, made = {0};
  bool ok = true;
  for (int i = 0; ok && i < files->count; i++) {
    const char *path = tl_format(arena, "%s/%s", folder, files->items[i].name);
    const char *draft = tl_format(arena, "%s.%d.part", path, (int)gettid());
    TL_APPEND(arena, paths, path);
    TL_APPEND(arena, drafts, draft);
    if (!make_parents(arena, path, &made) || !write_draft(draft, path, &files->items[i]))
      ok = TL_FAIL(job, (tl_location){path}, "cannot write: %s", strerror(errno));
  }
  for (int i = 0; i < drafts.count; i++) {
    if (ok && rename(drafts.items[i], paths.items[i]))
      ok = TL_FAIL(job, (tl_location){paths.items[i]}, "cannot write: %s", strerror(errno));
    if (!ok)
      unlink(drafts.items[i]);
  }
  while (!ok && made.count)
    rmdir(made.items[--made.count]);
  return ok;
}

bool tl_write_files(tl_job *job, const char *folder, const tl_files *files) {
  if (!*folder)
    return TL_FAIL_USAGE(job, "the output folder's name is empty");
  TL_EACH (file, *files)
    if (!tl_stays_inside(job->arena, file->name))
      return TL_FAIL(job, (tl_location){folder}, "'%s' names no file in this folder", file->name);
  sigset_t earlier = tl_hold_interruptions();
  bool ok = write_all_or_none(job, folder, files);
  pthread_sigmask(SIG_SETMASK, &earlier, NULL);
  return ok;
}

bool tl_write_text(tl_job *job, const char *path, const char *text) {
  const char *slash = strrchr(path, '/');
  const char *folder = !slash ? "." : tl_copy_string(job->arena, path, slash - path);
  tl_file file = {slash ? slash + 1 : path, text, strlen(text)};
  return tl_write_files(job, *folder ? folder : "/", &(tl_files){&file, 1});
}

const char *tl_make_temporary_folder(tl_job *job) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent)
    parent = "/tmp";
  const char *folder = mkdtemp(tl_format(job->arena, "%s/tileloom-XXXXXX", parent));
  if (!folder)
    TL_FAIL_RUN(job, TL_NOWHERE, "cannot make a folder in %s: %s; set TMPDIR to a writable one",
                parent, strerror(errno));
  return folder;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind, (void)walk;
  remove(path);
  return 0;
}

void tl_remove_temporary_folder(const char *folder) {
  if (folder)
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
