// The calls of tileloom_kernel.h, for TileLoom's simulator. Each goes through a table that the
// simulator hands to the thread, and first says where in the source it is.
#ifndef TILELOOM_SIM_H
#define TILELOOM_SIM_H

#include <stdint.h>

typedef struct tl_tensix_thread tl_tensix_thread;

typedef struct {
  uint32_t base, page_bytes;
} tl_tensor;

typedef enum { TL_SIM_ANY, TL_SIM_MOVER, TL_SIM_COMPUTE } tl_sim_role;
typedef enum { TL_WHOLE, TL_ROW, TL_COLUMN, TL_ELEMENT } tl_sim_part;
typedef enum { TL_ADD = 1, TL_SUB, TL_MUL, TL_MAX } tl_sim_combiner;

typedef enum {
  TL_SIM_NO_MODE,
  TL_SIM_MATMUL,
  TL_SIM_COPY,
  TL_SIM_TRANSPOSE,
  TL_SIM_BROADCAST,
  TL_SIM_BINARY,
  TL_SIM_REDUCE,
  TL_SIM_TILIZE,
  TL_SIM_UNTILIZE
} tl_sim_operation;

// What an init prepares the matrix unit for.
typedef struct {
  uint32_t operation, combiner, part, transpose, columns, rows, depth;
} tl_sim_mode;

// Result, name and parameters.
// clang-format off
#define TL_SIM_CALLS(X, T, U)                                                                      \
  X(uint32_t, argument, (T, U index))                                                              \
  X(void, reserve, (T, U cb, U tiles))                                                             \
  X(void, push, (T, U cb, U tiles))                                                                \
  X(void, wait, (T, U cb, U tiles))                                                                \
  X(void, pop, (T, U cb, U tiles))                                                                 \
  X(uint32_t, back_address, (T, U cb, U tiles_ahead))                                                             \
  X(uint32_t, front_address, (T, U cb))                                                            \
  X(uint32_t, front_word, (T, U cb))                                                               \
  X(uint32_t, load, (T, U address, U bytes))                                                       \
  X(void, store, (T, U address, U value, U bytes))                                                 \
  X(void, copy, (T, U to, U from, U bytes))                                                        \
  X(void, fill, (T, U address, U word, U bytes))                                                   \
  X(void, work, (T, U integers, U floats))                                                         \
  X(void, stop, (T, const char *message))                                                          \
  X(uint64_t, page_address, (T, tl_tensor tensor, U page, U offset))                               \
  X(uint64_t, core_address, (T, U x, U y, U address))                                              \
  X(uint64_t, box_address, (T, U x0, U y0, U x1, U y1, U address))                                 \
  X(void, read, (T, uint64_t noc, U address, U bytes))                                             \
  X(void, read_zeros, (T, U address, U bytes))                                                     \
  X(void, write, (T, U address, uint64_t noc, U bytes))                                            \
  X(void, multicast, (T, U address, uint64_t noc, U bytes, U count, U linked))                     \
  X(void, await_reads, (T))                                                                        \
  X(void, await_writes, (T))                                                                       \
  X(void, await_increments, (T))                                                                   \
  X(void, flush_writes, (T))                                                                       \
  X(uint32_t, semaphore_address, (T, U index))                                                     \
  X(void, semaphore_wait, (T, U address, U value))                                                 \
  X(void, semaphore_set, (T, U address, U value))                                                  \
  X(void, semaphore_add, (T, uint64_t noc, U amount))                                              \
  X(void, semaphore_multicast, (T, U address, uint64_t noc, U count))                              \
  X(void, start_compute, (T, U srca, U srcb, U out))                                               \
  X(void, set_input_formats, (T, U srca, U srcb))                                                  \
  X(void, set_output_format, (T, U out))                                                           \
  X(void, set_accumulation, (T, U on))                                                             \
  X(void, init, (T, const tl_sim_mode *mode))                                                      \
  X(void, uninit, (T, U operation))                                                                \
  X(void, advance_registers, (T, U step))                                                          \
  X(void, pack, (T, U dst, U cb, U tile))                                                          \
  X(void, matmul, (T, const tl_sim_mode *mode, U a, U b, U a_tile, U b_tile, U dst))               \
  X(void, unary, (T, const tl_sim_mode *mode, U cb, U tile, U dst))                                \
  X(void, binary, (T, const tl_sim_mode *mode, U a, U b, U a_tile, U b_tile, U dst))               \
  X(void, reduce, (T, const tl_sim_mode *mode, U cb, U ones, U tile, U dst))                       \
  X(void, relayout, (T, const tl_sim_mode *mode, U cb, U out))                                     \
  X(void, vector_part, (T, tl_sim_part part))                                                      \
  X(void, vector_round, (T, U dst))                                                                \
  X(void, vector_fill, (T, U dst, float value))                                                    \
  X(void, vector_mask, (T, U dst, int32_t position, int32_t down, int32_t across, float fill))     \
  X(void, vector, (T, const char *function, U dst, U second, U third))                             \
  X(void, vector_scaled, (T, const char *function, U dst, float scale, U falls))                   \
  X(void, vector_scalar, (T, const char *function, U dst, float value))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration.
