#include "store/samples.h"

bool tl_store_add_sample(tl_database *store, const tl_workload *workload, const tl_sample *sample) {
  return TL_QUERY(store, NULL, "REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?)", {workload->key},
                  {TL_VERSION}, {workload->hardware_hash}, {sample->device},
                  {sample->setup.positions}, {sample->setup.switches}, {.number = sample->time_us});
}

bool tl_store_find_sample(tl_database *store, const tl_workload *workload, tl_sample *sample) {
  tl_rows rows = {0};
  bool ok = TL_QUERY(store, &rows,
                     "SELECT time_us FROM samples WHERE workload = ? AND compiler = ? AND"
                     " hardware_hash = ? AND device = ? AND positions = ? AND switches = ?",
                     {workload->key}, {TL_VERSION}, {workload->hardware_hash}, {sample->device},
                     {sample->setup.positions}, {sample->setup.switches});
  sample->time_us = rows.count ? rows.items[0][0].number : 0;
  return ok;
}

bool tl_store_list_samples(tl_database *store, const tl_workload *workload, tl_samples *samples) {
  tl_rows rows = {0};
  bool ok = TL_QUERY(store, &rows,
                     "SELECT device, positions, switches, time_us FROM samples"
                     "  WHERE workload = ?1 AND hardware_hash = ?2 AND compiler = ?3"
                     " UNION SELECT device, positions, switches, total_us / count FROM uses"
                     "  WHERE workload = ?1 AND hardware_hash = ?2 AND device <> ?4"
                     " ORDER BY 4, 2",
                     {workload->key}, {workload->hardware_hash}, {TL_VERSION}, {TL_MODEL_DEVICE});
  TL_EACH (row, rows)
    TL_APPEND(store->job->arena, *samples,
              (tl_sample){(*row)[0].text, {"", (*row)[1].text, (*row)[2].text}, (*row)[3].number});
  return ok;
}
