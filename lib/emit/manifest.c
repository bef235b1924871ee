// manifest.json, as docs/compiled-folder.md describes it.
#include "emit/executable.h"
#include "emit/tpu.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { MANIFEST_VERSION = 1 };

// Jansson gives NULL for text that is not UTF-8. Here, as in json_pack, a NULL part makes the
// whole NULL.
static void append(json_t **array, json_t *item) {
  if (json_array_append_new(*array, item) != 0) {
    json_decref(*array);
    *array = NULL;
  }
}

static json_t *integers_json(tl_arena *arena, MlirOperation op, const char *name) {
  int count = tl_get_integers(op, name, NULL, 0);
  int64_t *values = TL_NEW_ARRAY(arena, int64_t, count);
  tl_get_integers(op, name, values, count);
  json_t *array = json_array();
  for (int i = 0; i < count; i++)
    append(&array, json_integer(values[i]));
  return array;
}

static json_t *optional_integers_json(tl_arena *arena, MlirOperation op, const char *name) {
  return tl_has_attribute(op, name) ? integers_json(arena, op, name) : NULL;
}

static json_t *sides_json(const int64_t *sides) {
  return json_pack("[III]", (json_int_t)sides[0], (json_int_t)sides[1], (json_int_t)sides[2]);
}

static json_t *shards_json(const tl_storage_info *storage) {
  if (!storage->shards.count)
    return NULL;
  json_t *chips = json_array();
  TL_EACH (shard, storage->shards)
    append(&chips, json_pack("{so}", "origin", sides_json(shard->origin)));
  int64_t margin[3];
  if (storage->ring.has_halo)
    tl_tpu_halo_margin(storage, margin);
  return json_pack("{so so* so* so}", "shape", sides_json(storage->shard_shape), "window",
                   storage->has_shard ? sides_json(storage->window_shape) : NULL, "margin",
                   storage->ring.has_halo ? sides_json(margin) : NULL, "chips", chips);
}

static json_t *pair_json(const int64_t *pair) {
  return json_pack("[II]", (json_int_t)pair[0], (json_int_t)pair[1]);
}

static json_t *local_json(const tl_storage_info *storage) {
  const tl_local_shards *shards = &storage->local;
  if (!shards->cut)
    return NULL;
  int64_t offset = tl_get_integer(storage->op, "df.offset", -1);
  return json_pack("{ss so ss so so so*}", "strategy", tl_local_cut_names[shards->cut - 1], "cores",
                   pair_json(shards->cores), "orientation",
                   tl_orientation_names[shards->column_major], "pages", pair_json(shards->pages),
                   "shard", pair_json(shards->shard), "offset",
                   offset < 0 ? NULL : json_integer(offset));
}

static json_t *storage_json(tl_arena *arena, const tl_storage_info *storage) {
  MlirOperation op = storage->op;
  return json_pack(
      "{ss ss sI so ss ss so sI sb sb sb so* so* so* ss* so* so*}", "name", storage->name, "dtype",
      tl_get_string(arena, op, "dtype"), "elements", (json_int_t)tl_get_integer(op, "elements", 0),
      "shape", integers_json(arena, op, "shape"), "format", tl_dtype_name(storage->format),
      "layout", tl_page_layout_names[storage->layout], "view", integers_json(arena, op, "view"),
      "page_bytes", (json_int_t)storage->page_bytes, "read", tl_has_attribute(op, "read"),
      "written", tl_has_attribute(op, "written"), "steers", tl_has_attribute(op, "steers"),
      "tiling", storage->in_lanes ? json_pack("[ii]", 8, 128) : NULL, "shards",
      shards_json(storage), "local", local_json(storage), "file",
      tl_get_string(arena, op, "df.file"), "page_sides",
      optional_integers_json(arena, op, "page_sides"), "page_places",
      optional_integers_json(arena, op, "page_places"));
}

static json_t *parameter_json(const tl_parameter_info *parameter) {
  double value = parameter->value;
  return json_pack("{ss so}", "name", parameter->name, "value",
                   isfinite(value) ? json_real(value)
                                   : json_string(isnan(value) ? "nan"
                                                 : value < 0  ? "-inf"
                                                              : "inf"));
}

