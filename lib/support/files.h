// Reading files, and writing a set of them without losing what was there.
#ifndef TL_SUPPORT_FILES_H
#define TL_SUPPORT_FILES_H

#include "support/job.h"

typedef struct {
  const char *name; // within a folder; may hold slashes
  const char *data;
  size_t size_bytes;
} tl_file;

typedef TL_LIST(tl_file) tl_files;

// The data ends in a NUL that `size_bytes` does not count.
bool tl_read_file(tl_job *job, const char *path, tl_file *file);

void tl_files_add_text(tl_arena *arena, tl_files *files, const char *name, const char *text);
const tl_file *tl_files_find(const tl_files *files, const char *name);

// Whether a file of this name would be in its folder, or below.
bool tl_stays_inside(tl_arena *arena, const char *name);

// Creates the folder if need be. Nothing is replaced until every file has been written in full, and
// a failure leaves nothing behind. This thread takes no interruption until it is done.
bool tl_write_files(tl_job *job, const char *folder, const tl_files *files);
// Likewise.
bool tl_write_text(tl_job *job, const char *path, const char *text);

// A new private folder under TMPDIR, or NULL. Only a workspace's is removed after an interruption.
const char *tl_make_temporary_folder(tl_job *job);
void tl_remove_temporary_folder(const char *folder);

#endif
