// `tileloom hw list` and `tileloom hw show`.
#include "hardware_commands.h"
#include "hw/hw.h"
#include "support/text.h"

#include <string.h>

enum { WIDEST_MAP = 48 };

static const char *grid_text(tl_arena *arena, const tl_machine *machine) {
  tl_text text = {arena};
  for (int d = 0; d < machine->dimension_count; d++)
    tl_text_print(&text, "%s%d", d ? "x" : "", machine->dimensions[d].size);
  return tl_text_string(&text);
}

// A tile product is taken as rows x columns x columns multiply-adds.
static double peak_tflops(const tl_machine *machine, tl_fidelity fidelity) {
  const tl_matrix_unit *unit = &machine->matrix;
  double operations = 2.0 * unit->tile_rows * unit->tile_columns * unit->tile_columns;
  return operations / unit->product_cycles[fidelity] * machine->core_count * machine->clock_ghz /
         1e3;
}

static double offchip_gb_per_second(const tl_machine *machine) {
  return machine->offchip.bank_count * machine->offchip.bank_bytes_per_cycle * machine->clock_ghz;
}

static json_t *machine_json(const tl_machine *machine) {
  json_t *grid = json_array(), *peaks = json_object();
  for (int d = 0; d < machine->dimension_count; d++)
    json_array_append_new(grid, json_integer(machine->dimensions[d].size));
  for (int i = 0; i < TL_FIDELITY_COUNT; i++)
    json_object_set_new(peaks, tl_fidelity_names[i], json_real(peak_tflops(machine, i)));
  return json_pack("{ss ss ss so si si sf sI si sI sf so}", "name", machine->name, "target",
                   machine->target, "architecture", machine->architecture, "grid", grid, "cores",
                   machine->core_count, "chips", machine->chip_count, "clock_ghz",
                   machine->clock_ghz, "local_bytes", (json_int_t)machine->local.size_bytes,
                   "banks", machine->offchip.bank_count, "bank_bytes",
                   (json_int_t)machine->offchip.bank_bytes, "offchip_gb_per_s",
                   offchip_gb_per_second(machine), "peak_tflops", peaks);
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
    printf("%-16s %5s core%s %8s each, %4.0f GB/s off chip\n", names[i],
           grid_text(arena, machines[i]), machines[i]->core_count > 1 ? "s," : ", ",
           tl_format_bytes(arena, machines[i]->local.size_bytes),
           offchip_gb_per_second(machines[i]));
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

static void print_map(tl_arena *arena, const tl_machine *machine) {
  int width = machine->dimensions[0].extent;
  if (machine->dimension_count > 2 || machine->chip_count > 1 || width > WIDEST_MAP)
    return;
  char *marks = memset(tl_arena_allocate(arena, machine->node_count, 1), '.', machine->node_count);
  for (int core = 0; core < machine->core_count; core++)
    marks[machine->core_nodes[core]] = 'c';
  for (int bank = 0; bank < machine->offchip.bank_count; bank++) {
    char *mark = &marks[machine->offchip.bank_nodes[bank]];
    *mark = *mark == 'c' || *mark == '*' ? '*' : 'B';
  }
  printf("\n  c core, B bank%s, . neither\n",
         memchr(marks, '*', machine->node_count) ? ", * both" : "");
  for (int node = 0; node < machine->node_count; node++)
    printf("%s%c%s", node % width ? " " : "  ", marks[node], (node + 1) % width ? "" : "\n");
}

static void print_machine(tl_arena *arena, const tl_machine *machine) {
  const tl_local_memory *local = &machine->local;
  printf("%s (%s, %s)\n", machine->name, machine->target, machine->architecture);
  printf("  cores     %s at %g GHz%s\n", grid_text(arena, machine), machine->clock_ghz,
         machine->chip_count > 1 ? tl_format(arena, ", on %d chips", machine->chip_count) : "");
  printf("  matrix    %dx%d tiles; peak TFLOP/s", machine->matrix.tile_rows,
         machine->matrix.tile_columns);
  if (machine->is_single_threaded)
    printf(" %.1f", peak_tflops(machine, TL_HIFI4));
  for (int i = 0; !machine->is_single_threaded && i < TL_FIDELITY_COUNT; i++)
    printf("%s %s %.1f", i ? "," : "", tl_fidelity_names[i], peak_tflops(machine, i));
  printf("\n  local     %s a core, %s of it free for buffers\n",
         tl_format_bytes(arena, local->size_bytes),
         tl_format_bytes(arena, local->size_bytes - local->reserved_bytes));
  printf("  off chip  %d x %s; peak %.0f GB/s in all\n", machine->offchip.bank_count,
         tl_format_bytes(arena, machine->offchip.bank_bytes), offchip_gb_per_second(machine));
  print_networks(machine);
  print_map(arena, machine);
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
