"""Stepwise selection: the features of a logistic model, added and then exchanged one at a time."""

from collections.abc import Iterator

import numpy as np

from medlvq._columns.candidates import Candidates
from medlvq._util.typing import Floats
from medlvq.maxent._logistic import Fit, Logistic
from medlvq.maxent._screening import Screener

_ROUGH = 1e-4  # tolerance of the refits between picks
_FINE = 1e-14
_MOST_SINGLE_PICKS = 50  # a refit costs the square of the features, so larger models pick in blocks
_MANY_COEFFICIENTS = 1000  # and so do models of so many classes that a Hessian for each costs most
_MOST_TURNS = 16  # of picking again, in blocks


class Selection:
    """A logistic model of the standardised dissimilarities to the candidates in `keys`."""

    def __init__(self, logistic: Logistic) -> None:
        self._logistic = logistic
        self.keys: list[int] = []
        self.fit = logistic.intercept_only()

    def grow(self, screener: Screener, size: int, *, singly: bool = False) -> Iterator[Fit]:
        """Add the best candidates until there are `size`, and yield each refit.

        Each pick changes a large model less, so unless `singly` it takes more of them at a time.
        """
        size, next_sweep = min(size, screener.candidates.allowed.sum()), 0
        while (n_chosen := len(self.keys)) < size:
            # The residuals change less and less, so sweeps come at 0, 8, 16, 32, ... features. One
            # just before the end is not worth its cost, since `revise` begins with another.
            if n_chosen >= next_sweep and 5 * n_chosen < 4 * size:
                screener.sweep(self.fit)
                next_sweep = max(8, 2 * next_sweep)
            count = n_chosen // 5 if self._is_large(self.fit) and not singly else 1
            keys, features = self._picks(
                screener, self.fit, self.keys, min(max(count, 1), size - n_chosen)
            )
            self.keys, self.fit = self.keys + keys, self._extended(self.fit, features)
            yield self.fit

    def revise(self, screener: Screener) -> Iterator[Fit]:
        """Drop each feature in turn and pick again: the first were chosen knowing the least."""
        screener.sweep(self.fit)
        keys = list(self.keys)
        n_turns = min(len(keys), _MOST_TURNS) if self._is_large(self.fit) else len(keys)
        for turn in range(n_turns):
            self._pick_again(screener, keys[turn::n_turns])
            yield self.fit

    def polish(self) -> None:
        self.fit = self._logistic.fit(self.fit.design, self.fit.coef, _FINE)

    def importances(self, candidates: Candidates) -> Floats:
        """The spread of each metric's term in the log-odds, whose features have the mean 0."""
        places, coef = np.array(self.keys) // candidates.n_objects, self.fit.coef[:, 1:]
        spreads = np.zeros(len(candidates.metrics))
        for place in np.unique(places):
            term = coef[:, places == place] @ self.fit.design[1:][places == place]
            spreads[place] = np.sqrt(np.average(term**2, 1, self._logistic.weights).mean()) + 1e-300
        return spreads

    @staticmethod
    def _is_large(fit: Fit) -> bool:
        return len(fit.design) > _MOST_SINGLE_PICKS + 1 or fit.coef.size > _MANY_COEFFICIENTS

    def _picks(
        self, screener: Screener, fit: Fit, taken: list[int], count: int
    ) -> tuple[list[int], Floats]:
        if count > 1 or fit.coef.size > _MANY_COEFFICIENTS:
            return screener.best_block(fit, taken, count)
        key, feature = screener.best(fit, taken)
        return [key], feature

    def _pick_again(self, screener: Screener, keys: list[int]) -> None:
        places, others = (
            [1 + self.keys.index(key) for key in keys],
            [key for key in self.keys if key not in keys],
        )
        design = np.delete(self.fit.design, places, axis=0)
        without = self._logistic.fit(design, self._coef_without(places), _ROUGH)
        new_keys, features = self._picks(screener, without, others, len(keys))
        if set(new_keys) != set(keys):
            fit = self._extended(without, features)
            if fit.loss < self.fit.loss * (1 - 1e-9) and len(new_keys) == len(keys):
                self.keys, self.fit = others + new_keys, fit

    def _extended(self, fit: Fit, features: Floats) -> Fit:
        design = np.vstack([fit.design, features])
        start = np.pad(fit.coef, ((0, 0), (0, len(design) - len(fit.design))))
        return self._logistic.fit(design, start, _ROUGH)

    def _coef_without(self, places: list[int]) -> Floats:
        """A start for the refit, in which the other features take over what they can of one's work.

        Regressed on the others (o), feature j has the weights H_oo^-1 H_oj, and they share out its
        coefficient in those proportions.
        """
        logistic, fit = self._logistic, self.fit
        hessian = (
            logistic.mean_hessian(fit)
            if len(fit.coef) == 1
            else logistic.hessian(fit.design, logistic.curvatures(fit).sum(axis=0))
        )
        others = np.delete(np.arange(len(hessian)), places)
        stand_ins = np.linalg.solve(hessian[others][:, others], hessian[others][:, places])
        return fit.coef[:, others] + fit.coef[:, places] @ stand_ins.T
