"""From a Triton function and its arguments to Triton IR, without a GPU."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arrays import View, view_of


@dataclasses.dataclass
class Binding:
    """A kernel's arguments, by what becomes of them."""

    types: dict[str, str] = dataclasses.field(default_factory=dict)
    constants: dict[str, Any] = dataclasses.field(default_factory=dict)
    views: dict[str, View] = dataclasses.field(default_factory=dict)
    integers: dict[str, int] = dataclasses.field(default_factory=dict)
    floats: dict[str, float] = dataclasses.field(default_factory=dict)

    def add(self, parameter: Any, value: Any) -> None:
        """Follows Triton, but for its hints of alignment: the compiler sees the values."""
        name, annotated = parameter.name, parameter.annotation_type
        value = value.item() if isinstance(value, np.generic) else value
        is_one = (
            type(value) is int and value == 1 and not (parameter.do_not_specialize or annotated)
        )
        if parameter.is_constexpr or is_one or value is None or callable(value):
            self.types[name], self.constants[name] = "constexpr", value
        elif isinstance(value, float) or annotated.startswith(("fp", "bf")):
            self.types[name], self.floats[name] = annotated or "fp32", float(value)
        elif isinstance(value, int):
            self.types[name], self.integers[name] = annotated or _integer_type(value), int(value)
        elif view := view_of(value):
            if 0 in view.shape:
                raise ValueError(f"'{name}' is empty; give None if the kernel does not use it")
            self.types[name], self.views[name] = f"*{view.dtype.triton}", view
        elif hasattr(value, "block_shape") and (base := view_of(value.base)):
            self.types[name] = f"tensordesc<{base.dtype.triton}{list(value.block_shape)}>"
            layout = {"shape": tuple(value.shape), "strides": tuple(value.strides)}
            self.views[name] = view = dataclasses.replace(base, **layout)  # type: ignore[arg-type]
            if view.reach()[1] > base.reach()[1]:
                raise ValueError(f"the descriptor '{name}' reaches beyond its tensor")
        else:
            raise TypeError(
                f"'{name}' is a {type(value).__name__}; give a number, None, a tensor descriptor, "
                "or an array of numpy, torch or tileloom.to_device"
            )


def _integer_type(value: int) -> str:
    if isinstance(value, bool):
        return "u1"
    return "i32" if -(2**31) <= value < 2**31 else "i64"


def bind(function: Any, arguments: Mapping[str, Any]) -> Binding:
    binding = Binding()
    for parameter in function.params:
        if parameter.name not in arguments and not parameter.has_default:
            raise TypeError(f"{function.__name__} lacks the argument '{parameter.name}'")
        binding.add(parameter, arguments.get(parameter.name, parameter.default))
    return binding


def triton_ir(function: Any, binding: Binding) -> str:
    # 1, 1.0 and True are equal in Python, and different constants.
    constants = tuple((name, value, repr(value)) for name, value in binding.constants.items())
    return _translate(function, tuple(binding.types.items()), constants)


@functools.lru_cache(maxsize=1024)
def _translate(
    function: Any, types: tuple[tuple[str, str], ...], constants: tuple[tuple[str, Any, str], ...]
) -> str:
    from triton._C.libtriton import ir
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend

    # Triton IR is the same for any GPU that has tensor descriptors.
    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    options = backend.parse_options({})
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    source = ASTSource(function, dict(types), {name: value for name, value, _ in constants})
    generators = backend.get_codegen_implementation(options)
    module = source.make_ir(target, options, generators, backend.get_module_map(), context)
    return str(backend.make_ttir(module, {}, options, target.arch))
