#include "frontend/stablehlo/syntax.h"

#include "frontend/source_lexer.h"
#include "frontend/stablehlo/operation.h"
#include "support/text.h"

#include <string.h>

typedef TL_LIST(const char *) words;

// A region that is being copied: what its closing brace becomes, and the next region's keyword.
typedef struct {
  int braces;
  const char *end, *next_keyword, *next_start;
} open_region;

typedef struct {
  tl_lexer lexer;
  tl_arena *arena;
  tl_text out;
  int braces;
  TL_LIST(open_region) regions;
} rewriter;

typedef struct {
  const char *name;
  words operands, attributes, operand_types;
  const char *results;
} operation;

static const char *join(const rewriter *r, words list) {
  tl_text text = {r->arena};
  TL_EACH (item, list)
    tl_text_print(&text, "%s%s", item == list.items ? "" : ", ", *item);
  return tl_text_string(&text);
}

static bool is_called(const operation *op, const char *name) {
  return !strcmp(strchr(op->name, '.') + 1, name);
}

static const char *take(rewriter *r) {
  const char *text = tl_token_text(&r->lexer, r->lexer.token);
  tl_lexer_advance(&r->lexer);
  return text;
}

static bool expect(rewriter *r, const char *spelling) {
  return tl_lexer_accept(&r->lexer, spelling) ||
         tl_lexer_expected(&r->lexer, tl_format(r->arena, "'%s'", spelling));
}

// A word and the brackets after it, as in `tensor<4xf32>`, or brackets alone.
static bool read_term(rewriter *r, const char **text) {
  tl_lexer *lexer = &r->lexer;
  const char *start = lexer->token.start;
  bool is_named = lexer->token.kind == TL_TOKEN_WORD || lexer->token.kind == TL_TOKEN_ALIAS;
  if (is_named)
    tl_lexer_advance(lexer);
  else if (!tl_token_opens(lexer->token))
    return tl_lexer_expected(lexer, "a type or a value");
  bool ok = (is_named && !tl_token_is(lexer->token, "<")) || tl_lexer_skip_group(lexer);
  *text = tl_lexer_text_since(lexer, start);
  return ok;
}

static const char *read_number(rewriter *r) {
  const char *sign = tl_lexer_accept(&r->lexer, "-") ? "-" : "", *word = take(r);
  return !strcmp(word, "true")    ? "1"
         : !strcmp(word, "false") ? "0"
                                  : tl_format(r->arena, "%s%s", sign, word);
}

static void add_list(rewriter *r, operation *op, const char *name, words items) {
  TL_APPEND(
      r->arena, op->attributes,
      tl_format(r->arena, "%s = array<i64%s%s>", name, items.count ? ": " : "", join(r, items)));
}

// Nested lists are flattened.
static bool read_list(rewriter *r, operation *op, const char *name) {
  tl_lexer *lexer = &r->lexer;
  words items = {0};
  if (!expect(r, "["))
    return false;
  for (int depth = 1; depth;) {
    if (lexer->token.kind == TL_TOKEN_WORD || tl_token_is(lexer->token, "-"))
      TL_APPEND(r->arena, items, read_number(r));
    else if (tl_lexer_accept(lexer, "["))
      depth++;
    else if (!tl_lexer_accept(lexer, ",") && (depth--, !expect(r, "]")))
      return false;
  }
  add_list(r, op, name, items);
  return true;
}

static bool read_ranges(rewriter *r, operation *op) {
  static const char *const names[] = {"start_indices", "limit_indices", "strides"};
  words lists[3] = {0};
  tl_lexer_advance(&r->lexer);
  while (!tl_lexer_accept(&r->lexer, "]")) {
    if (lists->count && !expect(r, ","))
      return false;
    TL_APPEND(r->arena, lists[0], read_number(r));
    if (!expect(r, ":"))
      return false;
    TL_APPEND(r->arena, lists[1], read_number(r));
    TL_APPEND(r->arena, lists[2], tl_lexer_accept(&r->lexer, ":") ? read_number(r) : "1");
  }
  for (int i = 0; i < TL_LENGTH(names); i++)
    add_list(r, op, names[i], lists[i]);
  return true;
}

