// The per-core program. A tile is the machine's own; a block is a matrix of tiles, row by row.
include "DfBase.td"

def Df_Register : Df_Type<"Register", "register">;
def Df_Element : AnyTypeOf<[I32, I64, F32]>;
def Df_Offset : AnyTypeOf<[I32, I64]>;

//===--- Declarations ---===//

def Df_ExecutableOp : Df_ScopeOp<"executable"> {
  let summary = "Storages, and the kernels that run over them in order";
  let arguments = (ins SymbolNameAttr:$sym_name, Df_Count:$version);
}

def Df_StorageOp : Df_Op<"storage", [HasParent<"ExecutableOp">]> {
  let summary = "A tensor in off-chip memory";
  let description = [{
    The `elements` of the host's flat array, of type `dtype`, are viewed as `view` = [batches,
    rows, columns] and held in `format`. Layout "tiles" pads each batch to whole tiles, one page
    a tile; layout "rows" has one page a row. `steers` marks contents that reach an address.

    On several chips, `sharding` gives for each dimension of the machine the dimension of the view
    that it cuts (in whole pages, every shard as long as the first), or -1. Where two cut the same
    one, the first is the faster. A storage starts and ends in these shards; transfers address
    the chip's own working copy of the whole.

    With `shard`, the sides of one, transfers address the shard instead. With `ring` too, a list of
    dimensions, they address a window that `df.advance_ring` fills: the shards of all chips along
    them, each brought in `rounds` of `pieces`, or else this chip's with a `halo` before and after.
    A ring is `closed` if its last chip adjoins its first.

    `page_sides` and `page_places` put tiles in another order, by the rule of tileloom_layout.h.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$dtype, Df_Size:$elements,
                       DenseI64ArrayAttr:$shape, StrAttr:$format, StrAttr:$layout,
                       Df_Shape<3>:$view, Df_Count:$page_bytes, UnitAttr:$read, UnitAttr:$written,
                       UnitAttr:$steers, OptionalAttr<DenseI64ArrayAttr>:$sharding,
                       OptionalAttr<Df_Shape<3>>:$shard, OptionalAttr<DenseI64ArrayAttr>:$ring,
                       OptionalAttr<Df_Count>:$rounds, OptionalAttr<Df_Count>:$pieces,
                       OptionalAttr<DenseI64ArrayAttr>:$halo, UnitAttr:$closed,
                       OptionalAttr<DenseI64ArrayAttr>:$page_sides,
                       OptionalAttr<DenseI64ArrayAttr>:$page_places);
  let assemblyFormat = "$sym_name attr-dict";
}

def Df_KernelOp : Df_ScopeOp<"kernel", [HasParent<"ExecutableOp">]> {
  let summary = "Buffers and threads, the same on each core of a box of `cores`";
  let description = [{ The box starts at `origin` or the first core; coordinates count from there. }];
  let arguments = (ins SymbolNameAttr:$sym_name, DenseI64ArrayAttr:$cores, StrAttr:$plan,
                       StrAttr:$fidelity, UnitAttr:$approximate, UnitAttr:$wide_accumulator,
                       OptionalAttr<DenseI64ArrayAttr>:$origin);
}

