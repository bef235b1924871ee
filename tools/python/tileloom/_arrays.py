"""Arrays of numpy and torch as plain memory, and arrays that stay on a device."""

import dataclasses
import importlib
import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import Handle
from ._runtime import AnyHardware, hardware_of


@dataclasses.dataclass(frozen=True)
class Dtype:
    name: str  # in numpy and torch
    size: int
    tileloom: str
    triton: str


_DTYPES = [
    Dtype("bool", 1, "i1", "u1"),
    *(Dtype(f"int{bits}", bits // 8, f"i{bits}", f"i{bits}") for bits in (8, 16, 32, 64)),
    *(Dtype(f"uint{bits}", bits // 8, f"i{bits}", f"u{bits}") for bits in (8, 16, 32, 64)),
    *(Dtype(f"float{bits}", bits // 8, f"fp{bits}", f"fp{bits}") for bits in (16, 32, 64)),
    Dtype("bfloat16", 2, "bf16", "bf16"),
    Dtype("float8_e4m3fn", 1, "fp8e4m3", "fp8e4nv"),
    Dtype("float8_e5m2", 1, "fp8e5m2", "fp8e5"),
]


def dtype_of(dtype: object) -> Dtype:
    name = str(dtype).removeprefix("torch.")
    for known in _DTYPES:
        if known.name == name:
            return known
    raise TypeError(f"arrays of {name} cannot be used; use {', '.join(d.name for d in _DTYPES)}")


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[d + 1 :]) for d in range(len(shape)))


def transfer(direction: str, buffer: Handle, address: int, size_bytes: int) -> None:
    done = _native.make("event", f"device_buffer_{direction}", buffer, address, size_bytes)
    _native.call("event_await", done, None)


def upload(client: Handle, dtype: Dtype, address: int, elements: int) -> Handle:
    buffer = _native.make(
        "device_buffer", "device_buffer_create", client, dtype.tileloom, elements, None
    )
    transfer("write", buffer, address, elements * dtype.size)
    return buffer


class DeviceArray:
    """A row-major array that stays in the runtime between calls. `to_device` makes one."""

    def __init__(self, buffer: Handle, dtype: Dtype, shape: tuple[int, ...]) -> None:
        self._buffer = buffer
        self._dtype = dtype
        self._shape = shape

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        name = self._dtype.name
        # Importing ml_dtypes gives numpy the types that it lacks.
        if name.startswith(("bfloat", "float8")):
            importlib.import_module("ml_dtypes")
        return np.dtype(name)

    def stride(self, dimension: int) -> int:
        """In elements, as in torch."""
        return dense_strides(self.shape)[dimension]

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        array = np.empty(self.shape, self.dtype)
        transfer("read", self._buffer, array.ctypes.data, array.nbytes)
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be copied or pickled; use numpy() or to_device")

    def __repr__(self) -> str:
        return f"DeviceArray({self._dtype.name}, {self.shape})"


@dataclasses.dataclass(frozen=True)
class View:
    """Where an array's elements are. Strides are in elements."""

    dtype: Dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    address: int = 0  # of the first element, on the host
    on_device: DeviceArray | None = None
    is_writable: bool = True

    def reach(self) -> tuple[int, int]:
        """The lowest address, and the one past the highest."""
        steps = [(extent - 1) * step for extent, step in zip(self.shape, self.strides, strict=True)]
        low, high = sum(s for s in steps if s < 0), sum(s for s in steps if s > 0) + 1
        return self.address + low * self.dtype.size, self.address + high * self.dtype.size


def view_of(array: Any) -> View | None:
    """None for what is no array of numpy, torch or a device."""
    if isinstance(array, DeviceArray):
        return View(array._dtype, array.shape, dense_strides(array.shape), on_device=array)
    if isinstance(array, np.ndarray):
        if any(step % array.itemsize for step in array.strides):
            raise TypeError("an array's strides must be whole elements; copy it first")
        strides = tuple(step // array.itemsize for step in array.strides)
        dtype, is_writable = dtype_of(array.dtype), array.flags.writeable
        return View(dtype, array.shape, strides, array.ctypes.data, None, is_writable)
    if not hasattr(array, "data_ptr"):
        return None
    if array.device.type != "cpu":
        raise TypeError(f"a tensor is on {array.device}; move it with .cpu()")
    return View(dtype_of(array.dtype), tuple(array.shape), tuple(array.stride()), array.data_ptr())


def copy_to(client: Handle, array: Any) -> DeviceArray:
    dense = array.contiguous() if hasattr(array, "data_ptr") else np.asarray(array, order="C")
    view = view_of(dense)
    assert view
    buffer = upload(client, view.dtype, view.address, math.prod(view.shape))
    return DeviceArray(buffer, view.dtype, view.shape)


def to_device(array: Any, *, hw: AnyHardware, device: str = "sim") -> DeviceArray:
    """Copies an array of numpy, torch or JAX, for calls with the same `hw` and `device`."""
    return copy_to(hardware_of(hw)._client(device), array)
