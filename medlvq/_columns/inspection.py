"""One look at a metric's training values, for the mistakes that would give a quietly bad model.

Matrices, files and functions all get the same look. It reads a few columns, so it costs next to
nothing, and for a function it uses values that were evaluated anyway.
"""

import warnings
from typing import Any

import numpy as np

from medlvq._columns.metric import FittedMetric, Name
from medlvq._util.messages import Message, Phrase, about_metric, some_of
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.proximity._values import AS_SIMILARITIES, FUNCTION_AS_SIMILARITY

# The key in a DataFrame's ``attrs`` by which a reader says that its file gave no diagonal.
NO_DIAGONAL = "medlvq_no_diagonal"
_FAR = 25  # times the usual dissimilarity
_REMEDIES = {
    # By whether the values come from a function, and whether they were declared similarities.
    (False, False): AS_SIMILARITIES,
    (False, True): Phrase("pass metric='precomputed'", "as dissimilarities"),
    (True, False): FUNCTION_AS_SIMILARITY,
    (True, True): "leave out is_similarity=True",
}


class SuspectValues(UserWarning):
    """The training values are probably not what the user meant."""


def sample_of(n_columns: int, size: int = 32) -> Indices:
    """The places of the columns to look at, evenly spread."""
    return np.unique(np.linspace(0, n_columns - 1, min(n_columns, size)).astype(np.intp))


def width_of_look(n_objects: int) -> int:
    """Of many objects, a few columns hold evidence enough, and more would cost memory."""
    return 32 if n_objects <= 4000 else 7


def inspect(values: Array, own_rows: Indices, metric: FittedMetric) -> Array:
    """Warn of what is amiss in the (N, k) `values` to the objects `own_rows`.

    Returns, for each of the N objects, whether it lies far outside all the others.
    """
    values = metric.clean(values)
    is_halved = warn_if_halved(values[own_rows], metric.name)
    if not is_halved and (metric.proximity is None or metric.proximity._is_users):
        _warn_if_reversed(values, own_rows, metric)
    # The median ignores any outliers among the columns, and the quantile those among the rows.
    remoteness = np.median(
        metric.dissimilarities(values[:, sample_of(len(own_rows), 7)]) / 2, axis=1
    )
    usual = np.quantile(remoteness, 0.8, method="lower")
    return (remoteness / _FAR > usual) & (usual > 0) & (not is_halved)


def outliers_among(is_far: Array, codes: Codes, ids: Array | None, name: Name) -> Array:
    """The far objects, with a warning. Over a quarter of a class is that class's nature."""
    is_far = is_far & (np.bincount(codes, is_far) <= np.bincount(codes) / 4)[codes]
    if is_far.any():
        rows = np.flatnonzero(is_far)
        which = f"in row {some_of(rows)}" if ids is None else some_of(ids[rows])
        text = (
            f"The object {which} is over {_FAR} times as far from the others as is usual, as a "
            "failed sample or a code for a missing value would be. Check it. Linear models, which "
            "it would spoil, leave it out."
        )
        warnings.warn(about_metric(name, text), SuspectValues, stacklevel=2)
    return is_far


def warn_if_halved(square: Floats, name: Name = None) -> bool:
    """Whether the two triangles cannot be of one measure, however asymmetric that is."""
    rows, columns = np.triu_indices(len(square), 1)
    halves = {"upper": square[rows, columns], "lower": square[columns, rows]}
    upper, lower = halves.values()
    if len(square) < 4 or np.mean(upper != lower) < 0.75:
        return False
    if constant := [side for side, half in halves.items() if half.min() == half.max()]:
        side = min(constant, key=lambda side: abs(halves[side][0]))
        finding = f"The {side} triangle of the matrix holds only {halves[side][0]:g}"
    elif len(square) > 4 and (
        _lies_below(upper, lower) or _lies_below(lower, upper) or _opposes(upper, lower)
    ):
        finding = (
            f"The upper triangle of the matrix ({upper.min():g} to {upper.max():g}) and the lower "
            f"({lower.min():g} to {lower.max():g}) seem to hold different measures"
        )
    else:
        return False
    harm = ", and a model would learn the order of the rows. Fill both from the half that you mean."
    warnings.warn(about_metric(name, finding + harm), SuspectValues, stacklevel=2)
    return True


def _lies_below(first: Floats, second: Floats) -> bool:
    return bool(np.quantile(first, 0.95) < np.quantile(second, 0.05))


