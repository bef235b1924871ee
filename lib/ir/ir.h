// Checked access to MLIR. Its C API is built without assertions, so a getter of the wrong kind
// returns junk; these return a fallback instead.
#ifndef TL_IR_IR_H
#define TL_IR_IR_H

#include "support/dtype.h"
#include "support/job.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/IR.h>
#include <stdint.h>

// A context with `df` and every upstream dialect, which accepts unregistered operations.
MlirContext tl_context_create(void);

// Parse and verify, turning MLIR's first error into the job's. The text ends in a NUL.
bool tl_parse_module(tl_job *job, MlirContext context, const char *path, const char *text,
                     MlirOperation *module);
bool tl_verify(tl_job *job, MlirOperation op);
bool tl_run_upstream_passes(tl_job *job, MlirOperation module, const char *pipeline);

const char *tl_string(tl_arena *arena, MlirStringRef text);
const char *tl_op_name(tl_arena *arena, MlirOperation op);
const char *tl_type_text(tl_arena *arena, MlirType type);
const char *tl_op_text(tl_arena *arena, MlirOperation op);
bool tl_op_is(MlirOperation op, const char *name);

// The user's own line: the outermost call site's file position.
tl_location tl_location_of(tl_arena *arena, MlirLocation location);
tl_location tl_op_location(tl_arena *arena, MlirOperation op);
// The name that a location carries, or NULL.
const char *tl_location_name(tl_arena *arena, MlirLocation location);

// The source's name for a value, or NULL.
const char *tl_value_name(tl_arena *arena, MlirValue value);
// Copies those names from locations to attributes, which survive printing.
void tl_keep_value_names(tl_arena *arena, MlirOperation root);

// The first block of a region; null if there is none.
MlirBlock tl_op_block(MlirOperation op, int region);
// The first operation of that name in the first block of `parent`; null if there is none.
MlirOperation tl_find_child(MlirOperation parent, const char *name);
// The operation that defines a value; null for a block argument.
MlirOperation tl_defining_op(MlirValue value);
MlirOperation tl_first_op(MlirBlock block);

// NOLINTBEGIN(bugprone-macro-parentheses): `op` is a declarator.
#define TL_EACH_OP(op, block)                                                                      \
  for (MlirOperation op = tl_first_op(block); !mlirOperationIsNull(op);                            \
       op = mlirOperationGetNextInBlock(op))
// NOLINTEND(bugprone-macro-parentheses)

MlirAttribute tl_attribute(MlirOperation op, const char *name);
bool tl_has_attribute(MlirOperation op, const char *name);
int64_t tl_get_integer(MlirOperation op, const char *name, int64_t fallback);
double tl_get_real(MlirOperation op, const char *name, double fallback);
// A string, or a symbol's name; NULL if it is neither.
const char *tl_get_string(tl_arena *arena, MlirOperation op, const char *name);
// Copies up to `capacity` items of a dense i32 or i64 array; returns its length, or -1.
int tl_get_integers(MlirOperation op, const char *name, int64_t *values, int capacity);
bool tl_constant_integer(MlirValue value, int64_t *integer);
// The elements of a dense attribute of that type, in row-major order; else NULL.
const void *tl_constant_elements(tl_arena *arena, MlirAttribute value, tl_dtype type);

// `index` counts as i64, and an unsigned integer as the signless one.
bool tl_dtype_of(MlirType type, tl_dtype *dtype);
MlirType tl_type_of(MlirContext context, tl_dtype dtype);

#endif
