// Building operations in one expression:
//   tl_build(b, "df.push", TL_OPERANDS(count), TL_ATTRIBUTES(tl_symbol(b, "buffer", name)))
#ifndef TL_IR_BUILDER_H
#define TL_IR_BUILDER_H

#include "ir/ir.h"

// Operations are appended to `block`.
typedef struct {
  MlirContext context;
  MlirBlock block;
  MlirLocation location;
} tl_builder;

// An attribute whose value is null is left out. Each region gets one empty block.
typedef struct {
  const char *name;
  const MlirValue *operands;
  int operand_count;
  const MlirNamedAttribute *attributes;
  int attribute_count;
  const MlirType *results;
  int result_count;
  int region_count;
} tl_op_parts;

#define TL_COUNTED(field, count, type, ...)                                                        \
  .field = (type[]){__VA_ARGS__}, .count = sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define TL_OPERANDS(...) TL_COUNTED(operands, operand_count, MlirValue, __VA_ARGS__)
#define TL_ATTRIBUTES(...) TL_COUNTED(attributes, attribute_count, MlirNamedAttribute, __VA_ARGS__)
#define TL_RESULTS(...) TL_COUNTED(results, result_count, MlirType, __VA_ARGS__)
#define tl_build(builder, ...) tl_build_op(builder, &(tl_op_parts){.name = __VA_ARGS__})
#define tl_build_value(builder, ...) mlirOperationGetResult(tl_build(builder, __VA_ARGS__), 0)

MlirOperation tl_build_op(const tl_builder *builder, const tl_op_parts *parts);
// A builder at the end of one of `op`'s regions.
tl_builder tl_builder_in(MlirOperation op, int region);
void tl_builder_locate(tl_builder *builder, tl_location location);

MlirNamedAttribute tl_named(const tl_builder *builder, const char *name, MlirAttribute value);
MlirNamedAttribute tl_integer(const tl_builder *builder, const char *name, int64_t value);
MlirNamedAttribute tl_real(const tl_builder *builder, const char *name, double value);
MlirNamedAttribute tl_integers(const tl_builder *builder, const char *name, const int64_t *values,
                               int count);
// These three are left out when NULL or false.
MlirNamedAttribute tl_label(const tl_builder *builder, const char *name, const char *value);
MlirNamedAttribute tl_symbol(const tl_builder *builder, const char *name, const char *value);
MlirNamedAttribute tl_flag(const tl_builder *builder, const char *name, bool set);
// Sets an attribute, or removes it if its value is null.
void tl_set_attribute(MlirOperation op, MlirNamedAttribute attribute);

#endif