def _opposes(first: Floats, second: Floats) -> bool:
    """Whether one half rises as the other falls, as a distance and a similarity do."""
    ranks = [np.unique(half, return_inverse=True)[1] for half in (first, second)]
    return bool(np.min(np.corrcoef(ranks)) < -0.9)


def refuse_unfilled_half(matrix: Array) -> None:
    if matrix.dtype.kind != "f" or not 2 < len(matrix) == matrix.shape[1]:
        return
    square = matrix[np.ix_(*[sample_of(len(matrix))] * 2)]
    rows, columns = np.triu_indices(len(square), 1)
    for side, view in ("upper", square), ("lower", square.T):
        if not np.isfinite(view[rows, columns]).any() and np.isfinite(view[columns, rows]).any():
            raise ValueError(
                f"The {side} triangle of the matrix is {'NaN' if np.isnan(view[0, 1]) else 'inf'}. "
                "Fill it from the other half, and give the diagonal its values too."
            )


def _warn_if_reversed(values: Floats, own_rows: Indices, metric: FittedMetric) -> None:
    """An object is usually more like itself than like the others; say so if it is not."""
    alike = metric.similarities(values)
    selves = alike[own_rows, np.arange(len(own_rows))]
    is_nearer = alike - selves > 1e-6 * np.abs(selves)
    if is_nearer.sum() > 4 * (alike < selves).sum() + len(own_rows):
        is_function = metric.proximity is not None
        evidence = "its values of objects to themselves" if is_function else "its diagonal"
        _advise(evidence, metric)
    elif metric.is_similarity and is_nearer.mean() > 0.05 and np.ptp(selves) > 0:
        text = (
            "Many objects are more similar to others than to themselves, as under a kernel that is "
            "not normalised, so the large ones would seem near to all. Pass "
            "s(a, b) / sqrt(s(a, a) s(b, b)), or the distance sqrt(s(a, a) + s(b, b) - 2 s(a, b))."
        )
        warnings.warn(about_metric(metric.name, text), SuspectValues, stacklevel=2)


def warn_if_labels_disagree(matrix: Array, codes: Codes, metric: FittedMetric) -> None:
    """For a matrix whose file had no diagonal: classmates should not be the less alike."""
    from scipy.stats import mannwhitneyu  # it is slow to import, and seldom needed

    sample = sample_of(len(matrix))
    rows, columns = (sample[side] for side in np.triu_indices(len(sample), 1))
    alike, is_same = (
        metric.similarities(metric.clean(matrix[rows, columns])),
        codes[rows] == codes[columns],
    )
    if is_same.any() and not is_same.all() and np.ptp(alike):
        wins, p = mannwhitneyu(alike[~is_same], alike[is_same], alternative="greater")
        if p < 2e-3 and wins > 0.65 * is_same.sum() * (~is_same).sum():
            _advise("the labels", metric)


def _advise(evidence: str, metric: FittedMetric) -> None:
    is_function, seems = metric.proximity is not None, "dis" * metric.is_similarity + "similarities"
    subject = ("the metric gives",) if is_function else (Phrase("X", "matrix"), " holds")
    remedy = _REMEDIES[is_function, metric.is_similarity]
    text = Message(f"Judging by {evidence}, ", *subject, f" {seems}. If so, ", remedy, ".")
    warnings.warn(about_metric(metric.name, text), SuspectValues, stacklevel=2)


def lacks_diagonal(X: Any) -> bool:
    return hasattr(X, "iloc") and bool(X.attrs.get(NO_DIAGONAL))


def with_diagonal(X: Any, values: Array, *, is_similarity: bool) -> Array:
    """The `values` of the table `X`. A similarity that its file left out becomes the largest."""
    if not (is_similarity and lacks_diagonal(X)):
        return values
    is_self = np.equal.outer(X.index.to_numpy(), X.columns.to_numpy()) & (values == 0)
    return np.where(is_self, values.max(where=~is_self, initial=values.min()), values)


def warn_if_beyond_training(values: Array, metric: FittedMetric) -> None:
    if (
        metric.is_similarity
        and values.size
        and values.max() - metric.largest > abs(metric.largest) / 2 > 0
    ):
        text = (
            f"Some similarities are far above {metric.largest:g}, the largest in training, and "
            "count only as that. Check that they are in the same unit."
        )
        warnings.warn(about_metric(metric.name, text), stacklevel=2)
