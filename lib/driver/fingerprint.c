#include "driver/fingerprint.h"

#include "frontend/signature.h"
#include "hw/hw.h"
#include "support/hash.h"
#include "support/number.h"
#include "support/table.h"
#include "support/text.h"

typedef struct {
  tl_arena *arena;
  uint64_t hash;
  tl_table numbers; // of values, blocks, symbols and functions, in order of appearance
  tl_table printed; // the hashes of types and attributes, which MLIR keeps unique
} hasher;

static hasher start_hash(tl_arena *arena) {
  return (hasher){arena, TL_HASH_START, {arena}, {arena}};
}

static void add_number(hasher *h, uint64_t number) {
  h->hash = tl_hash_number(h->hash, number);
}

static void add_numbers(hasher *h, const int64_t *numbers, int count) {
  add_number(h, count);
  for (int i = 0; i < count; i++)
    add_number(h, numbers[i]);
}

static void add_text(hasher *h, const char *text) {
  h->hash = tl_hash_text(h->hash, text ? text : "");
}

// Returns whether the thing is new.
static bool add_identity(hasher *h, const void *key, size_t key_bytes) {
  void **number = tl_table_slot(&h->numbers, key, key_bytes);
  bool is_new = !*number;
  if (is_new)
    *number = (void *)h->numbers.count;
  add_number(h, (uintptr_t)*number);
  return is_new;
}

static void add_symbol(hasher *h, MlirStringRef name) {
  add_identity(h, name.data, name.length);
}

static void hash_piece(MlirStringRef piece, void *hash) {
  *(uint64_t *)hash = tl_hash_bytes(*(uint64_t *)hash, piece.data, piece.length);
}

// Prints the attribute or, if that is null, the type.
static void add_printed(hasher *h, MlirAttribute attribute, MlirType type) {
  const void *key = attribute.ptr ? attribute.ptr : type.ptr;
  uint64_t **hash = (uint64_t **)tl_table_slot(&h->printed, (const void *)&key, sizeof key);
  if (!*hash) {
    *(*hash = TL_NEW(h->arena, uint64_t)) = TL_HASH_START;
    if (attribute.ptr)
      mlirAttributePrint(attribute, hash_piece, *hash);
    else
      mlirTypePrint(type, hash_piece, *hash);
  }
  add_number(h, **hash);
}

static void add_type(hasher *h, MlirType type) {
  add_printed(h, (MlirAttribute){NULL}, type);
}

static void add_value(hasher *h, MlirValue value) {
  if (add_identity(h, &value, sizeof value))
    add_type(h, mlirValueGetType(value));
}

// No plan depends on a model's weights.
static bool holds_weights(MlirAttribute attribute) {
  return mlirAttributeIsADenseResourceElements(attribute) ||
         (mlirAttributeIsADenseFPElements(attribute) && !mlirDenseElementsAttrIsSplat(attribute));
}

// Printing is slow, and most attributes are these. Returns whether this one is.
static bool add_plain_attribute(hasher *h, MlirAttribute attribute) {
  if (mlirAttributeIsAString(attribute)) {
    add_text(h, tl_string(h->arena, mlirStringAttrGetValue(attribute)));
  } else if (mlirAttributeIsAFloat(attribute)) {
    add_number(h, tl_real_to_bits(TL_FP64, mlirFloatAttrGetValueDouble(attribute)));
  } else if (mlirAttributeIsAInteger(attribute)) {
    add_number(h, mlirIntegerAttrGetValueSInt(attribute));
  } else {
    return false;
  }
  return true;
}

static void add_named_attribute(hasher *h, MlirNamedAttribute named);

static void add_attribute(hasher *h, MlirAttribute attribute) {
  if (mlirAttributeIsAFlatSymbolRef(attribute)) {
    add_symbol(h, mlirFlatSymbolRefAttrGetValue(attribute));
  } else if (mlirAttributeIsAArray(attribute)) {
    for (int i = 0; i < mlirArrayAttrGetNumElements(attribute); i++) {
      add_number(h, i);
      add_attribute(h, mlirArrayAttrGetElement(attribute, i));
    }
  } else if (mlirAttributeIsADictionary(attribute)) {
    for (int i = 0; i < mlirDictionaryAttrGetNumElements(attribute); i++)
      add_named_attribute(h, mlirDictionaryAttrGetElement(attribute, i));
  } else if (holds_weights(attribute)) {
    add_type(h, mlirAttributeGetType(attribute));
  } else if (!add_plain_attribute(h, attribute)) {
    add_printed(h, attribute, (MlirType){NULL});
  }
}

static void add_named_attribute(hasher *h, MlirNamedAttribute named) {
  const char *name = tl_string(h->arena, mlirIdentifierStr(named.name));
  if (!strncmp(name, TL_NAME_ATTRIBUTE, strlen(TL_NAME_ATTRIBUTE)) ||
      !strcmp(name, "jax.arg_info") || !strcmp(name, "jax.result_info"))
    return;
  add_text(h, name);
  if (!strcmp(name, "sym_name") && mlirAttributeIsAString(named.attribute))
    add_symbol(h, mlirStringAttrGetValue(named.attribute));
  else
    add_attribute(h, named.attribute);
}

static void add_operation(hasher *h, MlirOperation op);

static void add_region(hasher *h, MlirRegion region) {
  for (MlirBlock block = mlirRegionGetFirstBlock(region); !mlirBlockIsNull(block);
       block = mlirBlockGetNextInRegion(block)) {
    add_identity(h, &block, sizeof block);
    for (int i = 0; i < mlirBlockGetNumArguments(block); i++)
      add_value(h, mlirBlockGetArgument(block, i));
    TL_EACH_OP (op, block)
      add_operation(h, op);
  }
  add_text(h, "}");
}

