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
    """A tensor is (dtype, shape) and perhaps a range or its values; constants are in upper case."""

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


@launch([4], x=("fp32", [4, 400]), lengths=("i32", [4], range(400)), out=("fp32", [4]), capacity=400, B=16)
def loaded_lengths(x, lengths, out, capacity, B: tl.constexpr):
    r = tl.program_id(0)
    n = tl.minimum(tl.load(lengths + r), capacity)
    total = 0.0
    for c0 in range(0, n, B):
        c = c0 + tl.arange(0, B)
        total += tl.sum(tl.load(x + r * capacity + c, mask=c < n, other=0.0), 0)
    tl.store(out + r, total)


@launch([2], a=("fp32", [16]), b=("fp32", [16]), ids=("i32", [2], range(9)), table=("fp32", [9, 16]),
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


@launch([3, 2], q=("fp16", [2, 150, 64]), k=("fp16", [2, 150, 64]), v=("fp16", [2, 150, 64]),
        out=("fp16", [2, 150, 64]), d_out=("fp16", [2, 150, 64]), lse=("fp32", [2, 150], range(4, 6)),
        dq=("fp32", [2, 150, 64]), dk=("fp16", [2, 150, 64]), dv=("fp16", [2, 150, 64]), scale=0.125,
        seq=150, D=64, BM=32, BN=64)
def attention_backward(q, k, v, out, d_out, lse, dq, dk, dv, scale, seq,
                       D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    """Causal. A program owns a block of keys, and adds its share to the queries' gradient."""
    first_key, head = tl.program_id(0) * BN, tl.program_id(1)
    n = first_key + tl.arange(0, BN)
    d = tl.arange(0, D)
    keys = (head * seq + n[:, None]) * D + d[None, :]
    ks = tl.load(k + keys, mask=n[:, None] < seq, other=0.0)
    vs = tl.load(v + keys, mask=n[:, None] < seq, other=0.0)
    k_sum = tl.zeros([BN, D], tl.float32)
    v_sum = tl.zeros([BN, D], tl.float32)
    for m0 in range(first_key, seq, BM):
        m = m0 + tl.arange(0, BM)
        live = m < seq
        rows = (head * seq + m[:, None]) * D + d[None, :]
        qs = tl.load(q + rows, mask=live[:, None], other=0.0)
        grads = tl.load(d_out + rows, mask=live[:, None], other=0.0)
        outs = tl.load(out + rows, mask=live[:, None], other=0.0)
        delta = tl.sum(outs.to(tl.float32) * grads.to(tl.float32), 1)
        norm = tl.load(lse + head * seq + m, mask=live, other=0.0)
        p = tl.exp(tl.dot(qs, tl.trans(ks)) * scale - norm[:, None])
        p = tl.where(m[:, None] >= n[None, :], p, 0.0)
        v_sum += tl.dot(tl.trans(p.to(tl.float16)), grads)
        ds = (p * (tl.dot(grads, tl.trans(vs)) - delta[:, None]) * scale).to(tl.float16)
        k_sum += tl.dot(tl.trans(ds), qs)
        tl.atomic_add(dq + rows, tl.dot(ds, ks), mask=live[:, None])
    tl.store(dk + keys, k_sum, mask=n[:, None] < seq)
    tl.store(dv + keys, v_sum, mask=n[:, None] < seq)


@launch([3], logits=("bf16", [3, 128256]), labels=("i64", [3], [77, -100, 128255]),
        losses=("fp32", [3]), vocabulary=128256, ignored=-100, weight=0.5, B=8192)
def cross_entropy(logits, labels, losses, vocabulary, ignored, weight, B: tl.constexpr):
    """Leaves the gradient where the logits were."""
    row = tl.program_id(0).to(tl.int64)
    logits += row * vocabulary
    label = tl.load(labels + row)
    if label == ignored:
        for start in range(0, vocabulary, B):
            c = start + tl.arange(0, B)
            tl.store(logits + c, 0.0, mask=c < vocabulary)
        return
    chosen = tl.load(logits + label).to(tl.float32)
    peak = float("-inf")
    total = 0.0
    for start in range(0, vocabulary, B):
        c = start + tl.arange(0, B)
        x = tl.load(logits + c, mask=c < vocabulary, other=float("-inf")).to(tl.float32)
        new_peak = tl.maximum(peak, tl.max(x))
        total = total * tl.exp(peak - new_peak) + tl.sum(tl.exp(x - new_peak))
        peak = new_peak
    for start in range(0, vocabulary, B):
        c = start + tl.arange(0, B)
        x = tl.load(logits + c, mask=c < vocabulary, other=float("-inf")).to(tl.float32)
        share = tl.exp(x - peak) / total
        tl.store(logits + c, tl.where(c == label, share - 1, share) * weight, mask=c < vocabulary)
    tl.debug_barrier()
    tl.store(losses + row, (peak + tl.log(total) - chosen) * weight)


@launch([3, 2], q=("fp16", [3, 8, 64]), cache=("fp16", [20, 2, 16, 2, 64]), table=("i32", [3, 6], range(20)),
        lengths=("i32", [3], [96, 1, 41]), out=("fp16", [3, 8, 64]), scale=0.125, pages=6, page_stride=4096,
        value_offset=2048, token_stride=128, head_stride=64, G=4, BG=16, D=64, PAGE=16)
def paged_attention(q, cache, table, lengths, out, scale, pages, page_stride, value_offset, token_stride,
                    head_stride, G: tl.constexpr, BG: tl.constexpr, D: tl.constexpr, PAGE: tl.constexpr):
    """One step of decoding. Keys and values alternate in one cache, and only data bounds the loop."""
    sequence, kv_head = tl.program_id(0), tl.program_id(1)
    g, d, slot = tl.arange(0, BG), tl.arange(0, D), tl.arange(0, PAGE)
    heads = ((sequence * tl.num_programs(1) + kv_head) * G + g[:, None]) * D + d[None, :]
    qs = tl.load(q + heads, mask=g[:, None] < G, other=0.0)
    length = tl.load(lengths + sequence)
    peak = tl.full([BG], float("-inf"), tl.float32)
    total = tl.zeros([BG], tl.float32)
    acc = tl.zeros([BG, D], tl.float32)
    for j in range(tl.cdiv(length, PAGE)):
        page = tl.load(table + sequence * pages + j).to(tl.int64)
        tokens = cache + page * page_stride + kv_head * head_stride + slot * token_stride
        live = j * PAGE + slot < length
        ks = tl.load(tokens[None, :] + d[:, None], mask=live[None, :], other=0.0)
        vs = tl.load(tokens[:, None] + value_offset + d[None, :], mask=live[:, None], other=0.0)
        s = tl.where(live[None, :], tl.dot(qs, ks) * scale, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(s, 1))
        p = tl.exp(s - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        total = total * decay + tl.sum(p, 1)
        acc = acc * decay[:, None] + tl.dot(p.to(tl.float16), vs)
        peak = new_peak
    tl.store(out + heads, acc / total[:, None], mask=g[:, None] < G)


# 40 tokens choose 2 of 4 experts. Each expert's choices are padded to whole blocks with 80.
CHOICES = [[c for c in range(80) if (0, 2, 2, 3, 2, 0, 2)[c % 7] == expert] for expert in range(4)]
SORTED = [c for group in CHOICES for c in group + [80] * (-len(group) % 32)]
EXPERTS = [expert for expert, group in enumerate(CHOICES) for _ in range(0, len(group), 32)]


@launch([10], x=("bf16", [40, 80]), w=("bf16", [4, 192, 80]), out=("bf16", [80, 96]), gates=("fp32", [80]),
        choices=("i32", [160], SORTED + [80] * 32), experts=("i32", [5], [*EXPERTS, -1]),
        used=("i32", [1], [len(SORTED)]), n=96, k=80, count=80, TOP=2, BM=32, BN=64, BK=32)
def mixture_of_experts(x, w, out, gates, choices, experts, used, n, k, count,
                       TOP: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Gathers each group's tokens, applies its expert's gated projection, and scatters the rows."""
    block, column_block = tl.program_id(0) // tl.cdiv(n, BN), tl.program_id(0) % tl.cdiv(n, BN)
    if block * BM >= tl.load(used):
        return
    choice = tl.load(choices + block * BM + tl.arange(0, BM)).to(tl.int64)
    real = choice < count
    columns = column_block * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    tokens = x + choice[:, None] // TOP * k + depth[None, :]
    weights = w + tl.load(experts + block).to(tl.int64) * 2 * n * k + (columns % n)[None, :] * k + depth[:, None]
    gate = tl.zeros([BM, BN], tl.float32)
    up = tl.zeros([BM, BN], tl.float32)
    for done in range(0, k, BK):
        xs = tl.load(tokens, mask=real[:, None] & (depth[None, :] < k - done), other=0.0)
        gate += tl.dot(xs, tl.load(weights, mask=depth[:, None] < k - done, other=0.0))
        up += tl.dot(xs, tl.load(weights + n * k, mask=depth[:, None] < k - done, other=0.0))
        tokens += BK
        weights += BK
    y = gate * tl.sigmoid(gate) * up * tl.load(gates + choice, mask=real, other=0.0)[:, None]
    tl.store(out + choice[:, None] * n + columns[None, :], y, mask=real[:, None] & (columns[None, :] < n))


@triton.jit
def larger(a, b):
    return tl.maximum(a, b)


@launch([2], x=("fp32", [2, 5, 32]), sums=("fp32", [2, 5, 32]), peaks=("fp32", [2, 5, 32]), last=("fp32", [2, 32]),
        steps=5, B=32)
def coupled_states(x, sums, peaks, last, steps, B: tl.constexpr):
    """Scans inside a loop whose states need each other."""
    i = tl.arange(0, B)
    before = 0.0
    position, speed = tl.zeros([B], tl.float32), tl.full([B], 1.0, tl.float32)
    for t in range(steps):
        at = (tl.program_id(0) * steps + t) * B + i
        v = tl.load(x + at)
        tl.store(sums + at, before + tl.cumsum(v, 0, reverse=True))
        tl.store(peaks + at, tl.associative_scan(v, 0, larger) + position)
        before += tl.sum(v)
        position, speed = position + 0.5 * speed, speed + v - 0.5 * position
    tl.store(last + tl.program_id(0) * B + i, speed)


@launch([2], k=("fp32", [2, 96, 32]), v=("fp32", [2, 96, 64]), out=("fp32", [2, 96, 64]),
        last=("fp32", [2, 32, 64]), seq=96, K=32, V=64, C=32)
def delta_rule(k, v, out, last, seq, K: tl.constexpr, V: tl.constexpr, C: tl.constexpr):
    """Each element of the state reads a whole column of it."""
    i, j = tl.arange(0, K), tl.arange(0, V)
    memory = tl.zeros([K, V], tl.float32)
    for t0 in range(0, seq, C):
        t = tl.program_id(0) * seq + t0 + tl.arange(0, C)[:, None]
        ks = tl.load(k + t * K + i[None, :]) * 0.125
        error = tl.load(v + t * V + j[None, :]) - tl.dot(ks, memory)
        tl.store(out + t * V + j[None, :], error)
        memory += tl.dot(tl.trans(ks), error)
    tl.store(last + (tl.program_id(0) * K + i[:, None]) * V + j[None, :], memory)


@triton.jit
def smooth(x, level, rising, first, stop, B: tl.constexpr):
    for t in range(first, stop):
        v = tl.load(x + t * B + tl.arange(0, B))
        rising = (v > 0) != rising
        level = level * 0.75 + tl.where(rising, v, -v)
    return level, rising


@launch([3], x=("fp32", [24, 32]), out=("fp32", [3, 20, 32]), last=("fp32", [3, 32]), rounds=20, B=32)
def nested_states(x, out, last, rounds, B: tl.constexpr):
    """Loops with state inside one another and one after another, whose lengths vary."""
    p, i = tl.program_id(0), tl.arange(0, B)
    level, rising = smooth(x, tl.zeros([B], tl.float32), i < 7, 0, 2 + p, B)
    for r in range(rounds - p):
        inner, _ = smooth(x, level, rising, r, r + 3, B)
        level = 0.5 * inner
        tl.store(out + (p * rounds + r) * B + i, level)
    level, _ = smooth(x, level, rising, p, 6, B)
    tl.store(last + p * B + i, level)


def describe(value):
    if not isinstance(value, tuple):
        return "fp32" if isinstance(value, float) else "i32", value
    tensor = {"dtype": value[0], "shape": value[1]}
    if len(value) > 2 and isinstance(value[2], range):
        tensor |= {"init": "randint", "range": [value[2].start, value[2].stop]}
    elif len(value) > 2:
        tensor |= {"init": "values", "values": value[2]}
    return "*" + value[0], tensor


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
    path = Path(kernel.fn.__code__.co_filename).with_name(kernel.__name__)
    path.with_suffix(".ttir").write_text(re.sub(r'"/[^"]*/', '"', str(module)))
    values = {name: value for name, (_, value) in given.items()}
    path.with_suffix(".json").write_text(json.dumps({"grid": grid, "args": values}) + "\n")


if __name__ == "__main__":
    for entry in KERNELS:
        write(*entry)
