#include "support/files.h"

#include "support/text.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool tl_read_file(tl_job *job, const char *path, tl_file *file) {
  FILE *stream = fopen(path, "rb");
  if (!stream)
    return TL_FAIL(job, (tl_location){path}, "cannot open the file: %s", strerror(errno));
  tl_text text = {job->arena};
  struct stat facts;
  if (!fstat(fileno(stream), &facts) && S_ISREG(facts.st_mode)) {
    text.capacity = facts.st_size + 1;
    text.data = tl_arena_try_allocate(job->arena, text.capacity);
    if (!text.data) {
      fclose(stream);
      return TL_FAIL(job, (tl_location){path}, "the file is too large for this computer's memory");
    }
  }
  char piece[1 << 16];
  while (!feof(stream) && !ferror(stream))
    tl_text_append(&text, piece, fread(piece, 1, sizeof piece, stream));
  int error = ferror(stream) ? errno : 0;
  fclose(stream);
  if (error)
    return TL_FAIL(job, (tl_location){path}, "cannot read the file: %s", strerror(error));
  *file = (tl_file){path, tl_text_string(&text), text.length};
  return true;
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

static bool make_parents(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    bool made = !mkdir(path, 0777) || errno == EEXIST;
    *slash = '/';
    if (!made)
      return false;
  }
  return true;
}

static bool write_draft(char *draft, const char *path, const tl_file *file) {
  struct stat facts;
  if (!stat(path, &facts) && S_ISDIR(facts.st_mode)) {
    errno = EISDIR;
    return false;
  }
  FILE *stream = make_parents(draft) ? fopen(draft, "wb") : NULL;
  if (!stream)
    return false;
  bool complete = fwrite(file->data, 1, file->size_bytes, stream) == file->size_bytes;
  return !fclose(stream) && complete;
}

bool tl_write_files(tl_job *job, const char *folder, const tl_files *files) {
  if (!*folder)
    return TL_FAIL_USAGE(job, "the output folder's name is empty");
  char **paths = TL_NEW_ARRAY(job->arena, char *, files->count);
  char **drafts = TL_NEW_ARRAY(job->arena, char *, files->count);
  bool ok = true;
  int drafted = 0;
  for (; ok && drafted < files->count; drafted++) {
    const tl_file *file = &files->items[drafted];
    paths[drafted] = tl_format(job->arena, "%s/%s", folder, file->name);
    drafts[drafted] = tl_format(job->arena, "%s.%d.part", paths[drafted], (int)getpid());
    if (!write_draft(drafts[drafted], paths[drafted], file))
      ok = TL_FAIL(job, (tl_location){paths[drafted]}, "cannot write: %s", strerror(errno));
  }
  for (int i = 0; i < drafted; i++) {
    if (ok && rename(drafts[i], paths[i]))
      ok = TL_FAIL(job, (tl_location){paths[i]}, "cannot write: %s", strerror(errno));
    if (!ok)
      unlink(drafts[i]);
  }
  return ok;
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
