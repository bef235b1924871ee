#include "tune/observations.h"

#include "hw/quantity.h"
#include "support/csv.h"
#include "support/suggest.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef enum {
  VERSION,
  PROBLEM,
  GROUP,
  SPLIT,
  PROGRAM,
  LAUNCH,
  PLAN,
  FLAGS,
  PATTERN,
  OVERHEAD,
  NOTE,
  TIME,
  TIME_NS,
  TIME_US,
  TIME_MS,
  TIME_CYCLES,
  COLUMN_COUNT
} column;

static const char *const column_names[COLUMN_COUNT] = {
    "version", "problem",  "group", "split", "program", "launch",  "plan",    "flags",
    "pattern", "overhead", "note",  "time",  "time_ns", "time_us", "time_ms", "time_cycles"};

typedef struct {
  tl_job *job;
  tl_location location;
  int positions[COLUMN_COUNT]; // -1 where the file has no such column
  column time;
  bool comma_is_decimal;
  const tl_csv_row *header, *row;
  TL_LIST(const char *) labels[COLUMN_COUNT];
} reader;

// NULL if it is empty or absent.
static const char *cell(const reader *r, column wanted) {
  int position = r->positions[wanted];
  const char *text =
      position >= 0 && position < r->row->cells.count ? r->row->cells.items[position] : "";
  return *text ? text : NULL;
}

// A name keeps the letter case that it first had.
static const char *label(reader *r, column wanted) {
  const char *text = cell(r, wanted);
  if (!text)
    return NULL;
  TL_EACH (earlier, r->labels[wanted])
    if (!strcasecmp(*earlier, text))
      return *earlier;
  return *TL_APPEND(r->job->arena, r->labels[wanted], text);
}

// "Time (us)" is `time_us`.
static const char *plain_name(tl_arena *arena, const char *title) {
  tl_text name = {arena};
  while (*(title += strspn(title, " _-()[]"))) {
    int length = (int)strcspn(title, " _-()[]");
    bool is_micro = !strncmp(title, "µs", length) && length == (int)strlen("µs");
    tl_text_print(&name, "%s%.*s", name.length ? "_" : "", length, is_micro ? "us" : title);
    title += length;
  }
  return tl_text_string(&name);
}

static bool read_header(reader *r) {
  tl_arena *arena = r->job->arena;
  memset(r->positions, -1, sizeof r->positions);
  for (int i = 0; i < r->header->cells.count; i++) {
    const char *title = r->header->cells.items[i], *name = plain_name(arena, title);
    int found = tl_find_name(column_names, COLUMN_COUNT, name);
    if (!*name)
      continue;
    if (found < 0)
      return TL_FAIL(r->job, r->location, "unknown column '%s'; %s", title,
                     tl_suggest(arena, column_names, COLUMN_COUNT, name));
    if (found != NOTE && (r->positions[found] >= 0 || (found >= TIME && r->time)))
      return TL_FAIL(r->job, r->location, "column '%s' repeats an earlier one; keep one", title);
    r->positions[found] = i;
    r->time = found >= TIME ? (column)found : r->time;
  }
  return r->time || TL_FAIL(r->job, r->location, "no column has the time; add %s",
                            tl_join_names(arena, column_names + TIME, COLUMN_COUNT - TIME));
}

static bool read_time(reader *r, tl_observation *observation) {
  const char *text = cell(r, r->time), *unit;
  const char *column_unit = r->time == TIME ? NULL : column_names[r->time] + strlen("time_");
  double number, scale;
  if (!text)
    return TL_FAIL(r->job, r->location, "this row has no %s", column_names[r->time]);
  if (!tl_csv_number(r->job, r->location, text, r->comma_is_decimal, &number, &unit))
    return false;
  if (column_unit && *unit && strcasecmp(unit, column_unit) != 0)
    return TL_FAIL(r->job, r->location, "%s is '%s'; give a bare number, in %s",
                   column_names[r->time], text, column_unit);
  unit = column_unit ? column_unit : unit;
  // At 1 MHz a cycle is a microsecond.
  if (!*unit || number <= 0 ||
      !tl_parse_quantity(tl_format(r->job->arena, "1 %s", unit), TL_UNIT_CYCLES, 1e-3, &scale))
    return TL_FAIL(r->job, r->location,
                   "the time is '%s'; it must be above zero, and in ns, us, ms or cycles", text);
  *(tolower((unsigned char)*unit) == 'c' ? &observation->time_cycles : &observation->time_us) =
      number * scale;
  return true;
}

// Words as a shell splits them, quotes included. NULL at the end.
static const char *next_word(tl_arena *arena, const char **at) {
  tl_text word = {arena};
  char quote = 0;
  while (isspace((unsigned char)**at))
    ++*at;
  if (!**at)
    return NULL;
  for (; **at && (quote || !isspace((unsigned char)**at)); ++*at)
    if (quote ? **at == quote : **at == '\'' || **at == '"')
      quote = quote ? 0 : **at;
    else
      tl_text_append(&word, *at, 1);
  return tl_text_string(&word);
}

