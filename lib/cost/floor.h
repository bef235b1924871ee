// Times that the model puts no plan of some set below, so that a search may pass the set by.
#ifndef TL_COST_FLOOR_H
#define TL_COST_FLOOR_H

#include "cost/bound.h"
#include "cost/model.h"

typedef struct {
  const tl_problem *problem;
  tl_bound bound;
  tl_axes product_axes; // those that every contraction runs over
} tl_floors;

tl_floors tl_floors_of(const tl_problem *problem);
// Of the plans with this plan's cores and tile axes.
double tl_floor_of_placement(const tl_floors *floors, const tl_plan *plan);
// Of the plans that compute as much as the estimated one does.
double tl_floor_of_compute(const tl_machine *machine, const tl_estimate *estimate);
// Of those that also move as many bytes.
double tl_floor_of_traffic(const tl_machine *machine, const tl_estimate *estimate);

#endif
