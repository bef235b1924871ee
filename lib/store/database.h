// The store's file: opening it, and asking it things. A failure is an error of the store's job.
#ifndef TL_STORE_DATABASE_H
#define TL_STORE_DATABASE_H

#include "support/job.h"

// One thread may use it at a time. Any number of processes may have the same file open.
typedef struct {
  tl_job *job;
  const char *path;
  struct sqlite3 *connection;
  int depth; // of transactions
} tl_database;

typedef enum { TL_STORE_EXISTING, TL_STORE_OR_NEW } tl_store_opening;

// Brings an older schema up to date. Whatever the outcome, the caller closes the store.
bool tl_store_open(tl_job *job, const char *path, tl_store_opening opening, tl_database *store);
void tl_store_close(tl_database *store);
// For those who would otherwise find out only after long work.
bool tl_store_check_writable(tl_database *store);

// Transactions nest. Each begin is matched by an end, which commits if `ok` and says whether it
// did.
bool tl_store_begin(tl_database *store);
bool tl_store_end(tl_database *store, bool ok);

// As a parameter, the text if there is one and else the number. In a result, both.
typedef struct {
  const char *text;
  double number;
} tl_cell;

typedef TL_LIST(const tl_cell *) tl_rows;

// `rows` may be NULL. Values reach SQL only as parameters.
bool tl_store_query(tl_database *store, tl_rows *rows, const char *sql, const tl_cell *parameters);
#define TL_QUERY(store, rows, sql, ...) tl_store_query(store, rows, sql, (tl_cell[]){__VA_ARGS__})

#endif
