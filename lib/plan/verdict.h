// Why a plan lost, and why none was found.
#ifndef TL_PLAN_VERDICT_H
#define TL_PLAN_VERDICT_H

#include "plan/trials.h"

// The chief reason that `loser` ranks below `winner`.
const char *tl_explain_loss(tl_arena *arena, const tl_machine *machine, const tl_trial *loser,
                            const tl_trial *winner);
// Fails with the limit that the smallest plan still breaks, and the nearest pins that would hold.
bool tl_explain_failure(tl_job *job, tl_trials *trials, bool is_given);
// Says which pins on sharing the best plan has no use for.
void tl_remark_on_idle_pins(tl_job *job, const tl_trials *trials);

#endif
