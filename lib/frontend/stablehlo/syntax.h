// Rewriting the operations that StableHLO prints in its own syntax into MLIR's generic form.
#ifndef TL_FRONTEND_STABLEHLO_SYNTAX_H
#define TL_FRONTEND_STABLEHLO_SYNTAX_H

#include "support/job.h"

// Each operation stays on the line where it started. Attributes have their generic names, but the
// fields of a structured one become attributes of their own.
bool tl_hlo_rewrite(tl_job *job, const char *path, const char *text, const char **generic);

#endif
