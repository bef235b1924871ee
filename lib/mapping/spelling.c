#include "mapping/spelling.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
  BLOCK,
  CORES,
  ORDER,
  SHARE,
  KEEP,
  DEPTH,
  VIA,
  SENDERS,
  SUMS,
  SWAP,
  RELAY,
  READ,
  WINDOW,
  ORIGIN,
  SUB,
  DEAL,
  COMBINE,
  BANKS,
  KEY_COUNT
} decision;
static const char *const keys[KEY_COUNT] = {
    "block", "cores", "order", "share",  "keep",   "depth", "via",  "senders", "sums",
    "swap",  "relay", "read",  "window", "origin", "sub",   "deal", "combine", "banks"};
static const char *const combine_rules[] = {"tree", "chain"};
static const char *const sender_rules[] = {"diagonal", "first"};
static const char *const relays[TL_RELAY_COUNT] = {"multicast", "staged", "chain", "ring"};
static const char *const bank_rules[] = {"all", "near"};
static const char *const windows[] = {"reread", "slide"};
static const char *const readings[TL_READING_COUNT] = {"plain", "ahead", "turns"};
static const char *const deals[] = {"waves", "runs", "zigzag"};
static const char *const swap_rules[] = {"none", "half"};
static const char *const sum_rules[] = {"packer", "reload", "last"};

static tl_text *next_item(tl_text *lists, decision key) {
  if (lists[key].length)
    tl_text_print(&lists[key], ",");
  return &lists[key];
}

static void spell_route(const tl_machine *machine, const char *name, tl_route_choice route,
                        tl_route_choice usual, tl_text *lists) {
  if (route.share)
    tl_text_print(next_item(lists, SHARE), "%s", name);
  for (int d = 0; d < machine->dimension_count; d++)
    if (route.share >> d & 1)
      tl_text_print(&lists[SHARE], ":%s", machine->dimensions[d].name);
  if (route.keep)
    tl_text_print(next_item(lists, KEEP), "%s:%d", name, route.keep);
  if (route.depth != usual.depth)
    tl_text_print(next_item(lists, DEPTH), "%s:%d", name, route.depth);
  if (route.mover != usual.mover)
    tl_text_print(next_item(lists, VIA), "%s:%s", name, machine->movers[route.mover].name);
  if (route.relay)
    tl_text_print(next_item(lists, RELAY), "%s:%s", name, relays[route.relay]);
  if (route.reading)
    tl_text_print(next_item(lists, READ), "%s:%s", name, readings[route.reading]);
  if (route.slides)
    tl_text_print(next_item(lists, WINDOW), "%s:%s", name, windows[1]);
  if (route.is_near)
    tl_text_print(next_item(lists, BANKS), "%s:%s", name, bank_rules[1]);
}

static void spell_axis(const tl_analysis *analysis, const tl_plan *plan, int axis, tl_text *lists) {
  const char *name = analysis->program->axes.items[axis].name;
  tl_text_print(next_item(lists, BLOCK), "%s:%d", name, plan->block[axis]);
  if (plan->sub_block[axis])
    tl_text_print(next_item(lists, SUB), "%s:%d", name,
                  plan->sub_block[axis] * analysis->tile_size);
  if (plan->in_runs[axis])
    tl_text_print(next_item(lists, DEAL), "%s:%s", name, deals[1]);
}

