"""The `MedianMaxEnt` estimator."""

from typing import Any, Self

import numpy as np

from medlvq._base.candidates import Candidates, choose_candidates, n_redraws, redraw
from medlvq._base.classifier import Training, atomic
from medlvq._base.linear import from_log_odds, linear_decision, linear_reasons
from medlvq._base.tuned import TunedClassifier
from medlvq._checks import check_count, check_number, is_word
from medlvq._parallel import serial_blas
from medlvq._progress import Progress
from medlvq._typing import Floats, Indices
from medlvq.maxent._count import MOST_PROTOTYPES, Problem, best_count, validation_curve
from medlvq.maxent._selection import Selection


class MedianMaxEnt(TunedClassifier):
    """Logistic regression on the dissimilarities to a few training objects, chosen by search.

    It adds the object whose standardised column would lower the loss most in one Newton step,
    refits, and repeats; then it drops and picks again each in turn. The prototypes are reference
    points for a linear score, and need not be typical of their class.

    Parameters
    ----------
    n_prototypes : int or "auto", default=20
        In total, capped at the number of candidates. "auto" cross-validates 1 to 100.
    objective : str, FBeta, ACP or callable, default="mcc"
        What the cut between two classes is tuned for. The coefficients maximise the likelihood.
    C : float, default=1.0
        The inverse of the ridge penalty, as in scikit-learn's ``LogisticRegression``.
    metric : str, callable or medlvq.proximity object, default="precomputed"
        "precomputed" or "precomputed_similarity" for an N x N matrix, a SciPy metric's name,
        "levenshtein", a function ``d(a, b)``, or a `medlvq.proximity` object.
    pos_label : label, default=None
        The positive one of two classes. Needed unless the labels are {0, 1}, {-1, 1} or booleans,
        or the objective treats both classes alike.
    threshold : float or objective, default=None
        The log-odds above which the positive class is predicted, or a measure to tune it for. None
        tunes it for `objective`.
    candidates : "auto", "all", int or array-like of rows, default="auto"
        The objects that may become prototypes. "auto" is all for a matrix; for objects it is up to
        2,000, rare classes favoured, within scikit-learn's ``working_memory``.
    random_state : int, generator or None, default=None
        With a seed, the model is the same for any number of threads or workers.
    n_threads : int, default=None
        For the compiled loops. By default, all that OpenMP and any CPU quota allow.
    n_jobs : int, default=None
        For joblib: blocks of a metric's values, and validation folds.
    verbose : int, default=0
        Above 0, show a progress bar on standard error.

    Attributes
    ----------
    prototype_indices_, prototype_labels_ : ndarray of shape (M,)
        The prototypes' training rows, rising, and their labels.
    prototypes_ : ndarray
        The objects themselves. Absent in the precomputed modes.
    coef_ : ndarray of shape (1, M) or (n_classes, M)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    centres_, scales_ : ndarray of shape (M,)
        The mean and standard deviation of each prototype's training dissimilarities.
    threshold_ : float
    validation_curve_ : dict of arrays
        With "auto": "n_prototypes" and the held-out "objective", "auroc" and "log_loss".
    """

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
        """Choose the prototypes, coefficients and cut. A weight w counts an object w times."""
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
            selection = problem.selection(training.weights)
            count = min(count, selection.n_candidates)
            progress = Progress("MedianMaxEnt", self.verbose)
            for step, _ in enumerate(selection.grow(count), start=1):
                progress.show(step / (2 * count), "adding prototypes")
            # One fresh sample only: a further pass would cost as much as the whole search so far.
            if n_redraws(self.candidates, candidates, training):
                candidates = redraw(candidates, np.array(selection.rows), training, goal.codes, rng)
                selection.choose_among(candidates)
            for step, _ in enumerate(selection.revise(), start=count + 1):
                progress.show(step / (2 * count), "picking each again")
            selection.polish()
        self._adopt(selection, candidates, training)
        self._set_threshold(goal, candidates, training.weights)
        return self

    def _adopt(self, selection: Selection, candidates: Candidates, training: Training) -> None:
        rows = np.array(selection.rows, dtype=np.intp)
        order = np.argsort(rows)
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
