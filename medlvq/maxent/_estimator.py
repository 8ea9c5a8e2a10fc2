"""The `MedianMaxEnt` estimator."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from medlvq._base.problem import Problem, read_problem
from medlvq._base.training import read_training
from medlvq._base.tuned import TunedClassifier, finished
from medlvq._base.validation import smoothed_peak, validate
from medlvq._columns.candidates import Candidates
from medlvq._columns.sampling import CandidateSampler
from medlvq._native import thread_count
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import Linear
from medlvq._predictor.prototypes import Features
from medlvq._util.checks import check_count, check_number, is_option, random_generator
from medlvq._util.parallel import serial_blas
from medlvq._util.progress import Progress
from medlvq._util.typing import Floats
from medlvq.maxent._guide import Advice, consult, is_overfitted, soft_targets
from medlvq.maxent._logistic import Logistic, indicators
from medlvq.maxent._screening import Screener
from medlvq.maxent._selection import Selection
from medlvq.objectives._measures import AUROC

_MOST_AUTO_PROTOTYPES = 100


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
    metric : str, callable, medlvq.proximity object or dict of them, default="precomputed"
        "precomputed" or "precomputed_similarity" for an N x N matrix or an N x N x V array, a SciPy
        metric's name, "levenshtein", a function ``d(a, b)``, or a `medlvq.proximity` object. A
        dict gives several metrics by name.
    pos_label : label, default=None
        The positive one of two classes. Needed unless the labels are {0, 1}, {-1, 1} or booleans,
        or the objective treats both classes alike.
    threshold : float, objective, AtRecall or AtPrecision, default=None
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
    guide : "auto" or None, default="auto"
        "auto" validates the search on small data. It then calibrates the probabilities and, for
        two classes and if that helps, learns from those of `KernelMaxEnt` too.
        None fits the labels alone, and is many times quicker.

    Attributes
    ----------
    prototype_indices_, prototype_labels_, prototype_metrics_ : ndarray of shape (M,)
        Each prototype's training row, its label and the place of its metric, by metric and row.
    metric_importances_ : ndarray of shape (V,)
        Each metric's share of the spread of the log-odds. One with 0 is never evaluated.
    guided_ : bool
        Whether the kernel model's probabilities were learned from.
    prototypes_ : ndarray
        The objects themselves. Absent in the precomputed modes.
    coef_ : ndarray of shape (1, M) or (n_classes, M)
    intercept_ : ndarray of shape (1,) or (n_classes,)
    centres_, scales_ : ndarray of shape (M,)
        The mean and standard deviation of each prototype's training dissimilarities.
    threshold_ : float
        Above these log-odds of the positive class, the model predicts it. 0 with more classes.
    pos_label_ : label
        The positive one of two classes. Absent with more.
    validation_curve_ : dict of arrays
        With "auto": "n_prototypes" and the held-out "objective", "auroc" and "log_loss".

    References
    ----------
    The model is this library's own. The manual's page "Method" describes it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics import pairwise_distances
    >>> from medlvq import MedianMaxEnt
    >>> X, y = load_iris(return_X_y=True)
    >>> D = pairwise_distances(X)
    >>> model = MedianMaxEnt(4, random_state=0).fit(D, y)
    >>> model.coef_.shape
    (3, 4)
    >>> model.predict(pairwise_distances([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]], X))
    array([0, 2])
    """

    prototype_metrics_ = View("prototypes.metric_places", optional=True)
    metric_importances_ = View("prototypes.importances", optional=True)
    coef_ = View("head.coef")
    intercept_ = View("head.intercept")
    centres_ = View("features.centres")
    scales_ = View("features.scales")
    validation_curve_ = View(optional=True)
    guided_ = View(optional=True)
    guide: Any = None  # for a pickle from before there was one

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
        guide: Any = "auto",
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
        self.guide = guide

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the prototypes, the coefficients and the cut.

        Parameters
        ----------
        X : array-like of shape (N, N) or (N, N, V), or N objects
            The values among the training objects if they are precomputed, or else the objects.
        y : array-like of shape (N,)
        sample_weight : array-like of shape (N,), default=None
            A weight w counts an object w times.
        groups : array-like of shape (N,), default=None
            Objects of one group, such as a subject's samples, are held out together wherever the
            fit validates, calibrates or sets a cut.

        Returns
        -------
        self
        """
        is_auto, size = is_option(self.n_prototypes, "auto"), _MOST_AUTO_PROTOTYPES
        if not is_auto:
            size = check_count("n_prototypes", self.n_prototypes, " or 'auto'")
        penalty = 1 / check_number("C", self.C, zero_allowed=False)
        if self.guide is not None and not is_option(self.guide, "auto"):
            raise ValueError(f"guide must be 'auto' or None; got {self.guide!r:.60}.")
        rng = random_generator(self.random_state)
        training = read_training(self, X, y, sample_weight, groups, several_metrics=True)
        problem = read_problem(self, training, trains_at_zero=False)

        sampler = CandidateSampler(training.sources, problem.codes, training.weights, rng)
        candidates = sampler.draw(self.candidates, min(size, len(problem.codes)))
        problem = replace(problem, weights=problem.weights * ~training.outliers)
        candidates = candidates.weighted(problem.weights)
        seed, curve = int(rng.integers(2**63)), None
        if is_auto:
            curve = _validation_curve(problem, candidates, penalty, seed)
            # A measure at one cut is too noisy to choose by. Log-loss stops too soon: it punishes
            # the growing confidence of a model whose ranking, which is all that a tuned cut needs,
            # still improves.
            size = 1 + smoothed_peak(curve["auroc"], reach=10)
        size = min(size, int(candidates.allowed.sum()))

        advice = Advice()
        if self.guide or problem.has_target:
            search = partial(_grow, penalty, seed, size)
            # A small fit has no other randomness, and should repeat itself even without a seed.
            of_folds = 0 if self.random_state is None else seed
            advice = consult(
                problem, candidates, search, size, of_folds, may_guide=bool(self.guide)
            )
        logistic = Logistic(soft_targets(problem, advice.guide), problem.weights, penalty)
        rng, progress = np.random.default_rng(seed), Progress("MedianMaxEnt", self.verbose)
        with serial_blas():
            selection = Selection(logistic)
            screener = Screener(candidates, logistic, rng, training.n_threads)
            for _ in selection.grow(screener, size):
                progress.show(len(selection.keys) / (2 * size), "adding prototypes")
            # One fresh sample only: a further pass would cost as much as the whole search so far.
            if sampler.n_redraws:
                del candidates, screener
                candidates = sampler.redraw(np.array(selection.keys))
                screener = Screener(candidates, logistic, rng, training.n_threads)
            for step, _ in enumerate(selection.revise(screener), start=size + 1):
                progress.show(step / (2 * size + 1), "picking each again")
            selection.polish()
            progress.show(1)

        keys, order = np.sort(selection.keys), np.argsort(selection.keys)
        features = Features("dissimilarities", *screener.moments(keys))
        coef = selection.fit.coef
        if advice.calibration and self.guide:
            coef = coef * advice.calibration.slopes
            coef[:, 0] += advice.calibration.biases
        coef = problem.sign * coef
        # With many classes a shift of all intercepts changes nothing, so they are made to sum to 0.
        intercept = coef[:, 0] - (coef[:, 0].mean() if len(coef) > 1 else 0)
        head = Linear(coef[:, 1:][:, order], intercept)
        model = training.predictor(
            keys,
            features,
            head,
            candidates.metrics,
            selection.importances(candidates),
            validation_curve_=curve,
            guided_=advice.guide is not None,
        )
        scores = problem.sign * model.scores(candidates.values(keys))
        if advice.calibration and (
            problem.has_target or is_overfitted(problem, scores, advice.calibration)
        ):
            _, *truth = outcomes = advice.calibration.outcomes
            cut = problem.cut(*outcomes) if self.guide else problem.cut(advice.scores, *truth)
        else:
            # These are the very scores that prediction will give, as the cut may lie between ties.
            cut = problem.cut(scores, problem.codes, problem.weights, logistic.targets[0])
        self._predictor = finished(model, cut, problem, candidates)
        return self

    def features(self, P: Any) -> Floats:
        """Standardise the dissimilarities to the prototypes.

        Parameters
        ----------
        P : array-like of shape (n, M)
            What `transform` would give.

        Returns
        -------
        ndarray of shape (n, M)
            The log-odds of ``classes_[1]`` are ``features(P) @ coef_.T + intercept_``.
        """
        predictor = self._predictor
        return predictor.features.of(predictor.read_values(P, self.n_threads), predictor.prototypes)


def _validation_curve(problem: Problem, candidates: Candidates, penalty: float, seed: int) -> dict:
    folds = problem.folds(seed)
    fit_fold = partial(_fit_fold, candidates, penalty, seed)
    results = validate(fit_fold, problem, [_MOST_AUTO_PROTOTYPES], folds)
    return {
        "n_prototypes": np.arange(1, len(results) + 1),
        "objective": np.array([held_out.value(problem.objective) for held_out in results]),
        "auroc": np.array([held_out.value(AUROC) for held_out in results]),
        "log_loss": np.array([held_out.log_loss() for held_out in results]),
    }


def _fit_fold(
    candidates: Candidates, penalty: float, seed: int, fold: Problem, size: int
) -> Iterator[Floats]:
    """For validation: all objects' scores after each pick."""
    return _grow(
        penalty,
        seed,
        size,
        fold,
        candidates.for_fold(fold.weights),
        indicators(fold.codes),
        singly=True,
    )


def _grow(
    penalty: float,
    seed: int,
    size: int,
    fold: Problem,
    candidates: Candidates,
    targets: Floats,
    *,
    singly: bool = False,
) -> Iterator[Floats]:
    logistic, n_threads = Logistic(targets, fold.weights, penalty), thread_count(fold.n_threads)
    with serial_blas():
        screener = Screener(candidates, logistic, np.random.default_rng(seed), n_threads)
        for fit in Selection(logistic).grow(screener, size, singly=singly):
            yield fit.coef @ fit.design
