"""``predict``: from the files of new objects to their values to the prototypes."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medlvq._columns.inputs import with_taxa
from medlvq._columns.metric import FittedMetric
from medlvq._data.ids import as_text, has_ids, undo_r_names
from medlvq._predictor.predictor import Predictor
from medlvq._util.arrays import row_blocks
from medlvq._util.messages import Note, naming_metric, some_of
from medlvq._util.progress import Progress
from medlvq._util.typing import Array, Indices
from medlvq.cli._predictions import predictions
from medlvq.cli._study import match_objects
from medlvq.io._known import KnownIds
from medlvq.io._matrix import read_knowing
from medlvq.io._object_table import Request
from medlvq.io._objects import ObjectFile
from medlvq.proximity._named import Levenshtein, VectorMetric

_OBJECTS_PER_BLOCK = 1000


def predict_objects(
    predictor: Predictor, path: Path, column: str | None, label_column: str | None, *, verbose: bool
) -> Iterator[pd.DataFrame]:
    """The predictions, a block at a time. An unreadable object keeps its row, empty."""
    hints, names = dict(predictor.record.get("read_as_") or {}), predictor.inputs.feature_names
    proximity = predictor.prototypes.metrics[0].proximity
    kinds: dict[type, str] = {Levenshtein: "text", VectorMetric: "vectors"}
    if not (
        kind := hints.pop("kind", None)
        or kinds.get(type(proximity))
        or getattr(proximity, "kind", None)
    ):
        raise ValueError(
            "The command cannot read this model's objects; use it from Python, with medlvq.load."
        )
    features, classes = [] if names is None else list(names), set(map(str, predictor.classes))
    file = ObjectFile(
        path, Request(kind, column, label_column, features=features, classes=classes, hints=hints)
    )

    def as_in_training(table: pd.DataFrame) -> pd.DataFrame:
        if kind == "abundances" and names is not None and file.table.has_header:
            return pd.DataFrame(
                with_taxa(table.to_numpy(), table.columns, names), table.index, names
            )
        if names is not None and kind != "series" and table.shape[1] == len(names):
            return table.set_axis(names, axis=1)
        return table

    faults: dict[int, str] = {}
    progress = Progress("Predicting", verbose)
    for rows in row_blocks((len(file.ids), 1), _OBJECTS_PER_BLOCK):
        objects, own_faults = file.objects(rows, as_in_training)
        is_sound = ~np.isin(np.arange(rows.start, rows.stop), list(own_faults))
        sound = objects[is_sound] if names is not None else objects[is_sound].to_numpy()
        table = predictions(predictor, predictor.value_blocks(sound) if is_sound.any() else [])
        table = table.set_axis(np.flatnonzero(is_sound)).reindex(range(len(objects)))
        yield table.set_axis(objects.index)
        faults |= own_faults
        progress.show(rows.stop / len(file.ids))
    if faults:
        count = f"{len(faults):,} of the {len(file.ids):,} objects"
        warnings.warn(f"{count} have no prediction: {file.listing(faults)}.", stacklevel=2)


def predict_matrices(
    predictor: Predictor, paths: Sequence[Path], format: str | None
) -> pd.DataFrame:
    names, ids = [metric.name for metric in predictor.prototypes.metrics], predictor.inputs.ids
    if len(names) == 1 < len(paths):
        raise ValueError("The model was fitted on one matrix; leave out --also.")
    if len(names) != len(paths):
        raise ValueError(
            f"The model was fitted on the {len(names)} matrices {some_of(names, 100)}; give one "
            "for each in that order, all but the first with --also."
        )
    parts: list[Array] = []
    index: Any = None
    for (metric, rows, _), path in zip(predictor.prototypes.by_metric, paths, strict=True):
        if len(rows):
            # The model's ids tell a header from values.
            table = read_knowing(
                path, format, None if ids is None else KnownIds(set(ids), set(ids[rows]))
            )
            with naming_metric(metric.name):
                own_index, values = _prototype_values(predictor, metric, rows, table)
                order = None if index is None else match_objects(index, own_index, len(index))
            index = own_index if index is None else index
            parts.append(values if order is None else values[order])
    joined, convert = np.hstack(parts) if parts[1:] else parts[0], predictor.prototypes.convert
    blocks = (convert(FittedMetric.clean, joined[rows]) for rows in row_blocks(joined.shape, 2**20))
    return predictions(predictor, blocks).set_axis(index)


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
