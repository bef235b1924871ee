#include "reference/writer.h"

#include "frontend/ttir.h"
#include "support/integer.h"
#include "support/number.h"

#include <search.h>

typedef struct {
  const void *value;
  tl_ref_slot slot;
} slot_entry;

tl_name tl_ref_value(tl_ref_writer *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tl_name name = tl_format(w->arena, "%%v%d", w->names++);
  tl_text_print(&w->body, "%s = %s\n", name, tl_format_list(w->arena, format, arguments));
  va_end(arguments);
  return name;
}

void tl_ref_line(tl_ref_writer *w, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tl_text_print(&w->body, "%s\n", tl_format_list(w->arena, format, arguments));
  va_end(arguments);
}

static void keep_entry(void *entry) {
  (void)entry; // the arena owns it
}

const char *tl_ref_finish(tl_ref_writer *w) {
  tdestroy(w->slots, keep_entry);
  return tl_format(w->arena,
                   "module {\n"
                   "func.func private @require(%%holds: i1, %%site: i64, %%a: i64, %%b: i64) {\n"
                   "  cf.cond_br %%holds, ^done, ^fail\n"
                   "^done:\n"
                   "  return\n"
                   "^fail:\n"
                   "  %%number = arith.constant %lld : i64\n"
                   "  %%fail = llvm.inttoptr %%number : i64 to !llvm.ptr\n"
                   "  llvm.call %%fail(%%site, %%a, %%b) : !llvm.ptr, (i64, i64, i64) -> ()\n"
                   "  llvm.unreachable\n"
                   "}\n"
                   "func.func @run() {\n%%one = arith.constant 1 : i64\n%s%sreturn\n}\n}\n",
                   (long long)(intptr_t)tl_ref_fail, tl_text_string(&w->prologue),
                   tl_text_string(&w->body));
}

void tl_ref_refuse(tl_ref_writer *w, const char *why) {
  TL_FAIL(w->job, tl_op_location(w->arena, w->op), "the CPU reference cannot run %s: %s",
          tl_op_name(w->arena, w->op), why);
}

const char *tl_ref_type(tl_dtype type) {
  static const char *const names[] = {[TL_I1] = "i1",       [TL_I8] = "i8",      [TL_I16] = "i16",
                                      [TL_I32] = "i32",     [TL_I64] = "i64",    [TL_FP16] = "i16",
                                      [TL_BF16] = "i16",    [TL_FP32] = "f32",   [TL_FP64] = "f64",
                                      [TL_FP8_E4M3] = "i8", [TL_FP8_E5M2] = "i8"};
  return names[type];
}

int tl_ref_bits(tl_dtype type) {
  return type == TL_I1 ? 1 : 8 * (int)tl_dtype_bytes(type, 1);
}

void *tl_ref_memory(tl_ref_writer *w, int64_t size_bytes) {
  void *memory = tl_ref_try_allocate(w->runtime, size_bytes);
  if (!memory)
    tl_ref_refuse(w, "the program's tensors need more memory than it may use");
  return memory;
}

static tl_name declare_address(tl_ref_writer *w, const void *host) {
  tl_name name = tl_format(w->arena, "%%v%d", w->names++);
  tl_text_print(&w->prologue,
                "%s.i = arith.constant %lld : i64\n%s = llvm.inttoptr %s.i : i64 to !llvm.ptr\n",
                name, (long long)(intptr_t)host, name, name);
  return name;
}

static void place_slot(tl_ref_writer *w, tl_ref_slot *slot) {
  if (slot->rank && !slot->is_view) {
    slot->data = tl_ref_memory(w, tl_dtype_bytes(slot->type, slot->count));
    slot->address = declare_address(w, slot->data);
    return;
  }
  slot->address = tl_format(w->arena, "%%v%d", w->names++);
  tl_text_print(&w->prologue,
                "%s = llvm.alloca %%one x !llvm.array<%d x i64> : (i64) -> !llvm.ptr\n",
                slot->address, slot->is_view ? TL_VIEW_FIELDS : 1);
}

