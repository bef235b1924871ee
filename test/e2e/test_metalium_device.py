"""`--device metalium` when things go wrong. Metalium is a mock here: an empty tree, and a `make`
that turns a shell script into the host program."""

import json
import os
import pathlib
import signal
import subprocess
import time

import pytest

TILELOOM = pathlib.Path(os.environ["TILELOOM_BUILD"], "bin/tileloom")
CORPUS = pathlib.Path(__file__).resolve().parents[1] / "corpus/triton"
COMMAND = [
    TILELOOM,
    "run",
    CORPUS / "matmul_2d.ttir",
    "--launch",
    CORPUS / "matmul_2d.small.json",
    "--hw",
    "wormhole-n150",
    "--device",
    "metalium",
]
MAKE = 'echo >>"$MOCK/builds"; mkdir build && cp "$MOCK/host" build/run'
ECHO = "cp -r inputs outputs; echo device_us 12.5"
HANG = 'sleep 600 & echo $$ $! >"$MOCK/starting"; mv "$MOCK/starting" "$MOCK/processes"; wait'


class Mock:
    def __init__(self, folder):
        self.folder = folder
        for name in "bin", "tmp", "cache/tileloom/metalium/tt_metal":
            (folder / name).mkdir(parents=True)
        (folder / "libttsim.so").touch()
        self.environment = dict(
            PATH=f"{folder}/bin:{os.environ['PATH']}",
            MOCK=folder,
            TMPDIR=folder / "tmp",
            XDG_CACHE_HOME=folder / "cache",
            TTSIM_WH=folder / "libttsim.so",
        )
        self.script("bin/make", MAKE)
        self.script("host", ECHO)

    def script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)

    def start(self, *flags):
        return subprocess.Popen(
            [*COMMAND, *flags],
            env=self.environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *flags, status=3):
        process = self.start(*flags)
        printed, complaint = process.communicate(timeout=120)
        assert process.returncode == status, complaint
        assert not any((self.folder / "tmp").iterdir())
        return complaint if status else printed

    def hanging_processes(self):
        return [
            number
            for number in (self.folder / "processes").read_text().split()
            if is_running(number)
        ]


def is_running(number):
    try:
        return pathlib.Path("/proc", number, "stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.fixture
def mock(tmp_path):
    return Mock(tmp_path)


def test_no_metalium(mock):
    (mock.folder / "cache/tileloom/metalium/tt_metal").rmdir()
    assert "not installed; run `tools/dev vendor`" in mock.run()


def test_a_wrong_home(mock):
    mock.environment["TT_METAL_HOME"] = mock.folder
    assert "holds no TT-Metalium" in mock.run()


@pytest.mark.skipif(os.path.exists("/dev/tenstorrent"), reason="this computer has a card")
def test_no_device(mock):
    del mock.environment["TTSIM_WH"]
    assert "no Tenstorrent card" in mock.run()


def test_a_missing_simulator(mock):
    (mock.folder / "libttsim.so").unlink()
    assert "should name the vendor's libttsim.so" in mock.run()


def test_a_failed_build_is_shown_and_not_kept(mock):
    mock.script("bin/make", "echo 'host/main.c:1:2: error: no such thing'; exit 2")
    assert "host/main.c:1:2: error: no such thing" in mock.run()
    mock.script("bin/make", MAKE)
    mock.run(status=0)


@pytest.mark.parametrize(
    "host, message",
    [
        (
            "echo chatter; echo '[7] ERROR: misaligned read'; exit 1",
            "failed: [7] ERROR: misaligned read",
        ),
        ("kill -SEGV $$", "crashed (Segmentation fault)"),
        ("exit 0", "without giving back `c`"),
    ],
)
def test_a_failed_run_says_why(mock, host, message):
    mock.script("host", host)
    assert message in mock.run()


def test_a_hang_is_stopped(mock):
    mock.script("host", HANG)
    assert "did not finish within 2 s" in mock.run("--timeout", "2")
    assert eventually(lambda: not mock.hanging_processes())


@pytest.mark.parametrize("stage", ["bin/make", "host"])
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_behind(mock, stage, interruption):
    mock.script(stage, f"trap '' TERM INT; {HANG}")
    process = mock.start()
    assert eventually((mock.folder / "processes").exists)
    process.send_signal(interruption)
    process.communicate(timeout=60)
    assert eventually(
        lambda: not mock.hanging_processes() and not any((mock.folder / "tmp").iterdir())
    )


def test_concurrent_runs_build_the_host_once(mock):
    mock.script("bin/make", f"sleep 0.5; {MAKE}")
    processes = [mock.start() for _ in range(3)]
    assert [process.wait(timeout=120) for process in processes] == [0, 0, 0]
    assert (mock.folder / "builds").read_text() == "\n"


def test_only_a_card_gives_a_time(mock):
    assert not {"device_us", "sim_us"} & json.loads(mock.run("--json", status=0)).keys()
    # Whatever Metalium opens by its own settings counts as a card.
    del mock.environment["TTSIM_WH"]
    mock.environment["TT_METAL_SIMULATOR"] = mock.folder
    assert json.loads(mock.run("--json", status=0))["device_us"] == 12.5
