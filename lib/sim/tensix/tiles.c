#include "sim/tensix/tiles.h"

#include "support/number.h"

// Everything here is inlined into one function for each instruction set.
#define INLINE static inline __attribute__((always_inline))

enum { GROUP = TL_FACE_SIDE, BF16_BITS = 7, TF32_BITS = 10, MOST_ROWS_AT_ONCE = 8 };
enum { CACHE_LINE_BYTES = 64 };
#define SIGN 0x80000000U
#define EXPONENT 0x7f800000U
#define QUIET_NAN 0x7fc00000U

typedef float floats __attribute__((vector_size(GROUP * sizeof(float)), may_alias));
typedef uint32_t words __attribute__((vector_size(GROUP * sizeof(uint32_t)), may_alias));

INLINE uint32_t leading_bits(int mantissa_bits) {
  return ~0U << (23 - mantissa_bits);
}

INLINE uint32_t half_place(int mantissa_bits) {
  return 1U << (22 - mantissa_bits);
}

bool tl_tile_format_is_known(tl_dtype format) {
  return format == TL_BF16 || format == TL_FP16 || format == TL_FP32 || tl_dtype_is_block(format);
}

void tl_round_tile(tl_tile *tile, int mantissa_bits) {
  for (int i = 0; i < TL_TILE_ELEMENTS; i++)
    tile->flat[i] = tl_float_of_bits((tl_float_bits(tile->flat[i]) + half_place(mantissa_bits)) &
                                     leading_bits(mantissa_bits));
}

//===--- The unpacker ---===//

INLINE uint32_t decode_block(uint32_t code, uint32_t exponent) {
  float magnitude = (float)(int32_t)(code & 0x7f) * 0x1p-6F * tl_float_of_bits(exponent << 23);
  return code & 0x7f ? tl_float_bits(magnitude) | (code & 0x80) << 24 : 0;
}

INLINE uint32_t decode(const uint8_t *bytes, tl_dtype format, int group, int i) {
  const uint8_t *codes = bytes + TL_TILE_GROUPS;
  int at = group * GROUP + i;
  uint16_t half;
  uint32_t word;
  switch (format) {
  case TL_BFP8: return decode_block(codes[at], bytes[group]);
  case TL_BFP4:
    return decode_block((i % 2 ? codes[at / 2] : codes[at / 2] << 4) & 0xf0, bytes[group]);
  case TL_FP32: memcpy(&word, bytes + at * sizeof word, sizeof word); return word;
  default:
    memcpy(&half, bytes + at * sizeof half, sizeof half);
    return format == TL_BF16 ? (uint32_t)half << 16 : tl_float_bits(tl_fp16_to_float(half));
  }
}

// Each core's memory has left the host's caches by the time that its turn comes again.
INLINE void prefetch(const uint8_t *bytes, tl_dtype format) {
  int size = TL_TILE_ELEMENTS * (format == TL_FP32 ? 4 : tl_dtype_is_block(format) ? 1 : 2);
#pragma GCC unroll 64
  for (int at = 0; at < size; at += CACHE_LINE_BYTES)
    __builtin_prefetch(bytes + at);
}

INLINE void unpack_as(const uint8_t *restrict bytes, tl_dtype format, uint32_t kept,
                      tl_tile *restrict tile) {
  prefetch(bytes, format);
#pragma GCC unroll 16
  for (int group = 0; group < TL_TILE_GROUPS; group++) {
    float *to = &tile->at[tl_group_row(group)][tl_group_column(group)];
    for (int i = 0; i < GROUP; i++) {
      uint32_t word = decode(bytes, format, group, i);
      uint32_t number = word & EXPONENT ? word & kept : 0;
      to[i] = tl_float_of_bits((word & ~SIGN) > EXPONENT ? QUIET_NAN : number);
    }
  }
}

