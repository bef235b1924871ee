#include "ir/ir.h"

#include "support/text.h"

#include <string.h>

const char *tl_string(tl_arena *arena, MlirStringRef text) {
  return tl_copy_string(arena, text.data, text.length);
}

const char *tl_op_name(tl_arena *arena, MlirOperation op) {
  return tl_string(arena, mlirIdentifierStr(mlirOperationGetName(op)));
}

static void append_piece(MlirStringRef piece, void *text) {
  tl_text_append(text, piece.data, piece.length);
}

const char *tl_type_text(tl_arena *arena, MlirType type) {
  tl_text text = {arena};
  mlirTypePrint(type, append_piece, &text);
  return tl_text_string(&text);
}

const char *tl_op_text(tl_arena *arena, MlirOperation op) {
  tl_text text = {arena};
  mlirOperationPrint(op, append_piece, &text);
  return tl_text_string(&text);
}

bool tl_op_is(MlirOperation op, const char *name) {
  return !mlirOperationIsNull(op) && mlirStringRefEqual(mlirIdentifierStr(mlirOperationGetName(op)),
                                                        mlirStringRefCreateFromCString(name));
}

tl_location tl_location_of(tl_arena *arena, MlirLocation location) {
  if (mlirLocationIsAFileLineColRange(location))
    return (tl_location){
        tl_string(arena, mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location))),
        mlirLocationFileLineColRangeGetStartLine(location),
        mlirLocationFileLineColRangeGetStartColumn(location)};
  if (mlirLocationIsAName(location))
    return tl_location_of(arena, mlirLocationNameGetChildLoc(location));
  if (mlirLocationIsACallSite(location)) {
    tl_location caller = tl_location_of(arena, mlirLocationCallSiteGetCaller(location));
    return caller.file ? caller : tl_location_of(arena, mlirLocationCallSiteGetCallee(location));
  }
  unsigned count = mlirLocationIsAFused(location) ? mlirLocationFusedGetNumLocations(location) : 0;
  if (!count)
    return TL_NOWHERE;
  MlirLocation *parts = TL_NEW_ARRAY(arena, MlirLocation, count);
  mlirLocationFusedGetLocations(location, parts);
  return tl_location_of(arena, parts[0]);
}

tl_location tl_op_location(tl_arena *arena, MlirOperation op) {
  for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op)) {
    tl_location location = tl_location_of(arena, mlirOperationGetLocation(op));
    if (location.file)
      return location;
  }
  return TL_NOWHERE;
}

const char *tl_location_name(tl_arena *arena, MlirLocation location) {
  if (!mlirLocationIsAName(location))
    return NULL;
  return tl_string(arena, mlirIdentifierStr(mlirLocationNameGetName(location)));
}

MlirBlock tl_op_block(MlirOperation op, int region) {
  if (mlirOperationIsNull(op) || region >= mlirOperationGetNumRegions(op))
    return (MlirBlock){NULL};
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

MlirOperation tl_first_op(MlirBlock block) {
  return mlirBlockIsNull(block) ? (MlirOperation){NULL} : mlirBlockGetFirstOperation(block);
}

MlirOperation tl_find_child(MlirOperation parent, const char *name) {
  TL_EACH_OP (op, tl_op_block(parent, 0))
    if (tl_op_is(op, name))
      return op;
  return (MlirOperation){NULL};
}

MlirOperation tl_defining_op(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){NULL};
}

MlirAttribute tl_attribute(MlirOperation op, const char *name) {
  if (mlirOperationIsNull(op))
    return mlirAttributeGetNull();
  return mlirOperationGetAttributeByName(op, mlirStringRefCreateFromCString(name));
}

bool tl_has_attribute(MlirOperation op, const char *name) {
  return !mlirAttributeIsNull(tl_attribute(op, name));
}

int64_t tl_get_integer(MlirOperation op, const char *name, int64_t fallback) {
  MlirAttribute attribute = tl_attribute(op, name);
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAInteger(attribute))
    return fallback;
  if (mlirAttributeIsABool(attribute))
    return mlirBoolAttrGetValue(attribute);
  return mlirIntegerAttrGetValueInt(attribute);
}

