#include "driver/passes.h"

const tl_pass tl_passes[] = {
    {"df-load-hardware", "Load a hardware description as a df.system", "hw set",
     tl_pass_load_hardware},
    {"df-fuse", "Replace a function of whole tensors by a graph of tile programs",
     "entry launch grid arg strategy plan no-fuse no-resident no-schedule fidelity approximate "
     "accumulate reserve",
     tl_pass_fuse},
    {"df-raise", "Replace the source by the tile program of one launch",
     "entry launch grid arg strategy plan", tl_pass_raise},
    {"df-annotate-reuse", "Mark each load with the axes along which its data is reused", "",
     tl_pass_annotate_reuse},
    {"df-plan", "Rank plans for the tile program, and record the best",
     "strategy plan pin fidelity approximate accumulate reserve top-k budget threads no-schedule",
     tl_pass_plan},
    {"df-schedule", "Overlap the plan's transfers with each other and with compute", "no-schedule",
     tl_pass_schedule},
    {"df-lower", "Replace the planned tile program by a per-core program", "", tl_pass_lower},
    {"df-verify", "Check the per-core program's memory and synchronisation", "", tl_pass_verify},
    {"df-emit", "Print the per-core program as kernels and a manifest", "emit output",
     tl_pass_emit},
    {NULL},
};
