// What the reference's generated code calls: checked addresses, errors, memory and matrix products.
#ifndef TL_REFERENCE_RUNTIME_H
#define TL_REFERENCE_RUNTIME_H

#include "support/launch.h"

#include <setjmp.h>

typedef struct {
  tl_job *job;
  tl_arena *arena; // for this run only
  const tl_launch *launch;
  tl_contents *contents;
  int64_t program[3];
  int64_t unbounded_steps; // of this program
  int64_t allocated_bytes;
  jmp_buf escape; // where an error ends the run
} tl_ref_runtime;

// An operation of the source, as its errors and its memory know it.
typedef struct {
  tl_ref_runtime *runtime;
  tl_location location;
  const char *message; // each # stands for a number
  bool reuses_buffer;
  void *buffer;
  int64_t buffer_bytes;
} tl_ref_site;

// A Triton pointer is an integer that holds a storage's number above a byte offset, so one that
// strays still tells where it came from. Storage -1 is the null pointer's.
int64_t tl_ref_pointer(int storage, int64_t offset_bytes);
void *tl_ref_address(tl_ref_site *site, int64_t pointer, int64_t size_bytes);

_Noreturn void tl_ref_fail(tl_ref_site *site, int64_t first, int64_t second);
// Counts one step of a loop that has no trip count.
void tl_ref_step(tl_ref_site *site);

// Zeroed memory, or NULL past the run's limit.
void *tl_ref_try_allocate(tl_ref_runtime *runtime, int64_t size_bytes);
// `count` is a real so that a product of extents cannot wrap.
void *tl_ref_allocate(tl_ref_site *site, double count, int64_t element_bytes);

uint64_t tl_ref_round_toward_zero(int64_t type, double value);

typedef struct {
  tl_dtype type;
  const void *data;
  bool is_packed_fp4;    // two to a byte, along the summed dimension
  const uint8_t *scales; // NULL, or exponents for groups along the summed dimension
  int64_t scale_groups;
  double *widened;
} tl_ref_factor;

// result = a * b + addend, for each batch. Floats are summed in double precision.
typedef struct {
  int64_t batches, rows, columns, depth;
  tl_ref_factor a, b;
  tl_dtype type;
  const void *addend;
  void *result;
  double *sums; // one row
} tl_ref_product;

void tl_ref_multiply(const tl_ref_product *product);

#endif
