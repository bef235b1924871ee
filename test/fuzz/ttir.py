"""Prints a program as Triton would."""

import contextlib
from typing import NamedTuple

from printing import Printer, identity, literal, op_name
from values import without


class Block(NamedTuple):
    name: str
    type: str
    lanes: tuple = ()  # the dimensions of its shape


def spell(type, lanes):
    """A lane of None has length 1."""
    shape = "".join(f"{dim.block if dim else 1}x" for dim in lanes)
    return f"tensor<{shape}{type}>" if lanes else type


def type_of(block):
    return spell(block.type, block.lanes)


def lanes_of(dims):
    return tuple(sorted({dim for dim in dims if dim.walk != "program"}))


class TritonPrinter(Printer):
    def __init__(self, program, rng):
        super().__init__()
        self.program = program
        self.rng = rng
        self.positions = {}  # by dimension
        self.known = {}  # by value
        self.grid = []

    def number(self, number, type="i32", lanes=()):
        text = f"dense<{literal(number, type)}>" if lanes else literal(number, type)
        return Block(self.let(f"arith.constant {text} : {spell(type, lanes)}"), type, lanes)

    def argument(self, name, number):
        """Triton drops an argument that is 1."""
        if number == 1:
            return self.number(1)
        return Block(self.parameter(name, "i32", number), "i32")

    def spread(self, block, lanes):
        name, type, have = block
        if have == lanes:
            return block
        if not have:
            return Block(self.let(f"tt.splat {name} : {type} -> {spell(type, lanes)}"), type, lanes)
        for axis, dim in enumerate(lanes):
            if dim not in block.lanes:
                wider = (*have[:axis], None, *have[axis:])
                types = f"{spell(type, have)} -> {spell(type, wider)}"
                name = self.let(f"tt.expand_dims {name} {{axis = {axis} : i32}} : {types}")
                have = wider
        name = self.let(f"tt.broadcast {name} : {spell(type, have)} -> {spell(type, lanes)}")
        return Block(name, type, lanes)

    def together(self, *blocks):
        lanes = lanes_of(dim for block in blocks for dim in block.lanes)
        return [self.spread(block, lanes) for block in blocks]

    def binary(self, op, a, b):
        a, b = self.together(a, b)
        return a._replace(name=self.let(f"{op_name(op, a.type)} {a.name}, {b.name} : {type_of(a)}"))

    def both(self, a, b):
        return self.binary("and", a, b) if a and b else a or b

    def inside(self, dims):
        """The mask of the lanes that exist, or None."""
        mask = None
        for dim in dims:
            if dim.masked:
                at, size = self.together(self.positions[dim], self.argument(dim.name, dim.size))
                name = self.let(f"arith.cmpi slt, {at.name}, {size.name} : {type_of(at)}")
                mask = self.both(mask, Block(name, "i1", at.lanes))
        return mask

    def place(self, dim, start):
        """Moves to the block of a dimension that begins at `start`."""
        at = start
        if dim.walk != "program":
            ends = f"end = {dim.block} : i32, start = 0 : i32"
            at = Block(self.let(f"tt.make_range {{{ends}}} : {spell('i32', [dim])}"), "i32", (dim,))
            at = self.binary("add", start, at) if start else at
        self.positions[dim] = at
        self.known = {value: block for value, block in self.known.items() if dim not in value.dims}

    @contextlib.contextmanager
    def scope(self):
        saved = dict(self.positions), dict(self.known)
        yield
        self.positions, self.known = saved

    def loop(self, dim, body, initial=None):
        """Runs `body` on each block of a dimension, with what it returned for the last."""
        zero, step = self.number(0), self.number(dim.block)
        start, result, carried = self.fresh(), self.fresh(), self.fresh()
        size = self.argument(dim.name, dim.size)
        header = f"scf.for {start} = {zero.name} to {size.name} step {step.name}"
        if initial:
            header = f"{result} = {header} iter_args({carried} = {initial.name})"
            header += f" -> ({type_of(initial)})"
        with self.scope(), self.region(f"{header} : i32 {{"):
            self.place(dim, Block(start, "i32"))
            after = body(initial and initial._replace(name=carried))
            if initial:
                self.say(f"scf.yield {after.name} : {type_of(after)}")
        return initial and initial._replace(name=result)

    def pointers(self, tensor, indices, lanes):
        pointer = Block(f"%{tensor.name}", f"!tt.ptr<{tensor.type}>")
        for d, (index, stride) in enumerate(zip(indices, tensor.strides, strict=True)):
            at = self.block(index)
            if stride != 1:
                step = self.argument(f"{tensor.name}_stride{d}", stride)
                at = self.binary(
                    "mul", at, step if at.type == "i32" else self.number(stride, "i64")
                )
            pointer, at = self.together(pointer, at)
            types = f"{type_of(pointer)}, {type_of(at)}"
            name = self.let(f"tt.addptr {pointer.name}, {at.name} : {types}")
            pointer = pointer._replace(name=name)
        return self.spread(pointer, lanes)

    def load(self, value, padding=None):
        tensor, lanes = value.detail, lanes_of(value.dims)
        rank = len(tensor.shape)
        given = [self.block(part) for part in value.inputs[rank:]]
        pointers = self.pointers(tensor, value.inputs[:rank], lanes)
        mask = self.both(self.inside(value.dims), given[0] if given else None)
        fill = given[1:] if padding is None else [self.number(padding, value.type, lanes)]
        operands = [pointers, *([mask, *fill] if mask else [])]
        listed = ", ".join(self.spread(block, lanes).name for block in operands)
        return Block(self.let(f"tt.load {listed} : {type_of(pointers)}"), value.type, lanes)

    def padded(self, value, dims, padding):
        """A value whose lanes past the ends of `dims` hold `padding`."""
        is_plain_load = value.op == "load" and len(value.inputs) == len(value.detail.shape)
        if is_plain_load and value not in self.known and self.rng.random() < 0.8:
            return self.load(value, padding)
        block, mask = self.block(value), self.inside(dims)
        if not mask:
            return block
        operands = self.together(mask, block, self.number(padding, block.type))
        listed = ", ".join(operand.name for operand in operands)
        types = f"{type_of(operands[0])}, {type_of(block)}"
        return block._replace(name=self.let(f"arith.select {listed} : {types}"))

    def combine(self, op, combiner, block, dim):
        """tt.reduce or tt.scan."""
        lanes = without(block.lanes, [dim]) if op == "reduce" else block.lanes
        result, a, b = Block(self.fresh(), block.type, lanes), self.fresh(), self.fresh()
        options = f"axis = {block.lanes.index(dim)} : i32" + ", reverse = false" * (op == "scan")
        opening = f'{result.name} = "tt.{op}"({block.name}) <{{{options}}}> ({{'
        with self.region(opening, f"}}) : ({type_of(block)}) -> {type_of(result)}"):
            self.say(f"^bb0({a}: {block.type}, {b}: {block.type}):")
            total = self.binary(combiner, Block(a, block.type), Block(b, block.type))
            self.say(f"tt.{op}.return {total.name} : {block.type}")
        return result

    def across(self, dim, body, initial):
        """Like `loop`, but for a dimension that one block may hold."""
        if dim.walk != "whole":
            return self.loop(dim, body, initial)
        if dim in self.positions:
            return body(initial)
        with self.scope():
            self.place(dim, None)
            return body(initial)

    def reduce(self, value, over):
        (combiner, every), dim = value.detail, over[0]
        neutral = identity(combiner, value.type)
        lanes = lanes_of(without(value.inputs[0].dims, over[1:]))
        is_late = self.rng.random() < 0.5  # lanes are combined after the loop, not inside it

        def step(total):
            if over[1:]:
                part = self.reduce(value, over[1:])
            else:
                part = self.padded(value.inputs[0], every, neutral)
            part = part if is_late else self.combine("reduce", combiner, part, dim)
            return part if dim.walk == "whole" else self.binary(combiner, total, part)

        first = self.number(neutral, value.type, lanes if is_late else without(lanes, [dim]))
        total = self.across(dim, step, first)
        return self.combine("reduce", combiner, total, dim) if is_late else total

    def dot(self, value):
        def step(total):
            a, b = (self.padded(side, over, 0) for side in value.inputs)
            turned = b._replace(lanes=b.lanes[::-1])
            order, types = "{order = array<i32: 1, 0>}", f"{type_of(b)} -> {type_of(turned)}"
            name = self.let(f"tt.trans {b.name} {order} : {types}")
            types = f"{type_of(a)} * {type_of(turned)} -> {type_of(total)}"
            return total._replace(name=self.let(f"tt.dot {a.name}, {name}, {total.name} : {types}"))

        over = value.detail[1]
        return self.across(over[0], step, self.number(0, "f32", lanes_of(value.dims)))

    def decay(self, value):
        def step(state):
            halved = self.binary("mul", state, self.number(0.5, "f32"))
            return self.binary("add", halved, self.block(value.inputs[0]))

        return self.loop(value.detail, step, self.number(0, "f32", lanes_of(value.dims)))

    def work_out(self, value):
        if value.op in ("constant", "parameter"):
            return Block(self.leaf(value), value.type)
        if value.op == "index":
            return self.positions[value.detail]
        if value.op == "reduce":
            return self.reduce(value, value.detail[1])
        if value.op == "scan":
            return self.combine("scan", "add", self.block(value.inputs[0]), value.detail)
        if value.op in ("load", "dot", "decay"):
            return getattr(self, value.op)(value)
        operands = self.together(*map(self.block, value.inputs))
        lanes = operands[0].lanes
        name = self.elementwise(value, [x.name for x in operands], lambda type: spell(type, lanes))
        return Block(name, value.type, lanes)

    def block(self, value):
        if value not in self.known:
            block = self.work_out(value)
            self.known[value] = block
        return self.known[value]

    def dims_of(self, store):
        if store.is_atomic:
            return self.program.dims
        return sorted({dim for part in store.parts for dim in part.dims})

    def store(self, store):
        dims = self.dims_of(store)
        lanes = lanes_of(dims)
        pointers = self.pointers(store.tensor, store.indices, lanes)
        value = self.spread(self.block(store.value), lanes)
        mask = self.both(self.inside(dims), store.mask and self.block(store.mask))
        operands = [pointers, value, *([self.spread(mask, lanes)] if mask else [])]
        listed = ", ".join(operand.name for operand in operands)
        if store.is_atomic:
            types = f"({', '.join(map(type_of, operands))}) -> {type_of(value)}"
            self.let(f"tt.atomic_rmw fadd, acq_rel, gpu, {listed} : {types}")
        else:
            self.say(f"tt.store {listed} : {type_of(pointers)}")

    def work_out_all(self, stores):
        """All that the open dimensions allow, so that loads come before the stores."""
        for store in stores:
            for part in store.parts:
                for value in reversed(part.below()):
                    if set(value.dims) <= set(self.positions) and (
                        value is part or value.op in ("reduce", "dot", "decay")
                    ):
                        self.block(value)

    def stores(self, stores):
        self.work_out_all(stores)
        for store in stores:
            self.store(store)

    def body(self):
        dims, stores = self.program.dims, self.program.stores
        spread = [dim for dim in dims if dim.walk in ("grid", "program")]
        self.rng.shuffle(spread)
        for dim, axis in zip(spread, "xyz", strict=False):
            self.grid.append(-(-dim.size // dim.block))
            at = Block(self.let(f"tt.get_program_id {axis} : i32"), "i32")
            self.place(dim, self.binary("mul", at, self.number(dim.block)))
        for dim in dims:
            if dim.walk == "whole":
                self.place(dim, None)
        looped = [x for x in stores if dims[-1].walk == "loop" and dims[-1] in self.dims_of(x)]
        self.work_out_all(looped)
        self.stores([store for store in stores if store not in looped])
        if looped:
            self.loop(dims[-1], lambda _: self.stores(looped))


def print_ttir(program, rng):
    """The text, the grid, and the scalar arguments that follow the tensors."""
    printer = TritonPrinter(program, rng)
    printer.body()
    parameters = [(tensor.name, f"!tt.ptr<{tensor.type}>") for tensor in program.parameters]
    parameters += [(name, type) for name, (type, _) in printer.scalars.items()]
    listed = ", ".join(f'%{name}: {type} loc("{name}")' for name, type in parameters)
    lines = [f"tt.func public @kernel({listed}) {{", *printer.lines, "  tt.return", "}"]
    return "\n".join(["module {", *lines, "}", ""]), printer.grid or [1], printer.scalars
