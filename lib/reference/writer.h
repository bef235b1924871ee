// Writes the function that the JIT runs, as text in upstream dialects.
//
// Every value of the source has a slot in memory. A tensor's is a row-major array, and operations
// are loops over its elements; LLVM moves the other slots into registers. Floats narrower than 32
// bits are held as their bits, so no CPU needs instructions for them. Names of generated values
// are strings, and indices and addresses are i64. After an error, writing goes on harmlessly until
// the next operation.
#ifndef TL_REFERENCE_WRITER_H
#define TL_REFERENCE_WRITER_H

#include "ir/ir.h"
#include "reference/runtime.h"
#include "support/text.h"

// Triton sorts in tensors whose every extent is 2.
enum { TL_REF_MAX_RANK = 24 };

// A memref, block pointer or descriptor is a view: an array of these i64 fields.
enum {
  TL_VIEW_BASE, // a host address for a memref, else a Triton pointer
  TL_VIEW_LOW,  // the host addresses of a memref's allocation
  TL_VIEW_HIGH,
  TL_VIEW_OFFSET,
  TL_VIEW_PADS_NAN,
  TL_VIEW_SIZES,
  TL_VIEW_STRIDES = TL_VIEW_SIZES + TL_MAX_RANK,
  TL_VIEW_STARTS = TL_VIEW_STRIDES + TL_MAX_RANK,
  TL_VIEW_FIELDS = TL_VIEW_STARTS + TL_MAX_RANK
};

typedef struct {
  const char *address;
  void *data;    // a tensor's memory
  tl_dtype type; // of the elements, for a view too; a pointer is an i64
  bool is_view;
  int rank; // of a tensor, a memref, or the block of a block pointer or descriptor
  int64_t shape[TL_REF_MAX_RANK], count;
} tl_ref_slot;

typedef struct {
  tl_job *job;
  tl_arena *arena;
  tl_ref_runtime *runtime;
  tl_text prologue, body;
  int names, depth, operations;
  MlirOperation op; // the one being written
  void *slots;      // a search tree
  const char *widening_tables[TL_DTYPE_COUNT];
} tl_ref_writer;

typedef const char *tl_name;

tl_name tl_ref_value(tl_ref_writer *w, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tl_ref_line(tl_ref_writer *w, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Ends the writer, and gives the module with its function `run`.
const char *tl_ref_finish(tl_ref_writer *w);
// Reports that the reference cannot run the current operation.
void tl_ref_refuse(tl_ref_writer *w, const char *why);

const tl_ref_slot *tl_ref_slot_of(tl_ref_writer *w, MlirValue value);
const tl_ref_slot *tl_ref_operand(tl_ref_writer *w, int index);
const tl_ref_slot *tl_ref_result(tl_ref_writer *w, int index);
const tl_ref_slot *tl_ref_temporary(tl_ref_writer *w, const tl_ref_slot *like);
void *tl_ref_memory(tl_ref_writer *w, int64_t size_bytes);
int tl_ref_operand_count(const tl_ref_writer *w);

// The type that holds an element in generated code.
const char *tl_ref_type(tl_dtype type);
int tl_ref_bits(tl_dtype type);
static inline bool tl_ref_is_narrow(tl_dtype type) {
  return tl_dtype_is_float(type) && type < TL_FP32;
}

tl_name tl_ref_i64(tl_ref_writer *w, int64_t value);
tl_name tl_ref_host(tl_ref_writer *w, const void *address);
tl_name tl_ref_constant(tl_ref_writer *w, tl_dtype type, uint64_t bits);
// An arith operation on two i64, such as "addi".
tl_name tl_ref_arith(tl_ref_writer *w, const char *op, tl_name a, tl_name b);
// a * b + c.
tl_name tl_ref_muladd(tl_ref_writer *w, tl_name a, tl_name b, tl_name c);
tl_name tl_ref_compare(tl_ref_writer *w, const char *predicate, tl_name a, tl_name b);
tl_name tl_ref_both(tl_ref_writer *w, tl_name a, tl_name b);
tl_name tl_ref_resize(tl_ref_writer *w, tl_name value, tl_dtype from, tl_dtype to, bool is_signed);
// Between an element and the f32 or f64 that it is computed in.
tl_name tl_ref_widen(tl_ref_writer *w, tl_name value, tl_dtype type, tl_dtype wide);
tl_name tl_ref_narrow(tl_ref_writer *w, tl_name value, tl_dtype wide, tl_dtype type);

tl_name tl_ref_load(tl_ref_writer *w, tl_dtype type, tl_name address);
void tl_ref_store(tl_ref_writer *w, tl_dtype type, tl_name address, tl_name value);
// A scalar has the same element at every index, and its index may be NULL.
tl_name tl_ref_get(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index);
void tl_ref_set(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index, tl_name value);
// An integer element, extended by its sign to i64.
tl_name tl_ref_get_index(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index);
tl_name tl_ref_field(tl_ref_writer *w, const tl_ref_slot *view, int field);
void tl_ref_set_field(tl_ref_writer *w, const tl_ref_slot *view, int field, tl_name value);
void tl_ref_copy(tl_ref_writer *w, const tl_ref_slot *to, const tl_ref_slot *from);

// Each opens a region that tl_ref_end closes. Loops give their counter.
tl_name tl_ref_for(tl_ref_writer *w, tl_name start, tl_name end, tl_name step);
tl_name tl_ref_loop(tl_ref_writer *w, int64_t count);
void tl_ref_if(tl_ref_writer *w, tl_name condition);
void tl_ref_end(tl_ref_writer *w);
// The coordinate along `dimension` of a slot's element.
tl_name tl_ref_coordinate(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index, int dimension);

// Calls C. `arguments` and `type` are as in llvm.call; gives the result, if there is one.
tl_name tl_ref_call(tl_ref_writer *w, const void *function, const char *arguments,
                    const char *type);
tl_ref_site *tl_ref_site_here(tl_ref_writer *w, const char *message);
// Ends the run unless the condition holds. The numbers, which may be NULL, fill in the message.
void tl_ref_require(tl_ref_writer *w, tl_name condition, const char *message, tl_name first,
                    tl_name second);

#endif
