"""Programs with launches: generated ones, the corpus at random sizes, and the tests' own."""

import itertools
import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

import programs
import values as v
from fuzz import write_case

TESTS = Path(__file__).parents[1]
CORPUS = TESTS / "corpus/triton"
MOST_ELEMENTS = 200_000  # in all of a generated program's values, which keeps a case short
LARGE_SIZES = [33, 64, 96, 100, 128, 128, 129, 160, 192, 200, 256, 260]


@dataclass(frozen=True)
class Generated:
    program: programs.Program
    seed: int
    kind = "generated"

    def write(self, folder):
        """Returns the paths of the program and its launch."""
        source, _, launch = write_case(self.program, self.seed, folder)
        return source, launch

    def simpler(self):
        stores = self.program.stores
        for i, store in enumerate(stores):
            for fewer in [[]] * (len(stores) > 1) + [[x] for x in simpler_stores(store)]:
                program = replace(self.program, stores=[*stores[:i], *fewer, *stores[i + 1 :]])
                yield replace(self, program=program)


def simpler_stores(store):
    if store.mask:
        yield replace(store, mask=None)
    whole = store.value
    for part in reversed(whole.below()):
        is_itself = part is whole or (whole.op == "cast" and part is whole.inputs[0])
        if not is_itself and part.is_float == whole.is_float and part.dims == whole.dims:
            try:
                yield replace(store, value=v.cast(part, whole.type))
            except v.Unfit:
                continue


def tensor(dtype, *shape, **more):
    return {"dtype": dtype, "shape": list(shape), **more}


def half(*shape):
    return tensor("fp16", *shape)


def between(low, high, *shape, dtype="fp32"):
    return tensor(dtype, *shape, init="randint" if "i" in dtype else "uniform", range=[low, high])


def blocks(size, block):
    return math.ceil(size / block)


def batched(batches, m, n, k):
    args = dict(a=half(batches, m, k), b=half(batches, k, n), c=half(batches, m, n))
    args |= dict(M=m, N=n, K=k, a_batch=m * k, b_batch=k * n, c_batch=m * n)
    return [blocks(m, 64), blocks(n, 64), batches], args


def bias_gelu(m, n, k):
    args = dict(x=half(m, k), w=half(k, n), bias=half(n), out=half(m, n), M=m, N=n, K=k)
    return [blocks(m, 128), blocks(n, 128)], args


def descriptor(m, n, k):
    args = dict(a=half(m, k), b=half(k, n), c=half(m, n), M=m, N=n, K=k)
    return [blocks(m, 128), blocks(n, 128)], args


def split_k(m, n, k):
    args = dict(a=half(m, k), b=half(k, n), c=tensor("fp32", m, n), M=m, N=n, K=k)
    return [blocks(m, 64) * blocks(n, 64), 8], args


def attention(heads, seq):
    args = dict.fromkeys(["q", "k", "v", "out"], half(heads, seq, 128))
    args |= dict(lse=tensor("fp32", heads, seq), scale=0.09, heads=heads, seq=seq)
    args |= dict(batch_stride=0, head_stride=seq * 128, row_stride=128)
    return [blocks(seq, 128), heads], args


def decode(batches, splits, span):
    cache, capacity = half(batches, splits * span, 2, 128), splits * span
    args = dict(q=half(batches, 8, 128), k=cache, v=cache)
    args |= dict(lengths=between(1, capacity + 1, batches, dtype="i32"))
    args |= dict(part=tensor("fp32", batches, 8, splits, 128))
    args |= dict(part_lse=tensor("fp32", batches, 8, splits))
    return [batches, 2, splits], args | dict(scale=0.09, kv_heads=2, capacity=capacity, span=span)


def convolution(batch, h, w, c, f):
    args = dict(x=half(batch, h, w, c), w=half(3, 3, c, f), out=half(batch, h, w, f))
    args |= dict.fromkeys(["gamma", "beta", "mean", "var"], between(0.5, 2, f))
    args |= dict(batch=batch, H=h, W=w, C=c, F=f, OH=h, OW=w, eps=1e-5)
    return [blocks(batch * h * w, 128), blocks(f, 64)], args


def layer_norm(rows, cols):
    args = dict(x=half(rows, cols), gamma=half(cols), beta=half(cols), out=half(rows, cols))
    args |= dict(mean_out=tensor("fp32", rows), rstd_out=tensor("fp32", rows))
    args["x"] = between(0, 2, rows, cols, dtype="fp16")
    return [rows], args | dict(cols=cols, row_stride=cols, eps=1e-5)


def softmax(rows, cols):
    args = dict.fromkeys(["x", "out"], tensor("fp32", rows, cols))
    return [rows], args | dict(cols=cols, x_row=cols, out_row=cols)


