// A function of whole tensors, with its calls and loops written out. Each tensor is given by a
// *form*: the node for one of its elements, in terms of elements of other tensors.
#ifndef TL_FRONTEND_GRAPH_GRAPH_H
#define TL_FRONTEND_GRAPH_GRAPH_H

#include "frontend/evaluate.h"

typedef enum {
  TL_FORM_VIEW,        // costs nothing worth a kernel: another order, a wider type, integers, masks
  TL_FORM_ELEMENTWISE, // computes floats
  TL_FORM_MOVE,        // joins, pads or gathers
  TL_FORM_REDUCTION,
  TL_FORM_CONTRACTION,
} tl_form_kind;

// Equal operations share one. An unknown node is an element of the operand that its key numbers.
typedef struct {
  int id;
  tl_form_kind kind;
  bool is_exact; // its result depends on how its operands were rounded, as an argmax's does
  const tl_program *program;
  tl_index index; // an axis for each dimension, or 0
  const tl_node *value;
  int64_t points; // the most that any of its nodes has
} tl_form;

typedef struct tl_graph_tensor tl_graph_tensor;
typedef TL_LIST(const tl_graph_tensor *) tl_graph_tensors;

// A tensor that is `base`, but for `update` from the clamped `starts` on.
typedef struct {
  const tl_graph_tensor *base, *update, *starts[TL_MAX_RANK];
} tl_patch;

struct tl_graph_tensor {
  int id; // its place in the graph, after its operands
  tl_dtype type;
  int rank;
  int64_t shape[TL_MAX_RANK], elements;
  tl_location location;
  const char *operation; // without its dialect
  // One of these three gives it.
  const tl_argument *argument;
  MlirAttribute constant;
  const tl_form *form;
  tl_graph_tensors operands;
  const tl_patch *patch; // another way to see its form, or NULL
  const tl_argument *result;
  const tl_graph_tensor *donor; // of a result: the argument whose memory it may take
};

typedef struct {
  const char *name;
  tl_location location;
  tl_graph_tensors tensors;
} tl_graph;

// Whether the entry is StableHLO, or else linalg on tensors of static shape without loops. Unless
// `is_wanted`, linalg that one tile program suits does not count.
bool tl_is_graph(MlirOperation entry, bool is_wanted);
// Fails if a parameter or a result has a dynamic dimension.
bool tl_check_static_shapes(tl_job *job, MlirOperation entry);
bool tl_graph_read(tl_job *job, MlirOperation entry, const tl_launch *launch, tl_graph *graph);

#endif
