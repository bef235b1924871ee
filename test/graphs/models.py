"""The JAX models behind this folder. Run it to write their files again.

    models.py [--data FOLDER] [NAME ...]

With --data it writes there instead, with each model's generic form, inputs and JAX's results.
"""

import argparse
import json
import pathlib

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

MODELS = {}


def model(*arguments, donate=()):
    def register(function):
        MODELS[function.__name__] = function, arguments, donate
        return function

    return register


def data(*shape, dtype="float32"):
    return {"dtype": dtype, "shape": shape}


def weight(*shape, dtype="float32"):
    return {**data(*shape, dtype=dtype), "init": "uniform", "range": [-0.2, 0.2]}


def positive(*shape):
    return {**data(*shape), "init": "uniform", "range": [0.1, 0.9]}


def integers(low, high, *shape, dtype="int32"):
    return {**data(*shape, dtype=dtype), "init": "randint", "range": [low, high]}


def rms_norm(x, gain):
    wide = x.astype(jnp.float32)
    scale = lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-5)
    return (wide * scale).astype(x.dtype) * gain


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def conv(x, w, strides=(1, 1), padding="SAME", layout=("NHWC", "HWIO", "NHWC"), **options):
    return lax.conv_general_dilated(x, w, strides, padding, dimension_numbers=layout, **options)


@model(
    data(64, 128),
    data(128),
    weight(128, 128),
    *[weight(128, 64)] * 2,
    weight(128, 128),
    *[weight(128, 96)] * 2,
    weight(96, 128),
)
def decoder_layer(x, gain, wq, wk, wv, wo, gate, up, down):
    angles = np.outer(np.arange(64), 1e4 ** -np.linspace(0, 1, 16)).astype(np.float32)[:, None]

    def rotate(heads):
        a, b = jnp.split(heads, 2, -1)
        cos, sin = np.cos(angles), np.sin(angles)
        return jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    q, k, v = ((rms_norm(x, gain) @ w).reshape(64, -1, 32) for w in (wq, wk, wv))
    mixed = jax.nn.dot_product_attention(rotate(q), rotate(k), v, is_causal=True)
    x = x + mixed.reshape(64, 128) @ wo
    h = rms_norm(x, gain)
    return x + (jax.nn.silu(h @ gate) * (h @ up)) @ down


@model(*[data(2, 512, 32, dtype="bfloat16")] * 3)
def windowed_attention(q, k, v):
    behind = jnp.arange(512)[:, None] - jnp.arange(512)
    scores = jnp.einsum("hse,hte->hst", q, k, preferred_element_type=jnp.float32) / 8
    scores = jnp.where((behind >= 0) & (behind < 100), scores, -jnp.inf)
    return jax.nn.softmax(scores).astype(v.dtype) @ v


@model(data(2, 64, 32), data(2, 1, 32), data(2, 4, 32), integers(1, 64), donate=(0,))
def cached_decode(cache, key, query, position):
    cache = lax.dynamic_update_slice(cache, key, (0, position, 0))
    scores = jnp.einsum("bge,bte->bgt", query, cache)
    scores = jnp.where(jnp.arange(64) <= position, scores / 6, -1e9)
    return cache, jax.nn.softmax(scores) @ cache


@model(integers(0, 50, 2, 9), data(50, 48), data(16, 48), weight(48, 144), weight(48, 50))
def encoder(tokens, table, positions, qkv, head):
    x = layer_norm(table[tokens] + positions[:9])
    q, k, v = (t.reshape(2, 9, 3, 16).swapaxes(1, 2) for t in jnp.split(x @ qkv, 3, -1))
    x += (jax.nn.softmax(q @ k.swapaxes(2, 3) / 4) @ v).swapaxes(1, 2).reshape(2, 9, 48)
    logits = jax.nn.log_softmax(jax.nn.gelu(x, approximate=False) @ head)
    return logits, -jnp.take_along_axis(logits, tokens[..., None], -1).mean()


