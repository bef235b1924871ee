#include "sim/coroutine.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// swapcontext makes a system call at every switch, so it is only the fallback.
#if defined(__x86_64__) && defined(__ELF__) && !defined(TL_PORTABLE_COROUTINES)
#define OWN_SWITCH 1
typedef void *context; // a stack pointer
#else
#define OWN_SWITCH 0
#include <ucontext.h>
typedef ucontext_t context;
#endif

enum { MAPPING_BYTES = 256 << 10 };

// Lives at the top of its mapping. The stack is below it, and a guard page below that.
struct tl_coroutine {
  _Alignas(64) context own, caller;
  void (*body)(void *);
  void *argument;
};

static char *mapping_of(tl_coroutine *coroutine) {
  return (char *)(coroutine + 1) - MAPPING_BYTES;
}

static void run_body(tl_coroutine *coroutine) {
  coroutine->body(coroutine->argument);
  tl_coroutine_yield(coroutine);
}

#if OWN_SWITCH
void tl_switch_context(context *save, context *load) __attribute__((visibility("hidden")));
void tl_enter_context(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n"
        "tl_switch_context:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        "tl_enter_context:\n"
        "  mov %r15, %rdi; call *%r14\n"
        ".popsection");

// Lays out what the switch pops: six registers and a return address.
static void prepare(tl_coroutine *coroutine) {
  uintptr_t *frame = (uintptr_t *)coroutine - 7;
  frame[0] = (uintptr_t)coroutine;
  frame[1] = (uintptr_t)run_body;
  frame[6] = (uintptr_t)tl_enter_context;
  coroutine->own = frame;
}
#else
static void tl_switch_context(context *save, context *load) {
  swapcontext(save, load);
}

// makecontext passes only ints.
static void enter_context(unsigned high, unsigned low) {
  run_body((tl_coroutine *)(uintptr_t)((uint64_t)high << 32 | low));
}

static void prepare(tl_coroutine *coroutine) {
  uint64_t address = (uintptr_t)coroutine;
  getcontext(&coroutine->own);
  coroutine->own.uc_stack.ss_sp = mapping_of(coroutine);
  coroutine->own.uc_stack.ss_size = MAPPING_BYTES - sizeof *coroutine;
  makecontext(&coroutine->own, (void (*)(void))enter_context, 2, (unsigned)(address >> 32),
              (unsigned)address);
}
#endif

tl_coroutine *tl_coroutine_create(void (*body)(void *), void *argument) {
  char *mapping = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return NULL;
  mprotect(mapping, sysconf(_SC_PAGESIZE), PROT_NONE);
  tl_coroutine *coroutine = (tl_coroutine *)(mapping + MAPPING_BYTES) - 1;
  coroutine->body = body;
  coroutine->argument = argument;
  prepare(coroutine);
  return coroutine;
}

void tl_coroutine_destroy(tl_coroutine *coroutine) {
  munmap(mapping_of(coroutine), MAPPING_BYTES);
}

void tl_coroutine_resume(tl_coroutine *coroutine) {
  tl_switch_context(&coroutine->caller, &coroutine->own);
}

void tl_coroutine_yield(tl_coroutine *coroutine) {
  tl_switch_context(&coroutine->own, &coroutine->caller);
}
