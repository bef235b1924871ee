#include "runtime/manifest.h"

#include "support/text.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

// The first problem is reported; after it, readers return harmless values.
typedef struct {
  tl_job *job;
  const tl_files *files;
  tl_manifest *manifest;
  const char *place;
  bool failed;
  json_t *asked_for; // keys, each with its object's address
} reader;

static const char *mark_of(const reader *r, const json_t *object, const char *key) {
  return tl_format(r->job->arena, "%p %s", (const void *)object, key);
}

static json_t *member(reader *r, json_t *object, const char *key) {
  json_object_set_new(r->asked_for, mark_of(r, object, key), json_true());
  return json_object_get(object, key);
}

// A key that nothing has asked for is misspelt, or out of place.
static bool is_all_read(const reader *r, json_t *value) {
  const char *key;
  json_t *part;
  size_t i;
  json_array_foreach (value, i, part)
    if (!is_all_read(r, part))
      return false;
  json_object_foreach (value, key, part) {
    if (!json_object_get(r->asked_for, mark_of(r, value, key)))
      return TL_FAIL(r->job, (tl_location){TL_MANIFEST_FILE},
                     "the key `%s` is unknown, or means nothing where it is", key);
    if (!is_all_read(r, part))
      return false;
  }
  return true;
}

static void refuse(reader *r, const char *key, const char *expected) {
  if (!r->failed)
    (void)TL_FAIL(r->job, (tl_location){TL_MANIFEST_FILE}, "`%s` of %s must be %s", key, r->place,
                  expected);
  r->failed = true;
}

static const char *as_string(reader *r, json_t *value, const char *key) {
  if (json_is_string(value))
    return tl_copy_string(r->job->arena, json_string_value(value), json_string_length(value));
  refuse(r, key, "a string");
  return "";
}

static int64_t as_integer(reader *r, json_t *value, const char *key, int64_t least, int64_t most) {
  int64_t number = json_integer_value(value);
  if (json_is_integer(value) && number >= least && number <= most)
    return number;
  refuse(r, key,
         tl_format(r->job->arena, "a whole number from %lld to %lld", (long long)least,
                   (long long)most));
  return least;
}

static const char *string_at(reader *r, json_t *object, const char *key) {
  return as_string(r, member(r, object, key), key);
}

static int64_t integer_at(reader *r, json_t *object, const char *key, int64_t least, int64_t most) {
  return as_integer(r, member(r, object, key), key, least, most);
}

static bool flag_at(reader *r, json_t *object, const char *key) {
  json_t *value = member(r, object, key);
  if (value && !json_is_boolean(value))
    refuse(r, key, "true or false");
  return json_is_true(value);
}

// An absent list is empty.
static json_t *list_at(reader *r, json_t *object, const char *key) {
  json_t *value = member(r, object, key);
  if (value && !json_is_array(value))
    refuse(r, key, "a list");
  return value;
}

static int choice_at(reader *r, json_t *object, const char *key, const char *const *names,
                     int count) {
  int found = tl_find_name(names, count, string_at(r, object, key));
  if (found < 0)
    refuse(r, key, tl_join_names(r->job->arena, names, count));
  return found < 0 ? 0 : found;
}

static tl_dtype dtype_at(reader *r, json_t *object, const char *key) {
  tl_dtype type = TL_FP32;
  if (!tl_dtype_parse(string_at(r, object, key), &type))
    refuse(r, key, "a number type, such as bf16");
  return type;
}

static int sizes_at(reader *r, json_t *object, const char *key, int fewest, int most,
                    int64_t *sizes) {
  json_t *list = list_at(r, object, key);
  int count = (int)json_array_size(list);
  if (count < fewest || count > most) {
    refuse(r, key, tl_format(r->job->arena, "a list of %d to %d sizes", fewest, most));
    return 0;
  }
  for (int i = 0; i < count; i++)
    sizes[i] = as_integer(r, json_array_get(list, i), key, 0, INT64_C(1) << 48);
  return count;
}

static const char *enter(reader *r, json_t *object, const char *kind) {
  r->place = tl_format(r->job->arena, "each %s", kind);
  const char *name = string_at(r, object, "name");
  r->place = tl_format(r->job->arena, "%s `%s`", kind, name);
  return name;
}

static tl_encoding encoding_of(tl_dtype type) {
  tl_encoding encoding = TL_AS_FP32;
  tl_encoding_parse(tl_dtype_name(type), &encoding);
  return encoding;
}

static const char *const layout_names[] = {"tiles", "rows", "scratch", "temporaries"};

