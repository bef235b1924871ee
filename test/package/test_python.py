"""The Python package, in one process with the LLVMs of Triton and JAX."""

import os

import jax
import jax.numpy as jnp
import kernels
import manual
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

HW = "wormhole-n150"
AVAILABLE = ("triton", "jax", "metalium") if "TTSIM_WH" in os.environ else ("triton", "jax")
RANDOM = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return RANDOM.standard_normal(shape).astype(dtype)


def assert_close(got, expected):
    got, expected = np.asarray(got, np.float64), np.asarray(expected, np.float64)
    assert got.shape == expected.shape
    assert np.linalg.norm(got - expected) <= 0.02 * np.linalg.norm(expected)


@triton.jit
def scale(x, out, n, factor, x_step, BLOCK: tl.constexpr = 64):
    tl.static_assert(BLOCK <= 128)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at * x_step, mask=at < n) * factor, mask=at < n)


@pytest.mark.parametrize("page", manual.pages_needing(*AVAILABLE), ids=lambda page: page.name)
def test_the_manual(page, prefix, tmp_path):
    manual.run_page(page, tmp_path, prefix, AVAILABLE)


@pytest.mark.parametrize("hw", [HW, "tpu-v5e", "tpu-v5e-2x2"])
def test_a_matmul_of_ragged_and_transposed_arrays(tileloom, hw):
    a, b = normal(100, 72, dtype=np.float16), normal(90, 72, dtype=np.float16).T
    c = np.empty((100, 90), np.float16)
    sizes, blocks = (100, 90, 72, 72, 1, 1, 72, 90, 1), {"BM": 64, "BN": 64, "BK": 32, "GROUP": 2}
    run = tileloom.launch(kernels.matmul_grouped, (4,), a, b, c, *sizes, hw=hw, **blocks)
    assert_close(c, a.astype(np.float32) @ b)
    assert run.sim_us > 0 and run.config is None


def test_causal_attention_on_slices_of_one_array(tileloom):
    q, k, v = normal(3, 2, 128, 64, dtype=np.float16)
    out, lse = np.empty_like(q), np.empty((2, 128), np.float32)
    arguments = q, k, v, out, lse, 0.125, 2, 128, 0, 128 * 64, 64, 64, 64, 64, True
    tileloom.launch(kernels.flash_attention, (2, 2), *arguments, hw=HW, num_warps=4)
    logits = np.where(np.tri(128), 0.125 * q.astype(np.float32) @ k.swapaxes(1, 2), -np.inf)
    assert_close(out, jax.nn.softmax(logits) @ v)


class Described(np.ndarray):
    """Triton's descriptors need a newer torch than Debian's, or this."""

    def data_ptr(self):
        return self.ctypes.data


def test_tensor_descriptors(tileloom):
    @triton.jit
    def double(source, target):
        at = [tl.program_id(0) * 32, 0]
        target.store(at, source.load(at) * 2)

    x, y = normal(2, 64, 32)
    both = [TensorDescriptor(t.view(Described), [64, 32], [32, 1], [32, 32]) for t in (x, y)]
    tileloom.launch(double, (2,), *both, hw=HW)
    assert_close(y, 2 * x)


@pytest.mark.filterwarnings("ignore:Failed to initialize NumPy")
def test_torch_tensors(tileloom):
    import torch

    x = torch.randn(64, 32).bfloat16()
    column = torch.empty(64, dtype=torch.bfloat16)
    tileloom.launch(scale, (1,), x[:, 3], column, 64, 4.0, x.stride(0), hw=HW)
    assert torch.equal(column, x[:, 3] * 4)
    assert tileloom.to_device(x.T, hw=HW).numpy().tolist() == x.T.tolist()
    assert tileloom.to_device(torch.ones(0, 3), hw=HW).numpy().shape == (0, 3)


def test_views_that_overlap_share_their_memory(tileloom):
    x = np.arange(128, dtype=np.float32)
    tileloom.launch(scale, (2,), x, x, 128, 2.0, 1, hw=HW)
    assert x.tolist() == list(range(0, 256, 2))
    tileloom.launch(scale, (1,), x[:70], x[64:], 64, 0.5, 1, hw=HW)
    assert x.tolist() == [*range(0, 128, 2), *range(64)]
    out = np.empty(64, np.float32)
    tileloom.launch(scale, (1,), x[::-1], out, 64, 1.0, -1, hw=HW)
    assert out.tolist() == x[:63:-1].tolist()


def test_only_new_shapes_are_planned(tileloom):
    def launch(n, factor):
        out = np.zeros(n, np.float32)
        run = tileloom.launch(scale, (2,), np.ones(n, np.float32), out, n, factor, 1, hw=HW)
        assert (out == factor).all()
        return run.executable

    first = launch(100, 2.0)
    assert launch(101, 2.0) is not first
    assert launch(100, -0.5) is first


