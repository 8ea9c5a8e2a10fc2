"""The `MedianLVQ` estimator: its arguments, its restarts and its predictions."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import log_expit
from sklearn.exceptions import ConvergenceWarning

from medlvq._base.candidates import check_rows, choose_candidates, n_redraws, redraw
from medlvq._base.classifier import Training, atomic
from medlvq._base.linear import from_log_odds
from medlvq._base.tuned import Goal, TunedClassifier
from medlvq._checks import check_choice, check_count, check_number, is_word
from medlvq._native import Slots
from medlvq._progress import Progress
from medlvq._typing import Floats, Indices
from medlvq.lvq._bounds import check_bound_exists
from medlvq.lvq._count import COUNTS, best_count, validation_curve
from medlvq.lvq._plan import Plan
from medlvq.lvq._rules import RULES, check_widths, log_odds
from medlvq.lvq._search import Problem, Solution
from medlvq.lvq._start import check_counts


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
    threshold : float or objective, default=None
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
    n_iter_ : int
    validation_curve_ : dict of arrays
        With "auto": "prototypes_per_class", "n_prototypes" and the held-out "objective".
    """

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

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the prototypes. A weight w counts an object w times."""
        rule = check_choice("rule", self.rule, RULES)
        solver = check_choice("solver", self.solver, ("swap", "gem"))
        widths = check_widths(self.sigma, rule)
        tol, max_iter = check_number("tol", self.tol), check_count("max_iter", self.max_iter)
        n_init, rng = check_count("n_init", self.n_init), self._random_generator()

        training = self._read_training(X, y, sample_weight)
        goal = self._read_goal(training, tunes_by_default=is_word(self.objective, "auroc"))
        if solver == "gem":
            check_bound_exists(goal.objective, len(self.classes_), widths)
        counts, given = self._read_start(training, goal)
        candidates = choose_candidates(
            self.candidates, training, goal.codes, counts.sum(), rng, given
        )
        if given is None or n_init > 1:
            self._check_covers_classes("candidates", training, candidates.rows[candidates.allowed])
        problem = Problem(
            candidates, goal.codes, training.weights, goal.objective, rule, solver, tol, max_iter
        )
        # RSLVQ's widths are dissimilarities, which the search sees scaled.
        unit = candidates.scale if rule == "rslvq" else 1.0
        plan = Plan(
            problem,
            init=self.init if given is None else candidates.columns_of(given),
            widths=None if widths is None else widths * unit,
            seed=int(rng.integers(2**63)),
            n_threads=training.n_threads,
        )
        if is_word(self.prototypes_per_class, "auto") and given is None:
            progress = Progress("Validating", self.verbose)
            self.validation_curve_ = validation_curve(plan, goal, self.n_jobs, progress)
            counts = np.minimum(counts, best_count(self.validation_curve_, goal.objective))
        best = plan.solve(counts, n_init, self.n_jobs, self.verbose)
        for _ in range(n_redraws(self.candidates, candidates, training)):
            candidates = redraw(candidates, best.rows, training, goal.codes, rng)
            best = plan.resume(best, candidates, self.verbose)
        self._adopt(best, training, goal, unit)
        self._set_threshold(goal, candidates, training.weights)
        return self

    def _read_start(self, training: Training, goal: Goal) -> tuple[Indices, Indices | None]:
        """The most prototypes for each class of `goal`, and any rows of ``init``, by class."""
        spec = self.prototypes_per_class
        counts = check_counts(COUNTS[-1] if is_word(spec, "auto") else spec, self.classes_)
        if is_word(self.init, "medoids") or is_word(self.init, "random"):
            return np.minimum(counts, np.bincount(training.codes))[:: self._positive_sign], None
        rows = check_rows("init", self.init, len(goal.codes), "'medoids', 'random'")
        self._check_covers_classes("init", training, rows)
        return np.bincount(goal.codes[rows]), rows[np.argsort(goal.codes[rows], kind="stable")]

    def _check_covers_classes(self, name: str, training: Training, rows: Indices) -> None:
        counts = np.bincount(training.codes[rows], minlength=len(self.classes_))
        if not counts.all():
            label = self.classes_.tolist()[counts.argmin()]
            raise ValueError(f"{name} has no object of class {label!r}, and every class needs one.")

    def _adopt(self, best: Solution, training: Training, goal: Goal, unit: float) -> None:
        self._keep_prototypes(
            training, best.rows[np.lexsort((best.rows, training.codes[best.rows]))]
        )
        self.rule_ = self.rule
        self._index_prototypes()
        sigmas, merits = np.array(best.history).T
        self.history_ = {"sigma": sigmas / unit, "objective": goal.objective.sign * merits}
        self.sigma_ = float(self.history_["sigma"][-1])
        self.objective_value_ = float(self.history_["objective"][-1])
        self.n_iter_ = best.n_iter
        if not best.converged:
            warnings.warn(
                f"MedianLVQ stopped at max_iter={self.max_iter} with swaps perhaps left to make. "
                "The model is usable; raise max_iter to finish.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _index_prototypes(self) -> None:
        """Work out once what the kernel needs, since a prediction may take only microseconds."""
        code_of = {label: code for code, label in enumerate(self.classes_.tolist())}
        codes = [code_of[label] for label in self.prototype_labels_.tolist()]
        if codes != sorted(codes):
            raise ValueError("The prototypes must be in the order of their classes.")
        self._slots = Slots(self.rule_, np.bincount(codes, minlength=len(code_of)).tolist())

    def _scores(self, values: Floats) -> Floats:
        scores = self._slots.scores(self._dissimilarities(values), self.sigma_)
        return scores[0] if len(scores) == 1 else scores.T

    def _probabilities(self, values: Floats) -> Floats:
        odds = log_odds(self.rule_, self._scores(values), self.sigma_)
        return from_log_odds(odds if odds.ndim == 1 else log_expit(odds))

    def _reasons(self, values: Floats, predicted: Indices) -> tuple[Indices, None]:
        """The nearest prototype of the predicted class, and the nearest of any other."""
        distances = self._dissimilarities(values)
        codes = np.repeat(np.arange(len(self.classes_)), self._slots.counts)
        is_own = codes == predicted[:, None]
        sides = [np.where(side, distances, np.inf).argmin(axis=1) for side in (is_own, ~is_own)]
        return np.column_stack(sides), None
