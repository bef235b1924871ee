#include "sim/recorder.h"

#include "support/integer.h"
#include "support/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
  SPANS_IN_ALL = 1 << 19, // shared out as if each core had the usual tracks
  USUAL_TRACKS = 4,
  FEWEST_SPANS = 64,
  MOST_SPANS = 1 << 15, // of one track; the first core's and the last's may always have so many
  ACTIVITIES_PER_LAUNCH = 512
};

typedef struct {
  double until[TL_MAX_TRACKS];        // from the start of the step
  double grain_cycles[TL_MAX_TRACKS]; // neighbours that together are no longer are merged
  int launch;
} core_progress;

// The first thing in its mapping. Only pages that are touched take room.
struct tl_recorder {
  tl_recording recording;
  size_t size_bytes, used_bytes;
  int activity_limit, first_of_step;
  double origin;
  core_progress *cores;
  tl_table activities; // the process's own: by launch, track and the addresses of the words
};

static int span_limit(const tl_machine *machine, int core) {
  if (core == 0 || core == machine->core_count - 1)
    return MOST_SPANS;
  return (int)tl_min(tl_max(SPANS_IN_ALL / USUAL_TRACKS / machine->core_count, FEWEST_SPANS),
                     MOST_SPANS);
}

static size_t load_count(const tl_machine *machine) {
  return (size_t)machine->link_count + machine->offchip.bank_count;
}

//===--- Memory ---===//

static void *take(tl_recorder *recorder, size_t count, size_t item_bytes) {
  void *taken = (char *)recorder + recorder->used_bytes;
  recorder->used_bytes += count * item_bytes;
  return taken;
}

// Every size is a multiple of eight.
static size_t most_bytes(const tl_machine *machine, int launch_count) {
  size_t bytes =
      sizeof(tl_recorder) +
      launch_count * (sizeof(tl_recorded_launch) + ACTIVITIES_PER_LAUNCH * sizeof(tl_activity)) +
      load_count(machine) * (sizeof(tl_load) + TL_LOAD_PERIODS * sizeof(float));
  for (int core = 0; core < machine->core_count; core++)
    bytes += sizeof(core_progress) +
             TL_MAX_TRACKS * (sizeof(tl_track) + span_limit(machine, core) * sizeof(tl_span));
  return bytes;
}

tl_recorder *tl_recorder_create(tl_arena *arena, const tl_machine *machine, int launch_count) {
  size_t size_bytes = most_bytes(machine, launch_count);
  tl_recorder *recorder = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (recorder == MAP_FAILED)
    return NULL;
  *recorder = (tl_recorder){{machine, .period_cycles = 1},
                            size_bytes,
                            sizeof *recorder,
                            launch_count * ACTIVITIES_PER_LAUNCH,
                            .activities = {arena}};
  tl_recording *recording = &recorder->recording;
  recording->launches = take(recorder, launch_count, sizeof(tl_recorded_launch));
  recording->activities = take(recorder, recorder->activity_limit, sizeof(tl_activity));
  recording->tracks = take(recorder, machine->core_count, sizeof *recording->tracks);
  recording->links = take(recorder, load_count(machine), sizeof(tl_load));
  recording->banks = recording->links + machine->link_count;
  recorder->cores = take(recorder, machine->core_count, sizeof(core_progress));
  return recorder;
}

static void *copy_of(tl_arena *arena, const void *items, size_t count, size_t item_bytes) {
  return items ? memcpy(tl_arena_allocate(arena, count, item_bytes), items, count * item_bytes)
               : NULL;
}
#define OWN(arena, items, count) ((items) = copy_of(arena, items, count, sizeof *(items)))

