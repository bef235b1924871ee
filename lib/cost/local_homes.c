// Elements of every core's block, on a middle trip, are followed to the cores that hold them. So a
// block that lies on its own core costs no link, and one that many cores want costs its holder's
// port many times.
#include "cost/local_homes.h"

#include "ir/node.h"
#include "mapping/sharing.h"
#include "support/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 256, FEWEST_SAMPLES = 2 }; // in all, and of one core

typedef struct {
  const tl_schedule *schedule;
  const tl_stream *stream;
  const tl_machine *machine;
  tl_local_shards shards;
  int network, drawn, *route;
  float *links, *ports; // cycles for each byte
  double flight_cycles, movers;
} tracer;

// The golden ratio's multiples, and those of its like in two dimensions, fill a range evenly.
static double spread(int drawn, int side) {
  static const double steps[] = {0.7548776662, 0.5698402910, 0.6180339887};
  double value = 0.5 + drawn * steps[side];
  return value - floor(value);
}

static void find_places(const tl_plan *plan, const int *at, int64_t *places) {
  int faster[TL_MAX_AXES] = {0}; // the cores that the axis has so far, less one
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    for (int i = 0, rest = at[d]; i < TL_MAX_SPREADS && plan->spreads[d][i].cores; i++) {
      tl_spread part = plan->spreads[d][i];
      places[part.axis] += rest % part.cores * (faster[part.axis] + 1);
      faster[part.axis] = (faster[part.axis] + 1) * part.cores - 1;
      rest /= part.cores;
    }
}

static int64_t sample_axis(const tracer *t, int axis, int64_t place) {
  const tl_split *split = &t->schedule->splits[axis];
  int64_t trip = (split->trips - 1) / 2, length = split->block;
  int64_t start =
      split->run ? place * split->run + trip * length : (trip * split->cores + place) * length;
  length = tl_min(tl_min(length, split->run ? split->run : length), split->extent - start);
  return start + (int64_t)(spread(t->drawn, axis == t->stream->orientation.column) *
                           (double)tl_max(length, 0));
}

// What is no plain axis may be anywhere in its range. Negative for a core that has no block.
static int64_t sample_offset(const tracer *t, const int64_t *places, int64_t elements) {
  tl_sum sum = tl_sum_of(&t->stream->access->offset);
  double offset = (double)sum.constant;
  for (int i = 0; i < sum.count; i++) {
    const tl_node *term = sum.terms[i];
    double value = floor((double)term->low +
                         spread(t->drawn, 2) *
                             fmin((double)term->high - (double)term->low + 1, (double)elements));
    if (term->kind == TL_NODE_AXIS)
      value = (double)sample_axis(t, term->axis, places[term->axis]);
    if (value > (double)term->high)
      return -1;
    offset += (double)sum.coefficients[i] * value;
  }
  offset = fabs(offset);
  return (int64_t)(offset < (double)elements ? offset : fmod(offset, (double)elements));
}

static int holder_of(const tracer *t, int64_t offset) {
  tl_view view = t->schedule->tiling->views[t->stream->access->storage];
  int64_t tile = t->schedule->problem->analysis->tile_size, page = offset / view.columns;
  if (view.tiled)
    page = (page / view.rows * tl_ceil_divide(view.rows, tile) + page % view.rows / tile) *
               t->shards.pages[1] +
           offset % view.columns / tile;
  int at[TL_MAX_DIMENSIONS] = {0};
  tl_holder_of(&t->shards, page, at);
  return tl_core_at(t->machine, at);
}

static void add_traffic(tracer *t, int core, int holder, double share) {
  const tl_machine *machine = t->machine;
  const tl_network *network = &machine->networks[t->network];
  bool writes = !t->stream->access->load;
  int ends[] = {machine->core_nodes[holder], machine->core_nodes[core]};
  int count = tl_route(machine, t->network, ends[writes], ends[!writes], t->route);
  for (int i = 0; i < count; i++) {
    t->links[t->route[i]] += (float)(share / machine->links[t->route[i]].bytes_per_cycle);
    t->flight_cycles += share * machine->links[t->route[i]].latency_cycles;
  }
  t->ports[holder] +=
      (float)(share / (network->port_bytes_per_cycle * (writes ? 1 : network->send_efficiency)));
  t->movers += share;
}

