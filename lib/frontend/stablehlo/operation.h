// StableHLO and CHLO operations, decoded and checked against their specification. MLIR does not
// know these dialects, and takes their attributes and types on trust.
#ifndef TL_FRONTEND_STABLEHLO_OPERATION_H
#define TL_FRONTEND_STABLEHLO_OPERATION_H

#include "ir/ir.h"
#include "support/launch.h"

typedef enum {
  TL_HLO_ELEMENTWISE,
  TL_HLO_COMPARE,
  TL_HLO_SELECT,
  TL_HLO_CLAMP,
  TL_HLO_BITCAST,
  TL_HLO_CONVERT,
  TL_HLO_CONSTANT,
  TL_HLO_IOTA,
  TL_HLO_BATCH_NORM,
  TL_HLO_BROADCAST, // and transposes
  TL_HLO_RESHAPE,
  TL_HLO_SLICE, // and reversals
  TL_HLO_DYNAMIC_SLICE,
  TL_HLO_UPDATE_SLICE,
  TL_HLO_CONCATENATE,
  TL_HLO_PAD,
  TL_HLO_GATHER,
  TL_HLO_SCATTER,
  TL_HLO_DOT,
  TL_HLO_CONVOLUTION,
  TL_HLO_REDUCE,
  TL_HLO_REDUCE_WINDOW,
  TL_HLO_SORT,
  TL_HLO_TOP_K,
  TL_HLO_IDENTITY,
  TL_HLO_CALL,
  TL_HLO_CASE, // and `if`
  TL_HLO_WHILE,
  TL_HLO_RETURN,
} tl_hlo_kind;

typedef enum { TL_HLO_EQ, TL_HLO_NE, TL_HLO_LT, TL_HLO_LE, TL_HLO_GT, TL_HLO_GE } tl_hlo_direction;

typedef struct {
  int count;
  int64_t at[2 * TL_MAX_RANK];
} tl_hlo_list;

typedef struct {
  tl_dtype type;
  bool is_unsigned;
  tl_hlo_list shape;
} tl_hlo_type;

// Along one dimension. The input's elements lie `spacing` apart, after `low` of padding.
typedef struct {
  int64_t size, stride, dilation, low, spacing;
  bool is_reversed;
} tl_hlo_window;

// Where a convolution's tensor has its dimensions. The kernel's `batch` is its output feature.
typedef struct {
  int64_t batch, feature, spatial[TL_MAX_RANK];
} tl_hlo_roles;

// How a gather's result, or a scatter's updates, index the operand.
typedef struct {
  tl_hlo_list windows;         // their dimensions that run along a slice
  tl_hlo_list sliced;          // the operand's dimension for each of those
  tl_hlo_list started;         // the operand's dimension for each component of a start
  tl_hlo_list batches[2];      // dimensions that the operand and the indices share
  int64_t component_dimension; // of the indices; their rank if a start has one component
  tl_hlo_list sizes;           // of a gather's slices
} tl_hlo_indexing;

typedef struct {
  MlirOperation op;
  const char *name; // without its dialect
  tl_hlo_kind kind;
  int operand_count, result_count;
  tl_hlo_type *operands, *results;
  // Of a broadcast, the result's dimension for each of the operand's. Otherwise those worked along.
  tl_hlo_list dimensions;
  tl_hlo_list starts, steps;            // of a slice
  tl_hlo_list batches[2], contracts[2]; // of a dot
  tl_hlo_window windows[TL_MAX_RANK];   // for each dimension; a convolution's spatial ones
  tl_hlo_roles roles[3];                // of a convolution's input, kernel and result
  int64_t feature_groups, batch_groups;
  tl_hlo_indexing indexing;
  tl_hlo_direction direction;
  bool is_total_order;
  double epsilon; // of a batch norm
  MlirOperation callee;
} tl_hlo_op;

bool tl_is_hlo(MlirOperation op);
// Whether the function or one beside it has such an operation.
bool tl_has_hlo(MlirOperation function);
// Fails for a name, such as "stablehlo.fft", that is not supported.
bool tl_hlo_check_name(tl_job *job, const char *name, tl_location location);
// The same for the target of a custom call, without its `@`.
bool tl_hlo_check_target(tl_job *job, const char *target, tl_location location);
// Takes func.call and func.return too. The operation's regions are checked only for their types.
bool tl_hlo_decode(tl_job *job, MlirOperation op, tl_hlo_op *decoded);

bool tl_hlo_lists(const tl_hlo_list *list, int64_t item);
int64_t tl_hlo_elements(const tl_hlo_list *shape);

#endif
