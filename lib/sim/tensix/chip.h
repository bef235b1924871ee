// The state of the simulated chip, shared by the files of this folder.
//
// A thread keeps its own clock and runs ahead of the engine until it needs something that another
// has yet to do. Queues carry the time of each push and pop, so their order on the host does not
// matter. Only semaphores and the networks are visited in the order of virtual time.
#ifndef TL_SIM_TENSIX_CHIP_H
#define TL_SIM_TENSIX_CHIP_H

#include "sim/fabric.h"
#include "sim/resources/tileloom_sim.h"
#include "sim/tensix/tiles.h"
#include "sim/trial.h"

typedef struct tl_tensix_chip tl_tensix_chip;

// Buffers lie below this address, and semaphores just above it.
enum { TL_LOCAL_ADDRESS_LIMIT = 1 << 30 };

// Bytes of local memory that a transfer is using.
typedef struct {
  uint32_t begin, end;
  tl_tensix_thread *thread;
  int64_t sequence; // among the thread's writes to other cores
  bool multicast;
} tl_claim;

typedef struct {
  uint32_t begin, end; // around them all
  TL_LIST(tl_claim) list;
} tl_claims;

// Read into, and not awaited; sent from, and not flushed; sent to, and not known to have arrived.
typedef enum { TL_BEING_READ, TL_BEING_SENT, TL_BEING_RECEIVED, TL_CLAIM_KINDS } tl_claim_kind;

// The back or the front of a queue.
typedef struct {
  tl_tensix_thread *thread; // the only one that may use this end
  uint32_t position, held;  // in tiles
  double held_since;
  bool asleep;
} tl_queue_end;

typedef struct {
  const tl_manifest_buffer *declared;
  uint32_t address, end_address, tiles, tile_bytes;
  uint32_t filled;
  tl_queue_end back, front;
  double *changed_at; // when each tile was last pushed or popped
  tl_claims claims[TL_CLAIM_KINDS];
  bool has_data; // in a run without data: something that steers has been here
} tl_queue;

typedef struct {
  uint32_t value;
  bool is_unseen; // another core has signalled since a wait last ended
  tl_tensix_thread *last_signaller, *unflushed_sender;
} tl_core_semaphore;

typedef struct {
  int number, coordinates[TL_MAX_DIMENSIONS];
  uint8_t *memory;
  tl_queue *queues; // in the manifest's order
  tl_core_semaphore *semaphores;
  tl_tensix_thread *threads, *multicaster[TL_MAX_NETWORKS];
} tl_tensix_core;

// Data that moves when its transfer is awaited.
typedef struct {
  uint8_t *to;
  const uint8_t *from;
  uint32_t bytes;
} tl_move;
typedef TL_LIST(tl_move) tl_moves;

// The other cores that a thread sends to.
typedef struct {
  uint64_t box;
  int count;
  tl_tensix_core **cores;
  const tl_path *path;
  bool has_claims;
} tl_destinations;

typedef struct {
  double clock;
  int network;
  tl_tally reads, departures, writes, increments;
  int64_t open_reads, open_writes, open_increments; // started since the last barrier
  int64_t sent_sequence, flushed_sequence;
  tl_moves read_moves, page_moves, core_moves;
  int staged_moves; // the leading `page_moves` were flushed, and own a copy of their source
  TL_LIST(tl_destinations *) destinations;
  const tl_path *linked_path;   // that the next transfer must take
  const tl_path *own_path;      // from the core to itself, once used
  const tl_path **holder_paths; // from each core and to it, once used
  tl_queue *last_queue;
} tl_mover_state;

typedef enum { TL_RELEASED, TL_ACQUIRED, TL_COMMITTED, TL_PACKING } tl_register_phase;

// Unpack, math and pack are three processors that run the same source.
typedef struct {
  double unpack_clock, math_clock, pack_clock;
  double math_began_at, half_free_at[2];
  int half;
  tl_register_phase phase;
  bool started, accumulating;
  tl_dtype srca, srcb, out;
  tl_sim_mode mode;
  tl_sim_part vector_part; // all that the vector unit works on
  tl_tile *registers;
  bool *written; // since they were acquired
} tl_compute_state;

// What a sleeping thread needs. With neither queue nor semaphore, it only needs time to pass.
typedef struct {
  tl_queue *queue;
  bool at_back;
  tl_core_semaphore *semaphore;
  uint32_t amount;
} tl_need;

struct tl_tensix_thread {
  tl_task task;
  tl_tensix_chip *chip;
  tl_tensix_core *core;
  const char *name;
  tl_thread_entry *entry;
  bool computes;
  const tl_mover *costs; // NULL if it computes
  tl_need need;
  tl_mover_state mover;
  tl_compute_state compute;
};

