// Finds Triton's operations in a text, and rewrites the ones that hold a region: its functions.
#include "frontend/signature.h"
#include "frontend/ttir_syntax.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  tl_lexer lexer;
  tl_arena *arena;
  tl_text out;
  const char *copied; // the text before this has been dealt with
  int braces;
  const char *function_end; // what closes the function being read, or NULL
  int function_braces;
} rewriter;

// The parts of a parameter list or of a result list, each separated by commas.
typedef struct {
  tl_text types, attributes, block_arguments;
  int count;
} parameter_list;

static bool starts_with(tl_token token, const char *prefix) {
  return !strncmp(token.start, prefix, strlen(prefix));
}

static bool read_group(tl_lexer *lexer, const char **text) {
  const char *start = lexer->token.start;
  if (!tl_lexer_skip_group(lexer))
    return false;
  *text = tl_lexer_text_since(lexer, start);
  return true;
}

// The quoted name in `loc("x"(...))`, else the value's own unless it is only a number.
static const char *quoted_name(rewriter *r, tl_token value, const char *location) {
  tl_lexer inner = tl_lexer_start(r->lexer.job, NULL, location);
  if (tl_lexer_accept(&inner, "(") && inner.token.kind == TL_TOKEN_STRING &&
      !tl_token_is(tl_lexer_peek(&inner), ":"))
    return tl_token_text(&inner, inner.token);
  const char *name = tl_token_text(&r->lexer, value) + 1;
  bool numbered = isdigit((unsigned char)name[starts_with(value, "%arg") ? strlen("arg") : 0]);
  return numbered ? NULL : tl_format(r->arena, "\"%s\"", name);
}

static const char *with_name(rewriter *r, const char *dictionary, const char *name) {
  if (!name || strstr(dictionary, TL_NAME_ATTRIBUTE))
    return dictionary;
  bool empty = dictionary[1 + strspn(dictionary + 1, " ")] == '}';
  return tl_format(r->arena, "{" TL_NAME_ATTRIBUTE " = %s%s%s", name, empty ? "" : ", ",
                   dictionary + 1);
}

static bool read_parameter(rewriter *r, parameter_list *list) {
  tl_lexer *lexer = &r->lexer;
  tl_token value = lexer->token;
  const char *type = "", *dictionary = "{}", *location = "", *comma = list->count++ ? ", " : "";
  if (value.kind == TL_TOKEN_VALUE) {
    tl_lexer_advance(lexer);
    if (!tl_lexer_accept(lexer, ":"))
      return tl_lexer_expected(lexer, "':' and the parameter's type");
  }
  if (!tl_ttir_read_type(lexer, &type) ||
      (tl_token_is(lexer->token, "{") && !read_group(lexer, &dictionary)) ||
      (tl_lexer_accept(lexer, "loc") && !read_group(lexer, &location)))
    return false;
  if (value.kind == TL_TOKEN_VALUE) {
    dictionary = with_name(r, dictionary, quoted_name(r, value, location));
    tl_text_print(&list->block_arguments, "%s%s: %s%s%s", comma, tl_token_text(lexer, value), type,
                  *location ? " loc" : "", location);
  }
  tl_text_print(&list->types, "%s%s", comma, type);
  tl_text_print(&list->attributes, "%s%s", comma, dictionary);
  return true;
}

static bool read_parameters(rewriter *r, parameter_list *list) {
  if (!tl_lexer_accept(&r->lexer, "("))
    return tl_lexer_expected(&r->lexer, "'(' and the function's parameters");
  while (!tl_lexer_accept(&r->lexer, ")")) {
    if (list->count && !tl_lexer_accept(&r->lexer, ","))
      return tl_lexer_expected(&r->lexer, "',' or ')'");
    if (!read_parameter(r, list))
      return false;
  }
  return true;
}

static bool read_results(rewriter *r, const char **types) {
  if (!tl_lexer_accept(&r->lexer, "->"))
    return true;
  if (!tl_token_is(r->lexer.token, "("))
    return tl_ttir_read_type(&r->lexer, types);
  parameter_list results = {{r->arena}, {r->arena}, {r->arena}};
  bool ok = read_parameters(r, &results);
  *types = tl_text_string(&results.types);
  return ok;
}

