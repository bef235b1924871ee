// The gate before the store: a setup replaces the default only if it is faster by more than the
// noise, and its numbers check out.
#ifndef TL_TUNE_CONTEST_H
#define TL_TUNE_CONTEST_H

#include "tune/session.h"

enum { TL_MOST_CONTESTANTS = 4 };

typedef struct {
  tl_setup setup;
  double time_us; // zero if it is not known; on a noisy rig it is measured afresh anyway
} tl_contestant;

// The first contestant is the default. The entry gets the winner's setup, both times and a reason,
// and the event "tuned" or "default".
bool tl_hold_contest(const tl_session *session, const tl_contestant *contestants, int count,
                     tl_entry *entry);

#endif
