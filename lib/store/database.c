// SQLite's rollback journal keeps the store in one file, which can be copied, and read where
// nothing can be written.
#include "store/database.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x544c6f6d, PATIENCE_SECONDS = 20 };

// The one at index N turns schema N into schema N + 1. A released one is never changed.
static const char *const migrations[] = {
    "CREATE TABLE texts (hash TEXT PRIMARY KEY, text TEXT NOT NULL);"
    "CREATE TABLE workloads (key TEXT PRIMARY KEY, name TEXT, hardware TEXT, hardware_hash TEXT,"
    "  options TEXT, program TEXT, launch TEXT, system TEXT) WITHOUT ROWID;"
    "CREATE TABLE uses (workload TEXT, hardware_hash TEXT, device TEXT, positions TEXT,"
    "  switches TEXT, plan TEXT, count INTEGER, total_us REAL, saved_us REAL,"
    "  PRIMARY KEY (workload, hardware_hash, device, positions, switches)) WITHOUT ROWID;"
    "CREATE TABLE samples (workload TEXT, compiler TEXT, hardware_hash TEXT, device TEXT,"
    "  positions TEXT, switches TEXT, time_us REAL, PRIMARY KEY"
    "  (workload, compiler, hardware_hash, device, positions, switches)) WITHOUT ROWID;"
    "CREATE TABLE entries (workload TEXT, revision INTEGER, previous INTEGER, event TEXT,"
    "  reason TEXT, date TEXT, compiler TEXT, hardware_hash TEXT, device TEXT, plan TEXT,"
    "  positions TEXT, switches TEXT, time_us REAL, default_us REAL, effort INTEGER,"
    "  PRIMARY KEY (workload, revision)) WITHOUT ROWID;",
};

static const char *trouble(const tl_database *store) {
  int system_error = sqlite3_system_errno(store->connection);
  switch (sqlite3_errcode(store->connection)) {
  case SQLITE_NOTADB: return "this is not a tuning store";
  case SQLITE_CORRUPT:
    return "the store is damaged; restore a copy, or `tune import` an export into a new one";
  case SQLITE_READONLY: return "the store or its folder is read-only";
  case SQLITE_FULL: return "the disk is full; the store is as it was";
  case SQLITE_BUSY: return "another process keeps the store locked";
  default:
    return tl_format(store->job->arena, "cannot use the store: %s",
                     system_error ? strerror(system_error) : sqlite3_errmsg(store->connection));
  }
}

static bool fail(const tl_database *store) {
  return TL_FAIL(store->job, (tl_location){store->path}, "%s", trouble(store));
}

static bool execute(const tl_database *store, const char *sql) {
  return sqlite3_exec(store->connection, sql, NULL, NULL, NULL) == SQLITE_OK || fail(store);
}

static const tl_cell *read_row(tl_arena *arena, sqlite3_stmt *statement) {
  int count = sqlite3_column_count(statement);
  tl_cell *row = TL_NEW_ARRAY(arena, tl_cell, count);
  for (int i = 0; i < count; i++) {
    row[i].number = sqlite3_column_double(statement, i);
    const char *text = (const char *)sqlite3_column_text(statement, i);
    row[i].text = text ? tl_copy_string(arena, text, strlen(text)) : "";
  }
  return row;
}

bool tl_store_query(tl_database *store, tl_rows *rows, const char *sql, const tl_cell *parameters) {
  sqlite3_stmt *statement;
  int code = sqlite3_prepare_v2(store->connection, sql, -1, &statement, NULL);
  for (int i = 0; code == SQLITE_OK && parameters && i < sqlite3_bind_parameter_count(statement);
       i++)
    code = parameters[i].text
               ? sqlite3_bind_text(statement, i + 1, parameters[i].text, -1, SQLITE_STATIC)
               : sqlite3_bind_double(statement, i + 1, parameters[i].number);
  while ((code == SQLITE_OK || code == SQLITE_ROW) &&
         (code = sqlite3_step(statement)) == SQLITE_ROW)
    if (rows)
      TL_APPEND(store->job->arena, *rows, read_row(store->job->arena, statement));
  bool ok = code == SQLITE_DONE || fail(store);
  sqlite3_finalize(statement);
  return ok;
}

bool tl_store_begin(tl_database *store) {
  return store->depth++ || execute(store, "BEGIN IMMEDIATE");
}

bool tl_store_end(tl_database *store, bool ok) {
  if (--store->depth)
    return ok;
  ok = ok && execute(store, "COMMIT");
  if (!ok)
    sqlite3_exec(store->connection, "ROLLBACK", NULL, NULL, NULL);
  return ok;
}

static bool read_version(tl_database *store, int *version) {
  tl_rows rows = {0};
  if (!tl_store_query(store, &rows,
                      "SELECT *, (SELECT count(*) FROM sqlite_schema)"
                      " FROM pragma_application_id, pragma_user_version",
                      NULL) ||
      !rows.count)
    return false;
  const tl_cell *row = rows.items[0];
  *version = (int)row[1].number;
  bool is_blank = !row[0].number && !*version && !row[2].number;
  if (!is_blank && (row[0].number != APPLICATION_ID || *version < 1))
    return TL_FAIL(store->job, (tl_location){store->path},
                   "this is another program's database, not a tuning store");
  return *version <= TL_LENGTH(migrations) ||
         TL_FAIL(store->job, (tl_location){store->path},
                 "the store has schema %d, and this release reads up to %d; use a newer TileLoom",
                 *version, TL_LENGTH(migrations));
}

static bool stamp(const tl_database *store) {
  return execute(store, tl_format(store->job->arena,
                                  "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                  APPLICATION_ID, TL_LENGTH(migrations)));
}

// The version is read again under the lock, since another process may have been first.
static bool migrate(tl_database *store) {
  int version;
  bool ok = tl_store_begin(store) && read_version(store, &version);
  for (; ok && version < TL_LENGTH(migrations); version++)
    ok = execute(store, migrations[version]);
  return tl_store_end(store, ok && stamp(store));
}

bool tl_store_open(tl_job *job, const char *path, tl_store_opening opening, tl_database *store) {
  *store = (tl_database){job, path};
  if (opening == TL_STORE_EXISTING && access(path, F_OK) != 0)
    return TL_FAIL(job, (tl_location){path},
                   "there is no store here (%s); `compile` or `run` with --store starts one",
                   strerror(errno));
  // To SQLite, names such as ":memory:" and "file:..." are not files.
  const char *file = *path == '/' ? path : tl_format(job->arena, "./%s", path);
  if (sqlite3_open_v2(file, &store->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))
    return fail(store);
  sqlite3_busy_timeout(store->connection, 1000 * PATIENCE_SECONDS);
  int version;
  return read_version(store, &version) && (version == TL_LENGTH(migrations) || migrate(store));
}

void tl_store_close(tl_database *store) {
  sqlite3_close(store->connection);
  store->connection = NULL;
}

bool tl_store_check_writable(tl_database *store) {
  bool ok = tl_store_begin(store) && stamp(store);
  tl_store_end(store, false);
  return ok;
}
