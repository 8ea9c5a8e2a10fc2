"""The one rule that lines up rows, columns, labels and weights by id. pandas is never imported.

Two axes that hold the same ids are joined by them. Where one has no ids, they pair by position, as
do two equally long indexes of different integers, with a warning. Anything else is an error.
"""

import re
import string
import warnings
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from medlvq._util.messages import Message, Phrase, some_of
from medlvq._util.typing import Array, Indices

_R_DOTS = str.maketrans(dict.fromkeys(set(string.punctuation + " ") - {"_"}, "."))


class IdMismatchError(ValueError):
    """Two axes hold different ids."""

    missing: list[str]  # wanted, and not found
    unknown: list[str]  # found, and not wanted


def row_ids(data: Any) -> Any:
    """pandas' index, or the ids of scikit-bio's or Biopython's matrix, or else None."""
    if hasattr(data, "iloc"):
        return data.index
    ids = getattr(data, "ids", getattr(data, "names", None))
    return ids if isinstance(ids, list | tuple) else None


def column_ids(data: Any) -> Any:
    if hasattr(data, "iloc"):
        return getattr(data, "columns", None)
    if isinstance(data, np.ndarray) or not nw.dependencies.is_into_dataframe(data):
        return row_ids(data)
    names = nw.from_native(data, eager_only=True).columns
    # polars gives these names to the columns of a bare array.
    return None if names == [f"column_{j}" for j in range(len(names))] else names


def take_columns(table: Any, order: Indices) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[:, order]
    return nw.from_native(table, eager_only=True)[:, order.tolist()].to_native()


def as_text(ids: Any) -> Array:
    """Ids compare as text, since a CSV file gives numbers down the side and text along the top."""
    return np.array([str(name) for name in ids], dtype=object)


def has_ids(axis: Any) -> bool:
    """False for the default index 0, 1, 2, ..., which pandas gives when there are no ids."""
    values = np.asarray(axis)
    return values.dtype.kind not in "iu" or not np.array_equal(values, np.arange(len(values)))


def spells_positions(axis: Any) -> bool:
    """Whether this is the default index, or the text that a file's header or `ids_` makes of it."""
    return all(str(name) == str(position) for position, name in enumerate(axis))


def square_ids(X: Any) -> tuple[Any, Indices | None]:
    """The axis that names the objects of a square table, and the order its columns must take."""
    rows, columns = row_ids(X), column_ids(X)
    order = order_by_id(rows, columns, "the index of X", "the columns of X")
    if rows is None or (order is None and spells_positions(rows) and not spells_positions(columns)):
        return columns, None
    return rows, order


def aligned_rows(data: Any, ids: Any, name: str) -> Any:
    """The labels, weights or groups in `data` that belong to `ids`, in their order."""
    order = order_by_id(ids, row_ids(data), "the index of X", f"the index of {name}", lookup=True)
    return data if order is None else data.iloc[order]


def order_by_id(
    wanted: Any, found: Any, wanted_in: str, found_in: str, *, lookup: bool = False
) -> Indices | None:
    """Where each wanted id is among those found, or None if the order stays as it is.

    With `lookup`, `found` is the index of a table of samples, which may cover other objects too.
    """
    if wanted is None or found is None or wanted is found:
        return None
    if hasattr(wanted, "equals") and wanted.equals(found):
        return None
    both_named = has_ids(wanted) and has_ids(found)
    are_integers = all(np.asarray(axis).dtype.kind in "iu" for axis in (wanted, found))
    wanted, found = as_text(wanted), as_text(found)
    if not lookup:
        found = undo_r_names(found, wanted)
    if np.array_equal(wanted, found):
        return None
    place, distinct = {name: position for position, name in enumerate(found)}, set(wanted)
    missing = [name for name in dict.fromkeys(wanted) if name not in place]
    unknown = [name for name in place if name not in distinct]

    if not missing and (not unknown or (lookup and both_named)):
        if len(place) < len(found) or len(distinct) < len(wanted):
            names, n_uses = np.unique(
                found if len(place) < len(found) else wanted, return_counts=True
            )
            raise ValueError(
                f"{found_in} and {wanted_in} cannot be aligned, since the id "
                f"{names[n_uses.argmax()]!r} occurs more than once."
            )
        if not both_named:
            _warn_of_shuffled_positions(wanted_in, found_in)
        return np.array([place[name] for name in wanted], dtype=np.intp)
    if not both_named or (not lookup and (spells_positions(wanted) or spells_positions(found))):
        return None
    if lookup and are_integers and len(wanted) == len(found):
        warnings.warn(
            f"The integers in {found_in} differ from those in {wanted_in}, so the rows are paired "
            "by position. If they are ids, mend them; if not, pass to_numpy().",
            stacklevel=2,
        )
        return None
    error = IdMismatchError(
        f"The ids in {found_in} ({len(found)}) differ from those in {wanted_in} ({len(wanted)}). "
        f"Missing: {some_of(sorted(missing)) or 'none'}. "
        f"Unknown: {some_of(sorted(unknown)) or 'none'}."
    )
    error.missing, error.unknown = missing, unknown
    raise error


def undo_r_names(names: Array, ids: Array) -> Array:
    """`names`, with the `ids` put back if R's ``check.names`` made them of those: 1-a as X1.a."""
    if not (strange := set(names) - set(ids)):
        return names
    originals = {
        re.sub(r"^(?![^\W\d_]|\.(?!\d))", "X", name).translate(_R_DOTS): name for name in ids
    }
    if len(originals) < len(ids) or not strange <= originals.keys():
        return names
    return np.array([originals[name] if name in strange else name for name in names], dtype=object)


def _warn_of_shuffled_positions(wanted_in: str, found_in: str) -> None:
    """The numbers may be real ids, or only what a shuffle left behind of a default index."""
    text = (
        f"Of {wanted_in} and {found_in}, one is the default 0, 1, 2, ... and the other a shuffle "
        "of it, so they are joined by id. If that is meant, call sort_index() on the shuffled one; "
        "to pair them by position, pass it through to_numpy()."
    )
    warnings.warn(Message(Phrase(text, "shuffled positions")), stacklevel=2)
