#include "cost/scalar_code.h"

#include "ir/scalar_code.h"
#include "support/integer.h"

#include <math.h>

enum { ASSUMED_TRIPS = 4, DEEPEST_BOUND = 12, SMALLEST_LINE_BYTES = 64 };

typedef struct {
  tl_arena *arena;
  const tl_scalar_plan *plan;
  const tl_problem *problem;
  tl_scalar_estimate total; // of one program
} estimator;

// An integer's value in the middle of the grid and of each loop; NaN if data decides it.
static double typical_value(const estimator *e, MlirValue value, int depth) {
  int64_t constant;
  if (tl_constant_integer(value, &constant))
    return (double)constant;
  MlirOperation op = tl_defining_op(value);
  bool is_variable = mlirOperationIsNull(op);
  if (is_variable)
    op = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  if (tl_op_is(op, "df.scalar_code"))
    return floor((double)e->plan->programs / 2);
  intptr_t count = mlirOperationGetNumOperands(op);
  if (depth > DEEPEST_BOUND || !count)
    return NAN;
  double a = typical_value(e, mlirOperationGetOperand(op, 0), depth + 1);
  double b = count > 1 ? typical_value(e, mlirOperationGetOperand(op, 1), depth + 1) : NAN;
  if (is_variable)
    return mlirBlockArgumentGetArgNumber(value) ? NAN : floor((a + b - 1) / 2);
  const struct {
    const char *name;
    double value;
  } results[] = {{"arith.addi", a + b},
                 {"arith.subi", a - b},
                 {"arith.muli", a * b},
                 {"arith.divsi", trunc(a / b)},
                 {"arith.divui", trunc(a / b)},
                 {"arith.remsi", fmod(a, b)},
                 {"arith.remui", fmod(a, b)},
                 {"arith.minsi", fmin(a, b)},
                 {"arith.maxsi", fmax(a, b)},
                 {"arith.extsi", a},
                 {"arith.extui", a},
                 {"arith.trunci", a}};
  for (int i = 0; i < TL_LENGTH(results); i++)
    if (tl_op_is(op, results[i].name))
      return results[i].value;
  return NAN;
}

static double trips_of(const estimator *e, MlirOperation loop) {
  double bounds[3];
  for (int i = 0; i < 3; i++)
    bounds[i] = typical_value(e, mlirOperationGetOperand(loop, i), 0);
  double trips = ceil((bounds[1] - bounds[0]) / bounds[2]);
  return isfinite(trips) ? fmax(trips, 0) : ASSUMED_TRIPS;
}

// What is only read is fetched a line at a time, and what may change once for each element. A mover
// sends each store; a core with one thread gathers them, and reads and writes back their line.
static void add_access(estimator *e, MlirOperation op, int storage, double runs) {
  const tl_machine *machine = e->problem->machine;
  const tl_mover *mover = &machine->movers[tl_max(e->plan->mover, 0)];
  tl_storage_facts facts = e->problem->analysis->storages[storage];
  double bytes = (double)tl_dtype_bytes(tl_storage_format(e->problem, storage), 1);
  double line_bytes = (double)tl_max(SMALLEST_LINE_BYTES, machine->offchip.read_alignment_bytes);
  double sending = mover->issue_cycles + machine->networks[mover->network].latency_cycles;
  double round_trip = sending + machine->offchip.latency_cycles;
  double lines = facts.read && facts.written ? 1 : bytes / line_bytes;
  bool loads = tl_op_is(op, "df.load_element");
  if (!loads && !machine->is_single_threaded) {
    e->total.cycles += runs * mover->issue_cycles;
    e->total.offchip_bytes += runs * bytes;
  } else {
    lines *= loads ? 1 : 2;
    e->total.cycles += runs * lines * round_trip;
    e->total.offchip_bytes += runs * lines * line_bytes;
  }
}

static void add_operation(estimator *e, MlirOperation op, double runs) {
  const tl_scalar_unit *unit = &e->problem->machine->scalar;
  tl_scalar_work work = tl_scalar_work_of(e->arena, op);
  int storage = tl_element_storage(e->problem->analysis->program, op);
  bool moves_word = storage >= 0 || tl_op_is(op, "df.get_local") || tl_op_is(op, "df.set_local");
  e->total.cycles +=
      runs * ((double)work.integers * unit->operation_cycles +
              (double)work.floats * unit->float_cycles + moves_word * unit->word_cycles);
  if (storage >= 0)
    add_access(e, op, storage, runs);
  runs *= tl_op_is(op, "scf.for") ? trips_of(e, op) : tl_op_is(op, "scf.while") ? ASSUMED_TRIPS : 1;
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      add_operation(e, child, fmin(runs, 1e30));
}

tl_scalar_estimate tl_estimate_scalar_code(tl_arena *arena, const tl_scalar_plan *plan) {
  estimator e = {arena, plan, plan->schedule.problem};
  add_operation(&e, plan->code, 1);
  double turns = (double)tl_ceil_divide(plan->programs, plan->core_count);
  return (tl_scalar_estimate){e.problem->machine->launch_cycles + turns * e.total.cycles,
                              (double)plan->programs * e.total.offchip_bytes};
}
