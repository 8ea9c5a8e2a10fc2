"""One medoid for each class, and how each class stands to each medoid."""

from collections.abc import Callable

import numpy as np

from medlvq._base.training import Training
from medlvq._native import Matrix
from medlvq._util.arrays import first_lowest
from medlvq._util.typing import Array, Floats, Indices


def class_medoids(training: Training, visit: Callable[[Array], None] | None = None) -> Indices:
    """The member of each class that the class is most alike in sum.

    `visit` is shown each block of values, so that a caller need not evaluate them again.
    """
    (source,), codes = training.sources, training.codes
    sums = np.zeros(len(codes))
    for rows, block in source.blocks():
        sums += Matrix(block).class_sums(codes[rows], codes, training.n_threads)
        if visit:
            visit(block)
    costs = -source.metric.similarities(sums)
    classes = (np.flatnonzero(codes == code) for code in range(codes.max() + 1))
    return np.array([members[first_lowest(costs[members])] for members in classes])


def class_means(training: Training, medoids: Indices) -> Floats:
    """``means[g, h]`` is the mean value from class g to medoid h, the medoid itself included."""
    (source,) = training.sources
    values = source.metric.clean(source.columns(medoids))
    return np.array([values[training.codes == code].mean(axis=0) for code in range(len(medoids))])
