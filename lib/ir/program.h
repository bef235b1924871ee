// The tile program: stores of values that are functions of axes. It has no pointers and no blocks.
#ifndef TL_IR_PROGRAM_H
#define TL_IR_PROGRAM_H

#include "ir/ir.h"
#include "support/function.h"
#include "support/launch.h"

enum { TL_PROGRAM_VERSION = 1, TL_MAX_AXES = 32 };

// Bit i stands for axis i.
typedef uint32_t tl_axes;
static inline tl_axes tl_axis_bit(int axis) {
  return axis < 0 ? 0 : (tl_axes)1 << axis;
}
static inline int tl_axes_count(tl_axes axes) {
  return __builtin_popcount(axes);
}
// NOLINTBEGIN(bugprone-macro-parentheses): `axis` is a declarator.
#define TL_EACH_AXIS(axis, set)                                                                    \
  for (int64_t axis##_rest = (set), axis;                                                          \
       axis##_rest && (axis = __builtin_ctzll(axis##_rest), true); axis##_rest &= axis##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

// Runs over [0, extent). One axis may be reduced in one place and free in another, as a row's
// columns are in a softmax.
typedef struct {
  const char *name;     // unique, and a C identifier
  int64_t extent;       // at least 2
  int64_t source_block; // how much of it the source handles at once
} tl_axis;

typedef enum {
  TL_NODE_CONSTANT,  // `integer` or `real`, by type
  TL_NODE_PARAMETER, // a float given at run time: `name`, and the launch's value in `real`
  TL_NODE_AXIS,      // the position along `axis`
  TL_NODE_LINEAR,    // integer + sum of coefficients[i] * inputs[i]; no input is linear or constant
  TL_NODE_MAP,       // `function` of the inputs
  TL_NODE_LOAD,      // of `storage`, with inputs TL_OFFSET, TL_PREDICATE and TL_FILL
  TL_NODE_REDUCE,    // inputs[0] combined by `function` over `reduced`, all of which it varies with
  TL_NODE_CONTRACT,  // inputs[0] * inputs[1] summed over `reduced`, all of which both vary with
  TL_NODE_STATE,     // a carried value before a step along `axis`; inputs[0] is its first value
  TL_NODE_FINAL,     // the state inputs[0] after its last step
} tl_node_kind;

enum { TL_OFFSET, TL_PREDICATE, TL_FILL };

// Nodes are immutable and shared: equal values are one node. Every integer but a truth value is
// an exact i64. Order comparisons of integers are in the form `lt(value, 0)`.
typedef struct tl_node {
  int id; // its place in the program's `nodes`, after its inputs
  tl_node_kind kind;
  tl_dtype type;
  tl_axes axes; // those it varies with
  int input_count;
  const struct tl_node **inputs;
  const int64_t *coefficients;
  tl_function function;
  tl_axes reduced;
  int axis, storage;
  int64_t integer;
  double real;
  const char *name;  // a parameter's; for others the source's name for the value, or NULL
  int64_t low, high; // an integer's least and greatest values
  int depth;         // of the longest chain of inputs below it
  tl_location location;
} tl_node;

// For each point of its axes where the predicate holds, writes `value` at a flat element offset.
// The offset varies with every axis that the value or the predicate does.
typedef struct {
  int storage;
  const tl_node *offset, *predicate, *value;
  tl_location location;
  bool adds; // to the element, which several points may have; nothing else touches the storage
} tl_store;

// A value that a sequential loop carries: `next` is the state after one more step, and varies with
// no axis that the state does not. The carries of one loop share its axis.
typedef struct {
  const tl_node *state, *next;
} tl_carry;

// Loads see the storages as they were at the launch.
typedef struct tl_program {
  tl_arena *arena;
  const char *name;
  tl_location location;
  TL_LIST(tl_storage) storages; // the launch's, in its order
  TL_LIST(tl_axis) axes;
  TL_LIST(const tl_node *) nodes;
  TL_LIST(tl_store) stores;
  TL_LIST(tl_carry) carries;
  struct tl_node_table *table;
  tl_location here; // new nodes get this location
  // Set once the program has run out of axes, nodes, depth or work. Its nodes then mean nothing.
  bool is_too_large;
  int64_t work; // nodes made or rewritten so far
} tl_program;

tl_program *tl_program_create(tl_arena *arena, const char *name, tl_location location);

// Appends a `df.program`, with the nodes that the stores need, to the module.
MlirOperation tl_program_write(const tl_program *program, MlirOperation module);
// Reads the module's `df.program`; every node is then one that a store needs. `node_ops`, if not
// NULL, gets the operation of each node by id.
bool tl_program_read(tl_job *job, MlirOperation module, tl_program **program,
                     MlirOperation **node_ops);

#endif