static bool describe_slot(MlirType type, tl_ref_slot *slot) {
  MlirType pointee = tl_tt_pointee(type), block = tl_tt_descriptor_block(type);
  if (!mlirTypeIsNull(pointee) && mlirTypeIsARankedTensor(pointee))
    block = pointee;
  bool is_memref = mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type);
  *slot = (tl_ref_slot){.type = TL_I64, .is_view = is_memref || !mlirTypeIsNull(block), .count = 1};
  type = mlirTypeIsNull(block) ? type : block;
  if (mlirTypeIsARankedTensor(type) || mlirTypeIsAMemRef(type)) {
    if (mlirShapedTypeGetRank(type) > (slot->is_view ? TL_MAX_RANK : TL_REF_MAX_RANK) ||
        (!is_memref && !mlirShapedTypeHasStaticShape(type)))
      return false;
    slot->rank = (int)mlirShapedTypeGetRank(type);
    for (int d = 0; d < slot->rank; d++) {
      slot->shape[d] = mlirShapedTypeGetDimSize(type, d);
      slot->count = tl_multiply(slot->count, tl_max(0, slot->shape[d]));
    }
  }
  if (is_memref || mlirTypeIsARankedTensor(type))
    type = mlirShapedTypeGetElementType(type);
  return !mlirTypeIsNull(tl_tt_pointee(type)) || tl_dtype_of(type, &slot->type);
}

static int compare_entries(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const slot_entry *)left)->value;
  uintptr_t b = (uintptr_t)((const slot_entry *)right)->value;
  return (a > b) - (a < b);
}

const tl_ref_slot *tl_ref_slot_of(tl_ref_writer *w, MlirValue value) {
  slot_entry **found = tfind(&(slot_entry){value.ptr}, &w->slots, compare_entries);
  if (found)
    return &(*found)->slot;
  slot_entry *entry = TL_NEW(w->arena, slot_entry);
  entry->value = value.ptr;
  MlirType type = mlirValueGetType(value);
  if (!describe_slot(type, &entry->slot))
    tl_ref_refuse(w, tl_format(w->arena, "it has no type %s", tl_type_text(w->arena, type)));
  place_slot(w, &entry->slot);
  tsearch(entry, &w->slots, compare_entries);
  return &entry->slot;
}

const tl_ref_slot *tl_ref_operand(tl_ref_writer *w, int index) {
  return tl_ref_slot_of(w, mlirOperationGetOperand(w->op, index));
}

const tl_ref_slot *tl_ref_result(tl_ref_writer *w, int index) {
  return tl_ref_slot_of(w, mlirOperationGetResult(w->op, index));
}

int tl_ref_operand_count(const tl_ref_writer *w) {
  return (int)mlirOperationGetNumOperands(w->op);
}

const tl_ref_slot *tl_ref_temporary(tl_ref_writer *w, const tl_ref_slot *like) {
  tl_ref_slot *slot = TL_NEW(w->arena, tl_ref_slot);
  *slot = *like;
  place_slot(w, slot);
  return slot;
}

tl_name tl_ref_i64(tl_ref_writer *w, int64_t value) {
  return tl_ref_value(w, "arith.constant %lld : i64", (long long)value);
}

tl_name tl_ref_host(tl_ref_writer *w, const void *address) {
  return tl_ref_i64(w, (intptr_t)address);
}

tl_name tl_ref_constant(tl_ref_writer *w, tl_dtype type, uint64_t bits) {
  return tl_ref_value(w, "arith.constant 0x%llx : %s", (unsigned long long)bits, tl_ref_type(type));
}

tl_name tl_ref_arith(tl_ref_writer *w, const char *op, tl_name a, tl_name b) {
  return tl_ref_value(w, "arith.%s %s, %s : i64", op, a, b);
}

tl_name tl_ref_muladd(tl_ref_writer *w, tl_name a, tl_name b, tl_name c) {
  return tl_ref_arith(w, "addi", tl_ref_arith(w, "muli", a, b), c);
}

tl_name tl_ref_compare(tl_ref_writer *w, const char *predicate, tl_name a, tl_name b) {
  return tl_ref_value(w, "arith.cmpi %s, %s, %s : i64", predicate, a, b);
}

