// The report: one HTML page that needs nothing else. Its script draws it from data that it holds.
#ifndef TL_REPORT_PAGE_H
#define TL_REPORT_PAGE_H

#include "driver/passes.h"
#include "sim/recording.h"

#include <jansson.h>

typedef struct {
  const tl_compilation *planned; // through df-plan, at least
  const struct tl_ranking *ranking;
  int chosen;            // the rank of the plan that was simulated
  const tl_files *files; // its compiled folder
  const tl_recording *recording;
  bool is_one_chip; // of a slice, without its exchanges
} tl_page_subject;

const char *tl_program_page(tl_arena *arena, const tl_page_subject *subject);
const char *tl_machine_page(tl_arena *arena, const tl_machine *machine);

// The parts of the data, for this folder.
json_t *tl_page_kernels(tl_arena *arena, const tl_page_subject *subject);
json_t *tl_page_recording(tl_arena *arena, const tl_recording *recording);

#endif
