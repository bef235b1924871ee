// From a source function and its launch to a tile program.
#ifndef TL_FRONTEND_RAISE_H
#define TL_FRONTEND_RAISE_H

#include "ir/program.h"

// What a tile program cannot express exactly is a located error. The entry keeps its meaning, but
// calls in it may be inlined.
bool tl_raise(tl_job *job, MlirOperation entry, const tl_launch *launch, tl_program **program);

#endif
