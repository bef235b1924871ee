// A recording in the Trace Event format, which Perfetto opens.
#ifndef TL_REPORT_TRACE_H
#define TL_REPORT_TRACE_H

#include "sim/recording.h"
#include "support/arena.h"

const char *tl_trace_text(tl_arena *arena, const tl_recording *recording);

#endif
