"""From the held-out scores of one or more models to probabilities.

The log-odds of class c are bias[c] + sum over the models of slope[m] score[m, c]. This is Platt's
scaling for one model, and stacking for several. No slope may be negative: where there is nothing to
learn, leave-one-out scores point away from the truth, because each class is one object short just
when one of its own is scored. A negative slope would turn that into false confidence.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from medlvq._util.typing import Floats

# Both are for scores of spread 1. The first keeps a slope finite when the classes separate, and
# the second keeps the order of the scores when they tell nothing.
_PENALTY = 0.02
_LEAST_SLOPE = 1e-3
# A model is kept if it lowers the total log-loss by this much, as noise does one time in forty.
_LEAST_GAIN = 2.0


@dataclass(frozen=True)
class Calibration:
    slopes: Floats  # for each model
    importances: Floats  # the spread of each model's term
    biases: Floats  # (1 or n_classes,)
    log_odds: Floats  # (1 or n_classes, N)
    targets: Floats
    weights: Floats
    loss: float  # the weighted sum of the log-losses, with the penalty

    @property
    def outcomes(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Of two classes: each object's log-odds, label, weight and probability, for the cut."""
        return self.log_odds[0], self.targets[0], self.weights, expit(self.log_odds[0])


def calibrate(scores: Floats, targets: Floats, weights: Floats) -> Calibration:
    """`scores` has the shape (models, *targets.shape), and `targets` holds class indicators."""
    means = np.average(scores, axis=2, weights=weights)
    centred = scores - means[:, :, None]
    spreads = np.sqrt(np.average(centred**2, axis=2, weights=weights).mean(axis=1))
    spreads[spreads < 1e-9] = np.inf  # a constant score, but for rounding
    centred /= spreads[:, None, None]
    shares = np.average(targets, axis=1, weights=weights).clip(1e-12, 1 - 1e-12)
    base = np.log(shares / (1 - shares) if len(shares) == 1 else shares)
    n_models, total = len(scores), weights.sum()

    def loss_and_slope(parameters: Floats) -> tuple[float, Floats]:
        slopes, biases = np.split(parameters, [n_models])
        log_odds = np.tensordot(slopes, centred, 1) + biases[:, None]
        losses, probabilities = log_losses(log_odds, targets)
        errors = (probabilities - targets) * weights
        gradient = np.r_[np.tensordot(centred, errors, 2) + _PENALTY * slopes, errors.sum(axis=1)]
        return (losses @ weights + _PENALTY / 2 * slopes @ slopes) / total, gradient / total

    least = _LEAST_SLOPE if n_models == 1 else 0.0
    result = minimize(
        loss_and_slope,
        np.r_[np.full(n_models, 1 / n_models), base],
        jac=True,
        method="L-BFGS-B",
        bounds=[(least, None)] * n_models + [(None, None)] * len(base),
        options={"ftol": 1e-14, "gtol": 1e-9},
    )
    terms, biases = np.split(result.x, [n_models])
    log_odds, slopes = np.tensordot(terms, centred, 1) + biases[:, None], terms / spreads
    return Calibration(
        slopes, terms, biases - slopes @ means, log_odds, targets, weights, result.fun * total
    )


def stack(scores: Floats, targets: Floats, weights: Floats) -> tuple[list[int], Calibration]:
    """The models that earn their cost, by backward elimination, and their joint calibration."""
    kept, best = list(range(len(scores))), calibrate(scores, targets, weights)
    while len(kept) > 1:
        fewer = [[other for other in kept if other != model] for model in reversed(kept)]
        trials = [(models, calibrate(scores[models], targets, weights)) for models in fewer]
        models, trial = min(trials, key=lambda pair: round(pair[1].loss, 6))
        if trial.loss > best.loss + _LEAST_GAIN:
            break
        kept, best = models, trial
    return kept, best


def log_losses(log_odds: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Each object's log-loss, and the probabilities."""
    if len(log_odds) == 1:
        return np.logaddexp(0, log_odds[0]) - targets[0] * log_odds[0], expit(log_odds)
    logs = log_softmax(log_odds, axis=0)
    return -(targets * logs).sum(axis=0), np.exp(logs)
