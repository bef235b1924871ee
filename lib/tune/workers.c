// Each task has a thread, which takes it through the pools. A step is a process, so a fault in a
// kernel or in a device costs that task alone.
#include "tune/workers.h"

#include "support/clock.h"
#include "support/files.h"
#include "support/workspace.h"
#include "tune/cluster.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

// Steps keep their own time-outs.
enum { STEP_COUNT = 2, LONGEST_STEP_SECONDS = 24 * 3600, PATIENCE_NS = 20000000 };
static const char *const steps[STEP_COUNT] = {"compile", "measure"};

struct tl_workers {
  tl_pools pools;
  sem_t places[STEP_COUNT];
  tl_cluster cluster;
};

struct tl_ticket {
  tl_job *job;
  tl_workers *workers;
  double deadline_ms;
  tl_workspace workspace;
  pthread_t thread;
  bool has_workspace, has_thread, has_reply;
  atomic_bool is_given_up;
  tl_reply reply;
};

tl_workers *tl_workers_start(tl_job *job, const tl_pools *pools) {
  tl_workers *workers = TL_NEW(job->arena, tl_workers);
  workers->pools = *pools;
  if (pools->cluster && !tl_cluster_connect(job, tl_format(job->arena, "%s-cluster", pools->tool),
                                            pools->cluster, &workers->cluster))
    return NULL;
  sem_init(&workers->places[0], false, pools->compiler_count);
  sem_init(&workers->places[1], false, pools->device_count);
  return workers;
}

void tl_workers_stop(tl_workers *workers) {
  for (int i = 0; i < STEP_COUNT; i++)
    sem_destroy(&workers->places[i]);
  if (workers->pools.cluster)
    tl_cluster_disconnect(&workers->cluster);
}

static bool find_reply(tl_ticket *t) {
  return t->has_reply = tl_read_reply(t->job->arena, t->workspace.folder, &t->reply);
}

static bool run_step(tl_ticket *t, const char *step) {
  const char *words[] = {t->workers->pools.tool, "tune", "work", step, NULL};
  tl_command_result result;
  return !t->is_given_up &&
         tl_workspace_run(t->job, &t->workspace, words, LONGEST_STEP_SECONDS, &result) &&
         (tl_command_succeeded(&result) ||
          TL_FAIL_RUN(t->job, TL_NOWHERE, "the %s step failed: %s", step,
                      tl_command_complaint(t->job->arena, &result)));
}

static void run_here(tl_ticket *t) {
  bool goes_on = true;
  for (int i = 0; goes_on && i < STEP_COUNT; i++) {
    while (sem_wait(&t->workers->places[i]))
      continue;
    goes_on = run_step(t, steps[i]) && !find_reply(t);
    sem_post(&t->workers->places[i]);
  }
}

static void run_on_cluster(tl_ticket *t) {
  const tl_cluster *cluster = &t->workers->cluster;
  bool is_there = tl_cluster_send(cluster, t->workspace.folder);
  while (is_there && !t->is_given_up && !find_reply(t))
    is_there = tl_cluster_wait_briefly(cluster);
  if (!is_there)
    TL_FAIL_RUN(t->job, TL_NOWHERE, "the cluster's driver has ended");
}

static void *run_task(void *ticket) {
  tl_ticket *t = ticket;
  (t->workers->pools.cluster ? run_on_cluster : run_here)(t);
  return NULL;
}

tl_ticket *tl_submit(tl_workers *workers, const tl_task *task, double deadline_ms) {
  tl_job *job = tl_job_create();
  tl_ticket *t = TL_NEW(job->arena, tl_ticket);
  *t = (tl_ticket){job, workers, deadline_ms};
  tl_files files = {0};
  tl_files_add_text(job->arena, &files, TL_TASK_FILE, tl_task_text(job->arena, task));
  t->has_workspace = tl_workspace_open(job, &t->workspace);
  if (!t->has_workspace || !tl_write_files(job, t->workspace.folder, &files))
    return t;
  int error = pthread_create(&t->thread, NULL, run_task, t);
  t->has_thread = !error;
  if (error)
    TL_FAIL_RUN(job, TL_NOWHERE, "cannot start a thread: %s", strerror(error));
  return t;
}

void tl_give_up(tl_ticket *ticket) {
  ticket->is_given_up = true;
  if (ticket->has_workspace)
    kill(-ticket->workspace.guard, SIGKILL);
}

static bool ends_soon(const tl_ticket *t) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += PATIENCE_NS;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  return !pthread_timedjoin_np(t->thread, NULL, &until);
}

// Giving up is repeated, since the thread may just have been starting a step.
bool tl_collect(tl_ticket *t, tl_arena *arena, tl_reply *reply) {
  while (t->has_thread && !ends_soon(t))
    if (t->is_given_up || tl_now_ms() > t->deadline_ms)
      tl_give_up(t);
  bool has_ended = t->has_reply || !t->is_given_up;
  const char *error = t->has_reply ? t->reply.error : tl_job_error(t->job);
  *reply = (tl_reply){error ? tl_format(arena, "%s", error) : NULL, t->reply.time_us,
                      t->reply.is_refused};
  if (t->has_workspace)
    tl_workspace_close(&t->workspace);
  tl_job_destroy(t->job);
  return has_ended;
}