@model(
    integers(0, 256, 2, 12, 12, 3, dtype="uint8"),
    weight(3, 3, 3, 16),
    weight(3, 3, 1, 16),
    weight(1, 1, 8, 16),
    weight(16, 10),
)
def convnet(image, stem, depthwise, grouped, head):
    x = jax.nn.relu6(conv(image / 128 - 1, stem, (2, 2)))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
    y = jax.nn.hard_swish(conv(x, depthwise, feature_group_count=16))
    x += conv(y, grouped, feature_group_count=2)
    x = lax.reduce_window(x, 0.0, lax.add, (1, 2, 2, 1), (1, 1, 1, 1), "VALID") / 4
    return x.mean((1, 2)) @ head


@model(data(2, 4, 6, 6), weight(8, 4, 3, 3), data(2, 20, 8), weight(4, 8, 8))
def convolutions(x, w, signal, taps):
    layout = ("NCHW", "OIHW", "NCHW")
    return (
        conv(x, w, layout=layout, rhs_dilation=(2, 1)),
        lax.conv_transpose(x, w, (2, 2), "SAME", dimension_numbers=layout),
        conv(x, w, padding=((-1, 0), (2, 0)), layout=layout, batch_group_count=2),
        conv(signal, taps, (1,), ((3, 0),), ("NWC", "WIO", "NWC")),
    )


@model(data(6, 10, 8), data(3, 10, 8), integers(-2, 9))
def shapes(x, y, start):
    return (
        jnp.concatenate([x, y, x[::2] * 2])[1:, ::-1].transpose(2, 0, 1).reshape(44, 20),
        lax.pad(y, 1.5, ((1, 0, 0), (-1, 2, 1), (0, 3, 0))),
        lax.dynamic_slice(x, (start, 2, start), (2, 4, 8)),
        lax.dynamic_update_slice(x, y[:, :4], (1, start, 0)),
        jnp.roll(jnp.repeat(y, 2, 1), 3, 2) + jnp.tile(x[0], (2, 1)),
        jnp.pad(x[0], 2, mode="reflect"),
        y,
    )


@model(data(8, 40), positive(8, 40))
def maths(x, p):
    return (
        jnp.arctan2(x, p - 0.5) + jnp.arcsin(p) + jnp.arccos(p) + jnp.arctan(x),
        jnp.sinh(x) + jnp.cosh(x) + jnp.arcsinh(x) + jnp.arccosh(p + 1) + jnp.arctanh(p),
        jnp.log1p(p) + jnp.expm1(x) + jnp.cbrt(x) + jnp.tan(p) + p**x + x**3,
        jnp.sign(x) + jnp.round(x * 3) + jnp.ceil(x) + jnp.clip(x, -0.5, 1) + lax.erf(x),
        jax.nn.softplus(x) + jax.nn.elu(x) + jax.nn.sigmoid(x) + jnp.square(x) + jnp.fmod(x, 0.75),
    )


