"""Running a JAX function."""

import functools
import re
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from ._arrays import DeviceArray, copy_to, dtype_of
from ._native import Error, Handle
from ._runtime import (
    AnyHardware,
    Executable,
    Execution,
    Options,
    Run,
    Spelling,
    hardware_of,
)


class Function:
    """What `jit` returns. `last_run` tells of the latest call."""

    def __init__(
        self, function: Callable[..., Any], hw: AnyHardware, device: str, options: Options | None
    ) -> None:
        import jax

        functools.update_wrapper(self, function, updated=())
        self.last_run: Run | None = None
        self._jitted = jax.jit(function, keep_unused=True)
        self._name = getattr(function, "__name__", "function")
        self._hardware = hardware_of(hw)
        self._client = self._hardware._client(device)
        self._words = Spelling(options)
        self._compiled: dict[Any, tuple[Executable, Any]] = {}

    def _compile(self, structure: Any, types: tuple[Any, ...]) -> tuple[Executable, Any]:
        args, kwargs = structure.unflatten(types)
        lowered = self._jitted.trace(*args, **kwargs).lower(lowering_platforms=("cpu",))
        text = lowered.as_text(debug_info=True)
        try:
            executable = Executable(self._name, text, self._hardware, self._words.compiling)
        except Error as error:
            place = rf"(?m)^{re.escape(self._name)}:(\d+):\d+"
            message = re.sub(place, lambda at: _in_python(text, int(at[1])) or at[0], str(error))
            raise Error(message, error.code) from None
        return executable, lowered.out_info

    def _send(self, leaf: Any, dtype: Any) -> Handle:
        if isinstance(leaf, DeviceArray) and leaf.dtype == dtype:
            return leaf._buffer
        return copy_to(self._client, np.asarray(leaf, dtype))._buffer

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        import jax

        leaves, structure = jax.tree.flatten((args, kwargs))
        types = tuple(map(_type_of, leaves))
        if (structure, types) not in self._compiled:
            self._compiled[structure, types] = self._compile(structure, types)
        executable, result_types = self._compiled[structure, types]
        results, result_structure = jax.tree.flatten(result_types)

        buffers = [self._send(leaf, kind.dtype) for leaf, kind in zip(leaves, types, strict=True)]
        inputs = [*buffers, *[None] * len(results)]
        execution = Execution(self._client, executable, inputs, self._words.running)
        self.last_run = execution.wait()
        if self._words.is_timing_only:
            return None
        stays = any(isinstance(leaf, DeviceArray) for leaf in leaves)
        values = []
        for buffer, result in zip(execution.outputs[len(leaves) :], results, strict=True):
            assert buffer
            value = DeviceArray(buffer, dtype_of(result.dtype), result.shape)
            values.append(value if stays else value.numpy())
        return result_structure.unflatten(values)


def _in_python(text: str, line: int) -> str | None:
    """The place in Python that a line of StableHLO came from, which the user has never seen."""
    aliases = dict(re.findall(r"(?m)^(#loc\d*) = (.*)", text))
    location = "".join(text.splitlines()[line - 1 : line])
    while alias := re.search(r"#loc\d*", location):
        location = aliases[alias[0]]
    place = re.match(r'loc\("(.*)":(\d+):(\d+)', location)
    return ":".join(place.groups()) if place else None


def _type_of(leaf: Any) -> Any:
    """As JAX sees it: float64 is narrowed by default, and a Python number's type is weak."""
    import jax

    if isinstance(leaf, DeviceArray):
        return jax.ShapeDtypeStruct(leaf.shape, jax.dtypes.canonicalize_dtype(leaf.dtype))
    seen = jax.typeof(leaf)
    if jax.dtypes.issubdtype(seen.dtype, jax.dtypes.prng_key):
        raise TypeError("an argument is a typed random key; give jax.random.key_data(key)")
    return jax.ShapeDtypeStruct(seen.shape, seen.dtype, weak_type=seen.weak_type)


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    hw: AnyHardware,
    device: str = ...,
    options: Options | None = ...,
) -> Function: ...
@overload
def jit(
    *, hw: AnyHardware, device: str = ..., options: Options | None = ...
) -> Callable[[Callable[..., Any]], Function]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    hw: AnyHardware,
    device: str = "sim",
    options: Options | None = None,
) -> Any:
    """Like jax.jit; without a function, it is a decorator. New shapes are planned at first call.

    Results are numpy arrays, or stay on the device if any argument is there.
    """
    wrap = functools.partial(Function, hw=hw, device=device, options=options)
    return wrap if function is None else wrap(function)
