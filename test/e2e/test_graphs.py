"""Functions of whole tensors: StableHLO, TOSA and linalg."""

import json

import numpy as np
import pytest
from product import ROOT, answer, run

GRAPHS = ROOT / "test/graphs"
CORPUS = ROOT / "test/corpus/stablehlo"
EXAMPLES = sorted((ROOT / "docs/examples/graphs").glob("*.mlir"))
MODELS = sorted(path.stem for path in GRAPHS.glob("*.json"))
WORMHOLE = ["--hw", "wormhole-n150"]


def model(name):
    return [GRAPHS / f"{name}.mlir", "--launch", GRAPHS / f"{name}.json"]


def function(folder, parameters, results, body):
    path = folder / "f.mlir"
    path.write_text(f"func.func @main({parameters}) -> ({results}) {{\n{body}\n}}\n")
    return path


def layers(folder, count, rows=64, width=64):
    x, w = f"tensor<{rows}x{width}xf32>", f"tensor<{width}x{width}xf32>"
    body = "".join(
        f"%p{i} = stablehlo.dot %x{i}, %w{i} : ({x}, {w}) -> {x}\n"
        f"%x{i + 1} = stablehlo.tanh %p{i} : {x}\n"
        for i in range(count)
    )
    weights = "".join(f", %w{i}: {w}" for i in range(count))
    return function(folder, f"%x0: {x}{weights}", x, f"{body}return %x{count} : {x}")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_matches_the_interpreter(name):
    hardware = ["wormhole-n150", "tpu-v5e", "blackhole-p150"][MODELS.index(name) % 3]
    checks = answer("run", *model(name), "--hw", hardware, "--check")["check"]
    assert checks and all(check["matches"] for check in checks)


@pytest.mark.parametrize("hardware", ["wormhole-n150", "tpu-v5e"])
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_matches_the_reference(example, hardware):
    assert answer("run", example, "--hw", hardware, "--check")["check"][0]["matches"]


@pytest.mark.parametrize("name", ["conv_bn_relu", "mlp_gelu_exact", "attention_block"])
def test_the_generic_form_gets_the_same_plan(name):
    pretty, generic = (
        answer("plan", CORPUS / f"{name}.small{form}.mlir", *WORMHOLE) for form in ("", ".generic")
    )
    assert pretty["plans"][0]["plan"] == generic["plans"][0]["plan"]


def test_fusion_beats_a_kernel_for_each_operation():
    command = ["run", CORPUS / "mlp_gelu.small.mlir", *WORMHOLE, "--check"]
    fused, unfused = answer(*command), answer(*command, "--no-fuse")
    assert max(kernel["operations"] for kernel in unfused["kernels"]) == 1
    assert len(fused["kernels"]) < len(unfused["kernels"])
    assert fused["bound_us"] == pytest.approx(unfused["bound_us"])
    assert fused["bound_us"] < fused["sim_us"] < unfused["sim_us"]


@pytest.mark.parametrize("hardware", ["wormhole-n150", "blackhole-p150", "tpu-v5e"])
def test_a_convolution_takes_in_its_batch_norm(hardware):
    assert len(answer("plan", CORPUS / "conv_bn_relu.large.mlir", "--hw", hardware)["kernels"]) == 1


def test_scores_stay_on_the_chip():
    memory = answer("plan", CORPUS / "attention_block.large.mlir", *WORMHOLE)["memory"]
    assert memory["intermediate_bytes"] < 4 * 32 * 1024 * 1024 * 2


def test_a_windowed_softmax_goes_online():
    result = answer("run", *model("windowed_attention"), "--hw", "blackhole-p150", "--check")
    assert "lane:" in result["plan"] and len(result["kernels"]) == 1


def test_repeated_layers_share_kernels_and_buffers(tmp_path):
    flags = [*WORMHOLE, "--no-fuse", "--no-schedule"]
    few, many = (answer("plan", layers(tmp_path, n), *flags) for n in (2, 12))
    assert [kernel["launches"] for kernel in many["kernels"]] == [12, 12]
    assert many["memory"]["intermediate_bytes"] == few["memory"]["intermediate_bytes"]


def test_a_donated_cache_is_updated_in_place(tmp_path):
    run("tileloom", "compile", *model("cached_decode"), *WORMHOLE, "-o", tmp_path)
    storages = {
        s["name"]: s for s in json.loads((tmp_path / "manifest.json").read_text())["storages"]
    }
    assert storages["arg0"]["written"] and "result0" not in storages


