"""`Cached`, and what any ``metric=`` that is not precomputed stands for."""

import os
from pathlib import Path
from typing import Any, Self

from medlvq._util.typing import Floats
from medlvq.proximity._base import Proximity
from medlvq.proximity._functions import Pairwise
from medlvq.proximity._named import Levenshtein, VectorMetric, is_scipy_metric
from medlvq.proximity._store import Store

# The names that scikit-learn and chemists give to some of SciPy's metrics.
_ALIASES = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean", "tanimoto": "jaccard"}


class Cached(Proximity):
    """A metric that remembers its values, by the content of the objects.

    Copies and clones share what it remembers, so cross-validation and searches pay for each pair
    once. Values lie on disk. Memory holds only an index, of about 50 bytes for each object of each
    stored tile.

    Parameters
    ----------
    metric : str, callable or medlvq.proximity object
        Its values are kept apart from others' by its name, its settings and what it has learned.
    path : str or path, default=None
        A file that outlives the process, and that several processes may use at once. Without one,
        each process has a temporary store of its own.

    Examples
    --------
    >>> from medlvq.proximity import Cached
    >>> calls = []
    >>> metric = Cached(lambda a, b: calls.append((a, b)) or abs(a - b))
    >>> metric.pairwise([1, 1, 1], [4, 4]).shape, calls
    ((3, 2), [(1, 4)])
    """

    def __init__(self, metric: Any, path: str | os.PathLike[str] | None = None) -> None:
        self.metric = metric
        self.path = path
        self._store = Store(None if path is None else Path(path).absolute())

    def __sklearn_clone__(self) -> Self:
        clone = super().__sklearn_clone__()
        clone._store = self._store
        return clone

    def set_params(self, **params: Any) -> Self:
        super().set_params(**params)
        if "path" in params:
            Cached.__init__(self, self.metric, self.path)
        return self

    @property
    def is_similarity(self) -> bool:  # type: ignore[override]
        return as_proximity(self).is_similarity

    @property
    def symmetric(self) -> bool:  # type: ignore[override]
        return as_proximity(self).symmetric

    def fit(self, X: Any, y: Any = None) -> Self:
        self.proximity_ = as_proximity(self).fit(X, y)
        return self

    def pairwise(self, A: Any, B: Any) -> Floats:
        return (getattr(self, "proximity_", None) or as_proximity(self)).pairwise(A, B)


def as_proximity(metric: Any) -> Proximity:
    """A new, unfitted proximity. For `Cached`, it is the metric inside, with the store attached."""
    if isinstance(metric, Proximity):
        is_wrapper = isinstance(metric, Cached)
        params = metric.get_params(deep=False)
        proximity = as_proximity(params["metric"]) if is_wrapper else type(metric)(**params)
        if metric._store is not None:
            proximity._store = metric._store
        return proximity
    if isinstance(metric, str):
        if metric.lower() == "levenshtein":
            return Levenshtein()
        if is_scipy_metric(name := _ALIASES.get(metric.lower(), metric.lower())):
            return VectorMetric(name)
    elif callable(metric) and not isinstance(metric, type):
        return Pairwise(metric)
    raise ValueError(
        "metric must be 'precomputed', 'precomputed_similarity', 'levenshtein', the name of one "
        "of SciPy's metrics, a function d(a, b), a medlvq.proximity object or a dict of those; "
        f"Cached takes one that is not precomputed; got {metric!r}."
    )
