// A sweep in SVG: time against cost, with the Pareto front, and time against each varied field.
#include "sweep/sweep.h"

#include "support/integer.h"
#include "support/text.h"
#include "support/xml_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  WIDTH = 1080,
  HEADING = 64,
  LEFT = 72, // of each panel, for its scale
  BELOW = 64,
  FRONT_WIDTH = 520,
  FRONT_HEIGHT = 360,
  PANELS_ACROSS = 3,
  PANEL_HEIGHT = 190,
  LINE = 15,
  LETTER = 7,
  MOST_VALUES_NAMED = 6
};

static const char style[] =
    "text{font:12px sans-serif;fill:#626c7d}.title{font:bold 16px sans-serif;fill:#1c2330}"
    ".middle{text-anchor:middle}.end{text-anchor:end}.small{font-size:11px}.rule{stroke:#e3e6ec}"
    ".line{fill:none;stroke:#2563c9;stroke-width:2}circle{fill:#9aa5b8;opacity:.75}"
    "circle.best{fill:#2563c9;opacity:1}text.best{fill:#2563c9;font-size:10px}";

// Values from `low` to `high` lie between two places on the page.
typedef struct {
  double low, high, from, to;
  bool is_logarithmic;
} scale;

typedef struct {
  tl_text text;
  const tl_sweep *sweep;
} plot;

typedef TL_LIST(const tl_point *) point_list;

static void put_text(plot *p, double x, double y, const char *classes, const char *text) {
  tl_text_print(&p->text, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">%s</text>\n", x, y, classes,
                tl_xml_text(p->text.arena, text));
}

static void put_rule(plot *p, double x, double y, double to_x, double to_y) {
  tl_text_print(&p->text, "<path d=\"M%.1f %.1fL%.1f %.1f\" class=\"rule\"/>\n", x, y, to_x, to_y);
}

static void put_point(plot *p, int index, double x, double y) {
  tl_arena *arena = p->text.arena;
  const tl_point *point = &p->sweep->points[index];
  tl_text_print(
      &p->text,
      "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\"%s><title>%d: %s; %.1f us</title></circle>\n", x, y,
      point->is_best ? " class=\"best\"" : "", index + 1,
      tl_xml_text(arena, tl_point_text(arena, &p->sweep->space, index)), point->time_us);
}

//===--- Scales ---===//

static scale scale_of(const tl_sweep *sweep, bool of_cost, double from, double to) {
  double low = INFINITY, high = -INFINITY;
  for (const tl_point *point = sweep->points; point < sweep->points + sweep->space.points.count;
       point++)
    if (point->is_feasible) {
      low = fmin(low, of_cost ? point->cost : point->time_us);
      high = fmax(high, of_cost ? point->cost : point->time_us);
    }
  if (low > 0 && high > 8 * low)
    return (scale){low / 1.15, high * 1.15, from, to, true};
  double spare = fmax((high - low) / 16, fmax(fabs(high) / 100, 1e-9));
  return (scale){low - spare, high + spare, from, to};
}

static double place_on(const scale *s, double value) {
  double share = s->is_logarithmic ? log(value / s->low) / log(s->high / s->low)
                                   : (value - s->low) / (s->high - s->low);
  return s->from + share * (s->to - s->from);
}

// The least of 1, 2, 5, 10, 20 and so on that is no less.
static double round_above(double value) {
  double power = pow(10, floor(log10(value))), rest = value / power;
  return power * (rest <= 1 ? 1 : rest <= 2 ? 2 : rest <= 5 ? 5 : 10);
}

// The first round value above `value`.
static double next_tick(const scale *s, double value) {
  double step = round_above((s->high - s->low) / 7);
  if (!s->is_logarithmic)
    return (floor(value / step + 1e-6) + 1) * step;
  return s->high > 500 * s->low ? pow(10, floor(log10(value) + 1e-6) + 1)
                                : round_above(value * 1.001);
}