static const char *generic_name(const operation *op, const char *keyword) {
  static const struct {
    const char *operation, *keyword, *name;
  } names[] = {{"iota", "dim", "iota_dimension"},
               {"concatenate", "dim", "dimension"},
               {"broadcast_in_dim", "dims", "broadcast_dimensions"},
               {"transpose", "dims", "permutation"},
               {"reverse", "dims", "dimensions"},
               {"dynamic_slice", "sizes", "slice_sizes"},
               {"pad", "low", "edge_padding_low"},
               {"pad", "high", "edge_padding_high"},
               {"pad", "interior", "interior_padding"},
               {"dot_general", "batching_dims", "batching_dimensions"},
               {"dot_general", "contracting_dims", "contracting_dimensions"},
               {"convolution", "stride", "window_strides"},
               {"convolution", "pad", "padding"},
               {"convolution", "lhs_dilate", "lhs_dilation"},
               {"convolution", "rhs_dilate", "rhs_dilation"},
               {"convolution", "reverse", "window_reversal"}};
  for (int i = 0; i < TL_LENGTH(names); i++)
    if (is_called(op, names[i].operation) && !strcmp(keyword, names[i].keyword))
      return names[i].name;
  return keyword;
}

static bool read_convolution_roles(rewriter *r, operation *op) {
  const char *lists[3] = {0};
  if (!read_term(r, &lists[0]) || !expect(r, "x") || !read_term(r, &lists[1]) || !expect(r, "->") ||
      !read_term(r, &lists[2]))
    return false;
  TL_APPEND(r->arena, op->attributes,
            tl_format(r->arena, "dimension_numbers = #stablehlo.conv<%sx%s->%s>", lists[0],
                      lists[1], lists[2]));
  return true;
}

static bool read_keyword(rewriter *r, operation *op) {
  const char *name = generic_name(op, take(r)), *ignored;
  tl_lexer_advance(&r->lexer);
  if (!strcmp(name, "precision") || !strcmp(name, "algorithm") || !strcmp(name, "format"))
    return read_term(r, &ignored);
  if (!strcmp(name, "dim_numbers"))
    return read_convolution_roles(r, op);
  if (!strcmp(name, "window"))
    return expect(r, "{");
  if (is_called(op, "dot_general"))
    return read_list(r, op, tl_format(r->arena, "lhs_%s", name)) && expect(r, "x") &&
           read_list(r, op, tl_format(r->arena, "rhs_%s", name));
  if (tl_token_is(r->lexer.token, "["))
    return read_list(r, op, name);
  TL_APPEND(r->arena, op->attributes, tl_format(r->arena, "%s = %s", name, read_number(r)));
  return true;
}

static bool read_dictionary(rewriter *r, operation *op) {
  const char *text = "";
  if (!read_term(r, &text))
    return false;
  if (text[1 + strspn(text + 1, " ")] != '}')
    TL_APPEND(r->arena, op->attributes, tl_copy_string(r->arena, text + 1, strlen(text) - 2));
  return true;
}

// One of the operands and attributes before an operation's types.
static bool read_part(rewriter *r, operation *op) {
  tl_lexer *lexer = &r->lexer;
  tl_token token = lexer->token;
  if (token.kind == TL_TOKEN_VALUE)
    return TL_APPEND(r->arena, op->operands, take(r));
  if (token.kind == TL_TOKEN_WORD && tl_token_is(tl_lexer_peek(lexer), "="))
    return read_keyword(r, op);
  if (token.kind == TL_TOKEN_WORD && is_called(op, "compare")) {
    const char *name = op->operands.count ? "compare_type" : "comparison_direction";
    return TL_APPEND(r->arena, op->attributes, tl_format(r->arena, "%s = \"%s\"", name, take(r)));
  }
  if (tl_token_is(token, "<") && !strncmp(op->name, "sdy.", strlen("sdy.")))
    return tl_lexer_skip_group(lexer);
  if (tl_token_is(token, "["))
    return read_ranges(r, op);
  if (tl_token_is(token, "{"))
    return read_dictionary(r, op);
  bool is_filler = (token.kind == TL_TOKEN_STRING && is_called(op, "composite")) ||
                   (token.kind == TL_TOKEN_PUNCTUATION && strchr(",()", *token.start)) ||
                   (tl_token_is(token, "}") && is_called(op, "convolution"));
  if (!is_filler)
    return tl_lexer_expected(lexer, "an operand, an attribute or ':'");
  tl_lexer_advance(lexer);
  return true;
}

// A short list of types goes on with its last one, which is also the result's.
static bool read_types(rewriter *r, operation *op) {
  tl_lexer *lexer = &r->lexer;
  if (!expect(r, ":"))
    return false;
  bool is_bracketed = tl_lexer_accept(lexer, "(");
  const char *type = "";
  do
    if (!tl_token_is(lexer->token, ")") && !read_term(r, &type))
      return false;
  while (TL_APPEND(r->arena, op->operand_types, type), tl_lexer_accept(lexer, ","));
  if (is_bracketed && !expect(r, ")"))
    return false;
  op->results = is_called(op, "return") ? "()"
                : is_called(op, "while") || is_called(op, "optimization_barrier")
                    ? tl_format(r->arena, "(%s)", join(r, op->operand_types))
                    : type;
  while (op->operand_types.count < op->operands.count)
    TL_APPEND(r->arena, op->operand_types, type);
  op->operand_types.count = op->operands.count ? op->operand_types.count : 0;
  return !tl_lexer_accept(lexer, "->") || read_term(r, &op->results);
}

