#include "driver/passes.h"
#include "emit/emit.h"
#include "graph/graph_ir.h"
#include "hw/hw.h"

bool tl_pass_emit(tl_compilation *compilation, const tl_options *options) {
  tl_job *job = compilation->job;
  const tl_machine *machine;
  const char *output = tl_option_value(options, "output");
  compilation->files = (tl_files){0};
  MlirOperation graph = tl_find_child(compilation->module, "df.graph");
  tl_add_constant_files(job->arena, graph, &compilation->files);
  return tl_hardware_read(job, compilation->module, &machine) &&
         (mlirOperationIsNull(graph) || tl_link_graph(job, graph)) &&
         tl_emit(job, compilation->module, machine, tl_option_value(options, "emit"),
                 &compilation->files) &&
         (!output || tl_write_files(job, output, &compilation->files));
}
