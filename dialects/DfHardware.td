// The machine.
include "DfBase.td"

def Df_SystemOp : Df_ScopeOp<"system"> {
  let summary = "A hardware description";
  let arguments = (ins SymbolNameAttr:$sym_name);
}
