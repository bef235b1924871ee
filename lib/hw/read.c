// Turns a df.system into a machine. The IR may have been written by hand, so nothing is trusted.
#include "hw/fields.h"
#include "hw/hw.h"
#include "hw/links.h"
#include "support/suggest.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
  tl_job *job;
  MlirOperation system;
  tl_machine *machine;
  int64_t core_positions[TL_MAX_DIMENSIONS][TL_MAX_EXTENT];
  int chip_rank; // how many of the dimensions lie within a chip
  tl_topology topologies[TL_MAX_NETWORKS];
  TL_LIST(MlirOperation) used; // so that an op which means nothing here is noticed
} reader;

typedef bool op_reader(reader *, MlirOperation);

static tl_location place_of(const reader *reader, MlirOperation op) {
  return tl_op_location(reader->job->arena, op);
}

#define FAIL_AT(reader, op, ...) TL_FAIL((reader)->job, place_of(reader, op), __VA_ARGS__)

static const char *text_of(const reader *reader, MlirOperation op, const char *attribute) {
  const char *text = tl_get_string(reader->job->arena, op, attribute);
  return text ? text : "";
}

static bool read_each(reader *reader, MlirOperation parent, const char *name, int least, int most,
                      op_reader *read) {
  int count = 0;
  TL_EACH_OP (op, tl_op_block(parent, 0)) {
    if (!tl_op_is(op, name))
      continue;
    if (++count > most)
      return FAIL_AT(reader, op, "a machine may have at most %d of these (%s)", most, name);
    const char *symbol = tl_get_string(reader->job->arena, op, "sym_name");
    if (symbol && !tl_check_part_name(reader->job, place_of(reader, op), symbol))
      return false;
    TL_EACH (earlier, reader->used)
      if (symbol && tl_op_is(*earlier, name) &&
          !strcmp(text_of(reader, *earlier, "sym_name"), symbol))
        return FAIL_AT(reader, op, "'%s' is described twice; keep one", symbol);
    TL_APPEND(reader->job->arena, reader->used, op);
    if (!read(reader, op))
      return false;
  }
  return count >= least ||
         FAIL_AT(reader, parent, "%s needs a %s", tl_op_name(reader->job->arena, parent), name);
}

static bool check_all_used(reader *reader, MlirOperation parent) {
  TL_EACH_OP (op, tl_op_block(parent, 0)) {
    bool used = false;
    TL_EACH (other, reader->used)
      used |= mlirOperationEqual(*other, op);
    if (!used)
      return FAIL_AT(reader, op, "nothing in the machine uses this %s; remove it",
                     tl_op_name(reader->job->arena, op));
    if (!check_all_used(reader, op))
      return false;
  }
  return true;
}

static bool check_attributes(reader *reader, MlirOperation op, const tl_part_schema *schema) {
  for (intptr_t i = 0, count = mlirOperationGetNumAttributes(op); i < count; i++) {
    const char *name =
        tl_string(reader->job->arena, mlirIdentifierStr(mlirOperationGetAttribute(op, i).name));
    bool known = !strcmp(name, "sym_name");
    for (const char *const *other = schema->other_attributes; *other; other++)
      known |= !strcmp(name, *other);
    for (int f = 0; f < schema->field_count; f++)
      known |= schema->fields[f].holding &&
               tl_field_applies(&schema->fields[f], reader->machine->is_single_threaded) &&
               !strcmp(name, schema->fields[f].attribute);
    if (!known)
      return FAIL_AT(reader, op, "'%s' means nothing on this %s; remove it", name, schema->op);
  }
  return true;
}

static void store(const tl_field *field, double value, void *member) {
  switch (field->holding) {
  case TL_HELD_BOOL: *(bool *)member = value != 0; break;
  case TL_HELD_INT: *(int *)member = value; break;
  case TL_HELD_INT64: *(int64_t *)member = value; break;
  case TL_HELD_DOUBLE: *(double *)member = value; break;
  default: break;
  }
}

