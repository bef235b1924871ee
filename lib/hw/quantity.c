#include "hw/quantity.h"

#include "support/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *symbol;
  double factor;
} scale;

static const scale sizes[] = {{"B", 1},        {"bytes", 1},    {"KiB", 0x1p10}, {"MiB", 0x1p20},
                              {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"KB", 1e3},     {"MB", 1e6},
                              {"GB", 1e9},     {"TB", 1e12},    {NULL}};
// With the micro sign, and with the Greek letter.
static const scale nanoseconds[] = {{"ns", 1},        {"us", 1e3}, {"\u00b5s", 1e3},
                                    {"\u03bcs", 1e3}, {"ms", 1e6}, {NULL}};
static const scale cycles[] = {{"cycle", 1}, {"cycles", 1}, {NULL}};
static const scale hertz[] = {{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}, {NULL}};

// Zero if the symbol is unknown.
static double factor_of(const scale *scales, const char *symbol, size_t length) {
  for (; scales->symbol; scales++)
    if (strlen(scales->symbol) == length && !strncasecmp(scales->symbol, symbol, length))
      return scales->factor;
  return 0;
}

// Letter case is free, except that Gb is how gigabits are written.
static bool may_mean_bits(const char *symbol) {
  size_t length = strcspn(symbol, "/");
  return length > 1 && isupper((unsigned char)*symbol) && symbol[length - 1] == 'b';
}

// Spaces that do not break are what documents put there.
static const char *symbol_after(const char *number_end) {
  static const char *const spaces[] = {" ", "\u00a0", "\u202f"};
  for (int i = 0; i < TL_LENGTH(spaces); i++)
    while (!strncmp(number_end, spaces[i], strlen(spaces[i])))
      number_end += strlen(spaces[i]);
  return number_end;
}

static double conversion(const char *symbol, tl_unit unit, double clock_ghz) {
  size_t length = strlen(symbol), slash = strcspn(symbol, "/");
  if (!length)
    return 1;
  if (may_mean_bits(symbol))
    return 0;
  switch (unit) {
  case TL_UNIT_SHARE: return strcmp(symbol, "%") ? 0 : 0.01;
  case TL_UNIT_BYTES: return factor_of(sizes, symbol, length);
  case TL_UNIT_GHZ: return factor_of(hertz, symbol, length) / 1e9;
  case TL_UNIT_CYCLES:
    return factor_of(cycles, symbol, length) + factor_of(nanoseconds, symbol, length) * clock_ghz;
  case TL_UNIT_BYTES_PER_CYCLE:
    if (!strcasecmp(symbol + slash, "/s"))
      return factor_of(sizes, symbol, slash) / (clock_ghz * 1e9);
    return strcasecmp(symbol + slash, "/cycle") ? 0 : factor_of(sizes, symbol, slash);
  default: return 0;
  }
}

static bool parse_truth(const char *text, double *value) {
  static const char *const words[] = {"false", "true", "off", "on", "no", "yes", "0", "1"};
  int found = tl_find_name(words, TL_LENGTH(words), text);
  *value = found % 2;
  return found >= 0;
}

bool tl_parse_quantity(const char *text, tl_unit unit, double clock_ghz, double *value) {
  if (unit == TL_UNIT_TRUTH)
    return parse_truth(text, value);
  char *end;
  double number = strtod(text, &end);
  double factor = conversion(symbol_after(end), unit, clock_ghz);
  *value = number * factor;
  // A decimal fraction of a unit, such as 1.43 MiB, is seldom a whole number of bytes.
  if (unit == TL_UNIT_BYTES && factor > 1)
    *value = round(*value);
  return end != text && factor != 0 && isfinite(*value);
}

const char *tl_quantity_advice(const char *text) {
  char *end;
  (void)strtod(text, &end);
  if (*end == ',')
    return "; write numbers with a decimal point, and without thousands separators";
  return may_mean_bits(symbol_after(end)) ? "; a small b may mean bits, so write bytes with B" : "";
}

const char *tl_unit_example(tl_unit unit) {
  switch (unit) {
  case TL_UNIT_TRUTH: return "true or false";
  case TL_UNIT_COUNT: return "a whole number, such as 8";
  case TL_UNIT_SHARE: return "a share, such as 0.92 or 92%";
  case TL_UNIT_BYTES: return "a size, such as 1499136, 64 KiB, 1.5 MiB or 2 GB";
  case TL_UNIT_CYCLES: return "a time, such as 9 cycles, 20 ns or 1.5 us";
  case TL_UNIT_BYTES_PER_CYCLE: return "a rate, such as 32 B/cycle or 24 GB/s";
  case TL_UNIT_GHZ: return "a frequency, such as 1.35 GHz or 800 MHz";
  default: return "text";
  }
}

const char *tl_unit_suffix(tl_unit unit) {
  switch (unit) {
  case TL_UNIT_BYTES: return " bytes";
  case TL_UNIT_CYCLES: return " cycles";
  case TL_UNIT_BYTES_PER_CYCLE: return " B/cycle";
  case TL_UNIT_GHZ: return " GHz";
  default: return "";
  }
}
