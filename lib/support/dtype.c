#include "support/dtype.h"

#include "support/integer.h"
#include "support/text.h"

enum { SPELLINGS = 4, BLOCK_ELEMENTS = 16 };

static const struct {
  const char *names[SPELLINGS];
  int bits;
} types[TL_DTYPE_COUNT] = {
    [TL_I1] = {{"i1", "int1", "bool", "u1"}, 8},
    [TL_I8] = {{"i8", "int8", "si8", "s8"}, 8},
    [TL_I16] = {{"i16", "int16", "si16", "s16"}, 16},
    [TL_I32] = {{"i32", "int32", "si32", "s32"}, 32},
    [TL_I64] = {{"i64", "int64", "si64", "s64"}, 64},
    [TL_FP8_E4M3] = {{"fp8e4m3", "fp8e4nv", "f8E4M3FN", "float8_e4m3fn"}, 8},
    [TL_FP8_E5M2] = {{"fp8e5m2", "fp8e5", "f8E5M2", "float8_e5m2"}, 8},
    [TL_FP16] = {{"fp16", "f16", "float16", "half"}, 16},
    [TL_BF16] = {{"bf16", "bfloat16", "bfloat", "float16_b"}, 16},
    [TL_FP32] = {{"fp32", "f32", "float32", "single"}, 32},
    [TL_FP64] = {{"fp64", "f64", "float64", "double"}, 64},
    [TL_BFP8] = {{"bfp8", "bfp8_b", "bfloat8_b", "bfloat8"}, 8},
    [TL_BFP4] = {{"bfp4", "bfp4_b", "bfloat4_b", "bfloat4"}, 4},
};

const char *tl_dtype_name(tl_dtype type) {
  return types[type].names[0];
}

bool tl_dtype_parse(const char *name, tl_dtype *type) {
  for (int i = 0; i < TL_DTYPE_COUNT; i++)
    if (tl_find_name(types[i].names, SPELLINGS, name) >= 0) {
      *type = i;
      return true;
    }
  return false;
}

int64_t tl_dtype_bytes(tl_dtype type, int64_t count) {
  int64_t exponents = tl_dtype_is_block(type) ? tl_ceil_divide(count, BLOCK_ELEMENTS) : 0;
  return tl_ceil_divide(tl_multiply(count, types[type].bits), 8) + exponents;
}
