"""`tileloom sweep`."""

import csv
import itertools
from xml.etree import ElementTree

import pytest
from product import CORPUS, ROOT, answer, corpus_case, run

MATMUL, ADD = corpus_case("matmul_2d"), corpus_case("vector_add")
MESH = ["--hw", "mesh-4x4"]


def points(*words):
    return answer("sweep", *words)["points"]


def test_each_point_is_planned_for_its_own_hardware():
    found = points(*MATMUL, *MESH, "--vary", "x.cores=1,4", "--vary", "clock=1GHz,2GHz")
    assert [point["set"] for point in found] == [
        [f"x.cores={cores}", f"clock={clock}GHz"] for cores in (1, 4) for clock in (1, 2)
    ]
    for point in found:
        settings = [f"--set={setting}" for setting in point["set"]]
        searched = answer("plan", *MATMUL, *MESH, *settings)["plans"][0]["model_us"]
        given = answer("plan", *MATMUL, *MESH, *settings, "--plan", point["workloads"][0]["plan"])
        assert point["model_us"] == pytest.approx(given["plans"][0]["model_us"])
        assert point["model_us"] <= searched * (1 + 1e-9)
    assert [point["fastest"] for point in found] == [False, False, False, True]


@pytest.mark.parametrize(
    ("vary", "values"),
    [
        ("x.cores=2..4", ["2", "3", "4"]),
        ("x.cores=1, 2..7:4", ["1", "2", "6"]),
        ("local_memory.size=512KiB..2MiB:x2", ["512KiB", "1024KiB", "2048KiB"]),
        ("clock=1..1.2GHz:100MHz", ["1GHz", "1.1GHz", "1.2GHz"]),
        ("x.cores,y.cores=2,1:3", ["2", "2", "1", "3"]),
        ("disabled=none;1,1 2,2", ["none", "1,1 2,2"]),
    ],
)
def test_values_and_ranges(vary, values):
    found = points(*ADD, *MESH, "--vary", vary)
    assert [setting.split("=")[1] for point in found for setting in point["set"]] == values


def test_alone_starts_from_the_base():
    found = points(*ADD, *MESH, "--alone", "--vary=x.cores=1,2", "--vary=hw=ring-16")
    assert [(point["hw"], point["set"]) for point in found] == [
        ("mesh-4x4", []),
        ("mesh-4x4", ["x.cores=1"]),
        ("mesh-4x4", ["x.cores=2"]),
        ("ring-16", []),
    ]


def test_a_point_adds_up_its_weighted_workloads():
    graph = [ROOT / "test/graphs/maths.mlir", "--launch", ROOT / "test/graphs/maths.json"]
    result = answer("sweep", *MATMUL, "--weight=3", *graph, *MATMUL, *MESH, "--vary=x.cores=2")
    assert result["workloads"] == ["matmul_2d", "maths", "matmul_2d#2"]
    times = [workload["model_us"] for workload in result["points"][0]["workloads"]]
    assert result["points"][0]["model_us"] == pytest.approx(4 * times[0] + times[1])


def test_simulated_times_are_those_of_run():
    for point in points(*MATMUL, *MESH, "--vary=x.cores=2,4", "--simulate"):
        flags = ["--set", *point["set"], "--plan", point["workloads"][0]["plan"], "--timing-only"]
        assert point["sim_us"] == pytest.approx(answer("run", *MATMUL, *MESH, *flags)["sim_us"])


def test_the_table_and_the_plot(tmp_path):
    program = tmp_path / "=<b>&.ttir"
    program.write_text((CORPUS / "matmul_2d.ttir").read_text())
    done = run(
        *("tileloom", "sweep", program, *MATMUL[1:], "--hw=wormhole-n150"),
        *("--vary=x.cores=0,1,2,4", "--vary=local_memory.size=97300B,1MiB,2MiB"),
        *("--cost", "cores * (1 + local_memory.size / MiB)"),
        *("-o", tmp_path / "out.csv", "--plot", tmp_path / "out.svg"),
    )
    assert "[12/12]" in done.stderr
    with (tmp_path / "out.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert "'=<b>&.model_us" in rows[0]
    assert "x.cores" in rows[1]["reason"]
    assert "local memory" in rows[3]["reason"]
    assert float(rows[4]["cost"]) == 8 * 2
    feasible = [
        (float(row["cost"]), float(row["model_us"]), row["pareto"] == "true")
        for row in rows
        if row["feasible"] == "true"
    ]
    assert len(feasible) == 6
    front = sorted((cost, us) for cost, us, is_on in feasible if is_on)
    assert all(a[1] > b[1] for a, b in itertools.pairwise(front))
    assert all(any(c <= cost and t <= us for c, t in front) for cost, us, _ in feasible)
    plot = ElementTree.parse(tmp_path / "out.svg")
    assert "=<b>&" in [text.text for text in plot.iterfind("{*}text")]
    assert len(plot.findall("{*}circle")) == 3 * len(feasible)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--vary=x.coers=2"], 1, "did you mean 'x.cores'?"),
        (["--vary=hw=mesh-4x5"], 1, "did you mean 'mesh-4x4'?"),
        (["--vary=x.cores=2", "--cots=1"], 2, "did you mean --cost?"),
        (["--vary=x.cores=2", "--cost=2*coers"], 2, "did you mean 'cores'?"),
        (["--vary=x.cores=2", "--cost=2*(cores"], 2, "cannot be read"),
        (["--vary=x.cores=2", "--cost=0,5*cores"], 2, "write decimals with a point"),
        (["--vary=x.cores"], 2, "PATH=VALUES"),
        (["--vary=x.cores=2,,3"], 2, "empty value"),
        (["--vary=x.cores=8..2"], 2, "a range rises"),
        (["--vary=x.cores=2..8:0"], 2, "a range rises"),
        (["--vary=clock=500,800MHz"], 2, "as in 500MHz"),
        (["--vary=clock=fast"], 2, "it must be"),
        (["--vary=local_memory.size=1..1e9"], 2, "give it a step"),
        (["--vary=local_memory.size=256KiB..2MiB"], 2, "give it a step"),
        (["--vary=x.cores=2", "--plot=front.png"], 2, "writes SVG"),
        (["--vary=x.cores=1..999", "--vary=y.cores=1..999"], 2, "try --alone"),
        (["--vary=x.cores=2", "--vary=x.cores=3"], 2, "varied twice"),
        (["--vary=x.cores=2", "--strategy=best"], 2, "unknown strategy"),
        (["--vary=x.cores=2,3", "absent.ttir"], 1, "absent.ttir: error: cannot open"),
    ],
)
def test_mistakes_are_errors_and_not_rows(flags, status, message, tmp_path):
    table = tmp_path / "out.csv"
    table.write_text("earlier")
    done = run("tileloom", "sweep", *ADD, *MESH, *flags, "-o", table, status=status)
    assert message in done.stderr
    assert table.read_text() == "earlier"