static bool read_field(reader *reader, MlirOperation op, const tl_field *field, void *member) {
  if (!tl_field_applies(field, reader->machine->is_single_threaded)) {
    store(field, field->elsewhere, member);
    return true;
  }
  if (!tl_has_attribute(op, field->attribute))
    return FAIL_AT(reader, op, "'%s' is missing (%s)", field->attribute, field->meaning);
  if (field->holding == TL_HELD_TEXT) {
    *(const char **)member = text_of(reader, op, field->attribute);
    return true;
  }
  double value = field->holding == TL_HELD_DOUBLE ? tl_get_real(op, field->attribute, -1)
                                                  : tl_get_integer(op, field->attribute, -1);
  if (!tl_check_field(reader->job, place_of(reader, op), field->attribute, field, value))
    return false;
  store(field, value, member);
  return true;
}

// `part` is the struct that the kind's table describes.
static bool read_fields(reader *reader, MlirOperation op, tl_part_kind kind, void *part) {
  const tl_part_schema *schema = &tl_part_schemas[kind];
  for (const tl_field *field = schema->fields; field < schema->fields + schema->field_count;
       field++)
    if (field->holding && !read_field(reader, op, field, (char *)part + field->offset))
      return false;
  return check_attributes(reader, op, schema);
}

static bool choose(reader *reader, MlirOperation op, const char *what, const char *const *names,
                   int count, const char *name, int *choice) {
  for (*choice = 0; *choice < count; ++*choice)
    if (!strcmp(names[*choice], name))
      return true;
  return FAIL_AT(reader, op, "unknown %s '%s'; %s", what, name,
                 tl_suggest(reader->job->arena, names, count, name));
}

static bool count_chips(reader *reader, MlirOperation op, const tl_dimension *dimension) {
  tl_machine *machine = reader->machine;
  if (dimension->spans_chips ? !reader->chip_rank
                             : reader->chip_rank + 1 < machine->dimension_count)
    return FAIL_AT(reader, op, "a chip's own dimensions come first, then those that span chips");
  if (dimension->spans_chips && dimension->size != dimension->extent)
    return FAIL_AT(reader, op, "'%s' spans chips, so it can have no empty nodes", dimension->name);
  reader->chip_rank += !dimension->spans_chips;
  machine->chip_count *= dimension->spans_chips ? dimension->size : 1;
  return true;
}

static bool read_dimension(reader *reader, MlirOperation op) {
  tl_machine *machine = reader->machine;
  const char *name = text_of(reader, op, "sym_name");
  int64_t *positions = reader->core_positions[machine->dimension_count];
  int64_t extent = tl_get_integer(op, "nodes", 0);
  int size = tl_get_integers(op, "positions", positions, TL_MAX_EXTENT);
  if (extent < 1 || extent > TL_MAX_EXTENT)
    return FAIL_AT(reader, op, "dimension '%s' has %lld nodes; it may have from 1 to %d", name,
                   (long long)extent, TL_MAX_EXTENT);
  bool valid = size >= 1 && size <= extent;
  for (int i = 0; valid && i < size; i++)
    valid = positions[i] > (i ? positions[i - 1] : -1) && positions[i] < extent;
  if (!valid)
    return FAIL_AT(reader, op, "the cores of '%s' need rising positions from 0 to %d", name,
                   (int)extent - 1);
  tl_dimension *dimension = &machine->dimensions[machine->dimension_count++];
  *dimension = (tl_dimension){name, size, extent};
  machine->core_count *= size;
  machine->node_count *= extent;
  if (machine->node_count > TL_MAX_NODES)
    return FAIL_AT(reader, op, "the grid has %d nodes; it may have at most %d", machine->node_count,
                   TL_MAX_NODES);
  return read_fields(reader, op, TL_PART_DIMENSION, dimension) &&
         count_chips(reader, op, dimension);
}

