// The machine. Times are in cycles of the core clock. lib/hw/fields.c says what each number
// means and which values it may take.
include "DfBase.td"

// A named part without a body.
class Df_PartOp<string mnemonic, string parent> : Df_Op<mnemonic, [HasParent<parent>]> {
  let assemblyFormat = "$sym_name attr-dict";
}

def Df_SystemOp : Df_ScopeOp<"system"> {
  let summary = "A hardware description";
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Count:$version, StrAttr:$target,
                       StrAttr:$architecture, F64Attr:$clock_ghz, F64Attr:$launch_cycles,
                       BoolAttr:$single_threaded);
}

def Df_SpatialDimOp : Df_PartOp<"spatial_dim", "SystemOp"> {
  let summary = "A dimension of `nodes` places on the networks, with cores at `positions`";
  let description = [{ Dimensions that span chips come last, and repeat the others. }];
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Count:$nodes, DenseI64ArrayAttr:$positions,
                       OptionalAttr<BoolAttr>:$spans_chips);
}

def Df_MemoryOp : Df_PartOp<"memory", "SystemOp"> {
  let summary = "The local memory that a df.core names, or the banks that a df.mux names";
  let arguments = (ins SymbolNameAttr:$sym_name,
      // Local.
      OptionalAttr<I64Attr>:$size_bytes, OptionalAttr<I64Attr>:$reserved_bytes,
      OptionalAttr<I64Attr>:$alignment_bytes, OptionalAttr<I64Attr>:$buffer_limit,
      OptionalAttr<I64Attr>:$semaphore_limit, OptionalAttr<I64Attr>:$argument_limit,
      OptionalAttr<I64Attr>:$scalar_bytes,
      // Off chip.
      OptionalAttr<I64Attr>:$banks_per_chip, OptionalAttr<I64Attr>:$bank_bytes,
      OptionalAttr<F64Attr>:$bank_bytes_per_cycle, OptionalAttr<F64Attr>:$read_efficiency,
      OptionalAttr<F64Attr>:$write_efficiency, OptionalAttr<F64Attr>:$latency_cycles,
      OptionalAttr<F64Attr>:$write_latency_cycles, OptionalAttr<F64Attr>:$read_access_cycles,
      OptionalAttr<F64Attr>:$write_access_cycles,
      OptionalAttr<I64Attr>:$read_alignment_bytes, OptionalAttr<I64Attr>:$write_alignment_bytes);
}

def Df_MuxOp : Df_Op<"mux", [HasParent<"SystemOp">]> {
  let summary = "Joins each bank of a memory to the networks";
  let description = [{ `positions` holds each bank's coordinates within its chip, in turn. }];
  let arguments = (ins FlatSymbolRefAttr:$memory, DenseI64ArrayAttr:$positions);
  let assemblyFormat = "$memory attr-dict";
}

def Df_InterconnectsOp : Df_PartOp<"interconnects", "SystemOp"> {
  let summary = "A network";
  let description = [{
    Each map in `links` takes a node to a neighbour along one dimension; a result outside the
    grid means no link. A route takes the fewest hops along each dimension in turn, in the order
    in which the dimensions first appear. One network may run along the dimensions that span
    chips instead; it joins each chip at its first bank.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, AffineMapArrayAttr:$links,
                       F64Attr:$link_bytes_per_cycle, F64Attr:$hop_cycles,
                       F64Attr:$port_bytes_per_cycle, F64Attr:$latency_cycles, I64Attr:$flit_bytes,
                       I64Attr:$packet_bytes, OptionalAttr<BoolAttr>:$multicast,
                       OptionalAttr<F64Attr>:$multicast_setup_cycles,
                       OptionalAttr<F64Attr>:$multicast_hop_cycles,
                       OptionalAttr<F64Attr>:$send_efficiency, OptionalAttr<I64Attr>:$buffer_bytes);
}

def Df_CoreOp : Df_ScopeOp<"core", [HasParent<"SystemOp">]> {
  let summary = "What each core of the grid holds";
  let arguments = (ins SymbolNameAttr:$sym_name, FlatSymbolRefAttr:$memory);
}

def Df_MoverOp : Df_PartOp<"mover", "CoreOp"> {
  let summary = "A thread that starts transfers and runs scalar code";
  let arguments = (ins SymbolNameAttr:$sym_name, FlatSymbolRefAttr:$network, F64Attr:$issue_cycles,
                       OptionalAttr<F64Attr>:$address_cycles, OptionalAttr<I64Attr>:$code_bytes,
                       OptionalAttr<I64Attr>:$workers, OptionalAttr<F64Attr>:$latency_cycles);
}

def Df_MatOp : Df_Op<"mat", [HasParent<"CoreOp">]> {
  let summary = "The matrix unit";
  let arguments = (ins I64Attr:$tile_rows, I64Attr:$tile_columns, I64Attr:$narrow_registers,
      I64Attr:$wide_registers, F64Attr:$elementwise_cycles, F64Attr:$reduce_cycles,
      F64Attr:$unpack_bytes_per_cycle, F64Attr:$pack_bytes_per_cycle,
      OptionalAttr<F64Attr>:$wide_unpack_bytes_per_cycle,
      OptionalAttr<F64Attr>:$accumulate_bytes_per_cycle,
      // Of a core with several threads.
      OptionalAttr<F64Attr>:$fetch_cycles, OptionalAttr<F64Attr>:$operand_stall,
      OptionalAttr<F64Attr>:$lofi_cycles, OptionalAttr<F64Attr>:$hifi2_cycles,
      OptionalAttr<F64Attr>:$hifi3_cycles, OptionalAttr<F64Attr>:$hifi4_cycles,
      OptionalAttr<StrAttr>:$safe_wide_fidelity, OptionalAttr<F64Attr>:$handoff_cycles,
      OptionalAttr<F64Attr>:$reconfigure_cycles, OptionalAttr<I64Attr>:$code_bytes,
      // Of a single-threaded core.
      OptionalAttr<F64Attr>:$product_cycles, OptionalAttr<F64Attr>:$fp32_passes,
      OptionalAttr<I64Attr>:$array_tiles, OptionalAttr<F64Attr>:$fill_cycles,
      OptionalAttr<F64Attr>:$weight_load_cycles, OptionalAttr<BoolAttr>:$spills,
      OptionalAttr<F64Attr>:$exposed_share);
  let assemblyFormat = "attr-dict";
}

def Df_VecOp : Df_Op<"vec", [HasParent<"CoreOp">, NoTerminator, SingleBlock]> {
  let summary = "The vector unit, and its functions";
  let arguments = (ins F64Attr:$fill_cycles, OptionalAttr<I64Attr>:$sublanes,
                       OptionalAttr<I64Attr>:$lanes);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}

def Df_VecFunctionOp : Df_PartOp<"vec_function", "VecOp"> {
  let summary = "The time that an elementwise function takes on a tile";
  let arguments = (ins SymbolNameAttr:$sym_name, F64Attr:$cycles, F64Attr:$approximate_cycles);
}

def Df_ScalarUnitOp : Df_Op<"scalar", [HasParent<"CoreOp">]> {
  let summary = "The processor that runs each thread";
  let arguments = (ins F64Attr:$operation_cycles, F64Attr:$word_cycles, F64Attr:$queue_cycles,
                       F64Attr:$float_cycles);
  let assemblyFormat = "attr-dict";
}

def Df_NumberFormatOp : Df_PartOp<"number_format", "SystemOp"> {
  let summary = "The format that holds a number type on the device";
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$stored_as);
}
