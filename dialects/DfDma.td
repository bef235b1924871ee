// The per-core program's operations on a core that has one thread and a DMA engine.

// A span for each of `rows` rows of the buffer's block, which lie `pitch` apart in the storage.
class Df_RowsOp<string mnemonic> : Df_Op<mnemonic> {
  let arguments = (ins FlatSymbolRefAttr:$storage, FlatSymbolRefAttr:$buffer, Df_Offset:$offset,
                       I32:$position, I32:$count, I32:$rows, Df_Size:$pitch,
                       OptionalAttr<StrAttr>:$phase);
  let assemblyFormat = [{
    $storage `[` $offset `]` `,` $buffer `[` $position `]` `,` $rows `by` $count attr-dict `:`
    type($offset)
  }];
}
def Df_ReadRowsOp : Df_RowsOp<"read_rows">;
def Df_WriteRowsOp : Df_RowsOp<"write_rows">;
// Repeats a read, after the waits for all of the block's. Reads into that buffer may then fetch
// whole lines in the background, for this to put in place. A block has `df.most_rows` at most.
def Df_ShiftRowsOp : Df_RowsOp<"shift_rows">;

def Df_HandOverOp : Df_Op<"hand_over"> {
  let summary = "Leaves the transfers that follow, and their addresses, to a helper; 0 ends that";
  let arguments = (ins Df_Size:$mover);
  let assemblyFormat = "`to` $mover attr-dict";
}
