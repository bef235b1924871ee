"""The first seeds of plans.py."""

import plans
import pytest


@pytest.mark.parametrize("seed", range(12))
def test_a_random_plan_gives_right_numbers(seed):
    assert plans.run_seed(seed)[1] is None
