// The profile: what has been compiled, and how long it has run.
#ifndef TL_STORE_WORKLOADS_H
#define TL_STORE_WORKLOADS_H

#include "store/database.h"

// One program, on one launch and one kind of hardware. No text in the store is NULL.
typedef struct {
  const char *key;                      // its fingerprint
  const char *name;                     // for people
  const char *hardware, *hardware_hash; // of the description that was last used
} tl_workload;

// All that it takes to compile a workload again.
typedef struct {
  const char *options;          // a JSON list of "key=value"
  const char *program, *launch; // the files' texts; the launch's may be empty
  const char *system;           // the df.system; empty if the options name shipped hardware
} tl_recipe;

// One way to compile a workload.
typedef struct {
  const char *plan;      // in the names of the program that it was found for
  const char *positions; // the same with positions for names, which fits any such program
  const char *switches;  // options without a value, separated by spaces
} tl_setup;

// Whether the store has the workload, with this hardware.
bool tl_store_has_workload(tl_database *store, const tl_workload *workload, bool *has);
bool tl_store_put_workload(tl_database *store, const tl_workload *workload,
                           const tl_recipe *recipe);
bool tl_store_get_recipe(tl_database *store, const char *key, tl_recipe *recipe);
// By its name, or by the start of its key. It is an error if none or several match.
bool tl_store_find_workload(tl_database *store, const char *word, tl_workload *workload);

// A compile counts as a use on this device, with the model's time.
#define TL_MODEL_DEVICE "model"

bool tl_store_add_use(tl_database *store, const tl_workload *workload, const tl_setup *setup,
                      const char *device, double time_us, double saved_us);

// The times are those of the runs or, if there are none, the model's for each compile.
typedef struct {
  tl_workload workload;
  int compiles, runs;
  const char *devices; // of those times, separated by commas
  double total_us, saved_us;
} tl_usage;

typedef TL_LIST(tl_usage) tl_usages;

// Of every workload, the costliest first.
bool tl_store_list_usages(tl_database *store, tl_usages *usages);

#endif
