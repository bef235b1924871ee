import pytest
from cases import Bench


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("cases"))
    yield bench
    bench.server.stop()