tl_name tl_ref_both(tl_ref_writer *w, tl_name a, tl_name b) {
  return tl_ref_value(w, "arith.andi %s, %s : i1", a, b);
}

tl_name tl_ref_resize(tl_ref_writer *w, tl_name value, tl_dtype from, tl_dtype to, bool is_signed) {
  if (tl_ref_bits(from) == tl_ref_bits(to))
    return value;
  const char *op = tl_ref_bits(from) > tl_ref_bits(to) ? "trunci" : is_signed ? "extsi" : "extui";
  return tl_ref_value(w, "arith.%s %s : %s to %s", op, value, tl_ref_type(from), tl_ref_type(to));
}

static tl_name element_address(tl_ref_writer *w, tl_name array, tl_dtype type, tl_name index) {
  return tl_ref_value(w, "llvm.getelementptr %s[%s] : (!llvm.ptr, i64) -> !llvm.ptr, %s", array,
                      index, tl_ref_type(type == TL_I1 ? TL_I8 : type));
}

// The f32 for every code of a narrow type.
static tl_name widening_table(tl_ref_writer *w, tl_dtype type) {
  if (!w->widening_tables[type]) {
    int count = 1 << tl_ref_bits(type);
    float *table = TL_NEW_ARRAY(w->arena, float, count);
    for (int code = 0; code < count; code++)
      table[code] = (float)tl_real_from_bits(type, code);
    w->widening_tables[type] = declare_address(w, table);
  }
  return w->widening_tables[type];
}

static tl_name change_precision(tl_ref_writer *w, tl_name value, tl_dtype from, tl_dtype to) {
  if (from == to)
    return value;
  return tl_ref_value(w, "arith.%s %s : %s to %s", from < to ? "extf" : "truncf", value,
                      tl_ref_type(from), tl_ref_type(to));
}

tl_name tl_ref_widen(tl_ref_writer *w, tl_name value, tl_dtype type, tl_dtype wide) {
  if (!tl_ref_is_narrow(type))
    return change_precision(w, value, type, wide);
  tl_name code = tl_ref_resize(w, value, type, TL_I64, false);
  value = tl_ref_load(w, TL_FP32, element_address(w, widening_table(w, type), TL_FP32, code));
  return change_precision(w, value, TL_FP32, wide);
}

tl_name tl_ref_narrow(tl_ref_writer *w, tl_name value, tl_dtype wide, tl_dtype type) {
  if (!tl_ref_is_narrow(type))
    return change_precision(w, value, wide, type);
  tl_name real = change_precision(w, value, wide, TL_FP64);
  const char *arguments = tl_format(w->arena, "%s, %s", tl_ref_constant(w, TL_I32, type), real);
  tl_name bits = tl_ref_call(w, tl_real_to_bits, arguments, "(i32, f64) -> i64");
  return tl_ref_resize(w, bits, TL_I64, type, false);
}

tl_name tl_ref_load(tl_ref_writer *w, tl_dtype type, tl_name address) {
  if (type == TL_I1) {
    tl_name byte = tl_ref_load(w, TL_I8, address);
    return tl_ref_value(w, "arith.cmpi ne, %s, %s : i8", byte, tl_ref_constant(w, TL_I8, 0));
  }
  return tl_ref_value(w, "llvm.load %s {alignment = 1} : !llvm.ptr -> %s", address,
                      tl_ref_type(type));
}

void tl_ref_store(tl_ref_writer *w, tl_dtype type, tl_name address, tl_name value) {
  if (type == TL_I1)
    tl_ref_store(w, TL_I8, address, tl_ref_resize(w, value, TL_I1, TL_I8, false));
  else
    tl_ref_line(w, "llvm.store %s, %s {alignment = 1} : %s, !llvm.ptr", value, address,
                tl_ref_type(type));
}

static tl_name slot_address(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index) {
  return slot->data && index ? element_address(w, slot->address, slot->type, index) : slot->address;
}

tl_name tl_ref_get(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index) {
  return tl_ref_load(w, slot->type, slot_address(w, slot, index));
}

