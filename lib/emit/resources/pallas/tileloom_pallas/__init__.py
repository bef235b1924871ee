"""What the kernels that TileLoom prints need besides Pallas itself."""
# ruff: noqa: F401

from .blocks import (
    RaggedCopy,
    copy,
    dot,
    fill_outside,
    first_column,
    first_element,
    first_row,
    is_zero,
    load,
    mask,
    repeat,
    select,
    splat,
    store,
    tiles,
    truth,
)
from .exchange import on_chip
from .layout import Ring, Storage
from .program import Program
from .rows import fill_span, get_element, set_element, set_elements
from .scalars import (
    Long,
    ceil_div,
    div,
    f32,
    floor_div,
    i32,
    ordered,
    rem,
    shl,
    shr,
    shr_u,
    unsigned,
)
