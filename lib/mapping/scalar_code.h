// The one plan of scalar code: one thread on each core, which takes every so many programs.
#ifndef TL_MAPPING_SCALAR_CODE_H
#define TL_MAPPING_SCALAR_CODE_H

#include "mapping/schedule.h"

typedef struct {
  MlirOperation code;
  tl_schedule schedule; // only its problem, views and cores
  int64_t programs;
  int core_count;
  int mover; // -1 on a core with one thread, which keeps its arrays in the memory for scalars
  // Buffers of fp32 tiles, one after the other.
  int64_t address, tile_bytes, scratch_tiles, array_tiles;
  int64_t local_bytes;
} tl_scalar_plan;

// The storage that a df.load_element or a df.store_element reaches; -1 for any other operation.
int tl_element_storage(const tl_program *program, MlirOperation op);

// `program` has the storages. Gives the problem its analysis.
bool tl_plan_scalar_code(tl_job *job, tl_program *program, MlirOperation code, tl_problem *problem,
                         tl_scalar_plan *plan);

#endif
