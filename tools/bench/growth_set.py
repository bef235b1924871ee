"""The growth benchmark's jobs. Each takes a folder and a scale, which is 1 for a usual size."""

import re
from collections.abc import Callable
from pathlib import Path

from harness import CORPUS
from launches import arguments, attention, mamba, tensor
from products import Shape, product_launch

Job = Callable[[Path, int], list[object]]

WORMHOLE: list[object] = ["--hw", "wormhole-n150"]
TPU: list[object] = ["--hw", "tpu-v5e"]
BLOCK, POINTERS = "tensor<1024xf32>", "tensor<1024x!tt.ptr<f32>>"


def saved(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def vector_kernel(folder: Path, lines: list[str], elements: int = 1 << 20) -> list[object]:
    """The corpus's vector sum, in which these lines make %8 of x's %4 and y's %7."""
    text = re.sub(r"%8 = arith.addf .*", "\n".join(lines), (CORPUS / "vector_add.ttir").read_text())
    tensors = dict.fromkeys(["x", "y", "out"], tensor("fp32", elements))
    return [saved(folder / "k.ttir", text), *arguments([elements // 1024], **tensors, n=elements)]


def vector_sum(folder: Path, elements: int) -> list[object]:
    return vector_kernel(folder, [f"%8 = arith.addf %4, %7 : {BLOCK}"], elements)


def arithmetic(folder: Path, count: int) -> list[object]:
    """Each operation takes the two before it."""
    values = ["%4", "%7", *(f"%v{i}" for i in range(count - 1)), "%8"]
    steps = zip(values, values[1:], values[2:], strict=False)
    lines = [
        f"{c} = arith.{('addf', 'mulf', 'subf')[i % 3]} {a}, {b} : {BLOCK}"
        for i, (a, b, c) in enumerate(steps)
    ]
    return vector_kernel(folder, lines)


def unrolled_loads(folder: Path, count: int) -> list[object]:
    """The sum of so many slabs of x."""
    elements, lines, total = 1 << 16, [], "%7"
    for i in range(count):
        result = "%8" if i == count - 1 else f"%sum{i}"
        lines += [
            f"%by{i} = arith.constant dense<{i * elements}> : tensor<1024xi32>",
            f"%at{i} = tt.addptr %3, %by{i} : {POINTERS}, tensor<1024xi32>",
            f"%slab{i} = tt.load %at{i} : {POINTERS}",
            f"{result} = arith.addf {total}, %slab{i} : {BLOCK}",
        ]
        total = result
    return [*vector_kernel(folder, lines, elements), f"--arg=x={tensor('fp32', count * elements)}"]


def perceptron(folder: Path, rows: int, widths: list[int]) -> list[object]:
    """A graph of products and activations, with a layer between every two widths."""
    states = [f"tensor<{rows}x{width}xbf16>" for width in widths]
    parameters, lines = [f"%x0: {states[0]}"], []
    for i, state in enumerate(states[1:]):
        weights = f"tensor<{widths[i]}x{widths[i + 1]}xbf16>"
        parameters.append(f"%w{i}: {weights}")
        lines += [
            f"%p{i} = stablehlo.dot_general %x{i}, %w{i}, contracting_dims = [1] x [0]"
            f" : ({states[i]}, {weights}) -> {state}",
            f"%x{i + 1} = stablehlo.tanh %p{i} : {state}",
        ]
    head = f"func.func @main({', '.join(parameters)}) -> {states[-1]} {{"
    text = "\n".join([head, *lines, f"return %x{len(widths) - 1} : {states[-1]}", "}"])
    return [saved(folder / "graph.mlir", text)]


def elementwise_graph(folder: Path, count: int) -> list[object]:
    kind = "tensor<512x512xf32>"
    lines = [
        f"%v{i + 2} = stablehlo.{('add', 'multiply', 'subtract')[i % 3]} %v{i}, %v{i + 1} : {kind}"
        for i in range(count)
    ]
    head = f"func.func @main(%v0: {kind}, %v1: {kind}) -> {kind} {{"
    text = "\n".join([head, *lines, f"return %v{count + 1} : {kind}", "}"])
    return [saved(folder / "graph.mlir", text)]


def cube(side: int) -> list[object]:
    return product_launch(Shape(side, side, side))


def causal(folder: Path, length: int) -> list[object]:
    return attention(folder, 1, length, 16, 128, causal=True).words


def mesh(scale: int) -> list[object]:
    """Of 64 cores for each step of the scale."""
    x, y = (8, 8) if scale == 1 else (32, 2 * scale)
    return ["--hw", "mesh-4x4", f"--set=x.cores={x}", f"--set=y.cores={y}"]


def tpu_slice(scale: int) -> list[object]:
    return ["--hw", "tpu-v5p-4x4x4" if scale == 1 else f"tpu-v5p-4x8x{2 * scale}"]


JOBS: dict[str, dict[str, Job]] = {
    "program": {
        "Triton, a chain of 80 operations": lambda f, s: [*arithmetic(f, 80 * s), *WORMHOLE],
        "the same on a TPU": lambda f, s: [*arithmetic(f, 80 * s), *TPU],
        "scalar code, 200 operations": lambda f, s: [
            *arithmetic(f, 200 * s),
            *WORMHOLE,
            "--strategy=scalar",
        ],
        "Triton, 16 loads": lambda f, s: [*unrolled_loads(f, 16 * s), *WORMHOLE],
        "graph, 20 elementwise operations": lambda f, s: [
            *elementwise_graph(f, 20 * s),
            *WORMHOLE,
        ],
        "graph, 32 equal layers": lambda f, s: [
            *perceptron(f, 512, [1024] * (32 * s + 1)),
            *WORMHOLE,
        ],
        "graph, 4 different layers": lambda f, s: [
            *perceptron(f, 512, [1024 + 32 * i for i in range(4 * s + 1)]),
            *WORMHOLE,
        ],
    },
    "tensors": {
        "matmul, sides of 2048": lambda _, s: [*cube(2048 * s), *WORMHOLE],
        "the same on a TPU": lambda _, s: [*cube(2048 * s), *TPU],
        "causal attention, 4096 long": lambda f, s: [*causal(f, 4096 * s), *WORMHOLE],
        "Mamba scan, 4096 long": lambda f, s: [
            *mamba(f, 4096 * s, 32, 64, 1, 64, 64).words,
            *WORMHOLE,
        ],
        "sum of 2²⁴ elements": lambda f, s: [*vector_sum(f, s << 24), *WORMHOLE],
        "graph, sides of 1024": lambda f, s: [*perceptron(f, 1024 * s, [1024 * s] * 4), *WORMHOLE],
    },
    "cores": {
        "matmul, 64 cores": lambda _, s: [*cube(4096), *mesh(s)],
        "causal attention, 64 cores": lambda f, s: [*causal(f, 4096), *mesh(s)],
        "sum, 64 cores": lambda f, s: [*vector_sum(f, 1 << 24), *mesh(s)],
        "graph, 64 cores": lambda f, s: [*perceptron(f, 1024, [1024] * 4), *mesh(s)],
        "matmul, 64 TPUs": lambda _, s: [*cube(15360), *tpu_slice(s)],
    },
}
