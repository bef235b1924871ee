// `tileloom hw fields`, which prints docs/hardware-fields.md.
#include "hardware_commands.h"
#include "hw/fields.h"

static const char *const unit_names[] = {
    [TL_UNIT_TEXT] = "text",   [TL_UNIT_TRUTH] = "true or false", [TL_UNIT_COUNT] = "count",
    [TL_UNIT_SHARE] = "share", [TL_UNIT_BYTES] = "size",          [TL_UNIT_CYCLES] = "time",
    [TL_UNIT_GHZ] = "clock",   [TL_UNIT_BYTES_PER_CYCLE] = "rate"};
static const char *const scope_names[] = {[TL_THREADED_CORE] = "several threads",
                                          [TL_SINGLE_THREADED_CORE] = "one thread"};

static void print_element(tl_arena *arena, const tl_part_schema *schema) {
  printf("\n## `%s`\n\n| Field | Kind | Default | Only with | Meaning |\n|---|---|---|---|---|\n",
         schema->element);
  for (const tl_field *field = schema->fields; field < schema->fields + schema->field_count;
       field++)
    printf("| `%s` | %s | %s | %s | %s |\n", field->name, unit_names[field->unit],
           field->fallback ? tl_format(arena, "`%s`", field->fallback) : "required",
           field->scope == TL_ANY_CORE ? "" : scope_names[field->scope], field->meaning);
}

static json_t *element_json(const tl_part_schema *schema) {
  json_t *fields = json_object();
  for (const tl_field *field = schema->fields; field < schema->fields + schema->field_count;
       field++)
    json_object_set_new(fields, field->name,
                        json_pack("{ss ss* ss* ss}", "kind", unit_names[field->unit], "default",
                                  field->fallback, "only_with", scope_names[field->scope],
                                  "meaning", field->meaning));
  return fields;
}

bool command_list_fields(const invocation *invocation) {
  if (has_flag(invocation, "json")) {
    json_t *elements = json_object();
    for (int kind = 0; kind < TL_PART_KIND_COUNT; kind++)
      json_object_set_new(elements, tl_part_schemas[kind].element,
                          element_json(&tl_part_schemas[kind]));
    print_json(json_pack("{so}", "elements", elements));
    return true;
  }
  puts("# The fields of a hardware description\n\n"
       "`tileloom hw fields` prints this page. [Describing hardware](hardware.md) explains the\n"
       "elements, the units and the two kinds of core. A default that names a field is that\n"
       "field's value.");
  for (int kind = 0; kind < TL_PART_KIND_COUNT; kind++)
    print_element(invocation->job->arena, &tl_part_schemas[kind]);
  return true;
}
