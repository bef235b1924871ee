#include "hw/yaml_tree.h"

#include "support/input.h"

#include <string.h>
#include <yaml.h>

static tl_location location_of(const char *path, yaml_mark_t mark) {
  return (tl_location){path, (int)mark.line + 1, (int)mark.column + 1};
}

// The library numbers nodes from one, with the root first.
static const tl_yaml *copy_nodes(tl_arena *arena, const char *path,
                                 const yaml_document_t *document) {
  tl_yaml *nodes = TL_NEW_ARRAY(arena, tl_yaml, document->nodes.top - document->nodes.start);
  tl_yaml *to = nodes;
  for (const yaml_node_t *from = document->nodes.start; from < document->nodes.top; from++, to++) {
    *to = (tl_yaml){TL_YAML_SCALAR, location_of(path, from->start_mark), ""};
    if (from->type == YAML_SCALAR_NODE) {
      to->text = tl_format(arena, "%s", (const char *)from->data.scalar.value);
    } else if (from->type == YAML_SEQUENCE_NODE) {
      to->kind = TL_YAML_LIST;
      for (const yaml_node_item_t *item = from->data.sequence.items.start;
           item < from->data.sequence.items.top; item++)
        TL_APPEND(arena, to->items, &nodes[*item - 1]);
    } else {
      to->kind = TL_YAML_MAP;
      for (const yaml_node_pair_t *pair = from->data.mapping.pairs.start;
           pair < from->data.mapping.pairs.top; pair++) {
        TL_APPEND(arena, to->items, &nodes[pair->key - 1]);
        TL_APPEND(arena, to->items, &nodes[pair->value - 1]);
      }
    }
  }
  return nodes;
}

static bool load(tl_job *job, const char *path, yaml_parser_t *parser, const tl_yaml **root) {
  yaml_document_t document;
  if (!yaml_parser_load(parser, &document))
    return TL_FAIL(job,
                   parser->error == YAML_READER_ERROR ? (tl_location){path}
                                                      : location_of(path, parser->problem_mark),
                   "this is not YAML: %s", parser->problem ? parser->problem : "out of memory");
  *root = yaml_document_get_root_node(&document) ? copy_nodes(job->arena, path, &document) : NULL;
  yaml_document_delete(&document);
  return *root || TL_FAIL(job, (tl_location){path}, "the file is empty");
}

bool tl_yaml_read(tl_job *job, const char *path, const tl_yaml **root) {
  const char *text;
  yaml_parser_t parser;
  if (!tl_read_input_text(job, path, TL_INPUT_SOC_DESCRIPTOR, &text))
    return false;
  if (!yaml_parser_initialize(&parser))
    return TL_FAIL(job, (tl_location){path}, "there is no memory to read the file");
  yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
  bool ok = load(job, path, &parser, root);
  yaml_parser_delete(&parser);
  return ok;
}

const tl_yaml *tl_yaml_get(const tl_yaml *map, const char *key) {
  for (int i = 0; map->kind == TL_YAML_MAP && i < map->items.count; i += 2)
    if (!strcmp(map->items.items[i]->text, key))
      return map->items.items[i + 1];
  return NULL;
}