static json_t *buffer_json(const tl_buffer_info *buffer) {
  return json_pack("{ss si ss ss sI sI sI}", "name", buffer->name, "index", buffer->index, "format",
                   tl_dtype_name(buffer->format), "layout", tl_page_layout_names[buffer->layout],
                   "tiles", (json_int_t)buffer->tiles, "tile_bytes", (json_int_t)buffer->tile_bytes,
                   "address", (json_int_t)buffer->address);
}

static json_t *argument_json(const tl_argument_info *argument) {
  switch (argument->what) {
  case TL_ARGUMENT_COORDINATE: return json_pack("{si}", "coordinate", argument->dimension);
  case TL_ARGUMENT_STORAGE: return json_pack("{ss}", "storage", argument->name);
  case TL_ARGUMENT_PARAMETER: return json_pack("{ss}", "parameter", argument->name);
  default:
    return json_pack("{s[ii]}", argument->of_holders ? "holder_position" : "network_position",
                     argument->dimension, argument->index);
  }
}

static json_t *thread_json(const tl_machine *machine, const tl_thread_info *thread) {
  if (thread->mover < 0)
    return json_pack("{ss ss}", "name", thread->name, "source", thread->source);
  return json_pack("{ss ss si si}", "name", thread->name, "source", thread->source, "mover",
                   thread->mover, "network", machine->movers[thread->mover].network);
}

static json_t *kernel_json(tl_arena *arena, const tl_machine *machine,
                           const tl_kernel_info *kernel) {
  json_t *buffers = json_array(), *semaphores = json_array();
  json_t *arguments = json_array(), *threads = json_array();
  TL_EACH (buffer, kernel->buffers)
    append(&buffers, buffer_json(buffer));
  TL_EACH (semaphore, kernel->semaphores)
    append(&semaphores, json_string(*semaphore));
  TL_EACH (argument, kernel->arguments)
    append(&arguments, argument_json(argument));
  TL_EACH (thread, kernel->threads)
    append(&threads, thread_json(machine, thread));
  json_t *origin = optional_integers_json(arena, kernel->op, "origin");
  return json_pack("{ss ss so so* so* ss sb sb so so so so}", "name", kernel->name, "plan",
                   kernel->plan, "cores", integers_json(arena, kernel->op, "cores"), "origin",
                   origin, "beside", tl_has_attribute(kernel->op, "df.beside") ? json_true() : NULL,
                   "fidelity", tl_fidelity_names[kernel->fidelity], "approximate",
                   kernel->approximate, "wide_accumulator", kernel->wide_accumulator, "buffers",
                   buffers, "semaphores", semaphores, "arguments", arguments, "threads", threads);
}

bool tl_emit_manifest(tl_job *job, const tl_executable_info *executable, tl_files *files) {
  const tl_machine *machine = executable->machine;
  json_t *storages = json_array(), *parameters = json_array(), *kernels = json_array();
  TL_EACH (storage, executable->storages)
    append(&storages, storage_json(job->arena, storage));
  TL_EACH (parameter, executable->parameters)
    append(&parameters, parameter_json(parameter));
  TL_EACH (kernel, executable->kernels)
    append(&kernels, kernel_json(job->arena, machine, kernel));
  json_t *manifest =
      json_pack("{ss si ss ss ss ss so so so}", "format", "tileloom-manifest", "version",
                MANIFEST_VERSION, "name", executable->name, "hardware", machine->name, "target",
                machine->target, "architecture", machine->architecture ? machine->architecture : "",
                "storages", storages, "parameters", parameters, "kernels", kernels);
  if (!manifest)
    return TL_FAIL(job, TL_NOWHERE, "cannot write the manifest: every name must be valid UTF-8");
  char *text = json_dumps(manifest, JSON_INDENT(2));
  tl_files_add_text(job->arena, files, "manifest.json", tl_format(job->arena, "%s\n", text));
  free(text);
  json_decref(manifest);
  return true;
}
