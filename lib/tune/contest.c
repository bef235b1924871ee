#include "tune/contest.h"

#include "tune/timing.h"

#include <math.h>

enum { NOISY_ROUNDS = 6 };
// A lead must be so many of its standard errors, and this share of the time.
static const double least_errors = 3.5, least_gain = 0.002;

// The search's own times flatter its winners, who were picked for them. So a noisy rig measures
// again, in turns, so that a drift falls on all alike.
static bool time_all(const tl_session *s, const tl_contestant *contestants, int count,
                     tl_average *averages) {
  bool is_noisy = tl_rig_is_noisy(&s->tuning->rig);
  int rounds = is_noisy ? NOISY_ROUNDS : 1;
  tl_ticket *tickets[NOISY_ROUNDS][TL_MOST_CONTESTANTS] = {0};
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < count; i++)
      if (is_noisy || !contestants[i].time_us)
        tickets[round][i] = tl_session_submit(s, &contestants[i].setup, false, INFINITY);
  const char *error = NULL;
  double times[TL_MOST_CONTESTANTS][NOISY_ROUNDS];
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < count; i++) {
      tl_reply reply = {NULL, contestants[i].time_us};
      if (tickets[round][i] && error)
        tl_give_up(tickets[round][i]);
      if (tickets[round][i])
        tl_collect(tickets[round][i], s->job->arena, &reply);
      error = error ? error : reply.error;
      times[i][round] = reply.time_us;
    }
  for (int i = 0; i < count; i++)
    averages[i] = tl_average_of(times[i], rounds);
  return !error || TL_FAIL_RUN(s->job, TL_NOWHERE, "%s", error);
}

// The fastest that clearly leads the default; else 0.
static int leader_of(const tl_average *averages, int count) {
  int leader = 0;
  for (int i = 1; i < count; i++) {
    double noise = least_errors * hypot(averages[0].error, averages[i].error);
    if (averages[0].mean - averages[i].mean > fmax(noise, least_gain * averages[0].mean) &&
        averages[i].mean < averages[leader].mean)
      leader = i;
  }
  return leader;
}

static const char *fault_of(const tl_session *s, const tl_setup *setup) {
  tl_reply reply;
  tl_collect(tl_session_submit(s, setup, true, INFINITY), s->job->arena, &reply);
  return reply.error;
}

bool tl_hold_contest(const tl_session *s, const tl_contestant *contestants, int count,
                     tl_entry *entry) {
  tl_arena *arena = s->job->arena;
  tl_average averages[TL_MOST_CONTESTANTS] = {0};
  if (!time_all(s, contestants, count, averages))
    return false;
  const char *fault = NULL, *last_fault;
  int winner;
  while ((winner = leader_of(averages, count)) &&
         (last_fault = fault_of(s, &contestants[winner].setup))) {
    fault = last_fault;
    averages[winner].mean = INFINITY;
  }
  // A check that the default fails too says nothing against the others.
  const char *own_fault = !winner && fault ? fault_of(s, &contestants[0].setup) : NULL;
  if (own_fault)
    return TL_FAIL_RUN(s->job, TL_NOWHERE,
                       "even the default plan fails the check: %s; give --inputs that suit the "
                       "program, or --tolerance",
                       own_fault);
  *entry = (tl_entry){.event = winner ? "tuned" : "default",
                      .setup = contestants[winner].setup,
                      .time_us = averages[winner].mean,
                      .default_us = averages[0].mean};
  entry->reason = winner  ? tl_format(arena, "%.1f%% less time than the default",
                                      100 * (1 - entry->time_us / entry->default_us))
                  : fault ? tl_format(arena, "what is faster fails the check: %s", fault)
                          : "nothing beats the default by more than the noise";
  return true;
}
