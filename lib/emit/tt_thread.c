// One thread's file: its heading, its declarations, and the operations that every thread has.
#include "emit/tt.h"

#include "ir/scalar_code.h"
#include "support/integer.h"
#include "support/resource.h"

#include <inttypes.h>
#include <string.h>

#define RESOURCES "lib/emit/resources/"

// What kernels call, and Metalium's lower-case macros.
static const char reserved_names[] =
    "add_tiles add_tiles_init cb_pop_front cb_push_back cb_reserve_back cb_wait_front ckernel "
    "copy_tile copy_tile_init get_noc_addr get_read_ptr get_semaphore get_write_ptr matmul_block "
    "mul_tiles mul_tiles_init noc_async_atomic_barrier noc_async_read noc_async_read_barrier "
    "noc_async_write noc_async_write_barrier noc_async_write_multicast noc_async_writes_flushed "
    "noc_index noc_semaphore_inc noc_semaphore_set noc_semaphore_set_multicast noc_semaphore_wait "
    "pack_reconfig_data_format pack_reconfig_l1_acc scratch sfpi_inline sub_tiles sub_tiles_init "
    "tile_regs_acquire tile_regs_commit tile_regs_release tile_regs_wait tt_l1_ptr tt_reg_ptr "
    "v_and v_block v_else v_elseif v_endblock v_endif v_if";

const tl_buffer_info *tl_tt_buffer(tl_tt_thread *thread, MlirOperation op, const char *key,
                                   tl_page_layout layout) {
  const tl_buffer_info *buffer = tl_named_buffer(thread->job, thread->kernel, op, key);
  return buffer && tl_check_layout(thread->job, op, buffer->name, buffer->layout, layout) ? buffer
                                                                                          : NULL;
}

const tl_buffer_info *tl_tt_block(tl_tt_thread *thread, MlirOperation op, const char *key,
                                  int64_t rows, int64_t columns) {
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, key, TL_IN_TILES);
  if (!buffer || tl_multiply(rows, columns) <= buffer->tiles)
    return buffer;
  (void)TL_FAIL_AT(thread->job, op,
                   "a block of %" PRId64 " x %" PRId64 " tiles does not fit the %" PRId64 " of @%s",
                   rows, columns, buffer->tiles, buffer->name);
  return NULL;
}

const char *tl_tt_cb(tl_tt_thread *thread, const tl_buffer_info *buffer) {
  thread->buffers[buffer->index].is_used = true;
  return thread->buffers[buffer->index].name;
}

const char *tl_tt_argument(tl_tt_thread *thread, tl_argument_kind what, const char *name) {
  tl_tt_name *argument = &thread->arguments[tl_find_argument(thread->kernel, what, name)];
  argument->is_used = true;
  return argument->name;
}

tl_c_expression tl_tt_operand(tl_tt_thread *thread, MlirOperation op, int index) {
  return tl_print_operand(&thread->printer, op, index);
}

tl_c_expression tl_tt_loop(tl_tt_thread *thread, const char *name, int64_t limit, int64_t step) {
  return tl_code_loop(thread->code, name, tl_c_literal(thread->arena, limit), step);
}

static bool print_coordinate(tl_tt_thread *thread, MlirOperation op) {
  const tl_machine *machine = thread->executable->machine;
  int64_t dimension = tl_get_integer(op, "dimension", 0);
  if (dimension >= machine->dimension_count)
    return TL_FAIL_AT(thread->job, op, "'%s' has only %d dimensions", machine->name,
                      machine->dimension_count);
  tl_facts_of(&thread->printer.values, mlirOperationGetResult(op, 0))->expression = tl_c_atom(
      tl_tt_argument(thread, TL_ARGUMENT_COORDINATE, machine->dimensions[dimension].name));
  return true;
}

static bool print_parameter(tl_tt_thread *thread, MlirOperation op) {
  thread->printer.uses_scalar_helpers = true;
  tl_facts_of(&thread->printer.values, mlirOperationGetResult(op, 0))->expression = tl_c_atom(
      tl_tt_argument(thread, TL_ARGUMENT_PARAMETER, tl_get_string(thread->arena, op, "label")));
  return true;
}

