"""Keeps the interpreter's race detection from taking time quadratic in a kernel's length.

JAX compares each access with every earlier one of the same buffer. An earlier access can be
forgotten once it is ordered before a write of the same range (or, being a read, before such a
read): whatever races with it from then on also races with the later one.
"""

from typing import Any

from jax._src.pallas.mosaic.interpret import vector_clock
from jax._src.pallas.mosaic.interpret.race_detection_state import RaceDetectionState


def _forgetting(check: Any, histories: tuple[str, ...]) -> Any:
    def checked(
        state: Any, device: Any, core: Any, clock: Any, key: Any, where: Any, **rest: Any
    ) -> None:
        check(state, device, core, clock, key, where, **rest)
        # New lists, since another core may be walking the old ones.
        with state.lock:
            for history in (getattr(state, name) for name in histories):
                history[key] = [
                    access
                    for access in history[key]
                    if access[3] != where or not vector_clock.lt(access[2], clock)
                ]

    return checked


def forget_superseded_accesses() -> None:
    """Relies on JAX's internals, as they are in the version of requirements.txt."""
    RaceDetectionState.check_read = _forgetting(RaceDetectionState.check_read, ("reads",))
    RaceDetectionState.check_write = _forgetting(
        RaceDetectionState.check_write, ("reads", "writes")
    )
