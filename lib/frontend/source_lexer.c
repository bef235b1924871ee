#include "frontend/source_lexer.h"

#include "support/encoding.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

static const char *skip_name(const char *at, const char *also) {
  while (*at && (isalnum((unsigned char)*at) || strchr("_$.", *at) || strchr(also, *at)))
    at++;
  return at;
}

static const char *skip_string(const char *at) {
  for (at++; *at && *at != '"' && *at != '\n'; at++)
    if (*at == '\\' && at[1])
      at++;
  return at + (*at == '"');
}

static tl_token token_at(const char *at) {
  bool starts_line = false;
  while (isspace((unsigned char)*at) || (at[0] == '/' && at[1] == '/')) {
    starts_line |= *at == '\n';
    at += *at == '/' ? strcspn(at, "\n") : 1;
  }
  switch (*at) {
  case '\0': return (tl_token){TL_TOKEN_END, at, at, starts_line};
  case '"': return (tl_token){TL_TOKEN_STRING, at, skip_string(at), starts_line};
  case '%': return (tl_token){TL_TOKEN_VALUE, at, skip_name(at + 1, "-#"), starts_line};
  case '#':
  case '!': return (tl_token){TL_TOKEN_ALIAS, at, skip_name(at + 1, "-"), starts_line};
  case '@':
    return (tl_token){TL_TOKEN_SYMBOL, at,
                      at[1] == '"' ? skip_string(at + 1) : skip_name(at + 1, ""), starts_line};
  default: break;
  }
  const char *end = skip_name(at, "");
  if (end > at)
    return (tl_token){TL_TOKEN_WORD, at, end, starts_line};
  return (tl_token){TL_TOKEN_PUNCTUATION, at, at + (strncmp(at, "->", 2) ? 1 : 2), starts_line};
}

tl_lexer tl_lexer_start(tl_job *job, const char *path, const char *text) {
  return (tl_lexer){job, path, text, token_at(text), {TL_TOKEN_END, text, text}};
}

tl_token tl_lexer_peek(const tl_lexer *lexer) {
  return token_at(lexer->token.end);
}

void tl_lexer_advance(tl_lexer *lexer) {
  lexer->previous = lexer->token;
  lexer->token = tl_lexer_peek(lexer);
}

bool tl_lexer_accept(tl_lexer *lexer, const char *spelling) {
  if (!tl_token_is(lexer->token, spelling))
    return false;
  tl_lexer_advance(lexer);
  return true;
}

bool tl_lexer_expected(const tl_lexer *lexer, const char *what) {
  tl_location location = tl_token_location(lexer, lexer->token);
  if (lexer->token.kind == TL_TOKEN_END)
    return TL_FAIL(lexer->job, location, "expected %s, but the file ends here", what);
  return TL_FAIL(lexer->job, location, "expected %s, not '%.40s'", what,
                 tl_token_text(lexer, lexer->token));
}

bool tl_lexer_skip_group(tl_lexer *lexer) {
  tl_token opening = lexer->token;
  int depth = 0;
  do {
    if (lexer->token.kind == TL_TOKEN_END)
      return TL_FAIL(lexer->job, tl_token_location(lexer, opening), "this '%c' is never closed",
                     *opening.start);
    depth += tl_token_opens(lexer->token) - tl_token_closes(lexer->token);
    tl_lexer_advance(lexer);
  } while (depth > 0);
  return true;
}

const char *tl_lexer_text_since(const tl_lexer *lexer, const char *start) {
  tl_text text = {lexer->job->arena};
  for (tl_token token = token_at(start); token.start < lexer->token.start;
       token = token_at(start)) {
    if (token.start > start && text.length)
      tl_text_append(&text, " ", 1);
    tl_text_append(&text, token.start, token.end - token.start);
    start = token.end;
  }
  return tl_text_string(&text);
}

bool tl_token_is(tl_token token, const char *spelling) {
  size_t length = token.end - token.start;
  return strlen(spelling) == length && !memcmp(token.start, spelling, length);
}

bool tl_token_opens(tl_token token) {
  return token.kind == TL_TOKEN_PUNCTUATION && strchr("([{<", *token.start);
}

bool tl_token_closes(tl_token token) {
  return token.kind == TL_TOKEN_PUNCTUATION && strchr(")]}>", *token.start);
}

const char *tl_token_text(const tl_lexer *lexer, tl_token token) {
  return tl_copy_string(lexer->job->arena, token.start, token.end - token.start);
}

tl_location tl_token_location(const tl_lexer *lexer, tl_token token) {
  return tl_locate_in_text(lexer->path, lexer->text, token.start);
}
