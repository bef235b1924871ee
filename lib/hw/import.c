#include "hw/import.h"

#include "hw/hw.h"
#include "hw/yaml_tree.h"
#include "machine/routes.h"
#include "support/text.h"
#include "support/xml_text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int at[2];
} place;
typedef TL_LIST(place) places;

// What the descriptor says, in a description's terms.
typedef struct {
  tl_job *job;
  const tl_yaml *root;
  int64_t extents[2], local_bytes, bank_bytes;
  bool works[TL_MAX_EXTENT][TL_MAX_EXTENT]; // by x, then y
  bool has_cores[2][TL_MAX_EXTENT];         // of each column, and of each row
  places banks;
  int channel_count; // of DRAM, which several banks may share
} soc;

//===--- Reading ---===//

static bool require(tl_job *job, const tl_yaml *map, const char *key, const tl_yaml **value) {
  *value = tl_yaml_get(map, key);
  return *value ||
         TL_FAIL(job, map->location, "'%s' is missing here, and an SoC descriptor needs it", key);
}

static bool read_integer(tl_job *job, const tl_yaml *node, const char *what, int64_t least,
                         int64_t most, int64_t *number) {
  char *end;
  errno = 0;
  *number = strtoll(node->text, &end, strncmp(node->text, "0x", 2) ? 10 : 16);
  return (end != node->text && !*end && !errno && *number >= least && *number <= most) ||
         TL_FAIL(job, node->location, "%s must be a whole number from %" PRId64 " to %" PRId64,
                 what, least, most);
}

static bool get_integer(tl_job *job, const tl_yaml *map, const char *key, int64_t least,
                        int64_t most, int64_t *number) {
  const tl_yaml *node;
  return require(job, map, key, &node) && read_integer(job, node, key, least, most, number);
}

static bool read_place(const soc *s, const tl_yaml *node, places *list) {
  char *dash, *end = NULL;
  long x = strtol(node->text, &dash, 10), y = *dash == '-' ? strtol(dash + 1, &end, 10) : -1;
  if (dash == node->text || !end || end == dash + 1 || *end || x < 0 || y < 0)
    return TL_FAIL(s->job, node->location, "a position is X-Y, such as 1-2");
  if (x >= s->extents[0] || y >= s->extents[1])
    return TL_FAIL(s->job, node->location, "%s is outside the grid, which is %d by %d", node->text,
                   (int)s->extents[0], (int)s->extents[1]);
  TL_APPEND(s->job->arena, *list, (place){{(int)x, (int)y}});
  return true;
}

// A list of positions, or one, or none.
static bool read_places(const soc *s, const tl_yaml *node, places *list) {
  if (node->kind != TL_YAML_LIST)
    return (node->kind == TL_YAML_SCALAR && !*node->text) || read_place(s, node, list);
  TL_EACH (item, node->items)
    if (!read_place(s, *item, list))
      return false;
  return true;
}

static bool read_workers(soc *s) {
  const tl_yaml *functional, *harvested = tl_yaml_get(s->root, "harvested_workers");
  places working = {0}, lost = {0};
  if (!require(s->job, s->root, "functional_workers", &functional) ||
      !read_places(s, functional, &working) || (harvested && !read_places(s, harvested, &lost)))
    return false;
  TL_EACH (worker, working)
    s->works[worker->at[0]][worker->at[1]] = true;
  TL_EACH (worker, lost)
    s->works[worker->at[0]][worker->at[1]] = false;
  bool any = false;
  TL_EACH (worker, working)
    if (s->works[worker->at[0]][worker->at[1]])
      any = s->has_cores[0][worker->at[0]] = s->has_cores[1][worker->at[1]] = true;
  return any || TL_FAIL(s->job, functional->location, "there is no worker that is not harvested");
}

// A view is a bank: part of a channel, reached through one of its endpoints. Where each network has
// its own endpoint, the first's is taken.
static bool read_view(soc *s, const tl_yaml *view, const places *channels) {
  const tl_yaml *given;
  int64_t channel, endpoint;
  if (!get_integer(s->job, view, "channel", 0, s->channel_count - 1, &channel) ||
      !require(s->job, view, "worker_endpoint", &given) ||
      !read_integer(
          s->job, given->kind == TL_YAML_LIST && given->items.count ? given->items.items[0] : given,
          "worker_endpoint", 0, channels[channel].count - 1, &endpoint))
    return false;
  TL_APPEND(s->job->arena, s->banks, channels[channel].items[endpoint]);
  return true;
}

// Without views, each channel is a bank at its first endpoint.
static bool read_banks(soc *s) {
  const tl_yaml *dram, *views = tl_yaml_get(s->root, "dram_views");
  if (!require(s->job, s->root, "dram", &dram))
    return false;
  s->channel_count = dram->items.count;
  if (dram->kind != TL_YAML_LIST || !s->channel_count)
    return TL_FAIL(s->job, dram->location, "dram must list channels, as in [[0-0, 0-1], [5-0]]");
  places *channels = TL_NEW_ARRAY(s->job->arena, places, s->channel_count);
  bool has_views = views && views->items.count;
  for (int i = 0; i < s->channel_count; i++) {
    if (!read_places(s, dram->items.items[i], &channels[i]))
      return false;
    if (!channels[i].count)
      return TL_FAIL(s->job, dram->items.items[i]->location, "this channel has no position");
    if (!has_views)
      TL_APPEND(s->job->arena, s->banks, channels[i].items[0]);
  }
  for (int i = 0; has_views && i < views->items.count; i++)
    if (!read_view(s, views->items.items[i], channels))
      return false;
  return get_integer(s->job, s->root, has_views ? "dram_view_size" : "dram_bank_size", 1, INT64_MAX,
                     &s->bank_bytes);
}