def test_constants_are_in_the_compiled_folder(tmp_path):
    run("tileloom", "compile", EXAMPLES[0], *WORMHOLE, "-o", tmp_path)
    storages = json.loads((tmp_path / "manifest.json").read_text())["storages"]
    file = next(storage["file"] for storage in storages if storage["name"] == "constant_0")
    assert np.load(tmp_path / file).ravel().tolist() == [0.5, -1, 2, 0.25]


def test_a_plan_can_be_given_back_or_pinned(tmp_path):
    command = ["plan", layers(tmp_path, 2), *WORMHOLE, "--no-fuse"]
    pinned = answer(*command, "--pin", "dot1: cores=none")
    assert "cores=none" in pinned["kernels"][0]["plan"]
    assert answer(*command, "--plan", pinned["plans"][0]["plan"])["plans"] == pinned["plans"]
    assert "use dot1 or tanh2" in run("tileloom", *command, "--pin", "cores=none", status=1).stderr


def test_the_passes_run_one_at_a_time(tmp_path):
    source = layers(tmp_path, 2)
    passes = ["load-hardware=hw=wormhole-n150", "fuse=no-fuse", "plan", "lower", "verify"]
    step = source
    for number, name in enumerate(passes):
        run("tileloom-opt", step, f"--df-{name}", "-o", step := tmp_path / f"{number}.mlir")
    run("tileloom-opt", step, f"--df-emit=output={tmp_path / 'a'}")
    run("tileloom", "compile", source, *WORMHOLE, "--no-fuse", "-o", tmp_path / "b")
    assert (tmp_path / "a/manifest.json").read_text() == (tmp_path / "b/manifest.json").read_text()


def test_a_function_that_is_too_large_gets_the_memory_report(tmp_path):
    error = run("tileloom", "plan", layers(tmp_path, 4, width=32768), *WORMHOLE, status=1).stderr
    assert "too large for wormhole-n150" in error and "4.00 GiB  arg1, fp32 [32768, 32768]" in error


def product(folder, side):
    t = f"tensor<{side}x{side}xbf16>"
    body = f"%c = stablehlo.dot %a, %b : ({t}, {t}) -> {t}\nreturn %c : {t}"
    return function(folder, f"%a: {t}, %b: {t}", t, body)


def test_a_slice_holds_a_function_that_its_chip_cannot(tmp_path):
    command = ["plan", product(tmp_path, 65536), "--hw"]
    assert "it needs at least 2 chips" in run("tileloom", *command, "tpu-v5e", status=1).stderr
    plan = "block=i:2048,j:2048,k:512 cores=x:i:4,y:j:4"
    live = answer(*command, "tpu-v5e-4x4", "--plan", plan)["memory"]["live"]
    # Beside its shard of a factor, a chip gathers four.
    assert [tensor["bytes"] >> 30 for tensor in live] == [40, 40, 8]


