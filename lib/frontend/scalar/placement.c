// Arrays whose lives do not meet share memory. An array lives from its declaration to the last
// operation of the same block that uses it, however deep inside.
#include "frontend/scalar/writer.h"

typedef struct {
  int64_t start, end;
  MlirOperation last_user;
} extent;

typedef struct {
  tl_arena *arena;
  TL_LIST(extent) live; // in the order of their places
} placer;

static MlirOperation last_user(MlirOperation array) {
  MlirOperation last = array;
  for (MlirOpOperand use = mlirValueGetFirstUse(mlirOperationGetResult(array, 0));
       !mlirOpOperandIsNull(use); use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    while (!mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(array)))
      user = mlirOperationGetParentOperation(user);
    if (mlirOperationIsBeforeInBlock(last, user))
      last = user;
  }
  return last;
}

// Takes the first gap that is large enough.
static void place(placer *p, MlirOperation array) {
  int64_t words = tl_get_integer(array, "words", 0), start = 0;
  int at = 0;
  for (; at < p->live.count && p->live.items[at].start - start < words; at++)
    start = p->live.items[at].end;
  TL_APPEND(p->arena, p->live, (extent){0});
  for (int i = p->live.count - 1; i > at; i--)
    p->live.items[i] = p->live.items[i - 1];
  p->live.items[at] = (extent){start, start + words, last_user(array)};
  tl_builder b = {mlirOperationGetContext(array)};
  tl_set_attribute(array, tl_integer(&b, "start", start));
}

static void visit(placer *p, MlirOperation op) {
  if (tl_op_is(op, "df.array"))
    place(p, op);
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      visit(p, child);
  int kept = 0;
  TL_EACH (array, p->live)
    if (!mlirOperationEqual(array->last_user, op))
      p->live.items[kept++] = *array;
  p->live.count = kept;
}

void tl_sc_place_arrays(tl_arena *arena, MlirOperation code) {
  visit(&(placer){arena}, code);
}
