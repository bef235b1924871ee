#include "ir/builder.h"

static MlirStringRef reference(const char *text) {
  return mlirStringRefCreateFromCString(text);
}

MlirOperation tl_build_op(const tl_builder *builder, const tl_op_parts *parts) {
  MlirOperationState state = mlirOperationStateGet(reference(parts->name), builder->location);
  if (parts->operand_count)
    mlirOperationStateAddOperands(&state, parts->operand_count, parts->operands);
  if (parts->result_count)
    mlirOperationStateAddResults(&state, parts->result_count, parts->results);
  for (int i = 0; i < parts->attribute_count; i++)
    if (!mlirAttributeIsNull(parts->attributes[i].attribute))
      mlirOperationStateAddAttributes(&state, 1, &parts->attributes[i]);
  for (int i = 0; i < parts->region_count; i++) {
    MlirRegion region = mlirRegionCreate();
    mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, NULL, NULL));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockAppendOwnedOperation(builder->block, op);
  return op;
}

tl_builder tl_builder_in(MlirOperation op, int region) {
  return (tl_builder){mlirOperationGetContext(op), tl_op_block(op, region),
                      mlirOperationGetLocation(op)};
}

void tl_builder_locate(tl_builder *builder, tl_location location) {
  builder->location = location.file
                          ? mlirLocationFileLineColGet(builder->context, reference(location.file),
                                                       location.line, location.column)
                          : mlirLocationUnknownGet(builder->context);
}

MlirNamedAttribute tl_named(const tl_builder *builder, const char *name, MlirAttribute value) {
  return (MlirNamedAttribute){mlirIdentifierGet(builder->context, reference(name)), value};
}

MlirNamedAttribute tl_integer(const tl_builder *builder, const char *name, int64_t value) {
  return tl_named(builder, name, mlirIntegerAttrGet(tl_type_of(builder->context, TL_I64), value));
}

MlirNamedAttribute tl_real(const tl_builder *builder, const char *name, double value) {
  MlirContext context = builder->context;
  return tl_named(builder, name, mlirFloatAttrDoubleGet(context, mlirF64TypeGet(context), value));
}

MlirNamedAttribute tl_integers(const tl_builder *builder, const char *name, const int64_t *values,
                               int count) {
  return tl_named(builder, name, mlirDenseI64ArrayGet(builder->context, count, values));
}

MlirNamedAttribute tl_label(const tl_builder *builder, const char *name, const char *value) {
  return tl_named(builder, name,
                  value ? mlirStringAttrGet(builder->context, reference(value))
                        : mlirAttributeGetNull());
}

MlirNamedAttribute tl_symbol(const tl_builder *builder, const char *name, const char *value) {
  return tl_named(builder, name,
                  value ? mlirFlatSymbolRefAttrGet(builder->context, reference(value))
                        : mlirAttributeGetNull());
}

MlirNamedAttribute tl_flag(const tl_builder *builder, const char *name, bool set) {
  return tl_named(builder, name, set ? mlirUnitAttrGet(builder->context) : mlirAttributeGetNull());
}

void tl_set_attribute(MlirOperation op, MlirNamedAttribute attribute) {
  MlirStringRef name = mlirIdentifierStr(attribute.name);
  if (mlirAttributeIsNull(attribute.attribute))
    mlirOperationRemoveAttributeByName(op, name);
  else
    mlirOperationSetAttributeByName(op, name, attribute.attribute);
}
