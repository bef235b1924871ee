// Slices by name: `tpu-v5e-4x4` is the description that `tpu-v5e`'s <slices> gives for that shape.
#ifndef TL_HW_SLICES_H
#define TL_HW_SLICES_H

#include "hw/description.h"

// The chip's name, if `name` ends in a shape; otherwise NULL.
const char *tl_chip_of_slice(tl_arena *arena, const char *name);
// The parts that make `chip` into the slice.
bool tl_describe_slice(tl_job *job, const tl_description *chip, tl_field_value name,
                       tl_description *slice);

#endif
