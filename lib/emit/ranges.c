// Intervals of integer values. They let the printer fold constants, and use C's own operators
// wherever those cannot overflow or round the wrong way.
#include "emit/values.h"

#include "support/integer.h"

#include <string.h>

static tl_interval whole_range(MlirValue value) {
  int bits = tl_integer_bits(value);
  return bits == 1    ? (tl_interval){0, 1}
         : bits == 32 ? (tl_interval){INT32_MIN, INT32_MAX}
                      : (tl_interval){INT64_MIN, INT64_MAX};
}

static tl_interval hull(tl_interval a, tl_interval b) {
  return (tl_interval){tl_min(a.low, b.low), tl_max(a.high, b.high)};
}

static bool is_exactly(tl_interval range, int64_t value) {
  return range.low == value && range.high == value;
}

static int64_t subtract(int64_t a, int64_t b) {
  return b == INT64_MIN ? INT64_MAX : tl_add(a, -b);
}

static int64_t divide(int64_t a, int64_t b) {
  return a / b;
}

static int64_t shift_left(int64_t a, int64_t b) {
  return tl_multiply(a, INT64_C(1) << b);
}

static int64_t shift_right(int64_t a, int64_t b) {
  return a >> b;
}

// For a function that is monotonic in each argument.
static tl_interval corners(int64_t (*function)(int64_t, int64_t), tl_interval a, tl_interval b) {
  int64_t p = function(a.low, b.low), q = function(a.low, b.high);
  int64_t r = function(a.high, b.low), s = function(a.high, b.high);
  return hull((tl_interval){tl_min(p, q), tl_max(p, q)}, (tl_interval){tl_min(r, s), tl_max(r, s)});
}

static tl_interval remainder_range(tl_interval a, tl_interval b) {
  if (a.low == a.high && b.low == b.high)
    return (tl_interval){a.low % b.low, a.low % b.low};
  return (tl_interval){a.low < 0 ? 1 - b.high : 0, tl_min(tl_max(a.high, 0), b.high - 1)};
}

// The exact result's range, which is all of 64 bits when nothing is known.
static tl_interval binary_range(const char *name, tl_interval a, tl_interval b, int bits) {
  bool natural = a.low >= 0 && b.low >= 0, divides = b.low > 0;
  bool shifts = b.low >= 0 && b.high < bits - 1;
  const struct {
    const char *name;
    bool applies;
    int64_t (*function)(int64_t, int64_t);
  } monotonic[] = {
      {"addi", true, tl_add},
      {"subi", true, subtract},
      {"muli", true, tl_multiply},
      {"minsi", true, tl_min},
      {"maxsi", true, tl_max},
      {"minui", natural, tl_min},
      {"maxui", natural, tl_max},
      {"divsi", divides, divide},
      {"divui", divides && natural, divide},
      {"floordivsi", divides, tl_floor_divide},
      {"ceildivsi", divides, tl_ceil_divide},
      {"ceildivui", divides && natural, tl_ceil_divide},
      {"shli", shifts && natural, shift_left},
      {"shrsi", shifts, shift_right},
      {"shrui", shifts && natural, shift_right},
      {"andi", bits == 1, tl_min},
      {"ori", bits == 1, tl_max},
  };
  for (int i = 0; i < TL_LENGTH(monotonic); i++)
    if (monotonic[i].applies && !strcmp(name, monotonic[i].name))
      return corners(monotonic[i].function, a, b);
  if (divides && (!strcmp(name, "remsi") || (natural && !strcmp(name, "remui"))))
    return remainder_range(a, b);
  if (b.low >= 0 && !strcmp(name, "andi"))
    return (tl_interval){0, b.high};
  return (tl_interval){INT64_MIN, INT64_MAX};
}

static tl_interval comparison_range(int64_t predicate, tl_interval a, tl_interval b) {
  enum { LESS = 1, EQUAL = 2, GREATER = 4, FIRST_UNSIGNED = 6 };
  static const int accepted[] = {EQUAL,        LESS | GREATER, LESS,
                                 LESS | EQUAL, GREATER,        GREATER | EQUAL};
  if (predicate >= FIRST_UNSIGNED && (a.low < 0 || b.low < 0))
    return (tl_interval){0, 1};
  int wanted = accepted[predicate < FIRST_UNSIGNED ? predicate : predicate - 4];
  int possible = (a.low < b.high ? LESS : 0) | (a.high > b.low ? GREATER : 0) |
                 (a.low <= b.high && b.low <= a.high ? EQUAL : 0);
  return (tl_interval){!(possible & ~wanted), (possible & wanted) != 0};
}

