"""The `MedianLVQ` estimator: its arguments, its restarts and its predictions."""

import warnings
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.special import log_expit
from sklearn.exceptions import ConvergenceWarning

from medlvq._base.candidates import Candidates, check_rows, choose_candidates
from medlvq._base.classifier import Training, atomic
from medlvq._base.tuned import Goal, TunedClassifier, from_log_odds
from medlvq._checks import check_choice, check_count, check_number, is_word, require_memory
from medlvq._native import Slots, thread_count
from medlvq._parallel import run_tasks
from medlvq._progress import Progress
from medlvq._typing import Floats, Indices
from medlvq.lvq._bounds import check_bound_exists
from medlvq.lvq._rules import RULES, automatic_widths, check_widths, log_odds
from medlvq.lvq._search import Problem, Search, Solution
from medlvq.lvq._start import check_counts, medoid_start, random_start
from medlvq.objectives._cut import best_cut


class MedianLVQ(TunedClassifier):
    """Keeps the few training objects under which the nearest-prototype rule scores best."""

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
        counts, given_start = self._read_start(training, goal)
        candidates = choose_candidates(
            self.candidates, training, goal.codes, int(counts.sum()), rng, given_start
        )
        problem = Problem(
            candidates, goal.codes, training.weights, goal.objective, rule, solver, tol, max_iter
        )

        if given_start is not None:
            start = candidates.columns_of(given_start)
        else:
            self._check_every_class_has_candidates(training, candidates)
            start = self._first_start(problem, counts, rng)
        seed = int(rng.integers(2**63))
        starts = [start, *(random_start(candidates, counts, rng) for _ in range(n_init - 1))]

        # Restarts share the widths, or their values could not be compared.
        unit = candidates.scale if rule == "rslvq" else 1.0
        if widths is None:
            distances = candidates.matrix.read(start, training.n_threads)
            widths = automatic_widths(problem.slots_for(start), distances, goal.codes, training.weights)
            del distances
        else:
            widths = widths * unit
        n_threads = max(1, training.n_threads // min(n_init, effective_n_jobs(self.n_jobs)))
        shared = (problem, widths, seed, n_threads, self.verbose)
        best = max(run_tasks(_search, shared, starts, self.n_jobs), key=lambda found: found.merit)
        self._adopt(best, training, goal, candidates, unit)
        return self

    def _read_start(self, training: Training, goal: Goal) -> tuple[Indices, Indices | None]:
        """The prototypes wanted in each class of `goal`, and the rows of ``init`` by class."""
        n_objects = len(goal.codes)
        counts = check_counts(self.prototypes_per_class, self.classes_)
        counts = np.minimum(counts, np.bincount(training.codes))
        if goal.codes is not training.codes:
            counts = counts[::-1]
        rows = None
        if not (is_word(self.init, "medoids") or is_word(self.init, "random")):
            rows = check_rows("init", self.init, n_objects, "'medoids', 'random'")
            self._check_covers_classes("init", training, rows)
            rows = rows[np.argsort(goal.codes[rows], kind="stable")]
            counts = np.bincount(goal.codes[rows])
        require_memory(
            24 * n_objects * counts.sum(),
            f"Training {counts.sum():,} prototypes on {n_objects:,} objects",
            "Ask for fewer prototypes.",
        )
        return counts, rows

    def _check_every_class_has_candidates(self, training: Training, candidates: Candidates) -> None:
        self._check_covers_classes("candidates", training, candidates.rows[candidates.allowed])

    def _check_covers_classes(self, name: str, training: Training, rows: Indices) -> None:
        counts = np.bincount(training.codes[rows], minlength=len(self.classes_))
        if not counts.all():
            raise ValueError(f"{name} has no object of class {self.classes_.tolist()[counts.argmin()]!r}.")

    def _first_start(self, problem: Problem, counts: Indices, rng: np.random.Generator) -> Indices:
        if self.init == "random":
            return random_start(problem.candidates, counts, rng)
        return medoid_start(problem.candidates, counts, problem.codes, problem.weights, rng)

    def _adopt(
        self, best: Solution, training: Training, goal: Goal, candidates: Candidates, unit: float
    ) -> None:
        rows = best.rows[np.lexsort((best.rows, training.codes[best.rows]))]
        self._keep_prototypes(training, rows)
        self._slots = Slots(self.rule, np.bincount(training.codes[rows]).tolist())
        sigmas, merits = np.array(best.history).T
        self.history_ = {"sigma": sigmas / unit, "objective": goal.objective.sign * merits}
        self.sigma_ = float(self.history_["sigma"][-1])
        self.objective_value_ = float(self.history_["objective"][-1])
        self.n_iter_ = best.n_iter

        if isinstance(goal.cut, float):
            self.threshold_ = goal.cut
        else:
            values = self._as_values(candidates.matrix.array[:, candidates.columns_of(rows)])
            scores = self._scores(values) * (1 if goal.codes is training.codes else -1)
            self.threshold_ = best_cut(goal.cut, goal.codes, scores, training.weights)
        if not best.converged:
            warnings.warn(
                f"MedianLVQ stopped at max_iter={self.max_iter} with swaps perhaps left to make. "
                "The model is usable; raise max_iter to finish.",
                ConvergenceWarning,
                stacklevel=2,
            )

    def _scores(self, values: Floats) -> Floats:
        scores = self._slots.scores(self._dissimilarities(values), self.sigma_)
        return scores[0] if len(scores) == 1 else scores.T

    def _probabilities(self, values: Floats) -> Floats:
        odds = log_odds(self._slots.rule, self._scores(values), self.sigma_)
        return from_log_odds(odds if odds.ndim == 1 else log_expit(odds))

    def _reasons(self, values: Floats, predicted: Indices) -> tuple[Indices, None]:
        """The nearest prototype of the predicted class, and the nearest of any other."""
        distances = self._dissimilarities(values)
        codes = np.repeat(np.arange(len(self.classes_)), self._slots.counts)
        is_own = codes == predicted[:, None]
        sides = [np.where(side, distances, np.inf).argmin(axis=1) for side in (is_own, ~is_own)]
        return np.column_stack(sides), None


def _search(shared: tuple[Problem, Floats, int, int, int], start: Indices) -> Solution:
    problem, widths, seed, n_threads, verbose = shared
    search = Search(problem, start, widths[0], thread_count(n_threads))
    return search.run(widths, np.random.default_rng(seed), Progress("MedianLVQ", verbose))
