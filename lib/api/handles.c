// A handle is a number that is never used again, not an address. So one that has been destroyed,
// or is of another kind, gives an error and never leads to some other object.
#include "api/call.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
  uintptr_t number;
  tl_handle_kind kind;
  void *object;
} entry;

// Other languages' runtimes expect a pointer to be aligned, and not near NULL.
enum { FIRST_NUMBER = 1 << 20, NUMBER_STEP = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *entries; // a search tree
static uintptr_t last_number = FIRST_NUMBER;

static int by_number(const void *left, const void *right) {
  const entry *a = left, *b = right;
  return (a->number > b->number) - (a->number < b->number);
}

void *tl_hand_out(void *object, tl_handle_kind kind) {
  if (!object)
    return NULL;
  entry *made = malloc(sizeof *made);
  pthread_mutex_lock(&lock);
  uintptr_t number = last_number += NUMBER_STEP;
  if (made)
    *made = (entry){number, kind, object};
  if (!made || !tsearch(made, &entries, by_number))
    abort(); // out of memory, as in an arena
  pthread_mutex_unlock(&lock);
  return (void *)number; // NOLINT(performance-no-int-to-ptr)
}

static void *look_up(const void *handle, tl_handle_kind kind, bool forget) {
  entry key = {(uintptr_t)handle};
  pthread_mutex_lock(&lock);
  entry **node = (entry **)tfind(&key, &entries, by_number), *found = node ? *node : NULL;
  void *object = found && found->kind == kind ? found->object : NULL;
  if (object && forget) {
    tdelete(&key, &entries, by_number);
    free(found);
  }
  pthread_mutex_unlock(&lock);
  return object;
}

void *tl_object_of(const void *handle, tl_handle_kind kind) {
  return look_up(handle, kind, false);
}

void tl_take_back(const void *handle, tl_handle_kind kind) {
  tl_release(look_up(handle, kind, true));
}

void tl_report_null(tl_job *job, const char *function, const char *name) {
  tl_report(job, TL_ERROR, TL_BAD_USAGE, (tl_location){function}, "`%s` is NULL", name);
}

bool tl_open_handle(tl_job *job, const char *function, const char *name, void *place,
                    tl_handle_kind kind) {
  const void *handle;
  memcpy((void *)&handle, place, sizeof handle);
  void *object = tl_object_of(handle, kind);
  memcpy(place, (void *)&object, sizeof object);
  if (!object)
    tl_report(job, TL_ERROR, TL_BAD_USAGE, (tl_location){function}, "`%s` %s", name,
              handle ? "has been destroyed, or is no such handle" : "is NULL");
  return object;
}