@model(data(12, 40), integers(-100, 100, 12, 40), integers(-8, 8, 40, 16, dtype="int8"))
def reductions(x, n, quantised):
    return (
        jnp.argmax(x, 1),
        jnp.argmin(n, 0),
        jnp.cumsum(x, 1) + lax.cummax(x, 0),
        jnp.prod(x[:, :5], 1) + jax.nn.logsumexp(x, 1) + x.min(),
        (n > 90).any(1) & (n > -99).all(1),
        (n // 7 + n % 5 + (n >> 2) + (n & 9)).sum(0),
        x @ (quantised.astype(jnp.float32) * 0.1),
    )


@model(data(16, 32), weight(32, 8), weight(8, 32, 32), integers(0, 5, 16))
def experts(x, router, w, segments):
    gates, chosen = lax.top_k(x[:, :8], 2)
    mix = jnp.einsum("tk,tke->te", jax.nn.softmax(gates), jax.nn.one_hot(chosen, 8))
    y = jnp.einsum("te,td,edf->tf", mix + x @ router, x, w)
    return (
        jax.ops.segment_sum(y, segments, 4),
        x.at[jnp.array([3, 1, 7])].set(y[:3]),
        jnp.sort(x, 1),
        jnp.argsort(segments),
    )


@model(data(4, 8, 32), weight(32, 32), weight(3, 32, 32), integers(0, 2))
def control(steps, w, layers, flag):
    def cell(h, x):
        h = jnp.tanh(x + h @ w)
        return h, h

    last, every = lax.scan(cell, jnp.zeros((8, 32)), steps)
    last = lax.fori_loop(0, 3, lambda i, h: h + jax.nn.relu(h @ layers[i]), last)
    return lax.cond(flag > 0, jnp.sin, lambda h: h * 2, lax.optimization_barrier(last)), every


@model(data(32, 48), weight(48, 64), weight(64, 16), data(32, 16), donate=(1, 2))
def training_step(x, w1, w2, target):
    def loss(w1, w2):
        return jnp.mean((jnp.tanh(x @ w1) @ w2 - target) ** 2)

    value, (g1, g2) = jax.value_and_grad(loss, (0, 1))(w1, w2)
    return w1 - g1, w2 - g2, value


@model(data(20, 16), integers(0, 20, 48), integers(0, 20, 48), weight(16, 16), weight(32))
def graph_attention(nodes, senders, receivers, w, a):
    h = nodes @ w
    logits = jax.nn.leaky_relu(jnp.concatenate([h[senders], h[receivers]], -1) @ a)
    e = jnp.exp(logits - jax.ops.segment_max(logits, receivers, 20)[receivers])
    e /= jax.ops.segment_sum(e, receivers, 20)[receivers]
    return jax.ops.segment_sum(h[senders] * e[:, None], receivers, 20)


@model(
    data(8, 32),
    data(8, 32, dtype="bfloat16"),
    {**data(8, 32), "init": "uniform", "range": [-0.999, 0.999]},
    integers(-3, 7, 8, 32),
)
def special(x, narrow, p, whole):
    noise = jax.random.uniform(jax.random.key(1), x.shape)
    return (
        lax.bitcast_convert_type(x, jnp.int32),
        lax.bitcast_convert_type(narrow, jnp.uint16),
        jnp.copysign(p, x) + noise,
        jax.scipy.special.erfinv(p),
        jax.scipy.special.gammaln(p * 0.4 + whole + 0.5),
        jax.scipy.special.digamma(p * 0.4 + whole + 0.5),
    )


@model(data(2, 14, 14, 8), weight(3, 5, 8, 8), data(2, 8, 12, 10), weight(8, 8, 3, 3))
def short_lines(x, w, planes, taps):
    layout = ("NCHW", "OIHW", "NCHW")
    return (
        conv(x, w) + x,
        conv(x, w, padding=((2, 0), (0, 4))),
        conv(x, w, rhs_dilation=(2, 2)),
        conv(x, w[:1], padding=((0, 0), (4, 0))),
        conv(planes, taps, layout=layout),
        lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 1, 1, 1), "SAME"),
    )


def make_up(argument, random):
    shape, limits = argument["shape"], argument.get("range")
    draw = {"uniform": random.uniform, "randint": random.integers}.get(argument.get("init"))
    return jnp.asarray(
        draw(*limits, shape) if draw else random.normal(size=shape), argument["dtype"]
    )


def save(folder, stem, arrays):
    folder.mkdir(parents=True, exist_ok=True)
    for number, array in enumerate(arrays):
        widened = array.astype(jnp.float32) if array.dtype == jnp.bfloat16 else array
        np.save(folder / f"{stem}{number}.npy", widened)


def write(name, data_folder):
    function, arguments, donate = MODELS[name]
    folder = data_folder or pathlib.Path(__file__).parent
    inputs = [make_up(argument, np.random.default_rng(i)) for i, argument in enumerate(arguments)]
    lowered = jax.jit(function, donate_argnums=donate).lower(*inputs)
    if data_folder:
        save(folder / name / "inputs", "arg", inputs)
        save(folder / name / "expected", "result", jax.tree.leaves(function(*inputs)))
        generic = lowered.compiler_ir("stablehlo").operation.get_asm(print_generic_op_form=True)
        (folder / f"{name}.generic.mlir").write_text(generic)
    (folder / f"{name}.mlir").write_text(lowered.as_text())
    (folder / f"{name}.json").write_text(json.dumps({"args": arguments}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MODELS))
    parser.add_argument("--data", type=pathlib.Path)
    options = parser.parse_args()
    for chosen in options.names:
        write(chosen, options.data)
