// The dataflow dialect: a machine, a tile program, and the per-core program that joins them.
include "DfBase.td"
include "DfHardware.td"
include "DfProgram.td"
include "DfGraph.td"
include "DfCore.td"
include "DfDma.td"
