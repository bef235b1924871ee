// What a TPU kernel may call. Each primitive stands for the Pallas one named beside it.
#ifndef TILELOOM_TPU_H
#define TILELOOM_TPU_H

#include <stdbool.h>
#include <stdint.h>

enum { TL_TPU_TILE = 128, TL_LINE_BYTES = 512 };

// clang-format off
#define TL_UNARY_FUNCTIONS(X)                                                                      \
  X(not) X(neg) X(abs) X(floor) X(ceil) X(recip) X(sqrt) X(rsqrt) X(exp) X(exp2) X(log) X(log2)    \
  X(sin) X(cos) X(tanh) X(erf)
#define TL_BINARY_FUNCTIONS(X)                                                                     \
  X(add) X(sub) X(mul) X(div) X(rem) X(min) X(max) X(pow) X(and) X(or) X(xor) X(eq) X(ne) X(lt)    \
  X(le)
// clang-format on

#ifdef TL_SIM_ENTRY
#include "tileloom_sim.h"
#else
#define TL_KERNEL void tl_kernel(void)
#define TL_HERE ((void)0)

// A window of an array in HBM, VMEM or SMEM. An array is a stack of matrices, or of flat runs
// (which have one row). Matrices lie in tiles of 8 x 128 words, and a word holds the narrow
// elements of neighbouring rows. A flat run lies as a matrix of 128 columns would.
// A window of one may have several rows, which start `pitch` elements apart.
typedef struct {
  int64_t batch, batches, row, rows, column, columns, pitch;
  int32_t array, format, element_bytes;
  bool is_flat, is_outside;
} tl_ref;

// A matrix of fp32 in vector registers. It is used once. A side of one is repeated to fit.
typedef struct {
  int32_t index, serial;
} tl_value;

// Those allocated together are consecutive. All start at zero, and must end there.
typedef int32_t tl_semaphore;

// A DMA. Both ends have one shape and format, and cover whole tiles or, if they are flat, whole
// lines of 128 words. An empty one does nothing.
typedef struct {
  tl_ref source, target;
  tl_semaphore semaphore, receive_semaphore;
  int32_t device; // of the target; -1 for this chip
  bool adds;      // to the target, as only a helper can; several such copies may overlap
} tl_dma;

// Arguments are numbered as in the manifest.
int32_t tl_axis_index(int32_t dimension); // lax.axis_index
int32_t tl_device_id(void);               // the chip's logical number
int32_t tl_core_index(void);              // within the chip
int32_t tl_core_count(void);              // of this chip, that run the kernel
float tl_parameter(int32_t argument);
tl_ref tl_hbm(int32_t argument);   // on a slice, this chip's window, or its copy of the whole
tl_ref tl_shard(int32_t argument); // on a slice, the part that starts and ends on this chip

// pl.run_scoped, until the kernel ends. Every core allocates in the same order. A format is "bf16",
// "fp32", "i32" and so on.
tl_ref tl_vmem(const char *name, const char *format, int64_t count, int64_t rows, int64_t columns);
tl_ref tl_flat_vmem(const char *name, const char *format, int64_t count, int64_t elements);
tl_ref tl_smem(const char *name, const char *format, int64_t elements);
tl_ref tl_hbm_like(const char *name, tl_ref shape, int64_t copies);
tl_semaphore tl_dma_semaphores(const char *name, int32_t count);
tl_semaphore tl_regular_semaphores(const char *name, int32_t count);
tl_semaphore tl_get_barrier_semaphore(void); // pltpu.get_barrier_semaphore

tl_ref tl_bitcast(tl_ref flat, tl_ref like); // ref.bitcast, to the format of `like`
tl_ref tl_words(tl_ref whole);               // ref.bitcast and ref.reshape, to flat 32-bit words

// A semaphore only counts bytes, so no copy on it is known to be done until all are waited for.
void tl_start(tl_dma copy);     // copy.start
void tl_wait(tl_dma copy);      // copy.wait
void tl_wait_send(tl_dma copy); // copy.wait_send
void tl_wait_recv(tl_dma copy); // copy.wait_recv, for a copy into `target` from any chip

