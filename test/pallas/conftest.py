import pytest
from folder import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def pytest_addoption(parser):
    parser.addoption("--hw", action="append", help="run the whole corpus on this TPU")