static void trace_core(tracer *t, const int *at, int samples) {
  const tl_schedule *schedule = t->schedule;
  int64_t elements =
      schedule->problem->analysis->program->storages.items[t->stream->access->storage].elements;
  int64_t places[TL_MAX_AXES] = {0};
  int on_chip[TL_MAX_DIMENSIONS];
  find_places(schedule->plan, at, places);
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    on_chip[d] = at[d] + schedule->plan->origin[d];
  for (int i = 0; i < samples; i++, t->drawn++) {
    int64_t offset = sample_offset(t, places, elements);
    if (offset >= 0)
      add_traffic(t, tl_core_at(t->machine, on_chip), holder_of(t, offset), 1.0 / samples);
  }
}

static bool reads_for_group(const tl_schedule *schedule, const tl_stream *stream, const int *at) {
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    if (stream->group[d] == 1)
      continue;
    unsigned summed = tl_sender_dimensions(schedule, stream, d);
    int place = stream->reading == TL_READ_IN_TURNS ? (stream->group[d] - 1) / 2 : 0;
    for (int other = 0; summed >> other; other++)
      place += summed >> other & 1 ? at[other] : 0;
    if (at[d] % stream->group[d] != place % stream->group[d])
      return false;
  }
  return true;
}

static tl_holder_load trace(const tl_schedule *schedule, const tl_stream *stream) {
  const tl_machine *machine = schedule->problem->machine;
  int servers = machine->link_count + machine->core_count;
  tracer t = {schedule,
              stream,
              machine,
              tl_shards_of(schedule, stream->access->storage),
              machine->movers[stream->mover].network,
              .route = calloc(machine->link_count + 1, sizeof *t.route),
              .links = calloc(servers, sizeof *t.links)};
  t.ports = t.links ? t.links + machine->link_count : NULL;
  int samples = (int)tl_max(SAMPLES * stream->group_size / schedule->core_count, FEWEST_SAMPLES);
  for (int core = 0; t.route && t.links && core < schedule->core_count; core++) {
    int at[TL_MAX_DIMENSIONS];
    for (int d = 0, rest = core; d < TL_MAX_DIMENSIONS; rest /= schedule->cores[d++])
      at[d] = rest % schedule->cores[d];
    if (reads_for_group(schedule, stream, at))
      trace_core(&t, at, samples);
  }
  // The way back is as long, on average.
  tl_holder_load load = {0, machine->networks[t.network].latency_cycles +
                                2 * t.flight_cycles / fmax(t.movers, 1)};
  for (int i = 0; t.links && i < servers; i++)
    if (t.links[i] > load.cycles_per_byte)
      load.cycles_per_byte = t.links[i];
  free(t.route);
  free(t.links);
  return load;
}

tl_holder_load tl_load_on_holders(tl_table *known, const tl_schedule *schedule,
                                  const tl_stream *stream) {
  const tl_plan *plan = schedule->plan;
  int64_t key[5 + TL_HOME_WORDS + TL_MAX_DIMENSIONS * (TL_MAX_SPREADS + 1) + TL_MAX_AXES] = {
      (intptr_t)stream->access, schedule->tiling->axes, stream->mover,
      stream->reading == TL_READ_IN_TURNS, plan->first_core_sends};
  int count = 5;
  memcpy(key + count,
         &schedule->problem->analysis->program->storages.items[stream->access->storage].local,
         sizeof(tl_local_home));
  count += TL_HOME_WORDS;
  for (int d = 0; d < schedule->problem->machine->dimension_count; d++) {
    key[count++] = (int64_t)stream->group[d] << 8 | plan->origin[d];
    for (const tl_spread *part = plan->spreads[d]; part < plan->spreads[d] + TL_MAX_SPREADS; part++)
      key[count++] = (int64_t)part->cores << 8 | (uint8_t)part->axis;
  }
  TL_EACH_AXIS (axis, stream->axes)
    key[count++] = schedule->splits[axis].block << 1 | (schedule->splits[axis].run > 0);
  void **slot = tl_table_slot(known, key, count * sizeof *key);
  if (!*slot)
    *(tl_holder_load *)(*slot = TL_NEW(known->arena, tl_holder_load)) = trace(schedule, stream);
  return *(tl_holder_load *)*slot;
}
