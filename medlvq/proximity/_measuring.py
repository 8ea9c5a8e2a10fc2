"""Evaluating a metric: its failures named, and no pair paid for twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from joblib import effective_n_jobs

from medlvq._native import thread_count
from medlvq._util.parallel import run_tasks
from medlvq._util.progress import Progress
from medlvq._util.typing import Array, Floats, Indices
from medlvq.proximity._digest import digest
from medlvq.proximity._tiles import Tile, cover, in_tasks

if TYPE_CHECKING:
    from medlvq.proximity._base import Proximity

_SPOT_CHECKS = 8
_CELLS_PER_COMMIT = 2**14  # the most that a worker loses when it fails


@dataclass(frozen=True)
class Side:
    """The objects of a block's rows or columns, and their rows in the data that they came from."""

    objects: Array
    numbers: Indices

    def __getitem__(self, places: Indices | slice) -> "Side":
        return Side(self.objects[places], self.numbers[places])


def evaluate(proximity: "Proximity", rows: Side, columns: Side, n_threads: int | None) -> Array:
    is_small = len(rows.numbers) * len(columns.numbers) < (2**8 if proximity._is_costly else 2**14)
    try:
        return proximity._block(
            rows.objects, columns.objects, 1 if is_small else thread_count(n_threads)
        )
    except Exception as error:
        where = f"some of the rows {rows.numbers.min()} to {rows.numbers.max()} of X"
        if pair := vars(error).pop("medlvq_pair", None):
            where = (
                f"the pair (X[{rows.numbers[pair[0]]}], training object {columns.numbers[pair[1]]})"
            )
        error.add_note(f"The metric was measuring {where}.")
        raise


def differ(values: Array, expected: Array) -> Array:
    """Where two evaluations of the same pairs differ by more than rounding in float32."""
    values, expected = np.asarray(values, np.float64), np.asarray(expected, np.float64)
    return ~np.isclose(values, expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max(initial=0))


