// The handles that callers own, so that one which is destroyed or of another kind gives an error
// and is never followed.
#include "api/call.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *owned[TL_HANDLE_EVENT + 1]; // search trees

static int by_address(const void *left, const void *right) {
  return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void *tl_hand_out(void *object, tl_handle_kind kind) {
  pthread_mutex_lock(&lock);
  if (object)
    tsearch(object, &owned[kind], by_address);
  pthread_mutex_unlock(&lock);
  return object;
}

bool tl_is_handed_out(const void *handle, tl_handle_kind kind) {
  pthread_mutex_lock(&lock);
  bool found = tfind(handle, &owned[kind], by_address);
  pthread_mutex_unlock(&lock);
  return found;
}

void tl_take_back(const void *handle, tl_handle_kind kind) {
  pthread_mutex_lock(&lock);
  bool found = tfind(handle, &owned[kind], by_address);
  if (found)
    tdelete(handle, &owned[kind], by_address);
  pthread_mutex_unlock(&lock);
  if (found)
    tl_release(handle);
}

void tl_report_null(tl_job *job, const char *function, const char *name) {
  tl_report(job, TL_ERROR, TL_BAD_USAGE, (tl_location){function}, "`%s` is NULL", name);
}

bool tl_check_handle(tl_job *job, const char *function, const char *name, const void *handle,
                     tl_handle_kind kind) {
  if (tl_is_handed_out(handle, kind))
    return true;
  tl_report(job, TL_ERROR, TL_BAD_USAGE, (tl_location){function}, "`%s` %s", name,
            handle ? "has been destroyed, or is no such handle" : "is NULL");
  return false;
}
