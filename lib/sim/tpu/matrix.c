// The systolic arrays. Products of narrow inputs are exact, and every sum is fp32.
#include "sim/tpu/chip.h"

#include "support/integer.h"

#include <inttypes.h>
#include <string.h>

// Every instruction set then gives the same bits.
#pragma STDC FP_CONTRACT OFF

#ifdef __x86_64__
#define FOR_EACH_INSTRUCTION_SET __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_INSTRUCTION_SET
#endif

enum { STRIP_COLUMNS = 16, STRIP_ROWS = 4 };

typedef float strip __attribute__((vector_size(STRIP_COLUMNS * sizeof(float)), aligned(4)));

void tl_tpu_transpose_floats(const float *from, int64_t rows, int64_t columns, float *to) {
  for (int64_t band = 0; band < rows; band += STRIP_COLUMNS)
    for (int64_t column = 0; column < columns; column++)
      for (int64_t row = band; row < tl_min(band + STRIP_COLUMNS, rows); row++)
        to[column * rows + row] = from[row * columns + column];
}

// Adds `a` times one loading of the array, of `depth` rows, to the leading `width` columns of `c`.
FOR_EACH_INSTRUCTION_SET
static void stream_rows(const float *a, int64_t a_pitch, int64_t rows, const strip *weights,
                        int depth, float *c, int64_t c_pitch, int width) {
  for (int64_t first = 0; first < rows; first += STRIP_ROWS) {
    strip sums[STRIP_ROWS] = {0};
    const float *lines[STRIP_ROWS];
    for (int r = 0; r < STRIP_ROWS; r++)
      lines[r] = a + tl_min(first + r, rows - 1) * a_pitch;
    for (int k = 0; k < depth; k++)
#pragma GCC unroll 4
      for (int r = 0; r < STRIP_ROWS; r++)
        sums[r] += lines[r][k] * weights[k];
    for (int r = 0; r < STRIP_ROWS && first + r < rows; r++) {
      float *to = c + (first + r) * c_pitch;
      if (width == STRIP_COLUMNS)
        *(strip *)to += sums[r];
      else
        for (int i = 0; i < width; i++)
          to[i] += sums[r][i];
    }
  }
}

static void multiply(const tl_tpu_value *a, const tl_tpu_value *b, bool transposed,
                     const tl_tpu_value *c) {
  int64_t down = transposed ? 1 : b->columns, across = transposed ? b->columns : 1;
  memset(c->data, 0, c->rows * c->columns * sizeof(float));
  for (int64_t inner = 0; inner < a->columns; inner += TL_LANES)
    for (int64_t column = 0; column < c->columns; column += STRIP_COLUMNS) {
      int depth = (int)tl_min(TL_LANES, a->columns - inner);
      int width = (int)tl_min(STRIP_COLUMNS, c->columns - column);
      _Alignas(64) float weights[TL_LANES][STRIP_COLUMNS] = {0};
      for (int k = 0; k < depth; k++)
        for (int i = 0; i < width; i++)
          weights[k][i] = b->data[(inner + k) * down + (column + i) * across];
      stream_rows(a->data + inner, a->columns, a->rows, (const strip *)weights, depth,
                  c->data + column, c->columns, width);
    }
}

// Each tile of weights stays in an array while all rows stream past it, and the next one loads
// meanwhile.
static double product_cycles(const tl_tpu_core *core, int64_t rows, int64_t depth, int64_t columns,
                             bool is_narrow) {
  const tl_matrix_unit *unit = &core->slice->machine->matrix;
  int64_t side = tl_max(unit->array_tiles, 1);
  int64_t weights = tl_round_up(tl_ceil_divide(depth, TL_LANES), side) *
                    tl_round_up(tl_ceil_divide(columns, TL_LANES), side);
  double streaming = (double)tl_round_up(rows, TL_SUBLANES) / TL_LANES *
                     unit->product_cycles[core->slice->kernel->fidelity] *
                     (is_narrow ? 1 : unit->fp32_passes);
  return (double)weights * tl_later(streaming, unit->weight_load_cycles);
}

tl_value tl_tpu_dot(tl_tpu_core *core, bool transposed, tl_value a, tl_value b) {
  tl_tpu_value *left = tl_tpu_find_value(core, a), *right = tl_tpu_find_value(core, b);
  int64_t depth = transposed ? right->columns : right->rows;
  if (left->columns != depth)
    tl_tpu_violation(core, "multiplies values whose inner sides are %" PRId64 " and %" PRId64,
                     left->columns, depth);
  tl_value handle;
  tl_tpu_value *result =
      tl_tpu_new_value(core, left->rows, transposed ? right->rows : right->columns, &handle);
  core->busy[TL_MATRIX] +=
      product_cycles(core, left->rows, depth, result->columns, left->is_narrow && right->is_narrow);
  if (result->data)
    multiply(left, right, transposed, result);
  left->is_live = right->is_live = false;
  return handle;
}
