"""Lining up pandas objects by their ids. pandas itself is never imported."""

from typing import Any

import numpy as np

from medlvq._typing import Array, Indices


def row_ids(data: Any) -> Any:
    """The index of a DataFrame or Series, and otherwise None."""
    return data.index if hasattr(data, "iloc") else None


def column_ids(data: Any) -> Any:
    return getattr(data, "columns", None)


def as_text(ids: Any) -> Array:
    """Ids compare as text, since a CSV file gives numbers down the side and text along the top."""
    return np.array([str(name) for name in ids], dtype=object)


def are_positions(ids: Any) -> bool:
    """Whether these are only the numbers 0, 1, 2, ... that pandas gives when there are no ids."""
    return all(str(name) == str(position) for position, name in enumerate(ids))


def order_by_id(wanted: Any, found: Any, wanted_in: str, found_in: str) -> Indices | None:
    """Where each wanted id is among those found, or None if the order stays as it is."""
    if wanted is None or found is None or wanted is found:
        return None
    if hasattr(wanted, "equals") and wanted.equals(found):
        return None
    wanted, found = as_text(wanted), as_text(found)
    if np.array_equal(wanted, found):
        return None
    place = {name: position for position, name in enumerate(found)}
    if place.keys() == set(wanted):
        if not len(place) == len(found) == len(wanted):
            names, counts = np.unique(np.r_[wanted, found], return_counts=True)
            raise ValueError(
                f"{found_in} and {wanted_in} cannot be aligned, since the id "
                f"{names[counts.argmax()]!r} occurs more than once."
            )
        return np.array([place[name] for name in wanted], dtype=np.intp)
    if are_positions(wanted) or are_positions(found):
        return None
    raise ValueError(
        f"The ids in {found_in} ({len(found)}) differ from those in {wanted_in} ({len(wanted)}). "
        f"Missing: {_some(set(wanted) - place.keys())}. "
        f"Unknown: {_some(place.keys() - set(wanted))}."
    )


def aligned_rows(data: Any, X: Any, name: str) -> Any:
    """`data` in the order of the rows of `X`."""
    order = order_by_id(row_ids(X), row_ids(data), "the index of X", f"the index of {name}")
    return data if order is None else data.iloc[order]


def _some(names: set[str]) -> str:
    listed = ", ".join(map(repr, sorted(names)[:5])) or "none"
    return listed + (f" and {len(names) - 5} more" if len(names) > 5 else "")
