"""Between the chips of a slice: filling their working copies, and bringing changes home."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

from .blocks import TILE, Ref
from .layout import Storage, word_type
from .scalars import Scalar

# A chip's position along each axis of the slice.
Chip = dict[str, Scalar]

# The most that `collect` holds in VMEM at once, along each dimension of a storage.
PIECE_LIMITS = {"tiles": (1, 2 * TILE, 8 * TILE), "rows": (1, 32, 1, 8 * TILE)}


def this_chip(chips: dict[str, int]) -> Chip:
    return {axis: lax.axis_index(axis) for axis in chips}


def _chips_along(chips: dict[str, int], axes: list[str]) -> list[Chip]:
    """The chips that differ from this one only along `axes`, starting with this one."""
    here = this_chip(chips)
    return [
        here | {a: lax.rem(here[a] + step, chips[a]) for a, step in zip(axes, steps, strict=True)}
        for steps in itertools.product(*(range(chips[axis]) for axis in axes))
    ]


def on_chip(*coordinates: Scalar) -> dict[str, Any]:
    """The arguments that aim a remote copy or a signal."""
    return {"device_id": coordinates, "device_id_type": pl.DeviceIdType.MESH}


def addressed(chip: Chip) -> dict[str, Any]:
    return on_chip(*chip.values())


def barrier(chips: dict[str, int]) -> None:
    """Returns once every chip is in this kernel, so that its memory may be written."""
    semaphore = pltpu.get_barrier_semaphore()
    others = _chips_along(chips, list(chips))[1:]
    for chip in others:
        pl.semaphore_signal(semaphore, 1, **addressed(chip))
    pl.semaphore_wait(semaphore, len(others))


def _piece_shape(storage: Storage, shard_shape: tuple[int, ...]) -> tuple[int, ...]:
    steps = (1, TILE, TILE) if storage.layout == "tiles" else (1, 1, 1, TILE)
    return tuple(
        max(size for size in range(step, limit + 1, step) if whole % size == 0)
        for whole, step, limit in zip(shard_shape, steps, PIECE_LIMITS[storage.layout], strict=True)
    )


def part(index: Scalar, size: int) -> Any:
    start = index * size
    return pl.ds(start if isinstance(start, int) else pl.multiple_of(start, size), size)


def _differs(a: Any, b: Any) -> Any:
    a, b = (lax.bitcast_convert_type(x.astype(word_type(x.dtype)), jnp.int32) for x in (a, b))
    return a != b


@dataclass
class Sharded:
    """A storage on a slice, as a kernel that exchanges it sees it."""

    storage: Storage
    chips: dict[str, int]
    shard: Ref
    working: Ref  # this chip's copy of the whole
    inbox: Ref | None  # for `collect`: each chip's version of this shard
    pieces: Ref  # for `collect`, in VMEM: a piece of the shard, and of one version
    semaphores: Ref  # for local copies, sends and receives

    @staticmethod
    def scratch(storage: Storage, shard_shape: tuple[int, ...]) -> tuple[Any, ...]:
        """The shapes of the last two fields."""
        pieces = pltpu.VMEM((2, *_piece_shape(storage, shard_shape)), storage.device_type)
        return pieces, pltpu.SemaphoreType.DMA((3,))

    def _shard_of(self, chip: Chip) -> Ref:
        """Where a chip's shard lies in the working copy."""
        parts = []
        for axes, size in zip(self.storage.cuts, self.shard.shape, strict=False):
            index = 0
            for axis in axes:
                index = index * self.chips[axis] + chip[axis]
            parts.append(part(index, size))
        return self.working.at[tuple(parts)]

    def _push(self, pushes: list[tuple[Ref, Ref, Chip]]) -> None:
        """The first push is to this chip. As many others arrive as leave, all of one size."""
        local, sends, receives = (self.semaphores.at[i] for i in range(3))
        copies = [pltpu.make_async_copy(*pushes[0][:2], local)] + [
            pltpu.make_async_remote_copy(source, destination, sends, receives, **addressed(chip))
            for source, destination, chip in pushes[1:]
        ]
        for copy in copies:
            copy.start()
        for copy in copies:
            copy.wait()

    def all_gather(self) -> None:
        chips = _chips_along(self.chips, [axis for axes in self.storage.cuts for axis in axes])
        self._push([(self.shard, self._shard_of(chips[0]), chip) for chip in chips])

    def _copy(self, source: Ref, destination: Ref) -> None:
        copy = pltpu.make_async_copy(source, destination, self.semaphores.at[0])
        copy.start()
        copy.wait()

    def collect(self) -> None:
        inbox: Any = self.inbox
        chips = _chips_along(self.chips, list(self.chips))
        self._push([(self._shard_of(chip), inbox.at[i], chip) for i, chip in enumerate(chips)])
        piece, version = self.pieces.at[0], self.pieces.at[1]
        counts = [whole // size for whole, size in zip(self.shard.shape, piece.shape, strict=True)]

        @pl.loop(0, math.prod(counts))
        def _(number: Scalar) -> None:
            parts = []
            for count, size in zip(counts, piece.shape, strict=True):
                parts.append(part(lax.rem(number, count) if count > 1 else 0, size))
                number = lax.div(number, count)
            self._copy(self.shard.at[tuple(parts)], piece)
            merged = before = piece[...]
            for sender in range(len(chips)):
                self._copy(inbox.at[(sender, *parts)], version)
                offered = version[...]
                merged = jnp.where(_differs(offered, before), offered, merged)
            piece[...] = merged
            self._copy(piece, self.shard.at[tuple(parts)])
