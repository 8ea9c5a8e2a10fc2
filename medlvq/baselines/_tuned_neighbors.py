"""The k-NN rule at its best, as a fair baseline for ``medlvq evaluate``."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from medlvq._base.classifier import ProximityClassifier
from medlvq._base.problem import read_problem
from medlvq._base.training import read_training
from medlvq._data.folds import units_of
from medlvq._predictor.heads import Votes
from medlvq._predictor.predictor import winners
from medlvq._predictor.prototypes import Features
from medlvq._util.arrays import row_blocks

_MOST_NEIGHBOURS = 41


class TunedKNeighbors(ProximityClassifier):
    """`KNeighbors` with k and the cut chosen for `objective`, leaving each object or group out."""

    threshold = None

    def __init__(
        self, *, objective: Any = "mcc", metric: Any = "precomputed", pos_label: Any = None
    ) -> None:
        self.objective = objective
        self.metric = metric
        self.pos_label = pos_label

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        training = read_training(self, X, y, None, groups)
        problem, (source,) = read_problem(self, training, trains_at_zero=False), training.sources
        codes, n_classes = problem.codes, len(problem.classes)
        units = units_of(problem.groups, len(codes))
        most = max(1, min(_MOST_NEIGHBOURS, len(codes) - np.bincount(units).max()))
        voters = np.empty((len(codes), most), np.intp)
        for rows, block in source.blocks():
            for part in row_blocks(block.shape, 2**20):
                distances = -source.metric.similarities(source.metric.clean(block[part]))
                distances[units[rows][part, None] == units] = np.inf
                voters[rows][part] = codes[np.argsort(distances, kind="stable")[:, :most]]

        votes, trials = np.zeros((n_classes, len(codes))), []
        for k, nearest in enumerate(voters.T, start=1):
            votes[nearest, np.arange(len(codes))] += 1
            scores = (votes[1:] - votes[:1] if n_classes == 2 else votes) / k
            cut = problem.cut(scores[0], codes, problem.weights)
            predicted = winners(scores[0] - cut.threshold if n_classes == 2 else scores.T)
            value = problem.objective.of_predictions(codes, predicted, scores, problem.weights)
            trials.append((problem.objective.sign * value, k, cut))
        _, k, cut = max(trials, key=lambda trial: trial[:2])
        head = Votes(k, training.codes, n_classes)
        model = training.predictor(np.arange(len(codes)), Features("similarities"), head)
        self._predictor = replace(model, cut=cut)
        return self
