// The reference's translation of each kind of operation. A table's last row has a NULL name.
#ifndef TL_REFERENCE_TRANSLATE_H
#define TL_REFERENCE_TRANSLATE_H

#include "reference/writer.h"

// Inserted before structured loops become branches: the step of a counted loop, and one turn of a
// loop that has no count.
#define TL_REF_CHECK_STEP "reference.check_step"
#define TL_REF_COUNT_TURN "reference.count_turn"

typedef struct {
  const char *name;
  void (*write)(tl_ref_writer *w);
} tl_ref_rule;

extern const tl_ref_rule tl_ref_tensor_rules[], tl_ref_pointer_rules[], tl_ref_memref_rules[];

// Returns false if the current operation is not an elementwise one.
bool tl_ref_write_elementwise(tl_ref_writer *w);
// Writes one lane of a function of libm or libdevice. NULL if there is none of that name.
tl_name tl_ref_write_function(tl_ref_writer *w, const char *name, tl_name index);
// Applies an arith operation of two operands, such as "addf", to elements of that type.
tl_name tl_ref_combine(tl_ref_writer *w, const char *op, tl_dtype type, tl_name a, tl_name b);
// Converts as arith does, but saturates where that is undefined.
tl_name tl_ref_cast(tl_ref_writer *w, tl_name value, tl_dtype from, tl_dtype to, bool is_signed);

// Runs a region whose arguments have been set, and copies what it returns into `results`.
void tl_ref_write_region(tl_ref_writer *w, MlirRegion region, const tl_ref_slot *const *results);
// Copies the elements of a dense attribute to `data`, which is NULL after an error.
void tl_ref_read_constant(tl_ref_writer *w, MlirAttribute value, tl_dtype type, int64_t count,
                          void *data);

// Points a memref at a tensor of the launch. `keeps_offset` if its type can hold one.
void tl_ref_view_tensor(tl_ref_writer *w, const tl_ref_slot *view, const tl_argument *tensor,
                        bool keeps_offset);
// Points a memref at a copy of its elements.
void tl_ref_make_private(tl_ref_writer *w, const tl_ref_slot *view);
void tl_ref_copy_elements(tl_ref_writer *w, const tl_ref_slot *to, const tl_ref_slot *from);

// Writes the whole module for an entry whose structured control flow has become branches.
// `source_entry` is that function before it was bufferized.
bool tl_ref_translate(tl_ref_runtime *runtime, MlirOperation entry, MlirOperation source_entry,
                      const char **text);

#endif
