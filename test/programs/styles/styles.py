"""Kernels in unlike styles. `python -m styles.styles` in the folder above writes their files."""

import kernels
import triton
import triton.language as tl
from kernels import launch


@launch(
    [3],
    p=("fp32", [700]),
    g=("fp32", [700]),
    m=("fp32", [700]),
    v=("fp32", [700]),
    n=700,
    lr=0.1,
    beta=0.9,
    decay=0.01,
    B=256,
)
def adam_step(p, g, m, v, n, lr, beta, decay, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    live = i < n
    grad = tl.load(g + i, mask=live)
    mean = beta * tl.load(m + i, mask=live) + (1 - beta) * grad
    spread = beta * tl.abs(tl.load(v + i, mask=live)) + (1 - beta) * grad * grad
    weight = tl.load(p + i, mask=live) * (1 - lr * decay)
    tl.store(m + i, mean, mask=live)
    tl.store(v + i, spread, mask=live)
    tl.store(p + i, weight - lr * mean / (tl.sqrt(spread) + 0.1), mask=live)


@launch(
    [2, 2],
    a=("fp16", [40, 128]),
    w=("i32", [16, 48], [0, 2**31 - 1]),
    scales=("fp16", [2, 48]),
    c=("fp16", [40, 48]),
    m=40,
    n=48,
    k=128,
    B=32,
    GROUP=64,
)
def int4_matmul(a, w, scales, c, m, n, k, B: tl.constexpr, GROUP: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    j = tl.program_id(1) * B + tl.arange(0, B)
    acc = tl.zeros((B, B), tl.float32)
    for step in range(tl.cdiv(k, B)):
        s = step * B + tl.arange(0, B)
        packed = tl.load(w + (s[:, None] // 8) * n + j[None, :], mask=j[None, :] < n, other=0)
        nibble = (packed >> ((s[:, None] % 8) * 4)) & 15
        scale = tl.load(scales + (step * B // GROUP) * n + j, mask=j < n, other=0.0)
        x = tl.load(a + i[:, None] * k + s[None, :], mask=i[:, None] < m, other=0.0)
        acc += tl.dot(x, (nibble - 8).to(tl.float16) * scale[None, :])
    tl.store(c + i[:, None] * n + j[None, :], acc, mask=(i[:, None] < m) & (j[None, :] < n))


@launch(
    [2, 3],
    x=("fp16", [3, 40, 70]),
    w=("fp32", [40, 4]),
    out=("fp16", [3, 40, 70]),
    dim=40,
    seq=70,
    BD=32,
    BT=128,
    WIDTH=4,
)
def causal_conv1d(x, w, out, dim, seq, BD: tl.constexpr, BT: tl.constexpr, WIDTH: tl.constexpr):
    d = (tl.program_id(0) * BD + tl.arange(0, BD))[:, None]
    t = tl.arange(0, BT)[None, :]
    base = (tl.program_id(1) * dim + d) * seq
    acc = tl.zeros((BD, BT), tl.float32)
    for tap in tl.static_range(WIDTH):
        at = t - (WIDTH - 1) + tap
        seen = tl.load(x + base + at, mask=(d < dim) & (at >= 0) & (at < seq), other=0.0)
        acc += seen * tl.load(w + d * WIDTH + tap, mask=d < dim, other=0.0)
    tl.store(out + base + t, acc * tl.sigmoid(acc), mask=(d < dim) & (t < seq))


@launch(
    [3],
    x=("fp32", [45, 90]),
    dy=("fp32", [45, 90]),
    w=("fp32", [90]),
    dx=("fp32", [45, 90]),
    dw=("fp32", [3, 90]),
    rows=45,
    cols=90,
    share=15,
    B=128,
)
def rms_norm_backward(x, dy, w, dx, dw, rows, cols, share, B: tl.constexpr):
    c = tl.arange(0, B)
    live = c < cols
    first = tl.program_id(0) * share
    weight = tl.load(w + c, mask=live, other=0.0)
    total = tl.zeros((B,), tl.float32)
    x += first * cols
    dy += first * cols
    dx += first * cols
    for _ in range(first, tl.minimum(first + share, rows)):
        v, grad = tl.load(x + c, mask=live, other=0.0), tl.load(dy + c, mask=live, other=0.0)
        scale = tl.rsqrt(tl.sum(v * v) / cols + 1e-6)
        pull = tl.sum(grad * weight * v) * scale * scale / cols
        tl.store(dx + c, scale * (grad * weight - pull * v), mask=live)
        total += grad * v * scale
        x += cols
        dy += cols
        dx += cols
    tl.store(dw + tl.program_id(0) * cols + c, total, mask=live)


@launch(
    [2],
    q=("fp32", [2, 20, 16]),
    k=("fp32", [2, 20, 16]),
    v=("fp32", [2, 20, 32]),
    gate=("fp32", [2, 20]),
    out=("fp32", [2, 20, 32]),
    seq=20,
    K=16,
    V=32,
)
def gated_linear_attention(q, k, v, gate, out, seq, K: tl.constexpr, V: tl.constexpr):
    head, a, b = tl.program_id(0), tl.arange(0, K), tl.arange(0, V)
    memory = tl.zeros((V, K), tl.float32)
    for t in range(seq):
        at = head * seq + t
        memory *= tl.sigmoid(tl.load(gate + at))
        memory += tl.load(k + at * K + a)[None, :] * tl.load(v + at * V + b)[:, None]
        tl.store(out + at * V + b, tl.sum(memory * tl.load(q + at * K + a)[None, :], axis=1))


@launch([4, 2], x=("fp32", [2, 14, 14, 8]), out=("fp32", [2, 7, 7, 8]), side=14, C=8, B=16)
def max_pool(x, out, side, C: tl.constexpr, B: tl.constexpr):
    half = side // 2
    pixel = (tl.program_id(0) * B + tl.arange(0, B))[:, None]
    channel = tl.arange(0, C)[None, :]
    image = x + tl.program_id(1) * side * side * C
    best = tl.full((B, C), float("-inf"), tl.float32)
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            row, column = pixel // half * 2 + dy, pixel % half * 2 + dx
            inside = (row >= 0) & (row < side) & (column >= 0) & (column < side)
            source = image + (row * side + column) * C + channel
            best = tl.maximum(best, tl.load(source, mask=inside, other=float("-inf")))
    tl.store(
        out + (tl.program_id(1) * half * half + pixel) * C + channel, best, mask=pixel < half * half
    )


@launch(
    [2],
    ids=("i32", [50], [0, 9]),
    grad=("fp32", [50, 20]),
    table=("fp32", [9, 20]),
    tokens=50,
    width=20,
    B=32,
)
def embedding_backward(ids, grad, table, tokens, width, B: tl.constexpr):
    t, d = tl.program_id(0) * B + tl.arange(0, B), tl.arange(0, B)
    live = (t < tokens)[:, None] & (d < width)[None, :]
    row = tl.load(ids + t, mask=t < tokens, other=0)
    share = tl.load(grad + t[:, None] * width + d[None, :], mask=live)
    tl.atomic_add(table + row[:, None] * width + d[None, :], share, mask=live)


@triton.jit
def chain_steps(scale_a, shift_a, scale_b, shift_b):
    return scale_a * scale_b, shift_a * scale_b + shift_b


@launch([3], decay=("fp32", [3, 50]), x=("fp32", [3, 50]), out=("fp32", [3, 50]), n=50, B=64)
def linear_recurrence(decay, x, out, n, B: tl.constexpr):
    i = tl.arange(0, B)
    at = tl.program_id(0) * n + i
    scale = tl.sigmoid(tl.load(decay + at, mask=i < n, other=0.0))
    _, value = tl.associative_scan((scale, tl.load(x + at, mask=i < n, other=0.0)), 0, chain_steps)
    tl.store(out + at, value, mask=i < n)


@launch(
    [2, 2],
    a=("fp32", [50, 24]),
    b=("fp32", [37, 24]),
    out=("fp32", [50, 37]),
    m=50,
    n=37,
    d=24,
    B=32,
    D=8,
)
def manhattan_distance(a, b, out, m, n, d, B: tl.constexpr, D: tl.constexpr):
    left = tl.make_block_ptr(a, (m, d), (d, 1), (tl.program_id(0) * B, 0), (B, D), (1, 0))
    right = tl.make_block_ptr(b, (d, n), (1, d), (0, tl.program_id(1) * B), (D, B), (0, 1))
    total = tl.zeros((B, B), tl.float32)
    for _ in tl.range(0, d, D, num_stages=2):
        p = tl.load(left, boundary_check=(0,), padding_option="zero")
        q = tl.load(right, boundary_check=(1,), padding_option="zero")
        total += tl.sum(tl.abs(p[:, :, None] - q[None, :, :]), axis=1)
        left, right = left.advance((0, D)), right.advance((D, 0))
    corner = (tl.program_id(0) * B, tl.program_id(1) * B)
    tl.store(
        tl.make_block_ptr(out, (m, n), (n, 1), corner, (B, B), (1, 0)), total, boundary_check=(0, 1)
    )


@launch(
    [6],
    logits=("fp32", [6, 12]),
    weights=("fp32", [6, 2]),
    chosen=("i32", [6, 2]),
    experts=12,
    E=16,
    TOP=2,
)
def top_k_router(logits, weights, chosen, experts, E: tl.constexpr, TOP: tl.constexpr):
    token, e = tl.program_id(0), tl.arange(0, E)
    score = tl.load(logits + token * experts + e, mask=e < experts, other=float("-inf"))
    total = tl.sum(tl.exp(score - tl.max(score)))
    peak, rank = tl.max(score), 0
    while rank < TOP:
        best, which = tl.max(score, 0, return_indices=True)
        tl.store(weights + token * TOP + rank, tl.exp(best - peak) / total)
        tl.store(chosen + token * TOP + rank, which)
        score = tl.where(e == which, float("-inf"), score)
        rank += 1


if __name__ == "__main__":
    for entry in kernels.KERNELS:
        if entry[0].fn.__module__ == __name__:
            kernels.write(*entry)
