"""Input beyond each limit of docs/limits.md is refused, in little memory and time."""

import os
import resource
import subprocess

import pytest
from product import TOOLS, answer, corpus_case

ADD = [*corpus_case("vector_add"), "--hw=blackhole-p150"]


def confine():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))  # a hang, not a measure
    if "ASAN_OPTIONS" not in os.environ:  # ASan reserves terabytes of addresses
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))


def messages(tool, *words, status=1):
    command = [TOOLS / tool, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=confine)
    assert done.returncode == status, done.stderr[:1000]
    return done.stderr


@pytest.mark.parametrize(
    ("words", "most_kib", "cause"),
    [
        (["tileloom", "args"], 256 << 10, "a program may be at most 256 MiB"),
        (["tileloom", "plan", "--hw=mesh-4x4"], 256 << 10, "a program may be at most 256 MiB"),
        (["tileloom-opt"], 256 << 10, "a program may be at most 256 MiB"),
        (["tileloom", "plan", ADD[0], ADD[-1], "--launch"], 8 << 10, "a launch may be at most 8"),
        (["tileloom", "hw", "show"], 1 << 10, "a hardware description may be at most 1"),
        (["tileloom", "hw", "import"], 32, "a SoC descriptor may be at most 32"),
        (["tileloom", "calibrate", "--hw=mesh-4x4"], 8 << 10, "measurements may be at most 8"),
    ],
)
def test_large_and_endless_files(words, most_kib, cause, tmp_path):
    (tmp_path / "large").touch()
    os.truncate(tmp_path / "large", most_kib * 1024 + 1)
    assert cause in messages(*words, tmp_path / "large")
    assert cause in messages(*words, "/dev/zero")


def function(body):
    return f"func.func @f(%x: index) {{\n{body}\nreturn\n}}"


def attribute(text):
    return function(f'"a.b"() {{a = {text}}} : () -> ()')


def aliases(count, doubling):
    return "!t0 = i1\n" + "".join(
        f"!t{i + 1} = tuple<!t{i}, !t{i * doubling}>\n" for i in range(count)
    )


PROGRAMS = {
    "modules": ("module {" * 20_000, "256 deep"),
    "brackets": (attribute("[" * 20_000), "256 deep"),
    "chained aliases": (aliases(20_000, False), "256 deep"),
    "brackets after a comparison": (attribute("tuple<!a.b<=>, " * 20_000), "256 deep"),
    "brackets in a comment": (attribute("[#a.b<//>, " * 20_000), "may hold no brackets"),
    "minuses": ("#m = affine_map<(d) -> (" + "-" * 20_000, "1000 operators"),
    "doubling aliases": (aliases(60, True), "16777216 tokens"),
    "an alias used often": (
        aliases(20, True) + attribute(["!t20"] * 99).replace("'", ""),
        "tokens",
    ),
    "digits": (attribute("9" * 300_000), "1000 characters"),
    "rank": (attribute("tensor<" + "1x" * 300_000 + "f32>"), "1000 characters"),
    "bits": (attribute("dense<1> : tensor<4xi16777215>"), "1024 bits"),
    "results": (function('"a.b"(%y#2000000000) : (i32) -> ()'), "65536 results"),
    "results, apart": (function('"a.b"(%y #2000000000) : (i32) -> ()'), "65536 results"),
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("command", [["tileloom", "args"], ["tileloom-opt"]], ids=["cli", "opt"])
def test_programs_that_would_overwhelm_the_parser(command, name, tmp_path):
    text, cause = PROGRAMS[name]
    (tmp_path / "p.mlir").write_text(text)
    assert cause in messages(*command, tmp_path / "p.mlir")


def test_the_deepest_program_is_read(tmp_path):
    (tmp_path / "p.mlir").write_text("module {" * 256 + "}" * 256)
    assert not messages("tileloom-opt", tmp_path / "p.mlir", status=0)


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("[" * 100_000, ["plan", ADD[0], ADD[-1], "--launch"], "maximum parsing depth"),
        ("<hardware>" * 100_000, ["hw", "show"], "depth"),
        ("<hardware>" + "<a/>" * 2000, ["hw", "show"], "too many elements"),
    ],
    ids=["launch", "hardware", "elements"],
)
def test_deep_and_long_documents(text, words, cause, tmp_path):
    (tmp_path / "deep").write_text(text)
    assert cause in messages("tileloom", *words, tmp_path / "deep")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set=x.cores=257"], "256"),
        (["--set=x.cores=4294967300"], "256"),
        (["--hw=mesh-4x4", "--set=x.cores=200", "--set=y.cores=200"], "at most 32768"),
        ([f"--set=local_memory.size={2**64 + 2**20}"], "local_memory.size"),
        ([f"--grid={2**31}"], "from 1 to 2^31 - 1"),
        ([f"--grid={2**64 + 3}"], "from 1 to 2^31 - 1"),
        ([f"--grid={2**22},{2**21},{2**21}"], "2^40 programs"),
        ([f"--arg=x=fp32:{2**40 + 1}"], "2^40 elements"),
        ([f"--arg=x=fp32:{2**63 - 1}"], "2^40 elements"),
        ([f"--arg=x=fp32:{2**32}x{2**32}"], "2^40 elements"),
        ([f"--arg=x=fp32:{2**64 + 3000}"], "whole numbers"),
        ([f"--arg=x=fp32:{'1x' * 8}3000"], "at most 8"),
        ([f"--arg=n={2**32 + 3000}"], "does not fit 'n'"),
        ([f"--arg=n={2**64 + 3000}"], "'n' is a scalar of type i32"),
        # The program's own 32-bit offsets overflow.
        ([f"--grid={2**21 + 1}"], "reaches element -"),
        ([f"--pin=block=x:{2**32 + 32}"], "in the plan"),
    ],
)
def test_sizes_are_never_wrapped(flags, cause):
    words = ADD[:-1] if "--hw=mesh-4x4" in flags else ADD
    assert cause in messages("tileloom", "plan", *words, *flags)


def test_a_scalar_that_only_fits_unsigned_is_pointed_out():
    assert "is -2147483648" in messages("tileloom", "plan", *ADD, f"--arg=n={2**31}", status=0)


def negation(folder, shape):
    tensor = f"tensor<{shape}xbf16>"
    (folder / "p.mlir").write_text(f"""func.func @main(%x: {tensor}) -> {tensor} {{
      %y = stablehlo.negate %x : {tensor}
      return %y : {tensor} }}""")
    return folder / "p.mlir"


@pytest.mark.parametrize(
    ("shape", "cause"),
    [(f"2x{2**31 + 32}", "at most 1073741823"), (2**40, "too large for"), (2**63 - 1, "2^40")],
)
def test_tensors_too_large_for_a_chip(shape, cause, tmp_path):
    assert cause in messages("tileloom", "plan", negation(tmp_path, shape), ADD[-1])


def test_every_element_beyond_32_bits_is_moved(tmp_path):
    elements = 2**32 + 2**20
    words = negation(tmp_path, elements), "--hw=tpu-v5p", "--timing-only"
    assert answer("run", *words)["dram_bytes"] == 2 * 2 * elements
