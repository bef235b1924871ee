// An interpreter of StableHLO: whole tensors, one operation after another, as specified.
#ifndef TL_REFERENCE_HLO_H
#define TL_REFERENCE_HLO_H

#include "frontend/stablehlo/operation.h"
#include "support/table.h"

bool tl_ref_interpret_hlo(tl_job *job, MlirOperation entry, const tl_launch *launch,
                          tl_contents *contents);

// An unsigned integer narrower than 64 bits is not negative.
typedef union {
  double real;
  int64_t integer;
} tl_ref_element;

typedef struct {
  tl_hlo_type type;
  tl_ref_element *elements; // in row-major order
  int users;
} tl_ref_tensor;

typedef struct {
  tl_job *job;
  tl_table blocks; // decoded, by address
  int depth;
} tl_ref_interpreter;

// An operation about to run, with room for its results.
typedef struct {
  tl_ref_interpreter *interpreter;
  const tl_hlo_op *op;
  tl_ref_tensor **operands, **results;
} tl_ref_task;

// Applies the step's region to scalars. `results` may be the first of the arguments.
bool tl_ref_apply_region(const tl_ref_task *step, const tl_ref_element *arguments,
                         tl_ref_element *results);

tl_ref_element tl_ref_convert(tl_ref_element element, const tl_hlo_type *from,
                              const tl_hlo_type *to);
// The kinds from TL_HLO_ELEMENTWISE to TL_HLO_CONVERT.
void tl_ref_map_elements(const tl_ref_task *step);
// The kinds from TL_HLO_CONSTANT to TL_HLO_TOP_K.
bool tl_ref_make_tensors(const tl_ref_task *step);
// An element of an array of the host.
tl_ref_element tl_ref_read_element(const tl_hlo_type *type, const void *data, int64_t position);
// functions.c
double tl_ref_inverse_erf(double y);

#endif
