// compile_many THREADS ROUNDS HW PROGRAM [OPTION...]: each thread compiles the program so many
// times, and all must get the same bytes. Prints the heap in use halfway and at the end.
#include <tileloom/tileloom.h>

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 64, MOST_BYTES = 1 << 20 };

typedef struct {
  const char *hardware_name;
  const char *const *options;
  long rounds;
  char program[MOST_BYTES];
  size_t size_bytes;
  pthread_mutex_t lock;
  tl_executable *first;
} trial;

static void check(tl_error *error) {
  if (error) {
    fprintf(stderr, "%s\n", tl_error_message(error));
    exit(1);
  }
}

static void compare(trial *all, tl_executable *executable) {
  pthread_mutex_lock(&all->lock);
  tl_executable *first = all->first = all->first ? all->first : executable;
  pthread_mutex_unlock(&all->lock);
  const void *data, *expected;
  size_t size_bytes, expected_bytes;
  check(tl_executable_serialize(executable, &data, &size_bytes));
  check(tl_executable_serialize(first, &expected, &expected_bytes));
  if (size_bytes != expected_bytes || memcmp(data, expected, size_bytes) != 0) {
    fputs("two compiles differ\n", stderr);
    exit(1);
  }
  if (executable != first)
    tl_executable_destroy(executable);
}

static void *compile_often(void *data) {
  trial *all = data;
  for (long round = 0; round < all->rounds; round++) {
    tl_hardware *hardware;
    tl_source *source;
    tl_executable *executable;
    check(tl_hardware_create(all->hardware_name, NULL, &hardware));
    check(tl_source_create("program", all->program, all->size_bytes, &source));
    check(tl_source_compile(source, hardware, all->options, &executable));
    compare(all, executable);
    tl_source_destroy(source);
    tl_hardware_destroy(hardware);
  }
  return NULL;
}

static void run_threads(trial *all, long count) {
  pthread_t threads[MOST_THREADS];
  for (long i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, compile_often, all);
  for (long i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  struct mallinfo2 heap = mallinfo2();
  fprintf(stderr, "%zu\n", heap.uordblks + heap.hblkhd);
}

int main(int count, char **words) {
  static trial all = {.lock = PTHREAD_MUTEX_INITIALIZER};
  FILE *file = count > 4 ? fopen(words[4], "rb") : NULL;
  if (!file)
    return 2;
  all.size_bytes = fread(all.program, 1, sizeof all.program, file);
  fclose(file);
  all.hardware_name = words[3];
  all.options = (const char *const *)words + 5;
  all.rounds = strtol(words[2], NULL, 10) / 2;
  long threads = strtol(words[1], NULL, 10);
  if (threads > MOST_THREADS)
    return 2;
  for (int half = 0; half < 2; half++)
    run_threads(&all, threads);
  tl_executable_destroy(all.first);
  return 0;
}
