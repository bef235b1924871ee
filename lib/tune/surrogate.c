#include "tune/surrogate.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

enum { MOST_EVALUATIONS = 2000 };

// Errors well below `bend` count by their square, and those above by their size.
static const double bend = 0.01, least_time = 1e-6;
// A parameter that hardly matters should hardly move.
static const double stiffness = 1e-6;
// Slopes are measured, so those of parameters that act alike are only nearly parallel.
static const double least_slope = 1e-6, least_novelty = 1e-3;

static double row_loss(double time, double *slope) {
  time = fmax(time, least_time);
  double error = log(time), length = hypot(error, bend);
  *slope = error / length / time;
  return length - bend;
}

double tl_surrogate_loss(const tl_surrogate *surrogate, const double *times) {
  double loss = 0, slope;
  for (int row = 0; row < surrogate->row_count; row++)
    loss += surrogate->weights[row] * row_loss(times[row], &slope);
  return loss;
}

static double drift_loss(const tl_surrogate *surrogate, const double *steps, double *gradient) {
  double loss = 0, weight = surrogate->drift_weight, slope;
  for (int p = 0; weight > 0 && p < surrogate->parameter_count; p++) {
    loss += weight * row_loss(surrogate->drifts[p] + surrogate->drift_slopes[p] * steps[p], &slope);
    if (gradient)
      gradient[p] += weight * slope * surrogate->drift_slopes[p];
  }
  return loss;
}

double tl_surrogate_drift_loss(const tl_surrogate *surrogate, const double *steps) {
  return drift_loss(surrogate, steps, NULL);
}

static double loss_after(unsigned count, const double *steps, double *gradient, void *data) {
  const tl_surrogate *surrogate = data;
  double loss = 0;
  for (unsigned p = 0; p < count; p++) {
    loss += stiffness * steps[p] * steps[p];
    if (gradient)
      gradient[p] = 2 * stiffness * steps[p];
  }
  for (int row = 0; row < surrogate->row_count; row++) {
    double time = surrogate->times[row], slope;
    for (unsigned p = 0; p < count; p++)
      time += surrogate->slopes[p][row] * steps[p];
    loss += surrogate->weights[row] * row_loss(time, &slope);
    for (unsigned p = 0; gradient && p < count; p++)
      gradient[p] += surrogate->weights[row] * slope * surrogate->slopes[p][row];
  }
  return loss + drift_loss(surrogate, steps, gradient);
}

double tl_surrogate_minimize(const tl_surrogate *surrogate, const double *lowest,
                             const double *highest, double *steps) {
  nlopt_opt optimizer = nlopt_create(NLOPT_LD_SLSQP, surrogate->parameter_count);
  double loss = INFINITY;
  memset(steps, 0, surrogate->parameter_count * sizeof *steps);
  nlopt_set_min_objective(optimizer, loss_after, (void *)surrogate);
  nlopt_set_lower_bounds(optimizer, lowest);
  nlopt_set_upper_bounds(optimizer, highest);
  nlopt_set_ftol_abs(optimizer, 1e-12);
  nlopt_set_maxeval(optimizer, MOST_EVALUATIONS);
  // Whatever stops it, the steps are the best that it saw, and the caller tries them.
  nlopt_optimize(optimizer, steps, &loss);
  nlopt_destroy(optimizer);
  return loss;
}

static double dot(const tl_surrogate *surrogate, const double *a, const double *b) {
  double sum = 0;
  for (int row = 0; row < surrogate->row_count; row++)
    sum += surrogate->weights[row] * a[row] * b[row];
  return sum;
}

static int likest_to(const tl_surrogate *surrogate, int parameter) {
  int likest = 0;
  double most = 0;
  for (int p = 0; p < parameter; p++) {
    const double *other = surrogate->slopes[p];
    double likeness = fabs(dot(surrogate, surrogate->slopes[parameter], other)) /
                      sqrt(dot(surrogate, other, other));
    if (likeness > most)
      most = likeness, likest = p;
  }
  return likest;
}

// Gram-Schmidt: what is left of a parameter's slopes once those of earlier ones are taken out.
int tl_surrogate_find_unfixed(tl_arena *arena, const tl_surrogate *surrogate, int *likest) {
  double **basis = TL_NEW_ARRAY(arena, double *, surrogate->parameter_count);
  for (int p = 0; p < surrogate->parameter_count; p++) {
    double *own = basis[p] = TL_NEW_ARRAY(arena, double, surrogate->row_count);
    memcpy(own, surrogate->slopes[p], surrogate->row_count * sizeof *own);
    double length = sqrt(dot(surrogate, own, own));
    for (int q = 0; q < p; q++) {
      double share = dot(surrogate, own, basis[q]) / dot(surrogate, basis[q], basis[q]);
      for (int row = 0; row < surrogate->row_count; row++)
        own[row] -= share * basis[q][row];
    }
    if (length < least_slope || sqrt(dot(surrogate, own, own)) < least_novelty * length) {
      *likest = length < least_slope ? -1 : likest_to(surrogate, p);
      return p;
    }
  }
  return -1;
}
