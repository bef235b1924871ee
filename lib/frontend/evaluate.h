// Symbolic evaluation of the source, on demand: the value of one element of one SSA value, as a
// node. Program ids, loop counters and the lanes of blocks are axes, and launch integers are
// constants. Only the front end's own files use this.
//
// Evaluation never fails. What it cannot express becomes a *refusal*, an unknown node that carries
// an error; the error is reported only if a store still needs that node in the end.
#ifndef TL_FRONTEND_EVALUATE_H
#define TL_FRONTEND_EVALUATE_H

#include "ir/rewrite.h"

// Which element of a tensor or memref; a scalar has rank 0.
typedef struct {
  int rank;
  const tl_node *at[TL_MAX_RANK];
} tl_index;
#define TL_SCALAR (&(const tl_index){0})

typedef struct {
  tl_location location;
  const char *message;
  bool unrolling_helps;
} tl_refusal;

typedef struct {
  tl_job *job;
  tl_arena *arena;
  tl_program *program;
  const tl_launch *launch;
  const tl_node *program_ids[3];
  TL_LIST(tl_refusal) refusals;
  int64_t tile_of[TL_MAX_AXES]; // the size of the tiles that loops cut an axis into, or 0
  int64_t last_key, steps;
  int last_number; // of the loops and states that became recurrences
  int depth;
  bool stores_may_add; // the hardware can add at loaded addresses
  struct tl_memo *memo;
  // If set, gives the elements of the values that are not to be looked into, and NULL for others.
  const tl_node *(*cut)(void *context, MlirValue value, const tl_index *index);
  void *cut_context;
} tl_evaluator;

// One execution of a block.
typedef struct tl_frame {
  const struct tl_frame *parent; // NULL for the entry's first block
  MlirBlock block;               // null for the outer dimensions of a parallel loop
  const tl_node *guard;          // where it is executed
  tl_axes axes;                  // those that tell its executions apart
  // The block's arguments are these nodes, or operands of a call or branch, or a loop's.
  const tl_node **arguments;
  MlirOperation passer;
  int first_operand;
  const struct tl_loop *loop;
  const tl_node *counter; // of iterations, from 0
  const struct tl_probe *probes;
} tl_frame;

// A request for one element of one result.
typedef struct {
  tl_evaluator *evaluator;
  tl_program *program;
  const tl_frame *frame;
  MlirOperation op;
  int result;
  const tl_index *index;
  tl_dtype type; // of the result's elements; a pointer is an i64
} tl_site;

typedef struct {
  const char *name;
  const tl_node *(*evaluate)(const tl_site *site, int variant);
  int variant;
} tl_rule;
// Each table ends with a NULL name.
extern const tl_rule tl_arith_rules[], tl_math_rules[], tl_triton_rules[], tl_control_rules[],
    tl_affine_rules[], tl_shaped_rules[];
// NULL if the table has no such rule.
const tl_rule *tl_rule_named(const tl_rule *table, const char *name);
// NULL for an operation whose results cannot be evaluated.
const tl_rule *tl_rule_for(MlirOperation op);

const tl_node *tl_evaluate(tl_evaluator *evaluator, const tl_frame *frame, MlirValue value,
                           const tl_index *index);
tl_site tl_site_of(tl_evaluator *evaluator, const tl_frame *frame, MlirOperation op);
// An operand at the site's index, or at another. A scalar operand ignores the index.
const tl_node *tl_operand(const tl_site *site, int operand);
const tl_node *tl_operand_at(const tl_site *site, int operand, const tl_index *index);
// The same, refused unless its elements are nodes of that type.
const tl_node *tl_typed_operand(const tl_site *site, int operand, const tl_index *index,
                                tl_dtype type);
// Null if there is no such operand.
MlirType tl_operand_type(MlirOperation op, int operand);
// Where group `segment` of an operation's operands starts.
int tl_segment_start(MlirOperation op, int segment);

// The frame, this one or one around it, of the block that defines the value.
const tl_frame *tl_frame_of(const tl_frame *frame, MlirValue value);
tl_frame *tl_frame_inside(tl_evaluator *evaluator, const tl_frame *parent, MlirBlock block);
// What a block's terminator passes on; for a function's body, what it returns.
const tl_node *tl_yielded(const tl_site *site, const tl_frame *frame);
// The condition for the first region or successor of a conditional or a branch.
const tl_node *tl_condition_of(const tl_site *site);
// The frame of region `which` of a conditional, of successor `which` of a branch, or of a callee.
// NULL if it has no block, or if entering it would form a cycle.
const tl_frame *tl_frame_entered(const tl_site *site, int which);

// Results remembered by frame, subject and index. The slot holds NULL until it is filled.
const void **tl_memo_slot(tl_evaluator *evaluator, const tl_frame *frame, const void *subject,
                          const void *detail, const tl_index *index);
// Brackets a recursion. False once the work or the depth is beyond reason; then do not leave.
bool tl_descend(tl_evaluator *evaluator);
void tl_ascend(tl_evaluator *evaluator);

const tl_node *tl_refuse(const tl_site *site, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const tl_node *tl_refuse_malformed(const tl_site *site);
// The first refusal that a node needs, or NULL.
const tl_refusal *tl_refusal_in(const tl_evaluator *evaluator, const tl_node *node);
// An unknown of any value of the element type, for a key from `++evaluator->last_key`.
const tl_node *tl_placeholder(tl_program *program, int64_t key, tl_dtype type,
                              const tl_index *index);

// The type of a value's elements, and its rank. Pointers count as i64.
bool tl_element_type(MlirType type, tl_dtype *element);
int tl_rank_of(MlirType type);
tl_axes tl_index_axes(const tl_index *index);
// A position in [0, extent) along an axis that is not yet `taken`, and then is; 0 if there is only
// one position.
const tl_node *tl_new_lane(tl_program *program, int64_t extent, tl_axes *taken);

#endif