void tl_recorder_copy(const tl_recorder *recorder, tl_arena *arena, tl_recording *recording) {
  const tl_machine *machine = recorder->recording.machine;
  *recording = recorder->recording;
  OWN(arena, recording->launches, recording->launch_count);
  OWN(arena, recording->activities, recording->activity_count);
  OWN(arena, recording->tracks, machine->core_count);
  OWN(arena, recording->links, load_count(machine));
  recording->banks = recording->links + machine->link_count;
  for (int core = 0; core < machine->core_count; core++)
    for (int track = 0; track < recording->track_count; track++)
      OWN(arena, recording->tracks[core][track].spans, recording->tracks[core][track].count);
  for (size_t i = 0; i < load_count(machine); i++)
    OWN(arena, recording->links[i].period_cycles, TL_LOAD_PERIODS);
}

void tl_recorder_destroy(tl_recorder *recorder) {
  if (recorder)
    munmap(recorder, recorder->size_bytes);
}

//===--- Links and banks ---===//

// Periods double in length until they reach the time.
static void reach(tl_recording *recording, double time) {
  while (time >= recording->period_cycles * TL_LOAD_PERIODS) {
    recording->period_cycles *= 2;
    for (size_t i = 0; i < load_count(recording->machine); i++) {
      float *busy = recording->links[i].period_cycles;
      for (int period = 0; busy && period < TL_LOAD_PERIODS; period++)
        busy[period] = period < TL_LOAD_PERIODS / 2 ? busy[2 * period] + busy[2 * period + 1] : 0;
    }
  }
}

tl_load *tl_link_load(tl_recorder *recorder, int link) {
  return &recorder->recording.links[link];
}

tl_load *tl_bank_load(tl_recorder *recorder, int bank) {
  return &recorder->recording.banks[bank];
}

void tl_record_load(tl_recorder *recorder, tl_load *load, double start, double end) {
  if (!load->period_cycles)
    load->period_cycles = take(recorder, TL_LOAD_PERIODS, sizeof(float));
  load->cycles += end - start;
  start += recorder->origin;
  end += recorder->origin;
  reach(&recorder->recording, end);
  double length = recorder->recording.period_cycles;
  for (int period = (int)(start / length); start < end; period++) {
    double stop = fmin(end, (period + 1) * length);
    load->period_cycles[period] += (float)(stop - start);
    start = stop;
  }
}

//===--- Launches ---===//

static bool runs_on(const tl_machine *machine, const tl_manifest_kernel *kernel, int core) {
  int at[TL_MAX_DIMENSIONS];
  tl_core_coordinates(machine, core, at);
  for (int d = 0; d < machine->dimension_count; d++)
    if (at[d] < kernel->origin[d] || at[d] >= kernel->origin[d] + kernel->cores[d])
      return false;
  return true;
}

void tl_record_step(tl_recorder *recorder, const tl_manifest_kernel *kernels, int count,
                    double start) {
  tl_recording *recording = &recorder->recording;
  recorder->origin = start;
  recorder->first_of_step = recording->launch_count;
  for (const tl_manifest_kernel *kernel = kernels; kernel < kernels + count; kernel++) {
    tl_recorded_launch *launch = &recording->launches[recording->launch_count];
    *launch = (tl_recorded_launch){.launched = recording->cycles, start};
    snprintf(launch->name, sizeof launch->name, "%s", kernel->name);
    for (int core = 0; core < recording->machine->core_count; core++)
      if (runs_on(recording->machine, kernel, core)) {
        recorder->cores[core].launch = recording->launch_count;
        memset(recorder->cores[core].until, 0, sizeof recorder->cores[core].until);
      }
    recording->launch_count++;
  }
}

void tl_record_step_end(tl_recorder *recorder, double end) {
  tl_recording *recording = &recorder->recording;
  for (int i = recorder->first_of_step; i < recording->launch_count; i++)
    recording->launches[i].end = end;
  recording->cycles = end;
  reach(recording, end);
}

//===--- Tracks ---===//

