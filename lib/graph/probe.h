// What a kernel would cost with its tensors in other homes, or on a band of the grid's rows. A
// search for each would take too long, so its best few plans are modelled again.
#ifndef TL_GRAPH_PROBE_H
#define TL_GRAPH_PROBE_H

#include "graph/sequence.h"

// Sets the kernel's `probe`, which lives as long as `job`. A kernel of several stages gets none.
void tl_make_probe(tl_job *job, const tl_sequence *sequence, tl_sequence_kernel *kernel);
// The best plan whose buffers take at most `room_bytes`, for the kernel's homes and band.
tl_probed tl_probe_kernel(const tl_sequence_kernel *kernel, int64_t room_bytes);
// The pins that keep a search to that plan's cores.
const char *tl_pin_cores(tl_arena *arena, const tl_sequence_kernel *kernel, const tl_plan *plan);

#endif
