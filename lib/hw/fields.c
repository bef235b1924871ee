#include "hw/fields.h"

#include "machine/routes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define HELD_AS(type, member, name)                                                                \
  .attribute = (name),                                                                             \
  .holding = _Generic(((type *)0)->member,                                                         \
      bool: TL_HELD_BOOL,                                                                          \
      int: TL_HELD_INT,                                                                            \
      int64_t: TL_HELD_INT64,                                                                      \
      double: TL_HELD_DOUBLE,                                                                      \
      const char *: TL_HELD_TEXT),                                                                 \
  .offset = offsetof(type, member)
#define HELD(type, member) HELD_AS(type, member, #member)
#define NETWORK(member) HELD_AS(tl_network_fields, network.member, #member)
#define MATRIX(member) HELD_AS(tl_matrix_fields, unit.member, #member)
#define PRODUCT(fidelity, name) HELD_AS(tl_matrix_fields, unit.product_cycles[fidelity], name)

// A unit and a range. The ranges keep every later sum and product far from overflow.
#define TEXT TL_UNIT_TEXT, 0, 0
#define TRUTH TL_UNIT_TRUTH, 0, 1
#define COUNT(minimum, maximum) TL_UNIT_COUNT, minimum, maximum
#define SIZE(minimum, maximum) TL_UNIT_BYTES, minimum, maximum
#define CODE_SIZE SIZE(1, 0x1p30)
#define ALIGNMENT SIZE(1, 4096)
#define DELAY TL_UNIT_CYCLES, 0, 1e9
#define WORK TL_UNIT_CYCLES, 1e-3, 1e9
#define RATE TL_UNIT_BYTES_PER_CYCLE, 1e-3, 1e9
#define SHARE TL_UNIT_SHARE, 1e-3, 1

#define THREADED .scope = TL_THREADED_CORE
#define SINGLE_THREADED .scope = TL_SINGLE_THREADED_CORE
#define UNLIMITED_CODE THREADED, .elsewhere = 0x1p30

static const tl_field hardware[] = {
    {"target", "the family of kernels to emit", TEXT, HELD(tl_machine, target)},
    {"architecture", "the chip within that family", TEXT, HELD(tl_machine, architecture)},
    {"clock", "the core clock", TL_UNIT_GHZ, 1e-3, 100, HELD(tl_machine, clock_ghz)},
    {"launch", "time to start a kernel", DELAY, HELD(tl_machine, launch_cycles)},
    {"single_threaded", "whether a core is one thread with a DMA engine", TRUTH,
     HELD_AS(tl_machine, is_single_threaded, "single_threaded"), .fallback = "false"},
    {"disabled", "positions of cores that do not work", TEXT, .fallback = "none"},
};

static const tl_field dimension[] = {
    {"cores", "usable cores along it", COUNT(1, TL_MAX_EXTENT)},
    {"at", "positions of the first cores; more follow the last", TEXT, .fallback = "0"},
    {"margin", "nodes after the last core", COUNT(0, TL_MAX_EXTENT), .fallback = "0"},
    {"min_nodes", "the fewest nodes along it", COUNT(1, TL_MAX_EXTENT), .fallback = "1"},
    {"spans_chips", "whether it counts chips", TRUTH, HELD(tl_dimension, spans_chips),
     .fallback = "false", SINGLE_THREADED},
};

static const tl_field local[] = {
    {"size", "memory of each core", SIZE(1, 0x1p30), HELD(tl_local_memory, size_bytes)},
    {"reserved", "taken by firmware and code", SIZE(0, 0x1p30),
     HELD(tl_local_memory, reserved_bytes)},
    {"alignment", "of a transfer's local address", ALIGNMENT,
     HELD(tl_local_memory, alignment_bytes), .is_power_of_two = true},
    {"buffers", "most buffers on a core", COUNT(1, 1024), HELD(tl_local_memory, buffer_limit)},
    {"semaphores", "most semaphores on a core", COUNT(0, 1024),
     HELD(tl_local_memory, semaphore_limit)},
    {"arguments", "most run-time arguments of a kernel", COUNT(1, 65536),
     HELD(tl_local_memory, argument_limit), THREADED, .elsewhere = 65536},
    {"scalar_size", "a separate memory for scalars", SIZE(0, 0x1p30),
     HELD(tl_local_memory, scalar_bytes), SINGLE_THREADED},
};

