#ifndef DF_BASE
#define DF_BASE

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"

def Df_Dialect : Dialect {
  let name = "df";
  let cppNamespace = "::df";
  let useDefaultTypePrinterParser = 1;
  // Marks on operations of the per-core program.
  let discardableAttrs = (ins
    "::mlir::UnitAttr":$agreed,         // on an `scf.if`: see `df.get_word`
    "::mlir::IntegerAttr":$burst_tiles, // on a read: waits after each so many tiles
    "::mlir::IntegerAttr":$live_rows,   // on compute: only so many leading rows mean anything
    "::mlir::UnitAttr":$narrow,         // on a product: rounds its fp32 operands to bf16 first
    "::mlir::UnitAttr":$value           // on compute: the result stays a value, and is not stored
  );
}

class Df_Op<string mnemonic, list<Trait> traits = []> : Op<Df_Dialect, mnemonic, traits>;

class Df_Type<string name, string keyword> : TypeDef<Df_Dialect, name> { let mnemonic = keyword; }

// A named container of one block.
class Df_ScopeOp<string mnemonic, list<Trait> traits = []>
    : Df_Op<mnemonic, traits # [NoTerminator, SingleBlock, IsolatedFromAbove]> {
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $body";
}

def Df_Count : ConfinedAttr<I64Attr, [IntPositive]>;
def Df_Size : ConfinedAttr<I64Attr, [IntNonNegative]>;
class Df_Shape<int rank>
    : ConfinedAttr<DenseI64ArrayAttr,
                   [DenseArrayCount<rank>, DenseArrayStrictlyPositive<DenseI64ArrayAttr>]>;

#endif
