// What tuning has decided. Entries are only ever added: a workload's last one for a compiler and a
// description counts, and the others are its history.
#ifndef TL_STORE_ENTRIES_H
#define TL_STORE_ENTRIES_H

#include "store/workloads.h"

typedef struct {
  int revision;      // from 1; zero stands for no entry
  int previous;      // the revision that a rollback restores
  const char *event; // tuned, default, renewed, retired, restored or imported
  const char *reason, *date;
  const char *compiler, *hardware_hash, *device;
  tl_setup setup; // empty if the workload is left to the planner
  double time_us, default_us;
  int effort; // a search of so many measurements need not be made again
} tl_entry;

typedef TL_LIST(tl_entry) tl_entries;

static inline bool tl_entry_has_plan(const tl_entry *entry) {
  return entry->revision && *entry->setup.positions;
}
// Why the entry does not hold for this compiler and the workload's hardware; NULL if it does.
const char *tl_why_stale(tl_arena *arena, const tl_entry *entry, const tl_workload *workload);
// The entry without its plan.
tl_entry tl_retired_entry(const tl_entry *entry, const char *reason);

// The one that counts for this compiler and the workload's hardware; else the last, which is stale.
bool tl_store_find_entry(tl_database *store, const tl_workload *workload, tl_entry *entry);
// The last one.
bool tl_store_get_entry(tl_database *store, const char *key, tl_entry *entry);
// Oldest first.
bool tl_store_get_history(tl_database *store, const char *key, tl_entries *history);
// Gives the entry its revision, its previous one and its date.
bool tl_store_add_entry(tl_database *store, const char *key, tl_entry *entry);
// Takes those as they are.
bool tl_store_copy_entry(tl_database *store, const char *key, const tl_entry *entry);
// Adds a copy of the previous entry or, if there is none, leaves the workload to the planner.
bool tl_store_roll_back(tl_database *store, const char *key, tl_entry *restored);

#endif
