"""``guide="auto"``: soft targets from the kernel model, and calibration from held-out scores.

A search among thousands of columns finds some that fit the noise in the labels. So the model grows
too sure of itself, and it does better on targets that are less noisy. Both are measured here by
running the search on folds.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from medlvq._base.problem import Problem
from medlvq._base.validation import validate
from medlvq._columns.candidates import Candidates
from medlvq._columns.sampling import affordable_landmarks, balanced_sample
from medlvq._util.typing import Array, Floats
from medlvq.maxent._calibration import Calibration, calibrate
from medlvq.maxent._kernel_search import KernelFit, fit_kernels
from medlvq.maxent._logistic import indicators

# With more objects than this the labels' noise averages out, and validation is not worth its time.
_MOST_OBJECTS = 5000
_MOST_EXACT, _LANDMARKS = 2000, 256  # with more objects than the first, the second are landmarks
# A larger problem is still validated if a class has fewer objects than this for each prototype.
_OBJECTS_PER_PROTOTYPE = 10
_LEAST_GAP = 0.6  # between the classes' held-out scores, as a share of that in training
_FEWEST_IN_CLASS = 5  # with fewer, held-out scores say more of the folds than of the model

# The scores of all objects after each pick, for a problem, its candidates and its targets.
Search = Callable[[Problem, Candidates, Floats], Iterator[Floats]]


@dataclass(frozen=True)
class Advice:
    guide: Floats | None = None  # the kernel model's held-out probabilities, if they help
    calibration: Calibration | None = None  # of the held-out scores, if the search was validated
    scores: Any = None  # those of the positive class, held out and without the guide


def soft_targets(problem: Problem, guide: Floats | None) -> Floats:
    labels = indicators(problem.codes)
    return labels if guide is None else (labels + guide) / 2


def consult(
    problem: Problem,
    candidates: Candidates,
    search: Search,
    size: int,
    seed: int,
    *,
    may_guide: bool,
) -> Advice:
    class_sizes = np.bincount(problem.codes[problem.weights > 0])
    is_small = class_sizes.sum() <= _MOST_OBJECTS
    is_scarce = class_sizes.min() < _OBJECTS_PER_PROTOTYPE * size or problem.has_target
    if class_sizes.min() < _FEWEST_IN_CLASS or not (is_small or is_scarce):
        return Advice()
    folds = problem.folds(seed)
    # With few candidates a fold may hold them all, and then nothing can be validated.
    if not folds or any(np.isin(candidates.rows[candidates.allowed], fold).all() for fold in folds):
        return Advice()

    # With more than two classes the guide lowers the log-loss but costs right labels.
    kernels, landmarks = None, _landmarks(problem, candidates, seed)
    if may_guide and is_small and len(class_sizes) == 2:
        kernels = fit_kernels(replace(problem, verbose=0), landmarks)
    fit_fold = partial(_fit_fold, search, candidates, landmarks, kernels)
    labels, calibrations = indicators(problem.codes)[:, np.concatenate(folds)], []
    for held_out in (results := validate(fit_fold, problem, [size], folds)):
        weights = held_out.weights / held_out.weights.mean()
        calibrations.append(calibrate(held_out.scores[None], labels, weights))
    if kernels and calibrations[1].loss < calibrations[0].loss - 1e-6:
        return Advice(_probabilities(problem, kernels), calibrations[1])
    return Advice(None, calibrations[0], results[0].scores[0])


def is_overfitted(problem: Problem, scores: Floats, calibration: Calibration) -> bool:
    """Whether two classes' training scores lie too far apart to set a cut for new objects."""

    def gap(scores: Floats, labels: Array, weights: Floats) -> float:
        positive, negative = (
            np.average(scores, weights=weights * own) for own in (labels, 1 - labels)
        )
        return positive - negative

    if len(problem.classes) > 2 or np.ptp(calibration.targets) == 0:
        return False
    held_out = gap(*calibration.outcomes[:3])
    return held_out < _LEAST_GAP * gap(scores, problem.codes, problem.weights)


def _landmarks(problem: Problem, candidates: Candidates, seed: int) -> Candidates:
    rows = np.unique(candidates.rows[candidates.allowed])
    count = _MOST_EXACT if np.count_nonzero(problem.weights) <= _MOST_EXACT else _LANDMARKS
    count = max(min(count, affordable_landmarks()), 20)
    rows = rows[balanced_sample(problem.codes[rows], count, np.random.default_rng(seed))]
    return replace(candidates, allowed=candidates.allowed & np.isin(candidates.rows, rows))


def _probabilities(problem: Problem, kernels: KernelFit) -> Floats:
    probabilities = np.zeros(len(problem.codes))
    probabilities[problem.weights > 0] = expit(kernels.calibration.log_odds[0])
    # The kernel model's last digits can depend on the calling thread, and ours should not.
    return probabilities.round(6)


def _fit_fold(
    search: Search,
    candidates: Candidates,
    landmarks: Candidates,
    kernels: KernelFit | None,
    fold: Problem,
    size: int,
) -> Iterator[Floats]:
    """For validation: all objects' scores without the guide, and then with it."""
    candidates = candidates.for_fold(fold.weights)
    guides: list[Floats | None] = [None]
    if kernels:
        # The guide is fitted again, or it would pass on the labels that the fold holds out.
        landmarks = replace(candidates, allowed=landmarks.allowed)
        guides += [_probabilities(fold, fit_kernels(fold, landmarks, like=kernels))]
    for guide in guides:
        yield deque(search(fold, candidates, soft_targets(fold, guide)), maxlen=1).pop()
