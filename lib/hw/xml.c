// Reads one XML file into a description. Nothing but the text given is ever opened.
#include "hw/description.h"
#include "support/resource.h"
#include "support/suggest.h"
#include "support/text.h"

#include <ctype.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <pthread.h>
#include <string.h>

enum { LARGEST_FILE_BYTES = 1 << 20, MOST_ELEMENTS = 1024 };

// libxml2 made the error const in 2.12.
#if LIBXML_VERSION >= 21200
typedef const xmlError xml_error;
#else
typedef xmlError xml_error;
#endif

// Where an element's start tag is in the text. libxml2 keeps only the line on which it ends.
typedef struct {
  size_t begin, end;
  tl_location location; // of `begin`
} tag_span;

typedef struct {
  tl_job *job;
  const char *path, *text;
  size_t size_bytes;
  int element_count;
  bool failed;
  const tag_span *last_tag;
} xml_file;

// Counts on from an earlier tag, if one is given.
static tl_location locate_offset(const xml_file *file, const tag_span *from, size_t offset) {
  tl_location location = from ? from->location : (tl_location){file->path, 1, 1};
  for (const char *c = file->text + (from ? from->begin : 0); c < file->text + offset; c++) {
    bool ends_line = *c == '\n' || (*c == '\r' && c[1] != '\n' && c[1] != '\0');
    location.line += ends_line;
    location.column = ends_line ? 1 : location.column + (*c != '\0');
  }
  return location;
}

// The attribute's place, or the element's if `attribute` is NULL.
static tl_location locate(const xml_file *file, const xmlNode *element, const char *attribute) {
  const tag_span *tag = element->_private;
  size_t length = attribute ? strlen(attribute) : 0;
  for (size_t at = tag->begin + 1; attribute && at + length < tag->end; at++) {
    const char *c = file->text + at;
    if (isspace((unsigned char)c[-1]) && !strncmp(c, attribute, length) &&
        c[length + strspn(c + length, " \t\r\n")] == '=')
      return locate_offset(file, tag, at);
  }
  return tag->location;
}

static void stop(xmlParserCtxt *parser, const char *message) {
  xml_file *file = parser->_private;
  file->failed = true;
  TL_FAIL(file->job, (tl_location){file->path, xmlSAX2GetLineNumber(parser), 1}, "%s", message);
  xmlStopParser(parser);
}

static void start_element(void *context, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int default_count, const xmlChar **attributes) {
  xmlParserCtxt *parser = context;
  xml_file *file = parser->_private;
  if (++file->element_count > MOST_ELEMENTS) {
    stop(parser, "this file has too many elements to be a hardware description");
    return;
  }
  xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                        default_count, attributes);
  tag_span *tag = TL_NEW(file->job->arena, tag_span);
  size_t consumed = xmlByteConsumed(parser);
  tag->end = consumed < file->size_bytes ? consumed : file->size_bytes;
  const char *opening = memrchr(file->text, '<', tag->end);
  tag->begin = opening ? opening - file->text : 0;
  tag->location = locate_offset(file, file->last_tag, tag->begin);
  file->last_tag = tag;
  if (parser->node)
    parser->node->_private = tag;
}

static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *external_id,
                           const xmlChar *system_id) {
  (void)name, (void)external_id, (void)system_id;
  stop(parser, "a description may not have a DOCTYPE; remove it, and share parts with "
               "extends=\"FILE\"");
}

static void record_error(void *data, xml_error *error) {
  xml_file *file = data;
  if (error->level < XML_ERR_ERROR)
    return;
  const xmlNode *node = error->domain == XML_FROM_SCHEMASV ? error->node : NULL;
  tl_location location = {file->path, error->line, error->int2};
  if (node && node->type == XML_ELEMENT_NODE)
    location = locate(file, node, NULL);
  const char *message = error->message ? error->message : "";
  file->failed = true;
  TL_FAIL(file->job, location, "%s%.*s", node ? "" : "malformed XML: ", (int)strcspn(message, "\n"),
          message);
}

static void record_parser_error(void *parser, xml_error *error) {
  record_error(((xmlParserCtxt *)parser)->_private, error);
}

static void ignore_error(void *data, xml_error *error) {
  (void)data, (void)error;
}

static xmlDoc *parse_document(xml_file *file) {
  xmlParserCtxt *parser = xmlNewParserCtxt();
  parser->_private = file;
  parser->sax->startElementNs = start_element;
  parser->sax->internalSubset = refuse_doctype;
  parser->sax->serror = record_parser_error;
  // Encoding errors bypass the parser's handler, and would be printed.
  xmlStructuredErrorFunc handler = xmlStructuredError;
  void *handler_data = xmlStructuredErrorContext;
  xmlSetStructuredErrorFunc(NULL, ignore_error);
  xmlDoc *document =
      xmlCtxtReadMemory(parser, file->text, (int)file->size_bytes, NULL, NULL, XML_PARSE_NONET);
  xmlSetStructuredErrorFunc(handler_data, handler);
  xmlFreeParserCtxt(parser);
  return document;
}

static bool validate(xml_file *file, xmlDoc *document) {
  const char *text = tl_resource_text("hw-descriptions/hardware-1.xsd");
  xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(text, (int)strlen(text));
  xmlSchema *schema = xmlSchemaParse(parser);
  xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
  xmlSchemaSetValidStructuredErrors(validator, record_error, file);
  bool valid = xmlSchemaValidateDoc(validator, document) == 0;
  xmlSchemaFreeValidCtxt(validator);
  xmlSchemaFree(schema);
  xmlSchemaFreeParserCtxt(parser);
  return valid || TL_FAIL(file->job, (tl_location){file->path}, "this does not match the schema");
}

