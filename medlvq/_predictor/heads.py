"""The rules that turn (n, M) features into scores, probabilities and reasons."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, softmax

from medlvq._native import Slots
from medlvq._util.typing import Codes, Floats, Indices


class Head(ABC):
    @abstractmethod
    def scores(self, features: Floats) -> Floats:
        """Of shape (n, n_classes), or for two classes (n,) in favour of the second."""

    @abstractmethod
    def reasons(self, features: Floats, predicted: Indices) -> tuple[Indices, Floats | None]:
        """For each object the prototypes behind its class, the most telling first.

        A linear head also gives every prototype's contribution to the score, of shape (n, M).
        """

    def probabilities(self, features: Floats) -> Floats:
        """Of shape (n, n_classes). By default the scores are taken as log-odds."""
        return from_log_odds(self.scores(features))


@dataclass(frozen=True)
class NearestPrototype(Head):
    """The GLVQ or RSLVQ rule, on the dissimilarities to prototypes that are ordered by class."""

    rule: str
    sigma: float
    per_class: Indices  # the number of prototypes of each class

    @cached_property
    def _slots(self) -> Slots:
        return Slots(self.rule, self.per_class.tolist())

    def scores(self, features: Floats) -> Floats:
        scores = self._slots.scores(features, self.sigma)
        return scores[0] if len(scores) == 1 else scores.T

    def probabilities(self, features: Floats) -> Floats:
        odds = membership_log_odds(self.rule, self.scores(features), self.sigma)
        return from_log_odds(odds if odds.ndim == 1 else log_expit(odds))

    def reasons(self, features: Floats, predicted: Indices) -> tuple[Indices, None]:
        """The nearest prototype of the predicted class, and the nearest of any other."""
        is_own = np.repeat(np.arange(len(self.per_class)), self.per_class) == predicted[:, None]
        sides = [np.where(side, features, np.inf).argmin(axis=1) for side in (is_own, ~is_own)]
        return np.column_stack(sides), None


@dataclass(frozen=True)
class Linear(Head):
    """``features @ coef.T + intercept``. With two classes `coef` has one row, for the second."""

    coef: Floats
    intercept: Floats

    def scores(self, features: Floats) -> Floats:
        # Unlike BLAS, einsum sums each row the same way whatever the batch and the threads.
        scores = (
            np.einsum("ij,kj->ik", *map(np.ascontiguousarray, (features, self.coef)))
            + self.intercept
        )
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def reasons(self, features: Floats, predicted: Indices) -> tuple[Indices, Floats]:
        if len(self.coef) == 1:
            shares = features * self.coef
            favour = shares * (2 * predicted - 1)[:, None]
        else:
            favour = shares = features * self.coef[predicted]
        return np.argsort(-favour, axis=1, kind="stable"), shares


@dataclass(frozen=True)
class NaiveBayes(Linear):
    """Bayes' rule for P(s | g, h) = gamma[g, h] exp(lambda[g, h] s), on similarities s.

    The log-posterior of class g is ln prior[g] + sum over h of (ln gamma[g, h] + lambda[g, h] s),
    up to a term that all classes share, so it is linear in the similarities.
    """

    coef: Floats = field(init=False)
    intercept: Floats = field(init=False)
    priors: Floats
    lambdas: Floats
    log_gammas: Floats

    def __post_init__(self) -> None:
        coef, intercept = self.lambdas, np.log(self.priors) + self.log_gammas.sum(axis=1)
        if len(coef) == 2:
            coef, intercept = np.diff(coef, axis=0), np.diff(intercept)
        super().__init__(coef, intercept)


@dataclass(frozen=True)
class NearestCentroid(Head):
    """The similarity to each class's one prototype, over that class's scale."""

    scales: Floats

    def scores(self, features: Floats) -> Floats:
        return _as_scores(self._ratios(features))

    def reasons(self, features: Floats, predicted: Indices) -> tuple[Indices, None]:
        """The winner and the runner-up."""
        return np.argsort(-self._ratios(features), axis=1, kind="stable")[:, :2], None

    def _ratios(self, features: Floats) -> Floats:
        # A class of identical objects has scale 0: it wins its duplicates and nothing else.
        with np.errstate(divide="ignore", over="ignore"):
            ratios = features / np.where(features == 0, 1, self.scales)
        limit = np.finfo(np.float64).max / 2
        return np.clip(ratios, -limit, limit)


@dataclass(frozen=True)
class Votes(Head):
    """Each class's share of the `n_neighbors` most similar prototypes."""

    n_neighbors: int
    codes: Codes  # the class of each prototype
    n_classes: int

    def scores(self, features: Floats) -> Floats:
        return _as_scores(self.probabilities(features))

    def probabilities(self, features: Floats) -> Floats:
        distances, k = -features, self.n_neighbors
        kth = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        rows, neighbours = np.nonzero(distances <= kth)
        # Ties may give a row more than k. Sorted by distance and then index, the first k stay.
        order = np.lexsort((distances[rows, neighbours], rows))
        voters = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < k]
        cells = rows[voters] * self.n_classes + self.codes[neighbours[voters]]
        votes = np.bincount(cells, minlength=len(features) * self.n_classes)
        return votes.reshape(len(features), -1) / k

    def reasons(self, features: Floats, predicted: Indices) -> tuple[Indices, None]:
        """The nearest neighbour."""
        return features.argmax(axis=1)[:, None], None


def membership_log_odds(rule: str, scores: Floats, sigma: float) -> Floats:
    """The log-odds of the LVQ memberships that go with `scores`."""
    if rule == "rslvq":
        return scores
    if sigma == 0:
        return np.where(scores == 0, 0.0, np.copysign(np.inf, scores))
    with np.errstate(over="ignore"):
        return scores / sigma


def from_log_odds(log_odds: Floats) -> Floats:
    """Probabilities from the log-odds of the second class, or each class's log-probability."""
    if log_odds.ndim == 1:
        return np.column_stack([expit(-log_odds), expit(log_odds)])
    return softmax(log_odds, axis=1)


def _as_scores(by_class: Floats) -> Floats:
    return by_class[:, 1] - by_class[:, 0] if by_class.shape[1] == 2 else by_class
