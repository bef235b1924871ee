// Triton's operations share one shape of syntax: values, words and attributes, then types. A table
// says for each what its words mean, and how the types it leaves out follow from those it writes.
#include "frontend/ttir_syntax.h"

#include <ctype.h>
#include <string.h>

// Type patterns have a letter for each operand or result, which `?` makes optional and `*` repeats:
//   0-9  that written type                v  what type 0 points at     i  i32
//   w    those written before the arrow   m  a mask of v's shape       l  i64
//   W    those written after it           e  the element of type 0     b  a pointer to v's element
typedef struct {
  const char *name, *operands, *results;
  const char *positional[5]; // the attributes that bare words, strings and symbols give, in order
  const char *elided[2];     // the names that types 0 and 1 may be printed without
} operation_syntax;

#define POINTER "!tt.ptr"
#define DESCRIPTOR "!tt.tensordesc"

static const operation_syntax operations[] = {
    {"tt.addptr", "01", "0"},
    {"tt.advance", "0i*", "0", .elided = {POINTER}},
    {"tt.assert", "0", "", {"message", "file", "func", "line"}},
    {"tt.atomic_cas", "w", "W", {"sem", "scope"}},
    {"tt.atomic_rmw", "w", "W", {"atomic_rmw_op", "sem", "scope"}},
    {"tt.bitcast", "0", "1"},
    {"tt.broadcast", "0", "1"},
    {"tt.call", "w", "W", {"callee"}},
    {"tt.cat", "00", "1"},
    {"tt.clampf", "000", "0"},
    {"tt.descriptor_gather", "w", "W"},
    {"tt.descriptor_load", "0i*", "1"},
    {"tt.descriptor_reduce", "01i*", "", {"kind"}},
    {"tt.descriptor_scatter", "w", ""},
    {"tt.descriptor_store", "01i*", ""},
    {"tt.dot", "012", "2"},
    {"tt.dot_scaled", "w", "W"},
    {"tt.elementwise_inline_asm", "w", "W", {"asm_string"}},
    {"tt.expand_dims", "0", "1"},
    {"tt.extern_elementwise", "w", "W"},
    {"tt.fp_to_fp", "0", "1"},
    {"tt.gather", "w", "W"},
    {"tt.get_num_programs", "", "0", {"axis"}},
    {"tt.get_program_id", "", "0", {"axis"}},
    {"tt.histogram", "0m?", "1"},
    {"tt.int_to_ptr", "0", "1"},
    {"tt.join", "00", "1"},
    {"tt.load", "0m?v?", "v"},
    {"tt.make_range", "", "0"},
    {"tt.make_tensor_descriptor", "0i*l*", "1", .elided = {POINTER, DESCRIPTOR}},
    {"tt.make_tensor_ptr", "bl*l*i*", "0", .elided = {POINTER}},
    {"tt.map_elementwise.return", "w", ""},
    {"tt.mulhiui", "00", "0"},
    {"tt.precise_divf", "00", "0"},
    {"tt.precise_sqrt", "0", "0"},
    {"tt.print", "w", "", {"prefix"}},
    {"tt.ptr_to_int", "0", "1"},
    {"tt.reduce.return", "w", ""},
    {"tt.reinterpret_tensor_descriptor", "0", "1"},
    {"tt.reshape", "0", "1"},
    {"tt.return", "w", ""},
    {"tt.scan.return", "w", ""},
    {"tt.splat", "0", "1"},
    {"tt.split", "0", "11"},
    {"tt.store", "0vm?", ""},
    {"tt.tensormap_create", "w", ""},
    {"tt.tensormap_fenceproxy_acquire", "0", ""},
    {"tt.trans", "0", "1"},
    {"tt.unsplat", "0", "e"},
};