static bool read_soc(soc *s) {
  const tl_yaml *grid;
  return require(s->job, s->root, "grid", &grid) &&
         get_integer(s->job, grid, "x_size", 1, TL_MAX_EXTENT, &s->extents[0]) &&
         get_integer(s->job, grid, "y_size", 1, TL_MAX_EXTENT, &s->extents[1]) &&
         get_integer(s->job, s->root, "worker_l1_size", 1, INT64_MAX, &s->local_bytes) &&
         read_workers(s) && read_banks(s);
}

// "WORMHOLE_B0" and "wormhole" both lead to wormhole-n150.
static bool find_base(const soc *s, const char **base) {
  const tl_yaml *architecture;
  const char **names;
  if (!require(s->job, s->root, "arch_name", &architecture))
    return false;
  size_t length = strcspn(architecture->text, "_");
  for (int i = 0, count = tl_hardware_names(s->job->arena, &names); i < count; i++)
    if (!strncasecmp(names[i], architecture->text, length) && names[i][length] == '-') {
      *base = names[i];
      return true;
    }
  return TL_FAIL(
      s->job, architecture->location,
      "no shipped hardware is a '%s', and a descriptor gives no rates; say where to take "
      "them from, as in --extends wormhole-n150",
      architecture->text);
}

//===--- Writing ---===//

static void print_dimension(tl_text *xml, const soc *s, const tl_machine *base, int d) {
  const bool *used = s->has_cores[d];
  tl_text ranges = {xml->arena};
  int count = 0;
  for (int at = 0; at < s->extents[d]; at++) {
    count += used[at];
    bool starts = used[at] && (!at || !used[at - 1]);
    bool ends = used[at] && (at + 1 == s->extents[d] || !used[at + 1]);
    if (starts || ends)
      tl_text_print(&ranges, "%s%d", !starts ? "-" : ranges.length ? " " : "", at);
  }
  tl_text_print(xml,
                "  <dimension name=\"%s\" cores=\"%d\" at=\"%s\" margin=\"0\" min_nodes=\"%d\"/>\n",
                base->dimensions[d].name, count, tl_text_string(&ranges), (int)s->extents[d]);
}

// Where a row and a column that both have workers meet at none.
static const char *disabled_cores(tl_arena *arena, const soc *s) {
  tl_text list = {arena};
  for (int y = 0; y < s->extents[1]; y++)
    for (int x = 0; x < s->extents[0]; x++)
      if (s->has_cores[0][x] && s->has_cores[1][y] && !s->works[x][y])
        tl_text_print(&list, "%s%d,%d", list.length ? " " : "", x, y);
  return list.length ? tl_text_string(&list) : "none";
}

// Where the base has several banks for each channel and the descriptor one, that one has the
// bandwidth of them all.
static void print_memory(tl_text *xml, const soc *s, const tl_machine *base) {
  tl_text_print(xml, "  <local_memory size=\"%" PRId64 "\"/>\n", s->local_bytes);
  tl_text_print(xml, "  <offchip_memory banks=\"%d\" bank_size=\"%" PRId64 "\"", s->banks.count,
                s->bank_bytes);
  int64_t parts = s->bank_bytes / base->offchip.bank_bytes;
  if (s->banks.count == s->channel_count && parts > 1 &&
      s->channel_count * parts <= base->offchip.bank_count)
    tl_text_print(xml, " bank_bandwidth=\"%g GB/s\"",
                  (double)parts * base->offchip.bank_bytes_per_cycle * base->clock_ghz);
  tl_text_print(xml, "\n                  at=\"");
  TL_EACH (bank, s->banks)
    tl_text_print(xml, "%s%d,%d", bank == s->banks.items ? "" : " ", bank->at[0], bank->at[1]);
  tl_text_print(xml, "\"/>\n");
}

bool tl_import_soc_descriptor(tl_job *job, const char *path, const char *base, const char **xml) {
  soc *s = TL_NEW(job->arena, soc);
  const tl_machine *machine;
  s->job = job;
  if (!tl_yaml_read(job, path, &s->root) || !read_soc(s) || !(base || find_base(s, &base)) ||
      !tl_machine_load(job, base, &machine))
    return false;
  if (machine->dimension_count != 2 || machine->is_single_threaded)
    return TL_FAIL(job, TL_NOWHERE,
                   "%s is not a plane of cores with movers; extend one that is, "
                   "such as wormhole-n150",
                   machine->name);
  tl_text text = {job->arena};
  tl_text_print(
      &text,
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<!-- Places and sizes are from an SoC descriptor. Rates and times are those of the\n"
      "     hardware that this extends. Workers that the runtime keeps for dispatch are\n"
      "     counted: lower `cores` to leave them out. -->\n"
      "<hardware version=\"1\" extends=\"%s\" disabled=\"%s\">\n",
      tl_xml_text(job->arena, base), disabled_cores(job->arena, s));
  print_dimension(&text, s, machine, 0);
  print_dimension(&text, s, machine, 1);
  print_memory(&text, s, machine);
  tl_text_print(&text, "</hardware>\n");
  *xml = tl_text_string(&text);
  return true;
}
