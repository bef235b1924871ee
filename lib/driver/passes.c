#include "driver/passes.h"

const tl_pass tl_passes[] = {
    {NULL},
};
