// Writes C: indented lines, names that are unique in their scope, and integer expressions.
#ifndef TL_EMIT_CODE_H
#define TL_EMIT_CODE_H

#include "support/table.h"
#include "support/text.h"

#include <stdbool.h>

// How tightly an expression binds. Those that readers misjudge are all TL_LOOSE.
typedef enum {
  TL_LOOSE,
  TL_CONJUNCTION,
  TL_COMPARISON,
  TL_SUM,
  TL_PRODUCT,
  TL_UNARY,
  TL_ATOM
} tl_precedence;

typedef struct {
  const char *text;
  tl_precedence precedence;
  bool is_literal; // an integer, which is `literal`
  int64_t literal;
} tl_c_expression;

// The state of an identifier, as a name and as the stem of others.
typedef struct {
  bool is_taken;
  int taken_count; // of the stem and its numbered forms: so many of the first are known to be taken
} tl_name_state;

typedef struct {
  tl_name_state *name, *stem;
  int earlier_count; // of the stem
  int depth;
} tl_scoped_name;

typedef struct {
  tl_arena *arena;
  tl_text text;
  int depth;
  const char *reserved; // names that the target uses, separated by spaces
  TL_LIST(tl_scoped_name) names;
  tl_table states; // by identifier
} tl_code;

// A long line is broken after a comma or an operator.
void tl_code_line(tl_code *code, const char *format, ...) __attribute__((format(printf, 2, 3)));
void tl_code_comment(tl_code *code, const char *format, ...) __attribute__((format(printf, 2, 3)));
// An empty line, unless one or an opening brace comes just before.
void tl_code_gap(tl_code *code);
// Each follows or precedes the caller's own line with a brace.
void tl_code_indent(tl_code *code);
void tl_code_outdent(tl_code *code);
void tl_code_close(tl_code *code);

// The nearest thing to `wish` in lower-case letters, digits and underscores.
const char *tl_identifier(tl_arena *arena, const char *wish);
// The nearest identifier that is free, taken until the current scope closes.
const char *tl_code_name(tl_code *code, const char *wish);

// Opens a loop from zero and gives its variable. A single trip opens nothing, and gives zero.
tl_c_expression tl_code_loop(tl_code *code, const char *wish, tl_c_expression limit, int64_t step);
void tl_code_end_loop(tl_code *code, tl_c_expression variable);

tl_c_expression tl_c_atom(const char *text);
tl_c_expression tl_c_literal(tl_arena *arena, int64_t value);
// The text, in parentheses if it binds more loosely than `needed`.
const char *tl_c_operand(tl_arena *arena, tl_c_expression expression, tl_precedence needed);
tl_c_expression tl_c_infix(tl_arena *arena, tl_c_expression left, const char *symbol,
                           tl_c_expression right, tl_precedence precedence);
// Index arithmetic, with literals folded.
tl_c_expression tl_c_sum(tl_arena *arena, tl_c_expression left, tl_c_expression right);
tl_c_expression tl_c_scale(tl_arena *arena, tl_c_expression expression, int64_t factor);
// row * pitch + column
tl_c_expression tl_c_index(tl_arena *arena, tl_c_expression row, int64_t pitch,
                           tl_c_expression column);

#endif
