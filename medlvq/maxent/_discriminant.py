"""Similarity discriminant analysis (Koppal 2006; Cazzanti, Gupta and Koppal)."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from medlvq._base.classifier import Training, atomic
from medlvq._base.labels import class_index
from medlvq._base.linear import from_log_odds, linear_decision, linear_reasons
from medlvq._base.medoids import class_means, class_medoids
from medlvq._base.prototypes import ProbabilisticClassifier
from medlvq._checks import check_choice
from medlvq._typing import Floats, Indices
from medlvq.maxent._exponential import SOLVERS, fit_exponential
from medlvq.maxent._support import SupportFinder


class SimilarityDiscriminant(ProbabilisticClassifier):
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
    """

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

    @atomic
    def fit(self, X: Any, y: Any) -> Self:
        """Find the medoids, and fit a distribution for each class and medoid."""
        solver = check_choice("solver", self.solver, SOLVERS)
        training = self._read_training(X, y)
        self.priors_ = self._read_priors(training)
        finder = SupportFinder(self.support, training)
        medoids = class_medoids(training, finder.visit)
        means = self._similarities(class_means(training, medoids))
        self.support_, self.continuous_ = finder.result(means)
        fits = [
            fit_exponential(self.support_, mean, continuous=self.continuous_, solver=solver)
            for mean in means.flat
        ]
        self.lambdas_, self.log_gammas_ = np.array(fits).T.copy().reshape(2, *means.shape)
        self._keep_prototypes(training, medoids)
        return self

    def _read_priors(self, training: Training) -> Floats:
        if self.priors is None:
            return np.bincount(training.codes) / len(training.codes)
        if isinstance(self.priors, Mapping):
            priors = np.full(len(self.classes_), np.nan)
            for label, prior in self.priors.items():
                priors[class_index(self.classes_, label, "A key of priors")] = prior
        else:
            priors = np.asarray(self.priors, dtype=np.float64)
        if priors.shape != self.classes_.shape or not (np.isfinite(priors) & (priors > 0)).all():
            raise ValueError(
                f"priors must give a number above 0 for each of the {len(self.classes_)} classes; "
                f"got {self.priors!r}."
            )
        return priors / priors.sum()

    def _similarities(self, values: Floats) -> Floats:
        return values if self.is_similarity_ else -values

    def _linear_form(self) -> tuple[Floats, Floats]:
        """The log-posterior is linear in the similarities, up to a term that all classes share."""
        coef, intercept = self.lambdas_, np.log(self.priors_) + self.log_gammas_.sum(axis=1)
        return (np.diff(coef, axis=0), np.diff(intercept)) if len(coef) == 2 else (coef, intercept)

    def _decision(self, values: Floats) -> Floats:
        return linear_decision(self._similarities(values), *self._linear_form())

    def _probabilities(self, values: Floats) -> Floats:
        return from_log_odds(self._decision(values))

    def _reasons(self, values: Floats, predicted: Indices) -> tuple[Indices, Floats]:
        return linear_reasons(self._similarities(values), self._linear_form()[0], predicted)