INLINE void unpack(const uint8_t *bytes, tl_dtype format, int mantissa_bits, tl_tile *tile) {
  uint32_t kept = leading_bits(mantissa_bits);
  switch (format) {
  case TL_BF16: unpack_as(bytes, TL_BF16, kept, tile); break;
  case TL_FP16: unpack_as(bytes, TL_FP16, kept, tile); break;
  case TL_FP32: unpack_as(bytes, TL_FP32, kept, tile); break;
  case TL_BFP8: unpack_as(bytes, TL_BFP8, kept, tile); break;
  default: unpack_as(bytes, TL_BFP4, kept, tile);
  }
}

//===--- The packer ---===//

// It rounds ties away from zero; a sum with what is in memory is then rounded to even.
INLINE void pack_element(float value, tl_dtype format, bool accumulate, uint8_t *bytes, int at) {
  if (format == TL_BF16)
    value =
        tl_float_of_bits((tl_float_bits(value) + half_place(BF16_BITS)) & leading_bits(BF16_BITS));
  if (accumulate)
    value += tl_float_of_bits(decode(bytes, format, 0, at));
  uint16_t half = format == TL_BF16 ? tl_float_to_bf16(value) : tl_float_to_fp16(value);
  if (format == TL_FP32)
    memcpy(bytes + at * sizeof value, &value, sizeof value);
  else
    memcpy(bytes + at * sizeof half, &half, sizeof half);
}

INLINE void pack_as(const tl_tile *restrict tile, tl_dtype format, bool accumulate,
                    uint8_t *restrict bytes) {
  prefetch(bytes, format);
  for (int group = 0; group < TL_TILE_GROUPS; group++) {
    const float *from = &tile->at[tl_group_row(group)][tl_group_column(group)];
    for (int i = 0; i < GROUP; i++)
      pack_element(from[i], format, accumulate, bytes, group * GROUP + i);
  }
}

// Rounds twice, to 7 significant bits and then to the shared exponent. bfp4 truncates that.
static void pack_group(const float *values, tl_dtype format, uint8_t *exponent, uint8_t *codes) {
  uint32_t rounded[GROUP], shared = 0;
  for (int i = 0; i < GROUP; i++) {
    rounded[i] =
        (tl_float_bits(values[i]) + half_place(BF16_BITS - 1)) & leading_bits(BF16_BITS - 1);
    shared = (rounded[i] & EXPONENT) > shared ? rounded[i] & EXPONENT : shared;
  }
  *exponent = (uint8_t)(shared >> 23);
  for (int i = 0; i < GROUP; i++) {
    uint32_t shift = (shared - (rounded[i] & EXPONENT)) >> 23, code = 0;
    if (rounded[i] & EXPONENT && shift < 8)
      code = (((rounded[i] >> 16 & 0x7f) | 0x80) + (1U << shift)) >> (shift + 1);
    code &= format == TL_BFP8 ? 0x7f : 0x70;
    code |= code && rounded[i] & SIGN ? 0x80 : 0;
    if (format == TL_BFP8)
      codes[i] = (uint8_t)code;
    else
      codes[i / 2] = (uint8_t)(i % 2 ? codes[i / 2] | code : code >> 4);
  }
}

INLINE void pack(const tl_tile *tile, tl_dtype format, bool accumulate, uint8_t *bytes) {
  int group_bytes = format == TL_BFP8 ? GROUP : GROUP / 2;
  switch (format) {
  case TL_BF16: pack_as(tile, TL_BF16, accumulate, bytes); break;
  case TL_FP16: pack_as(tile, TL_FP16, accumulate, bytes); break;
  case TL_FP32: pack_as(tile, TL_FP32, accumulate, bytes); break;
  default:
    for (int group = 0; group < TL_TILE_GROUPS; group++)
      pack_group(&tile->at[tl_group_row(group)][tl_group_column(group)], format, &bytes[group],
                 bytes + TL_TILE_GROUPS + group * group_bytes);
  }
}

//===--- The multiplier ---===//

INLINE void split(tl_tile *restrict high, int mantissa_bits, tl_tile *restrict low) {
  for (int i = 0; i < TL_TILE_ELEMENTS; i++) {
    uint32_t word = tl_float_bits(high->flat[i]);
    float leading = tl_float_of_bits(word & leading_bits(mantissa_bits));
    low->flat[i] = (word & EXPONENT) == EXPONENT ? 0 : high->flat[i] - leading;
    high->flat[i] = leading;
  }
}

