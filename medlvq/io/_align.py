"""``align``: a square matrix and its labels as arrays in one order."""

import numpy as np
import pandas as pd

from medlvq._data.ids import IdMismatchError, aligned_rows, has_ids, square_ids
from medlvq._util.messages import Message, option, some_of


def align(matrix: pd.DataFrame, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Put a square matrix's columns and its labels in the order of its rows.

    They are joined as in `fit`: by id, ignoring the labels of other ids. A matrix without ids is
    joined by position, and then needs exactly one label for each row.

    Parameters
    ----------
    matrix : pandas.DataFrame of shape (N, N)
    labels : pandas.Series

    Returns
    -------
    X : ndarray of shape (N, N)
        It shares the matrix's memory, unless its columns had to be reordered.
    y : ndarray of shape (N,)

    Raises
    ------
    ValueError
        If the rows and columns are not the same objects, or an object has no label.

    Examples
    --------
    >>> import pandas as pd
    >>> from medlvq.io import align
    >>> matrix = pd.DataFrame([[0, 3], [3, 0]], index=["a", "b"], columns=["a", "b"])
    >>> align(matrix, pd.Series({"c": "skin", "b": "gut", "a": "tongue"}))[1].tolist()
    ['tongue', 'gut']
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
    values, ids = _square_values(matrix)
    return values, _labels_of(ids, labels)


def _square_values(matrix: pd.DataFrame) -> tuple[np.ndarray, pd.Index]:
    values, size = matrix.to_numpy(), "{:,} x {:,}".format(*matrix.shape)
    try:
        ids, order = square_ids(matrix)
    except IdMismatchError as error:
        sides = ("rows", error.missing), ("columns", error.unknown)
        strays = [f"{some_of(names)} only among the {part}" for part, names in sides if names]
        raise ValueError(
            f"The {size} matrix has {', and '.join(strays)}; "
            "training needs every object against every other, under the same ids."
        ) from None
    if order is not None:
        return values.take(order, axis=1), ids
    if len(values) != len(values.T):
        fault = f"The matrix is {size}, but training needs a square one"
        remedy = option("format=", "--format")
        raise ValueError(Message(fault, "; if its layout was misjudged, pass ", remedy, "."))
    # With ids on one axis only, nothing but symmetry shows that the other has the same order.
    is_named_twice = all(map(has_ids, matrix.axes))
    is_named_twice |= matrix.index.astype(str).equals(matrix.columns.astype(str))
    if not is_named_twice and not np.allclose(values[0], values[:, 0]):
        raise ValueError(
            "The matrix has ids on one axis only, and its first row and column differ, so the two "
            "may be in different orders; give ids to both the rows and the columns."
        )
    return values, ids


def _labels_of(ids: pd.Index, labels: pd.Series) -> np.ndarray:
    # A column of labels in a file of its own has nothing to tie it to the order of named rows.
    if has_ids(ids) and isinstance(labels.index, pd.RangeIndex) and not has_ids(labels.index):
        raise ValueError("The matrix has ids but the labels have none; add a column of ids.")
    try:
        labels = aligned_rows(labels, ids, "the labels")
        unlabelled = labels.index[labels.isna()]
    except IdMismatchError as error:
        unlabelled = error.missing
        if len(unlabelled) == len(ids):
            raise ValueError(
                f"There is no label for any of the matrix's ids ({some_of(ids, 3)}); the labels "
                f"are for {some_of(labels.index, 3)}. Put the same ids in the label table's first "
                "column."
            ) from None
    if len(unlabelled):
        kind = "" if has_ids(labels.index) else "the rows at positions "
        raise ValueError(
            f"There is no label for {kind}{some_of(unlabelled)}; "
            "label every object, or remove it from the matrix."
        )
    if len(labels) != len(ids):
        raise ValueError(
            f"The matrix has no ids, so its {len(ids):,} rows are matched to labels by "
            f"position, but there are {len(labels):,} labels; give one for each row."
        )
    return labels.to_numpy()
