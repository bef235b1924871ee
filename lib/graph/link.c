// Each launch becomes a copy of its kernel's per-core program, on the launch's own storages.
#include "graph/graph_ir.h"
#include "ir/builder.h"

#include <string.h>

typedef struct {
  MlirOperation executable;
  int launches;
} kernel_module;

typedef struct {
  tl_job *job;
  tl_builder b; // in the new executable
  tl_table modules, storages, constants;
  TL_LIST(MlirNamedAttribute) renamed; // the launch's storages, under the kernel's names for them
  bool steers_itself;                  // a kernel's result reaches a later one's addresses
} linker;

static void **slot_of(tl_table *table, const char *name) {
  return tl_table_slot(table, name, strlen(name));
}

static MlirWalkResult rename_storage(MlirOperation op, void *context) {
  const linker *link = context;
  MlirAttribute storage = tl_attribute(op, "storage");
  if (mlirAttributeIsNull(storage) || !mlirAttributeIsAFlatSymbolRef(storage))
    return MlirWalkResultAdvance;
  TL_EACH (pair, link->renamed)
    if (mlirStringRefEqual(mlirIdentifierStr(pair->name), mlirFlatSymbolRefAttrGetValue(storage)))
      tl_set_attribute(op, tl_named(&link->b, "storage", pair->attribute));
  return MlirWalkResultAdvance;
}

static bool is_used(MlirOperation storage) {
  return tl_has_attribute(storage, "read") || tl_has_attribute(storage, "written");
}

// It is `read` only if the host must fill it.
static bool merge_storage(linker *link, MlirOperation whole, MlirOperation own, const char *name,
                          MlirOperation launch) {
  static const char *const agreed[] = {"format", "layout", "view", "page_bytes"};
  for (int i = 0; i < TL_LENGTH(agreed); i++)
    if (!mlirAttributeEqual(tl_attribute(whole, agreed[i]), tl_attribute(own, agreed[i])))
      return TL_FAIL(link->job, tl_op_location(link->job->arena, launch),
                     "the plan of %s lays '%s' out otherwise than an earlier kernel; give blocks "
                     "larger than 1 to the axes that the search does",
                     tl_get_string(link->job->arena, launch, "kernel"), name);
  link->steers_itself |= tl_has_attribute(own, "steers") && tl_has_attribute(whole, "written");
  if (tl_has_attribute(own, "written"))
    tl_set_attribute(whole, tl_flag(&link->b, "written", true));
  if (tl_has_attribute(own, "steers"))
    tl_set_attribute(whole, tl_flag(&link->b, "steers", true));
  return true;
}

static bool add_storage(linker *link, MlirOperation own, const char *name, MlirOperation launch) {
  tl_arena *arena = link->job->arena;
  TL_APPEND(arena, link->renamed, tl_symbol(&link->b, tl_get_string(arena, own, "sym_name"), name));
  void **known = slot_of(&link->storages, name);
  if (!is_used(own) || *known)
    return !is_used(own) || merge_storage(link, (MlirOperation){*known}, own, name, launch);
  MlirOperation copy = mlirOperationClone(own);
  tl_set_attribute(copy, tl_label(&link->b, "sym_name", name));
  int slot = link->renamed.count - 1;
  int64_t *offsets = TL_NEW_ARRAY(arena, int64_t, slot + 1);
  if (tl_get_integers(launch, "df.offsets", offsets, slot + 1) > slot && offsets[slot] >= 0)
    tl_set_attribute(copy, tl_integer(&link->b, "df.offset", offsets[slot]));
  if (*slot_of(&link->constants, name))
    tl_set_attribute(copy, tl_label(&link->b, "df.file", tl_format(arena, "%s.npy", name)));
  mlirBlockAppendOwnedOperation(link->b.block, copy);
  link->steers_itself |= tl_has_attribute(own, "steers") && tl_has_attribute(own, "written");
  *known = copy.ptr;
  return true;
}

