// Re-checking one workload's entry.
#include "tune/contest.h"

#include <string.h>

// The workload is then due for tuning again.
static bool retire(tl_session *s, const tl_entry *entry, const char *reason) {
  tl_entry retired = tl_retired_entry(entry, reason);
  retired.effort = 0;
  return tl_session_conclude(s, retired);
}

static bool recheck(tl_session *s, const tl_entry *old, const tl_setup *held, const char *why) {
  tl_arena *arena = s->job->arena;
  tl_planned usual;
  if (!tl_session_plan(s, s->job, &(tl_setup){"", "", ""}, &usual))
    return false;
  bool is_default = tl_same_setup(held, &usual.setup);
  tl_entry entry;
  if (!tl_hold_contest(s, (tl_contestant[]){{usual.setup}, {*held}}, is_default ? 1 : 2, &entry))
    return false;
  if (!tl_same_setup(held, &entry.setup))
    return retire(s, old, tl_format(arena, "%s, and now %s", why, entry.reason));
  entry.event = "renewed";
  entry.reason =
      tl_format(arena, "%s, and it %s%s", why, is_default ? "is still the default" : "still takes ",
                is_default ? "" : entry.reason);
  entry.effort = old->effort;
  return tl_session_conclude(s, entry);
}

// Compiles now look for the workload under its new key.
static bool forward(tl_session *s, const tl_entry *old) {
  tl_entry retired =
      tl_retired_entry(old, tl_format(s->job->arena, "the workload is now %s", s->workload.key));
  return tl_store_add_entry(&s->store, s->outcome.workload.key, &retired);
}

bool tl_validate_workload(tl_session *s) {
  tl_arena *arena = s->job->arena;
  tl_entry old;
  tl_workload stored = s->workload;
  stored.key = s->outcome.workload.key;
  if (!tl_store_find_entry(&s->store, &stored, &old))
    return false;
  if (!tl_entry_has_plan(&old))
    return tl_session_leave(s, "skipped", "it is retired for this description");
  bool has_moved = strcmp(s->workload.key, stored.key) != 0;
  const char *why = tl_why_stale(arena, &old, &s->workload);
  why = !why && has_moved ? "its fingerprint has changed" : why;
  tl_job trial = {arena};
  tl_planned held;
  bool ok;
  if (!tl_session_plan(s, &trial, &old.setup, &held))
    ok = retire(s, &old, tl_format(arena, "it no longer compiles: %s", tl_job_error(&trial)));
  else if (!why)
    return tl_session_leave(s, "valid", "it is not stale, and it compiles");
  else if (!tl_same_kind_of_rig(old.device, s->device))
    return tl_session_leave(
        s, "skipped",
        tl_format(arena, "%s, but it was measured on '%s'; validate it there", why, old.device));
  else
    ok = recheck(s, &old, &held.setup, why);
  return ok && (!has_moved || forward(s, &old));
}
