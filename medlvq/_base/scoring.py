"""``objective``, ``pos_label`` and ``threshold``: what a tuned model is judged by, and its cut."""

from dataclasses import dataclass, replace
from typing import Any

from medlvq._base.training import Training
from medlvq._columns.candidates import Candidates
from medlvq._data.labels import positive_class
from medlvq._predictor import Cut, Predictor
from medlvq._util.checks import is_finite_number
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.objectives._cut import best_cut
from medlvq.objectives._measures import as_objective
from medlvq.objectives._objective import Objective


@dataclass(frozen=True)
class Scoring:
    """The task as the searches see it: of two classes, the positive one always has the code 1.

    That is what the objectives and the kernels assume, and it keeps a seeded search from depending
    on which of the two names sorts first.
    """

    objective: Objective
    threshold: Objective | float  # what to tune the threshold for, or the threshold itself
    classes: Array  # in the order of their codes
    codes: Codes
    sign: int = 1  # times this, a score of the positive class is one of ``classes_[1]``

    def threshold_for(self, scores: Floats, weights: Floats) -> float:
        """The threshold for these training scores of the positive class."""
        if isinstance(self.threshold, float):
            return self.threshold
        return best_cut(self.threshold, self.codes, scores, weights)

    def with_cut(
        self, predictor: Predictor, candidates: Candidates, keys: Indices, weights: Floats
    ) -> Predictor:
        """Tune on the very scores that prediction will give, since the cut may lie between ties."""
        threshold = self.threshold
        if not isinstance(threshold, float):
            scores = self.sign * predictor.scores(candidates.values(keys))
            threshold = self.threshold_for(scores, weights)
        pos_label = self.classes[1] if len(self.classes) == 2 else None
        return replace(predictor, cut=Cut(threshold, pos_label))


def read_scoring(model: Any, training: Training, *, trains_at_zero: bool) -> Scoring:
    """Check the three arguments.

    A model that `trains_at_zero` has served its objective at the threshold 0, and so keeps that by
    default. One that did not, or that only ranked the objects, gets a tuned threshold.
    """
    objective, classes, codes = as_objective(model.objective), training.classes, training.codes
    threshold: Objective | float
    if model.threshold is None:
        threshold = 0.0 if trains_at_zero and not objective.ranks else objective
    elif is_finite_number(model.threshold):
        threshold = float(model.threshold)
    else:
        threshold = as_objective(
            model.threshold, "threshold, unless it is None or a finite number,"
        )

    symmetric = objective.symmetric and (isinstance(threshold, float) or threshold.symmetric)
    positive = positive_class(classes, model.pos_label, matters=not symmetric)
    if len(classes) > 2:
        if model.threshold is not None and threshold != 0:
            raise ValueError(f"threshold is for two classes, and y has {len(classes)}.")
        threshold = 0.0
    if positive == 0:
        return Scoring(objective, threshold, classes[::-1], 1 - codes, sign=-1)
    return Scoring(objective, threshold, classes, codes)
