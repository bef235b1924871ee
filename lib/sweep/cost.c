#include "sweep/cost.h"

#include "hw/description.h"
#include "machine/peaks.h"
#include "support/suggest.h"

#include <muParserDLL.h>
#include <string.h>

// The parser reads the values where they are.
typedef struct {
  tl_arena *arena;
  muParserHandle_t parser;
  TL_LIST(const char *) names;
} scope;

static void define(scope *s, const char *name, double value) {
  TL_EACH (known, s->names)
    if (!strcmp(*known, name))
      return;
  double *place = TL_NEW(s->arena, double);
  *place = value;
  mupDefineVar(s->parser, name, place);
  (void)mupError(s->parser); // a name that it cannot take is only left out
  TL_APPEND(s->arena, s->names, name);
}

static void define_figures(scope *s, const tl_machine *machine) {
  define(s, "KiB", 0x1p10);
  define(s, "MiB", 0x1p20);
  define(s, "GiB", 0x1p30);
  define(s, "cores", machine->core_count);
  define(s, "chips", machine->chip_count);
  define(s, "banks", machine->offchip.bank_count);
  define(s, "links", machine->link_count);
  define(s, "matrix_tflops", tl_matrix_tflops(machine, TL_HIFI4));
  define(s, "vector_tflops", tl_vector_tflops(machine));
  define(s, "offchip_gb_per_s", tl_offchip_gb_per_s(machine));
  define(s, "bisection_gb_per_s", tl_bisect(machine, false).gb_per_s);
}

// An element's name stands for the first part of its kind.
static void define_fields(scope *s, const tl_description *description, double clock_ghz) {
  TL_EACH (part, description->parts) {
    const tl_part_schema *schema = &tl_part_schemas[part->kind];
    for (const tl_field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
      const char *text = tl_part_value(part, field->name).text;
      double value;
      if (!text || field->unit == TL_UNIT_TEXT ||
          !tl_parse_quantity(text, field->unit, clock_ghz, &value))
        continue;
      define(s, tl_field_path(s->arena, part, field->name), value);
      define(s, tl_format(s->arena, "%s.%s", schema->element, field->name), value);
    }
  }
}

static bool refuse(tl_job *job, const scope *s, const char *expression) {
  enum { UNKNOWN_TOKEN = 1 };
  const char *token = tl_format(job->arena, "%s", mupGetErrorToken(s->parser));
  const char *nearest = tl_nearest_name(s->names.items, s->names.count, token);
  if (mupGetErrorCode(s->parser) != UNKNOWN_TOKEN)
    return TL_FAIL_USAGE(job, "--cost '%s' cannot be read: %s", expression,
                         mupGetErrorMsg(s->parser));
  return TL_FAIL_USAGE(job, "--cost has '%s', which is no number of this hardware; %s", token,
                       nearest ? tl_format(job->arena, "did you mean '%s'?", nearest)
                               : "use cores, banks, or a field of `tileloom hw show HW --fields`");
}

static bool evaluate(tl_job *job, const scope *s, const char *expression, double *cost) {
  int count = 0;
  mupSetExpr(s->parser, expression);
  if (mupError(s->parser))
    return refuse(job, s, expression);
  const double *results = mupEvalMulti(s->parser, &count);
  if (mupError(s->parser))
    return refuse(job, s, expression);
  *cost = results[0];
  return count == 1 ||
         TL_FAIL_USAGE(job, "--cost '%s' is a list; write decimals with a point", expression);
}

bool tl_design_cost(tl_job *job, const char *expression, const tl_design *design,
                    const tl_machine *machine, double *cost) {
  tl_description description;
  if (!tl_description_load(job, design->hardware, design->settings.items, design->settings.count,
                           &description))
    return false;
  scope s = {job->arena, mupCreate(muBASETYPE_FLOAT)};
  mupDefineNameChars(s.parser, "0123456789_.abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  define_figures(&s, machine);
  define_fields(&s, &description, machine->clock_ghz);
  bool ok = evaluate(job, &s, expression, cost);
  mupRelease(s.parser);
  return ok;
}
