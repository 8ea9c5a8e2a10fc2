"""The prototypes on a two-dimensional map of the dissimilarities."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy.linalg import eigh

from medlvq._util.checks import check_count
from medlvq._util.typing import Floats, Indices
from medlvq.plot._axes import add_legend_beside, given_or_new, look, shortened
from medlvq.plot._training import class_codes, dissimilarities_among, fitted_attribute

_MOST_CLASSES_NAMED = 30  # a longer legend leaves no room for the map


def prototype_map(
    model: Any,
    X: Any,
    y: Any,
    *,
    max_objects: int = 1000,
    random_state: int | None = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the training objects on their first two principal coordinates, and ring the prototypes.

    Parameters
    ----------
    model : a fitted prototype model
    X, y : what the model was fitted on, in any ``metric=`` mode
    max_objects : int, default=1000
        Of more objects, a random sample of this size is drawn. It always holds all the prototypes.
    random_state : int or None, default=0
    ax : matplotlib.axes.Axes, optional
    """
    prototypes = fitted_attribute(model, "prototype_indices_", "a model with prototypes")
    codes = class_codes(model, X, y)
    rows = _sample(len(codes), prototypes, check_count("max_objects", max_objects), random_state)
    points = _principal_coordinates(dissimilarities_among(model._predictor, X, rows))
    is_prototype = np.isin(rows, prototypes)

    ax = given_or_new(ax)
    plain = {"s": np.clip(4000 / len(rows), 10, 36), "alpha": 0.55, "linewidths": 0}
    ringed = {"s": 90, "edgecolors": "black", "linewidths": 1.3, "zorder": 3}
    for code in range(len(model.classes_)):
        members = codes[rows] == code
        for shown, style in (members & ~is_prototype, plain), (members & is_prototype, ringed):
            ax.scatter(points[shown, 0], points[shown, 1], **(style | look(code)))
    ax.set(xlabel="Principal coordinate 1", ylabel="Principal coordinate 2")
    ax.set_aspect("equal", adjustable="datalim")
    if len(rows) < len(codes):
        ax.set_title(f"{len(rows):,} of {len(codes):,} objects", loc="right", fontsize="small")

    named = model.classes_ if len(model.classes_) <= _MOST_CLASSES_NAMED else []
    keys = [Line2D([], [], linestyle="", **look(code)) for code in range(len(named))]
    ring = Line2D([], [], linestyle="", marker="o", markersize=9, color="black", fillstyle="none")
    add_legend_beside(ax, [*keys, ring], [*map(shortened, named), "prototype"])
    return ax


def _sample(n_objects: int, prototypes: Indices, size: int, seed: int | None) -> Indices:
    others = np.random.default_rng(seed).permutation(np.delete(np.arange(n_objects), prototypes))
    return np.union1d(prototypes, others[: max(size - len(prototypes), 1)])


def _principal_coordinates(dissimilarities: Floats) -> Floats:
    """Classical scaling, of the symmetric part and with each object at 0 from itself."""
    unit = dissimilarities.max() or 1.0  # so that the squares neither overflow nor underflow
    scaled = dissimilarities / unit
    products = -0.5 * ((scaled + scaled.T) / 2) ** 2
    np.fill_diagonal(products, 0)
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    variances, directions = eigh(products)
    return unit * (directions[:, [-1, -2]] * np.sqrt(np.maximum(variances[[-1, -2]], 0)))
