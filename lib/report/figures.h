// A machine's sizes and peak rates, as `hw show` and the page give them.
#ifndef TL_REPORT_FIGURES_H
#define TL_REPORT_FIGURES_H

#include "machine/machine.h"

#include <jansson.h>

json_t *tl_figures_json(const tl_machine *machine);

#endif
