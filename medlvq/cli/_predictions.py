"""``predict``: find the columns that a model needs, and say what it makes of each row."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import medlvq
from medlvq._typing import Array, Indices
from medlvq.cli._console import Note
from medlvq.io._align import _has_ids
from medlvq.io._messages import some_of

_FORMULA = re.compile(r"[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def load_model(path: Path) -> Any:
    model = medlvq.load(path)
    if model.proximity_ is not None:
        raise ValueError(
            f"{path} was fitted on objects with a metric, and the command reads only matrices; "
            "use it from Python, with medlvq.load."
        )
    return model


def predictions(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    """For each object its id, its label, its score and the prototype that tells most for it."""
    by_id = model.ids_ is not None and _has_ids(table.columns)
    if by_id:
        table = _needed_columns(model, table)
    elif table.shape[1] != model.n_features_in_:
        raise ValueError(
            f"The {'model' if model.ids_ is None else 'matrix'} has no ids for the training "
            f"objects, so the matrix needs a column for each of the {model.n_features_in_:,}, in "
            f"their order; it has {table.shape[1]:,}."
        )
    decision, reasons = _decide(model, table if by_id else table.to_numpy())
    return pd.DataFrame(
        {
            "id": table.index,
            "label": model._labels(decision),
            "score": _scores(model, decision),
            "prototype": training_ids(model, reasons),
        }
    )


def kept_rows(model: Any) -> Indices:
    """The training objects that prediction needs: the prototypes, or for KNeighbors all."""
    if isinstance(model, medlvq.KNeighbors):
        return np.arange(len(model.codes_))
    return model.prototype_indices_


def training_ids(model: Any, rows: Indices) -> Array:
    return rows if model.ids_ is None else model.ids_[rows]


def positive_label(model: Any) -> Any:
    return getattr(model, "pos_label_", model.classes_[1])


def as_csv(table: pd.DataFrame) -> str:
    cells = table.assign(**{name: table[name].map(_inert) for name in ("id", "label", "prototype")})
    return cells.to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _needed_columns(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis(table.columns.astype(str), axis="columns")
    needed = pd.Index(training_ids(model, kept_rows(model)))
    if _is_sideways(table, needed, model.ids_):
        warnings.warn(
            "The training objects are in the rows, or first in each pair, so the others are "
            "taken as the new ones.",
            Note,
            stacklevel=2,
        )
        table = table.T
    if len(missing := needed.difference(table.columns, sort=False)):
        raise ValueError(
            f"The matrix has no column for {some_of(missing)}, which the model needs; its columns "
            f"are {some_of(table.columns, 3)}."
        )
    return table[needed]


def _is_sideways(table: pd.DataFrame, needed: pd.Index, training: Array) -> bool:
    """Whether the new objects are the columns, as a list of pairs may well have them."""
    rows, columns = table.index, table.columns
    if not needed.isin(rows).all():
        return False
    if not needed.isin(columns).all():
        return True
    return rows.isin(training).all() and not columns.isin(training).all()


def _decide(model: Any, values: Any) -> tuple[Array, Indices]:
    """The decision function, and the training row that is each object's first reason."""
    if isinstance(model, medlvq.KNeighbors):
        nearest = np.argmax if model.is_similarity_ else np.argmin
        return model.decision_function(values), nearest(np.asarray(values), axis=1)
    is_narrowed = isinstance(values, pd.DataFrame)
    values = model._read_prototype_values(values) if is_narrowed else model.transform(values)
    reasons = model._explain(values)["prototype"].reshape(len(values), -1)
    return model.decision_function_from_prototypes(values), reasons[:, 0]


def _scores(model: Any, decision: Array) -> Array:
    if decision.ndim == 2:
        return decision.max(axis=1)
    return decision if positive_label(model) == model.classes_[1] else -decision
