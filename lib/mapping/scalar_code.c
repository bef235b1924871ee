#include "mapping/scalar_code.h"

#include "ir/scalar_code.h"
#include "mapping/limits.h"
#include "mapping/local_homes.h"
#include "mapping/sharding.h"
#include "support/integer.h"
#include "support/text.h"

#include <string.h>

enum {
  WORD_BYTES = 4,
  PAGE_ELEMENTS = 1024,
  SMALLEST_LINE_BYTES = 64, // a mover keeps one for each storage
  WINDOW_BYTES = 4096       // a core with one thread keeps one for each storage
};

int tl_element_storage(const tl_program *program, MlirOperation op) {
  if (!tl_op_is(op, "df.load_element") && !tl_op_is(op, "df.store_element"))
    return -1;
  const char *name = tl_get_string(program->arena, op, "storage");
  TL_EACH (storage, program->storages)
    if (!strcmp(storage->name, name))
      return (int)(storage - program->storages.items);
  return -1;
}

static void find_uses(const tl_program *program, MlirOperation op, tl_storage_facts *facts) {
  int storage = tl_element_storage(program, op);
  if (storage >= 0 && tl_op_is(op, "df.load_element"))
    facts[storage].read = facts[storage].steers = true;
  else if (storage >= 0)
    facts[storage].written = true;
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      find_uses(program, child, facts);
}

static const tl_analysis *analyse(tl_arena *arena, tl_program *program, MlirOperation code,
                                  int tile_size) {
  tl_storage_facts *facts = TL_NEW_ARRAY(arena, tl_storage_facts, program->storages.count);
  find_uses(program, code, facts);
  // A chip would round fp16 to bf16, and block formats have no single elements.
  TL_EACH (storage, program->storages)
    if (storage->store_as == TL_FP16 || tl_dtype_is_block(storage->store_as))
      storage->store_as = TL_FP32;
  tl_analysis *analysis = TL_NEW(arena, tl_analysis);
  *analysis = (tl_analysis){program, .storages = facts, .tile_size = tile_size};
  return analysis;
}

static const tl_tiling *view_as_rows(tl_arena *arena, const tl_program *program) {
  tl_view *views = TL_NEW_ARRAY(arena, tl_view, program->storages.count);
  for (int i = 0; i < program->storages.count; i++) {
    int64_t elements = tl_max(program->storages.items[i].elements, 1);
    int64_t pitch = tl_min(elements, PAGE_ELEMENTS);
    views[i] = (tl_view){false, 1, tl_ceil_divide(elements, pitch), pitch};
    if (program->storages.items[i].local.cut)
      views[i] = tl_shared_view(&program->storages.items[i]);
  }
  tl_tiling *tiling = TL_NEW(arena, tl_tiling);
  tiling->views = views;
  return tiling;
}

// A box of one chip's cores, no larger than the programs can fill.
static void choose_cores(const tl_machine *machine, tl_scalar_plan *plan) {
  int64_t wanted = tl_has_attribute(plan->code, "ordered") ? 1 : tl_max(plan->programs, 1);
  plan->core_count = 1;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++) {
    bool is_usable = d < machine->dimension_count && !machine->dimensions[d].spans_chips;
    plan->schedule.cores[d] = is_usable ? (int)tl_min(machine->dimensions[d].size, wanted) : 1;
    plan->core_count *= plan->schedule.cores[d];
    wanted = tl_ceil_divide(wanted, plan->schedule.cores[d]);
  }
}

static int roomiest_mover(const tl_machine *machine) {
  int best = 0;
  for (int i = 1; i < machine->mover_count; i++)
    if (machine->movers[i].code_bytes > machine->movers[best].code_bytes)
      best = i;
  return best;
}

// Returns how many bytes there are for what `local_bytes` counts.
static int64_t choose_memory(const tl_problem *problem, tl_scalar_plan *plan) {
  const tl_machine *machine = problem->machine;
  int64_t storages = problem->analysis->program->storages.count;
  int64_t array_bytes = tl_multiply(tl_local_words(plan->code), WORD_BYTES);
  if (machine->is_single_threaded) {
    plan->mover = -1;
    plan->local_bytes = tl_add(array_bytes, storages * WINDOW_BYTES);
    return machine->local.scalar_bytes;
  }
  int64_t line_bytes = tl_max(SMALLEST_LINE_BYTES, tl_max(machine->offchip.read_alignment_bytes,
                                                          machine->offchip.write_alignment_bytes));
  int64_t alignment = tl_max(machine->local.alignment_bytes, line_bytes);
  int64_t first_free = machine->local.size_bytes - tl_usable_local_bytes(problem) +
                       tl_resident_bytes(&plan->schedule);
  plan->mover = roomiest_mover(machine);
  plan->address = tl_round_up(first_free, alignment);
  plan->tile_bytes = (int64_t)WORD_BYTES * machine->matrix.tile_rows * machine->matrix.tile_columns;
  plan->scratch_tiles = tl_ceil_divide((storages + 2) * line_bytes, plan->tile_bytes);
  plan->array_tiles = tl_ceil_divide(array_bytes, plan->tile_bytes);
  plan->local_bytes = tl_multiply(plan->scratch_tiles + plan->array_tiles, plan->tile_bytes);
  return machine->local.size_bytes - plan->address;
}

bool tl_plan_scalar_code(tl_job *job, tl_program *program, MlirOperation code, tl_problem *problem,
                         tl_scalar_plan *plan) {
  MlirBlock body = tl_op_block(code, 0);
  *plan = (tl_scalar_plan){code, .programs = tl_get_integer(code, "programs", 0)};
  if (mlirBlockGetNumArguments(body) != 1 || plan->programs > INT32_MAX / 2 ||
      !mlirTypeEqual(mlirValueGetType(mlirBlockGetArgument(body, 0)),
                     tl_type_of(mlirOperationGetContext(code), TL_I32)))
    return TL_FAIL(job, tl_op_location(job->arena, code),
                   "scalar code takes one i32, the number of one of at most 2^30 programs");
  problem->analysis = analyse(job->arena, program, code, problem->machine->matrix.tile_rows);
  if (!tl_check_problem(job, problem))
    return false;
  plan->schedule.problem = problem;
  plan->schedule.tiling = view_as_rows(job->arena, program);
  if (!tl_check_local_homes(job, &plan->schedule))
    return false;
  choose_cores(problem->machine, plan);
  tl_shard_storages(job->arena, &plan->schedule);
  int64_t room = choose_memory(problem, plan);
  MlirOperation last = tl_last_array(code);
  if (plan->local_bytes > room)
    return TL_FAIL(job, tl_op_location(job->arena, mlirOperationIsNull(last) ? code : last),
                   "as scalar code, the values that are live at this operation take %s of local "
                   "memory, and a core of %s has %s; use smaller blocks",
                   tl_format_bytes(job->arena, (double)plan->local_bytes), problem->machine->name,
                   tl_format_bytes(job->arena, (double)room));
  return tl_check_storages(job, &plan->schedule);
}
