"""Outputs appear whole or not at all, and the same input gives the same bytes."""

import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from product import ROOT, TOOLS, corpus_case, run

EXAMPLES = ROOT / "docs/examples"
SOFTMAX = [EXAMPLES / "softmax_tiles.mlir", "--hw=mesh-4x4"]


def start(*words, environment=None, most_bytes=resource.RLIM_INFINITY, **options):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    return subprocess.Popen(
        [TOOLS / "tileloom", *map(str, words)],
        env=os.environ | {name: str(value) for name, value in (environment or {}).items()},
        preexec_fn=prepare,
        text=True,
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options,
    )


def finish(process, status):
    errors = process.communicate(timeout=600)[1]
    assert process.returncode == status, errors
    return errors


def wait_until(is_done):
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.0005)


def contents(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.mark.parametrize(
    "words",
    [
        ["compile", *SOFTMAX, "-o", "kept"],
        ["compile", *SOFTMAX, "-o", "new/folder"],
        ["hw", "show", "mesh-4x4", "--report", "kept/manifest.json"],
        ["hw", "show", "mesh-4x4", "--report", "new/page.html"],
    ],
)
def test_a_full_disk_changes_nothing(words, tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/manifest.json").write_text("earlier")
    before = contents(tmp_path)
    assert "cannot write" in finish(start(*words, cwd=tmp_path, most_bytes=10_000), 1)
    assert contents(tmp_path) == before


def test_a_long_text_that_is_cut_short_is_an_error(tmp_path):
    store = f"--store={tmp_path}/store.db"
    run("tileloom", "tune", *corpus_case("softmax"), "--hw=mesh-4x4", "--measurements=1", store)
    with open("/dev/full", "w") as full:
        assert "cannot write" in finish(start("tune", "export", store, stdout=full), 1)
    (tmp_path / "full").symlink_to("/dev/full")
    assert "cannot write" in finish(start("tune", "export", store, "-o", tmp_path / "full"), 1)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_a_whole_folder(interruption, tmp_path):
    finish(start("compile", *SOFTMAX, "-o", tmp_path / "whole"), 0)
    process = start("compile", *SOFTMAX, "-o", tmp_path / "cut")
    while not os.path.exists(tmp_path / "cut") and process.poll() is None:
        pass
    process.send_signal(interruption)
    process.communicate()
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing(interruption, tmp_path):
    compiler, scratch = tmp_path / "slow-cc", tmp_path / "scratch"
    compiler.write_text('#!/bin/sh\ntouch "$0.began"\nexec sleep 100\n')
    compiler.chmod(0o755)
    scratch.mkdir()
    words = ["run", *SOFTMAX, "--outputs", scratch / "outputs"]
    process = start(*words, environment={"CC": compiler, "TMPDIR": scratch})
    wait_until(compiler.with_suffix(".began").exists)
    process.send_signal(interruption)
    finish(process, -interruption)
    wait_until(lambda: not os.listdir(scratch))


def test_a_checked_run_leaves_nothing(tmp_path):
    places = dict.fromkeys(["TMPDIR", "HOME"], tmp_path)
    finish(start("run", *SOFTMAX, "--check", environment=places, cwd=tmp_path), 0)
    assert not contents(tmp_path)


def test_a_missing_c_compiler_is_named(tmp_path):
    words = ["run", *SOFTMAX, "--outputs=outputs", "--report=page.html"]
    nothing = {"PATH": tmp_path, "CC": "", "TMPDIR": tmp_path}
    assert "needs a C compiler" in finish(start(*words, environment=nothing, cwd=tmp_path), 3)
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("graphs/mlp_linalg.mlir", ["compile", "--hw=wormhole-n150", "-o", "out"]),
        ("matmul_tiles.mlir", ["compile", "--hw=tpu-v5e-2x2", "--emit=pallas", "-o", "out"]),
        ("matmul_tiles.mlir", ["run", "--hw=mesh-4x4", "--outputs=.", "--trace=t", "--report=r"]),
        ("softmax_tiles.mlir", ["sweep", "--hw=mesh-4x4", "--vary=x.cores=1..3", "-o", "out"]),
    ],
)
def test_the_same_input_gives_the_same_bytes(program, words, tmp_path):
    folders = [tmp_path / "here", tmp_path / "some where" / "else"]
    settings = [{}, {"MALLOC_PERTURB_": 85, "TZ": "Asia/Tokyo", "LC_ALL": "C.UTF-8"}]
    for threads, (folder, environment) in enumerate(zip(folders, settings, strict=True), 1):
        folder.mkdir(parents=True)
        copy = shutil.copy(EXAMPLES / program, folder)
        finish(start(*words, copy, f"--threads={threads}", cwd=folder, environment=environment), 0)
    first, second = map(contents, folders)
    assert len(first) > 1
    assert [name for name in first | second if first.get(name) != second.get(name)] == []
