// All that a TileLoom kernel may call. Kernels are C: TileLoom's simulator compiles them as such,
// and TT-Metalium compiles them as C++. Names without `tl_` are Metalium's own; a `tl_` name hides
// a template, or a difference between chips or between releases.
//
// Arguments are uint32_t unless a type is given. `cb` is a circular buffer's index, `address` is
// in the core's L1, and a `noc` address is a uint64_t.
//
// EVERY THREAD
//   TL_KERNEL { ... }                  the entry point
//   tl_arg(index)                      a run-time argument
//   cb_reserve_back(cb, tiles)  cb_push_back(cb, tiles)
//   cb_wait_front(cb, tiles)    cb_pop_front(cb, tiles)
//
// MOVERS
//   get_write_ptr(cb)  get_read_ptr(cb)          the address of the back, and of the front
//   tl_address_ahead(cb, tiles)                  of what will be the back after that push
//   tl_tensor tl_dram(base, page_bytes)          a struct; pages are dealt to the banks in turn
//   tl_tensor tl_sharded(base, page_bytes, columns, shard_rows, shard_columns, WAY, cores, xs, ys)
//       a matrix of pages in L1. Its shards go to lines of `cores`, TL_ALONG_X or TL_ALONG_Y, whose
//       network positions are the arguments from `xs` and from `ys` on
//   tl_page_address(tensor, page, offset_bytes)  a noc address
//   noc_async_read(noc, address, bytes)          both congruent to the chip's read alignment
//   tl_read_zeros(address, bytes)                a read of up to 512 zeros; both multiples of 16
//   noc_async_write(address, noc, bytes)         both congruent modulo 16; exact to the byte
//   noc_async_read_barrier()  noc_async_write_barrier()  noc_async_atomic_barrier()
//   noc_async_writes_flushed()                   earlier writes have left, so their sources may
//                                                change, and later writes arrive after them
//   get_semaphore(index)                         its address
//   tl_semaphore(index)                          a pointer to it, only for the next two
//   noc_semaphore_wait(pointer, value)  noc_semaphore_set(pointer, value)
//   get_noc_addr(x, y, address)                  x and y are network positions
//   noc_semaphore_inc(noc, amount)
//   tl_multicast_address(x0, y0, x1, y1, address)        a box, lowest corner first on either NoC
//   noc_async_write_multicast(address, noc, bytes, count)  `count` is the box without the sender
//   tl_multicast_linked(address, noc, bytes, count)      the same, but keeps its route reserved;
//                                                the next transfer must multicast to the same box
//   noc_semaphore_set_multicast(address, noc, count)
//   tl_l1_load(address, bytes)  tl_l1_store(address, value, bytes)    1, 2 or 4 aligned bytes
//   tl_l1_copy(to, from, bytes)                  any alignment, no overlap
//   tl_l1_fill(address, word, bytes)             any alignment; as if aligned words were stored
//   tl_work(integers, floats)                    tells a simulator how many operations follow
//
// COMPUTE: scalars
//   tl_front_word(cb)                  the first word of the tiles waited for
//
// COMPUTE: formats
//   tl_compute_init(srca, srcb, out)   once, first; sets the three formats to those of these cbs
//   tl_reconfig_data_format(srca, srcb)  pack_reconfig_data_format(out)
//   An operation needs the formats in force to be those of the cbs it reads and writes. Formats
//   and inits last until replaced, and neither resets the other.
//
// COMPUTE: registers, which are zero (for a maximum, empty) when acquired
//   tile_regs_acquire() ... tile_regs_commit()  tile_regs_wait() ... tile_regs_release()
//   tl_pack_tile(dst, cb, tile)        to that tile of the space reserved at the back
//   pack_reconfig_l1_acc(on)           while on, packing adds to the tile (bf16 or fp32)
//
// COMPUTE: the matrix unit. An operation needs the last init to be the one above it, with the same
// constants. Inputs keep 10 bits of mantissa with wide registers, and 7 without.
//   tl_matmul_init(a, b, transpose, columns, rows, depth)                     srca = b, srcb = a
//   matmul_block(a, b, a_tile, b_tile, dst, transpose, columns, rows, depth)
//       dst[r * columns + c] += a[a_tile + r * depth] x b[b_tile + c], b's tiles transposed or not
//   copy_tile_init(cb)                                                        srca = cb
//   copy_tile(cb, tile, dst)
//   tl_transpose_init(cb)                                                     srca = cb
//   tl_transpose_tile(cb, tile, dst)
//   tl_unary_bcast_init(PART, cb)                                             srca = srcb = cb
//   tl_unary_bcast(PART, cb, tile, dst)         repeats the first TL_ROW, TL_COLUMN or TL_ELEMENT
//   add_tiles_init(a, b)  sub_tiles_init(a, b)  mul_tiles_init(a, b)          srca = a, srcb = b
//   add_tiles(a, b, a_tile, b_tile, dst)  sub_tiles(...)  mul_tiles(...)      a product ADDS to dst
//   tl_bcast_init(OP, PART, a, b)               TL_ADD, TL_SUB or TL_MUL      srca = a, srcb = b
//   tl_tiles_bcast(OP, PART, a, b, a_tile, b_tile, dst)   repeats b's PART;   a product ADDS to dst
//
// The next three end with their uninit, before any other init or change of format.
//   tl_reduce_init(OP, PART, cb, ones, out)     TL_ADD or TL_MAX              srca = cb, srcb =
//   ones tl_reduce_tile(OP, PART, cb, ones, tile, dst)   combines into dst's first PART, so
//   TL_COLUMN tl_reduce_uninit(PART, out)                     goes across columns; the rest packs
//   as zero tl_tilize_init(cb, tiles, out)                                            srca = cb
//   tl_tilize_block(cb, tiles, out)             one row of tiles, from cb's front to out's back;
//   tl_tilize_uninit(cb, out)                   takes the registers itself, so hold none
//   tl_untilize_init(cb, tiles, out)  tl_untilize_block(cb, tiles, out)  tl_untilize_uninit(cb,
//   out)
//
// COMPUTE: the vector unit, between acquire and commit. These need no init and disturb none. They
// work in fp32 and round the result, which replaces the first register. Truth is 1.0 or 0.0.
// Where a function takes several registers, their numbers are constants.
//   tl_vector_fill(dst, float)
//   tl_vector_F(dst)                 not neg abs floor ceil recip sqrt rsqrt exp exp2 log log2 sin
//                                    cos tanh erf
//   tl_vector_F(dst, other)          add sub mul div min max pow and or xor eq ne lt le
//   tl_vector_F_scalar(dst, float)   add sub mul div
//   tl_vector_F_scaled(dst, float)   exp exp2, of the register times the number
//   tl_vector_F_falling(dst, float)  the same, but faster, where that product is not positive
//   tl_vector_round_for_products(dst)   to the nearest number with 9 bits of mantissa
//   tl_vector_select(dst, if_true, if_false)
//   tl_vector_on(PART, call)         one of the calls above, right only in the first PART
//   tl_vector_mask(dst, position, down, across, float)   int32_t; fills the elements where
//       position + row * down + column * across >= 0, and costs nothing if there are none
#ifndef TILELOOM_KERNEL_H
#define TILELOOM_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#ifndef __cplusplus
#include "tileloom_sim.h"
// The simulator takes the shards from the manifest.
#define tl_sharded(base, page_bytes, ...) tl_dram(base, page_bytes)
#else

