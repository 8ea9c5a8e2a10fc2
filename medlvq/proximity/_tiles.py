"""A plan that covers the unknown cells of a block with tiles, each pair of objects once."""

from collections.abc import Iterator

import numpy as np

from medlvq._util.typing import Array, Indices

Tile = tuple[Indices, Indices]  # rows and columns


def cover(is_unknown: Array, twins: Indices, most_cells: int, leaf: int) -> Iterator[Tile]:
    """Tiles of at most `most_cells`. Under a symmetric metric, half of each mirrored pair.

    Row i is the same object as column ``twins[i]``, or -1 if there is none or the metric is not
    symmetric. Up to `leaf` such objects are measured both ways round, in a square of their own.
    """
    patterns: dict[tuple, list[int]] = {}
    for row in np.flatnonzero(is_unknown.any(axis=1)).tolist():
        patterns.setdefault((np.packbits(is_unknown[row]).tobytes(), twins[row] >= 0), []).append(
            row
        )
    # The columns whose objects have had their turn as rows, and so have met all other columns.
    is_mirrored = np.zeros(is_unknown.shape[1], dtype=bool)
    for (_, has_twins), members in patterns.items():
        rows = np.array(members)
        if not has_twins:
            yield from _rectangle(rows, np.flatnonzero(is_unknown[rows[0]]), most_cells)
            continue
        is_wanted = is_unknown[rows[0]] & ~is_mirrored
        # Mixed, so that the squares hold unlike objects, on which an asymmetry would show.
        inner = np.random.default_rng(0).permutation(rows[is_wanted[twins[rows]]])
        yield from _triangle(inner, twins, most_cells, leaf)
        is_wanted[twins[inner]] = False
        yield from _rectangle(rows, np.flatnonzero(is_wanted), most_cells)
        is_mirrored[twins[rows]] = True


def _rectangle(rows: Indices, columns: Indices, most_cells: int) -> Iterator[Tile]:
    if len(rows) * len(columns) > most_cells:
        for half in np.array_split(rows if len(rows) >= len(columns) else columns, 2):
            sides = (half, columns) if len(rows) >= len(columns) else (rows, half)
            yield from _rectangle(*sides, most_cells)
    elif len(rows) and len(columns):
        yield rows, columns


def _triangle(rows: Indices, twins: Indices, most_cells: int, leaf: int) -> Iterator[Tile]:
    if len(rows) > leaf:
        first, second = np.array_split(rows, 2)
        yield from _triangle(first, twins, most_cells, leaf)
        yield from _rectangle(first, twins[second], most_cells)
        yield from _triangle(second, twins, most_cells, leaf)
    elif len(rows):
        yield rows, twins[rows]


def in_tasks(tiles: Iterator[Tile], cells: int) -> list[list[Tile]]:
    """Small tiles travel together, so that each task is worth sending and committing."""
    tasks: list[list[Tile]] = []
    room = 0
    for rows, columns in tiles:
        if room < len(rows) * len(columns):
            tasks.append([])
            room = cells
        tasks[-1].append((rows, columns))
        room -= len(rows) * len(columns)
    return tasks
