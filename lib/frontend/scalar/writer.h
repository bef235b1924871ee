// What the files of this folder share.
//
// Scalar code has four types: i1, i32, i64 and f32. A narrower integer is held sign-extended in an
// i32, and any float in an f32 that is rounded after each operation. A pointer is an i64 address in
// bytes, in which storage s starts at (s + 1) << 40.
#ifndef TL_FRONTEND_SCALAR_WRITER_H
#define TL_FRONTEND_SCALAR_WRITER_H

#include "ir/builder.h"
#include "support/launch.h"

enum {
  TL_SC_MAX_RANK = 24,
  TL_SC_MAX_STORAGES = 62,
  TL_SC_STORAGE_SHIFT = 40,
  TL_SC_MAX_ELEMENTS = 1 << 24
};

// What a value may be made from. Bit s stands for the address of storage s.
typedef uint64_t tl_sc_origins;
#define TL_SC_FROM_DATA ((tl_sc_origins)1 << 62)
#define TL_SC_FROM_GRID ((tl_sc_origins)1 << 63)
#define TL_SC_FROM_ADDRESSES (TL_SC_FROM_DATA - 1)

#define TL_SC_NULL_POINTER "this pointer is null, or is not an offset from a tensor argument"

// A block pointer or a descriptor is a list of i64: these, then sizes, strides and starts. A memref
// has an offset in elements for the padding, and no starts.
enum {
  TL_SC_VIEW_BASE,
  TL_SC_VIEW_PADS_NAN,
  TL_SC_VIEW_OFFSET = TL_SC_VIEW_PADS_NAN,
  TL_SC_VIEW_SIZES
};

typedef struct {
  tl_dtype type;
  int rank;
  int64_t extents[TL_SC_MAX_RANK], count;
  bool is_view; // then the shape is its block's, but `type` and `count` are its fields'
} tl_sc_shape;

// Adds index / divisor % extent * stride to a position.
typedef struct {
  int64_t divisor, extent, stride;
} tl_sc_digit;

typedef enum {
  TL_SC_UNIFORM,    // every element is `held`
  TL_SC_ARRAY,      // in the df.array `held`
  TL_SC_LISTED,     // in `list`
  TL_SC_RANGE,      // `start` plus the index
  TL_SC_REARRANGED, // inputs[0] at `start` plus the digits
  TL_SC_COMPUTED    // result `result` of the elementwise `op` on the inputs
} tl_sc_kind;

// A scalar or a tensor of the source, as a row-major list of elements. Those of the last three
// kinds are worked out anew wherever they are used.
typedef struct tl_sc_value {
  tl_sc_kind kind;
  tl_dtype type;
  int64_t count, start;
  tl_sc_origins origins;
  MlirValue held, *list;
  const struct tl_sc_value *local; // the array of a memref that views no storage
  MlirValue source;                // of a variable
  MlirOperation op;
  int result, input_count;
  struct tl_sc_value **inputs;
  TL_LIST(tl_sc_digit) digits;
  int cost; // of working out an element, in integer operations
} tl_sc_value;

typedef TL_LIST(tl_sc_value *) tl_sc_values;

typedef struct {
  const void *key;
  tl_sc_value *value;
  tl_sc_origins assigned; // to its variable, in this attempt or an earlier one
} tl_sc_binding;

typedef struct {
  tl_job *job;
  tl_arena *arena;
  const tl_launch *launch;
  tl_builder b;
  MlirOperation op;  // of the source
  MlirValue program; // its number in the grid, with the first axis fastest
  tl_sc_binding *bindings;
  size_t binding_count, binding_capacity;
  int depth, operations;
  bool skips_rounding; // narrow floats keep the precision of an f32
  bool is_stale;       // a variable has gained an origin, so the code must be written again
  bool needs_order;    // programs may write the same element
  tl_sc_origins read, written;
  MlirOperation null_access; // one that nothing guards, through a pointer with no storage
} tl_sc_writer;

typedef struct {
  const char *name;
  void (*write)(tl_sc_writer *w);
} tl_sc_rule;

