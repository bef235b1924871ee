// The `tl_vector_` functions of tileloom_kernel.h, in sfpi, the language of Tenstorrent's vector
// unit. Only Metalium compiles this file.
//
// Metalium's own functions differ between releases, and 0.59 lacks some and has others only as
// approximations. These are tested to a relative error of 1e-5, or of 8e-3 in a kernel that is
// compiled as approximate. Subnormal numbers count as zero.
#ifndef TILELOOM_VECTOR_H
#define TILELOOM_VECTOR_H

#ifdef TRISC_MATH
#include "sfpi.h"

// Each function here works on 32 lanes. The unit has eight registers and cannot spill, and its
// comparisons subtract, so special values are told apart by their bits.
namespace tl_lanes {
using sfpi::vFloat;
using sfpi::vInt;

constexpr int INFINITE_BITS = 0x7f800000, NAN_BITS = 0x7fc00000;
// Adding this rounds to an integer, and leaves that integer in the low bits.
constexpr float ROUNDER = 0x1.8p23f;
constexpr int ROUNDER_BITS = 0x4b400000;
constexpr float LN2 = 0.693147181f, LOG2_E = 1.44269504f, INVERSE_PI = 0.318309886f;

// clang-format off
sfpi_inline vInt bits(vFloat x) { return sfpi::reinterpret<vInt>(x); }
sfpi_inline vFloat of_bits(vInt x) { return sfpi::reinterpret<vFloat>(x); }
sfpi_inline vFloat f_abs(vFloat x) { return sfpi::setsgn(x, 0); }
sfpi_inline vFloat f_neg(vFloat x) { return of_bits(bits(x) ^ vInt(INT32_MIN)); }
sfpi_inline vInt magnitude(vFloat x) { return bits(f_abs(x)); }
sfpi_inline vInt exponent(vFloat x) { return sfpi::exexp_nodebias(x); }
sfpi_inline vFloat f_fill(vFloat old, vFloat x) { return x; }
sfpi_inline vFloat f_add(vFloat a, vFloat b) { return a + b; }
sfpi_inline vFloat f_sub(vFloat a, vFloat b) { return a - b; }
sfpi_inline vFloat f_mul(vFloat a, vFloat b) { return a * b; }
sfpi_inline vFloat f_min(vFloat a, vFloat b) { sfpi::vec_min_max(a, b); return a; }
sfpi_inline vFloat f_max(vFloat a, vFloat b) { sfpi::vec_min_max(a, b); return b; }

// `value`, but `otherwise` in the lanes where the condition holds.
#define TL_UNLESS(value, condition, otherwise)                                                     \
  ({ vFloat chosen = value; v_if (condition) { chosen = otherwise; } v_endif; chosen; })

sfpi_inline vFloat keep_nan(vFloat y, vFloat x) { return TL_UNLESS(y, magnitude(x) > INFINITE_BITS, x); }

// The coefficients start at the constant term.
sfpi_inline vFloat polynomial(vFloat x, float last) { return last; }
template <typename... Rest> sfpi_inline vFloat polynomial(vFloat x, float first, Rest... rest) {
  vFloat higher = polynomial(x, rest...);
  return higher * x + first;
}

// y * 2^power, for a positive y.
sfpi_inline vFloat scaled(vFloat y, vInt power) {
  power += exponent(y);
  y = sfpi::setexp(y, power);
  y = TL_UNLESS(y, power < 1, 0.0f);
  return TL_UNLESS(y, power >= 255, of_bits(INFINITE_BITS));
}

//===--- Truth ---===//

sfpi_inline vFloat f_not(vFloat x) { return TL_UNLESS(0.0f, exponent(x) == 0, 1.0f); }
sfpi_inline vFloat f_and(vFloat a, vFloat b) { return a * b; }
sfpi_inline vFloat f_or(vFloat a, vFloat b) { return f_max(a, b); }
sfpi_inline vFloat f_xor(vFloat a, vFloat b) { return f_abs(a - b); }

sfpi_inline vFloat f_eq(vFloat a, vFloat b) {
  return TL_UNLESS(f_not(a - b), bits(a) == bits(b) && magnitude(a) == INFINITE_BITS, 1.0f);
}

sfpi_inline vFloat f_lt(vFloat a, vFloat b) {
  vFloat gap = a - b;
  return TL_UNLESS(0.0f, bits(gap) < 0 && exponent(gap) != 0 && magnitude(gap) <= INFINITE_BITS, 1.0f);
}

sfpi_inline vFloat f_ne(vFloat a, vFloat b) { return f_not(f_eq(a, b)); }
sfpi_inline vFloat f_le(vFloat a, vFloat b) { vFloat less = f_lt(a, b); return less + f_eq(a, b); }
sfpi_inline vFloat f_select(vFloat c, vFloat a, vFloat b) { return TL_UNLESS(a, exponent(c) == 0, b); }

//===--- Rounding ---===//

sfpi_inline vFloat f_floor(vFloat x) {
  vFloat shifted = f_abs(x) + 0x1p23f;
  vFloat nearest = sfpi::setsgn(shifted - 0x1p23f, x);
  vFloat below = TL_UNLESS(nearest, bits(x - nearest) < 0, nearest - 1.0f);
  return TL_UNLESS(below, exponent(x) >= 127 + 23, x);
}

sfpi_inline vFloat f_round_for_products(vFloat x) {
  return of_bits((bits(x) + vInt(1 << 13)) & vInt(-(1 << 14)));
}

sfpi_inline vFloat f_ceil(vFloat x) { return f_neg(f_floor(f_neg(x))); }

//===--- Division and roots, by Newton's method ---===//

sfpi_inline vFloat f_recip(vFloat x) {
  vFloat minus_m = sfpi::setsgn(sfpi::setexp(x, 126), 1); // m is in [1/2, 1)
  vFloat y = polynomial(minus_m, 48.0f / 17, 32.0f / 17); // within 1/17
#pragma GCC unroll 3
  for (int step = 0; step < (APPROX ? 1 : 3); step++)
    y = y * (minus_m * y + sfpi::vConst1) + y;
  y = scaled(y, vInt(126) - exponent(x));
  y = TL_UNLESS(y, exponent(x) == 0, of_bits(INFINITE_BITS));
  return keep_nan(sfpi::setsgn(y, x), x);
}

// The correction makes exact quotients exact.
sfpi_inline vFloat f_div(vFloat a, vFloat b) {
  vFloat inverse = f_recip(b), quotient = a * inverse;
  if constexpr (APPROX)
    return quotient;
  vFloat correction = (a - quotient * b) * inverse;
  return TL_UNLESS(quotient, exponent(correction) != 255, quotient + correction);
}

sfpi_inline vFloat finite_rsqrt(vFloat x) {
  vInt halved = sfpi::reinterpret<vInt>(sfpi::reinterpret<sfpi::vUInt>(x) >> 1);
  vFloat y = of_bits(vInt(0x5f375a86) - halved); // halving the exponent is within 3.5%
#pragma GCC unroll 3
  for (int step = 0; step < (APPROX ? 1 : 3); step++) {
    vFloat excess = (x * y) * y - 1.0f;
    y = (y * -0.5f) * excess + y;
  }
  return y;
}

// `y`, but for x that is negative, zero, infinite or NaN.
sfpi_inline vFloat on_positives(vFloat y, vFloat x, int at_zero, int at_infinity) {
  y = TL_UNLESS(y, exponent(x) == 255, of_bits(at_infinity));
  y = TL_UNLESS(y, bits(x) < 0, of_bits(NAN_BITS));
  return keep_nan(TL_UNLESS(y, exponent(x) == 0, of_bits(at_zero)), x);
}

sfpi_inline vFloat f_rsqrt(vFloat x) { return on_positives(finite_rsqrt(x), x, INFINITE_BITS, 0); }

sfpi_inline vFloat f_sqrt(vFloat x) {
  vFloat y = finite_rsqrt(x), root = x * y;
  vFloat residue = x - root * root;
  return on_positives((y * 0.5f) * residue + root, x, 0, INFINITE_BITS);
}

//===--- Exponentials and logarithms. The polynomials are minimax fits of the relative error ---===//

// e^r * 2^k, for |r| <= ln(2) / 2 and `rounded` = k + ROUNDER.
sfpi_inline vFloat reduced_exp(vFloat r, vFloat rounded) {
  vFloat y = polynomial(r, 1.0f, 0.999999702f, 0.499991506f, 0.166676357f, 0.0418979302f, 0.00829031412f);
  return scaled(y, bits(rounded) - vInt(ROUNDER_BITS));
}

sfpi_inline vFloat clamped(vFloat x, float limit) { return sfpi::setsgn(f_min(f_abs(x), limit), x); }

// 2^(x * scale), to 4e-3. Between 256 and 512 a float's mantissa is a power's exponent and then
// its fraction, which a parabola bends. A NaN becomes zero or infinity.
sfpi_inline vFloat fast_exp2(vFloat x, vFloat scale) {
  vFloat fixed = f_min(f_max(x * scale + (256.0f + 127), 256.0f), 511.0f);
  vFloat linear = of_bits(bits(fixed) << 8), minus_m = sfpi::setexp(linear, 127);
  return sfpi::setexp(polynomial(minus_m, 22.0f / 32, 1.0f / 32, 11.0f / 32), exponent(linear));
}

sfpi_inline vFloat f_exp(vFloat x) {
  if constexpr (APPROX)
    return fast_exp2(x, LOG2_E);
  vFloat r = clamped(x, 128.0f), rounded = r * LOG2_E + ROUNDER, k = rounded - ROUNDER;
  r = k * -0.69140625f + r; // ln 2 in two parts, of which the first multiplies exactly
  r = k * -1.74093056e-3f + r;
  return keep_nan(reduced_exp(r, rounded), x);
}

sfpi_inline vFloat f_exp2(vFloat x) {
  if constexpr (APPROX)
    return fast_exp2(x, sfpi::vConst1);
  vFloat r = clamped(x, 256.0f), rounded = r + ROUNDER, k = rounded - ROUNDER;
  return keep_nan(reduced_exp((r - k) * LN2, rounded), x);
}

sfpi_inline vFloat f_exp2_scaled(vFloat x, vFloat scale) { return f_exp2(x * scale); }
sfpi_inline vFloat f_exp_scaled(vFloat x, vFloat scale) { return f_exp(x * scale); }

// With x = 2^k * (1 + f), and 1 + f between the square roots of 1/2 and of 2.
template <bool base_two> sfpi_inline vFloat logarithm(vFloat x) {
  vInt power = sfpi::exexp(x);
  vFloat f = sfpi::setexp(x, 127);
  v_if (f >= 1.41421356f) { f *= 0.5f; power += 1; } v_endif;
  f -= 1.0f;
  if constexpr (APPROX)
    f *= polynomial(f, 1.0f, -0.501838028f, 0.350791782f, -0.225117803f);
  else
    f *= polynomial(f, 1.0f, -0.500003219f, 0.333347142f, -0.249712288f, 0.199068829f,
                    -0.172432259f, 0.161805004f, -0.100823723f);
  vFloat k = of_bits(power + vInt(ROUNDER_BITS)) - ROUNDER;
  return on_positives(base_two ? f * LOG2_E + k : k * LN2 + f, x, INFINITE_BITS | INT32_MIN,
                      INFINITE_BITS);
}

sfpi_inline vFloat f_log(vFloat x) { return logarithm<false>(x); }
sfpi_inline vFloat f_log2(vFloat x) { return logarithm<true>(x); }

// A negative base needs a whole power, and keeps its sign if that is odd.
sfpi_inline vFloat f_pow(vFloat a, vFloat b) {
  vFloat y = f_exp2(f_log2(f_abs(a)) * b);
  vFloat shifted = f_abs(b) + 0x1p23f;
  y = TL_UNLESS(y, magnitude(a) == 0x3f800000, 1.0f);
  v_if (bits(a) < 0 && exponent(b) < 127 + 23) {
    y = sfpi::setsgn(y, bits(shifted) << 31);
    y = TL_UNLESS(y, bits(shifted - 0x1p23f) != magnitude(b), of_bits(NAN_BITS));
  } v_endif;
  return TL_UNLESS(y, exponent(b) == 0, 1.0f);
}

// Near zero both of these cancel, and take their Taylor series instead.
sfpi_inline vFloat f_tanh(vFloat x) {
  vFloat y = f_recip(f_exp(f_abs(x) * 2.0f) + 1.0f) * -2.0f + 1.0f;
  y = TL_UNLESS(y, exponent(x) < 127 - (APPROX ? 1 : 2),
                polynomial(x * x, 1.0f, -1.0f / 3, 2.0f / 15, -17.0f / 315) * x);
  return sfpi::setsgn(y, x);
}

// Abramowitz and Stegun, formula 7.1.26.
sfpi_inline vFloat f_erf(vFloat x) {
  vFloat t = f_recip(f_abs(x) * 0.3275911f + 1.0f);
  t *= polynomial(t, 0.254829592f, -0.284496736f, 1.421413741f, -1.453152027f, 1.061405429f);
  vFloat y = f_neg(t) * f_exp(f_neg(x * x)) + 1.0f;
  y = TL_UNLESS(y, exponent(x) < 127 - (APPROX ? 0 : 2),
                polynomial(x * x, 1.12837917f, -0.376126389f, 0.112837917f, -0.0268661706f,
                           0.00522397763f) * x);
  return sfpi::setsgn(y, x);
}

//===--- Sine and cosine, for |x| up to about 1e5 ---===//

// sin(x - turns * pi), negated if `rounded` - ROUNDER is odd.
sfpi_inline vFloat reduced_sin(vFloat x, vFloat turns, vFloat rounded) {
  vFloat r = turns * -3.140625f + x; // pi in three parts
  r = turns * -9.67502594e-4f + r;
  r = turns * -1.50995799e-7f + r;
  if constexpr (APPROX)
    r *= polynomial(r * r, 1.0f, -0.166129187f, 0.00765654491f);
  else
    r *= polynomial(r * r, 1.0f, -0.166666597f, 0.00833306648f, -0.000198096022f, 2.60578076e-06f);
  return of_bits(bits(r) ^ (bits(rounded) << 31));
}

sfpi_inline vFloat f_sin(vFloat x) {
  vFloat rounded = x * INVERSE_PI + ROUNDER;
  return reduced_sin(x, rounded - ROUNDER, rounded);
}

sfpi_inline vFloat f_cos(vFloat x) {
  vFloat rounded = (x * INVERSE_PI + 0.5f) + ROUNDER;
  return reduced_sin(x, (rounded - ROUNDER) - 0.5f, rounded);
}
// clang-format on

//===--- From lanes to tiles ---===//

// A tile is 32 vectors. Each is four rows of a face's even columns, or of its odd ones.
constexpr uint32_t VECTORS = 32, FACE_VECTORS = 8;

// Indices of `dst_reg` count from this register. They are all constants, because the compiler of
// 0.59 encodes any other wrongly for Blackhole.
inline void start(uint32_t dst) {
  negative_tile_init(); // the plainest of the unit's inits
#if TL_METALIUM_0_59
  _llk_math_eltwise_unary_sfpu_start_<DST_SYNC_MODE>(dst);
#else
  _llk_math_eltwise_sfpu_start_(dst);
#endif
}

inline void finish() {
#if TL_METALIUM_0_59
  _llk_math_eltwise_unary_sfpu_done_();
#else
  _llk_math_eltwise_sfpu_done_();
#endif
}

// The vectors that hold a part of a tile: so many runs, each of so many, `stride` apart.
struct walk {
  uint32_t runs, pitch, length, stride;
};
constexpr walk WALKS[] = {{1, VECTORS, VECTORS, 1},
                          {2, FACE_VECTORS, 2, 1},
                          {2, 2 * FACE_VECTORS, FACE_VECTORS / 2, 2},
                          {1, 1, 1, 1}};

template <int part> sfpi_inline void skip_to_next_run() {
  constexpr walk w = WALKS[part];
#pragma GCC unroll 4
  for (uint32_t passed = w.length * w.stride; passed < w.pitch; passed += 2)
    sfpi::dst_reg += 2;
}

// A function of its own, since the compiler of 0.59 encodes a scalar wrongly in nested loops.
template <auto function, int part, uint32_t first, uint32_t... others, typename... Scalars>
static __attribute__((noinline, noclone)) void apply_to_run(Scalars... scalars) {
  constexpr walk w = WALKS[part];
#pragma GCC unroll 0
  for (uint32_t i = 0; i < w.length; i++) {
    vFloat y = function(vFloat(sfpi::dst_reg[first * VECTORS]),
                        vFloat(sfpi::dst_reg[others * VECTORS])..., vFloat(scalars)...);
    if constexpr (!DST_ACCUM_MODE) // a store to a narrow register would truncate
      y = sfpi::reinterpret<vFloat>(sfpi::float_to_fp16b(y, 0));
    sfpi::dst_reg[first * VECTORS] = y;
    sfpi::dst_reg += w.stride;
  }
  skip_to_next_run<part>();
}

// Applies a function to the registers that lie `first` and `others` beyond `base`.
template <auto function, int part, uint32_t... registers, typename... Scalars>
static __attribute__((noinline, noclone)) void apply(uint32_t base, Scalars... scalars) {
  start(base);
  for (uint32_t run = 0; run < WALKS[part].runs; run++)
    apply_to_run<function, part, registers...>(scalars...);
  finish();
}

// A factor that is given at run time is often one. Its bits are compared, as floats are slow here.
template <int part> inline void multiply(uint32_t dst, float factor) {
  if (__builtin_bit_cast(uint32_t, factor) != 0x3f800000)
    apply<f_mul, part, 0>(dst, factor);
}

constexpr uint32_t lowest(uint32_t a, uint32_t b, uint32_t c = UINT32_MAX) {
  return a < b && a < c ? a : b < c ? b : c;
}

template <auto function, int part, uint32_t... registers> inline void combine() {
  constexpr uint32_t base = lowest(registers...);
  apply<function, part, (registers - base)...>(base);
}

// An instruction for each of two vectors: that at `row`, in the register `x` and the next two.
#define TL_FOR_VECTOR(first, at, ...)                                                              \
  {                                                                                                \
    [[maybe_unused]] constexpr uint32_t x = first, row = at;                                       \
    __VA_ARGS__;                                                                                   \
  }
#define TL_TWICE(...)                                                                              \
  do {                                                                                             \
    TL_FOR_VECTOR(0, 0, __VA_ARGS__) TL_FOR_VECTOR(3, SECOND, __VA_ARGS__)                         \
  } while (0)

// A fast exponential is most of the vector work of attention, so it is scheduled by hand: two
// vectors take turns, since a multiply-add's result comes a cycle late. Each takes 11.5 cycles,
// or 9.5 if it cannot overflow.
//
// Between 512 and 1024 a float's mantissa is a power's exponent k and then its fraction f. With
// m = 1 + f, 2^k * (m * m / 2 + 1) is 1.5 * 2^(k + f) to 4e-3; the bias takes out the 1.5.
template <bool falls, int part>
static __attribute__((noinline, noclone)) void fast_powers_of_run() {
  constexpr walk w = WALKS[part];
  constexpr uint32_t SCALE = 6, BIAS = 7, LOWEST = 12, HIGHEST = 13; // registers
  constexpr uint32_t IMMEDIATE = 1, TAKES_MIN = 1, TAKES_MAX = 9;    // modes
  constexpr uint32_t SECOND = 2 * w.stride, STAY = sfpi::SFPLOAD_ADDR_MODE_NOINC;
#pragma GCC unroll 0
  for (uint32_t i = 0; i < w.length; i += 2) {
    TL_TWICE(TTI_SFPLOAD(x, 0, STAY, row));
    TL_TWICE(TTI_SFPMAD(x, SCALE, BIAS, x, 0));
    TL_TWICE(TTI_SFPSWAP(0, LOWEST, x, TAKES_MAX));
    if constexpr (!falls)
      TL_TWICE(TTI_SFPSWAP(0, HIGHEST, x, TAKES_MIN));
    TL_TWICE(TTI_SFPSHFT(8, 0, x, IMMEDIATE));         // 2^k * m
    TL_TWICE(TTI_SFPSETEXP(126, x, x + 1, IMMEDIATE)); // m / 2
    TL_TWICE(TTI_SFPSETMAN(0, x, x + 2, IMMEDIATE));   // 2^k
    TL_TWICE(TTI_SFPMAD(x, x + 1, x + 2, x, 0));
    if constexpr (!DST_ACCUM_MODE)
      TL_TWICE(TTI_SFP_STOCH_RND(0, 0, 0, x, x, sfpi::SFPSTOCHRND_MOD1_FP32_TO_FP16B));
    TL_TWICE(TTI_SFPSTORE(x, 0, STAY, row));
    TTI_INCRWC(0, 2 * SECOND, 0, 0);
  }
  skip_to_next_run<part>();
}

// Replaces x by e^(x * scale) or 2^(x * scale). Zero gives 1 to within 2e-6.
template <bool base_two, bool falls, int part>
static __attribute__((noinline, noclone)) void fast_powers(uint32_t dst, float scale) {
  start(dst);
  sfpi::vConstFloatPrgm0 = 512.0f;
  sfpi::vConstFloatPrgm1 = 1022.0f;
  vFloat factor = vFloat(scale) * (base_two ? 2.0f : 2 * LOG2_E);
  vFloat bias = 2 * (256 + 127 - 2 + 1.41421356f);
  sfpi::l_reg[sfpi::LRegs::LReg6] = factor;
  sfpi::l_reg[sfpi::LRegs::LReg7] = bias;
  for (uint32_t run = 0; run < WALKS[part].runs; run++)
    fast_powers_of_run<falls, part>();
  finish();
}

template <bool base_two, bool falls, int part, typename... Scale>
inline void powers(uint32_t dst, Scale... scale) {
  if constexpr (APPROX)
    fast_powers<base_two, falls, part>(dst, (scale * ... * 1.0f));
  else if constexpr (sizeof...(scale))
    apply<base_two ? f_exp2_scaled : f_exp_scaled, part, 0>(dst, scale...);
  else
    apply<base_two ? f_exp2 : f_exp, part, 0>(dst);
}

// Transposing four copies of a vector leaves its first row in all four rows of the first.
static __attribute__((noinline, noclone)) void repeat_row(uint32_t dst) {
  start(dst);
#pragma GCC unroll 4
  for (uint32_t part = 0; part < 4; part++) {
    uint32_t first = part / 2 * FACE_VECTORS + part % 2;
    vFloat row = sfpi::dst_reg[first], second = row, third = row, fourth = row;
    sfpi::subvec_transp(row, second, third, fourth);
#pragma GCC unroll 4
    for (uint32_t below = 0; below < FACE_VECTORS; below += 2) {
      sfpi::dst_reg[first + below] = row;
      sfpi::dst_reg[first + below + 2 * FACE_VECTORS] = row;
    }
  }
  finish();
}

// Exact, for integers below 2^22. The unit multiplies only floats.
sfpi_inline vFloat to_float(vInt x) {
  return of_bits(x + vInt(ROUNDER_BITS)) - ROUNDER;
}

static __attribute__((noinline, noclone)) void
mask_some(uint32_t dst, int32_t position, int32_t down, int32_t across, float value) {
  start(dst);
  // A lane's id is twice its number: 16 times its row in the vector, plus its column.
  vInt id = sfpi::vConstTileId;
  vFloat column = to_float(id & vInt(15)), row = (to_float(id) - column) * 0.0625f;
  vFloat shifted = row * to_float(vInt(down)) + (column * to_float(vInt(across)) + ROUNDER);
  vInt lanes = bits(shifted) - vInt(ROUNDER_BITS);
  vFloat fill = value;
  if constexpr (!DST_ACCUM_MODE)
    fill = sfpi::reinterpret<vFloat>(sfpi::float_to_fp16b(fill, 0));
#pragma GCC unroll 0
  for (int32_t face = 0; face < 4; face++) {
    vInt at = lanes + vInt(position + face / 2 * 16 * down + face % 2 * 16 * across);
    vInt to_odd = across, to_even = 4 * down - across;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < FACE_VECTORS; i++) {
      // clang-format off
      v_if (at >= 0) { sfpi::dst_reg[0] = fill; } v_endif;
      // clang-format on
      at += i % 2 ? to_even : to_odd;
      sfpi::dst_reg++;
    }
  }
  finish();
}

