// Families of links, from the affine maps of a df.interconnects.
#ifndef TL_HW_LINKS_H
#define TL_HW_LINKS_H

#include "ir/ir.h"
#include "machine/routes.h"

// Sets where each family leads, given the machine's dimensions; rates are left to the caller.
bool tl_read_links(tl_job *job, MlirOperation network, const tl_machine *machine,
                   tl_topology *topology);

#endif
