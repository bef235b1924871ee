// A recording in the Trace Event format, which Perfetto opens.
#ifndef TL_REPORT_TRACE_H
#define TL_REPORT_TRACE_H

#include "sim/recording.h"
#include "support/arena.h"

#include <jansson.h>

const char *tl_trace_text(tl_arena *arena, const tl_recording *recording);

// A JSON string of any bytes. If they are not UTF-8, those beyond ASCII become question marks.
json_t *tl_json_text(tl_arena *arena, const char *text);

#endif
