// Fitting fields of a hardware description to measured times.
#ifndef TL_TUNE_CALIBRATE_H
#define TL_TUNE_CALIBRATE_H

#include "ir/ir.h"
#include "tune/observations.h"
#include "tune/parameters.h"

// What times programs. With both, times are simulated and only their slopes are modelled.
typedef enum { TL_THROUGH_SIM, TL_THROUGH_MODEL, TL_THROUGH_BOTH } tl_calibration_method;

typedef struct {
  MlirContext context;
  const char *hardware;
  tl_settings settings; // applied first, so they also give fields their starting values
  tl_settings fields;   // the paths to fit
  tl_calibration_method method;
  double held_out_share; // of the problems that have no side yet
  int most_rounds;
  // Nobody chose them, so one that the rows cannot fix is dropped, and the rest move reluctantly.
  bool has_usual_fields;
} tl_calibration_request;

typedef struct {
  double measured_us, before_us, after_us;
} tl_calibrated_row;

typedef struct {
  tl_fit_parameters parameters; // the measurements' unknowns, then the fields
  tl_settings settings;         // that turn the hardware into the fitted one
  tl_calibrated_row *rows;      // one for each observation
  int rounds;
} tl_calibration;

// Splits the observations, and fits to one side. The other is timed only before and after.
bool tl_calibrate(tl_job *job, const tl_calibration_request *request, tl_observations *observations,
                  tl_calibration *calibration);

#endif
