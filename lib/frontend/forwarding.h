// A Triton load of just what an earlier store wrote takes the stored value instead.
#ifndef TL_FRONTEND_FORWARDING_H
#define TL_FRONTEND_FORWARDING_H

#include "frontend/effects.h"

// The site is a load, indexed by its lanes, and `load` is its effect. Looks among the earlier
// effects for its store, and notes it in `load->source`.
void tl_find_source(const tl_site *site, tl_effects *earlier, tl_effect *load);
// The stored value for an element of a load that has a source; otherwise NULL.
const tl_node *tl_forwarded_value(const tl_site *site);

#endif