static void place_cores(reader *reader) {
  tl_machine *machine = reader->machine;
  int *nodes = TL_NEW_ARRAY(reader->job->arena, int, machine->core_count);
  for (int core = 0; core < machine->core_count; core++) {
    int position[TL_MAX_DIMENSIONS];
    tl_core_coordinates(machine, core, position);
    for (int d = 0; d < machine->dimension_count; d++)
      position[d] = reader->core_positions[d][position[d]];
    nodes[core] = tl_node_at(machine, position);
  }
  machine->core_nodes = nodes;
}

static bool read_network(reader *reader, MlirOperation op) {
  tl_machine *machine = reader->machine;
  tl_topology *topology = &reader->topologies[machine->network_count];
  tl_network_fields fields = {.network.name = text_of(reader, op, "sym_name")};
  if (!read_fields(reader, op, TL_PART_NETWORK, &fields) ||
      !tl_read_links(reader->job, op, machine, topology))
    return false;
  if (fields.network.packet_bytes < fields.network.flit_bytes)
    return FAIL_AT(reader, op, "a packet of '%s' must hold at least one flit (%lld bytes)",
                   fields.network.name, (long long)fields.network.flit_bytes);
  for (int i = 0; i < topology->family_count; i++) {
    topology->families[i].bytes_per_cycle = fields.link_bytes_per_cycle;
    topology->families[i].latency_cycles = fields.hop_cycles;
  }
  machine->networks[machine->network_count++] = fields.network;
  return true;
}

static bool find_memory(reader *reader, MlirOperation user, MlirOperation *memory) {
  const char *name = text_of(reader, user, "memory");
  TL_EACH_OP (op, tl_op_block(reader->system, 0))
    if (tl_op_is(op, "df.memory") && !strcmp(text_of(reader, op, "sym_name"), name)) {
      *memory = *TL_APPEND(reader->job->arena, reader->used, op);
      return true;
    }
  return FAIL_AT(reader, user, "there is no df.memory @%s", name);
}

static bool read_banks(reader *reader, MlirOperation mux) {
  tl_machine *machine = reader->machine;
  MlirOperation memory;
  if (!find_memory(reader, mux, &memory) ||
      !read_fields(reader, memory, TL_PART_OFFCHIP, &machine->offchip))
    return false;
  tl_offchip_memory *offchip = &machine->offchip;
  offchip->bank_count = offchip->banks_per_chip * machine->chip_count;
  if (offchip->bank_count > TL_MAX_NODES)
    return FAIL_AT(reader, memory, "the chips have %d banks in all; they may have at most %d",
                   offchip->bank_count, TL_MAX_NODES);
  int rank = reader->chip_rank, count = offchip->banks_per_chip * rank;
  int64_t *positions = TL_NEW_ARRAY(reader->job->arena, int64_t, count);
  if (tl_get_integers(mux, "positions", positions, count) != count)
    return FAIL_AT(reader, mux, "'positions' needs %d numbers: %d for each bank", count, rank);
  int *nodes = TL_NEW_ARRAY(reader->job->arena, int, offchip->bank_count);
  for (int bank = 0; bank < offchip->bank_count; bank++) {
    int position[TL_MAX_DIMENSIONS] = {0}, chip = bank / offchip->banks_per_chip;
    for (int d = 0; d < rank; d++) {
      int64_t at = positions[bank % offchip->banks_per_chip * rank + d];
      if (at < 0 || at >= machine->dimensions[d].extent)
        return FAIL_AT(reader, mux, "bank %d is off the grid: its %s must be from 0 to %d", bank,
                       machine->dimensions[d].name, machine->dimensions[d].extent - 1);
      position[d] = at;
    }
    nodes[bank] =
        tl_node_at(machine, position) + chip * (machine->node_count / machine->chip_count);
  }
  offchip->bank_nodes = nodes;
  return check_attributes(
      reader, mux, &(tl_part_schema){.op = "df.mux", .other_attributes = {"memory", "positions"}});
}