static void place_kernel(const linker *link, MlirOperation launch, MlirOperation kernel) {
  int64_t origin[2] = {0};
  if (!tl_has_attribute(launch, "df.row"))
    return;
  tl_get_integers(kernel, "origin", origin, TL_LENGTH(origin));
  origin[1] = tl_get_integer(launch, "df.row", 0);
  tl_set_attribute(kernel, tl_integers(&link->b, "origin", origin, TL_LENGTH(origin)));
  if (origin[1])
    tl_set_attribute(kernel, tl_flag(&link->b, "df.beside", true));
}

// The storages beyond those that the launch names are the kernel's own.
static bool link_launch(linker *link, MlirOperation launch) {
  tl_arena *arena = link->job->arena;
  const char *name = tl_get_string(arena, launch, "kernel");
  kernel_module *module = *slot_of(&link->modules, name);
  if (!module)
    return TL_FAIL(link->job, tl_op_location(arena, launch),
                   "there is no df.executable called '%s'; run --df-lower first", name);
  MlirAttribute tensors = tl_attribute(launch, "tensors");
  link->renamed.count = 0;
  module->launches++;
  TL_EACH_OP (op, tl_op_block(module->executable, 0)) {
    const char *own = tl_get_string(arena, op, "sym_name");
    int slot = link->renamed.count;
    if (tl_op_is(op, "df.storage") &&
        !add_storage(link, op,
                     slot < mlirArrayAttrGetNumElements(tensors)
                         ? tl_string(arena, mlirFlatSymbolRefAttrGetValue(
                                                mlirArrayAttrGetElement(tensors, slot)))
                         : tl_format(arena, "%s_%s", name, own),
                     launch))
      return false;
  }
  TL_EACH_OP (op, tl_op_block(module->executable, 0)) {
    if (!tl_op_is(op, "df.kernel"))
      continue;
    MlirOperation copy = mlirOperationClone(op);
    mlirOperationWalk(copy, rename_storage, link, MlirWalkPreOrder);
    place_kernel(link, launch, copy);
    const char *own = tl_get_string(arena, op, "sym_name");
    if (module->launches > 1)
      tl_set_attribute(
          copy, tl_label(&link->b, "sym_name", tl_format(arena, "%s_%d", own, module->launches)));
    mlirBlockAppendOwnedOperation(link->b.block, copy);
  }
  return true;
}

bool tl_link_graph(tl_job *job, MlirOperation graph) {
  tl_arena *arena = job->arena;
  if (tl_get_integer(graph, "version", 0) != TL_GRAPH_VERSION)
    return TL_FAIL(job, tl_op_location(arena, graph),
                   "this df.graph is not of version %d; make it again from its source",
                   TL_GRAPH_VERSION);
  tl_builder top = tl_builder_in(mlirOperationGetParentOperation(graph), 0);
  top.location = mlirOperationGetLocation(graph);
  MlirOperation whole =
      tl_build(&top, "df.executable", .region_count = 1,
               TL_ATTRIBUTES(tl_named(&top, "sym_name", tl_attribute(graph, "sym_name")),
                             tl_integer(&top, "version", 1)));
  linker link = {job, tl_builder_in(whole, 0), {arena}, {arena}, {arena}};
  TL_EACH_OP (op, tl_op_block(graph, 0)) {
    MlirOperation executable = tl_find_child(op, "df.executable");
    if (!mlirOperationIsNull(executable)) {
      kernel_module *module = TL_NEW(arena, kernel_module);
      module->executable = executable;
      *slot_of(&link.modules, tl_get_string(arena, executable, "sym_name")) = module;
      tl_set_attribute(whole, tl_named(&top, "version", tl_attribute(executable, "version")));
    } else if (tl_op_is(op, "df.data")) {
      *slot_of(&link.constants, tl_get_string(arena, op, "sym_name")) = op.ptr;
    } else if (tl_op_is(op, "df.launch") && !link_launch(&link, op)) {
      return false;
    }
  }
  // Then a run without data cannot tell where loads go, and needs every input.
  TL_EACH_OP (op, link.b.block)
    if (link.steers_itself && tl_has_attribute(op, "read"))
      tl_set_attribute(op, tl_flag(&link.b, "steers", true));
  mlirOperationDestroy(graph);
  return true;
}
