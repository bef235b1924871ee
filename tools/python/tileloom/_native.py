"""libtileloom's C API, through ctypes."""

import ctypes
import functools
import json
import os
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

API_VERSION = 1


class Error(RuntimeError):
    """The compiler's message. `code` is 1 for bad input, 2 for misuse and 3 for a failed run."""

    def __init__(self, message: str, code: int = 1) -> None:
        super().__init__(message)
        self.code = code


@functools.cache
def _library() -> ctypes.CDLL:
    path = os.environ.get("TILELOOM_LIBRARY") or Path(__file__).with_name("libtileloom.so")
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise Error(f"{error}; install TileLoom, or set TILELOOM_LIBRARY to its library") from None
    if library.tl_api_version() < API_VERSION:
        raise Error(f"{path} is older than this package; install TileLoom again")
    library.tl_error_message.restype = ctypes.c_char_p
    return library


class Handle:
    """Owns one of the C API's handles, such as the `event` that tl_event_destroy takes."""

    def __init__(self, kind: str, address: int | None) -> None:
        self._as_parameter_ = ctypes.c_void_p(address)
        weakref.finalize(self, getattr(_library(), f"tl_{kind}_destroy"), self._as_parameter_)


def _in_c(value: object) -> object:
    if isinstance(value, str):
        return os.fsencode(value)
    return ctypes.c_size_t(value) if isinstance(value, int) else value


def call(name: str, *arguments: object) -> None:
    """Calls tl_NAME, and raises its error. Integers are sizes or addresses."""
    function = getattr(_library(), f"tl_{name}")
    function.restype = ctypes.c_void_p
    if address := function(*map(_in_c, arguments)):
        error = Handle("error", address)
        message = _library().tl_error_message(error).decode(errors="replace")
        raise Error(message, _library().tl_error_code(error))


def make(kind: str, name: str, *arguments: object) -> Handle:
    """Calls a function whose last parameter gets a handle."""
    result = ctypes.c_void_p()
    call(name, *arguments, ctypes.byref(result))
    return Handle(kind, result.value)


def facts(name: str, *arguments: object) -> dict[str, Any]:
    handle, text = make("facts", name, *arguments), ctypes.c_char_p()
    call("facts_json", handle, ctypes.byref(text))
    return dict(json.loads(text.value or b"{}"))


def option_list(options: Iterable[str]) -> "ctypes.Array[ctypes.c_char_p]":
    items = [*map(os.fsencode, options), None]
    return (ctypes.c_char_p * len(items))(*items)
