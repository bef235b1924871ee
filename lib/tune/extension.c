// A description that extends another by some settings.
#include "hw/description.h"
#include "hw/hw.h"
#include "support/files.h"
#include "support/text.h"
#include "support/xml_text.h"
#include "tune/parameters.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_attribute(tl_text *xml, const char *name, const char *value) {
  tl_text_print(xml, " %s=\"%s\"", name, tl_xml_text(xml->arena, value));
}

// What a setting gave has no place in a file.
static const char *settings_of(tl_arena *arena, const tl_part *part) {
  const tl_part_schema *schema = &tl_part_schemas[part->kind];
  tl_text xml = {arena};
  for (int i = 0; i < schema->field_count; i++)
    if (part->values[i].text && !part->values[i].location.file)
      print_attribute(&xml, schema->fields[i].name, part->values[i].text);
  return tl_text_string(&xml);
}

// Prints nothing for a part that no setting has changed.
static void print_part(tl_text *xml, const tl_description *description, const tl_part *part,
                       const char *indent) {
  const tl_part_schema *schema = &tl_part_schemas[part->kind];
  const char *fields = settings_of(xml->arena, part);
  tl_text inner = {xml->arena};
  TL_EACH (function, description->parts)
    if (part->kind == TL_PART_VECTOR && function->kind == TL_PART_FUNCTION)
      print_part(&inner, description, function, "    ");
  if (!*fields && !inner.length)
    return;
  tl_text_print(xml, "%s<%s", indent, schema->element);
  if (schema->is_named)
    print_attribute(xml, "name", part->name);
  if (inner.length)
    tl_text_print(xml, "%s>\n%s%s</%s>\n", fields, tl_text_string(&inner), indent, schema->element);
  else
    tl_text_print(xml, "%s/>\n", fields);
}

// A file at or below the new one's folder is named from there, so that they can move together.
static const char *reference_to(tl_arena *arena, const char *hardware, const char *path) {
  const char **shipped;
  int count = tl_hardware_names(arena, &shipped);
  char original[PATH_MAX], folder[PATH_MAX];
  if (tl_find_name(shipped, count, hardware) >= 0 || !realpath(hardware, original) ||
      !realpath(tl_format(arena, "%.*s.", (int)(basename(path) - path), path), folder))
    return hardware;
  size_t length = strlen(folder);
  bool is_below = !strncmp(original, folder, length) && original[length] == '/';
  return tl_format(arena, "%s%s", is_below ? "." : "", original + (is_below ? length : 0));
}

bool tl_write_extension(tl_job *job, const char *path, const char *hardware,
                        const tl_settings *settings, const char *comment) {
  tl_description description;
  if (!tl_description_load(job, hardware, settings->items, settings->count, &description))
    return false;
  tl_text xml = {job->arena};
  tl_text_print(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- %s -->\n", comment);
  tl_text_print(&xml, "<hardware version=\"%d\"", TL_HARDWARE_VERSION);
  print_attribute(&xml, "extends", reference_to(job->arena, hardware, path));
  tl_text_print(&xml, "%s>\n", settings_of(job->arena, description.parts.items));
  TL_EACH (part, description.parts)
    if (part->kind != TL_PART_HARDWARE && part->kind != TL_PART_FUNCTION)
      print_part(&xml, &description, part, "  ");
  tl_text_print(&xml, "</hardware>\n");
  if (!access(path, F_OK))
    return TL_FAIL(job, (tl_location){path}, "cannot write: %s", strerror(EEXIST));
  return tl_write_text(job, path, tl_text_string(&xml));
}
