"""Each way of installing in docs/install.md, from a git URL whose checkout is then taken away."""

import shutil

import manual
import pytest
from manual import shell
from product import ROOT

BLOCKS = {b.needs or b.language: b.text for b in manual.blocks(ROOT / "docs/install.md")}
MAIN_JOB = "run kernel.ttir --launch launch.json --hw wormhole-n150 --check"
FROM_PYTHON = "import tileloom; print(tileloom.to_device([7.5], hw='tpu-v5e').numpy())"


@pytest.fixture
def origin(tmp_path):
    """A repository of the files as they are now, and the settings that lead to it."""
    folder = tmp_path / "origin"
    folder.mkdir()
    left_out = "--exclude=./.git --exclude=./build --exclude='./build-*' --exclude=__pycache__"
    shell(
        f"""tar -C '{ROOT}' -c {left_out} . | tar -x
        git init -q -b main && git add -A
        git -c user.name=test -c user.email=test@example.invalid commit -q -m Test""",
        folder,
    )
    for name in ("kernel.ttir", "launch.json"):
        shutil.copy(manual.STAND_INS[name], tmp_path / name)
    # With ccache, builds that lie alike in their sources share their objects.
    settings = {"URL": folder.as_uri(), "CCACHE_BASEDIR": tmp_path, "CCACHE_NOHASHDIR": 1}
    if shutil.which("ccache"):
        settings |= {f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("C", "CXX")}
    return settings


def test_the_deb(origin, tmp_path):
    shell(BLOCKS["a build for the package"], tmp_path, PREFIX=tmp_path / "prefix", **origin)
    shell("rm -rf origin tileloom && dpkg-deb -x tileloom_*.deb root", tmp_path)
    needed = shell("dpkg-deb -f tileloom_*.deb Depends", tmp_path)
    assert all(name in needed for name in ("libmlir-22", "libllvm22", "libjansson4", "libxml2"))
    for prefix in (tmp_path / "prefix", tmp_path / "root/usr"):
        assert "c ok" in shell(f"{prefix}/bin/tileloom {MAIN_JOB}", tmp_path)
        packages = prefix / "lib/python3/dist-packages"
        assert "7.5" in shell(f'/usr/bin/python3 -c "{FROM_PYTHON}"', tmp_path, PYTHONPATH=packages)


def test_fetch_content(origin, tmp_path):
    shutil.copy(ROOT / "docs/examples/embedding/compile_and_run.c", tmp_path)
    # Building within the fetched folder is only for ccache's sake.
    within = "main SOURCE_DIR ${CMAKE_BINARY_DIR}/fetched BINARY_DIR ${CMAKE_BINARY_DIR}/fetched"
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.24)
        project(Mine C)
        add_executable(my_tool compile_and_run.c)
        {BLOCKS["cmake"].replace("main", within)}
        add_custom_target(job TileLoom::cli {MAIN_JOB} WORKING_DIRECTORY {tmp_path})"""
    )
    shell('cmake -B build -G Ninja -DURL="$URL" && rm -rf origin', tmp_path, CC="gcc", **origin)
    assert "c ok" in shell("ninja -C build my_tool job", tmp_path, **origin)
    assert "c[0][3] = 192" in shell("build/my_tool", tmp_path)


def test_pip(origin, tmp_path):
    settings = {"TMPDIR": tmp_path, "SKBUILD_BUILD_DIR": "build", "PYTHONPATH": ""}
    shell(BLOCKS["a build for pip"] + "rm -rf origin", tmp_path, **settings, **origin)
    assert "c ok" in shell(f"venv/bin/tileloom {MAIN_JOB}", tmp_path)
    assert "7.5" in shell(f'venv/bin/python -c "{FROM_PYTHON}"', tmp_path)
    assert list(tmp_path.glob("venv/lib/*/site-packages/tileloom/py.typed"))