// Each ends with a NULL name.
extern const tl_sc_rule tl_sc_memory_rules[], tl_sc_tensor_rules[], tl_sc_memref_rules[];

// writer.c: scalar operations. After a refusal they go on, and what they write is dropped.
typedef enum { TL_SC_EQ, TL_SC_NE, TL_SC_LT, TL_SC_GE = 5, TL_SC_BELOW } tl_sc_predicate;

void tl_sc_refuse(tl_sc_writer *w, const char *reason);
MlirType tl_sc_type(const tl_sc_writer *w, tl_dtype type);
int tl_sc_bits(tl_dtype type);
MlirValue tl_sc_integer(tl_sc_writer *w, tl_dtype type, int64_t value);
MlirValue tl_sc_real(tl_sc_writer *w, double value);
MlirValue tl_sc_zero(tl_sc_writer *w, tl_dtype type);
// `name` is that of an arith operation, without the prefix.
MlirValue tl_sc_binary(tl_sc_writer *w, const char *name, MlirValue a, MlirValue b);
MlirValue tl_sc_with(tl_sc_writer *w, const char *name, MlirValue a, int64_t b);
MlirValue tl_sc_unary(tl_sc_writer *w, const char *name, MlirValue a, tl_dtype to);
MlirValue tl_sc_compare(tl_sc_writer *w, int predicate, MlirValue a, MlirValue b);
MlirValue tl_sc_compare_with(tl_sc_writer *w, int predicate, MlirValue a, int64_t b);
MlirValue tl_sc_select(tl_sc_writer *w, MlirValue condition, MlirValue a, MlirValue b);
// a * scale + b
MlirValue tl_sc_linear(tl_sc_writer *w, MlirValue a, int64_t scale, MlirValue b);
MlirValue tl_sc_digit_of(tl_sc_writer *w, MlirValue index, int64_t divisor, int64_t extent);
// A function of ir/scalar_code.h.
MlirValue tl_sc_call(tl_sc_writer *w, const char *function, const MlirValue *inputs);
void tl_sc_require(tl_sc_writer *w, MlirValue condition, const char *message);

// Each enters a region, which tl_sc_close leaves. The loops give their variable.
MlirOperation tl_sc_open_for(tl_sc_writer *w, const MlirValue *operands, int carried_count);
MlirValue tl_sc_open_loop(tl_sc_writer *w, int64_t count);
void tl_sc_open_if(tl_sc_writer *w, MlirValue condition);
void tl_sc_open_else(tl_sc_writer *w);
void tl_sc_open_while(tl_sc_writer *w);
void tl_sc_continue_if(tl_sc_writer *w, MlirValue condition);
void tl_sc_close_with(tl_sc_writer *w, const MlirValue *yielded, int count);
void tl_sc_close(tl_sc_writer *w);

// values.c
tl_sc_shape tl_sc_shape_of(tl_sc_writer *w, MlirValue source);
tl_sc_shape tl_sc_operand_shape(tl_sc_writer *w, int index);
tl_sc_shape tl_sc_result_shape(tl_sc_writer *w, int index);
int64_t tl_sc_stride(const tl_sc_shape *shape, int dimension);
tl_sc_binding *tl_sc_binding_of(tl_sc_writer *w, MlirValue source);
int tl_sc_operand_count(const tl_sc_writer *w);
tl_sc_value *tl_sc_operand(tl_sc_writer *w, int index);
tl_sc_values tl_sc_operands(tl_sc_writer *w, int first, int count);
// Those of all the operands.
tl_sc_origins tl_sc_operand_origins(tl_sc_writer *w);
// Binds a result. One that is dear to work out, and may be needed twice, is stored first.
void tl_sc_define(tl_sc_writer *w, int result, tl_sc_value *value);
tl_sc_value *tl_sc_new(tl_sc_writer *w, tl_sc_value value);
tl_sc_value *tl_sc_uniform(tl_sc_writer *w, tl_dtype type, int64_t count, MlirValue element,
                           tl_sc_origins origins);
