#include "tune/population.h"

#include "support/statistics.h"
#include "tune/mutation.h"

#include <math.h>

enum { MOST_FITTED = 32, MOST_KNOWN = 150, STEP_SIZES = 3, MOST_SWEEPS = 3 };

// In logarithms: the model's usual error, how wrong a description's rate usually is, and a step.
static const double model_error = 0.04, rate_error = 0.45, first_step = 0.4;
static const double twin_nearness = 0.15;

tl_species *tl_species_create(tl_arena *arena, const tl_planned_kernels *kernels,
                              const char *switches, double model_us) {
  tl_species *species = TL_NEW(arena, tl_species);
  *species = (tl_species){switches, *kernels, TL_NEW_ARRAY(arena, tl_floors, kernels->count),
                          TL_NEW_ARRAY(arena, double, kernels->count)};
  for (int i = 0; i < kernels->count; i++)
    species->floors[i] = tl_floors_of(kernels->items[i].problem);
  species->model = tl_rated_model_create(&species->kernels, species->floors, &(tl_rates){0});
  double total_us = 0;
  for (int i = 0; i < kernels->count; i++)
    total_us += species->shares[i] = tl_rated_us(&species->model, i, &kernels->items[i].plan);
  for (int i = 0; i < kernels->count; i++)
    species->shares[i] /= total_us;
  species->other_us = fmax(model_us - total_us, 0);
  return species;
}

void tl_species_believe(tl_species *species, const tl_rates *rates) {
  tl_rated_model_destroy(&species->model);
  species->model = tl_rated_model_create(&species->kernels, species->floors, rates);
}

static double log_model_time(const tl_individual *individual) {
  const tl_species *species = individual->species;
  double time_us = species->other_us;
  for (int i = 0; i < species->kernels.count; i++)
    time_us += tl_rated_us(&species->model, i, individual->plans[i]);
  return log(time_us);
}

static double log_error(const tl_individual *individual) {
  double error = log(individual->time_us) - log_model_time(individual);
  return isfinite(error) ? error : 0;
}

//===--- Rates ---===//

// An error that all share changes no choice, and a few wild ones must not drag the rest along.
static double misfit(const tl_individuals *measured, const tl_rates *rates, const tl_rates *prior) {
  double errors[MOST_FITTED], loss = 0;
  int count = measured->count < MOST_FITTED ? measured->count : MOST_FITTED;
  for (int i = 0; i < count; i++) {
    tl_individual *individual = measured->items[i * measured->count / count];
    bool is_first_of_species = true;
    for (int j = 0; j < i; j++)
      is_first_of_species &=
          measured->items[j * measured->count / count]->species != individual->species;
    if (is_first_of_species)
      tl_species_believe(individual->species, rates);
    errors[i] = log_error(individual);
  }
  double shared = tl_quantile(errors, count, 0.5);
  for (int i = 0; i < count; i++)
    loss += 2 * log1p(pow((errors[i] - shared) / model_error, 2) / 3);
  loss += pow(shared / (2 * model_error), 2) / 2;
  for (int i = 0; i < TL_RATE_COUNT; i++)
    loss += pow((rates->slowness[i] - prior->slowness[i]) / rate_error, 2) / 2;
  return loss;
}

// A compass search: the model takes the longest of several times, so its slopes mislead.
tl_rates tl_fit_rates(const tl_individuals *measured, const tl_rates *prior) {
  tl_rates best = *prior;
  double least = misfit(measured, &best, prior), step = first_step;
  for (int size = 0; size < STEP_SIZES; size++, step /= 2) {
    bool has_improved = true;
    for (int sweep = 0; has_improved && sweep < MOST_SWEEPS; sweep++) {
      has_improved = false;
      for (int move = 0; move < 2 * TL_RATE_COUNT; move++) {
        tl_rates trial = best;
        trial.slowness[move / 2] += move % 2 ? -step : step;
        double loss = misfit(measured, &trial, prior);
        if (loss < least)
          best = trial, least = loss, has_improved = true, move |= 1;
      }
    }
  }
  return best;
}

//===--- Forecast ---===//

