#include "emit/code.h"

#include "support/integer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { LINE_COLUMNS = 100, INDENT_COLUMNS = 2, CONTINUATION_COLUMNS = 4, LONGEST_NAME = 64 };

// Kernels are compiled both as C and as C++.
static const char keywords[] =
    "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char char8_t "
    "char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval "
    "constexpr constinit continue decltype default delete do double dynamic_cast else enum errno "
    "explicit export extern false float for friend goto if inline int int32_t int64_t linux long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast stderr stdin stdout struct switch template this thread_local throw true try "
    "typedef typeid typename typeof uint32_t uint64_t union unix unsigned using virtual void "
    "volatile wchar_t while xor xor_eq";

// The space at which to break a line that is longer than `room`: the least nested one after a
// comma or an operator, and of those the last, but never in a string or a comment. Zero if there is
// none.
static int break_position(const char *text, int room) {
  int best = 0, best_nesting = 0, nesting = 0;
  bool is_quoted = *text == '"';
  for (int i = 1; i <= room && (is_quoted || strncmp(text + i - 1, "//", 2) != 0); i++) {
    is_quoted ^= text[i] == '"';
    if (is_quoted)
      continue;
    nesting += (text[i] == '(') - (text[i] == ')');
    if (text[i] != ' ' || !strchr(",;+-*&|?:", text[i - 1]))
      continue;
    int rank = 2 * nesting + !strchr(",;", text[i - 1]);
    if (!best || rank <= best_nesting || best < room / 3) {
      best = i;
      best_nesting = rank;
    }
  }
  return best;
}

void tl_code_line(tl_code *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *rest = tl_format_list(code->arena, format, arguments);
  va_end(arguments);
  int indent = INDENT_COLUMNS * code->depth;
  for (int margin = indent;; margin = indent + CONTINUATION_COLUMNS) {
    int room = LINE_COLUMNS - margin;
    int cut = (int)strlen(rest) > room ? break_position(rest, room) : 0;
    tl_text_print(&code->text, "%*s%.*s\n", margin, "", cut ? cut : (int)strlen(rest), rest);
    if (!cut)
      return;
    rest += cut + 1;
  }
}

void tl_code_comment(tl_code *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *rest = tl_format_list(code->arena, format, arguments);
  va_end(arguments);
  // Nothing may end the comment early or, like a backslash or its trigraph, carry it on.
  for (char *c = rest; *c; c++)
    if (!isprint((unsigned char)*c) || *c == '\\' || (*c == '?' && c[1] == '?'))
      *c = ' ';
  int indent = INDENT_COLUMNS * code->depth;
  int room = (int)tl_max(LINE_COLUMNS - indent - 3, LINE_COLUMNS / 2);
  while (*rest) {
    int length = (int)strlen(rest);
    const char *space = length > room ? memrchr(rest, ' ', room + 1) : NULL;
    if (space)
      length = (int)(space - rest);
    tl_text_print(&code->text, "%*s// %.*s\n", indent, "", length, rest);
    rest += length + (space != NULL);
  }
}

void tl_code_gap(tl_code *code) {
  if (code->text.length > 1 && !strchr("{\n", code->text.data[code->text.length - 2]))
    tl_text_append(&code->text, "\n", 1);
}

void tl_code_indent(tl_code *code) {
  code->depth++;
}

void tl_code_outdent(tl_code *code) {
  code->depth--;
  while (code->names.count && code->names.items[code->names.count - 1].depth > code->depth) {
    const tl_scoped_name *ended = &code->names.items[--code->names.count];
    ended->name->is_taken = false;
    ended->stem->taken_count = ended->earlier_count;
  }
}

void tl_code_close(tl_code *code) {
  tl_code_outdent(code);
  tl_code_line(code, "}");
}

const char *tl_identifier(tl_arena *arena, const char *wish) {
  char name[LONGEST_NAME];
  int length = 0;
  for (const unsigned char *c = (const unsigned char *)wish; *c && length < LONGEST_NAME; c++)
    if (isalnum(*c) && isascii(*c))
      name[length++] = (char)tolower(*c);
    else if (length && name[length - 1] != '_')
      name[length++] = '_';
  // The helpers own every name that starts with tl_.
  bool is_usable = length && !isdigit(name[0]) && (length < 3 || memcmp(name, "tl_", 3) != 0);
  return tl_format(arena, "%s%.*s", is_usable ? "" : "v", length, name);
}

