// Turns a description into a df.system.
#include "hw/disabled.h"
#include "hw/hw.h"
#include "hw/placement.h"
#include "ir/builder.h"
#include "machine/routes.h"
#include "support/integer.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>

typedef struct {
  tl_job *job;
  tl_description description;
  double clock_ghz;
  tl_node_grid grid;
  tl_core_line lines[TL_MAX_DIMENSIONS];
  MlirOperation dimensions[TL_MAX_DIMENSIONS];
  int chip_rank; // how many of the dimensions lie within a chip
} loader;

typedef bool part_builder(loader *, tl_builder *, const tl_part *);

static bool number_of(loader *loader, const tl_part *part, const char *name, double *number) {
  return tl_part_number(loader->job, part, name, loader->clock_ghz, number);
}

static bool set_field(loader *loader, const tl_builder *b, const tl_part *part,
                      const tl_field *field, MlirOperation op) {
  if (!field->holding || !tl_field_applies(field, loader->description.is_single_threaded))
    return true;
  const char *name = field->attribute;
  double number;
  if (field->holding == TL_HELD_TEXT)
    tl_set_attribute(op, tl_label(b, name, tl_part_value(part, field->name).text));
  else if (!number_of(loader, part, field->name, &number))
    return false;
  else if (field->holding == TL_HELD_BOOL)
    tl_set_attribute(op, tl_named(b, name, mlirBoolAttrGet(b->context, number != 0)));
  else if (field->holding == TL_HELD_DOUBLE)
    tl_set_attribute(op, tl_real(b, name, number));
  else
    tl_set_attribute(op, tl_integer(b, name, (int64_t)number));
  return true;
}

// The part's op, with the fields that need no code of their own.
static bool build_op(loader *loader, tl_builder *b, const tl_part *part, MlirOperation *op) {
  const tl_part_schema *schema = &tl_part_schemas[part->kind];
  bool is_memory = part->kind == TL_PART_LOCAL || part->kind == TL_PART_OFFCHIP;
  tl_builder_locate(b, part->location);
  *op = tl_build(
      b, schema->op,
      TL_ATTRIBUTES(tl_label(b, "sym_name", schema->is_named || is_memory ? part->name : NULL)),
      .region_count = part->kind == TL_PART_HARDWARE || part->kind == TL_PART_VECTOR);
  for (int i = 0; i < schema->field_count; i++)
    if (!set_field(loader, b, part, &schema->fields[i], *op))
      return false;
  return true;
}

static bool build_each(loader *loader, tl_builder *b, tl_part_kind kind, part_builder *build) {
  TL_EACH (part, loader->description.parts)
    if (part->kind == kind && !build(loader, b, part))
      return false;
  return true;
}

static bool build_plain(loader *loader, tl_builder *b, const tl_part *part) {
  MlirOperation op;
  return build_op(loader, b, part, &op);
}

static bool build_dimension(loader *loader, tl_builder *b, const tl_part *part) {
  tl_node_grid *grid = &loader->grid;
  if (grid->dimension_count == TL_MAX_DIMENSIONS)
    return TL_FAIL(loader->job, part->location, "a machine may have at most %d dimensions",
                   TL_MAX_DIMENSIONS);
  double cores, margin, min_nodes;
  int64_t *positions = loader->lines[grid->dimension_count].positions;
  MlirOperation op;
  if (!number_of(loader, part, "cores", &cores) || !number_of(loader, part, "margin", &margin) ||
      !number_of(loader, part, "min_nodes", &min_nodes) ||
      !tl_place_cores(loader->job, part, cores, positions) || !build_op(loader, b, part, &op))
    return false;
  int extent = tl_max(min_nodes, positions[(int)cores - 1] + 1 + margin);
  tl_set_attribute(op, tl_integer(b, "nodes", extent));
  loader->lines[grid->dimension_count].count = cores;
  loader->dimensions[grid->dimension_count] = op;
  bool spans_chips = tl_get_integer(op, "spans_chips", false);
  if (spans_chips ? !loader->chip_rank : loader->chip_rank < grid->dimension_count)
    return TL_FAIL(loader->job, part->location,
                   "a chip's own dimensions come first, then those that span chips");
  loader->chip_rank += !spans_chips;
  grid->names[grid->dimension_count] = part->name;
  grid->extents[grid->dimension_count++] = extent;
  return true;
}

static bool build_grid(loader *loader, tl_builder *b, const tl_part *root) {
  if (!build_each(loader, b, TL_PART_DIMENSION, build_dimension))
    return false;
  tl_node_grid chip = loader->grid;
  chip.dimension_count = loader->chip_rank;
  if (!tl_drop_disabled_cores(loader->job, root, &chip, loader->lines))
    return false;
  for (int d = 0; d < loader->grid.dimension_count; d++)
    tl_set_attribute(loader->dimensions[d], tl_integers(b, "positions", loader->lines[d].positions,
                                                        loader->lines[d].count));
  return true;
}

static bool build_banks(loader *loader, tl_builder *b, const tl_part *part) {
  MlirOperation op;
  if (!build_op(loader, b, part, &op))
    return false;
  tl_node_grid chip = loader->grid;
  chip.dimension_count = loader->chip_rank;
  int bank_count = tl_get_integer(op, "banks_per_chip", 0);
  int count = bank_count * chip.dimension_count;
  int64_t *positions = TL_NEW_ARRAY(loader->job->arena, int64_t, count);
  if (!tl_place_banks(loader->job, part, &chip, bank_count, positions))
    return false;
  tl_build(b, "df.mux",
           TL_ATTRIBUTES(tl_symbol(b, "memory", part->name),
                         tl_integers(b, "positions", positions, count)));
  return true;
}

