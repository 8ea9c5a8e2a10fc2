"""The `MedianMaxEnt` estimator."""

from itertools import chain
from typing import Any, Self

import numpy as np

from medlvq._base.candidates import choose_candidates
from medlvq._base.classifier import Training, atomic
from medlvq._base.linear import from_log_odds, linear_decision, linear_reasons
from medlvq._base.tuned import TunedClassifier
from medlvq._checks import check_count, check_number, is_word
from medlvq._parallel import serial_blas
from medlvq._progress import Progress
from medlvq._typing import Floats, Indices
from medlvq.maxent._count import MOST_PROTOTYPES, Problem, best_count, validation_curve


class MedianMaxEnt(TunedClassifier):
    """Logistic regression on the dissimilarities to a few training objects, chosen by search."""

    def __init__(
        self,
        n_prototypes: Any = 20,
        *,
        objective: Any = "mcc",
        C: float = 1.0,
        metric: Any = "precomputed",
        pos_label: Any = None,
        threshold: Any = None,
        candidates: Any = "auto",
        random_state: Any = None,
        n_threads: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.objective = objective
        self.C = C
        self.metric = metric
        self.pos_label = pos_label
        self.threshold = threshold
        self.candidates = candidates
        self.random_state = random_state
        self.n_threads = n_threads
        self.n_jobs = n_jobs
        self.verbose = verbose

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the prototypes, their coefficients and the cut. A weight w counts an object w times."""
        is_auto = is_word(self.n_prototypes, "auto")
        count = (
            MOST_PROTOTYPES
            if is_auto
            else check_count("n_prototypes", self.n_prototypes, " or 'auto'")
        )
        penalty, rng = 1 / check_number("C", self.C, zero_allowed=False), self._random_generator()
        training = self._read_training(X, y, sample_weight)
        goal = self._read_goal(training, tunes_by_default=True)
        count = min(count, len(goal.codes))

        candidates = choose_candidates(self.candidates, training, goal.codes, count, rng)
        seed = int(rng.integers(2**63))
        problem = Problem(candidates, goal, training.weights, penalty, seed, training.n_threads)
        if is_auto:
            progress = Progress("Validating", self.verbose)
            self.validation_curve_ = validation_curve(problem, self.n_jobs, progress)
            count = best_count(self.validation_curve_)
        with serial_blas():
            self._train(problem, count, training)
        self._set_threshold(goal, candidates, training.weights)
        return self

    def _train(self, problem: Problem, count: int, training: Training) -> None:
        selection, progress = (
            problem.selection(training.weights),
            Progress("MedianMaxEnt", self.verbose),
        )
        count = min(count, selection.n_candidates)
        for step, fit in enumerate(chain(selection.grow(count), selection.revise()), start=1):
            progress.show(step / (2 * count), f"loss {fit.loss / training.weights.sum():.4f}")
        selection.polish()

        rows = np.array(selection.rows, dtype=np.intp)
        order, candidates = np.argsort(rows), problem.candidates
        self._keep_prototypes(training, rows[order])
        _, centres, scales = selection.standardised(candidates, candidates.columns_of(rows[order]))
        self.centres_, self.scales_ = centres / candidates.scale, scales / candidates.scale
        coef = selection.fit.coef * self._positive_sign
        self.coef_, self.intercept_ = coef[:, 1:][:, order], coef[:, 0]
        if len(coef) > 1:
            self.intercept_ = self.intercept_ - self.intercept_.mean()

    def features(self, P: Any) -> Floats:
        """The standardised dissimilarities, from the (n, M) values that `transform` would give.

        The log-odds of ``classes_[1]`` are ``features(P) @ coef_.T + intercept_``.
        """
        return self._features(self._read_prototype_values(P))

    def _features(self, values: Floats) -> Floats:
        return (self._dissimilarities(values) - self.centres_) / self.scales_

    def _scores(self, values: Floats) -> Floats:
        return linear_decision(self._features(values), self.coef_, self.intercept_)

    def _probabilities(self, values: Floats) -> Floats:
        return from_log_odds(self._scores(values))

    def _reasons(self, values: Floats, predicted: Indices) -> tuple[Indices, Floats]:
        return linear_reasons(self._features(values), self.coef_, predicted)
