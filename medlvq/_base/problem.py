"""What a tuned model's search is asked to do, from ``objective``, ``pos_label`` and the like."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from medlvq._base.training import Training
from medlvq._data.labels import positive_class
from medlvq._predictor.predictor import Cut, Predictor
from medlvq._util.checks import is_finite_number
from medlvq._util.typing import Array, Codes, Floats
from medlvq.objectives._cut import best_cut
from medlvq.objectives._measures import as_objective
from medlvq.objectives._objective import Objective


@dataclass(frozen=True)
class Problem:
    """It holds no objects or values, so it is cheap to send to a worker.

    Of two classes, the positive one always has the code 1 here. The objectives and the kernels
    assume that, and it keeps a seeded search from depending on which name sorts first.
    """

    classes: Array  # in the order of their codes
    codes: Codes
    sign: int  # times this, a score of the positive class is one of ``classes_[1]``
    weights: Floats
    objective: Objective
    threshold: Objective | float  # what to tune the threshold for, or the threshold itself
    n_threads: int
    n_jobs: int | None
    verbose: int

    def threshold_for(self, scores: Floats) -> float:
        """The threshold for these scores of the positive class, one for each training object."""
        if isinstance(self.threshold, float):
            return self.threshold
        return best_cut(self.threshold, self.codes, scores, self.weights)

    def tuned_cut(self, predictor: Predictor, values: Callable[[], Floats]) -> Cut:
        """Tune on the very scores that prediction will give, since the cut may lie between ties."""
        if isinstance(self.threshold, float):
            return self._cut_at(self.threshold)
        return self._cut_at(self.threshold_for(self.sign * predictor.scores(values())))

    def expected_cut(self, scores: Floats, probabilities: Floats, weights: Floats) -> Cut:
        """The cut in `scores` if each object counts as positive by its held-out probability.

        The objective of those expected counts is smooth in the cut, where that of the labels has
        a peak wherever a few happen to cluster.
        """
        if isinstance(self.threshold, float):
            return self._cut_at(self.threshold)
        return self._cut_at(best_cut(self.threshold, probabilities, scores, weights))

    def _cut_at(self, threshold: float) -> Cut:
        return Cut(threshold, self.classes[1] if len(self.classes) == 2 else None)


def read_problem(model: Any, training: Training, *, trains_at_zero: bool) -> Problem:
    """Check the model's arguments.

    A model that `trains_at_zero` has served its objective at the threshold 0, and so keeps that by
    default. One that has not, or that only ranked the objects, gets a tuned threshold.
    """
    objective, classes, codes = as_objective(model.objective), training.classes, training.codes
    cut: Objective | float = 0.0 if trains_at_zero and not objective.ranks else objective
    if is_finite_number(model.threshold):
        cut = float(model.threshold)
    elif model.threshold is not None:
        cut = as_objective(model.threshold, "threshold, unless it is None or a finite number,")

    symmetric = objective.symmetric and (isinstance(cut, float) or cut.symmetric)
    is_second = positive_class(classes, model.pos_label, matters=not symmetric) == 1
    if len(classes) > 2:
        if model.threshold is not None and cut != 0:
            raise ValueError(f"threshold is for two classes, and y has {len(classes)}.")
        cut = 0.0
    coding = (classes, codes, 1) if is_second else (classes[::-1], 1 - codes, -1)
    resources = training.n_threads, model.n_jobs, model.verbose
    return Problem(*coding, training.weights, objective, cut, *resources)
