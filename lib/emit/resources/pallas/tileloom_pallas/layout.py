"""How the host lays a tensor out in HBM, and reads it back: padding and number format only."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from .blocks import TILE

# An array of JAX or of numpy. Only numpy's have 64-bit types, unless JAX is told otherwise.
Tensor = Any

TYPES = {
    "i1": np.int8,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "fp8e4m3": jnp.float8_e4m3fn,
    "fp8e5m2": jnp.float8_e5m2,
    "fp16": np.float16,
    "bf16": jnp.bfloat16,
    "fp32": np.float32,
    "fp64": np.float64,
}


def word_type(dtype: Any) -> Any:
    return jnp.float32 if jnp.issubdtype(dtype, jnp.floating) else jnp.int32


def _library(tensor: Tensor) -> Any:
    return np if isinstance(tensor, np.ndarray) else jnp


def _bits(tensor: Tensor) -> Tensor:
    return tensor.view(f"uint{8 * tensor.dtype.itemsize}")


def _padded(tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Padding is NaN where it can be, so that a kernel that counts it shows."""
    widths = [(0, wanted - size) for wanted, size in zip(shape, tensor.shape, strict=True)]
    filler = math.nan if jnp.issubdtype(tensor.dtype, jnp.floating) else 0
    return _library(tensor).pad(tensor, widths, constant_values=filler)


@dataclass(frozen=True)
class Ring:
    """The chips along `axes`, the first fastest, which fill each other's windows of a storage.

    Each hop passes on, in both directions, what the one before brought. A shard is cut into
    `pieces` x `rounds`, and each round of `hops` brings one of every `rounds` in a row. With a
    `halo`, the one hop brings that much of the shards before and after this one.
    """

    axes: tuple[str, ...]
    chips: int
    hops: int
    slots: int  # the hops that may be in flight towards a chip, from one side
    rounds: int = 1
    pieces: int = 1
    closed: bool = False
    halo: tuple[int, ...] = ()


@dataclass(frozen=True)
class Storage:
    """A tensor of type `dtype`, viewed as batches, rows and columns and held in `format`.

    Layout "tiles" is that view, padded to whole tiles. Layout "rows" is [batches, rows, 1, lanes]
    of 32-bit words, so that a DMA may take any row; an i64 row is its low words, then its high.
    `cuts` gives, for each dimension of the view, the chip axes that shard it, slowest first.
    With a `shard`, kernels work on that much of the view or, with a `ring` too, on a `window`;
    without one, each chip works on a copy of the whole.
    """

    dtype: str
    shape: tuple[int, ...]
    format: str
    layout: str
    view: tuple[int, int, int]
    read: bool = False
    written: bool = False
    file: str | None = None  # in the compiled folder; it holds a constant's contents
    cuts: tuple[tuple[str, ...], ...] = ((), (), ())
    shard: tuple[int, ...] = ()
    window: tuple[int, ...] = ()
    ring: Ring | None = None

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def planes(self) -> int:
        return 2 if self.format == "i64" else 1

    @property
    def row_lanes(self) -> int:
        return math.ceil(self.view[2] / TILE) * TILE

    @property
    def number_type(self) -> Any:
        return np.int32 if self.planes == 2 else TYPES[self.format]

    @property
    def device_type(self) -> Any:
        return self.number_type if self.layout == "tiles" else word_type(self.number_type)

    def side_cut_by(self, axis: str) -> int:
        return next(side for side, axes in enumerate(self.cuts) if axis in axes)

    def with_margins(self, shard: Tensor) -> Tensor:
        """A shard amid room for its halo, if it has one."""
        if not self.ring or not self.ring.halo:
            return shard
        widths: list[tuple[int, ...]] = [(0, 0)] * shard.ndim
        widths[self.side_cut_by(self.ring.axes[0])] = self.ring.halo
        return jnp.pad(shard, widths)

    def shard_counts(self, chips: dict[str, int]) -> list[int]:
        return [math.prod(chips[axis] for axis in axes) for axes in self.cuts]

    def padded_shape(self, sides: Sequence[int], counts: Sequence[int]) -> tuple[int, ...]:
        """The array for these sides of the view, each of which is whole pages for so many chips."""
        page = (1, TILE if self.layout == "tiles" else 1, TILE)
        batches, rows, lanes = (
            math.ceil(size / (unit * count)) * unit * count
            for size, unit, count in zip(sides, page, counts, strict=True)
        )
        if self.layout == "tiles":
            return batches, rows, lanes
        return batches, rows, 1, self.planes * lanes

    def device_shape(self, chips: dict[str, int]) -> tuple[int, ...]:
        """Every shard is as long as the first."""
        counts = self.shard_counts(chips)
        sides = [size * count for size, count in zip(self.shard, counts, strict=False)]
        return self.padded_shape(sides or self.view, counts)

    def _encode(self, tensor: Tensor) -> list[Tensor]:
        flat = tensor.reshape(-1)
        low = flat.astype(self.number_type).astype(self.device_type)
        return [low, (flat >> 31 >> 1).astype(np.int32)] if self.planes == 2 else [low]

    def flat_planes(self, laid_out: Tensor) -> list[Tensor]:
        batches, rows, columns = self.view
        pages = laid_out.reshape(*laid_out.shape[:2], self.planes, -1)[:batches, :rows, :, :columns]
        return [pages[:, :, plane].reshape(-1)[: self.elements] for plane in range(self.planes)]

    def to_device(self, tensor: Tensor, chips: dict[str, int]) -> Tensor:
        shape = self.device_shape(chips)
        plane_shape = (*shape[:2], shape[-1] // self.planes)
        planes = [
            _padded(_padded(plane, (math.prod(self.view),)).reshape(self.view), plane_shape)
            for plane in self._encode(tensor)
        ]
        return _library(tensor).concatenate(planes, 2).reshape(shape)

    def from_device(self, laid_out: Tensor, sent: Tensor) -> Tensor:
        """An element that is still as it was sent keeps its bits, whatever the format."""
        library = _library(sent)
        planes = self.flat_planes(library.asarray(laid_out))
        values = planes[0].astype(sent.dtype)
        if self.planes == 1:
            is_same = _bits(planes[0]) == _bits(self._encode(sent)[0])
            values = library.where(is_same, sent.reshape(-1), values)
        elif sent.dtype.itemsize == 8:
            values = planes[1].astype(sent.dtype) << 32 | _bits(planes[0]).astype(sent.dtype)
        return values.reshape(sent.shape)
