#include "frontend/source_limits.h"

#include "frontend/source_lexer.h"
#include "support/integer.h"

#include <search.h>
#include <string.h>

enum { MAX_DEPTH = 256, MAX_OPERATORS = 1000, MAX_ALIAS_TOKENS = 1 << 24 };

// What an alias stands for once those it uses are written out.
typedef struct {
  tl_token name;
  int64_t depth, tokens;
} alias;

typedef struct {
  tl_lexer lexer;
  char open[MAX_DEPTH + 1];
  int depth, operators;
  void *aliases; // a search tree
  alias *defined;
} scan;

static int compare_aliases(const void *left, const void *right) {
  tl_token a = ((const alias *)left)->name, b = ((const alias *)right)->name;
  if (a.end - a.start != b.end - b.start)
    return a.end - a.start < b.end - b.start ? -1 : 1;
  return memcmp(a.start, b.start, a.end - a.start);
}

static void keep_alias(void *item) {
  (void)item; // the arena owns it
}

// An affine set's `<=` and `>=` are not brackets.
static void follow_brackets(scan *s, tl_token token) {
  bool compares = *token.start == '<' && tl_token_is(tl_lexer_peek(&s->lexer), "=");
  if (tl_token_opens(token) && !compares)
    s->open[s->depth++] = *token.start;
  else if (tl_token_closes(token) && s->depth &&
           (*token.start != '>' || s->open[s->depth - 1] == '<'))
    s->depth--;
}

static void count_operators(scan *s, tl_token token) {
  static const char *const operators[] = {"-", "+", "*", "floordiv", "ceildiv", "mod"};
  if (tl_token_is(token, ",") || tl_token_is(token, ":") || tl_token_is(token, "="))
    s->operators = 0;
  for (int i = 0; i < TL_LENGTH(operators); i++)
    s->operators += tl_token_is(token, operators[i]);
}

// Returns the depth that the token reaches. A definition runs to the next one, or to the first
// sign of an operation.
static int64_t follow_aliases(scan *s, tl_token token) {
  alias used = {token, 0, 1};
  if (token.kind == TL_TOKEN_ALIAS && !s->depth && tl_token_is(tl_lexer_peek(&s->lexer), "=")) {
    s->defined = TL_NEW(s->lexer.job->arena, alias);
    s->defined->name = token;
    tsearch(s->defined, &s->aliases, compare_aliases);
  } else if (token.kind == TL_TOKEN_ALIAS) {
    alias **found = tfind(&used, &s->aliases, compare_aliases);
    used = found ? **found : used;
  } else if (token.kind == TL_TOKEN_VALUE || (!s->depth && tl_token_is(token, "module"))) {
    s->defined = NULL;
  }
  if (s->defined) {
    s->defined->depth = tl_max(s->defined->depth, s->depth + used.depth);
    s->defined->tokens += used.tokens;
  }
  return s->depth + used.depth;
}

static bool check_token(scan *s, tl_token token) {
  tl_job *job = s->lexer.job;
  if (tl_token_is(s->lexer.previous, "array") && tl_token_is(token, "<") &&
      tl_token_is(tl_lexer_peek(&s->lexer), "index")) // this crashes MLIR 22's parser
    return TL_FAIL(job, tl_token_location(&s->lexer, token),
                   "an array's elements need a width; write array<i64: ...>");
  follow_brackets(s, token);
  count_operators(s, token);
  if (follow_aliases(s, token) > MAX_DEPTH)
    return TL_FAIL(job, tl_token_location(&s->lexer, token),
                   "brackets and aliases nest more than %d deep here", MAX_DEPTH);
  if (s->operators > MAX_OPERATORS)
    return TL_FAIL(job, tl_token_location(&s->lexer, token),
                   "this expression has more than %d operators", MAX_OPERATORS);
  if (s->defined && s->defined->tokens > MAX_ALIAS_TOKENS)
    return TL_FAIL(job, tl_token_location(&s->lexer, s->defined->name),
                   "this alias stands for more than %d tokens", MAX_ALIAS_TOKENS);
  return true;
}

bool tl_source_check_limits(tl_job *job, const char *path, const char *text) {
  scan s = {tl_lexer_start(job, path, text)};
  bool ok = true;
  for (; ok && s.lexer.token.kind != TL_TOKEN_END; tl_lexer_advance(&s.lexer))
    ok = check_token(&s, s.lexer.token);
  tdestroy(s.aliases, keep_alias);
  return ok;
}
