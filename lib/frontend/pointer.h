// Triton's pointers. One is an integer: an unknown that stands for the start of a storage, plus an
// offset in elements. So loops and selects treat pointers as they do other integers.
//
// A block pointer or a descriptor is a *handle*: a record of integers, which is evaluated at an
// index that holds the number of one field.
#ifndef TL_FRONTEND_POINTER_H
#define TL_FRONTEND_POINTER_H

#include "frontend/evaluate.h"

typedef struct {
  int storage; // -1 if the pointer is refused; the offset is then the refusal
  const tl_node *offset, *predicate;
} tl_access;
typedef TL_LIST(tl_access) tl_accesses;

bool tl_is_block_handle(MlirType type);
const tl_node *tl_pointer_argument(const tl_site *site, const tl_argument *argument, MlirType type);

// Whether the operation is one of Triton's loads, or one of its stores and atomics.
bool tl_is_triton_load(MlirOperation op);
bool tl_is_triton_store(MlirOperation op);
// What a load or store touches for the element at the site's index, whose type is the site's.
// There are several accesses if a select chooses among tensors.
tl_accesses tl_accesses_of(const tl_site *site);

const tl_node *tl_triton_load(const tl_site *site, int unused);
const tl_node *tl_add_to_pointer(const tl_site *site, int unused);
const tl_node *tl_make_handle(const tl_site *site, int has_offsets);
const tl_node *tl_advance_handle(const tl_site *site, int unused);

#endif
