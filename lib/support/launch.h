// A launch: the grid and the arguments that a program runs with.
#ifndef TL_SUPPORT_LAUNCH_H
#define TL_SUPPORT_LAUNCH_H

#include "support/dtype.h"
#include "support/job.h"
#include "support/local_home.h"

#include <stdint.h>

enum { TL_MAX_RANK = 8 };
#define TL_MAX_ELEMENTS ((int64_t)1 << 40)

typedef enum {
  TL_ARGUMENT_SCALAR,
  TL_ARGUMENT_TENSOR,
  TL_ARGUMENT_NULL,
  // The trailing i32 parameters through which triton-shared passes a program its id. `integer` is
  // the grid's axis.
  TL_ARGUMENT_PROGRAM_ID
} tl_argument_kind;

typedef enum {
  TL_INIT_NORMAL,
  TL_INIT_UNIFORM,
  TL_INIT_RANDINT,
  TL_INIT_VALUES,
  TL_INIT_ZEROS,
  TL_INIT_ONES
} tl_initializer_kind;

// How to make up a tensor that no file gives.
typedef struct tl_initializer {
  tl_initializer_kind kind;
  double low, high;   // of uniform and randint; `high` is left out
  const void *values; // in row-major order and the tensor's type
} tl_initializer;

// A flat array of elements, which one tensor or several view.
typedef struct {
  const char *name; // of the tensor that owns it
  tl_dtype type;
  tl_dtype store_as; // `type`, unless the launch asks for another format on the device
  int64_t elements;
  int rank; // the owner's shape if that covers the storage densely, else [elements]
  int64_t shape[TL_MAX_RANK];
  // For each dimension, the machine's dimensions that cut it, as in "x+y,,z"; NULL if not given.
  const char *sharding;
  const int64_t *expected; // the integers that the launch lists for it, if they are few; or NULL
  bool is_shared;          // several kernels use it, so none of them chooses its layout
  bool is_handed_on;       // several use it, in a layout that they have agreed on
  tl_local_home local;
} tl_storage;

typedef struct {
  const char *name;
  tl_argument_kind kind;
  tl_dtype type;
  tl_location location;
  int64_t integer; // a scalar's value, by its type
  double real;
  int storage; // a tensor's; offset and strides are in elements
  int rank;
  int64_t offset, shape[TL_MAX_RANK], strides[TL_MAX_RANK];
  const struct tl_initializer *initializer; // NULL if the launch has no `init`
  bool is_unsigned;                         // only matters to the files that are written
  bool is_result;
} tl_argument;

// A launch matched to a program: one argument for each of the entry's, in its order, then one for
// each tensor that the entry returns.
typedef struct {
  int64_t grid[3];
  TL_LIST(tl_argument) arguments;
  TL_LIST(tl_storage) storages;
  TL_LIST(tl_argument) bases; // tensors that own a storage and are no argument
} tl_launch;

// The contents of a launch's storages: `data[i]` holds storage i in its own type, or is NULL in a
// run that only takes time.
typedef struct {
  void **data;
} tl_contents;

typedef enum {
  TL_PARAMETER_SCALAR,
  TL_PARAMETER_POINTER,    // a !tt.ptr or an unranked memref: any shape will do
  TL_PARAMETER_DESCRIPTOR, // `shape` is its block's
  TL_PARAMETER_SHAPED,     // a ranked memref or tensor
  // Scalars that the launch does not name, because they follow from the rest of it.
  TL_PARAMETER_EXTENT,    // of descriptor `source` along `dimension`
  TL_PARAMETER_STRIDE,    // likewise
  TL_PARAMETER_FALSE,     // a descriptor's options
  TL_PARAMETER_GRID,      // the grid's size along `dimension`
  TL_PARAMETER_PROGRAM_ID // along `dimension`
} tl_parameter_kind;

#define TL_DYNAMIC INT64_MIN

typedef struct {
  const char *name;
  tl_parameter_kind kind;
  tl_dtype type; // of the elements
  tl_location location;
  int64_t divisibility; // of a scalar's value or a pointer's address in bytes; at least 1
  int rank;
  int64_t shape[TL_MAX_RANK]; // extents, strides and offset may be TL_DYNAMIC
  bool is_strided;            // otherwise a shaped parameter is dense and row-major
  int64_t offset, strides[TL_MAX_RANK];
  bool is_result, is_unsigned;
  int source, dimension;
} tl_parameter;

// What an entry takes, and then the tensors that it returns.
typedef struct {
  const char *name;
  tl_location location;
  bool has_grid;  // it runs once for each point of a grid
  bool has_names; // otherwise its parameters are arg0, arg1, ...
  TL_LIST(tl_parameter) parameters;
} tl_signature;

// A launch as the user gave it. Any part may be absent; `grid` and `arguments` override the file.
typedef struct {
  const char *path;                // --launch
  const char *grid;                // --grid: "32,32"
  TL_LIST(const char *) arguments; // --arg: "M=4096", "a=fp16:4096x4096"
} tl_launch_request;

bool tl_launch_bind(tl_job *job, const tl_signature *signature, const tl_launch_request *request,
                    tl_launch *launch);
// A launch file to fill in.
const char *tl_launch_template(tl_arena *arena, const tl_signature *signature);

// The launch's tensors: those among its arguments, then its bases.
typedef TL_LIST(const tl_argument *) tl_tensors;
tl_tensors tl_launch_tensors(tl_arena *arena, const tl_launch *launch);

// Where in its storage the tensor's element `index`, counted in row-major order, is.
int64_t tl_argument_position(const tl_argument *tensor, int64_t index);
// How many elements a tensor's shape has.
int64_t tl_argument_elements(const tl_argument *tensor);
// Whether its strides are those of row-major order.
bool tl_argument_is_dense(const tl_argument *tensor);
// "[128, 64]".
const char *tl_format_shape(tl_arena *arena, const int64_t *shape, int rank);
// Arguments' names are made of these, so that they are safe as file names.
bool tl_is_name_character(char character);

#endif
