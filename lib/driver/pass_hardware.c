// df-load-hardware: puts a hardware description into the module, or checks the one that is there.
#include "driver/passes.h"
#include "hw/hw.h"

bool tl_pass_load_hardware(tl_compilation *compilation, const tl_options *options) {
  tl_job *job = compilation->job;
  const char *hardware = tl_option_value(options, "hw"), **settings;
  int setting_count = tl_option_values(job->arena, options, "set", &settings);
  if (hardware)
    return tl_hardware_load(job, hardware, settings, setting_count, compilation->module);
  if (setting_count || mlirOperationIsNull(tl_find_child(compilation->module, "df.system")))
    return TL_FAIL_USAGE(job, "no hardware is named; give hw=NAME or hw=FILE");
  const tl_machine *machine;
  return tl_hardware_read(job, compilation->module, &machine);
}

// A graph's kernels share the system of the module around them.
bool tl_read_machine(const tl_compilation *compilation, const tl_machine **machine) {
  MlirOperation module = compilation->module, graph = mlirOperationGetParentOperation(module);
  return tl_hardware_read(
      compilation->job,
      tl_op_is(graph, "df.graph") ? mlirOperationGetParentOperation(graph) : module, machine);
}