static bool read_tiling(reader *r, json_t *object) {
  int64_t tiling[2] = {0};
  if (!member(r, object, "tiling"))
    return false;
  sizes_at(r, object, "tiling", 2, 2, tiling);
  if (tiling[0] != TL_SUBLANES || tiling[1] != TL_LANES)
    refuse(r, "tiling", "[8, 128]");
  return true;
}

// Shards are whole tiles or lines, and no larger than the storage.
static void read_shards(reader *r, json_t *shards, tl_manifest_storage *storage) {
  int64_t whole[3], page[3] = {1, TL_LANES, TL_LANES};
  tl_layout_lane_shape(&storage->layout, whole);
  if (!storage->layout.tiled) {
    page[1] = 1;
    page[2] = TL_LANE_TILE_BYTES / TL_SUBLANES / tl_encoding_bytes(storage->layout.device);
  }
  sizes_at(r, shards, "shape", 3, 3, storage->shard_shape);
  memcpy(storage->window_shape, whole, sizeof whole);
  if (member(r, shards, "window"))
    sizes_at(r, shards, "window", 3, 3, storage->window_shape);
  storage->has_margin = member(r, shards, "margin");
  if (storage->has_margin)
    sizes_at(r, shards, "margin", 3, 3, storage->margin);
  for (int d = 0; d < 3 && storage->has_margin; d++)
    if (storage->margin[d] % page[d] ||
        storage->margin[d] + storage->shard_shape[d] > storage->window_shape[d])
      refuse(r, "margin", "whole tiles, and leave the shard within the window");
  json_t *chips = list_at(r, shards, "chips"), *chip;
  size_t i;
  json_array_foreach (chips, i, chip) {
    int64_t *origin = TL_NEW_ARRAY(r->job->arena, int64_t, 3);
    sizes_at(r, chip, "origin", 3, 3, origin);
    for (int d = 0; d < 3; d++)
      if (origin[d] % page[d] || storage->window_shape[d] % page[d] ||
          storage->shard_shape[d] % page[d] || storage->shard_shape[d] > whole[d])
        refuse(r, "shards", "whole tiles, and no larger than the storage");
    TL_APPEND(r->job->arena, storage->shard_origins, origin);
  }
}

static tl_page_order read_page_order(reader *r, json_t *object) {
  enum { MOST_PLACES = 1 << 16 };
  int64_t sides[3 * TL_MOST_PAGE_SIDES];
  int64_t *places =
      TL_NEW_ARRAY(r->job->arena, int64_t, json_array_size(member(r, object, "page_places")));
  int side_numbers = sizes_at(r, object, "page_sides", 3, TL_LENGTH(sides), sides);
  return tl_page_order_of(sides, side_numbers, places,
                          sizes_at(r, object, "page_places", 1, MOST_PLACES, places));
}

static void read_local(reader *r, json_t *local, tl_manifest_storage *storage) {
  tl_local_shards *shards = &storage->local;
  shards->cut =
      TL_BY_HEIGHT + choice_at(r, local, "strategy", tl_local_cut_names, TL_CUT_COUNT - 1);
  shards->column_major = choice_at(r, local, "orientation", tl_orientation_names, 2);
  sizes_at(r, local, "cores", 2, 2, shards->cores);
  sizes_at(r, local, "pages", 2, 2, shards->pages);
  sizes_at(r, local, "shard", 2, 2, shards->shard);
  if (member(r, local, "offset"))
    storage->local_offset = integer_at(r, local, "offset", 0, INT32_MAX);
  if (!tl_shards_are_valid(shards) || storage->layout.in_lanes ||
      shards->pages[0] * shards->pages[1] != tl_layout_pages(&storage->layout))
    refuse(r, "local", "shards that cover its pages, with a core for each");
}