static const char *ending_of(const rewriter *r, const operation *op) {
  return tl_format(r->arena, " {%s} : (%s) -> %s", join(r, op->attributes),
                   join(r, op->operand_types), op->results);
}

static void print_start(rewriter *r, const operation *op) {
  tl_text_print(&r->out, "\"%s\"(%s)", op->name, join(r, op->operands));
}

static bool rewrite_plain(rewriter *r, operation *op) {
  bool has_types = !is_called(op, "return") || r->lexer.token.kind == TL_TOKEN_VALUE;
  while (has_types && !tl_token_is(r->lexer.token, ":"))
    if (!read_part(r, op))
      return false;
  if (has_types && !read_types(r, op))
    return false;
  print_start(r, op);
  tl_text_print(&r->out, "%s", ending_of(r, op));
  return true;
}

static bool rewrite_constant(rewriter *r, operation *op) {
  const char *value = "";
  if ((tl_token_is(r->lexer.token, "{") && !read_dictionary(r, op)) || !read_term(r, &value) ||
      !read_types(r, op))
    return false;
  tl_text_print(&r->out, "\"%s\"() {value = %s : %s} : () -> %s", op->name, value, op->results,
                op->results);
  return true;
}

static bool open_region_with(rewriter *r, const operation *op, const char *arguments,
                             const char *next_keyword) {
  const char *start = tl_format(r->arena, "{ ^hlo.entry(%s):", arguments);
  print_start(r, op);
  tl_text_print(&r->out, " (%s", start);
  TL_APPEND(r->arena, r->regions,
            (open_region){++r->braces, tl_format(r->arena, "})%s", ending_of(r, op)), next_keyword,
                          start});
  return expect(r, "{");
}

static bool close_region(rewriter *r) {
  open_region *region = &r->regions.items[r->regions.count - 1];
  const char *keyword = region->next_keyword;
  tl_lexer_advance(&r->lexer);
  region->next_keyword = NULL;
  if (keyword) {
    tl_text_print(&r->out, "}, %s", region->next_start);
    return expect(r, keyword) && expect(r, "{");
  }
  tl_text_print(&r->out, "%s", region->end);
  r->regions.count--;
  r->braces--;
  return true;
}

// `(%a: T loc(...), %b: T)` for each input; the block takes all the first ones, then the second.
static bool read_reducer_arguments(rewriter *r, const char **arguments) {
  words sides[2] = {0};
  while (tl_lexer_accept(&r->lexer, "("))
    for (int side = 0; side < 2; side++) {
      const char *name = take(r), *type = "", *location;
      if (!expect(r, ":") || !read_term(r, &type) ||
          (tl_lexer_accept(&r->lexer, "loc") && !read_term(r, &location)) ||
          !expect(r, side ? ")" : ","))
        return false;
      TL_APPEND(r->arena, sides[side], tl_format(r->arena, "%s: %s", name, type));
    }
  *arguments = tl_format(r->arena, "%s, %s", join(r, sides[0]), join(r, sides[1]));
  return true;
}

static bool rewrite_reduce(rewriter *r, operation *op) {
  tl_lexer *lexer = &r->lexer;
  words initial = {0};
  do {
    if (!expect(r, "("))
      return false;
    TL_APPEND(r->arena, op->operands, take(r));
    if (!expect(r, "init") || !expect(r, ":"))
      return false;
    TL_APPEND(r->arena, initial, take(r));
  } while (expect(r, ")") && tl_lexer_accept(lexer, ","));
  TL_EACH (value, initial)
    TL_APPEND(r->arena, op->operands, *value);
  const char *applied = tl_lexer_accept(lexer, "applies") ? take(r) : NULL, *arguments = "";
  if (!expect(r, "across") || !expect(r, "dimensions") || !expect(r, "=") ||
      !read_list(r, op, "dimensions") ||
      (tl_token_is(lexer->token, "{") && !read_dictionary(r, op)) || !read_types(r, op))
    return false;
  if (!applied)
    return expect(r, "reducer") && read_reducer_arguments(r, &arguments) &&
           open_region_with(r, op, arguments, NULL);
  const char *type = op->operand_types.items[op->operand_types.count - 1];
  print_start(r, op);
  tl_text_print(
      &r->out,
      " ({ ^hlo.entry(%%hlo.a: %1$s, %%hlo.b: %1$s): %%hlo.c = \"%2$s\"(%%hlo.a, %%hlo.b) "
      ": (%1$s, %1$s) -> %1$s \"stablehlo.return\"(%%hlo.c) : (%1$s) -> () })%3$s",
      type, applied, ending_of(r, op));
  return true;
}

