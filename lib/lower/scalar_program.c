// From scalar code to the per-core program.
#include "lower/arithmetic.h"
#include "lower/lower.h"

static void declare_scratch(const tl_builder *b, const tl_scalar_plan *plan, const char *name,
                            int64_t first_tile, int64_t tiles) {
  if (tiles)
    tl_build(
        b, "df.buffer",
        TL_ATTRIBUTES(tl_label(b, "sym_name", name), tl_label(b, "format", "fp32"),
                      tl_label(b, "layout", "scratch"), tl_integer(b, "tiles", tiles),
                      tl_integer(b, "tile_bytes", plan->tile_bytes),
                      tl_integer(b, "address", plan->address + first_tile * plan->tile_bytes)));
}

static MlirValue core_number(const tl_builder *b, const tl_scalar_plan *plan) {
  MlirValue number = tl_int(b, 0);
  for (int d = TL_MAX_DIMENSIONS - 1; d >= 0; d--)
    if (plan->schedule.cores[d] > 1)
      number = tl_scale_add(b, number, plan->schedule.cores[d],
                            tl_build_value(b, "df.coordinate",
                                           TL_ATTRIBUTES(tl_integer(b, "dimension", d)),
                                           TL_RESULTS(tl_type_of(b->context, TL_I32))));
  return number;
}

static void add_thread(const tl_builder *kernel, const tl_scalar_plan *plan) {
  MlirOperation thread = tl_build(
      kernel, "df.thread", .region_count = 1,
      TL_ATTRIBUTES(tl_label(kernel, "sym_name", "scalar"), tl_flag(kernel, "scalar_code", true),
                    tl_symbol(kernel, "scratch", plan->scratch_tiles ? "scratch" : NULL),
                    tl_symbol(kernel, "arrays", plan->array_tiles ? "arrays" : NULL)));
  if (plan->mover >= 0)
    tl_set_attribute(thread, tl_integer(kernel, "mover", plan->mover));
  tl_builder b = tl_builder_in(thread, 0);
  MlirValue first = core_number(&b, plan), end = tl_int(&b, plan->programs);
  MlirOperation loop =
      tl_build(&b, "scf.for", TL_OPERANDS(first, end, tl_int(&b, plan->core_count)),
               TL_ATTRIBUTES(tl_label(&b, "label", "program")), .region_count = 1);
  mlirRegionTakeBody(mlirOperationGetRegion(loop, 0), mlirOperationGetRegion(plan->code, 0));
  b = tl_builder_in(loop, 0);
  tl_build(&b, "scf.yield");
}

bool tl_lower_scalar_code(tl_job *job, const tl_scalar_plan *plan, MlirOperation module) {
  const tl_schedule *schedule = &plan->schedule;
  const char *name = schedule->problem->analysis->program->name;
  int64_t cores[TL_MAX_DIMENSIONS];
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    cores[d] = schedule->cores[d];
  tl_builder executable = tl_declare_executable(&schedule, 1, module);
  tl_add_exchange_kernel(job, &executable, schedule, name, false);
  tl_builder kernel = tl_declare_kernel(job, &executable, schedule, name, cores);
  declare_scratch(&kernel, plan, "scratch", 0, plan->scratch_tiles);
  declare_scratch(&kernel, plan, "arrays", plan->scratch_tiles, plan->array_tiles);
  add_thread(&kernel, plan);
  tl_add_exchange_kernel(job, &executable, schedule, name, true);
  return tl_verify(job, mlirBlockGetParentOperation(executable.block));
}