static bool rewrite_function(rewriter *r) {
  tl_lexer *lexer = &r->lexer;
  if (r->function_end)
    return tl_lexer_expected(lexer, "the '}' that ends the previous function");
  tl_lexer_advance(lexer);
  const char *visibility = "public", *results = "", *attributes = "";
  if (tl_lexer_accept(lexer, "private") || tl_lexer_accept(lexer, "public"))
    visibility = tl_token_text(lexer, lexer->previous);
  if (lexer->token.kind != TL_TOKEN_SYMBOL)
    return tl_lexer_expected(lexer, "the function's @name");
  const char *name = tl_token_text(lexer, lexer->token) + 1, *quote = *name == '"' ? "" : "\"";
  tl_lexer_advance(lexer);
  parameter_list parameters = {{r->arena}, {r->arena}, {r->arena}};
  if (!read_parameters(r, &parameters) || !read_results(r, &results) ||
      (tl_lexer_accept(lexer, "attributes") && !read_group(lexer, &attributes)))
    return false;
  tl_text_print(&r->out,
                "\"tt.func\"() <{arg_attrs = [%s], function_type = (%s) -> (%s), "
                "sym_name = %s%s%s, sym_visibility = \"%s\"}> ({",
                tl_text_string(&parameters.attributes), tl_text_string(&parameters.types), results,
                quote, name, quote, visibility);
  const char *end = tl_format(r->arena, "}) %s : () -> ()", attributes);
  if (!tl_lexer_accept(lexer, "{")) {
    tl_text_print(&r->out, "%s", end);
    return true;
  }
  if (parameters.block_arguments.length)
    tl_text_print(&r->out, " ^tt.entry(%s):", tl_text_string(&parameters.block_arguments));
  r->function_end = end;
  r->function_braces = ++r->braces;
  return true;
}

static bool close_function(rewriter *r) {
  tl_text_print(&r->out, "%s", r->function_end);
  r->function_end = NULL;
  r->braces--;
  tl_lexer_advance(&r->lexer);
  return true;
}

static bool rewrite_operation(rewriter *r) {
  return tl_ttir_rewrite_operation(&r->lexer, &r->out);
}

// Newer releases take tl.debug_barrier from their GPU dialect, with the memories that it orders.
static bool rewrite_barrier(rewriter *r) {
  tl_lexer *lexer = &r->lexer;
  do
    tl_lexer_advance(lexer);
  while (!lexer->token.starts_line && !tl_token_is(lexer->token, "loc") &&
         (lexer->token.kind == TL_TOKEN_WORD || tl_token_is(lexer->token, "|")));
  tl_text_print(&r->out, "gpu.barrier");
  return true;
}

// Older releases print tl.assume in a generic form that lacks properties MLIR has gained since.
static bool is_old_assume(tl_lexer ahead) {
  if (!tl_lexer_accept(&ahead, "\"llvm.intr.assume\"") || !tl_lexer_accept(&ahead, "("))
    return false;
  tl_lexer_advance(&ahead);
  return tl_lexer_accept(&ahead, ")") && tl_token_is(ahead.token, ":");
}

static bool rewrite_assume(rewriter *r) {
  const char *operand = "";
  tl_lexer_advance(&r->lexer);
  bool ok = read_group(&r->lexer, &operand);
  tl_text_print(&r->out, "\"llvm.intr.assume\"%s <{op_bundle_sizes = array<i32>}>", operand);
  return ok;
}

// Attributes such as tt.divisibility have names like those of operations.
static bool is_attribute_name(const tl_lexer *lexer) {
  tl_token next = tl_lexer_peek(lexer);
  if (tl_token_is(next, "=") || tl_token_is(next, ","))
    return true;
  return tl_token_is(next, "}") && !tl_token_is(lexer->token, "tt.return");
}

typedef bool rewrite(rewriter *r);

static rewrite *choose_rewrite(const rewriter *r) {
  tl_token token = r->lexer.token;
  if (tl_token_is(token, "}"))
    return r->function_end && r->braces == r->function_braces ? close_function : NULL;
  if (tl_token_is(token, "tt.func"))
    return rewrite_function;
  if (tl_token_is(token, "ttg.barrier") || tl_token_is(token, "ttg.local_barrier"))
    return rewrite_barrier;
  if (starts_with(token, "tt.") && !is_attribute_name(&r->lexer))
    return rewrite_operation;
  return is_old_assume(r->lexer) ? rewrite_assume : NULL;
}

bool tl_ttir_rewrite(tl_job *job, const char *path, const char *text, const char **generic) {
  rewriter r = {tl_lexer_start(job, path, text), job->arena, {job->arena}, text};
  while (r.lexer.token.kind != TL_TOKEN_END) {
    tl_token token = r.lexer.token;
    rewrite *chosen = choose_rewrite(&r);
    if (!chosen) {
      r.braces += tl_token_is(token, "{") - tl_token_is(token, "}");
      tl_lexer_advance(&r.lexer);
      continue;
    }
    tl_text_append(&r.out, r.copied, token.start - r.copied);
    if (!chosen(&r))
      return false;
    for (r.copied = token.start; r.copied < r.lexer.previous.end; r.copied++)
      if (*r.copied == '\n')
        tl_text_append(&r.out, "\n", 1);
  }
  if (r.out.length)
    tl_text_append(&r.out, r.copied, strlen(r.copied));
  *generic = r.out.length ? r.out.data : text;
  return true;
}
