// A task is one setup of a workload, to be timed or checked. It travels as a folder, in which a
// worker of each pool takes one step: `compile`, then `measure`.
#ifndef TL_TUNE_TASK_H
#define TL_TUNE_TASK_H

#include "store/workloads.h"

#define TL_TASK_FILE "task.json"
// A step that writes this ends the task.
#define TL_REPLY_FILE "reply.json"

// Where kernels run. A text that does not apply is empty.
typedef struct {
  const char *device;  // checks their numbers, and times them unless there is a command
  const char *chip;    // a printed df.system, which is simulated in place of the workload's
  const char *command; // the user's, which prints the time of a compiled folder
  const char *folder;  // where the command runs
  const char *inputs;
  double timeout_seconds, tolerance;
} tl_rig;

// "sim", "metalium", "chip" or "command", then after a colon a hash of any particulars.
const char *tl_rig_name(tl_arena *arena, const tl_rig *rig);
bool tl_rig_is_noisy(const tl_rig *rig);

typedef struct {
  tl_recipe recipe;
  tl_setup setup;
  tl_rig rig;
  bool is_check; // of its numbers, in place of timing it
} tl_task;

typedef struct {
  const char *error; // NULL if all went well
  double time_us;
  bool is_refused; // by the compiler, so the error says nothing of the rig
} tl_reply;

const char *tl_task_text(tl_arena *arena, const tl_task *task);
// False if there is none yet.
bool tl_read_reply(tl_arena *arena, const char *folder, tl_reply *reply);
// What goes wrong with the step goes into the reply.
bool tl_take_step(tl_job *job, const char *step, const char *folder);

#endif
