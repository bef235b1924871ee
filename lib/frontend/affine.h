// Affine maps and sets, applied to nodes.
#ifndef TL_FRONTEND_AFFINE_H
#define TL_FRONTEND_AFFINE_H

#include "frontend/evaluate.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>

// `inputs` holds the map's dimensions and then its symbols.
tl_nodes tl_apply_affine_map(tl_evaluator *evaluator, MlirAffineMap map, const tl_node **inputs);
// The map in an attribute of the site's operation, applied to its operands from `first` on.
tl_nodes tl_apply_map_attribute(const tl_site *site, const char *attribute, int first);
// The least or greatest of some integers.
const tl_node *tl_extremum_of(tl_program *program, tl_function extremum, const tl_node **values,
                              int count);
// The condition of an affine.if.
const tl_node *tl_affine_condition(const tl_site *site);

#endif
