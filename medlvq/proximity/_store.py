"""Tiles of a metric's values in SQLite. docs/costly-metrics.md gives the format."""

import os
import sqlite3
import weakref
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from medlvq._util.typing import Floats, Indices
from medlvq.proximity._digest import DIGEST_BYTES

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"mLVQ")
_SCHEMA = (
    "CREATE TABLE tiles (id INTEGER PRIMARY KEY, metric BLOB, rows BLOB, columns BLOB, "
    "checksum INTEGER, cells BLOB)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_WAIT_SECONDS = 600  # for another process's commit
_OF_THE_SYSTEM = tuple(
    f"SQLITE_{cause}" for cause in ("BUSY", "CANTOPEN", "FULL", "IOERR", "READONLY")
)
Digests = Sequence[bytes]


class _Index:
    """Which objects each tile of one metric has. Objects are numbered as they are met."""

    def __init__(self) -> None:
        self.numbers: dict[bytes, int] = {}
        self.tiles: dict[int, tuple[Indices, Indices]] = {}
        self.tiles_of_row: dict[int, list[int]] = defaultdict(list)
        self.last = 0

    def add(self, tile: int, *sides: bytes) -> None:
        numbers = self.numbers
        rows, columns = (
            [
                numbers.setdefault(side[at : at + DIGEST_BYTES], len(numbers))
                for at in range(0, len(side), DIGEST_BYTES)
            ]
            for side in sides
        )
        self.tiles[tile], self.last = (np.array(rows, np.intp), np.array(columns, np.intp)), tile
        for row in rows:
            self.tiles_of_row[row].append(tile)

    def overlaps(self, rows: Digests, columns: Digests) -> Iterator[tuple[int, Indices, Indices]]:
        """Each tile with a wanted cell, and its rows' and columns' places there, or -1."""
        places = np.full((2, len(self.numbers) + 1), -1)
        numbers = [[self.numbers.get(name, -1) for name in side] for side in (rows, columns)]
        for side, own in zip(places, numbers, strict=True):
            side[own] = np.arange(len(own))
        for tile in sorted({tile for row in numbers[0] for tile in self.tiles_of_row.get(row, ())}):
            own_rows, own_columns = self.tiles[tile]
            if (column_places := places[1, own_columns]).max() >= 0:
                yield tile, places[0, own_rows], column_places


class Store:
    """Without a path the tiles go to a temporary database, which belongs to this process."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._pid = path, os.getpid()
        self.verified: set[Any] = set()  # the metrics whose stored values have been spot-checked
        self._lock = RLock()
        self._indexes: dict[bytes, _Index] = defaultdict(_Index)
        self._temporary: sqlite3.Connection | None = None

    def __reduce__(self) -> tuple:
        return Store, (self.path,)

    def __deepcopy__(self, memo: dict) -> "Store":
        return self

    def read(self, metric: bytes, rows: Digests, columns: Digests, values: Floats) -> None:
        """Write into `values` what is known of some distinct objects."""
        with self._database() as database:
            index, query = self._indexes[metric], "SELECT id, rows, columns FROM tiles"
            for tile in database.execute(
                f"{query} WHERE id > ? AND metric = ?", (index.last, metric)
            ):
                index.add(*tile)
            for tile, row_places, column_places in index.overlaps(rows, columns):
                query = "SELECT checksum, metric, rows, columns, cells FROM tiles WHERE id = ?"
                checksum, *parts = database.execute(query, (tile,)).fetchone()
                if zlib.crc32(b"".join(parts)) != checksum:
                    raise sqlite3.DatabaseError(f"tile {tile} fails its checksum")
                cells = np.frombuffer(parts[-1], "<f8").reshape(len(row_places), -1)
                is_row, is_column = row_places >= 0, column_places >= 0
                values[np.ix_(row_places[is_row], column_places[is_column])] = cells[is_row][
                    :, is_column
                ]

    def write(self, metric: bytes, tiles: Sequence[tuple[Digests, Digests, Floats]]) -> None:
        """Commit all of the tiles, or none."""
        records = [
            (metric, b"".join(rows), b"".join(columns), cells.astype("<f8").tobytes())
            for rows, columns, cells in tiles
        ]
        with self._database() as database, database:
            database.executemany(
                "INSERT INTO tiles (checksum, metric, rows, columns, cells) VALUES (?, ?, ?, ?, ?)",
                [(zlib.crc32(b"".join(record)), *record) for record in records],
            )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        if self._pid != os.getpid():  # a forked child must not use its parent's lock or connection
            Store.__init__(self, self.path)
        try:
            with self._lock, ExitStack() as stack:
                if self.path is not None:
                    database = stack.enter_context(
                        closing(sqlite3.connect(self.path, _WAIT_SECONDS))
                    )
                    self._prepare(database)
                elif self._temporary is not None:
                    database = self._temporary
                else:
                    database = self._temporary = sqlite3.connect("", check_same_thread=False)
                    weakref.finalize(self, database.close)
                    self._prepare(database)
                yield database
        except sqlite3.Error as error:
            name = self.path or "The temporary cache"
            if getattr(error, "sqlite_errorname", "").startswith(_OF_THE_SYSTEM):
                raise OSError(
                    f"{name} cannot be used: {error}. All that it had committed is kept."
                ) from None
            raise ValueError(
                f"{name} is damaged, or is no cache ({error}). It is left as it is."
            ) from None

    def _prepare(self, database: sqlite3.Connection) -> None:
        """Give an empty database its table, and refuse any other that is not a store."""

        def facts() -> tuple[int, int, int]:
            tables = "pragma_application_id, pragma_user_version"
            query = f"SELECT *, (SELECT count(*) FROM sqlite_master) FROM {tables}"
            return database.execute(query).fetchone()

        if not any(facts()):
            self._indexes.clear()  # the file may have been deleted
            with database:
                database.execute("BEGIN IMMEDIATE")
                for statement in () if any(facts()) else _SCHEMA:  # another process may be first
                    database.execute(statement)
        application, version, _ = facts()
        if application != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        if version > FORMAT_VERSION:
            raise ValueError(f"{self.path} has the newer cache format {version}. Upgrade medlvq.")
