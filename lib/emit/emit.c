#include "emit/emit.h"

#include "emit/executable.h"
#include "emit/pallas.h"
#include "emit/tpu.h"
#include "emit/tt.h"

#include <string.h>

static const struct {
  const char *name;
  const char *target; // whose default it is
  bool (*emit)(tl_job *job, const tl_executable_info *executable, tl_files *files);
  bool (*prepare)(tl_job *job, tl_executable_info *executable); // may be NULL
} styles[] = {
    {"tt", "tenstorrent", tl_tt_emit, tl_tt_prepare},
    {"tpu", "tpu", tl_tpu_emit, tl_tpu_prepare},
    {"pallas", "pallas", tl_pallas_emit},
};

bool tl_emit(tl_job *job, MlirOperation module, const tl_machine *machine, const char *style,
             tl_files *files) {
  const char *wanted = style ? style : machine->target, *names[TL_LENGTH(styles)];
  for (int i = 0; i < TL_LENGTH(styles); i++) {
    names[i] = styles[i].name;
    tl_executable_info executable;
    if (!strcmp(wanted, styles[i].name) || !strcmp(wanted, styles[i].target))
      return tl_read_executable(job, module, machine, &executable) &&
             (!styles[i].prepare || styles[i].prepare(job, &executable)) &&
             styles[i].emit(job, &executable, files) && tl_emit_manifest(job, &executable, files);
  }
  return TL_FAIL(job, TL_NOWHERE, "cannot emit '%s' kernels; use %s", wanted,
                 tl_join_names(job->arena, names, TL_LENGTH(styles)));
}
