// The numbers that a calibration may change, and the description that holds the result.
#ifndef TL_TUNE_PARAMETERS_H
#define TL_TUNE_PARAMETERS_H

#include "support/job.h"

typedef struct {
  const char *name; // a path, as a setting takes it, or the name of an unknown
  bool is_field;    // else an unknown of the measurements, which is in cycles
  bool is_capacity; // a rate, a share or a size: more of it takes less time
  bool is_whole;
  const char *symbol;                    // of the unit in which it is written...
  double symbol_size;                    // ...and that unit in the field's own
  double minimum, maximum, start, value; // in the field's own unit
} tl_fit_parameter;

typedef TL_LIST(tl_fit_parameter) tl_fit_parameters;
typedef TL_LIST(const char *) tl_settings;

bool tl_parameter_of_field(tl_job *job, const char *hardware, const tl_settings *settings,
                           double clock_ghz, const char *path, tl_fit_parameter *parameter);
tl_fit_parameter tl_parameter_of_unknown(const char *name, double guess_cycles);

// The nearest value that is in range and can be written exactly.
double tl_parameter_round(const tl_fit_parameter *parameter, double value);
const char *tl_parameter_text(tl_arena *arena, const tl_fit_parameter *parameter, double value);

// Writes a description that extends `hardware` by the settings, to a file that does not exist yet.
bool tl_write_extension(tl_job *job, const char *path, const char *hardware,
                        const tl_settings *settings, const char *comment);

#endif
