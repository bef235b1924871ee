"""An installed copy, as a toolchain uses it."""

import re
import sys

import pytest
from manual import install, shell
from product import CORPUS, ROOT, TOOLS, run

BUILD = TOOLS.parent.resolve()
EXAMPLES = ROOT / "docs/examples"
TWO_FUNCTIONS = """
!t = memref<64x64xf32>
func.func @copy(%a: !t, %b: !t) {
  call @shared(%a, %b) : (!t, !t) -> ()
  return
}
func.func private @shared(%a: !t, %b: !t) {
  linalg.copy ins(%a : !t) outs(%b : !t)
  return
}
func.func @other(%a: !t, %x: tensor<4xf32>) -> tensor<4xf32> {
  %unused = arith.constant 7 : i32
  call @shared(%a, %a) : (!t, !t) -> ()
  %y = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


def test_only_the_api_is_exported(prefix):
    listed = shell("nm -D --defined-only -j lib/libtileloom.so", prefix).split()
    headers = "".join(path.read_text() for path in (prefix / "include/tileloom").iterdir())
    entries = {"mlirGetDialectHandle__df__", "mlirGetDialectPluginInfo", "mlirGetPassPluginInfo"}
    assert set(listed) == set(re.findall(r"\b(tl_\w+)\(", headers)) | entries


def test_the_examples_build_with_cmake(prefix, tmp_path):
    examples = prefix / "share/tileloom/docs/examples/embedding"
    shell(
        f"cmake -GNinja -DCMAKE_PREFIX_PATH={prefix} {examples} && ninja",
        tmp_path,
        CXX="clang++-22",
    )
    assert "c[0][3] = 192" in shell("./compile_and_run", tmp_path)
    printed = shell("./own_context", tmp_path)
    assert "func.func @on_the_host" in printed and "df.plan = " in printed
    assert "func.func @square" not in printed


def test_pkg_config_is_enough_without_mlir(prefix, tmp_path):
    source = EXAMPLES / "embedding/compile_and_run.c"
    printed = shell(
        f"cc -std=c99 -Wall -Werror '{source}' $(pkg-config --cflags --libs tileloom) && ./a.out",
        tmp_path,
        PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"),
        LD_LIBRARY_PATH=str(prefix / "lib"),
    )
    assert "c[0][3] = 192" in printed


def test_python_finds_the_library(prefix, tmp_path):
    program = "import tileloom; print(tileloom.to_device([1.5, 2], hw='tpu-v5e').numpy())"
    packages = str(prefix / "lib/python3/dist-packages")
    assert "[1.5 2. ]" in shell(f'{sys.executable} -c "{program}"', tmp_path, PYTHONPATH=packages)


def stock_opt(prefix, program, passes, status=0):
    plugin = f"--load-dialect-plugin={prefix}/lib/libtileloom.so"
    command = f"mlir-opt-22 {plugin} '{program}' --pass-pipeline='builtin.module({passes})'"
    return shell(command, prefix, status)


@pytest.mark.parametrize(
    ("program", "strategy"),
    [
        ("matmul_tiles.mlir", "search"),
        ("softmax_tiles.mlir", "scalar"),
        ("graphs/classifier_tosa.mlir", "search"),
    ],
)
def test_the_plugin_emits_what_the_command_does(prefix, tmp_path, program, strategy):
    passes = f"""df-load-hardware{{hw=mesh-4x4}},df-fuse{{strategy={strategy}}},
        df-raise{{strategy={strategy}}},df-plan,df-schedule,df-lower,df-verify,
        df-emit{{output={tmp_path}/plugin}}"""
    stock_opt(prefix, EXAMPLES / program, passes)
    flags = ["--hw=mesh-4x4", f"--strategy={strategy}", "-o", tmp_path / "command"]
    run("tileloom", "compile", EXAMPLES / program, *flags)
    shell("diff -r -x compiled-from plugin command", tmp_path)


def test_the_plugin_reports_through_mlir(prefix):
    printed = stock_opt(prefix, EXAMPLES / "matmul_tiles.mlir", "df-raise{entry=absent}", status=1)
    assert "error: there is no function 'absent'" in printed
    printed = stock_opt(prefix, EXAMPLES / "matmul_tiles.mlir", "df-raise{enrty=a}", status=1)
    assert "did you mean 'entry'?" in printed


@pytest.mark.parametrize("entry", ["copy", "other"])
def test_passes_leave_other_functions(tmp_path, entry):
    def functions(*passes):
        printed = run("tileloom-opt", tmp_path / "two.mlir", *passes).stdout
        return dict(re.findall(r"^  func.func (?:private )?@(\w+)(.*?)^  }", printed, re.M | re.S))

    (tmp_path / "two.mlir").write_text(TWO_FUNCTIONS)
    before = functions()
    del before[entry]
    first = ["--df-load-hardware=hw=mesh-4x4", f"--df-fuse=entry={entry} strategy=scalar"]
    later = [
        f"--df-raise=entry={entry} strategy=scalar",
        "--df-plan",
        "--df-schedule",
        "--df-lower",
    ]
    assert functions(*first, *later) == before and len(before) == 2


def test_an_entry_that_is_called_is_not_replaced(tmp_path):
    (tmp_path / "two.mlir").write_text(TWO_FUNCTIONS)
    done = run("tileloom-opt", tmp_path / "two.mlir", "--df-raise=entry=shared", status=1)
    assert "this calls the entry" in done.stderr


def test_threads_compile_alike(tmp_path):
    program, launch = CORPUS / "matmul_2d.ttir", CORPUS / "matmul_2d.small.json"
    shell(f"'{BUILD}/test/compile_many' 4 2 mesh-4x4 '{program}' 'launch={launch}'", tmp_path)


def test_bytecode_compiles_and_damage_is_an_error(tmp_path):
    shell(f"mlir-opt-22 '{EXAMPLES}/matmul_tiles.mlir' --emit-bytecode -o whole", tmp_path)
    shell(f"'{BUILD}/test/compile_many' 1 2 mesh-4x4 whole", tmp_path)
    assert "c ok" in run("tileloom", "run", tmp_path / "whole", "--hw=mesh-4x4", "--check").stdout
    assert '"c"' in run("tileloom", "args", tmp_path / "whole").stdout
    data = (tmp_path / "whole").read_bytes()
    (tmp_path / "cut").write_bytes(data[: len(data) // 2])
    printed = shell(f"'{BUILD}/test/compile_many' 1 2 mesh-4x4 cut", tmp_path, status=1)
    assert "cannot read the bytecode" in printed
