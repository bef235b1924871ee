// Finding Metalium, and building a compiled folder's host program against it.
#ifndef TL_RUNTIME_METALIUM_HOST_H
#define TL_RUNTIME_METALIUM_HOST_H

#include "support/files.h"
#include "support/workspace.h"

// Metalium's tree: TT_METAL_HOME, or what `tools/dev vendor` installed. NULL, with an error, if
// there is none.
const char *tl_metalium_home(tl_job *job);

// The path of the host program for `files`, which are in the workspace; or NULL. The program is the
// same for every folder and slow to compile, so it is kept in the user's cache folder.
const char *tl_metalium_host(tl_job *job, const tl_workspace *workspace, const tl_files *files,
                             const char *home);

#endif
