#include "reference/runtime.h"

#include "support/integer.h"
#include "support/number.h"
#include "support/text.h"

#include <math.h>

enum { OFFSET_BITS = 48, MAX_UNBOUNDED_STEPS = 1 << 26, MAX_MEMORY_MIB = 2048 };

static _Noreturn void stop(tl_ref_site *site, const char *message) {
  tl_ref_runtime *runtime = site->runtime;
  const int64_t *grid = runtime->launch->grid, *id = runtime->program;
  if (grid[0] * grid[1] * grid[2] > 1)
    message = tl_format(runtime->arena, "in program (%lld, %lld, %lld), %s", (long long)id[0],
                        (long long)id[1], (long long)id[2], message);
  TL_FAIL(runtime->job, site->location, "%s", message);
  longjmp(runtime->escape, 1);
}

void tl_ref_fail(tl_ref_site *site, int64_t first, int64_t second) {
  tl_text text = {site->runtime->arena};
  const int64_t numbers[] = {first, second};
  int used = 0;
  for (const char *at = site->message; *at; at++)
    if (*at == '#' && used < TL_LENGTH(numbers))
      tl_text_print(&text, "%lld", (long long)numbers[used++]);
    else
      tl_text_append(&text, at, 1);
  stop(site, tl_text_string(&text));
}

int64_t tl_ref_pointer(int storage, int64_t offset_bytes) {
  return ((int64_t)(storage + 1) << OFFSET_BITS) + offset_bytes;
}

void *tl_ref_address(tl_ref_site *site, int64_t pointer, int64_t size_bytes) {
  const tl_ref_runtime *runtime = site->runtime;
  uint64_t index = (((uint64_t)pointer + ((uint64_t)1 << (OFFSET_BITS - 1))) >> OFFSET_BITS) - 1;
  if (index >= (uint64_t)runtime->launch->storages.count)
    stop(site, tl_format(runtime->arena,
                         "this %s a pointer that is null or belongs to no tensor of the launch",
                         site->message));
  const tl_storage *storage = &runtime->launch->storages.items[index];
  int64_t offset = pointer - tl_ref_pointer((int)index, 0);
  if (offset < 0 || offset + size_bytes > tl_dtype_bytes(storage->type, storage->elements))
    stop(site, tl_format(runtime->arena,
                         "this %s element %lld of '%s', which has %lld; mask the access, or check "
                         "the launch's grid, shapes and strides",
                         site->message,
                         (long long)tl_floor_divide(offset, tl_dtype_bytes(storage->type, 1)),
                         storage->name, (long long)storage->elements));
  return (char *)runtime->contents->data[index] + offset;
}

void tl_ref_step(tl_ref_site *site) {
  if (++site->runtime->unbounded_steps > MAX_UNBOUNDED_STEPS)
    stop(site, "this loop has not ended after 2^26 steps; programs run one after another here, so "
               "none may wait for a later one");
}

void *tl_ref_try_allocate(tl_ref_runtime *runtime, int64_t size_bytes) {
  runtime->allocated_bytes = tl_add(runtime->allocated_bytes, size_bytes);
  if (runtime->allocated_bytes > (int64_t)MAX_MEMORY_MIB << 20)
    return NULL;
  return tl_arena_try_allocate(runtime->arena, size_bytes);
}

void *tl_ref_allocate(tl_ref_site *site, double count, int64_t element_bytes) {
  int64_t size_bytes = (int64_t)fmin(count, 0x1p50) * element_bytes;
  if (site->reuses_buffer && site->buffer && size_bytes <= site->buffer_bytes)
    return memset(site->buffer, 0, size_bytes);
  site->buffer = tl_ref_try_allocate(site->runtime, size_bytes);
  site->buffer_bytes = size_bytes;
  if (!site->buffer)
    stop(site, "the CPU reference has run out of memory for temporaries; check a smaller size");
  return site->buffer;
}

