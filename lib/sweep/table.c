// A sweep's results as a table for people, as CSV and as JSON.
#include "sweep/sweep.h"

#include "support/integer.h"
#include "support/json.h"
#include "support/text.h"

#include <string.h>

enum { SWEEP_VERSION = 1 };

typedef TL_LIST(const char *) cells;

static const char *time_key(const tl_sweep *sweep) {
  return sweep->simulation ? "sim_us" : "model_us";
}

static void add_number(tl_arena *arena, cells *row, const char *format, bool is_known,
                       double number) {
  TL_APPEND(arena, *row, is_known ? tl_format(arena, format, number) : "");
}

// The cells that begin each row of both tables. The point -1 gives their headings.
static cells design_cells(tl_arena *arena, const tl_sweep *sweep, int point) {
  cells row = {0};
  TL_APPEND(arena, row, point < 0 ? "point" : tl_format(arena, "%d", point + 1));
  for (int v = 0; v < sweep->space.variations.count; v++) {
    const tl_variation *variation = &sweep->space.variations.items[v];
    TL_APPEND(arena, row,
              point < 0 ? variation->name
                        : tl_value_text(arena, variation, sweep->space.points.items[point][v]));
  }
  if (sweep->cost && point < 0)
    TL_APPEND(arena, row, "cost");
  else if (sweep->cost)
    add_number(arena, &row, "%.6g", sweep->points[point].has_cost, sweep->points[point].cost);
  return row;
}

//===--- For people ---===//

static cells table_heading(tl_arena *arena, const tl_sweep *sweep) {
  cells row = design_cells(arena, sweep, -1);
  TL_APPEND(arena, row, tl_format(arena, "%s us", sweep->simulation ? "simulated" : "model"));
  for (int w = 0; sweep->workloads.count > 1 && w < sweep->workloads.count; w++)
    TL_APPEND(arena, row, sweep->workloads.items[w].name);
  TL_APPEND(arena, row, "");
  return row;
}

// Reasons are long, and many points have the same: each is a note under the table.
static int note_number(tl_arena *arena, cells *notes, const char *reason) {
  if (tl_find_name(notes->items, notes->count, reason) < 0)
    TL_APPEND(arena, *notes, reason);
  return tl_find_name(notes->items, notes->count, reason) + 1;
}

static cells table_row(tl_arena *arena, const tl_sweep *sweep, int index, cells *notes) {
  const tl_point *point = &sweep->points[index];
  cells row = design_cells(arena, sweep, index);
  add_number(arena, &row, "%.1f", point->is_feasible, point->time_us);
  for (int w = 0; sweep->workloads.count > 1 && w < sweep->workloads.count; w++) {
    const tl_outcome *outcome = &point->outcomes[w];
    add_number(arena, &row, "%.1f", outcome->plan,
               sweep->simulation ? outcome->simulated_us : outcome->model_us);
  }
  TL_APPEND(arena, row,
            point->reason
                ? tl_format(arena, "infeasible [%d]", note_number(arena, notes, point->reason))
            : !point->is_best ? ""
            : sweep->cost     ? "Pareto"
                              : "fastest");
  return row;
}

const char *tl_sweep_table(tl_arena *arena, const tl_sweep *sweep) {
  TL_LIST(cells) rows = {0};
  cells notes = {0};
  TL_APPEND(arena, rows, table_heading(arena, sweep));
  for (int i = 0; i < sweep->space.points.count; i++)
    TL_APPEND(arena, rows, table_row(arena, sweep, i, &notes));
  int last = rows.items->count - 1, *widths = TL_NEW_ARRAY(arena, int, last);
  TL_EACH (row, rows)
    for (int i = 0; i < last; i++)
      widths[i] = (int)tl_max(widths[i], (int64_t)strlen(row->items[i]));
  tl_text text = {arena};
  TL_EACH (row, rows) {
    for (int i = 0; i < last; i++)
      tl_text_print(&text, "%s%*s", i ? "  " : "", widths[i], *row->items[i] ? row->items[i] : "-");
    tl_text_print(&text, "%s%s\n", *row->items[last] ? "  " : "", row->items[last]);
  }
  for (int i = 0; i < notes.count; i++)
    tl_text_print(&text, "%s[%d] %s\n", i ? "" : "\n", i + 1, notes.items[i]);
  return tl_text_string(&text);
}

//===--- CSV ---===//

// An apostrophe keeps a spreadsheet from taking a name for a formula.
static void print_cell(tl_text *text, const char *cell) {
  bool is_formula = *cell && strchr("=+-@", *cell) && cell[strspn(cell, "+-.0123456789e")];
  bool is_quoted = cell[strcspn(cell, ",;\"\r\n")];
  tl_text_print(text, "%s%s", is_quoted ? "\"" : "", is_formula ? "'" : "");
  for (; *cell; cell++)
    tl_text_print(text, *cell == '"' ? "%c\"" : "%c", *cell);
  tl_text_print(text, "%s", is_quoted ? "\"" : "");
}

