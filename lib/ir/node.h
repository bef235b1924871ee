// Making the nodes of a tile program. Every constructor simplifies, so its result may be of any
// kind, and equal values tend to be one node. Integers are i64 and wrap; division by zero gives 0.
#ifndef TL_IR_NODE_H
#define TL_IR_NODE_H

#include "ir/program.h"

// The first axis of that extent and block outside `avoid`; it is added if there is none.
int tl_take_axis(tl_program *program, int64_t extent, int64_t source_block, tl_axes avoid);

const tl_node *tl_node_integer(tl_program *program, int64_t value);
const tl_node *tl_node_truth(tl_program *program, bool value);
// A constant of any type; floats are rounded to it.
const tl_node *tl_node_number(tl_program *program, tl_dtype type, double value);
const tl_node *tl_node_parameter(tl_program *program, const char *name, tl_dtype type,
                                 double value);
const tl_node *tl_node_axis(tl_program *program, int axis);

// A value that is not known yet, as a function of its inputs: a nameless parameter whose `integer`
// is `key`. An integer one lies in [low, high]. No finished program holds one.
const tl_node *tl_node_unknown(tl_program *program, int64_t key, tl_dtype type, int64_t low,
                               int64_t high, const tl_node *const *inputs, int input_count);

const tl_node *tl_node_linear(tl_program *program, int64_t constant, const tl_node *const *terms,
                              const int64_t *coefficients, int count);
// a + scale * b, of integers.
const tl_node *tl_node_add_scaled(tl_program *program, const tl_node *a, const tl_node *b,
                                  int64_t scale);
// scale * a + constant, of an integer.
const tl_node *tl_node_affine(tl_program *program, const tl_node *a, int64_t scale,
                              int64_t constant);

// `type` is the result's. It follows from the inputs, except for a cast.
const tl_node *tl_node_map(tl_program *program, tl_function function, tl_dtype type,
                           const tl_node *const *inputs);
const tl_node *tl_node_unary(tl_program *program, tl_function function, const tl_node *a);
const tl_node *tl_node_binary(tl_program *program, tl_function function, const tl_node *a,
                              const tl_node *b);
const tl_node *tl_node_select(tl_program *program, const tl_node *condition, const tl_node *a,
                              const tl_node *b);
const tl_node *tl_node_cast(tl_program *program, const tl_node *a, tl_dtype type);

const tl_node *tl_node_load(tl_program *program, int storage, const tl_node *offset,
                            const tl_node *predicate, const tl_node *fill);
// These two take any axes, whether or not the inputs vary with them.
const tl_node *tl_node_reduce(tl_program *program, tl_function combiner, const tl_node *a,
                              tl_axes reduced);
const tl_node *tl_node_contract(tl_program *program, tl_dtype type, const tl_node *a,
                                const tl_node *b, tl_axes reduced);
// A carried value along `axis` that also varies with `axes`. Only `key` tells it from another with
// the same first value. Its further inputs are its axes, `axis` first.
const tl_node *tl_node_state(tl_program *program, int64_t key, const tl_node *first, int axis,
                             tl_axes axes);
const tl_node *tl_node_final(tl_program *program, const tl_node *state);
// A node like `node`, with other inputs and, if it reduces, other axes.
const tl_node *tl_node_remake(tl_program *program, const tl_node *node,
                              const tl_node *const *inputs, tl_axes reduced);

// The combiners are add, min and max.
bool tl_is_combiner(tl_function function);
const tl_node *tl_node_identity(tl_program *program, tl_function combiner, tl_dtype type);

// Gives a node the source's name for it, unless it has one or is a constant.
void tl_node_suggest_name(const tl_node *node, const char *name);

// The type of the nodes that hold elements of that type.
static inline tl_dtype tl_node_type(tl_dtype element) {
  return element == TL_I1 || tl_dtype_is_float(element) ? element : TL_I64;
}
// The least and greatest values of an integer type.
void tl_integer_limits(tl_dtype type, int64_t *low, int64_t *high);

static inline bool tl_node_is_constant(const tl_node *node) {
  return node->kind == TL_NODE_CONSTANT;
}
static inline bool tl_node_is_unknown(const tl_node *node) {
  return node->kind == TL_NODE_PARAMETER && !node->name;
}
// An unknown may bind axes too.
static inline bool tl_node_reduces(const tl_node *node) {
  return node->kind == TL_NODE_REDUCE || node->kind == TL_NODE_CONTRACT;
}
static inline bool tl_node_is_map(const tl_node *node, tl_function function) {
  return node->kind == TL_NODE_MAP && node->function == function;
}
// Whether it is that constant, in its own type. True is 1.
bool tl_node_equals(const tl_node *node, double value);

// Any integer, seen as a sum. The arrays are the node's own, or else `*node` and a 1.
typedef struct {
  int64_t constant;
  int count;
  const tl_node *const *terms;
  const int64_t *coefficients;
} tl_sum;
tl_sum tl_sum_of(const tl_node *const *node);
// The coefficient of `wanted` in an integer; 0 if it is not one of its terms.
int64_t tl_coefficient_of(const tl_node *node, const tl_node *wanted);

typedef TL_LIST(const tl_node *) tl_nodes;
// The truth values that a predicate is the `and` of; none if it is always true.
tl_nodes tl_conjuncts(tl_arena *arena, const tl_node *predicate);
// The nodes that the roots need, themselves included, in order of id.
tl_nodes tl_nodes_below(tl_arena *arena, const tl_node *const *roots, int count);
tl_nodes tl_nodes_of_stores(const tl_program *program);
// Gives the program a new list of carries, without those that no store needs.
void tl_drop_dead_carries(tl_program *program);

// The arithmetic of the functions. `cast` and `select` are not among them, and a comparison gives
// 0 or 1.
int64_t tl_apply_to_integers(tl_function function, int64_t a, int64_t b);
double tl_apply_to_reals(tl_function function, double a, double b);

#endif
