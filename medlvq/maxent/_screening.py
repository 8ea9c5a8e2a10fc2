"""Which candidate would lower a logistic model's loss most, if it became one more feature.

Let X be the design, r = w (t - p) the weighted residuals, W = diag(w p (1 - p)) the curvatures and
H = X W X' + ridge the Hessian. A new feature f has the slope g = f . r. The model can move its
other coefficients along with the new one, so the curvature that is left to f is a Schur complement:

    h = f W f' - (X W f')' H^-1 (X W f') + ridge.

One Newton step then saves g^2 / 2h of the loss. This is Rao's score test, and g^2 / h, summed over
the classes, is what is called a candidate's score here. All candidates are screened roughly, and
the best few are scored exactly.
"""

import numpy as np
from scipy.linalg import solve_triangular

from medlvq._columns.candidates import Candidates
from medlvq._columns.sampling import balanced_sample
from medlvq._native import core
from medlvq._util.typing import Array, Floats, Indices
from medlvq.maxent._logistic import Fit, Logistic, cached_blocks
from medlvq.objectives._confusion import ratio

_POOL = 512  # columns that stand in for a larger set of candidates between sweeps
_SMALL = 2**22  # cells, which are quick enough to screen in full for every pick
_SHORT_LIST = 8  # columns that are scored again in float64 after a screen in float32


