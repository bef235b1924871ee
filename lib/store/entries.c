#include "store/entries.h"

#include <string.h>
#include <time.h>

#define SELECT_ENTRIES                                                                             \
  "SELECT revision, previous, event, reason, date, compiler, hardware_hash, device, plan,"         \
  " positions, switches, time_us, default_us, effort FROM entries WHERE workload = ?"

static tl_entry entry_of(const tl_cell *row) {
  return (tl_entry){row[0].number,  row[1].number,  row[2].text,
                    row[3].text,    row[4].text,    row[5].text,
                    row[6].text,    row[7].text,    {row[8].text, row[9].text, row[10].text},
                    row[11].number, row[12].number, row[13].number};
}

const char *tl_why_stale(tl_arena *arena, const tl_entry *entry, const tl_workload *workload) {
  if (strcmp(entry->compiler, TL_VERSION) != 0)
    return tl_format(arena, "it is from TileLoom %s", entry->compiler);
  if (strcmp(entry->hardware_hash, workload->hardware_hash) != 0)
    return tl_format(arena, "it is for another description of %s", workload->hardware);
  return NULL;
}

tl_entry tl_retired_entry(const tl_entry *entry, const char *reason) {
  tl_entry retired = *entry;
  retired.event = "retired";
  retired.reason = reason;
  retired.setup = (tl_setup){"", "", ""};
  retired.time_us = retired.default_us = 0;
  return retired;
}

bool tl_store_get_entry(tl_database *store, const char *key, tl_entry *entry) {
  tl_rows rows = {0};
  bool ok = TL_QUERY(store, &rows, SELECT_ENTRIES " ORDER BY revision DESC LIMIT 1", {key});
  *entry = rows.count ? entry_of(rows.items[0]) : (tl_entry){0};
  return ok;
}

bool tl_store_get_history(tl_database *store, const char *key, tl_entries *history) {
  tl_rows rows = {0};
  bool ok = TL_QUERY(store, &rows, SELECT_ENTRIES " ORDER BY revision", {key});
  TL_EACH (row, rows)
    TL_APPEND(store->job->arena, *history, entry_of(*row));
  return ok;
}

bool tl_store_find_entry(tl_database *store, const tl_workload *workload, tl_entry *entry) {
  tl_entries history = {0};
  bool ok = tl_store_get_history(store, workload->key, &history);
  *entry = history.count ? history.items[history.count - 1] : (tl_entry){0};
  // Going by `previous` leaves out what was rolled back.
  for (int i = history.count - 1, wanted = entry->revision; i >= 0; i--) {
    const tl_entry *each = &history.items[i];
    if (each->revision != wanted)
      continue;
    if (!tl_why_stale(store->job->arena, each, workload)) {
      *entry = *each;
      break;
    }
    wanted = each->previous;
  }
  return ok;
}

bool tl_store_copy_entry(tl_database *store, const char *key, const tl_entry *entry) {
  return TL_QUERY(
      store, NULL, "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {key}, {.number = entry->revision}, {.number = entry->previous}, {entry->event},
      {entry->reason}, {entry->date}, {entry->compiler}, {entry->hardware_hash}, {entry->device},
      {entry->setup.plan}, {entry->setup.positions}, {entry->setup.switches},
      {.number = entry->time_us}, {.number = entry->default_us}, {.number = entry->effort});
}

static bool append(tl_database *store, const char *key, const tl_entry *last, tl_entry *entry) {
  char date[sizeof "2000-01-01T00:00:00Z"];
  strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
  entry->date = tl_format(store->job->arena, "%s", date);
  entry->revision = last->revision + 1;
  return tl_store_copy_entry(store, key, entry);
}

bool tl_store_add_entry(tl_database *store, const char *key, tl_entry *entry) {
  tl_entry last = {0};
  bool ok = tl_store_begin(store) && tl_store_get_entry(store, key, &last);
  entry->previous = last.revision;
  return tl_store_end(store, ok && append(store, key, &last, entry));
}

// The copy keeps its original's previous revision, so a further rollback goes further back. It
// keeps the effort of what it undoes, so the same search does not bring that back.
static bool restore(tl_database *store, const char *key, const tl_entries *history,
                    tl_entry *restored) {
  const tl_entry *last = history->count ? &history->items[history->count - 1] : NULL;
  if (!last || (!last->previous && !tl_entry_has_plan(last)))
    return TL_FAIL(store->job, (tl_location){store->path}, "workload %s has no entry to roll back",
                   key);
  *restored = tl_retired_entry(last, "rolled back, to before the first entry");
  TL_EACH (entry, *history)
    if (entry->revision == last->previous) {
      *restored = *entry;
      restored->event = "restored";
      restored->reason =
          tl_format(store->job->arena, "rolled back to revision %d", entry->revision);
      restored->effort = last->effort;
    }
  return append(store, key, last, restored);
}

bool tl_store_roll_back(tl_database *store, const char *key, tl_entry *restored) {
  tl_entries history = {0};
  bool ok = tl_store_begin(store) && tl_store_get_history(store, key, &history) &&
            restore(store, key, &history, restored);
  return tl_store_end(store, ok);
}
