// The compiler's side of the tuning store: it looks workloads up, and records their uses. Trouble
// with the store is never an error here.
#ifndef TL_DRIVER_DELIVERY_H
#define TL_DRIVER_DELIVERY_H

#include "driver/pipeline.h"
#include "runtime/device.h"

// The option `store`, or else $TILELOOM_STORE; NULL if there is neither, or with `no-store`.
const char *tl_store_path(const tl_options *options);
// Whether the module or one of its functions has the attribute `tileloom.no_store`.
bool tl_opts_out_of_store(MlirOperation module);

// Every pass, with the stored plan if there is one that holds.
bool tl_compile_with_store(tl_job *job, const tl_request *request, tl_compilation *compilation);
// The profile may be NULL.
void tl_record_run(tl_job *job, const struct tl_profile *profile, const tl_run_result *result);

#endif
