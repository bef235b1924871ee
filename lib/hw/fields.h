// Every field of a description: its name in XML and in `df`, its unit, its range, and its place in
// the machine. Loading, reading and listing all follow these tables.
#ifndef TL_HW_FIELDS_H
#define TL_HW_FIELDS_H

#include "hw/quantity.h"
#include "machine/machine.h"
#include "support/job.h"

enum { TL_HARDWARE_VERSION = 1 };

typedef enum {
  TL_PART_HARDWARE,
  TL_PART_DIMENSION,
  TL_PART_LOCAL,
  TL_PART_OFFCHIP,
  TL_PART_NETWORK,
  TL_PART_MOVER,
  TL_PART_MATRIX,
  TL_PART_VECTOR,
  TL_PART_FUNCTION,
  TL_PART_SCALAR,
  TL_PART_FORMAT,
  TL_PART_SLICES,
  TL_PART_KIND_COUNT
} tl_part_kind;

// How a field is held in its struct. A field that is not held is turned into `df` by its own code.
typedef enum {
  TL_NOT_HELD,
  TL_HELD_BOOL,
  TL_HELD_INT,
  TL_HELD_INT64,
  TL_HELD_DOUBLE,
  TL_HELD_TEXT
} tl_holding;

// The kind of core on which a field means something. Elsewhere it may not be given.
typedef enum { TL_ANY_CORE, TL_THREADED_CORE, TL_SINGLE_THREADED_CORE } tl_field_scope;

typedef struct {
  const char *name, *meaning;
  tl_unit unit;
  double minimum, maximum;
  const char *attribute; // in `df`
  tl_holding holding;
  size_t offset;
  const char *fallback; // a value, or the name of the field that stands in; NULL if required
  bool is_power_of_two;
  tl_field_scope scope;
  double elsewhere; // its value outside its scope
} tl_field;

static inline bool tl_field_applies(const tl_field *field, bool is_single_threaded) {
  return field->scope != (is_single_threaded ? TL_THREADED_CORE : TL_SINGLE_THREADED_CORE);
}

typedef struct {
  const char *element, *op;
  bool is_named; // a description may have several
  const tl_field *fields;
  int field_count;
  const char *other_attributes[3]; // of the op, besides the fields'
} tl_part_schema;

extern const tl_part_schema tl_part_schemas[TL_PART_KIND_COUNT];

// The structs of the parts that the machine holds in another shape.
typedef struct {
  tl_network network;
  double link_bytes_per_cycle, hop_cycles;
} tl_network_fields;

typedef struct {
  tl_matrix_unit unit;
  const char *safe_wide_fidelity;
  double product_cycles; // where there are no fidelities
} tl_matrix_fields;

typedef struct {
  double cycles, approximate_cycles;
} tl_function_fields;

typedef struct {
  const char *stored_as;
} tl_format_fields;

// The field's position in its part's table, or -1.
int tl_find_field(tl_part_kind kind, const char *name);
// Fails, naming the field `path`, if the value is out of range.
bool tl_check_field(tl_job *job, tl_location location, const char *path, const tl_field *field,
                    double value);
// Letters, digits and underscores, since names reach emitted code.
bool tl_check_part_name(tl_job *job, tl_location location, const char *name);

#endif
