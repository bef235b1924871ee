// Tensors and memrefs: their extents, their slices and their elements.
//
// A *buffer* is a memref argument or allocation; other memrefs are views of one. Its contents are
// read like a value: from the last write before the point of reading.
#ifndef TL_FRONTEND_SHAPED_H
#define TL_FRONTEND_SHAPED_H

#include "frontend/evaluate.h"

// A list attribute whose dynamic entries are the operands from `first` on.
tl_nodes tl_mixed_values(const tl_site *site, const char *attribute, int first);

// A shape is an index of extents. A scalar's has rank 0.
bool tl_static_shape(tl_program *program, MlirType type, tl_index *shape);
tl_index tl_shape_of(const tl_site *site, MlirValue value);
// The same element in row-major order.
tl_index tl_reshape_index(tl_program *program, const tl_index *index, const tl_index *from,
                          const tl_index *to);

// The part of `whole` that a subview or a slice operation names.
typedef struct {
  MlirValue whole, part;
  tl_index offsets, sizes, strides;
  bool is_dropped[TL_MAX_RANK]; // a dimension of size 1 that the part's type leaves out
} tl_slice;
bool tl_is_slice(MlirOperation op);
tl_slice tl_slice_of(const tl_site *site);

// Whether the operation's result shows the elements of its first operand.
bool tl_is_view(MlirOperation op);
// From an index of a view's result to one of its operand, and back. Going back, `inside` is
// narrowed to where the view shows that element.
tl_index tl_index_in_source(const tl_site *view, const tl_index *index);
tl_index tl_index_in_view(const tl_site *view, const tl_index *index, const tl_node **inside);
// The site inserts a slice: its element at the site's index, or else `older`.
const tl_node *tl_inserted_over(const tl_site *site, const tl_node *older);

const tl_node *tl_argument_offset(tl_program *program, const tl_argument *tensor,
                                  const tl_index *index);
const tl_node *tl_argument_element(const tl_site *site, const tl_argument *tensor,
                                   const tl_index *index);

// Which element a load, store, extract or insert names; `shaped` is the operand that it is in.
tl_index tl_element_index(const tl_site *site, int shaped);
// Equality in the form of bounds, from which a loop can find the iteration that writes an element.
const tl_node *tl_is_same_index(tl_program *program, const tl_index *a, tl_index b);

// The memref that a chain of views starts from.
MlirValue tl_buffer_of(MlirValue memref);
bool tl_is_allocation(MlirOperation op);
// The memref operands that an operation writes itself are `*count` of them from the result on.
int tl_written_operands(MlirOperation op, int *count);
// Whether the operation, or one inside it, writes the buffer.
bool tl_writes_buffer(MlirOperation op, MlirValue buffer);
// Refuses a linalg operation whose result would depend on the order of its loops.
bool tl_check_in_place(const tl_site *site);
// An element just before an operation of the frame's block, or at its end if `before` is null.
const tl_node *tl_buffer_element(tl_evaluator *evaluator, const tl_frame *frame,
                                 MlirOperation before, MlirValue buffer, const tl_index *index);
// An element of any memref, just before the site's operation.
const tl_node *tl_memref_element(const tl_site *site, MlirValue memref, const tl_index *index);

#endif
