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
//   tl_tensor tl_dram(base, page_bytes)          a struct; pages are dealt to the banks in turn
//   tl_page_address(tensor, page, offset_bytes)  a noc address
//   noc_async_read(noc, address, bytes)          both congruent to the chip's read alignment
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
//   noc_semaphore_set_multicast(address, noc, count)
//   tl_l1_load(address, bytes)  tl_l1_store(address, value, bytes)    1, 2 or 4 aligned bytes
//   tl_l1_copy(to, from, bytes)                  any alignment, no overlap
//   tl_l1_fill(address, word, bytes)             any alignment; as if aligned words were stored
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
//   tl_reduce_init(OP, PART, cb, ones, out)     TL_ADD or TL_MAX              srca = cb, srcb = ones
//   tl_reduce_tile(OP, PART, cb, ones, tile, dst)   combines into dst's first PART, so TL_COLUMN
//   tl_reduce_uninit(PART, out)                     goes across columns; the rest packs as zero
//   tl_tilize_init(cb, tiles, out)                                            srca = cb
//   tl_tilize_block(cb, tiles, out)             one row of tiles, from cb's front to out's back;
//   tl_tilize_uninit(cb, out)                   takes the registers itself, so hold none
//   tl_untilize_init(cb, tiles, out)  tl_untilize_block(cb, tiles, out)  tl_untilize_uninit(cb, out)
//
// COMPUTE: the vector unit, between acquire and commit. These need no init and disturb none. They
// work in fp32 and round the result, which replaces the first register. Truth is 1.0 or 0.0.
//   tl_vector_fill(dst, float)
//   tl_vector_F(dst)                 not neg abs floor ceil recip sqrt rsqrt exp exp2 log log2 sin
//                                    cos tanh erf
//   tl_vector_F(dst, other)          add sub mul div min max pow and or xor eq ne lt le
//   tl_vector_F_scalar(dst, float)   add sub mul div
//   tl_vector_select(dst, if_true, if_false)
#ifndef TILELOOM_KERNEL_H
#define TILELOOM_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#ifndef __cplusplus
#include "tileloom_sim.h"
#endif

#endif
