#include "sweep/space.h"

#include "hw/description.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_UNIT_STEPS = 100, MOST_POINTS = 100000 };

typedef TL_LIST(const char *) word_list;

// Without the spaces around each.
static word_list split(tl_arena *arena, const char *text, const char *separator) {
  word_list words = {0};
  char *rest = tl_format(arena, "%s", text);
  do {
    char *word = strsep(&rest, separator);
    for (char *end = word + strlen(word); end > word && end[-1] == ' ';)
      *--end = '\0';
    TL_APPEND(arena, words, word + strspn(word, " "));
  } while (rest);
  return words;
}

static const tl_field *find_field(tl_arena *arena, const tl_description *description,
                                  const char *path) {
  TL_EACH (part, description->parts) {
    const tl_part_schema *schema = &tl_part_schemas[part->kind];
    for (const tl_field *field = schema->fields; field < schema->fields + schema->field_count;
         field++)
      if (!strcasecmp(path, tl_field_path(arena, part, field->name)) ||
          !strcasecmp(path, tl_format(arena, "%s.%s", schema->element, field->name)))
        return field;
  }
  return NULL;
}

//===--- Values ---===//

// Loading with the path set is what suggests the nearest to one that is misspelt.
static bool find_unit(tl_job *job, const tl_design *base, const char *path, tl_unit *unit) {
  tl_description description;
  *unit = TL_UNIT_TEXT;
  if (!strcmp(path, "hw"))
    return true;
  const char *setting = tl_format(job->arena, "%s=1", path);
  if (!tl_description_load(job, base->hardware, NULL, 0, &description))
    return false;
  const tl_field *field = find_field(job->arena, &description, path);
  if (!field)
    return tl_description_load(job, base->hardware, &setting, 1, &description);
  *unit = field->unit;
  return true;
}

// Whether the value is in the field's range is for each point to find.
static bool check_value(tl_job *job, const char *path, tl_unit unit, const char *text) {
  double number;
  tl_description description;
  if (!*text)
    return TL_FAIL_USAGE(job, "--vary has an empty value for %s", path);
  if (!strcmp(path, "hw"))
    return tl_description_load(job, text, NULL, 0, &description);
  return unit == TL_UNIT_TEXT || tl_parse_quantity(text, unit, 1, &number) ||
         TL_FAIL_USAGE(job, "--vary gives %s the value '%s'; it must be %s", path, text,
                       tl_unit_example(unit));
}

// A number of `symbol`, from a quantity in any unit or from a bare number.
static bool read_in(tl_arena *arena, const char *text, tl_unit unit, const char *symbol,
                    double *number) {
  char *end;
  double one, at_other_clock[2];
  *number = strtod(text, &end);
  if (end != text && !*end)
    return isfinite(*number);
  const char *unit_text = tl_format(arena, "1%s", symbol);
  if (!tl_parse_quantity(text, unit, 1, number) || !tl_parse_quantity(unit_text, unit, 1, &one) ||
      !tl_parse_quantity(text, unit, 2, &at_other_clock[0]) ||
      !tl_parse_quantity(unit_text, unit, 2, &at_other_clock[1]))
    return false;
  *number /= one;
  return *number == at_other_clock[0] / at_other_clock[1];
}

// FIRST..LAST, then perhaps :STEP or :xFACTOR. The values are in the first unit that is given.
static bool expand_range(tl_job *job, const char *text, tl_unit unit, word_list *values) {
  const char *dots = strstr(text, ".."), *start = tl_copy_string(job->arena, text, dots - text);
  word_list rest = split(job->arena, dots + 2, ":");
  const char *step_text = rest.count > 1 ? rest.items[1] : "1";
  bool multiplies = *step_text == 'x';
  char *symbol;
  (void)strtod(start, &symbol);
  if (!*symbol)
    (void)strtod(rest.items[0], &symbol);
  double first, last, step;
  if (rest.count > 2 || !read_in(job->arena, start, unit, symbol, &first) ||
      !read_in(job->arena, rest.items[0], unit, symbol, &last) ||
      !read_in(job->arena, step_text + multiplies, unit, symbol, &step) || last < first ||
      (multiplies ? step <= 1 || first <= 0 : step <= 0))
    return TL_FAIL_USAGE(
        job, "--vary has '%s'; a range rises, as in 4..8, 4..16:4 or 256KiB..2MiB:x2", text);
  double steps = floor((multiplies ? log(last / first) / log(step) : (last - first) / step) + 1e-9);
  // 256KiB..2MiB hardly ever means every KiB.
  bool lacks_step = rest.count == 1 && *symbol && steps >= MOST_UNIT_STEPS;
  if (lacks_step || steps >= MOST_POINTS)
    return TL_FAIL_USAGE(job, "'%s' has %.0f values; give it a step, as in 4..16:4 or 4..16:x2",
                         text, steps + 1);
  for (int i = 0; i <= steps; i++)
    TL_APPEND(job->arena, *values,
              tl_format(job->arena, "%.12g%s", multiplies ? first * pow(step, i) : first + i * step,
                        symbol));
  return true;
}

static bool add_value(tl_job *job, tl_variation *variation, const tl_unit *units,
                      const char *text) {
  int count = variation->paths.count;
  word_list parts = split(job->arena, text, count > 1 ? ":" : "");
  if (parts.count != 1 && parts.count != count)
    return TL_FAIL_USAGE(job, "--vary has '%s' for %d fields; give one value, or one for each",
                         text, count);
  const char **value = TL_NEW_ARRAY(job->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    value[i] = parts.items[parts.count > 1 ? i : 0];
    if (!check_value(job, variation->paths.items[i], units[i], value[i]))
      return false;
  }
  TL_APPEND(job->arena, variation->values, value);
  return true;
}

