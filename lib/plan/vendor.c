#include "plan/vendor.h"

#include "plan/space.h"
#include "support/integer.h"

enum { ROWS, COLUMNS, INNER, ROLE_COUNT };
// TTNN's constants, from matmul_program_config.cpp.
enum { NARROW_RATIO = 8, USUAL_INNER_TILES = 2 };
enum { LARGEST_BLOCK_TILES = 1024 };

// The axes of a product of matrices, and their lengths.
typedef struct {
  tl_trials *trials;
  int axes[ROLE_COUNT];
  int64_t tiles[ROLE_COUNT];
} product;

static const tl_node *largest_contraction(const tl_analysis *analysis) {
  const tl_node *largest = NULL;
  double most = 0;
  TL_EACH (item, analysis->program->nodes) {
    const tl_node *node = *item;
    if (node->kind != TL_NODE_CONTRACT || analysis->values[node->id].origin != TL_COMPUTED)
      continue;
    double points = tl_point_count(analysis->program, node->axes | node->reduced);
    if (points > most) {
      most = points;
      largest = node;
    }
  }
  return largest;
}

static bool find_product(tl_trials *trials, product *p) {
  const tl_analysis *analysis = trials->problem->analysis;
  const tl_node *node = largest_contraction(analysis);
  if (!node)
    return false;
  tl_axes tiled = analysis->tilings.items[0]->axes, kept = tiled & analysis->parallel;
  tl_axes left = node->inputs[0]->axes, right = node->inputs[1]->axes;
  tl_axes roles[ROLE_COUNT] = {left & ~right & kept, right & ~left & kept, node->reduced & tiled};
  *p = (product){trials};
  for (int role = 0; role < ROLE_COUNT; role++) {
    if (!roles[role])
      return false;
    p->axes[role] = __builtin_ctz(roles[role]);
    p->tiles[role] =
        tl_ceil_divide(analysis->program->axes.items[p->axes[role]].extent, analysis->tile_size);
  }
  return true;
}

// `even` lies along the machine's first dimension and `odd` along its second, and so on in turn.
// The left operand has the last mover to itself. The first reads the rest and writes the result.
static tl_plan dataflow(const product *p, int even, int odd) {
  const tl_problem *problem = p->trials->problem;
  const tl_machine *machine = problem->machine;
  tl_plan plan = tl_smallest_plan(problem, problem->analysis->tilings.items[0]->axes);
  plan.first_core_sends = true;
  for (int d = 0; d < machine->dimension_count; d++)
    if (machine->dimensions[d].size > 1)
      plan.spreads[d][0] = (tl_spread){p->axes[d % 2 ? odd : even], machine->dimensions[d].size};
  for (int i = 0; i < problem->analysis->accesses.count; i++) {
    const tl_access *access = &problem->analysis->accesses.items[i];
    tl_route_choice *route = &plan.routes[i];
    bool is_left = access->load && !(access->axes & tl_axis_bit(p->axes[COLUMNS]));
    route->mover = is_left ? machine->mover_count - 1 : 0;
    route->depth = access->load ? 2 : 1;
    if (access->load && machine->networks[machine->movers[route->mover].network].multicast)
      route->share = (1 << machine->dimension_count) - 1;
  }
  return plan;
}

// The vendor also stores a result while finishing it and, in 2D, writes it on both networks.
static tl_plan original(const product *p, int even, int odd) {
  tl_plan plan = dataflow(p, even, odd);
  bool has_threads = !p->trials->problem->machine->is_single_threaded;
  plan.sums = has_threads ? TL_SUMS_LAST : TL_SUMS_PACKER;
  plan.swaps_movers = has_threads && even != odd;
  return plan;
}

static const tl_trial *try_blocks(const product *p, tl_plan plan, const int64_t *tiles) {
  for (int role = 0; role < ROLE_COUNT; role++)
    plan.block[p->axes[role]] =
        tl_min(tiles[role], LARGEST_BLOCK_TILES) * p->trials->problem->analysis->tile_size;
  return tl_try_plan(p->trials, &plan);
}

static int64_t share_of(const product *p, const tl_plan *plan, int role) {
  return tl_ceil_divide(p->tiles[role], tl_plan_axis_cores(plan, p->axes[role]));
}

// The next length that divides a core's share or a share slightly larger, as on a smaller grid.
static int64_t next_block(int64_t share, int64_t tiles) {
  int64_t slack = tl_max(share / 8, 1);
  do
    tiles++;
  while (tiles <= share && tl_round_up(share, tiles) > share + slack);
  return tiles <= share + slack && tiles <= LARGEST_BLOCK_TILES ? tiles : 0;
}

