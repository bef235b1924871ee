"""`tileloom calibrate`: planted parameters come back, and bad measurements are refused."""

import csv

import pytest
from product import CORPUS, answer, run

HARDWARE = ["--hw", "mesh-4x4"]
PATTERNS = [
    f"on {cores} | {verb} {count} {size} {place}"
    for cores, verb, place in [
        ("0:0 reader", "read", "bank:1"),
        ("0-3:0 reader", "read", "pages:own"),
        ("0:0 writer", "write", "3:3"),
        ("1:2 writer", "multicast", "0-3:0-3"),
    ]
    for count, size in [(1, 64), (40, 64), (1, 4096), (40, 4096)]
]
PLANTED = {
    "network.latency": 130,
    "writer.issue": 60,
    "network.multicast_hop": 21,
    "offchip_memory.read_efficiency": 0.6,
}
SMALL = """pattern,time_us
on 0:0 writer | write 1 64 1:0,0.25
on 0:0 writer | write 9 64 3:0,0.5
"""


def save(path, rows):
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return path


def settings(values):
    return [f"--set={path}={value}" for path, value in values.items()]


def measure(path, rows, *flags, guess_us=5, extra_us=0):
    """Saves the rows with the times that some other hardware gives."""
    timed = answer("calibrate", save(path, [row | {"time_us": guess_us} for row in rows]), *flags)[
        "rows"
    ]
    times = [{"time_us": row["before_us"] + extra_us} for row in timed]
    return save(path, [row | time for row, time in zip(rows, times, strict=True)])


def numbers(fields):
    return {path: float(text.split()[0]) for path, text in fields.items()}


def held_out(result):
    return next(e for e in result["errors"] if (e["group"], e["split"]) == ("all", "test"))


def test_planted_fields_come_back_in_a_description_that_loads(tmp_path):
    rows = [{"pattern": pattern} for pattern in PATTERNS]
    file = measure(tmp_path / "times.csv", rows, *HARDWARE, *settings(PLANTED))
    base, fitted = tmp_path / "base.xml", tmp_path / "fitted.xml"
    base.write_text('<hardware version="1" extends="mesh-4x4"/>')
    flags = ["--hw", base, "--fit", ",".join(PLANTED), "--set=exp.time=7", "--set=launch=3us"]
    result = answer("calibrate", file, *flags, "-o", fitted)
    assert numbers(result["fields"]) == pytest.approx(PLANTED, rel=0.02)
    assert held_out(result)["mean"] < 0.01 < 0.1 < held_out(result)["mean_before"]
    fields = answer("hw", "show", fitted, "--fields")["fields"]
    assert fields["noc1.latency"] == result["fields"]["network.latency"]
    assert (fields["exp.time"], fields["launch"]) == ("7", "3us")


@pytest.mark.parametrize(("truth", "method"), [("model", "model"), ("sim", "both")])
def test_programs_fix_a_rate_apart_from_the_hosts_overhead(tmp_path, truth, method):
    def launch(n):
        tensors = " ".join(f"--arg {name}=fp32:{n}" for name in ("x", "y", "out"))
        return f"--grid {n // 1024} {tensors} --arg n={n}"

    plan = "block=row:32,column:32 cores=x:column:4"
    rows = [
        {
            "program": CORPUS / "vector_add.ttir",
            "plan": plan,
            "flags": launch(n),
            "overhead": "",
            "split": "fit",
        }
        for n in (2**17, 2**20)
    ]
    planted = ["--set=offchip_memory.bank_bandwidth=5 GB/s", "--through", truth]
    file = measure(tmp_path / "times.csv", rows, *HARDWARE, *planted, guess_us=500, extra_us=50)
    file.write_text(file.read_text().replace(",,fit", ",host,fit"))
    flags = ["--fit=offchip_memory.bank_bandwidth", "--set=offchip_memory.bank_bandwidth=7 GB/s"]
    result = answer("calibrate", file, *HARDWARE, *flags, "--through", method, "--rounds=4")
    assert numbers(result["fields"]) == pytest.approx({"offchip_memory.bank_bandwidth": 5}, 0.03)
    assert numbers(result["unknowns"]) == pytest.approx({"host": 50_000}, 0.1)