static bool print_queue_call(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = tl_named_buffer(thread->job, thread->kernel, op, "buffer");
  if (!buffer)
    return false;
  bool reserves = tl_op_is(op, "df.reserve"), starts = reserves || tl_op_is(op, "df.wait");
  const char *function = starts ? (reserves ? "cb_reserve_back" : "cb_wait_front")
                                : (tl_op_is(op, "df.push") ? "cb_push_back" : "cb_pop_front");
  if (starts && thread->step_end == thread->code->text.length)
    tl_code_gap(thread->code);
  tl_code_line(thread->code, "%s(%s, %s);", function, tl_tt_cb(thread, buffer),
               tl_tt_operand(thread, op, 0).text);
  if (!starts)
    thread->step_end = thread->code->text.length;
  return true;
}

static const tl_tt_rule common_rules[] = {
    {"df.coordinate", print_coordinate},
    {"df.parameter", print_parameter},
    {"df.reserve", print_queue_call},
    {"df.push", print_queue_call},
    {"df.wait", print_queue_call},
    {"df.pop", print_queue_call},
    {NULL},
};

static const tl_tt_rule *find_rule(const tl_tt_rule *rules, MlirOperation op) {
  while (rules->name && !tl_op_is(op, rules->name))
    rules++;
  return rules->name ? rules : NULL;
}

static bool print_operation(tl_printer *printer, MlirOperation op) {
  tl_tt_thread *thread = printer->target;
  bool moves = thread->info->mover >= 0;
  const tl_tt_rule *rule = find_rule(common_rules, op);
  if (!rule)
    rule = find_rule(moves ? tl_tt_memory_rules : tl_tt_compute_rules, op);
  if (!rule)
    rule = find_rule(tl_tt_word_rules, op);
  if (!rule && moves)
    rule = find_rule(tl_tt_network_rules, op);
  if (!rule)
    return TL_FAIL_AT(thread->job, op, "%s cannot run '%s'",
                      moves ? "a mover" : "the compute thread", tl_op_name(thread->arena, op));
  return rule->print(thread, op);
}

static void join_paths(tl_printer *printer, MlirOperation op) {
  tl_tt_set_up_regions(printer->target, op);
}

static void choose_names(tl_tt_thread *thread) {
  const tl_kernel_info *kernel = thread->kernel;
  tl_arena *arena = thread->arena;
  thread->buffers = TL_NEW_ARRAY(arena, tl_tt_name, kernel->buffers.count);
  thread->semaphores = TL_NEW_ARRAY(arena, tl_tt_name, kernel->semaphores.count);
  thread->arguments = TL_NEW_ARRAY(arena, tl_tt_name, kernel->arguments.count);
  TL_EACH (buffer, kernel->buffers)
    thread->buffers[buffer->index].name =
        tl_code_name(thread->code, tl_format(arena, "cb_%s", buffer->name));
  for (int i = 0; i < kernel->semaphores.count; i++)
    thread->semaphores[i].name =
        tl_code_name(thread->code, tl_format(arena, "sem_%s", kernel->semaphores.items[i]));
  static const char *const patterns[][2] = {[TL_ARGUMENT_COORDINATE] = {"core_", ""},
                                            [TL_ARGUMENT_STORAGE] = {"", "_dram"},
                                            [TL_ARGUMENT_PARAMETER] = {"", ""},
                                            [TL_ARGUMENT_NETWORK_POSITION] = {"network_", ""}};
  for (int i = 0; i < kernel->arguments.count; i++) {
    const tl_argument_info *argument = &kernel->arguments.items[i];
    const char *const *pattern = patterns[argument->what];
    bool is_local = argument->what == TL_ARGUMENT_STORAGE &&
                    tl_find_storage_info(thread->executable, argument->name)->local.cut;
    if (!argument->index)
      thread->arguments[i].name =
          tl_code_name(thread->code, tl_format(arena, "%s%s%s", pattern[0], argument->name,
                                               is_local ? "_shards" : pattern[1]));
  }
}

// Variables go to `code`, and macros to `file`.
static bool declare_arguments(tl_tt_thread *thread, tl_code *code, tl_code *file) {
  for (int i = 0; i < thread->kernel->arguments.count; i++) {
    const tl_argument_info *argument = &thread->kernel->arguments.items[i];
    const char *name = thread->arguments[i].name;
    if (!thread->arguments[i].is_used)
      continue;
    if (argument->what == TL_ARGUMENT_COORDINATE)
      tl_code_line(code, "const int32_t %s = tl_arg(%d);", name, i);
    else if (argument->what == TL_ARGUMENT_PARAMETER)
      tl_code_line(code, "const float %s = tl_fp32_of_bits(tl_arg(%d));", name, i);
    else if (argument->what == TL_ARGUMENT_NETWORK_POSITION)
      tl_text_print(&file->text, "#define %s(core) tl_arg(%d + (core))\n", name, i);
    else if (!tl_tt_declare_storage(thread, code, i))
      return false;
  }
  return true;
}

