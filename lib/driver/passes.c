#include "driver/passes.h"

const tl_pass tl_passes[] = {
    {"df-load-hardware", "Load a hardware description as a df.system", "hw set",
     tl_pass_load_hardware},
    {"df-emit", "Print the per-core program as kernels and a manifest", "emit output",
     tl_pass_emit},
    {NULL},
};