static const struct {
  const char *keyword, *attribute;
  int first;
  const char *cases[10];
} enumerations[] = {
    {"axis", "axis", 0, {"x", "y", "z"}},
    {"cacheModifier", "cache", 1, {"none", "ca", "cg", "wb", "cs", "wt", "cv"}},
    {"evictionPolicy", "evict", 1, {"evict_normal", "evict_first", "evict_last"}},
    {"inputPrecision", "inputPrecision", 0, {"tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"}},
    {"rounding", "rounding", 0, {"rtz", "rtne"}},
    {"propagateNan", "propagateNan", 0, {"none", "all"}},
    {"sem", "sem", 1, {"relaxed", "acquire", "release", "acq_rel"}},
    {"scope", "scope", 1, {"gpu", "cta", "sys"}},
    {"atomic_rmw_op",
     "atomic_rmw_op",
     1,
     {"and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"}},
    {"kind", "kind", 1, {"add", "min", "max", "inc", "dec", "and", "or", "xor"}},
    {"lhs", "a_elem_type", 0, {"e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "bf16", "fp16"}},
    {"rhs", "b_elem_type", 0, {"e4m3", "e5m2", "e2m3", "e3m2", "e2m1", "bf16", "fp16"}},
};

typedef TL_LIST(const char *) strings;

typedef struct {
  tl_lexer *lexer;
  tl_arena *arena;
  tl_token name;
  const operation_syntax *syntax;
  strings values, properties, attributes, types;
  int positionals;
  int before_arrow; // how many of the types
  int before_star;
} statement;

static bool is_named(const statement *s, const char *name) {
  return !strcmp(s->syntax->name, name);
}

// Older releases call some operations experimental.
static const operation_syntax *find_syntax(const char *name) {
  static const char prefix[] = "tt.experimental_";
  name += strncmp(name, prefix, strlen(prefix)) ? strlen("tt.") : strlen(prefix);
  for (int i = 0; i < TL_LENGTH(operations); i++)
    if (!strcmp(operations[i].name + strlen("tt."), name))
      return &operations[i];
  return NULL;
}

static bool read_enumeration(statement *s, const char *keyword) {
  for (int i = 0; i < TL_LENGTH(enumerations); i++) {
    if (strcmp(enumerations[i].keyword, keyword) != 0)
      continue;
    const char *const *cases = enumerations[i].cases;
    int count = 0;
    while (count < TL_LENGTH(enumerations[i].cases) && cases[count])
      count++;
    int found = tl_find_name(cases, count, tl_token_text(s->lexer, s->lexer->token));
    if (found < 0)
      return tl_lexer_expected(s->lexer, tl_join_names(s->arena, cases, count));
    int value = !strcmp(cases[found], "all") ? 0xffff : enumerations[i].first + found;
    TL_APPEND(s->arena, s->properties,
              tl_format(s->arena, "%s = %d : i32", enumerations[i].attribute, value));
    tl_lexer_advance(s->lexer);
    return true;
  }
  return TL_FAIL(s->lexer->job, tl_token_location(s->lexer, s->lexer->token),
                 "%s has no enumeration called '%s'", s->syntax->name, keyword);
}

// Names with a dialect's prefix are discardable attributes; the others are the operation's own.
static bool read_dictionary(statement *s) {
  tl_lexer *lexer = s->lexer;
  tl_lexer_advance(lexer);
  while (!tl_lexer_accept(lexer, "}")) {
    tl_token key = lexer->token;
    while (!tl_token_is(lexer->token, ",") && !tl_token_is(lexer->token, "}"))
      if (!tl_lexer_skip_group(lexer))
        return false;
    strings *list = memchr(key.start, '.', key.end - key.start) ? &s->attributes : &s->properties;
    TL_APPEND(s->arena, *list, tl_lexer_text_since(lexer, key.start));
    tl_lexer_accept(lexer, ",");
  }
  return true;
}

static bool read_word(statement *s) {
  tl_lexer *lexer = s->lexer;
  const char *word = tl_token_text(lexer, lexer->token);
  if (tl_token_is(tl_lexer_peek(lexer), "=")) {
    tl_lexer_advance(lexer);
    tl_lexer_advance(lexer);
    return read_enumeration(s, word);
  }
  if (!strcmp(word, "allow_reorder") || !strcmp(word, "efficient_layout")) {
    TL_APPEND(s->arena, s->properties, word);
  } else if (strcmp(word, "scale") != 0) {
    const char *attribute = s->syntax->positional[s->positionals++];
    if (!attribute)
      return tl_lexer_expected(lexer, tl_format(s->arena, "the types of %s", s->syntax->name));
    if (isalpha((unsigned char)*word))
      return read_enumeration(s, attribute);
    TL_APPEND(s->arena, s->properties, tl_format(s->arena, "%s = %s", attribute, word));
  }
  tl_lexer_advance(lexer);
  return true;
}

// An operation without types ends with its line, its block or its location.
static bool head_ends(const statement *s) {
  tl_token token = s->lexer->token;
  bool may_lack_types = !strcmp(s->syntax->operands, "w") && !*s->syntax->results;
  return token.kind == TL_TOKEN_END || tl_token_is(token, ":") || tl_token_is(token, "->") ||
         tl_token_is(token, "loc") || tl_token_is(token, "}") || tl_token_is(token, "^") ||
         (token.starts_line && may_lack_types && !s->values.count);
}

static bool read_head(statement *s) {
  tl_lexer *lexer = s->lexer;
  while (!head_ends(s)) {
    tl_token token = lexer->token;
    bool ok = true;
    if (token.kind == TL_TOKEN_VALUE) {
      TL_APPEND(s->arena, s->values, tl_token_text(lexer, token));
      tl_lexer_advance(lexer);
    } else if (tl_token_is(token, "{")) {
      ok = read_dictionary(s);
    } else if (token.kind != TL_TOKEN_PUNCTUATION) {
      ok = read_word(s);
    } else if (strchr(",[]()", *token.start)) {
      tl_lexer_advance(lexer);
    } else {
      ok = tl_lexer_expected(lexer, tl_format(s->arena, "the types of %s", s->syntax->name));
    }
    if (!ok)
      return false;
    // tt.print has a colon before its values too.
    if (tl_token_is(lexer->token, ":") && !s->values.count && is_named(s, "tt.print"))
      tl_lexer_advance(lexer);
  }
  return true;
}

bool tl_ttir_read_type(tl_lexer *lexer, const char **type) {
  const char *start = lexer->token.start;
  if (lexer->token.kind == TL_TOKEN_WORD || lexer->token.kind == TL_TOKEN_ALIAS)
    tl_lexer_advance(lexer);
  else if (!tl_token_is(lexer->token, "<"))
    return tl_lexer_expected(lexer, "a type");
  if (tl_token_is(lexer->token, "<") && !tl_lexer_skip_group(lexer))
    return false;
  *type = tl_lexer_text_since(lexer, start);
  return true;
}

static bool read_type_list(statement *s) {
  tl_lexer *lexer = s->lexer;
  bool enclosed = tl_lexer_accept(lexer, "(");
  if (enclosed && tl_lexer_accept(lexer, ")"))
    return true;
  do {
    const char *type = "";
    if (!tl_ttir_read_type(lexer, &type))
      return false;
    const char *elided = s->types.count < 2 ? s->syntax->elided[s->types.count] : NULL;
    TL_APPEND(s->arena, s->types,
              *type == '<' && elided ? tl_format(s->arena, "%s%s", elided, type) : type);
    if (tl_token_is(lexer->token, "*"))
      s->before_star = s->types.count;
  } while (tl_lexer_accept(lexer, ",") || tl_lexer_accept(lexer, "*"));
  return !enclosed || tl_lexer_accept(lexer, ")") || tl_lexer_expected(lexer, "')'");
}

static bool read_types(statement *s) {
  if (tl_lexer_accept(s->lexer, ":") && !read_type_list(s))
    return false;
  s->before_arrow = s->types.count;
  return !(tl_lexer_accept(s->lexer, "->") || tl_lexer_accept(s->lexer, "to")) || read_type_list(s);
}

// The length of "tensor<4x8x" in "tensor<4x8xf32>"; 0 for a scalar.
static int shape_length(const char *type) {
  static const char prefix[] = "tensor<";
  if (strncmp(type, prefix, strlen(prefix)) != 0)
    return 0;
  return (int)(strlen(prefix) + strspn(type + strlen(prefix), "0123456789x "));
}

// The first parameter of a type, which starts at `start`.
static const char *first_parameter(tl_arena *arena, const char *start) {
  const char *end = start;
  for (int depth = 0; *end && (depth || !strchr(",>", *end)); end++)
    depth += (*end == '<') - (*end == '>');
  return tl_copy_string(arena, start, end - start);
}

static const char *element_of(tl_arena *arena, const char *type) {
  return shape_length(type) ? first_parameter(arena, type + shape_length(type)) : type;
}

static const char *with_element(tl_arena *arena, const char *type, const char *element) {
  int length = shape_length(type);
  return length ? tl_format(arena, "%.*s%s>", length, type, element) : element;
}

// Other types than pointers stand for themselves.
static const char *pointee_of(tl_arena *arena, const char *type) {
  static const char prefix[] = POINTER "<";
  const char *element = element_of(arena, type);
  if (strncmp(element, prefix, strlen(prefix)) != 0)
    return type;
  return with_element(arena, type, first_parameter(arena, element + strlen(prefix)));
}

// A block pointer's base keeps its address space.
static const char *base_of(tl_arena *arena, const char *block_pointer) {
  const char *block = pointee_of(arena, block_pointer), *within = strstr(block_pointer, block);
  return tl_format(arena, POINTER "<%s%s", element_of(arena, block),
                   within ? within + strlen(block) : ">");
}

static const char *type_for_letter(const statement *s, char letter) {
  int written = isdigit((unsigned char)letter) ? letter - '0' : 0;
  if (!s->types.items || written >= s->types.count)
    return NULL;
  const char *type = s->types.items[written];
  switch (letter) {
  case 'i': return "i32";
  case 'l': return "i64";
  case 'v': return pointee_of(s->arena, type);
  case 'm': return with_element(s->arena, pointee_of(s->arena, type), "i1");
  case 'e': return element_of(s->arena, type);
  case 'b': return base_of(s->arena, type);
  default: return type;
  }
}

static bool expand_pattern(const statement *s, const char *pattern, strings *types) {
  if (*pattern == 'w' || *pattern == 'W') {
    for (int i = 0; i < s->types.count; i++)
      if ((i < s->before_arrow) == (*pattern == 'w'))
        TL_APPEND(s->arena, *types, s->types.items[i]);
    return true;
  }
  int stars = 0;
  for (const char *at = pattern; *at; at++)
    stars += *at == '*';
  int repeats = stars ? (s->values.count - ((int)strlen(pattern) - 2 * stars)) / stars : 0;
  for (const char *at = pattern; *at; at += at[1] == '*' || at[1] == '?' ? 2 : 1) {
    const char *type = type_for_letter(s, *at);
    if (!type)
      return tl_lexer_expected(s->lexer, tl_format(s->arena, "a type of %s", s->syntax->name));
    int count = at[1] == '*' ? repeats : at[1] == '?' ? types->count < s->values.count : 1;
    for (int i = 0; i < count; i++)
      TL_APPEND(s->arena, *types, type);
  }
  return true;
}

static void move_item(strings *list, int from, int to) {
  if (from < 0 || from >= list->count || to >= list->count)
    return; // too few operands, which the verifier reports
  const char *item = list->items[from];
  for (int step = from < to ? 1 : -1; from != to; from += step)
    list->items[from] = list->items[from + step];
  list->items[to] = item;
}

static void add_segment_sizes(statement *s, const char *always, bool first, bool second) {
  TL_APPEND(
      s->arena, s->properties,
      tl_format(s->arena, "operandSegmentSizes = array<i32: %s, %d, %d>", always, first, second));
}

// Written as `a scale, b scale, c`, and stored as `a, b, c, scale, scale`.
static void order_scaled_dot(statement *s, strings *operands) {
  int count = operands->count;
  bool a_scaled = s->before_star == 2, b_scaled = count - s->before_star == 3;
  const bool scaled[] = {a_scaled, b_scaled};
  for (int side = 0; side < 2; side++)
    if (scaled[side]) {
      move_item(&s->values, side + 1, count - 1);
      move_item(operands, side + 1, count - 1);
    }
  add_segment_sizes(s, "1, 1, 1", a_scaled, b_scaled);
}

static void print_list(tl_text *out, const char *before, const strings *list, const char *after) {
  tl_text_print(out, "%s", before);
  for (int i = 0; i < list->count; i++)
    tl_text_print(out, "%s%s", i ? ", " : "", list->items[i]);
  tl_text_print(out, "%s", after);
}

static bool print_statement(statement *s, tl_text *out) {
  strings operands = {0}, results = {0};
  if (!expand_pattern(s, s->syntax->operands, &operands) ||
      !expand_pattern(s, s->syntax->results, &results))
    return false;
  if (is_named(s, "tt.dot_scaled") && results.count)
    TL_APPEND(s->arena, operands, results.items[0]);
  if (operands.count != s->values.count)
    return TL_FAIL(s->lexer->job, tl_token_location(s->lexer, s->name),
                   "%s has %d operands here, but its form and types call for %d", s->syntax->name,
                   s->values.count, operands.count);
  if (is_named(s, "tt.dot_scaled"))
    order_scaled_dot(s, &operands);
  if (is_named(s, "tt.load"))
    add_segment_sizes(s, "1", operands.count > 1, operands.count > 2);
  if (is_named(s, "tt.descriptor_store") || is_named(s, "tt.descriptor_reduce"))
    move_item(&s->values, s->values.count - 1, 1); // the tensor is written after the indices
  tl_text_print(out, "\"%s\"", s->syntax->name);
  print_list(out, "(", &s->values, ")");
  if (s->properties.count)
    print_list(out, " <{", &s->properties, "}>");
  if (s->attributes.count)
    print_list(out, " {", &s->attributes, "}");
  print_list(out, " : (", &operands, ")");
  print_list(out, " -> (", &results, ")");
  return true;
}

bool tl_ttir_rewrite_operation(tl_lexer *lexer, tl_text *out) {
  const char *name = tl_token_text(lexer, lexer->token);
  statement s = {lexer, lexer->job->arena, lexer->token, find_syntax(name)};
  if (!s.syntax)
    return TL_FAIL(lexer->job, tl_token_location(lexer, s.name),
                   "'%.60s' is not an operation of Triton IR that is known in this form", name);
  tl_lexer_advance(lexer);
  return read_head(&s) && read_types(&s) && print_statement(&s, out);
}
