"""The maximum-entropy distributions of `SimilarityDiscriminant`, over their histograms."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from medlvq._data.labels import class_index
from medlvq._util.typing import Floats
from medlvq.plot._axes import add_legend, given_or_new, shortened
from medlvq.plot._training import class_codes, fitted_attribute

_MOST_BINS = 24


def maxent_fits(model: Any, X: Any, y: Any, *, medoid: Any = None, ax: Axes | None = None) -> Axes:
    """Draw each class's values to one medoid as a histogram, and its fitted distribution as a line.

    Both are shares of the class in each bin, on the metric's own scale.

    Parameters
    ----------
    model : a fitted SimilarityDiscriminant
    X, y : what the model was fitted on
    medoid : label, optional
        The class whose medoid is meant. By default, the first.
    ax : matplotlib.axes.Axes, optional
    """
    fitted_attribute(model, "lambdas_", "a SimilarityDiscriminant")
    column = 0 if medoid is None else class_index(model.classes_, medoid, "medoid")
    codes = class_codes(model, X, y)
    # The distributions are of similarities. The same change of sign takes them back to values.
    convert = model._predictor.prototypes.metrics[0].similarities
    similarities = convert(np.asarray(model.transform(X))[:, column])
    edges = _bin_edges(model.support_, model.continuous_, len(codes))

    ax = given_or_new(ax)
    lines, centres = [], (edges[:-1] + edges[1:]) / 2
    for code in range(len(model.classes_)):
        counts, _ = np.histogram(similarities[codes == code].clip(edges[0], edges[-1]), edges)
        ax.stairs(counts / counts.sum(), convert(edges), fill=True, alpha=0.3, color=f"C{code}")
        shares = _fitted_shares(model, code, column, edges)
        lines += ax.plot(convert(centres), shares, marker=".", color=f"C{code}")
    kind = "Similarity" if model.is_similarity_ else "Dissimilarity"
    ax.set_xlabel(f"{kind} to the medoid of {shortened(model.classes_[column])}", parse_math=False)
    ax.set_ylabel("Share of the class")
    add_legend(ax, lines, [shortened(label) for label in model.classes_])
    return ax


def _bin_edges(support: Floats, continuous: bool, n_objects: int) -> Floats:
    low, high = support[0], support[-1]
    if low == high:
        return np.array([low - 0.5, high + 0.5])
    if continuous or len(support) > _MOST_BINS:
        return np.linspace(low, high, int(np.clip(np.sqrt(n_objects), 10, _MOST_BINS)) + 1)
    between = (support[:-1] + support[1:]) / 2
    return np.r_[2 * low - between[0], between, 2 * high - between[-1]]


def _fitted_shares(model: Any, code: int, column: int, edges: Floats) -> Floats:
    slope, log_gamma = model.lambdas_[code, column], model.log_gammas_[code, column]
    if not model.continuous_:
        masses = np.exp(log_gamma + slope * model.support_)
        return np.histogram(model.support_, edges, weights=masses)[0]
    # The bins are equally wide, so each one's integral is the same multiple of its peak density.
    peaks = np.maximum(slope * edges[:-1], slope * edges[1:])
    masses = np.exp(peaks - peaks.max())
    return masses / masses.sum()