static MlirAttribute link_map(MlirContext context, const tl_node_grid *grid, tl_link_step step,
                              bool wraps) {
  MlirAffineExpr results[TL_MAX_DIMENSIONS];
  for (int d = 0; d < grid->dimension_count; d++)
    results[d] = mlirAffineDimExprGet(context, d);
  MlirAffineExpr *moved = &results[step.dimension];
  *moved = mlirAffineAddExprGet(mlirAffineDimExprGet(context, step.dimension),
                                mlirAffineConstantExprGet(context, step.distance));
  if (wraps)
    *moved = mlirAffineModExprGet(
        *moved, mlirAffineConstantExprGet(context, grid->extents[step.dimension]));
  return mlirAffineMapAttrGet(
      mlirAffineMapGet(context, grid->dimension_count, 0, grid->dimension_count, results));
}

static bool build_network(loader *loader, tl_builder *b, const tl_part *part) {
  MlirOperation op;
  tl_link_steps steps = {0};
  double wraps;
  if (!build_op(loader, b, part, &op) || !number_of(loader, part, "wrap", &wraps) ||
      !tl_parse_links(loader->job, part, &loader->grid, &steps))
    return false;
  MlirAttribute maps[TL_MAX_LINK_FAMILIES];
  for (int i = 0; i < steps.count; i++)
    maps[i] = link_map(b->context, &loader->grid, steps.items[i], wraps != 0);
  tl_set_attribute(op, tl_named(b, "links", mlirArrayAttrGet(b->context, steps.count, maps)));
  return true;
}

static bool build_mover(loader *loader, tl_builder *b, const tl_part *part) {
  MlirOperation op;
  if (!build_op(loader, b, part, &op))
    return false;
  tl_set_attribute(op, tl_symbol(b, "network", tl_part_value(part, "network").text));
  return true;
}

static bool build_vector_unit(loader *loader, tl_builder *b, const tl_part *part) {
  MlirOperation op;
  if (!build_op(loader, b, part, &op))
    return false;
  tl_builder inside = tl_builder_in(op, 0);
  return build_each(loader, &inside, TL_PART_FUNCTION, build_plain);
}

static bool build_core(loader *loader, tl_builder *b, const tl_part *memory) {
  if (!build_plain(loader, b, memory))
    return false;
  tl_builder_locate(b, loader->description.parts.items[0].location);
  MlirOperation core =
      tl_build(b, "df.core",
               TL_ATTRIBUTES(tl_label(b, "sym_name", "core"), tl_symbol(b, "memory", memory->name)),
               .region_count = 1);
  tl_builder inside = tl_builder_in(core, 0);
  return build_each(loader, &inside, TL_PART_MOVER, build_mover) &&
         build_each(loader, &inside, TL_PART_MATRIX, build_plain) &&
         build_each(loader, &inside, TL_PART_VECTOR, build_vector_unit) &&
         build_each(loader, &inside, TL_PART_SCALAR, build_plain);
}

static bool build_system(loader *loader, tl_builder *b) {
  const tl_part *root = &loader->description.parts.items[0];
  MlirOperation system;
  if (!number_of(loader, root, "clock", &loader->clock_ghz) || !build_op(loader, b, root, &system))
    return false;
  tl_set_attribute(system, tl_label(b, "sym_name", loader->description.name));
  tl_set_attribute(system, tl_integer(b, "version", TL_HARDWARE_VERSION));
  tl_builder inside = tl_builder_in(system, 0);
  return build_grid(loader, &inside, root) &&
         build_each(loader, &inside, TL_PART_NETWORK, build_network) &&
         build_each(loader, &inside, TL_PART_OFFCHIP, build_banks) &&
         build_each(loader, &inside, TL_PART_LOCAL, build_core) &&
         build_each(loader, &inside, TL_PART_FORMAT, build_plain);
}

static MlirOperation create_module(MlirContext context) {
  return mlirModuleGetOperation(mlirModuleCreateEmpty(mlirLocationUnknownGet(context)));
}

static void move_system(MlirOperation from, MlirOperation to) {
  MlirOperation old, system = tl_find_child(from, "df.system");
  while (!mlirOperationIsNull(old = tl_find_child(to, "df.system")))
    mlirOperationDestroy(old);
  mlirOperationRemoveFromParent(system);
  mlirBlockAppendOwnedOperation(tl_op_block(to, 0), system);
}

// The system is built and checked apart, so that a failure leaves the module as it was.
bool tl_hardware_load(tl_job *job, const char *name_or_path, const char *const *settings,
                      int setting_count, MlirOperation module) {
  loader loader = {job};
  if (!tl_description_load(job, name_or_path, settings, setting_count, &loader.description))
    return false;
  MlirOperation draft = create_module(mlirOperationGetContext(module));
  tl_builder b = tl_builder_in(draft, 0);
  const tl_machine *machine;
  bool ok = build_system(&loader, &b) && tl_hardware_read(job, draft, &machine);
  if (ok)
    move_system(draft, module);
  mlirOperationDestroy(draft);
  return ok;
}

bool tl_machine_load_with(tl_job *job, const char *name_or_path, const char *const *settings,
                          int setting_count, const tl_machine **machine) {
  MlirContext context = tl_context_create();
  MlirOperation module = create_module(context);
  bool ok = tl_hardware_load(job, name_or_path, settings, setting_count, module) &&
            tl_hardware_read(job, module, machine);
  mlirOperationDestroy(module);
  mlirContextDestroy(context);
  return ok;
}

bool tl_machine_load(tl_job *job, const char *name_or_path, const tl_machine **machine) {
  return tl_machine_load_with(job, name_or_path, NULL, 0, machine);
}
