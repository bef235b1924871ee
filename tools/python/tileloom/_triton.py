"""Launching a Triton kernel."""

import dataclasses
import difflib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ._native import Error, Handle
from ._runtime import (
    AnyHardware,
    Executable,
    Execution,
    Hardware,
    Options,
    Run,
    Spelling,
    hardware_of,
)
from ._storages import Storage, storages_of
from ._ttir import bind, triton_ir

Grid = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

# They steer only a GPU's code.
_GPU_OPTIONS = [
    *("num_warps", "num_stages", "num_ctas", "maxnreg", "enable_fp_fusion", "debug"),
    *("launch_cooperative_grid", "launch_pdl", "waves_per_eu", "matrix_instr_nonkdim", "kpack"),
]


@dataclasses.dataclass
class _Candidate:
    executable: Executable
    storages: dict[str, Storage]
    floats: dict[str, float]
    arguments: dict[str, Any]
    config: Any


class _Workload:
    """A program and its launch, with what has been compiled for each value of its floats."""

    def __init__(self, name: str, text: str, hardware: Hardware, options: tuple[str, ...]) -> None:
        self._compile = lambda floats: Executable(name, text, hardware, [*options, *floats])
        self._compiled: list[tuple[set[str], Executable | Error]] = []

    def executable(self, floats: Mapping[str, float]) -> Executable | Error:
        for fixed, outcome in self._compiled:
            if fixed <= set(_spell_floats(floats)):
                return outcome
        try:
            outcome = self._compile(_spell_floats(floats))
            floats = {k: v for k, v in floats.items() if k not in outcome.facts["parameters"]}
        except Error as error:
            outcome = error.with_traceback(None)
        self._compiled.append((set(_spell_floats(floats)), outcome))
        return outcome


_workload = functools.lru_cache(maxsize=1024)(_Workload)


def _spell_floats(floats: Mapping[str, float]) -> list[str]:
    return [f"arg={name}={value!r}" for name, value in floats.items()]


def _function_of(kernel: Any) -> Any:
    """The @triton.jit function inside any @triton.autotune and @triton.heuristics."""
    if hasattr(kernel, "configs") or hasattr(kernel, "values") and hasattr(kernel, "fn"):
        return _function_of(kernel.fn)
    if not hasattr(kernel, "params"):
        raise TypeError(f"{kernel!r} is no @triton.jit function, or TRITON_INTERPRET is set")
    return kernel


def _name_arguments(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    names = function.arg_names
    if len(args) > len(names):
        raise TypeError(f"{function.__name__} takes {len(names)} arguments, not {len(args)}")
    rest = names[len(args) :]
    known = [*rest, *_GPU_OPTIONS, "device", "options"]
    for key in kwargs:
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1, cutoff=0.75)
            advice = f"it still takes {', '.join(rest) or 'nothing more'}"
            advice = f"did you mean '{near[0]}'?" if near else advice
            raise TypeError(f"{function.__name__} cannot be given '{key}'; {advice}")
    return dict(zip(names, args, strict=False)) | kwargs


def _settings(
    kernel: Any, arguments: dict[str, Any], config: Any = None
) -> Iterator[tuple[dict[str, Any], Any]]:
    """The arguments under each config, with what the heuristics add."""
    if hasattr(kernel, "configs"):
        configs = kernel.configs
        if kernel.early_config_prune:
            configs = kernel.early_config_prune(configs, arguments, **arguments)
        for own in configs:
            yield from _settings(kernel.fn, arguments | own.all_kwargs(), own)
    elif hasattr(kernel, "values"):
        arguments = dict(arguments)
        for name, heuristic in kernel.values.items():
            arguments[name] = heuristic(arguments)
        yield from _settings(kernel.fn, arguments, config)
    else:
        yield arguments, config


def _run_hook(config: Any, arguments: dict[str, Any]) -> None:
    if config and config.pre_hook:
        config.pre_hook(arguments)


def _prepare(
    function: Any,
    grid: Grid,
    arguments: dict[str, Any],
    config: Any,
    hardware: Hardware,
    options: tuple[str, ...],
) -> _Candidate:
    # A hook may set the blocks of tensor descriptors.
    _run_hook(config, arguments)
    binding = bind(function, arguments)
    storages = storages_of(binding.views)
    given = {name: str(value) for name, value in binding.integers.items()}
    for storage in storages.values():
        given |= storage.arguments()
    sizes = grid(binding.constants | arguments) if callable(grid) else grid
    if not isinstance(sizes, Iterable):
        raise TypeError(f"the grid is {sizes!r}; give a tuple, as in (4,)")
    words = [f"grid={','.join(map(str, sizes))}", *(f"arg={k}={given[k]}" for k in sorted(given))]
    text = triton_ir(function, binding)
    workload = _workload(function.__name__, text, hardware, (*words, *options))
    outcome = workload.executable(binding.floats)
    if isinstance(outcome, Error):
        raise Error(str(outcome), outcome.code)
    return _Candidate(outcome, storages, binding.floats, arguments, config)


def _choose(
    kernel: Any, grid: Grid, arguments: dict[str, Any], hardware: Hardware, options: tuple[str, ...]
) -> _Candidate:
    """The config whose best plan is the fastest in the model. One that fails is passed over."""
    from triton.errors import TritonError

    candidates, errors = [], []
    for own, config in _settings(kernel, arguments):
        try:
            candidates.append(_prepare(_function_of(kernel), grid, own, config, hardware, options))
        except (Error, TritonError) as error:
            errors.append(error)
    if not candidates:
        raise errors[0] if errors else ValueError("the kernel has no config left to try")
    return min(candidates, key=lambda candidate: candidate.executable.facts["model_us"])


def _run(chosen: _Candidate, client: Handle, words: Spelling) -> Run:
    _run_hook(chosen.config, chosen.arguments)
    facts = chosen.executable.facts
    names = [tensor["name"] for tensor in facts["tensors"]]
    written = [t["name"] for t in facts["tensors"] if t["written"] and not words.is_timing_only]
    for name in written:
        chosen.storages[name].check_writable()
    parameters = {k: v for k, v in chosen.floats.items() if k in facts["parameters"]}
    options = [*words.running, *_spell_floats(parameters), *(f"donate={name}" for name in written)]
    inputs = [chosen.storages[name].send(client) for name in names]
    execution = Execution(client, chosen.executable, inputs, options)
    outputs = [(chosen.storages[n], b) for n, b in zip(names, execution.outputs, strict=True) if b]
    for storage, buffer in outputs:
        storage.follow(buffer)
    run = execution.wait(chosen.config)
    for storage, buffer in outputs:
        storage.receive(buffer)
    return run


def launch(
    kernel: Any,
    grid: Grid,
    /,
    *args: Any,
    hw: AnyHardware,
    device: str = "sim",
    options: Options | None = None,
    **kwargs: Any,
) -> Run:
    """Does what kernel[grid](*args, **kwargs) does on a GPU: the arrays change in place.

    `options` are those of compiling and of running, as in {"fidelity": "hifi4", "timeout": 60}.
    A new launch is planned at its first call.
    """
    hardware = hardware_of(hw)
    client = hardware._client(device)
    arguments = _name_arguments(_function_of(kernel), args, kwargs)
    words = Spelling(options)
    chosen = _choose(kernel, grid, arguments, hardware, tuple(words.compiling))
    return _run(chosen, client, words)
