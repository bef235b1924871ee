#include "frontend/evaluate.h"

#include "frontend/linalg.h"
#include "frontend/loop.h"
#include "frontend/pointer.h"
#include "frontend/shaped.h"
#include "frontend/stablehlo/rules.h"
#include "frontend/ttir.h"

#include <string.h>

enum { MAX_DEPTH = 1200, MAX_STEPS = 1 << 19, MEMO_BUCKETS = 1 << 14 };

typedef struct memo_entry {
  struct memo_entry *next;
  const void *frame, *subject, *detail, *result;
  tl_index index;
} memo_entry;

struct tl_memo {
  memo_entry *buckets[MEMO_BUCKETS];
};

const void **tl_memo_slot(tl_evaluator *evaluator, const tl_frame *frame, const void *subject,
                          const void *detail, const tl_index *index) {
  if (!evaluator->memo)
    evaluator->memo = TL_NEW(evaluator->arena, struct tl_memo);
  uint64_t hash = (uintptr_t)frame * 31 + (uintptr_t)subject * 7 + (uintptr_t)detail;
  for (int i = 0; i < index->rank; i++)
    hash = hash * 131 + index->at[i]->id;
  memo_entry **bucket =
      &evaluator->memo->buckets[(hash * 0x9e3779b97f4a7c15U >> 40) % MEMO_BUCKETS];
  for (memo_entry *entry = *bucket; entry; entry = entry->next)
    if (entry->frame == frame && entry->subject == subject && entry->detail == detail &&
        entry->index.rank == index->rank &&
        memcmp(entry->index.at, index->at, index->rank * sizeof *index->at) == 0)
      return &entry->result;
  memo_entry *entry = TL_NEW(evaluator->arena, memo_entry);
  *entry = (memo_entry){*bucket, frame, subject, detail, NULL, *index};
  *bucket = entry;
  return &entry->result;
}

bool tl_descend(tl_evaluator *evaluator) {
  if (evaluator->depth >= MAX_DEPTH || ++evaluator->steps > MAX_STEPS)
    evaluator->program->is_too_large = true;
  evaluator->depth += !evaluator->program->is_too_large;
  return !evaluator->program->is_too_large;
}

void tl_ascend(tl_evaluator *evaluator) {
  evaluator->depth--;
}

const tl_node *tl_placeholder(tl_program *program, int64_t key, tl_dtype type,
                              const tl_index *index) {
  int64_t low, high;
  tl_integer_limits(type, &low, &high);
  return tl_node_unknown(program, key, tl_node_type(type), low, high, index->at, index->rank);
}

// A refusal's key is negative: the complement of its place in the list.
const tl_node *tl_refuse(const tl_site *site, const char *format, ...) {
  tl_evaluator *evaluator = site->evaluator;
  va_list arguments;
  va_start(arguments, format);
  tl_refusal refusal = {tl_op_location(evaluator->arena, site->op),
                        tl_format_list(evaluator->arena, format, arguments)};
  va_end(arguments);
  TL_APPEND(evaluator->arena, evaluator->refusals, refusal);
  return tl_placeholder(site->program, -evaluator->refusals.count, site->type, TL_SCALAR);
}

const tl_node *tl_refuse_malformed(const tl_site *site) {
  return tl_refuse(site, "the operands, attributes and result of this %s do not fit together",
                   tl_op_name(site->evaluator->arena, site->op));
}

const tl_refusal *tl_refusal_in(const tl_evaluator *evaluator, const tl_node *node) {
  if (!evaluator->refusals.count)
    return NULL;
  tl_nodes nodes = tl_nodes_below(evaluator->arena, &node, 1);
  TL_EACH (below, nodes)
    if (tl_node_is_unknown(*below) && (*below)->integer < 0)
      return &evaluator->refusals.items[~(*below)->integer];
  return NULL;
}

bool tl_element_type(MlirType type, tl_dtype *element) {
  if (mlirTypeIsNull(type))
    return false;
  if (mlirTypeIsAShaped(type))
    type = mlirShapedTypeGetElementType(type);
  *element = TL_I64;
  return tl_dtype_of(type, element) || !mlirTypeIsNull(tl_tt_pointee(type)) ||
         !mlirTypeIsNull(tl_tt_descriptor_block(type));
}

