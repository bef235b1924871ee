// Single integers, which a mover passes to the compute thread.
#include "emit/tt.h"

static const tl_buffer_info *queue_of(tl_tt_thread *thread, MlirOperation op, bool on_mover) {
  const tl_buffer_info *buffer = tl_tt_buffer(thread, op, "buffer", TL_IN_ROWS);
  if (!buffer || (buffer->format == TL_I32 && on_mover == (thread->info->mover >= 0)))
    return buffer;
  (void)TL_FAIL_AT(thread->job, op, "a word goes from a mover to compute, in a buffer of i32");
  return NULL;
}

static bool print_set_word(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = queue_of(thread, op, true);
  if (buffer)
    tl_code_line(thread->code, "tl_l1_store(get_write_ptr(%s), %s, 4);", tl_tt_cb(thread, buffer),
                 tl_tt_operand(thread, op, 0).text);
  return buffer;
}

static bool print_get_word(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *buffer = queue_of(thread, op, false);
  if (buffer)
    tl_declare_result(
        &thread->printer, op, buffer->name,
        tl_format(thread->arena, "(int32_t)tl_front_word(%s)", tl_tt_cb(thread, buffer)));
  return buffer;
}

const tl_tt_rule tl_tt_word_rules[] = {
    {"df.set_word", print_set_word},
    {"df.get_word", print_get_word},
    {NULL},
};