// Many decisions change nothing in a given plan, and then they change no modelled time either.
static bool are_twins(const tl_individual *a, const tl_individual *b) {
  bool same = a->species == b->species;
  for (int i = 0; same && i < a->species->kernels.count; i++)
    same = a->plans[i] == b->plans[i] || tl_same_split(a->plans[i], b->plans[i]);
  return same && log_model_time(a) == log_model_time(b);
}

static const tl_individual *first_twin(const tl_forecast *forecast,
                                       const tl_individual *individual) {
  TL_EACH (known, forecast->known)
    if (are_twins(individual, *known))
      return *known;
  return individual;
}

static double distance(const tl_individual *a, const tl_individual *b) {
  if (a->species != b->species)
    return INFINITY;
  double sum = 0;
  for (int i = 0; i < a->species->kernels.count; i++)
    sum += a->species->shares[i] * tl_plan_distance(a->plans[i], b->plans[i]);
  return sum;
}

// Twins lie close to the first of them. Kriging needs a true metric, which a sum of two is.
static double *distances_to_known(const tl_forecast *forecast, const tl_individual *individual,
                                  int count, double *distances) {
  const tl_individual *first = first_twin(forecast, individual);
  for (int i = 0; i < count; i++)
    distances[i] = distance(first, forecast->first_twins[i]) +
                   twin_nearness * distance(individual, forecast->known.items[i]);
  return distances;
}

static tl_guess guess_error(const tl_forecast *forecast, const tl_individual *individual) {
  const tl_kriging *errors = &forecast->errors;
  return tl_kriging_guess(
      errors, distances_to_known(forecast, individual, errors->count, forecast->scratch));
}

static void fit_errors(tl_arena *arena, const double *errors, tl_forecast *forecast) {
  int count = forecast->known.count;
  double *distances = TL_NEW_ARRAY(arena, double, (size_t)count *count);
  for (int i = 0; i < count; i++) {
    forecast->first_twins[i] = first_twin(forecast, forecast->known.items[i]);
    distances_to_known(forecast, forecast->known.items[i], i, &distances[i * count]);
  }
  forecast->errors = tl_kriging_fit(arena, count, errors, distances);
}

tl_forecast tl_forecast_create(tl_arena *arena, const tl_individuals *measured,
                               const tl_individuals *waiting) {
  int room = MOST_KNOWN + waiting->count;
  tl_forecast forecast = {.first_twins = TL_NEW_ARRAY(arena, const tl_individual *, room),
                          .scratch = TL_NEW_ARRAY(arena, double, room)};
  double *errors = TL_NEW_ARRAY(arena, double, room);
  for (int i = 0; i < measured->count && i < MOST_KNOWN; i++)
    errors[i] = log_error(*TL_APPEND(arena, forecast.known, measured->items[i]));
  fit_errors(arena, errors, &forecast);
  TL_EACH (individual, *waiting) {
    errors[forecast.known.count] = guess_error(&forecast, *individual).value;
    TL_APPEND(arena, forecast.known, *individual);
  }
  fit_errors(arena, errors, &forecast);
  return forecast;
}

tl_guess tl_forecast_time(const tl_forecast *forecast, const tl_individual *individual) {
  double modelled = log_model_time(individual);
  tl_guess guess = isfinite(modelled) ? guess_error(forecast, individual) : (tl_guess){0};
  guess.value += modelled;
  return guess;
}

static bool has_own_choice(const tl_individuals *twins, int kernel, const tl_plan *plan) {
  for (size_t at = 0; at < sizeof *plan; at++) {
    bool is_own = true;
    TL_EACH (twin, *twins)
      is_own &= ((const uint8_t *)(*twin)->plans[kernel])[at] != ((const uint8_t *)plan)[at];
    if (is_own)
      return true;
  }
  return false;
}

bool tl_is_novel(tl_arena *arena, const tl_forecast *forecast, const tl_individual *individual) {
  tl_individuals twins = {0};
  TL_EACH (known, forecast->known)
    if (are_twins(individual, *known))
      TL_APPEND(arena, twins, *known);
  bool is_novel = false;
  for (int i = 0; !is_novel && i < individual->species->kernels.count; i++)
    is_novel = has_own_choice(&twins, i, individual->plans[i]);
  return is_novel;
}
