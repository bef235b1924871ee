"""Profiling, delivery, and the commands that keep a store."""

import contextlib
import json
import re
import resource
import shutil
import sqlite3
import subprocess

import pytest
from product import CORPUS, ROOT, TOOLS, answer, corpus_case, run
from tuning import HARDWARE, MATMUL, RIG, sql, status, tune

SOURCE = (CORPUS / "matmul_2d.ttir").read_text()
COMPOSITE = """!t = tensor<32x32xf32>
func.func public @main(%x: !t) -> !t {
  %y = "stablehlo.composite"(%x) {name = "my.step", decomposition = @step} : (!t) -> !t
  return %y : !t
}
func.func private @step(%x: !t) -> !t {
  %y = "stablehlo.OPERATION"(%x) : (!t) -> !t
  return %y : !t
}
"""


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    path = tmp_path_factory.mktemp("tuned") / "store.db"
    [outcome] = tune(path, *MATMUL, RIG, "--measurements=4")
    assert outcome["result"] == "tuned"
    return path, outcome


@pytest.fixture
def store(tuned, tmp_path):
    return shutil.copy(tuned[0], tmp_path / "it's a store?.db")


def compile_with(store, *words):
    done = run(
        "tileloom", "compile", *words, "--store", store, "-o", store.parent / "out", "--json"
    )
    return json.loads(done.stdout), done.stderr


def history(store):
    return status(store, "matmul_2d:256x384")["history"]


def test_status_ranks_by_chip_time_and_counts_what_hits_save(store, tuned, monkeypatch):
    monkeypatch.setenv("TILELOOM_STORE", str(store))
    hit, other = (
        answer("run", *w, "--timing-only") for w in (MATMUL, [*corpus_case("softmax"), *HARDWARE])
    )
    answer("run", *MATMUL, "--timing-only")
    answer("run", *MATMUL, "--timing-only", "--no-store")
    entry, fleet = tuned[1]["entry"], status(store)
    assert (hit["store_hit"], hit["plan"], other["store_hit"]) == (True, entry["plan"], False)
    expected = [(2 * hit["sim_us"], 2, 2, "tuned"), (other["sim_us"], 1, 1, "untuned")]
    for got, (time, *rest) in zip(fleet["workloads"], sorted(expected, reverse=True), strict=True):
        assert got["total_us"] == pytest.approx(time)
        assert [got["compiles"], got["runs"], got["state"]] == rest
    assert fleet["covered"] == pytest.approx(2 * hit["sim_us"] / fleet["total_us"])
    saved = 2 * hit["sim_us"] * (entry["default_us"] / entry["time_us"] - 1)
    assert fleet["saved_us"] == pytest.approx(saved)


def test_names_and_locations_do_not_matter(store, tuned):
    names = {"a": "b", "b": "a", "m": "rows", "matmul_2d": "other"}
    renamed = re.sub(r'(?<=["@%])(a|b|m|matmul_2d)\b', lambda m: names[m[0]], SOURCE)
    program, launch = store.parent / "other.ttir", store.parent / "other.json"
    program.write_text("\n\n" + renamed.replace("kernels.py", "elsewhere.py"))
    launch.write_text(re.sub(r'(?<=")[ab](?=")', lambda m: names[m[0]], MATMUL[2].read_text()))
    result, _ = compile_with(store, program, "--launch", launch, *HARDWARE)
    assert result["store_hit"]
    assert result["model_us"] == compile_with(store, *MATMUL)[0]["model_us"]
    assert status(store)["count"] == 1


@pytest.mark.parametrize("flag", ["--fidelity=lofi", "--arg=K=64", "--set=x.cores=2"])
def test_another_launch_precision_or_grid_is_another_workload(store, flag):
    assert not compile_with(store, *MATMUL, flag)[0]["store_hit"]
    assert status(store)["count"] == 2


def test_listed_integers_are_part_of_a_workload(tmp_path):
    store, program = tmp_path / "store.db", corpus_case("flash_decode_gqa")
    launch = json.loads(program[2].read_text())
    listed = [(k, v) for k, v in launch["args"].items() if isinstance(v, dict) and "values" in v]
    name, tensor = listed[0]
    shorter = json.dumps(tensor | {"values": [1] * len(tensor["values"])})
    for words in ([], [f"--arg={name}={shorter}"]):
        compile_with(store, *program, *HARDWARE, *words)
    assert status(store)["count"] == 2


