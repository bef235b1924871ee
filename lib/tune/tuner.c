#include "tune/tuner.h"

#include "support/clock.h"
#include "support/integer.h"
#include "tune/session.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

// As the tool's own thread has, for MLIR's recursion.
enum { STACK_BYTES = 512 << 20 };
// The rest is for the winners' contests.
static const double searching_share = 0.85;

typedef struct {
  tl_job *job;
  const tl_tuning *tuning;
  bool (*work)(tl_session *);
  tl_outcomes *outcomes;
  tl_workers *workers;
  double deadline_ms;
  pthread_mutex_t lock; // for the job's arena, and `taken_count`
  int taken_count;
} campaign;

bool tl_is_tuned(tl_arena *arena, const tl_tuning *tuning, const tl_workload *workload,
                 const tl_entry *entry) {
  if (!entry->revision)
    return false;
  const char *device = tl_rig_name(arena, &tuning->rig);
  if (tl_outranks_rig(entry->device, device))
    return true;
  return !tl_why_stale(arena, entry, workload) && tl_same_kind_of_rig(entry->device, device) &&
         entry->effort >= tuning->effort;
}

static void copy_outcome(tl_arena *arena, const tl_outcome *from, tl_outcome *to) {
  *to = *from;
  tl_entry *e = &to->entry;
  const char **texts[] = {&to->reason,         &e->reason,        &e->date,
                          &e->hardware_hash,   &e->device,        &e->setup.plan,
                          &e->setup.positions, &e->setup.switches};
  for (int i = 0; i < TL_LENGTH(texts); i++)
    *texts[i] = tl_format(arena, "%s", *texts[i] ? *texts[i] : "");
  memset(&to->times_us, 0, sizeof to->times_us);
  TL_EACH (time_us, from->times_us)
    TL_APPEND(arena, to->times_us, *time_us);
}

static tl_outcome *take_next(campaign *c) {
  pthread_mutex_lock(&c->lock);
  bool has_more = c->taken_count < c->outcomes->count && tl_now_ms() < c->deadline_ms;
  tl_outcome *next = has_more ? &c->outcomes->items[c->taken_count++] : NULL;
  pthread_mutex_unlock(&c->lock);
  return next;
}

static void *serve(void *data) {
  campaign *c = data;
  for (tl_outcome *outcome; (outcome = take_next(c));) {
    tl_session session = {tl_job_create(), c->tuning, c->workers, c->deadline_ms, *outcome};
    if (!tl_run_session(&session, c->work)) {
      session.outcome.result = "failed";
      session.outcome.reason = tl_job_error(session.job);
    }
    pthread_mutex_lock(&c->lock);
    copy_outcome(c->job->arena, &session.outcome, outcome);
    pthread_mutex_unlock(&c->lock);
    tl_job_destroy(session.job);
  }
  return NULL;
}

// There are enough sessions to fill the devices, and one more for when another is thinking.
static void serve_in_threads(campaign *c) {
  int wanted = tl_min(1 + tl_ceil_divide(2 * c->tuning->pools.device_count, TL_TASKS_AHEAD),
                      c->outcomes->count);
  pthread_t *threads = TL_NEW_ARRAY(c->job->arena, pthread_t, wanted);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int started = 0;
  while (started + 1 < wanted && !pthread_create(&threads[started], &attributes, serve, c))
    started++;
  pthread_attr_destroy(&attributes);
  serve(c);
  while (started--)
    pthread_join(threads[started], NULL);
}

static bool run_campaign(tl_job *job, const tl_tuning *tuning, bool (*work)(tl_session *),
                         tl_outcomes *outcomes) {
  double seconds = tuning->budget_seconds ? searching_share * tuning->budget_seconds : INFINITY;
  campaign c = {job,
                tuning,
                work,
                outcomes,
                .deadline_ms = tl_now_ms() + 1e3 * seconds,
                .lock = PTHREAD_MUTEX_INITIALIZER};
  TL_EACH (outcome, *outcomes)
    *outcome = (tl_outcome){outcome->workload, "unfinished", "the budget ran out first"};
  c.workers = tl_workers_start(job, &tuning->pools);
  if (!c.workers)
    return false;
  serve_in_threads(&c);
  tl_workers_stop(c.workers);
  return true;
}

bool tl_tune(tl_job *job, const tl_tuning *tuning, tl_outcomes *outcomes) {
  return run_campaign(job, tuning, tl_search_workload, outcomes);
}

bool tl_validate(tl_job *job, const tl_tuning *tuning, tl_outcomes *outcomes) {
  return run_campaign(job, tuning, tl_validate_workload, outcomes);
}
