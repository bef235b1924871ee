// Windows: `memref.reinterpret_cast` of an argument, as triton-shared writes a tensor of pointers.
// Their elements are addresses in a storage, so reads and writes are effects, as in Triton.
#ifndef TL_FRONTEND_WINDOWS_H
#define TL_FRONTEND_WINDOWS_H

#include "frontend/effects.h"

// Whether a memref is a window, or a view of one.
bool tl_is_in_window(MlirValue memref);
// An element of such a memref, as it was at the launch.
const tl_node *tl_window_element(const tl_site *site, MlirValue memref, const tl_index *index);
// Whether a linalg operation may read, through one window, what it has written through another.
bool tl_windows_may_clash(const tl_site *site, int input, int output);
// Adds the reads and then the writes that the site's operation makes through windows.
bool tl_add_window_effects(const tl_site *site, tl_effects *effects);

#endif