static bool read_mover(reader *reader, MlirOperation op) {
  tl_machine *machine = reader->machine;
  bool is_helper = machine->is_single_threaded && machine->mover_count;
  tl_mover *mover = &machine->movers[machine->mover_count + machine->helper_count];
  ++*(is_helper ? &machine->helper_count : &machine->mover_count);
  mover->name = text_of(reader, op, "sym_name");
  if (!strcmp(mover->name, "compute"))
    return FAIL_AT(reader, op, "'compute' names the compute thread; give this mover another name");
  if (!read_fields(reader, op, TL_PART_MOVER, mover))
    return false;
  if (is_helper ? !mover->workers : mover->workers || mover->latency_cycles)
    return FAIL_AT(reader, op,
                   "a core with one thread has one DMA engine, its first mover; every other needs "
                   "'workers', and only those have a 'latency'");
  const char *networks[TL_MAX_NETWORKS];
  for (int i = 0; i < machine->network_count; i++)
    networks[i] = machine->networks[i].name;
  return choose(reader, op, "network", networks, machine->network_count,
                text_of(reader, op, "network"), &mover->network);
}

static bool read_matrix_unit(reader *reader, MlirOperation op) {
  tl_matrix_fields fields = {.safe_wide_fidelity = tl_fidelity_names[TL_HIFI4]};
  int fidelity;
  if (!read_fields(reader, op, TL_PART_MATRIX, &fields) ||
      !choose(reader, op, "fidelity", tl_fidelity_names, TL_FIDELITY_COUNT,
              fields.safe_wide_fidelity, &fidelity))
    return false;
  for (int i = 0; reader->machine->is_single_threaded && i < TL_FIDELITY_COUNT; i++)
    fields.unit.product_cycles[i] = fields.product_cycles;
  reader->machine->matrix = fields.unit;
  reader->machine->matrix.safe_wide_fidelity = fidelity;
  return true;
}

static bool read_function(reader *reader, MlirOperation op) {
  const char *names[TL_FUNCTION_COUNT];
  for (int i = 0; i < TL_FUNCTION_COUNT; i++)
    names[i] = tl_function_name(i);
  tl_function_fields fields = {0};
  int function;
  if (!read_fields(reader, op, TL_PART_FUNCTION, &fields) ||
      !choose(reader, op, "function", names, TL_FUNCTION_COUNT, text_of(reader, op, "sym_name"),
              &function))
    return false;
  reader->machine->vector.cycles[function] = fields.cycles;
  reader->machine->vector.approximate_cycles[function] = fields.approximate_cycles;
  return true;
}

static bool read_vector_unit(reader *reader, MlirOperation op) {
  return read_fields(reader, op, TL_PART_VECTOR, &reader->machine->vector) &&
         read_each(reader, op, "df.vec_function", 0, TL_FUNCTION_COUNT, read_function);
}

static bool read_scalar_unit(reader *reader, MlirOperation op) {
  return read_fields(reader, op, TL_PART_SCALAR, &reader->machine->scalar);
}

static bool read_core(reader *reader, MlirOperation core) {
  tl_local_memory *local = &reader->machine->local;
  MlirOperation memory;
  if (!find_memory(reader, core, &memory) || !read_fields(reader, memory, TL_PART_LOCAL, local))
    return false;
  if (local->reserved_bytes >= local->size_bytes)
    return FAIL_AT(reader, memory,
                   "local memory has %lld bytes, of which %lld are reserved; make it larger, or "
                   "reserve less",
                   (long long)local->size_bytes, (long long)local->reserved_bytes);
  place_cores(reader);
  return check_attributes(reader, core,
                          &(tl_part_schema){.op = "df.core", .other_attributes = {"memory"}}) &&
         read_each(reader, core, "df.mover", 1, TL_MAX_MOVERS, read_mover) &&
         read_each(reader, core, "df.mat", 1, 1, read_matrix_unit) &&
         read_each(reader, core, "df.vec", 1, 1, read_vector_unit) &&
         read_each(reader, core, "df.scalar", 1, 1, read_scalar_unit);
}

