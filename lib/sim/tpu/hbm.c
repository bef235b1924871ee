// The storages in each chip's HBM. On a slice the host places only shards, and takes only shards.
#include "sim/tpu/chip.h"

#include "support/integer.h"

static tl_tpu_array shape_storage(const tl_manifest_storage *storage, const char *name,
                                  const int64_t *shape, int index) {
  tl_tpu_array array = tl_tpu_shape_array(name, TL_HBM, storage->format, !storage->layout.tiled,
                                          shape[0], shape[1], shape[2]);
  array.whole.array = index;
  return array;
}

static tl_tpu_array host_array(const tl_paged_storage *paged, int index) {
  int64_t shape[3];
  tl_layout_lane_shape(&paged->storage->layout, shape);
  tl_tpu_array array = shape_storage(paged->storage, paged->storage->name, shape, index);
  array.bytes = paged->bytes;
  return array;
}

static void move_shard(const tl_paged_storage *paged, int chip, const tl_tpu_array *shard,
                       bool to_host) {
  tl_tpu_array host = host_array(paged, 0);
  const int64_t *origin = paged->storage->shard_origins.items[chip];
  const int64_t *shape = paged->storage->shard_shape;
  tl_ref held = shard->whole;
  held.batches = tl_min(shape[0], host.whole.batches - origin[0]);
  held.rows = tl_min(shape[1], host.whole.rows - origin[1]);
  held.columns = tl_min(shape[2], host.whole.columns - origin[2]);
  tl_ref part = held;
  held.batch = paged->storage->margin[0];
  held.row = paged->storage->margin[1];
  held.column = paged->storage->margin[2];
  part.batch = origin[0];
  part.row = origin[1];
  part.column = origin[2];
  if (tl_tpu_is_empty(&held))
    return;
  if (to_host)
    tl_tpu_copy_window(shard, &held, &host, &part);
  else
    tl_tpu_copy_window(&host, &part, shard, &held);
}

static bool is_like_host(const tl_tpu_array *array, const tl_paged_storage *paged) {
  tl_ref host = host_array(paged, 0).whole, own = array->whole;
  return own.batches == host.batches && own.rows == host.rows && own.columns == host.columns;
}

static void place_storage(tl_trial *trial, tl_tpu_hbm *hbm, int chip, int index) {
  const tl_paged_storage *paged = &trial->storages[index];
  const tl_manifest_storage *storage = paged->storage;
  int count = trial->run->manifest->storages.count;
  tl_tpu_array *whole = &hbm->arrays[chip * hbm->arrays_per_chip + index], *shard = whole + count;
  *whole = host_array(paged, index);
  if (storage->shard_origins.count) {
    *shard = shape_storage(storage, tl_format(trial->arena, "%s_shard", storage->name),
                           storage->shard_shape, count + index);
    *whole = shape_storage(storage, storage->name, storage->window_shape, index);
    // A run of one chip gathers nothing, but its kernels may steer by a copy of the whole.
    if (trial->run->options.one_chip && !storage->has_margin && is_like_host(whole, paged))
      whole->bytes = paged->bytes;
    else if (paged->bytes && !tl_tpu_is_empty(&whole->whole))
      tl_tpu_fill_array(trial, whole);
    if (paged->bytes) {
      if (!storage->has_margin)
        tl_tpu_fill_array(trial, shard);
      move_shard(paged, chip, storage->has_margin ? whole : shard, false);
    }
  }
  (storage->shard_origins.count ? shard : whole)->is_read_only = !storage->written;
  if (chip == 0)
    hbm->used_bytes += whole->whole.batches * whole->batch_bytes +
                       (storage->has_margin ? 0 : shard->whole.batches * shard->batch_bytes);
}

tl_tpu_hbm *tl_tpu_place_storages(tl_trial *trial) {
  int count = trial->run->manifest->storages.count, chips = trial->run->machine->chip_count;
  tl_tpu_hbm *hbm = TL_NEW(trial->arena, tl_tpu_hbm);
  *hbm = (tl_tpu_hbm){TL_NEW_ARRAY(trial->arena, tl_tpu_array, 2 * count * chips), 2 * count};
  for (int chip = 0; chip < chips; chip++)
    for (int i = 0; i < count; i++)
      place_storage(trial, hbm, chip, i);
  return hbm;
}

void tl_tpu_take_results(tl_trial *trial, const tl_tpu_hbm *hbm) {
  int count = trial->run->manifest->storages.count;
  for (int i = 0; i < count; i++) {
    const tl_paged_storage *paged = &trial->storages[i];
    // Of chips that hold the same shard, the first counts.
    for (int chip = paged->storage->shard_origins.count - 1; paged->storage->written && chip >= 0;
         chip--)
      move_shard(paged, chip, &hbm->arrays[chip * hbm->arrays_per_chip + count + i], true);
  }
}
