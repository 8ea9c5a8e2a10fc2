"""Ridge logistic regression by Newton's method, for the many small warm refits of the search.

The problem is that of scikit-learn's ``LogisticRegression``, whose set-up alone takes longer than
one of these refits. A design has a row of ones and then a row for each feature. Coefficients have
a row for each class, or for two classes one row.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from medlvq._util.arrays import row_blocks
from medlvq._util.typing import Codes, Floats

_MOST_STEPS = 100
_MOST_BLOCK_COEFFICIENTS = 250  # for a preconditioner with a block for each class


def cached_blocks(design: Floats) -> Iterator[slice]:
    """Few enough objects at a time that a weighted copy of their features stays in the cache."""
    return row_blocks(design.T.shape, 2**15)


def indicators(codes: Codes) -> Floats:
    """A row of 0 and 1 for each class, or for two classes the row of the second."""
    n_classes = codes.max() + 1
    return (codes == np.arange(1 if n_classes == 2 else 0, n_classes)[:, None]).astype(np.float64)


@dataclass(frozen=True)
class Fit:
    design: Floats  # (1 + M, N)
    coef: Floats  # (1 or n_classes, 1 + M)
    probabilities: Floats  # (1 or n_classes, N)
    loss: float  # weighted, with the penalty


class Logistic:
    """`targets` holds class indicators, or probabilities in the same shape."""

    def __init__(self, targets: Floats, weights: Floats, penalty: float) -> None:
        self.targets, self.weights, self.penalty = targets, weights, penalty
        self._last: tuple[Fit | None, Floats] = None, np.empty(0)

    def intercept_only(self) -> Fit:
        shares = self.targets @ self.weights / self.weights.sum()
        intercept = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
        return self._evaluate(np.ones((1, len(self.weights))), intercept[:, None])

    def fit(self, design: Floats, start: Floats, tolerance: float) -> Fit:
        """Iterate until a step is expected to gain less than `tolerance` of the loss.

        A step is halved until it gains at least 1e-4 of what its slope promises (Armijo's rule).
        """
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
        if len(design) > 48:  # a matrix times its own transpose takes half the arithmetic
            for objects in row_blocks(design.T.shape, 2**19):
                rooted = design[:, objects] * np.sqrt(curvature[objects])
                hessian += rooted @ rooted.T
        else:
            for objects in cached_blocks(design):
                hessian += (design[:, objects] * curvature[objects]) @ design[:, objects].T
        least = 1e-12 * (hessian.diagonal().max() + self.penalty)
        return hessian + np.diag(self._ridge(design) + least)

    def mean_hessian(self, fit: Fit) -> Floats:
        """With the classes' mean curvatures. The screen and the next refit both need it."""
        if self._last[0] is not fit:
            self._last = fit, self.hessian(fit.design, self.curvatures(fit).mean(axis=0))
        return self._last[1]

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
        return Fit(design, coef, masses / total, float(loss))

    def _newton_step(self, fit: Fit, slope: Floats) -> Floats:
        """Solve H step = slope, where H is the Hessian of the loss and `slope` minus its gradient.

        With the design X, the weights w and the probabilities p, the block of H for the
        coefficients of classes c and k is

            H[c, k] = X diag(w p_c ([c = k] - p_k)) X' + [c = k] ridge.

        Two classes have a single block, which is solved directly. With more, H has (classes x
        features)^2 cells, but its product with a direction V is cheap. V moves the scores by
        S = V X, and so the probabilities by p_c (S_c - sum over k of p_k S_k), and H V is that
        change times w, summed against X, plus the ridge. Conjugate gradients need nothing else.
        """
        design, p = fit.design, fit.probabilities
        if len(p) == 1:
            return np.linalg.solve(self.mean_hessian(fit), slope[0])[None]

        # The blocks H[c, c] are the preconditioner, or where they would cost more than they save,
        # their mean. A shift common to all classes changes no probability, so H is singular along
        # it, and it is taken out of every direction.
        if is_shared := slope.size > _MOST_BLOCK_COEFFICIENTS:
            inverses = np.linalg.inv(self.mean_hessian(fit))
        else:
            inverses = np.linalg.inv([self.hessian(design, own) for own in self.curvatures(fit)])
        ridge = self._ridge(design)
        step, residual = np.zeros_like(slope), slope - slope.mean(axis=0)
        direction, norm, first_norm = np.zeros_like(slope), np.inf, None
        for _ in range(50):
            preconditioned = (
                residual @ inverses if is_shared else (inverses @ residual[:, :, None])[:, :, 0]
            )
            preconditioned -= preconditioned.mean(axis=0)
            norm, previous_norm = (residual * preconditioned).sum(), norm
            first_norm = first_norm or norm
            if norm <= 1e-3 * first_norm or norm <= 0:  # a rough step is enough, as more follow
                break
            direction = preconditioned + norm / previous_norm * direction
            moves = p * (direction @ design)
            changes = (moves - p * moves.sum(axis=0)) * self.weights
            product = changes @ design.T + ridge * direction
            if (curvature := (direction * product).sum()) <= 0:
                break
            step += norm / curvature * direction
            residual -= norm / curvature * product
        return step
