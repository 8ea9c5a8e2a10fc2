"""Ridge logistic regression by Newton's method, for the many small warm refits of the search.

The problem is that of scikit-learn's ``LogisticRegression``, whose set-up alone takes longer than
one of these refits. A design has a row of ones and then a row for each feature. Coefficients have
a row for each class, or for two classes one row.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from medlvq._typing import Codes, Floats
from medlvq.proximity._values import row_blocks

_MOST_STEPS = 100


def cached_blocks(design: Floats) -> Iterator[slice]:
    """Few enough objects at a time that a weighted copy of their features stays in the cache."""
    return row_blocks(design.T.shape, 2**15)


@dataclass(frozen=True)
class Fit:
    design: Floats  # (1 + M, N)
    coef: Floats  # (1 or n_classes, 1 + M)
    probabilities: Floats  # (1 or n_classes, N)
    object_losses: Floats  # (N,), unweighted
    loss: float  # weighted, with the penalty


class Logistic:
    def __init__(self, codes: Codes, weights: Floats, penalty: float) -> None:
        n_classes = codes.max() + 1
        classes = np.arange(1 if n_classes == 2 else 0, n_classes)
        self.targets = (codes == classes[:, None]).astype(np.float64)
        self.weights, self.penalty = weights, penalty

    def intercept_only(self) -> Fit:
        shares = self.targets @ self.weights / self.weights.sum()
        intercept = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
        return self._evaluate(np.ones((1, len(self.weights))), intercept[:, None])

    def fit(self, design: Floats, start: Floats, tolerance: float) -> Fit:
        """Iterate until a step is expected to gain less than `tolerance` of the loss."""
        fit = self._evaluate(design, start)
        for _ in range(_MOST_STEPS):
            slope = self.residuals(fit) @ design.T - self._ridge(design) * fit.coef
            step = self._newton_step(fit, slope)
            gain, length = (slope * step).sum(), 1.0
            trial = self._evaluate(design, fit.coef + step)
            while not trial.loss <= fit.loss * (1 + 1e-14) - 1e-4 * length * gain:
                length /= 2
                if length < 1e-10:
                    return fit
                trial = self._evaluate(design, fit.coef + length * step)
            fit = trial
            if gain <= tolerance * fit.loss:
                break
        return fit

    def residuals(self, fit: Fit) -> Floats:
        return (self.targets - fit.probabilities) * self.weights

    def curvatures(self, fit: Fit) -> Floats:
        return fit.probabilities * (1 - fit.probabilities) * self.weights

    def hessian(self, design: Floats, curvature: Floats) -> Floats:
        """Of one class's coefficients. The least ridge keeps it regular when classes separate."""
        hessian = np.zeros((len(design), len(design)))
        for objects in cached_blocks(design):
            hessian += (design[:, objects] * curvature[objects]) @ design[:, objects].T
        least = 1e-12 * (hessian.diagonal().max() + self.penalty)
        return hessian + np.diag(self._ridge(design) + least)

    def _ridge(self, design: Floats) -> Floats:
        ridge = np.full(len(design), self.penalty)
        ridge[0] = 0
        return ridge

    def _evaluate(self, design: Floats, coef: Floats) -> Fit:
        scores = coef @ design
        shift = np.maximum(scores[0], 0) if len(coef) == 1 else scores.max(axis=0)
        masses = np.exp(scores - shift)
        total = masses[0] + np.exp(-shift) if len(coef) == 1 else masses.sum(axis=0)
        losses = np.log(total) + (shift - (self.targets * scores).sum(axis=0))
        loss = losses @ self.weights + self.penalty / 2 * np.square(coef[:, 1:]).sum()
        return Fit(design, coef, masses / total, losses, float(loss))

    def _newton_step(self, fit: Fit, slope: Floats) -> Floats:
        design, p = fit.design, fit.probabilities
        blocks = np.array([self.hessian(design, curvature) for curvature in self.curvatures(fit)])
        if len(blocks) == 1:
            return np.linalg.solve(blocks[0], slope[0])[None]

        # The whole Hessian has (classes x features)^2 cells. Conjugate gradients never form it,
        # and each class's own block preconditions them. A shift common to all classes changes no
        # probability, so it is kept out.
        inverses, ridge = np.linalg.inv(blocks), self._ridge(design)
        step, rest = np.zeros_like(slope), slope - slope.mean(axis=0)
        direction, size, first_size = np.zeros_like(slope), np.inf, None
        for _ in range(50):
            guess = (inverses @ rest[:, :, None])[:, :, 0]
            guess -= guess.mean(axis=0)
            size, previous = (rest * guess).sum(), size
            first_size = first_size or size
            if size <= 1e-3 * first_size or size <= 0:
                break
            direction = guess + size / previous * direction
            moves = p * (direction @ design)
            product = (
                (moves - p * moves.sum(axis=0)) * self.weights
            ) @ design.T + ridge * direction
            if (curvature := (direction * product).sum()) <= 0:
                break
            step += size / curvature * direction
            rest -= size / curvature * product
        return step
