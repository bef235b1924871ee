// A store's entries as text, with their histories and their programs. docs/tuning.md describes it.
#ifndef TL_STORE_EXCHANGE_H
#define TL_STORE_EXCHANGE_H

#include "store/entries.h"

#include <jansson.h>

// A new object.
json_t *tl_entry_json(const tl_entry *entry);

// The same entries always give the same text.
bool tl_store_export(tl_database *store, const char **text);

typedef struct {
  int workloads, changed;
} tl_import;

// Takes all of the file, or nothing. No entry that the store had is lost.
bool tl_store_import(tl_database *store, const char *path, tl_import *import);

#endif
