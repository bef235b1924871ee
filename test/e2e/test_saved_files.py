"""Files as people save them give what clean ones do."""

import shutil

import numpy as np
import pytest
from manual import shell
from product import CORPUS, ROOT, TOOLS, answer, corpus_case, run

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


def negate(folder, dtype, status=0):
    """Runs on the folder's x.npy."""
    tensor, program = f"tensor<64x128x{dtype}>", folder / "negate.mlir"
    program.write_text(f"""
        func.func @main(%x: {tensor} loc("x")) -> {tensor} {{
          %y = stablehlo.negate %x : {tensor}
          return %y : {tensor}
        }}""")
    words = program, "--hw=mesh-4x4", "--inputs", folder, "--outputs", folder
    return run("tileloom", "run", *words, status=status).stderr


@pytest.mark.parametrize(
    ("order", "dtype", "version"), [("F", "<f2", 1), ("C", ">f2", 2), ("F", ">f4", 3)]
)
def test_arrays_in_any_order_and_version(order, dtype, version, tmp_path):
    values = (np.arange(64 * 128) % 251).reshape(64, 128)
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, values.astype(dtype, order=order), (version, 0))
    negate(tmp_path, "f16")
    assert np.array_equal(np.load(tmp_path / "result0.npy"), -values)


def test_an_unsigned_value_is_not_wrapped(tmp_path):
    np.save(tmp_path / "x.npy", np.full((64, 128), 2**64 - 1, np.uint64))
    assert "18446744073709551615 does not fit" in negate(tmp_path, "i32", status=1)


@pytest.mark.parametrize(
    ("added", "cause"),
    [({"scale": 2}, "may hold only"), ({"shape": (2**32, 2**32)}, "2^40 elements")],
)
def test_array_headers_that_mislead(added, cause, tmp_path):
    header = {"descr": "<f2", "fortran_order": False, "shape": (64, 128)} | added
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.write(bytes(2 * 64 * 128))
    assert cause in negate(tmp_path, "f16", status=1)


def test_the_pass_driver_reads_its_own_bytecode(tmp_path):
    program, saved = ROOT / "docs/examples/matmul_tiles.mlir", tmp_path / "raised.mlirbc"
    passes = "--df-load-hardware=hw=mesh-4x4", "--df-raise"
    run("tileloom-opt", program, *passes, "--emit-bytecode", "-o", saved)
    assert run("tileloom-opt", saved).stdout == run("tileloom-opt", program, *passes).stdout


MEASUREMENTS = """group,pattern,time
small,on 0:0 reader | read 16 2048 pages:own,1.5 us
large,on 0:0 reader | read 256 2048 pages:own,17000 cycles
large,on 0:0 reader | read 128 2048 pages:own,8.5 us
"""


@pytest.mark.parametrize(
    "changes",
    [
        {"cycles\nlarge": "Cycles\nLarge", " us": " US", "group": "Group"},
        {",": ";", ".": ",", "\n": "\r\n;;\r\n", "group": "\ufeffOur chip;;\r\ngroup"},
    ],
)
def test_spellings_of_one_table(changes, tmp_path):
    def errors(text):
        (tmp_path / "times.csv").write_text(text)
        return run("tileloom", "calibrate", tmp_path / "times.csv", "--hw=mesh-4x4").stdout

    text = MEASUREMENTS
    for old, new in changes.items():
        text = text.replace(old, new)
    assert errors(text) == errors(MEASUREMENTS)


def test_a_misspelt_key_in_a_manifest(tmp_path):
    run("tileloom", "compile", *corpus_case("vector_add"), "--hw=mesh-4x4", "-o", tmp_path)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"written"', '"writen"'))
    assert "`writen` is unknown" in run("tileloom", "run", tmp_path, status=1).stderr


def test_a_launch_from_a_pipe_is_not_kept_empty(tmp_path):
    program, _, launch = corpus_case("vector_add")
    words = f"'{program}' --hw=mesh-4x4 --launch <(cat '{launch}')"
    shell(f"'{TOOLS}/tileloom' plan {words}", tmp_path)
    assert "not a pipe" in shell(f"'{TOOLS}/tileloom' compile {words} -o out", tmp_path, status=1)
