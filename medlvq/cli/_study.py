"""The training data of a command: a matrix, its labels and any groups, in one order."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from medlvq._columns.inputs import cell_namer
from medlvq._data.ids import as_text, has_ids, order_by_id, row_ids, square_ids
from medlvq._util.messages import naming_file, quoted, some_of
from medlvq._util.typing import Array, Indices
from medlvq.cli._models import SEVERAL_METRICS, Settings
from medlvq.io import align, read_labels, read_matrix
from medlvq.proximity._values import check_values


@dataclass(frozen=True)
class Study:
    matrix: Any  # a DataFrame if it has ids, which a model then keeps; otherwise an array
    labels: Array
    groups: Array | None = None
    also: tuple[Array, ...] = ()  # the matrices of further metrics, in the same order

    @classmethod
    def join(cls, table: pd.DataFrame, labels: pd.Series, groups: pd.Series | None = None) -> Self:
        values, y = align(table, labels)
        ids = square_ids(table)[0]
        square = pd.DataFrame(values, index=ids, columns=ids, copy=False)
        n_classes = len(set(y))
        if n_classes == 1:
            raise ValueError(f"Every object has the label {quoted(y[0])}; two classes are needed.")
        if n_classes == len(y) > 2:
            raise ValueError(
                "Every object has a label of its own; pass --label-column with a column of classes."
            )
        try:
            group_of = None if groups is None else align(square, groups)[1]
        except ValueError as error:
            raise ValueError(f"--groups: {error}") from None
        return cls(square if has_ids(ids) else values, y, group_of)

    def with_matrix(self, table: pd.DataFrame, *, is_similarity: bool) -> Self:
        ids = square_ids(table)[0]
        values = align(table, pd.Series(0, index=ids))[0]
        check_values(values, cell_namer(table, as_text(ids)), is_similarity)
        order = match_objects(row_ids(self.matrix), ids, len(self.labels))
        values = values if order is None else values[np.ix_(order, order)]
        return replace(self, also=(*self.also, values))

    def values_for(self, name: str) -> Any:
        """The `X` of a model: all the matrices if it takes several, and otherwise the first."""
        return (
            np.dstack([self.matrix, *self.also])
            if self.also and name in SEVERAL_METRICS
            else self.matrix
        )

    def fit(self, settings: Settings, name: str, *, verbose: bool = False) -> Any:
        model = settings.build(name, len(self.classes), verbose=verbose)
        model.fit(self.values_for(name), self.labels)
        if (ids := row_ids(self.matrix)) is not None:
            model.ids_ = as_text(ids)  # an array of several matrices has none of its own
        return model

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.labels)

    @cached_property
    def codes(self) -> Array:
        return np.searchsorted(self.classes, self.labels)

    @property
    def class_sizes(self) -> dict[Any, int]:
        return dict(zip(self.classes.tolist(), np.bincount(self.codes).tolist(), strict=True))

    def warn_of_stray_labels(self) -> None:
        """A mistyped label makes a class of its own, and a model would give it a prototype."""
        if strays := [label for label, size in self.class_sizes.items() if size == 1]:
            warnings.warn(
                f"There is only one object for {some_of(strays)}; check the spelling.", stacklevel=2
            )


def match_objects(first: Any, other: Any, size: int) -> Indices | None:
    """Where the objects of the first matrix are in another. Both must have ids, or neither."""
    if (first is not None and has_ids(first)) != has_ids(other):
        raise ValueError("Only one of it and the first matrix has ids; give ids to both")
    if not has_ids(other) and len(other) != size:
        raise ValueError(f"It has {len(other):,} objects, and the first matrix {size:,}")
    return order_by_id(first, other, "the first matrix", "this one")


def read_study(
    matrices: Sequence[Path],
    labels: Path,
    format: str | None,
    column: str | None,
    settings: Settings,
    groups: str | None = None,
) -> Study:
    # The labels go first: a mistyped column should not wait for a large matrix.
    y = read_labels(labels, column)
    group_of = None if groups is None else read_labels(labels, groups)
    study = Study.join(read_matrix(matrices[0], format=format), y, group_of)
    for path in matrices[1:]:
        table = read_matrix(path, format=format)
        with naming_file(path):
            study = study.with_matrix(table, is_similarity=settings.similarity)
    return study
