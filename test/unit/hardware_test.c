#include "hw/fields.h"
#include "hw/hw.h"
#include "machine/routes.h"
#include "support/resource.h"
#include "unit.h"

#include <stdlib.h>

static tl_job *job;

static void create_job(void) {
  job = tl_job_create();
}

static void destroy_job(void) {
  tl_job_destroy(job);
}

static const tl_machine *load_with(const char *name, const char *const *settings) {
  int count = 0;
  while (settings[count])
    count++;
  const tl_machine *machine;
  bool ok = tl_machine_load_with(job, name, settings, count, &machine);
  ck_assert_msg(ok, "%s", tl_job_error(job));
  return machine;
}
#define LOAD(name, ...) load_with(name, (const char *[]){__VA_ARGS__ __VA_OPT__(, ) NULL})

static int node(const tl_machine *machine, int x, int y) {
  return tl_node_at(machine, (int[TL_MAX_DIMENSIONS]){x, y});
}

static int *room_for_links(const tl_machine *machine) {
  return TL_NEW_ARRAY(job->arena, int, machine->link_count);
}

// Checks that the route is a walk on its network, and returns its length.
static int walk(const tl_machine *machine, int network, int from, int to, int *links) {
  int count = tl_route(machine, network, from, to, links), at = from;
  for (int i = 0; i < count && at >= 0; i++) {
    const tl_link *link = &machine->links[links[i]];
    at = link->network == network && link->from_node == at ? link->to_node : -1;
  }
  ck_assert_int_eq(at, to);
  return count;
}

START_TEST(wormhole_has_its_real_layout) {
  const tl_machine *machine = LOAD("wormhole-n150");
  ck_assert_int_eq(machine->core_count, 64);
  ck_assert_int_eq(machine->node_count, 120);
  ck_assert_int_eq(machine->link_count, 480);
  ck_assert_int_eq(machine->core_nodes[4], node(machine, 6, 1));
  ck_assert_int_eq(machine->core_nodes[63], node(machine, 9, 9));
  ck_assert_int_eq(machine->offchip.bank_nodes[0], node(machine, 0, 11));
  ck_assert_int_eq(machine->offchip.bank_nodes[11], node(machine, 5, 7));
  ck_assert_int_eq(machine->local.size_bytes, 1499136);
  ck_assert_int_eq(machine->movers[1].network, 1);
  ck_assert_int_eq(machine->matrix.safe_wide_fidelity, TL_HIFI3);
  ck_assert_int_eq(machine->stored_as[TL_FP16], TL_BF16);
  ck_assert_double_eq(machine->vector.cycles[TL_FN_REM], 0);
  ck_assert_double_eq(machine->vector.approximate_cycles[TL_FN_ADD],
                      machine->vector.cycles[TL_FN_ADD]);
}
END_TEST

START_TEST(inherited_units_follow_the_new_clock) {
  const tl_machine *machine = LOAD("blackhole-p150");
  ck_assert_str_eq(machine->target, "tenstorrent");
  ck_assert_int_eq(machine->core_count, 130);
  ck_assert_int_eq(machine->core_nodes[129], node(machine, 15, 11));
  ck_assert_double_eq_tol(machine->launch_cycles, 1350, 1e-9);
  ck_assert_double_eq_tol(machine->offchip.bank_bytes_per_cycle, 64 / 1.35, 1e-9);
}
END_TEST

START_TEST(the_two_nocs_turn_opposite_ways) {
  const tl_machine *machine = LOAD("wormhole-n150");
  int *links = room_for_links(machine), from = node(machine, 2, 3), to = node(machine, 1, 5);
  ck_assert_int_eq(walk(machine, 0, from, to, links), 9 + 2);
  ck_assert_int_eq(machine->links[links[0]].to_node, node(machine, 3, 3));
  ck_assert_int_eq(walk(machine, 1, from, to, links), 10 + 1);
  ck_assert_int_eq(machine->links[links[0]].to_node, node(machine, 2, 2));
  ck_assert_int_eq(walk(machine, 0, from, from, links), 0);
}
END_TEST

