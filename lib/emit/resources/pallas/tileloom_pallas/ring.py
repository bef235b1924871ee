"""Filling a chip's window of a storage from its neighbours' shards, while the kernel works."""

import functools
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu

from .blocks import Ref
from .exchange import Chip, addressed, part, this_chip
from .layout import Ring, Storage
from .scalars import Scalar

WAYS = (1, -1)


def _turned(passes: Scalar, at: Scalar, length: int) -> Scalar:
    return jnp.where(lax.rem(passes, 2) == 1, length - 1 - at, at)


@dataclass
class Comb:
    """A closed path through chips whose first two axes are `width` and `height` long.

    It goes to and fro along the first axis, but for the chips at its start, and home through those.
    """

    chips: int
    width: int
    height: int

    def _in_turn(self, tooth: Scalar) -> Scalar:
        """The teeth in each plane of a third axis are taken to and fro as well."""
        plane = lax.div(tooth, self.height)
        return plane * self.height + _turned(plane, lax.rem(tooth, self.height), self.height)

    def position_of(self, place: Scalar) -> Scalar:
        tooth, at = self._in_turn(lax.div(place, self.width)), lax.rem(place, self.width)
        out = 1 + tooth * (self.width - 1) + _turned(tooth, at - 1, self.width - 1)
        return jnp.where(at == 0, lax.rem(self.chips - tooth, self.chips), out)

    def place_at(self, position: Scalar) -> Scalar:
        home, length = lax.rem(self.chips - position, self.chips), self.width - 1
        tooth, along = lax.div(position - 1, length), lax.rem(position - 1, length)
        out = self._in_turn(tooth) * self.width + 1 + _turned(tooth, along, length)
        return jnp.where(home < self.chips // self.width, self._in_turn(home) * self.width, out)


@dataclass
class Neighbours:
    """A storage's ring, as a kernel sees it. A position counts chips along the ring."""

    storage: Storage
    ring: Ring
    chips: dict[str, int]
    shard: Ref
    window: Ref
    semaphores: Ref
    arrivals: Ref  # by which a chip's first core tells the others that a round is in
    core: Scalar
    parallel_cores: int  # one, if they take turns

    @staticmethod
    def scratch(ring: Ring) -> tuple[Any, ...]:
        """A neighbour may be some hops ahead, so each direction receives on several in turn."""
        return pltpu.SemaphoreType.DMA((2 * ring.slots + 1,)), pltpu.SemaphoreType.REGULAR

    @property
    def _comb(self) -> "Comb | None":
        sides = [self.chips[axis] for axis in self.ring.axes]
        return Comb(self.ring.chips, *sides[:2]) if self.ring.closed and sides[1:] else None

    def _own_position(self) -> Scalar:
        place = jnp.int32(0)
        for axis in reversed(self.ring.axes):
            place = place * self.chips[axis] + lax.axis_index(axis)
        return self._comb.position_of(place) if self._comb else place

    def _chip_at(self, position: Scalar) -> Chip:
        chip = this_chip(self.chips)
        position = lax.rem(position + 2 * self.ring.chips, self.ring.chips)
        place = self._comb.place_at(position) if self._comb else position
        for axis in self.ring.axes:
            chip[axis], place = lax.rem(place, self.chips[axis]), lax.div(place, self.chips[axis])
        return chip

    def _is_member(self, position: Scalar) -> Scalar:
        return self.ring.closed or (position >= 0) & (position < self.ring.chips)

    def _sends(self, sender: Scalar, way: int, hop: Scalar) -> Scalar:
        if self.ring.closed:
            return hop < (self.ring.chips - (way < 0)) // 2
        if self.ring.halo and not self.ring.halo[way < 0]:
            return False
        on_path = self._is_member(sender) & self._is_member(sender - way * hop)
        return on_path & self._is_member(sender + way)

    def _ends(self, owner: Scalar, way: int, step: Scalar, piece: int) -> tuple[Ref, Ref]:
        """A part of the shard of the chip at `owner`, and the place for it in a window."""
        ring = self.ring
        side = self.storage.side_cut_by(ring.axes[0])
        source, target = ([slice(None)] * 3 for _ in range(2))
        if ring.halo:
            length = self.window.shape[side] - sum(ring.halo)
            count, first = ring.halo[way < 0], length if way > 0 else ring.halo[0]
            source[side], target[side] = pl.ds(first, count), pl.ds(first - way * length, count)
            return self.window.at[tuple(source)], self.window.at[tuple(target)]
        length = self.shard.shape[side]
        chip, parts = self._chip_at(owner), ring.pieces * ring.rounds
        number = piece * ring.rounds + lax.div(step, ring.hops)
        source[side] = part(number, length // parts)
        for i, axes in enumerate(self.storage.cuts):
            if not set(axes) & set(ring.axes):
                continue
            index = 0
            for axis in axes:
                index = index * self.chips[axis] + chip[axis]
            if i == side:
                target[i] = part(index * parts + number, length // parts)
            else:
                target[i] = part(index, self.shard.shape[i])
        return self.shard.at[tuple(source)], self.window.at[tuple(target)]

    def _copies(self, action: str, sender: Scalar, way: int, step: Scalar, is_own: bool) -> None:
        """With no `way`, the chip copies into its own window."""
        ring, sent = self.ring, self.semaphores.at[2 * self.ring.slots]
        for piece in range(ring.pieces):
            source, target = self._ends(sender - way * lax.rem(step, ring.hops), way, step, piece)
            if way:
                received = self.semaphores.at[2 * lax.rem(step, ring.slots) + (way < 0)]
                receiver = addressed(self._chip_at(sender + way))
                source = source if is_own else target
                copy = pltpu.make_async_remote_copy(source, target, sent, received, **receiver)
            else:
                copy = pltpu.make_async_copy(source, target, sent)
            getattr(copy, action)()

    def _hop(self, step: Scalar, waits: bool) -> None:
        here, hop = self._own_position(), lax.rem(step, self.ring.hops)

        def when(condition: Scalar, action: str, sender: Scalar, way: int, is_own: bool) -> None:
            pl.when(condition)(functools.partial(self._copies, action, sender, way, step, is_own))

        if not self.ring.halo:
            when(hop == self.ring.hops - 1, "wait" if waits else "start", here, 0, True)
        for way in WAYS:
            sends = self._sends(here, way, hop)
            if sends is False:
                continue
            when(sends & (hop == 0), "wait_send" if waits else "start", here, way, True)
            if self.ring.hops > 1:
                when(sends & (hop > 0), "wait_send" if waits else "start", here, way, False)
            if waits:
                when(self._sends(here - way, way, hop), "wait_recv", here - way, way, True)

    def advance(self, step: Scalar) -> None:
        """Ends the hop before `step`, and starts that one. Hops are counted through all rounds."""
        step, last = jnp.int32(step), self.ring.rounds * self.ring.hops
        pl.when((self.core == 0) & (step > 0))(lambda: self._hop(step - 1, waits=True))
        pl.when((self.core == 0) & (step < last))(lambda: self._hop(step, waits=False))
        if self.parallel_cores > 1:
            pl.when((step > 0) & (lax.rem(step, self.ring.hops) == 0))(self._announce_round)

    def _announce_round(self) -> None:
        for core in range(1, self.parallel_cores):
            signal = functools.partial(pl.semaphore_signal, self.arrivals, 1, core_index=core)
            pl.when(self.core == 0)(signal)
        pl.when(self.core > 0)(lambda: pl.semaphore_wait(self.arrivals, 1))

    def _meet(self, there: Scalar, waits: bool) -> None:
        @pl.when((self.core == 0) & self._is_member(there))
        def _() -> None:
            if waits:
                pl.semaphore_wait(pltpu.get_barrier_semaphore(), 1)
            else:
                chip = addressed(self._chip_at(there))
                pl.semaphore_signal(pltpu.get_barrier_semaphore(), 1, **chip)

    def greet(self, waits: bool = False) -> None:
        """No chip may be written to before it has entered the kernel."""
        for way in WAYS:
            self._meet(self._own_position() + way, waits)

    def await_greetings(self) -> None:
        self.greet(waits=True)
