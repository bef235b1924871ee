"""Files as people save them give what clean ones do."""

import shutil

import numpy as np
import pytest
from product import CORPUS, answer, corpus_case, run

CLEAN = """<hardware version="1" name="chip" extends="mesh-4x4" clock="1.5 GHz" launch="2 us">
  <dimension name="x" cores="2"/>
  <local_memory size="1572864"/>
  <offchip_memory bank_bandwidth="24 GB/s"/>
  <mover name="reader" network="noc1"/>
  <matrix_unit safe_wide_fidelity="hifi2"/>
  <vector_unit><function name="exp" time="3"/></vector_unit>
  <format name="fp16" stored_as="fp32"/>
</hardware>
"""


def loaded(path):
    """The hardware in `df`, where every spelling is gone."""
    empty = path.with_name("empty.mlir")
    empty.write_text("module {}")
    return run("tileloom-opt", empty, f"--df-load-hardware=hw={path}").stdout


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "chip.xml"
    path.write_text(CLEAN)
    return loaded(path)


@pytest.mark.parametrize(
    "changes",
    [
        {"1572864": "1.5 MiB", "1.5 GHz": "1500MHz", "2 us": "2000 ns"},
        {"1572864": "1536 kib", "GHz": "ghz", "2 us": "2 US", "GB/s": "gb/S"},
        {"1.5 GHz": "1.5\N{NO-BREAK SPACE}GHz", "2 us": "2 \N{GREEK SMALL LETTER MU}s"},
        {"mesh": "Mesh", '"x"': '"X"', "reader": "Reader", "noc": "NOC", "hifi": "HiFi"},
        {"exp": "EXP", "fp16": "Float16", "fp32": "f32"},
        {'name="x" cores="2"': "cores='2'\n\tname='x'", "  <mover": "<!-- a note --><mover"},
    ],
)
def test_spellings_of_one_description(changes, clean, tmp_path):
    text = CLEAN
    for old, new in changes.items():
        text = text.replace(old, new)
    (tmp_path / "chip.xml").write_text(text)
    assert loaded(tmp_path / "chip.xml") == clean


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16", "UTF-16BE"])
def test_any_encoding_that_is_declared(encoding, clean, tmp_path):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n' + CLEAN.replace("2 us", "2 µs")
    (tmp_path / "chip.xml").write_text(text, encoding=encoding, newline="\r\n")
    assert loaded(tmp_path / "chip.xml") == clean


def test_any_case_on_the_command_line():
    given = answer("hw", "show", "TPU-V5E-2X2", "--set", "Local_Memory.Size=32mib")
    assert given == answer("hw", "show", "tpu-v5e-2x2", "--set", "local_memory.size=32MiB")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("offchip_memory.bank_size=16 Gb", "may mean bits"),
        ("network.link_bandwidth=400 Gb/s", "may mean bits"),
        ("local_memory.size=1,500 KiB", "decimal point"),
    ],
)
def test_what_is_ambiguous_names_its_cause(setting, cause):
    assert cause in run("tileloom", "hw", "show", "mesh-4x4", "--set", setting, status=1).stderr


def test_paths_with_spaces_and_accents(tmp_path):
    folder = tmp_path / "mes données"
    folder.mkdir()
    program = shutil.copy(CORPUS / "vector_add.ttir", folder / "noyau é.ttir")
    launch = shutil.copy(CORPUS / "vector_add.small.json", folder / "départ 1.json")
    chip = folder / "puce à moi.xml"
    chip.write_text('<hardware version="1" extends="mesh-4x4"/>')
    words = program, "--launch", launch, "--hw", chip, "--check", "--outputs", folder / "résultats"
    plain = answer("run", *corpus_case("vector_add"), "--hw=mesh-4x4")
    assert answer("run", *words)["sim_us"] == plain["sim_us"]
    assert (folder / "résultats/out.npy").exists()


@pytest.mark.parametrize(
    ("order", "dtype", "version"), [("F", "<f2", 1), ("C", ">f2", 2), ("F", ">f4", 3)]
)
def test_arrays_in_any_order_and_version(order, dtype, version, tmp_path):
    values = (np.arange(64 * 128) % 251).reshape(64, 128)
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, values.astype(dtype, order=order), (version, 0))
    program = tmp_path / "negate.mlir"
    program.write_text("""
        func.func @main(%x: tensor<64x128xf16> loc("x")) -> tensor<64x128xf16> {
          %y = stablehlo.negate %x : tensor<64x128xf16>
          return %y : tensor<64x128xf16>
        }""")
    run("tileloom", "run", program, "--hw=mesh-4x4", "--inputs", tmp_path, "--outputs", tmp_path)
    assert np.array_equal(np.load(tmp_path / "result0.npy"), -values)