// The codes of floats of one sign are in order of magnitude.
uint64_t tl_ref_round_toward_zero(int64_t type, double value) {
  uint64_t bits = tl_real_to_bits(type, value);
  return bits - (fabs(tl_real_from_bits(type, bits)) > fabs(value));
}

static double fp4_element(const uint8_t *data, int64_t byte, int64_t half) {
  static const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  int code = data[byte] >> 4 * half;
  return code & 8 ? -magnitudes[code & 7] : magnitudes[code & 7];
}

// Widens a factor that is [batch, others, depth] for a, and [batch, depth, others] for b.
static void widen(const tl_ref_product *p, const tl_ref_factor *f, bool is_a) {
  int64_t others = is_a ? p->rows : p->columns, count = p->batches * others * p->depth;
  if (!f->is_packed_fp4)
    tl_convert_elements(TL_FP64, f->widened, f->type, f->data, count);
  for (int64_t i = 0; i < count && (f->is_packed_fp4 || f->scales); i++) {
    int64_t k = (is_a ? i : i / others) % p->depth;
    int64_t line = is_a ? i / p->depth : i / (others * p->depth) * others + i % others;
    if (f->is_packed_fp4)
      f->widened[i] =
          fp4_element(f->data, is_a ? i / 2 : i / others / 2 * others + i % others, k % 2);
    if (f->scales) {
      int exponent = f->scales[line * f->scale_groups + k * f->scale_groups / p->depth];
      f->widened[i] *= exponent == UINT8_MAX ? NAN : ldexp(1, exponent - 127);
    }
  }
}

static void add_scaled_row(double *restrict sums, const double *restrict row, double factor,
                           int64_t count) {
  enum { LANES = 8 }; // a fixed count, which every compiler vectorises
  int64_t j = 0;
  for (; j + LANES <= count; j += LANES)
    for (int lane = 0; lane < LANES; lane++)
      sums[j + lane] += factor * row[j + lane];
  for (; j < count; j++)
    sums[j] += factor * row[j];
}

static void multiply_integers(const tl_ref_product *p) {
  for (int64_t at = 0; at < p->batches * p->rows * p->columns; at++) {
    int64_t row = at / p->columns,
            b_start = row / p->rows * p->depth * p->columns + at % p->columns;
    uint64_t sum = tl_element_integer(p->type, p->addend, at);
    for (int64_t k = 0; k < p->depth; k++)
      sum += (uint64_t)tl_element_integer(p->a.type, p->a.data, row * p->depth + k) *
             (uint64_t)tl_element_integer(p->b.type, p->b.data, b_start + k * p->columns);
    tl_element_set_integer(p->type, p->result, at, (int64_t)sum);
  }
}

void tl_ref_multiply(const tl_ref_product *p) {
  // Sums of products of bytes are exact in a double.
  bool whole = !tl_dtype_is_float(p->type);
  if (whole && (p->a.type != TL_I8 || p->b.type != TL_I8 || p->type == TL_I64)) {
    multiply_integers(p);
    return;
  }
  widen(p, &p->a, true);
  widen(p, &p->b, false);
  for (int64_t row = 0; row < p->batches * p->rows; row++) {
    const double *b = p->b.widened + row / p->rows * p->depth * p->columns;
    int64_t start = row * p->columns;
    for (int64_t j = 0; j < p->columns; j++)
      p->sums[j] = tl_element_real(p->type, p->addend, start + j);
    for (int64_t k = 0; k < p->depth; k++)
      add_scaled_row(p->sums, b + k * p->columns, p->a.widened[row * p->depth + k], p->columns);
    for (int64_t j = 0; j < p->columns; j++)
      if (whole)
        tl_element_set_integer(p->type, p->result, start + j, (int64_t)p->sums[j]);
      else
        tl_element_set_real(p->type, p->result, start + j, p->sums[j]);
  }
}
