// What a machine can do at best.
#ifndef TL_MACHINE_PEAKS_H
#define TL_MACHINE_PEAKS_H

#include "machine/machine.h"

// Each is of the whole machine.
double tl_matrix_tflops(const tl_machine *machine, tl_fidelity fidelity);
double tl_vector_tflops(const tl_machine *machine); // of additions
double tl_offchip_gb_per_s(const tl_machine *machine);

// The narrowest straight cut that halves a chip's cores, or else the chips.
typedef struct {
  int dimension;   // -1 if there is nothing to halve
  int links;       // that cross it in the slower direction
  double gb_per_s; // likewise
} tl_bisection;

tl_bisection tl_bisect(const tl_machine *machine, bool between_chips);

#endif
