"""Kernels that between them use the Triton operations that the corpus does not.

Run this with a release of Triton to write operations-VERSION.ttir, which holds every kernel that
the release can compile. No GPU is needed.
"""

import os
import pathlib
import re

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.compiler.compiler import make_backend
from triton.language.extra.cuda import libdevice

KERNELS = []
HAS_ASSUME = tl.constexpr(hasattr(tl, "assume"))


def kernel(*types, since=(3, 1), capability=90):
    def register(function):
        KERNELS.append((triton.jit(function), types, since, capability))

    return register


@triton.jit
def tile(rows: tl.constexpr, columns: tl.constexpr):
    return tl.arange(0, rows)[:, None] * columns + tl.arange(0, columns)[None, :]


@triton.jit(noinline=True)
def sum_and_difference(a, b):
    return a + b, a - b


@triton.jit
def compose(a1, b1, a2, b2):
    return a1 * a2, b1 * a2 + b2


@triton.jit
def clip(x):
    if x > 0.5:
        return 0.5
    return x


@kernel("*i32", "*i32", "i32")
def control(x, out, n):
    i = tl.program_id(0)
    if i >= n:
        return
    if HAS_ASSUME:
        tl.assume(n > 0)
    value = tl.load(x + i, cache_modifier=".cg", eviction_policy="evict_last")
    tl.device_assert(value > 0, "positive, {please}")
    tl.device_print("value: ", value)
    steps = 0
    while value != 1:
        if value % 2 == 0:
            value = value // 2
        else:
            value = 3 * value + 1
        steps += 1
    tl.debug_barrier()
    a, b = sum_and_difference(steps, i)
    for _ in range(n, 0, -2):
        a, b = b, a
    tl.store(out + 2 * i, a)
    tl.store(out + 2 * i + 1, b)


@kernel("*fp16", "*fp16", "*i32", "*fp32")
def rows(x, ordered, where, running):
    v = tl.load(x + tile(4, 16))
    tl.store(ordered + tile(4, 16), tl.sort(v))
    tl.store(where + tl.arange(0, 16), tl.argmax(v, 0))
    v = v.to(tl.float32)
    tl.store(running + tile(4, 16), tl.associative_scan((v, v + 1), 1, compose, reverse=True)[1])


@kernel("*fp32", "*fp32", "*fp32")
def shapes(x, swapped, permuted):
    v = tl.load(x + tl.arange(0, 64))
    even, odd = tl.split(tl.reshape(v, (32, 2)))
    tl.store(swapped + tile(32, 2), tl.join(odd, even))
    moved = tl.permute(tl.reshape(v, (2, 4, 8)), (2, 0, 1))
    tl.store(permuted + tl.arange(0, 64), tl.reshape(moved, (64,)))
    tl.store(permuted + 64, tl.sum(tl.cat(even, 2 * odd, can_reorder=True)))


@kernel("*i32", "*fp32", "*i32", "*fp32", "*i32")
def atomics(keys, x, counts, peaks, lock):
    lanes = tl.program_id(0) * 32 + tl.arange(0, 32)
    key = tl.load(keys + lanes)
    tl.atomic_max(peaks + key, tl.load(x + lanes))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(counts + tl.arange(0, 8), tl.load(counts + tl.arange(0, 8)) + tl.histogram(key, 8))
    tl.atomic_xchg(lock, 0)


@kernel("*fp32", "*fp32")
def functions(x, out):
    i = tl.arange(0, 32)
    v = tl.load(x + i)
    tl.store(out + i, libdevice.tanh(v) + libdevice.pow(tl.abs(v), v) + libdevice.erf(v))
    tl.store(
        out + 32 + i, tl.clamp(v, -0.5, 0.25) + tl.sqrt_rn(tl.abs(v)) + tl.div_rn(v, v * v + 1)
    )
    tl.store(out + 64 + i, libdevice.erfinv(tl.sin(v) * 0.99) + tl.fma(v, v, tl.floor(v)))


@kernel("*fp32", "*fp32", "*fp8e5", "*bf16")
def narrowing(x, out, tiny, brain):
    i = tl.arange(0, 32)
    v = tl.load(x + i)
    tl.store(out + i, v.to(tl.float16, fp_downcast_rounding="rtz").to(tl.float32))
    tl.store(tiny + i, v.to(tl.float8e5))
    tl.store(brain + i, v.to(tl.bfloat16))


