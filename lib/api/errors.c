// Errors, and the version.
#include "api/call.h"

#include <stdlib.h>

struct tl_error {
  tl_status status;
  const char *message;
};

int tl_api_version(void) {
  return TL_API_VERSION;
}

const char *tl_version(void) {
  return TL_VERSION;
}

const char *tl_job_text(tl_arena *arena, tl_job *job) {
  char *printed = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&printed, &length);
  if (!stream)
    return "tileloom: error: out of memory";
  tl_job_flush(job, stream);
  fclose(stream);
  const char *text = tl_copy_string(arena, printed, length ? length - 1 : 0);
  free(printed);
  return text;
}

tl_error *tl_conclude(tl_job *job) {
  tl_error *error = job->status == TL_OK ? NULL : TL_NEW_SHARED(tl_error, NULL);
  if (error)
    *error = (tl_error){job->status, tl_job_text(tl_shared_arena(error), job)};
  tl_job_destroy(job);
  return tl_hand_out(error, TL_HANDLE_ERROR);
}

int tl_error_code(const tl_error *error) {
  if (!error)
    return 0;
  const tl_error *held = tl_object_of(error, TL_HANDLE_ERROR);
  return held ? (int)held->status : TL_ERROR_USAGE;
}

const char *tl_error_message(const tl_error *error) {
  if (!error)
    return "";
  const tl_error *held = tl_object_of(error, TL_HANDLE_ERROR);
  return held ? held->message
              : "tl_error_message: error: `error` has been destroyed, or is no such handle";
}

void tl_error_destroy(tl_error *error) {
  tl_take_back(error, TL_HANDLE_ERROR);
}
