#include "emit/emit.h"

#include "emit/executable.h"
#include "emit/tt.h"

#include <string.h>

bool tl_emit(tl_job *job, MlirOperation module, const tl_machine *machine, const char *style,
             tl_files *files) {
  const char *wanted = style ? style : machine->target;
  if (strcmp(wanted, "tenstorrent") != 0 && strcmp(wanted, "tt") != 0)
    return TL_FAIL(job, TL_NOWHERE, "cannot emit '%s' kernels; the only style is 'tt'", wanted);
  tl_executable_info executable;
  return tl_read_executable(job, module, machine, &executable) &&
         tl_tt_emit(job, &executable, files) && tl_emit_manifest(job, &executable, files);
}