def test_the_body_of_a_composite_is_part_of_a_workload(tmp_path):
    store, program = tmp_path / "store.db", tmp_path / "composite.mlir"
    for operation in ("negate", "tanh"):
        program.write_text(COMPOSITE.replace("OPERATION", operation))
        compile_with(store, program, *HARDWARE)
    assert status(store)["count"] == 2


def test_the_users_plan_comes_before_the_stores(store):
    assert not compile_with(store, *MATMUL, "--strategy=naive")[0]["store_hit"]


def test_a_program_can_opt_out(tmp_path):
    program, store = tmp_path / "secret.ttir", tmp_path / "store.db"
    program.write_text(SOURCE.replace("module {", "module attributes {tileloom.no_store} {"))
    assert not compile_with(store, program, *MATMUL[1:])[0]["store_hit"]
    assert not store.exists()


@pytest.mark.parametrize(
    ("change", "remark", "result"),
    [
        ("compiler = '0.0.1'", "it is from TileLoom 0.0.1", "renewed"),
        ("hardware_hash = '0'", "it is for another description of mesh-4x4", "renewed"),
        ("positions = 'block=#0:999999'", "block=#0:999999", "retired"),
        ("switches = 'output=x'", "unknown option 'output'", "retired"),
        ("compiler = '0', positions = 'block=#0:32,#1:32,#2:32'", "TileLoom 0", "retired"),
    ],
)
def test_a_stale_or_illegal_entry_falls_back_until_it_is_validated(store, change, remark, result):
    sql(store, f"UPDATE entries SET {change}")
    planned, errors = compile_with(store, *MATMUL)
    assert not planned["store_hit"]
    assert re.search(f"remark: the entry for .* is not used, because .*{remark}", errors)
    assert [each["result"] for each in tune(store, "validate", RIG)] == [result]
    assert [(each["event"], bool(each["reason"])) for each in history(store)][1:] == [
        (result, True)
    ]
    planned, errors = compile_with(store, *MATMUL)
    assert planned["store_hit"] == (result == "renewed")
    assert "not used" not in errors


def test_validation_leaves_what_holds_and_what_another_rig_measured(store):
    assert tune(store, "validate")[0]["result"] == "valid"
    sql(store, "UPDATE entries SET compiler = '0.0.1'")
    assert tune(store, "validate")[0]["result"] == "skipped"
    assert len(history(store)) == 1


def test_the_simulator_does_not_overrule_another_rig(store):
    assert tune(store, *MATMUL, "--measurements=1")[0]["result"] == "skipped"
    sql(store, "UPDATE entries SET compiler = '0.0.1'")
    assert tune(store, "--measurements=1") == []
    assert len(history(store)) == 1


def test_two_descriptions_keep_their_entries_until_a_rollback(store, tuned):
    other = [*MATMUL, "--set=launch=3 us"]
    tune(store, *other, RIG, "--measurements=1")
    assert compile_with(store, *other)[0]["store_hit"]
    assert compile_with(store, *MATMUL)[0]["plan"] == tuned[1]["entry"]["plan"]
    assert status(store)["workloads"][0]["state"] == "tuned"
    answer("tune", "rollback", tuned[1]["key"], "--store", store)
    hits = [compile_with(store, *words)[0]["store_hit"] for words in (MATMUL, other)]
    assert hits == [True, False]


def test_a_rollback_holds_against_the_next_tuning(store, tuned):
    answer("tune", "rollback", tuned[1]["key"][:6], "--store", store)
    assert not compile_with(store, *MATMUL)[0]["store_hit"]
    assert tune(store, RIG, "--measurements=4") == []


def test_an_export_carries_entries_and_their_programs(store, tmp_path):
    text, other = tmp_path / "entries.json", tmp_path / "other.db"
    run("tileloom", "tune", "export", "--store", store, "-o", text)
    assert answer("tune", "import", text, "--store", other)["changed"] == 1
    assert answer("tune", "import", text, "--store", other)["changed"] == 0
    assert compile_with(other, *MATMUL)[0]["store_hit"]
    assert run("tileloom", "tune", "export", "--store", other).stdout == text.read_text()
    assert tune(other, "validate")[0]["result"] == "valid"


