// The device that runs a compiled folder's own host program on TT-Metalium: on a card, or on the
// vendor's simulator. See docs/metalium.md.
#ifndef TL_RUNTIME_METALIUM_H
#define TL_RUNTIME_METALIUM_H

#include "runtime/device.h"

bool tl_metalium_run(tl_job *job, const tl_run *run, tl_run_result *result);

#endif
