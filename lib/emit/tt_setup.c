// The compute engine must be told its formats and its operation before each piece of work. This
// tracks what is in force, so that a call is printed only where something changes, and ahead of a
// loop when all of the loop agrees.
#include "emit/tt.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

// What one operation needs. Absent parts are NULL.
typedef struct {
  const tl_buffer_info *srca, *srcb, *out;
  const char *init;
  bool inits_itself;
} setup;

const char *tl_tt_constant(tl_tt_thread *thread, const char *name) {
  char *text = tl_format(thread->arena, "TL_%s", name);
  for (char *c = text; *c; c++)
    *c = (char)toupper((unsigned char)*c);
  return text;
}

static bool has_text(tl_tt_thread *thread, MlirOperation op, const char *key, const char *text) {
  return !strcmp(tl_get_string(thread->arena, op, key), text);
}

const char *tl_tt_repeated_part(tl_tt_thread *thread, MlirOperation op) {
  static const char *const parts[] = {"row", "column", "element"};
  for (int i = 0; i < TL_LENGTH(parts); i++)
    if (has_text(thread, op, "mode", parts[i]))
      return tl_tt_constant(thread, parts[i]);
  return NULL;
}

bool tl_tt_reduces_by_product(tl_tt_thread *thread, MlirOperation op) {
  return has_text(thread, op, "combiner", "add") && has_text(thread, op, "across", "columns");
}

// NULL for an unknown name, which printing the operation itself reports.
static const tl_buffer_info *buffer_of(tl_tt_thread *thread, MlirOperation op, const char *key) {
  const char *name = tl_get_string(thread->arena, op, key);
  return name ? tl_find_buffer_info(thread->kernel, name) : NULL;
}

static const char *cb(tl_tt_thread *thread, const tl_buffer_info *buffer) {
  return thread->buffers[buffer->index].name;
}

static setup product_setup(tl_tt_thread *thread, MlirOperation op, const tl_buffer_info *lhs,
                           const tl_buffer_info *rhs) {
  int64_t shape[3] = {1, 1, tl_get_integer(op, "depth", 1)};
  int64_t sub_block[2] = {1, tl_get_integer(op, "width", 1)};
  bool transposes = tl_has_attribute(op, "transpose_rhs");
  if (tl_op_is(op, "df.matmul")) {
    tl_get_integers(op, "shape", shape, 3);
    tl_get_integers(op, "sub_block", sub_block, 2);
  }
  return (setup){rhs, lhs, buffer_of(thread, op, "into"),
                 tl_format(thread->arena,
                           "tl_matmul_init(%s, %s, %s, %" PRId64 ", %" PRId64 ", %" PRId64 ");",
                           cb(thread, lhs), cb(thread, rhs), transposes ? "true" : "false",
                           transposes ? 1 : sub_block[1], sub_block[0], shape[2])};
}

static setup fetch_setup(tl_tt_thread *thread, MlirOperation op, const tl_buffer_info *buffer) {
  const char *part = tl_tt_repeated_part(thread, op);
  const char *call = part ? tl_format(thread->arena, "tl_unary_bcast_init(%s, ", part)
                     : has_text(thread, op, "mode", "transpose") ? "tl_transpose_init("
                                                                 : "copy_tile_init(";
  return (setup){buffer, buffer, NULL,
                 tl_format(thread->arena, "%s%s);", call, cb(thread, buffer))};
}

static setup pair_setup(tl_tt_thread *thread, MlirOperation op, const tl_buffer_info *lhs,
                        const tl_buffer_info *rhs) {
  const char *function = tl_get_string(thread->arena, op, "function");
  const char *part = tl_tt_repeated_part(thread, op);
  const char *call = part ? tl_format(thread->arena, "tl_bcast_init(%s, %s, ",
                                      tl_tt_constant(thread, function), part)
                          : tl_format(thread->arena, "%s_tiles_init(", function);
  return (setup){lhs, rhs, NULL,
                 tl_format(thread->arena, "%s%s, %s);", call, cb(thread, lhs), cb(thread, rhs))};
}

static setup setup_of(tl_tt_thread *thread, MlirOperation op) {
  const tl_buffer_info *lhs = buffer_of(thread, op, "lhs"), *rhs = buffer_of(thread, op, "rhs");
  const tl_buffer_info *buffer = buffer_of(thread, op, "buffer");
  const tl_buffer_info *ones = buffer_of(thread, op, "ones"), *into = buffer_of(thread, op, "into");
  if ((tl_op_is(op, "df.matmul") || tl_op_is(op, "df.fetch_product")) && lhs && rhs)
    return product_setup(thread, op, lhs, rhs);
  if (tl_op_is(op, "df.fetch_pair") && lhs && rhs)
    return pair_setup(thread, op, lhs, rhs);
  if (tl_op_is(op, "df.fetch") && buffer)
    return fetch_setup(thread, op, buffer);
  if (tl_op_is(op, "df.reduce_tiles") && buffer && ones)
    return tl_tt_reduces_by_product(thread, op) ? product_setup(thread, op, buffer, ones)
                                                : (setup){buffer, ones, into, NULL, true};
  if (tl_op_is(op, "df.tilize") || tl_op_is(op, "df.untilize"))
    return (setup){buffer, buffer, into, NULL, true};
  return (setup){.out = into};
}

