"""`evaluate`: cross-validation of any classifiers, with intervals and a test against chance."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from medlvq._data.folds import encode_groups, evaluation_folds, units_of
from medlvq._data.ids import aligned_rows
from medlvq._data.labels import encode_labels, positive_class
from medlvq._evaluation.data import Data
from medlvq._evaluation.folds import Design, cross_validate
from medlvq._evaluation.result import Evaluation
from medlvq._util.checks import check_count, check_workers, is_whole, random_generator
from medlvq._util.typing import Array, Codes, Indices
from medlvq.objectives._measures import NAMED, as_objective


def evaluate(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    objective: Any = "mcc",
    pos_label: Any = None,
    groups: Any = None,
    repeats: int = 1,
    permutations: int = 0,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Evaluation:
    """Cross-validate classifiers on the same five stratified folds.

    Parameters
    ----------
    models : dict
        Any scikit-learn classifiers, by name. They are cloned, and their settings are not changed.
    X : array-like of shape (N, N) or (N, N, V), or N objects
        Precomputed values if any model takes those. Otherwise each metric of this library's models
        is evaluated once for all models and folds, unless it learns from the training objects.
    y : array-like of shape (N,)
    objective : str, FBeta, ACP or callable, default="mcc"
        The first measure, by which the models are compared. The usual ones follow it.
    pos_label : label, default=None
        The positive one of two classes, as for the estimators.
    groups : array-like of shape (N,), default=None
        A group stays in one fold, is resampled and permuted as one, and is passed on to `fit`.
    repeats : int, default=1
        The number of different splits into folds.
    permutations : int, default=0
        How often to run it all again on permuted labels. 19 are the fewest that can give p = 0.05.
    random_state : int, generator or None, default=0
    n_jobs : int, default=None
        For joblib: folds, repeats and permutations.
    verbose : int, default=0

    Returns
    -------
    Evaluation
        Its ``summary``, ``differences``, ``predictions`` and ``prototypes`` are pandas tables.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.svm import SVC
    >>> from medlvq import MedianLVQ, evaluate
    >>> models = {"lvq": MedianLVQ(2, metric="euclidean", random_state=0), "svm": SVC()}
    >>> list(evaluate(models, *load_iris(return_X_y=True)).summary)
    ['model', 'measure', 'mean', 'low', 'high', 'p_value']
    """
    options = objective, pos_label, groups, repeats, permutations, random_state, n_jobs, verbose
    return run(models, X, y, *options)


def run(
    models: Mapping[Any, Any],
    X: Any,
    y: Any,
    objective: Any,
    pos_label: Any,
    groups: Any,
    repeats: int,
    permutations: int,
    seed: Any,
    n_jobs: int | None,
    verbose: int,
    *,
    tolerant: bool = False,
    untested: Sequence[Any] = (),
) -> Evaluation:
    """If `tolerant`, a model that cannot be fitted notes why, and the others go on."""
    if not isinstance(models, Mapping) or not models:
        raise TypeError("models must be a dict of one or more classifiers, by name.")
    if permutations != 0:
        check_count("permutations", permutations, ", or 0")
    check_workers("n_jobs", n_jobs)
    data, rng, lead = Data(models, X), random_generator(seed), as_objective(objective)
    classes, codes = encode_labels(aligned_rows(y, data.ids, "y"), data.size)
    if groups is not None:
        groups = encode_groups(aligned_rows(groups, data.ids, "groups"), data.size)
    positive = positive_class(classes, pos_label, matters=not lead.symmetric)
    usual = ["mcc", "balanced_accuracy", "accuracy", "auroc"]
    usual += ["sensitivity", "specificity"] * (len(classes) == 2)
    measures = {objective if isinstance(objective, str) else lead.name: lead}
    design = Design(
        classes, positive, groups, measures | {name: NAMED[name] for name in usual}, tolerant
    )

    seeds = rng.integers(2**32, size=check_count("repeats", repeats) + permutations).tolist()
    if is_whole(seed):
        # The first folds are then those of scikit-learn's splitter with this seed.
        seeds[0] = seed
    rounds = [(codes, evaluation_folds(classes, codes, groups, seeds[0]))]
    with warnings.catch_warnings(action="ignore"):  # The first split has said all there is to say.
        rounds += [
            (codes, evaluation_folds(classes, codes, groups, own)) for own in seeds[1:repeats]
        ]
        for own in seeds[repeats:]:
            permuted = _permuted(codes, groups, rng)
            rounds.append((permuted, evaluation_folds(classes, permuted, groups, own)))

    data.measure(codes, [train for train, _ in rounds[0][1]], n_jobs, verbose)
    results = cross_validate(data, design, rounds, repeats, untested, n_jobs, verbose)
    return Evaluation(design, data.names, codes, results, int(rng.integers(2**32)))


def _permuted(codes: Codes, groups: Indices | None, rng: np.random.Generator) -> Array:
    """Whole groups swap labels if each has one, and otherwise labels move within their group."""
    groups = units_of(groups, len(codes))
    labels = codes[np.unique(groups, return_index=True)[1]]
    if np.array_equal(labels[groups], codes):
        return rng.permutation(labels)[groups]
    permuted = np.empty_like(codes)
    permuted[np.argsort(groups, kind="stable")] = codes[
        np.lexsort((rng.random(len(codes)), groups))
    ]
    return permuted
