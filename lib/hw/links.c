#include "hw/links.h"

#include "support/integer.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>

// Bounds the work and the recursion that one expression can ask for.
enum { MOST_TERMS = 256 };

typedef struct {
  int dimension, position, terms;
} evaluation;

// False if the expression reads another dimension, divides by less than one, or is too long.
static bool evaluate(evaluation *at, MlirAffineExpr expression, int64_t *value) {
  if (++at->terms > MOST_TERMS)
    return false;
  if (mlirAffineExprIsAConstant(expression)) {
    *value = mlirAffineConstantExprGetValue(expression);
    return true;
  }
  if (mlirAffineExprIsADim(expression)) {
    *value = at->position;
    return mlirAffineDimExprGetPosition(expression) == at->dimension;
  }
  int64_t left, right;
  if (!mlirAffineExprIsABinary(expression) ||
      !evaluate(at, mlirAffineBinaryOpExprGetLHS(expression), &left) ||
      !evaluate(at, mlirAffineBinaryOpExprGetRHS(expression), &right))
    return false;
  if (mlirAffineExprIsAAdd(expression))
    *value = tl_add(left, right);
  else if (mlirAffineExprIsAMul(expression))
    *value = tl_multiply(left, right);
  else if (right < 1)
    return false;
  else if (mlirAffineExprIsAMod(expression))
    *value = left % right + (left % right < 0 ? right : 0);
  else if (mlirAffineExprIsAFloorDiv(expression))
    *value = tl_floor_divide(left, right);
  else
    *value = tl_ceil_divide(left, right);
  return true;
}

// The one dimension that the map changes, or -1.
static int moved_dimension(MlirAffineMap map, int dimension_count) {
  if (mlirAffineMapGetNumDims(map) != dimension_count || mlirAffineMapGetNumSymbols(map) ||
      mlirAffineMapGetNumResults(map) != dimension_count)
    return -1;
  int moved = -1, count = 0;
  for (int d = 0; d < dimension_count; d++) {
    MlirAffineExpr result = mlirAffineMapGetResult(map, d);
    if (!mlirAffineExprIsADim(result) || mlirAffineDimExprGetPosition(result) != d) {
      moved = d;
      count++;
    }
  }
  return count == 1 ? moved : -1;
}

static bool read_family(MlirAttribute attribute, const tl_machine *machine,
                        tl_link_family *family) {
  if (!mlirAttributeIsAAffineMap(attribute))
    return false;
  MlirAffineMap map = mlirAffineMapAttrGetValue(attribute);
  int dimension = family->dimension = moved_dimension(map, machine->dimension_count);
  if (dimension < 0)
    return false;
  int extent = machine->dimensions[dimension].extent;
  for (int from = 0; from < extent; from++) {
    int64_t to;
    if (!evaluate(&(evaluation){dimension, from}, mlirAffineMapGetResult(map, dimension), &to))
      return false;
    family->next[from] = to >= 0 && to < extent ? to : -1;
  }
  return true;
}

bool tl_read_links(tl_job *job, MlirOperation network, const tl_machine *machine,
                   tl_topology *topology) {
  topology->location = tl_op_location(job->arena, network);
  MlirAttribute links = tl_attribute(network, "links");
  if (mlirAttributeIsNull(links) || !mlirAttributeIsAArray(links) ||
      mlirArrayAttrGetNumElements(links) > TL_MAX_LINK_FAMILIES)
    return TL_FAIL(job, topology->location, "'links' must be an array of at most %d affine maps",
                   TL_MAX_LINK_FAMILIES);
  topology->family_count = mlirArrayAttrGetNumElements(links);
  for (int i = 0; i < topology->family_count; i++)
    if (!read_family(mlirArrayAttrGetElement(links, i), machine, &topology->families[i]))
      return TL_FAIL(job, topology->location,
                     "link %d must map the machine's %d dimensions to themselves, changing one by "
                     "a short function of itself, as in (x, y) -> ((x + 1) mod 10, y)",
                     i, machine->dimension_count);
  return true;
}
