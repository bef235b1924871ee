"""The cases of test/kernels, on our simulator."""

import functools
import pathlib
import sys

import pytest

sys.path.append(str(pathlib.Path(__file__).parents[1] / "kernels"))
from cases import *  # noqa: E402, F403
from per_core import BUILD, call  # noqa: E402


@pytest.fixture(params=["wormhole-n150", "blackhole-p150"])
def run(request, tmp_path):
    launch = functools.partial(call, BUILD / "test/simulate_folder", request.param)
    return lambda program: program.run(request.param, tmp_path, launch)
