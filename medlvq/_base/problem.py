"""What a tuned model's search is asked to do, from ``objective``, ``pos_label`` and the like."""

import warnings
from dataclasses import dataclass
from typing import Any

from medlvq._base.training import Training
from medlvq._data.folds import has_enough_groups, validation_folds
from medlvq._data.labels import positive_class
from medlvq._predictor.predictor import Cut
from medlvq._util.checks import is_finite_number
from medlvq._util.typing import Array, Codes, Floats, Indices
from medlvq.objectives._cut import best_cut
from medlvq.objectives._measures import as_objective
from medlvq.objectives._objective import Objective
from medlvq.objectives._targets import Target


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
    groups: Indices | None  # objects with the same number are held out together
    objective: Objective
    threshold: Objective | Target | float  # what to tune the threshold for, or the threshold itself
    n_threads: int
    n_jobs: int | None
    verbose: int

    @property
    def has_target(self) -> bool:
        return isinstance(self.threshold, Target)

    def folds(self, seed: int) -> list[Indices]:
        return validation_folds(self.codes, self.weights, seed, self.groups)

    def threshold_for(self, scores: Floats) -> float:
        """The threshold for these scores of the positive class, one for each training object."""
        if isinstance(self.threshold, Target):
            return self.threshold.cut(self.codes, scores, self.weights)[0]
        return self.cut(scores, self.codes, self.weights).threshold

    def cut(
        self, scores: Floats, labels: Array, weights: Floats, probabilities: Floats | None = None
    ) -> Cut:
        """The cut for some objects' scores.

        Given held-out `probabilities`, an objective counts each object as that much of a positive.
        Those expected counts are smooth in the cut, where the labels' have a peak wherever a few
        happen to cluster. A target is a promise about labels, so it always uses them.
        """
        threshold = self.threshold
        if isinstance(threshold, Target):
            threshold, doubt = threshold.cut(labels, scores, weights)
            if doubt:
                warnings.warn(doubt, stacklevel=3)
        elif not isinstance(threshold, float):
            threshold = best_cut(
                threshold, labels if probabilities is None else probabilities, scores, weights
            )
        return Cut(threshold, self.classes[1] if len(self.classes) == 2 else None)


def read_problem(model: Any, training: Training, *, trains_at_zero: bool) -> Problem:
    """Check the model's arguments.

    A model that `trains_at_zero` has served its objective at the threshold 0, and so keeps that by
    default. One that has not, or that only ranked the objects, gets a tuned threshold.
    """
    objective, classes, codes = as_objective(model.objective), training.classes, training.codes
    cut: Objective | Target | float = 0.0 if trains_at_zero and not objective.ranks else objective
    if is_finite_number(model.threshold):
        cut = float(model.threshold)
    elif isinstance(model.threshold, Target):
        cut = model.threshold
    elif model.threshold is not None:
        cut = as_objective(model.threshold, "threshold, unless it is None or a finite number,")

    symmetric = objective.symmetric and (isinstance(cut, float) or cut.symmetric)
    is_second = positive_class(classes, model.pos_label, matters=not symmetric) == 1
    if len(classes) > 2:
        if model.threshold is not None and cut != 0:
            raise ValueError(f"threshold is for two classes, and y has {len(classes)}.")
        cut = 0.0
    coding = (classes, codes, 1) if is_second else (classes[::-1], 1 - codes, -1)

    groups, is_present = training.groups, training.weights > 0
    if groups is not None and not has_enough_groups(codes[is_present], groups[is_present]):
        warnings.warn(
            "There are too few groups to hold out whole ones while fitting, so objects are held "
            "out singly, and the probabilities may be too confident for a new group.",
            stacklevel=3,
        )
        groups = None
    resources = training.n_threads, model.n_jobs, model.verbose
    return Problem(*coding, training.weights, groups, objective, cut, *resources)
