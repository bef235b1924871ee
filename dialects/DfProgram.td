// The tile program.
include "DfBase.td"

def Df_ProgramOp : Df_ScopeOp<"program"> {
  let summary = "A computation over axes, with no pointers and no block sizes";
  let arguments = (ins SymbolNameAttr:$sym_name);
}
