// The tile program: stores of values that are functions of axes. Each value is one element; what
// it varies with follows from the axes that it is made of. Integers are exact i64.
include "DfBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

def Df_Value : AnyTypeOf<[I1, I64, AnyFloat]>;

def Df_ProgramOp : Df_ScopeOp<"program"> {
  let summary = "A computation over axes, with no pointers and no block sizes";
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Count:$version);
}

class Df_InProgramOp<string mnemonic, list<Trait> traits = []>
    : Df_Op<mnemonic, traits # [HasParent<"ProgramOp">]>;

def Df_TensorOp : Df_InProgramOp<"tensor"> {
  let summary = "A storage of the launch: a flat array of elements, viewed in a shape";
  let description = [{
    `expected` is its likely contents, which guide cost and never results. `local` is its home in
    the cores' memories, as the words of a `tl_local_home`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttr:$element, DenseI64ArrayAttr:$shape,
                       OptionalAttr<StrAttr>:$store_as, OptionalAttr<StrAttr>:$sharding,
                       OptionalAttr<DenseI64ArrayAttr>:$expected,
                       OptionalAttr<DenseI64ArrayAttr>:$local);
  let assemblyFormat = "$sym_name $shape `of` $element attr-dict";
}

def Df_AxisOp : Df_InProgramOp<"axis"> {
  let summary = "A position in [0, extent); the source handles `source_block` of them at once";
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Count:$extent, Df_Count:$source_block);
  let results = (outs I64:$result);
  let assemblyFormat = "$sym_name `extent` $extent `block` $source_block attr-dict";
}

def Df_ConstantOp : Df_InProgramOp<"constant", [AllTypesMatch<["value", "result"]>]> {
  let summary = "A number";
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Df_Value:$result);
  let assemblyFormat = "attr-dict $value";
}

def Df_ArgumentOp : Df_InProgramOp<"argument"> {
  let summary = "A float given at run time; `value` is the launch's";
  let arguments = (ins SymbolNameAttr:$sym_name, F64Attr:$value);
  let results = (outs AnyFloat:$result);
  let assemblyFormat = "$sym_name `=` $value attr-dict `:` type($result)";
}

def Df_LinearOp : Df_InProgramOp<"linear"> {
  let summary = "The sum of each term times its coefficient, plus a constant";
  let arguments = (ins Variadic<I64>:$terms, DenseI64ArrayAttr:$coefficients,
                       DefaultValuedAttr<I64Attr, "0">:$constant);
  let results = (outs I64:$result);
  let assemblyFormat = "`(` $terms `)` `*` $coefficients (`+` $constant^)? attr-dict";
}

def Df_MapOp : Df_InProgramOp<"map"> {
  let summary = "An elementwise function";
  let arguments = (ins StrAttr:$function, Variadic<Df_Value>:$inputs);
  let results = (outs Df_Value:$result);
  let assemblyFormat = "$function `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)";
}

def Df_GetOp : Df_InProgramOp<"get", [AllTypesMatch<["fill", "result"]>]> {
  let summary = "An element of a tensor as it was at the launch, or `fill` where the predicate fails";
  let arguments = (ins FlatSymbolRefAttr:$tensor, I64:$offset, I1:$predicate, Df_Value:$fill);
  let results = (outs Df_Value:$result);
  let assemblyFormat =
      "$tensor `[` $offset `]` `if` $predicate `else` $fill attr-dict `:` type($result)";
}

def Df_FoldOp : Df_InProgramOp<"fold", [AllTypesMatch<["input", "result"]>]> {
  let summary = "The input combined by add, min or max over some axes";
  let arguments = (ins StrAttr:$function, Df_Value:$input, Variadic<I64>:$axes);
  let results = (outs Df_Value:$result);
  let assemblyFormat = "$function $input `over` `(` $axes `)` attr-dict `:` type($result)";
}

def Df_ContractOp : Df_InProgramOp<"contract"> {
  let summary = "The product of two values, summed over some axes";
  let arguments = (ins Df_Value:$left, Df_Value:$right, Variadic<I64>:$axes);
  let results = (outs Df_Value:$result);
  let assemblyFormat = [{
    $left `,` $right `over` `(` $axes `)` attr-dict `:` type($left) `,` type($right) `->` type($result)
  }];
}

def Df_StateOp : Df_InProgramOp<"state", [AllTypesMatch<["first", "result"]>]> {
  let summary = "A carried value before a step along an axis; it also varies with `axes`";
  let arguments = (ins Df_Value:$first, I64:$step, Variadic<I64>:$axes);
  let results = (outs Df_Value:$result);
  let assemblyFormat = "$first `along` $step `over` `(` $axes `)` attr-dict `:` type($result)";
}

def Df_CarryOp : Df_InProgramOp<"carry", [AllTypesMatch<["state", "next"]>]> {
  let summary = "Gives a state its value after one more step";
  let arguments = (ins Df_Value:$state, Df_Value:$next);
  let assemblyFormat = "$state `=` $next attr-dict `:` type($state)";
}

def Df_FinalOp : Df_InProgramOp<"final", [AllTypesMatch<["state", "result"]>]> {
  let summary = "A state after its last step";
  let arguments = (ins Df_Value:$state);
  let results = (outs Df_Value:$result);
  let assemblyFormat = "$state attr-dict `:` type($result)";
}

def Df_PutOp : Df_InProgramOp<"put"> {
  let summary = "Stores the value at each point of the offset's axes where the predicate holds";
  let arguments = (ins FlatSymbolRefAttr:$tensor, I64:$offset, I1:$predicate, Df_Value:$value,
                       UnitAttr:$adds);
  let assemblyFormat = "$tensor `[` $offset `]` `if` $predicate `=` $value attr-dict `:` type($value)";
}

def Df_ScalarCodeOp : Df_InProgramOp<"scalar_code", [NoTerminator, SingleBlock]> {
  let summary = "Stands in for the stores of a program that they cannot express";
  let description = [{
    The body is a thread's scalar code, and runs once for each i32 in [0, `programs`): in that order
    if it is `ordered`. Its loads see earlier stores.
  }];
  let arguments = (ins Df_Size:$programs, UnitAttr:$ordered);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}