static bool read_format(reader *reader, MlirOperation op) {
  const char *names[TL_DTYPE_COUNT];
  for (int i = 0; i < TL_DTYPE_COUNT; i++)
    names[i] = tl_dtype_name(i);
  tl_format_fields fields = {""};
  int type, format;
  if (!read_fields(reader, op, TL_PART_FORMAT, &fields) ||
      !choose(reader, op, "type", names, TL_DTYPE_COUNT, text_of(reader, op, "sym_name"), &type) ||
      !choose(reader, op, "format", names, TL_DTYPE_COUNT, fields.stored_as, &format))
    return false;
  if (tl_dtype_is_float(type) ? !tl_dtype_is_float(format) : format != type)
    return FAIL_AT(reader, op, "%s cannot be stored as %s; use %s", names[type], names[format],
                   tl_dtype_is_float(type) ? "a floating-point format" : names[type]);
  reader->machine->stored_as[type] = format;
  return true;
}

static bool check_formats(reader *reader) {
  const tl_dtype *stored_as = reader->machine->stored_as;
  for (tl_dtype type = 0; type < TL_DTYPE_COUNT; type++) {
    tl_dtype format = stored_as[type];
    if (format != TL_DTYPE_COUNT && stored_as[format] != format)
      return FAIL_AT(reader, reader->system, "%s is stored as %s, so %s must be stored as itself",
                     tl_dtype_name(type), tl_dtype_name(format), tl_dtype_name(format));
  }
  return true;
}

// These names reach file names, comments and manifests.
static bool check_label(reader *reader, const char *what, const char *text) {
  bool valid = *text;
  for (const char *c = text; *c; c++)
    valid &= isalnum((unsigned char)*c) || strchr("-_.+ ()", *c);
  return valid || FAIL_AT(reader, reader->system,
                          "the %s '%s' must be letters, digits, spaces or -_.+(); set %s=\"...\"",
                          what, text, what);
}

static bool read_system(reader *reader, MlirOperation system) {
  tl_machine *machine = reader->machine;
  reader->system = system;
  if (tl_get_integer(system, "version", 0) != TL_HARDWARE_VERSION)
    return FAIL_AT(reader, system, "this TileLoom reads a df.system of version %d",
                   TL_HARDWARE_VERSION);
  *machine = (tl_machine){text_of(reader, system, "sym_name"),
                          "",
                          "",
                          .core_count = 1,
                          .node_count = 1,
                          .chip_count = 1,
                          .chip_network = -1};
  for (int i = 0; i < TL_DTYPE_COUNT; i++)
    machine->stored_as[i] = TL_DTYPE_COUNT;
  return read_fields(reader, system, TL_PART_HARDWARE, machine) &&
         check_label(reader, "name", machine->name) &&
         check_label(reader, "target", machine->target) &&
         check_label(reader, "architecture", machine->architecture) &&
         read_each(reader, system, "df.spatial_dim", 1, TL_MAX_DIMENSIONS, read_dimension) &&
         read_each(reader, system, "df.interconnects", 1, TL_MAX_NETWORKS, read_network) &&
         read_each(reader, system, "df.mux", 1, 1, read_banks) &&
         read_each(reader, system, "df.core", 1, 1, read_core) &&
         read_each(reader, system, "df.number_format", 1, TL_DTYPE_COUNT, read_format) &&
         check_formats(reader) && check_all_used(reader, system) &&
         tl_machine_connect(reader->job, machine, reader->topologies);
}

bool tl_hardware_read(tl_job *job, MlirOperation module, const tl_machine **machine) {
  MlirOperation system = tl_find_child(module, "df.system");
  if (mlirOperationIsNull(system))
    return TL_FAIL(job, tl_op_location(job->arena, module),
                   "there is no df.system here; add one with --df-load-hardware=hw=NAME");
  TL_EACH_OP (op, tl_op_block(module, 0))
    if (tl_op_is(op, "df.system") && !mlirOperationEqual(op, system))
      return TL_FAIL(job, tl_op_location(job->arena, op), "a module may hold only one df.system");
  reader *state = TL_NEW(job->arena, reader);
  state->job = job;
  *machine = state->machine = TL_NEW(job->arena, tl_machine);
  return read_system(state, system);
}