// The branches for later releases follow their headers, but have not been compiled.
#if __has_include("api/dataflow/dataflow_api.h") || __has_include("api/compute/common.h")
#define TL_METALIUM_0_59 0
#else
#define TL_METALIUM_0_59 1
#endif

#define tl_arg(index) get_arg_val<uint32_t>(index)

#ifndef COMPILE_FOR_TRISC // ------------------------------------------------------------ movers

#define TL_KERNEL void kernel_main()

#if TL_METALIUM_0_59
#include "dataflow_api.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif

enum { TL_ALONG_X, TL_ALONG_Y };

// Without `columns`, it is in DRAM.
struct tl_tensor {
  uint32_t base, page_bytes;
  uint32_t columns, shard_rows, shard_columns, way, cores, xs, ys;
};

#define tl_sharded(...) (tl_tensor{__VA_ARGS__})

FORCE_INLINE tl_tensor tl_dram(uint32_t base, uint32_t page_bytes) {
  return {base, page_bytes};
}

FORCE_INLINE uint64_t tl_page_address(const tl_tensor &tensor, uint32_t page,
                                      uint32_t offset_bytes) {
  if (!tensor.columns)
    return InterleavedAddrGen<true>{tensor.base, tensor.page_bytes}.get_noc_addr(page,
                                                                                 offset_bytes);
  uint32_t row = page / tensor.columns, column = page % tensor.columns;
  uint32_t across = (tensor.columns + tensor.shard_columns - 1) / tensor.shard_columns;
  uint32_t shard = row / tensor.shard_rows * across + column / tensor.shard_columns;
  uint32_t place = row % tensor.shard_rows * tensor.shard_columns + column % tensor.shard_columns;
  uint32_t along = shard % tensor.cores, line = shard / tensor.cores;
  return get_noc_addr(tl_arg(tensor.xs + (tensor.way == TL_ALONG_X ? along : line)),
                      tl_arg(tensor.ys + (tensor.way == TL_ALONG_X ? line : along)),
                      tensor.base + place * tensor.page_bytes + offset_bytes);
}