// In 8,16,32GB/s the first two would be bytes a cycle, which is unlikely to be meant.
static bool check_units(tl_job *job, const word_list *values) {
  const char *bare = NULL, *symbol = NULL;
  TL_EACH (value, *values) {
    char *end;
    double number = strtod(*value, &end);
    if (end != *value && !*end && number)
      bare = *value;
    else if (end != *value && *end && !strchr(end, ':'))
      symbol = end;
  }
  return !bare || !symbol ||
         TL_FAIL_USAGE(job,
                       "--vary has '%s' among values with a unit; give each its own, as in %s%s",
                       bare, bare, symbol);
}

static bool is_varied(const tl_space *space, const char *path) {
  TL_EACH (variation, space->variations)
    if (tl_find_name(variation->paths.items, variation->paths.count, path) >= 0)
      return true;
  return false;
}

bool tl_add_variation(tl_job *job, tl_space *space, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals)
    return TL_FAIL_USAGE(job, "--vary takes PATH=VALUES, such as x.cores=4,8, not '%s'", text);
  tl_variation *variation =
      TL_APPEND(job->arena, space->variations,
                (tl_variation){tl_copy_string(job->arena, text, equals - text)});
  word_list paths = split(job->arena, variation->name, ","), values = {0};
  tl_unit *units = TL_NEW_ARRAY(job->arena, tl_unit, paths.count);
  for (int i = 0; i < paths.count; i++) {
    if (is_varied(space, paths.items[i]))
      return TL_FAIL_USAGE(job, "%s is varied twice; give all its values at once", paths.items[i]);
    if (!find_unit(job, &space->base, paths.items[i], &units[i]))
      return false;
    TL_APPEND(job->arena, variation->paths, paths.items[i]);
  }
  word_list items = split(job->arena, equals + 1, strchr(equals, ';') ? ";" : ",");
  TL_EACH (item, items)
    if (units[0] == TL_UNIT_TEXT || !strstr(*item, ".."))
      TL_APPEND(job->arena, values, *item);
    else if (!expand_range(job, *item, units[0], &values))
      return false;
  TL_EACH (value, values)
    if (!add_value(job, variation, units, *value))
      return false;
  return units[0] == TL_UNIT_TEXT || check_units(job, &values);
}

//===--- Points ---===//

static int *add_point(tl_arena *arena, tl_space *space) {
  int *choices = TL_NEW_ARRAY(arena, int, space->variations.count);
  for (int v = 0; v < space->variations.count; v++)
    choices[v] = -1;
  TL_APPEND(arena, space->points, choices);
  return choices;
}

bool tl_list_points(tl_job *job, tl_space *space, bool alone) {
  double count = 1;
  TL_EACH (variation, space->variations)
    count = alone ? count + variation->values.count : count * variation->values.count;
  if (count > MOST_POINTS)
    return TL_FAIL_USAGE(job, "that is %.0f points, and a sweep may have %d; try --alone", count,
                         MOST_POINTS);
  if (alone) {
    add_point(job->arena, space);
    for (int v = 0; v < space->variations.count; v++)
      for (int value = 0; value < space->variations.items[v].values.count; value++)
        add_point(job->arena, space)[v] = value;
    return true;
  }
  for (int point = 0; point < count; point++) {
    int *choices = add_point(job->arena, space);
    for (int v = space->variations.count - 1, rest = point; v >= 0; v--) {
      choices[v] = rest % space->variations.items[v].values.count;
      rest /= space->variations.items[v].values.count;
    }
  }
  return true;
}

tl_design tl_design_at(tl_arena *arena, const tl_space *space, int point) {
  tl_design design = {space->base.hardware};
  TL_EACH (setting, space->base.settings)
    TL_APPEND(arena, design.settings, *setting);
  for (int v = 0; v < space->variations.count; v++) {
    const tl_variation *variation = &space->variations.items[v];
    int choice = space->points.items[point][v];
    for (int i = 0; choice >= 0 && i < variation->paths.count; i++) {
      const char *path = variation->paths.items[i], *value = variation->values.items[choice][i];
      if (!strcmp(path, "hw"))
        design.hardware = value;
      else
        TL_APPEND(arena, design.settings, tl_format(arena, "%s=%s", path, value));
    }
  }
  return design;
}

const char *tl_value_text(tl_arena *arena, const tl_variation *variation, int value) {
  if (value < 0)
    return "";
  const char **texts = variation->values.items[value];
  tl_text joined = {arena};
  bool differ = false;
  for (int i = 0; i < variation->paths.count; i++) {
    differ |= strcmp(texts[i], texts[0]) != 0;
    tl_text_print(&joined, "%s%s", i ? ":" : "", texts[i]);
  }
  return differ ? tl_text_string(&joined) : texts[0];
}

const char *tl_point_text(tl_arena *arena, const tl_space *space, int point) {
  tl_text text = {arena};
  for (int v = 0; v < space->variations.count; v++) {
    const tl_variation *variation = &space->variations.items[v];
    int choice = space->points.items[point][v];
    if (choice >= 0)
      tl_text_print(&text, "%s%s=%s", text.length ? " " : "", variation->name,
                    tl_value_text(arena, variation, choice));
  }
  return text.length ? tl_text_string(&text) : "unchanged";
}
