"""Small operations on arrays that several layers need."""

from collections.abc import Iterator

import numpy as np

from medlvq._util.typing import Array, Floats, Indices

# Compiled calls stay this small, so that Ctrl-C is heard between them.
CELLS_PER_CALL = 2**26


def row_blocks(shape: tuple[int, ...], cells: int = CELLS_PER_CALL) -> Iterator[slice]:
    n_rows, n_columns = shape
    height = max(1, cells // max(n_columns, 1))
    return (slice(row, min(row + height, n_rows)) for row in range(0, n_rows, height))


def in_memory_order(values: Array) -> Array:
    """The array or its transpose, whichever has the rows that are quicker to read."""
    is_by_column = abs(values.strides[0]) < abs(values.strides[1]) or values.shape[1] == 1
    return values.T if is_by_column and len(values) > 1 else values


def side_by_side(streams: list[Iterator[Array]]) -> Iterator[Array]:
    """Join the columns of tables that come as blocks of rows, each in its own heights."""
    waiting = [next(stream) for stream in streams]
    while height := min(map(len, waiting)):
        yield np.hstack([block[:height] for block in waiting])
        waiting = [
            block[height:] if len(block) > height else next(stream, block[:0])
            for block, stream in zip(waiting, streams, strict=True)
        ]


def first_lowest(sums: Floats) -> int:
    """Sums that differ only by rounding are a tie, which goes to the lowest index."""
    lowest = sums.min()
    return int((sums <= lowest + 1e-12 * abs(lowest)).argmax())


def round_robin(groups: Array) -> Indices:
    """The order in which groups take turns: the first of each, then the second, and so on."""
    by_group = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)
    turn = np.arange(len(groups)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return by_group[np.argsort(turn, kind="stable")]
