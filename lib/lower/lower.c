// The declarations of the per-core program: storages, buffers and semaphores.
#include "lower/lower.h"

#include "ir/scalar_code.h"
#include "lower/page_order.h"
#include "lower/thread.h"
#include "mapping/local_homes.h"
#include "mapping/sharding.h"
#include "mapping/spelling.h"

#include <ctype.h>
#include <string.h>

// Then a run without data cannot tell where loads go, and needs every input.
static bool earlier_results_steer(const tl_schedule *const *schedules, int count) {
  for (int writer = 0; writer < count; writer++) {
    const tl_analysis *earlier = schedules[writer]->problem->analysis;
    for (int reader = writer + 1; reader < count; reader++)
      for (int i = 0; i < earlier->program->storages.count; i++)
        if (earlier->storages[i].written &&
            schedules[reader]->problem->analysis->storages[i].steers)
          return true;
  }
  return false;
}

// The kernels that use a storage agree on its layout. It is `read` only if the host must fill it.
static void declare_storage(const tl_builder *b, const tl_schedule *const *schedules, int count,
                            int index) {
  const tl_schedule *schedule = schedules[count - 1];
  tl_storage_facts facts = {0};
  for (int i = 0; i < count; i++) {
    const tl_analysis *analysis = schedules[i]->problem->analysis;
    if (index >= analysis->program->storages.count)
      continue;
    tl_storage_facts own = analysis->storages[index];
    facts = (tl_storage_facts){facts.read || (own.read && !facts.written),
                               facts.written || own.written, facts.steers || own.steers};
    if (own.read || own.written)
      schedule = schedules[i];
  }
  facts.steers |= facts.read && earlier_results_steer(schedules, count);
  const tl_problem *problem = schedule->problem;
  const tl_storage *storage = &problem->analysis->program->storages.items[index];
  tl_view view = schedule->tiling->views[index];
  MlirOperation op = tl_build(
      b, "df.storage",
      TL_ATTRIBUTES(tl_label(b, "sym_name", storage->name),
                    tl_label(b, "dtype", tl_dtype_name(storage->type)),
                    tl_integer(b, "elements", storage->elements),
                    tl_integers(b, "shape", storage->shape, storage->rank),
                    tl_label(b, "format", tl_dtype_name(tl_storage_format(problem, index))),
                    tl_label(b, "layout", view.tiled ? "tiles" : "rows"),
                    tl_integers(b, "view", (int64_t[]){view.batches, view.rows, view.columns}, 3),
                    tl_integer(b, "page_bytes", tl_page_bytes(problem, schedule->tiling, index)),
                    tl_flag(b, "read", facts.read), tl_flag(b, "written", facts.written),
                    tl_flag(b, "steers", facts.steers)));
  tl_local_shards shards = tl_shards_of(schedule, index);
  if (shards.cut)
    tl_set_attribute(op, tl_integers(b, "df.local", (const int64_t *)&shards, TL_SHARDS_WORDS));
  if (schedule->shardings)
    tl_describe_sharding(b, schedule, index, op);
  tl_describe_page_order(b, schedule, index, op);
}

static bool is_taken(const tl_schedule *schedule, const tl_buffer *until, const char *name) {
  for (const tl_buffer *buffer = schedule->buffers; buffer != until; buffer = buffer->next)
    if (!strcmp(buffer->name, name))
      return true;
  return false;
}

// Joins each buffer's name and suffix into one identifier of its own.
static void name_buffers(tl_arena *arena, const tl_schedule *schedule) {
  for (tl_buffer *buffer = schedule->buffers; buffer; buffer = buffer->next) {
    if (buffer->lender) {
      buffer->name = buffer->lender->name;
      continue;
    }
    if (buffer->is_lent)
      buffer->name = "work";
    char *stem = buffer->suffix ? tl_format(arena, "%s_%s", buffer->name, buffer->suffix)
                                : tl_format(arena, "%s", buffer->name);
    for (char *letter = stem; *letter; letter++)
      if (!isalnum((unsigned char)*letter))
        *letter = '_';
    const char *name = stem;
    for (int number = 2; is_taken(schedule, buffer, name); number++)
      name = tl_format(arena, "%s%d", stem, number);
    buffer->name = name;
    buffer->suffix = NULL;
  }
}

static void declare_buffer(const tl_builder *b, const tl_machine *machine,
                           const tl_buffer *buffer) {
  static const char *const layouts[] = {"tiles", "rows", "scratch", "temporaries"};
  MlirOperation op = tl_build(
      b, "df.buffer",
      TL_ATTRIBUTES(tl_label(b, "sym_name", buffer->name),
                    tl_label(b, "format", tl_dtype_name(buffer->format)),
                    tl_label(b, "layout", layouts[buffer->holds]),
                    tl_integer(b, "tiles", tl_block_tiles(buffer) * buffer->blocks * buffer->depth),
                    tl_integer(b, "tile_bytes", buffer->tile_bytes),
                    tl_integer(b, "address", buffer->address)));
  if (machine->is_single_threaded)
    tl_set_attribute(op, tl_integers(b, "block", (int64_t[]){buffer->rows, buffer->columns}, 2));
}

static void declare_semaphores(tl_arena *arena, const tl_builder *b, const tl_loop *loop) {
  for (const tl_step *step = loop->first; step; step = step->next) {
    if (step->kind == TL_STEP_LOOP)
      declare_semaphores(arena, b, step->loop);
    if (step->stream)
      tl_declare_sharing_semaphores(arena, b, step->stream);
    if (step->kind == TL_STEP_SEND)
      tl_declare_combining_semaphores(arena, b, step->combine);
  }
}

