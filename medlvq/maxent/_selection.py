"""Choosing the columns of a logistic model, by the loss that one Newton step would save."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular

from medlvq._base.candidates import AUTO_CANDIDATES, Candidates, balanced_sample
from medlvq._native import core
from medlvq._typing import Codes, Floats, Indices
from medlvq.maxent._logistic import Fit, Logistic

_POOL = 768  # columns that stand in for a larger set of candidates between sweeps
_SHORTLIST = 8  # columns that are scored again in float64 after a screen in float32
_ROUGH = 1e-4  # tolerance of the refits between picks
_FINE = 1e-14


class Selection:
    """A logistic model of the standardised dissimilarities to the training objects in `rows`."""

    def __init__(
        self,
        candidates: Candidates,
        codes: Codes,
        weights: Floats,
        penalty: float,
        rng: np.random.Generator,
        n_threads: int,
    ) -> None:
        self._everyone = self._pool = candidates
        self._rng, self._n_threads = rng, n_threads
        self._logistic = Logistic(codes, weights, penalty)
        self._shares = weights / weights.sum()
        self._centres, self._variances = self._rough_moments()
        self.n_candidates = int(candidates.allowed.sum())
        self.rows: list[int] = []
        self.fit = self._logistic.intercept_only()

    def grow(self, count: int) -> Iterator[Fit]:
        """Add the best column until there are `count`, and yield the fit after each."""
        while len(self.rows) < min(count, self.n_candidates):
            n_rows = len(self.rows)
            if n_rows == 0 or (n_rows >= 8 and n_rows.bit_count() == 1):
                self._refresh_pool()
            row, self.fit = self._with_best_column(self.fit, self.rows)
            self.rows.append(row)
            yield self.fit

    def revise(self) -> Iterator[Fit]:
        """Drop each column in turn and pick again: the first were chosen knowing the least."""
        self._refresh_pool()
        for row in list(self.rows):
            place, others = 1 + self.rows.index(row), [other for other in self.rows if other != row]
            design = np.delete(self.fit.design, place, axis=0)
            without = self._logistic.fit(design, self._coef_without(place), _ROUGH)
            new_row, fit = self._with_best_column(without, others)
            if new_row != row and fit.loss < self.fit.loss * (1 - 1e-9):
                self.rows, self.fit = [*others, new_row], fit
            yield self.fit

    def polish(self) -> None:
        self.fit = self._logistic.fit(self.fit.design, self.fit.coef, _FINE)

    def standardised(self, source: Candidates, columns: Indices) -> tuple[Floats, Floats, Floats]:
        """The features of some columns, one to a row, with their means and standard deviations."""
        values = np.minimum(source.matrix.read(columns, self._n_threads), 1e100)
        origins = values[:, [self._shares.argmax()]]  # so that a constant column comes out as 0
        values -= origins
        means = np.einsum("ji,i->j", values, self._shares)[:, None]
        values -= means
        spreads = np.sqrt(np.einsum("ji,ji,i->j", values, values, self._shares))
        spreads[spreads == 0] = 1
        return values / spreads[:, None], (origins + means)[:, 0], spreads

    def _coef_without(self, place: int) -> Floats:
        """A start for the refit: the other columns take over what they can of one column's work."""
        hessian = self._logistic.hessian(
            self.fit.design, self._logistic.curvatures(self.fit).sum(axis=0)
        )
        others = np.delete(np.arange(len(hessian)), place)
        stand_ins = np.linalg.solve(hessian[np.ix_(others, others)], hessian[others, place])
        return self.fit.coef[:, others] + self.fit.coef[:, [place]] * stand_ins

    def _with_best_column(self, fit: Fit, taken: list[int]) -> tuple[int, Fit]:
        pool = self._pool
        scores = self._screen(pool, fit)
        scores[~pool.allowed | np.isin(pool.rows, taken)] = -np.inf
        columns = np.argsort(-scores, kind="stable")[:_SHORTLIST]
        columns = np.sort(columns[scores[columns] > -np.inf])
        features = self.standardised(pool, columns)[0]
        exact = self._newton_scores(fit, features)
        best = int((exact >= exact.max() * (1 - 1e-9)).argmax())  # ties go to the lowest row
        design = np.vstack([fit.design, features[best]])
        start = np.hstack([fit.coef, np.zeros((len(fit.coef), 1))])
        return int(pool.rows[columns[best]]), self._logistic.fit(design, start, _ROUGH)

    def _newton_scores(self, fit: Fit, features: Floats) -> Floats:
        """g^2 / h: the slope of each feature, and the curvature that the chosen ones leave it."""
        scores = np.zeros(len(features))
        slopes = self._logistic.residuals(fit) @ features.T
        for slope, curvature in zip(slopes, self._logistic.curvatures(fit), strict=True):
            weighted = features * curvature
            overlap = fit.design @ weighted.T
            hessian = self._logistic.hessian(fit.design, curvature)
            explained = (overlap * np.linalg.solve(hessian, overlap)).sum(axis=0)
            left = np.maximum((weighted * features).sum(axis=1) - explained, 0)
            scores += slope**2 / (left + self._logistic.penalty)
        return scores

    def _screen(self, candidates: Candidates, fit: Fit) -> Floats:
        """Those scores for all columns, in float32 and with one curvature shared by the classes."""
        curvatures = self._logistic.curvatures(fit)
        curvature, by_class = curvatures.mean(axis=0), curvatures.mean(axis=1)
        root = np.linalg.cholesky(self._logistic.hessian(fit.design, curvature))
        basis = solve_triangular(root, np.eye(len(root)), lower=True) @ (fit.design * curvature)
        residuals = self._logistic.residuals(fit)
        residuals -= (
            residuals.sum(axis=1, keepdims=True) * self._shares
        )  # as if columns were centred
        residuals *= np.sqrt((by_class.mean() + 1e-300) / (by_class + 1e-300))[:, None]

        unit = self._logistic.weights.max()  # keeps any weights within the range of float32
        places = self._everyone.columns_of(candidates.rows)
        products, squares = self._project(
            candidates,
            self._centres[places],
            curvature / unit,
            np.vstack([basis / np.sqrt(unit), residuals / unit]),
        )
        left = np.maximum(squares - np.square(products[: len(basis)]).sum(axis=0), 1e-7 * squares)
        left += self._logistic.penalty / unit * self._variances[places]
        return np.square(products[len(basis) :]).sum(axis=0) / np.where(left > 0, left, np.inf)

    def _project(
        self, candidates: Candidates, centres: Floats, weights: Floats, vectors: Floats
    ) -> tuple[Floats, Floats]:
        narrow_centres, narrow_weights = centres.astype(np.float32), weights.astype(np.float32)
        parts = [
            core.project(matrix, narrow_centres[band], narrow_weights, vectors, self._n_threads)
            for band, matrix in candidates.bands()
        ]
        products, squares = zip(*parts, strict=True)
        return np.hstack(products), np.hstack(squares)

    def _rough_moments(self) -> tuple[Floats, Floats]:
        everyone = self._everyone
        row = self._shares.argmax()
        origins = everyone.matrix.part(np.s_[row, :, None]).read(np.array([0]), 1)[0]
        origins = np.minimum(origins, 1e15).astype(np.float32)
        (means,), squares = self._project(everyone, origins, self._shares, self._shares[None])
        return origins + means, np.maximum(squares - means**2, 0)

    def _refresh_pool(self) -> None:
        """Half the best columns of a sweep, and half a sample: the best are much alike."""
        everyone = self._everyone
        if len(everyone) <= AUTO_CANDIDATES:
            return
        self._pool = everyone  # frees the old one
        allowed = np.flatnonzero(everyone.allowed)
        size = _POOL + 2 * len(self.rows)
        best = allowed[:0]
        if self.rows:
            best = allowed[np.argsort(-self._screen(everyone, self.fit)[allowed], kind="stable")]
        sample = allowed[balanced_sample(everyone.codes[allowed], size, self._rng)]
        self._pool = everyone.pool_of(np.r_[best[: size // 2], sample], size, self._n_threads)
