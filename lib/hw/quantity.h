// Numbers with units, such as `1.5 MiB` and `24 GB/s`.
#ifndef TL_HW_QUANTITY_H
#define TL_HW_QUANTITY_H

#include <stdbool.h>

// What a value is converted to, and what a bare number means.
typedef enum {
  TL_UNIT_TEXT,
  TL_UNIT_TRUTH,
  TL_UNIT_COUNT,
  TL_UNIT_SHARE,
  TL_UNIT_BYTES,
  TL_UNIT_CYCLES,
  TL_UNIT_BYTES_PER_CYCLE,
  TL_UNIT_GHZ
} tl_unit;

// The clock turns seconds into cycles.
bool tl_parse_quantity(const char *text, tl_unit unit, double clock_ghz, double *value);
// What makes a text ambiguous, to end a message with; or "".
const char *tl_quantity_advice(const char *text);
// "a size, such as 1.5 MiB".
const char *tl_unit_example(tl_unit unit);
// " bytes", to follow a converted value.
const char *tl_unit_suffix(tl_unit unit);

#endif
