"""Prints the seconds that ZigZag takes to map an M N K product onto its own TPU-like example."""

import sys
import tempfile
import time
from importlib.resources import files

from zigzag.api import get_hardware_performance_zigzag

inputs = files("zigzag") / "inputs"
layer = {
    "id": 0,
    "operator_type": "Gemm",
    "equation": "O[b][k]+=I[b][c]*W[c][k]",
    "loop_dims": ["B", "K", "C"],
    "loop_sizes": [int(size) for size in sys.argv[1:]],
    # Its example has 16-bit accumulators.
    "operand_precision": {"I": 8, "W": 8, "O": 16, "O_final": 8},
    "operand_source": {"I": 0, "W": 0},
}
with tempfile.TemporaryDirectory() as folder:
    start = time.perf_counter()
    get_hardware_performance_zigzag(
        [layer],
        str(inputs / "hardware/tpu_like.yaml"),
        str(inputs / "mapping/default.yaml"),
        dump_folder=folder,
        loma_show_progress_bar=False,
    )
    print(time.perf_counter() - start)
