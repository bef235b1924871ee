#include "support/own_thread.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>

// MLIR's parser, verifier and printer all recurse. Pages that are never touched cost nothing.
enum { STACK_BYTES = 512 << 20 };

typedef struct {
  void (*work)(void *data);
  void *data;
} errand;

// In the host's locale, a number in a kernel might be printed with a comma.
static void do_errand(errand todo) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), earlier = uselocale(plain);
  todo.work(todo.data);
  uselocale(earlier);
  freelocale(plain);
}

static void *start(void *argument) {
  errand todo = *(errand *)argument;
  free(argument);
  do_errand(todo);
  return NULL;
}

void tl_on_own_thread(void (*work)(void *data), void *data, bool is_detached) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t thread;
  errand todo = {work, data}, *copy = malloc(sizeof todo);
  if (copy)
    *copy = todo;
  if (!copy || pthread_create(&thread, &attributes, start, copy) != 0) {
    free(copy);
    do_errand(todo);
  } else if (is_detached) {
    pthread_detach(thread);
  } else {
    pthread_join(thread, NULL);
  }
  pthread_attr_destroy(&attributes);
}
