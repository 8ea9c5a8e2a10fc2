"""``align``: a square matrix and its labels as arrays in one order."""

import numpy as np
import pandas as pd

from medlvq.io._messages import some_of


def align(matrix: pd.DataFrame, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Put a square matrix's columns and its labels in the order of its rows.

    Labels are joined by id, and those of other ids are ignored. A matrix without ids is joined
    by position, and then needs exactly one label for each row.

    Returns
    -------
    X, y : numpy.ndarray
        ``X`` shares the matrix's memory, unless its columns had to be reordered.

    Raises
    ------
    ValueError
        If the rows and columns are not the same objects, or an object has no label.
    """
    if not isinstance(matrix, pd.DataFrame) or not isinstance(labels, pd.Series):
        raise TypeError(
            "align takes a DataFrame and a Series, as read_matrix and read_labels return, not "
            f"{type(matrix).__name__} and {type(labels).__name__}."
        )
    for part, ids in ("rows", matrix.index), ("columns", matrix.columns), ("labels", labels.index):
        if ids.has_duplicates:
            repeated = some_of(ids[ids.duplicated()].unique())
            raise ValueError(f"The {part} repeat the id {repeated}; give each object its own id.")
    return _square_values(matrix), _labels_of_rows(matrix, labels)


def _has_ids(axis: pd.Index) -> bool:
    return not (isinstance(axis, pd.RangeIndex) and axis.equals(pd.RangeIndex(len(axis))))


def _square_values(matrix: pd.DataFrame) -> np.ndarray:
    rows, columns = matrix.index, matrix.columns
    values = matrix.to_numpy()
    if _has_ids(rows) and _has_ids(columns) and not rows.equals(columns):
        strays = [
            f"{some_of(ids)} only among the {part}"
            for part, ids in (
                ("rows", rows.difference(columns, sort=False)),
                ("columns", columns.difference(rows, sort=False)),
            )
            if len(ids)
        ]
        if strays:
            raise ValueError(
                f"The {len(rows):,} x {len(columns):,} matrix has {', and '.join(strays)}; "
                "training needs every object against every other, under the same ids."
            )
        return values.take(columns.get_indexer(rows), axis=1)
    if len(rows) != len(columns):
        raise ValueError(
            f"The matrix is {len(rows):,} x {len(columns):,}, but training needs a square one; "
            "if its layout was misjudged, pass format= (--format)."
        )
    # With ids on one axis only, nothing but symmetry shows that the other has the same order.
    if _has_ids(rows) != _has_ids(columns) and not np.allclose(values[0], values[:, 0]):
        raise ValueError(
            "The matrix has ids on one axis only, and its first row and column differ, so the two "
            "may be in different orders; give ids to both the rows and the columns."
        )
    return values


def _labels_of_rows(matrix: pd.DataFrame, labels: pd.Series) -> np.ndarray:
    ids = matrix.index if _has_ids(matrix.index) else matrix.columns
    if not _has_ids(ids):
        if len(labels) != len(ids):
            raise ValueError(
                f"The matrix has no ids, so its {len(ids):,} rows are matched to labels by "
                f"position, but there are {len(labels):,} labels; give one for each row."
            )
    elif not _has_ids(labels.index):
        raise ValueError("The matrix has ids but the labels have none; add a column of ids.")
    elif not labels.index.isin(ids).any():
        raise ValueError(
            f"There is no label for any of the matrix's ids ({some_of(ids, 3)}); the labels are "
            f"for {some_of(labels.index, 3)}. Put the same ids in the label table's first column."
        )
    else:
        labels = labels.reindex(ids)
    unlabelled = labels.index[labels.isna()]
    if len(unlabelled):
        kind = "" if _has_ids(labels.index) else "the rows at positions "
        raise ValueError(
            f"There is no label for {kind}{some_of(unlabelled)}; "
            "label every object, or remove it from the matrix."
        )
    return labels.to_numpy()
