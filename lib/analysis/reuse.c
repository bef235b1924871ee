#include "analysis/reuse.h"

#include "ir/builder.h"

tl_reuse tl_reuse_of(const tl_analysis *analysis, const tl_node *load) {
  const tl_program *program = analysis->program;
  tl_arena *arena = tl_arena_create();
  const bool *depends = tl_dependents_of(arena, program, load);
  tl_axes around = 0;
  TL_EACH (node, program->nodes)
    if (depends[(*node)->id])
      around |= (*node)->axes | (*node)->reduced;
  TL_EACH (store, program->stores)
    if (depends[store->value->id])
      around |= store->offset->axes;
  tl_arena_destroy(arena);
  return (tl_reuse){analysis->parallel & ~load->axes, around & ~analysis->parallel & ~load->axes};
}

static void annotate(tl_job *job, const tl_program *program, MlirOperation op, const char *name,
                     tl_axes axes) {
  tl_builder builder = {mlirOperationGetContext(op)};
  const char *names = axes ? tl_axes_names(job->arena, program, axes) : NULL;
  tl_set_attribute(op, tl_label(&builder, name, names));
}

bool tl_annotate_reuse(tl_job *job, MlirOperation module) {
  tl_program *program;
  MlirOperation *node_ops;
  const tl_analysis *analysis;
  if (!tl_program_read(job, module, &program, &node_ops))
    return false;
  int source_nodes = program->nodes.count;
  if (!tl_survey(job, program, &analysis))
    return false;
  MlirOperation program_op = tl_find_child(module, "df.program");
  annotate(job, program, program_op, "df.parallel_axes", analysis->parallel);
  annotate(job, program, program_op, "df.reduced_axes", analysis->reduced);
  annotate(job, program, program_op, "df.sequential_axes", analysis->sequential);
  TL_EACH (access, analysis->accesses) {
    if (!access->load || access->load->id >= source_nodes)
      continue;
    tl_reuse reuse = tl_reuse_of(analysis, access->load);
    MlirOperation op = node_ops[access->load->id];
    annotate(job, program, op, "df.spatial_reuse", reuse.parallel);
    annotate(job, program, op, "df.temporal_reuse", reuse.parallel);
    annotate(job, program, op, "df.sequential_reuse", reuse.sequential);
  }
  return true;
}