// The tile's corners tell whether it is all kept, all filled or mixed.
inline void mask(uint32_t dst, int32_t position, int32_t down, int32_t across, float value) {
  int32_t rise = (down > 0 ? down : 0) + (across > 0 ? across : 0), fall = down + across - rise;
  if (position + 31 * fall >= 0)
    apply<f_fill, 0, 0>(dst, value);
  else if (position + 31 * rise >= 0)
    mask_some(dst, position, down, across, value);
}

} // namespace tl_lanes
#endif // The unpacker and the packer have nothing to do.

// An index of WALKS. `tl_vector_on` hides this one with its own.
constexpr int tl_part = 0, TL_WALK_TL_ROW = 1, TL_WALK_TL_COLUMN = 2, TL_WALK_TL_ELEMENT = 3;
#define tl_vector_on(PART, ...)                                                                    \
  do {                                                                                             \
    [[maybe_unused]] constexpr int tl_part = TL_WALK_##PART;                                       \
    __VA_ARGS__;                                                                                   \
  } while (0)

#define TL_APPLY(function, ...) MATH((tl_lanes::apply<tl_lanes::function, tl_part, 0>(__VA_ARGS__)))
#define TL_COMBINE(function, ...)                                                                  \
  MATH((tl_lanes::combine<tl_lanes::function, tl_part, __VA_ARGS__>()))

