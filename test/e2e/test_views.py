"""--trace and --report. The page is drawn in Chromium, from a file and with no network."""

import collections
import html
import itertools
import json
import re
import shutil
import subprocess

import pytest
from product import CORPUS, ROOT, answer, batched_matmul, corpus_case, run

GRAPH = [ROOT / "test/graphs/encoder.mlir", "--launch", ROOT / "test/graphs/encoder.json"]
MATMUL = [*corpus_case("matmul_2d"), "--hw=wormhole-n150"]
CASES = {
    "chip": MATMUL,
    "graph": [*GRAPH, "--hw=mesh-4x4"],
    "scalar": [*corpus_case("vector_add"), "--hw=mesh-4x4", "--strategy=scalar"],
    "tpu": [*corpus_case("flash_attention"), "--hw=tpu-v5p"],
    "slice": [*batched_matmul(1, 1024, 1024, 1024), "--hw=tpu-v5e-2x2", "--pin=cores=x:k:2"],
}
SECTIONS = {"mapping", "heat", "timeline", "breakdown", "roofline", "memory", "plans", "kernels"}
# Presses every button, chooses every launch, zooms, and asks for every tip.
EXERCISE = """<script>
const tips = [], heatNote = () => document.querySelector("#heat p").textContent;
const everything = () => {
  for (const button of document.querySelectorAll("button")) button.click();
  for (const node of document.querySelectorAll("main *")) {
    const points = range(node.clientHeight >> 3).map((y) => ({offsetX: 400, offsetY: 8 * y}));
    tips.push(...typeof node.tip === "function" ? points.map(node.tip) : [node.tip ?? ""]);
  }
};
everything();
for (const launch of launches ?? []) { select(launch); everything(); }
if (run) {
  const canvas = document.querySelector("canvas"), before = heatNote();
  for (const [type, clientX] of [["pointerdown", 300], ["pointermove", 400], ["pointerup", 500]])
    canvas.dispatchEvent(new PointerEvent(type, {pointerId: 1, clientX, bubbles: true}));
  console.assert(heatNote() !== before, "dragging does not zoom");
  everything();
}
document.body.append(html("footer", {}, [...new Set(tips)].join("|")));
</script>"""
CHROMIUM = """--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking
--disable-component-update --disable-sync --enable-logging=stderr --dump-dom""".split()