def test_the_memory_report_counts_the_padding_of_near_banks(tmp_path):
    t = "tensor<288x1056xbf16>"
    body = f"%y = stablehlo.abs %x : {t}\nreturn %y : {t}"
    command = [function(tmp_path, f"%x: {t}", t, body), *WORMHOLE]
    plan = "block=i:32,j:32 cores=x:i:8,y:j:8 banks=arg0:near"
    live = answer("plan", *command, "--plan", plan)["memory"]["live"]
    # 64 shards of 2 x 5 tiles, each spread over three banks; and 9 x 33 tiles over twelve.
    assert [tensor["bytes"] // 2048 for tensor in live] == [64 * 12, 300]


@pytest.mark.parametrize(("fp8", "hardware"), [("E4M3FN", "wormhole-n150"), ("E5M2", "tpu-v5e")])
def test_a_cast_to_fp8_rounds(tmp_path, fp8, hardware):
    wide, narrow = "tensor<32x64xbf16>", f"tensor<32x64xf8{fp8}>"
    body = f"""%q = stablehlo.convert %x : ({wide}) -> {narrow}
        %y = stablehlo.convert %q : ({narrow}) -> {wide}
        return %y : {wide}"""
    path = function(tmp_path, f"%x: {wide}", wide, body)
    checks = answer("run", path, "--hw", hardware, "--check", "--tolerance", 1e-6)["check"]
    assert checks[0]["matches"]


def test_a_batch_norm(tmp_path):
    x, v = "tensor<2x8x4x32xf32>", "tensor<8xf32>"
    body = f"""%var = stablehlo.abs %d : {v}
        %y = "stablehlo.batch_norm_inference"(%x, %a, %b, %c, %var)
            <{{epsilon = 0.5 : f32, feature_index = 1 : i64}}> : ({x}, {v}, {v}, {v}, {v}) -> {x}
        return %y : {x}"""
    path = function(tmp_path, f"%x: {x}, %a: {v}, %b: {v}, %c: {v}, %d: {v}", x, body)
    random = np.random.default_rng(0)
    inputs = [random.normal(size=shape).astype("f4") for shape in [(2, 8, 4, 32), 8, 8, 8, 8]]
    for number, array in enumerate(inputs):
        np.save(tmp_path / f"arg{number}.npy", array)
    answer("run", path, *WORMHOLE, "--check", "--inputs", tmp_path, "--outputs", tmp_path / "out")
    scale, offset, mean, variance = (array[:, None, None] for array in inputs[1:])
    expected = (inputs[0] - mean) / np.sqrt(abs(variance) + 0.5) * scale + offset
    np.testing.assert_allclose(np.load(tmp_path / "out/result0.npy"), expected, atol=0.03)


T = "tensor<4x4xf32>"


def test_wishes_for_shardings_are_passed_over(tmp_path):
    body = f"""%a = sdy.sharding_constraint %x <@mesh, [{{"x"}}, {{}}]> : {T}
        %b = stablehlo.custom_call @Sharding(%a) {{mhlo.sharding = "{{replicated}}"}} : ({T}) -> {T}
        %y = stablehlo.abs %b : {T}
        return %y : {T}"""
    cut = '{sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}'
    path = function(tmp_path, f"%x: {T} {cut}", T, body)
    path.write_text(f'sdy.mesh @mesh = <["x"=4]>\n{path.read_text()}')
    assert answer("run", path, *WORMHOLE, "--check")["check"][0]["matches"]


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (f"stablehlo.cholesky %x, lower = true : {T}", "stablehlo.cholesky is not supported"),
        (f'"stablehlo.fft"(%x) : ({T}) -> {T}', "stablehlo.fft is not supported"),
        (f"stablehlo.custom_call @mine(%x) : ({T}) -> {T}", "custom_call @mine is not supported"),
        (f"stablehlo.transpose %x, dims = [0, 2] : ({T}) -> {T}", "do not fit together"),
        (f"stablehlo.slice %x [1:5, 0:4] : ({T}) -> {T}", "do not fit together"),
        (f"stablehlo.slice %x [1 5] : ({T}) -> {T}", "expected ':'"),
        (f"stablehlo.reshape %x : ({T}) -> tensor<?xf32>", "has a dynamic dimension"),
        (f"stablehlo.convert %x : ({T}) -> tensor<4x4xcomplex<f32>>", "is not supported"),
        (f"stablehlo.bitcast_convert %x : ({T}) -> tensor<4x4x2xbf16>", "of one width"),
        (f"call @main(%x) : ({T}) -> {T}", "may not be recursive"),
    ],
)
def test_bad_input_is_named_at_its_line(tmp_path, operation, message):
    body = f"%y = {operation}\n%z = stablehlo.abs %x : {T}\nreturn %z : {T}"
    error = run("tileloom", "plan", function(tmp_path, f"%x: {T}", T, body), *WORMHOLE, status=1)
    assert "f.mlir:2:" in error.stderr and message in error.stderr


def test_a_dynamic_parameter_is_named(tmp_path):
    open_ended = "tensor<?x4xf32>"
    body = f"%y = stablehlo.abs %x : {open_ended}\nreturn %y : {open_ended}"
    path = function(tmp_path, f"%x: {open_ended}", open_ended, body)
    error = run("tileloom", "plan", path, *WORMHOLE, status=1).stderr
    assert "f.mlir:1:" in error and "parameter 0 has a dynamic dimension" in error


def test_short_lines_are_laid_end_to_end():
    result = answer("run", *model("short_lines"), "--hw", "tpu-v5e", "--check")
    assert all(check["matches"] for check in result["check"])
    assert "j:256" in result["kernels"][0]["plan"]
    large = answer("plan", CORPUS / "conv_bn_relu.large.mlir", "--hw", "tpu-v5e")
    assert large["plans"][0]["model_us"] < 10 * large["bound_us"]


def test_a_product_keeps_apart_what_its_reader_does(tmp_path):
    x, b, mix = "tensor<16x256x8x64xbf16>", "tensor<16x256x128xbf16>", "tensor<8x16x16xbf16>"
    states, turned = "tensor<16x8x64x128xbf16>", "tensor<16x8x128x64xbf16>"
    mixed, result = "tensor<8x16x128x64xbf16>", "tensor<8x16xbf16>"
    body = f"""%s = stablehlo.dot_general %x, %b, batching_dims = [0] x [0],
            contracting_dims = [1] x [1] : ({x}, {b}) -> {states}
        %t = stablehlo.transpose %s, dims = [0, 1, 3, 2] : ({states}) -> {turned}
        %m = stablehlo.dot_general %mix, %t, batching_dims = [0] x [1],
            contracting_dims = [2] x [0] : ({mix}, {turned}) -> {mixed}
        %zero = stablehlo.constant dense<0.0> : tensor<bf16>
        %y = stablehlo.reduce(%m init: %zero) applies stablehlo.add across dimensions = [2, 3]
            : ({mixed}, tensor<bf16>) -> {result}
        return %y : {result}"""
    path = function(tmp_path, f"%x: {x}, %b: {b}, %mix: {mix}", result, body)
    first, second, _ = answer("plan", path, "--hw", "tpu-v5e", "--no-fuse")["kernels"]
    assert second["model_us"] < 3 * first["model_us"]


