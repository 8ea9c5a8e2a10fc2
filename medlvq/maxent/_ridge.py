"""Kernel ridge regression, with the exact leave-one-out score of every object.

With the kernel values K, the weights w and the targets t, the coefficients a minimise

    sum over i of w[i] (t[i] - K[i] a)^2 + ridge a' |K| a.

|K| is K with the signs of its eigenvalues dropped. It is K itself for a true kernel, and it keeps
the penalty positive for the indefinite ones that edit distances and alignments give.

Targets and scores have a row for each class, or for two classes one row. An object that is left
out leaves with all its weight, and with the rest of its group.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, eigh, lapack

from medlvq._data.folds import units_of
from medlvq._util.typing import Floats, Indices

_JITTER = 1e-6  # keeps the penalty regular where two landmarks are the same object


@dataclass(frozen=True)
class RidgeFit:
    coef: Floats  # (1 or n_classes, M)
    held_out: Floats  # (1 or n_classes, N), each object's score from the fit without it


class DualRidge:
    """For a symmetric kernel among all N objects, which it overwrites. It works in that dtype.

    With S = diag(root w) and G = (|S K S| + ridge I)^-1, the solution is b = G S t. Leaving object
    i out changes G by a matrix of rank one, and the residual of i becomes b[i] / (S G)[i, i]. For
    a group g the residuals are S^-1 G[g, g]^-1 b[g].
    """

    def __init__(
        self, kernel: Floats, targets: Floats, weights: Floats, groups: Indices | None = None
    ) -> None:
        self._roots, self._targets, self._groups = (
            np.sqrt(weights).astype(kernel.dtype),
            targets,
            groups,
        )
        kernel *= self._roots
        kernel *= self._roots[:, None]
        self._kernel = kernel
        self._spectrum: tuple[Floats, Floats] | None = None

    def fit(self, ridge: float) -> RidgeFit:
        weighted = (self._targets * self._roots).astype(self._kernel.dtype)
        if self._spectrum is None and (root := self._inverse_root(ridge)) is not None:
            coef = dual = weighted @ root.T @ root
        else:
            self._spectrum = self._spectrum or eigh(self._kernel, driver="evd", check_finite=False)
            values, vectors = self._spectrum
            inverses = 1 / (np.abs(values) + ridge)
            along = weighted @ vectors * inverses
            # New objects come with values of K, not of |K|, so their coefficients take the signs.
            dual, coef = along @ vectors.T, np.where(values < 0, -along, along) @ vectors.T
            root = (vectors * np.sqrt(inverses)).T
        residuals = dual / np.einsum("ij,ij->j", root, root)  # in both cases G = root' root
        for group in _shared(self._groups):
            residuals[:, group] = np.linalg.solve(
                root[:, group].T @ root[:, group], dual[:, group].T
            ).T
        return RidgeFit(coef * self._roots, self._targets - residuals / self._roots)

    def _inverse_root(self, ridge: float) -> Floats | None:
        """L^-1 for G^-1 = L L', which is several times quicker to find than the eigenvectors.

        Negative eigenvalues that the ridge outweighs keep their sign. With a lower one the
        factorisation fails, and there is no result.
        """
        if (factor := _cholesky(self._kernel, ridge)) is None:
            return None
        return lapack.get_lapack_funcs("trtri", [factor])(factor, lower=True, overwrite_c=True)[0]


def landmark_ridge(
    read: Callable[[Indices], Floats],
    square: Floats,
    landmarks: Indices,
    targets: Floats,
    weights: Floats,
    groups: Indices | None,
    ridge: float,
) -> RidgeFit:
    """For the values of N objects to M landmarks (Nystrom's method), in time N M^2 and memory M^2.

    `read` gives some objects' rows of the (N, M) values, and `square` is the symmetric kernel
    among the landmarks. With A = K' diag(w) K + ridge |square|, object i has the leverage
    h = w[i] K[i] A^-1 K[i]', and without it its residual is larger by the factor 1 / (1 - h).
    For a group, h is a matrix.

    An object that is one of the `landmarks` leaves with its column j as well, since no new object
    has a column of its own. With B = A^-1 and the coefficients a, both without the object, holding
    a[j] at 0 lowers its score by (K[i] B)[j] a[j] / B[j, j].
    """
    if _cholesky(square, _JITTER) is None:
        values, vectors = eigh(square, driver="evd", check_finite=False)
        vectors *= np.sqrt(np.abs(values))
        square = vectors @ vectors.T
    normal, moments = np.asfortranarray(ridge * square), np.zeros((len(targets), len(square)))
    for rows in (blocks := _blocks(len(weights), len(square), groups)):
        block = read(rows)
        moments += targets[:, rows] * weights[rows] @ block
        block *= np.sqrt(weights[rows])[:, None]
        normal = blas.dsyrk(1.0, block.T, 1.0, normal, lower=True, overwrite_c=True)
    # The second term stays above the rounding of the sums, however many objects there are.
    factor = _cholesky(normal.T, 2 * _JITTER * ridge + 1e-14 * normal.trace())
    coef = lapack.dpotrs(factor, moments.T, lower=True)[0].T
    root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]

    held_out, column_of = np.empty_like(targets), np.full(len(weights), -1)
    column_of[landmarks] = np.arange(len(landmarks))
    for rows in blocks:
        block, w, columns = read(rows), weights[rows], column_of[rows]
        residuals = targets[:, rows] - coef @ block.T
        z = blas.dtrmm(1.0, root, block.T, lower=True, overwrite_b=True)  # so z' z = K A^-1 K'
        factors = 1 / np.maximum(1 - w * np.einsum("ji,ji->i", z, z), 1e-12)
        larger, own = residuals * factors, np.flatnonzero(columns >= 0)
        roots = root[:, columns[own]]
        u = np.einsum("ji,ji->i", z[:, own], roots)
        spare = coef[:, columns[own]] - u * w[own] * larger[:, own]
        larger[:, own] += (
            factors[own]
            * u
            * spare
            / (np.einsum("ji,ji->i", roots, roots) + w[own] * factors[own] * u**2)
        )
        for group in _shared(None if groups is None else groups[rows]):
            j = columns[group][columns[group] >= 0]
            larger[:, group] = _without_group(
                z[:, group], w[group], residuals[:, group].T, root[:, j], coef[:, j].T
            ).T
        held_out[:, rows] = targets[:, rows] - larger
    return RidgeFit(coef, held_out)


def _without_group(z: Floats, w: Floats, residuals: Floats, roots: Floats, coef: Floats) -> Floats:
    """The same steps as for one object, with matrices. `roots` and `coef` are of its landmarks."""
    u = z.T @ roots
    both = np.hstack([residuals, u])
    if len(w) <= len(z):
        both = np.linalg.solve(np.eye(len(w)) - z.T @ z * w, both)
    else:  # By Woodbury's identity, a system of the size M is enough.
        both += z.T @ np.linalg.solve(np.eye(len(z)) - z * w @ z.T, z * w @ both)
    larger, pulls = np.split(both, [residuals.shape[1]], axis=1)
    return larger + pulls @ np.linalg.solve(
        roots.T @ roots + u.T * w @ pulls, coef - u.T * w @ larger
    )


def _shared(groups: Indices | None) -> list[Indices]:
    """The members of each group that has more than one."""
    if groups is None:
        return []
    order = np.argsort(groups, kind="stable")
    return [
        own for own in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(own) > 1
    ]


def _blocks(n_objects: int, n_landmarks: int, groups: Indices | None) -> list[Indices]:
    """Whole groups of objects, about as many at a time as make half a square."""
    units = units_of(groups, n_objects)
    order, height = np.argsort(units, kind="stable"), max(2**17 // n_landmarks, n_landmarks // 2)
    starts = np.unique(np.searchsorted(units[order], units[order[::height]]))
    return np.split(order, starts[1:])


def _cholesky(matrix: Floats, shift: float) -> Floats | None:
    """The lower factor of matrix + shift I, from its upper triangle; None if it is indefinite."""
    shifted = np.array(matrix.T, order="F")
    shifted[np.diag_indices(len(shifted))] += shift
    factor, failure = lapack.get_lapack_funcs("potrf", [shifted])(
        shifted, lower=True, overwrite_a=True
    )
    return None if failure else factor