class Screener:
    """Finds the best next feature among one set of candidates."""

    def __init__(
        self, candidates: Candidates, logistic: Logistic, rng: np.random.Generator, n_threads: int
    ) -> None:
        self.candidates = self._pool = candidates.weighted(logistic.weights)
        self._logistic, self._rng, self._n_threads = logistic, rng, n_threads
        self._shares = logistic.weights / logistic.weights.sum()
        self._centres, self._variances = self._rough_moments()

    def best(self, fit: Fit, taken: list[int]) -> tuple[int, Floats]:
        """The key of the best candidate in the pool that is not `taken`, and its feature."""
        pool = self._pool
        columns, features = self._short_list(fit, taken, _SHORT_LIST)
        exact = self._exact_scores(fit, features)
        best = int((exact >= exact.max() * (1 - 1e-9)).argmax())  # ties go to the lowest key
        return int(pool.keys[columns[best]]), features[best]

    def best_block(self, fit: Fit, taken: list[int], count: int) -> tuple[list[int], Floats]:
        """`count` picks without a refit between them, from a short list.

        The curvatures are held, and shared by the classes, so the loss is a quadratic. Taking a
        feature then changes every other's g and h by one step of a Cholesky factorisation.
        """
        columns, features = self._short_list(
            fit, taken, _SHORT_LIST * (1 if count == 1 else 2 * count)
        )
        curvature, residuals = self._shared(fit)
        weighted = features * curvature
        overlap = fit.design @ weighted.T
        left = weighted @ features.T - overlap.T @ np.linalg.solve(
            self._logistic.mean_hessian(fit), overlap
        )
        slopes, curves = residuals @ features.T, left.diagonal().copy()
        picks: list[int] = []
        factor = np.zeros((count, len(columns)))
        for row in factor[: len(columns)]:
            sizes = np.maximum(curves, 0) + self._logistic.penalty
            scores = np.square(slopes).sum(axis=0) / sizes
            scores[picks] = -1
            picks.append(pick := int((scores >= scores.max() * (1 - 1e-9)).argmax()))
            row[:] = (left[pick] - factor[:, pick] @ factor) / np.sqrt(sizes[pick])
            slopes -= np.outer(slopes[:, pick] / np.sqrt(sizes[pick]), row)
            curves -= row**2
        return self._pool.keys[columns[picks]].tolist(), features[picks]

    def _short_list(self, fit: Fit, taken: list[int], size: int) -> tuple[Indices, Floats]:
        pool = self._pool
        scores = self._screen(pool, fit)
        scores[~pool.allowed | np.isin(pool.keys, taken)] = -np.inf
        columns = np.argsort(-scores, kind="stable")[:size]
        columns = np.sort(columns[scores[columns] > -np.inf])
        return columns, self._standardised(pool, columns)[0]

    def _shared(self, fit: Fit) -> tuple[Floats, Floats]:
        """The classes' mean curvatures, and their residuals, each scaled to make up for that.

        A class that curves k times as much as the mean has its slope divided by root k.
        """
        curvatures, residuals = self._logistic.curvatures(fit), self._logistic.residuals(fit)
        by_class = curvatures.mean(axis=1)
        # Residuals that sum to 0 give the same slope however roughly a column is centred.
        residuals -= residuals.sum(axis=1, keepdims=True) * self._shares
        residuals *= np.sqrt((by_class.mean() + 1e-300) / (by_class + 1e-300))[:, None]
        return curvatures.mean(axis=0), residuals

    def sweep(self, fit: Fit) -> None:
        """Fill the pool: half with the best of all candidates, and half with a sample.

        The best are much alike, so once one of them is taken the others have little to add.
        """
        candidates, n_chosen = self.candidates, len(fit.design) - 1
        if len(candidates) <= 2 * _POOL or len(candidates) * candidates.n_objects <= _SMALL:
            return
        self._pool = candidates  # so that two pools are never in memory at once
        allowed, size = np.flatnonzero(candidates.allowed), _POOL + 2 * n_chosen
        best = allowed[:0]
        if n_chosen:
            best = allowed[np.argsort(-self._screen(candidates, fit)[allowed], kind="stable")]
        sample = allowed[balanced_sample(candidates.codes[allowed], size, self._rng)]
        self._pool = candidates.pool_of(np.r_[best[: size // 2], sample], size, self._n_threads)

    def moments(self, keys: Indices) -> tuple[Floats, Floats]:
        """The mean and standard deviation of some candidates' dissimilarities, in their unit."""
        _, centres, scales = self._standardised(self.candidates, self.candidates.columns_of(keys))
        return self.candidates.from_scaled(centres, keys), self.candidates.from_scaled(scales, keys)

    def _standardised(self, pool: Candidates, columns: Indices) -> tuple[Floats, Floats, Floats]:
        """The features of some columns, one to a row, with their means and standard deviations."""
        values = np.minimum(pool.read(columns, self._n_threads), 1e100)
        origins = values[:, [self._shares.argmax()]]  # so that a constant column comes out as 0
        values -= origins
        means = np.einsum("ji,i->j", values, self._shares)[:, None]
        values -= means
        spreads = np.sqrt(np.einsum("ji,ji,i->j", values, values, self._shares))
        spreads[spreads == 0] = 1
        return values / spreads[:, None], (origins + means)[:, 0], spreads

    def _exact_scores(self, fit: Fit, features: Floats) -> Floats:
        """g^2 / h as written above, with each class's own curvatures."""
        scores = np.zeros(len(features))
        slopes = self._logistic.residuals(fit) @ features.T
        for slope, curvature in zip(slopes, self._logistic.curvatures(fit), strict=True):
            weighted = features * curvature
            overlap = fit.design @ weighted.T
            hessian = (
                self._logistic.mean_hessian(fit)
                if len(slopes) == 1
                else self._logistic.hessian(fit.design, curvature)
            )
            explained = (overlap * np.linalg.solve(hessian, overlap)).sum(axis=0)
            left = np.maximum((weighted * features).sum(axis=1) - explained, 0)
            scores += slope**2 / (left + self._logistic.penalty)
        return scores

    def _screen(self, pool: Candidates, fit: Fit) -> Floats:
        """g^2 / h for all columns, in float32 and from one read of each.

        With the Cholesky factor H = L L', the part of the curvature that the design explains is
        |L^-1 X W f'|^2. So a column f is needed only for f W f' and for its products with some
        fixed vectors: the rows of L^-1 X W, and the residuals. The kernel gives just those.

        The columns are not standardised. Dividing f by its standard deviation s divides both g^2
        and the first two terms of h by s^2, which is the same as multiplying the ridge by s^2.
        """
        # 1. The classes share their mean curvatures W, so that one set of vectors serves them all.
        curvature, residuals = self._shared(fit)

        # 2. The fixed vectors. Dividing by the largest weight keeps any weights within float32.
        unit, size = self._logistic.weights.max(), len(fit.design)
        root = np.linalg.cholesky(self._logistic.mean_hessian(fit) * unit)
        whitening = solve_triangular(root, np.eye(size), lower=True)
        vectors = self._blank_vectors(size + len(residuals))
        for objects in cached_blocks(fit.design):
            vectors[objects, :size] = (fit.design[:, objects] * curvature[objects]).T @ whitening.T
        vectors[:, size : size + len(residuals)] = residuals.T / unit

        # 3. The scores. The subtraction in h cancels, so h is kept above the rounding of float32.
        weights, scores = (curvature / unit).astype(np.float32), np.empty(len(pool))
        for band, matrix in pool.bands():
            places = self.candidates.columns_of(pool.keys[band])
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
        centres = np.empty(len(self.candidates), np.float32)
        variances, shares = np.empty(len(centres)), self._shares.astype(np.float32)
        vectors = self._blank_vectors(1)
        vectors[:, 0] = shares
        for band, matrix in self.candidates.bands():
            # Sums are taken about one row's values, so that a large common offset does not cancel.
            one_row = matrix.part(np.s_[self._shares.argmax(), :, None]).read(np.array([0]), 1)[0]
            centres[band] = np.minimum(one_row, 1e15)
            means, squares = core.project(matrix, centres[band], shares, vectors, self._n_threads)
            centres[band] += means[0]
            variances[band] = np.maximum(squares - means[0] ** 2, 0)
        return centres, variances
