// Watches a thread's calls, and crashes if one that follows probe() turns out to have had work.
enum { READS = 1, UNFLUSHED = 2, WRITES = 4, INCREMENTS = 8 };
enum { MOST_THREADS = 4096, MOST_QUEUES = 64, MOST_SEMAPHORES = 64, MOST_WRITES = 256 };

typedef struct {
  void *thread;
  int open, is_probing, owes_write_barrier, write_count, cleared_count;
  uint32_t waited[MOST_QUEUES];
  uintptr_t cleared[MOST_SEMAPHORES];
  struct {
    uint64_t start, end;
  } writes[MOST_WRITES];
} watch;

static watch *own(void) {
  static watch all[MOST_THREADS];
  void *thread = tl_sim->enter(tl_sim, "probe:0", TL_SIM_ANY);
  watch *w = all;
  while (w->thread && w->thread != thread)
    w++;
  w->thread = thread;
  return w;
}

static void has_work_if(int condition) {
  if (condition)
    *(volatile int *)0 = 0;
}

static void probe(void) {
  own()->is_probing = 1;
}

static int is_probed(watch *w) {
  int was = w->is_probing;
  w->is_probing = 0;
  return was;
}

static void see_barrier(int kinds) {
  watch *w = own();
  has_work_if(is_probed(w) && w->open & kinds);
  w->open &= ~kinds;
}

// Once its data has left, a barrier matters only if something relies on it before the next.
static void see_write_barrier(void) {
  watch *w = own();
  if (is_probed(w)) {
    has_work_if(w->open & UNFLUSHED);
    w->owes_write_barrier = w->open & WRITES;
  } else {
    w->open &= ~(UNFLUSHED | WRITES);
    w->owes_write_barrier = w->write_count = 0;
  }
}

static void see_announcement(int opens) {
  has_work_if(own()->owes_write_barrier);
  own()->open |= opens;
}

static void see_transfer(uint64_t noc, uint32_t bytes, int opens) {
  watch *w = own();
  has_work_if(w->owes_write_barrier && w->write_count == MOST_WRITES);
  for (int i = 0; w->owes_write_barrier && i < w->write_count; i++)
    has_work_if(noc < w->writes[i].end && w->writes[i].start < noc + bytes);
  if (opens & WRITES && w->write_count < MOST_WRITES) {
    w->writes[w->write_count].start = noc;
    w->writes[w->write_count++].end = noc + bytes;
  }
  w->open |= opens;
}

static void see_wait(uint32_t cb, uint32_t tiles) {
  watch *w = own();
  has_work_if(is_probed(w) && tiles > w->waited[cb]);
  w->waited[cb] = tiles > w->waited[cb] ? tiles : w->waited[cb];
}

// A semaphore's value matters only if the thread looks at it again.
static void see_semaphore(uintptr_t address, int is_set) {
  watch *w = own();
  for (int i = 0; i < w->cleared_count; i++)
    has_work_if(w->cleared[i] == address);
  if (is_set && is_probed(w))
    w->cleared[w->cleared_count++] = address;
}

#undef cb_push_back
#undef cb_wait_front
#undef cb_pop_front
#undef noc_async_read
#undef tl_read_zeros
#undef noc_async_write
#undef noc_async_write_multicast
#undef tl_multicast_linked
#undef noc_async_read_barrier
#undef noc_async_writes_flushed
#undef noc_async_write_barrier
#undef noc_async_atomic_barrier
#undef noc_semaphore_wait
#undef noc_semaphore_set
#undef noc_semaphore_inc
#undef noc_semaphore_set_multicast
#define SENDS (UNFLUSHED | WRITES)
#define cb_push_back(...) (see_announcement(0), TL_ANY(push, __VA_ARGS__))
#define cb_wait_front(...) (see_wait(__VA_ARGS__), TL_ANY(wait, __VA_ARGS__))
#define cb_pop_front(cb, tiles) (own()->waited[cb] = 0, TL_ANY(pop, cb, tiles))
#define noc_async_read(noc, to, n) (see_transfer(noc, n, READS), TL_MOVER(read, noc, to, n))
#define tl_read_zeros(...) (own()->open |= READS, TL_MOVER(read_zeros, __VA_ARGS__))
#define noc_async_write(from, noc, n) (see_transfer(noc, n, SENDS), TL_MOVER(write, from, noc, n))
#define noc_async_write_multicast(...)                                                             \
  (see_announcement(SENDS), TL_MOVER(multicast, __VA_ARGS__, 0))
#define tl_multicast_linked(...) (see_announcement(SENDS), TL_MOVER(multicast, __VA_ARGS__, 1))
#define noc_async_read_barrier() (see_barrier(READS), TL_MOVER(await_reads))
#define noc_async_writes_flushed() (see_barrier(UNFLUSHED), TL_MOVER(flush_writes))
#define noc_async_write_barrier() (see_write_barrier(), TL_MOVER(await_writes))
#define noc_async_atomic_barrier() (see_barrier(INCREMENTS), TL_MOVER(await_increments))
#define noc_semaphore_wait(at, value)                                                              \
  (see_semaphore((uintptr_t)(at), 0), TL_MOVER(semaphore_wait, (uintptr_t)(at), value))
#define noc_semaphore_set(at, value)                                                               \
  (see_semaphore((uintptr_t)(at), 1), TL_MOVER(semaphore_set, (uintptr_t)(at), value))
#define noc_semaphore_inc(...) (see_announcement(INCREMENTS), TL_MOVER(semaphore_add, __VA_ARGS__))
#define noc_semaphore_set_multicast(at, ...)                                                       \
  (see_semaphore(at, 0), see_announcement(SENDS), TL_MOVER(semaphore_multicast, at, __VA_ARGS__))
