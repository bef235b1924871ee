// One workload's search. Times are taken in the order of the proposals, and not as they arrive, so
// the result does not depend on the workers. For the same reason, resuming is running the search
// again with the times that the store has.
#include "store/samples.h"
#include "support/clock.h"
#include "support/hash.h"
#include "tune/contest.h"
#include "tune/evolution.h"

#include <math.h>

enum { MOST_FAILURES_IN_A_ROW = 8, PROGRESS_MS = 5000 };

typedef struct {
  tl_individual *individual;
  tl_sample sample;
  tl_ticket *ticket; // NULL if the store had the time
} proposal;

typedef struct {
  tl_session *session;
  tl_evolution evolution;
  TL_LIST(proposal) proposals; // the first is the default
  int settled_count, failures_in_a_row;
  bool is_out_of_time;
  double shown_ms;
} search;

// A seed that cannot be compiled is only left out.
static void add_seed(search *s, tl_setup setup) {
  tl_job trial = {s->evolution.arena};
  tl_planned planned;
  if (tl_session_plan(s->session, &trial, &setup, &planned) && planned.kernels.items->problem)
    tl_evolution_add(&s->evolution, &planned.kernels, setup.switches, planned.model_us);
}

static void add_switches(search *s) {
  char *rest = tl_format(s->evolution.arena, TL_GRAPH_SWITCHES);
  for (const char *name; (name = strsep(&rest, " "));)
    if (!tl_option_value(&s->session->request.options, name))
      add_seed(s, (tl_setup){"", "", name});
}

static bool propose(search *s) {
  tl_session *session = s->session;
  while (s->proposals.count < session->tuning->effort &&
         s->proposals.count - s->settled_count < TL_TASKS_AHEAD) {
    tl_individual *individual = tl_evolution_propose(&s->evolution);
    if (!individual)
      break;
    proposal next = {individual, {session->device, individual->setup}};
    if (!tl_store_find_sample(&session->store, &session->workload, &next.sample))
      return false;
    if (!next.sample.time_us)
      next.ticket = tl_session_submit(session, &individual->setup, false, session->deadline_ms);
    TL_APPEND(s->evolution.arena, s->proposals, next);
  }
  return true;
}

static void show_progress(search *s, double best_before_us) {
  const tl_session *session = s->session;
  double best_us = s->evolution.measured.items[0]->time_us;
  if (best_us == best_before_us && tl_now_ms() < s->shown_ms + PROGRESS_MS)
    return;
  s->shown_ms = tl_now_ms();
  fprintf(session->tuning->progress, "%s: %d of %d measured; best %.2f us, default %.2f us\n",
          session->workload.name, s->settled_count, session->tuning->effort, best_us,
          s->proposals.items->individual->time_us);
}

// Without the default's time, or with a rig that keeps failing, there is nothing to learn.
static bool bear_failure(search *s, const proposal *failed, const tl_reply *reply) {
  const tl_session *session = s->session;
  s->failures_in_a_row += !reply->is_refused;
  if (failed == s->proposals.items || s->failures_in_a_row == MOST_FAILURES_IN_A_ROW)
    return TL_FAIL_RUN(session->job, TL_NOWHERE, "%s", reply->error);
  fprintf(session->tuning->progress, "%s: `%s` is left out: %s\n", session->workload.name,
          failed->individual->setup.plan, reply->error);
  return true;
}

static bool settle(search *s) {
  tl_session *session = s->session;
  proposal *next = &s->proposals.items[s->settled_count++];
  tl_reply reply = {NULL, next->sample.time_us};
  s->is_out_of_time = next->ticket && !tl_collect(next->ticket, s->evolution.arena, &reply);
  if (s->is_out_of_time)
    return true;
  double best_us = s->evolution.measured.count ? s->evolution.measured.items[0]->time_us : 0;
  next->sample.time_us = reply.error ? INFINITY : reply.time_us;
  tl_evolution_tell(&s->evolution, next->individual, next->sample.time_us);
  TL_APPEND(s->evolution.arena, session->outcome.times_us, next->sample.time_us);
  if (reply.error)
    return bear_failure(s, next, &reply);
  s->failures_in_a_row = 0;
  session->outcome.resumed_count += !next->ticket;
  if (next->ticket)
    show_progress(s, best_us);
  return !next->ticket || tl_store_add_sample(&session->store, &session->workload, &next->sample);
}

