// Files as one block of bytes, with a version and a checksum.
#ifndef TL_API_ARCHIVE_H
#define TL_API_ARCHIVE_H

#include "support/files.h"

tl_file tl_pack_files(tl_arena *arena, const tl_files *files);
// The files point into the archive, and each is followed by a NUL.
bool tl_unpack_files(tl_job *job, const tl_file *archive, tl_files *files);

// With a NUL after the data. Fails if there is no room.
bool tl_copy_file(tl_job *job, tl_arena *arena, const tl_file *file, tl_file *copy);

#endif
