// Each round measures how every time moves with every parameter, lets the optimiser choose a step
// on those straight lines, and keeps the step if the real times agree. Time is nearly linear in a
// delay and in the inverse of a rate, so steps are taken in those, and few rounds are needed.
#include "tune/calibrate.h"

#include "hw/hw.h"
#include "tune/prediction.h"
#include "tune/surrogate.h"

#include <math.h>
#include <string.h>

enum { TRIES_A_ROUND = 3, IMPLAUSIBLE_RATIO = 200 };

// In units of a parameter's scale. A probe is long enough to see past the jitter of queueing.
static const double probe_step = 0.1, first_reach = 3;
static const double least_scale_cycles = 20, least_gain = 0.01;
// Where nobody chose the fields, each is held to its described value, as if a problem's time were
// usually 5% off for other reasons, and the logarithm of a field by 0.4.
static const double problems_per_drift = 0.05 / 0.4;

typedef struct {
  tl_job *job;
  const tl_calibration_request *request;
  tl_predictor predictor;
  tl_fit_parameters parameters;
  tl_surrogate surrogate;
  bool *is_fitted; // by row
  double *cycles;  // by row, at the present values and without overheads
  double reach;
} fit;

static double *new_row_values(const fit *f) {
  return TL_NEW_ARRAY(f->job->arena, double, f->predictor.rows.count);
}

static tl_fit_parameters copy_parameters(const fit *f) {
  int count = f->parameters.count;
  tl_fit_parameters copy = {TL_NEW_ARRAY(f->job->arena, tl_fit_parameter, count), count, count};
  memcpy(copy.items, f->parameters.items, count * sizeof *copy.items);
  return copy;
}

static double with_overhead(const tl_prepared_row *row, const tl_fit_parameters *at,
                            double cycles) {
  return cycles + (row->overhead < 0 ? 0 : at->items[row->overhead].value);
}

static double *relative_times(const fit *f, const tl_fit_parameters *at, const double *cycles) {
  double *times = new_row_values(f);
  for (int i = 0; i < f->predictor.rows.count; i++) {
    const tl_prepared_row *row = &f->predictor.rows.items[i];
    times[i] = f->is_fitted[i] ? with_overhead(row, at, cycles[i]) / row->measured_cycles : 1;
  }
  return times;
}

static bool predict(fit *f, const tl_fit_parameters *at, const bool *wanted, double *cycles) {
  bool by_model = f->request->method == TL_THROUGH_MODEL;
  return tl_predict(&f->predictor, &(tl_prediction_request){at, by_model, wanted}, cycles);
}

//===--- Steps ---===//

// A step of 1 adds this much to a delay. An overhead may be as long as a whole measurement.
static double delay_scale(const fit *f, int index) {
  double shortest = INFINITY;
  TL_EACH (row, f->predictor.rows)
    if (row->overhead == index && row->observation->split == TL_FITTED)
      shortest = fmin(shortest, row->measured_cycles);
  return fmax(f->parameters.items[index].value, isinf(shortest) ? least_scale_cycles : shortest);
}

static double value_after(const fit *f, int index, double step) {
  const tl_fit_parameter *parameter = &f->parameters.items[index];
  return tl_parameter_round(parameter, parameter->is_capacity
                                           ? parameter->value / (1 + step)
                                           : parameter->value + step * delay_scale(f, index));
}

static double step_to(const fit *f, int index, double value) {
  const tl_fit_parameter *parameter = &f->parameters.items[index];
  return parameter->is_capacity ? parameter->value / value - 1
                                : (value - parameter->value) / delay_scale(f, index);
}

static double shortest_step(const fit *f, int index) {
  const tl_fit_parameter *parameter = &f->parameters.items[index];
  if (parameter->is_capacity)
    return fmax(step_to(f, index, parameter->maximum), -f->reach / (1 + f->reach));
  return fmax(step_to(f, index, parameter->minimum), -f->reach);
}

// A cycle is added to delays, which may be 0.
static void measure_drifts(fit *f) {
  double *drifts = TL_NEW_ARRAY(f->job->arena, double, 2 * (size_t)f->parameters.count);
  double *slopes = drifts + f->parameters.count;
  for (int i = 0; i < f->parameters.count; i++) {
    const tl_fit_parameter *each = &f->parameters.items[i];
    drifts[i] =
        each->is_capacity ? each->start / each->value : (each->value + 1) / (each->start + 1);
    slopes[i] = each->is_capacity ? drifts[i] : delay_scale(f, i) / (each->start + 1);
  }
  f->surrogate.drifts = drifts;
  f->surrogate.drift_slopes = slopes;
}

//===--- Slopes ---===//

