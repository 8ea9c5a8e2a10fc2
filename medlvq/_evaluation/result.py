"""The tables of an evaluation."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from medlvq._evaluation.bootstrap import interval, replicates
from medlvq._evaluation.folds import Design, Result, mean_and_spread
from medlvq._util.extras import needs_extra
from medlvq._util.typing import Array, Codes, Floats


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `medlvq.evaluate` found. Its tables need pandas."""

    design: Design
    ids: Array
    codes: Codes
    results: dict[Any, Result]
    seed: int

    @property
    def objective(self) -> str:
        return next(iter(self.design.measures))

    @cached_property
    def best(self) -> Any:
        """The name of the model with the best mean of the objective."""
        sign = self.design.measures[self.objective].sign
        return max(self.results, key=lambda name: sign * self._mean(name, self.objective))

    @cached_property
    def summary(self) -> Any:
        """Each measure's mean over folds, its 95% interval, and the permutation test's p-value."""
        rows = []
        for name, by_measure in self._replicates.items():
            for measure, values in by_measure.items():
                mean = self._mean(name, measure)
                ends = interval(values, mean, self.design, self.codes)
                rows.append((name, measure, mean, *ends, self._p_value(name, measure)))
        return _table(rows, "model measure mean low high p_value")

    @cached_property
    def differences(self) -> Any:
        """Each model's objective less the best model's, with the 95% interval of that."""
        rows, measure = [], self.objective
        for name, own in self._replicates.items():
            gap = self._mean(name, measure) - self._mean(self.best, measure)
            gaps = own[measure] - self._replicates[self.best][measure]
            rows.append(
                (name, self.best, measure, gap, *interval(gaps, gap, self.design, self.codes))
            )
        return _table(rows, "model best measure mean low high")

    @cached_property
    def predictions(self) -> Any:
        """Each object's held-out result under each model, in the first repeat.

        The score is of the positive class, or with more classes of the predicted one. The
        probability is of the predicted class. ``right`` is the share of repeats that were right.
        """
        classes, everyone = self.design.classes, np.arange(len(self.codes))
        rows: list[tuple] = []
        for name, result in self.results.items():
            predicted, scores, chances = map(
                result.pooled, ("predicted", "scores", "probabilities")
            )
            columns = [
                [name] * len(everyone),
                self.ids,
                result.fold_numbers(),
                classes[self.codes],
                classes[predicted],
                scores[everyone, self.design.positive if len(classes) == 2 else predicted],
                np.full(len(everyone), np.nan) if chances is None else chances[everyone, predicted],
                np.mean(
                    [
                        result.pooled("predicted", r) == self.codes
                        for r in range(len(result.repeats))
                    ],
                    axis=0,
                ),
            ]
            rows += zip(*columns, strict=True)
        return _table(rows, "model id fold label prediction score probability right")

    @cached_property
    def prototypes(self) -> Any:
        """In how many folds each prototype was chosen, and their share of those that could."""
        rows = []
        for name, result in self.results.items():
            chosen = Counter(pair for fold in result.folds for pair in fold.prototypes)
            n_chances = len(result.folds) - len(result.repeats)  # each repeat holds it out once
            for (row, metric), count in chosen.most_common():
                label = self.design.classes[self.codes[row]]
                rows.append((name, self.ids[row], label, metric, count, count / n_chances))
        return _table(rows, "model id label metric folds share")

    def __repr__(self) -> str:
        return self.summary.round(3).to_string(index=False)

    def _mean(self, name: Any, measure: str) -> float:
        return self.results[name].mean_and_spread(measure)[0]

    @cached_property
    def _replicates(self) -> dict[Any, dict[str, Floats]]:
        return {
            name: replicates(self.design, self.codes, own, self.seed)
            for name, own in self.results.items()
        }

    def _p_value(self, name: Any, measure: str) -> float:
        """(1 + permutations that do as well) / (1 + all). Like each of them, it uses one split."""
        result, sign = self.results[name], self.design.measures[measure].sign
        found = mean_and_spread([fold.measures for fold in result.repeats[0]], measure)[0]
        chance = np.array(
            [mean_and_spread(folds, measure)[0] for folds in result.permuted if folds]
        )
        n_worse = np.count_nonzero(sign * chance < sign * found - 1e-12)
        return (1 + len(chance) - n_worse) / (1 + len(chance)) if len(chance) else np.nan


def _table(rows: list, headings: str) -> Any:
    with needs_extra("cli"):
        import pandas as pd

    return pd.DataFrame(rows, columns=headings.split())