def test_an_import_loses_no_history(store, tmp_path):
    text = tmp_path / "entries.json"
    run("tileloom", "tune", "export", "--store", store, "-o", text)
    sql(store, "UPDATE entries SET positions = 'mine'")
    for _ in range(2):
        answer("tune", "import", text, "--store", store)
    assert [each["event"] for each in history(store)] == ["tuned", "imported"]
    assert history(store)[0]["positions"] == "mine"


def test_a_rollback_reaches_a_store_whose_history_has_parted(store, tuned, tmp_path):
    text, other = tmp_path / "entries.json", shutil.copy(store, tmp_path / "other.db")
    sql(other, "UPDATE entries SET positions = 'mine'")

    def imported():
        run("tileloom", "tune", "export", "--store", store, "-o", text)
        answer("tune", "import", text, "--store", other)
        return history(other)[-1]["positions"]

    first = imported()
    tune(store, *MATMUL, RIG, "--measurements=1")
    sql(store, "UPDATE entries SET positions = 'regretted' WHERE revision = 2")
    assert imported() == "regretted"
    answer("tune", "rollback", tuned[1]["key"], "--store", store)
    assert imported() == first


def test_an_export_leaves_out_no_entry_in_silence(store):
    sql(store, "UPDATE entries SET reason = x'ff'")
    assert "is damaged" in run("tileloom", "tune", "export", "--store", store, status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "has version 2"),
        ('"effort"', '"efort"', "workload .*effort"),
        ('"revision": 1', '"revision": 3', "revisions count up from 1"),
        (' "workloads"', '<<<<<<< HEAD\n "workloads"', r"json:\d+:1: error"),
    ],
)
def test_a_bad_export_is_refused_whole(store, tmp_path, old, new, message):
    text, other = tmp_path / "entries.json", tmp_path / "other.db"
    text.write_text(run("tileloom", "tune", "export", "--store", store).stdout.replace(old, new))
    assert re.search(
        message, run("tileloom", "tune", "import", text, "--store", other, status=1).stderr
    )
    assert status(other)["count"] == 0


def overwrite(store, offset, data):
    with store.open("r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize(
    ("spoil", "message", "hits"),
    [
        (lambda store: store.write_text("notes " * 99), "this is not a tuning store", False),
        (lambda store: overwrite(store, 4096, b"\xff" * 32768), "the store is damaged", False),
        (lambda store: sql(store, "PRAGMA user_version = 99"), "use a newer TileLoom", False),
        (lambda store: sql(store, "PRAGMA application_id = 7"), "another program's", False),
        # Unlike the file's mode, its "write version" binds root too.
        (lambda store: overwrite(store, 18, b"\x03"), "read-only", True),
    ],
)
def test_a_bad_store_fails_no_compile_and_is_left_alone(store, spoil, message, hits):
    spoil(store)
    before = store.read_bytes()
    result, errors = compile_with(store, *MATMUL)
    assert result["store_hit"] == hits
    assert re.search(f"warning: .*{message}", errors)
    assert message in run("tileloom", "tune", "--store", store, status=1).stderr
    assert store.read_bytes() == before


def test_a_write_that_does_not_fit_loses_nothing(store):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    before = store.read_bytes()
    command = [TOOLS / "tileloom", "tune", "rollback", "matmul_2d:256x384", "--store", store]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr) == (1, True)
    assert store.read_bytes() == before


def test_an_edited_description_makes_entries_stale(tmp_path):
    store, card = tmp_path / "store.db", tmp_path / "card.xml"
    words = [*MATMUL, "--hw", card]
    card.write_text('<hardware version="1" extends="mesh-4x4"/>')
    compile_with(store, *words)
    tune(store, "--measurements=1")
    assert compile_with(store, *words)[0]["store_hit"]
    card.write_text('<hardware version="1" extends="mesh-4x4" launch="2 us"/>')
    assert tune(store, "validate", "--hw", card)[0]["result"] == "renewed"
    assert compile_with(store, *words)[0]["store_hit"]
    assert "another description of card" in compile_with(store, *words, "--set=launch=3 us")[1]
    assert status(store)["workloads"][0]["state"] == "stale"


def test_a_store_of_the_first_schema_still_opens(tmp_path):
    store = tmp_path / "store.db"
    with contextlib.closing(sqlite3.connect(store)) as database:
        database.executescript((ROOT / "test/e2e/Inputs/store-1.sql").read_text())
    assert status(store)["total_us"] == 30
    assert [each["plan"] for each in status(store, "add:64")["history"]] == ["block=i:64"]