static bool has_word(const char *words, const char *word) {
  size_t length = strlen(word);
  for (const char *at = words; at && (at = strstr(at, word)); at += length)
    if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
      return true;
  return false;
}

static tl_name_state *state_of(tl_code *code, const char *name) {
  code->states.arena = code->arena;
  void **slot = tl_table_slot(&code->states, name, strlen(name));
  if (!*slot)
    *slot = TL_NEW(code->arena, tl_name_state);
  return *slot;
}

const char *tl_code_name(tl_code *code, const char *wish) {
  const char *stem = tl_identifier(code->arena, wish), *name;
  const char *joint = isdigit(stem[strlen(stem) - 1]) ? "_" : "";
  tl_scoped_name taken = {.stem = state_of(code, stem), .depth = code->depth};
  taken.earlier_count = taken.stem->taken_count;
  do {
    int number = ++taken.stem->taken_count;
    name = number == 1 ? stem : tl_format(code->arena, "%s%s%d", stem, joint, number);
    taken.name = state_of(code, name);
  } while (taken.name->is_taken || has_word(keywords, name) || has_word(code->reserved, name));
  taken.name->is_taken = true;
  TL_APPEND(code->arena, code->names, taken);
  return name;
}

tl_c_expression tl_code_loop(tl_code *code, const char *wish, tl_c_expression limit, int64_t step) {
  if (limit.is_literal && limit.literal > 0 && limit.literal <= step)
    return tl_c_literal(code->arena, 0);
  code->depth++; // the variable belongs to the loop's own scope
  const char *name = tl_code_name(code, wish);
  code->depth--;
  tl_code_line(code, "for (int32_t %s = 0; %s < %s; %s%s) {", name, name,
               tl_c_operand(code->arena, limit, TL_SUM), name,
               step == 1 ? "++" : tl_format(code->arena, " += %" PRId64, step));
  tl_code_indent(code);
  return tl_c_atom(name);
}

void tl_code_end_loop(tl_code *code, tl_c_expression variable) {
  if (!variable.is_literal)
    tl_code_close(code);
}

tl_c_expression tl_c_atom(const char *text) {
  return (tl_c_expression){text, TL_ATOM};
}

tl_c_expression tl_c_literal(tl_arena *arena, int64_t value) {
  return (tl_c_expression){tl_format(arena, "%" PRId64, value), value < 0 ? TL_UNARY : TL_ATOM,
                           true, value};
}

const char *tl_c_operand(tl_arena *arena, tl_c_expression expression, tl_precedence needed) {
  return expression.precedence < needed ? tl_format(arena, "(%s)", expression.text)
                                        : expression.text;
}

tl_c_expression tl_c_infix(tl_arena *arena, tl_c_expression left, const char *symbol,
                           tl_c_expression right, tl_precedence precedence) {
  tl_precedence left_needs = precedence, right_needs = precedence + 1;
  if (precedence == TL_LOOSE)
    left_needs = right_needs = strcmp(symbol, "||") ? TL_UNARY : TL_COMPARISON;
  else if (precedence == TL_COMPARISON)
    left_needs = TL_SUM;
  return (tl_c_expression){tl_format(arena, "%s %s %s", tl_c_operand(arena, left, left_needs),
                                     symbol, tl_c_operand(arena, right, right_needs)),
                           precedence};
}

tl_c_expression tl_c_sum(tl_arena *arena, tl_c_expression left, tl_c_expression right) {
  if (left.is_literal && right.is_literal)
    return tl_c_literal(arena, tl_add(left.literal, right.literal));
  if (left.is_literal && !left.literal)
    return right;
  if (right.is_literal && !right.literal)
    return left;
  if (right.precedence == TL_SUM) // indices are small, so their sums associate
    right.precedence = TL_PRODUCT;
  return tl_c_infix(arena, left, "+", right, TL_SUM);
}

tl_c_expression tl_c_scale(tl_arena *arena, tl_c_expression expression, int64_t factor) {
  if (expression.is_literal || !factor)
    return tl_c_literal(arena, tl_multiply(expression.literal, factor));
  return factor == 1 ? expression
                     : tl_c_infix(arena, expression, "*", tl_c_literal(arena, factor), TL_PRODUCT);
}

tl_c_expression tl_c_index(tl_arena *arena, tl_c_expression row, int64_t pitch,
                           tl_c_expression column) {
  return tl_c_sum(arena, tl_c_scale(arena, row, pitch), column);
}