def Df_BufferOp : Df_Op<"buffer", [HasParent<"KernelOp">]> {
  let summary = "A queue of `tiles` tile-sized pages in local memory";
  let description = [{
    Layout "tiles" holds tiles; "rows" holds a block as one row-major matrix of elements;
    "scratch" is one thread's own memory and is never pushed; "temporaries" is room that the
    target's own compiler takes. On a core with one thread, a buffer is no queue but an array of
    blocks of shape `block`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$format, StrAttr:$layout,
                       Df_Count:$tiles, Df_Count:$tile_bytes, Df_Size:$address,
                       OptionalAttr<Df_Shape<2>>:$block);
  let assemblyFormat = "$sym_name attr-dict";
}

def Df_SemaphoreOp : Df_Op<"semaphore", [HasParent<"KernelOp">]> {
  let summary = "A counter on each core, zero at the start";
  let arguments = (ins SymbolNameAttr:$sym_name);
  let assemblyFormat = "$sym_name attr-dict";
}

def Df_ThreadOp : Df_ScopeOp<"thread", [HasParent<"KernelOp">]> {
  let summary = "Code for one of the machine's movers or, without `mover`, its compute thread";
  let description = [{
    Besides the operations below, a thread holds `scf.for` and `scf.if` (a loop's `label` names
    its variable) and scalar `arith`. Spans and elements pass through the `scratch` buffer. A
    thread of `scalar_code` has the operations at the end too; a mover keeps its arrays in `arrays`.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, OptionalAttr<Df_Size>:$mover,
                       OptionalAttr<FlatSymbolRefAttr>:$scratch, UnitAttr:$scalar_code,
                       OptionalAttr<FlatSymbolRefAttr>:$arrays);
}

def Df_CoordinateOp : Df_Op<"coordinate"> {
  let summary = "This core's logical position along one dimension of the machine";
  let arguments = (ins Df_Size:$dimension);
  let results = (outs I32:$result);
  let assemblyFormat = "$dimension attr-dict";
}

def Df_ParameterOp : Df_Op<"parameter"> {
  let summary = "A scalar given at run time; `value` is the launch's";
  let arguments = (ins StrAttr:$label, F64Attr:$value);
  let results = (outs F32:$result);
  let assemblyFormat = "$label attr-dict";
}

//===--- Queues: a producer reserves and pushes, a consumer waits and pops ---===//

class Df_QueueOp<string mnemonic, string text> : Df_Op<mnemonic> {
  let summary = text;
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$tiles);
  let assemblyFormat = "$buffer `,` $tiles attr-dict";
}
def Df_ReserveOp : Df_QueueOp<"reserve", "Waits for free tiles at the back">;
def Df_PushOp : Df_QueueOp<"push", "Hands tiles to the consumer">;
def Df_WaitOp : Df_QueueOp<"wait", "Waits until the front holds at least this many tiles">;
def Df_PopOp : Df_QueueOp<"pop", "Frees tiles at the front">;

//===--- A core with one thread has no queues. It picks blocks, and gives each transfer twice, with
//===--- the same operands and block: once in `phase` "start", and later in `phase` "wait".

def Df_SelectBlockOp : Df_Op<"select_block"> {
  let summary = "Makes one block both the front and the back of a buffer";
  let description = [{ It holds to the end of its region or the next one; the default is block 0. }];
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$index);
  let assemblyFormat = "$buffer `[` $index `]` attr-dict";
}

//===--- Transfers: reads fill a buffer's back, writes drain its front ---===//

// Starts moving the leading `rows` x `columns` tiles of a `block`, at tile coordinates. A mover
// may read `ahead`, into the block after the back.
class Df_TilesOp<string mnemonic> : Df_Op<mnemonic> {
  let arguments = (ins FlatSymbolRefAttr:$storage, FlatSymbolRefAttr:$buffer, I32:$batch,
                       I32:$row, I32:$column, I32:$rows, I32:$columns, Df_Shape<2>:$block,
                       OptionalAttr<StrAttr>:$phase, UnitAttr:$ahead);
  let assemblyFormat = [{
    $storage `[` $batch `,` $row `,` $column `]` `,` $buffer `,` $rows `by` $columns attr-dict
  }];
}
def Df_ReadTilesOp : Df_TilesOp<"read_tiles">;
def Df_WriteTilesOp : Df_TilesOp<"write_tiles">;

// Starts moving `count` elements (none if it is not positive) between a flat offset of a "rows"
// storage and a position in a "rows" buffer of the same format, at any alignment, to the byte.
class Df_SpanOp<string mnemonic> : Df_Op<mnemonic> {
  let arguments = (ins FlatSymbolRefAttr:$storage, FlatSymbolRefAttr:$buffer, Df_Offset:$offset,
                       I32:$position, I32:$count, OptionalAttr<StrAttr>:$phase);
  let assemblyFormat = [{
    $storage `[` $offset `]` `,` $buffer `[` $position `]` `,` $count attr-dict `:` type($offset)
  }];
}
def Df_ReadSpanOp : Df_SpanOp<"read_span">;
def Df_WriteSpanOp : Df_SpanOp<"write_span">;

class Df_AwaitOp<string mnemonic, string text> : Df_Op<mnemonic> {
  let summary = text;
  let assemblyFormat = "attr-dict";
}
def Df_AwaitReadsOp : Df_AwaitOp<"await_reads", "Waits until this thread's reads have landed">;
def Df_AwaitWritesOp
    : Df_AwaitOp<"await_writes", "Waits until this thread's writes and signals have landed">;

