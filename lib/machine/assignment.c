// Starts from the shortest routes, and then lets lanes trade banks while that lowers the sum of the
// links' loads to the fourth power.
#include "machine/assignment.h"

#include "support/integer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 64 };

typedef struct {
  const tl_machine *machine;
  int core_count, bank_count, lanes;
  const tl_bank_route **routes; // by core, then bank
  int *banks;                   // by core, then lane
  int *users;                   // by link: the lanes that cross it
  double *weights;              // by link: the load of one lane
  double *rises, *falls;        // by link: of its cost, with one lane more or fewer
  double *gains;                // by bank left, then bank joined: of the best move
  int *movers;                  // likewise: the lane that makes it
  double *joining;              // by bank: what it would cost one core
} assigner;

static const tl_bank_route *route_of(const assigner *a, int lane, int bank) {
  return &a->routes[lane / a->lanes][bank];
}

static double link_cost(const assigner *a, int link, int users) {
  double load = a->weights[link] * users, square = load * load;
  return square * square;
}

// Adds a lane to a bank's route, or takes one off, and returns the change in cost.
static double load_route(assigner *a, int lane, int bank, int change) {
  const tl_bank_route *way = route_of(a, lane, bank);
  double rise = 0;
  for (const int *link = way->links; link < way->links + way->length; link++) {
    rise -= link_cost(a, *link, a->users[*link]);
    rise += link_cost(a, *link, a->users[*link] += change);
  }
  return rise;
}

static double trade(assigner *a, int one, int other) {
  int first = a->banks[one], second = a->banks[other];
  a->banks[one] = second;
  a->banks[other] = first;
  double rise = load_route(a, one, first, -1);
  rise += load_route(a, other, second, -1);
  rise += load_route(a, one, second, 1);
  return rise + load_route(a, other, first, 1);
}

static int by_number(const void *left, const void *right) {
  return *(const int *)left - *(const int *)right;
}

static void take_shortest_routes(tl_arena *arena, assigner *a) {
  int *taken = TL_NEW_ARRAY(arena, int, a->core_count);
  int *given = TL_NEW_ARRAY(arena, int, a->bank_count);
  int left = a->core_count * a->lanes, room = left / a->bank_count;
  for (int length = 0; left; length++)
    for (int core = 0; core < a->core_count; core++)
      for (int bank = 0; bank < a->bank_count && taken[core] < a->lanes; bank++)
        while (a->routes[core][bank].length == length && taken[core] < a->lanes &&
               given[bank] < room) {
          int lane = core * a->lanes + taken[core]++;
          load_route(a, lane, a->banks[lane] = bank, 1);
          given[bank]++;
          left--;
        }
}

static double sum_along(const tl_bank_route *way, const double *by_link) {
  double sum = 0;
  for (int i = 0; i < way->length; i++)
    sum += by_link[way->links[i]];
  return sum;
}

static void find_best_moves(assigner *a) {
  for (int link = 0; link < a->machine->link_count; link++) {
    double now = link_cost(a, link, a->users[link]);
    a->rises[link] = link_cost(a, link, a->users[link] + 1) - now;
    a->falls[link] = now - link_cost(a, link, a->users[link] - 1);
  }
  for (int i = 0; i < a->bank_count * a->bank_count; i++)
    a->gains[i] = -INFINITY;
  for (int lane = 0; lane < a->core_count * a->lanes; lane++) {
    for (int bank = 0; lane % a->lanes == 0 && bank < a->bank_count; bank++)
      a->joining[bank] = sum_along(route_of(a, lane, bank), a->rises);
    double leaving = sum_along(route_of(a, lane, a->banks[lane]), a->falls);
    for (int bank = 0, move = a->banks[lane] * a->bank_count; bank < a->bank_count; bank++, move++)
      if (leaving - a->joining[bank] > a->gains[move]) {
        a->gains[move] = leaving - a->joining[bank];
        a->movers[move] = lane;
      }
  }
}

static bool make_trades(assigner *a) {
  bool improved = false;
  for (int first = 0; first < a->bank_count; first++)
    for (int second = 0; second < first; second++) {
      int one = a->movers[first * a->bank_count + second];
      int other = a->movers[second * a->bank_count + first];
      // A core's other lanes on the same bank are as good to trade.
      for (int step = 0; step < a->lanes; step++) {
        int mine = one - one % a->lanes, theirs = other - other % a->lanes;
        int mine_end = mine + a->lanes, theirs_end = theirs + a->lanes;
        while (mine < mine_end && a->banks[mine] != first)
          mine++;
        while (theirs < theirs_end && a->banks[theirs] != second)
          theirs++;
        if (mine == mine_end || theirs == theirs_end)
          break;
        if (trade(a, mine, theirs) > -1e-6) {
          trade(a, mine, theirs);
          break;
        }
        improved = true;
      }
    }
  return improved;
}

tl_bank_assignment tl_assign_banks(tl_arena *arena, tl_bank_routes *routes, int network,
                                   bool writes, const int *cores, int core_count) {
  const tl_machine *machine = routes->machine;
  int banks = machine->offchip.bank_count, links = machine->link_count;
  int lanes = banks / (int)tl_gcd(banks, core_count);
  tl_arena *scratch = tl_arena_create();
  assigner a = {machine,
                core_count,
                banks,
                lanes,
                .routes = TL_NEW_ARRAY(scratch, const tl_bank_route *, core_count),
                .banks = TL_NEW_ARRAY(scratch, int, core_count *lanes),
                .users = TL_NEW_ARRAY(scratch, int, links),
                .weights = TL_NEW_ARRAY(scratch, double, links),
                .rises = TL_NEW_ARRAY(scratch, double, links),
                .falls = TL_NEW_ARRAY(scratch, double, links),
                .gains = TL_NEW_ARRAY(scratch, double, banks *banks),
                .movers = TL_NEW_ARRAY(scratch, int, banks *banks),
                .joining = TL_NEW_ARRAY(scratch, double, banks)};
  for (int link = 0; link < links; link++)
    a.weights[link] = machine->links[0].bytes_per_cycle / machine->links[link].bytes_per_cycle;
  int *sorted = memcpy(TL_NEW_ARRAY(scratch, int, core_count), cores, core_count * sizeof *cores);
  qsort(sorted, core_count, sizeof *sorted, by_number);
  for (int i = 0; i < core_count; i++)
    a.routes[i] = tl_routes_of_core(routes, network, writes, sorted[i]);
  take_shortest_routes(scratch, &a);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    find_best_moves(&a);
    if (!make_trades(&a))
      break;
  }
  double busiest = 0;
  double *loads = TL_NEW_ARRAY(scratch, double, links), crowded = 0;
  for (int link = 0; link < links; link++)
    busiest =
        fmax(busiest, loads[link] = a.users[link] / (lanes * machine->links[link].bytes_per_cycle));
  for (int lane = 0; lane < core_count * lanes; lane++)
    crowded = fmax(crowded, sum_along(route_of(&a, lane, a.banks[lane]), loads));
  int *chosen = TL_NEW_ARRAY(arena, int, (size_t)core_count *lanes);
  for (int i = 0; i < core_count; i++) {
    const int *place = bsearch(&cores[i], sorted, core_count, sizeof *sorted, by_number);
    memcpy(chosen + i * lanes, a.banks + (place - sorted) * lanes, lanes * sizeof *chosen);
  }
  tl_arena_destroy(scratch);
  return (tl_bank_assignment){lanes, chosen, busiest, crowded};
}
