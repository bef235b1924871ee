// Finds a description, lays it over the one that it extends, and applies settings.
#include "hw/description.h"

#include "hw/hw.h"
#include "hw/slices.h"
#include "support/input.h"
#include "support/resource.h"
#include "support/suggest.h"
#include "support/text.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_CHAIN = 16 };

static const char shipped_folder[] = "hw-descriptions/";

// The file's name without its folder and extension.
static const char *stem(tl_arena *arena, const char *path) {
  const char *name = basename(path), *dot = strrchr(name, '.');
  return tl_copy_string(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

// A file may be called anything, but a name reaches comments and manifests.
static const char *name_after(tl_arena *arena, const char *path) {
  tl_text name = {arena};
  for (const unsigned char *c = (const unsigned char *)stem(arena, path); *c; c++) {
    bool continues_letter = (*c & 0xc0) == 0x80;
    if (!continues_letter)
      tl_text_print(&name, "%c", (*c < 0x80 && isalnum(*c)) || strchr("-_.+ ()", *c) ? *c : '_');
  }
  return tl_text_string(&name);
}

static const char *lower_case(tl_arena *arena, const char *text) {
  char *lower = tl_format(arena, "%s", text);
  for (char *c = lower; *c; c++)
    *c = (char)tolower((unsigned char)*c);
  return lower;
}

int tl_hardware_names(tl_arena *arena, const char ***names) {
  TL_LIST(const char *) found = {0};
  for (const tl_resource *resource = tl_resources; resource->path; resource++) {
    const char *name = stem(arena, resource->path);
    if (!strcmp(resource->path, tl_format(arena, "%s%s.xml", shipped_folder, name)))
      TL_APPEND(arena, found, name);
  }
  *names = found.items;
  return found.count;
}

// A path is relative to the file that mentions it.
static const char *path_of(tl_arena *arena, tl_field_value wanted) {
  const char *from = wanted.location.file;
  return from && wanted.text[0] != '/'
             ? tl_format(arena, "%.*s%s", (int)(basename(from) - from), from, wanted.text)
             : wanted.text;
}

static const char *shipped_path(tl_arena *arena, const char *name) {
  return tl_format(arena, "%s%s.xml", shipped_folder, lower_case(arena, name));
}

static bool exists(tl_arena *arena, tl_field_value wanted) {
  return tl_resource_text(shipped_path(arena, wanted.text)) ||
         access(path_of(arena, wanted), F_OK) == 0;
}

static bool find_file(tl_job *job, tl_field_value wanted, tl_file *file) {
  const char *path = shipped_path(job->arena, wanted.text), *text = tl_resource_text(path);
  if (text) {
    *file = (tl_file){path, text, strlen(text)};
    return true;
  }
  path = path_of(job->arena, wanted);
  if (access(path, F_OK) == 0)
    return tl_read_input(job, path, TL_INPUT_HARDWARE, file);
  const char **names;
  int count = tl_hardware_names(job->arena, &names);
  return TL_FAIL(job, wanted.location, "'%s' is neither a file nor shipped hardware; %s", path,
                 tl_suggest(job->arena, names, count, wanted.text));
}

// A number type has several spellings. Any other text is left as it is.
static const char *type_name(const char *text) {
  tl_dtype type;
  return text && tl_dtype_parse(text, &type) ? tl_dtype_name(type) : text;
}

static bool is_named(const tl_part *part, const char *name) {
  return part->kind == TL_PART_FORMAT ? !strcasecmp(type_name(part->name), type_name(name))
                                      : !strcasecmp(part->name, name);
}

static bool merge_part(tl_job *job, tl_description *base, const tl_part *part) {
  tl_part *old = NULL;
  TL_EACH (candidate, base->parts)
    if (is_named(candidate, part->name))
      old = candidate;
  if (old && old->kind != part->kind)
    return TL_FAIL(job, part->location, "'%s' already names a <%s>; choose another name",
                   part->name, tl_part_schemas[old->kind].element);
  if (part->is_removal) {
    if (!old)
      return TL_FAIL(job, part->location, "no description that this extends has a '%s' to remove",
                     part->name);
    memmove(old, old + 1, (base->parts.items + --base->parts.count - old) * sizeof *old);
  } else if (old) {
    old->location = part->location;
    for (int i = 0; i < tl_part_schemas[part->kind].field_count; i++)
      if (part->values[i].text)
        old->values[i] = part->values[i];
  } else {
    TL_APPEND(job->arena, base->parts, *part);
  }
  return true;
}

static bool load_chain(tl_job *job, tl_field_value wanted, int depth, tl_description *merged) {
  if (depth > LONGEST_CHAIN)
    return TL_FAIL(job, wanted.location,
                   "descriptions extend each other in a circle, or more than %d deep",
                   LONGEST_CHAIN);
  tl_file file;
  tl_description own = {0};
  tl_field_value slice = {lower_case(job->arena, wanted.text), wanted.location};
  tl_field_value chip = {tl_chip_of_slice(job->arena, slice.text), wanted.location};
  if (chip.text && !tl_resource_text(shipped_path(job->arena, chip.text))) {
    slice = wanted;
    chip.text = tl_chip_of_slice(job->arena, wanted.text);
  }
  if (chip.text && !exists(job->arena, wanted) && exists(job->arena, chip)) {
    if (!load_chain(job, chip, depth + 1, merged) || !tl_describe_slice(job, merged, slice, &own))
      return false;
  } else if (!find_file(job, wanted, &file) ||
             !tl_description_parse(job, file.name, file.data, file.size_bytes, &own) ||
             (own.extends.text && !load_chain(job, own.extends, depth + 1, merged))) {
    return false;
  } else if (!own.name) {
    own.name = name_after(job->arena, file.name);
  }
  merged->name = own.name;
  TL_EACH (part, own.parts)
    if (!merge_part(job, merged, part))
      return false;
  return true;
}

const char *tl_field_path(tl_arena *arena, const tl_part *part, const char *field) {
  return part->kind == TL_PART_HARDWARE ? field : tl_format(arena, "%s.%s", part->name, field);
}

tl_field_value tl_part_value(const tl_part *part, const char *field) {
  int index = tl_find_field(part->kind, field);
  assert(index >= 0);
  const char *fallback = tl_part_schemas[part->kind].fields[index].fallback;
  if (part->values[index].text || !fallback)
    return part->values[index];
  return tl_find_field(part->kind, fallback) >= 0 ? tl_part_value(part, fallback)
                                                  : (tl_field_value){fallback, part->location};
}

bool tl_part_number(tl_job *job, const tl_part *part, const char *name, double clock_ghz,
                    double *number) {
  const tl_field *field = &tl_part_schemas[part->kind].fields[tl_find_field(part->kind, name)];
  const char *path = tl_field_path(job->arena, part, name);
  tl_field_value value = tl_part_value(part, name);
  if (!tl_parse_quantity(value.text, field->unit, clock_ghz, number))
    return TL_FAIL(job, value.location, "%s is '%s'; it must be %s%s", path, value.text,
                   tl_unit_example(field->unit), tl_quantity_advice(value.text));
  return tl_check_field(job, value.location, path, field, *number);
}

static const char *trimmed(tl_arena *arena, const char *begin, const char *end) {
  while (begin < end && isspace((unsigned char)*begin))
    begin++;
  while (begin < end && isspace((unsigned char)end[-1]))
    end--;
  return tl_copy_string(arena, begin, end - begin);
}

// A path starts with one part's name, or with an element's to set every part of that kind.
static bool apply_setting(tl_job *job, tl_description *description, const char *setting) {
  const char *equals = strchr(setting, '=');
  if (!equals)
    return TL_FAIL_USAGE(job, "--set takes PATH=VALUE, such as x.cores=4, not '%s'", setting);
  const char *path = trimmed(job->arena, setting, equals);
  const char *value = trimmed(job->arena, equals + 1, equals + strlen(equals));
  TL_LIST(const char *) known = {0};
  bool found = false;
  TL_EACH (part, description->parts) {
    const tl_part_schema *schema = &tl_part_schemas[part->kind];
    for (int i = 0; i < schema->field_count; i++) {
      const char *own = tl_field_path(job->arena, part, schema->fields[i].name);
      const char *shared = tl_format(job->arena, "%s.%s", schema->element, schema->fields[i].name);
      TL_APPEND(job->arena, known, shared);
      TL_APPEND(job->arena, known, own);
      if (!strcasecmp(path, own) || !strcasecmp(path, shared)) {
        part->values[i] = (tl_field_value){value, TL_NOWHERE};
        found = true;
      }
    }
  }
  const char *nearest = found ? NULL : tl_nearest_name(known.items, known.count, path);
  return found || TL_FAIL(job, TL_NOWHERE,
                          "%s has no field '%s'; %s`tileloom hw show HW --fields` lists them",
                          description->name, path,
                          nearest ? tl_format(job->arena, "did you mean '%s'? ", nearest) : "");
}

static bool read_core_kind(tl_job *job, tl_description *description) {
  assert(description->parts.items);
  tl_field_value value = tl_part_value(description->parts.items, "single_threaded");
  double truth;
  if (!tl_parse_quantity(value.text, TL_UNIT_TRUTH, 1, &truth))
    return TL_FAIL(job, value.location, "single_threaded is '%s'; it must be true or false",
                   value.text);
  description->is_single_threaded = truth != 0;
  return true;
}

bool tl_check_fields(tl_job *job, const tl_part *part, bool is_single_threaded) {
  const tl_part_schema *schema = &tl_part_schemas[part->kind];
  for (int i = 0; i < schema->field_count; i++) {
    const tl_field *field = &schema->fields[i];
    const char *path = tl_field_path(job->arena, part, field->name);
    bool applies = tl_field_applies(field, is_single_threaded);
    if (applies && !tl_part_value(part, field->name).text)
      return TL_FAIL(job, part->location, "%s is missing (%s); add %s=\"...\" with %s", path,
                     field->meaning, field->name, tl_unit_example(field->unit));
    if (!applies && part->values[i].text)
      return TL_FAIL(job, part->values[i].location,
                     "%s means nothing where single_threaded is %s; leave it out", path,
                     is_single_threaded ? "true" : "false");
  }
  return true;
}

static bool check_complete(tl_job *job, const tl_description *description) {
  bool present[TL_PART_KIND_COUNT] = {[TL_PART_FUNCTION] = true, [TL_PART_SLICES] = true};
  TL_EACH (part, description->parts) {
    present[part->kind] = true;
    if (!tl_check_fields(job, part, description->is_single_threaded))
      return false;
  }
  for (int kind = 0; kind < TL_PART_KIND_COUNT; kind++)
    if (!present[kind])
      return TL_FAIL(job,
                     description->parts.items ? description->parts.items->location : TL_NOWHERE,
                     "this description has no <%s>; add one, or extend a description that has one",
                     tl_part_schemas[kind].element);
  return true;
}

static void lower_value(tl_arena *arena, tl_part *part, const char *field) {
  tl_field_value *value = &part->values[tl_find_field(part->kind, field)];
  value->text = value->text ? lower_case(arena, value->text) : NULL;
}

// Spells the words of the format, and names of other parts, as `df` does.
static void settle_spelling(tl_arena *arena, const tl_description *description, tl_part *part) {
  if (part->kind == TL_PART_HARDWARE) {
    lower_value(arena, part, "target");
    lower_value(arena, part, "architecture");
  } else if (part->kind == TL_PART_MATRIX) {
    lower_value(arena, part, "safe_wide_fidelity");
  } else if (part->kind == TL_PART_FUNCTION) {
    part->name = lower_case(arena, part->name);
  } else if (part->kind == TL_PART_FORMAT) {
    tl_field_value *stored_as = &part->values[tl_find_field(part->kind, "stored_as")];
    part->name = type_name(part->name);
    stored_as->text = type_name(stored_as->text);
  } else if (part->kind == TL_PART_MOVER) {
    tl_field_value *network = &part->values[tl_find_field(part->kind, "network")];
    TL_EACH (other, description->parts)
      if (network->text && is_named(other, network->text))
        network->text = other->name;
  }
}

bool tl_description_load(tl_job *job, const char *name_or_path, const char *const *settings,
                         int setting_count, tl_description *description) {
  *description = (tl_description){0};
  if (!load_chain(job, (tl_field_value){name_or_path}, 0, description))
    return false;
  for (int i = 0; i < setting_count; i++)
    if (!apply_setting(job, description, settings[i]))
      return false;
  TL_EACH (part, description->parts)
    settle_spelling(job->arena, description, part);
  return read_core_kind(job, description) && check_complete(job, description);
}

bool tl_hardware_list_fields(tl_job *job, const char *name_or_path, const char *const *settings,
                             int setting_count, tl_hardware_fields *fields) {
  tl_description description;
  if (!tl_description_load(job, name_or_path, settings, setting_count, &description))
    return false;
  TL_EACH (part, description.parts)
    for (int i = 0; i < tl_part_schemas[part->kind].field_count; i++) {
      const tl_field *field = &tl_part_schemas[part->kind].fields[i];
      if (tl_field_applies(field, description.is_single_threaded))
        TL_APPEND(job->arena, *fields,
                  (tl_hardware_field){tl_field_path(job->arena, part, field->name),
                                      tl_part_value(part, field->name).text, field->meaning});
    }
  return true;
}