static void put_time_scale(plot *p, const scale *y, double left, double right) {
  double tick = next_tick(y, y->low);
  while (tick <= y->high) {
    put_rule(p, left, place_on(y, tick), right, place_on(y, tick));
    put_text(p, left - 6, place_on(y, tick) + 4, "end", tl_format(p->text.arena, "%g", tick));
    tick = next_tick(y, tick);
  }
  put_text(p, left - 6, y->to - 8, "end", "\u00b5s");
}

static void put_cost_scale(plot *p, const scale *x, const scale *y) {
  double tick = next_tick(x, x->low);
  while (tick <= x->high) {
    put_rule(p, place_on(x, tick), y->from, place_on(x, tick), y->to);
    put_text(p, place_on(x, tick), y->from + LINE, "middle", tl_format(p->text.arena, "%g", tick));
    tick = next_tick(x, tick);
  }
  put_text(p, x->from, y->from + 2.3 * LINE, "",
           tl_format(p->text.arena, "cost: %s", p->sweep->cost));
}

//===--- Panels ---===//

static int by_cost(const void *left, const void *right) {
  const tl_point *a = *(const tl_point *const *)left, *b = *(const tl_point *const *)right;
  return a->cost < b->cost ? -1 : a->cost > b->cost;
}

// A number that would lie on the one before is left out.
static void put_front_line(plot *p, const point_list *front, const scale *x, const scale *y) {
  double last_x = 0, last_y = 0, named_x = -INFINITY, named_y = -INFINITY;
  TL_EACH (point, *front) {
    int index = (int)(*point - p->sweep->points);
    double at_x = place_on(x, (*point)->cost), at_y = place_on(y, (*point)->time_us);
    if (point != front->items)
      tl_text_print(&p->text, "<path d=\"M%.1f %.1fH%.1fV%.1f\" class=\"line\"/>\n", last_x, last_y,
                    at_x, at_y);
    put_point(p, index, at_x, at_y);
    if (at_x > named_x + 1.5 * LINE || at_y > named_y + LINE) {
      put_text(p, at_x - 4, at_y + 13, "best end", tl_format(p->text.arena, "%d", index + 1));
      named_x = at_x;
      named_y = at_y;
    }
    last_x = at_x;
    last_y = at_y;
  }
}

// A long path is cut to its end.
static void put_front_table(plot *p, const point_list *front, double left, double top) {
  tl_arena *arena = p->text.arena;
  const tl_space *space = &p->sweep->space;
  double pitch = (WIDTH - left - LINE) / space->variations.count;
  int letters = (int)(pitch / LETTER);
  put_text(p, left - 20, top - 8, "", "The Pareto front, cheapest first");
  for (int v = 0; v < space->variations.count; v++) {
    const char *name = space->variations.items[v].name;
    int excess = (int)strlen(name) - letters;
    put_text(p, left + 10 + v * pitch, top + LINE, "small",
             excess > 0 ? tl_format(arena, "\u2026%s", name + excess) : name);
  }
  for (int row = 0; row < front->count; row++) {
    int index = (int)(front->items[row] - p->sweep->points);
    put_text(p, left, top + (row + 2.2) * LINE, "best end", tl_format(arena, "%d", index + 1));
    for (int v = 0; v < space->variations.count; v++)
      put_text(p, left + 10 + v * pitch, top + (row + 2.2) * LINE, "small",
               tl_value_text(arena, &space->variations.items[v], space->points.items[index][v]));
  }
}

// The front's points are listed beside it. Returns the height that the two take.
static double put_front(plot *p, double top) {
  tl_arena *arena = p->text.arena;
  const tl_sweep *sweep = p->sweep;
  scale x = scale_of(sweep, true, LEFT, LEFT + FRONT_WIDTH);
  scale y = scale_of(sweep, false, top + FRONT_HEIGHT, top);
  put_time_scale(p, &y, x.from, x.to);
  put_cost_scale(p, &x, &y);
  point_list front = {0};
  for (int i = 0; i < sweep->space.points.count; i++)
    if (sweep->points[i].is_best)
      TL_APPEND(arena, front, &sweep->points[i]);
    else if (sweep->points[i].is_feasible)
      put_point(p, i, place_on(&x, sweep->points[i].cost), place_on(&y, sweep->points[i].time_us));
  if (front.count)
    qsort((void *)front.items, front.count, sizeof(tl_point *), by_cost);
  put_front_line(p, &front, &x, &y);
  put_front_table(p, &front, x.to + 44, top);
  return fmax(FRONT_HEIGHT, (front.count + 2) * LINE) + BELOW + LINE;
}

