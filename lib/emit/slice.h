// What storages and operations say of a slice, checked.
#ifndef TL_EMIT_SLICE_H
#define TL_EMIT_SLICE_H

#include "emit/executable.h"

bool tl_read_sharding(tl_job *job, const tl_machine *machine, tl_storage_info *storage);
// The storage of an operation on a ring; NULL after an error.
const tl_storage_info *tl_find_ring(tl_job *job, const tl_executable_info *executable,
                                    const tl_kernel_info *kernel, MlirOperation op);
// The kernel's semaphore that a signal between chips names, or -1 for the barrier.
bool tl_find_chip_semaphore(tl_job *job, const tl_executable_info *executable,
                            const tl_kernel_info *kernel, MlirOperation op, int *index);
// What a `df.send_block` does with its remote copy, in Pallas's words; NULL if it stays on its
// core.
bool tl_find_send_action(tl_job *job, const tl_executable_info *executable, MlirOperation op,
                         const char **action);

#endif
