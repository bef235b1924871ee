#include "tune/parameters.h"

#include "hw/description.h"
#include "support/suggest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What was given in seconds stays in seconds, since only cycles scale with the clock.
static const char *symbol_for(tl_unit unit, const char *text) {
  bool in_seconds = text[strlen(text) - 1] == 's' && !strstr(text, "cycle");
  switch (unit) {
  case TL_UNIT_CYCLES: return in_seconds ? " ns" : " cycles";
  case TL_UNIT_BYTES_PER_CYCLE: return in_seconds ? " GB/s" : " B/cycle";
  case TL_UNIT_SHARE:
  case TL_UNIT_BYTES: return "";
  default: return NULL;
  }
}

static bool take_field(tl_job *job, const tl_part *part, const tl_field *field, double clock_ghz,
                       tl_fit_parameter *parameter) {
  const char *text = tl_part_value(part, field->name).text;
  const char *symbol = text && *text ? symbol_for(field->unit, text) : NULL;
  double value;
  if (!symbol || field->is_power_of_two || !tl_parse_quantity(text, field->unit, clock_ghz, &value))
    return TL_FAIL(job, TL_NOWHERE,
                   "'%s' cannot be fitted; only times, rates, shares and sizes can",
                   parameter->name);
  if (parameter->is_field && value != parameter->start)
    return TL_FAIL(job, TL_NOWHERE,
                   "the parts that '%s' names differ in it; fit each, as '%s', or --set them alike",
                   parameter->name, tl_field_path(job->arena, part, field->name));
  *parameter = (tl_fit_parameter){parameter->name,
                                  true,
                                  field->unit != TL_UNIT_CYCLES,
                                  field->unit == TL_UNIT_BYTES,
                                  symbol,
                                  .minimum = field->minimum,
                                  .maximum = field->maximum,
                                  .start = value,
                                  .value = value};
  return tl_parse_quantity(tl_format(job->arena, "1%s", symbol), field->unit, clock_ghz,
                           &parameter->symbol_size);
}

bool tl_parameter_of_field(tl_job *job, const char *hardware, const tl_settings *settings,
                           double clock_ghz, const char *path, tl_fit_parameter *parameter) {
  tl_description description;
  if (!tl_description_load(job, hardware, settings->items, settings->count, &description))
    return false;
  *parameter = (tl_fit_parameter){path};
  TL_LIST(const char *) known = {0};
  TL_EACH (part, description.parts) {
    const tl_part_schema *schema = &tl_part_schemas[part->kind];
    for (const tl_field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
      if (!tl_field_applies(field, description.is_single_threaded))
        continue;
      const char *own = tl_field_path(job->arena, part, field->name);
      const char *shared = tl_format(job->arena, "%s.%s", schema->element, field->name);
      TL_APPEND(job->arena, known, shared);
      TL_APPEND(job->arena, known, own);
      if ((!strcmp(path, own) || !strcmp(path, shared)) &&
          !take_field(job, part, field, clock_ghz, parameter))
        return false;
    }
  }
  const char *nearest = tl_nearest_name(known.items, known.count, path);
  return parameter->is_field ||
         TL_FAIL(job, TL_NOWHERE,
                 "%s has no field '%s'; %s`tileloom hw show HW --fields` lists them",
                 description.name, path,
                 nearest ? tl_format(job->arena, "did you mean '%s'? ", nearest) : "");
}

tl_fit_parameter tl_parameter_of_unknown(const char *name, double guess_cycles) {
  return (tl_fit_parameter){name,
                            .symbol = " cycles",
                            .symbol_size = 1,
                            .maximum = INFINITY,
                            .start = guess_cycles,
                            .value = guess_cycles};
}

double tl_parameter_round(const tl_fit_parameter *parameter, double value) {
  char digits[32];
  if (value == parameter->start)
    return value;
  snprintf(digits, sizeof digits, "%.4g", round(value / parameter->symbol_size * 1e6) / 1e6);
  value = strtod(digits, NULL) * parameter->symbol_size;
  if (parameter->is_whole)
    value = fmax(round(value), 1);
  return fmin(fmax(value, parameter->minimum), parameter->maximum);
}

const char *tl_parameter_text(tl_arena *arena, const tl_fit_parameter *parameter, double value) {
  return tl_format(arena, "%.12g%s", value / parameter->symbol_size, parameter->symbol);
}
