// The times that a description gives for what was measured.
#ifndef TL_TUNE_PREDICTION_H
#define TL_TUNE_PREDICTION_H

#include "driver/pipeline.h"
#include "sim/pattern.h"
#include "tune/observations.h"
#include "tune/parameters.h"

typedef struct {
  const tl_observation *observation;
  tl_transfer_pattern pattern;
  const char *plan; // the first that was found, so that a row is always the same kernel
  int overhead;     // among the unknowns, or -1
  double clock_ghz, measured_cycles;
} tl_prepared_row;

typedef struct {
  tl_job *job;
  MlirContext context;
  const char *hardware;
  tl_settings settings;
  tl_unknowns unknowns;
  TL_LIST(tl_prepared_row) rows;
} tl_predictor;

// Fills in the unknowns and the rows of a predictor that has its other members.
bool tl_predictor_prepare(tl_predictor *predictor, const tl_observations *observations);

// What to predict with.
typedef struct {
  const tl_fit_parameters *parameters; // the unknowns come first
  bool by_model;                       // for programs; patterns are always simulated
  const bool *wanted;                  // by row
} tl_prediction_request;

// Sets the cycles of each wanted row, without its overhead.
bool tl_predict(tl_predictor *predictor, const tl_prediction_request *request, double *cycles);
// The predictor's own, and one for each parameter that is a field.
tl_settings tl_settings_with(tl_arena *arena, const tl_settings *settings,
                             const tl_fit_parameters *parameters);

#endif
