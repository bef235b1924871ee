// What an evolutionary search works on, and the forecast of how fast its members are.
#ifndef TL_TUNE_POPULATION_H
#define TL_TUNE_POPULATION_H

#include "tune/kriging.h"
#include "tune/rates.h"

// The workload under one set of switches, which decides its kernels.
typedef struct {
  const char *switches;
  tl_planned_kernels kernels; // with their default plans
  tl_floors *floors;          // by kernel
  double *shares;             // of the default's modelled time, by kernel
  double other_us;            // modelled time that no plan here changes
  tl_rated_model model;       // for the rates that are believed now
} tl_species;

typedef struct {
  tl_species *species;
  const tl_plan **plans; // by kernel
  tl_setup setup;
  double time_us; // zero until it is known; infinite if it could not be measured
} tl_individual;

typedef TL_LIST(tl_individual *) tl_individuals;

// Every kernel has a problem. The caller destroys the species' model.
tl_species *tl_species_create(tl_arena *arena, const tl_planned_kernels *kernels,
                              const char *switches, double model_us);
void tl_species_believe(tl_species *species, const tl_rates *rates);

// The rates near `prior` under which the model best explains the measured individuals.
tl_rates tl_fit_rates(const tl_individuals *measured, const tl_rates *prior);

// The model's time, corrected by its errors on similar individuals.
typedef struct {
  tl_individuals known;
  const tl_individual **first_twins; // for each, the first that the model cannot tell from it
  tl_kriging errors;
  double *scratch;
} tl_forecast;

// Those that still wait for their times make their neighbours less of a novelty.
tl_forecast tl_forecast_create(tl_arena *arena, const tl_individuals *measured,
                               const tl_individuals *waiting);
// Of the logarithm of its time; infinite if a plan breaks a limit.
tl_guess tl_forecast_time(const tl_forecast *forecast, const tl_individual *individual);
// False if it only recombines the choices of known ones that the model cannot tell from it.
bool tl_is_novel(tl_arena *arena, const tl_forecast *forecast, const tl_individual *individual);

#endif