#define tl_work(integers, floats)
#define tl_read_zeros(address, bytes) noc_async_read(get_noc_addr(MEM_ZEROS_BASE), address, bytes)
#define tl_semaphore(index) ((volatile tt_l1_ptr uint32_t *)get_semaphore(index))

FORCE_INLINE uint32_t tl_address_ahead(uint32_t cb, uint32_t tiles) {
  const LocalCBInterface &queue = get_local_cb_interface(cb);
  uint32_t address = queue.fifo_wr_ptr + tiles * queue.fifo_page_size;
  return address == queue.fifo_limit ? address - queue.fifo_size : address;
}

// NoC 1 travels the other way, so its box is given end first.
FORCE_INLINE uint64_t tl_multicast_address(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                                           uint32_t address) {
  return noc_index ? get_noc_multicast_addr(x1, y1, x0, y0, address)
                   : get_noc_multicast_addr(x0, y0, x1, y1, address);
}

#define tl_multicast_linked(...) noc_async_write_multicast(__VA_ARGS__, true)

#define TL_L1(type, address) (*(volatile tt_l1_ptr type *)(address))

FORCE_INLINE uint32_t tl_l1_load(uint32_t address, uint32_t bytes) {
  invalidate_l1_cache();
  return bytes == 4   ? TL_L1(uint32_t, address)
         : bytes == 2 ? TL_L1(uint16_t, address)
                      : TL_L1(uint8_t, address);
}

FORCE_INLINE void tl_l1_store(uint32_t address, uint32_t value, uint32_t bytes) {
  if (bytes == 4)
    TL_L1(uint32_t, address) = value;
  else if (bytes == 2)
    TL_L1(uint16_t, address) = value;
  else
    TL_L1(uint8_t, address) = value;
}

static __attribute__((noinline, noclone)) void tl_l1_copy(uint32_t to, uint32_t from,
                                                          uint32_t bytes) {
  invalidate_l1_cache();
  uint32_t end = from + bytes;
  for (; (to | from) % 4 == 0 && from + 4 <= end; to += 4, from += 4)
    TL_L1(uint32_t, to) = TL_L1(uint32_t, from);
  for (; (to | from) % 2 == 0 && from + 2 <= end; to += 2, from += 2)
    TL_L1(uint16_t, to) = TL_L1(uint16_t, from);
  for (; from < end; to++, from++)
    TL_L1(uint8_t, to) = TL_L1(uint8_t, from);
}

static __attribute__((noinline, noclone)) void tl_l1_fill(uint32_t address, uint32_t word,
                                                          uint32_t bytes) {
  uint32_t end = address + bytes;
  for (; address < end && address % 4; address++)
    TL_L1(uint8_t, address) = word >> address % 4 * 8;
  for (; address + 4 <= end; address += 4)
    TL_L1(uint32_t, address) = word;
  for (; address < end; address++)
    TL_L1(uint8_t, address) = word >> address % 4 * 8;
}