static const tl_field offchip[] = {
    {"banks", "banks of each chip", COUNT(1, 1024), HELD(tl_offchip_memory, banks_per_chip)},
    {"at", "positions that the banks are dealt to", TEXT},
    {"bank_size", "capacity of a bank", SIZE(1, 0x1p44), HELD(tl_offchip_memory, bank_bytes)},
    {"bank_bandwidth", "peak rate of a bank", RATE, HELD(tl_offchip_memory, bank_bytes_per_cycle)},
    {"read_efficiency", "share of the peak that reads sustain", SHARE,
     HELD(tl_offchip_memory, read_efficiency)},
    {"write_efficiency", "share of the peak that writes sustain", SHARE,
     HELD(tl_offchip_memory, write_efficiency)},
    {"latency", "of an access, besides the network's", DELAY,
     HELD(tl_offchip_memory, latency_cycles)},
    {"write_latency", "of a write, if that differs", DELAY,
     HELD(tl_offchip_memory, write_latency_cycles), .fallback = "latency", THREADED},
    {"read_access", "least time that a read takes of its bank", DELAY,
     HELD(tl_offchip_memory, read_access_cycles), .fallback = "0", THREADED},
    {"write_access", "least time that a write takes of its bank", DELAY,
     HELD(tl_offchip_memory, write_access_cycles), .fallback = "0", THREADED},
    {"read_alignment", "of a read's address", ALIGNMENT,
     HELD(tl_offchip_memory, read_alignment_bytes), .is_power_of_two = true},
    {"write_alignment", "of a write's address", ALIGNMENT,
     HELD(tl_offchip_memory, write_alignment_bytes), .is_power_of_two = true},
};

static const tl_field network[] = {
    {"links", "steps from each node, in routing order", TEXT},
    {"wrap", "whether links go round the edges", TRUTH},
    {"link_bandwidth", "rate of a link", RATE, HELD(tl_network_fields, link_bytes_per_cycle)},
    {"port_bandwidth", "rate into, and out of, a node", RATE, NETWORK(port_bytes_per_cycle),
     .fallback = "link_bandwidth"},
    {"hop_latency", "time to cross a link", DELAY, HELD(tl_network_fields, hop_cycles)},
    {"latency", "of a transfer, besides its hops", DELAY, NETWORK(latency_cycles)},
    {"flit", "smallest unit that a link carries", SIZE(1, 0x1p20), NETWORK(flit_bytes)},
    {"packet", "largest packet", SIZE(1, 0x1p30), NETWORK(packet_bytes)},
    {"multicast", "whether one transfer can reach many cores", TRUTH, NETWORK(multicast), THREADED},
    {"multicast_setup", "time to reserve a multicast's tree, besides its hops", DELAY,
     NETWORK(multicast_setup_cycles), .fallback = "0", THREADED},
    {"multicast_hop", "time to reserve each hop to its farthest receiver", DELAY,
     NETWORK(multicast_hop_cycles), .fallback = "0", THREADED},
    {"send_efficiency", "share of the port's rate at which a core sends", SHARE,
     NETWORK(send_efficiency), .fallback = "1", THREADED, .elsewhere = 1},
    {"buffer", "what a link's channel can hold; 0 for no limit", SIZE(0, 0x1p30),
     NETWORK(buffer_bytes), .fallback = "0", THREADED},
};

static const tl_field mover[] = {
    {"network", "the network that carries its transfers", TEXT},
    {"issue", "time to start a transfer", DELAY, HELD(tl_mover, issue_cycles)},
    {"address", "time to find a page's bank and offset", DELAY, HELD(tl_mover, address_cycles),
     .fallback = "0", THREADED},
    {"code_size", "room for its code", CODE_SIZE, HELD(tl_mover, code_bytes), UNLIMITED_CODE},
    {"workers", "processors that take rows off each core; 0 for the core's own DMA engine",
     COUNT(0, 4096), HELD(tl_mover, workers), .fallback = "0", SINGLE_THREADED},
    {"latency", "what passing through those processors adds to a transfer", DELAY,
     HELD(tl_mover, latency_cycles), .fallback = "0", SINGLE_THREADED},
};

