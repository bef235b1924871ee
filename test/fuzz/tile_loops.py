"""Prints a plain program as loops over tiles, with linalg on slices of memrefs."""

import contextlib

from printing import Printer, identity, literal, op_name


def memref(tensor):
    shape = "".join(f"{size}x" for size in tensor.shape)
    return f"memref<{shape}{tensor.type}, strided<{tensor.strides}, offset: {tensor.offset}>>"


def indexed_dims(indices):
    return [index.detail for index in indices if index.op == "index"]


def body_leaves(value, found):
    """The loads and reductions that the elementwise part of a value reads."""
    if value.op in ("load", "reduce", "dot"):
        found[value] = None
    else:
        for part in value.inputs:
            body_leaves(part, found)
    return found


class LoopPrinter(Printer):
    def __init__(self):
        super().__init__()
        self.tiles = {}  # by dimension: where the current tile starts, and its length

    def index(self, number):
        return self.let(f"arith.constant {number} : index")

    def tile(self, dim):
        return self.tiles.get(dim) or (self.index(0), self.index(dim.size))

    @contextlib.contextmanager
    def tiled(self, dims, is_parallel):
        saved = dict(self.tiles)
        with contextlib.ExitStack() as loops:
            for dim in dims:
                at = self.fresh()
                if is_parallel:
                    header = f"affine.parallel ({at}) = (0) to ({dim.size}) step ({dim.block})"
                else:
                    zero, size, step = map(self.index, (0, dim.size, dim.block))
                    header = f"scf.for {at} = {zero} to {size} step {step}"
                loops.enter_context(self.region(header + " {"))
                edge = f"affine_map<(i) -> ({dim.block}, {dim.size} - i)>"
                self.tiles[dim] = at, self.let(f"affine.min {edge}({at})")
            yield
        self.tiles = saved

    def slice(self, tensor, indices):
        """An operand: its name, its type and its dimensions."""
        dims = indexed_dims(indices)
        starts, sizes = zip(*map(self.tile, dims), strict=True) if dims else (["0"], ["1"])
        layout = f"strided<{tensor.strides if dims else []}, offset: {'?' if dims else 0}>"
        type = f"memref<{'?x' * len(dims)}{tensor.type}, {layout}>"
        window = f"[{', '.join(starts)}] [{', '.join(sizes)}] {[1] * len(sizes)}"
        name = self.let(f"memref.subview %{tensor.name}{window} : {memref(tensor)} to {type}")
        return name, type, dims

    def buffer(self, dims, element):
        type = f"memref<{'?x' * len(dims)}{element}>"
        sizes = ", ".join([self.tile(dim)[1] for dim in dims])
        return self.let(f"memref.alloc({sizes}) : {type}"), type, dims

    def operand(self, value):
        if value.op == "load":
            return self.slice(value.detail, value.inputs)
        combiner, over = value.detail
        total = self.buffer(value.dims, value.type)
        neutral = literal(identity(combiner, value.type), value.type)
        first = self.let(f"arith.constant {neutral} : {value.type}")
        self.say(f"linalg.fill ins({first} : {value.type}) outs({total[0]} : {total[1]})")
        with self.tiled(over, False):
            self.generic(value.inputs, total, value.type, over, combiner)
        return total

    def scalar(self, value, known, starts):
        if value in known:
            return known[value]
        if value.op in ("constant", "parameter"):
            name = self.leaf(value)
        elif value.op == "index":
            lane = self.let(f"linalg.index {list(starts).index(value.detail)} : index")
            at = self.let(f"arith.addi {starts[value.detail]}, {lane} : index")
            name = self.let(f"arith.index_cast {at} : index to i32")
        else:
            operands = [self.scalar(part, known, starts) for part in value.inputs]
            name = self.elementwise(value, operands, str)
        known[value] = name
        return name

    def generic(self, factors, output, type, over=(), combiner=None):
        """Writes the product of the factors to the output, or combines it there."""
        leaves = {}
        for factor in factors:
            body_leaves(factor, leaves)
        inputs = [self.operand(leaf) for leaf in leaves]
        # An unread operand gives the loops their lengths.
        inputs += [self.buffer(over, "i1")] if over else []
        dims = [*output[2], *over]
        starts = {dim: self.tile(dim)[0] for dim in dims}
        loops = ", ".join(dim.name for dim in dims)
        maps = ", ".join(
            f"affine_map<({loops}) -> ({', '.join(dim.name for dim in own)})>"
            for _, _, own in [*inputs, output]
        )
        kinds = ", ".join('"reduction"' if dim in over else '"parallel"' for dim in dims)
        names, types = (", ".join(operand[i] for operand in inputs) for i in (0, 1))
        header = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        header += f" ins({names} : {types})" * bool(inputs)
        with self.region(f"{header} outs({output[0]} : {output[1]}) {{"):
            known, old = {leaf: self.fresh() for leaf in leaves}, self.fresh()
            arguments = [f"{name}: {leaf.type}" for leaf, name in known.items()]
            arguments += [f"{self.fresh()}: i1"] * bool(over) + [f"{old}: {type}"]
            self.say(f"^bb0({', '.join(arguments)}):")
            result = None
            for factor in factors:
                name = self.scalar(factor, known, starts)
                if factor.type != type:
                    name = self.let(f"arith.extf {name} : {factor.type} to {type}")
                result = self.let(f"arith.mulf {result}, {name} : {type}") if result else name
            if combiner:
                result = self.let(f"{op_name(combiner, type)} {old}, {result} : {type}")
            self.say(f"linalg.yield {result} : {type}")

    def store(self, store, is_parallel):
        with self.tiled(indexed_dims(store.indices), is_parallel):
            output = self.slice(store.tensor, store.indices)
            self.generic([store.value], output, store.tensor.type)


def print_tile_loops(program, rng):
    """As print_ttir."""
    printer = LoopPrinter()
    for store in program.stores:
        printer.store(store, rng.random() < 0.5)
    parameters = [(tensor.name, memref(tensor)) for tensor in program.parameters]
    parameters += [(name, type) for name, (type, _) in printer.scalars.items()]
    listed = ", ".join(f'%{name}: {type} loc("{name}")' for name, type in parameters)
    lines = [f"func.func @kernel({listed}) {{", *printer.lines, "  return", "}", ""]
    return "\n".join(lines), [1], printer.scalars