// An unknown reaches a simulation only through a pattern's steps.
static bool *rows_that_feel(const fit *f, int index) {
  bool *feels = TL_NEW_ARRAY(f->job->arena, bool, f->predictor.rows.count);
  for (int i = 0; i < f->predictor.rows.count; i++) {
    feels[i] = f->parameters.items[index].is_field;
    TL_EACH (threads, f->predictor.rows.items[i].pattern.threads)
      TL_EACH (step, threads->steps)
        feels[i] |= step->unknown == index;
    feels[i] &= f->is_fitted[i];
  }
  return feels;
}

// `base` is what the predictor of slopes gives at the present values.
static bool measure_slope(fit *f, int index, const double *base) {
  tl_fit_parameters probe = copy_parameters(f);
  probe.items[index].value = value_after(f, index, probe_step);
  double step = step_to(f, index, probe.items[index].value), *cycles = new_row_values(f);
  memcpy(cycles, base, f->predictor.rows.count * sizeof *cycles);
  tl_prediction_request request = {&probe, f->request->method != TL_THROUGH_SIM,
                                   rows_that_feel(f, index)};
  if (!tl_predict(&f->predictor, &request, cycles))
    return false;
  const double *before = relative_times(f, &f->parameters, base);
  double *slopes = f->surrogate.slopes[index] = relative_times(f, &probe, cycles);
  for (int i = 0; i < f->predictor.rows.count; i++)
    slopes[i] = step > 0 ? (slopes[i] - before[i]) / step : 0;
  return true;
}

static bool measure_slopes(fit *f) {
  bool needs_own_base = f->request->method == TL_THROUGH_BOTH;
  double *base = needs_own_base ? new_row_values(f) : f->cycles;
  if (needs_own_base &&
      !tl_predict(&f->predictor, &(tl_prediction_request){&f->parameters, true, f->is_fitted},
                  base))
    return false;
  for (int i = 0; i < f->parameters.count; i++)
    if (!measure_slope(f, i, base))
      return false;
  return true;
}

static void drop_parameter(fit *f, int index) {
  f->surrogate.parameter_count = --f->parameters.count;
  for (int i = index; i < f->parameters.count; i++) {
    f->parameters.items[i] = f->parameters.items[i + 1];
    f->surrogate.slopes[i] = f->surrogate.slopes[i + 1];
  }
}

static bool check_all_are_fixed(fit *f) {
  int likest, unfixed;
  while ((unfixed = tl_surrogate_find_unfixed(f->job->arena, &f->surrogate, &likest)) >= 0 &&
         f->request->has_usual_fields && f->parameters.count > 1)
    drop_parameter(f, unfixed);
  if (unfixed < 0)
    return true;
  const tl_fit_parameter *parameter = &f->parameters.items[unfixed];
  tl_location file = {f->predictor.rows.items->observation->location.file};
  if (likest < 0)
    return TL_FAIL(f->job, file,
                   "too few rows to fix '%s': none of those fitted to depends on it near %s; add "
                   "some that do%s",
                   parameter->name, tl_parameter_text(f->job->arena, parameter, parameter->value),
                   parameter->is_field ? ", or start from another value with --set" : "");
  return TL_FAIL(f->job, file,
                 "too few rows to fix '%s': those fitted to cannot tell it from '%s'; add rows of "
                 "other kinds or sizes, or fit fewer fields",
                 parameter->name, f->parameters.items[likest].name);
}

//===--- Rounds ---===//

// Takes the surrogate's best step if the real times gain by it. `gain` is a share of the loss.
static bool try_step(fit *f, double *gain) {
  int count = f->parameters.count;
  double *lowest = TL_NEW_ARRAY(f->job->arena, double, 3 * (size_t)count);
  double *highest = lowest + count, *steps = highest + count, longest = 0;
  for (int i = 0; i < count; i++)
    lowest[i] = fmin(shortest_step(f, i), 0), highest[i] = f->reach;
  measure_drifts(f);
  double loss = tl_surrogate_loss(&f->surrogate, f->surrogate.times) +
                tl_surrogate_drift_loss(&f->surrogate, steps);
  *gain = 0;
  if (tl_surrogate_minimize(&f->surrogate, lowest, highest, steps) >= loss * (1 - least_gain))
    return true;
  tl_fit_parameters trial = copy_parameters(f);
  for (int i = 0; i < count; i++) {
    trial.items[i].value = value_after(f, i, steps[i]);
    longest = fmax(longest, fabs(steps[i]));
  }
  double *cycles = new_row_values(f);
  if (!predict(f, &trial, f->is_fitted, cycles))
    return false;
  double after = tl_surrogate_loss(&f->surrogate, relative_times(f, &trial, cycles)) +
                 tl_surrogate_drift_loss(&f->surrogate, steps);
  *gain = 1 - after / loss;
  if (*gain > 0)
    f->parameters = trial, f->cycles = cycles;
  else
    f->reach = longest / 4;
  return true;
}

