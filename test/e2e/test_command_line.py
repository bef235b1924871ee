"""The command line itself: help, usage errors, exit codes and closed pipes."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TILELOOM = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin" / "tileloom"
PROGRAM = ROOT / "test/corpus/triton/matmul_2d.ttir"


def tileloom(*words, stdout=subprocess.PIPE):
    return subprocess.run(
        [TILELOOM, *words], stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "a command is needed"),
        ("paln p", "did you mean 'plan'?"),
        ("frobnicate", "unknown command 'frobnicate'; use plan, compile, run, args, "),
        ("hw", "a command is needed: hw list"),
        ("hw shwo mesh-4x4", "did you mean 'hw show'?"),
        ("hw show", "HW is missing"),
        ("hw list mesh-4x4", "unexpected 'mesh-4x4'"),
        ("hw show mesh-4x4 --set x.cores", "--set takes PATH=VALUE"),
        ("plan --hw h", "PROGRAM is missing"),
        ("plan p", "--hw is missing"),
        ("plan p q --hw h", "unexpected 'q'"),
        ("plan p --hw", "--hw needs a value"),
        ("plan p --hw --json", "--hw needs a value"),
        ("plan p --hw=", "--hw needs a value"),
        ("--hw h plan p", "the command comes before --hw"),
        ("compile p --hw h", "--output is missing"),
        ("plan p --hw h --topk 3", "did you mean --top-k?"),
        ("plan p -hw h", "did you mean --hw?"),
        ("plan p --hw h --check", "`plan` does not take --check"),
        ("run p --hw h --output d", "did you mean --outputs?"),
        ("plan p --hw h --json=yes", "--json takes no value"),
        ("plan p --hw h --top-k 0", "a whole number from 1"),
        ("plan p --hw h --top-k=99999999999999999999", "a whole number from 1"),
        ("plan p --hw h --fidelity hifi5", "use lofi, hifi2, hifi3 or hifi4"),
        ("plan p --hw h --reserve -1", "--reserve takes a size"),
        ("run p --hw h --device gpu", "use sim or metalium"),
        ("run p --hw h --seed -1", "--seed takes a whole number"),
        ("run p --hw h --tolerance nan", "--tolerance takes a number"),
        ("run p --hw h --timeout 0", "--timeout takes a number above 0"),
        ("run p --hw h --timing-only --check", "computes no data for --check"),
        ("run p --hw h --timing-only --outputs d", "computes no data for --outputs"),
    ],
)
def test_usage_errors_say_what_would_work(line, message):
    done = tileloom(*line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("tileloom: error: ") and done.stderr.count("\n") == 1
    assert message in done.stderr


def test_version():
    assert re.fullmatch(r"tileloom \d+\.\d+\.\d+\n", tileloom("--version").stdout)


@pytest.mark.parametrize("line", ["--help", "-h", "help", "hw --help"])
def test_help_names_every_command(line):
    done = tileloom(*line.split())
    assert done.returncode == 0
    for command in ("plan", "compile", "run", "args", "hw list", "hw show"):
        assert f"\n  {command} " in done.stdout


def test_the_manual_has_every_flag():
    manual = (ROOT / "docs/cli.md").read_text()
    for command in ("plan", "compile", "run", "args", "hw show"):
        flags = re.findall(r"--[a-z-]+", tileloom(*command.split(), "--help").stdout)
        assert flags
        assert [flag for flag in flags if flag not in manual] == []


def test_both_spellings_of_a_value_agree():
    joined = tileloom("hw", "show", "mesh-4x4", "--set=x.cores=7", "--json")
    apart = tileloom("hw", "show", "--json", "--set", "x.cores=7", "--", "mesh-4x4")
    assert json.loads(joined.stdout)["grid"] == json.loads(apart.stdout)["grid"] == [7, 4]


def test_args_prints_a_launch():
    assert list(json.loads(tileloom("args", PROGRAM).stdout)["args"])[:3] == ["a", "b", "c"]


@pytest.mark.parametrize("command", ["args", "plan --hw mesh-4x4", "run --hw mesh-4x4 --json"])
def test_a_missing_program_is_bad_input(command, tmp_path):
    done = tileloom(*command.split(), tmp_path / "absent.ttir")
    assert (done.returncode, done.stdout) == (1, "")
    assert "absent.ttir" in done.stderr


def test_a_closed_pipe_is_no_signal():
    reading, writing = os.pipe()
    os.close(reading)
    done = tileloom("hw", "show", "mesh-4x4", "--fields", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = tileloom("hw", "list", stdout=full)
    assert done.returncode == 1
    assert "cannot write to standard output" in done.stderr