static bool declare_arrays(tl_tt_thread *thread, tl_code *code) {
  MlirOperation op = thread->info->op;
  int64_t words = tl_local_words(op);
  if (!words)
    return true;
  const tl_buffer_info *arrays =
      tl_has_attribute(op, "arrays") ? tl_tt_buffer(thread, op, "arrays", TL_IN_SCRATCH) : NULL;
  if (!arrays || words > arrays->tiles * arrays->tile_bytes / 4)
    return TL_FAIL_AT(thread->job, op, "'arrays' must name a buffer of %" PRId64 " words", words);
  tl_code_line(code, "const tl_memory tl_arrays = get_write_ptr(%s);", tl_tt_cb(thread, arrays));
  return true;
}

static void declare_indices(tl_tt_thread *thread, tl_code *code) {
  tl_text buffers = {thread->arena}, semaphores = {thread->arena};
  TL_EACH (buffer, thread->kernel->buffers)
    if (thread->buffers[buffer->index].is_used)
      tl_text_print(&buffers, "    %s = %d, // %s, %" PRId64 " tile%s%s\n",
                    thread->buffers[buffer->index].name, buffer->index,
                    tl_dtype_name(buffer->format), buffer->tiles, buffer->tiles == 1 ? "" : "s",
                    buffer->layout == TL_IN_ROWS ? ", row-major" : "");
  if (buffers.length)
    tl_text_print(&code->text, "  enum {\n%s  };\n", buffers.data);
  for (int i = 0; i < thread->kernel->semaphores.count; i++)
    if (thread->semaphores[i].is_used)
      tl_text_print(&semaphores, "%s%s = %d", semaphores.length ? ", " : "",
                    thread->semaphores[i].name, i);
  if (semaphores.length)
    tl_code_line(code, "enum { %s };", semaphores.data);
}

static void add_header(tl_job *job, tl_files *files, const char *name) {
  if (!tl_files_find(files, name))
    tl_files_add_text(job->arena, files, name,
                      tl_resource_text(tl_format(job->arena, RESOURCES "%s", name)));
}

static void include(tl_tt_thread *thread, tl_code *code, tl_files *files, const char *name) {
  tl_code_line(code, "#include \"%s\"", name);
  add_header(thread->job, files, name);
}

static void print_heading(tl_tt_thread *thread, tl_code *code, tl_files *files) {
  const tl_machine *machine = thread->executable->machine;
  const tl_kernel_info *kernel = thread->kernel;
  tl_text cores = {thread->arena};
  for (int d = 0; d < machine->dimension_count; d++)
    tl_text_print(&cores, "%s%" PRId64, d ? " x " : "", kernel->cores[d]);
  tl_code_comment(code, "The %s thread of %s, on %s cores of %s. Written by TileLoom.",
                  thread->info->name, kernel->name, cores.data, machine->name);
  tl_code_comment(code, "Plan: %s", kernel->plan);
  if (thread->info->mover < 0)
    tl_code_comment(code, "Precision: %s, %s registers, %s functions.",
                    tl_fidelity_names[kernel->fidelity], kernel->wide_accumulator ? "fp32" : "bf16",
                    kernel->approximate ? "approximate" : "accurate");
  include(thread, code, files, "tileloom_kernel.h");
  if (thread->printer.uses_scalar_helpers || thread->uses_memory_helpers)
    include(thread, code, files, "tileloom_scalar.h");
  if (thread->uses_memory_helpers)
    include(thread, code, files, "tileloom_elements.h");
  if (thread->uses_spans)
    include(thread, code, files, "tileloom_rows.h");
  if (thread->printer.is_scalar_code) {
    add_header(thread->job, files, "tileloom_scalar.h");
    include(thread, code, files, "tileloom_scalar_code.h");
  }
}

// A kernel must not end with transfers in flight.
static void print_final_barriers(tl_tt_thread *thread) {
  if (thread->has_written)
    tl_code_line(thread->code, "noc_async_write_barrier();");
  if (thread->has_signalled)
    tl_code_line(thread->code, "noc_async_atomic_barrier();");
}

