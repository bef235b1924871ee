// What every public function does: check its handles and options, and turn its job into an error.
#ifndef TL_API_CALL_H
#define TL_API_CALL_H

#include "driver/options.h"
#include "machine/machine.h"
#include "support/shared.h"

#include <jansson.h>
#include <string.h>
#include <tileloom/runtime.h>

//===--- Handles: shared objects that the caller owns ---===//

typedef enum {
  TL_HANDLE_ERROR,
  TL_HANDLE_FACTS,
  TL_HANDLE_HARDWARE,
  TL_HANDLE_SOURCE,
  TL_HANDLE_EXECUTABLE,
  TL_HANDLE_CLIENT,
  TL_HANDLE_BUFFER,
  TL_HANDLE_EVENT
} tl_handle_kind;

// Makes the caller the owner, and returns the handle. NULL gives NULL.
void *tl_hand_out(void *object, tl_handle_kind kind);
// NULL if the caller does not own such a handle.
void *tl_object_of(const void *handle, tl_handle_kind kind);
// Does nothing if the caller does not own such a handle.
void tl_take_back(const void *handle, tl_handle_kind kind);

//===--- Checks: each names the public function and its parameter ---===//

// `place` is that of a pointer which holds a handle, and gets the handle's object instead.
bool tl_open_handle(tl_job *job, const char *function, const char *name, void *place,
                    tl_handle_kind kind);
void tl_report_null(tl_job *job, const char *function, const char *name);

#define TL_OPENS(job, handle, kind) tl_open_handle(job, __func__, #handle, (void *)&(handle), kind)
#define TL_HAS(job, pointer) ((pointer) || (tl_report_null(job, __func__, #pointer), false))
// For a result, which is cleared.
#define TL_GIVES(job, pointer) (TL_HAS(job, pointer) && memset(pointer, 0, sizeof *(pointer)))

// `known` is the keys allowed, separated by spaces.
bool tl_read_options(tl_job *job, const char *const *list, const char *known, tl_options *options);

// What the job has to say, as the command line prints it. The job forgets it.
const char *tl_job_text(tl_arena *arena, tl_job *job);
// Destroys the job, and returns its error or NULL.
tl_error *tl_conclude(tl_job *job);

//===--- What handles hold ---===//

struct tl_hardware {
  const char *system; // its df.system, printed
  const tl_machine *machine;
};

// Takes over the value, and hands the facts out.
tl_facts *tl_make_facts(json_t *value);
// Sets the key `remarks` to what the job has to say.
void tl_add_remarks(tl_job *job, json_t *object);
// Gives the event, which may be NULL, to the caller if it wants one.
void tl_hand_out_event(tl_event *event, tl_event **done);

#endif