// Its values are evenly spaced, and a line joins the best time at each.
static void put_variation(plot *p, int v, double left, double width, double top) {
  tl_arena *arena = p->text.arena;
  const tl_sweep *sweep = p->sweep;
  const tl_variation *variation = &sweep->space.variations.items[v];
  int count = variation->values.count;
  scale x = {-0.5, count - 0.5, left, left + width};
  scale y = scale_of(sweep, false, top + PANEL_HEIGHT, top);
  const tl_point **best = TL_NEW_ARRAY(arena, const tl_point *, count);
  put_time_scale(p, &y, x.from, x.to);
  for (int i = 0; i < sweep->space.points.count; i++) {
    const tl_point *point = &sweep->points[i];
    int value = sweep->space.points.items[i][v];
    if (value < 0 || !point->is_feasible)
      continue;
    put_point(p, i, place_on(&x, value), place_on(&y, point->time_us));
    best[value] = !best[value] || point->time_us < best[value]->time_us ? point : best[value];
  }
  tl_text line = {arena};
  for (int value = 0; value < count; value++) {
    if (best[value])
      tl_text_print(&line, "%c%.1f %.1f", value && best[value - 1] ? 'L' : 'M', place_on(&x, value),
                    place_on(&y, best[value]->time_us));
    if (value % tl_ceil_divide(count, MOST_VALUES_NAMED) == 0)
      put_text(p, place_on(&x, value), y.from + LINE, "middle small",
               tl_value_text(arena, variation, value));
  }
  tl_text_print(&p->text, "<path d=\"%s\" class=\"line\"/>\n", tl_text_string(&line));
  put_text(p, left + width / 2, y.from + 2.3 * LINE, "middle", variation->name);
}

static double put_variations(plot *p, double top) {
  int count = p->sweep->space.variations.count, across = (int)tl_min(count, PANELS_ACROSS);
  double pitch = (WIDTH - 16.0) / across;
  for (int v = 0; v < count; v++) {
    int row = v / across;
    put_variation(p, v, LEFT + v % across * pitch, pitch - LEFT,
                  top + row * (PANEL_HEIGHT + BELOW));
  }
  return (double)tl_ceil_divide(count, across) * (PANEL_HEIGHT + BELOW);
}

static int put_heading(plot *p) {
  const tl_sweep *sweep = p->sweep;
  int feasible = 0;
  tl_text names = {p->text.arena};
  for (int i = 0; i < sweep->space.points.count; i++)
    feasible += sweep->points[i].is_feasible;
  TL_EACH (workload, sweep->workloads)
    tl_text_print(&names, "%s%s", names.length ? " + " : "", workload->name);
  put_text(p, 16, 26, "title", tl_text_string(&names));
  put_text(p, 16, 45, "",
           tl_format(p->text.arena, "%s time at the %d feasible points of %d, from %s",
                     sweep->simulation ? "Simulated" : "Modelled", feasible,
                     sweep->space.points.count, sweep->space.base.hardware));
  return feasible;
}

const char *tl_sweep_plot(tl_arena *arena, const tl_sweep *sweep) {
  plot p = {{arena}, sweep};
  double height = HEADING + LINE;
  if (put_heading(&p)) {
    height += sweep->cost ? put_front(&p, height) : 0;
    height += put_variations(&p, height);
  }
  return tl_format(arena,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %.0f\">\n"
                   "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                   "%s</svg>\n",
                   WIDTH, height, style, tl_text_string(&p.text));
}