def drawn(page):
    """The page's elements after it has been used, without its scripts."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    page.write_text(page.read_text() + EXERCISE)
    flags = [f"--user-data-dir={page.parent}/profile", "--host-resolver-rules=MAP * ~NOTFOUND"]
    done = subprocess.run(
        ["chromium", *CHROMIUM, *flags, page.as_uri()], capture_output=True, text=True, timeout=300
    )
    assert "CONSOLE" not in done.stderr
    elements = re.sub(r"<script.*?</script>", "", done.stdout, flags=re.DOTALL)
    assert "<footer>" in elements
    assert not re.search("undefined|NaN|Infinity", re.sub("<pre>.*?</pre>", "", elements))
    return elements


def tracks_of(trace):
    """The spans of each (process, thread), as (start, end, kind) in nanoseconds."""
    events = json.loads(trace.read_text())["traceEvents"]
    names = {(e["pid"], e.get("tid")): e["args"].get("name") for e in events if e["ph"] == "M"}
    tracks = collections.defaultdict(list)
    for e in events:
        if e["ph"] == "X":
            span = round(1e3 * e["ts"]), round(1e3 * (e["ts"] + e["dur"])), e.get("cat")
            tracks[names[e["pid"], 0], names[e["pid"], e["tid"]], e["tid"]].append(span)
    return tracks


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text())[1])


@pytest.mark.parametrize("case", CASES)
def test_a_run_is_recorded_whole_and_drawn(case, tmp_path):
    words = ["run", *CASES[case], "--timing-only"]
    page, trace = tmp_path / "page.html", tmp_path / "trace.json"
    result = answer(*words, "--trace", trace, "--report", page)
    assert result["sim_us"] == answer(*words)["sim_us"]

    tracks = tracks_of(trace)
    for spans in tracks.values():
        assert all(a[1] <= b[0] for a, b in itertools.pairwise(spans))
    ends = [spans[-1][1] for (process, *_), spans in tracks.items() if process != "launches"]
    assert max(ends) == pytest.approx(1e3 * result["sim_us"], rel=0.01)

    data = data_of(page)
    machine, banks = data["machine"], data["run"]["banks"]
    share = sum(bank[0] for bank in banks if bank) / len(banks)
    assert result["dram_bytes"] <= 1.001e3 * share * machine["offchip_gb_per_s"] * result["sim_us"]
    assert any(data["run"]["links"]) == (case != "tpu")
    assert set(re.findall(r'<section id="(\w+)"', drawn(page))) >= SECTIONS


def test_merged_spans_keep_their_totals(tmp_path):
    words = [*batched_matmul(1, 3072, 3072, 3072), "--hw=blackhole-p150", "--pin=block=k:64"]
    page, trace = tmp_path / "page.html", tmp_path / "trace.json"
    result = answer("run", *words, "--timing-only", "--report", page, "--trace", trace)
    assert page.stat().st_size < 2e6
    spans = [e for e in json.loads(trace.read_text())["traceEvents"] if e["ph"] == "X"]
    assert any("args" in span for span in spans)
    multiplying = sum(
        span["dur"] * span["args"].get("matrix %", 0) / 100
        if "args" in span
        else span["dur"] * (span.get("cat") == "matrix")
        for span in spans
    )
    exact = sum(
        us for *_, kind, us in data_of(page)["run"]["launches"][0]["activities"] if not kind
    )
    assert multiplying == pytest.approx(exact, rel=0.02)
    assert exact / 130 <= result["sim_us"]


@pytest.mark.parametrize("command", [["plan"], ["compile", "-o", "{}/folder"], ["run", "--check"]])
def test_each_command_shows_the_given_plan_among_others(command, tmp_path):
    plan = answer("plan", *MATMUL, "--strategy=naive")["plans"][0]["plan"]
    flags = [word.format(tmp_path) for word in command]
    run("tileloom", *flags, *MATMUL, "--plan", plan, "--report", tmp_path / "page.html")
    data = data_of(tmp_path / "page.html")
    assert data["kernels"][0]["chosen"]["plan"] == data["manifest"]["kernels"][0]["plan"] == plan
    assert data["kernels"][0]["plans"][1]["why_it_lost"]


def test_tensors_in_local_memory_are_on_the_map(tmp_path):
    local = '{"dtype":"fp16","shape":[256,384],"local":{"strategy":"block","cores":[4,4]}}'
    run("tileloom", "plan", *MATMUL, f"--arg=c={local}", "--report", tmp_path / "page.html")
    assert "tensors that lie there up to 12 KiB" in drawn(tmp_path / "page.html")


def test_one_chip_of_a_slice_is_said_to_be_that(tmp_path):
    flags = "--timing-only", "--one-chip", "--report", tmp_path / "page.html"
    run("tileloom", "run", *CASES["slice"], *flags)
    assert "one chip, without exchanges" in drawn(tmp_path / "page.html")


def test_a_modelled_time_is_not_repeated_for_each_exchange(tmp_path):
    program, page = ROOT / "docs/examples/graphs/classifier_tosa.mlir", tmp_path / "page.html"
    run("tileloom", "plan", program, "--hw=tpu-v5e-2x2", "--report", page)
    table = re.search('<section id="launches".*?</section>', drawn(page), re.DOTALL)[0]
    rows = re.findall("<tr class.*?</tr>", table)
    assert any("_gather" in row for row in rows)
    for row in rows:
        assert row.count("µs") == (1 if re.search("_gather|_collect", row) else 2)


def test_names_stay_text(tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    program, page = tmp_path / "add.ttir", tmp_path / "page.html"
    program.write_text((CORPUS / "vector_add.ttir").read_text().replace("kernels.py", name))
    run("tileloom", "plan", program, *CASES["scalar"][1:], "--report", page)
    elements = drawn(page)
    assert html.escape(name) in elements
    assert "<img" not in elements


def test_hardware_has_a_page_of_its_own(tmp_path):
    run("tileloom", "hw", "show", "tpu-v5p-2x2x2", "--report", tmp_path / "page.html")
    assert "ici (0, 0, 0) → (0, 0, 1)" in drawn(tmp_path / "page.html")


def test_no_input_is_overwritten(tmp_path):
    program = shutil.copy(CORPUS / "matmul_2d.ttir", tmp_path)
    done = run("tileloom", "plan", program, *MATMUL[1:], "--trace", program, status=2)
    assert "would overwrite the input" in done.stderr
    assert "cannot write" in run("tileloom", "plan", *MATMUL, "--trace", tmp_path, status=1).stderr