static void add_operation(hasher *h, MlirOperation op) {
  add_text(h, tl_op_name(h->arena, op));
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    add_value(h, mlirOperationGetOperand(op, i));
  for (int i = 0; i < mlirOperationGetNumSuccessors(op); i++)
    add_identity(h, (MlirBlock[]){mlirOperationGetSuccessor(op, i)}, sizeof(MlirBlock));
  for (int i = 0, count = mlirOperationGetNumAttributes(op); i < count; i++)
    add_named_attribute(h, mlirOperationGetAttribute(op, i));
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    add_value(h, mlirOperationGetResult(op, i));
  for (int i = 0; i < mlirOperationGetNumRegions(op); i++)
    add_region(h, mlirOperationGetRegion(op, i));
  MlirOperation callee = tl_find_callee(op);
  if (!mlirOperationIsNull(callee) && add_identity(h, &callee, sizeof callee))
    add_operation(h, callee);
}

// The planner takes trip counts from these, such as the lengths of sequences.
static void add_listed_integers(hasher *h, const tl_argument *tensor) {
  const tl_initializer *initializer = tensor->initializer;
  if (!initializer || initializer->kind != TL_INIT_VALUES || tl_dtype_is_float(tensor->type))
    return;
  add_number(h, tensor->storage);
  for (int64_t i = 0, count = tl_argument_elements(tensor); i < count; i++)
    add_number(h, tl_element_integer(tensor->type, initializer->values, i));
}

// A real scalar, such as a scale, shapes no plan.
static void add_launch(hasher *h, const tl_launch *launch) {
  add_numbers(h, launch->grid, TL_LENGTH(launch->grid));
  TL_EACH (each, launch->arguments) {
    add_numbers(h, (int64_t[]){each->kind, each->type, each->integer, each->storage, each->offset},
                5);
    add_numbers(h, each->shape, each->rank);
    add_numbers(h, each->strides, each->rank);
  }
  TL_EACH (each, launch->storages) {
    add_numbers(h, (int64_t[]){each->type, each->store_as, each->elements}, 3);
    add_numbers(h, each->shape, each->rank);
    add_text(h, each->sharding);
    add_numbers(h, (const int64_t *)&each->local, sizeof each->local / sizeof(int64_t));
  }
  tl_tensors tensors = tl_launch_tensors(h->arena, launch);
  TL_EACH (tensor, tensors)
    add_listed_integers(h, *tensor);
}

bool tl_defines_workload(const char *key) {
  bool is_taken = false;
  for (const tl_pass *pass = tl_passes; pass->name; pass++)
    is_taken |= tl_is_listed(pass->keys, key);
  return is_taken && !tl_is_listed("strategy plan pin top-k budget threads emit output", key);
}

// The hardware and the launch count as they were read, not as they were spelled. The sum makes the
// order of the others immaterial.
static void add_options(hasher *h, const tl_options *options) {
  uint64_t sum = 0;
  TL_EACH (option, *options)
    if (tl_defines_workload(option->key) &&
        !tl_is_listed("hw set entry launch grid arg", option->key) &&
        option->value == tl_option_value(options, option->key))
      sum += tl_hash_text(tl_hash_text(TL_HASH_START, option->key), option->value);
  add_number(h, sum);
}

const char *tl_kind_of_hardware(tl_arena *arena, const tl_machine *machine) {
  tl_text text = {arena};
  tl_text_print(&text, "%s", machine->name);
  for (int d = 0; d < machine->dimension_count; d++)
    tl_text_print(&text, "%c%d", d ? 'x' : ' ', machine->dimensions[d].size);
  return tl_text_string(&text);
}

// All that the kind needs, since reading a whole machine takes as long as the rest of a lookup.
static tl_machine outline_of(tl_arena *arena, MlirOperation system) {
  tl_machine outline = {tl_get_string(arena, system, "sym_name")};
  TL_EACH_OP (op, tl_op_block(system, 0))
    if (tl_op_is(op, "df.spatial_dim"))
      outline.dimensions[outline.dimension_count++].size =
          tl_get_integers(op, "positions", NULL, 0);
  return outline;
}

// The entry, and the shape of its largest tensor.
static const char *name_of(tl_arena *arena, MlirOperation entry, const tl_launch *launch) {
  const tl_storage *largest = launch->storages.items;
  TL_EACH (storage, launch->storages)
    if (storage->elements > largest->elements)
      largest = storage;
  tl_text text = {arena};
  tl_text_print(&text, "%s", tl_get_string(arena, entry, "sym_name"));
  for (int d = 0; largest && d < largest->rank; d++)
    tl_text_print(&text, "%c%" PRId64, d ? 'x' : ':', largest->shape[d]);
  return tl_text_string(&text);
}

bool tl_identify_workload(tl_job *job, const tl_request *request, const tl_compilation *compilation,
                          tl_workload *workload) {
  tl_compilation bound = {job, compilation->module};
  MlirOperation entry, system = tl_find_child(bound.module, "df.system");
  if (!tl_find_entry(job, bound.module, tl_option_value(&request->options, "entry"), &entry) ||
      !tl_bind_entry(&bound, &request->options, entry))
    return false;
  tl_machine outline = outline_of(job->arena, system);
  const char *kind = tl_kind_of_hardware(job->arena, &outline);
  hasher program = start_hash(job->arena), hardware = start_hash(job->arena);
  add_operation(&program, entry);
  add_launch(&program, &bound.launch);
  add_options(&program, &request->options);
  add_text(&program, kind);
  add_operation(&hardware, system);
  *workload = (tl_workload){tl_hash_digits(job->arena, program.hash),
                            name_of(job->arena, entry, &bound.launch), kind,
                            tl_hash_digits(job->arena, hardware.hash)};
  return true;
}
