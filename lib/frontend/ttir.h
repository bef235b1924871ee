// Triton IR: its types, and the values of its enumerations.
#ifndef TL_FRONTEND_TTIR_H
#define TL_FRONTEND_TTIR_H

#include "ir/ir.h"

// `atomic_rmw_op` of tt.atomic_rmw.
typedef enum {
  TL_TT_RMW_AND = 1,
  TL_TT_RMW_OR,
  TL_TT_RMW_XOR,
  TL_TT_RMW_ADD,
  TL_TT_RMW_FADD,
  TL_TT_RMW_MAX,
  TL_TT_RMW_MIN,
  TL_TT_RMW_UMAX,
  TL_TT_RMW_UMIN,
  TL_TT_RMW_EXCHANGE
} tl_tt_rmw;

// `kind` of tt.descriptor_reduce.
typedef enum {
  TL_TT_REDUCE_ADD = 1,
  TL_TT_REDUCE_MIN,
  TL_TT_REDUCE_MAX,
  TL_TT_REDUCE_INCREMENT,
  TL_TT_REDUCE_DECREMENT,
  TL_TT_REDUCE_AND,
  TL_TT_REDUCE_OR,
  TL_TT_REDUCE_XOR
} tl_tt_descriptor_reduce;

enum { TL_TT_PAD_ZERO = 1, TL_TT_PAD_NAN };                // `padding`
enum { TL_TT_ROUND_TO_ZERO, TL_TT_ROUND_TO_EVEN };         // `rounding` of tt.fp_to_fp
enum { TL_TT_NAN_IGNORED, TL_TT_NAN_PROPAGATED = 0xffff }; // `propagateNan` of tt.clampf

// What a `!tt.ptr` points at: a number type, or a tensor for a block pointer. Null for other types.
MlirType tl_tt_pointee(MlirType type);
// The block of a `!tt.tensordesc`, a tensor of signless numbers. Null for other types.
MlirType tl_tt_descriptor_block(MlirType type);

// Checks the counts, shapes and types of the operands and results of Triton's operations in a
// module, which MLIR takes on trust. tl_find_entry calls it.
bool tl_ttir_verify(tl_job *job, MlirOperation module);

#endif
