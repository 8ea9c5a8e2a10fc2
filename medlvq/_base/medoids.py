"""One medoid for each class, and how each class stands to each medoid."""

from collections.abc import Callable

import numpy as np

from medlvq._base.classifier import Training
from medlvq._native import Matrix
from medlvq._typing import Array, Floats, Indices


def class_medoids(training: Training, visit: Callable[[Array], None] | None = None) -> Indices:
    """The member of each class that the class is most alike in sum.

    `visit` is shown each block of values, so that a caller need not evaluate them again.
    """
    source, codes = training.source, training.codes
    sums = np.zeros(len(codes))
    for rows, block in source.blocks():
        sums += Matrix(block).class_sums(codes[rows], codes, training.n_threads)
        if visit:
            visit(block)
    costs = -sums if source.is_similarity else sums
    classes = (np.flatnonzero(codes == code) for code in range(codes.max() + 1))
    return np.array([members[first_lowest(costs[members])] for members in classes])


def class_means(training: Training, medoids: Indices) -> Floats:
    """``means[g, h]`` is the mean value from class g to medoid h, the medoid itself included."""
    values = training.source.columns(medoids).astype(np.float64)
    if not training.source.is_similarity:
        values = np.maximum(values, 0)
    return np.array([values[training.codes == code].mean(axis=0) for code in range(len(medoids))])


def first_lowest(sums: Floats) -> int:
    """Sums that differ only by rounding are a tie, which goes to the lowest index."""
    lowest = sums.min()
    return int((sums <= lowest + 1e-12 * abs(lowest)).argmax())
