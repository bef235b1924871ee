// The stages of the compiler. Each reads the module and leaves its result there.
#ifndef TL_DRIVER_PASSES_H
#define TL_DRIVER_PASSES_H

#include "driver/options.h"
#include "ir/ir.h"
#include "mapping/plan.h"
#include "support/files.h"
#include "support/launch.h"

// The module that passes work on, and what they found that a caller may want to show or run.
// No pass reads these results: the next stage sees only the IR.
typedef struct {
  tl_job *job;
  MlirOperation module;
  tl_launch launch;                                   // df-fuse or df-raise
  struct tl_sequence *sequence;                       // df-fuse, of a graph
  TL_LIST(const struct tl_ranking *) kernel_rankings; // df-plan, of a df.graph
  const struct tl_ranking *ranking;                   // df-plan
  tl_files files;                                     // df-emit
  tl_file source;                   // the program as it was read, if the pipeline did so
  const struct tl_profile *profile; // NULL without a tuning store
  bool store_hit;
} tl_compilation;

typedef struct {
  const char *name, *summary;
  const char *keys; // of its options, separated by spaces
  bool (*run)(tl_compilation *compilation, const tl_options *options);
} tl_pass;

// In pipeline order, and ended by a NULL name.
extern const tl_pass tl_passes[];

// Whether the strategy or the plan is `scalar`.
bool tl_asks_for_scalar_code(const tl_options *options);
// Tells the user of the error that the tile program met, and gives its place.
tl_location tl_remark_on_scalar_code(tl_job *job, const tl_job *refused);

// Binds the launch to the entry that the options name.
bool tl_bind_entry(tl_compilation *compilation, const tl_options *options, MlirOperation entry);
// The entry's callees are part of the program by then, and other functions are not compiled.
void tl_remove_functions(MlirOperation module);
bool tl_read_machine(const tl_compilation *compilation, const tl_machine **machine);
// The machine, the precision and the reservation: a problem without an analysis.
bool tl_read_setting(const tl_compilation *compilation, const tl_options *options,
                     tl_problem **problem);

// A `df.graph` holds a module for each kernel, on which passes run as on a whole program.
bool tl_holds_graph(const tl_compilation *compilation);
bool tl_run_on_kernels(const tl_compilation *compilation, const tl_options *options,
                       bool (*run)(tl_compilation *compilation, const tl_options *options));
bool tl_plan_graph(tl_compilation *compilation, const tl_options *options);
// Brings a sequence's memory report up to date with its plans, and fails if they do not fit.
bool tl_settle_graph_memory(const tl_compilation *compilation);

bool tl_pass_load_hardware(tl_compilation *compilation, const tl_options *options);
bool tl_pass_fuse(tl_compilation *compilation, const tl_options *options);
bool tl_pass_raise(tl_compilation *compilation, const tl_options *options);
bool tl_pass_annotate_reuse(tl_compilation *compilation, const tl_options *options);
bool tl_pass_plan(tl_compilation *compilation, const tl_options *options);
bool tl_pass_schedule(tl_compilation *compilation, const tl_options *options);
bool tl_pass_lower(tl_compilation *compilation, const tl_options *options);
bool tl_pass_verify(tl_compilation *compilation, const tl_options *options);
bool tl_pass_emit(tl_compilation *compilation, const tl_options *options);

#endif