#else // ------------------------------------------------------------------------------- compute

#define REDUCE_OP PoolType::SUM
#define REDUCE_DIM ReduceDim::REDUCE_ROW

#if TL_METALIUM_0_59 && defined(ARCH_BLACKHOLE) && defined(TRISC_UNPACK)
// `untilize_uninit` restores one setting in Wormhole's way, which Blackhole's simulator refuses.
#include "ckernel_ops.h"
#undef TTI_REG2FLOP
#define TTI_REG2FLOP(size, target, offset, context, index, source)                                 \
  TTI_WRCFG(source, p_cfg::WRCFG_32b, (index) + THCON_CFGREG_BASE_ADDR32)
#endif

#if TL_METALIUM_0_59
#include "compute_kernel_api/bcast.h"
#include "compute_kernel_api/eltwise_binary.h"
#include "compute_kernel_api/eltwise_unary/negative.h"
#include "compute_kernel_api/matmul.h"
#include "compute_kernel_api/reduce.h"
#include "compute_kernel_api/tile_move_copy.h"
#include "compute_kernel_api/tilize.h"
#include "compute_kernel_api/transpose_wh.h"
#include "compute_kernel_api/untilize.h"
#define TL_KERNEL                                                                                  \
  static inline void tl_main();                                                                    \
  namespace NAMESPACE {                                                                            \
  void MAIN {                                                                                      \
    tl_main();                                                                                     \
  }                                                                                                \
  }                                                                                                \
  static inline void tl_main()
#else
#include "api/compute/bcast.h"
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_unary/negative.h"
#include "api/compute/matmul.h"
#include "api/compute/pack_untilize.h"
#include "api/compute/reduce.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/tilize.h"
#include "api/compute/transpose.h"
#define TL_KERNEL void kernel_main()
#endif

#include "tileloom_vector.h"

#define TL_BCAST_TL_ROW BroadcastType::ROW
#define TL_BCAST_TL_COLUMN BroadcastType::COL
#define TL_BCAST_TL_ELEMENT BroadcastType::SCALAR
#define TL_ELTWISE_TL_ADD EltwiseBinaryType::ELWADD
#define TL_ELTWISE_TL_SUB EltwiseBinaryType::ELWSUB
#define TL_ELTWISE_TL_MUL EltwiseBinaryType::ELWMUL
#define TL_POOL_TL_ADD PoolType::SUM
#define TL_POOL_TL_MAX PoolType::MAX
// Metalium names a reduction by what it consumes, not by what it leaves.
#define TL_REDUCE_TL_ROW ReduceDim::REDUCE_COL
#define TL_REDUCE_TL_COLUMN ReduceDim::REDUCE_ROW
#define TL_REDUCE_TL_ELEMENT ReduceDim::REDUCE_SCALAR

// Metalium inlines every call, and each of the three processors has little room for code. So the
// large calls that are not in a product's inner loop exist once.
#define TL_SHARED static __attribute__((noinline, noclone))

TL_SHARED void tl_reconfig_data_format(uint32_t srca, uint32_t srcb) {
  reconfig_data_format(srca, srcb);
#if TL_METALIUM_0_59 && defined(ARCH_WORMHOLE)
  // That call leaves Wormhole's math unit on the old formats, which silently costs precision.
  MATH((llk_math_hw_configure_disaggregated(srca, srcb)));
#endif
#if TL_METALIUM_0_59 && defined(TRISC_UNPACK)
  // It also has bfp4 unpacked as bfp8, which the vendor's simulator calls undefined.
  constexpr int32_t bfp4 = (int32_t)DataFormat::Bfp4_b;
  if (unpack_src_format[srca] == bfp4)
    cfg_reg_rmw_tensix<THCON_SEC0_REG2_Out_data_format_RMW>(bfp4);
  if (unpack_src_format[srcb] == bfp4)
    cfg_reg_rmw_tensix<THCON_SEC1_REG2_Out_data_format_RMW>(bfp4);
#endif
}

