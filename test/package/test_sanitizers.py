"""The library under ThreadSanitizer and LeakSanitizer."""

import pytest
from manual import shell
from product import CORPUS, ROOT, TOOLS

EXAMPLES = ROOT / "docs/examples"
MATMUL = f"'{CORPUS}/matmul_2d.ttir' 'launch={CORPUS}/matmul_2d.small.json'"
PROGRAMS = [
    f"mesh-4x4 {MATMUL} threads=2",
    f"tpu-v5e-2x2 {MATMUL}",
    f"mesh-4x4 '{ROOT}/test/package/small_graph.mlir'",
    f"mesh-4x4 '{EXAMPLES}/softmax_tiles.mlir' strategy=scalar",
]


@pytest.fixture(scope="module")
def watched():
    """The tests' programs, built with ThreadSanitizer."""
    build = TOOLS.parent.resolve() / "threads"
    linking = " ".join(f"-DCMAKE_{k}_LINKER_FLAGS=-fsanitize=thread" for k in ("EXE", "SHARED"))
    shell(
        f"""cmake -B '{build}' -G Ninja -DCMAKE_C_FLAGS='-fsanitize=thread -gline-tables-only' \\
          -DCMAKE_BUILD_TYPE=None {linking}
        ninja -C '{build}' compile_many api_test""",
        ROOT,
    )
    return build / "test"


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_eight_threads_compile_without_a_race(watched, program):
    assert "ThreadSanitizer" not in shell(f"./compile_many 8 2 {program}", watched)


def test_the_runtime_has_no_race(watched):
    assert "ThreadSanitizer" not in shell("./api_test", watched)


def with_leak_check(command):
    library = shell("cc -print-file-name=liblsan.so", ROOT).strip()
    unwatched = "env -u LD_PRELOAD cc"
    return shell(f"LD_PRELOAD={library} {command}", TOOLS.parent / "test", CC=unwatched)


@pytest.mark.parametrize("program", PROGRAMS, ids=range(len(PROGRAMS)))
def test_no_kind_of_compile_leaks(program):
    assert "LeakSanitizer" not in with_leak_check(f"./compile_many 1 2 {program}")


def test_the_runtime_does_not_leak():
    assert "LeakSanitizer" not in with_leak_check("./api_test")


def test_a_thousand_compiles_keep_nothing():
    """This also sees memory that stays within reach, which LeakSanitizer does not."""
    command = f"./compile_many 1 1000 mesh-4x4 {MATMUL} threads=1"
    # The allocator counts what its threads' caches hold as in use.
    printed = shell(command, TOOLS.parent / "test", GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
    halfway, at_end = map(int, printed.split())
    assert at_end - halfway < 500 * 16, "the smallest block would take 32 bytes a compile"