// Which operand of an integer operation is its result, or -1.
static int passed_operand(const char *name, tl_interval a, tl_interval b, int bits) {
  bool adds = !strcmp(name, "addi") || !strcmp(name, "ori") || !strcmp(name, "xori");
  bool scales = !strcmp(name, "muli") || (bits == 1 && !strcmp(name, "andi"));
  if ((adds && is_exactly(a, 0)) || (scales && is_exactly(a, 1)))
    return 1;
  if (((adds || !strcmp(name, "subi")) && is_exactly(b, 0)) ||
      ((scales || strstr(name, "div")) && is_exactly(b, 1)) ||
      (strstr(name, "rem") && a.low >= 0 && a.high < b.low))
    return 0;
  bool least = !strcmp(name, "minsi");
  if ((least || !strcmp(name, "maxsi")) && (a.high <= b.low || b.high <= a.low))
    return (a.high <= b.low) == least ? 0 : 1;
  return -1;
}

static tl_interval operand_range(tl_values *values, MlirOperation op, int index) {
  return tl_facts_of(values, mlirOperationGetOperand(op, index))->range;
}

static tl_interval cast_range(tl_values *values, MlirOperation op, const char *name) {
  int bits = tl_integer_bits(mlirOperationGetOperand(op, 0));
  tl_interval input = operand_range(values, op, 0);
  bool zero_extends = !strcmp(name, "extui") || !strcmp(name, "index_castui");
  if (!bits || (zero_extends && input.low < 0))
    return (tl_interval){INT64_MIN, INT64_MAX};
  return bits == 1 && !zero_extends ? (tl_interval){-input.high, -input.low} : input;
}

// Signed operations read a true i1 as -1, so of those on truths only logic is followed.
static bool has_integer_inputs(MlirOperation op, const char *name) {
  int bits = tl_integer_bits(mlirOperationGetOperand(op, 0));
  return bits > 1 || (bits == 1 && (!strcmp(name, "andi") || strstr(name, "ori")));
}

static void find_arithmetic_range(tl_values *values, MlirOperation op, const char *name) {
  MlirValue result = mlirOperationGetResult(op, 0);
  tl_value_facts *facts = tl_own_facts(values, result.ptr);
  int bits = tl_integer_bits(result), passed = -1;
  intptr_t count = mlirOperationGetNumOperands(op);
  tl_interval exact = facts->range, whole = facts->range;
  int64_t constant;
  if (!strcmp(name, "select")) {
    tl_interval condition = operand_range(values, op, 0);
    passed = condition.low != condition.high ? -1 : condition.low ? 1 : 2;
    exact = hull(operand_range(values, op, 1), operand_range(values, op, 2));
  } else if (bits != 1 && bits != 32 && bits != 64) {
    return;
  } else if (tl_constant_integer(result, &constant)) {
    facts->range = (tl_interval){constant, constant};
    return;
  } else if (count == 1) {
    exact = cast_range(values, op, name);
  } else if (count == 2 && has_integer_inputs(op, name)) {
    tl_interval a = operand_range(values, op, 0), b = operand_range(values, op, 1);
    exact = strcmp(name, "cmpi") ? binary_range(name, a, b, bits)
                                 : comparison_range(tl_get_integer(op, "predicate", 0), a, b);
    passed = passed_operand(name, a, b, bits);
  }
  // A saturated end stands for any overflow of 64 bits.
  facts->may_wrap = exact.low < whole.low || exact.high > whole.high || exact.low == INT64_MIN ||
                    exact.high == INT64_MAX;
  if (!facts->may_wrap)
    facts->range = exact;
  if (passed >= 0)
    facts->same_as = (MlirValue){tl_facts_of(values, mlirOperationGetOperand(op, passed))->key};
}

static void find_loop_ranges(tl_values *values, MlirOperation loop) {
  MlirBlock body = tl_op_block(loop, 0);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    tl_own_facts(values, argument.ptr)->range = whole_range(argument);
  }
  tl_interval first = operand_range(values, loop, 0), step = operand_range(values, loop, 2);
  int64_t last = tl_max(tl_add(operand_range(values, loop, 1).high, -1), first.high);
  if (first.low == first.high && first.low >= 0 && step.low == step.high && step.low > 0)
    last -= (last - first.low) % step.low;
  tl_own_facts(values, mlirBlockGetArgument(body, 0).ptr)->range = (tl_interval){first.low, last};
}

void tl_find_ranges(tl_values *values, MlirBlock block, const int64_t *cores, int dimension_count) {
  TL_EACH_OP (op, block) {
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
      MlirValue result = mlirOperationGetResult(op, i);
      tl_own_facts(values, result.ptr)->range = whole_range(result);
    }
    const char *name = tl_op_name(values->arena, op);
    int64_t dimension = tl_get_integer(op, "dimension", -1);
    if (!strncmp(name, "arith.", strlen("arith.")) && mlirOperationGetNumResults(op) == 1)
      find_arithmetic_range(values, op, name + strlen("arith."));
    else if (tl_op_is(op, "scf.for"))
      find_loop_ranges(values, op);
    else if (tl_op_is(op, "df.coordinate") && dimension < dimension_count)
      tl_own_facts(values, mlirOperationGetResult(op, 0).ptr)->range =
          (tl_interval){0, cores[dimension] - 1};
    for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
      tl_find_ranges(values, tl_op_block(op, region), cores, dimension_count);
  }
}
