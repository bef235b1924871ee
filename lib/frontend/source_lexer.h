// The tokens of MLIR's text, as far as preparing it needs them.
#ifndef TL_FRONTEND_SOURCE_LEXER_H
#define TL_FRONTEND_SOURCE_LEXER_H

#include "support/job.h"

typedef enum {
  TL_TOKEN_END,
  TL_TOKEN_WORD,   // an identifier or a number
  TL_TOKEN_VALUE,  // %x or %x#1
  TL_TOKEN_ALIAS,  // #x or !x, which may also be a dialect's attribute or type
  TL_TOKEN_SYMBOL, // @x
  TL_TOKEN_STRING,
  TL_TOKEN_PUNCTUATION
} tl_token_kind;

typedef struct {
  tl_token_kind kind;
  const char *start, *end;
  bool starts_line;
} tl_token;

typedef struct {
  tl_job *job;
  const char *path, *text;
  tl_token token, previous;
} tl_lexer;

tl_lexer tl_lexer_start(tl_job *job, const char *path, const char *text);
void tl_lexer_advance(tl_lexer *lexer);
tl_token tl_lexer_peek(const tl_lexer *lexer);
// Moves past the current token if it is spelt so.
bool tl_lexer_accept(tl_lexer *lexer, const char *spelling);
// Reports that `what` was expected at the current token, and returns false.
bool tl_lexer_expected(const tl_lexer *lexer, const char *what);
// Moves from an opening bracket to just past the one that closes it.
bool tl_lexer_skip_group(tl_lexer *lexer);
// The tokens from `start` up to the current one, on one line and without comments.
const char *tl_lexer_text_since(const tl_lexer *lexer, const char *start);

bool tl_token_is(tl_token token, const char *spelling);
bool tl_token_opens(tl_token token);
bool tl_token_closes(tl_token token);
const char *tl_token_text(const tl_lexer *lexer, tl_token token);
tl_location tl_token_location(const tl_lexer *lexer, tl_token token);

#endif
