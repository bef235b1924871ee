// A graph's kernels and its memory. Each does nothing for a program that is no graph.
#ifndef TL_REPORT_GRAPH_H
#define TL_REPORT_GRAPH_H

#include "driver/passes.h"

#include <jansson.h>

void tl_print_kernels(tl_arena *arena, const tl_compilation *compilation, FILE *stream);
void tl_print_memory(tl_arena *arena, const tl_compilation *compilation, FILE *stream);
// Sets `kernels` and `memory`.
void tl_add_graph_json(const tl_compilation *compilation, json_t *object);

#endif