def test_held_out_times_do_not_move_the_fit_and_problems_stay_whole(tmp_path):
    rows = [{"pattern": pattern, "problem": i // 2} for i, pattern in enumerate(PATTERNS)]
    file = measure(tmp_path / "times.csv", rows, *HARDWARE, "--set=network.latency=90")
    command = ["calibrate", file, *HARDWARE, "--fit=network.latency"]
    first = answer(*command)
    sides = [row["split"] for row in first["rows"]]
    assert sides[::2] == sides[1::2] and sides.count("test") == 6
    times = [row["measured_us"] * (3 if row["split"] == "test" else 1) for row in first["rows"]]
    save(file, [row | {"time_us": time} for row, time in zip(rows, times, strict=True)][::-1])
    second = answer(*command)
    assert second["fields"] == first["fields"] and held_out(second)["mean"] > 0.6


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + SMALL.replace("\n", "\r\n\r\n").encode(),
        SMALL.replace(",", ";").replace(".", ",").encode() + b";\n",
        SMALL.replace(",", "\t").encode("utf-16"),
        b"Times of May\n" + SMALL.replace("pattern,time_us", '"Pattern" , Time (µs),').encode(),
        SMALL.replace("time_us", "time")
        .replace("0.25", "250 ns")
        .replace("0.5", "500cycles")
        .encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "times.csv").write_bytes(saved)
    rows = answer("calibrate", tmp_path / "times.csv", *HARDWARE)["rows"]
    assert [row["measured_us"] for row in rows] == pytest.approx([0.25, 0.5])


@pytest.mark.parametrize(
    ("old", "new", "fit", "message"),
    [
        (
            "pattern",
            "patern",
            "",
            "csv:1:1: error: unknown column 'patern'; did you mean 'pattern'?",
        ),
        (
            "time_us",
            "time",
            "",
            "csv:2:1: error: the time is '0.25'; it must be above zero, and in",
        ),
        ("0.5", "0.5 ms", "", "csv:3:1: error: time_us is '0.5 ms'"),
        ("0.5", "-1", "", "csv:3:1: error: the time is '-1'"),
        ("0.5", "500", "", "csv:3:1: error: this time is 500 us, where the description gives"),
        ("0.5", '"1,250"', "", "csv:3:1: error: '1,250' can be read in more than one way"),
        ("0.5", "0,5", "", "csv:3:1: error: '5' is in no named column"),
        ("3:0", "4:0", "", "csv:3:1: error: in the pattern's `write 9 64 4:0`: x is '4'"),
        ("write 9", "send 9", "", "csv:3:1: error: in the pattern's `send 9 64 3:0`"),
        ("pattern", "program", "", "csv:2:1: error: "),
        ("", "", "network.latncy", "did you mean 'network.latency'?"),
        ("", "", "x.cores", "'x.cores' cannot be fitted"),
        ("", "", "offchip_memory.latency", "too few rows to fix 'offchip_memory.latency': none"),
        ("", "", "noc1.latency,writer.issue", "too few rows to fix 'writer.issue': those fitted"),
    ],
)
def test_bad_input_is_refused_by_row_or_field(tmp_path, old, new, fit, message):
    file, output = tmp_path / "times.csv", tmp_path / "new.xml"
    file.write_text(SMALL.replace(old, new))
    flags = ["--fit", fit or "network.latency", "-o", output]
    assert message in run("tileloom", "calibrate", file, *HARDWARE, *flags, status=1).stderr
    assert not output.exists()


def test_no_file_is_overwritten(tmp_path):
    file = tmp_path / "times.csv"
    file.write_text(SMALL)
    flags = ["--fit=network.latency", "-o", file]
    assert "exists" in run("tileloom", "calibrate", file, *HARDWARE, *flags, status=1).stderr
    assert file.read_text() == SMALL


def test_holding_everything_out_is_blamed_on_the_flag(tmp_path):
    file = tmp_path / "times.csv"
    file.write_text(SMALL)
    flags = ["--fit=network.latency", "--hold-out=1"]
    assert "--hold-out 1" in run("tileloom", "calibrate", file, *HARDWARE, *flags, status=2).stderr
