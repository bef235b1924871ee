import importlib
import sys

import manual
import pytest
from product import CORPUS

sys.path.insert(0, str(CORPUS))


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    return manual.install(tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="session")
def tileloom(prefix):
    """The installed package."""
    sys.path.insert(0, str(prefix / "lib/python3/dist-packages"))
    return importlib.import_module("tileloom")
