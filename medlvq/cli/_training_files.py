"""From the files that ``fit`` and ``evaluate`` are given to a `Study`."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medlvq._data.ids import has_ids
from medlvq._util.messages import Note, naming_file, quoted, some_of
from medlvq.cli._models import Settings
from medlvq.cli._study import Study
from medlvq.io._known import KnownIds
from medlvq.io._labels import Samples
from medlvq.io._matrix import read_knowing
from medlvq.io._object_table import Request
from medlvq.io._objects import ObjectFile


@dataclass(frozen=True)
class TrainingFiles:
    data: Path
    labels: Path | None = None
    also: tuple[Path, ...] = ()
    objects: str | None = None
    metric: tuple[str, ...] = ()
    object_column: str | None = None
    label_column: str | None = None
    groups: str | None = None
    format: str | None = None
    cache: Path | None = None
    drop_missing: bool = False

    @property
    def paths(self) -> list[Path]:
        return [
            path
            for path in (self.data, self.labels, self.cache, *self.also)
            if path and path.exists()
        ]

    def read(self, settings: Settings) -> tuple[Study, Settings]:
        if self.objects:
            if self.also or self.format or settings.similarity:
                raise ValueError(
                    "--also, --format and --similarity are for matrices, not for --objects."
                )
            settings = settings.with_kind(self.objects, self.metric, self.cache)
            return self._read_objects(self.objects), settings
        if self.metric or self.object_column:
            raise ValueError(
                "--metric and --object-column need --objects, with the kind of object."
            )
        if self.labels is None:
            raise ValueError(
                "A matrix needs LABELS. If the file holds the objects themselves, pass --objects."
            )
        if self.cache:
            warnings.warn("--cache has no effect on a matrix.", stacklevel=2)
        settings = settings.with_matrices([self.data, *self.also])
        return self._read_matrices(self.labels, settings), settings

    def _read_matrices(self, path: Path, settings: Settings) -> Study:
        # The labels go first: a mistyped column should not wait for a large matrix.
        samples = Samples(path, self.label_column)
        known = KnownIds(ids) if (ids := samples.possible_ids()) else None
        first = read_knowing(self.data, self.format, known)
        named: Any = next((axis for axis in first.axes if has_ids(axis)), [])
        samples.settle_ids(set(named))
        labels = samples.labels(self.label_column)
        groups = None if self.groups is None else samples.labels(self.groups)
        dropped: list = []
        if self.drop_missing and len(named):
            dropped = list(named.difference(labels.dropna().index, sort=False))
        elif self.drop_missing and len(labels) == len(first):
            first, dropped = (
                first.set_axis(labels.index).set_axis(labels.index, axis=1),
                list(labels.index[labels.isna()]),
            )
        if dropped:
            warnings.warn(
                f"Left out for want of a label: {some_of(dropped, len(dropped))}.",
                Note,
                stacklevel=2,
            )

        def kept(table: pd.DataFrame) -> pd.DataFrame:
            return table.drop(index=dropped, columns=dropped, errors="ignore") if dropped else table

        study = Study.join(kept(first), labels, groups, is_similarity=settings.similarity)
        for other in self.also:
            table = read_knowing(other, self.format, known)
            with naming_file(other):
                study = study.with_matrix(kept(table), is_similarity=settings.similarity)
        return study

    def _read_objects(self, kind: str) -> Study:
        if self.labels is None:
            file, labels, groups = self._with_own_labels(Request(kind, self.object_column))
        else:
            file, labels, groups = self._with_other_labels(
                Request(kind, self.object_column), self.labels
            )
        objects, faults = file.objects(slice(None))
        for column, what in (groups, "has no group"), (labels, "has no label"):
            if column is not None:
                faults = dict.fromkeys(np.flatnonzero(column.isna()).tolist(), what) | faults
        if not self.drop_missing or len(faults) == len(objects):
            file.refuse(faults)
        elif faults:
            listing = file.listing(faults, len(faults))
            warnings.warn(f"{len(faults):,} objects are left out: {listing}.", Note, stacklevel=2)
        rows = np.delete(np.arange(len(objects)), list(faults))
        read_as = {"kind": kind, "label_column": str(labels.name or "")} | file.headings
        group_of = None if groups is None else groups.to_numpy()[rows]
        return Study(objects.iloc[rows], labels.to_numpy()[rows], group_of, (), read_as)

    def _with_own_labels(self, request: Request) -> tuple[ObjectFile, pd.Series, pd.Series | None]:
        request = replace(request, label_column=self.label_column, group_column=self.groups)
        file = ObjectFile(self.data, replace(request, finds_labels=True))
        if file.table.label_at is None:
            raise ValueError(
                f"{self.data}: there are no labels. Give a LABELS file, or --label-column with one "
                f"of {some_of(file.table.header, 20 if file.table.has_header else 2)}, or a number."
            )
        group_at = file.table.group_at
        return (
            file,
            file.labels(file.table.label_at),
            None if group_at is None else file.labels(group_at),
        )

    def _with_other_labels(
        self, request: Request, path: Path
    ) -> tuple[ObjectFile, pd.Series, pd.Series | None]:
        samples = Samples(path, self.label_column)
        # A copy of the labels or the groups in the objects' table must not be learned from.
        hints = {
            "label_column": self.label_column or samples.last_heading,
            "group_column": self.groups or "",
        }
        file = ObjectFile(
            self.data,
            replace(request, ids=samples.possible_ids(), classes=samples.last_cells, hints=hints),
        )
        samples.settle_ids(set(file.ids) if has_ids(file.ids) else set())
        labels = _joined(file, samples.labels(self.label_column))
        return (
            file,
            labels,
            None if self.groups is None else _joined(file, samples.labels(self.groups)),
        )


def _joined(file: ObjectFile, column: pd.Series) -> pd.Series:
    """A column of the table of labels, in the order of the objects."""
    ids = file.ids
    if has_ids(ids) and has_ids(column.index):
        if ids.has_duplicates:
            repeated = quoted(ids[ids.duplicated()][0])
            raise ValueError(f"{file.path}: the id {repeated} appears twice; rename or drop one.")
        if not ids.isin(column.index).any():
            raise ValueError(
                f"There is no label for any of the ids in {file.path} ({some_of(ids, 3)}); the "
                f"labels are for {some_of(column.index, 3)}."
            )
        return column.reindex(ids)
    if len(column) != len(ids):
        raise ValueError(
            f"Without ids in both files, labels are matched by position, but there are "
            f"{len(ids):,} objects and {len(column):,} labels."
        )
    if has_ids(ids) or has_ids(column.index):
        warnings.warn(
            "Only one of the two files has ids, so they are matched by position.", stacklevel=2
        )
    return column
