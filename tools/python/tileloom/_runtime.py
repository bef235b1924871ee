"""Hardware, compiling and running."""

import ctypes
import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._native import Handle

Options = Mapping[str, object]

_log = logging.getLogger("tileloom")


class Hardware:
    """A shipped name or an XML file, with some fields changed, as in {"x.cores": 4}."""

    def __init__(self, name: str | os.PathLike[str], *, set: Options | None = None) -> None:
        settings = (
            f"set={path}={str(value).lower() if isinstance(value, bool) else value}"
            for path, value in (set or {}).items()
        )
        self._handle = _native.make(
            "hardware", "hardware_create", os.fspath(name), _native.option_list(settings)
        )
        self._clients: dict[str, Handle] = {}

    def _client(self, device: str) -> Handle:
        if device not in self._clients:
            options = _native.option_list([f"device={device}"])
            client = _native.make("client", "client_create", self._handle, options)
            self._clients.setdefault(device, client)
        return self._clients[device]

    def describe(self, *, device: str = "sim") -> dict[str, Any]:
        """Its chips, their memories, and what device arrays take of them now."""
        return _native.facts("client_describe", self._client(device))


AnyHardware = Hardware | str | os.PathLike[str]

_named: dict[object, Hardware] = {}


def hardware_of(hw: AnyHardware) -> Hardware:
    """A name is loaded once, and a file whenever it has changed."""
    if isinstance(hw, Hardware):
        return hw
    name = os.fspath(hw)
    key = (os.path.realpath(name), Path(name).read_bytes()) if os.path.isfile(name) else name
    return _named.get(key) or _named.setdefault(key, Hardware(name))


class Spelling:
    """Options as the C API takes them. True is a switch, and a list repeats its key."""

    def __init__(self, options: Options | None) -> None:
        if not isinstance(options, Mapping | None):
            raise TypeError(f"options is {options!r}; give a dict, as in {{'fidelity': 'hifi4'}}")
        self.compiling: list[str] = []
        self.running: list[str] = []
        for name, given in (options or {}).items():
            key = name.replace("_", "-")
            words = self.running if key in ("timing-only", "seed", "timeout") else self.compiling
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None and value is not False:
                    words.append(key if value is True else f"{key}={value}")

    @property
    def is_timing_only(self) -> bool:
        return "timing-only" in self.running


def _report(remarks: str) -> None:
    for line in remarks.splitlines():
        _log.log(logging.WARNING if ": warning: " in line else logging.INFO, "%s", line)


class Executable:
    """Compiled kernels, which a `Run` gives. `facts` has their plan, its time and any remarks."""

    def __init__(self, name: str, text: str, hardware: Hardware, options: Sequence[str]) -> None:
        data = text.encode()
        source = _native.make("source", "source_create", name, data, len(data))
        self._handle = _native.make(
            "executable", "source_compile", source, hardware._handle, _native.option_list(options)
        )
        self.facts = _native.facts("executable_describe", self._handle)
        _report(self.facts["remarks"])

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes the compiled folder, which `tileloom run` takes."""
        _native.call("executable_save", self._handle, os.fspath(folder))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """What one call ran, and how long that took."""

    plan: str
    model_us: float
    sim_us: float | None
    device_us: float | None
    """On a card. The vendor's simulator gives neither time."""
    config: Any
    """The triton.Config that was chosen, or None."""
    executable: Executable = dataclasses.field(repr=False)


class Execution:
    """A run that has started. `outputs` has a buffer for each tensor that it writes."""

    def __init__(
        self,
        client: Handle,
        executable: Executable,
        inputs: Sequence[Handle | None],
        options: Sequence[str],
    ) -> None:
        handles = ctypes.c_void_p * len(inputs)
        given = handles(*(buffer._as_parameter_ if buffer else None for buffer in inputs))
        made, words = handles(), _native.option_list(options)
        self._executable = executable
        self._done = _native.make(
            "event", "client_execute", client, executable._handle, words, given, made, len(inputs)
        )
        self.outputs = [Handle("device_buffer", handle) if handle else None for handle in made]

    def wait(self, config: object = None) -> Run:
        result, planned = _native.facts("event_await", self._done), self._executable.facts
        _report(result["remarks"])
        return Run(
            plan=planned["plan"],
            model_us=planned["model_us"],
            sim_us=result.get("sim_us"),
            device_us=result.get("device_us"),
            config=config,
            executable=self._executable,
        )
