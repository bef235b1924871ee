#include "store/workloads.h"

#include "support/hash.h"

static tl_workload workload_of(const tl_cell *row) {
  return (tl_workload){row[0].text, row[1].text, row[2].text, row[3].text};
}

bool tl_store_has_workload(tl_database *store, const tl_workload *workload, bool *has) {
  tl_rows rows = {0};
  bool ok = TL_QUERY(store, &rows, "SELECT 1 FROM workloads WHERE key = ? AND hardware_hash = ?",
                     {workload->key}, {workload->hardware_hash});
  *has = rows.count;
  return ok;
}

// Many launches share one program, so a text is kept once, under its hash.
static bool put_text(tl_database *store, const char *text, tl_cell *hash) {
  hash->text = tl_hash_digits(store->job->arena, tl_hash_text(TL_HASH_START, text));
  return TL_QUERY(store, NULL, "INSERT OR IGNORE INTO texts VALUES (?, ?)", *hash, {text});
}

bool tl_store_put_workload(tl_database *store, const tl_workload *workload,
                           const tl_recipe *recipe) {
  tl_cell program, launch, system;
  bool ok = tl_store_begin(store) && put_text(store, recipe->program, &program) &&
            put_text(store, recipe->launch, &launch) && put_text(store, recipe->system, &system) &&
            TL_QUERY(store, NULL, "REPLACE INTO workloads VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                     {workload->key}, {workload->name}, {workload->hardware},
                     {workload->hardware_hash}, {recipe->options}, program, launch, system);
  return tl_store_end(store, ok);
}

bool tl_store_get_recipe(tl_database *store, const char *key, tl_recipe *recipe) {
  tl_rows rows = {0};
  if (!TL_QUERY(store, &rows,
                "SELECT options, p.text, l.text, s.text FROM workloads, texts p, texts l, texts s"
                " WHERE key = ? AND p.hash = program AND l.hash = launch AND s.hash = system",
                {key}))
    return false;
  if (!rows.count)
    return TL_FAIL(store->job, (tl_location){store->path}, "workload %s has lost its program", key);
  const tl_cell *row = rows.items[0];
  *recipe = (tl_recipe){row[0].text, row[1].text, row[2].text, row[3].text};
  return true;
}

bool tl_store_find_workload(tl_database *store, const char *word, tl_workload *workload) {
  tl_rows rows = {0};
  if (!TL_QUERY(store, &rows,
                "SELECT key, name, hardware, hardware_hash FROM workloads"
                " WHERE name = ?1 OR substr(key, 1, length(?1)) = ?1",
                {word}))
    return false;
  if (rows.count != 1)
    return TL_FAIL(store->job, (tl_location){store->path},
                   "'%s' names %d workloads; give a key that `tileloom tune status` lists", word,
                   rows.count);
  *workload = workload_of(rows.items[0]);
  return true;
}

bool tl_store_add_use(tl_database *store, const tl_workload *workload, const tl_setup *setup,
                      const char *device, double time_us, double saved_us) {
  return TL_QUERY(store, NULL,
                  "INSERT INTO uses VALUES (?, ?, ?, ?, ?, ?, 1, ?7, ?8) ON CONFLICT DO UPDATE"
                  " SET count = count + 1, total_us = total_us + ?7, saved_us = saved_us + ?8",
                  {workload->key}, {workload->hardware_hash}, {device}, {setup->positions},
                  {setup->switches}, {setup->plan}, {.number = time_us}, {.number = saved_us});
}

bool tl_store_list_usages(tl_database *store, tl_usages *usages) {
  tl_rows rows = {0};
  bool ok = TL_QUERY(
      store, &rows,
      "SELECT key, name, hardware, w.hardware_hash,"
      "  total(count) FILTER (WHERE device = ?1), total(count) FILTER (WHERE device <> ?1),"
      "  coalesce(group_concat(DISTINCT device) FILTER (WHERE device <> ?1), ?1),"
      "  coalesce(sum(total_us) FILTER (WHERE device <> ?1), total(total_us)) AS cost,"
      "  coalesce(sum(saved_us) FILTER (WHERE device <> ?1), total(saved_us))"
      " FROM workloads w LEFT JOIN uses ON workload = key GROUP BY key ORDER BY cost DESC, key",
      {TL_MODEL_DEVICE});
  TL_EACH (each, rows) {
    const tl_cell *row = *each;
    TL_APPEND(store->job->arena, *usages,
              (tl_usage){workload_of(row), row[4].number, row[5].number, row[6].text, row[7].number,
                         row[8].number});
  }
  return ok;
}