static bool rewrite_while(rewriter *r, operation *op) {
  words arguments = {0};
  if (!expect(r, "("))
    return false;
  do {
    TL_APPEND(r->arena, arguments, take(r));
    if (!expect(r, "="))
      return false;
    TL_APPEND(r->arena, op->operands, take(r));
  } while (tl_lexer_accept(&r->lexer, ","));
  if (!expect(r, ")") || !read_types(r, op) ||
      (tl_lexer_accept(&r->lexer, "attributes") && !read_dictionary(r, op)) || !expect(r, "cond"))
    return false;
  for (int i = 0; i < arguments.count; i++)
    arguments.items[i] =
        tl_format(r->arena, "%s: %s", arguments.items[i], op->operand_types.items[i]);
  return open_region_with(r, op, join(r, arguments), "do");
}

static bool rewrite_custom_call(rewriter *r, operation *op, tl_token start) {
  const char *target = take(r);
  target += *target == '@';
  if (!tl_hlo_check_target(&(tl_job){r->arena}, target, TL_NOWHERE))
    return tl_hlo_check_target(r->lexer.job, target, tl_token_location(&r->lexer, start));
  TL_APPEND(r->arena, op->attributes, tl_format(r->arena, "call_target_name = \"%s\"", target));
  return rewrite_plain(r, op);
}

// `@name = <axes> {attributes}`, which nothing here needs.
static bool rewrite_mesh(rewriter *r, operation *op) {
  const char *axes;
  tl_lexer_advance(&r->lexer);
  if (!expect(r, "=") || !read_term(r, &axes) ||
      (tl_token_is(r->lexer.token, "{") && !read_dictionary(r, op)))
    return false;
  tl_text_print(&r->out, "\"%s\"() : () -> ()", op->name);
  return true;
}

static bool rewrite_operation(rewriter *r) {
  tl_token token = r->lexer.token;
  operation op = {take(r), .results = "()"};
  if (!strcmp(op.name, "sdy.mesh"))
    return rewrite_mesh(r, &op);
  // Finding a place means counting lines, so it waits for an error.
  if (!tl_hlo_check_name(&(tl_job){r->arena}, op.name, TL_NOWHERE))
    return tl_hlo_check_name(r->lexer.job, op.name, tl_token_location(&r->lexer, token));
  return is_called(&op, "constant")      ? rewrite_constant(r, &op)
         : is_called(&op, "reduce")      ? rewrite_reduce(r, &op)
         : is_called(&op, "custom_call") ? rewrite_custom_call(r, &op, token)
         : is_called(&op, "while")       ? rewrite_while(r, &op)
                                         : rewrite_plain(r, &op);
}

static bool starts_operation(const tl_lexer *lexer) {
  const char *start = lexer->token.start;
  return (!strncmp(start, "stablehlo.", strlen("stablehlo.")) ||
          !strncmp(start, "chlo.", strlen("chlo.")) || !strncmp(start, "sdy.", strlen("sdy."))) &&
         !tl_token_is(tl_lexer_peek(lexer), "=");
}

bool tl_hlo_rewrite(tl_job *job, const char *path, const char *text, const char **generic) {
  *generic = text;
  if (!strstr(text, "hlo."))
    return true;
  rewriter r = {tl_lexer_start(job, path, text), job->arena, {job->arena}};
  const char *copied = text;
  while (r.lexer.token.kind != TL_TOKEN_END) {
    tl_token token = r.lexer.token;
    bool closes = tl_token_is(token, "}") && r.regions.count &&
                  r.regions.items[r.regions.count - 1].braces == r.braces;
    if (!closes && !starts_operation(&r.lexer)) {
      r.braces += tl_token_is(token, "{") - tl_token_is(token, "}");
      tl_lexer_advance(&r.lexer);
      continue;
    }
    tl_text_append(&r.out, copied, token.start - copied);
    if (!(closes ? close_region(&r) : rewrite_operation(&r)) || job->status != TL_OK)
      return false;
    for (copied = token.start; copied < r.lexer.previous.end; copied++)
      if (*copied == '\n')
        tl_text_append(&r.out, "\n", 1);
  }
  tl_text_append(&r.out, copied, strlen(copied));
  *generic = tl_text_string(&r.out);
  return true;
}
