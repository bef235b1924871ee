// Rewrites of a tile program into the forms that tile hardware runs.
#ifndef TL_ANALYSIS_LEGALIZE_H
#define TL_ANALYSIS_LEGALIZE_H

#include "ir/program.h"

// Afterwards reductions are sums and maxima of floats, fills are constants, and a divisor that is
// shared along an axis is inverted once. Without `keep_contractions` there are none.
bool tl_legalize(tl_job *job, tl_program *program, bool keep_contractions);

// Gives what replaces `old`; `node` is `old` with its inputs replaced.
typedef const tl_node *tl_program_rule(tl_program *program, const tl_node *old, const tl_node *node,
                                       void *context);
// Applies the rule to all that the program needs, inputs first. The lists of stores and carries
// are new, so a copy of the program keeps the old ones.
void tl_rewrite_program(tl_program *program, tl_program_rule *rule, void *context);

#endif