// Without the spaces around it.
static tl_field_value attribute_value(const xml_file *file, xmlNode *element, const char *name) {
  char *raw = (char *)xmlGetNoNsProp(element, (const xmlChar *)name);
  if (!raw)
    return (tl_field_value){NULL, locate(file, element, NULL)};
  const char *text = raw + strspn(raw, " ");
  size_t length = strlen(text);
  while (length && text[length - 1] == ' ')
    length--;
  text = tl_copy_string(file->job->arena, text, length);
  xmlFree(raw);
  return (tl_field_value){text, locate(file, element, name)};
}

static bool is_structural(tl_part_kind kind, const char *name) {
  if (kind == TL_PART_HARDWARE)
    return !strcmp(name, "name") || !strcmp(name, "version") || !strcmp(name, "extends");
  return tl_part_schemas[kind].is_named && (!strcmp(name, "name") || !strcmp(name, "remove"));
}

static bool read_fields(const xml_file *file, xmlNode *element, tl_part *part) {
  tl_arena *arena = file->job->arena;
  const tl_part_schema *schema = &tl_part_schemas[part->kind];
  part->values = TL_NEW_ARRAY(arena, tl_field_value, schema->field_count);
  const char **names = TL_NEW_ARRAY(arena, const char *, schema->field_count);
  for (int i = 0; i < schema->field_count; i++)
    names[i] = schema->fields[i].name;
  for (const xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
    const char *name = (const char *)attribute->name;
    if (attribute->ns || is_structural(part->kind, name))
      continue;
    int field = tl_find_field(part->kind, name);
    if (field < 0)
      return TL_FAIL(file->job, locate(file, element, name), "<%s> has no field '%s'; %s",
                     schema->element, name, tl_suggest(arena, names, schema->field_count, name));
    if (part->is_removal)
      return TL_FAIL(file->job, locate(file, element, name),
                     "'%s' is being removed, so it can have no '%s'", part->name, name);
    part->values[field] = attribute_value(file, element, name);
  }
  return true;
}

static bool read_identity(const xml_file *file, xmlNode *element, tl_part *part) {
  tl_field_value name = attribute_value(file, element, "name");
  if (!name.text)
    return TL_FAIL(file->job, name.location, "<%s> needs a name=\"...\"", part->name);
  part->name = name.text;
  const char *removal = attribute_value(file, element, "remove").text;
  part->is_removal = removal && !strcmp(removal, "true");
  return tl_check_part_name(file->job, name.location, name.text);
}

static bool read_part(const xml_file *file, xmlNode *element, tl_description *description) {
  const char *elements[TL_PART_KIND_COUNT], *name = (const char *)element->name;
  for (int i = 0; i < TL_PART_KIND_COUNT; i++)
    elements[i] = tl_part_schemas[i].element;
  tl_location location = locate(file, element, NULL);
  int kind = tl_find_name(elements, TL_PART_KIND_COUNT, name);
  if (kind < 0 || strcmp(elements[kind], name) != 0)
    return TL_FAIL(file->job, location, "unknown element <%s>; %s", name,
                   tl_suggest(file->job->arena, elements + 1, TL_PART_KIND_COUNT - 1, name));
  tl_part part = {kind, elements[kind], location};
  if ((tl_part_schemas[kind].is_named && !read_identity(file, element, &part)) ||
      !read_fields(file, element, &part))
    return false;
  TL_EACH (earlier, description->parts)
    if (!strcasecmp(earlier->name, part.name))
      return TL_FAIL(file->job, location, "'%s' is already described on line %d; keep one",
                     part.name, earlier->location.line);
  TL_APPEND(file->job->arena, description->parts, part);
  for (xmlNode *child = xmlFirstElementChild(element); child; child = xmlNextElementSibling(child))
    if (!read_part(file, child, description))
      return false;
  return true;
}

static bool read_root(const xml_file *file, xmlNode *root, tl_description *description) {
  tl_field_value version = attribute_value(file, root, "version");
  const char *current = tl_format(file->job->arena, "%d", TL_HARDWARE_VERSION);
  if (strcmp((const char *)root->name, "hardware") != 0 || !version.text)
    return TL_FAIL(file->job, locate(file, root, NULL),
                   "a description starts with <hardware version=\"%s\">", current);
  if (strcmp(version.text, current) != 0)
    return TL_FAIL(file->job, version.location,
                   "this description has version '%s'; this TileLoom reads version %s",
                   version.text, current);
  description->name = attribute_value(file, root, "name").text;
  description->extends = attribute_value(file, root, "extends");
  return read_part(file, root, description);
}

bool tl_description_parse(tl_job *job, const char *path, const char *text, size_t size_bytes,
                          tl_description *description) {
  static pthread_once_t initialized = PTHREAD_ONCE_INIT;
  pthread_once(&initialized, xmlInitParser);
  if (!size_bytes || size_bytes > LARGEST_FILE_BYTES)
    return TL_FAIL(job, (tl_location){path, 1, 1}, "this file is %s",
                   size_bytes ? "too large to be a hardware description"
                              : "empty; a description is a <hardware> element");
  xml_file file = {job, path, text, size_bytes};
  xmlDoc *document = parse_document(&file);
  // Our own checks come before the schema's because they can say what would work.
  bool ok = document && !file.failed
                ? read_root(&file, xmlDocGetRootElement(document), description) &&
                      validate(&file, document)
                : TL_FAIL(job, (tl_location){path, 1, 1}, "this is not XML");
  xmlFreeDoc(document);
  return ok;
}
