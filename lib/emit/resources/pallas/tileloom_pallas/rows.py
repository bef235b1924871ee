"""The slow path: spans and single elements, at any alignment.

A DMA moves only whole runs of 128 lanes, so data passes through an aligned window and is rotated
into place. Writing reads the window first, which is why no two cores may write at once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

from .blocks import TILE, Ref, indices, tiles
from .layout import Storage, word_type
from .scalars import Long, Scalar, i32

SUBLANES = 8


def _within(positions: jax.Array, first: Scalar, count: Scalar) -> jax.Array:
    return (positions >= first) & (positions < first + count)


def _divide(position: Scalar, width: int) -> tuple[Scalar, Scalar]:
    return lax.div(i32(position), width), lax.rem(i32(position), width)


def _slab(block: Ref, row: Scalar) -> tuple[Ref, jax.Array]:
    """The aligned rows around `row`, as many as a register packs, and a mask of that row."""
    height = SUBLANES * 4 // block.dtype.itemsize
    slab, inner = _divide(row, height)
    rows = block.at[pl.ds(pl.multiple_of(slab * height, height), height)]
    return rows, indices(rows.shape, 0) == inner


def _get_row(block: Ref, row: Scalar) -> jax.Array:
    rows, is_row = _slab(block, row)
    words = rows[...].astype(word_type(block.dtype))
    if words.dtype == jnp.int32:
        return jnp.where(is_row, words, 0).sum(0, keepdims=True)
    return jnp.where(is_row, words, -jnp.inf).max(0, keepdims=True)


def _set_row(block: Ref, row: Scalar, column: Scalar, count: Scalar, line: jax.Array) -> None:
    rows, is_row = _slab(block, row)
    chosen = is_row & _within(indices(rows.shape, 1), column, count)
    rows[...] = jnp.where(chosen, line, rows[...].astype(line.dtype)).astype(block.dtype)


def _shifted(line: jax.Array, by: Scalar, width: int) -> jax.Array:
    """`width` lanes, of which lane i + `by` is the line's lane i."""
    length = max(width, line.shape[1])
    full = jnp.broadcast_to(line, (SUBLANES, line.shape[1]))
    if length > line.shape[1]:
        full = jnp.concatenate([full, jnp.zeros((SUBLANES, length - line.shape[1]), line.dtype)], 1)
    return pltpu.roll(full, lax.rem(i32(by) + length, length), 1)[:1, :width]


def _in_pieces(count: Scalar, move: Callable[[Scalar], Scalar]) -> None:
    """Calls `move` with the number of elements done so far. It returns how many more it did."""
    lax.while_loop(lambda done: done < count, lambda done: done + move(done), i32(0))


def _each_span(
    offset: Scalar, position: Scalar, block: Ref, rows: Scalar = 1, pitch: int = 0
) -> Callable[[Any], None]:
    """Decorates what moves a span, for so many rows that lie `pitch` apart in their storage."""

    def run(move: Callable[[Scalar, Scalar], None]) -> None:
        if pitch:
            pl.loop(0, rows)(lambda i: move(offset + i * pitch, position + i * block.shape[1]))
        else:
            move(offset, position)

    return run


def fill_span(block: Ref, position: Scalar, count: Scalar, value: float) -> None:
    width = block.shape[1]

    def fill_strip(done: Scalar) -> Scalar:
        strip, first = _divide(position + done, TILE * width)
        rows = block.at[tiles(strip, 1)]
        chosen = _within(
            indices(rows.shape, 0) * width + indices(rows.shape, 1), first, count - done
        )
        rows[...] = jnp.where(chosen, jnp.full(rows.shape, value, rows.dtype), rows[...])
        return TILE * width - first

    _in_pieces(count, fill_strip)


def get_element(block: Ref, position: Scalar) -> Scalar:
    row, column = _divide(position, block.shape[1])
    line = _get_row(block, row).astype(jnp.float32)
    return jnp.where(indices(line.shape, 1) == column, line, -jnp.inf).max()


def set_element(block: Ref, position: Scalar, value: Scalar) -> None:
    row, column = _divide(position, block.shape[1])
    _set_row(block, row, column, 1, jnp.full((1, block.shape[1]), value, jnp.float32))


def set_elements(block: Ref, position: Scalar, count: Scalar) -> Callable[[Any], None]:
    """Decorates a loop's body, whose values go to consecutive positions a row at a time."""
    width = block.shape[1]

    def run(body: Callable[[Scalar], Scalar]) -> None:
        def set_row(done: Scalar) -> Scalar:
            row, column = _divide(position + done, width)
            length = jnp.minimum(count - done, width - column)

            def set_lane(i: Scalar, line: jax.Array) -> jax.Array:
                return jnp.where(indices(line.shape, 1) == column + i, body(done + i), line)

            line = lax.fori_loop(0, length, set_lane, jnp.zeros((1, width), jnp.float32))
            _set_row(block, row, column, length, line)
            return length

        _in_pieces(count, set_row)

    return run