static void give_up_the_rest(search *s) {
  for (int i = s->settled_count; i < s->proposals.count; i++)
    if (s->proposals.items[i].ticket)
      tl_give_up(s->proposals.items[i].ticket);
  for (int i = s->settled_count; i < s->proposals.count; i++)
    if (s->proposals.items[i].ticket)
      tl_collect(s->proposals.items[i].ticket, s->evolution.arena, &(tl_reply){0});
}

static bool evolve(search *s) {
  bool ok = propose(s);
  while (ok && !s->is_out_of_time && s->settled_count < s->proposals.count) {
    ok = settle(s);
    if (s->proposals.items[s->settled_count - 1].ticket && tl_now_ms() > s->session->deadline_ms)
      s->is_out_of_time = true;
    ok = ok && (s->is_out_of_time || propose(s));
  }
  give_up_the_rest(s);
  return ok;
}

// The entry in use takes part, so a short search cannot undo a long one.
static int list_contestants(const search *s, const tl_setup *usual, tl_contestant *contestants) {
  tl_session *session = s->session;
  int count = 1;
  tl_entry entry;
  tl_job trial = {session->job->arena};
  tl_planned held;
  contestants[0] = (tl_contestant){*usual};
  if (!s->proposals.count)
    return count;
  contestants[0].time_us = s->proposals.items->individual->time_us;
  if (tl_store_find_entry(&session->store, &session->workload, &entry) &&
      tl_entry_has_plan(&entry) && !tl_same_setup(&entry.setup, usual) &&
      tl_session_plan(session, &trial, &entry.setup, &held))
    contestants[count++] = (tl_contestant){held.setup};
  TL_EACH (each, s->evolution.measured)
    if (count > 1 && tl_same_setup(&contestants[1].setup, &(*each)->setup))
      contestants[1].time_us = (*each)->time_us;
    else if (count < TL_MOST_CONTESTANTS && (*each)->time_us < contestants[0].time_us)
      contestants[count++] = (tl_contestant){(*each)->setup, (*each)->time_us};
  return count;
}

static bool conclude(const search *s, const tl_setup *usual) {
  tl_session *session = s->session;
  if (s->is_out_of_time && s->evolution.told_count < 2)
    return true;
  tl_contestant contestants[TL_MOST_CONTESTANTS];
  tl_entry entry;
  if (!tl_hold_contest(session, contestants, list_contestants(s, usual, contestants), &entry))
    return false;
  entry.effort = s->is_out_of_time ? s->evolution.told_count : session->tuning->effort;
  return tl_session_conclude(session, entry);
}

bool tl_search_workload(tl_session *session) {
  tl_entry held;
  if (!tl_store_find_entry(&session->store, &session->workload, &held))
    return false;
  if (tl_entry_has_plan(&held) && tl_outranks_rig(held.device, session->device))
    return tl_session_leave(session, "skipped",
                            tl_format(session->job->arena,
                                      "its entry was measured on '%s', which the simulator does "
                                      "not overrule; tune it there, or roll it back",
                                      held.device));
  tl_planned usual;
  if (!tl_session_plan(session, session->job, &(tl_setup){"", "", ""}, &usual))
    return false;
  uint64_t seed = tl_hash_text(TL_HASH_START + session->tuning->seed, session->workload.key);
  search s = {session, {session->job->arena, seed}};
  bool has_choices = usual.kernels.items->problem;
  if (has_choices)
    tl_evolution_add(&s.evolution, &usual.kernels, "", usual.model_us);
  if (usual.is_graph)
    add_switches(&s);
  bool ok = (!has_choices || evolve(&s)) && conclude(&s, &usual.setup);
  tl_evolution_release(&s.evolution);
  return ok;
}
