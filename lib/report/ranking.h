// A ranking of plans, for people and for programs.
#ifndef TL_REPORT_RANKING_H
#define TL_REPORT_RANKING_H

#include "plan/ranking.h"

#include <jansson.h>

void tl_print_ranking(tl_arena *arena, const tl_ranking *ranking, FILE *stream);
// The caller owns the object.
json_t *tl_ranking_json(const tl_ranking *ranking);

#endif