double tl_get_real(MlirOperation op, const char *name, double fallback) {
  MlirAttribute attribute = tl_attribute(op, name);
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsAFloat(attribute))
    return fallback;
  return mlirFloatAttrGetValueDouble(attribute);
}

const char *tl_get_string(tl_arena *arena, MlirOperation op, const char *name) {
  MlirAttribute attribute = tl_attribute(op, name);
  if (mlirAttributeIsNull(attribute))
    return NULL;
  if (mlirAttributeIsAFlatSymbolRef(attribute))
    return tl_string(arena, mlirFlatSymbolRefAttrGetValue(attribute));
  return mlirAttributeIsAString(attribute) ? tl_string(arena, mlirStringAttrGetValue(attribute))
                                           : NULL;
}

int tl_get_integers(MlirOperation op, const char *name, int64_t *values, int capacity) {
  MlirAttribute attribute = tl_attribute(op, name);
  if (mlirAttributeIsNull(attribute))
    return -1;
  bool wide = mlirAttributeIsADenseI64Array(attribute);
  if (!wide && !mlirAttributeIsADenseI32Array(attribute))
    return -1;
  int count = (int)mlirDenseArrayGetNumElements(attribute);
  for (int i = 0; i < count && i < capacity; i++)
    values[i] = wide ? mlirDenseI64ArrayGetElement(attribute, i)
                     : mlirDenseI32ArrayGetElement(attribute, i);
  return count;
}

bool tl_constant_integer(MlirValue value, int64_t *integer) {
  MlirOperation op = tl_defining_op(value);
  if (!tl_op_is(op, "arith.constant") || !mlirAttributeIsAInteger(tl_attribute(op, "value")))
    return false;
  *integer = tl_get_integer(op, "value", 0);
  return true;
}

MlirType tl_type_of(MlirContext context, tl_dtype dtype) {
  switch (dtype) {
  case TL_I1: return mlirIntegerTypeGet(context, 1);
  case TL_I8: return mlirIntegerTypeGet(context, 8);
  case TL_I16: return mlirIntegerTypeGet(context, 16);
  case TL_I32: return mlirIntegerTypeGet(context, 32);
  case TL_I64: return mlirIntegerTypeGet(context, 64);
  case TL_FP8_E4M3: return mlirFloat8E4M3FNTypeGet(context);
  case TL_FP8_E5M2: return mlirFloat8E5M2TypeGet(context);
  case TL_FP16: return mlirF16TypeGet(context);
  case TL_BF16: return mlirBF16TypeGet(context);
  case TL_FP64: return mlirF64TypeGet(context);
  default: return mlirF32TypeGet(context);
  }
}

bool tl_dtype_of(MlirType type, tl_dtype *dtype) {
  MlirContext context = mlirTypeGetContext(type);
  if (mlirTypeIsAIndex(type))
    type = tl_type_of(context, TL_I64);
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type))
    type = mlirIntegerTypeGet(context, mlirIntegerTypeGetWidth(type));
  for (tl_dtype candidate = TL_I1; candidate <= TL_FP64; candidate++)
    if (mlirTypeEqual(type, tl_type_of(context, candidate))) {
      *dtype = candidate;
      return true;
    }
  return false;
}

const void *tl_constant_elements(tl_arena *arena, MlirAttribute value, tl_dtype type) {
  if (mlirAttributeIsNull(value) || !mlirAttributeIsADenseElements(value))
    return NULL;
  const void *raw = mlirDenseElementsAttrGetRawData(value);
  int64_t count = mlirElementsAttrGetNumElements(value), size_bytes = tl_dtype_bytes(type, 1);
  if (type != TL_I1 && !mlirDenseElementsAttrIsSplat(value))
    return raw;
  char *elements = tl_arena_try_allocate(arena, count * size_bytes);
  for (int64_t i = 0; elements && i < count; i++)
    if (type == TL_I1)
      elements[i] = (char)mlirDenseElementsAttrGetBoolValue(value, i);
    else
      memcpy(elements + i * size_bytes, raw, size_bytes);
  return elements;
}