// What follows reads elements, starts copies and waits for them on a helper's processors, as in the
// body of a plsc.VectorSubcoreMesh. Mover 0 is the core itself, which still does any vector work.
void tl_hand_over(int32_t mover);

// pl.semaphore_signal and pl.semaphore_wait, which takes the amount away.
void tl_semaphore_signal(tl_semaphore semaphore, int32_t amount, int32_t device, int32_t core);
void tl_semaphore_wait(tl_semaphore semaphore, int32_t amount);

// These take windows at any alignment, by rotating and masking.
tl_value tl_load(tl_ref from);                // from[...].astype(float32)
void tl_store(tl_ref to, tl_value value);     // to[...] = value.astype(to.dtype)
void tl_addupdate(tl_ref to, tl_value value); // pl.addupdate
void tl_move(tl_ref to, tl_ref from);         // to[...] = from[...].reshape(to.shape), to the bit

// flat[index], on the scalar unit.
float tl_get_real(tl_ref flat, int64_t index);
int64_t tl_get_integer(tl_ref flat, int64_t index);
void tl_set_real(tl_ref flat, int64_t index, float value);
void tl_set_integer(tl_ref flat, int64_t index, int64_t value);

tl_value tl_splat(float value);                                  // jnp.full
tl_value tl_to_bf16(tl_value value);                             // value.astype(bfloat16)
tl_value tl_transpose(tl_value value);                           // value.T
tl_value tl_repeat(tl_value value, int64_t times, int32_t axis); // pltpu.repeat
tl_value tl_reduce_sum(tl_value value, int32_t axis);            // jnp.sum, with keepdims
tl_value tl_reduce_max(tl_value value, int32_t axis);            // jnp.max, with keepdims
tl_value tl_bitwise_or(tl_value a, tl_value b);                  // of the words' bits
tl_value tl_bitwise_xor(tl_value a, tl_value b);
tl_value tl_dot(tl_value a, tl_value b);            // pl.dot, with fp32 sums
tl_value tl_dot_transposed(tl_value a, tl_value b); // pl.dot with trans_b

// The truth of position + row * down + column * across < 0, from lax.broadcasted_iota.
tl_value tl_below_line(int64_t rows, int64_t columns, int32_t position, int32_t down,
                       int32_t across);

// jnp's functions. Truth is 1.0 or 0.0.
#define TL_DECLARE_UNARY(name) tl_value tl_##name(tl_value a);
#define TL_DECLARE_BINARY(name) tl_value tl_##name(tl_value a, tl_value b);
TL_UNARY_FUNCTIONS(TL_DECLARE_UNARY)
TL_BINARY_FUNCTIONS(TL_DECLARE_BINARY)
tl_value tl_select(tl_value condition, tl_value a, tl_value b);
#endif

// Leaving a window is an error only when what is left is used, and is not empty.
static inline bool tl_narrow(int64_t *start, int64_t *size, int64_t first, int64_t count) {
  bool leaves = first < 0 || count > *size - first;
  *start += first;
  *size = count > 0 ? count : 0;
  return leaves;
}

// ref.at[pl.ds(first, count)], of the stack.
static inline tl_ref tl_batches(tl_ref ref, int64_t first, int64_t count) {
  ref.is_outside |= tl_narrow(&ref.batch, &ref.batches, first, count);
  return ref;
}

// ref.at[index]
static inline tl_ref tl_at(tl_ref ref, int64_t index) {
  return tl_batches(ref, index, 1);
}

// ref.at[..., pl.ds(first, count)]
static inline tl_ref tl_ds(tl_ref ref, int64_t first, int64_t count) {
  ref.is_outside |= tl_narrow(&ref.column, &ref.columns, first, count);
  return ref;
}

