// The forms of a graph, each kept once.
#ifndef TL_FRONTEND_GRAPH_FORMS_H
#define TL_FRONTEND_GRAPH_FORMS_H

#include "frontend/graph/graph.h"
#include "support/table.h"

// Where the form that equals `draft` is kept.
const tl_form **tl_form_slot(tl_table *forms, const tl_form *draft);
// Fills in its kind, exactness and points.
void tl_classify_form(tl_form *form);

#endif