START_TEST(a_mesh_takes_the_shortest_way) {
  const tl_machine *machine = LOAD("mesh-4x4");
  int *links = room_for_links(machine);
  for (int from = 0; from < machine->node_count; from++)
    for (int to = 0; to < machine->node_count; to++) {
      const int *a = machine->nodes[from].position, *b = machine->nodes[to].position;
      ck_assert_int_eq(walk(machine, to % 2, from, to, links), abs(a[0] - b[0]) + abs(a[1] - b[1]));
    }
}
END_TEST

START_TEST(rings_and_express_links_need_no_code) {
  const tl_machine *ring = LOAD("mesh-4x4", "x.cores=14", "y.cores=1", "network.wrap=true");
  ck_assert_int_eq(ring->link_count, 2 * 2 * 16);
  ck_assert_int_eq(walk(ring, 0, 1, 14, room_for_links(ring)), 3);
  const tl_machine *express = LOAD("mesh-4x4", "x.cores=14", "noc0.links=x+4 x+1 x-1 y+1 y-1");
  ck_assert_int_eq(walk(express, 0, 1, 12, room_for_links(express)), 4);
}
END_TEST

START_TEST(a_multicast_is_the_union_of_its_routes_as_a_tree) {
  const tl_machine *machine = _i ? LOAD("mesh-4x4", "dimension.cores=32") : LOAD("wormhole-n150");
  int *tree = room_for_links(machine), *route = room_for_links(machine);
  int from = machine->core_nodes[11], to_count = machine->core_count - 3;
  int count = tl_multicast_tree(machine, 1, from, machine->core_nodes + 3, to_count, tree);
  bool *reached = TL_NEW_ARRAY(job->arena, bool, machine->node_count);
  bool *routed = TL_NEW_ARRAY(job->arena, bool, machine->link_count);
  int routed_count = 0;
  for (int i = 0; i < to_count; i++)
    for (int hop = walk(machine, 1, from, machine->core_nodes[3 + i], route); hop--;) {
      routed_count += !routed[route[hop]];
      routed[route[hop]] = true;
    }
  ck_assert_int_eq(count, routed_count);
  reached[from] = true;
  for (int i = 0; i < count; i++) {
    const tl_link *link = &machine->links[tree[i]];
    ck_assert(routed[tree[i]] && reached[link->from_node] && !reached[link->to_node]);
    reached[link->to_node] = true;
  }
}
END_TEST

START_TEST(a_changed_grid_keeps_the_chip_around_it) {
  const tl_machine *small = LOAD("wormhole-n150", "y.cores=1");
  ck_assert_int_eq(small->core_count, 8);
  ck_assert_int_eq(small->node_count, 120);
  const tl_machine *large = LOAD("wormhole-n150", "x.cores=16");
  ck_assert_int_eq(large->core_nodes[15], node(large, 17, 1));
  const tl_machine *mesh = LOAD("mesh-4x4", "dimension.cores=32", "offchip_memory.banks=16");
  ck_assert_int_eq(mesh->offchip.bank_nodes[0], node(mesh, 0, 2));
  ck_assert_int_eq(mesh->offchip.bank_nodes[15], node(mesh, 33, 30));
}
END_TEST

START_TEST(settings_take_units) {
  const tl_machine *machine = LOAD(
      "wormhole-n150", "clock=500 MHz", "local_memory.size=1.5MiB", "noc0.link_bandwidth=8 GB/s",
      "noc1.multicast=off", "offchip_memory.latency=1 us", "offchip_memory.read_efficiency=50%");
  ck_assert_int_eq(machine->local.size_bytes, 1572864);
  ck_assert_double_eq_tol(machine->links[0].bytes_per_cycle, 16, 1e-9);
  ck_assert_double_eq_tol(machine->networks[0].port_bytes_per_cycle, 16, 1e-9);
  ck_assert(machine->networks[0].multicast && !machine->networks[1].multicast);
  ck_assert_double_eq_tol(machine->offchip.latency_cycles, 500, 1e-9);
  ck_assert_double_eq_tol(machine->offchip.read_efficiency, 0.5, 1e-9);
}
END_TEST

