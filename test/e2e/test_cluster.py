"""Tuning on a real Dask scheduler and workers, all on this computer's loopback."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from product import TOOLS, run
from tuning import MATMUL, RIG, tune

WORDS = [*MATMUL, RIG, "--measurements=8"]
# Holds the first measuring step that it is given, so that there is surely one to lose.
HOLDING_TOOL = """#!/bin/sh
touch "$0.held"
exec sleep 1000
"""


def wait_until(is_done):
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def start(tmp_path):
    processes = []

    def start(*command, tools=TOOLS, **options):
        settings = {"PATH": f"{tools}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
        options |= {"env": os.environ | settings, "cwd": tmp_path, "start_new_session": True}
        processes.append(subprocess.Popen(list(map(str, command)), **options))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def dask(part):
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    return [sys.executable, "-m", f"distributed.cli.dask_{part}", *loopback]


def test_losing_a_worker_changes_no_result(tmp_path, start):
    file, tool = tmp_path / "scheduler.json", tmp_path / "tileloom"
    start(*dask("scheduler"), "--port=0", "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = [*dask("worker"), address, "--no-nanny", "--nthreads=1", "--resources"]
    tool.write_text(HOLDING_TOOL)
    tool.chmod(0o755)
    start(*worker, "compile=1")
    doomed = start(*worker, "device=1", tools=tmp_path)

    flags = ["--cluster", address, "--store", tmp_path / "cluster.db", "--json"]
    tuner = start(TOOLS / "tileloom", "tune", *WORDS, *flags, stdout=subprocess.PIPE)
    wait_until(tool.with_suffix(".held").exists)
    os.killpg(doomed.pid, signal.SIGKILL)
    start(*worker, "device=1")

    [there] = json.loads(tuner.communicate(timeout=600)[0])["workloads"]
    [here] = tune(tmp_path / "local.db", *WORDS)
    assert there["result"] == "tuned"
    assert there["times_us"] == here["times_us"]
    assert there["entry"] | {"date": ""} == here["entry"] | {"date": ""}


def test_a_bad_address_is_an_error(tmp_path):
    words = [*WORDS, "--cluster=nonsense://", "--store", tmp_path / "store.db"]
    assert "cannot use the cluster at" in run("tileloom", "tune", *words, status=3).stderr