static bool print_file(tl_tt_thread *thread, tl_files *files) {
  tl_arena *arena = thread->arena;
  choose_names(thread);
  if (thread->info->mover < 0)
    tl_tt_start_engine(thread);
  if (!tl_print_thread(&thread->printer, thread->info->op, thread->kernel->cores,
                       thread->executable->machine->dimension_count))
    return false;
  print_final_barriers(thread);

  // The declarations come last, when it is known which are used.
  tl_code arguments = {arena, {arena}, 1}, file = {arena, {arena}};
  print_heading(thread, &file, files);
  tl_code_gap(&file);
  if ((thread->uses_spans && !tl_tt_declare_scratch(thread, &arguments)) ||
      !declare_arguments(thread, &arguments, &file) || !declare_arrays(thread, &arguments))
    return false;
  tl_code_gap(&file);
  tl_code_line(&file, "TL_KERNEL {");
  tl_code_indent(&file);
  declare_indices(thread, &file);
  tl_text_append(&file.text, arguments.text.data, arguments.text.length);
  tl_code_gap(&file);
  tl_text_append(&file.text, thread->code->text.data, thread->code->text.length);
  tl_code_close(&file);
  tl_files_add_text(arena, files, thread->info->source, file.text.data);
  return true;
}

static void add_host_files(tl_job *job, tl_files *files) {
  static const char folder[] = RESOURCES "metalium/";
  for (const tl_resource *resource = tl_resources; resource->path; resource++)
    if (!strncmp(resource->path, folder, strlen(folder)))
      tl_files_add_text(job->arena, files, resource->path + strlen(folder), resource->text);
  // The host lays tensors out with the same code as TileLoom's own runtime.
  static const char *const shared[] = {"tileloom_layout.c", "tileloom_layout.h"};
  for (int i = 0; i < TL_LENGTH(shared); i++)
    tl_files_add_text(
        job->arena, files, tl_format(job->arena, "host/%s", shared[i]),
        tl_resource_text(tl_format(job->arena, "lib/runtime/resources/%s", shared[i])));
}

// Metalium makes narrow registers fp16, which ends at 65,504, unless some buffer is of bf16 or of a
// block format.
static bool would_get_fp16_registers(const tl_kernel_info *kernel) {
  bool computes = false;
  TL_EACH (thread, kernel->threads)
    computes |= thread->mover < 0;
  TL_EACH (buffer, kernel->buffers)
    if (buffer->format == TL_BF16 || tl_dtype_is_block(buffer->format))
      return false;
  return computes && !kernel->wide_accumulator && kernel->buffers.count;
}

bool tl_tt_prepare(tl_job *job, tl_executable_info *executable) {
  enum { TOKEN_BYTES = 64 };
  const tl_local_memory *local = &executable->machine->local;
  TL_EACH (kernel, executable->kernels) {
    if (!would_get_fp16_registers(kernel))
      continue;
    const tl_buffer_info *last = &kernel->buffers.items[kernel->buffers.count - 1];
    tl_buffer_info token = {.name = "tl_bf16_token",
                            .index = kernel->buffers.count,
                            .format = TL_BF16,
                            .layout = TL_IN_SCRATCH,
                            .tiles = 1,
                            .tile_bytes = TOKEN_BYTES,
                            .address = tl_add(last->address, last->tiles * last->tile_bytes)};
    if (token.index >= local->buffer_limit || token.address > local->size_bytes - TOKEN_BYTES)
      return TL_FAIL_AT(job, kernel->op,
                        "narrow registers need a bf16 buffer, for which there is no room; use a "
                        "wide accumulator or smaller blocks");
    TL_APPEND(job->arena, kernel->buffers, token);
  }
  return true;
}

bool tl_tt_emit(tl_job *job, const tl_executable_info *executable, tl_files *files) {
  const tl_machine *machine = executable->machine;
  if (machine->matrix.tile_rows != TL_TT_TILE_SIDE ||
      machine->matrix.tile_columns != TL_TT_TILE_SIDE)
    return TL_FAIL(job, TL_NOWHERE, "Tenstorrent kernels need 32 x 32 tiles, which '%s' lacks",
                   machine->name);
  TL_EACH (kernel, executable->kernels)
    TL_EACH (info, kernel->threads) {
      tl_tt_thread thread = {job, job->arena, .executable = executable, .kernel = kernel,
                             .info = info};
      thread.printer = (tl_printer){job,
                                    {job->arena, {job->arena}, 1, reserved_names},
                                    .target = &thread,
                                    .print_operation = print_operation,
                                    .join_paths = info->mover < 0 ? join_paths : NULL};
      thread.code = &thread.printer.code;
      if (!print_file(&thread, files))
        return false;
    }
  add_header(job, files, "tileloom_vector.h");
  add_host_files(job, files);
  return true;
}
