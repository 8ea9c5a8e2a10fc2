"""The potential support vector machine (Hochreiter and Obermayer 2006)."""

from functools import partial
from typing import Any, Self

import numpy as np

from medlvq._base.classifier import PrototypeClassifier
from medlvq._base.training import Training, read_training, warn_unconverged
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import Linear
from medlvq._predictor.predictor import Predictor
from medlvq._predictor.prototypes import Features
from medlvq._util.checks import check_number, require_memory
from medlvq._util.messages import Phrase
from medlvq._util.typing import Floats
from medlvq.baselines._box_lasso import solve_box_lasso


class PSVM(PrototypeClassifier):
    """A sparse linear model of the values to the training objects, which need not be a kernel.

    With K the matrix whose columns are centred and scaled to unit norm, and t the labels as +-1,
    it minimises ``|K a|^2 / 2 - t'K a + epsilon |a|_1`` subject to ``|a_j| <= C``. More classes
    are fitted one against the rest. The prototypes are the objects with any a_j other than 0.

    Parameters
    ----------
    C : float, default=100.0
    epsilon : float, default=0.2
        A larger value keeps fewer prototypes.
    metric : str, callable or medlvq.proximity object, default="precomputed"

    Attributes
    ----------
    coef_ : ndarray of shape (1, M) or (n_classes, M)
        The a_j of the prototypes.
    intercept_ : ndarray of shape (1,) or (n_classes,)
    centres_, scales_ : ndarray of shape (M,)
        The decision is ``(transform(X) - centres_) / scales_ @ coef_.T + intercept_``.

    References
    ----------
    S. Hochreiter and K. Obermayer, "Support vector machines for dyadic data", Neural Computation
    18(6), 2006.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics import pairwise_distances
    >>> from medlvq import PSVM
    >>> X, y = load_iris(return_X_y=True)
    >>> D = pairwise_distances(X)
    >>> model = PSVM().fit(D, y)
    >>> model.predict(pairwise_distances([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]], X))
    array([0, 2])
    """

    coef_ = View("head.coef")
    intercept_ = View("head.intercept")
    centres_ = View("features.centres")
    scales_ = View("features.scales")
    _is_probabilistic = False

    def __init__(
        self, C: float = 100.0, epsilon: float = 0.2, *, metric: Any = "precomputed"
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.metric = metric

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the prototypes and their weights. This holds the matrix in float64.

        Parameters
        ----------
        X : array-like of shape (N, N), or N objects
            The values among the training objects if they are precomputed, or else the objects.
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        box = np.inf if np.inf == self.C else check_number("C", self.C, zero_allowed=False)
        epsilon = check_number("epsilon", self.epsilon)
        training = read_training(self, X, y)
        self._predictor = training.without_outliers(partial(self._solve, box, epsilon))
        return self

    def _solve(self, box: float, epsilon: float, training: Training) -> Predictor:
        n_objects, n_classes = len(training.codes), len(training.classes)
        remedy = "Use MedianMaxEnt, which works on a sample of candidates, or fewer objects."
        what = f"PSVM on {n_objects:,} objects"
        require_memory(8 * n_objects**2, what, Phrase(remedy, "smaller model"))
        (source,), columns = training.sources, np.empty((n_objects, n_objects))
        for rows, block in source.blocks(np.arange(n_objects)):
            columns[:, rows] = source.metric.clean(block).T
        centres, scales = _normalise(columns)

        classes = np.arange(1 if n_classes == 2 else 0, n_classes)
        targets = np.where(training.codes == classes[:, None], 1.0, -1.0)
        solutions = [solve_box_lasso(columns, t - t.mean(), epsilon, box) for t in targets]
        if not all(converged for _, converged in solutions):
            warn_unconverged("PSVM did not converge.", "a larger epsilon converges sooner")
        coef = np.array([a for a, _ in solutions])
        # A model that is only its intercept still needs a column to take its input's shape from.
        kept = np.flatnonzero(coef.any(axis=0)) if coef.any() else np.array([0])
        features = Features("values", centres[kept], scales[kept])
        head = Linear(coef[:, kept], targets.mean(axis=1))
        return training.predictor(kept, features, head)


def _normalise(columns: Floats) -> tuple[Floats, Floats]:
    """Centre each row and scale it to unit norm, in place. A constant one becomes 0."""
    lowest = columns.min(axis=1, keepdims=True)
    columns -= lowest
    spans = columns.max(axis=1, keepdims=True)
    spans[spans == 0] = 1
    columns /= spans  # so that the squares neither overflow nor underflow, in any unit
    means = columns.mean(axis=1, keepdims=True)
    columns -= means
    norms = np.sqrt(np.einsum("ij,ij->i", columns, columns))[:, None]
    norms[norms == 0] = 1
    columns /= norms
    return (lowest + spans * means)[:, 0], (spans * norms)[:, 0]
