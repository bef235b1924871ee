"""A launch's arrays as storages. Those that overlap in memory share one, as on a GPU."""

import dataclasses
import json
from collections.abc import Mapping

from ._arrays import View, dense_strides, transfer, upload
from ._native import Handle


@dataclasses.dataclass
class Storage:
    low: int  # addresses on the host
    high: int
    views: dict[str, View]

    @property
    def _first(self) -> View:
        return next(iter(self.views.values()))

    @property
    def _elements(self) -> int:
        return (self.high - self.low) // self._first.dtype.size

    @property
    def name(self) -> str:
        """That of a view which spans it, or else of a base that is no argument."""
        spanning = (
            key for key, view in self.views.items() if view.reach() == (self.low, self.high)
        )
        return next(spanning, f"{next(iter(self.views))}.base")

    def arguments(self) -> dict[str, str]:
        """Its tensors, as a launch spells them."""
        base = {"dtype": self._first.dtype.tileloom, "shape": [self._elements]}
        tensors = {self.name: json.dumps(base)}
        for name, view in self.views.items():
            tensor: dict[str, object] = {"dtype": view.dtype.tileloom, "shape": view.shape}
            if view.strides != dense_strides(view.shape):
                tensor["strides"] = view.strides
            if view.address != self.low:
                tensor["offset"] = (view.address - self.low) // view.dtype.size
            if name != self.name:
                tensor["base"] = self.name
            tensors[name] = json.dumps(tensor)
        return tensors

    def check_writable(self) -> None:
        if not any(view.is_writable for view in self.views.values()):
            raise ValueError(f"the kernel writes '{next(iter(self.views))}', which is read-only")

    def send(self, client: Handle) -> Handle:
        if self._first.on_device:
            return self._first.on_device._buffer
        return upload(client, self._first.dtype, self.low, self._elements)

    def follow(self, buffer: Handle) -> None:
        """An array on the device has donated its memory to this buffer."""
        if self._first.on_device:
            self._first.on_device._buffer = buffer

    def receive(self, buffer: Handle) -> None:
        if not self._first.on_device:
            transfer("read", buffer, self.low, self.high - self.low)


def storages_of(views: Mapping[str, View]) -> dict[str, Storage]:
    found: list[Storage] = []
    for name in sorted(views, key=lambda name: (id(views[name].on_device), views[name].reach())):
        view = views[name]
        low, high = view.reach()
        if found and found[-1]._first.on_device is view.on_device and low < found[-1].high:
            found[-1].high = max(found[-1].high, high)
            found[-1].views[name] = view
        else:
            found.append(Storage(low, high, {name: view}))
    return {storage.name: storage for storage in found}