const char *tl_spell_plan(tl_arena *arena, const tl_problem *problem, const tl_plan *plan) {
  const tl_analysis *analysis = problem->analysis;
  const tl_axis *axes = analysis->program->axes.items;
  const tl_plan usual = tl_default_plan(problem);
  tl_text lists[KEY_COUNT], line = {arena};
  for (int key = 0; key < KEY_COUNT; key++)
    lists[key] = (tl_text){arena};

  TL_EACH_AXIS (axis, tl_plan_tile_axes(problem, plan))
    spell_axis(analysis, plan, axis, lists);
  for (int d = 0; d < problem->machine->dimension_count; d++)
    if (plan->origin[d])
      tl_text_print(next_item(lists, ORIGIN), "%s:%d", problem->machine->dimensions[d].name,
                    plan->origin[d]);
  for (int d = 0; d < problem->machine->dimension_count; d++)
    for (int i = 0; i < TL_MAX_SPREADS && plan->spreads[d][i].cores; i++)
      tl_text_print(next_item(lists, CORES), "%s:%s:%d", problem->machine->dimensions[d].name,
                    axes[plan->spreads[d][i].axis].name, plan->spreads[d][i].cores);
  if (!lists[CORES].length)
    tl_text_print(&lists[CORES], "none");
  int order[TL_MAX_AXES], usual_order[TL_MAX_AXES];
  int wave_axes = tl_plan_wave_order(problem, plan, order);
  tl_plan_wave_order(problem, &usual, usual_order);
  if (memcmp(order, usual_order, wave_axes * sizeof *order) != 0)
    for (int i = 0; i < wave_axes; i++)
      tl_text_print(next_item(lists, ORDER), "%s", axes[order[i]].name);
  for (int i = 0; i < analysis->accesses.count; i++)
    spell_route(problem->machine, analysis->accesses.items[i].name, plan->routes[i],
                usual.routes[i], lists);
  TL_EACH_AXIS (axis, analysis->parallel)
    if (plan->zigzags[axis] && !plan->in_runs[axis])
      tl_text_print(next_item(lists, DEAL), "%s:%s", axes[axis].name, deals[2]);
  if (plan->combines_by_chain)
    tl_text_print(&lists[COMBINE], "%s", combine_rules[1]);
  if (plan->first_core_sends)
    tl_text_print(&lists[SENDERS], "%s", sender_rules[1]);
  if (plan->swaps_movers)
    tl_text_print(&lists[SWAP], "%s", swap_rules[1]);
  if (plan->sums)
    tl_text_print(&lists[SUMS], "%s", sum_rules[plan->sums]);

  for (int key = 0; key < KEY_COUNT; key++)
    if (lists[key].length)
      tl_text_print(&line, "%s%s=%s", line.length ? " " : "", keys[key], lists[key].data);
  return tl_text_string(&line);
}

typedef struct {
  tl_job *job;
  const tl_problem *problem;
  tl_pins *pins;
  const char *item; // for messages
  char *rest;       // of the item's fields
  const char *axes[TL_MAX_AXES], *accesses[TL_MAX_ACCESSES];
  const char *dimensions[TL_MAX_DIMENSIONS], *movers[TL_MAX_MOVERS];
} parser;

#define PIN(p, field, value)                                                                       \
  ((p)->pins->values.field = (value),                                                              \
   memset(&(p)->pins->mask.field, 0xff, sizeof((p)->pins->mask.field)))
#define REJECT(p, format, ...)                                                                     \
  TL_FAIL((p)->job, TL_NOWHERE, "in the plan, '%s': " format, (p)->item, __VA_ARGS__)

static bool take_name(parser *p, const char *what, const char *const *names, int count,
                      int *found) {
  const char *field = strsep(&p->rest, ":");
  *found = tl_find_name(names, count, field);
  // Names may differ by case alone, and then the exact one is meant.
  for (int i = 0; field && i < count; i++)
    if (!strcmp(names[i], field))
      *found = i;
  char *end;
  long position = field && *field == '#' ? strtol(field + 1, &end, 10) : -1;
  if (*found < 0 && position >= 0 && position < count && end > field + 1 && !*end)
    *found = (int)position;
  return *found >= 0 ||
         REJECT(p, "expected %s (%s)", what,
                count ? tl_join_names(p->job->arena, names, count) : "there is none");
}

static bool take_number(parser *p, const char *what, int least, int most, int *number) {
  char *field = strsep(&p->rest, ":"), *end = NULL;
  long value = field ? strtol(field, &end, 10) : 0;
  if (!field || end == field || *end || value < least || value > most)
    return REJECT(p, "expected %s from %d to %d", what, least, most);
  *number = value;
  return true;
}

static bool take_axis(parser *p, int *axis) {
  return take_name(p, "an axis", p->axes, p->problem->analysis->program->axes.count, axis);
}

static bool take_parallel_axis(parser *p, int *axis) {
  const tl_analysis *analysis = p->problem->analysis;
  return take_axis(p, axis) &&
         (analysis->parallel & tl_axis_bit(*axis) ||
          REJECT(p, "each core walks axis '%s' itself; the parallel axes are [%s]", p->axes[*axis],
                 tl_axes_names(p->job->arena, analysis->program, analysis->parallel)));
}

static bool take_spread_axis(parser *p, int *axis) {
  const tl_analysis *analysis = p->problem->analysis;
  tl_axes allowed = analysis->parallel | analysis->divisible;
  return take_axis(p, axis) &&
         (allowed & tl_axis_bit(*axis) ||
          REJECT(p, "each core walks axis '%s' itself; the axes that can be spread are [%s]",
                 p->axes[*axis], tl_axes_names(p->job->arena, analysis->program, allowed)));
}

