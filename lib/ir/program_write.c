// A tile program as operations of `df`.
#include "ir/builder.h"
#include "ir/node.h"

typedef struct {
  const tl_program *program;
  tl_builder builder;
  MlirValue *values; // by node id
  MlirValue axes[TL_MAX_AXES];
} writer;

static void write_storage(const tl_builder *b, const tl_storage *storage) {
  const char *store_as =
      storage->store_as == storage->type ? NULL : tl_dtype_name(storage->store_as);
  MlirOperation tensor = tl_build(
      b, "df.tensor",
      TL_ATTRIBUTES(tl_label(b, "sym_name", storage->name),
                    tl_named(b, "element", mlirTypeAttrGet(tl_type_of(b->context, storage->type))),
                    tl_integers(b, "shape", storage->shape, storage->rank),
                    tl_label(b, "store_as", store_as), tl_label(b, "sharding", storage->sharding)));
  if (storage->local.cut)
    tl_set_attribute(tensor,
                     tl_integers(b, "local", (const int64_t *)&storage->local, TL_HOME_WORDS));
  if (storage->expected)
    tl_set_attribute(tensor, tl_integers(b, "expected", storage->expected, storage->elements));
}

static MlirValue write_axis(const tl_builder *b, const tl_axis *axis) {
  return tl_build_value(b, "df.axis", TL_RESULTS(tl_type_of(b->context, TL_I64)),
                        TL_ATTRIBUTES(tl_label(b, "sym_name", axis->name),
                                      tl_integer(b, "extent", axis->extent),
                                      tl_integer(b, "source_block", axis->source_block)));
}

static MlirValue write_node(const writer *out, const tl_node *node) {
  const tl_builder *b = &out->builder;
  MlirType type = tl_type_of(b->context, node->type);
  MlirValue *operands = TL_NEW_ARRAY(out->program->arena, MlirValue,
                                     node->input_count + tl_axes_count(node->reduced));
  MlirNamedAttribute attributes[3] = {tl_label(b, "label", node->name)};
  tl_op_parts parts = {NULL, operands, 0, attributes, TL_LENGTH(attributes), &type, 1};
  for (int i = 0; i < node->input_count; i++)
    operands[parts.operand_count++] = out->values[node->inputs[i]->id];
  TL_EACH_AXIS (axis, node->reduced)
    operands[parts.operand_count++] = out->axes[axis];
  switch (node->kind) {
  case TL_NODE_AXIS: return out->axes[node->axis];
  case TL_NODE_CONSTANT:
    parts.name = "df.constant";
    attributes[0] = tl_named(b, "value",
                             tl_dtype_is_float(node->type)
                                 ? mlirFloatAttrDoubleGet(b->context, type, node->real)
                                 : mlirIntegerAttrGet(type, node->integer));
    break;
  case TL_NODE_PARAMETER:
    parts.name = "df.argument";
    attributes[0] = tl_label(b, "sym_name", node->name);
    attributes[1] = tl_real(b, "value", node->real);
    break;
  case TL_NODE_LINEAR:
    parts.name = "df.linear";
    attributes[1] = tl_integers(b, "coefficients", node->coefficients, node->input_count);
    attributes[2] = tl_integer(b, "constant", node->integer);
    break;
  case TL_NODE_MAP:
  case TL_NODE_REDUCE:
    parts.name = node->kind == TL_NODE_MAP ? "df.map" : "df.fold";
    attributes[1] = tl_label(b, "function", tl_function_name(node->function));
    break;
  case TL_NODE_LOAD:
    parts.name = "df.get";
    attributes[1] = tl_symbol(b, "tensor", out->program->storages.items[node->storage].name);
    break;
  case TL_NODE_CONTRACT: parts.name = "df.contract"; break;
  case TL_NODE_STATE: parts.name = "df.state"; break;
  case TL_NODE_FINAL: parts.name = "df.final"; break;
  }
  return mlirOperationGetResult(tl_build_op(b, &parts), 0);
}

MlirOperation tl_program_write(const tl_program *program, MlirOperation module) {
  tl_builder top = tl_builder_in(module, 0);
  tl_builder_locate(&top, program->location);
  MlirOperation op = tl_build(&top, "df.program", .region_count = 1,
                              TL_ATTRIBUTES(tl_label(&top, "sym_name", program->name),
                                            tl_integer(&top, "version", TL_PROGRAM_VERSION)));
  writer out = {program, tl_builder_in(op, 0),
                TL_NEW_ARRAY(program->arena, MlirValue, program->nodes.count)};
  tl_builder *b = &out.builder;
  TL_EACH (storage, program->storages)
    write_storage(b, storage);
  for (int axis = 0; axis < program->axes.count; axis++)
    out.axes[axis] = write_axis(b, &program->axes.items[axis]);
  tl_nodes nodes = tl_nodes_of_stores(program);
  TL_EACH (node, nodes) {
    tl_builder_locate(b, (*node)->location);
    out.values[(*node)->id] = write_node(&out, *node);
  }
  TL_EACH (carry, program->carries) {
    tl_builder_locate(b, carry->state->location);
    tl_build(b, "df.carry", TL_OPERANDS(out.values[carry->state->id], out.values[carry->next->id]));
  }
  TL_EACH (store, program->stores) {
    tl_builder_locate(b, store->location);
    tl_build(b, "df.put",
             TL_OPERANDS(out.values[store->offset->id], out.values[store->predicate->id],
                         out.values[store->value->id]),
             TL_ATTRIBUTES(tl_symbol(b, "tensor", program->storages.items[store->storage].name),
                           tl_flag(b, "adds", store->adds)));
  }
  return op;
}
