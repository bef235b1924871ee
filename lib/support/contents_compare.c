#include "support/contents.h"
#include "support/number.h"

#include <math.h>

typedef struct {
  double error_squares, expected_squares, worst_error, largest_expected;
  int64_t mismatches;
  int64_t worst; // the first exact mismatch, or else the element with the largest error
} tally;

static void count_mismatch(tally *t, int64_t index) {
  if (!t->mismatches++)
    t->worst = index;
}

static void count_real(tally *t, int64_t index, double got, double expected) {
  if (!isfinite(got) || !isfinite(expected)) {
    if (got != expected && !(isnan(got) && isnan(expected)))
      count_mismatch(t, index);
    return;
  }
  double error = fabs(got - expected);
  t->error_squares += error * error;
  t->expected_squares += expected * expected;
  t->largest_expected = fmax(t->largest_expected, fabs(expected));
  if (error > t->worst_error && !t->mismatches)
    t->worst = index;
  t->worst_error = fmax(t->worst_error, error);
}

static double relative(double error, double scale) {
  return error == 0 ? 0 : error / scale;
}

static const char *describe_element(tl_arena *arena, const tl_argument *tensor, int64_t index,
                                    const void *got, const void *expected) {
  int64_t position = tl_argument_position(tensor, index), coordinates[TL_MAX_RANK];
  for (int d = tensor->rank - 1; d >= 0; index /= tensor->shape[d--])
    coordinates[d] = index % tensor->shape[d];
  const char *place = tl_format_shape(arena, coordinates, tensor->rank);
  if (tl_dtype_is_float(tensor->type))
    return tl_format(arena, "%s is %g, not %g", place, tl_element_real(tensor->type, got, position),
                     tl_element_real(tensor->type, expected, position));
  return tl_format(arena, "%s is %lld, not %lld", place,
                   (long long)tl_element_integer(tensor->type, got, position),
                   (long long)tl_element_integer(tensor->type, expected, position));
}

static tally count_differences(const tl_argument *tensor, const void *got, const void *expected) {
  tally t = {0};
  tl_dtype type = tensor->type;
  bool dense = tl_argument_is_dense(tensor);
  for (int64_t i = 0, count = tl_argument_elements(tensor); i < count; i++) {
    int64_t at = dense ? tensor->offset + i : tl_argument_position(tensor, i);
    if (tl_dtype_is_float(type))
      count_real(&t, i, tl_element_real(type, got, at), tl_element_real(type, expected, at));
    else if (tl_element_integer(type, got, at) != tl_element_integer(type, expected, at))
      count_mismatch(&t, i);
  }
  return t;
}

static tl_comparison compare_tensor(tl_arena *arena, const tl_argument *tensor, const void *got,
                                    const void *expected, double tolerance) {
  tally t = count_differences(tensor, got, expected);
  tl_comparison c = {tensor->name, false, sqrt(relative(t.error_squares, t.expected_squares)),
                     relative(t.worst_error, t.largest_expected), t.mismatches};
  c.matches = !t.mismatches && c.norm_error <= tolerance && c.peak_error <= 2 * tolerance;
  if (t.mismatches)
    c.summary = tl_format(arena, "%lld %s differ", (long long)t.mismatches,
                          tl_dtype_is_float(tensor->type) ? "non-finite values" : "integers");
  else if (t.worst_error == 0)
    c.summary = "exact";
  else
    c.summary = tl_format(arena, "relative error %.3g in norm, %.3g at the worst element",
                          c.norm_error, c.peak_error);
  if (!c.matches)
    c.summary = tl_format(arena, "%s: %s", c.summary,
                          describe_element(arena, tensor, t.worst, got, expected));
  return c;
}

bool tl_contents_compare(tl_arena *arena, const tl_launch *launch, const tl_contents *got,
                         const tl_contents *expected, const bool *chosen, double tolerance,
                         tl_comparisons *comparisons) {
  bool all_match = true;
  *comparisons = (tl_comparisons){0};
  tl_tensors tensors = tl_launch_tensors(arena, launch);
  for (int i = 0; i < tensors.count; i++) {
    const tl_argument *tensor = tensors.items[i];
    if (chosen && !chosen[tensor->storage])
      continue;
    tl_comparison comparison = compare_tensor(arena, tensor, got->data[tensor->storage],
                                              expected->data[tensor->storage], tolerance);
    all_match &= comparison.matches;
    TL_APPEND(arena, *comparisons, comparison);
  }
  return all_match;
}