@dataclass
class Measurer:
    """Fills blocks from the metric's cache and from its symmetry, and evaluates only the rest."""

    proximity: "Proximity"
    n_threads: int | None = None
    n_jobs: int | None = None
    verbose: int = 0
    # It sees each tile before that is kept.
    check: Callable[[Array, Indices, Indices], None] = lambda *_: None

    def block(self, rows: Side, columns: Side) -> Floats:
        """`rows` and `columns` are known to be the same objects if they are one `Side`."""
        store, is_symmetric = self.proximity._store, self.proximity.symmetric
        if store is None:
            values = np.full((len(rows.numbers), len(columns.numbers)), np.nan)
            twins = (
                np.arange(len(values))
                if rows is columns and is_symmetric
                else np.full(len(values), -1)
            )
            self._fill(values, rows, columns, twins, lambda _: None)
            return values

        (row_names, rows, row_places), (names, columns, places) = map(_distinct, (rows, columns))
        key, values = digest(self.proximity), np.full((len(row_names), len(names)), np.nan)
        if is_symmetric:
            store.read(key, names, row_names, values.T)
        store.read(key, row_names, names, values)
        if (
            own := (key, id(getattr(self.proximity, "f", None)))
        ) not in store.verified and not np.isnan(values).all():
            self._spot_check(values, rows, columns)
            store.verified.add(own)

        def keep(tiles: Sequence[tuple[Tile, Array]]) -> None:
            store.write(
                key,
                [
                    ([row_names[i] for i in r], [names[j] for j in c], cells)
                    for (r, c), cells in tiles
                ],
            )

        column_of = {name: column for column, name in enumerate(names)} if is_symmetric else {}
        twins = np.array([column_of.get(name, -1) for name in row_names])
        self._fill(values, rows, columns, twins, keep)
        return values[np.ix_(row_places, places)]

    def _fill(
        self, values: Floats, rows: Side, columns: Side, twins: Indices, keep: Callable
    ) -> None:
        proximity, is_unknown = self.proximity, np.isnan(values)
        n_workers = effective_n_jobs(self.n_jobs)
        # A user's function may be very slow, so its work is cut finer, to be saved more often.
        cells = _CELLS_PER_COMMIT if proximity._is_users else proximity._cells_per_block
        if proximity._is_users or n_workers > 1:
            cells = min(cells, max(64, int(is_unknown.sum()) // (32 * n_workers)))
        tasks = in_tasks(cover(is_unknown, twins, cells, 4 if proximity._is_users else 64), cells)
        sizes = np.cumsum([sum(len(r) * len(c) for r, c in tiles) for tiles in tasks])
        progress = Progress.of_evaluations(sizes[-1] if tasks else 0, self.verbose)

        row_of = np.full(values.shape[1], -1)
        row_of[twins[twins >= 0]] = np.flatnonzero(twins >= 0)
        shared = proximity, rows, columns, 1 if n_workers > 1 else self.n_threads
        results = run_tasks(_evaluate_tiles, shared, tasks, self.n_jobs, proximity._prefer)
        for tiles, blocks, done in zip(tasks, results, sizes, strict=True):
            for (r, c), block in zip(tiles, blocks, strict=True):
                self.check(block, rows.numbers[r], columns.numbers[c])
                if np.array_equal(twins[r], c):
                    _check_symmetry(block, rows.numbers[r])
                if twins[r[0]] >= 0:
                    has_row = row_of[c] >= 0
                    values[np.ix_(row_of[c][has_row], twins[r])] = block.T[has_row]
                values[np.ix_(r, c)] = block
            keep(list(zip(tiles, blocks, strict=True)))
            progress.show(done / sizes[-1])

    def _spot_check(self, values: Floats, rows: Side, columns: Side) -> None:
        """A function is known to the store by its name alone, and another may have taken that."""
        known = np.flatnonzero(~np.isnan(values))
        # The extremes are among the samples: most pairs may share one value under any metric.
        spots = [
            *np.random.default_rng(0).choice(known, _SPOT_CHECKS - 2),
            np.nanargmin(values),
            np.nanargmax(values),
        ]
        i, j = np.unravel_index(np.unique(spots), values.shape)
        fresh = np.ravel(
            [
                evaluate(self.proximity, rows[a : a + 1], columns[b : b + 1], 1)
                for a, b in zip(i, j, strict=True)
            ]
        )
        if (is_stale := differ(fresh, values[i, j])).any():
            at, name = is_stale.argmax(), getattr(self.proximity._store, "path", None)
            raise ValueError(
                f"{name or 'The cache'} holds {values[i[at], j[at]]:g} for a pair to which the "
                f"metric now gives {fresh[at]:g}, so its values are of another function of the "
                "same name. Give this one another name, or another cache."
            )


def _distinct(side: Side) -> tuple[list[bytes], Side, Indices]:
    """The digests of the distinct objects, those objects, and each object's place among them."""
    place_of: dict[bytes, int] = {}
    places = np.array([place_of.setdefault(digest(item), len(place_of)) for item in side.objects])
    return list(place_of), side[np.unique(places, return_index=True)[1]], places


def _evaluate_tiles(shared: tuple[Any, Side, Side, int | None], tiles: list[Tile]) -> list[Array]:
    proximity, rows, columns, n_threads = shared
    return [evaluate(proximity, rows[r], columns[c], n_threads) for r, c in tiles]


def _check_symmetry(square: Array, numbers: Indices) -> None:
    if (is_unequal := differ(square, square.T)).any():
        i, j = np.argwhere(is_unequal)[0]
        raise ValueError(
            f"The metric is declared symmetric, but it gives {square[i, j]:g} from X[{numbers[i]}] "
            f"to X[{numbers[j]}] and {square[j, i]:g} back. Leave out symmetric=True."
        )
