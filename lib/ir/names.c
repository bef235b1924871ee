// Triton keeps a value's name in its location, and MLIR prints locations only on request. Axes are
// named after values, so printed IR holds the names in attributes instead.
#include "ir/builder.h"

// The attribute for a value's name, and the operation that holds it.
static const char *key_of(tl_arena *arena, MlirValue value, MlirOperation *holder) {
  if (mlirValueIsAOpResult(value)) {
    *holder = mlirOpResultGetOwner(value);
    return "df.name";
  }
  MlirBlock block = mlirBlockArgumentGetOwner(value);
  *holder = mlirBlockGetParentOperation(block);
  if (!mlirBlockEqual(block, tl_op_block(*holder, 0)))
    *holder = (MlirOperation){NULL};
  return tl_format(arena, "df.name%d", (int)mlirBlockArgumentGetArgNumber(value));
}

const char *tl_value_name(tl_arena *arena, MlirValue value) {
  const char *name = tl_location_name(arena, mlirValueGetLocation(value));
  if (name)
    return name;
  MlirOperation holder;
  const char *key = key_of(arena, value, &holder);
  return tl_get_string(arena, holder, key);
}

static void keep_name(tl_arena *arena, MlirValue value) {
  MlirOperation holder;
  const char *key = key_of(arena, value, &holder), *name = tl_value_name(arena, value);
  if (name)
    tl_set_attribute(holder, tl_label(&(tl_builder){mlirOperationGetContext(holder)}, key, name));
}

static MlirWalkResult keep_names(MlirOperation op, void *arena) {
  if (mlirOperationGetNumResults(op))
    keep_name(arena, mlirOperationGetResult(op, 0));
  MlirBlock block = tl_op_block(op, 0);
  for (int i = 0; !mlirBlockIsNull(block) && i < mlirBlockGetNumArguments(block); i++)
    keep_name(arena, mlirBlockGetArgument(block, i));
  return MlirWalkResultAdvance;
}

void tl_keep_value_names(tl_arena *arena, MlirOperation root) {
  mlirOperationWalk(root, keep_names, arena, MlirWalkPreOrder);
}
