"""Models that serve an objective: the positive class, the threshold and the seed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from medlvq._base.candidates import Candidates
from medlvq._base.classifier import Training
from medlvq._base.labels import positive_class
from medlvq._base.prototypes import ProbabilisticClassifier
from medlvq._checks import is_number, is_whole
from medlvq._typing import Codes, Floats
from medlvq.objectives._cut import best_cut
from medlvq.objectives._measures import Objective, as_objective


@dataclass(frozen=True)
class Goal:
    """What the user asked for. In `codes`, the positive one of two classes is always 1."""

    objective: Objective
    cut: Objective | float  # what to tune the threshold for, or the threshold itself
    codes: Codes

    def threshold(self, scores: Floats, weights: Floats) -> float:
        """The cut for these training scores of the positive class."""
        if isinstance(self.cut, float):
            return self.cut
        return best_cut(self.cut, self.codes, scores, weights)


class TunedClassifier(ProbabilisticClassifier):
    """A prototype model with ``objective``, ``pos_label`` and ``threshold``.

    A subclass gives `_scores`: (n, n_classes), or for two classes (n,) for ``classes_[1]``.

    Attributes
    ----------
    pos_label_ : label
        The positive one of two classes. Absent with more.
    threshold_ : float
        Above this score of the positive class, the model predicts it. 0 with more classes.
    """

    objective: Any
    pos_label: Any
    threshold: Any
    random_state: Any
    threshold_: float

    def _read_goal(self, training: Training, *, tunes_by_default: bool) -> Goal:
        objective = as_objective(self.objective)
        cut: Objective | float
        if self.threshold is None:
            cut = objective if tunes_by_default else 0.0
        elif is_number(self.threshold):
            cut = float(self.threshold)
        else:
            cut = as_objective(self.threshold, "threshold, unless it is None or a finite number,")

        symmetric = objective.symmetric and (isinstance(cut, float) or cut.symmetric)
        positive = positive_class(self.classes_, self.pos_label, matters=not symmetric)
        if len(self.classes_) > 2:
            if self.threshold is not None and cut != 0:
                raise ValueError(f"threshold is for two classes, and y has {len(self.classes_)}.")
            return Goal(objective, 0.0, training.codes)
        self.pos_label_ = self.classes_[positive]
        return Goal(objective, cut, training.codes if positive else 1 - training.codes)

    def _random_generator(self) -> np.random.Generator:
        """Unlike scikit-learn's helper, this never draws from NumPy's global state."""
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        if not (
            seed is None or isinstance(seed, np.random.Generator) or (is_whole(seed) and seed >= 0)
        ):
            raise ValueError(
                f"random_state must be None, a whole number of 0 or more, or a generator; "
                f"got {seed!r}."
            )
        return np.random.default_rng(seed)

    @property
    def _positive_sign(self) -> int:
        """-1 if the positive class is ``classes_[0]``, whose score is minus that of the other."""
        return -1 if len(self.classes_) == 2 and self.pos_label_ == self.classes_[0] else 1

    def _set_threshold(self, goal: Goal, candidates: Candidates, weights: Floats) -> None:
        """Tune on the very scores that prediction will give, since the cut may lie between ties."""
        if isinstance(goal.cut, float):
            self.threshold_ = goal.cut
            return
        columns = candidates.columns_of(self.prototype_indices_)
        scores = self._scores(self._as_values(candidates.matrix.array[:, columns]))
        self.threshold_ = goal.threshold(self._positive_sign * scores, weights)

    def _scores(self, values: Floats) -> Floats:
        raise NotImplementedError

    def _decision(self, values: Floats) -> Floats:
        scores = self._scores(values)
        if self._positive_sign == 1:
            return scores - self.threshold_
        # A score right on the threshold is not positive, so here it must come out above 0.
        decision = scores + self.threshold_
        decision[decision == 0] = np.finfo(np.float64).tiny
        return decision
