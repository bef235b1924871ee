"""The corpus's Triton matmul, launched at any size."""

from typing import NamedTuple

from harness import CORPUS

SOURCE_BLOCK = 64


class Shape(NamedTuple):
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}×{self.n}×{self.k}"

    @property
    def work(self) -> int:
        return self.m * self.n * self.k


def product_launch(shape: Shape) -> list[object]:
    m, n, k = shape
    values = {"M": m, "N": n, "K": k, "a_batch": 0, "b_batch": 0, "c_batch": 0}
    tensors = {"a": f"fp16:{m}x{k}", "b": f"fp16:{k}x{n}", "c": f"fp16:{m}x{n}"}
    grid = f"{-(-m // SOURCE_BLOCK)},{-(-n // SOURCE_BLOCK)},1"
    flags = [f"--arg={name}={value}" for name, value in (values | tensors).items()]
    return [CORPUS / "matmul_batched.ttir", "--grid", grid, *flags]