int tl_rank_of(MlirType type) {
  if (mlirTypeIsNull(type) || !mlirTypeIsAShaped(type))
    return 0;
  return mlirShapedTypeHasRank(type) ? (int)mlirShapedTypeGetRank(type) : TL_MAX_RANK + 1;
}

tl_axes tl_index_axes(const tl_index *index) {
  tl_axes axes = 0;
  for (int i = 0; i < index->rank; i++)
    axes |= index->at[i]->axes;
  return axes;
}

const tl_node *tl_new_lane(tl_program *program, int64_t extent, tl_axes *taken) {
  if (extent < 2)
    return tl_node_integer(program, 0);
  const tl_node *lane = tl_node_axis(program, tl_take_axis(program, extent, extent, *taken));
  *taken |= lane->axes;
  return lane;
}

MlirType tl_operand_type(MlirOperation op, int operand) {
  return operand >= 0 && operand < mlirOperationGetNumOperands(op)
             ? mlirValueGetType(mlirOperationGetOperand(op, operand))
             : (MlirType){NULL};
}

int tl_segment_start(MlirOperation op, int segment) {
  int64_t sizes[TL_MAX_RANK] = {0}, start = 0;
  tl_get_integers(op, "operandSegmentSizes", sizes, TL_LENGTH(sizes));
  for (int i = 0; i < segment; i++)
    start += sizes[i];
  return (int)start;
}

tl_site tl_site_of(tl_evaluator *evaluator, const tl_frame *frame, MlirOperation op) {
  static const tl_index scalar = {0};
  return (tl_site){evaluator, evaluator->program, frame, op, 0, &scalar, TL_I64};
}

const tl_node *tl_operand_at(const tl_site *site, int operand, const tl_index *index) {
  MlirType type = tl_operand_type(site->op, operand);
  if (mlirTypeIsNull(type))
    return tl_refuse_malformed(site);
  if (mlirTypeIsAMemRef(type))
    return tl_memref_element(site, mlirOperationGetOperand(site->op, operand), index);
  bool takes_index = mlirTypeIsAShaped(type) || tl_is_block_handle(type);
  return tl_evaluate(site->evaluator, site->frame, mlirOperationGetOperand(site->op, operand),
                     takes_index ? index : TL_SCALAR);
}

const tl_node *tl_operand(const tl_site *site, int operand) {
  return tl_operand_at(site, operand, site->index);
}

const tl_node *tl_typed_operand(const tl_site *site, int operand, const tl_index *index,
                                tl_dtype type) {
  const tl_node *node = tl_operand_at(site, operand, index);
  if (node->type == tl_node_type(type))
    return node;
  tl_site typed = *site;
  typed.type = type;
  return tl_refuse_malformed(&typed);
}

const tl_frame *tl_frame_of(const tl_frame *frame, MlirValue value) {
  MlirBlock block = mlirValueIsABlockArgument(value)
                        ? mlirBlockArgumentGetOwner(value)
                        : mlirOperationGetBlock(mlirOpResultGetOwner(value));
  while (frame && !mlirBlockEqual(frame->block, block))
    frame = frame->parent;
  return frame;
}

tl_frame *tl_frame_inside(tl_evaluator *evaluator, const tl_frame *parent, MlirBlock block) {
  tl_frame *frame = TL_NEW(evaluator->arena, tl_frame);
  *frame = (tl_frame){parent, block, parent->guard, parent->axes};
  return frame;
}

const tl_rule *tl_rule_named(const tl_rule *table, const char *name) {
  while (table->name && strcmp(table->name, name) != 0)
    table++;
  return table->name ? table : NULL;
}

const tl_rule *tl_rule_for(MlirOperation op) {
  static const tl_rule *const tables[] = {tl_arith_rules,   tl_triton_rules, tl_math_rules,
                                          tl_control_rules, tl_affine_rules, tl_shaped_rules};
  static const tl_rule structured = {"linalg", tl_linalg_result};
  static const tl_rule hlo = {"stablehlo", tl_hlo_result};
  if (tl_is_hlo(op))
    return &hlo;
  for (int i = 0; i < TL_LENGTH(tables); i++)
    for (const tl_rule *rule = tables[i]; rule->name; rule++)
      if (tl_op_is(op, rule->name))
        return rule;
  return tl_is_linalg(op) ? &structured : NULL;
}

