"""Triton kernels and JAX functions on spatial accelerators. See docs/python.md."""

from ._arrays import DeviceArray, to_device
from ._jax import Function, jit
from ._native import Error
from ._runtime import Executable, Hardware, Run
from ._triton import launch

__all__ = [
    "DeviceArray",
    "Error",
    "Executable",
    "Function",
    "Hardware",
    "Run",
    "jit",
    "launch",
    "to_device",
]
