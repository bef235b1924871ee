// What a store has measured, as observations for a calibration.
#ifndef TL_TUNE_REFIT_H
#define TL_TUNE_REFIT_H

#include "machine/machine.h"
#include "store/database.h"
#include "tune/calibrate.h"

// Takes the workloads of that kind of hardware, on the rig that has measured the most of them. The
// plain simulator does not count, since it only repeats the description. Their programs are written
// to `folder`.
bool tl_observations_from_store(tl_database *store, const char *hardware, const char *folder,
                                tl_observations *observations);

// Those of the usual rates and delays that the request's hardware has.
void tl_add_usual_fields(tl_arena *arena, const tl_machine *machine,
                         tl_calibration_request *request);

#endif
