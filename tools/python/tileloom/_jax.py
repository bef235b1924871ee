"""Running a JAX function."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import DeviceArray, copy_to, dtype_of
from ._native import Error
from ._runtime import AnyHardware, Executable, Options, Run, execute, hardware_of, spell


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
        self._options = spell(options)
        self._compiled: dict[Any, tuple[Executable, Any]] = {}

    def _compile(self, structure: Any, types: tuple[Any, ...]) -> tuple[Executable, Any]:
        args, kwargs = structure.unflatten(types)
        lowered = self._jitted.trace(*args, **kwargs).lower(lowering_platforms=("cpu",))
        text = lowered.as_text(debug_info=True)
        try:
            return Executable(self._name, text, self._hardware, self._options), lowered.out_info
        except Error as error:
            place = rf"(?m)^{re.escape(self._name)}:(\d+):\d+"
            message = re.sub(place, lambda at: _in_python(text, int(at[1])) or at[0], str(error))
            raise Error(message, error.code) from None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        import jax

        leaves, structure = jax.tree.flatten((args, kwargs))
        types = tuple(map(_type_of, leaves))
        if (structure, types) not in self._compiled:
            self._compiled[structure, types] = self._compile(structure, types)
        executable, result_types = self._compiled[structure, types]
        results, result_structure = jax.tree.flatten(result_types)

        arrays = [
            leaf
            if isinstance(leaf, DeviceArray)
            else copy_to(self._client, np.asarray(leaf, wanted.dtype))
            for leaf, wanted in zip(leaves, types, strict=True)
        ]
        inputs = [*(array._buffer for array in arrays), *[None] * len(results)]
        self.last_run, outputs = execute(self._client, executable, inputs)
        stays = any(isinstance(leaf, DeviceArray) for leaf in leaves)
        values = []
        for buffer, result in zip(outputs[len(leaves) :], results, strict=True):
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
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype)
    seen = jax.typeof(leaf)
    return jax.ShapeDtypeStruct(seen.shape, seen.dtype, weak_type=seen.weak_type)


def jit(
    function: Callable[..., Any],
    *,
    hw: AnyHardware,
    device: str = "sim",
    options: Options | None = None,
) -> Function:
    """Like jax.jit. New shapes are planned at their first call.

    Results are numpy arrays, or stay on the device if any argument is there.
    """
    return Function(function, hw, device, options)
