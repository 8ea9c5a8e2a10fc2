"""What a model makes of each object, as a table, and tables as CSV that is safe to open."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from medlvq._predictor.heads import NearestCentroid
from medlvq._predictor.predictor import Predictor, winners
from medlvq._util.typing import Floats

_FORMULA = re.compile(r"[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def predictions(predictor: Predictor, blocks: Iterable[Floats]) -> pd.DataFrame:
    """A row for each object, with gaps for what the model cannot give."""
    tables = [pd.DataFrame(_columns(predictor, values), dtype=object) for values in blocks]
    headings = ["label", "score", "prototype", "probability", "typicality", "nearest"]
    return (pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()).reindex(
        columns=headings
    )


def _columns(predictor: Predictor, values: Floats) -> dict[str, Any]:
    prototypes, decision = predictor.prototypes, predictor.decision(values)
    labels, ids = predictor.labels(decision), predictor.training_ids(prototypes.rows)
    columns = {
        "label": labels,
        "score": decision.max(axis=1) if decision.ndim == 2 else predictor.sign * decision,
        "prototype": ids[predictor.reasons(values, decision)[0][:, 0]],
    }
    # Neither the nearest-centroid rule nor PSVM, which reads raw values, has probabilities.
    if not isinstance(predictor.head, NearestCentroid) and predictor.features.form != "values":
        columns["probability"] = predictor.probabilities(values)[
            np.arange(len(values)), winners(decision)
        ]
    if predictor.record.get("remoteness_") is not None:
        columns["typicality"] = predictor.typicality(values)
    # Values in unlike units do not compare, so the nearest is sought under the weightiest metric.
    distances = -prototypes.convert(lambda metric, own: metric.similarities(own), values)
    weights = np.where(
        prototypes.labels == labels[:, None],
        1 + prototypes.importances[prototypes.metric_places],
        0,
    )
    distances[weights < weights.max(axis=1, keepdims=True)] = np.inf
    columns["nearest"] = np.where(
        weights.any(axis=1), ids[distances.argmin(axis=1)].astype(object), np.array(None)
    )
    return columns


def positive_label(predictor: Predictor) -> Any:
    return predictor.classes[1] if predictor.cut.pos_label is None else predictor.cut.pos_label


def as_csv(table: pd.DataFrame, *, header: bool = True) -> str:
    return table.astype(object).map(_inert).to_csv(index=False, header=header, lineterminator="\n")


def _inert(cell: Any) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = "" if cell is None or cell != cell else str(cell)
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
