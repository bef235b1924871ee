// Number types of programs and tensors, and the block formats that only storage has.
#ifndef TL_SUPPORT_DTYPE_H
#define TL_SUPPORT_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  TL_I1,
  TL_I8,
  TL_I16,
  TL_I32,
  TL_I64,
  TL_FP8_E4M3,
  TL_FP8_E5M2,
  TL_FP16,
  TL_BF16,
  TL_FP32,
  TL_FP64,
  TL_BFP8, // 16 elements share an exponent byte
  TL_BFP4,
  TL_DTYPE_COUNT
} tl_dtype;

const char *tl_dtype_name(tl_dtype type);
// Takes the usual spellings (fp16, f16, float16) in any case.
bool tl_dtype_parse(const char *name, tl_dtype *type);
// The bytes that `count` elements take; an i1 takes one.
int64_t tl_dtype_bytes(tl_dtype type, int64_t count);

static inline bool tl_dtype_is_float(tl_dtype type) {
  return type >= TL_FP8_E4M3;
}
static inline bool tl_dtype_is_block(tl_dtype type) {
  return type >= TL_BFP8;
}

#endif