ALWI void tl_compute_init(uint32_t srca, uint32_t srcb, uint32_t out) {
#if TL_METALIUM_0_59
  binary_op_init_common(srca, srcb, out);
  // That leaves the registers' width to the unpacker, which a first fill does not wait for.
  MATH((cfg_reg_rmw_tensix<ALU_ACC_CTRL_Fp32_enabled_RMW>(DST_ACCUM_MODE)));
  MATH((cfg_reg_rmw_tensix<ALU_ACC_CTRL_SFPU_Fp32_enabled_RMW>(DST_ACCUM_MODE)));
#else
  compute_kernel_hw_startup(srca, srcb, out);
#endif
  tl_reconfig_data_format(srca, srcb); // sets the tile sizes, by which products step
}

TL_SHARED void tl_pack_tile(uint32_t dst, uint32_t cb, uint32_t tile) {
  pack_tile<true>(dst, cb, tile);
}

// Only the unpacker knows where a queue's front is, so it tells the other two processors.
TL_SHARED uint32_t tl_front_word(uint32_t cb) {
  uint32_t word = 0;
#ifdef TRISC_UNPACK
  invalidate_l1_cache();
  word = *(volatile uint32_t *)(get_local_cb_interface(cb).fifo_rd_ptr << 4);
  mailbox_write(ThreadId::MathThreadId, word);
  mailbox_write(ThreadId::PackThreadId, word);
#else
  word = mailbox_read(ThreadId::UnpackThreadId);
#endif
  return word;
}

#define TL_SHARE(name, parameters, ...)                                                            \
  TL_SHARED void tl_shared_##name parameters {                                                     \
    name(__VA_ARGS__);                                                                             \
  }
TL_SHARE(cb_reserve_back, (uint32_t cb, uint32_t tiles), cb, tiles)
TL_SHARE(cb_push_back, (uint32_t cb, uint32_t tiles), cb, tiles)
TL_SHARE(cb_wait_front, (uint32_t cb, uint32_t tiles), cb, tiles)
TL_SHARE(cb_pop_front, (uint32_t cb, uint32_t tiles), cb, tiles)
TL_SHARE(pack_reconfig_data_format, (uint32_t out), out)
TL_SHARE(copy_tile_init, (uint32_t cb), cb)
TL_SHARE(copy_tile, (uint32_t cb, uint32_t tile, uint32_t dst), cb, tile, dst)
#define cb_reserve_back tl_shared_cb_reserve_back
#define cb_push_back tl_shared_cb_push_back
#define cb_wait_front tl_shared_cb_wait_front
#define cb_pop_front tl_shared_cb_pop_front
#define pack_reconfig_data_format tl_shared_pack_reconfig_data_format
#define copy_tile_init tl_shared_copy_tile_init
#define copy_tile tl_shared_copy_tile

// Metalium's own broadcast of a row writes 16-bit values into wide registers, so a row is copied
// and then repeated by the vector unit.
template <BroadcastType part> TL_SHARED void tl_unary_bcast_init_of(uint32_t cb) {
  if constexpr (part == BroadcastType::ROW) {
    copy_tile_init(cb);
  } else {
    UNPACK((llk_unpack_A_init<part, false, EltwiseBinaryReuseDestType::NONE>(false, false, cb)));
#if TL_METALIUM_0_59
    MATH((llk_math_eltwise_unary_datacopy_init<B2D, DST_ACCUM_MODE, part>(false, false, cb)));
#else
    MATH((llk_math_eltwise_unary_datacopy_init<DataCopyType::B2D, DST_ACCUM_MODE, part>(cb)));
#endif
  }
}

template <BroadcastType part>
TL_SHARED void tl_unary_bcast_of(uint32_t cb, uint32_t tile, uint32_t dst) {
  if constexpr (part == BroadcastType::ROW) {
    copy_tile(cb, tile, dst);
    tl_vector_repeat_row(dst);
  } else {
    unary_bcast<part>(cb, tile, dst);
  }
}

#define tl_unary_bcast_init(PART, cb) tl_unary_bcast_init_of<TL_BCAST_##PART>(cb)
#define tl_unary_bcast(PART, ...) tl_unary_bcast_of<TL_BCAST_##PART>(__VA_ARGS__)

