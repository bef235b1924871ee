"""The JAX models that tools/bench/graphs times. Run it to write their files again."""

import pathlib

import jax
import jax.numpy as jnp
from jax import lax

# Llama 3 8B.
WIDTH, HEADS, KEY_HEADS, HEAD, HIDDEN = 4096, 32, 8, 128, 14336
PREFILL, BATCH, CONTEXT = 2048, 32, 2048
CHUNK = 256


def rms_norm(x, gain):
    wide = x.astype(jnp.float32)
    scale = lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-5)
    return (wide * scale).astype(x.dtype) * gain


def project(x, cos, sin, gain, wq, wk, wv):
    def rotate(heads):
        a, b = jnp.split(heads, 2, -1)
        c, s = cos[:, None], sin[:, None]
        return jnp.concatenate([a * c - b * s, b * c + a * s], -1)

    q, k, v = ((rms_norm(x, gain) @ w).reshape(len(x), -1, HEAD) for w in (wq, wk, wv))
    return rotate(q).reshape(len(x), KEY_HEADS, -1, HEAD), rotate(k), v


def attention_weights(scores, visible=True):
    scores = jnp.where(visible, scores.astype(jnp.float32) * HEAD**-0.5, -jnp.inf)
    return jax.nn.softmax(scores).astype(jnp.bfloat16)


def finish(x, mixed, wo, gain, gate, up, down):
    x = x + mixed.reshape(x.shape) @ wo
    h = rms_norm(x, gain)
    return x + (jax.nn.silu(h @ gate) * (h @ up)) @ down


def llama_prefill(x, cos, sin, *weights):
    q, k, v = project(x, cos, sin, *weights[:4])
    visible = jnp.tril(jnp.ones((PREFILL, PREFILL), bool))
    p = attention_weights(jnp.einsum("skge,tke->kgst", q, k), visible)
    return finish(x, jnp.einsum("kgst,tke->skge", p, v), *weights[4:])


def llama_decode(keys, values, position, x, cos, sin, *weights):
    """The caches are full, and the new token replaces the one at `position`."""
    q, k, v = project(x, cos, sin, *weights[:4])
    keys = lax.dynamic_update_slice(keys, k[:, :, None], (0, 0, position, 0))
    values = lax.dynamic_update_slice(values, v[:, :, None], (0, 0, position, 0))
    p = attention_weights(jnp.einsum("bkge,bkte->bkgt", q, keys))
    return keys, values, finish(x, jnp.einsum("bkgt,bkte->bkge", p, values), *weights[4:])


def causal_attention(q, k, v):
    """The middle of the corpus's attention_block."""
    scores = jnp.einsum("bhse,bhte->bhst", q, k) * HEAD**-0.5
    scores = jnp.where(jnp.tril(jnp.ones(scores.shape[-2:], bool)), scores, -jnp.inf)
    return jax.nn.softmax(scores) @ v


def decays(logs):
    """[..., i, j] is exp(logs[i] - logs[j]) for i >= j, and otherwise 0."""
    earlier = jnp.tril(jnp.ones((logs.shape[-1],) * 2, bool))
    return jnp.exp(jnp.where(earlier, logs[..., :, None] - logs[..., None, :], -jnp.inf))


def mamba_scan(x, dt, rate, b, c):
    """What the corpus's mamba2_chunk_scan computes, as whole-tensor operations."""
    shape = x.shape
    x, dt, b, c = (t.reshape(len(t), -1, CHUNK, *t.shape[2:]) for t in (x, dt, b, c))
    x, dt = x.transpose(0, 1, 3, 2, 4), dt.swapaxes(2, 3)
    logs = jnp.cumsum(dt * rate[:, None], -1)
    mix = jnp.einsum("bcin,bcjn->bcij", c, b)[:, :, None] * decays(logs) * dt[..., None, :]
    within = mix.astype(x.dtype) @ x
    weighted = x * (jnp.exp(logs[..., -1:] - logs) * dt).astype(x.dtype)[..., None]
    added = jnp.einsum("bcjn,bchjp->bchnp", b, weighted)
    totals = jnp.cumsum(logs[..., -1].swapaxes(1, 2), -1)
    after = jnp.einsum("bhcd,bdhnp->bchnp", decays(totals).astype(x.dtype), added)
    before = jnp.pad(after[:, :-1], ((0, 0), (1, 0), (0, 0), (0, 0), (0, 0)))
    across = jnp.einsum("bcin,bchnp->bchip", c, before) * jnp.exp(logs).astype(x.dtype)[..., None]
    return (within + across).transpose(0, 1, 3, 2, 4).reshape(shape), after[:, -1]


def tensor(*shape, dtype=jnp.bfloat16):
    return jax.ShapeDtypeStruct(shape, dtype)


def layer_inputs(tokens):
    narrow = KEY_HEADS * HEAD
    shapes = [(tokens, WIDTH), (tokens, HEAD // 2), (tokens, HEAD // 2)]
    shapes += [(WIDTH,), (WIDTH, WIDTH), (WIDTH, narrow), (WIDTH, narrow), (WIDTH, WIDTH)]
    shapes += [(WIDTH,), (WIDTH, HIDDEN), (WIDTH, HIDDEN), (HIDDEN, WIDTH)]
    return [tensor(*shape) for shape in shapes]


def write(model, inputs, donate=()):
    text = jax.jit(model, donate_argnums=donate).lower(*inputs).as_text()
    pathlib.Path(__file__).with_name(f"{model.__name__}.mlir").write_text(text)


if __name__ == "__main__":
    cache = tensor(BATCH, KEY_HEADS, CONTEXT, HEAD)
    write(llama_prefill, layer_inputs(PREFILL))
    write(llama_decode, [cache, cache, tensor(dtype=jnp.int32), *layer_inputs(BATCH)], (0, 1))
    write(causal_attention, [tensor(4, HEADS, 1024, HEAD)] * 3)
    steps = [tensor(8, 4096, 64, dtype=jnp.float32), tensor(64, dtype=jnp.float32)]
    write(mamba_scan, [tensor(8, 4096, 64, 64), *steps, *[tensor(8, 4096, 128)] * 2])