def transpose(m, n):
    args = dict(x=tensor("fp32", m, n), out=tensor("fp32", n, m), M=m, N=n)
    return [blocks(m, 64), blocks(n, 64)], args


def embedding(tokens, width):
    args = dict(ids=between(0, 97, tokens, dtype="i64"), table=half(97, width))
    args |= dict(out=half(tokens, width), tokens=tokens, width=width)
    return [blocks(tokens, 32), blocks(width, 128)], args


def chunk_scan(heads, seq):
    args = dict(x=half(1, seq, heads, 64), dt=between(0.001, 0.1, 1, seq, heads))
    args |= dict(A=between(-2, -0.1, heads), B=half(1, seq, 128), C=half(1, seq, 128))
    args |= dict(y=half(1, seq, heads, 64), final_state=tensor("fp32", 1, heads, 128, 64))
    return [1, heads], args | dict(seq=seq, heads=heads)


FEW = [1, 1, 2, 3]
SIDES = [16, 32, 48, 64, 80, 96, 128, 128, 144, 192, 192, 256, 272, 384, 512]
LONG = [48, 128, 200, 256, 384, 512, 784, 1024]
# By program: how often it is drawn, its launch, and the choices for each of the launch's sizes.
FAMILIES = {
    "matmul_batched": (6, batched, FEW, SIDES, SIDES, SIDES),
    "matmul_bias_gelu": (2, bias_gelu, SIDES, SIDES, SIDES),
    "matmul_descriptor": (3, descriptor, SIDES, SIDES, SIDES),
    "matmul_split_k": (1, split_k, SIDES[:8], SIDES[:8], LONG),
    "flash_attention": (2, attention, FEW, [48, 128, 200, 256, 384]),
    "flash_attention_causal": (2, attention, FEW, [48, 128, 200, 256, 384]),
    "flash_decode_gqa": (1, decode, FEW, FEW, [128, 256]),
    "conv2d_bn_relu": (3, convolution, [1, 2], [3, 5, 9], [7, 16, 40], [16, 40, 64], [32, 70]),
    "layer_norm": (1, layer_norm, SIDES[:8], LONG),
    "softmax": (1, softmax, SIDES[:8], LONG),
    "transpose": (1, transpose, SIDES, SIDES),
    "embedding": (1, embedding, SIDES, SIDES),
    "mamba2_chunk_scan": (1, chunk_scan, FEW, [48, 150, 256]),
}


@dataclass(frozen=True)
class Sized:
    name: str
    sizes: tuple
    kind = "corpus"

    def write(self, folder):
        grid, args = FAMILIES[self.name][1](*self.sizes)
        (folder / "launch.json").write_text(json.dumps({"grid": grid, "args": args}))
        return CORPUS / f"{self.name}.ttir", folder / "launch.json"

    def simpler(self):
        for i, choices in enumerate(FAMILIES[self.name][2:]):
            for size in sorted(set(choices)):
                if size < self.sizes[i]:
                    yield replace(self, sizes=(*self.sizes[:i], size, *self.sizes[i + 1 :]))


@dataclass(frozen=True)
class Fixed:
    source: Path
    launch: Path
    kind: str

    def write(self, _):
        return self.source, self.launch

    def simpler(self):
        return []


def fixed_programs():
    sources = sorted((TESTS / "programs").rglob("*.ttir"))
    found = [Fixed(path, path.with_suffix(".json"), "fixed") for path in sources]
    for path in sorted(CORPUS.glob("*.ttir")):
        if path.stem not in FAMILIES:
            found.append(Fixed(path, path.with_suffix(".small.json"), "fixed"))
    return found


def graphs():
    launches = sorted((TESTS / "graphs").glob("*.json"))
    return [Fixed(path.with_suffix(".mlir"), path, "graph") for path in launches]


def elements_in(program):
    values = {x for store in program.stores for part in store.parts for x in part.below()}
    return sum(math.prod(dim.size for dim in value.dims) for value in values)


def draw_workload(rng, seed):
    roll = rng.random()
    if roll < 0.70:
        sizes = LARGE_SIZES if roll < 0.3 else programs.SIZES
        drawn = (programs.generate(f"{seed}.{attempt}", sizes) for attempt in itertools.count())
        return Generated(next(x for x in drawn if elements_in(x) <= MOST_ELEMENTS), seed)
    if roll < 0.93:
        (name,) = rng.choices(list(FAMILIES), [family[0] for family in FAMILIES.values()])
        return Sized(name, tuple(rng.choice(choices) for choices in FAMILIES[name][2:]))
    return rng.choice(fixed_programs() if roll < 0.995 else graphs())