static bool improve(fit *f, int *rounds) {
  double gain = 1;
  while (f->parameters.count && *rounds < f->request->most_rounds && gain >= least_gain) {
    f->surrogate.times = relative_times(f, &f->parameters, f->cycles);
    if (!measure_slopes(f) || (++*rounds == 1 && !check_all_are_fixed(f)))
      return false;
    gain = -1;
    for (int i = 0; i < TRIES_A_ROUND && gain < 0; i++)
      if (!try_step(f, &gain))
        return false;
  }
  return true;
}

//===--- Setting up ---===//

static bool list_parameters(fit *f, const tl_machine *machine) {
  const tl_calibration_request *request = f->request;
  TL_EACH (unknown, f->predictor.unknowns)
    TL_APPEND(f->job->arena, f->parameters,
              tl_parameter_of_unknown(unknown->name, unknown->guess_cycles));
  TL_EACH (path, request->fields) {
    tl_fit_parameter *added = TL_APPEND(f->job->arena, f->parameters, (tl_fit_parameter){0});
    if (!tl_parameter_of_field(f->job, request->hardware, &request->settings, machine->clock_ghz,
                               *path, added))
      return false;
  }
  return true;
}

// Each problem weighs the same, however many rows it has.
static void weigh_rows(fit *f, const tl_observations *rows) {
  double *weights = new_row_values(f), total = 0;
  f->is_fitted = TL_NEW_ARRAY(f->job->arena, bool, rows->count);
  for (int i = 0; i < rows->count; i++) {
    int alike = 0;
    f->is_fitted[i] = rows->items[i].split == TL_FITTED;
    for (int j = 0; f->is_fitted[i] && j < rows->count; j++)
      alike += !strcmp(rows->items[i].problem, rows->items[j].problem);
    total += weights[i] = alike ? 1.0 / alike : 0;
  }
  for (int i = 0; total > 0 && i < rows->count; i++)
    weights[i] /= total;
  f->surrogate =
      (tl_surrogate){rows->count, f->parameters.count, weights,
                     .slopes = TL_NEW_ARRAY(f->job->arena, double *, f->parameters.count)};
  if (f->request->has_usual_fields && total > 0)
    f->surrogate.drift_weight = problems_per_drift / total;
}

static double to_us(const tl_prepared_row *row, double cycles) {
  return cycles / (row->clock_ghz * 1e3);
}

// No parameter explains an error like that of milliseconds taken for microseconds.
static bool record_start(fit *f, tl_calibrated_row *results) {
  for (int i = 0; i < f->predictor.rows.count; i++) {
    const tl_prepared_row *row = &f->predictor.rows.items[i];
    double measured = to_us(row, row->measured_cycles), predicted = to_us(row, f->cycles[i]);
    results[i] = (tl_calibrated_row){measured, predicted};
    if (measured * IMPLAUSIBLE_RATIO < predicted ||
        (row->overhead < 0 && measured > predicted * IMPLAUSIBLE_RATIO))
      return TL_FAIL(f->job, row->observation->location,
                     "this time is %.4g us, where the description gives %.4g us; check its unit, "
                     "or name an overhead that it includes",
                     measured, predicted);
  }
  return true;
}

bool tl_calibrate(tl_job *job, const tl_calibration_request *request, tl_observations *observations,
                  tl_calibration *calibration) {
  fit f = {job,
           request,
           {job, request->context, request->hardware, request->settings},
           .reach = first_reach};
  const tl_machine *machine;
  if (!tl_machine_load_with(job, request->hardware, request->settings.items,
                            request->settings.count, &machine) ||
      !tl_observations_split(job, observations, request->held_out_share) ||
      !tl_predictor_prepare(&f.predictor, observations) || !list_parameters(&f, machine))
    return false;
  weigh_rows(&f, observations);
  int count = observations->count;
  *calibration = (tl_calibration){.rows = TL_NEW_ARRAY(job->arena, tl_calibrated_row, count)};
  bool *wanted = memset(TL_NEW_ARRAY(job->arena, bool, count), true, count);
  double *first_cycles = f.cycles = new_row_values(&f);
  if (!predict(&f, &f.parameters, wanted, f.cycles) || !record_start(&f, calibration->rows) ||
      !improve(&f, &calibration->rounds))
    return false;
  for (int i = 0; i < count; i++)
    wanted[i] = !f.is_fitted[i] && f.cycles != first_cycles;
  if (!predict(&f, &f.parameters, wanted, f.cycles))
    return false;
  for (int i = 0; i < count; i++) {
    const tl_prepared_row *row = &f.predictor.rows.items[i];
    calibration->rows[i].after_us = to_us(row, with_overhead(row, &f.parameters, f.cycles[i]));
  }
  calibration->parameters = f.parameters;
  calibration->settings = tl_settings_with(job->arena, &request->settings, &f.parameters);
  return true;
}