tl_builder tl_declare_kernel(tl_job *job, const tl_builder *b, const tl_schedule *schedule,
                             const char *name, const int64_t *cores) {
  const tl_problem *problem = schedule->problem;
  MlirOperation kernel = tl_build(
      b, "df.kernel", .region_count = 1,
      TL_ATTRIBUTES(tl_label(b, "sym_name", name),
                    tl_integers(b, "cores", cores, problem->machine->dimension_count),
                    tl_label(b, "plan",
                             schedule->plan ? tl_spell_plan(job->arena, problem, schedule->plan)
                                            : TL_SCALAR_PLAN),
                    tl_label(b, "fidelity", tl_fidelity_names[problem->precision.fidelity]),
                    tl_flag(b, "approximate", problem->precision.approximate),
                    tl_flag(b, "wide_accumulator", !problem->precision.narrow)));
  return tl_builder_in(kernel, 0);
}

static void declare_origin(const tl_builder *kernel, const tl_schedule *schedule) {
  int64_t origin[TL_MAX_DIMENSIONS], moved = 0;
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    moved |= origin[d] = schedule->plan->origin[d];
  if (moved)
    tl_set_attribute(
        mlirBlockGetParentOperation(kernel->block),
        tl_integers(kernel, "origin", origin, schedule->problem->machine->dimension_count));
}

static void add_main_kernel(tl_job *job, const tl_builder *executable, const tl_schedule *schedule,
                            const char *name) {
  const tl_machine *machine = schedule->problem->machine;
  int64_t cores[TL_MAX_DIMENSIONS];
  for (int d = 0; d < TL_MAX_DIMENSIONS; d++)
    cores[d] = schedule->cores[d];
  tl_builder b = tl_declare_kernel(job, executable, schedule, name, cores);
  declare_origin(&b, schedule);
  name_buffers(job->arena, schedule);
  for (const tl_buffer *buffer = schedule->buffers; buffer; buffer = buffer->next)
    if (!buffer->lender)
      declare_buffer(&b, machine, buffer);
  declare_semaphores(job->arena, &b, &schedule->root);
  for (int mover = 0; mover < machine->mover_count; mover++)
    tl_lower_thread(job, schedule, mover, &b);
  tl_lower_thread(job, schedule, TL_COMPUTE_THREAD, &b);
}

static bool is_exchanged(const tl_schedule *schedule, int storage, bool collects) {
  tl_storage_facts facts = schedule->problem->analysis->storages[storage];
  return schedule->shardings && schedule->shardings[storage].residence == TL_COPIED &&
         (facts.written || (facts.read && !collects));
}

// Between shards and working copies, before the main kernel or after it.
void tl_add_exchange_kernel(tl_job *job, const tl_builder *executable, const tl_schedule *schedule,
                            const char *stem, bool collects) {
  const tl_machine *machine = schedule->problem->machine;
  const tl_analysis *analysis = schedule->problem->analysis;
  bool is_needed = false;
  for (int i = 0; i < analysis->program->storages.count; i++)
    is_needed |= is_exchanged(schedule, i, collects);
  if (!is_needed)
    return;
  int64_t cores[TL_MAX_DIMENSIONS];
  for (int d = 0; d < machine->dimension_count; d++)
    cores[d] = machine->dimensions[d].spans_chips ? machine->dimensions[d].size : 1;
  const char *name = tl_format(job->arena, "%s_%s", stem, collects ? "collect" : "gather");
  tl_builder b = tl_declare_kernel(job, executable, schedule, name, cores);
  b = tl_builder_in(
      tl_build(&b, "df.thread", TL_ATTRIBUTES(tl_label(&b, "sym_name", "core")), .region_count = 1),
      0);
  for (int i = 0; i < analysis->program->storages.count; i++)
    if (is_exchanged(schedule, i, collects))
      tl_build(&b, collects ? "df.collect" : "df.all_gather",
               TL_ATTRIBUTES(tl_symbol(&b, "storage", analysis->program->storages.items[i].name)));
}

tl_builder tl_declare_executable(const tl_schedule *const *schedules, int count,
                                 MlirOperation module) {
  const tl_program *program = schedules[count - 1]->problem->analysis->program;
  tl_builder b = tl_builder_in(module, 0);
  tl_builder_locate(&b, program->location);
  MlirOperation executable =
      tl_build(&b, "df.executable", .region_count = 1,
               TL_ATTRIBUTES(tl_label(&b, "sym_name", program->name),
                             tl_integer(&b, "version", TL_EXECUTABLE_VERSION)));
  b = tl_builder_in(executable, 0);
  for (int i = 0; i < program->storages.count; i++)
    declare_storage(&b, schedules, count, i);
  return b;
}

bool tl_lower(tl_job *job, const tl_schedule *const *schedules, int count, MlirOperation module) {
  const tl_program *program = schedules[count - 1]->problem->analysis->program;
  tl_builder b = tl_declare_executable(schedules, count, module);
  MlirOperation executable = mlirBlockGetParentOperation(b.block);
  for (int i = 0; i < count; i++) {
    const char *name =
        i + 1 == count ? program->name : tl_format(job->arena, "%s_stage%d", program->name, i + 1);
    tl_add_exchange_kernel(job, &b, schedules[i], name, false);
    add_main_kernel(job, &b, schedules[i], name);
    tl_add_exchange_kernel(job, &b, schedules[i], name, true);
  }
  return tl_verify(job, executable) && tl_tidy_arithmetic(job, executable);
}
