"""Runs this folder's kernels in JAX's TPU interpreter or on a TPU, or lowers them to Mosaic.

Exits with 1 for bad input, 2 for usage, and 3 if the interpreter finds a race.
"""

import argparse
import contextlib
import importlib
import io
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

# The interpreter has no other record of races that outlasts a kernel.
RACE_REPORT = "RACE DETECTED"
# DMAs draw clocks at random from this many. A race between two that share one goes unseen.
VECTOR_CLOCKS = 128


def parameter(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    return name, float(value)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--inputs", type=Path, metavar="DIR", help="holds NAME.npy for each tensor that is read")
    add("--outputs", type=Path, metavar="DIR", help="gets NAME.npy for each that is written")
    add("--parameter", type=parameter, action="append", default=[], metavar="NAME=VALUE")
    add("--device", choices=["interpreter", "tpu"], default="interpreter")
    add("--dma", choices=["on_wait", "eager"], default="on_wait", help="when interpreted DMAs run")
    add("--races", choices=["fast", "stock", "off"], default="fast", help="how to detect them")
    add("--export", type=Path, metavar="FILE", help="write the module that holds the Mosaic code")
    options = parser.parse_args()
    if not options.outputs and not options.export:
        parser.error("give --outputs to run the kernels, or --export to lower them")
    return options


def read_tensors(program: Any, folder: Path | None) -> dict[str, Any]:
    if folder is None:
        return {}
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    paths = {name: folder / f"{name}.npy" for name in program.inputs}
    return {name: np.load(path) for name, path in paths.items() if path.exists()}


def write_tensors(tensors: dict[str, Any], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Nothing is replaced until every file is whole.
    with tempfile.TemporaryDirectory(dir=folder) as drafts:
        for name, tensor in tensors.items():
            # The format has no bf16 or fp8.
            is_standard = tensor.dtype.type.__module__ == "numpy"
            np.save(f"{drafts}/{name}.npy", tensor if is_standard else tensor.astype(np.float32))
        for draft in Path(drafts).iterdir():
            draft.replace(folder / draft.name)


def interpreter_settings(program: Any, options: argparse.Namespace) -> Any:
    import jax
    from jax.experimental.pallas import tpu as pltpu

    pinned = Path(__file__).with_name("requirements.txt").read_text().split()
    if f"jax=={jax.__version__}" in pinned and options.races == "fast":
        importlib.import_module("tileloom_pallas.races").forget_superseded_accesses()
    # With none to spare, the interpreter's callbacks can starve each other of threads.
    jax.config.update("jax_num_cpu_devices", program.chip_count + 1)
    return pltpu.InterpretParams(
        dma_execution_mode=options.dma,
        detect_races=options.races != "off",
        vector_clock_size=VECTOR_CLOCKS + 2 * program.chip_count,
    )


def run(options: argparse.Namespace) -> int:
    interprets = options.device == "interpreter"
    if interprets:
        # Before JAX is imported, or it looks for a TPU on the network.
        os.environ.update(JAX_PLATFORMS="cpu", TPU_SKIP_MDS_QUERY="1")
    program = importlib.import_module("kernels").program
    interpret = interpreter_settings(program, options) if interprets else None
    if options.export:
        options.export.write_text(program.export())
    if not options.outputs:
        return 0
    tensors = read_tensors(program, options.inputs)
    with contextlib.redirect_stdout(io.StringIO()) as log:
        written = program(tensors, dict(options.parameter), interpret)
    print(log.getvalue(), end="", file=sys.stderr)
    if RACE_REPORT in log.getvalue():
        return 3
    write_tensors(written, options.outputs)
    return 0


def main() -> int:
    options = parse_options()
    try:
        return run(options)
    except ModuleNotFoundError as error:
        print(f"error: {error}; install requirements.txt", file=sys.stderr)
    except (OSError, EOFError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