static bool read_flags(reader *r, const char *text, tl_observation *observation) {
  static const char *const keys[] = {"set",         "entry",   "grid",       "arg",
                                     "strategy",    "pin",     "fidelity",   "accumulate",
                                     "approximate", "reserve", "no-schedule"};
  tl_arena *arena = r->job->arena;
  int allowed = observation->pattern ? 1 : TL_LENGTH(keys);
  for (const char *word; (word = next_word(arena, &text));) {
    size_t dashes = strspn(word, "-"), length = strcspn(word, "=");
    const char *key = tl_copy_string(arena, word + dashes, length - dashes);
    int found = dashes == 2 ? tl_find_name(keys, allowed, key) : -1;
    if (found < 0)
      return TL_FAIL(r->job, r->location, "this row cannot have the flag '%s'; %s", word,
                     tl_suggest(arena, keys, allowed, key));
    const char *value = word[length] ? word + length + 1
                        : tl_is_listed("approximate no-schedule", keys[found])
                            ? ""
                            : next_word(arena, &text);
    if (!value)
      return TL_FAIL(r->job, r->location, "%s needs a value", word);
    TL_APPEND(arena, observation->options, (tl_option){keys[found], value});
  }
  return true;
}

// Paths start from the file's own folder.
static const char *path_in(const reader *r, column wanted) {
  const char *path = cell(r, wanted), *from = r->location.file;
  if (!path || *path == '/')
    return path;
  return tl_format(r->job->arena, "%.*s%s", (int)(basename(from) - from), from, path);
}

// The same program on the same launch is one problem, whatever its plan and precision.
static const char *name_problem(const reader *r, const tl_observation *observation) {
  tl_text name = {r->job->arena};
  if (observation->pattern)
    return observation->pattern;
  tl_text_print(&name, "%s %s", cell(r, PROGRAM), cell(r, LAUNCH) ? cell(r, LAUNCH) : "");
  TL_EACH (option, observation->options)
    if (tl_is_listed("entry grid arg", option->key))
      tl_text_print(&name, " %s", option->value);
  return tl_text_string(&name);
}

static bool check_row(reader *r) {
  for (int i = 0; i < r->row->cells.count; i++)
    if (*r->row->cells.items[i] && (i >= r->header->cells.count || !*r->header->cells.items[i]))
      return TL_FAIL(r->job, r->location,
                     "'%s' is in no named column; quote a cell that holds the separator",
                     r->row->cells.items[i]);
  const char *version = cell(r, VERSION);
  if (version && !tl_is_listed("1 1.0 1,0", version))
    return TL_FAIL(r->job, r->location, "the version is '%s'; this release reads version 1",
                   version);
  if (!cell(r, PROGRAM) == !cell(r, PATTERN))
    return TL_FAIL(r->job, r->location, "a row needs either a program or a pattern");
  return !cell(r, PATTERN) || (!cell(r, LAUNCH) && !cell(r, PLAN)) ||
         TL_FAIL(r->job, r->location, "a pattern has no launch or plan; leave them empty");
}

static bool read_row(reader *r, tl_observation *observation) {
  static const char *const sides[] = {[TL_UNSPLIT] = "", [TL_FITTED] = "fit", "test"};
  tl_arena *arena = r->job->arena;
  int split = tl_find_name(sides, TL_LENGTH(sides), cell(r, SPLIT) ? cell(r, SPLIT) : "");
  if (!check_row(r))
    return false;
  if (split < 0)
    return TL_FAIL(r->job, r->location, "split is '%s'; use fit or test, or leave it empty",
                   cell(r, SPLIT));
  *observation = (tl_observation){r->location,
                                  .group = cell(r, GROUP) ? label(r, GROUP) : "",
                                  .split = split,
                                  .program = path_in(r, PROGRAM),
                                  .pattern = cell(r, PATTERN),
                                  .overhead = label(r, OVERHEAD)};
  if (cell(r, LAUNCH))
    TL_APPEND(arena, observation->options, (tl_option){"launch", path_in(r, LAUNCH)});
  if (cell(r, PLAN))
    TL_APPEND(arena, observation->options, (tl_option){"plan", cell(r, PLAN)});
  if (!read_time(r, observation) || (cell(r, FLAGS) && !read_flags(r, cell(r, FLAGS), observation)))
    return false;
  observation->problem = cell(r, PROBLEM) ? label(r, PROBLEM) : name_problem(r, observation);
  return true;
}

bool tl_observations_read(tl_job *job, const char *path, tl_observations *observations) {
  tl_csv_rows rows = {0};
  if (!tl_csv_read(job, path, &rows))
    return false;
  int first = 0;
  while (first < rows.count && rows.items[first].cells.count == 1) // a title
    first++;
  if (first + 1 >= rows.count)
    return TL_FAIL(job, (tl_location){path},
                   "no measurements: the file needs a row of column names, such as "
                   "`program,launch,time_us`, and rows below it");
  const tl_csv_row *end = rows.items + rows.count;
  reader r = {job, {path, rows.items[first].line}, .header = &rows.items[first]};
  if (!read_header(&r))
    return false;
  for (r.row = r.header + 1; r.row < end; r.row++)
    r.comma_is_decimal |= cell(&r, r.time) && tl_csv_shows_decimal_comma(cell(&r, r.time));
  for (r.row = r.header + 1; r.row < end; r.row++) {
    r.location.line = r.row->line;
    tl_observation *added = TL_APPEND(job->arena, *observations, (tl_observation){0});
    if (!read_row(&r, added))
      return false;
  }
  return true;
}
