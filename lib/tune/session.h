// The work on one workload, which has a thread to itself.
#ifndef TL_TUNE_SESSION_H
#define TL_TUNE_SESSION_H

#include "driver/setup.h"
#include "tune/tuner.h"

// So many tasks of a search are under way at once, so that the devices always have one compiled.
enum { TL_TASKS_AHEAD = 6 };

typedef struct {
  tl_job *job;
  const tl_tuning *tuning;
  tl_workers *workers;
  double deadline_ms; // of the search
  tl_outcome outcome; // "unfinished" until the work says otherwise
  tl_database store;
  tl_workload workload; // as this compiler sees it, which may differ from the outcome's
  tl_recipe recipe;
  tl_request request;
  const char *device; // the rig's name
} tl_session;

// Opens the store, and follows the workload's recipe while `work` runs.
bool tl_run_session(tl_session *session, bool (*work)(tl_session *));

typedef struct {
  tl_planned_kernels kernels;
  tl_setup setup;
  double model_us;
  bool is_graph;
} tl_planned;

// Plans with the setup's switches or, if it has a plan, compiles that. `job` has the session's
// arena.
bool tl_session_plan(const tl_session *session, tl_job *job, const tl_setup *setup,
                     tl_planned *planned);
tl_ticket *tl_session_submit(const tl_session *session, const tl_setup *setup, bool is_check,
                             double deadline_ms);
// Adds the entry, as one of this compiler, hardware and device, and makes it the outcome.
bool tl_session_conclude(tl_session *session, tl_entry entry);
// Sets the outcome, and adds no entry. Returns true.
bool tl_session_leave(tl_session *session, const char *result, const char *reason);

bool tl_same_setup(const tl_setup *a, const tl_setup *b);
// Whether two rigs' names are of one kind, such as "command".
bool tl_same_kind_of_rig(const char *a, const char *b);
// What another rig has decided is not for the plain simulator to decide again.
bool tl_outranks_rig(const char *a, const char *b);

// The two kinds of work.
bool tl_search_workload(tl_session *session);
bool tl_validate_workload(tl_session *session);

#endif
