// `tileloom hw list` and `tileloom hw show`.
#include "hardware_commands.h"
#include "hw/hw.h"
#include "machine/peaks.h"
#include "report/drawing.h"
#include "report/figures.h"
#include "report/page.h"
#include "support/text.h"

static const char *grid_text(tl_arena *arena, const tl_machine *machine) {
  tl_text text = {arena};
  for (int d = 0; d < machine->dimension_count; d++)
    tl_text_print(&text, "%s%d", d ? "x" : "", machine->dimensions[d].size);
  return tl_text_string(&text);
}

static json_t *machine_json(const tl_machine *machine) {
  json_t *object = json_pack("{ss ss ss}", "name", machine->name, "target", machine->target,
                             "architecture", machine->architecture);
  json_object_update_new(object, tl_figures_json(machine));
  return object;
}

bool command_list_hardware(const invocation *invocation) {
  tl_arena *arena = invocation->job->arena;
  const char **names;
  int count = tl_hardware_names(arena, &names);
  const tl_machine **machines = TL_NEW_ARRAY(arena, const tl_machine *, count);
  for (int i = 0; i < count; i++)
    if (!tl_machine_load(invocation->job, names[i], &machines[i]))
      return false;
  if (has_flag(invocation, "json")) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
      json_array_append_new(list, machine_json(machines[i]));
    print_json(json_pack("{so}", "hardware", list));
    return true;
  }
  for (int i = 0; i < count; i++)
    printf("%-18s %5s core%s %8s each, %4.0f GB/s off chip\n", names[i],
           grid_text(arena, machines[i]), machines[i]->core_count > 1 ? "s," : ", ",
           tl_format_bytes(arena, machines[i]->local.size_bytes), tl_offchip_gb_per_s(machines[i]));
  return true;
}

static void print_networks(const tl_machine *machine) {
  for (int n = 0; n < machine->network_count; n++) {
    int link_count = 0;
    double bytes_per_cycle = 0;
    for (int i = 0; i < machine->link_count; i++)
      if (machine->links[i].network == n) {
        link_count++;
        bytes_per_cycle = machine->links[i].bytes_per_cycle;
      }
    printf("  network   %s: %d links of %.5g GB/s, %s multicast", machine->networks[n].name,
           link_count, bytes_per_cycle * machine->clock_ghz,
           machine->networks[n].multicast ? "with" : "without");
    for (int i = 0; i < machine->mover_count; i++)
      if (machine->movers[i].network == n)
        printf("; carries %s", machine->movers[i].name);
    putchar('\n');
  }
}

static void print_helpers(const tl_machine *machine) {
  const tl_mover *helpers = machine->movers + machine->mover_count;
  for (const tl_mover *helper = helpers; helper < helpers + machine->helper_count; helper++)
    printf("  helper    %s: %d workers a core, adding %.3g us to a transfer\n", helper->name,
           helper->workers, tl_cycles_to_us(machine, helper->latency_cycles));
}

static void print_bisection(const tl_machine *machine, bool between_chips) {
  tl_bisection cut = tl_bisect(machine, between_chips);
  if (cut.dimension >= 0)
    printf("  bisection %.5g GB/s each way, over the %d link%s that halve%s the %s along %s\n",
           cut.gb_per_s, cut.links, cut.links == 1 ? "" : "s", cut.links == 1 ? "s" : "",
           between_chips ? "chips" : "cores", machine->dimensions[cut.dimension].name);
}

static void print_machine(tl_arena *arena, const tl_machine *machine) {
  const tl_local_memory *local = &machine->local;
  printf("%s (%s, %s)\n", machine->name, machine->target, machine->architecture);
  printf("  cores     %s at %g GHz%s\n", grid_text(arena, machine), machine->clock_ghz,
         machine->chip_count > 1 ? tl_format(arena, ", on %d chips", machine->chip_count) : "");
  printf("  matrix    %dx%d tiles; peak TFLOP/s", machine->matrix.tile_rows,
         machine->matrix.tile_columns);
  if (machine->is_single_threaded)
    printf(" %.1f", tl_matrix_tflops(machine, TL_HIFI4));
  for (int i = 0; !machine->is_single_threaded && i < TL_FIDELITY_COUNT; i++)
    printf("%s %s %.1f", i ? "," : "", tl_fidelity_names[i], tl_matrix_tflops(machine, i));
  printf("\n  vector    peak %.3g TFLOP/s of additions\n", tl_vector_tflops(machine));
  printf("  local     %s a core, %s of it free for buffers\n",
         tl_format_bytes(arena, local->size_bytes),
         tl_format_bytes(arena, local->size_bytes - local->reserved_bytes));
  printf("  off chip  %d x %s; peak %.0f GB/s in all\n", machine->offchip.bank_count,
         tl_format_bytes(arena, machine->offchip.bank_bytes), tl_offchip_gb_per_s(machine));
  printf("  balance   %.0f matrix operations for each off-chip byte%s\n",
         1e3 * tl_matrix_tflops(machine, TL_HIFI4) / tl_offchip_gb_per_s(machine),
         machine->is_single_threaded ? "" : ", at hifi4");
  print_helpers(machine);
  print_networks(machine);
  print_bisection(machine, false);
  print_bisection(machine, true);
  fputs(tl_draw_machine(arena, machine), stdout);
}

static void print_fields(tl_arena *arena, const tl_hardware_fields *fields) {
  TL_EACH (field, *fields)
    printf("%-48s # %s\n", tl_format(arena, "%s=%s", field->path, field->value), field->meaning);
}

bool command_show_hardware(const invocation *invocation) {
  tl_job *job = invocation->job;
  const char **settings;
  int setting_count = tl_option_values(job->arena, &invocation->options, "set", &settings);
  const tl_machine *machine;
  tl_hardware_fields fields = {0};
  if (!tl_machine_load_with(job, invocation->operand, settings, setting_count, &machine) ||
      (has_flag(invocation, "fields") &&
       !tl_hardware_list_fields(job, invocation->operand, settings, setting_count, &fields)))
    return false;
  if (has_flag(invocation, "report") &&
      !write_flagged_file(invocation, "report", tl_machine_page(job->arena, machine)))
    return false;
  if (has_flag(invocation, "json")) {
    json_t *object = machine_json(machine);
    if (fields.count)
      json_object_set_new(object, "fields", json_object());
    TL_EACH (field, fields)
      json_object_set_new(json_object_get(object, "fields"), field->path,
                          json_string(field->value));
    print_json(object);
  } else if (fields.count) {
    print_fields(job->arena, &fields);
  } else {
    print_machine(job->arena, machine);
  }
  return true;
}