@kernel("*i32", "*i32", "*i32", "*i1")
def integers(a, b, out, less):
    i = tl.arange(0, 8)
    x, y = tl.load(a + i), tl.load(b + i)
    there = (out.to(tl.int64) + 32).to(tl.pointer_type(tl.int32))
    tl.store(out + i, x // y)
    tl.store(there + i, tl.umulhi(x.to(tl.uint32), y.to(tl.uint32)))
    tl.store(out + 16 + i, tl.randint(0, i * 0))
    tl.store(less + i, x < y)


@kernel("*i8", "*i8", "*i32")
def batched_bytes(a, b, c):
    i = tl.arange(0, 2)[:, None, None] * 1024 + tile(32, 32)[None, :, :]
    tl.store(c + i, tl.dot(tl.load(a + i), tl.load(b + i), out_dtype=tl.int32))


@kernel("*fp32", "*i32", "*fp32", since=(3, 6))
def gathering(x, picks, out):
    picked = tl.gather(tl.load(x + tile(4, 16)), tl.load(picks + tile(4, 8)), 1)
    tl.store(
        out + tile(4, 8), tl.map_elementwise(clip, picked) + tl.load(x + tl.arange(0, 1)).item()
    )


@kernel("*u8", "*u8", "*u8", "*u8", "*fp32", since=(3, 6))
def microscaled(a, a_scale, b, b_scale, c):
    product = tl.dot_scaled(
        tl.load(a + tile(32, 32)),
        tl.load(a_scale + tile(32, 2)),
        "e2m1",
        tl.load(b + tile(64, 16)),
        tl.load(b_scale + tile(16, 2)),
        "e5m2",
    )
    tl.store(c + tile(32, 16), product)


def descriptors(x, picks, out):
    out.atomic_add([8, 0], x.load([4, 8]))


def row_descriptors(x, picks, out):
    chosen = tl.load(picks + tl.arange(0, 8))
    out.scatter(x.gather(chosen, 8), 7 - tl.arange(0, 8), 0)


def lowered_descriptors(x, picks, out):
    out.atomic_add([8, 0], x.load([4, 8]))


BLOCK, ROW = "tensordesc<fp32[8, 16]>", "tensordesc<fp32[1, 16]>"
kernel(BLOCK, "*i32", BLOCK, since=(3, 6))(descriptors)
kernel(ROW, "*i32", ROW, since=(3, 6), capability=100)(row_descriptors)
kernel(BLOCK, "*i32", BLOCK, since=(3, 6), capability=80)(lowered_descriptors)


def to_ttir(function, types, capability, version):
    target = GPUTarget("cuda", capability, 32)
    backend = make_backend(target)
    debug = function.__name__ == "control"
    options = backend.parse_options({"debug": debug, "sanitize_overflow": False})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    if version < (3, 2):
        source = ASTSource(function, dict(enumerate(types)))
        module = source.make_ir(options, backend.get_codegen_implementation(), context)
        backend.make_ttir(module, {}, options)
    else:
        source = ASTSource(function, dict(zip(function.arg_names, types, strict=True)))
        codegen = backend.get_codegen_implementation(options)
        module = source.make_ir(target, options, codegen, backend.get_module_map(), context)
        backend.make_ttir(module, {}, options, capability)
    return str(module)


def main():
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    version = tuple(int(part) for part in triton.__version__.split(".")[:2])
    functions = []
    for function, types, since, capability in KERNELS:
        if version >= since:
            text = to_ttir(function, types, capability, version)
            text = re.sub(r'"/[^"]*/', '"', text)
            text = re.sub(r" loc\((#loc\d*|unknown|callsite\([^)]*\))\)|\(#loc\d*\)", "", text)
            functions += [line for line in text.splitlines() if line.startswith(" ")]
    path = pathlib.Path(__file__).with_name(f"operations-{version[0]}.{version[1]}.ttir")
    path.write_text("\n".join(["module {", *functions, "}", ""]))


if __name__ == "__main__":
    main()
