"""Kernels in idioms that the corpus lacks. Running this with Triton writes each one's .ttir and launch."""

import json
import re
from pathlib import Path

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource, make_backend
from triton.language.extra import libdevice

KERNELS = []


def launch(grid, **arguments):
    """A tensor is (dtype, shape) or (dtype, shape, range); constants have upper-case names."""

    def register(function):
        KERNELS.append((triton.jit(function), grid, arguments))
        return KERNELS[-1][0]

    return register


@launch([8], x=("fp32", [5, 50]), out=("fp32", [5, 50]), rows=5, cols=50, B=64)
def early_return(x, out, rows, cols, B: tl.constexpr):
    r = tl.program_id(0)
    if r >= rows:
        return
    c = tl.arange(0, B)
    v = tl.load(x + r * cols + c, mask=c < cols, other=-1e9)
    if r % 2 == 0:
        tl.store(out + r * cols + c, v - tl.max(v, 0), mask=c < cols)
    else:
        tl.store(out + r * cols + c, libdevice.tanh(v), mask=c < cols)


@launch([3], x=("fp32", [70, 50]), rows=70, cols=50, scale=0.5, B=64)
def persistent_in_place(x, rows, cols, scale, B: tl.constexpr):
    c = tl.arange(0, B)
    for r in range(tl.program_id(0), rows, tl.num_programs(0)):
        v = tl.load(x + r * cols + c, mask=c < cols, other=float("-inf"))
        e = tl.exp((v - tl.max(v, 0)) * scale)
        tl.store(x + r * cols + c, e / tl.sum(e, 0), mask=c < cols)


@launch([6], x=("fp32", [6, 300]), skip=("fp32", [6, 300]), out=("fp32", [6, 300]), cols=300, B=16)
def stored_then_loaded(x, skip, out, cols, B: tl.constexpr):
    row = tl.program_id(0) * cols
    squares = tl.zeros([B], tl.float32)
    for c0 in range(0, cols, B):
        c = c0 + tl.arange(0, B)
        v = tl.load(x + row + c, mask=c < cols, other=0.0) + tl.load(skip + row + c, mask=c < cols, other=0.0)
        tl.store(skip + row + c, v, mask=c < cols)
        squares += v * v
    scale = tl.rsqrt(tl.sum(squares, 0) / cols)
    for c0 in range(0, cols, B):
        c = c0 + tl.arange(0, B)
        tl.store(out + row + c, tl.load(skip + row + c, mask=c < cols) * scale, mask=c < cols)


@launch([3], x=("fp32", [40, 27]), best=("i32", [40]), least=("i32", [40]), any_large=("i1", [40]),
        rows=40, cols=27, R=16, C=32)
def arg_extrema(x, best, least, any_large, rows, cols, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)
    c = tl.arange(0, C)[None, :]
    live = (r[:, None] < rows) & (c < cols)
    v = tl.floor(tl.load(x + r[:, None] * cols + c, mask=live, other=0.0))
    tl.store(best + r, tl.argmax(tl.where(live, v, float("-inf")), 1), mask=r < rows)
    tl.store(least + r, tl.argmin(tl.where(live, v, float("inf")), 1), mask=r < rows)
    tl.store(any_large + r, tl.max(v, 1) > 1.0, mask=r < rows)