static const tl_node *launch_argument(const tl_site *site, MlirType type) {
  const tl_argument *argument = &site->evaluator->launch->arguments.items[site->result];
  if (argument->kind == TL_ARGUMENT_PROGRAM_ID)
    return site->evaluator->program_ids[argument->integer];
  if (argument->kind != TL_ARGUMENT_SCALAR)
    return mlirTypeIsAShaped(type) ? tl_argument_element(site, argument, site->index)
                                   : tl_pointer_argument(site, argument, type);
  if (tl_dtype_is_float(site->type))
    return tl_node_parameter(site->program, argument->name, site->type, argument->real);
  return site->type == TL_I1 ? tl_node_truth(site->program, argument->integer)
                             : tl_node_integer(site->program, argument->integer);
}

static const tl_node *block_argument(const tl_site *site, MlirValue value) {
  const tl_frame *frame = site->frame;
  if (frame->arguments)
    return frame->arguments[site->result];
  if (frame->loop)
    return tl_loop_argument(site, value);
  if (!frame->parent)
    return launch_argument(site, mlirValueGetType(value));
  if (mlirOperationIsNull(frame->passer))
    return tl_refuse_malformed(site);
  tl_site caller = *site;
  caller.frame = frame->parent;
  caller.op = frame->passer;
  return tl_operand(&caller, frame->first_operand + site->result);
}

static const tl_node *compute(const tl_site *site, MlirValue value) {
  if (mlirValueIsABlockArgument(value))
    return block_argument(site, value);
  const tl_rule *rule = tl_rule_for(site->op);
  if (!rule && tl_is_loop(site->op))
    return tl_refuse(site, "this %s may not reduce; carry the value in a sequential loop",
                     tl_op_name(site->evaluator->arena, site->op));
  if (!rule)
    return tl_refuse(site, "%s is not supported; docs/programs.md lists the operations that are",
                     tl_op_name(site->evaluator->arena, site->op));
  return rule->evaluate(site, rule->variant);
}

const tl_node *tl_evaluate(tl_evaluator *evaluator, const tl_frame *frame, MlirValue value,
                           const tl_index *index) {
  const tl_node *cut = evaluator->cut ? evaluator->cut(evaluator->cut_context, value, index) : NULL;
  if (cut)
    return cut;
  tl_program *program = evaluator->program;
  bool is_argument = mlirValueIsABlockArgument(value);
  MlirType type = mlirValueGetType(value);
  tl_site site = {evaluator, program, tl_frame_of(frame, value), .index = index, .type = TL_I64};
  site.op = is_argument ? mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value))
                        : mlirOpResultGetOwner(value);
  site.result = (int)(is_argument ? mlirBlockArgumentGetArgNumber(value)
                                  : mlirOpResultGetResultNumber(value));
  if (!tl_element_type(type, &site.type))
    return tl_refuse(&site, "values of type %s are not supported",
                     tl_type_text(evaluator->arena, type));
  if (!site.frame || index->rank != (tl_is_block_handle(type) ? 1 : tl_rank_of(type)))
    return tl_refuse_malformed(&site);
  const void **known = tl_memo_slot(evaluator, site.frame, value.ptr, NULL, index);
  if (*known)
    return *known;
  if (!tl_descend(evaluator))
    return tl_node_number(program, site.type, 0);
  tl_location outer = program->here;
  program->here = tl_op_location(evaluator->arena, site.op);
  const tl_node *node = compute(&site, value);
  if (node->type != tl_node_type(site.type) && !tl_refusal_in(evaluator, node))
    node = tl_refuse_malformed(&site);
  node = tl_node_cast(program, node, site.type);
  tl_node_suggest_name(node, tl_value_name(evaluator->arena, value));
  program->here = outer;
  tl_ascend(evaluator);
  return *known = node;
}