struct tl_tensix_chip {
  tl_sim_calls calls; // first, so that the table leads back here
  tl_trial *trial;
  tl_arena *arena;
  const tl_machine *machine;
  const tl_manifest_kernel *kernel;
  tl_fabric *fabric;
  const tl_tile_arithmetic *arithmetic;
  bool with_data;
  int core_count, register_count;
  tl_tensix_core *cores;                         // the kernel's box, first dimension fastest
  int *queue_of_index;                           // by buffer index; -1 where there is none
  tl_tile *operands;                             // room for the operands of one operation
  const char *function_names[TL_FUNCTION_COUNT]; // as the kernel last spelled them
  tl_event *spare_signals;
  uint64_t delay_state, landing_state; // apart, so that a run without data has the same delays
  double end_time;
  tl_engine *engine; // with the fabric, that of all the kernels that run at once
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration.
#define TL_DECLARE_CALL(result, name, parameters) result tl_tensix_##name parameters;
#pragma GCC visibility push(hidden)
TL_SIM_CALLS(TL_DECLARE_CALL, tl_tensix_thread *thread, uint32_t)

//===--- diagnose.c ---===//

// Ends the run, naming the core and the thread.
_Noreturn void tl_violation(const tl_tensix_thread *thread, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));
const char *tl_thread_label(const tl_tensix_thread *thread);
void tl_check_thread_end(tl_tensix_thread *thread);
// Once nothing is left to happen: deadlock, and queues that still hold tiles.
void tl_check_kernel_end(tl_tensix_chip *chip);

//===--- queues.c ---===//

static inline tl_queue *tl_queue_of(const tl_tensix_thread *thread, uint32_t cb) {
  const tl_tensix_chip *chip = thread->chip;
  if (cb >= (uint32_t)chip->machine->local.buffer_limit || chip->queue_of_index[cb] < 0)
    tl_violation(thread, "uses buffer %u, which the manifest does not declare", cb);
  return &thread->core->queues[chip->queue_of_index[cb]];
}

// Whether the bytes are among the tiles that an end has reserved or waited for.
bool tl_end_holds(const tl_queue *queue, const tl_queue_end *end, uint32_t address, uint32_t bytes);

//===--- local_memory.c ---===//

typedef enum { TL_LOOKS, TL_CHANGES } tl_access;

// The buffer that holds all the bytes. `action` begins the message: "reads into".
tl_queue *tl_queue_around(tl_tensix_thread *thread, uint32_t address, uint32_t bytes,
                          const char *action);
// The same, after checking that the thread holds the bytes and that no transfer is in the way.
tl_queue *tl_access_local(tl_tensix_thread *thread, uint32_t address, uint32_t bytes,
                          tl_access access, const char *action);
void tl_check_unclaimed(const tl_tensix_thread *thread, const tl_queue *queue, uint32_t address,
                        uint32_t bytes, tl_access access, const char *action);
void tl_add_claim(tl_arena *arena, tl_claims *claims, tl_claim claim);
// Drops a thread's claims of one kind on a core: all, or those that `signal` arrives after.
void tl_drop_claims(const tl_tensix_thread *thread, tl_tensix_core *core, tl_claim_kind kind,
                    const tl_claim *signal);

//===--- addresses.c ---===//

typedef enum { TL_NOC_INVALID, TL_NOC_PAGE, TL_NOC_CORE, TL_NOC_BOX } tl_noc_kind;

typedef struct {
  const tl_paged_storage *storage;
  int bank, holder; // one of them is -1
  int64_t offset;   // in the storage's bytes
} tl_page_place;

tl_noc_kind tl_noc_kind_of(uint64_t noc);
uint32_t tl_noc_local_address(uint64_t noc);
// Each checks that the place exists. `count` is how many cores the kernel says there are.
tl_page_place tl_resolve_page(const tl_tensix_thread *thread, uint64_t noc, uint32_t bytes);
tl_destinations *tl_resolve_core(tl_tensix_thread *thread, uint64_t noc, const char *what);
tl_destinations *tl_resolve_box(tl_tensix_thread *thread, uint64_t noc, uint32_t count,
                                const char *what);

//===--- transfers.c ---===//

// Charges the thread for starting a transfer, and sends it.
void tl_issue(tl_tensix_thread *thread, tl_transfer transfer);

//===--- compute.c ---===//

// Checks the init and the registers for an operation on `count` registers from `dst`.
void tl_begin_operation(tl_tensix_thread *thread, const tl_sim_mode *mode, const tl_queue *input,
                        uint32_t dst, uint32_t count);
void tl_check_mode(const tl_tensix_thread *thread, const tl_sim_mode *mode, const tl_queue *input);
void tl_check_registers(const tl_tensix_thread *thread, uint32_t dst, uint32_t count,
                        const char *action, const char *subject);
// Both check the format in force and what the thread holds, and return the first tile's bytes.
const uint8_t *tl_input_tiles(const tl_tensix_thread *thread, const tl_queue *queue,
                              tl_dtype in_force, uint64_t first, uint64_t count);
uint8_t *tl_output_tiles(const tl_tensix_thread *thread, const tl_queue *queue, uint32_t first,
                         uint32_t count);
// Zero, if nothing has written it since it was acquired.
tl_tile *tl_register(tl_tensix_thread *thread, uint32_t dst);
void tl_charge_math(tl_tensix_thread *thread, double unpack_cycles, double cycles);
void tl_charge_pack(tl_tensix_thread *thread, double bytes);
#pragma GCC visibility pop

#endif
