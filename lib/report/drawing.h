// A machine drawn in characters.
#ifndef TL_REPORT_DRAWING_H
#define TL_REPORT_DRAWING_H

#include "machine/machine.h"
#include "support/arena.h"

// The first plane of one chip's nodes, then that of the chips. One too wide to read is left out.
const char *tl_draw_machine(tl_arena *arena, const tl_machine *machine);

#endif
