// Transfer patterns: what some movers read, write and multicast, with no program around it. They
// are timed on the fabric that kernels use, at the same costs. docs/calibration.md has the syntax.
#ifndef TL_SIM_PATTERN_H
#define TL_SIM_PATTERN_H

#include "machine/machine.h"
#include "support/job.h"

typedef struct {
  int low[TL_MAX_DIMENSIONS], high[TL_MAX_DIMENSIONS];
} tl_core_box;

typedef enum { TL_AT_CORES, TL_AT_BANK, TL_AT_PAGES } tl_pattern_place;

typedef enum {
  TL_PATTERN_READ,
  TL_PATTERN_WRITE,
  TL_PATTERN_MULTICAST,
  TL_PATTERN_LINKED,
  TL_PATTERN_BARRIER,
  TL_PATTERN_PACE,
  TL_PATTERN_STAGGER
} tl_pattern_verb;

enum { TL_OWN_BANK = -1 };

typedef struct {
  tl_pattern_verb verb;
  int count, bytes; // for a pace or a stagger, `count` is its cycles
  tl_pattern_place place;
  tl_core_box cores;
  int bank;
  int unknown; // that stands for those cycles, or -1
} tl_pattern_step;

// The same steps on each core of a box.
typedef struct {
  tl_core_box cores;
  int mover, network;
  TL_LIST(tl_pattern_step) steps;
} tl_pattern_threads;

typedef struct {
  TL_LIST(tl_pattern_threads) threads;
  bool takes_median; // of the threads' times, and not the longest
} tl_transfer_pattern;

// A time that belongs to a measurement and not to the chip.
typedef struct {
  const char *name;
  int guess_cycles;
} tl_unknown;

typedef TL_LIST(tl_unknown) tl_unknowns;

// The position of a name among the unknowns, to which it is added if it is new.
int tl_find_unknown(tl_arena *arena, tl_unknowns *unknowns, const char *name);
// The pattern is valid on every machine with the same cores, banks, movers and networks.
bool tl_transfer_pattern_read(tl_job *job, tl_location location, const tl_machine *machine,
                              const char *text, tl_unknowns *unknowns,
                              tl_transfer_pattern *pattern);
bool tl_transfer_pattern_time(tl_job *job, const tl_machine *machine,
                              const tl_transfer_pattern *pattern, const double *unknown_cycles,
                              double *cycles);

#endif
