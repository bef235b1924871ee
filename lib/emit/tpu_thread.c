// One kernel's file, and the operations that neither move nor compute.
#include "emit/tpu.h"

#include "ir/scalar_code.h"
#include "support/integer.h"
#include "support/resource.h"

#include <inttypes.h>

tl_c_expression tl_tpu_operand(tl_tpu_thread *thread, MlirOperation op, int index) {
  return tl_print_operand(&thread->printer, op, index);
}

static bool is_within(MlirOperation op, MlirBlock scope) {
  for (; !tl_op_is(op, "df.thread"); op = mlirOperationGetParentOperation(op))
    if (mlirBlockEqual(mlirOperationGetBlock(op), scope))
      return true;
  return false;
}

bool tl_tpu_find_block(tl_tpu_thread *thread, MlirOperation op, const char *key,
                       tl_page_layout layout, const int64_t *shape, tl_tpu_block *block) {
  const tl_buffer_info *buffer = tl_named_buffer(thread->job, thread->kernel, op, key);
  if (!buffer)
    return false;
  const tl_buffer_info *strip = tl_strip_of(thread->arena, thread->strip, op, key, buffer);
  int64_t blocks = layout == buffer->layout ? tl_tpu_block_count(buffer) : 0;
  buffer = strip ? strip : buffer;
  if (!tl_check_layout(thread->job, op, buffer->name, buffer->layout, layout))
    return false;
  if (shape && (shape[0] != buffer->block[0] || shape[1] != buffer->block[1]))
    return TL_FAIL_AT(thread->job, op,
                      "the blocks of @%s are %" PRId64 " x %" PRId64 " tiles, and %" PRId64
                      " x %" PRId64 " are needed here",
                      buffer->name, buffer->block[0], buffer->block[1], shape[0], shape[1]);
  *block = (tl_tpu_block){buffer, tl_c_literal(thread->arena, 0),
                          tl_tpu_use(&thread->buffers[buffer->index].array)};
  TL_EACH (selection, thread->selections)
    if (blocks > 1 && selection->buffer->index == buffer->index && is_within(op, selection->scope))
      block->index = selection->index;
  if (blocks > 1)
    block->ref = tl_format(thread->arena, "tl_at(%s, %s)", block->ref, block->index.text);
  if (strip)
    block->ref = tl_format(thread->arena, "tl_strip(%s, %s, %" PRId64 ")", block->ref,
                           tl_tpu_operand(thread, thread->strip, 0).text, strip->block[0]);
  return true;
}

static bool print_strip(tl_tpu_thread *thread, MlirOperation op) {
  thread->strip = op;
  return true;
}

static bool print_selection(tl_tpu_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = tl_named_buffer(thread->job, thread->kernel, op, "buffer");
  if (buffer)
    TL_APPEND(thread->arena, thread->selections,
              (tl_tpu_selection){buffer, mlirOperationGetBlock(op), tl_tpu_operand(thread, op, 0)});
  return buffer != NULL;
}

static bool name_argument(tl_tpu_thread *thread, MlirOperation op, tl_argument_kind kind,
                          const char *name) {
  tl_facts_of(&thread->printer.values, mlirOperationGetResult(op, 0))->expression =
      tl_c_atom(tl_tpu_use(&thread->arguments[tl_find_argument(thread->kernel, kind, name)]));
  return true;
}

static bool print_coordinate(tl_tpu_thread *thread, MlirOperation op) {
  const tl_machine *machine = thread->executable->machine;
  int64_t dimension = tl_get_integer(op, "dimension", 0);
  if (dimension >= machine->dimension_count)
    return TL_FAIL_AT(thread->job, op, "'%s' has only %d dimensions", machine->name,
                      machine->dimension_count);
  return name_argument(thread, op, TL_ARGUMENT_COORDINATE, machine->dimensions[dimension].name);
}

static bool print_parameter(tl_tpu_thread *thread, MlirOperation op) {
  return name_argument(thread, op, TL_ARGUMENT_PARAMETER,
                       tl_get_string(thread->arena, op, "label"));
}

static const tl_tpu_rule common_rules[] = {
    {"df.coordinate", print_coordinate},
    {"df.parameter", print_parameter},
    {"df.select_block", print_selection},
    {"df.select_strip", print_strip},
    {NULL},
};

