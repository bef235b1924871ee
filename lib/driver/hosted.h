// The passes under MLIR's pass manager, on a module that belongs to someone else.
#ifndef TL_DRIVER_HOSTED_H
#define TL_DRIVER_HOSTED_H

#include <stdbool.h>

// To be called once. Diagnostics go to the module's context, or else to
// standard error as the command line prints them.
void tl_register_passes(bool reports_to_context);

#endif