static bool take_dimension(parser *p, int *dimension) {
  return take_name(p, "a dimension of the machine", p->dimensions,
                   p->problem->machine->dimension_count, dimension);
}

static bool parse_block(parser *p) {
  int axis, block, tile = p->problem->analysis->tile_size;
  if (!take_axis(p, &axis) || !take_number(p, "a block size", 1, TL_MAX_BLOCK, &block))
    return false;
  if (block > 1 && block % tile)
    return REJECT(p, "a block is 1 or a multiple of the tile size %d, such as %d", tile,
                  (block + tile - 1) / tile * tile);
  PIN(p, block[axis], block);
  return true;
}

static bool parse_sub_block(parser *p) {
  int axis, size, tile = p->problem->analysis->tile_size;
  if (!take_axis(p, &axis) || !take_number(p, "a sub-block size", 1, UINT8_MAX * tile, &size))
    return false;
  if (size % tile)
    return REJECT(p, "a sub-block is a multiple of the tile size %d, such as %d", tile,
                  (size + tile - 1) / tile * tile);
  return PIN(p, sub_block[axis], size / tile);
}

static bool parse_origin(parser *p) {
  int d, first;
  return take_dimension(p, &d) &&
         take_number(p, "a core", 0, p->problem->machine->dimensions[d].size - 1, &first) &&
         PIN(p, origin[d], first);
}

static bool parse_deal(parser *p) {
  int axis, deal;
  return take_parallel_axis(p, &axis) && take_name(p, "a rule", deals, TL_LENGTH(deals), &deal) &&
         PIN(p, in_runs[axis], deal == 1) && PIN(p, zigzags[axis], deal == 2);
}

static bool parse_spread(parser *p) {
  memset(p->pins->mask.spreads, 0xff, sizeof p->pins->mask.spreads);
  if (!strcasecmp(p->rest, "none")) {
    memset(p->pins->values.spreads, 0, sizeof p->pins->values.spreads);
    return strsep(&p->rest, ":");
  }
  int d, axis, cores, used = 0;
  if (!take_dimension(p, &d) || !take_spread_axis(p, &axis))
    return false;
  int size = p->problem->machine->dimensions[d].size;
  int taken = tl_plan_dimension_cores(&p->pins->values, d);
  if (!take_number(p, "a number of cores", 1, size, &cores))
    return false;
  if (cores * taken > size)
    return REJECT(p,
                  "with the %d that %s carries already, that makes %d cores, and it has %d; "
                  "%s:%s:%d would fit",
                  taken, p->dimensions[d], cores * taken, size, p->dimensions[d], p->axes[axis],
                  size / taken);
  while (used < TL_MAX_SPREADS && p->pins->values.spreads[d][used].cores)
    used++;
  if (used == TL_MAX_SPREADS)
    return REJECT(p, "a dimension carries at most %d axes", TL_MAX_SPREADS);
  if (cores > 1)
    p->pins->values.spreads[d][used] = (tl_spread){axis, cores};
  return true;
}

static bool parse_share(parser *p, int access) {
  int share = 0, d;
  if (p->rest && !strcasecmp(p->rest, "none"))
    p->rest = NULL;
  else
    do {
      if (!take_dimension(p, &d))
        return false;
      share |= 1 << d;
    } while (p->rest);
  PIN(p, routes[access].share, share);
  return true;
}

static bool parse_route(parser *p, decision key) {
  const tl_analysis *analysis = p->problem->analysis;
  int access, value;
  if (!take_name(p, "a tensor", p->accesses, analysis->accesses.count, &access))
    return false;
  if ((key == SHARE || key == KEEP || key == RELAY || key == READ || key == WINDOW) &&
      !analysis->accesses.items[access].load)
    return REJECT(p, "'%s' is stored, and only loads are shared or kept", p->accesses[access]);
  switch (key) {
  case SHARE: return parse_share(p, access);
  case KEEP:
    return take_number(p, "a number of loops", 0, TL_MAX_AXES, &value) &&
           PIN(p, routes[access].keep, value);
  case RELAY:
    return take_name(p, "a relay", relays, TL_RELAY_COUNT, &value) &&
           PIN(p, routes[access].relay, value);
  case READ:
    return take_name(p, "a way to read", readings, TL_READING_COUNT, &value) &&
           PIN(p, routes[access].reading, value);
  case WINDOW:
    return take_name(p, "a rule", windows, TL_LENGTH(windows), &value) &&
           PIN(p, routes[access].slides, value);
  case BANKS:
    return take_name(p, "a rule", bank_rules, TL_LENGTH(bank_rules), &value) &&
           PIN(p, routes[access].is_near, value);
  case DEPTH:
    return take_number(p, "a depth", 1, TL_MAX_DEPTH, &value) &&
           PIN(p, routes[access].depth, value);
  default:
    return take_name(p, "a thread", p->movers,
                     p->problem->machine->mover_count + p->problem->machine->helper_count,
                     &value) &&
           PIN(p, routes[access].mover, value);
  }
}

