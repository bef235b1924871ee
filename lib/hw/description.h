// A hardware description as written: parts whose fields are text, each with its place in a file.
#ifndef TL_HW_DESCRIPTION_H
#define TL_HW_DESCRIPTION_H

#include "hw/fields.h"

typedef struct {
  const char *text; // NULL if not given
  tl_location location;
} tl_field_value;

typedef struct {
  tl_part_kind kind;
  const char *name; // the element's own, for a kind that is not named
  tl_location location;
  bool is_removal;        // of the extended description's part
  tl_field_value *values; // one for each field of its kind
} tl_part;

typedef struct {
  const char *name;
  tl_field_value extends;
  bool is_single_threaded;
  TL_LIST(tl_part) parts; // the first is <hardware>
} tl_description;

// One file, checked against the schema.
bool tl_description_parse(tl_job *job, const char *path, const char *text, size_t size_bytes,
                          tl_description *description);
// A description with all that it extends and the settings applied, and no required field absent.
bool tl_description_load(tl_job *job, const char *name_or_path, const char *const *settings,
                         int setting_count, tl_description *description);

// The field's name in a setting.
const char *tl_field_path(tl_arena *arena, const tl_part *part, const char *field);
// The field as given, or else its default.
tl_field_value tl_part_value(const tl_part *part, const char *field);
// The same as a number, which is in the field's range.
bool tl_part_number(tl_job *job, const tl_part *part, const char *name, double clock_ghz,
                    double *number);
// Fails if a field that applies is missing, or one that does not is given.
bool tl_check_fields(tl_job *job, const tl_part *part, bool is_single_threaded);

#endif
