"""Hardware descriptions as people write them, through `tileloom hw`."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TILELOOM = Path(os.environ.get("TILELOOM_BUILD", ROOT / "build")) / "bin" / "tileloom"
WORMHOLE = (ROOT / "hw-descriptions/wormhole-n150.xml").read_text()
CHILD = '<hardware version="1" extends="mesh-4x4">\n  {}\n</hardware>\n'


def hw(*words):
    return subprocess.run([TILELOOM, "hw", *words], capture_output=True, text=True, timeout=120)


def show(*words):
    done = hw("show", *words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words):
    done = hw("show", *words)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


@pytest.fixture
def chip(tmp_path):
    def write(text, name="chip.xml", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def test_every_shipped_file_is_listed_under_its_name():
    listed = [machine["name"] for machine in json.loads(hw("list", "--json").stdout)["hardware"]]
    assert sorted(listed) == sorted(path.stem for path in (ROOT / "hw-descriptions").glob("*.xml"))


def test_wormhole_has_its_published_peaks():
    machine = show("wormhole-n150")
    assert machine["offchip_gb_per_s"] == pytest.approx(288)
    assert machine["peak_tflops"]["lofi"] == pytest.approx(262, abs=0.5)
    assert "  -B-c-c-c-c-B-c-c-c-c-\n" in hw("show", "wormhole-n150").stdout


@pytest.mark.parametrize(
    ("name", "key", "links", "link_gb_per_s"),
    [
        ("wormhole-n150", "bisection_gb_per_s", 2 * 10, 32),  # two tori, each ten columns wide
        ("tpu-v5p-2x2x2", "chip_bisection_gb_per_s", 4, 90),
        ("tpu-v5p-4x4x4", "chip_bisection_gb_per_s", 2 * 16, 90),  # wraps, so it is cut twice
    ],
)
def test_bisection_counts_the_links_across_the_narrowest_cut(name, key, links, link_gb_per_s):
    assert show(name)[key] == pytest.approx(links * link_gb_per_s)


def test_the_manual_lists_the_fields():
    assert hw("fields").stdout == (ROOT / "docs/hardware-fields.md").read_text()
    elements = json.loads(hw("fields", "--json").stdout)["elements"]
    assert elements["network"]["port_bandwidth"]["default"] == "link_bandwidth"


def test_the_drawing_shows_which_way_links_go():
    one_way = hw("show", "wormhole-n150", "--set", "noc1.links=y+1 x+1").stdout
    assert "  >B>c>c>c>c>B>c>c>c>c>\n   v v v" in one_way
    assert "wrap" not in hw("show", "mesh-4x4").stdout


@pytest.mark.parametrize(
    ("name", "tflops"),
    [("v4", 275), ("v5e", 197), ("v5p", 459), ("v6e", 918), ("7x", 2307), ("v5e-2x2", 4 * 197)],
)
def test_tpus_have_their_published_peaks(name, tflops):
    assert show(f"tpu-{name}")["peak_tflops"]["hifi4"] == pytest.approx(tflops, rel=0.003)


@pytest.mark.parametrize("name", ["wormhole-n150", "tpu-v5e-2x2"])
def test_every_listed_field_can_be_set(name):
    machine = show(name, "--fields")
    settings = [f"--set={path}={value}" for path, value in machine["fields"].items()]
    assert len(settings) > 100
    assert show(name, "--fields", *settings) == machine


def test_an_edited_copy_works(chip):
    text = WORMHOLE.replace('"x" cores="8"', '"x" cores="32"').replace("1464 KiB", "0.5 MiB")
    machine = show(chip(text))
    assert (machine["grid"], machine["local_bytes"]) == ([32, 8], 2**19)


def test_the_manuals_example_works(chip):
    example = re.search(r"```xml\n(.*?)```", (ROOT / "docs/hardware.md").read_text(), re.DOTALL)
    assert show(chip(example[1]))["grid"] == [14, 1]


def test_extends_is_relative_to_the_file(chip):
    chip(CHILD.format('<dimension name="x" cores="5"/>'), "parts/base.xml")
    machine = show(chip('<hardware version="1" extends="base.xml" clock="2 GHz"/>', "parts/b.xml"))
    assert (machine["name"], machine["grid"], machine["clock_ghz"]) == ("b", [5, 4], 2)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_files_from_windows_keep_their_meaning_and_places(chip, encoding, newline):
    def saved(part):
        return chip(CHILD.format(part).replace("\n", newline), encoding=encoding)

    assert show(saved('<dimension name="x" cores=" 5 ">\n</dimension>'))["grid"] == [5, 4]
    assert "chip.xml:2:" in refusal(saved('<dimension name="x" cores="five"/>'))


@pytest.mark.parametrize(
    ("part", "place", "message"),
    [
        ('<local_memory sise="1 MiB"/>', "2:17", "did you mean 'size'?"),
        ('<local_memory size="1 Mb"/>', "2:17", "it must be a size, such as"),
        ('<local_memory\n    size="1,5 MiB"/>', "3:5", "it must be a size, such as"),
        ('<local_memory size="32 KiB"/>', "2:3", "of which 65536 are reserved"),
        ('<local_memory alignment="24"/>', "2:17", "a power of two"),
        ("<local_memory>1 MiB</local_memory>", "2:3", "local_memory"),
        ('<local_memroy size="1 MiB"/>', "2:3", "did you mean 'local_memory'?"),
        ('<function name="rem" time="9"/>', "2:3", "not expected"),
        ('<dimension cores="2"/>', "2:3", "needs a name"),
        ('<dimension name="x" cores="0"/>', "2:23", "from 1 to 256"),
        ('<dimension name="x" cores="2.5"/>', "2:23", "a whole number"),
        ('<dimension name="x" at="3 2"/>', "2:23", "rising positions"),
        ('<dimension name="x"/><dimension name="x"/>', "2:24", "already described on line 2"),
        ('<dimension name="noc0" cores="2"/>', "2:3", "already names a <network>"),
        ('<offchip_memory at="9,9"/>', "2:19", "x ends at 5"),
        ('<offchip_memory at="0"/>', "2:19", "2 coordinates"),
        ('<network name="noc0" links="x+1 y+1"/>', "2:3", "no route from x=1 to x=0"),
        ('<network name="noc0" links="z+1"/>', "2:24", "a dimension (x or y)"),
        ('<network name="noc0" multicast="maybe"/>', "2:24", "true or false"),
        ('<network name="noc2"/>', "2:3", "noc2.links is missing"),
        ('<network name="noc2" remove="true"/>', "2:3", "'noc2' to remove"),
        ('<mover name="reader" network="noc9"/>', "2:3", "unknown network 'noc9'"),
        ('<vector_unit><function name="expp" time="9"/></vector_unit>', "2:16", "mean 'exp'?"),
        ('<format name="i32" stored_as="bf16"/>', "2:3", "i32 cannot be stored as bf16"),
        ('<dimension name="x" cores=4/>', "2:29", "malformed XML"),
    ],
)
def test_a_wrong_part_is_located(chip, part, place, message):
    path = chip(CHILD.format(part))
    error = refusal(path)
    assert error.startswith(f"{path}:{place}: error: ")
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ('{"cores": 4}', "malformed XML"),
        ("<chip/>", '<hardware version="1">'),
        ('<hardware version="2"/>', "reads version 1"),
        ('<hardware version="1"/>', "target is missing"),
        ('<hardware version="1" extends="chip.xml"/>', "in a circle"),
        ('<hardware version="1" extends="wormhole"/>', "did you mean 'wormhole-n150'?"),
        ('<!DOCTYPE hardware [<!ENTITY e "1">]><hardware version="&e;"/>', "DOCTYPE"),
        ('<!DOCTYPE hardware SYSTEM "chip.dtd"><hardware version="1"/>', "DOCTYPE"),
    ],
)
def test_a_wrong_file_is_located(chip, text, message):
    path = chip(text)
    error = refusal(path)
    assert error.startswith(f"{path}:1:")
    assert message in error


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("wormhole-n300", "did you mean 'wormhole-n150'?"),
        ("gpu", "wormhole-n150"),
        ("mesh-4x4 --set x.core=2", "did you mean 'x.cores'?"),
        ("mesh-4x4 --set clock=1000", "from 0.001 to 100 GHz"),
        ("mesh-4x4 --set noc0.link_bandwidth=0", "noc0.link_bandwidth is 0 B/cycle"),
        ("mesh-4x4 --set dimension.cores=200", "at most 32768"),
        ("mesh-4x4 --set matrix_unit.fill=9", "means nothing where single_threaded is false"),
        ("tpu-v4 --set matrix_unit.lofi=9", "means nothing where single_threaded is true"),
        ("tpu-v4 --set core.spans_chips=true", "a chip's own dimensions come first"),
        ("tpu-v5e-2x2 --set x.margin=1", "can have no empty nodes"),
        ("tpu-v5e-2x2 --set ici.links=x+1,x-1", "no route from y=0 to y=1"),
        ("tpu-v5e-2x2 --set ici.links=core+1,core-1", "no network joins the chips"),
        ("tpu-v5e-2x2 --set ici.links=x+1,x-1,core+1", "both within and between chips"),
        ("tpu-v5e-2x2 --set dma.network=ici", "a network within the chip"),
    ],
)
def test_wrong_names_and_settings(words, message):
    assert message in refusal(*words.split())
