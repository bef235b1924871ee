// Which workload a compilation is, whatever its names and locations.
#ifndef TL_DRIVER_FINGERPRINT_H
#define TL_DRIVER_FINGERPRINT_H

#include "driver/pipeline.h"
#include "store/workloads.h"

// Whether the option changes what is asked for, and not only how it is planned or where it goes.
bool tl_defines_workload(const char *key);

// Its name and its cores. A description may change under these, and its entries then go stale.
const char *tl_kind_of_hardware(tl_arena *arena, const tl_machine *machine);

// `compilation` has only begun.
bool tl_identify_workload(tl_job *job, const tl_request *request, const tl_compilation *compilation,
                          tl_workload *workload);

#endif
