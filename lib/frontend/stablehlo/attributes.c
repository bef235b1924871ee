// Lists of integers, in the several forms in which StableHLO's attributes hold them.
#include "frontend/source_lexer.h"
#include "frontend/stablehlo/decoder.h"
#include "support/integer.h"

#include <stdlib.h>
#include <string.h>

void tl_hlo_append(tl_hlo_list *list, int64_t item) {
  if (list->count < TL_LENGTH(list->at))
    list->at[list->count++] = item;
}

bool tl_hlo_lists(const tl_hlo_list *list, int64_t item) {
  for (int i = 0; i < list->count; i++)
    if (list->at[i] == item)
      return true;
  return false;
}

int64_t tl_hlo_elements(const tl_hlo_list *shape) {
  int64_t elements = 1;
  for (int d = 0; d < shape->count; d++)
    elements = tl_multiply(elements, shape->at[d]);
  return elements;
}

bool tl_hlo_same_list(const tl_hlo_list *a, const tl_hlo_list *b) {
  return a->count == b->count && !memcmp(a->at, b->at, a->count * sizeof *a->at);
}

bool tl_hlo_same_type(const tl_hlo_type *a, const tl_hlo_type *b) {
  return a->type == b->type && tl_hlo_same_list(&a->shape, &b->shape);
}

bool tl_hlo_split_dimensions(int rank, const tl_hlo_list *a, const tl_hlo_list *b,
                             tl_hlo_list *rest) {
  *rest = (tl_hlo_list){0};
  for (int d = 0; d < rank; d++)
    if (!tl_hlo_lists(a, d) && !(b && tl_hlo_lists(b, d)))
      tl_hlo_append(rest, d);
  return rest->count + a->count + (b ? b->count : 0) == rank;
}

const char *tl_hlo_read_text(tl_arena *arena, MlirOperation op, const char *name) {
  MlirAttribute attribute = tl_attribute(op, name);
  if (!mlirAttributeIsNull(attribute) && mlirAttributeIsAOpaque(attribute))
    return tl_string(arena, mlirOpaqueAttrGetData(attribute));
  const char *text = tl_get_string(arena, op, name);
  return text ? text : "";
}

// From text such as `dot<lhs_contracting_dimensions = [1], ...>`.
static bool read_field(tl_arena *arena, const char *text, const char *name, tl_hlo_list *list) {
  tl_lexer lexer = tl_lexer_start(&(tl_job){arena}, NULL, text);
  while (lexer.token.kind != TL_TOKEN_END && !tl_lexer_accept(&lexer, name))
    tl_lexer_advance(&lexer);
  if (!tl_lexer_accept(&lexer, "="))
    return true;
  bool is_list = tl_lexer_accept(&lexer, "[");
  while (!tl_lexer_accept(&lexer, "]")) {
    char *end;
    tl_hlo_append(list, strtoll(lexer.token.start, &end, 10));
    if (lexer.token.kind != TL_TOKEN_WORD || end != lexer.token.end)
      return false;
    if (!is_list)
      break;
    tl_lexer_advance(&lexer);
    tl_lexer_accept(&lexer, ",");
  }
  return true;
}

static bool read_attribute(MlirAttribute attribute, tl_hlo_list *list) {
  if (mlirAttributeIsAInteger(attribute)) {
    tl_hlo_append(list, mlirIntegerAttrGetValueInt(attribute));
    return true;
  }
  bool is_flags = mlirAttributeIsADenseBoolArray(attribute);
  if (is_flags || mlirAttributeIsADenseI64Array(attribute)) {
    for (int i = 0; i < mlirDenseArrayGetNumElements(attribute); i++)
      tl_hlo_append(list, is_flags ? mlirDenseBoolArrayGetElement(attribute, i)
                                   : mlirDenseI64ArrayGetElement(attribute, i));
    return true;
  }
  tl_dtype type;
  if (!mlirAttributeIsADenseIntElements(attribute) ||
      !tl_dtype_of(mlirShapedTypeGetElementType(mlirAttributeGetType(attribute)), &type) ||
      (type != TL_I1 && type != TL_I64) ||
      mlirElementsAttrGetNumElements(attribute) > TL_LENGTH(list->at))
    return false;
  for (int i = 0; i < mlirElementsAttrGetNumElements(attribute); i++)
    tl_hlo_append(list, type == TL_I1 ? mlirDenseElementsAttrGetBoolValue(attribute, i)
                                      : mlirDenseElementsAttrGetInt64Value(attribute, i));
  return true;
}

bool tl_hlo_read_list(tl_arena *arena, MlirOperation op, const char *name, tl_hlo_list *list) {
  static const char *const structures[] = {"dot_dimension_numbers", "dimension_numbers",
                                           "scatter_dimension_numbers"};
  *list = (tl_hlo_list){0};
  bool is_direct = tl_has_attribute(op, name);
  bool ok = !is_direct || read_attribute(tl_attribute(op, name), list);
  for (int i = 0; i < TL_LENGTH(structures) && !is_direct; i++)
    ok = ok && read_field(arena, tl_hlo_read_text(arena, op, structures[i]), name, list);
  for (int i = 0; i < list->count; i++)
    ok = ok && list->at[i] >= -TL_MAX_ELEMENTS && list->at[i] <= TL_MAX_ELEMENTS;
  return ok;
}

bool tl_hlo_read_sized(tl_arena *arena, MlirOperation op, const char *name, int count,
                       int64_t fallback, tl_hlo_list *list) {
  if (!tl_hlo_read_list(arena, op, name, list))
    return false;
  for (int i = list->count ? count : 0; i < count; i++)
    tl_hlo_append(list, fallback);
  return list->count == count;
}