// The chip adds 16 products at a time, each aligned to 11 bits of the largest. Rounding their
// total to 11 bits errs by about as much, and costs a small part of what aligning each would.
// A 16-bit sum is formed with 11 bits too, and then rounded again, both times away from zero.
INLINE void add_products(const floats *products, bool wide, floats *sum) {
  words total = (words)*products;
  total = (total + half_place(TF32_BITS) - 1 + (total >> (23 - TF32_BITS) & 1)) &
          leading_bits(TF32_BITS);
  *sum += (floats)total;
  if (!wide)
    *sum = (floats)(((words)*sum + half_place(TF32_BITS) + half_place(BF16_BITS)) &
                    leading_bits(BF16_BITS));
}

// Products of the operands' few bits are exact, so fusing them with the sum changes nothing.
INLINE void multiply(const tl_tile *restrict a, const tl_tile *restrict b, bool wide,
                     tl_tile *restrict sum, int rows_at_once) {
  for (int row = 0; row < TL_TILE_SIDE; row += rows_at_once)
    for (int depth = 0; depth < TL_TILE_SIDE; depth += GROUP) {
      floats products[MOST_ROWS_AT_ONCE][2] = {0};
#pragma GCC unroll 2
      for (int k = depth; k < depth + GROUP; k++)
#pragma GCC unroll 8
        for (int r = 0; r < rows_at_once; r++) {
          products[r][0] += a->at[row + r][k] * *(const floats *)&b->at[k][0];
          products[r][1] += a->at[row + r][k] * *(const floats *)&b->at[k][GROUP];
        }
#pragma GCC unroll 8
      for (int r = 0; r < rows_at_once; r++) {
        add_products(&products[r][0], wide, (floats *)&sum->at[row + r][0]);
        add_products(&products[r][1], wide, (floats *)&sum->at[row + r][GROUP]);
      }
    }
}

//===--- Instruction sets. Each works on as many rows at once as its registers hold ---===//

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is an attribute.
#define DEFINE_ARITHMETIC(name, target, rows_at_once)                                              \
  target static void name##_unpack(const uint8_t *bytes, tl_dtype format, int bits, tl_tile *to) { \
    unpack(bytes, format, bits, to);                                                               \
  }                                                                                                \
  target static void name##_pack(const tl_tile *from, tl_dtype format, bool add, uint8_t *bytes) { \
    pack(from, format, add, bytes);                                                                \
  }                                                                                                \
  target static void name##_split(tl_tile *high, int bits, tl_tile *low) {                         \
    split(high, bits, low);                                                                        \
  }                                                                                                \
  target static void name##_multiply(const tl_tile *a, const tl_tile *b, bool wide, tl_tile *to) { \
    multiply(a, b, wide, to, rows_at_once);                                                        \
  }                                                                                                \
  static const tl_tile_arithmetic name = {#name, name##_unpack, name##_pack, name##_split,         \
                                          name##_multiply};
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ARITHMETIC(portable, , 1)
#ifdef __x86_64__
DEFINE_ARITHMETIC(avx2, __attribute__((target("avx2,fma"))), 2)
DEFINE_ARITHMETIC(avx512, __attribute__((target("avx512f,avx512bw"))), MOST_ROWS_AT_ONCE)
#endif

int tl_list_tile_arithmetic(const tl_tile_arithmetic *list[TL_TILE_ARITHMETIC_LIMIT]) {
  int count = 0;
  list[count++] = &portable;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    list[count++] = &avx2;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw"))
    list[count++] = &avx512;
#endif
  return count;
}

const tl_tile_arithmetic *tl_fastest_tile_arithmetic(void) {
  const tl_tile_arithmetic *list[TL_TILE_ARITHMETIC_LIMIT];
  return list[tl_list_tile_arithmetic(list) - 1];
}