// An array for the source's value, still to be filled.
tl_sc_value *tl_sc_array(tl_sc_writer *w, MlirValue source, tl_sc_origins origins);
tl_sc_value *tl_sc_result_array(tl_sc_writer *w, int result, tl_sc_origins origins);
tl_sc_value *tl_sc_scratch_array(tl_sc_writer *w, tl_dtype type, int64_t count, const char *label);
// An array that is assigned more than once.
tl_sc_value *tl_sc_variable(tl_sc_writer *w, MlirValue source);
// All at once.
void tl_sc_assign(tl_sc_writer *w, tl_sc_values variables, tl_sc_values values);
// The same elements, in a form that may be read many times over.
tl_sc_value *tl_sc_cheap(tl_sc_writer *w, tl_sc_value *value);
MlirValue tl_sc_get(tl_sc_writer *w, const tl_sc_value *value, MlirValue index);
MlirValue tl_sc_get_at(tl_sc_writer *w, const tl_sc_value *value, int64_t index);
// An integer element, sign-extended to i64.
MlirValue tl_sc_get_wide(tl_sc_writer *w, const tl_sc_value *value, MlirValue index);
void tl_sc_set(tl_sc_writer *w, const tl_sc_value *array, MlirValue index, MlirValue element);
void tl_sc_set_at(tl_sc_writer *w, const tl_sc_value *array, int64_t index, MlirValue element);

// numbers.c: operations on one element of the source's types.
MlirValue tl_sc_resize(tl_sc_writer *w, MlirValue value, tl_dtype from, tl_dtype to,
                       bool is_signed);
MlirValue tl_sc_round(tl_sc_writer *w, MlirValue value, tl_dtype type);
MlirValue tl_sc_round_toward_zero(tl_sc_writer *w, MlirValue value, tl_dtype type);
MlirValue tl_sc_convert(tl_sc_writer *w, MlirValue value, tl_dtype from, tl_dtype to,
                        bool is_signed);
// The integer type that takes as many bytes.
tl_dtype tl_sc_bits_type(tl_dtype type);
MlirValue tl_sc_reinterpret(tl_sc_writer *w, MlirValue value, tl_dtype from, tl_dtype to);
MlirValue tl_sc_arithmetic(tl_sc_writer *w, const char *name, tl_dtype type, MlirValue a,
                           MlirValue b);

// elementwise.c
bool tl_sc_write_elementwise(tl_sc_writer *w);
MlirValue tl_sc_compute(tl_sc_writer *w, const tl_sc_value *value, const MlirValue *inputs);

// library.c: the functions of `math` and of the GPUs' libraries. Null if there is no such one.
MlirValue tl_sc_library_call(tl_sc_writer *w, const char *name, const tl_sc_value *value,
                             const MlirValue *inputs);

// tensors.c: an element of a dense attribute.
MlirValue tl_sc_listed_element(tl_sc_writer *w, MlirAttribute list, tl_dtype type, int64_t index);
// Sets an array to the attribute's elements, or to zeros if that is null.
void tl_sc_fill(tl_sc_writer *w, const tl_sc_value *array, MlirAttribute elements);

// memory.c: stores `*element` at an address that `pointer` leads to or, if that is NULL, loads.
MlirValue tl_sc_move_at(tl_sc_writer *w, const tl_sc_value *pointer, MlirValue address,
                        tl_dtype type, const MlirValue *element);

// memrefs.c
tl_sc_value *tl_sc_memref_argument(tl_sc_writer *w, MlirValue source, const tl_argument *tensor,
                                   const tl_sc_value *pointer);

// control.c: writes a function's or a combiner's region in place, and gives what it returns.
tl_sc_values tl_sc_write_region(tl_sc_writer *w, MlirRegion region, tl_sc_values arguments);
tl_sc_value *tl_sc_program_id(tl_sc_writer *w, int64_t axis);

// placement.c: gives each df.array its place.
void tl_sc_place_arrays(tl_arena *arena, MlirOperation code);

#endif
