"""The first seeds of plans.py."""

import plans
import pytest


@pytest.mark.parametrize("seed", range(16))
def test_a_random_plan_gives_right_numbers(seed):
    assert plans.failure(seed) is None
