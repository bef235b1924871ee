// A kernel reduced to its control flow and its synchronisation, which the verifier can run.
#ifndef TL_LOWER_PROTOCOL_H
#define TL_LOWER_PROTOCOL_H

#include "ir/ir.h"
#include "machine/machine.h"

typedef enum {
  TL_DO_CONSTANT,
  TL_DO_COORDINATE,
  TL_DO_FUNCTION,
  TL_DO_JUMP,
  TL_DO_JUMP_UNLESS,
  TL_DO_RESERVE,
  TL_DO_PUSH,
  TL_DO_WAIT,
  TL_DO_POP,
  TL_DO_TOUCH_FRONT, // reads tiles that must have been waited for
  TL_DO_TOUCH_BACK,  // writes tiles that must have been reserved
  TL_DO_START_READ,
  TL_DO_READ_AHEAD, // into the block after the back
  TL_DO_START_WRITE,
  TL_DO_FINISH_READ, // on a core with one thread
  TL_DO_FINISH_WRITE,
  TL_DO_SELECT_BLOCK,
  TL_DO_AWAIT_READS,
  TL_DO_AWAIT_WRITES,
  TL_DO_MULTICAST,
  TL_DO_SHIFT,
  TL_DO_FORWARD,
  TL_DO_SEND,
  TL_DO_SIGNAL_GROUP,
  TL_DO_SIGNAL,
  TL_DO_SEMAPHORE_WAIT,
  TL_DO_SEMAPHORE_SET,
} tl_action;

// Values live in numbered cells, and cell 0 is zero. A number of tiles is inputs[0] + number.
typedef struct {
  tl_action action;
  tl_function function;
  int result, inputs[TL_MAX_DIMENSIONS];
  int object; // a buffer, a semaphore, or where to jump
  int64_t number, extent[TL_MAX_DIMENSIONS];
  MlirOperation op;
} tl_instruction;

typedef struct {
  const char *name;
  int network; // -1 for the compute thread
  int cell_count;
  TL_LIST(tl_instruction) code;
} tl_protocol_thread;

typedef struct {
  const char *name;
  int64_t tiles, address, size_bytes, blocks;
  MlirOperation op;
} tl_protocol_buffer;

typedef struct {
  const tl_machine *machine;
  int64_t cores[TL_MAX_DIMENSIONS];
  TL_LIST(tl_protocol_buffer) buffers;
  TL_LIST(const char *) semaphores;
  TL_LIST(tl_protocol_thread) threads;
} tl_protocol;

bool tl_read_protocol(tl_job *job, const tl_machine *machine, MlirOperation kernel,
                      tl_protocol *protocol);
// Runs every thread of every core, taking cores first to last or last to first.
bool tl_run_protocol(tl_job *job, const tl_protocol *protocol, bool backwards);

#endif