def Df_AwaitDeparturesOp
    : Df_AwaitOp<"await_departures", "Waits until this thread's writes have left their buffers">;

def Df_FillOutsideOp : Df_Op<"fill_outside"> {
  let summary = "Sets all but the leading rows x columns elements of the tile block at the back";
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$rows, I32:$columns, F64Attr:$value,
                       Df_Shape<2>:$block);
  let assemblyFormat = "$buffer `,` $rows `by` $columns attr-dict";
}

def Df_FillSpanOp : Df_Op<"fill_span"> {
  let summary = "Sets `count` elements (none if it is not positive) at the back of a rows buffer";
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$position, I32:$count, F64Attr:$value);
  let assemblyFormat = "$buffer `[` $position `]` `,` $count attr-dict";
}

//===--- Single elements, on a mover's scalar unit. Floats are f32; integers are sign-extended ---===//

def Df_LoadElementOp : Df_Op<"load_element"> {
  let summary = "Reads one element of a rows storage, and waits for it";
  let arguments = (ins FlatSymbolRefAttr:$storage, Df_Offset:$offset);
  let results = (outs Df_Element:$result);
  let assemblyFormat = "$storage `[` $offset `]` attr-dict `:` type($offset) `->` type($result)";
}

def Df_StoreElementOp : Df_Op<"store_element"> {
  let summary = "Starts writing one element of a rows storage";
  let arguments = (ins FlatSymbolRefAttr:$storage, Df_Offset:$offset, Df_Element:$value);
  let assemblyFormat = [{
    $storage `[` $offset `]` `,` $value attr-dict `:` type($offset) `,` type($value)
  }];
}

def Df_GetElementOp : Df_Op<"get_element"> {
  let summary = "Reads one element at the front of a rows buffer";
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$position);
  let results = (outs F32:$result);
  let assemblyFormat = "$buffer `[` $position `]` attr-dict";
}

def Df_GetWordOp : Df_Op<"get_word"> {
  let summary = "On the compute thread: the first element of a rows buffer of i32";
  let description = [{
    An `scf.if` on data may hold synchronisation if it is marked `df.agreed`: every thread that
    depends on it then branches alike, or both its branches move the queues alike.
  }];
  let arguments = (ins FlatSymbolRefAttr:$buffer);
  let results = (outs I32:$result);
  let assemblyFormat = "$buffer attr-dict";
}

def Df_SetWordOp : Df_Op<"set_word"> {
  let summary = "On a mover: writes that element, at the back";
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$value);
  let assemblyFormat = "$buffer `,` $value attr-dict";
}

def Df_SetElementOp : Df_Op<"set_element"> {
  let summary = "Writes one element at the back of a rows buffer";
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$position, F32:$value);
  let assemblyFormat = "$buffer `[` $position `]` `,` $value attr-dict";
}

//===--- Between cores. A group is the box of `extent` cores from `origin`, sender included ---===//

// Signals that the thread sends afterwards arrive after the data. With a `block`, two more operands
// follow the coordinates, and only so many of its leading rows and columns of tiles are copied.
def Df_MulticastOp : Df_Op<"multicast"> {
  let summary = "Copies the tiles at the buffer's back to the same place on the rest of a group";
  let arguments = (ins FlatSymbolRefAttr:$buffer, Df_Count:$tiles, Variadic<I32>:$origin,
                       DenseI64ArrayAttr:$extent, OptionalAttr<Df_Shape<2>>:$block);
  let assemblyFormat = "$buffer `to` `[` $origin `]` attr-dict";
}

def Df_ForwardOp : Df_Op<"forward"> {
  let summary = "Likewise, to one other core";
  let arguments = (ins FlatSymbolRefAttr:$buffer, Df_Count:$tiles, Variadic<I32>:$core,
                       OptionalAttr<Df_Shape<2>>:$block);
  let assemblyFormat = "$buffer `to` `[` $core `]` attr-dict";
}

def Df_ShiftOp : Df_Op<"shift"> {
  let summary = "Copies from the block at the back to the start of the next, on a core, maybe this one";
  let description = [{ The last operand is a number of bytes, which start `skip` bytes into the block. }];
  let arguments = (ins FlatSymbolRefAttr:$buffer, Df_Count:$tiles, Df_Size:$skip, Variadic<I32>:$core);
  let assemblyFormat = "$buffer `to` `[` $core `]` attr-dict";
}

