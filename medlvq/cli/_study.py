"""The training data of a command: a matrix or objects, their labels and any groups."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from medlvq._columns.inputs import cell_namer
from medlvq._columns.inspection import lacks_diagonal, warn_if_labels_disagree, with_diagonal
from medlvq._columns.metric import FittedMetric
from medlvq._data.ids import as_text, has_ids, order_by_id, row_ids, square_ids
from medlvq._util.messages import quoted, some_of
from medlvq._util.typing import Array, Indices
from medlvq.cli._models import SEVERAL_METRICS, TUNED_MODELS, Settings
from medlvq.io import align
from medlvq.proximity._values import check_values


@dataclass(frozen=True)
class Study:
    X: Any  # a matrix or objects; from pandas if they have ids, which a model then keeps
    labels: Array
    groups: Array | None = None
    also: tuple[Array, ...] = ()  # the matrices of further metrics, in the same order
    read_as: dict[str, str] | None = None  # for objects: their kind, and their file's headings

    def __post_init__(self) -> None:
        if len(self.classes) == 1:
            raise ValueError(
                f"Every object has the label {quoted(self.labels[0])}; two classes are needed."
            )
        if len(self.classes) == len(self.labels) > 2:
            raise ValueError(
                "Every object has a label of its own; pass --label-column with a column of classes."
            )

    @classmethod
    def join(
        cls,
        table: pd.DataFrame,
        labels: pd.Series,
        groups: pd.Series | None = None,
        *,
        is_similarity: bool = False,
    ) -> Self:
        (values, y), ids = _aligned(table, labels, is_similarity), square_ids(table)[0]
        if lacks_diagonal(table):
            codes = np.unique(y, return_inverse=True)[1].astype(np.int32)
            warn_if_labels_disagree(values, codes, FittedMetric(None, is_similarity))
        if not has_ids(ids) and not _are_positions(labels.index):
            warnings.warn(
                "The matrix has no ids, so the labels' ids were not used: the labels must be in "
                "the order of its rows.",
                stacklevel=2,
            )
        square = pd.DataFrame(values, index=ids, columns=ids, copy=False)
        try:
            group_of = None if groups is None else align(square, groups)[1]
        except ValueError as error:
            raise ValueError(f"--groups: {error}") from None
        return cls(square if has_ids(ids) else values, y, group_of)

    def with_matrix(self, table: pd.DataFrame, *, is_similarity: bool) -> Self:
        ids = square_ids(table)[0]
        values = _aligned(table, pd.Series(0, index=ids), is_similarity)[0]
        check_values(values, cell_namer(table, as_text(ids)), is_similarity)
        order = match_objects(row_ids(self.X), ids, len(self.labels))
        values = values if order is None else values[np.ix_(order, order)]
        return replace(self, also=(*self.also, values))

    def values_for(self, name: str) -> Any:
        """The `X` of a model: all the matrices if it takes several, and otherwise the first."""
        return np.dstack([self.X, *self.also]) if self.also and name in SEVERAL_METRICS else self.X

    def fit(self, settings: Settings, name: str, *, verbose: bool = False) -> Any:
        model = settings.build(name, len(self.classes), verbose=verbose)
        options = {"groups": self.groups} if name in TUNED_MODELS else {}
        model.fit(self.values_for(name), self.labels, **options)
        model.read_as_ = self.read_as
        if self.also and (ids := row_ids(self.X)) is not None:
            model.ids_ = as_text(ids)  # an array of several matrices has none of its own
        return model

    @cached_property
    def ids(self) -> Array:
        ids = row_ids(self.X)
        return as_text(ids) if ids is not None and has_ids(ids) else np.arange(len(self.labels))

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


def _aligned(table: pd.DataFrame, labels: pd.Series, is_similarity: bool) -> tuple[Array, Array]:
    values, y = align(table, labels)
    return with_diagonal(table, values, is_similarity=is_similarity), y


def _are_positions(ids: pd.Index) -> bool:
    """Ids from 0 are joined to a matrix's row numbers, and 1, 2, 3, ... only repeat their order."""
    names, numbers = list(map(str, ids)), list(map(str, range(len(ids) + 1)))
    return set(names) == set(numbers[:-1]) or names == numbers[1:]


def match_objects(first: Any, other: Any, size: int) -> Indices | None:
    """Where the objects of the first matrix are in another. Both must have ids, or neither."""
    if (first is not None and has_ids(first)) != has_ids(other):
        raise ValueError("Only one of it and the first matrix has ids; give ids to both")
    if not has_ids(other) and len(other) != size:
        raise ValueError(f"It has {len(other):,} objects, and the first matrix {size:,}")
    return order_by_id(first, other, "the first matrix", "this one")
