"""`tileloom hw import`."""

import pytest
from product import ROOT, answer, corpus_case, run

SOC = (ROOT / "docs/examples/soc.yaml").read_text()


@pytest.fixture
def convert(tmp_path):
    def convert(text, *flags, status=0, encoding="utf-8"):
        (tmp_path / "soc.yaml").write_text(text, encoding=encoding)
        words = "hw", "import", tmp_path / "soc.yaml", "-o", tmp_path / "chip.xml", *flags
        done = run("tileloom", *words, status=status)
        assert (tmp_path / "chip.xml").exists() == (status == 0)
        return done.stderr if status else answer("hw", "show", tmp_path / "chip.xml", "--fields")

    return convert


def test_places_and_sizes_carry_over_and_the_chip_runs(convert, tmp_path):
    chip = convert(SOC)
    assert (chip["grid"], chip["local_bytes"], chip["bank_bytes"]) == ([4, 4], 2**20, 2**30)
    places = [chip["fields"][path] for path in ("x.at", "y.at", "offchip_memory.at")]
    assert places == ["1-2 4-5", "0-1 3-4", "0,1 0,0 3,3 3,4"]
    run("tileloom", "run", *corpus_case("matmul_2d"), "--hw", tmp_path / "chip.xml", "--check")


def test_a_whole_channel_has_the_bandwidth_of_its_views(convert):
    whole = convert(SOC[: SOC.index("dram_views")])
    assert (whole["banks"], whole["bank_bytes"]) == (2, 2**31)
    assert whole["offchip_gb_per_s"] == pytest.approx(convert(SOC)["offchip_gb_per_s"])


def test_a_single_harvested_worker_is_disabled(convert):
    chip = convert(SOC.replace("[1-2, 2-2, 4-2, 5-2]", "[4-2]"))
    assert (chip["fields"]["disabled"], chip["cores"]) == ("4,2", 16)


def test_another_architecture_takes_its_rates_from_extends(convert):
    other = SOC.replace("WORMHOLE_B0", "NOVEL")
    assert "--extends" in convert(other, status=1)
    assert convert(other, "--extends=blackhole-p150")["clock_ghz"] == 1.35


def test_it_may_be_saved_by_any_editor(convert):
    assert convert(SOC.replace("\n", "\r\n"), encoding="utf-16") == convert(SOC)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (SOC, "", "the file is empty"),
        (SOC, "<hardware/>", "1:1: error: 'grid' is missing"),
        ("y_size: 5}", "y_size: 5", "this is not YAML"),
        ("y_size: 5", "y_size: 0", "3:27: error: y_size must be a whole number from 1"),
        ("5-4]", "6-4]", "10:19: error: 6-4 is outside the grid"),
        ("5-4]", "[5, 4]]", "10:19: error: a position is X-Y"),
        ("[3-3, 3-4]", "&circle [*circle]", "a position is X-Y"),
        ("channel: 1", "channel: 2", "21:15: error: channel must be a whole number from 0 to 1"),
        ("worker_l1_size: 1048576", "worker_l1_size: 4096", "this chip cannot be described"),
    ],
)
def test_a_wrong_descriptor_gets_a_located_error(convert, old, new, message):
    assert message in convert(SOC.replace(old, new), status=1)
