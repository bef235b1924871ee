// A function of whole tensors, divided into kernels.
include "DfBase.td"

def Df_Elements : ElementsAttrBase<CPred<"::llvm::isa<::mlir::DenseIntOrFPElementsAttr>($_self)">,
                                   "dense elements">;

def Df_GraphOp : Df_ScopeOp<"graph"> {
  let summary = "Constants, a module for each distinct kernel, and launches in their order";
  let description = [{
    Each module holds a `df.program`, and later its `df.executable`. The tensors that no launch
    writes before it reads them come from the host, or from a `df.data` of that name.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Count:$version);
}

def Df_DataOp : Df_Op<"data", [HasParent<"GraphOp">]> {
  let summary = "The elements of a constant tensor";
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Elements:$value);
  let assemblyFormat = "$sym_name attr-dict";
}

def Df_LaunchOp : Df_Op<"launch", [HasParent<"GraphOp">]> {
  let summary = "Runs a kernel, with these tensors in place of its own first ones";
  let arguments = (ins FlatSymbolRefAttr:$kernel, FlatSymbolRefArrayAttr:$tensors);
  let assemblyFormat = "$kernel $tensors attr-dict";
}
