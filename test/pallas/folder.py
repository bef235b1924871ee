"""Makes folders of Pallas kernels, and runs them as a user would."""

import os
import pathlib
import subprocess
import sys

import numpy as np

BUILD = pathlib.Path(os.environ["TILELOOM_BUILD"]).resolve()
CORPUS = pathlib.Path(__file__).parents[1] / "corpus"
DMA_MODES = ["on_wait", "eager"]
# A wait that nothing answers hangs the interpreter.
TIMEOUT_SECONDS = 600


def call(*command, status=0, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, **options
    )
    assert status in (None, done.returncode), (done.stdout + done.stderr)[-3000:]
    return done


class Folder:
    def __init__(self, scratch):
        self.scratch, self.path = scratch, scratch / "compiled"

    def compile(self, program, launch, hardware, *flags):
        options = ["--launch", launch, "--hw", hardware, "--emit", "pallas", "-o", self.path]
        call(BUILD / "bin/tileloom", "compile", program, *options, *flags)

    def emit(self, text, hardware="tpu-v5e"):
        passes = f"--df-load-hardware=hw={hardware}", f"--df-emit=emit=pallas output={self.path}"
        call(BUILD / "bin/tileloom-opt", *passes, input=text)

    def run_script(self, inputs, *flags, status=0):
        (self.scratch / "in").mkdir(exist_ok=True)
        for name, tensor in inputs.items():
            np.save(self.scratch / "in" / name, tensor)
        folders = "--inputs", self.scratch / "in", "--outputs", self.scratch / "out"
        return call(sys.executable, "-B", self.path / "run.py", *folders, *flags, status=status)

    def run(self, inputs, *flags):
        """The outputs, which are free of races and the same however early DMAs run."""
        module, results = self.scratch / "module.mlir", []
        for mode, more in zip(DMA_MODES, [("--export", module), ()], strict=True):
            self.run_script(inputs, "--dma", mode, *more, *flags)
            results.append({p.stem: np.load(p) for p in (self.scratch / "out").glob("*.npy")})
        kernel_count = (self.path / "kernels.py").read_text().count("\n@program.")
        assert module.read_text().count("custom_call @tpu_custom_call") == kernel_count
        late, early = results
        for name in late:
            assert late[name].tobytes() == early[name].tobytes(), name
        return late