static const tl_field matrix[] = {
    {"tile_rows", "rows of a tile", COUNT(1, 1024), MATRIX(tile_rows)},
    {"tile_columns", "columns of a tile", COUNT(1, 1024), MATRIX(tile_columns)},
    {"lofi", "time of a tile product at LoFi", WORK, PRODUCT(TL_LOFI, "lofi_cycles"), THREADED},
    {"hifi2", "time of a tile product at HiFi2", WORK, PRODUCT(TL_HIFI2, "hifi2_cycles"), THREADED},
    {"hifi3", "time of a tile product at HiFi3", WORK, PRODUCT(TL_HIFI3, "hifi3_cycles"), THREADED},
    {"hifi4", "time of a tile product at HiFi4", WORK, PRODUCT(TL_HIFI4, "hifi4_cycles"), THREADED},
    {"safe_wide_fidelity", "highest fidelity that is safe with fp32 sums", TEXT,
     HELD(tl_matrix_fields, safe_wide_fidelity), THREADED},
    {"product", "time of a tile product", WORK, HELD(tl_matrix_fields, product_cycles),
     SINGLE_THREADED},
    {"fp32_passes", "how many times longer it takes with an fp32 input", COUNT(1, 1024),
     MATRIX(fp32_passes), SINGLE_THREADED, .elsewhere = 1},
    {"array_tiles", "side of the systolic array, in tiles", COUNT(1, 16), MATRIX(array_tiles),
     .fallback = "1"},
    {"fill", "time to fill and drain the array", DELAY, MATRIX(fill_cycles), SINGLE_THREADED},
    {"weight_load", "time to load a tile of the right operand", DELAY, MATRIX(weight_load_cycles),
     SINGLE_THREADED},
    {"exposed", "share of the second busiest unit's time that is not hidden", TL_UNIT_SHARE, 0, 1,
     MATRIX(exposed_share), .fallback = "0", SINGLE_THREADED},
    {"spills", "whether temporaries take local memory", TRUTH, MATRIX(spills), SINGLE_THREADED},
    {"narrow_registers", "accumulator tiles, 16-bit", COUNT(1, 1024), MATRIX(narrow_registers)},
    {"wide_registers", "accumulator tiles, fp32", COUNT(1, 1024), MATRIX(wide_registers)},
    {"elementwise", "time to add or multiply two tiles", WORK, MATRIX(elementwise_cycles)},
    {"reduce", "time to reduce a tile", WORK, MATRIX(reduce_cycles)},
    {"unpack_bandwidth", "rate from local memory", RATE, MATRIX(unpack_bytes_per_cycle)},
    {"pack_bandwidth", "rate to local memory", RATE, MATRIX(pack_bytes_per_cycle)},
    {"wide_unpack_bandwidth", "rate from local memory, of fp32", RATE,
     MATRIX(wide_unpack_bytes_per_cycle), .fallback = "unpack_bandwidth"},
    {"accumulate_bandwidth", "rate of adding to local memory", RATE,
     MATRIX(accumulate_bytes_per_cycle), .fallback = "pack_bandwidth"},
    {"fetch", "time to start unpacking a tile, outside products", DELAY, MATRIX(fetch_cycles),
     .fallback = "0", THREADED},
    {"operand_stall", "share of an operand's unpacking that a product waits for", TL_UNIT_SHARE, 0,
     1, MATRIX(operand_stall), .fallback = "0", THREADED},
    {"handoff", "latency through unpack, math and pack", DELAY, MATRIX(handoff_cycles), THREADED},
    {"reconfigure", "time to change operation or format", DELAY, MATRIX(reconfigure_cycles),
     THREADED},
    {"code_size", "room for the compute thread's code", CODE_SIZE, MATRIX(code_bytes),
     UNLIMITED_CODE},
};

static const tl_field vector[] = {
    {"fill", "time to fill a tile with a constant", WORK, HELD(tl_vector_unit, fill_cycles)},
    {"sublanes", "rows of a register", COUNT(1, 1024), HELD(tl_vector_unit, sublanes),
     .is_power_of_two = true, SINGLE_THREADED},
    {"lanes", "columns of a register", COUNT(1, 1024), HELD(tl_vector_unit, lanes),
     .is_power_of_two = true, SINGLE_THREADED},
};

static const tl_field function[] = {
    {"time", "on a tile", WORK, HELD(tl_function_fields, cycles)},
    {"approximate_time", "on a tile, with --approximate", WORK,
     HELD(tl_function_fields, approximate_cycles), .fallback = "time"},
};

