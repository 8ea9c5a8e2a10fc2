"""The `KernelMaxEnt` estimator."""

from typing import Any, Self

import numpy as np

from medlvq._base.problem import read_problem
from medlvq._base.training import read_training
from medlvq._base.tuned import TunedClassifier, finished
from medlvq._columns.sampling import CandidateSampler
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import Linear
from medlvq._predictor.prototypes import KernelFeatures
from medlvq._util.checks import random_generator
from medlvq.maxent._kernel_search import fit_kernels


class KernelMaxEnt(TunedClassifier):
    """Kernel regression on the values to many training objects, tuned by exact leave-one-out.

    Each metric gets the kernel exp(-(d / width)^power) and a ridge regression of the classes on it.
    The leave-one-out scores choose the kernel and the ridge, weigh the metrics, calibrate the
    probabilities and set the cut, so there is nothing to tune.

    Parameters
    ----------
    objective : str, FBeta, ACP or callable, default="mcc"
        What the cut between two classes is tuned for.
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
        The landmarks, which are the objects that the model keeps. "auto" is all of up to 3,000,
        and 2,000 of more, rare classes favoured, within scikit-learn's ``working_memory``.
        All objects are learned from.
    random_state : int, generator or None, default=None
        For the sample of landmarks. With a seed, the model is the same for any number of threads.
    n_threads : int, default=None
        By default, all that OpenMP and any CPU quota allow.
    n_jobs : int, default=None
        For joblib: blocks of a metric's values.
    verbose : int, default=0
        Above 0, show a progress bar on standard error.

    Attributes
    ----------
    prototype_indices_, prototype_labels_, prototype_metrics_ : ndarray of shape (M,)
        Each prototype's training row, its label and the place of its metric. Every metric that has
        a weight has all the landmarks as prototypes.
    prototypes_ : ndarray
        The objects themselves. Absent in the precomputed modes.
    metric_importances_ : ndarray of shape (V,)
        Each metric's share of the spread of the log-odds. One with 0 is never evaluated.
    widths_, powers_ : ndarray of shape (M,)
        Each prototype's kernel.
    coef_ : ndarray of shape (1, M) or (n_classes, M)
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The log-odds of ``classes_[1]`` are the kernel values times ``coef_.T``, plus `intercept_`.
    threshold_ : float
        Above these log-odds of the positive class, the model predicts it. 0 with more classes.
    pos_label_ : label
        The positive one of two classes. Absent with more.

    References
    ----------
    R. Rifkin and R. Lippert (2007), Notes on regularized least squares, MIT-CSAIL-TR-2007-025, has
    the leave-one-out formula. The manual's page "Method" describes the rest.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from medlvq import KernelMaxEnt
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KernelMaxEnt(metric={"size": "euclidean", "shape": "cosine"}).fit(X, y)
    >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]])
    array([0, 2])
    >>> model.metric_importances_.shape
    (2,)
    """

    prototype_metrics_ = View("prototypes.metric_places")
    metric_importances_ = View("prototypes.importances")
    widths_ = View("features.widths")
    powers_ = View("features.powers")
    coef_ = View("head.coef")
    intercept_ = View("head.intercept")

    def __init__(
        self,
        *,
        objective: Any = "mcc",
        metric: Any = "precomputed",
        pos_label: Any = None,
        threshold: Any = None,
        candidates: Any = "auto",
        random_state: Any = None,
        n_threads: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.objective = objective
        self.metric = metric
        self.pos_label = pos_label
        self.threshold = threshold
        self.candidates = candidates
        self.random_state = random_state
        self.n_threads = n_threads
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the kernels, the coefficients and the cut.

        Parameters
        ----------
        X : array-like of shape (N, N) or (N, N, V), or N objects
            The values among the training objects if they are precomputed, or else the objects.
        y : array-like of shape (N,)
        sample_weight : array-like of shape (N,), default=None
            Only their ratios matter. An object that is held out leaves with all its weight.
        groups : array-like of shape (N,), default=None
            Objects of one group, such as a subject's samples, are held out together wherever the
            fit validates, calibrates or sets a cut.

        Returns
        -------
        self
        """
        rng = random_generator(self.random_state)
        training = read_training(self, X, y, sample_weight, groups, several_metrics=True)
        problem = read_problem(self, training, trains_at_zero=False)
        sampler = CandidateSampler(training.sources, problem.codes, problem.weights, rng)
        candidates = sampler.draw_landmarks(self.candidates)
        result = fit_kernels(problem, candidates)

        fits, calibration = result.metrics.values(), result.calibration
        sizes = [len(metric.keys) for metric in fits]
        features = KernelFeatures(
            "dissimilarities",
            widths=np.repeat([metric.width for metric in fits], sizes),
            powers=np.repeat([float(metric.power) for metric in fits], sizes),
        )
        coef = np.hstack([metric.fit.coef for metric in fits]) * calibration.slopes.repeat(sizes)
        head = Linear(problem.sign * coef, problem.sign * calibration.biases)
        importances = np.zeros(len(training.sources))
        importances[list(result.metrics)] = calibration.importances
        keys = np.concatenate([metric.keys for metric in fits])
        model = training.predictor(keys, features, head, candidates.metrics, importances)
        self._predictor = finished(model, problem.cut(*calibration.outcomes), problem, candidates)
        return self