// Larger blocks never fit where smaller ones do not.
static bool sweep_blocks(const product *p, const tl_plan *plan, int64_t *tiles, int role) {
  if (role == ROLE_COUNT)
    return tl_trial_fits(try_blocks(p, *plan, tiles));
  bool is_pinned = p->trials->terms->pins.mask.block[p->axes[role]], any_fits = false;
  for (tiles[role] = 1; tiles[role] && sweep_blocks(p, plan, tiles, role + 1);) {
    any_fits = true;
    tiles[role] = is_pinned ? 0 : next_block(share_of(p, plan, role), tiles[role]);
  }
  return any_fits;
}

static void tune_blocks(const product *p, tl_plan plan) {
  tl_apply_pins(&p->trials->terms->pins, &plan);
  sweep_blocks(p, &plan, (int64_t[ROLE_COUNT]){0}, 0);
}

// The original can sum in its result's buffer, which leaves more room for blocks. Lest the baseline
// be the weaker for that, it may also sum in the packer alone and write on either network.
static void tune(const product *p, int even, int odd) {
  const tl_problem *problem = p->trials->problem;
  tune_blocks(p, original(p, even, odd));
  for (int mover = 0; mover < problem->machine->mover_count; mover++) {
    tl_plan plan = dataflow(p, even, odd);
    for (int i = 0; i < problem->analysis->accesses.count; i++)
      if (!problem->analysis->accesses.items[i].load)
        plan.routes[i].mover = mover;
    tune_blocks(p, plan);
  }
}

void tl_search_multicast_1d(tl_trials *trials) {
  product p;
  if (!find_product(trials, &p))
    return;
  tune(&p, COLUMNS, COLUMNS);
  tune(&p, ROWS, ROWS);
}

void tl_search_multicast_2d(tl_trials *trials) {
  product p;
  if (find_product(trials, &p))
    tune(&p, COLUMNS, ROWS);
}

static double squareness(const int64_t *tiles) {
  return (double)tl_min(tiles[ROWS], tiles[COLUMNS]) / tl_max(tiles[ROWS], tiles[COLUMNS]);
}

// Of the blocks that divide a core's share and fit: the largest, and of those the squarest.
static const tl_trial *largest_fitting(const product *p, const tl_plan *plan, int64_t inner) {
  int64_t rows = share_of(p, plan, ROWS), columns = share_of(p, plan, COLUMNS);
  int64_t best[ROLE_COUNT] = {1, 1, inner};
  for (int64_t h = 1; h <= tl_min(rows, LARGEST_BLOCK_TILES); h++)
    for (int64_t w = 1; rows % h == 0 && w <= tl_min(columns, LARGEST_BLOCK_TILES); w++) {
      int64_t tiles[ROLE_COUNT] = {h, w, inner}, gain = h * w - best[ROWS] * best[COLUMNS];
      if (columns % w == 0 && (gain > 0 || (!gain && squareness(tiles) >= squareness(best))) &&
          tl_trial_fits(try_blocks(p, *plan, tiles))) {
        best[ROWS] = h;
        best[COLUMNS] = w;
      }
    }
  return try_blocks(p, *plan, best);
}

// The side that a 1D multicast spreads over the cores, or INNER where 2D multicast is taken.
static int long_side(const product *p) {
  int64_t shorter = tl_min(p->tiles[ROWS], p->tiles[COLUMNS]);
  int64_t longer = tl_max(p->tiles[ROWS], p->tiles[COLUMNS]);
  if (longer / shorter > NARROW_RATIO || shorter == 1)
    return p->tiles[ROWS] > p->tiles[COLUMNS] ? ROWS : COLUMNS;
  return INNER;
}

static tl_plan default_rule(const product *p) {
  int64_t depth = p->tiles[INNER], inner = depth % USUAL_INNER_TILES ? 1 : USUAL_INNER_TILES;
  int side = long_side(p);
  tl_plan plan = side == INNER ? original(p, COLUMNS, ROWS) : original(p, side, side);
  int64_t columns = p->trials->problem->machine->dimensions[0].size;
  if (side == INNER)
    inner = depth % columns ? 1 : depth / columns;
  const tl_trial *found = largest_fitting(p, &plan, inner);
  for (int64_t less = inner - 1; less && !tl_trial_fits(found); less--)
    if (inner % less == 0)
      found = largest_fitting(p, &plan, less);
  return found->plan;
}

// The rule's own attempts are not candidates, so they are made apart.
void tl_search_ttnn(tl_trials *trials) {
  tl_trials *attempts = tl_trials_create(trials->terms);
  product p;
  if (find_product(attempts, &p)) {
    tl_plan chosen = default_rule(&p);
    tl_try_plan(trials, &chosen);
  }
  tl_trials_destroy(attempts);
}
