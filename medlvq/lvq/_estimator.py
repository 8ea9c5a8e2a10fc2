"""The `MedianLVQ` estimator: from its arguments to a search, and from that to a predictor."""

from typing import Any, Self

import numpy as np

from medlvq._base.problem import Problem, read_problem
from medlvq._base.training import read_training, warn_unconverged
from medlvq._base.tuned import TunedClassifier, finished
from medlvq._base.validation import smoothed_peak
from medlvq._columns.sampling import CandidateSampler
from medlvq._predictor.attributes import View
from medlvq._predictor.heads import NearestPrototype
from medlvq._predictor.prototypes import Features
from medlvq._util.checks import check_choice, check_count, check_number, is_option, random_generator
from medlvq._util.typing import Floats
from medlvq.lvq._codebook import Options
from medlvq.lvq._search import resume, solve
from medlvq.lvq._start import check_covers_classes, read_start
from medlvq.lvq._validation import AUTO_SIZES, outcomes_for_cut, validation_curve
from medlvq.lvq._widths import check_widths


class MedianLVQ(TunedClassifier):
    """Keeps the few training objects under which the nearest-prototype rule scores best.

    Under GLVQ an object's score is ``z = (d- - d+) / (d- + d+)``, from its nearest negative and
    positive prototype, and its membership is ``1 / (1 + exp(-z / sigma))``. Under RSLVQ the
    membership is the positive prototypes' share of ``exp(-(d / sigma)^2)``, and the score is its
    log-odds. Training swaps prototypes for other objects of their class for as long as that
    improves the objective of the soft confusion counts.

    Parameters
    ----------
    prototypes_per_class : int, dict by label or "auto", default=5
        Capped at the size of each class. "auto" cross-validates 1 to 27.
    objective : str, FBeta, ACP or callable, default="mcc"
        A name such as "f1", "mcc", "auroc" or "balanced_accuracy", or a function
        ``f(tp, fp, fn, tn)`` of arrays, to maximise.
    rule : {"glvq", "rslvq"}, default="glvq"
    sigma : "auto", float or falling sequence, default="auto"
        The widths to train at, in turn. "auto" takes three from the spread of the data.
    solver : {"swap", "gem"}, default="swap"
        "gem" is the paper's: a swap must also raise the bound of generalised EM. Two classes only.
    metric : str, callable or medlvq.proximity object, default="precomputed"
        "precomputed" or "precomputed_similarity" for an N x N matrix, a SciPy metric's name,
        "levenshtein", a function ``d(a, b)``, or a `medlvq.proximity` object.
    pos_label : label, default=None
        The positive one of two classes. Needed unless the labels are {0, 1}, {-1, 1} or booleans,
        or the objective treats both classes alike.
    threshold : float, objective, AtRecall or AtPrecision, default=None
        The score above which the positive class is predicted, or a measure to tune it for. None is
        0, or for "auroc" the cut with the best balanced accuracy.
    init : "medoids", "random" or array-like of rows, default="medoids"
        Rows also set the number of prototypes of each class.
    n_init : int, default=1
        Searches, of which the best is kept. All but the first start at random.
    candidates : "auto", "all", int or array-like of rows, default="auto"
        The objects that may become prototypes. "auto" is all for a matrix; for objects it is up to
        2,000, rare classes favoured, within scikit-learn's ``working_memory``.
    max_iter : int, default=1000
        Steps of a search. A step scans the swaps, and moves each prototype at most once.
    tol : float, default=1e-5
        The least gain for which a swap is made.
    random_state : int, generator or None, default=None
        With a seed, the model is the same for any number of threads or workers.
    n_threads : int, default=None
        For the compiled loops. By default, all that OpenMP and any CPU quota allow.
    n_jobs : int, default=None
        For joblib: blocks of a metric's values, restarts and validation folds.
    verbose : int, default=0
        Above 0, show a progress bar on standard error.

    Attributes
    ----------
    prototype_indices_, prototype_labels_ : ndarray of shape (M,)
        The prototypes' training rows and labels, ordered by class.
    prototypes_ : ndarray
        The objects themselves. Absent in the precomputed modes.
    rule_ : str
    sigma_ : float
        The last width.
    objective_value_ : float
        The objective on the training data's soft counts at `sigma_`.
    history_ : dict of arrays
        "sigma" and "objective", at the start of each width and after each swap.
    threshold_ : float
        Above this score of the positive class, the model predicts it. 0 with more classes.
    pos_label_ : label
        The positive one of two classes. Absent with more.
    n_iter_ : int
    validation_curve_ : dict of arrays
        With "auto": "prototypes_per_class", "n_prototypes" and the held-out "objective".

    References
    ----------
    D. Nebel and T. Villmann, "Median variants of LVQ for optimization of statistical quality
    measures for classification of dissimilarity data", Machine Learning Reports 03/2014.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.metrics import pairwise_distances
    >>> from medlvq import MedianLVQ
    >>> X, y = load_iris(return_X_y=True)
    >>> D = pairwise_distances(X)
    >>> model = MedianLVQ(2, random_state=0).fit(D, y)
    >>> model.prototype_labels_
    array([0, 0, 1, 1, 2, 2])
    >>> model.predict(pairwise_distances([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.8, 2.2]], X))
    array([0, 2])
    """

    rule_ = View("head.rule")
    sigma_ = View("head.sigma")
    objective_value_ = View()
    history_ = View()
    n_iter_ = View()
    validation_curve_ = View(optional=True)

    def __init__(
        self,
        prototypes_per_class: Any = 5,
        *,
        objective: Any = "mcc",
        rule: str = "glvq",
        sigma: Any = "auto",
        solver: str = "swap",
        metric: Any = "precomputed",
        pos_label: Any = None,
        threshold: Any = None,
        init: Any = "medoids",
        n_init: int = 1,
        candidates: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
        n_threads: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.objective = objective
        self.rule = rule
        self.sigma = sigma
        self.solver = solver
        self.metric = metric
        self.pos_label = pos_label
        self.threshold = threshold
        self.init = init
        self.n_init = n_init
        self.candidates = candidates
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the prototypes.

        Parameters
        ----------
        X : array-like of shape (N, N), or N objects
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
        rule = check_choice("rule", self.rule, ("glvq", "rslvq"))
        use_bound = check_choice("solver", self.solver, ("swap", "gem")) == "gem"
        widths = check_widths(self.sigma, rule)
        tol, max_iter = check_number("tol", self.tol), check_count("max_iter", self.max_iter)
        n_init, rng = check_count("n_init", self.n_init), random_generator(self.random_state)
        training = read_training(self, X, y, sample_weight, groups)
        problem = read_problem(self, training, trains_at_zero=True)
        if use_bound:
            _check_bound_exists(problem, widths)
        is_auto = is_option(self.prototypes_per_class, "auto")
        most = AUTO_SIZES[-1] if is_auto else self.prototypes_per_class
        per_class, start = read_start(problem, most, self.init)

        sampler = CandidateSampler(training.sources, problem.codes, problem.weights, rng)
        candidates = sampler.draw(self.candidates, per_class.sum(), start)
        if start is None or n_init > 1:
            check_covers_classes("candidates", problem, candidates.rows[candidates.allowed])
        init, seed = self.init if start is None else start, int(rng.integers(2**63))
        options, curve = Options(rule, init, widths, use_bound, tol, max_iter, seed), None
        if is_auto and start is None:
            curve = validation_curve(problem, options, candidates)
            peak = smoothed_peak(problem.objective.sign * curve["objective"], reach=1)
            per_class = np.minimum(per_class, AUTO_SIZES[peak])
        solution = solve(problem, options, candidates, per_class, n_init)
        for _ in range(sampler.n_redraws):
            del candidates
            candidates = sampler.redraw(solution.rows)
            solution = resume(problem, options, candidates, solution)
        if not solution.converged:
            stop = f"MedianLVQ stopped at max_iter={max_iter} with swaps perhaps left to make."
            warn_unconverged(stop, "raise max_iter to finish")

        rows = solution.rows[np.lexsort((solution.rows, training.codes[solution.rows]))]
        sigmas, values = np.array(solution.history).T * [[1], [problem.objective.sign]]
        head = NearestPrototype(rule, float(sigmas[-1]), np.bincount(training.codes[rows]))
        predictor = training.predictor(
            rows,
            Features("ranked"),
            head,
            candidates.metrics,
            history_={"sigma": sigmas, "objective": values},
            objective_value_=float(values[-1]),
            n_iter_=solution.n_iter,
            validation_curve_=curve,
        )
        outcomes = outcomes_for_cut(predictor, problem, options, candidates)
        self._predictor = finished(predictor, problem.cut(*outcomes), problem, candidates)
        return self


def _check_bound_exists(problem: Problem, widths: Floats | None) -> None:
    objective = problem.objective
    if len(problem.classes) > 2:
        fault = f"is for two classes, and y has {len(problem.classes)}"
    elif not (objective.gem_term or objective.pair_bound):
        fault = f"has no bound for {objective.name} as the objective"
    elif objective.bound_needs_width and widths is not None and widths[-1] == 0:
        fault = (
            f"cannot move with objective={objective.name!r} and sigma=0: the bound gives no weight "
            "to a misclassified object, so no swap raises it"
        )
    else:
        return
    raise ValueError(f"solver='gem' {fault}. Use solver='swap'.")
