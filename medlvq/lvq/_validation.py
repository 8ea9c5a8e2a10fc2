"""The scores that choose `MedianLVQ`'s size and its cut."""

from functools import partial
from typing import Any

import numpy as np

from medlvq._base.problem import Problem
from medlvq._base.validation import validate
from medlvq._columns.candidates import Candidates
from medlvq._data.folds import units_of
from medlvq._predictor.predictor import Predictor
from medlvq._util.typing import Array, Floats, Indices
from medlvq.lvq._codebook import Options
from medlvq.lvq._search import fit_fold

AUTO_SIZES = (1, 2, 3, 5, 8, 12, 18, 27)  # prototypes for each class


def outcomes_for_cut(
    model: Predictor, problem: Problem, options: Options, candidates: Candidates
) -> tuple[Floats, Array, Floats]:
    """The scores, labels and weights that set the cut. A target needs held-out ones."""
    if isinstance(problem.threshold, float):
        return np.empty(0), np.empty(0), np.empty(0)
    if problem.has_target and (folds := _usable_folds(problem, options, candidates)):
        # A start that was given might hold the objects of a fold.
        options = options if isinstance(options.init, str) else options._replace(init="medoids")
        per_class: Any = np.bincount(problem.codes[model.prototypes.rows])
        (held_out,) = validate(partial(fit_fold, options, candidates), problem, [per_class], folds)
        return held_out.scores[0], held_out.codes, held_out.weights
    # These are the very scores that prediction will give, as the cut may lie between near ties.
    scores = problem.sign * model.scores(_values_as_if_new(model, problem, candidates))
    return scores, problem.codes, problem.weights


def _usable_folds(problem: Problem, options: Options, candidates: Candidates) -> list[Indices]:
    """With few candidates a fold may hold all of one class's, and then it cannot be used."""
    members = [candidates.rows[columns] for columns in candidates.members]
    folds = problem.folds(options.seed)
    return [fold for fold in folds if not any(np.isin(rows, fold).all() for rows in members)]


def _values_as_if_new(model: Predictor, problem: Problem, candidates: Candidates) -> Floats:
    """The training objects' values to the prototypes, for the cut.

    A prototype scores perfectly against itself, as no new object will. Where prototypes are over a
    tenth of a class, that would set the cut, so each gets the value of its nearest classmate.
    The same goes for the rest of a prototype's group.
    """
    rows, codes, is_present = model.prototypes.rows, problem.codes, problem.weights > 0
    values = candidates.values(rows)
    units = units_of(problem.groups, len(codes))
    if (
        10 * np.bincount(codes, np.isin(units, units[rows])) > np.bincount(codes, is_present)
    ).any():
        for column, row in enumerate(rows):
            is_classmate = is_present & (codes == codes[row]) & (units != units[row])
            if (others := values[is_classmate, column]).size:
                values[units == units[row], column] = others[
                    candidates.metrics[0].similarities(others).argmax()
                ]
    return values


def validation_curve(problem: Problem, options: Options, candidates: Candidates) -> dict:
    folds = _usable_folds(problem, options, candidates)
    available = np.array(list(map(len, candidates.members)))
    sizes = [size for size in AUTO_SIZES if size <= available.max() and folds]
    results = validate(partial(fit_fold, options, candidates), problem, sizes, folds)
    return {
        "prototypes_per_class": np.array(sizes, dtype=np.intp),
        "n_prototypes": np.minimum.outer(np.array(sizes, dtype=np.intp), available).sum(axis=1),
        "objective": np.array([held_out.value(problem.objective) for held_out in results]),
    }