def test_the_model_prices_a_store_that_changes_line_at_every_element(tmp_path):
    x, columns = "tensor<64x128xi32>", "tensor<64x1xi32>"
    body = f"""%c = stablehlo.slice %x [0:64, 0:1] : ({x}) -> {columns}
        %at = stablehlo.constant dense<3> : tensor<i32>
        %y = stablehlo.dynamic_update_slice %cache, %c, %at, %at
            : ({x}, {columns}, tensor<i32>, tensor<i32>) -> {x}
        return %y : {x}"""
    path = function(tmp_path, f"%x: {x}, %cache: {x} {{tf.aliasing_output = 0 : i32}}", x, body)
    result = answer("run", path, "--hw", "tpu-v5e", "--check")
    assert result["model_us"] == pytest.approx(result["sim_us"], rel=0.3)


def test_an_unknown_kernel_is_named(tmp_path):
    words = ["plan", layers(tmp_path, 1), *WORMHOLE, "--pin", "mystery: cores=none"]
    assert "no kernel 'mystery'" in run("tileloom", *words, "--no-fuse", status=1).stderr
    assert "is one kernel, so leave out 'mystery:'" in run("tileloom", *words, status=1).stderr


def test_an_only_kernel_can_be_named_by_its_number(tmp_path):
    result = answer("plan", layers(tmp_path, 1), *WORMHOLE, "--pin", "#0: cores=none")
    assert result["plans"][0]["cores_used"] == 1


@pytest.mark.parametrize(
    ("hardware", "step", "warns"),
    [("wormhole-n150", 0.7, True), ("wormhole-n150", 0.001, False), ("tpu-v5e", 0.7, False)],
)
def test_an_angle_too_large_for_the_chips_precision_gets_a_warning(tmp_path, hardware, step, warns):
    line = "tensor<4096xf32>"
    body = f"""%position = stablehlo.iota dim = 0 : {line}
        %step = stablehlo.constant dense<{step}> : {line}
        %angle = stablehlo.multiply %position, %step : {line}
        %sine = stablehlo.sine %angle : {line}
        return %sine : {line}"""
    done = run("tileloom", "plan", function(tmp_path, "", line, body), "--hw", hardware)
    assert ("warning: this angle" in done.stderr) == warns


def test_a_kernel_can_be_named_by_its_number(tmp_path):
    result = answer("plan", layers(tmp_path, 2), *WORMHOLE, "--no-fuse", "--pin", "#1: cores=none")
    assert ["cores=none" in kernel["plan"] for kernel in result["kernels"]] == [False, True]


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("chlo.acosh %x : {0} -> {0}", lambda x, _: np.arccosh(x)),
        ("chlo.asinh %x : {0} -> {0}", lambda x, _: np.arcsinh(x)),
        ("stablehlo.atan2 %x, %y : {0}", np.arctan2),
        ("stablehlo.remainder %x, %y : {0}", np.fmod),
    ],
)
def test_composed_functions_hold_at_the_edges(tmp_path, operation, expected):
    x = np.float32([-2, -1, 3, 2.0**100, -(2.0**100), np.inf, -np.inf, 0.5])
    y = np.float32([np.inf, -np.inf, 2, np.inf, np.inf, np.inf, -np.inf, 4])
    np.save(tmp_path / "arg0.npy", x)
    np.save(tmp_path / "arg1.npy", y)
    line = "tensor<8xf32>"
    body = f"%r = {operation.format(line)}\nreturn %r : {line}"
    path = function(tmp_path, f"%x: {line}, %y: {line}", line, body)
    run("tileloom", "run", path, *WORMHOLE, "--inputs", tmp_path, "--outputs", tmp_path)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(np.load(tmp_path / "result0.npy"), expected(x, y), rtol=3e-3)


def test_given_plans_must_agree_on_layouts(tmp_path):
    plan = "--plan=add1: block=i:32,j:32; add2:"
    done = run(
        "tileloom", "compile", *model("maths"), "--hw=mesh-4x4", plan, "-o", tmp_path, status=1
    )
    assert "the plan of add2 lays 'arg0' out otherwise than an earlier kernel" in done.stderr
