"""The workloads of the tuning benchmark, and the chips that differ from their descriptions."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path

from harness import CORPUS, tileloom
from launches import arguments, attention, mamba, tensor

WORMHOLE, BLACKHOLE, TPU = "wormhole-n150", "blackhole-p150", "tpu-v5e"
RATE = re.compile(r"([\d.]+) (cycles|ns|us|GB/s|B/cycle)")


@dataclass(frozen=True)
class Workload:
    name: str
    hardware: str
    words: list[object]  # the program and its launch


def kernel(name: str, grid: list[int], **values: object) -> list[object]:
    return [CORPUS / f"{name}.ttir", *arguments(grid, **values)]


def matmul(m: int, n: int, k: int, batch: int = 1) -> list[object]:
    a, b, c = (tensor("fp16", batch, *shape) for shape in [(m, k), (k, n), (m, n)])
    sizes = {"M": m, "N": n, "K": k, "a_batch": m * k, "b_batch": k * n, "c_batch": m * n}
    return kernel("matmul_batched", [-(-m // 64), -(-n // 64), batch], a=a, b=b, c=c, **sizes)


def gelu(m: int, n: int, k: int) -> list[object]:
    shapes = {"x": (m, k), "w": (k, n), "bias": (n,), "out": (m, n)}
    tensors = {name: tensor("fp16", *shape) for name, shape in shapes.items()}
    return kernel("matmul_bias_gelu", [m // 128, n // 128], **tensors, M=m, N=n, K=k)


def softmax(rows: int, columns: int) -> list[object]:
    x = tensor("fp32", rows, columns)
    return kernel("softmax", [rows], x=x, out=x, cols=columns, x_row=columns, out_row=columns)


def rms_norm(rows: int, columns: int) -> list[object]:
    x, weight = tensor("fp16", rows, columns), tensor("fp16", columns)
    sizes = {"cols": columns, "row_stride": columns}
    return kernel("rms_norm", [rows], x=x, weight=weight, out=x, **sizes, eps=1e-6)


def swiglu(rows: int, width: int) -> list[object]:
    both, out = tensor("fp16", rows, 2 * width), tensor("fp16", rows, width)
    return kernel("swiglu", [rows, width // 1024], gate_up=both, out=out, width=width)


def transpose(m: int, n: int) -> list[object]:
    x, out = tensor("fp32", m, n), tensor("fp32", n, m)
    return kernel("transpose", [m // 64, n // 64], x=x, out=out, M=m, N=n)


def scan(folder: Path, length: int, heads: int) -> list[object]:
    """The check needs a state that decays."""
    ranges = {"dt": ([1, length, heads], [0.001, 0.1]), "A": ([heads], [-2, -0.5])}
    words = mamba(folder, length, heads, 64, 1, 64, 64).words
    for name, (shape, span) in ranges.items():
        given = {"dtype": "fp32", "shape": shape, "init": "uniform", "range": span}
        words.append(f"--arg={name}={json.dumps(given)}")
    return words


def small(name: str) -> list[object]:
    return [CORPUS / f"{name}.ttir", "--launch", CORPUS / f"{name}.small.json"]


def graph(name: str) -> list[object]:
    return [CORPUS.parent / "stablehlo" / f"{name}.small.mlir"]


def tuned_set(folder: Path) -> list[Workload]:
    """Sized so that a simulation takes a fraction of a second."""
    return [
        Workload("matmul 1024x1024x1024", WORMHOLE, matmul(1024, 1024, 1024)),
        Workload("matmul 64x2048x2048", WORMHOLE, matmul(64, 2048, 2048)),
        Workload("matmul 1200x720x400", WORMHOLE, matmul(1200, 720, 400)),
        Workload("12 matmuls 256x256x128", WORMHOLE, matmul(256, 256, 128, 12)),
        Workload("matmul, bias, GELU 512x1024x512", WORMHOLE, gelu(512, 1024, 512)),
        Workload("attention 4x512x64", WORMHOLE, attention(folder, 1, 512, 4, 64, False).words),
        Workload("softmax 1024x1024", WORMHOLE, softmax(1024, 1024)),
        Workload("transpose 1024x512", WORMHOLE, transpose(1024, 512)),
        Workload("convolution", WORMHOLE, small("conv2d_bn_relu")),
        Workload("MLP graph", WORMHOLE, graph("mlp_gelu")),
        Workload("matmul 1536x1024x512", BLACKHOLE, matmul(1536, 1024, 512)),
        Workload("matmul 256x256x4096", BLACKHOLE, matmul(256, 256, 4096)),
        Workload("causal attention", BLACKHOLE, attention(folder, 1, 512, 8, 64, True).words),
        Workload("RMS norm 512x2048", BLACKHOLE, rms_norm(512, 2048)),
        Workload("SwiGLU 256x2048", BLACKHOLE, swiglu(256, 2048)),
        Workload("Mamba scan", BLACKHOLE, scan(folder, 256, 8)),
        Workload("matmul 2048x2048x1024", TPU, matmul(2048, 2048, 1024)),
        Workload("matmul, bias, GELU 1024x2048x512", TPU, gelu(1024, 2048, 512)),
        Workload("attention 2x1024x128", TPU, attention(folder, 1, 1024, 2, 128, False).words),
        Workload("softmax 2048x1024", TPU, softmax(2048, 1024)),
    ]


def untuned_set() -> list[Workload]:
    """Only a refitted description can help these."""
    sizes = [(2048, 512, 1024), (512, 512, 2048), (128, 4096, 512), (768, 1536, 768)]
    return [
        *(Workload(f"matmul {m}x{n}x{k}", WORMHOLE, matmul(m, n, k)) for m, n, k in sizes),
        Workload("matmul, bias, GELU 1024x512x1024", WORMHOLE, gelu(1024, 512, 1024)),
        Workload("RMS norm 1024x1024", WORMHOLE, rms_norm(1024, 1024)),
    ]


def true_settings(hardware: str, seed: int) -> list[str]:
    """Every rate and delay, each times its own factor between a half and two."""
    settings = []
    for path, value in tileloom("hw", "show", hardware, "--fields")["fields"].items():
        factor = 2 ** random.Random(f"{seed} {hardware} {path}").uniform(-1, 1)
        if rate := RATE.fullmatch(value):
            settings.append(f"{path}={float(rate[1]) * factor:.4g} {rate[2]}")
    return settings