// Names beyond the limit share the last track.
static int find_track(tl_recording *recording, const char *name) {
  for (int i = 0; i < recording->track_count; i++)
    if (!strncmp(recording->track_names[i], name, TL_LABEL_BYTES - 1))
      return i;
  if (recording->track_count < TL_MAX_TRACKS)
    snprintf(recording->track_names[recording->track_count++], TL_LABEL_BYTES, "%s", name);
  return recording->track_count - 1;
}

double tl_recorded_until(tl_recorder *recorder, int core, const char *track) {
  return recorder->cores[core].until[find_track(&recorder->recording, track)];
}

// Activities beyond the limit count as the last.
static tl_activity *name_activity(tl_recorder *recorder, int launch, int track,
                                  const tl_doing *doing) {
  tl_recording *recording = &recorder->recording;
  tl_activity wanted = {.kind = doing->kind, launch, track};
  snprintf(wanted.name, sizeof wanted.name, doing->subject ? "%s `%s`" : "%s", doing->verb,
           doing->subject);
  for (int i = recording->activity_count - 1;
       i >= 0 && recording->activities[i].launch >= recorder->first_of_step; i--)
    if (recording->activities[i].launch == launch && recording->activities[i].track == track &&
        !strcmp(recording->activities[i].name, wanted.name))
      return &recording->activities[i];
  if (recording->activity_count < recorder->activity_limit)
    recording->activities[recording->activity_count++] = wanted;
  return &recording->activities[recording->activity_count - 1];
}

static tl_activity *find_activity(tl_recorder *recorder, int launch, int track,
                                  const tl_doing *doing) {
  uintptr_t key[] = {(uintptr_t)launch * TL_MAX_TRACKS + track, (uintptr_t)doing->verb,
                     (uintptr_t)doing->subject};
  void **known = tl_table_slot(&recorder->activities, key, sizeof key);
  if (!*known)
    *known = name_activity(recorder, launch, track, doing);
  return *known;
}

static void append_span(tl_track *track, double grain_cycles, tl_span span) {
  tl_span *last = track->count ? &track->spans[track->count - 1] : NULL;
  bool continues = last && last->activity == span.activity && last->end == span.start;
  if (!continues && (!last || span.end - last->start > grain_cycles)) {
    track->spans[track->count++] = span;
    return;
  }
  last->end = span.end;
  for (int kind = 0; kind < TL_ACTIVITY_KINDS; kind++)
    last->kind_cycles[kind] += span.kind_cycles[kind];
  if (last->activity == span.activity) {
    last->own_cycles += span.own_cycles;
  } else if (span.own_cycles > last->own_cycles) {
    last->activity = span.activity;
    last->own_cycles = span.own_cycles;
  }
}

static void coarsen(tl_track *track, double *grain_cycles) {
  int count = track->count;
  *grain_cycles = fmax(1.5 * *grain_cycles, 16);
  track->count = 0;
  for (int i = 0; i < count; i++)
    append_span(track, *grain_cycles, track->spans[i]);
}

void tl_record(tl_recorder *recorder, int core, tl_doing doing, double start, double end) {
  tl_recording *recording = &recorder->recording;
  int number = find_track(recording, doing.track), limit = span_limit(recording->machine, core);
  core_progress *progress = &recorder->cores[core];
  start = fmax(start, progress->until[number]);
  if (end <= start)
    return;
  progress->until[number] = end;
  tl_activity *activity = find_activity(recorder, progress->launch, number, &doing);
  activity->cycles += end - start;
  tl_span span = {recorder->origin + start, recorder->origin + end,
                  (int)(activity - recording->activities), (float)(end - start)};
  span.kind_cycles[doing.kind] = span.own_cycles;
  tl_track *track = &recording->tracks[core][number];
  if (!track->spans)
    track->spans = take(recorder, limit, sizeof(tl_span));
  while (track->count == limit)
    coarsen(track, &progress->grain_cycles[number]);
  append_span(track, progress->grain_cycles[number], span);
}