static bool print_operation(tl_printer *printer, MlirOperation op) {
  static const tl_tpu_rule *const tables[] = {common_rules, tl_tpu_memory_rules,
                                              tl_tpu_compute_rules, tl_tpu_chip_rules};
  for (int i = 0; i < TL_LENGTH(tables); i++)
    for (const tl_tpu_rule *rule = tables[i]; rule->name; rule++)
      if (tl_op_is(op, rule->name))
        return rule->print(printer->target, op);
  return TL_FAIL_AT(printer->job, op, "a TPU core cannot run '%s'",
                    tl_op_name(printer->job->arena, op));
}

static void include(tl_code *code, tl_files *files, const char *name) {
  tl_code_line(code, "#include \"%s\"", name);
  if (!tl_files_find(files, name))
    tl_files_add_text(code->arena, files, name,
                      tl_resource_text(tl_format(code->arena, "lib/emit/resources/%s", name)));
}

static void print_heading(tl_tpu_thread *thread, tl_code *code, tl_files *files) {
  const tl_machine *machine = thread->executable->machine;
  const tl_kernel_info *kernel = thread->kernel;
  tl_text cores = {thread->arena};
  for (int d = 0; d < machine->dimension_count; d++)
    tl_text_print(&cores, "%s%s = %" PRId64, d ? ", " : "", machine->dimensions[d].name,
                  kernel->cores[d]);
  tl_code_comment(code, "%s, for each core of %s in the box %s. Written by TileLoom.", kernel->name,
                  machine->name, cores.data);
  tl_code_comment(code, "Plan: %s", kernel->plan);
  include(code, files, "tileloom_tpu.h");
  if (thread->printer.uses_scalar_helpers || thread->printer.is_scalar_code)
    include(code, files, "tileloom_scalar.h");
  if (thread->printer.is_scalar_code)
    include(code, files, "tileloom_scalar_code.h");
  if (thread->staging.is_used || thread->fetches_lines)
    include(code, files, "tileloom_tpu_rows.h");
  if (thread->staging.is_used)
    include(code, files, "tileloom_tpu_spans.h");
  if (thread->exchanges)
    include(code, files, "tileloom_tpu_slice.h");
  if (thread->has_rings)
    include(code, files, "tileloom_tpu_ring.h");
}

static bool print_file(tl_tpu_thread *thread, const tl_thread_info *info, tl_files *files) {
  tl_arena *arena = thread->arena;
  tl_tpu_choose_names(thread);
  int64_t array_words = tl_round_up(tl_local_words(info->op), TL_TPU_LINE_BYTES / 4);
  thread->smem_bytes = tl_multiply(array_words, 4);
  if (!tl_print_thread(&thread->printer, info->op, thread->kernel->cores,
                       thread->executable->machine->dimension_count))
    return false;
  tl_tpu_print_ending(thread);

  // The declarations come last, when it is known which are used.
  tl_code file = {arena, {arena}};
  print_heading(thread, &file, files);
  tl_code_gap(&file);
  tl_code_line(&file, "TL_KERNEL {");
  tl_code_indent(&file);
  if (!tl_tpu_declare(thread, &file))
    return false;
  if (array_words)
    tl_code_line(&file, "const tl_memory tl_arrays = tl_smem(\"arrays\", \"i32\", %" PRId64 ");",
                 array_words);
  tl_code_gap(&file);
  tl_text_append(&file.text, thread->code->text.data, thread->code->text.length);
  tl_code_close(&file);
  tl_files_add_text(arena, files, info->source, file.text.data);
  return true;
}

bool tl_tpu_emit(tl_job *job, const tl_executable_info *executable, tl_files *files) {
  TL_EACH (kernel, executable->kernels)
    TL_EACH (info, kernel->threads) {
      tl_tpu_thread thread = {job, job->arena, .executable = executable, .kernel = kernel};
      thread.printer = (tl_printer){job,
                                    {job->arena, {job->arena}, 1, ""},
                                    .target = &thread,
                                    .print_operation = print_operation};
      thread.code = &thread.printer.code;
      if (!print_file(&thread, info, files))
        return false;
    }
  return true;
}