static tl_manifest_storage read_storage(reader *r, json_t *object) {
  tl_manifest_storage storage = {.name = enter(r, object, "storage"), .local_offset = -1};
  int64_t view[3] = {0};
  storage.dtype = dtype_at(r, object, "dtype");
  storage.format = dtype_at(r, object, "format");
  storage.rank = sizes_at(r, object, "shape", 0, TL_MAX_RANK, storage.shape);
  storage.read = flag_at(r, object, "read");
  storage.written = flag_at(r, object, "written");
  storage.steers = flag_at(r, object, "steers");
  sizes_at(r, object, "view", 3, 3, view);
  storage.layout = (tl_layout){encoding_of(storage.dtype), encoding_of(storage.format),
                               .batches = view[0], .rows = view[1], .columns = view[2]};
  storage.layout.tiled = choice_at(r, object, "layout", layout_names, 2) == TL_MANIFEST_TILES;
  storage.layout.elements = integer_at(r, object, "elements", 0, INT64_C(1) << 48);
  storage.layout.page_bytes = integer_at(r, object, "page_bytes", 1, INT32_MAX);
  storage.layout.in_lanes = read_tiling(r, object);
  if (member(r, object, "page_sides") || member(r, object, "page_places"))
    storage.layout.order = read_page_order(r, object);
  const char *problem = tl_layout_problem(&storage.layout);
  if (problem)
    refuse(r, "layout", tl_format(r->job->arena, "possible, but %s", problem));
  else if (storage.layout.in_lanes && member(r, object, "shards"))
    read_shards(r, member(r, object, "shards"), &storage);
  if (!problem && member(r, object, "local"))
    read_local(r, member(r, object, "local"), &storage);
  storage.file = member(r, object, "file") ? string_at(r, object, "file") : NULL;
  return storage;
}

static tl_manifest_parameter read_parameter(reader *r, json_t *object) {
  static const char *const names[] = {"inf", "-inf", "nan"};
  static const double values[] = {INFINITY, -INFINITY, NAN};
  const char *name = enter(r, object, "parameter");
  json_t *value = member(r, object, "value");
  if (json_is_string(value))
    return (tl_manifest_parameter){name, values[choice_at(r, object, "value", names, 3)]};
  if (!json_is_number(value))
    refuse(r, "value", "a number");
  return (tl_manifest_parameter){name, json_number_value(value)};
}

static tl_manifest_buffer read_buffer(reader *r, json_t *object) {
  tl_manifest_buffer buffer = {.name = enter(r, object, "buffer")};
  buffer.index = (int)integer_at(r, object, "index", 0, UINT16_MAX);
  buffer.format = dtype_at(r, object, "format");
  buffer.layout = choice_at(r, object, "layout", layout_names, TL_LENGTH(layout_names));
  buffer.tiles = integer_at(r, object, "tiles", 1, INT32_MAX);
  buffer.tile_bytes = integer_at(r, object, "tile_bytes", 1, INT32_MAX);
  buffer.address = integer_at(r, object, "address", 0, INT32_MAX);
  return buffer;
}

static tl_manifest_argument read_argument(reader *r, json_t *object) {
  const tl_manifest *manifest = r->manifest;
  const char *storage = json_string_value(member(r, object, "storage"));
  const char *parameter = json_string_value(member(r, object, "parameter"));
  json_t *holder = member(r, object, "holder_position");
  json_t *position = holder ? holder : member(r, object, "network_position");
  for (int i = 0; storage && i < manifest->storages.count; i++)
    if (strcmp(manifest->storages.items[i].name, storage) == 0)
      return (tl_manifest_argument){TL_PASS_STORAGE, .index = i};
  for (int i = 0; parameter && i < manifest->parameters.count; i++)
    if (strcmp(manifest->parameters.items[i].name, parameter) == 0)
      return (tl_manifest_argument){TL_PASS_PARAMETER, .index = i};
  if (member(r, object, "coordinate"))
    return (tl_manifest_argument){
        TL_PASS_COORDINATE, (int)integer_at(r, object, "coordinate", 0, TL_MAX_DIMENSIONS - 1)};
  if (json_array_size(position) != 2)
    refuse(r, "arguments", "coordinates, network positions, and declared storages and parameters");
  json_t *dimension = json_array_get(position, 0), *index = json_array_get(position, 1);
  return (tl_manifest_argument){
      holder ? TL_PASS_HOLDER_POSITION : TL_PASS_NETWORK_POSITION,
      (int)as_integer(r, dimension, "network_position", 0, TL_MAX_DIMENSIONS - 1),
      (int)as_integer(r, index, "network_position", 0, UINT16_MAX)};
}

static tl_manifest_thread read_thread(reader *r, json_t *object) {
  tl_manifest_thread thread = {enter(r, object, "thread"), .mover = -1, .network = -1};
  thread.source = string_at(r, object, "source");
  if (!tl_files_find(r->files, thread.source))
    refuse(r, "source", "a file of the compiled folder");
  if (member(r, object, "mover")) {
    thread.mover = (int)integer_at(r, object, "mover", 0, TL_MAX_MOVERS - 1);
    thread.network = (int)integer_at(r, object, "network", 0, TL_MAX_NETWORKS - 1);
  }
  return thread;
}

