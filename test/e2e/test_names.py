"""Names, locations and paths stay text, whatever they are written into."""

import ast
import csv
import json
import re
import tokenize
from xml.etree import ElementTree

import pytest
from product import CORPUS, answer, run

MARK = "marked"
# Each would end or escape its place in some language, and leave the mark as code or as a file.
TEXTS = {
    "c": f'a*/\\\n#error {MARK}\n"??/',
    "python": f'a\r{MARK}()\n"""',
    "encoding": f"coding: utf-7 +AAo-{MARK}()+ACM-",
    "shell": f"-o;$(touch {MARK})`touch {MARK}`$(shell touch {MARK})",
    "html": f"</script><{MARK}>]]><!--&",
    "sql": f"='; CREATE TABLE {MARK}(a); --%s%n\"",
    "path": f"../../{MARK}",
}
ALL = "".join(TEXTS.values())


def renamed(folder, kernel, argument):
    """A Triton softmax in which every name and location is made of these."""

    def quoted(text):
        return '"' + "".join(f"\\{byte:02x}" for byte in text.encode()) + '"'

    text = (CORPUS / "softmax.ttir").read_text().replace("@softmax", "@" + quoted(kernel))
    text = re.sub(r'loc\("(x|v|r|c|e|kernels.py)"', lambda _: "loc(" + quoted(argument), text)
    program = folder / f"={kernel.replace('/', '')[:200]}.ttir"
    program.write_text(text)
    names = json.loads(run("tileloom", "args", program).stdout)["args"]
    values = ["fp32:5x781", "fp32:5x781", 781, 781, 781]
    return [program, "--grid=5", *(f"--arg={n}={v}" for n, v in zip(names, values, strict=True))]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Also the current and the temporary folder. No mark may appear in it, or above it."""
    inner = tmp_path / "above/above" / f"$(touch {MARK});'\" #%s"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    monkeypatch.setenv("TMPDIR", str(inner))
    yield inner
    assert not list(tmp_path.rglob(MARK))
    assert all(inner in (path, *path.parents) for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "flags", [["--hw=mesh-4x4"], ["--hw=tpu-v5e"], ["--hw=mesh-4x4", "--strategy=scalar"]]
)
@pytest.mark.parametrize("text", [TEXTS["c"], TEXTS["path"] + TEXTS["shell"]], ids=["c", "path"])
def test_in_c(text, flags, folder):
    answer("compile", *renamed(folder, text, text), *flags, "-o", "out")
    assert all(tensor["matches"] for tensor in answer("run", "out", "--check")["check"])


def test_a_makefile_holds_no_name(folder):
    answer("compile", *renamed(folder, ALL, ALL), "--hw=wormhole-n150", "-o", "out")
    assert MARK not in (folder / "out/Makefile").read_text()


@pytest.mark.parametrize("text", [TEXTS["python"], TEXTS["encoding"], "program", "lambda"])
def test_in_python(text, folder):
    answer("compile", *renamed(folder, text, text), "--hw=tpu-v5e", "--emit=pallas", "-o", "out")
    with (folder / "out/kernels.py").open("rb") as file:
        assert tokenize.detect_encoding(file.readline)[0] == "utf-8"
    tree = ast.parse((folder / "out/kernels.py").read_bytes())
    assert MARK not in [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assert "program" not in [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]


def test_in_a_page_and_a_trace(folder):
    words = [*renamed(folder, ALL, ALL), "--hw=mesh-4x4", "--report=page", "--trace=trace"]
    answer("plan", *words)
    page = (folder / "page").read_text()
    assert f"<{MARK}>" not in page
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert data["manifest"]["name"] == ALL
    assert json.loads((folder / "trace").read_text())["traceEvents"]


def test_in_a_sweep(folder):
    words = [*renamed(folder, ALL, ALL), "--hw=mesh-4x4", "--vary=local_memory.size=1KiB,1MiB"]
    answer("sweep", *words, "-o", "table.csv", "--plot=plot.svg")
    with (folder / "table.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert len(rows) == 3
    assert len({len(row) for row in rows}) == 1
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]
    assert not [part for part in ElementTree.parse("plot.svg").iter() if MARK in part.tag]


def test_in_a_store_and_a_measuring_command(folder):
    words = [*renamed(folder, ALL, ALL), "--hw=mesh-4x4", "--store=store.db"]
    answer("tune", *words, "--measurements=1", "--command=echo 5; test -d")
    [workload] = answer("tune", "status", "--store=store.db")["workloads"]
    assert workload["name"].startswith(ALL)
    assert answer("tune", "status", workload["name"], "--store=store.db")["history"]
    assert answer("compile", *words, "-o", "out")["store_hit"]


def test_an_argument_cannot_name_a_file_elsewhere(folder):
    words = renamed(folder, "kernel", "x")
    launch = json.loads((CORPUS / "softmax.small.json").read_text())
    launch["args"]["out"] |= {"base": TEXTS["path"]}
    launch["args"][TEXTS["path"]] = launch["args"]["x"]
    (folder / "launch.json").write_text(json.dumps(launch))
    flags = ["--launch=launch.json", "--hw=mesh-4x4", "--outputs=out"]
    assert "may hold only" in run("tileloom", "run", words[0], *flags, status=1).stderr
