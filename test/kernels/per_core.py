"""Writes small per-core programs by hand, and emits them."""

import math
import os
import pathlib
import re
import struct
import subprocess

import numpy as np

BUILD = pathlib.Path(os.environ["TILELOOM_BUILD"]).resolve()
TILE_BYTES = {"bf16": 2048, "fp32": 4096, "bfp8": 1088, "bfp4": 576}
ELEMENT_BYTES = {"bf16": 2, "fp32": 4, "i8": 1, "i16": 2, "i32": 4, "i64": 8}
FIRST_ADDRESS = 98304


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def as_bf16(values):
    return (np.asarray(values, np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


def array(*values):
    return f"array<i64: {', '.join(map(str, values))}>"


def f32(value):
    """The name of a float constant."""
    return "%f" + struct.pack(">f", value).hex()


def with_constants(code):
    """Defines each %c3, %cm3 (i32), %l3 (i64) and f32() that the code mentions."""
    lines = ["%true = arith.constant true", "%false = arith.constant false"]
    for kind, sign, digits in sorted(set(re.findall(r"%([cl])(m?)(\d+)\b", code))):
        value, bits = ("-" if sign else "") + digits, 32 if kind == "c" else 64
        lines.append(f"%{kind}{sign}{digits} = arith.constant {value} : i{bits}")
    for bits in sorted(set(re.findall(r"%f([0-9a-f]{8})\b", code))):
        lines.append(f"%f{bits} = arith.constant 0x{bits} : f32")
    return "\n".join([*lines, code])


class Program:
    """One kernel. The three threads are lists of lines of IR."""

    def __init__(self, wide=True, approximate=False, cores=(1, 1)):
        self.attributes = f'cores = {array(*cores)}, plan = "by hand", fidelity = "hifi4"'
        self.attributes += ", wide_accumulator" * wide + ", approximate" * approximate
        self.storages, self.declarations, self.buffers = [], [], set()
        self.reader, self.compute, self.writer = [], [], []
        self.inputs, self.address = {}, FIRST_ADDRESS
        self.held = []  # what the compute thread pops when it ends

    def storage(self, name, values, format, layout="tiles", written=False):
        rows, columns = values.shape
        is_float = format in TILE_BYTES
        self.inputs[name] = values.astype(np.float32 if is_float else f"i{ELEMENT_BYTES[format]}")
        page_bytes = (
            TILE_BYTES[format]
            if layout == "tiles"
            else math.ceil(columns * ELEMENT_BYTES[format] / 64) * 64
        )
        self.storages.append(
            f'df.storage @{name} {{dtype = "{"fp32" if is_float else format}", '
            f"elements = {values.size}, shape = {array(rows, columns)}, "
            f'format = "{format}", layout = "{layout}", view = {array(1, rows, columns)}, '
            f"page_bytes = {page_bytes}, read{', written' * written}}}"
        )

    def buffer(self, name, format, tiles, layout="tiles"):
        if name not in self.buffers:
            self.buffers.add(name)
            self.declarations.append(
                f'df.buffer @{name} {{format = "{format}", layout = "{layout}", tiles = {tiles}, '
                f"tile_bytes = {TILE_BYTES[format]}, address = {self.address}}}"
            )
            self.address += tiles * TILE_BYTES[format]

    def block(self, name, values, format, fill=None):
        """A buffer that holds these values when the compute thread starts."""
        rows, columns = (math.ceil(size / 32) for size in values.shape)
        block, tiles = f"block = {array(rows, columns)}", f"@{name}, %c{rows * columns}"
        self.storage(name, values, format)
        self.buffer(name, format, rows * columns)
        self.reader += [
            f"df.reserve {tiles}",
            f"df.read_tiles @{name}[%c0, %c0, %c0], @{name}, %c{rows} by %c{columns} {{{block}}}",
            "df.await_reads",
        ]
        if fill:
            kept_rows, kept_columns, value = fill
            self.reader.append(
                f"df.fill_outside @{name}, %c{kept_rows} by %c{kept_columns} "
                f"{{value = 0x{struct.pack('>d', value).hex()} : f64, {block}}}"
            )
        self.reader.append(f"df.push {tiles}")
        self.hold(tiles)

    def hold(self, tiles):
        self.compute.append(f"df.wait {tiles}")
        self.held.append(f"df.pop {tiles}")

    def result(self, name, format, shape, code):
        """Stores the block of tiles that the code leaves in @OUT."""
        rows, columns = shape
        out = f"out_{format}_{rows * columns}"
        tiles = f"@{out}, %c{rows * columns}"
        self.storage(name, np.zeros((32 * rows, 32 * columns)), format, written=True)
        self.buffer(out, format, rows * columns)
        self.compute += [f"df.reserve {tiles}", code.replace("OUT", out), f"df.push {tiles}"]
        self.writer += [
            f"df.wait {tiles}",
            f"df.write_tiles @{name}[%c0, %c0, %c0], @{out}, %c{rows} by %c{columns} "
            f"{{block = {array(rows, columns)}}}",
            "df.await_writes",
            f"df.pop {tiles}",
        ]

    def text(self):
        threads = []
        for mover, name in enumerate(["writer", "reader", "compute"]):
            if not getattr(self, name):
                continue
            attributes, ending = "", self.held if name == "compute" else []
            if name != "compute":
                self.buffer(f"{name}_scratch", "fp32", 1, "scratch")
                attributes = f"attributes {{mover = {mover}, scratch = @{name}_scratch}}"
            code = with_constants("\n".join(getattr(self, name) + ending))
            threads.append(f"df.thread @{name} {attributes} {{\n{code}\n}}")
        return "\n".join(
            [
                "df.executable @test attributes {version = 1} {",
                *self.storages,
                f"df.kernel @test attributes {{{self.attributes}}} {{",
                *self.declarations,
                *threads,
                "}}",
            ]
        )

    def run(self, hardware, folder, launch):
        """`launch(compiled, inputs, outputs)` runs it. Returns the storages that are written."""
        compiled, inputs, outputs = (folder / name for name in ("compiled", "inputs", "outputs"))
        (folder / "program.mlir").write_text(self.text())
        call(
            BUILD / "bin/tileloom-opt",
            folder / "program.mlir",
            f"--df-load-hardware=hw={hardware}",
            f"--df-emit=output={compiled}",
        )
        inputs.mkdir()
        for name, values in self.inputs.items():
            np.save(inputs / name, np.ascontiguousarray(values))
        launch(compiled, inputs, outputs)
        return {path.stem: np.load(path) for path in outputs.glob("*.npy")}


def map_tiles(shape, steps, registers=1, group=1, accumulate=""):
    return (
        f"df.map_tiles into @OUT {accumulate and 'accumulate ' + accumulate} attributes "
        f"{{shape = {array(*shape)}, registers = {registers}, group = {group}}} "
        "{\n" + "\n".join(steps) + "\n}"
    )


def fetch(value, buffer, strides, slot=0, mode="copy"):
    return (
        f'{value} = df.fetch "{mode}" @{buffer}[%c0] {{strides = {array(*strides)}, slot = {slot}}}'
    )


def fetch_pair(value, function, lhs, lhs_strides, rhs, rhs_strides, mode="copy", slot=0):
    return (
        f'{value} = df.fetch_pair "{function}" @{lhs}[%c0], "{mode}" @{rhs}[%c0] '
        f"{{lhs_strides = {array(*lhs_strides)}, rhs_strides = {array(*rhs_strides)}, "
        f"slot = {slot}}}"
    )


def apply(value, function, *inputs):
    types = ("f32" if re.match("%f[0-9a-f]{8}", name) else "!df.register" for name in inputs)
    return f'{value} = df.apply "{function}" {", ".join(inputs)} : {", ".join(types)}'
