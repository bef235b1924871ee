#include "report/trace.h"

#include "sim/trial.h"
#include "support/json.h"
#include "support/text.h"

#include <math.h>

enum { TRACE_VERSION = 1 };
// Perfetto groups tracks by process, and sorts those by number.
enum { LAUNCHES = 1, BANKS, NETWORKS, FIRST_CORE };
enum { MOST_BANKS_APART = 32 };

typedef struct {
  tl_text text;
  const tl_recording *recording;
} trace;

static const char *quoted(tl_arena *arena, const char *text) {
  return tl_json_dump(arena, tl_json_text(arena, text));
}

// Perfetto counts nanoseconds, and drops a span that rounding makes overlap the next.
static double rounded_us(const trace *t, double cycles) {
  return round(cycles / t->recording->machine->clock_ghz) / 1e3;
}

static void name_track(trace *t, int process, int thread, const char *name) {
  tl_text_print(
      &t->text,
      ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"%s_name\",\"args\":{\"name\":%s}}",
      process, thread, thread ? "thread" : "process", quoted(t->text.arena, name));
}

// Leaves the event open. False if it is too short to show.
static bool begin_span(trace *t, int process, int thread, const char *quoted_name, double start,
                       double end) {
  double start_us = rounded_us(t, start), end_us = rounded_us(t, end);
  if (end_us > start_us)
    tl_text_print(&t->text,
                  ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f,\"name\":%s",
                  process, thread, start_us, end_us - start_us, quoted_name);
  return end_us > start_us;
}

// Thread numbers are unique in the whole trace, and none is that of a process.
static int thread_number(const trace *t, int process, int track) {
  return FIRST_CORE + t->recording->machine->core_count + process * TL_MAX_TRACKS + track;
}

// Kernels that run at once lie on tracks of their own, whose numbers follow those of the cores'.
static void add_launches(trace *t) {
  int first_thread = thread_number(t, FIRST_CORE + t->recording->machine->core_count, 0);
  name_track(t, LAUNCHES, 0, "launches");
  for (int i = 0, beside = 0, named = 0; i < t->recording->launch_count; i++) {
    const tl_recorded_launch *launch = &t->recording->launches[i];
    beside = i && launch[-1].start == launch->start ? beside + 1 : 0;
    int thread = first_thread + beside;
    if (beside == named)
      name_track(t, LAUNCHES, first_thread + named++, "kernel");
    if (begin_span(t, LAUNCHES, thread, "\"launch\"", launch->launched, launch->start))
      tl_text_print(&t->text, "}");
    if (begin_span(t, LAUNCHES, thread, quoted(t->text.arena, launch->name), launch->start,
                   launch->end))
      tl_text_print(&t->text, "}");
  }
}

static void add_shares(trace *t, const tl_span *span) {
  double cycles = span->end - span->start;
  if (span->own_cycles > 0.99 * cycles)
    return;
  tl_text_print(&t->text, ",\"args\":{\"merged\":true");
  for (int kind = 0; kind < TL_ACTIVITY_KINDS; kind++)
    if (span->kind_cycles[kind] > 0)
      tl_text_print(&t->text, ",\"%s %%\":%.0f", tl_activity_kind_names[kind],
                    100 * span->kind_cycles[kind] / cycles);
  tl_text_print(&t->text, "}");
}

static void add_core(trace *t, int core, const char *const *names) {
  const tl_recording *recording = t->recording;
  int process = FIRST_CORE + core;
  bool is_named = false;
  for (int number = 0; number < recording->track_count; number++) {
    const tl_track *track = &recording->tracks[core][number];
    int thread = thread_number(t, process, number);
    if (!track->count)
      continue;
    if (!is_named)
      name_track(t, process, 0, tl_core_label(t->text.arena, recording->machine, core));
    is_named = true;
    name_track(t, process, thread, recording->track_names[number]);
    for (const tl_span *span = track->spans; span < track->spans + track->count; span++)
      if (begin_span(t, process, thread, names[span->activity], span->start, span->end)) {
        tl_text_print(&t->text, ",\"cat\":\"%s\"",
                      tl_activity_kind_names[recording->activities[span->activity].kind]);
        add_shares(t, span);
        tl_text_print(&t->text, "}");
      }
  }
}

typedef TL_LIST(const tl_load *) loads;

// The busiest of the loads, period by period.
static void add_counter(trace *t, int process, const char *name, loads among) {
  const tl_recording *recording = t->recording;
  const char *label = quoted(t->text.arena, name);
  int periods = tl_recorded_periods(recording);
  for (int period = 0; among.count && period <= periods; period++) {
    double share = 0;
    TL_EACH (load, among)
      share = period < periods ? fmax(share, tl_load_share(recording, *load, period)) : 0;
    tl_text_print(
        &t->text,
        ",\n{\"ph\":\"C\",\"pid\":%d,\"ts\":%.3f,\"name\":%s,\"args\":{\"%% busy\":%.1f}}", process,
        rounded_us(t, fmin(period * recording->period_cycles, recording->cycles)), label,
        100 * share);
  }
}

static void add_banks(trace *t) {
  int count = t->recording->machine->offchip.bank_count;
  loads all = {0};
  name_track(t, BANKS, 0, "off-chip memory");
  for (int bank = 0; bank < count; bank++) {
    const tl_load **load = TL_APPEND(t->text.arena, all, &t->recording->banks[bank]);
    if (count <= MOST_BANKS_APART)
      add_counter(t, BANKS, tl_format(t->text.arena, "bank %02d", bank), (loads){load, 1});
  }
  if (count > MOST_BANKS_APART)
    add_counter(t, BANKS, "busiest bank", all);
}

static void add_networks(trace *t) {
  const tl_machine *machine = t->recording->machine;
  name_track(t, NETWORKS, 0, "networks");
  for (int network = 0; network < machine->network_count; network++) {
    loads used = {0};
    for (int link = 0; link < machine->link_count; link++)
      if (machine->links[link].network == network && t->recording->links[link].cycles > 0)
        TL_APPEND(t->text.arena, used, &t->recording->links[link]);
    add_counter(t, NETWORKS,
                tl_format(t->text.arena, "%s's busiest link", machine->networks[network].name),
                used);
  }
}

const char *tl_trace_text(tl_arena *arena, const tl_recording *recording) {
  trace t = {{arena}, recording};
  const char **names = TL_NEW_ARRAY(arena, const char *, recording->activity_count);
  for (int i = 0; i < recording->activity_count; i++)
    names[i] = quoted(arena, recording->activities[i].name);
  tl_text_print(&t.text,
                "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_sort_index\","
                "\"args\":{\"sort_index\":0}}",
                LAUNCHES);
  add_launches(&t);
  add_banks(&t);
  add_networks(&t);
  for (int core = 0; core < recording->machine->core_count; core++)
    add_core(&t, core, names);
  tl_text_print(
      &t.text,
      "\n],\"displayTimeUnit\":\"ns\",\"metadata\":{\"tileloom_trace\":%d,\"hardware\":%s,"
      "\"times\":\"simulated\"}}\n",
      TRACE_VERSION, quoted(arena, recording->machine->name));
  return tl_text_string(&t.text);
}
