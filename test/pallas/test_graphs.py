"""A graph's constants, which lie in its compiled folder."""

import sys

import numpy as np
import pytest
from folder import BUILD, call

WEIGHTS = np.arange(8 * 16, dtype="f4").reshape(8, 16) % 7
X = np.arange(4 * 8, dtype="f4").reshape(4, 8) % 5
WANTED = X @ WEIGHTS
GRAPH = f"""
func.func @main(%x: tensor<4x8xf32>) -> tensor<4x16xf32> {{
  %w = "stablehlo.constant"() <{{value = dense<{WEIGHTS.tolist()}> : tensor<8x16xf32>}}>
      : () -> tensor<8x16xf32>
  %y = "stablehlo.dot_general"(%x, %w) <{{dot_dimension_numbers = #stablehlo.dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}}>
      : (tensor<4x8xf32>, tensor<8x16xf32>) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}}
"""


@pytest.fixture
def constant(folder):
    """Compiles the graph, and gives its constant's file."""
    (folder.scratch / "graph.mlir").write_text(GRAPH)
    flags = "--hw", "tpu-v5e", "--emit", "pallas", "-o", folder.path
    call(BUILD / "bin/tileloom", "compile", folder.scratch / "graph.mlir", *flags)
    (file,) = folder.path.glob("*.npy")
    return file


def test_an_input_of_a_constants_name_does_not_replace_it(folder, constant):
    inputs = {"arg0": X, constant.stem: np.zeros_like(WEIGHTS)}
    np.testing.assert_array_equal(folder.run(inputs)["result0"], WANTED)


def test_the_program_loads_its_constants_under_jit(folder, constant):
    script = f"""
import sys
sys.path.insert(0, "{constant.parent}")
import jax
from jax.experimental.pallas import tpu as pltpu
from kernels import program
run = jax.jit(lambda x: program({{"arg0": x}}, interpret=pltpu.InterpretParams())["result0"])
print(run(jax.numpy.array({X.tolist()})).tolist())
"""
    assert call(sys.executable, "-B", "-c", script).stdout == f"{WANTED.tolist()}\n"


def test_a_lost_constant_is_named(folder, constant):
    constant.unlink()
    assert str(constant) in folder.run_script({"arg0": X}, status=1).stderr