#define tl_vector_repeat_row(dst) MATH((tl_lanes::repeat_row(dst)))
#define tl_vector_mask(...) MATH((tl_lanes::mask(__VA_ARGS__)))
#define tl_vector_fill(dst, value) TL_APPLY(f_fill, dst, value)
#define tl_vector_not(dst) TL_APPLY(f_not, dst)
#define tl_vector_neg(dst) TL_APPLY(f_neg, dst)
#define tl_vector_abs(dst) TL_APPLY(f_abs, dst)
#define tl_vector_floor(dst) TL_APPLY(f_floor, dst)
#define tl_vector_round_for_products(dst) TL_APPLY(f_round_for_products, dst)
#define tl_vector_ceil(dst) TL_APPLY(f_ceil, dst)
#define tl_vector_recip(dst) TL_APPLY(f_recip, dst)
#define tl_vector_sqrt(dst) TL_APPLY(f_sqrt, dst)
#define tl_vector_rsqrt(dst) TL_APPLY(f_rsqrt, dst)
#define tl_vector_exp(...) MATH((tl_lanes::powers<false, false, tl_part>(__VA_ARGS__)))
#define tl_vector_exp2(...) MATH((tl_lanes::powers<true, false, tl_part>(__VA_ARGS__)))
#define tl_vector_exp_falling(...) MATH((tl_lanes::powers<false, true, tl_part>(__VA_ARGS__)))
#define tl_vector_exp2_falling(...) MATH((tl_lanes::powers<true, true, tl_part>(__VA_ARGS__)))
#define tl_vector_exp_scaled tl_vector_exp
#define tl_vector_exp2_scaled tl_vector_exp2
#define tl_vector_log(dst) TL_APPLY(f_log, dst)
#define tl_vector_log2(dst) TL_APPLY(f_log2, dst)
#define tl_vector_sin(dst) TL_APPLY(f_sin, dst)
#define tl_vector_cos(dst) TL_APPLY(f_cos, dst)
#define tl_vector_tanh(dst) TL_APPLY(f_tanh, dst)
#define tl_vector_erf(dst) TL_APPLY(f_erf, dst)
#define tl_vector_add_scalar(dst, value) TL_APPLY(f_add, dst, value)
#define tl_vector_sub_scalar(dst, value) TL_APPLY(f_sub, dst, value)
#define tl_vector_mul_scalar(dst, value) MATH((tl_lanes::multiply<tl_part>(dst, value)))
#define tl_vector_div_scalar(dst, value) TL_APPLY(f_div, dst, value)
#define tl_vector_add(dst, other) TL_COMBINE(f_add, dst, other)
#define tl_vector_sub(dst, other) TL_COMBINE(f_sub, dst, other)
#define tl_vector_mul(dst, other) TL_COMBINE(f_mul, dst, other)
#define tl_vector_div(dst, other) TL_COMBINE(f_div, dst, other)
#define tl_vector_min(dst, other) TL_COMBINE(f_min, dst, other)
#define tl_vector_max(dst, other) TL_COMBINE(f_max, dst, other)
#define tl_vector_pow(dst, other) TL_COMBINE(f_pow, dst, other)
#define tl_vector_and(dst, other) TL_COMBINE(f_and, dst, other)
#define tl_vector_or(dst, other) TL_COMBINE(f_or, dst, other)
#define tl_vector_xor(dst, other) TL_COMBINE(f_xor, dst, other)
#define tl_vector_eq(dst, other) TL_COMBINE(f_eq, dst, other)
#define tl_vector_ne(dst, other) TL_COMBINE(f_ne, dst, other)
#define tl_vector_lt(dst, other) TL_COMBINE(f_lt, dst, other)
#define tl_vector_le(dst, other) TL_COMBINE(f_le, dst, other)
#define tl_vector_select(dst, if_true, if_false) TL_COMBINE(f_select, dst, if_true, if_false)

#endif
