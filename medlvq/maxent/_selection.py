"""Choosing the columns of a logistic model, by the loss that one Newton step would save."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solve_triangular

from medlvq._base.candidates import Candidates, balanced_sample
from medlvq._native import core
from medlvq._typing import Array, Codes, Floats, Indices
from medlvq.maxent._logistic import Fit, Logistic, cached_blocks
from medlvq.objectives._measures import ratio

_POOL = 512  # columns that stand in for a larger set of candidates between sweeps
_SMALL = 2**22  # cells, which are quick enough to screen in full for every pick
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
        self._rng, self._n_threads = rng, n_threads
        self._logistic = Logistic(codes, weights, penalty)
        self._shares = weights / weights.sum()
        self.choose_among(candidates)
        self.rows: list[int] = []
        self.fit = self._logistic.intercept_only()

    def choose_among(self, candidates: Candidates) -> None:
        self._everyone = self._pool = candidates
        self._centres, self._variances = self._rough_moments()
        self.n_candidates = int(candidates.allowed.sum())

    def grow(self, count: int) -> Iterator[Fit]:
        """Add the best column until there are `count`, and yield the fit after each."""
        while len(self.rows) < min(count, self.n_candidates):
            n_rows = len(self.rows)
            if n_rows == 0 or (n_rows >= 8 and n_rows.bit_count() == 1):
                self._refresh_pool()
            row, feature = self._best_column(self.fit, self.rows)
            self.rows, self.fit = [*self.rows, row], self._extended(self.fit, feature)
            yield self.fit

    def revise(self) -> Iterator[Fit]:
        """Drop each column in turn and pick again: the first were chosen knowing the least."""
        self._refresh_pool()
        for row in list(self.rows):
            self._repick(row)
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

    def _repick(self, row: int) -> None:
        place, others = 1 + self.rows.index(row), [other for other in self.rows if other != row]
        design = np.delete(self.fit.design, place, axis=0)
        without = self._logistic.fit(design, self._coef_without(place), _ROUGH)
        new_row, feature = self._best_column(without, others)
        if new_row != row:
            fit = self._extended(without, feature)
            if fit.loss < self.fit.loss * (1 - 1e-9):
                self.rows, self.fit = [*others, new_row], fit

    def _extended(self, fit: Fit, feature: Floats) -> Fit:
        start = np.pad(fit.coef, ((0, 0), (0, 1)))
        return self._logistic.fit(np.vstack([fit.design, feature]), start, _ROUGH)

    def _coef_without(self, place: int) -> Floats:
        """A start for the refit: the other columns take over what they can of one column's work."""
        hessian = self._logistic.hessian(
            self.fit.design, self._logistic.curvatures(self.fit).sum(axis=0)
        )
        others = np.delete(np.arange(len(hessian)), place)
        stand_ins = np.linalg.solve(hessian[np.ix_(others, others)], hessian[others, place])
        return self.fit.coef[:, others] + self.fit.coef[:, [place]] * stand_ins

    def _best_column(self, fit: Fit, taken: list[int]) -> tuple[int, Floats]:
        """The training row to add, and its feature."""
        pool = self._pool
        scores = self._screen(pool, fit)
        scores[~pool.allowed | np.isin(pool.rows, taken)] = -np.inf
        columns = np.argsort(-scores, kind="stable")[:_SHORTLIST]
        columns = np.sort(columns[scores[columns] > -np.inf])
        features = self.standardised(pool, columns)[0]
        exact = self._newton_scores(fit, features)
        best = int((exact >= exact.max() * (1 - 1e-9)).argmax())  # ties go to the lowest row
        return int(pool.rows[columns[best]]), features[best]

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
        residuals = self._logistic.residuals(fit)
        # Centring the residuals makes up for the columns' rough centres, and weighing each class
        # by its mean curvature for the one that they share.
        residuals -= residuals.sum(axis=1, keepdims=True) * self._shares
        residuals *= np.sqrt((by_class.mean() + 1e-300) / (by_class + 1e-300))[:, None]

        # A column's products with an orthonormal basis of the design give the curvature that the
        # design explains. The unit keeps any weights within the range of float32.
        unit, size = self._logistic.weights.max(), len(fit.design)
        root = np.linalg.cholesky(self._logistic.hessian(fit.design, curvature) * unit)
        whitening = solve_triangular(root, np.eye(size), lower=True)
        vectors = self._blank_vectors(size + len(residuals))
        for objects in cached_blocks(fit.design):
            vectors[objects, :size] = (fit.design[:, objects] * curvature[objects]).T @ whitening.T
        vectors[:, size : size + len(residuals)] = residuals.T / unit

        weights, scores = (curvature / unit).astype(np.float32), np.empty(len(candidates))
        for band, matrix in candidates.bands():
            places = self._everyone.columns_of(candidates.rows[band])
            centres = self._centres[places]
            products, squares = core.project(matrix, centres, weights, vectors, self._n_threads)
            left = np.maximum(squares - np.square(products[:size]).sum(axis=0), 1e-7 * squares)
            left += self._logistic.penalty / unit * self._variances[places]
            scores[band] = ratio(np.square(products[size:]).sum(axis=0), left)
        return scores

    def _blank_vectors(self, count: int) -> Array:
        return np.zeros((len(self._shares), count + -count % core.VECTOR_GROUP), np.float32)

    def _rough_moments(self) -> tuple[Array, Floats]:
        """The mean and variance of every column, as well as float32 gives them."""
        one_row = self._everyone.matrix.part(np.s_[self._shares.argmax(), :, None])
        centres = np.minimum(one_row.read(np.array([0]), 1)[0], 1e15).astype(np.float32)
        variances, shares = np.empty(len(centres)), self._shares.astype(np.float32)
        vectors = self._blank_vectors(1)
        vectors[:, 0] = shares
        for band, matrix in self._everyone.bands():
            products, squares = core.project(
                matrix, centres[band], shares, vectors, self._n_threads
            )
            centres[band] += products[0]
            variances[band] = np.maximum(squares - products[0] ** 2, 0)
        return centres, variances

    def _refresh_pool(self) -> None:
        """Half the best columns of a sweep, and half a sample: the best are much alike."""
        everyone = self._everyone
        if len(everyone) <= 2 * _POOL or everyone.matrix.array.size <= _SMALL:
            return
        self._pool = everyone  # frees the old one
        allowed = np.flatnonzero(everyone.allowed)
        size = _POOL + 2 * len(self.rows)
        best = allowed[:0]
        if self.rows:
            best = allowed[np.argsort(-self._screen(everyone, self.fit)[allowed], kind="stable")]
        sample = allowed[balanced_sample(everyone.codes[allowed], size, self._rng)]
        self._pool = everyone.pool_of(np.r_[best[: size // 2], sample], size, self._n_threads)