def Df_SendOp : Df_Op<"send"> {
  let summary = "Copies the tiles at a buffer's front to the back of `into` on a core, maybe this one";
  let description = [{
    That back must lie where this core's does. If the two buffers are one, the tiles are those at
    its back. The source may change at once, and later signals arrive after the data.
  }];
  let arguments = (ins FlatSymbolRefAttr:$buffer, FlatSymbolRefAttr:$into, Df_Count:$tiles,
                       Variadic<I32>:$core);
  let assemblyFormat = "$buffer `into` $into `at` `[` $core `]` attr-dict";
}

def Df_SignalGroupOp : Df_Op<"signal_group"> {
  let summary = "Copies this core's value of a semaphore to the rest of a group";
  let arguments = (ins FlatSymbolRefAttr:$semaphore, Variadic<I32>:$origin,
                       DenseI64ArrayAttr:$extent);
  let assemblyFormat = "$semaphore `to` `[` $origin `]` attr-dict";
}

def Df_SignalOp : Df_Op<"signal"> {
  let summary = "Adds one to a semaphore of another core";
  let arguments = (ins FlatSymbolRefAttr:$semaphore, Variadic<I32>:$core);
  let assemblyFormat = "$semaphore `at` `[` $core `]` attr-dict";
}

class Df_LocalSemaphoreOp<string mnemonic, string text> : Df_Op<mnemonic> {
  let summary = text;
  let arguments = (ins FlatSymbolRefAttr:$semaphore, Df_Size:$value);
  let assemblyFormat = "$semaphore `,` $value attr-dict";
}
def Df_SemaphoreWaitOp : Df_LocalSemaphoreOp<"semaphore_wait", "Waits for exactly this value">;
def Df_SemaphoreSetOp : Df_LocalSemaphoreOp<"semaphore_set", "Sets this core's value">;

def Df_SelectStripOp : Df_Op<"select_strip"> {
  let summary = "To the end of this block of code, a block of `count` x `rows` stands for these rows of it";
  let description = [{
    So a product or a map can work on a tall block a strip at a time. A product's `rhs` stays whole.
  }];
  let arguments = (ins I32:$index, Df_Count:$rows, Df_Count:$count);
  let assemblyFormat = "$index attr-dict";
}

//===--- Compute. Inputs start `offset` tiles from a buffer's front; the result is the whole
//===--- block at the back of `into`. The queue operations around them are explicit.

def Df_MatmulOp : Df_Op<"matmul"> {
  let summary = "A product of blocks on the matrix unit, added to the result when `accumulate`";
  let description = [{
    `shape` is [M, N, K] in tiles. `rhs` is a K x N block or, with `transpose_rhs`, an N x K
    block of the transposed matrix. The accumulator holds one `sub_block` of the result at a time.
    `live`, if given, is two numbers: sub-blocks past so many rows or columns of tiles are left out.

    With `partials`, `accumulate` loads each sub-block's sums into the accumulator from the block at
    the front of that buffer or, with `pops_pieces`, waits for and pops them a sub-block at a time.
    With `pushes_pieces` it reserves and pushes the result likewise.
  }];
  let arguments = (ins FlatSymbolRefAttr:$lhs, I32:$lhs_offset, FlatSymbolRefAttr:$rhs,
                       I32:$rhs_offset, FlatSymbolRefAttr:$into, I1:$accumulate,
                       Df_Shape<3>:$shape, Df_Shape<2>:$sub_block, UnitAttr:$transpose_rhs,
                       OptionalAttr<FlatSymbolRefAttr>:$partials, UnitAttr:$pops_pieces,
                       UnitAttr:$pushes_pieces, Variadic<I32>:$live);
  let assemblyFormat = [{
    $lhs `[` $lhs_offset `]` `,` $rhs `[` $rhs_offset `]` `into` $into `accumulate` $accumulate
    (`live` $live^)? attr-dict
  }];
}

