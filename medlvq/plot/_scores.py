"""scikit-learn's displays, for several curves at once and for labels that must stay text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import ConfusionMatrixDisplay, PrecisionRecallDisplay, RocCurveDisplay

from medlvq._data.labels import encode_labels
from medlvq.plot._axes import add_legend, given_or_new, shortened

Curves = Mapping[Any, tuple[Any, Any]]
_MOST_CLASSES_WITH_COUNTS = 15


def roc(curves: Curves, *, ax: Axes | None = None) -> Axes:
    """Draw a ROC curve for each entry of ``{name: (is_positive, scores)}``, with its area."""
    ax = given_or_new(ax)
    ax.plot([0, 1], [0, 1], color="0.7", linestyle=":", linewidth=1)
    displays = [RocCurveDisplay.from_predictions(*curve, ax=ax) for curve in curves.values()]
    _name_curves(ax, curves, displays, [display.roc_auc for display in displays])
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    return ax


def precision_recall(curves: Curves, *, ax: Axes | None = None) -> Axes:
    """Draw a curve for each entry of ``{name: (is_positive, scores)}``, with its mean precision."""
    ax = given_or_new(ax)
    displays = [PrecisionRecallDisplay.from_predictions(*curve, ax=ax) for curve in curves.values()]
    areas = [display.average_precision for display in displays]
    _name_curves(ax, curves, displays, areas)
    ax.set(xlabel="Recall", ylabel="Precision")
    return ax


def confusion(y_true: Any, y_pred: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how many objects of each class (rows) were given each label (columns)."""
    both = np.concatenate([y_true, y_pred])
    classes, codes = encode_labels(both, len(both))
    ax = given_or_new(ax)
    ConfusionMatrixDisplay.from_predictions(
        *np.split(codes, [len(y_true)]),
        include_values=len(classes) <= _MOST_CLASSES_WITH_COUNTS,
        values_format="d",
        cmap="Blues",
        colorbar=False,
        ax=ax,
    )
    places, names = range(len(classes)), [shortened(label) for label in classes]
    ax.set_xticks(places, names, parse_math=False, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(places, names, parse_math=False)
    return ax


def _name_curves(ax: Axes, curves: Curves, displays: list[Any], areas: list[Any]) -> None:
    labels = [f"{shortened(name)} ({area:.2f})" for name, area in zip(curves, areas, strict=True)]
    lines = [display.line_ for display in displays]
    add_legend(ax, lines, labels, loc="best", frameon=True, edgecolor="none")
