// How many trips of a conditional loop are live. A table has the count at each point of the axes
// that decide it, and a plan deals those points out to the cores.
#include "analysis/sampling.h"
#include "cost/steps.h"
#include "support/integer.h"

#include <math.h>
#include <string.h>

enum { MOST_POINTS = 1024, MOST_STEPS_TRIED = 64, MOST_DECIDING_AXES = 4 };

// All of a plan that the answer depends on.
typedef struct {
  int32_t cores[MOST_DECIDING_AXES], zigzags[MOST_DECIDING_AXES], extents[MOST_DECIDING_AXES];
  int32_t disputed, steps_together;
} dealing;

typedef struct answer {
  dealing key;
  tl_live_trips live;
  struct answer *next;
} answer;

struct tl_trip_table {
  int axis;
  tl_nodes conditions;
  int axis_count, axes[MOST_DECIDING_AXES]; // none, if there are too many points to list
  double *live_steps;                       // the first of the axes is the fastest
  answer *answers;
  struct tl_trip_table *next;
};

typedef TL_LIST(tl_sampler) samplers;

static double count_live_steps(const tl_program *program, samplers all, int axis, int64_t *point) {
  int64_t steps = program->axes.items[axis].extent, tried = tl_min(steps, MOST_STEPS_TRIED);
  int live = 0;
  for (int i = 0; i < tried; i++) {
    point[axis] = (2 * i + 1) * steps / (2 * tried);
    bool holds = true;
    TL_EACH (sampler, all)
      holds = holds && tl_holds_at(sampler, point);
    live += holds;
  }
  return (double)live * steps / tried;
}

static void fill_table(tl_arena *arena, const tl_program *program, struct tl_trip_table *table) {
  samplers all = {0};
  tl_axes deciding = 0;
  TL_EACH (condition, table->conditions) {
    tl_sampler sampler;
    if (tl_sampler_make(arena, program, *condition, &sampler))
      deciding |= TL_APPEND(arena, all, sampler)->predicate->axes & ~tl_axis_bit(table->axis);
  }
  int64_t points = 1, point[TL_MAX_AXES];
  TL_EACH_AXIS (axis, deciding)
    points = tl_multiply(points, program->axes.items[axis].extent);
  bool is_listed = points <= MOST_POINTS && tl_axes_count(deciding) <= MOST_DECIDING_AXES;
  table->live_steps = TL_NEW_ARRAY(arena, double, is_listed ? points : 1);
  if (!is_listed) {
    table->live_steps[0] = program->axes.items[table->axis].extent;
    TL_EACH (sampler, all)
      table->live_steps[0] *= tl_live_share(sampler);
    return;
  }
  TL_EACH_AXIS (axis, deciding)
    table->axes[table->axis_count++] = axis;
  for (int64_t index = 0; index < points; index++) {
    int64_t rest = index;
    TL_EACH_AXIS (axis, deciding) {
      point[axis] = rest % program->axes.items[axis].extent;
      rest /= program->axes.items[axis].extent;
    }
    table->live_steps[index] = count_live_steps(program, all, table->axis, point);
  }
}

static struct tl_trip_table *table_of(tl_model *model, const tl_loop *loop) {
  for (struct tl_trip_table *table = model->trip_tables; table; table = table->next)
    if (table->axis == loop->axis && table->conditions.count == loop->conditions.count &&
        !memcmp(table->conditions.items, loop->conditions.items,
                loop->conditions.count * sizeof *loop->conditions.items))
      return table;
  struct tl_trip_table *table = TL_NEW(model->arena, struct tl_trip_table);
  *table = (struct tl_trip_table){loop->axis, .next = model->trip_tables};
  TL_EACH (condition, loop->conditions)
    TL_APPEND(model->arena, table->conditions, *condition);
  fill_table(model->arena, model->problem->analysis->program, table);
  return model->trip_tables = table;
}

// The table's entry for an index over blocks. A wide block takes the steps of its last point.
static int64_t point_of(const tl_schedule *schedule, const struct tl_trip_table *table,
                        int64_t index) {
  int64_t point = 0, stride = 1;
  for (int i = 0; i < table->axis_count; i++) {
    const tl_split *split = &schedule->splits[table->axes[i]];
    int64_t width = 1 + split->skipped_steps;
    point += (index % split->extent * width + width - 1) * stride;
    stride *= split->extent * width;
    index /= split->extent;
  }
  return point;
}

// Sharers keep in step, so each takes as long as the slowest: that of the other axes' same point.
static double slowest_sharer(const tl_schedule *schedule, const struct tl_trip_table *table,
                             tl_axes disputed, int first, int64_t index) {
  int64_t stride = 1;
  for (int i = 0; i < table->axis_count; stride *= schedule->splits[table->axes[i++]].extent) {
    const tl_split *split = &schedule->splits[table->axes[i]];
    if (i < first || !(disputed & tl_axis_bit(table->axes[i])))
      continue;
    int64_t own = index / stride % split->extent, start = own - own % split->cores;
    double most = 0;
    for (int64_t other = start; other < tl_min(start + split->cores, split->extent); other++)
      most = fmax(most,
                  slowest_sharer(schedule, table, disputed, i + 1, index + (other - own) * stride));
    return most;
  }
  return table->live_steps[point_of(schedule, table, index)];
}

static tl_live_trips deal(const tl_schedule *schedule, const struct tl_trip_table *table,
                          const dealing *key) {
  double trips[MOST_POINTS] = {0}, waves = 1, cores = 1; // by core, over all waves
  int64_t blocks = 1;
  for (int i = 0; i < table->axis_count; i++) {
    blocks *= key->extents[i];
    waves *= schedule->splits[table->axes[i]].trips;
    cores *= key->cores[i];
  }
  tl_live_trips live = {0};
  for (int64_t index = 0; index < blocks; index++) {
    int64_t core = 0, rest = index;
    for (int i = 0; i < table->axis_count; i++) {
      const tl_split *split = &schedule->splits[table->axes[i]];
      core = core * tl_min(split->cores, split->extent) +
             tl_place_of_block(split, rest % split->extent) % split->extent;
      rest /= split->extent;
    }
    double steps = slowest_sharer(schedule, table, key->disputed, 0, index);
    trips[core] += ceil(steps / key->steps_together);
    live.busiest = fmax(live.busiest, trips[core] / waves);
    live.mean += steps / key->steps_together / waves / cores;
  }
  return live;
}

tl_live_trips tl_count_live_trips(tl_model *model, const tl_schedule *schedule,
                                  const tl_loop *loop) {
  struct tl_trip_table *table = table_of(model, loop);
  const tl_split *own = &schedule->splits[loop->axis];
  dealing key = {.disputed = loop->disputed,
                 .steps_together = (1 + own->skipped_steps) * own->cores};
  for (int i = 0; i < table->axis_count; i++) {
    key.cores[i] = schedule->splits[table->axes[i]].cores;
    key.extents[i] = schedule->splits[table->axes[i]].extent;
    key.zigzags[i] = schedule->splits[table->axes[i]].zigzags;
  }
  for (const answer *known = table->answers; known; known = known->next)
    if (!memcmp(&known->key, &key, sizeof key))
      return known->live;
  answer *added = TL_NEW(model->arena, answer);
  *added = (answer){key, deal(schedule, table, &key), table->answers};
  table->answers = added;
  return added->live;
}