// Equal keys mean equal settings. NULL if the setup leaves this one alone.
static const char *key_of(tl_tt_thread *thread, const setup *needed, int setting) {
  if (setting == TL_TT_OPERATION)
    return needed->init;
  if (setting == TL_TT_OUTPUT_FORMAT)
    return needed->out ? tl_dtype_name(needed->out->format) : NULL;
  return needed->srca ? tl_format(thread->arena, "%s %s", tl_dtype_name(needed->srca->format),
                                  tl_dtype_name(needed->srcb->format))
                      : NULL;
}

static bool is_in_force(tl_tt_thread *thread, const setup *needed, int setting) {
  const char *key = key_of(thread, needed, setting), *current = thread->settings[setting];
  return !key || (current && !strcmp(key, current));
}

static void establish(tl_tt_thread *thread, const setup *needed, int setting) {
  if (is_in_force(thread, needed, setting))
    return;
  thread->settings[setting] = key_of(thread, needed, setting);
  if (setting == TL_TT_OUTPUT_FORMAT) {
    tl_code_line(thread->code, "pack_reconfig_data_format(%s);", tl_tt_cb(thread, needed->out));
    return;
  }
  const char *srca = tl_tt_cb(thread, needed->srca), *srcb = tl_tt_cb(thread, needed->srcb);
  if (setting == TL_TT_INPUT_FORMATS)
    tl_code_line(thread->code, "tl_reconfig_data_format(%s, %s);", srca, srcb);
  else
    tl_code_line(thread->code, "%s", needed->init);
}

bool tl_tt_is_set_up(tl_tt_thread *thread, MlirOperation op) {
  setup needed = setup_of(thread, op);
  for (int setting = 0; setting < TL_TT_SETTING_COUNT; setting++)
    if (!is_in_force(thread, &needed, setting))
      return false;
  return true;
}

void tl_tt_set_up(tl_tt_thread *thread, MlirOperation op) {
  setup needed = setup_of(thread, op);
  for (int setting = 0; setting < TL_TT_SETTING_COUNT; setting++)
    establish(thread, &needed, setting);
  if (needed.inits_itself)
    thread->settings[TL_TT_OPERATION] = NULL;
}

// For each setting, the first setup that needs it, and whether a later one needs another.
typedef struct {
  setup first[TL_TT_SETTING_COUNT];
  bool varies[TL_TT_SETTING_COUNT];
} survey;

static void survey_op(tl_tt_thread *thread, MlirOperation op, survey *found) {
  setup needed = setup_of(thread, op);
  found->varies[TL_TT_OPERATION] |= needed.inits_itself;
  for (int setting = 0; setting < TL_TT_SETTING_COUNT; setting++) {
    const char *key = key_of(thread, &needed, setting);
    const char *first = key_of(thread, &found->first[setting], setting);
    if (!first)
      found->first[setting] = needed;
    else if (key && strcmp(key, first) != 0)
      found->varies[setting] = true;
  }
  for (int region = 0; region < mlirOperationGetNumRegions(op); region++)
    TL_EACH_OP (child, tl_op_block(op, region))
      survey_op(thread, child, found);
}

void tl_tt_set_up_regions(tl_tt_thread *thread, MlirOperation op) {
  survey found = {0};
  survey_op(thread, op, &found);
  // An init is printed after the formats of its inputs, as Metalium expects.
  found.varies[TL_TT_OPERATION] |= found.varies[TL_TT_INPUT_FORMATS];
  for (int setting = 0; setting < TL_TT_SETTING_COUNT; setting++)
    if (found.varies[setting])
      thread->settings[setting] = NULL;
    else
      establish(thread, &found.first[setting], setting);
}

void tl_tt_start_engine(tl_tt_thread *thread) {
  survey found = {0};
  survey_op(thread, thread->info->op, &found);
  setup first = found.first[TL_TT_INPUT_FORMATS];
  first.out = found.first[TL_TT_OUTPUT_FORMAT].out;
  if (!first.out)
    return;
  if (!first.srca)
    first.srca = first.srcb = first.out;
  tl_code_line(thread->code, "tl_compute_init(%s, %s, %s);", tl_tt_cb(thread, first.srca),
               tl_tt_cb(thread, first.srcb), tl_tt_cb(thread, first.out));
  for (int setting = 0; setting < TL_TT_OPERATION; setting++)
    thread->settings[setting] = key_of(thread, &first, setting);
}
