"""The search, its rigs, and refitting."""

import json
import re
import shutil
import subprocess

import pytest
from product import ROOT, TOOLS, answer, corpus_case, run
from tuning import DEFAULT_PLAN, HARDWARE, MATMUL, RIG, sql, status, tune

# Prints 100 for the first plan that it sees, and for any other what `times` has for that run of it.
STOPWATCH = """#!/bin/sh
plan=$(cksum <"$1/manifest.json")
echo "$plan" >>runs
echo a line that is no time
[ "$plan" = "$(head -n 1 runs)" ] && echo 100 && exit
awk -v run="$(grep -c "$plan" runs)" 'BEGIN { print (%s) }'
"""


@pytest.fixture
def store(tmp_path, monkeypatch):
    odd = tmp_path / "a b'$(exit 1);"
    odd.mkdir()
    monkeypatch.chdir(odd)
    monkeypatch.setenv("TMPDIR", str(odd))
    return odd / "store.db"


def test_the_costliest_workload_is_tuned_after_its_files_have_gone(store):
    program, launch = (shutil.copy(path, ".") for path in (MATMUL[0], MATMUL[2]))
    card = store.parent / "card.xml"
    card.write_text('<hardware version="1" extends="mesh-4x4"/>')
    answer("compile", program, "--launch", launch, "--hw", card, "-o", "out", "--store", store)
    answer("compile", *corpus_case("vector_add"), *HARDWARE, "-o", "out", "--store", store)
    for path in (program, launch, card):
        (store.parent / path).unlink()
    [outcome] = tune(store, "--top=1", "--measurements=3")
    assert outcome["name"] == status(store)["workloads"][0]["name"] == "matmul_2d:256x384"
    assert outcome["entry"]["time_us"] <= outcome["entry"]["default_us"] == outcome["times_us"][0]
    assert [each["name"][:10] for each in tune(store, "--measurements=1")] == ["vector_add"]
    assert not list(store.parent.glob("tileloom-*"))


def test_an_interrupted_search_resumes_to_the_same_result(store):
    words = [*MATMUL, RIG, "--measurements=14"]
    [whole] = tune(store.with_name("whole.db"), *words, "--devices=2", "--compilers=2")
    command = [TOOLS / "tileloom", "tune", *words, "--store", store]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "1 of 14 measured" in process.stderr.readline()
        process.stderr.readline()
        process.kill()
    [resumed] = tune(store, *words)
    assert resumed["resumed"] > 0
    assert resumed["times_us"] == whole["times_us"]
    assert resumed["entry"]["plan"] == whole["entry"]["plan"]
    assert whole["entry"]["time_us"] == min(whole["times_us"]) < whole["times_us"][0]


def test_the_budget_ends_a_search_whose_command_hangs(store):
    [outcome] = tune(store, *MATMUL, "--budget=1", "--command=sleep 1000; :")
    assert (outcome["result"], outcome["entry"]) == ("unfinished", None)


def test_a_graph_is_tried_unfused_and_its_kernels_are_delivered(store):
    graph = [ROOT / "test/corpus/stablehlo/mlp_gelu.small.mlir", *HARDWARE]
    [outcome] = tune(store, *graph, "--chip=mesh-4x4", "--measurements=2")
    refused = run("tileloom", "tune", "refit", "--store", store, *HARDWARE, status=1)
    assert "nothing here was measured" in refused.stderr
    [(positions,)] = sql(store, "SELECT positions FROM samples WHERE switches = 'no-fuse'")
    assert answer("run", *graph, "--store", store, "--check")["plan"] == outcome["entry"]["plan"]
    sql(store, f"UPDATE entries SET switches = 'no-fuse', positions = '{positions}'")
    unfused = answer("run", *graph, "--store", store, "--check")
    assert unfused["store_hit"]
    assert unfused["plan"].count(";") == positions.count(";") > 0


@pytest.mark.parametrize(
    ("times", "result"),
    [
        ("80", "tuned"),
        ("run <= 3 ? 50 : 100", "default"),  # lucky in the search
        ("int((run - 1) / 3) % 2 ? 120 : 70", "default"),  # faster, but within the noise
    ],
)
def test_a_winner_must_beat_the_noise_when_measured_again(store, times, result):
    (store.parent / "stopwatch").write_text(STOPWATCH % times)
    words = [*MATMUL, "--command=sh ./stopwatch"]
    tune(store, *words, "--measurements=1")
    [outcome] = tune(store, *words, "--measurements=2")
    assert outcome["times_us"][1] < outcome["times_us"][0] == 100
    assert outcome["result"] == result
    hit = answer("compile", *MATMUL, "-o", "out", "--store", store)
    assert hit["store_hit"]
    assert (hit["plan"] == DEFAULT_PLAN) == (result == "default")


def test_no_plan_is_stored_whose_numbers_fail(store):
    words = [*MATMUL, RIG, "--measurements=3", "--tolerance=0", "--store", store]
    assert "fails the check" in run("tileloom", "tune", *words, status=3).stderr
    assert status(store)["workloads"][0]["state"] == "untuned"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sleep 1000; :", "still running after 0.5 s"),
        ("kill -SEGV $$; :", "it crashed"),
        ("echo no card >&2; exit 7; :", "status 7\nno card"),
        ("echo fast; :", "must be a time in microseconds, not 'fast'"),
        ("echo nan; :", "not 'nan'"),
        ("echo -3; :", "not '-3'"),
        ("true", "not ''"),
    ],
)
def test_a_bad_command_gives_a_message_and_no_entry(store, command, message):
    timeout = ["--timeout=0.5"] if "sleep" in command else []
    words = [*MATMUL, "--command", command, *timeout, "--measurements=1", "--store", store]
    done = run("tileloom", "tune", *words, "--json", status=3)
    assert message in done.stderr
    assert json.loads(done.stdout)["workloads"][0]["entry"] is None


def test_refitting_finds_the_chips_rate(store):
    words = ["--chip=mesh-4x4", "--chip-set=offchip_memory.bank_bandwidth=3 GB/s"]
    refit = ["tune", "refit", "--store", store, *HARDWARE, "--fit=offchip_memory.bank_bandwidth"]
    tune(store, *MATMUL, "--measurements=1")
    assert "nothing here was measured" in run("tileloom", *refit, status=1).stderr
    tune(store, *MATMUL, *words, "--measurements=2")
    [rate] = answer(*refit, "-o", "fitted.xml")["fields"].values()
    assert float(rate.split()[0]) == pytest.approx(3, rel=0.1)
    assert rate in (store.parent / "fitted.xml").read_text()


def test_refitting_moves_only_the_fields_that_it_must(store):
    words = ["--chip=mesh-4x4", "--chip-set=offchip_memory.bank_bandwidth=3 GB/s"]
    tune(store, *MATMUL, *words, "--measurements=6")
    printed = run("tileloom", "tune", "refit", "--store", store, *HARDWARE).stdout
    fields = re.findall(r"^(\S+) +([\d.]+) \S+ +was ([\d.]+)", printed, re.M)
    moved = [name for name, now, was in fields if float(now) != pytest.approx(float(was), rel=0.1)]
    assert len(fields) > 1 and moved == ["offchip_memory.bank_bandwidth"]