def Df_ReduceTilesOp : Df_Op<"reduce_tiles"> {
  let summary = "Combines, by \"add\" or \"max\", across a block's \"columns\", \"rows\" or \"both\"";
  let description = [{
    Only the first column, row or element of the result's tiles means anything. The front of
    `ones` is a tile of ones. Only sums may `accumulate`. Tiles that a line hides, as in `df.hide`,
    must hold the identity, and may be left out.
  }];
  let arguments = (ins StrAttr:$combiner, FlatSymbolRefAttr:$buffer, I32:$offset,
                       FlatSymbolRefAttr:$ones, FlatSymbolRefAttr:$into, I1:$accumulate,
                       StrAttr:$across, Df_Shape<2>:$shape, Optional<I32>:$position,
                       OptionalAttr<DenseI64ArrayAttr>:$strides);
  let assemblyFormat = [{
    $combiner $buffer `[` $offset `]` `into` $into `accumulate` $accumulate
    (`from` $position^)? attr-dict
  }];
}

class Df_RelayoutOp<string mnemonic, string text> : Df_Op<mnemonic> {
  let summary = text;
  let description = [{
    Unlike other compute operations this one works a row of tiles at a time, and itself waits
    for, pops, reserves and pushes each row.
  }];
  let arguments = (ins FlatSymbolRefAttr:$buffer, FlatSymbolRefAttr:$into, Df_Shape<2>:$shape);
  let assemblyFormat = "$buffer `into` $into attr-dict";
}
def Df_TilizeOp : Df_RelayoutOp<"tilize", "Turns a rows block into tiles of the same format">;
def Df_UntilizeOp : Df_RelayoutOp<"untilize", "Turns tiles into a rows block of the same format">;

def Df_MapTilesOp : Df_Op<"map_tiles", [NoTerminator, SingleBlock]> {
  let summary = "Evaluates its body, in accumulator registers, for each tile of a block";
  let description = [{
    The body's last value is the result, and every other is used once. The body takes `registers`
    registers, and `group` neighbouring tiles (a divisor of their number) are in flight at once.

    With `mode`, only the first "row", "column" or "element" of each tile is right. `rounded` rounds
    the result to the bits that a product keeps. The back of `row_sums` gets the sum of each row of
    tiles; `group` must then divide a row.
  }];
  let arguments = (ins FlatSymbolRefAttr:$into, Optional<I1>:$accumulate, Df_Shape<2>:$shape,
                       Df_Count:$registers, Df_Count:$group, OptionalAttr<StrAttr>:$mode,
                       UnitAttr:$rounded, OptionalAttr<FlatSymbolRefAttr>:$row_sums);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "`into` $into (`accumulate` $accumulate^)? attr-dict-with-keyword $body";
}

def Df_FetchOp : Df_Op<"fetch", [HasParent<"MapTilesOp">]> {
  let summary = "Brings the tile at offset + row * strides[0] + column * strides[1] into `slot`";
  let description = [{
    `mode` is "copy", "transpose", or repeats the tile's first "row", "column" or "element".
  }];
  let arguments = (ins FlatSymbolRefAttr:$buffer, I32:$offset, DenseI64ArrayAttr:$strides,
                       StrAttr:$mode, Df_Size:$slot);
  let results = (outs Df_Register:$result);
  let assemblyFormat = "$mode $buffer `[` $offset `]` attr-dict";
}

def Df_FetchPairOp : Df_Op<"fetch_pair", [HasParent<"MapTilesOp">]> {
  let summary = "Fetches two tiles through the matrix unit's \"add\", \"sub\" or \"mul\"";
  let description = [{
    `mode` applies to `rhs`, and is never "transpose". A product may take the slot of a value that
    the next operation adds it to.
  }];
  let arguments = (ins StrAttr:$function, FlatSymbolRefAttr:$lhs, I32:$lhs_offset,
                       DenseI64ArrayAttr:$lhs_strides, FlatSymbolRefAttr:$rhs, I32:$rhs_offset,
                       DenseI64ArrayAttr:$rhs_strides, StrAttr:$mode, Df_Size:$slot);
  let results = (outs Df_Register:$result);
  let assemblyFormat = [{
    $function $lhs `[` $lhs_offset `]` `,` $mode $rhs `[` $rhs_offset `]` attr-dict
  }];
}

