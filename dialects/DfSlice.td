// The per-core program's operations between the chips of a slice.

class Df_StorageExchangeOp<string mnemonic, string text> : Df_Op<mnemonic> {
  let summary = text;
  let arguments = (ins FlatSymbolRefAttr:$storage);
  let assemblyFormat = "$storage attr-dict";
}

//===--- Working copies. The first core of every chip takes part, and each is done when it returns ---===//

def Df_AllGatherOp
    : Df_StorageExchangeOp<"all_gather", "Pushes each shard into every chip's working copy">;
def Df_CollectOp
    : Df_StorageExchangeOp<"collect", "Brings each shard the elements that any working copy has changed">;

//===--- Windows. Every core of the storage's ring takes part ---===//

def Df_GreetNeighboursOp
    : Df_StorageExchangeOp<"greet_neighbours", "Signals the barrier of the adjoining chips">;
def Df_AwaitNeighboursOp
    : Df_StorageExchangeOp<"await_neighbours", "Waits for them, once this core has greeted all it will">;

def Df_AdvanceRingOp : Df_Op<"advance_ring"> {
  let summary = "Ends the hop before this one, and starts this one if there is one";
  let description = [{
    Hops are counted through all rounds, and taken in order. A round is in the window once its last
    hop has ended.
  }];
  let arguments = (ins FlatSymbolRefAttr:$storage, I32:$hop);
  let assemblyFormat = "$storage `to` $hop attr-dict";
}

//===--- To the same core of another chip, given by the dimensions that span chips ---===//

def Df_SignalChipOp : Df_Op<"signal_chip"> {
  let summary = "Adds one to a semaphore there or, without one, to the barrier";
  let arguments = (ins OptionalAttr<FlatSymbolRefAttr>:$semaphore, Variadic<I32>:$chip);
  let assemblyFormat = "`[` $chip `]` attr-dict";
}

def Df_AwaitChipOp : Df_Op<"await_chip"> {
  let summary = "Waits for such a signal, and takes it away";
  let arguments = (ins OptionalAttr<FlatSymbolRefAttr>:$semaphore);
  let assemblyFormat = "attr-dict";
}

def Df_SendBlockOp : Df_Op<"send_block"> {
  let summary = "Copies the selected block of a buffer to that of `into`";
  let description = [{
    The sender has the phases "start" and "wait", and the receiver "receive". With neither a phase
    nor a chip, the copy is within this core.
  }];
  let arguments = (ins FlatSymbolRefAttr:$buffer, FlatSymbolRefAttr:$into,
                       OptionalAttr<StrAttr>:$phase, Variadic<I32>:$chip);
  let assemblyFormat = "$buffer `into` $into `at` `[` $chip `]` attr-dict";
}