START_TEST(chips_repeat_their_banks_and_share_their_links) {
  const tl_machine *machine = LOAD("tpu-v5e-2x2", "core.cores=2");
  ck_assert_int_eq(machine->chip_count, 4);
  ck_assert_int_eq(tl_chip_of_core(machine, 5), 2);
  ck_assert_int_eq(machine->offchip.bank_count, 4);
  ck_assert_int_eq(machine->offchip.bank_nodes[2], machine->core_nodes[4] + 1);
  int *first = room_for_links(machine), *second = room_for_links(machine);
  const int *cores = machine->core_nodes;
  ck_assert_int_eq(tl_route(machine, machine->chip_network, cores[0], cores[7], first), 4);
  ck_assert_int_eq(tl_route(machine, 0, cores[1], cores[6], second), 4);
  for (int hop = 1; hop < 3; hop++) {
    ck_assert_int_eq(first[hop], second[hop]);
    ck_assert_int_eq(machine->links[first[hop]].network, machine->chip_network);
  }
  ck_assert_int_eq(machine->links[first[3]].to_node, cores[7]);
  ck_assert_int_eq(tl_multicast_tree(machine, 0, cores[0], cores, 8, first), 8 + 3);
}
END_TEST

START_TEST(fields_outside_their_scope_are_neutral) {
  const tl_machine *tpu = LOAD("tpu-v6e"), *wormhole = LOAD("wormhole-n150");
  ck_assert(tpu->is_single_threaded && tpu->chip_network == -1 && tpu->matrix.array_tiles == 2);
  ck_assert_double_eq(tpu->matrix.product_cycles[TL_LOFI], tpu->matrix.product_cycles[TL_HIFI4]);
  ck_assert(wormhole->matrix.array_tiles == 1 && !wormhole->matrix.spills);
  ck_assert_double_eq(wormhole->matrix.fp32_passes, 1);
}
END_TEST

START_TEST(the_schema_has_every_field) {
  const char *schema = tl_resource_text("hw-descriptions/hardware-1.xsd");
  for (const tl_part_schema *part = tl_part_schemas; part < tl_part_schemas + TL_PART_KIND_COUNT;
       part++) {
    const char *tag = part == tl_part_schemas ? "element" : "complexType";
    const char *begin = strstr(schema, tl_format(job->arena, "%s name=\"%s\"", tag, part->element));
    ck_assert_ptr_nonnull(begin);
    for (int i = 0; i < part->field_count; i++) {
      const char *name = part->fields[i].name;
      const char *found = strstr(begin, tl_format(job->arena, "attribute name=\"%s\"", name));
      ck_assert_msg(found && found < strstr(begin, "</xs:complexType>"), "%s is missing", name);
    }
  }
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, create_job, destroy_job);
  tcase_add_test(tests, wormhole_has_its_real_layout);
  tcase_add_test(tests, inherited_units_follow_the_new_clock);
  tcase_add_test(tests, the_two_nocs_turn_opposite_ways);
  tcase_add_test(tests, a_mesh_takes_the_shortest_way);
  tcase_add_test(tests, rings_and_express_links_need_no_code);
  tcase_add_loop_test(tests, a_multicast_is_the_union_of_its_routes_as_a_tree, 0, 2);
  tcase_add_test(tests, a_changed_grid_keeps_the_chip_around_it);
  tcase_add_test(tests, settings_take_units);
  tcase_add_test(tests, chips_repeat_their_banks_and_share_their_links);
  tcase_add_test(tests, fields_outside_their_scope_are_neutral);
  tcase_add_test(tests, the_schema_has_every_field);
}
