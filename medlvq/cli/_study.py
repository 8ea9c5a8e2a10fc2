"""The training data of a command: a matrix, its labels and any groups, in one order."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from medlvq._data.ids import has_ids, square_ids
from medlvq._util.messages import quoted, some_of
from medlvq._util.typing import Array
from medlvq.io import align, read_labels, read_matrix


@dataclass(frozen=True)
class Study:
    matrix: Any  # a DataFrame if it has ids, which a model then keeps; otherwise an array
    labels: Array
    groups: Array | None = None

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


def read_study(
    matrix: Path, labels: Path, format: str | None, column: str | None, groups: str | None = None
) -> Study:
    # The labels go first: a mistyped column should not wait for a large matrix.
    y = read_labels(labels, column)
    group_of = None if groups is None else read_labels(labels, groups)
    return Study.join(read_matrix(matrix, format=format), y, group_of)
