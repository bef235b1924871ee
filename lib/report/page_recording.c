// A recording, resampled to a size that does not grow with the run. Series are strings of digits
// in base 64.
#include "report/page.h"

#include "support/integer.h"
#include "support/json.h"

#include <math.h>
#include <string.h>

enum {
  BASE = 64,
  BUSY_LEVELS = 16, // with four kinds of work, one digit
  TIMELINE_CELLS = 280000,
  FEWEST_COLUMNS = 16,
  MOST_COLUMNS = 4096,
  LOAD_CELLS = 300000
};

static char digit(int value) {
  return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[value];
}

// What a track did in one column's time.
typedef struct {
  double kind_cycles[TL_ACTIVITY_KINDS], longest_cycles;
  int activity;
} cell;

static void spread_span(const tl_span *span, double width, cell *cells, int columns) {
  for (int c = (int)(span->start / width); c < columns && c * width < span->end; c++) {
    double cycles = fmin(span->end, (c + 1) * width) - fmax(span->start, c * width);
    for (int kind = 0; kind < TL_ACTIVITY_KINDS; kind++)
      cells[c].kind_cycles[kind] += span->kind_cycles[kind] * cycles / (span->end - span->start);
    if (cycles > cells[c].longest_cycles) {
      cells[c].longest_cycles = cycles;
      cells[c].activity = span->activity;
    }
  }
}

// Three digits: the chief kind of work with how busy it was, then the longest activity's number
// among `names`, counted from one.
static void spell_cell(const cell *from, double width, const int *names, char *digits) {
  int chief = 0, name = from->longest_cycles ? names[from->activity] + 1 : 0;
  double busy = 0;
  for (int kind = 0; kind < TL_WAITING; kind++) {
    busy += from->kind_cycles[kind];
    chief = from->kind_cycles[kind] > from->kind_cycles[chief] ? kind : chief;
  }
  name = name < BASE * BASE ? name : 0;
  digits[0] = digit(chief * BUSY_LEVELS + (int)lround(fmin(busy / width, 1) * (BUSY_LEVELS - 1)));
  digits[1] = digit(name / BASE);
  digits[2] = digit(name % BASE);
}

static int count_columns(const tl_recording *recording) {
  int rows = 1;
  for (int core = 0; core < recording->machine->core_count; core++)
    for (int track = 0; track < recording->track_count; track++)
      rows += recording->tracks[core][track].count > 0;
  return (int)tl_min(tl_max(TIMELINE_CELLS / rows, FEWEST_COLUMNS), MOST_COLUMNS);
}

static json_t *tracks_json(tl_arena *arena, const tl_recording *recording, int columns,
                           const int *names) {
  json_t *tracks = json_array();
  double width = recording->cycles / columns;
  cell *cells = TL_NEW_ARRAY(arena, cell, columns);
  char *digits = TL_NEW_ARRAY(arena, char, 3 * (size_t)columns + 1);
  for (int number = 0; number < recording->track_count; number++) {
    json_t *rows = json_array();
    for (int core = 0; core < recording->machine->core_count; core++) {
      const tl_track *track = &recording->tracks[core][number];
      if (!track->count)
        continue;
      memset(cells, 0, columns * sizeof *cells);
      for (int i = 0; i < track->count; i++)
        spread_span(&track->spans[i], width, cells, columns);
      for (size_t c = 0; c < (size_t)columns; c++)
        spell_cell(&cells[c], width, names, &digits[3 * c]);
      json_array_append_new(rows, json_pack("[is]", core, digits));
    }
    json_array_append_new(tracks, json_pack("{so so}", "name",
                                            tl_json_text(arena, recording->track_names[number]),
                                            "rows", rows));
  }
  return tracks;
}

// Lists each different name once, and gives each activity's place in that list.
static json_t *names_json(tl_arena *arena, const tl_recording *recording, int *places) {
  json_t *names = json_array(), *known = json_object();
  for (int i = 0; i < recording->activity_count; i++) {
    const char *name = recording->activities[i].name;
    if (!json_object_get(known, name)) {
      json_object_set_new_nocheck(known, name, json_integer((json_int_t)json_array_size(names)));
      json_array_append_new(names, tl_json_text(arena, name));
    }
    places[i] = (int)json_integer_value(json_object_get(known, name));
  }
  json_decref(known);
  return names;
}

static json_t *launches_json(const tl_recording *recording, const int *names) {
  const tl_machine *machine = recording->machine;
  json_t *launches = json_array();
  for (int i = 0; i < recording->launch_count; i++)
    json_array_append_new(
        launches, json_pack("{sf sf sf s[]}", "launched",
                            tl_cycles_to_us(machine, recording->launches[i].launched), "start",
                            tl_cycles_to_us(machine, recording->launches[i].start), "end",
                            tl_cycles_to_us(machine, recording->launches[i].end), "activities"));
  for (int i = 0; i < recording->activity_count; i++) {
    const tl_activity *activity = &recording->activities[i];
    json_array_append_new(json_object_get(json_array_get(launches, activity->launch), "activities"),
                          json_pack("[iiif]", activity->track, names[i], activity->kind,
                                    tl_cycles_to_us(machine, activity->cycles)));
  }
  return launches;
}

// Each load is its exact share of the run, and a digit for every `pool` periods; or null.
static json_t *loads_json(const tl_recording *recording, const tl_load *loads, int count,
                          int pool) {
  json_t *list = json_array();
  int periods = tl_recorded_periods(recording);
  for (const tl_load *load = loads; load < loads + count; load++) {
    char digits[TL_LOAD_PERIODS + 1] = {0};
    for (int first = 0; load->cycles && first < periods; first += pool) {
      int pooled = (int)tl_min(pool, periods - first);
      double share = 0;
      for (int period = first; period < first + pooled; period++)
        share += tl_load_share(recording, load, period) / pooled;
      digits[first / pool] = digit((int)lround(fmin(share, 1) * (BASE - 1)));
    }
    json_array_append_new(list, load->cycles
                                    ? json_pack("[fs]", load->cycles / recording->cycles, digits)
                                    : json_null());
  }
  return list;
}

static int periods_to_pool(const tl_recording *recording) {
  int64_t used = recording->machine->offchip.bank_count;
  for (int i = 0; i < recording->machine->link_count; i++)
    used += recording->links[i].cycles > 0;
  return 1 + (int)(used * tl_recorded_periods(recording) / LOAD_CELLS);
}

json_t *tl_page_recording(tl_arena *arena, const tl_recording *recording) {
  const tl_machine *machine = recording->machine;
  int columns = count_columns(recording), pool = periods_to_pool(recording);
  int *places = TL_NEW_ARRAY(arena, int, recording->activity_count);
  json_t *names = names_json(arena, recording, places);
  return json_pack("{sf si sf so so so so so}", "us", tl_cycles_to_us(machine, recording->cycles),
                   "columns", columns, "period_us",
                   tl_cycles_to_us(machine, pool * recording->period_cycles), "names", names,
                   "launches", launches_json(recording, places), "tracks",
                   tracks_json(arena, recording, columns, places), "links",
                   loads_json(recording, recording->links, machine->link_count, pool), "banks",
                   loads_json(recording, recording->banks, machine->offchip.bank_count, pool));
}