static tl_manifest_kernel read_kernel(reader *r, json_t *object) {
  tl_arena *arena = r->job->arena;
  tl_manifest_kernel kernel = {.name = enter(r, object, "kernel")};
  int64_t cores[TL_MAX_DIMENSIONS] = {1, 1, 1, 1}, origin[TL_MAX_DIMENSIONS] = {0};
  kernel.plan = string_at(r, object, "plan");
  kernel.dimension_count = sizes_at(r, object, "cores", 1, TL_MAX_DIMENSIONS, cores);
  if (member(r, object, "origin"))
    sizes_at(r, object, "origin", kernel.dimension_count, kernel.dimension_count, origin);
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    if (cores[d] < 1 || cores[d] > UINT16_MAX)
      refuse(r, "cores", "sizes from 1 to 65535");
    if (origin[d] > UINT16_MAX)
      refuse(r, "origin", "coordinates up to 65535");
    kernel.cores[d] = (int)cores[d];
    kernel.origin[d] = (int)origin[d];
  }
  int earlier = r->manifest->kernels.count;
  bool is_beside = flag_at(r, object, "beside");
  kernel.step = earlier ? r->manifest->kernels.items[earlier - 1].step + !is_beside : 0;
  kernel.fidelity = choice_at(r, object, "fidelity", tl_fidelity_names, TL_FIDELITY_COUNT);
  kernel.approximate = flag_at(r, object, "approximate");
  kernel.wide_accumulator = flag_at(r, object, "wide_accumulator");

  json_t *semaphores = list_at(r, object, "semaphores"), *buffers = list_at(r, object, "buffers");
  json_t *arguments = list_at(r, object, "arguments"), *threads = list_at(r, object, "threads");
  json_t *item;
  size_t i;
  json_array_foreach (semaphores, i, item)
    TL_APPEND(arena, kernel.semaphores, as_string(r, item, "semaphores"));
  json_array_foreach (arguments, i, item)
    TL_APPEND(arena, kernel.arguments, read_argument(r, item));
  json_array_foreach (buffers, i, item)
    TL_APPEND(arena, kernel.buffers, read_buffer(r, item));
  json_array_foreach (threads, i, item)
    TL_APPEND(arena, kernel.threads, read_thread(r, item));
  return kernel;
}

static void read_root(reader *r, json_t *root) {
  tl_arena *arena = r->job->arena;
  tl_manifest *manifest = r->manifest;
  if (strcmp(string_at(r, root, "format"), "tileloom-manifest") != 0)
    refuse(r, "format", "\"tileloom-manifest\"");
  if (json_integer_value(member(r, root, "version")) != TL_MANIFEST_VERSION)
    refuse(r, "version", tl_format(arena, "%d; compile the program again", TL_MANIFEST_VERSION));
  manifest->name = string_at(r, root, "name");
  manifest->hardware = string_at(r, root, "hardware");
  manifest->target = string_at(r, root, "target");
  manifest->architecture = string_at(r, root, "architecture");

  json_t *storages = list_at(r, root, "storages"), *parameters = list_at(r, root, "parameters");
  json_t *kernels = list_at(r, root, "kernels"), *item;
  size_t i;
  json_array_foreach (storages, i, item)
    TL_APPEND(arena, manifest->storages, read_storage(r, item));
  json_array_foreach (parameters, i, item)
    TL_APPEND(arena, manifest->parameters, read_parameter(r, item));
  json_array_foreach (kernels, i, item) {
    tl_manifest_kernel kernel = read_kernel(r, item);
    TL_APPEND(arena, manifest->kernels, kernel);
  }
}

bool tl_manifest_read(tl_job *job, const tl_files *files, tl_manifest *manifest) {
  *manifest = (tl_manifest){0};
  const tl_file *file = tl_files_find(files, TL_MANIFEST_FILE);
  if (!file)
    return TL_FAIL(job, TL_NOWHERE, "there is no %s; `tileloom compile` writes one",
                   TL_MANIFEST_FILE);
  json_error_t error;
  json_t *root = json_loadb(file->data, file->size_bytes, JSON_REJECT_DUPLICATES, &error);
  if (!root)
    return TL_FAIL(job, ((tl_location){TL_MANIFEST_FILE, error.line, error.column}), "%s",
                   error.text);
  reader r = {job, files, manifest, "the manifest", .asked_for = json_object()};
  read_root(&r, root);
  bool ok = !r.failed && is_all_read(&r, root);
  json_decref(r.asked_for);
  json_decref(root);
  return ok;
}