@dataclass
class Rows:
    """A storage of layout "rows", as a kernel sees it. Offsets count the host's elements."""

    storage: Storage
    hbm: Ref
    prefetched: Ref | None  # all of it, in SMEM
    window: Ref  # in VMEM
    scalar_window: Ref  # in SMEM
    semaphore: Ref

    @staticmethod
    def scratch(storage: Storage, longest_span: int) -> tuple[Any, ...]:
        """The shapes of the last three fields."""
        lanes = min(longest_span + TILE, storage.row_lanes)
        word = storage.device_type
        return pltpu.VMEM((1, lanes), word), pltpu.SMEM((1, TILE), word), pltpu.SemaphoreType.DMA

    def _copy(self, source: Ref, destination: Ref) -> None:
        copy = pltpu.make_async_copy(source, destination, self.semaphore)
        copy.start()
        copy.wait()

    def _fetch(self, offset: Scalar, window: Ref, plane: int = 0) -> tuple[Ref, Scalar]:
        """Fills a window from `offset` on. Gives its place in HBM, and that element's lane."""
        batches, rows, columns = self.storage.view
        lanes, row_lanes = window.shape[1], self.storage.row_lanes
        page, column = _divide(offset, columns)
        batch, row = _divide(page, rows) if batches > 1 else (0, page)
        first = jnp.minimum(column & -TILE, row_lanes - lanes)
        place = self.hbm.at[
            batch, row, :, pl.ds(pl.multiple_of(plane * row_lanes + first, TILE), lanes)
        ]
        self._copy(place, window)
        return place, column - first

    def _write(
        self, offset: Scalar, line: jax.Array, column: Scalar, count: Scalar, plane: int = 0
    ) -> None:
        place, lane = self._fetch(offset, self.window, plane)
        chosen = _within(indices(self.window.shape, 1), lane, count)
        words = _shifted(line, lane - column, self.window.shape[1])
        self.window[...] = jnp.where(chosen, words, self.window[...])
        self._copy(self.window, place)

    def _each_piece(
        self, offset: Scalar, block: Ref, position: Scalar, count: Scalar, move: Any
    ) -> None:
        """Cuts a span wherever a row of the storage or of the block ends."""
        columns, width = self.storage.view[2], block.shape[1]

        def move_piece(done: Scalar) -> Scalar:
            row, column = _divide(position + done, width)
            room = jnp.minimum(width - column, columns - _divide(offset + done, columns)[1])
            length = jnp.minimum(count - done, room)
            move(offset + done, row, column, length)
            return length

        _in_pieces(count, move_piece)

    def read_span(
        self, offset: Scalar, block: Ref, position: Scalar, count: Scalar, **repeats: Scalar
    ) -> None:
        def read(at: Scalar, row: Scalar, column: Scalar, length: Scalar) -> None:
            _, lane = self._fetch(at, self.window)
            line = _shifted(self.window[...], column - lane, block.shape[1])
            _set_row(block, row, column, length, line)

        @_each_span(offset, position, block, **repeats)
        def _(at: Scalar, place: Scalar) -> None:
            self._each_piece(at, block, place, count, read)

    def write_span(
        self, offset: Scalar, block: Ref, position: Scalar, count: Scalar, **repeats: Scalar
    ) -> None:
        def write(at: Scalar, row: Scalar, column: Scalar, length: Scalar) -> None:
            self._write(at, _get_row(block, row), column, length)

        @_each_span(offset, position, block, **repeats)
        def _(at: Scalar, place: Scalar) -> None:
            self._each_piece(at, block, place, count, write)

    def add_span(self, offset: Scalar, block: Ref, position: Scalar, count: Scalar) -> None:
        def add(at: Scalar, row: Scalar, column: Scalar, length: Scalar) -> None:
            _, lane = self._fetch(at, self.window)
            old = _shifted(self.window[...], column - lane, block.shape[1])
            line = (old + _get_row(block, row)).astype(self.storage.number_type)
            self._write(at, line.astype(self.window.dtype), column, length)

        self._each_piece(offset, block, position, count, add)

    def _load_word(self, offset: Scalar, plane: int) -> Scalar:
        if self.prefetched is not None:
            return self.prefetched[plane * self.storage.elements + offset]
        _, lane = self._fetch(offset, self.scalar_window, plane)
        return self.scalar_window[0, lane]

    def load_element(self, offset: Scalar) -> Scalar:
        low = self._load_word(offset, 0)
        return Long(self._load_word(offset, 1), low) if self.storage.planes == 2 else low

    def store_element(self, offset: Scalar, value: Scalar) -> None:
        words = (value.low, value.high) if self.storage.planes == 2 else (value,)
        for plane, word in enumerate(words):
            line = jnp.full((1, TILE), word).astype(self.storage.number_type)
            self._write(offset, line.astype(self.window.dtype), 0, 1, plane)
