// The types and calls of tileloom_tpu.h, for TileLoom's simulator. Each call goes through a table
// that the simulator hands to the kernel, and first says where in the source it is.
#ifndef TILELOOM_TPU_SIM_H
#define TILELOOM_TPU_SIM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct tl_tpu_core tl_tpu_core;

typedef struct {
  int64_t batch, batches, row, rows, column, columns, pitch;
  int32_t array, format, element_bytes;
  bool is_flat, is_outside;
} tl_ref;

typedef struct {
  int32_t index, serial;
} tl_value;

typedef int32_t tl_semaphore;

typedef struct {
  tl_ref source, target;
  tl_semaphore semaphore, receive_semaphore;
  int32_t device;
  bool adds;
} tl_dma;

// Result, name and parameters.
// clang-format off
#define TL_TPU_CALLS(X, C)                                                                         \
  X(int32_t, axis_index, (C, int32_t dimension))                                                   \
  X(int32_t, device_id, (C))                                                                       \
  X(int32_t, core_index, (C))                                                                      \
  X(int32_t, core_count, (C))                                                                      \
  X(float, parameter, (C, int32_t argument))                                                       \
  X(tl_ref, storage, (C, int32_t argument, bool shard))                                            \
  X(tl_ref, vmem, (C, const char *name, const char *format, int64_t count, int64_t rows,           \
                   int64_t columns))                                                               \
  X(tl_ref, flat_vmem, (C, const char *name, const char *format, int64_t count, int64_t elements)) \
  X(tl_ref, smem, (C, const char *name, const char *format, int64_t elements))                     \
  X(tl_ref, hbm_like, (C, const char *name, tl_ref shape, int64_t copies))                         \
  X(tl_semaphore, semaphores, (C, const char *name, int32_t count, bool counts_bytes))             \
  X(tl_ref, bitcast, (C, tl_ref flat, tl_ref like))                                                \
  X(tl_ref, words, (C, tl_ref whole))                                                              \
  X(void, start, (C, tl_dma copy))                                                                 \
  X(void, wait_send, (C, tl_dma copy))                                                             \
  X(void, wait_recv, (C, tl_dma copy))                                                             \
  X(void, wait, (C, tl_dma copy))                                                                  \
  X(void, hand_over, (C, int32_t mover))                                                           \
  X(void, semaphore_signal, (C, tl_semaphore semaphore, int32_t amount, int32_t device,            \
                             int32_t target))                                                      \
  X(void, semaphore_wait, (C, tl_semaphore semaphore, int32_t amount))                             \
  X(tl_value, load, (C, tl_ref from))                                                              \
  X(void, store, (C, tl_ref to, tl_value value))                                                   \
  X(void, move, (C, tl_ref to, tl_ref from))                                                       \
  X(float, get_real, (C, tl_ref flat, int64_t index))                                              \
  X(int64_t, get_integer, (C, tl_ref flat, int64_t index))                                         \
  X(void, set_real, (C, tl_ref flat, int64_t index, float value))                                  \
  X(void, set_integer, (C, tl_ref flat, int64_t index, int64_t value))                             \
  X(void, work, (C, int32_t integers, int32_t floats))                                             \
  X(void, stop, (C, const char *message))                                                          \
  X(tl_value, below_line,                                                                          \
    (C, int64_t rows, int64_t columns, int32_t position, int32_t down, int32_t across))            \
  X(tl_value, splat, (C, float value))                                                             \
  X(tl_value, to_bf16, (C, tl_value value))                                                        \
  X(tl_value, transpose, (C, tl_value value))                                                      \
  X(tl_value, repeat, (C, tl_value value, int64_t times, int32_t axis))                            \
  X(tl_value, reduce, (C, bool sums, tl_value value, int32_t axis))                                \
  X(tl_value, bitwise, (C, bool exclusive, tl_value a, tl_value b))                                \
  X(tl_value, dot, (C, bool transposed, tl_value a, tl_value b))                                   \
  X(tl_value, apply, (C, const char *function, const tl_value *inputs))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration.
#define TL_TPU_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct tl_tpu_calls {
  tl_tpu_core *(*enter)(const struct tl_tpu_calls *calls, const char *site);
  TL_TPU_CALLS(TL_TPU_MEMBER, tl_tpu_core *core)
} tl_tpu_calls;

enum { TL_BARRIER_SEMAPHORE };

#ifdef TL_SIM_ENTRY
static const tl_tpu_calls *tl_calls;

#define TL_KERNEL                                                                                  \
  static void tl_kernel(void);                                                                     \
  void TL_SIM_ENTRY(const void *calls) {                                                           \
    tl_calls = calls;                                                                              \
    tl_kernel();                                                                                   \
  }                                                                                                \
  static void tl_kernel(void)

