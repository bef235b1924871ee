#include "frontend/source_limits.h"

#include "frontend/source_lexer.h"
#include "support/integer.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 256, MAX_OPERATORS = 1000, MAX_ALIAS_TOKENS = 1 << 24 };
enum { MAX_WORD_LENGTH = 1000, MAX_INTEGER_BITS = 1024, MAX_RESULTS = 1 << 16 };

// What an alias stands for once those it uses are written out.
typedef struct {
  tl_token name;
  int64_t depth, tokens;
  bool is_location; // those are never written out
} alias;

typedef struct {
  tl_lexer lexer;
  char open[MAX_DEPTH + 1];
  int depth, operators;
  int body_depth;       // of the outermost dialect's attribute or type that is open, or 0
  int64_t added_tokens; // by writing out the aliases that operations use
  void *aliases;        // a search tree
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
  if (!s->body_depth && *token.start == '<' && s->lexer.previous.kind == TL_TOKEN_ALIAS)
    s->body_depth = s->depth + 1;
  bool compares =
      *token.start == '<' && !s->body_depth && tl_token_is(tl_lexer_peek(&s->lexer), "=");
  if (tl_token_opens(token) && !compares)
    s->open[s->depth++] = *token.start;
  else if (tl_token_closes(token) && s->depth &&
           (*token.start != '>' || s->open[s->depth - 1] == '<'))
    s->depth--;
  if (s->depth < s->body_depth)
    s->body_depth = 0;
}

// MLIR finds where a dialect's attribute or type ends by its brackets, even those in comments.
static bool follows_misread_comment(const scan *s, tl_token token) {
  const char *gap = s->lexer.previous.end;
  return s->body_depth && gap + strcspn(gap, "<>()[]{}\"") < token.start;
}

// The 32 of `i32`, `ui32` or `4xi32`; otherwise 0.
static int64_t integer_bits(tl_token word) {
  const char *digits = word.end;
  while (digits > word.start && isdigit((unsigned char)digits[-1]))
    digits--;
  bool is_type = digits > word.start && digits < word.end && digits[-1] == 'i' &&
                 (digits - 1 == word.start || strchr("xsu", digits[-2]));
  return is_type ? strtoll(digits, NULL, 10) : 0;
}

// The 2 of `%x#2` or `%x #2`; otherwise 0.
static int64_t result_number(const scan *s, tl_token token) {
  bool can_have_one = token.kind == TL_TOKEN_VALUE ||
                      (token.kind == TL_TOKEN_ALIAS && s->lexer.previous.kind == TL_TOKEN_VALUE);
  const char *mark = can_have_one ? memchr(token.start, '#', token.end - token.start) : NULL;
  return mark ? strtoll(mark + 1, NULL, 10) : 0;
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
    s->defined->is_location |= !s->depth && tl_token_is(token, "loc");
  } else if (!used.is_location) {
    s->added_tokens += used.tokens - 1;
  }
  return s->depth + used.depth;
}

#define REFUSE(s, token, ...)                                                                      \
  TL_FAIL((s)->lexer.job, tl_token_location(&(s)->lexer, token), __VA_ARGS__)

// A few bytes of each of these would cost MLIR gigabytes or minutes, or crash it.
static bool check_spelling(const scan *s, tl_token token) {
  if (token.kind == TL_TOKEN_WORD && token.end - token.start > MAX_WORD_LENGTH)
    return REFUSE(s, token, "this number or shape has more than %d characters", MAX_WORD_LENGTH);
  if (token.kind == TL_TOKEN_WORD && integer_bits(token) > MAX_INTEGER_BITS)
    return REFUSE(s, token, "this integer type has more than %d bits", MAX_INTEGER_BITS);
  if (result_number(s, token) >= MAX_RESULTS)
    return REFUSE(s, token, "no operation may have more than %d results", MAX_RESULTS);
  if (tl_token_is(s->lexer.previous, "array") && tl_token_is(token, "<") &&
      tl_token_is(tl_lexer_peek(&s->lexer), "index"))
    return REFUSE(s, token, "an array's elements need a width; write array<i64: ...>");
  return !follows_misread_comment(s, token) ||
         REFUSE(s, s->lexer.previous,
                "within a dialect's attribute or type, a comment may hold no brackets or quotes");
}

static bool check_growth(scan *s, tl_token token) {
  follow_brackets(s, token);
  count_operators(s, token);
  if (follow_aliases(s, token) > MAX_DEPTH)
    return REFUSE(s, token, "brackets and aliases nest more than %d deep here", MAX_DEPTH);
  if (s->operators > MAX_OPERATORS)
    return REFUSE(s, token, "this expression has more than %d operators", MAX_OPERATORS);
  if (s->defined && s->defined->tokens > MAX_ALIAS_TOKENS)
    return REFUSE(s, s->defined->name, "this alias stands for more than %d tokens",
                  MAX_ALIAS_TOKENS);
  return s->added_tokens <= MAX_ALIAS_TOKENS ||
         REFUSE(s, token, "the aliases used so far stand for more than %d tokens",
                MAX_ALIAS_TOKENS);
}

bool tl_source_check_limits(tl_job *job, const char *path, const char *text) {
  scan s = {tl_lexer_start(job, path, text)};
  bool ok;
  do {
    ok = check_spelling(&s, s.lexer.token) && check_growth(&s, s.lexer.token);
    tl_lexer_advance(&s.lexer);
  } while (ok && s.lexer.previous.kind != TL_TOKEN_END); // a comment may come last
  tdestroy(s.aliases, keep_alias);
  return ok;
}
