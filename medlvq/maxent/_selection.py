"""Stepwise selection: the features of a logistic model, added and then exchanged one at a time."""

from collections.abc import Iterator

import numpy as np

from medlvq._columns.candidates import Candidates
from medlvq._util.typing import Floats
from medlvq.maxent._logistic import Fit, Logistic
from medlvq.maxent._screening import Screener

_ROUGH = 1e-4  # tolerance of the refits between picks
_FINE = 1e-14


class Selection:
    """A logistic model of the standardised dissimilarities to the candidates in `keys`."""

    def __init__(self, logistic: Logistic) -> None:
        self._logistic = logistic
        self.keys: list[int] = []
        self.fit = logistic.intercept_only()

    def grow(self, screener: Screener, size: int) -> Iterator[Fit]:
        """Add the best candidate until there are `size`, and yield the fit after each."""
        for n_chosen in range(min(size, screener.candidates.allowed.sum())):
            # The residuals change less and less, so sweeps come at 0, 8, 16, 32, ... features.
            if n_chosen == 0 or (n_chosen >= 8 and n_chosen.bit_count() == 1):
                screener.sweep(self.fit)
            key, feature = screener.best(self.fit, self.keys)
            self.keys, self.fit = [*self.keys, key], self._extended(self.fit, feature)
            yield self.fit

    def revise(self, screener: Screener) -> Iterator[Fit]:
        """Drop each feature in turn and pick again: the first were chosen knowing the least."""
        screener.sweep(self.fit)
        for key in list(self.keys):
            self._pick_again(screener, key)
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

    def _pick_again(self, screener: Screener, key: int) -> None:
        place, others = 1 + self.keys.index(key), [other for other in self.keys if other != key]
        design = np.delete(self.fit.design, place, axis=0)
        without = self._logistic.fit(design, self._coef_without(place), _ROUGH)
        new_key, feature = screener.best(without, others)
        if new_key != key:
            fit = self._extended(without, feature)
            if fit.loss < self.fit.loss * (1 - 1e-9):
                self.keys, self.fit = [*others, new_key], fit

    def _extended(self, fit: Fit, feature: Floats) -> Fit:
        start = np.pad(fit.coef, ((0, 0), (0, 1)))
        return self._logistic.fit(np.vstack([fit.design, feature]), start, _ROUGH)

    def _coef_without(self, place: int) -> Floats:
        """A start for the refit, in which the other features take over what they can of one's work.

        Regressed on the others (o), feature j has the weights H_oo^-1 H_oj, and they share out its
        coefficient in those proportions.
        """
        hessian = self._logistic.hessian(
            self.fit.design, self._logistic.curvatures(self.fit).sum(axis=0)
        )
        others = np.delete(np.arange(len(hessian)), place)
        stand_ins = np.linalg.solve(hessian[np.ix_(others, others)], hessian[others, place])
        return self.fit.coef[:, others] + self.fit.coef[:, [place]] * stand_ins
