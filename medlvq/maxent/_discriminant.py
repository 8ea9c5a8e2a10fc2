"""Similarity discriminant analysis (Koppal 2006; Cazzanti, Gupta and Koppal)."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from medlvq._base.classifier import PrototypeClassifier
from medlvq._base.medoids import class_means, class_medoids
from medlvq._base.training import Training, read_training
from medlvq._data.labels import class_index
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import NaiveBayes
from medlvq._predictor.predictor import Predictor
from medlvq._predictor.prototypes import Features
from medlvq._util.checks import check_choice
from medlvq._util.typing import Array, Codes, Floats
from medlvq.maxent._exponential import SOLVERS, fit_exponential
from medlvq.maxent._support import SupportFinder


class SimilarityDiscriminant(PrototypeClassifier):
    """Bayes' rule on the similarities to one medoid of each class, taken to be independent.

    The similarity of class g to medoid h is given the distribution of greatest entropy that has
    its mean: ``P(s | g, h) = gamma[g, h] exp(lambda[g, h] s)``. A dissimilarity d enters as -d.

    Parameters
    ----------
    metric : str, callable or medlvq.proximity object, default="precomputed"
    support : {"auto", "discrete", "continuous"} or array-like, default="auto"
        The values that s can take: those of the training matrix, the interval that they span, or
        the similarities given. "auto" is discrete up to 4,096 distinct values.
    priors : array-like of shape (n_classes,) or dict, default=None
        By default, the classes' shares of the training data.
    solver : {"nelder-mead", "brent"}, default="nelder-mead"

    Attributes
    ----------
    lambdas_, log_gammas_ : ndarray of shape (n_classes, n_classes)
    support_ : ndarray
        The similarities, or the two ends of the interval if `continuous_`.
    continuous_ : bool
    priors_ : ndarray of shape (n_classes,)

    References
    ----------
    A. Koppal, "Parametric models for similarity-based classification", DMP report, 2006.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics import pairwise_distances
    >>> from medlvq import SimilarityDiscriminant
    >>> X, y = load_iris(return_X_y=True)
    >>> D = pairwise_distances(X)
    >>> model = SimilarityDiscriminant().fit(D, y)
    >>> model.prototype_indices_  # the medoids
    array([  7,  96, 112])
    >>> model.predict(pairwise_distances([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]], X))
    array([0, 2])
    """

    lambdas_ = View("head.lambdas")
    log_gammas_ = View("head.log_gammas")
    priors_ = View("head.priors")
    support_ = View()
    continuous_ = View()

    def __init__(
        self,
        *,
        metric: Any = "precomputed",
        support: Any = "auto",
        priors: Any = None,
        solver: str = "nelder-mead",
    ) -> None:
        self.metric = metric
        self.support = support
        self.priors = priors
        self.solver = solver

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # an exponential cannot peak inside its support
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Find the medoids, and fit a distribution for each class and medoid.

        Parameters
        ----------
        X : array-like of shape (N, N), or N objects
            The values among the training objects if they are precomputed, or else the objects.
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        solver = check_choice("solver", self.solver, SOLVERS)
        training = read_training(self, X, y)
        self._predictor = training.without_outliers(partial(self._solve, solver))
        return self

    def _solve(self, solver: str, training: Training) -> Predictor:
        priors = self._read_priors(training.classes, training.codes)
        finder = SupportFinder(self.support, training)
        medoids = class_medoids(training, finder.visit)
        means = training.sources[0].metric.similarities(class_means(training, medoids))
        support, continuous = finder.result(means)
        fits = [
            fit_exponential(support, mean, continuous=continuous, solver=solver)
            for mean in means.flat
        ]
        head = NaiveBayes(priors, *np.array(fits).T.copy().reshape(2, *means.shape))
        return training.predictor(
            medoids, Features("similarities"), head, support_=support, continuous_=continuous
        )

    def _read_priors(self, classes: Array, codes: Codes) -> Floats:
        if self.priors is None:
            return np.bincount(codes) / len(codes)
        if isinstance(self.priors, Mapping):
            priors = np.full(len(classes), np.nan)
            for label, prior in self.priors.items():
                priors[class_index(classes, label, "A key of priors")] = prior
        else:
            priors = np.asarray(self.priors, dtype=np.float64)
        if priors.shape != classes.shape or not (np.isfinite(priors) & (priors > 0)).all():
            raise ValueError(
                f"priors must give a number above 0 for each of the {len(classes)} classes; "
                f"got {self.priors!r}."
            )
        return priors / priors.sum()