static bool parse_item(parser *p, decision key, int position) {
  int value;
  switch (key) {
  case BLOCK: return parse_block(p);
  case CORES: return parse_spread(p);
  case SUB: return parse_sub_block(p);
  case ORIGIN: return parse_origin(p);
  case DEAL: return parse_deal(p);
  case ORDER:
    // Negative ranks put the listed axes outside any that are not.
    return take_parallel_axis(p, &value) &&
           PIN(p, rank[value], position % TL_MAX_AXES - TL_MAX_AXES);
  case COMBINE:
    return take_name(p, "a rule", combine_rules, TL_LENGTH(combine_rules), &value) &&
           PIN(p, combines_by_chain, value);
  case SENDERS:
    return take_name(p, "a rule", sender_rules, TL_LENGTH(sender_rules), &value) &&
           PIN(p, first_core_sends, value);
  case SWAP:
    return take_name(p, "a rule", swap_rules, TL_LENGTH(swap_rules), &value) &&
           PIN(p, swaps_movers, value);
  case SUMS:
    return take_name(p, "a rule", sum_rules, TL_LENGTH(sum_rules), &value) && PIN(p, sums, value);
  default: return parse_route(p, key);
  }
}

static bool parse_decision(parser *p, char *text) {
  tl_arena *arena = p->job->arena;
  p->item = tl_format(arena, "%s", text);
  int key = tl_find_name(keys, KEY_COUNT, strsep(&text, "="));
  if (key < 0 || !text)
    return REJECT(p, "expected KEY=VALUE, with KEY one of %s",
                  tl_join_names(arena, keys, KEY_COUNT));
  for (int position = 0; text; position++) {
    p->rest = strsep(&text, ",");
    p->item = tl_format(arena, "%s=%s", keys[key], p->rest);
    if (!parse_item(p, key, position))
      return false;
    if (p->rest)
      return REJECT(p, "unexpected ':%s'", p->rest);
  }
  return true;
}

bool tl_parse_pins(tl_job *job, const tl_problem *problem, const char *spelling, tl_pins *pins) {
  const tl_analysis *analysis = problem->analysis;
  parser p = {job, problem, pins};
  for (int i = 0; i < analysis->program->axes.count; i++)
    p.axes[i] = analysis->program->axes.items[i].name;
  for (int i = 0; i < analysis->accesses.count; i++)
    p.accesses[i] = analysis->accesses.items[i].name;
  for (int i = 0; i < problem->machine->dimension_count; i++)
    p.dimensions[i] = problem->machine->dimensions[i].name;
  for (int i = 0; i < problem->machine->mover_count + problem->machine->helper_count; i++)
    p.movers[i] = problem->machine->movers[i].name;
  for (char *rest = tl_format(job->arena, "%s", spelling); rest;) {
    char *text = strsep(&rest, " \t\r\n;");
    if (*text && !parse_decision(&p, text))
      return false;
  }
  return true;
}

void tl_apply_pins(const tl_pins *pins, tl_plan *plan) {
  const uint8_t *restrict values = (const uint8_t *)&pins->values;
  const uint8_t *restrict mask = (const uint8_t *)&pins->mask;
  uint8_t *restrict bytes = (uint8_t *)plan;
  for (size_t i = 0; i < sizeof *plan; i++)
    bytes[i] = (bytes[i] & ~mask[i]) | (values[i] & mask[i]);
}

bool tl_parse_plan(tl_job *job, const tl_problem *problem, const char *spelling, tl_plan *plan) {
  tl_pins pins = {0};
  *plan = tl_default_plan(problem);
  if (!tl_parse_pins(job, problem, spelling, &pins))
    return false;
  tl_apply_pins(&pins, plan);
  return true;
}
