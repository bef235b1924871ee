"""Launches of the corpus's fused kernels at other sizes."""

import json
from dataclasses import dataclass
from pathlib import Path
from string import Template

from harness import CORPUS, large_launch

PROGRAMS = Path(__file__).parent / "programs"
QUERY_BLOCK = 128


@dataclass(frozen=True)
class Launch:
    name: str
    words: list[object]  # the program and its arguments
    loads: list[str]  # those that cores could share

    def unshared(self) -> list[object]:
        return [*self.words, "--pin", "share=" + ",".join(f"{load}:none" for load in self.loads)]


def fill_in(folder: Path, template: str, **sizes: int) -> Path:
    path = folder / ("_".join([template, *map(str, sizes.values())]) + ".ttir")
    path.write_text(Template((PROGRAMS / f"{template}.ttir.in").read_text()).substitute(sizes))
    return path


def tensor(dtype: str, *shape: int) -> str:
    return f"{dtype}:{'x'.join(map(str, shape))}"


def arguments(grid: list[int], **values: object) -> list[object]:
    return ["--grid", ",".join(map(str, grid)), *(f"--arg={k}={v}" for k, v in values.items())]


def attention(folder: Path, batch: int, length: int, heads: int, size: int, causal: bool) -> Launch:
    program = fill_in(folder, "attention_causal" if causal else "attention", D=size)
    values = arguments(
        [-(-length // QUERY_BLOCK), batch * heads],
        **dict.fromkeys(["q", "k", "v", "out"], tensor("fp16", batch, heads, length, size)),
        lse=tensor("fp32", batch, heads, length),
        scale=size**-0.5,
        heads=heads,
        seq=length,
        batch_stride=heads * length * size,
        head_stride=length * size,
        row_stride=size,
    )
    name = f"{'causal ' * causal}attention B{batch} L{length} H{heads} d{size}"
    return Launch(name, [program, *values], ["q", "k", "v"])


def mamba(
    folder: Path, length: int, heads: int, size: int, groups: int, state: int, chunk: int
) -> Launch:
    """Each group, with its own B and C, is one of the kernel's batches."""
    each = heads // groups
    values = arguments(
        [groups, each],
        **dict.fromkeys(["x", "y"], tensor("fp16", groups, length, each, size)),
        **dict.fromkeys(["B", "C"], tensor("fp16", groups, length, state)),
        dt=tensor("fp32", groups, length, each),
        A=tensor("fp32", each),
        final_state=tensor("fp32", groups, each, state, size),
        seq=length,
        heads=each,
    )
    program = fill_in(folder, "mamba", P=size, N=state, CHUNK=chunk)
    name = f"mamba L{length} N{heads} H{size} G{groups} D{state} C{chunk}"
    return Launch(name, [program, *values], ["B", "C", "x"])


def decode(folder: Path, batch: int) -> Launch:
    """The first sequences of the corpus's large launch."""
    launch = json.loads((CORPUS / "flash_decode_gqa.large.json").read_text())
    launch["grid"][0] = batch
    for value in launch["args"].values():
        if isinstance(value, dict):
            value["shape"][0] = batch
    del launch["args"]["lengths"]["values"][batch:]
    path = folder / f"decode_{batch}.json"
    path.write_text(json.dumps(launch))
    words: list[object] = [CORPUS / "flash_decode_gqa.ttir", "--launch", path]
    return Launch(f"decode B{batch}", words, ["q", "k", "v"])


def convolution() -> Launch:
    loads = ["x", "w", "gamma", "beta", "mean", "var"]
    return Launch("convolution", large_launch("conv2d_bn_relu"), loads)


def corpus_mamba() -> Launch:
    return Launch("mamba of the corpus", large_launch("mamba2_chunk_scan"), ["B", "C", "x"])