void tl_ref_set(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index, tl_name value) {
  tl_ref_store(w, slot->type, slot_address(w, slot, index), value);
}

tl_name tl_ref_get_index(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index) {
  return tl_ref_resize(w, tl_ref_get(w, slot, index), slot->type, TL_I64, true);
}

static tl_name field_address(tl_ref_writer *w, const tl_ref_slot *view, int field) {
  return tl_ref_value(w, "llvm.getelementptr %s[%d] : (!llvm.ptr) -> !llvm.ptr, i64", view->address,
                      field);
}

tl_name tl_ref_field(tl_ref_writer *w, const tl_ref_slot *view, int field) {
  return tl_ref_load(w, TL_I64, field_address(w, view, field));
}

void tl_ref_set_field(tl_ref_writer *w, const tl_ref_slot *view, int field, tl_name value) {
  tl_ref_store(w, TL_I64, field_address(w, view, field), value);
}

void tl_ref_copy(tl_ref_writer *w, const tl_ref_slot *to, const tl_ref_slot *from) {
  if (to == from)
    return;
  if (!to->is_view && !to->rank) {
    tl_ref_set(w, to, NULL, tl_ref_get(w, from, NULL));
    return;
  }
  int64_t size_bytes =
      to->is_view ? tl_dtype_bytes(TL_I64, TL_VIEW_FIELDS) : tl_dtype_bytes(to->type, to->count);
  tl_ref_line(w,
              "\"llvm.intr.memcpy\"(%s, %s, %s) <{isVolatile = false}> : "
              "(!llvm.ptr, !llvm.ptr, i64) -> ()",
              to->address, from->address, tl_ref_i64(w, size_bytes));
}

tl_name tl_ref_for(tl_ref_writer *w, tl_name start, tl_name end, tl_name step) {
  tl_name counter = tl_format(w->arena, "%%v%d", w->names++);
  tl_ref_line(w, "scf.for %s = %s to %s step %s : i64 {", counter, start, end, step);
  return counter;
}

tl_name tl_ref_loop(tl_ref_writer *w, int64_t count) {
  tl_name start = tl_ref_i64(w, 0);
  if (count != 1)
    return tl_ref_for(w, start, tl_ref_i64(w, count), "%one");
  tl_ref_if(w, tl_ref_constant(w, TL_I1, 1));
  return start;
}

void tl_ref_if(tl_ref_writer *w, tl_name condition) {
  tl_ref_line(w, "scf.if %s {", condition);
}

void tl_ref_end(tl_ref_writer *w) {
  tl_ref_line(w, "}");
}

tl_name tl_ref_coordinate(tl_ref_writer *w, const tl_ref_slot *slot, tl_name index, int dimension) {
  int64_t stride = 1;
  for (int d = dimension + 1; d < slot->rank; d++)
    stride = tl_multiply(stride, slot->shape[d]);
  tl_name above = tl_ref_arith(w, "divui", index, tl_ref_i64(w, stride));
  return tl_ref_arith(w, "remui", above, tl_ref_i64(w, slot->shape[dimension]));
}

tl_name tl_ref_call(tl_ref_writer *w, const void *function, const char *arguments,
                    const char *type) {
  const char *call = tl_format(w->arena, "llvm.call %s(%s) : !llvm.ptr, %s",
                               declare_address(w, function), arguments, type);
  if (!strstr(type, "-> ()"))
    return tl_ref_value(w, "%s", call);
  tl_ref_line(w, "%s", call);
  return NULL;
}

tl_ref_site *tl_ref_site_here(tl_ref_writer *w, const char *message) {
  tl_ref_site *site = TL_NEW(w->arena, tl_ref_site);
  *site = (tl_ref_site){w->runtime, tl_op_location(w->arena, w->op), message};
  return site;
}

void tl_ref_require(tl_ref_writer *w, tl_name condition, const char *message, tl_name first,
                    tl_name second) {
  tl_ref_line(w, "func.call @require(%s, %s, %s, %s) : (i1, i64, i64, i64) -> ()", condition,
              tl_ref_host(w, tl_ref_site_here(w, message)), first ? first : "%one",
              second ? second : "%one");
}
