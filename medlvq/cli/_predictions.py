"""``predict``: find the columns that a model needs, and say what it makes of each row."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import medlvq
from medlvq._columns.metric import FittedMetric
from medlvq._data.ids import as_text, has_ids, undo_r_names
from medlvq._predictor.predictor import Predictor
from medlvq._util.arrays import row_blocks
from medlvq._util.messages import Note, naming_metric, some_of
from medlvq._util.typing import Array, Indices
from medlvq.cli._study import match_objects
from medlvq.io._known import KnownIds
from medlvq.io._matrix import read_knowing

_FORMULA = re.compile(r"[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def load_predictor(path: Path, n_matrices: int) -> Predictor:
    predictor = medlvq.load(path)._predictor
    if predictor.prototypes.objects is not None:
        raise ValueError(
            f"{path} was fitted on objects with a metric, and the command reads only matrices; "
            "use it from Python, with medlvq.load."
        )
    names = [metric.name for metric in predictor.prototypes.metrics]
    if len(names) == 1 < n_matrices:
        raise ValueError(f"{path} was fitted on one matrix; leave out --also.")
    if len(names) != n_matrices:
        raise ValueError(
            f"{path} was fitted on the {len(names)} matrices {some_of(names, 100)}; give one for "
            "each in that order, all but the first with --also."
        )
    return predictor


def read_queries(
    predictor: Predictor, paths: Sequence[Path], format: str | None
) -> list[pd.DataFrame]:
    """A table for each metric. The model's ids tell a header from values."""
    ids, tables = predictor.inputs.ids, []
    for (_, rows, _), path in zip(predictor.prototypes.by_metric, paths, strict=True):
        known = None if ids is None else KnownIds(set(ids), set(ids[rows]))
        tables.append(read_knowing(path, format, known) if len(rows) else pd.DataFrame())
    return tables


def predictions(predictor: Predictor, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """For each object its id, its label, its score and the prototype that tells most for it."""
    parts: list[Array] = []
    index: Any = None
    for (metric, rows, _), table in zip(predictor.prototypes.by_metric, tables, strict=True):
        if len(rows):
            with naming_metric(metric.name):
                own_index, values = _prototype_values(predictor, metric, rows, table)
                order = None if index is None else match_objects(index, own_index, len(index))
            index = own_index if index is None else index
            parts.append(values if order is None else values[order])
    joined, convert = np.hstack(parts) if parts[1:] else parts[0], predictor.prototypes.convert
    blocks = (convert(FittedMetric.clean, joined[rows]) for rows in row_blocks(joined.shape, 2**20))
    decisions, reasons = [], []
    for values in blocks:
        decisions.append(predictor.decision(values))
        reasons.append(predictor.prototypes.rows[predictor.reasons(values, decisions[-1])[0][:, 0]])
    decision = np.concatenate(decisions)
    return pd.DataFrame(
        {
            "id": index,
            "label": predictor.labels(decision),
            "score": decision.max(axis=1) if decision.ndim == 2 else predictor.sign * decision,
            "prototype": training_ids(predictor, np.concatenate(reasons)),
        }
    )


def _prototype_values(
    predictor: Predictor, metric: FittedMetric, rows: Indices, table: pd.DataFrame
) -> tuple[pd.Index, Array]:
    """The new objects' ids, and their checked values to the training objects `rows`."""
    inputs = predictor.inputs
    if inputs.ids is not None and has_ids(table.columns):
        table = _needed_columns(inputs.ids[rows], inputs.ids, table)
        return table.index, inputs.read_matrix(table, metric, inputs.ids[rows], None, len(rows))
    if table.shape[1] != inputs.n_features:
        raise ValueError(
            f"The {'model' if inputs.ids is None else 'matrix'} has no ids for the training "
            f"objects, so the matrix needs a column for each of the {inputs.n_features:,}, in "
            f"their order; it has {table.shape[1]:,}."
        )
    return table.index, inputs.read_matrix(table.to_numpy(), metric, None, None)[:, rows]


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
    table = table.set_axis(undo_r_names(as_text(table.columns), all_ids), axis="columns")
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