@launch([5], x=("fp32", [5, 64]), out=("fp32", [5, 64]), D=64)
def split_and_join(x, out, D: tl.constexpr):
    at = tl.program_id(0) * D + tl.arange(0, D)
    even, odd = tl.split(tl.reshape(tl.load(x + at), (D // 2, 2)))
    tl.store(out + at, tl.reshape(tl.join(even - odd, even * odd), (D,)))


@launch([5, 2], x=("fp32", [70, 50]), columns=("fp32", [50]), total=("fp32", [1]), count=("i32", [1]),
        rows=70, cols=50, R=16, C=32)
def atomic_sums(x, columns, total, count, rows, cols, R: tl.constexpr, C: tl.constexpr):
    r = tl.program_id(0) * R + tl.arange(0, R)[:, None]
    c = tl.program_id(1) * C + tl.arange(0, C)
    v = tl.load(x + r * cols + c[None, :], mask=(r < rows) & (c[None, :] < cols), other=0.0)
    tl.atomic_add(columns + c, tl.sum(v, 0), mask=c < cols)
    tl.atomic_add(total, tl.sum(v * v))
    tl.atomic_add(count, 1)


@launch([3], x=("fp32", [300]), out=("fp32", [300]), n=300, seed=123, B=128)
def dropout(x, out, n, seed, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    keep = tl.rand(seed, i) > 0.25
    tl.store(out + i, tl.where(keep, tl.load(x + i, mask=i < n), 0.0), mask=i < n)


@launch([4], x=("fp32", [4, 400]), lengths=("i32", [4], [0, 400]), out=("fp32", [4]), capacity=400, B=16)
def loaded_lengths(x, lengths, out, capacity, B: tl.constexpr):
    r = tl.program_id(0)
    n = tl.minimum(tl.load(lengths + r), capacity)
    total = 0.0
    for c0 in range(0, n, B):
        c = c0 + tl.arange(0, B)
        total += tl.sum(tl.load(x + r * capacity + c, mask=c < n, other=0.0), 0)
    tl.store(out + r, total)


@launch([2], a=("fp32", [16]), b=("fp32", [16]), ids=("i32", [2], [0, 9]), table=("fp32", [9, 16]),
        out=("fp32", [2, 16]), B=16)
def chosen_pointers(a, b, ids, table, out, B: tl.constexpr):
    p = tl.program_id(0)
    i = tl.arange(0, B)
    source = a if p == 0 else b
    row = tl.load(table + (tl.load(ids + p) * B + i))
    tl.store(out + p * B + i, tl.load(source + (3 + i) % 8) + row)


@launch([2, 2], a=("fp16", [30, 300]), b=("fp16", [20, 300]), c=("fp32", [30, 20]), m=30, n=20, k=300,
        beta=0.5, B=16)
def scaled_update(a, b, c, m, n, k, beta, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)[:, None]
    j = tl.program_id(1) * B + tl.arange(0, B)
    live = (i < m) & (j[None, :] < n)
    acc = beta * tl.load(c + i * n + j[None, :], mask=live)
    for left in range(k, 0, -B):
        s = k - left + tl.arange(0, B)[None, :]
        x = tl.load(a + i * k + s, mask=(i < m) & (s < k), other=0.0)
        y = tl.load(b + j[:, None] * k + s, mask=(j[:, None] < n) & (s < k), other=0.0)
        acc = tl.dot(x, tl.trans(y), acc)
    tl.store(c + i * n + j[None, :], acc, mask=live)


def describe(value):
    if not isinstance(value, tuple):
        return "fp32" if isinstance(value, float) else "i32", value
    ranged = {"init": "randint", "range": value[2]} if len(value) > 2 else {}
    return "*" + value[0], {"dtype": value[0], "shape": value[1], **ranged}


def write(kernel, grid, arguments):
    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    options = backend.parse_options({})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    constants = {name: value for name, value in arguments.items() if name.isupper()}
    given = {name: describe(value) for name, value in arguments.items() if name not in constants}
    signature = {name: given[name][0] if name in given else "constexpr" for name in arguments}
    module = ASTSource(kernel, signature, constants, {}).make_ir(
        target, options, backend.get_codegen_implementation(options), backend.get_module_map(), context
    )
    backend.make_ttir(module, {}, options, 90)
    path = Path(__file__).with_name(kernel.__name__)
    path.with_suffix(".ttir").write_text(re.sub(r'"/[^"]*/', '"', str(module)))
    values = {name: value for name, (_, value) in given.items()}
    path.with_suffix(".json").write_text(json.dumps({"grid": grid, "args": values}) + "\n")


if __name__ == "__main__":
    for entry in KERNELS:
        write(*entry)