static void print_row(tl_text *text, cells row) {
  for (int i = 0; i < row.count; i++) {
    print_cell(text, row.items[i]);
    tl_text_print(text, "%c", i + 1 < row.count ? ',' : '\n');
  }
}

static cells csv_heading(tl_arena *arena, const tl_sweep *sweep) {
  static const char *const keys[] = {"sim_us", "model_us", "bound_us", "bottleneck", "plan"};
  cells row = design_cells(arena, sweep, -1);
  TL_APPEND(arena, row, time_key(sweep));
  TL_APPEND(arena, row, sweep->cost ? "pareto" : "fastest");
  TL_APPEND(arena, row, "feasible");
  TL_APPEND(arena, row, "reason");
  TL_EACH (workload, sweep->workloads)
    for (int i = !sweep->simulation; i < TL_LENGTH(keys); i++)
      TL_APPEND(arena, row, tl_format(arena, "%s.%s", workload->name, keys[i]));
  TL_APPEND(arena, row, "version");
  return row;
}

static cells csv_row(tl_arena *arena, const tl_sweep *sweep, int index) {
  const tl_point *point = &sweep->points[index];
  cells row = design_cells(arena, sweep, index);
  add_number(arena, &row, "%.9g", point->is_feasible, point->time_us);
  TL_APPEND(arena, row, point->is_best ? "true" : "false");
  TL_APPEND(arena, row, point->is_feasible ? "true" : "false");
  TL_APPEND(arena, row, point->reason ? point->reason : "");
  for (const tl_outcome *o = point->outcomes; o < point->outcomes + sweep->workloads.count; o++) {
    if (sweep->simulation)
      add_number(arena, &row, "%.9g", o->plan, o->simulated_us);
    add_number(arena, &row, "%.9g", o->plan, o->model_us);
    add_number(arena, &row, "%.9g", o->plan, o->bound_us);
    TL_APPEND(arena, row, o->plan ? o->bottleneck : "");
    TL_APPEND(arena, row, o->plan ? o->plan : "");
  }
  add_number(arena, &row, "%.0f", true, SWEEP_VERSION);
  return row;
}

const char *tl_sweep_csv(tl_arena *arena, const tl_sweep *sweep) {
  tl_text text = {arena};
  print_row(&text, csv_heading(arena, sweep));
  for (int i = 0; i < sweep->space.points.count; i++)
    print_row(&text, csv_row(arena, sweep, i));
  return tl_text_string(&text);
}

//===--- JSON ---===//

static json_t *outcome_json(tl_arena *arena, const tl_sweep *sweep, const tl_outcome *outcome) {
  if (!outcome->plan)
    return json_null();
  return json_pack("{so ss sf sf so*}", "plan", tl_json_text(arena, outcome->plan), "bottleneck",
                   outcome->bottleneck, "model_us", outcome->model_us, "bound_us",
                   outcome->bound_us, "sim_us",
                   sweep->simulation ? json_real(outcome->simulated_us) : NULL);
}

static json_t *point_json(tl_arena *arena, const tl_sweep *sweep, int index) {
  const tl_point *point = &sweep->points[index];
  tl_design design = tl_design_at(arena, &sweep->space, index);
  json_t *settings = json_array(), *outcomes = json_array();
  TL_EACH (setting, design.settings)
    json_array_append_new(settings, tl_json_text(arena, *setting));
  for (int w = 0; w < sweep->workloads.count; w++)
    json_array_append_new(outcomes, outcome_json(arena, sweep, &point->outcomes[w]));
  return json_pack(
      "{so so so* so* sb sb so* so}", "hw", tl_json_text(arena, design.hardware), "set", settings,
      "cost", point->has_cost ? json_real(point->cost) : NULL, time_key(sweep),
      point->is_feasible ? json_real(point->time_us) : NULL, sweep->cost ? "pareto" : "fastest",
      point->is_best, "feasible", point->is_feasible, "reason",
      point->reason ? tl_json_text(arena, point->reason) : NULL, "workloads", outcomes);
}

json_t *tl_sweep_json(tl_arena *arena, const tl_sweep *sweep) {
  json_t *names = json_array(), *points = json_array();
  TL_EACH (workload, sweep->workloads)
    json_array_append_new(names, tl_json_text(arena, workload->name));
  for (int i = 0; i < sweep->space.points.count; i++)
    json_array_append_new(points, point_json(arena, sweep, i));
  return json_pack("{si so so}", "version", SWEEP_VERSION, "workloads", names, "points", points);
}
