// The hardware as plain structs. Times are in cycles of the core clock.
#ifndef TL_MACHINE_MACHINE_H
#define TL_MACHINE_MACHINE_H

#include "support/dtype.h"
#include "support/function.h"

#include <stdbool.h>
#include <stdint.h>

enum { TL_MAX_DIMENSIONS = 4, TL_MAX_MOVERS = 4, TL_MAX_NETWORKS = 4 };

typedef enum { TL_LOFI, TL_HIFI2, TL_HIFI3, TL_HIFI4, TL_FIDELITY_COUNT } tl_fidelity;
extern const char *const tl_fidelity_names[TL_FIDELITY_COUNT];

// One dimension of the grid of usable cores.
typedef struct {
  const char *name;
  int size;
  int extent;       // network nodes along it, with or without a core
  bool spans_chips; // such dimensions come last
} tl_dimension;

// A place on the networks, where a core or a bank may sit.
typedef struct {
  int position[TL_MAX_DIMENSIONS];
} tl_network_node;

// One direction of a connection between two nodes.
typedef struct {
  int network, from_node, to_node;
  double bytes_per_cycle, latency_cycles;
} tl_link;

typedef struct {
  const char *name;
  bool multicast;
  int64_t flit_bytes, packet_bytes;
  double port_bytes_per_cycle; // into and out of a node, each
  double latency_cycles;       // of any transfer, besides its links'
  double send_efficiency;      // the share of its port's rate at which a core's memory is sent
  int64_t buffer_bytes;        // of each channel of a link; zero if there is no limit
  // To reserve a multicast's tree: once, and for each hop to the farthest receiver.
  double multicast_setup_cycles, multicast_hop_cycles;
} tl_network;

// A thread of each core that starts transfers and runs scalar code. A helper is a set of processors
// beside a core with one thread, which share out the rows of a block that the core leaves to them.
typedef struct {
  const char *name;
  int network;
  double issue_cycles;   // to start one transfer
  double address_cycles; // to find a page's bank and offset
  int64_t code_bytes;
  int workers;           // of a helper
  double latency_cycles; // that a helper adds to a transfer
} tl_mover;

typedef struct {
  int64_t size_bytes, reserved_bytes; // buffers start at `reserved_bytes`
  int64_t alignment_bytes;
  int buffer_limit, semaphore_limit, argument_limit;
  int64_t scalar_bytes; // a separate memory for scalars; zero if there is none
} tl_local_memory;

// Pages of a tensor are dealt to the banks in turn. A core reaches only its own chip's banks.
typedef struct {
  int bank_count, banks_per_chip; // banks are numbered chip by chip
  const int *bank_nodes;
  int64_t bank_bytes;
  double bank_bytes_per_cycle;              // peak
  double read_efficiency, write_efficiency; // the share of the peak that a bank sustains
  double latency_cycles, write_latency_cycles;
  double read_access_cycles, write_access_cycles; // the least that an access takes of its bank
  int64_t read_alignment_bytes, write_alignment_bytes;
} tl_offchip_memory;

typedef struct {
  int tile_rows, tile_columns;
  double product_cycles[TL_FIDELITY_COUNT]; // one tile times one tile
  tl_fidelity safe_wide_fidelity;           // the highest that is safe with fp32 sums
  int narrow_registers, wide_registers;     // accumulator tiles, 16-bit and fp32
  double elementwise_cycles, reduce_cycles; // a tile
  double unpack_bytes_per_cycle, pack_bytes_per_cycle;
  double wide_unpack_bytes_per_cycle; // of fp32 tiles
  double accumulate_bytes_per_cycle;  // of packing that adds to local memory
  double fetch_cycles;                // to start unpacking a tile, other than for a product
  double operand_stall;      // the share of an operand's unpacking that a product waits for
  double handoff_cycles;     // latency of one trip through unpack, math and pack
  double reconfigure_cycles; // to change operation or format
  int64_t code_bytes;
  double fill_cycles;        // to fill and drain a systolic array, once a block product
  double weight_load_cycles; // of one tile of the right operand; hidden while rows stream
  double fp32_passes;        // how many times longer a product takes with an fp32 input
  double exposed_share;      // of the second busiest unit's time, which the busiest does not hide
  int array_tiles;           // the array's side; a block's inner and column tiles round up to it
  bool spills;               // temporaries take local memory
} tl_matrix_unit;

// Cycles a tile; zero where the unit lacks the function.
typedef struct {
  double cycles[TL_FUNCTION_COUNT], approximate_cycles[TL_FUNCTION_COUNT];
  double fill_cycles;
  int sublanes, lanes; // of a register, which memory layouts follow; zero where they do not
} tl_vector_unit;

typedef struct {
  double operation_cycles, word_cycles; // one integer operation; one word of local memory
  double queue_cycles;                  // one queue or semaphore operation
  double float_cycles;                  // one float operation
} tl_scalar_unit;

typedef struct tl_machine {
  const char *name, *target, *architecture;
  double clock_ghz, launch_cycles;
  // The one mover is a DMA engine, to which the compute thread gives whole strided blocks.
  bool is_single_threaded;

  // Cores are numbered with the first dimension fastest.
  int dimension_count, core_count, chip_count;
  tl_dimension dimensions[TL_MAX_DIMENSIONS];
  const int *core_nodes;

  int node_count, link_count, network_count, mover_count;
  int helper_count; // they follow the others in `movers`
  int chip_network; // the one that joins the chips; -1 if there is one chip
  const tl_network_node *nodes;
  const tl_link *links; // of all networks
  tl_network networks[TL_MAX_NETWORKS];
  tl_mover movers[TL_MAX_MOVERS];
  const struct tl_routes *routes;

  tl_local_memory local;
  tl_offchip_memory offchip;
  tl_matrix_unit matrix;
  tl_vector_unit vector;
  tl_scalar_unit scalar;
  // The format that holds each type on the device; TL_DTYPE_COUNT where there is none.
  tl_dtype stored_as[TL_DTYPE_COUNT];
} tl_machine;

int tl_core_at(const tl_machine *machine, const int *coordinates);
void tl_core_coordinates(const tl_machine *machine, int core, int *coordinates);
int tl_chip_of_core(const tl_machine *machine, int core);

// Each writes link numbers to `links`, which has room for `link_count`, and returns how many.
// A route is in order of travel. A multicast's tree names each link once, after its parent.
// Whichever network is named, a route crosses between chips on the chip network; if that is the
// one named, it moves within a chip on the first mover's.
int tl_route(const tl_machine *machine, int network, int from_node, int to_node, int *links);
int tl_multicast_tree(const tl_machine *machine, int network, int from_node, const int *to_nodes,
                      int to_count, int *links);

static inline double tl_cycles_to_us(const tl_machine *machine, double cycles) {
  return cycles / (machine->clock_ghz * 1e3);
}

#endif