// Metalium has a short init for only some of the nine pairs.
template <EltwiseBinaryType op, BroadcastType part>
TL_SHARED void tl_bcast_init_of(uint32_t a, uint32_t b) {
#if TL_METALIUM_0_59
  MATH((llk_math_eltwise_binary_init_with_operands<op, part, MATH_FIDELITY>(a, b)));
#else
  MATH((llk_math_eltwise_binary_init<op, part, MATH_FIDELITY>(a, b)));
#endif
  UNPACK((llk_unpack_AB_init<part>(a, b)));
}

template <EltwiseBinaryType op, BroadcastType part>
TL_SHARED void tl_tiles_bcast_of(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile,
                                 uint32_t dst) {
#if TL_METALIUM_0_59 && defined(ARCH_WORMHOLE) && defined(TRISC_MATH)
  // Metalium's own call clears the register's upper half here, instead of adding to it.
  if constexpr (op == EltwiseBinaryType::ELWMUL && part == BroadcastType::COL && MATH_FIDELITY) {
    math::set_dst_write_addr<DstTileLayout::Default, DstTileShape::Tile32x32>(dst);
    for (uint32_t face = 0; face < 4; face++) {
      ckernel_template::run(instrn_buffer);
      if (face % 2) // a row of faces is done with its part of the column
        TTI_SETRWC(p_setrwc::CLR_B, 0, 0, 0, 0, 0);
    }
    math::clear_dst_reg_addr();
    return;
  }
#endif
  any_tiles_bcast<op, part>(a, b, a_tile, b_tile, dst);
}

TL_SHARED void tl_tilize_block(uint32_t cb, uint32_t tiles, uint32_t out) {
  tilize_block(cb, tiles, out);
}

#define tl_bcast_init(OP, PART, a, b) tl_bcast_init_of<TL_ELTWISE_##OP, TL_BCAST_##PART>(a, b)
#define tl_tiles_bcast(OP, PART, ...)                                                              \
  tl_tiles_bcast_of<TL_ELTWISE_##OP, TL_BCAST_##PART>(__VA_ARGS__)
#define tl_reduce_tile(OP, PART, cb, ones, tile, dst)                                              \
  reduce_tile<TL_POOL_##OP, TL_REDUCE_##PART>(cb, ones, tile, 0, dst)
#define tl_tilize_uninit tilize_uninit

#if TL_METALIUM_0_59
#define tl_matmul_init mm_block_init_short
#define tl_transpose_init transpose_wh_init_short
#define tl_transpose_tile transpose_wh_tile
#define tl_reduce_init(OP, PART, ...)                                                              \
  reduce_init_delta<false, TL_POOL_##OP, TL_REDUCE_##PART>(__VA_ARGS__)
#define tl_reduce_uninit(PART, out) reduce_revert_delta<TL_REDUCE_##PART>(out)
#define tl_tilize_init tilize_init_short
#define tl_untilize_init(cb, tiles, out) untilize_init_short(cb)
#define tl_untilize_block untilize_block
#define tl_untilize_uninit(cb, out) untilize_uninit(cb)
#else
#define tl_matmul_init matmul_block_init
#define tl_transpose_init transpose_init
#define tl_transpose_tile transpose_tile
#define tl_reduce_init(OP, PART, ...) reduce_init<TL_POOL_##OP, TL_REDUCE_##PART>(__VA_ARGS__)
#define tl_reduce_uninit(PART, out) reduce_uninit()
#define tl_tilize_init tilize_init
#define tl_untilize_init(cb, tiles, out) pack_untilize_dest_init<1, tiles>(out), copy_tile_init(cb)
#define tl_untilize_block(cb, tiles, out) tl_untilize_row<tiles>(cb, out)
#define tl_untilize_uninit(cb, out) pack_untilize_uninit(out)

template <uint32_t tiles> ALWI void tl_untilize_row(uint32_t cb, uint32_t out) {
  for (uint32_t tile = 0; tile < tiles; tile++) {
    tile_regs_acquire();
    copy_tile(cb, tile, 0);
    tile_regs_commit();
    tile_regs_wait();
    pack_untilize_dest<1, tiles>(out, 1, tile);
    tile_regs_release();
  }
}
#endif

#endif // compute
#endif // Metalium
#endif