// A call from within a header keeps the kernel's own line, if the compiler can tell.
#ifndef __INCLUDE_LEVEL__
#define __INCLUDE_LEVEL__ 1
#endif
#define TL_QUOTED(line) #line
#define TL_SITE(line) (__INCLUDE_LEVEL__ > 1 ? 0 : __FILE__ ":" TL_QUOTED(line))
#define TL_CALL(name, ...)                                                                         \
  tl_calls->name(tl_calls->enter(tl_calls, TL_SITE(__LINE__)), ##__VA_ARGS__)

#define TL_HERE ((void)tl_calls->enter(tl_calls, TL_SITE(__LINE__)))

#define tl_axis_index(...) TL_CALL(axis_index, __VA_ARGS__)
#define tl_device_id() TL_CALL(device_id)
#define tl_core_index() TL_CALL(core_index)
#define tl_core_count() TL_CALL(core_count)
#define tl_parameter(...) TL_CALL(parameter, __VA_ARGS__)
#define tl_hbm(...) TL_CALL(storage, __VA_ARGS__, false)
#define tl_shard(...) TL_CALL(storage, __VA_ARGS__, true)
#define tl_vmem(...) TL_CALL(vmem, __VA_ARGS__)
#define tl_flat_vmem(...) TL_CALL(flat_vmem, __VA_ARGS__)
#define tl_smem(...) TL_CALL(smem, __VA_ARGS__)
#define tl_hbm_like(...) TL_CALL(hbm_like, __VA_ARGS__)
#define tl_dma_semaphores(...) TL_CALL(semaphores, __VA_ARGS__, true)
#define tl_regular_semaphores(...) TL_CALL(semaphores, __VA_ARGS__, false)
#define tl_get_barrier_semaphore() TL_BARRIER_SEMAPHORE
#define tl_bitcast(...) TL_CALL(bitcast, __VA_ARGS__)
#define tl_words(...) TL_CALL(words, __VA_ARGS__)
#define tl_start(...) TL_CALL(start, __VA_ARGS__)
#define tl_wait(...) TL_CALL(wait, __VA_ARGS__)
#define tl_wait_send(...) TL_CALL(wait_send, __VA_ARGS__)
#define tl_wait_recv(...) TL_CALL(wait_recv, __VA_ARGS__)
#define tl_hand_over(...) TL_CALL(hand_over, __VA_ARGS__)
#define tl_semaphore_signal(...) TL_CALL(semaphore_signal, __VA_ARGS__)
#define tl_semaphore_wait(...) TL_CALL(semaphore_wait, __VA_ARGS__)
#define tl_load(...) TL_CALL(load, __VA_ARGS__)
#define tl_store(...) TL_CALL(store, __VA_ARGS__)
#define tl_addupdate(to, value) tl_store(to, tl_add(tl_load(to), value))
#define tl_move(...) TL_CALL(move, __VA_ARGS__)
#define tl_get_real(...) TL_CALL(get_real, __VA_ARGS__)
#define tl_get_integer(...) TL_CALL(get_integer, __VA_ARGS__)
#define tl_set_real(...) TL_CALL(set_real, __VA_ARGS__)
#define tl_set_integer(...) TL_CALL(set_integer, __VA_ARGS__)
#define tl_work(...) TL_CALL(work, __VA_ARGS__)
#define tl_stop(...) TL_CALL(stop, __VA_ARGS__)
#define tl_below_line(...) TL_CALL(below_line, __VA_ARGS__)
#define tl_splat(...) TL_CALL(splat, __VA_ARGS__)
#define tl_to_bf16(...) TL_CALL(to_bf16, __VA_ARGS__)
#define tl_transpose(...) TL_CALL(transpose, __VA_ARGS__)
#define tl_repeat(...) TL_CALL(repeat, __VA_ARGS__)
#define tl_reduce_sum(...) TL_CALL(reduce, true, __VA_ARGS__)
#define tl_reduce_max(...) TL_CALL(reduce, false, __VA_ARGS__)
#define tl_bitwise_or(...) TL_CALL(bitwise, false, __VA_ARGS__)
#define tl_bitwise_xor(...) TL_CALL(bitwise, true, __VA_ARGS__)
#define tl_dot(...) TL_CALL(dot, false, __VA_ARGS__)
#define tl_dot_transposed(...) TL_CALL(dot, true, __VA_ARGS__)

#define TL_DEFINE_UNARY(name)                                                                      \
  static inline tl_value tl_##name(tl_value a) {                                                   \
    return TL_CALL(apply, #name, &a);                                                              \
  }
#define TL_DEFINE_BINARY(name)                                                                     \
  static inline tl_value tl_##name(tl_value a, tl_value b) {                                       \
    const tl_value inputs[2] = {a, b};                                                             \
    return TL_CALL(apply, #name, inputs);                                                          \
  }
TL_UNARY_FUNCTIONS(TL_DEFINE_UNARY)
TL_BINARY_FUNCTIONS(TL_DEFINE_BINARY)

static inline tl_value tl_select(tl_value condition, tl_value a, tl_value b) {
  const tl_value inputs[3] = {condition, a, b};
  return TL_CALL(apply, "select", inputs);
}
#endif

#endif
