// The two pools that do tasks: one compiles, and the other has the devices.
#ifndef TL_TUNE_WORKERS_H
#define TL_TUNE_WORKERS_H

#include "tune/task.h"

typedef struct {
  const char *tool;    // the path of `tileloom`, beside which is tileloom-cluster
  const char *cluster; // a Dask scheduler's address, or NULL for this computer
  int compiler_count, device_count;
} tl_pools;

typedef struct tl_workers tl_workers;
typedef struct tl_ticket tl_ticket;

// NULL, with an error, if the cluster cannot be reached.
tl_workers *tl_workers_start(tl_job *job, const tl_pools *pools);
// Every ticket has been collected by then.
void tl_workers_stop(tl_workers *workers);

// Any thread may submit. At the deadline, on tl_now_ms's clock, the task is given up.
tl_ticket *tl_submit(tl_workers *workers, const tl_task *task, double deadline_ms);
void tl_give_up(tl_ticket *ticket);
// Waits, and frees the ticket. False if the task was given up.
bool tl_collect(tl_ticket *ticket, tl_arena *arena, tl_reply *reply);

#endif
