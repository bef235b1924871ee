#include "report/page.h"

#include "plan/ranking.h"
#include "report/figures.h"
#include "runtime/manifest.h"
#include "support/json.h"
#include "support/resource.h"
#include "support/text.h"

#include <string.h>

enum { PAGE_VERSION = 1 };

static const char *resource(tl_arena *arena, const char *name) {
  return tl_resource_text(tl_format(arena, "lib/report/resources/%s", name));
}

// No name can end the data's element, since it holds no angle bracket.
static const char *page_of(tl_arena *arena, json_t *data) {
  static const char *const scripts[] = {"common.js", "chip.js",   "timeline.js",
                                        "charts.js", "tables.js", "main.js"};
  tl_text page = {arena};
  json_object_set_new(data, "version", json_integer(PAGE_VERSION));
  tl_text_print(&page, "%s<style>\n%s</style>\n<script type=\"application/json\" id=\"data\">",
                resource(arena, "page.html"), resource(arena, "page.css"));
  for (const char *rest = tl_json_dump(arena, data); *rest;) {
    size_t length = strcspn(rest, "<");
    tl_text_append(&page, rest, length);
    tl_text_print(&page, "%s", rest[length] ? "\\u003c" : "");
    rest += length + (rest[length] != '\0');
  }
  tl_text_print(&page, "</script>\n<script>\n");
  for (int i = 0; i < TL_LENGTH(scripts); i++)
    tl_text_print(&page, "%s", resource(arena, scripts[i]));
  tl_text_print(&page, "</script>\n");
  return tl_text_string(&page);
}

// A DMA engine's paths within its chip are not links that transfers queue at.
static json_t *links_json(const tl_machine *machine) {
  json_t *links = json_array();
  for (int i = 0; i < machine->link_count; i++) {
    const tl_link *link = &machine->links[i];
    if (!machine->is_single_threaded || link->network == machine->chip_network)
      json_array_append_new(links,
                            json_pack("[iiiif]", i, link->network, link->from_node, link->to_node,
                                      link->bytes_per_cycle * machine->clock_ghz));
  }
  return links;
}

static json_t *machine_json(const tl_machine *machine) {
  json_t *object = tl_figures_json(machine), *dimensions = json_array(), *networks = json_array();
  for (const tl_dimension *d = machine->dimensions;
       d < machine->dimensions + machine->dimension_count; d++)
    json_array_append_new(dimensions, json_pack("{ss si si sb}", "name", d->name, "size", d->size,
                                                "extent", d->extent, "chips", d->spans_chips));
  for (int n = 0; n < machine->network_count; n++)
    json_array_append_new(networks, json_string(machine->networks[n].name));
  json_object_update_new(
      object, json_pack("{so so so so so sI sb}", "dimensions", dimensions, "networks", networks,
                        "links", links_json(machine), "core_nodes",
                        tl_json_integers(machine->core_nodes, machine->core_count), "bank_nodes",
                        tl_json_integers(machine->offchip.bank_nodes, machine->offchip.bank_count),
                        "reserved_bytes", (json_int_t)machine->local.reserved_bytes,
                        "has_fidelities", !machine->is_single_threaded));
  return object;
}

const char *tl_machine_page(tl_arena *arena, const tl_machine *machine) {
  return page_of(arena, json_pack("{so}", "machine", machine_json(machine)));
}

static json_t *sources_json(tl_arena *arena, const tl_files *files, const json_t *manifest) {
  json_t *sources = json_object(), *kernel, *thread;
  size_t k, t;
  json_array_foreach (json_object_get(manifest, "kernels"), k, kernel) {
    json_array_foreach (json_object_get(kernel, "threads"), t, thread) {
      const char *name = json_string_value(json_object_get(thread, "source"));
      json_object_set_new(sources, name, tl_json_text(arena, tl_files_find(files, name)->data));
    }
  }
  return sources;
}

// Gives each kernel the bytes of a core that tensors take while it runs.
static void add_shard_bytes(tl_arena *arena, const tl_files *files, json_t *kernels) {
  tl_job quiet = {arena};
  tl_manifest manifest;
  if (!tl_manifest_read(&quiet, files, &manifest))
    return;
  const int64_t *bytes = tl_manifest_shard_bytes(arena, &manifest);
  for (int k = 0; k < manifest.kernels.count; k++)
    json_object_set_new(json_array_get(kernels, k), "shard_bytes", json_integer(bytes[k]));
}

// The folder has been run, so its manifest is sound.
const char *tl_program_page(tl_arena *arena, const tl_page_subject *subject) {
  const tl_ranked_plan *plan = &subject->ranking->plans.items[subject->chosen];
  json_t *manifest = json_loads(tl_files_find(subject->files, TL_MANIFEST_FILE)->data, 0, NULL);
  json_object_del(manifest, "storages"); // long, and not shown
  add_shard_bytes(arena, subject->files, json_object_get(manifest, "kernels"));
  json_t *whole = json_pack("{sf sf sI sI si}", "model_us", plan->model_us, "bound_us",
                            subject->ranking->bound_us, "dram_bytes", (json_int_t)plan->dram_bytes,
                            "local_peak_bytes", (json_int_t)plan->local_peak_bytes, "cores_used",
                            plan->cores_used);
  return page_of(arena,
                 json_pack("{sb so so so so so so}", "one_chip", subject->is_one_chip, "machine",
                           machine_json(subject->recording->machine), "whole", whole, "kernels",
                           tl_page_kernels(arena, subject), "run",
                           tl_page_recording(arena, subject->recording), "sources",
                           sources_json(arena, subject->files, manifest), "manifest", manifest));
}
