// MLIR's parser recurses, and overflows its stack on deep input. This refuses such input first.
#ifndef TL_FRONTEND_SOURCE_LIMITS_H
#define TL_FRONTEND_SOURCE_LIMITS_H

#include "support/job.h"

bool tl_source_check_limits(tl_job *job, const char *path, const char *text);

#endif
