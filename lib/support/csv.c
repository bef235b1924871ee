#include "support/csv.h"

#include "support/input.h"
#include "support/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789", no_break_space[] = "\u00a0";

typedef struct {
  tl_job *job;
  const char *at;
  tl_location location;
  char separator;
} scanner;

static const char *after_line(const char *text) {
  text += strcspn(text, "\n");
  return text + (*text == '\n');
}

static char find_separator(const char *text) {
  if (!strncmp(text, "sep=", 4) && text[4])
    return text[4];
  char best = ',';
  for (int most = 0; *text && !most; text = after_line(text))
    for (const char *candidate = ",;\t"; *candidate && *text != '#'; candidate++) {
      int count = 0;
      for (const char *c = text; *c && *c != '\n'; c++)
        count += *c == *candidate;
      if (count > most)
        most = count, best = *candidate;
    }
  return best;
}

static const char *skip_spaces(const char *text, char separator) {
  for (;;)
    if (!strncmp(text, no_break_space, 2))
      text += 2;
    else if (isblank((unsigned char)*text) && *text != separator)
      text++;
    else
      return text;
}

static const char *trimmed(const tl_text *cell) {
  const char *begin = skip_spaces(tl_text_string(cell), 0), *end = begin;
  for (const char *c = begin; *c; c = skip_spaces(c + 1, 0))
    end = c + 1;
  return tl_copy_string(cell->arena, begin, end - begin);
}

static bool read_quoted(scanner *s, tl_text *cell) {
  tl_location start = s->location;
  for (s->at++; s->at[0] != '"' || s->at[1] == '"'; s->at++) {
    s->at += *s->at == '"'; // doubled
    if (!*s->at)
      return TL_FAIL(s->job, start, "a cell's quote is never closed");
    s->location.line += *s->at == '\n';
    tl_text_append(cell, s->at, 1);
  }
  s->at++;
  return true;
}

static bool read_row(scanner *s, tl_csv_row *row) {
  *row = (tl_csv_row){s->location.line};
  for (;; s->at++) {
    tl_text cell = {s->job->arena};
    s->at = skip_spaces(s->at, s->separator);
    if (*s->at == '"' && !read_quoted(s, &cell))
      return false;
    size_t length = strcspn(s->at, (char[]){s->separator, '\n', 0});
    tl_text_append(&cell, s->at, length);
    s->at += length;
    TL_APPEND(s->job->arena, row->cells, trimmed(&cell));
    if (*s->at != s->separator)
      return true;
  }
}

bool tl_csv_read(tl_job *job, const char *path, tl_csv_rows *rows) {
  const char *text;
  if (!tl_read_input_text(job, path, TL_INPUT_MEASUREMENTS, &text))
    return false;
  scanner s = {job, text, {path, 1}, find_separator(text)};
  for (; *s.at; s.at = after_line(s.at), s.location.line++) {
    tl_csv_row row;
    if (*s.at == '#' || (s.at == text && !strncmp(text, "sep=", 4)))
      continue;
    if (!read_row(&s, &row))
      return false;
    while (row.cells.count && !*row.cells.items[row.cells.count - 1])
      row.cells.count--;
    if (row.cells.count)
      TL_APPEND(job->arena, *rows, row);
  }
  return true;
}

bool tl_csv_shows_decimal_comma(const char *cell) {
  size_t whole = strspn(cell, digits);
  return cell[whole] == ',' && (whole > 3 || *cell == '0' || strspn(cell + whole + 1, digits) != 3);
}

bool tl_csv_number(tl_job *job, tl_location location, const char *cell, bool comma_is_decimal,
                   double *number, const char **rest) {
  char *copy = tl_format(job->arena, "%s", cell), *comma = strchr(copy, ','), *end;
  bool is_grouped = comma ? !comma_is_decimal && !tl_csv_shows_decimal_comma(cell)
                          : comma_is_decimal && strchr(cell, '.');
  if (comma)
    *comma = '.';
  *number = strtod(copy, &end);
  *rest = skip_spaces(cell + (end - copy), 0);
  if (end == copy || !isfinite(*number))
    return TL_FAIL(job, location, "'%s' is not a number", cell);
  if (is_grouped || isdigit((unsigned char)**rest) || (**rest && strchr(".,'", **rest)))
    return TL_FAIL(job, location,
                   "'%s' can be read in more than one way; write numbers with a decimal point "
                   "and without thousands separators",
                   cell);
  return true;
}
