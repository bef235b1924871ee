#include "graph/graph_ir.h"

#include "ir/builder.h"
#include "support/integer.h"
#include "support/npy.h"
#include "support/number.h"
#include "support/text.h"

// For each storage: 0 if it is free, 1 for rows or 2 for tiles; then batches, rows and columns.
enum { LAYOUT_WORDS = 4 };

static void write_layouts(tl_arena *arena, const tl_sequence_kernel *kernel,
                          MlirOperation program) {
  int count = kernel->outline.storages.count;
  const tl_agreed_layout *layouts = tl_kernel_layouts(arena, kernel);
  int64_t (*words)[LAYOUT_WORDS] = tl_arena_allocate(arena, count, sizeof *words);
  for (int i = 0; i < count; i++) {
    tl_view view = layouts[i].view;
    if (layouts[i].is_agreed)
      memcpy(words[i], (int64_t[]){1 + view.tiled, view.batches, view.rows, view.columns},
             sizeof *words);
  }
  tl_builder b = {mlirOperationGetContext(program)};
  tl_set_attribute(program, tl_integers(&b, "df.layouts", *words, count * LAYOUT_WORDS));
}

const tl_agreed_layout *tl_read_layouts(tl_arena *arena, MlirOperation program, int storage_count) {
  int64_t (*words)[LAYOUT_WORDS] = tl_arena_allocate(arena, storage_count, sizeof *words);
  if (tl_get_integers(program, "df.layouts", *words, storage_count * LAYOUT_WORDS) < 0)
    return NULL;
  tl_agreed_layout *layouts = TL_NEW_ARRAY(arena, tl_agreed_layout, storage_count);
  for (int i = 0; i < storage_count; i++)
    layouts[i] = (tl_agreed_layout){words[i][0] > 0,
                                    {words[i][0] > 1, words[i][1], words[i][2], words[i][3]}};
  return layouts;
}

// A plan counts the shards of its own tensors itself.
static void write_room(const tl_sequence_kernel *kernel, MlirOperation program) {
  tl_builder b = {mlirOperationGetContext(program)};
  int64_t bytes = kernel->resident_bytes;
  for (int i = 0; i < kernel->outline.storages.count; i++)
    bytes -= kernel->tensors[i]->local_bytes;
  if (bytes > 0)
    tl_set_attribute(program, tl_integer(&b, "df.resident_bytes", bytes));
  if (kernel->pins)
    tl_set_attribute(program, tl_label(&b, "df.pins", kernel->pins));
}

static bool write_kernel(tl_job *job, const tl_sequence *sequence, const tl_sequence_kernel *kernel,
                         const char *name, MlirOperation module) {
  tl_program *program = tl_kernel_program(job->arena, sequence, kernel);
  if (!program)
    return TL_FAIL(job, kernel->outline.root->location,
                   "this operation has too many axes, or too long a chain of others, to analyse");
  program->name = name;
  MlirOperation op = tl_program_write(program, module);
  write_layouts(job->arena, kernel, op);
  write_room(kernel, op);
  return true;
}

static void write_launch(tl_arena *arena, tl_builder *b, const tl_sequence_launch *launch) {
  int count = launch->kernel->outline.storages.count;
  MlirAttribute *names = TL_NEW_ARRAY(arena, MlirAttribute, count);
  int64_t *offsets = TL_NEW_ARRAY(arena, int64_t, count), highest = -1;
  for (int i = 0; i < count; i++) {
    names[i] = tl_symbol(b, "name", launch->tensors[i]->buffer->storage->name).attribute;
    offsets[i] = launch->tensors[i]->local_offset;
    highest = tl_max(highest, offsets[i]);
  }
  tl_builder_locate(b, launch->kernel->outline.heaviest->location);
  MlirOperation op =
      tl_build(b, "df.launch",
               TL_ATTRIBUTES(tl_symbol(b, "kernel", launch->kernel->name),
                             tl_named(b, "tensors", mlirArrayAttrGet(b->context, count, names)),
                             tl_flag(b, "df.beside", launch->is_beside)));
  if (highest >= 0)
    tl_set_attribute(op, tl_integers(b, "df.offsets", offsets, count));
}

bool tl_sequence_write(tl_job *job, const tl_sequence *sequence, MlirOperation module) {
  const tl_graph *source = sequence->partition.graph;
  if (sequence->launches.count == 1 && !sequence->memory.role_bytes[TL_ROLE_CONSTANT])
    return write_kernel(job, sequence, sequence->kernels.items[0], source->name, module);
  tl_builder b = tl_builder_in(module, 0);
  tl_builder_locate(&b, source->location);
  b = tl_builder_in(tl_build(&b, "df.graph", .region_count = 1,
                             TL_ATTRIBUTES(tl_label(&b, "sym_name", source->name),
                                           tl_integer(&b, "version", TL_GRAPH_VERSION))),
                    0);
  TL_EACH (tensor, sequence->tensors)
    if ((*tensor)->role == TL_ROLE_CONSTANT)
      tl_build(&b, "df.data",
               TL_ATTRIBUTES(tl_label(&b, "sym_name", (*tensor)->storage->name),
                             tl_named(&b, "value", (*tensor)->first_held->constant)));
  TL_EACH (item, sequence->kernels) {
    const tl_sequence_kernel *kernel = *item;
    MlirOperation own = tl_build(&b, "builtin.module", .region_count = 1);
    if (!write_kernel(job, sequence, kernel, kernel->name, own))
      return false;
  }
  TL_EACH (launch, sequence->launches)
    write_launch(job->arena, &b, launch);
  return true;
}

// NumPy has no bf16 or fp8, so those are widened.
static tl_file constant_file(tl_arena *arena, MlirOperation data, tl_dtype type) {
  MlirAttribute value = tl_attribute(data, "value");
  MlirType shaped = mlirAttributeGetType(value);
  bool is_widened = type == TL_BF16 || type == TL_FP8_E4M3 || type == TL_FP8_E5M2;
  tl_array array = {is_widened ? TL_FP32 : type, .rank = tl_rank_of(shaped)};
  for (int d = 0; d < array.rank; d++)
    array.shape[d] = mlirShapedTypeGetDimSize(shaped, d);
  tl_file file = tl_npy_header(arena, &array);
  int64_t count = mlirElementsAttrGetNumElements(value);
  size_t size_bytes = file.size_bytes + tl_dtype_bytes(array.type, count);
  char *bytes = tl_arena_allocate(arena, size_bytes, 1);
  tl_convert_elements(array.type, mempcpy(bytes, file.data, file.size_bytes), type,
                      tl_constant_elements(arena, value, type), count);
  return (tl_file){tl_format(arena, "%s.npy", tl_get_string(arena, data, "sym_name")), bytes,
                   size_bytes};
}

void tl_add_constant_files(tl_arena *arena, MlirOperation graph, tl_files *files) {
  TL_EACH_OP (op, tl_op_block(graph, 0)) {
    MlirAttribute value = tl_attribute(op, "value");
    tl_dtype type;
    if (tl_op_is(op, "df.data") && tl_element_type(mlirAttributeGetType(value), &type) &&
        tl_rank_of(mlirAttributeGetType(value)) <= TL_MAX_RANK)
      TL_APPEND(arena, *files, constant_file(arena, op, type));
  }
}