// flat.at[pl.ds(first, ...)].reshape(rows, pitch).at[:, :count]
static inline tl_ref tl_rows(tl_ref flat, int64_t first, int64_t rows, int64_t pitch,
                             int64_t count) {
  bool is_empty = rows <= 0 || count <= 0;
  flat = tl_ds(flat, first, is_empty ? 0 : (rows - 1) * pitch + count);
  flat.rows = is_empty ? 1 : rows;
  flat.columns = is_empty ? 0 : count;
  flat.pitch = pitch;
  return flat;
}

// ref.at[..., pl.ds(row, rows), pl.ds(column, columns)]
static inline tl_ref tl_slice(tl_ref ref, int64_t row, int64_t rows, int64_t column,
                              int64_t columns) {
  ref.is_outside |= tl_narrow(&ref.row, &ref.rows, row, rows);
  return tl_ds(ref, column, columns);
}

// The same, in units of 128 x 128 elements.
static inline tl_ref tl_tiles(tl_ref ref, int64_t row, int64_t rows, int64_t column,
                              int64_t columns) {
  return tl_slice(ref, row * TL_TPU_TILE, rows * TL_TPU_TILE, column * TL_TPU_TILE,
                  columns * TL_TPU_TILE);
}

// ref.at[..., :rows, :]
static inline tl_ref tl_top(tl_ref ref, int64_t rows) {
  return tl_slice(ref, 0, rows, 0, ref.columns);
}

// One of a matrix's strips of so many rows of tiles.
static inline tl_ref tl_strip(tl_ref ref, int64_t index, int64_t rows) {
  return tl_slice(ref, index * rows * TL_TPU_TILE, rows * TL_TPU_TILE, 0, ref.columns);
}

// pltpu.make_async_copy
static inline tl_dma tl_async_copy(tl_ref source, tl_ref target, tl_semaphore semaphore) {
  return (tl_dma){source, target, semaphore, -1, -1, false};
}

// The same, to be started with add=True.
static inline tl_dma tl_async_add(tl_ref source, tl_ref target, tl_semaphore semaphore) {
  return (tl_dma){source, target, semaphore, -1, -1, true};
}

// pltpu.make_async_remote_copy
static inline tl_dma tl_async_remote_copy(tl_ref source, tl_ref target, tl_semaphore send,
                                          tl_semaphore receive, int32_t device) {
  return (tl_dma){source, target, send, receive, device, false};
}

// pltpu.sync_copy
static inline void tl_sync_copy(tl_ref source, tl_ref target, tl_semaphore semaphore) {
  tl_start(tl_async_copy(source, target, semaphore));
  tl_wait(tl_async_copy(source, target, semaphore));
}

// An operand of pltpu.PrefetchScalarGridSpec: all of a flat array, in SMEM.
static inline tl_ref tl_scalar_prefetch(const char *name, const char *format, tl_ref hbm) {
  tl_ref smem = tl_smem(name, format, hbm.columns);
  tl_sync_copy(hbm, smem, tl_dma_semaphores(name, 1));
  return smem;
}

// Sets all but the leading rows x columns elements of a matrix.
static inline void tl_fill_outside(tl_ref ref, int64_t rows, int64_t columns, float value) {
  rows = rows < 0 ? 0 : rows < ref.rows ? rows : ref.rows;
  columns = columns < 0 ? 0 : columns < ref.columns ? columns : ref.columns;
  tl_store(tl_slice(ref, 0, rows, columns, ref.columns - columns), tl_splat(value));
  tl_store(tl_slice(ref, rows, ref.rows - rows, 0, ref.columns), tl_splat(value));
}

// So that the simulator's errors name the kernel's line, and not the helper's.
#define tl_sync_copy(...) (TL_HERE, tl_sync_copy(__VA_ARGS__))
#define tl_scalar_prefetch(...) (TL_HERE, tl_scalar_prefetch(__VA_ARGS__))
#define tl_fill_outside(...) (TL_HERE, tl_fill_outside(__VA_ARGS__))

#endif
