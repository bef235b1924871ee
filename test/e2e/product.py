"""Running the built tools."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
CORPUS = ROOT / "test/corpus/triton"
TOOLS = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin"


def run(tool, *words, status=0):
    done = subprocess.run(
        [TOOLS / tool, *map(str, words)], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == status, f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done


def answer(*words):
    return json.loads(run("tileloom", *words, "--json").stdout)


def corpus_case(name, size="small"):
    return [CORPUS / f"{name}.ttir", "--launch", CORPUS / f"{name}.{size}.json"]


def batched_matmul(batches, m, n, k):
    """Arguments of a masked fp16 matmul of any size."""
    values = {
        "a": f"fp16:{batches}x{m}x{k}",
        "b": f"fp16:{batches}x{k}x{n}",
        "c": f"fp16:{batches}x{m}x{n}",
        "M": m,
        "N": n,
        "K": k,
        "a_batch": m * k,
        "b_batch": k * n,
        "c_batch": m * n,
    }
    grid = f"{-(-m // 64)},{-(-n // 64)},{batches}"
    flags = [f"--arg={name}={value}" for name, value in values.items()]
    return [CORPUS / "matmul_batched.ttir", "--grid", grid, *flags]


def attention(length, causal=True, scale=0.09, heads=1):
    """Arguments of flash attention over one sequence, with heads of 128."""
    values = dict.fromkeys(["q", "k", "v", "out"], f"fp16:{heads}x{length}x128")
    values |= {"lse": f"fp32:{heads}x{length}", "scale": scale, "heads": heads, "seq": length}
    values |= {"batch_stride": 0, "head_stride": length * 128, "row_stride": 128}
    flags = [f"--arg={name}={value}" for name, value in values.items()]
    program = CORPUS / f"flash_attention{'_causal' * causal}.ttir"
    return [program, "--grid", f"{-(-length // 128)},{heads}", *flags]