#define TL_SIM_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct tl_sim_calls {
  tl_tensix_thread *(*enter)(const struct tl_sim_calls *calls, const char *site, tl_sim_role role);
  TL_SIM_CALLS(TL_SIM_MEMBER, tl_tensix_thread *thread, uint32_t)
} tl_sim_calls;

#ifdef TL_SIM_ENTRY // in a kernel

static const tl_sim_calls *tl_sim;

#define TL_KERNEL                                                                                  \
  static void tl_kernel_body(void);                                                                \
  void TL_SIM_ENTRY(const void *calls) {                                                           \
    tl_sim = calls;                                                                                \
    tl_kernel_body();                                                                              \
  }                                                                                                \
  static void tl_kernel_body(void)

#define TL_SIM_QUOTE(text) #text
#define TL_SIM_LINE(line) TL_SIM_QUOTE(line)
#define TL_SIM_CALL(role, name, ...)                                                               \
  tl_sim->name(tl_sim->enter(tl_sim, __FILE__ ":" TL_SIM_LINE(__LINE__), role), ##__VA_ARGS__)
#define TL_ANY(...) TL_SIM_CALL(TL_SIM_ANY, __VA_ARGS__)
#define TL_MOVER(...) TL_SIM_CALL(TL_SIM_MOVER, __VA_ARGS__)
#define TL_COMPUTE(...) TL_SIM_CALL(TL_SIM_COMPUTE, __VA_ARGS__)
#define TL_MODE(...) (&(tl_sim_mode){__VA_ARGS__})

#define tl_arg(index) TL_ANY(argument, index)
#define cb_reserve_back(cb, tiles) TL_ANY(reserve, cb, tiles)
#define cb_push_back(cb, tiles) TL_ANY(push, cb, tiles)
#define cb_wait_front(cb, tiles) TL_ANY(wait, cb, tiles)
#define cb_pop_front(cb, tiles) TL_ANY(pop, cb, tiles)

#define get_write_ptr(cb) TL_MOVER(back_address, cb, 0)
#define tl_address_ahead(cb, tiles) TL_MOVER(back_address, cb, tiles)
#define get_read_ptr(cb) TL_MOVER(front_address, cb)
#define tl_l1_load(address, bytes) TL_MOVER(load, address, bytes)
#define tl_l1_store(address, value, bytes) TL_MOVER(store, address, value, bytes)
#define tl_l1_copy(to, from, bytes) TL_MOVER(copy, to, from, bytes)
#define tl_l1_fill(address, word, bytes) TL_MOVER(fill, address, word, bytes)
#define tl_work(integers, floats) TL_MOVER(work, integers, floats)
#define tl_stop(message) TL_MOVER(stop, message)

#define tl_dram(base, page_bytes) ((tl_tensor){base, page_bytes})
#define tl_page_address(tensor, page, offset) TL_MOVER(page_address, tensor, page, offset)
#define get_noc_addr(x, y, address) TL_MOVER(core_address, x, y, address)
#define tl_multicast_address(...) TL_MOVER(box_address, __VA_ARGS__)
#define noc_async_read(noc, address, bytes) TL_MOVER(read, noc, address, bytes)
#define noc_async_write(address, noc, bytes) TL_MOVER(write, address, noc, bytes)
#define noc_async_write_multicast(...) TL_MOVER(multicast, __VA_ARGS__, 0)
#define tl_multicast_linked(...) TL_MOVER(multicast, __VA_ARGS__, 1)
#define tl_read_zeros(address, bytes) TL_MOVER(read_zeros, address, bytes)
#define noc_async_read_barrier() TL_MOVER(await_reads)
#define noc_async_write_barrier() TL_MOVER(await_writes)
#define noc_async_atomic_barrier() TL_MOVER(await_increments)
#define noc_async_writes_flushed() TL_MOVER(flush_writes)

#define get_semaphore(index) TL_MOVER(semaphore_address, index)
#define tl_semaphore(index) ((volatile uint32_t *)(uintptr_t)get_semaphore(index))
#define noc_semaphore_wait(pointer, value) TL_MOVER(semaphore_wait, (uintptr_t)(pointer), value)
#define noc_semaphore_set(pointer, value) TL_MOVER(semaphore_set, (uintptr_t)(pointer), value)
#define noc_semaphore_inc(noc, amount) TL_MOVER(semaphore_add, noc, amount)
#define noc_semaphore_set_multicast(...) TL_MOVER(semaphore_multicast, __VA_ARGS__)

#define tl_front_word(cb) TL_COMPUTE(front_word, cb)
#define tl_compute_init(srca, srcb, out) TL_COMPUTE(start_compute, srca, srcb, out)
#define tl_reconfig_data_format(srca, srcb) TL_COMPUTE(set_input_formats, srca, srcb)
#define pack_reconfig_data_format(out) TL_COMPUTE(set_output_format, out)
#define pack_reconfig_l1_acc(on) TL_COMPUTE(set_accumulation, on)
#define tile_regs_acquire() TL_COMPUTE(advance_registers, 0)
#define tile_regs_commit() TL_COMPUTE(advance_registers, 1)
#define tile_regs_wait() TL_COMPUTE(advance_registers, 2)
#define tile_regs_release() TL_COMPUTE(advance_registers, 3)
#define tl_pack_tile(dst, cb, tile) TL_COMPUTE(pack, dst, cb, tile)

#define TL_INIT(...) TL_COMPUTE(init, TL_MODE(__VA_ARGS__))
#define tl_matmul_init(a, b, ...) TL_INIT(TL_SIM_MATMUL, 0, 0, __VA_ARGS__)
#define matmul_block(a, b, a_tile, b_tile, dst, ...)                                               \
  TL_COMPUTE(matmul, TL_MODE(TL_SIM_MATMUL, 0, 0, __VA_ARGS__), a, b, a_tile, b_tile, dst)
#define copy_tile_init(cb) TL_INIT(TL_SIM_COPY)
#define copy_tile(...) TL_COMPUTE(unary, TL_MODE(TL_SIM_COPY), __VA_ARGS__)
#define tl_transpose_init(cb) TL_INIT(TL_SIM_TRANSPOSE)
#define tl_transpose_tile(...) TL_COMPUTE(unary, TL_MODE(TL_SIM_TRANSPOSE), __VA_ARGS__)
#define tl_unary_bcast_init(part, cb) TL_INIT(TL_SIM_BROADCAST, 0, part)
#define tl_unary_bcast(part, ...) TL_COMPUTE(unary, TL_MODE(TL_SIM_BROADCAST, 0, part), __VA_ARGS__)
#define tl_bcast_init(op, part, a, b) TL_INIT(TL_SIM_BINARY, op, part)
#define tl_tiles_bcast(op, part, ...)                                                              \
  TL_COMPUTE(binary, TL_MODE(TL_SIM_BINARY, op, part), __VA_ARGS__)
#define add_tiles_init(a, b) tl_bcast_init(TL_ADD, TL_WHOLE, a, b)
#define sub_tiles_init(a, b) tl_bcast_init(TL_SUB, TL_WHOLE, a, b)
#define mul_tiles_init(a, b) tl_bcast_init(TL_MUL, TL_WHOLE, a, b)
#define add_tiles(...) tl_tiles_bcast(TL_ADD, TL_WHOLE, __VA_ARGS__)
#define sub_tiles(...) tl_tiles_bcast(TL_SUB, TL_WHOLE, __VA_ARGS__)
#define mul_tiles(...) tl_tiles_bcast(TL_MUL, TL_WHOLE, __VA_ARGS__)
#define tl_reduce_init(op, part, cb, ones, out) TL_INIT(TL_SIM_REDUCE, op, part)
#define tl_reduce_tile(op, part, ...)                                                              \
  TL_COMPUTE(reduce, TL_MODE(TL_SIM_REDUCE, op, part), __VA_ARGS__)
#define tl_reduce_uninit(part, out) TL_COMPUTE(uninit, TL_SIM_REDUCE)
#define tl_tilize_init(cb, tiles, out) TL_INIT(TL_SIM_TILIZE, .columns = (tiles))
#define tl_tilize_block(cb, tiles, out)                                                            \
  TL_COMPUTE(relayout, TL_MODE(TL_SIM_TILIZE, .columns = (tiles)), cb, out)
#define tl_tilize_uninit(cb, out) TL_COMPUTE(uninit, TL_SIM_TILIZE)
#define tl_untilize_init(cb, tiles, out) TL_INIT(TL_SIM_UNTILIZE, .columns = (tiles))
#define tl_untilize_block(cb, tiles, out)                                                          \
  TL_COMPUTE(relayout, TL_MODE(TL_SIM_UNTILIZE, .columns = (tiles)), cb, out)
#define tl_untilize_uninit(cb, out) TL_COMPUTE(uninit, TL_SIM_UNTILIZE)

#define tl_vector_on(PART, ...)                                                                    \
  (TL_COMPUTE(vector_part, PART), __VA_ARGS__, TL_COMPUTE(vector_part, TL_WHOLE))
#define tl_vector_round_for_products(dst) TL_COMPUTE(vector_round, dst)
#define tl_vector_fill(dst, value) TL_COMPUTE(vector_fill, dst, value)
#define tl_vector_mask(...) TL_COMPUTE(vector_mask, __VA_ARGS__)
#define tl_vector_select(...) TL_COMPUTE(vector, "select", __VA_ARGS__)
#define tl_vector_not(dst) TL_COMPUTE(vector, "not", dst, 0, 0)
#define tl_vector_neg(dst) TL_COMPUTE(vector, "neg", dst, 0, 0)
#define tl_vector_abs(dst) TL_COMPUTE(vector, "abs", dst, 0, 0)
#define tl_vector_floor(dst) TL_COMPUTE(vector, "floor", dst, 0, 0)
#define tl_vector_ceil(dst) TL_COMPUTE(vector, "ceil", dst, 0, 0)
#define tl_vector_recip(dst) TL_COMPUTE(vector, "recip", dst, 0, 0)
#define tl_vector_sqrt(dst) TL_COMPUTE(vector, "sqrt", dst, 0, 0)
#define tl_vector_rsqrt(dst) TL_COMPUTE(vector, "rsqrt", dst, 0, 0)
#define tl_vector_exp(dst) TL_COMPUTE(vector, "exp", dst, 0, 0)
#define tl_vector_exp2(dst) TL_COMPUTE(vector, "exp2", dst, 0, 0)
#define tl_vector_exp_scaled(dst, scale) TL_COMPUTE(vector_scaled, "exp", dst, scale, 0)
#define tl_vector_exp2_scaled(dst, scale) TL_COMPUTE(vector_scaled, "exp2", dst, scale, 0)
#define tl_vector_exp_falling(dst, scale) TL_COMPUTE(vector_scaled, "exp", dst, scale, 1)
#define tl_vector_exp2_falling(dst, scale) TL_COMPUTE(vector_scaled, "exp2", dst, scale, 1)
#define tl_vector_log(dst) TL_COMPUTE(vector, "log", dst, 0, 0)
#define tl_vector_log2(dst) TL_COMPUTE(vector, "log2", dst, 0, 0)
#define tl_vector_sin(dst) TL_COMPUTE(vector, "sin", dst, 0, 0)
#define tl_vector_cos(dst) TL_COMPUTE(vector, "cos", dst, 0, 0)
#define tl_vector_tanh(dst) TL_COMPUTE(vector, "tanh", dst, 0, 0)
#define tl_vector_erf(dst) TL_COMPUTE(vector, "erf", dst, 0, 0)
#define tl_vector_add(dst, other) TL_COMPUTE(vector, "add", dst, other, 0)
#define tl_vector_sub(dst, other) TL_COMPUTE(vector, "sub", dst, other, 0)
#define tl_vector_mul(dst, other) TL_COMPUTE(vector, "mul", dst, other, 0)
#define tl_vector_div(dst, other) TL_COMPUTE(vector, "div", dst, other, 0)
#define tl_vector_min(dst, other) TL_COMPUTE(vector, "min", dst, other, 0)
#define tl_vector_max(dst, other) TL_COMPUTE(vector, "max", dst, other, 0)
#define tl_vector_pow(dst, other) TL_COMPUTE(vector, "pow", dst, other, 0)
#define tl_vector_and(dst, other) TL_COMPUTE(vector, "and", dst, other, 0)
#define tl_vector_or(dst, other) TL_COMPUTE(vector, "or", dst, other, 0)
#define tl_vector_xor(dst, other) TL_COMPUTE(vector, "xor", dst, other, 0)
#define tl_vector_eq(dst, other) TL_COMPUTE(vector, "eq", dst, other, 0)
#define tl_vector_ne(dst, other) TL_COMPUTE(vector, "ne", dst, other, 0)
#define tl_vector_lt(dst, other) TL_COMPUTE(vector, "lt", dst, other, 0)
#define tl_vector_le(dst, other) TL_COMPUTE(vector, "le", dst, other, 0)
#define tl_vector_add_scalar(dst, value) TL_COMPUTE(vector_scalar, "add", dst, value)
#define tl_vector_sub_scalar(dst, value) TL_COMPUTE(vector_scalar, "sub", dst, value)
#define tl_vector_mul_scalar(dst, value) TL_COMPUTE(vector_scalar, "mul", dst, value)
#define tl_vector_div_scalar(dst, value) TL_COMPUTE(vector_scalar, "div", dst, value)

#endif
#endif
