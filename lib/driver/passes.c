#include "driver/passes.h"

const tl_pass tl_passes[] = {
    {"df-load-hardware", "Load a hardware description as a df.system", "hw set",
     tl_pass_load_hardware},
    {NULL},
};
