"""Where the search starts: how many prototypes each class gets, and which."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from medlvq._base.problem import Problem
from medlvq._columns.candidates import Candidates
from medlvq._util.arrays import first_lowest
from medlvq._util.checks import check_count, check_rows, is_option
from medlvq._util.typing import Array, Floats, Indices

_SAMPLE = 200  # objects of a class; the search moves on from the medoids anyway


def read_start(problem: Problem, spec: Any, init: Any) -> tuple[Indices, Indices | None]:
    """The most prototypes for each class, and any rows of ``init``, ordered by class."""
    per_class, codes = _check_per_class(spec, problem.classes), problem.codes
    if is_option(init, "medoids") or is_option(init, "random"):
        return np.minimum(per_class, np.bincount(codes)), None
    rows = check_rows("init", init, len(codes), "'medoids', 'random'")
    check_covers_classes("init", problem, rows)
    return np.bincount(codes[rows]), rows[np.argsort(codes[rows], kind="stable")]


def check_covers_classes(name: str, problem: Problem, rows: Indices) -> None:
    if absent := np.delete(problem.classes, problem.codes[rows]).tolist():
        raise ValueError(f"{name} has no object of class {absent[0]!r}, and every class needs one.")


def _check_per_class(spec: Any, classes: Array) -> Indices:
    """``prototypes_per_class`` as a number for each of `classes`."""
    name = "prototypes_per_class"
    if not isinstance(spec, Mapping):
        count = check_count(name, spec, ", a dict of them by label, or 'auto'")
        return np.full(len(classes), min(count, 2**31), dtype=np.intp)
    per_class = np.zeros(len(classes), dtype=np.intp)
    for label, count in spec.items():
        # A key may name a class that this fold lacks. A mistyped one leaves a class without count.
        is_named = [known == label for known in classes]
        per_class[is_named] = min(check_count(f"{name}[{label!r}]", count), 2**31)
    if not per_class.all():
        absent = classes.tolist()[per_class.argmin()]
        raise ValueError(f"{name} has no count for class {absent!r}; its keys are {list(spec)}.")
    return per_class


def random_start(candidates: Candidates, per_class: Indices, rng: np.random.Generator) -> Indices:
    """Training rows, ordered by class."""
    columns = [
        rng.choice(members, min(count, len(members)), replace=False)
        for members, count in zip(candidates.members, per_class, strict=True)
    ]
    return candidates.rows[np.concatenate(columns)]


def medoid_start(
    problem: Problem, candidates: Candidates, per_class: Indices, rng: np.random.Generator
) -> Indices:
    """The k-medoids of a sample of each class, as training rows ordered by class."""
    start, codes, weights = [], problem.codes, problem.weights
    for code, (members, count) in enumerate(zip(candidates.members, per_class, strict=True)):
        if count >= len(members):
            start.append(members)
            continue
        size = max(_SAMPLE, 2 * count)
        columns = _at_most(members, size, rng)
        rows = _at_most(np.flatnonzero((codes == code) & (weights > 0)), size, rng)
        sample = candidates.matrices[0].part(np.ix_(rows, columns))
        distances = sample.read(np.arange(len(columns)), 1)
        start.append(columns[_k_medoids(distances * (weights[rows] / weights.max()), count)])
    return candidates.rows[np.concatenate(start)]


def _at_most(items: Indices, size: int, rng: np.random.Generator) -> Indices:
    return items if len(items) <= size else np.sort(rng.choice(items, size, replace=False))


def _k_medoids(costs: Floats, count: int) -> Indices:
    """Add medoids greedily, then re-centre each on the objects that it wins.

    ``costs[j, i]`` is what object i costs when candidate j stands for it.
    """
    medoids = np.empty(count, dtype=np.intp)
    nearest = np.full(costs.shape[1], np.inf)
    for k in range(count):
        totals = np.minimum(costs, nearest).sum(axis=1)
        totals[medoids[:k]] = np.inf
        medoids[k] = first_lowest(totals)
        nearest = np.minimum(nearest, costs[medoids[k]])

    for _ in range(10):
        before = medoids.copy()
        winners = costs[medoids].argmin(axis=0)
        for k in np.unique(winners):
            totals = costs[:, winners == k].sum(axis=1)
            totals[np.delete(medoids, k)] = np.inf
            medoids[k] = first_lowest(totals)
        if np.array_equal(before, medoids):
            break
    return medoids