def test_autotune_takes_the_best_config_that_compiles(tileloom):
    def tuned(*blocks):
        configs = [triton.Config({"BLOCK": block}, num_stages=2) for block in blocks]
        inner = triton.heuristics({"x_step": lambda given: given["x"].strides[0] // 4})(scale)
        return triton.autotune(configs, key=["n"])(inner)

    def grid(given):
        return (triton.cdiv(given["n"], given["BLOCK"]),)

    x, out = normal(200), np.empty(200, np.float32)
    alone = {b: tileloom.launch(tuned(b), grid, x, out, 200, 3.0, hw=HW).model_us for b in (8, 128)}
    out[:] = 0
    run = tileloom.launch(tuned(256, 8, 128), grid, x, out, 200, 3.0, hw=HW)
    assert_close(out, 3 * x)
    assert run.model_us == alone[run.config.kwargs["BLOCK"]] == min(alone.values())
    with pytest.raises(triton.CompilationError):
        tileloom.launch(tuned(256), grid, x, out, 200, 3.0, hw=HW)


def test_arrays_stay_on_the_device(tileloom):
    hw = tileloom.Hardware("mesh-4x4", set={"x.cores": 2, "network.multicast": False})
    x = tileloom.to_device(np.ones(64, np.float32), hw=hw)
    for _ in range(3):
        tileloom.launch(scale, (1,), x, x, 64, 2.0, x.stride(0), hw=hw)
    assert hw.describe()["memory"]["peak_bytes"] == 256
    y = tileloom.jit(hw=hw)(lambda x: x + 1)(x)
    assert isinstance(y, tileloom.DeviceArray) and y.numpy().tolist() == [9] * 64
    assert hw.describe()["memory"]["bytes_in_use"] == 2 * 256
    with pytest.raises(tileloom.Error, match="another client's"):
        tileloom.launch(scale, (1,), x, x, 64, 2.0, 1, hw=HW)


def test_jax_narrows_an_array_on_the_device(tileloom):
    x = tileloom.to_device(np.ones(8, np.float64), hw=HW)
    y = tileloom.jit(jnp.negative, hw=HW)(x)
    assert y.dtype == np.float32 and y.numpy().tolist() == [-1] * 8


def test_options_reach_the_run(tileloom):
    x = tileloom.to_device(np.ones(64, np.float32), hw=HW)
    arguments = scale, (1,), x, x, 64, 2.0, 1
    assert tileloom.launch(*arguments, hw=HW, options={"timing_only": True}).sim_us > 0
    timed = tileloom.jit(jnp.negative, hw=HW, options={"timing_only": True})
    assert timed(x) is None and timed.last_run.sim_us > 0
    assert x.numpy().tolist() == [1] * 64
    with pytest.raises(tileloom.Error, match="time-out"):
        tileloom.launch(*arguments, hw=HW, options={"timeout": 1e-6})
    with pytest.raises(tileloom.Error, match="time-out"):
        x.numpy()


def test_an_edited_description_is_read_again(tileloom, tmp_path):
    def sim_us(clock):
        path, x = tmp_path / "mine.xml", np.ones(64, np.float32)
        path.write_text(f'<hardware version="1" name="mine" extends="mesh-4x4" clock="{clock}"/>')
        return tileloom.launch(scale, (1,), x, x, 64, 2.0, 1, hw=path).sim_us

    assert sim_us("1 GHz") > sim_us("2 GHz")


@pytest.mark.parametrize("hw", [HW, "tpu-v5e"])
def test_a_jax_mlp_over_a_tree(tileloom, hw):
    def mlp(x, layers, gain):
        for layer in layers:
            x = jax.nn.relu(x @ layer["w"] + layer["b"])
        return {"y": x * gain, "rows": x.astype(jnp.bfloat16).max(axis=1)}

    layers = [
        {"w": jnp.asarray(normal(64, 64) / 8), "b": normal(64, dtype=float)} for _ in range(2)
    ]
    jitted, x = tileloom.jit(mlp, hw=hw), normal(32, 64)
    jax.tree.map(assert_close, jitted(x, layers, gain=2.0), mlp(x, layers, 2.0))
    first = jitted.last_run.executable
    assert_close(jitted(x, layers, gain=-1.0)["y"], mlp(x, layers, -1.0)["y"])
    assert jitted.last_run.executable is first


def test_errors_carry_the_compilers_message(tileloom):
    x = np.ones(64, np.float32)
    with pytest.raises(tileloom.Error, match=r"test_python\.py:\d+:\d+: error: .* element 127"):
        tileloom.launch(scale, (2,), x, x.copy(), 128, 2.0, 1, hw=HW)
    with pytest.raises(tileloom.Error, match="did you mean 'fidelity'"):
        tileloom.launch(scale, (1,), x, x, 64, 2.0, 1, hw=HW, options={"fidelty": "lofi"})
    with pytest.raises(tileloom.Error, match="did you mean 'wormhole-n150'"):
        tileloom.jit(jnp.exp, hw="wormhol-n150")
    with pytest.raises(tileloom.Error, match=r"test_python\.py:\d+:\d+: error: stablehlo.real"):
        tileloom.jit(lambda x: jnp.fft.rfft(x).real, hw=HW)(x)
    with pytest.raises(TypeError, match="cannot be given 'BLOK'; did you mean 'BLOCK'"):
        tileloom.launch(scale, (1,), x, x, 64, 2.0, 1, BLOK=64, hw=HW)
    with pytest.raises(TypeError, match="'x' is a list"):
        tileloom.launch(scale, (1,), [1], x, 64, 2.0, 1, hw=HW)
    with pytest.raises(ValueError, match="'out' is empty"):
        tileloom.launch(scale, (1,), x, x[:0], 0, 2.0, 1, hw=HW)
    with pytest.raises(TypeError, match="the grid is 1; give a tuple"):
        tileloom.launch(scale, 1, x, x, 64, 2.0, 1, hw=HW)
    with pytest.raises(TypeError, match="key_data"):
        tileloom.jit(jax.random.normal, hw=HW)(jax.random.key(0))
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        tileloom.launch(scale, (1,), x, x, 64, 2.0, 1, hw=HW)


@pytest.mark.skipif("metalium" not in AVAILABLE, reason="needs the vendor's simulator")
def test_metalium(tileloom):
    x = tileloom.to_device(np.ones(64, np.float32), hw=HW, device="metalium")
    for factor in (2.0, 3.0):
        run = tileloom.launch(scale, (1,), x, x, 64, factor, 1, hw=HW, device="metalium")
    assert x.numpy().tolist() == [6] * 64 and run.sim_us is None
