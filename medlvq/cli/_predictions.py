"""``predict``: find the columns that a model needs, and say what it makes of each row."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import medlvq
from medlvq._data.ids import has_ids
from medlvq._predictor.predictor import Predictor
from medlvq._util.messages import some_of
from medlvq._util.typing import Array, Indices
from medlvq.cli._console import Note

_FORMULA = re.compile(r"[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def load_predictor(path: Path) -> Predictor:
    model = medlvq.load(path)
    if model.proximity_ is not None:
        raise ValueError(
            f"{path} was fitted on objects with a metric, and the command reads only matrices; "
            "use it from Python, with medlvq.load."
        )
    return model._predictor


def predictions(predictor: Predictor, table: pd.DataFrame) -> pd.DataFrame:
    """For each object its id, its label, its score and the prototype that tells most for it."""
    ids, width = predictor.inputs.ids, predictor.inputs.n_features
    if ids is not None and has_ids(table.columns):
        table = _needed_columns(training_ids(predictor, predictor.prototypes.rows), ids, table)
        is_narrowed = table.shape[1] < len(ids)
        blocks = [predictor.read_values(table)] if is_narrowed else predictor.value_blocks(table)
    elif table.shape[1] == width:
        blocks = predictor.value_blocks(table.to_numpy())
    else:
        raise ValueError(
            f"The {'model' if ids is None else 'matrix'} has no ids for the training objects, so "
            f"the matrix needs a column for each of the {width:,}, in their order; it has "
            f"{table.shape[1]:,}."
        )
    decisions, reasons = [], []
    for values in blocks:
        decisions.append(predictor.decision(values))
        reasons.append(predictor.prototypes.rows[predictor.reasons(values, decisions[-1])[0][:, 0]])
    decision = np.concatenate(decisions)
    return pd.DataFrame(
        {
            "id": table.index,
            "label": predictor.labels(decision),
            "score": decision.max(axis=1) if decision.ndim == 2 else predictor.sign * decision,
            "prototype": training_ids(predictor, np.concatenate(reasons)),
        }
    )


def training_ids(predictor: Predictor, rows: Indices) -> Array:
    return rows if predictor.inputs.ids is None else predictor.inputs.ids[rows]


def positive_label(predictor: Predictor) -> Any:
    return predictor.classes[1] if predictor.cut.pos_label is None else predictor.cut.pos_label


def as_csv(table: pd.DataFrame) -> str:
    cells = table.assign(**{name: table[name].map(_inert) for name in ("id", "label", "prototype")})
    return cells.to_csv(index=False, lineterminator="\n")


def _inert(cell: Any) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _needed_columns(prototype_ids: Array, all_ids: Array, table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis(table.columns.astype(str), axis="columns")
    needed = pd.Index(prototype_ids)
    if _is_sideways(table, needed, all_ids):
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