def Df_FetchProductOp : Df_Op<"fetch_product", [HasParent<"MapTilesOp">]> {
  let summary = "Brings a tile of a matrix product into `slot`, `width` neighbours at a time";
  let description = [{
    The operands lie as for `df.matmul`, with K = `depth`. It may take a slot as a pair's product
    may. Tiles of `lhs` that a line hides, as in `df.hide`, must be zero, and are left out.
  }];
  let arguments = (ins FlatSymbolRefAttr:$lhs, I32:$lhs_offset, FlatSymbolRefAttr:$rhs,
                       I32:$rhs_offset, Df_Count:$depth, Df_Count:$width, UnitAttr:$transpose_rhs,
                       Df_Size:$slot, Optional<I32>:$position,
                       OptionalAttr<DenseI64ArrayAttr>:$strides);
  let results = (outs Df_Register:$result);
  let assemblyFormat = [{
    $lhs `[` $lhs_offset `]` `,` $rhs `[` $rhs_offset `]` (`from` $position^)? attr-dict
  }];
}

def Df_HideOp : Df_Op<"hide", [HasParent<"MapTilesOp">]> {
  let summary = "First in a map: tiles of which `df.mask` would keep nothing are just set to `fill`";
  let arguments = (ins I32:$position, DenseI64ArrayAttr:$strides, F64Attr:$fill);
  let assemblyFormat = "`from` $position attr-dict";
}

def Df_SplatOp : Df_Op<"splat", [HasParent<"MapTilesOp">]> {
  let summary = "Fills `slot` with one value";
  let arguments = (ins F32:$value, Df_Size:$slot);
  let results = (outs Df_Register:$result);
  let assemblyFormat = "$value attr-dict";
}

def Df_ApplyOp : Df_Op<"apply", [HasParent<"MapTilesOp">]> {
  let summary = "A function of support/function.h on the vector unit, into its first register";
  let description = [{
    Truth is 1.0 or 0.0. Of the two inputs of "add", "sub", "mul" or "div", the second may be f32.
    An exponential `falls` if its input is never positive.
  }];
  let arguments = (ins StrAttr:$function, Variadic<AnyTypeOf<[Df_Register, F32]>>:$inputs,
                       UnitAttr:$falls);
  let results = (outs Df_Register:$result);
  let assemblyFormat = "$function $inputs attr-dict `:` type($inputs)";
}

def Df_MaskOp : Df_Op<"mask", [HasParent<"MapTilesOp">]> {
  let summary = "Sets the elements of a register that lie beyond a line to `fill`";
  let description = [{
    An element of the map's block is kept where position + row * strides[0] + column * strides[1]
    is negative. Strides are at most 2^15.
  }];
  let arguments = (ins Df_Register:$input, I32:$position, F32:$fill, DenseI64ArrayAttr:$strides);
  let results = (outs Df_Register:$result);
  let assemblyFormat = "$input `from` $position `with` $fill attr-dict";
}

//===--- Scalar code, which also has `scf.while` loops that carry nothing ---===//

def Df_Scalar : AnyTypeOf<[I1, I32, I64, F32]>;

def Df_ArrayOp : Df_Op<"array"> {
  let summary = "Names the 32-bit words from `start` of the memory that a thread keeps arrays in";
  let arguments = (ins Df_Size:$start, Df_Count:$words);
  let results = (outs I32:$result);
  let assemblyFormat = "$words `at` $start attr-dict";
}

def Df_GetLocalOp : Df_Op<"get_local"> {
  let summary = "Reads an element of an array; an i64 takes two words, and the others one";
  let arguments = (ins I32:$array, I32:$index);
  let results = (outs Df_Scalar:$result);
  let assemblyFormat = "$array `[` $index `]` attr-dict `:` type($result)";
}

def Df_SetLocalOp : Df_Op<"set_local"> {
  let summary = "Writes an element of an array";
  let arguments = (ins I32:$array, I32:$index, Df_Scalar:$value);
  let assemblyFormat = "$array `[` $index `]` `=` $value attr-dict `:` type($value)";
}

def Df_FunctionOp : Df_Op<"function"> {
  let summary = "A function of ir/scalar_code.h";
  let arguments = (ins StrAttr:$function, Variadic<Df_Scalar>:$inputs);
  let results = (outs Df_Scalar:$result);
  let assemblyFormat = "$function `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)";
}

def Df_RequireOp : Df_Op<"require"> {
  let summary = "Ends the thread unless the condition holds; a simulator reports the message";
  let arguments = (ins I1:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
}

include "DfSlice.td"
