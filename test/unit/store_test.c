#include "store/entries.h"
#include "support/files.h"
#include "support/random.h"
#include "unit.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 8, KILLS = 200, LONGEST_PAUSE_US = 6000 };

static const tl_workload workload = {"key", "name'); DROP TABLE entries; --", "chip", "hash"};

static bool add(tl_database *store, const char *plan) {
  tl_entry entry = {0, 0, "tuned", "", "", TL_VERSION, "hash", "sim", {plan, plan, ""}, 1, 2};
  return tl_store_add_entry(store, workload.key, &entry);
}

static const char *open_new(tl_job *job, tl_database *store) {
  const char *folder = tl_make_temporary_folder(job);
  ck_assert(tl_store_open(job, tl_format(job->arena, "%s/store", folder), TL_STORE_OR_NEW, store));
  return folder;
}

static void finish(tl_database *store, const char *folder) {
  tl_store_close(store);
  tl_remove_temporary_folder(folder);
  tl_job_destroy(store->job);
}

static const char *single(tl_database *store, const char *sql) {
  tl_rows rows = {0};
  ck_assert(tl_store_query(store, &rows, sql, NULL));
  ck_assert_int_eq(rows.count, 1);
  return rows.items[0][0].text;
}

// Each transaction adds an entry and a use, and is counted once it has committed.
static pid_t start_writer(const char *path, atomic_int *committed) {
  pid_t child = fork();
  if (child)
    return child;
  for (;;) {
    tl_database store;
    if (!tl_store_open(tl_job_create(), path, TL_STORE_OR_NEW, &store) ||
        !tl_store_end(
            &store, tl_store_begin(&store) && add(&store, "plan") &&
                        tl_store_add_use(&store, &workload, &(tl_setup){"", "", ""}, "sim", 1, 0)))
      _exit(1);
    ++*committed;
    tl_store_close(&store);
    tl_job_destroy(store.job);
  }
}

static void end_writer(pid_t writer) {
  int status;
  kill(writer, SIGKILL);
  waitpid(writer, &status, 0);
  ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "a writer failed");
}

START_TEST(killed_writers_lose_no_committed_entry) {
  tl_job *job = tl_job_create();
  const char *folder = tl_make_temporary_folder(job),
             *path = tl_format(job->arena, "%s/store", folder);
  atomic_int *committed =
      mmap(NULL, sizeof *committed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pid_t writers[WRITERS];
  uint64_t random = 1;
  for (int i = 0; i < WRITERS; i++)
    writers[i] = start_writer(path, committed);
  for (int kills = 0; kills < KILLS || !*committed; kills++) {
    usleep(tl_next_random(&random) % LONGEST_PAUSE_US);
    pid_t *writer = &writers[tl_next_random(&random) % WRITERS];
    end_writer(*writer);
    *writer = start_writer(path, committed);
  }
  for (int i = 0; i < WRITERS; i++)
    end_writer(writers[i]);

  tl_database store;
  tl_entries history = {0};
  ck_assert(tl_store_open(job, path, TL_STORE_EXISTING, &store));
  ck_assert_str_eq(single(&store, "PRAGMA integrity_check"), "ok");
  ck_assert(tl_store_get_history(&store, workload.key, &history));
  ck_assert_int_ge(history.count, *committed);
  ck_assert_int_eq(history.items[history.count - 1].revision, history.count);
  ck_assert_str_eq(single(&store, "SELECT count FROM uses"),
                   tl_format(job->arena, "%d", history.count));
  finish(&store, folder);
}
END_TEST

START_TEST(rollbacks_go_back_one_at_a_time) {
  tl_database store;
  const char *folder = open_new(tl_job_create(), &store);
  ck_assert(add(&store, "first") && add(&store, "second") && add(&store, "third"));
  const char *const expected[] = {"second", "first", ""};
  tl_entry entry;
  for (int i = 0; i < TL_LENGTH(expected); i++) {
    ck_assert(tl_store_roll_back(&store, workload.key, &entry));
    ck_assert(tl_store_get_entry(&store, workload.key, &entry));
    ck_assert_str_eq(entry.setup.plan, expected[i]);
  }
  ck_assert(!tl_store_roll_back(&store, workload.key, &entry));
  ck_assert_str_eq(single(&store, "SELECT count(*) FROM entries"), "6");
  finish(&store, folder);
}
END_TEST

START_TEST(a_full_disk_leaves_the_store_as_it_was) {
  tl_database store;
  const char *folder = open_new(tl_job_create(), &store);
  ck_assert(add(&store, "first"));
  single(&store, "PRAGMA max_page_count = 1");
  ck_assert(!add(&store, tl_format(store.job->arena, "%100000s", "second")));
  ck_assert_str_eq(tl_job_error(store.job), "the disk is full; the store is as it was");
  ck_assert_str_eq(single(&store, "SELECT plan FROM entries"), "first");
  finish(&store, folder);
}
END_TEST

START_TEST(names_are_data) {
  tl_database store;
  const char *folder = open_new(tl_job_create(), &store);
  tl_workload found;
  ck_assert(tl_store_put_workload(&store, &workload, &(tl_recipe){"[]", "", "", ""}));
  ck_assert(tl_store_find_workload(&store, workload.name, &found));
  ck_assert_str_eq(found.key, workload.key);
  ck_assert(!tl_store_find_workload(&store, "%", &found));
  ck_assert(add(&store, "plan"));
  finish(&store, folder);
}
END_TEST

void tl_add_tests(TCase *tests) {
  tcase_set_timeout(tests, 120);
  tcase_add_test(tests, killed_writers_lose_no_committed_entry);
  tcase_add_test(tests, rollbacks_go_back_one_at_a_time);
  tcase_add_test(tests, a_full_disk_leaves_the_store_as_it_was);
  tcase_add_test(tests, names_are_data);
}
