"""Blocks of whole 128 x 128 tiles: moving them between HBM and VMEM, and computing with them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

from .scalars import Scalar

Ref = Any

TILE = 128


def tiles(first: Scalar, count: int) -> Any:
    """A slice of `count` tiles along one dimension."""
    start = first * TILE
    return pl.ds(start if isinstance(start, int) else pl.multiple_of(start, TILE), count * TILE)


@dataclass
class RaggedCopy:
    """Copies the leading `extent` tiles of a block, whose first tile is `at` in a storage.

    A DMA's size is fixed, so a block that is not whole moves a tile at a time.
    """

    storage: Ref
    at: tuple[Scalar, Scalar, Scalar]
    block: Ref
    extent: tuple[Scalar, Scalar]
    semaphore: Ref
    writes: bool = False

    def start(self) -> None:
        self._each_copy(lambda dma: dma.start())

    def wait(self) -> None:
        self._each_copy(lambda dma: dma.wait())

    def _copy(self, row: Scalar, column: Scalar, rows: int, columns: int) -> Any:
        batch, top, left = self.at
        far = self.storage.at[batch, tiles(top + row, rows), tiles(left + column, columns)]
        near = self.block.at[tiles(row, rows), tiles(column, columns)]
        return pltpu.make_async_copy(*((near, far) if self.writes else (far, near)), self.semaphore)

    def _each_copy(self, act: Callable[[Any], None]) -> None:
        rows, columns = self.extent
        height, width = (side // TILE for side in self.block.shape)

        def by_tiles() -> None:
            @pl.loop(0, rows)
            def _(row: Scalar) -> None:
                pl.loop(0, columns)(lambda column: act(self._copy(row, column, 1, 1)))

        if height * TILE > self.storage.shape[1] or width * TILE > self.storage.shape[2]:
            by_tiles()
        else:
            is_whole = (rows == height) & (columns == width)
            lax.cond(is_whole, lambda: act(self._copy(0, 0, height, width)), by_tiles)


def load(block: Ref) -> jax.Array:
    return block[...].astype(jnp.float32)


def store(block: Ref, value: Scalar, accumulate: Scalar = False) -> None:
    """Rounds `value`, repeated to the block's shape, into the block."""
    value = jnp.broadcast_to(jnp.asarray(value, jnp.float32), block.shape)
    if accumulate is not False:
        value = jnp.where(accumulate, load(block) + value, value)
    block[...] = value.astype(block.dtype)


def copy(source: Ref, destination: Ref) -> None:
    destination[...] = source[...].astype(destination.dtype)


def dot(lhs: Ref, rhs: Ref, transpose_rhs: bool = False, narrow: bool = False) -> jax.Array:
    """A product on the MXU with fp32 sums, of inputs in bf16 if they are or `narrow` says so."""
    is_narrow = narrow or lhs.dtype == rhs.dtype == jnp.bfloat16
    return lax.dot_general(
        *(block[...].astype(jnp.bfloat16 if is_narrow else jnp.float32) for block in (lhs, rhs)),
        (((1,), (1 if transpose_rhs else 0,)), ((), ())),
        precision=None if is_narrow else lax.Precision.HIGHEST,
        preferred_element_type=jnp.float32,
    )


def _first_of_each_tile(value: jax.Array, axis: int) -> jax.Array:
    shape = (TILE, value.shape[1]) if axis == 0 else (value.shape[0], TILE)
    starts = range(0, value.shape[axis], TILE)
    firsts = [lax.slice_in_dim(value, start, start + 1, axis=axis) for start in starts]
    return jnp.concatenate([jnp.broadcast_to(first, shape) for first in firsts], axis)


def first_row(block: Ref) -> jax.Array:
    """Each tile's first row, repeated over the tile."""
    return _first_of_each_tile(load(block), 0)


def first_column(block: Ref) -> jax.Array:
    return _first_of_each_tile(load(block), 1)


def first_element(block: Ref) -> jax.Array:
    return _first_of_each_tile(first_column(block), 0)


def repeat(value: jax.Array, down: int, across: int) -> jax.Array:
    return jnp.concatenate([jnp.concatenate([value] * across, 1)] * down, 0)


def splat(value: Scalar, rows: int, columns: int, height: int = TILE) -> jax.Array:
    return jnp.full((rows * height, columns * TILE), value, jnp.float32)


def truth(condition: jax.Array) -> jax.Array:
    return jnp.where(condition, 1.0, 0.0)


def is_zero(value: jax.Array) -> jax.Array:
    return truth(value == 0)


def select(condition: jax.Array, a: jax.Array, b: jax.Array) -> jax.Array:
    return jnp.where(condition != 0, a, b)


def indices(shape: tuple[int, ...], axis: int) -> jax.Array:
    return lax.broadcasted_iota(jnp.int32, shape, axis)


def mask(value: jax.Array, position: Scalar, strides: tuple[int, int], fill: Scalar) -> jax.Array:
    """Keeps the elements where position + row * strides[0] + column * strides[1] is negative."""
    down, across = (indices(value.shape, axis) * strides[axis] for axis in (0, 1))
    return jnp.where(position + down + across < 0, value, fill)


def fill_outside(block: Ref, rows: Scalar, columns: Scalar, value: float) -> None:
    """Sets all but the leading `rows` x `columns` elements."""

    @pl.when((rows < block.shape[0]) | (columns < block.shape[1]))
    def _() -> None:
        inside = (indices(block.shape, 0) < rows) & (indices(block.shape, 1) < columns)
        block[...] = jnp.where(inside, block[...], jnp.full(block.shape, value, block.dtype))