static const tl_field scalar[] = {
    {"operation", "time of an integer operation", DELAY, HELD(tl_scalar_unit, operation_cycles)},
    {"word", "time to load or store a local word", DELAY, HELD(tl_scalar_unit, word_cycles)},
    {"queue", "time of a queue or semaphore operation", DELAY, HELD(tl_scalar_unit, queue_cycles)},
    {"float_operation", "time of a float operation", DELAY, HELD(tl_scalar_unit, float_cycles),
     .fallback = "operation"},
};

static const tl_field format[] = {
    {"stored_as", "the format that holds this type", TEXT, HELD(tl_format_fields, stored_as)},
};

// Only a slice's name brings these into `df`, as dimensions and a network.
static const tl_field slices[] = {
    {"shapes", "that the chip comes in, besides whole cubes", TEXT},
    {"wrap_side", "the length at which a side of these wraps", COUNT(0, TL_MAX_EXTENT),
     .fallback = "0"},
    {"cube_side", "of the cubes that make larger slices, which wrap", COUNT(0, TL_MAX_EXTENT),
     .fallback = "0"},
    {"pod", "most chips in a slice of cubes", COUNT(0, TL_MAX_NODES), .fallback = "0"},
    {"link_bandwidth", "rate of a link between chips", RATE},
    {"hop_latency", "time to cross it", DELAY},
};

#define FIELDS(table) table, TL_LENGTH(table)

const tl_part_schema tl_part_schemas[TL_PART_KIND_COUNT] = {
    [TL_PART_HARDWARE] = {"hardware", "df.system", false, FIELDS(hardware), {"version"}},
    [TL_PART_DIMENSION] =
        {"dimension", "df.spatial_dim", true, FIELDS(dimension), {"nodes", "positions"}},
    [TL_PART_LOCAL] = {"local_memory", "df.memory", false, FIELDS(local)},
    [TL_PART_OFFCHIP] = {"offchip_memory", "df.memory", false, FIELDS(offchip)},
    [TL_PART_NETWORK] = {"network", "df.interconnects", true, FIELDS(network), {"links"}},
    [TL_PART_MOVER] = {"mover", "df.mover", true, FIELDS(mover), {"network"}},
    [TL_PART_MATRIX] = {"matrix_unit", "df.mat", false, FIELDS(matrix)},
    [TL_PART_VECTOR] = {"vector_unit", "df.vec", false, FIELDS(vector)},
    [TL_PART_FUNCTION] = {"function", "df.vec_function", true, FIELDS(function)},
    [TL_PART_SCALAR] = {"scalar_unit", "df.scalar", false, FIELDS(scalar)},
    [TL_PART_FORMAT] = {"format", "df.number_format", true, FIELDS(format)},
    [TL_PART_SLICES] = {"slices", NULL, false, FIELDS(slices)},
};

int tl_find_field(tl_part_kind kind, const char *name) {
  for (int i = 0; i < tl_part_schemas[kind].field_count; i++)
    if (!strcmp(tl_part_schemas[kind].fields[i].name, name))
      return i;
  return -1;
}

bool tl_check_field(tl_job *job, tl_location location, const char *path, const tl_field *field,
                    double value) {
  const char *unit = tl_unit_suffix(field->unit);
  if (!(value >= field->minimum && value <= field->maximum))
    return TL_FAIL(job, location, "%s is %.15g%s; it must be from %.15g to %.15g%s", path, value,
                   unit, field->minimum, field->maximum, unit);
  if ((field->unit == TL_UNIT_COUNT || field->unit == TL_UNIT_BYTES) && value != floor(value))
    return TL_FAIL(job, location, "%s is %.15g%s; it must be a whole number, such as %.0f", path,
                   value, unit, ceil(value));
  if (field->is_power_of_two && __builtin_popcountll((uint64_t)value) != 1)
    return TL_FAIL(job, location, "%s is %.15g%s; it must be a power of two", path, value, unit);
  return true;
}

bool tl_check_part_name(tl_job *job, tl_location location, const char *name) {
  bool valid = isalpha((unsigned char)name[0]);
  for (const char *c = name; *c; c++)
    valid &= isalnum((unsigned char)*c) || *c == '_';
  return valid || TL_FAIL(job, location,
                          "'%s' cannot be a name; use a letter, then letters, digits or '_'", name);
}
