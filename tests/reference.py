"""Slow, literal versions of everything that is computed quickly, written from the formulas."""

import math

import numpy as np
from scipy.special import expit, logsumexp

OBJECTIVES = [
    "accuracy",
    "sensitivity",
    "recall",
    "specificity",
    "precision",
    "npv",
    "fpr",
    "fnr",
    "fdr",
    "f1",
    "jaccard",
    "acp",
    "balanced_accuracy",
    "mcc",
    "auroc",
    "g_mean",
    "g_npv",
]
MINIMISED = ("fpr", "fnr", "fdr")


def over(numerator, denominator):
    return numerator / denominator if denominator else 0 * numerator


def sign(objective):
    return -1 if objective in MINIMISED else 1


def measure(name, tp, fp, fn, tn):
    sensitivity, specificity = over(tp, tp + fn), over(tn, tn + fp)
    precision, npv = over(tp, tp + fp), over(tn, tn + fn)
    return {
        "accuracy": (tp + tn) / (tp + fp + fn + tn),
        "sensitivity": sensitivity,
        "recall": sensitivity,
        "specificity": specificity,
        "precision": precision,
        "npv": npv,
        "fpr": over(fp, fp + tn),
        "fnr": over(fn, fn + tp),
        "fdr": 1 - precision,
        "f1": over(2 * tp, 2 * tp + fn + fp),
        "jaccard": over(tp, tp + fp + fn),
        "acp": (sensitivity + precision + npv + specificity) / 4,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "mcc": over(tp * tn - fp * fn, math.sqrt((tp + fp) * (tn + fn) * (tp + fn) * (tn + fp))),
        "g_mean": math.sqrt(sensitivity * specificity),
        "g_npv": math.sqrt(specificity * npv),
    }[name]


def pair_orders(y, scores):
    """0, 1/2 or 1 for each (positive, negative) pair."""
    above, below = scores[y == 1][:, None], scores[y == 0][None, :]
    return (above > below) + 0.5 * (above == below)


def auroc(y, scores, w):
    return np.average(pair_orders(y, scores), weights=np.outer(w[y == 1], w[y == 0]))


def class_score(distances, in_class, rule, sigma):
    """The score of one class against the rest, from the (n, M) distances to the prototypes."""
    if rule == "rslvq":
        exponents = -((distances / sigma) ** 2)
        return logsumexp(exponents[:, in_class], axis=1) - logsumexp(
            exponents[:, ~in_class], axis=1
        )
    near, far = distances[:, in_class].min(axis=1), distances[:, ~in_class].min(axis=1)
    return np.array([over(f - n, f + n) for n, f in zip(near, far, strict=True)])


def membership(scores, rule, sigma):
    if rule == "rslvq":
        return expit(scores)
    return expit(scores / sigma) if sigma else (np.sign(scores) + 1) / 2


def confusion(D, y, prototypes, rule, sigma, w):
    """The soft confusion matrix, with a row for each true class."""
    distances, labels, classes = D[:, prototypes], y[prototypes], range(y.max() + 1)
    scores = np.array([class_score(distances, labels == c, rule, sigma) for c in classes])
    inside, outside = membership(scores, rule, sigma), membership(-scores, rule, sigma)
    matrix = np.zeros((len(classes), len(classes)))
    for i, label in enumerate(y):
        if rule == "rslvq":
            matrix[label] += w[i] * inside[:, i]
        else:
            _, rival = min((d, c) for d, c in zip(distances[i], labels, strict=True) if c != label)
            matrix[label, label] += w[i] * inside[label, i]
            matrix[label, rival] += w[i] * outside[label, i]
    return matrix


def against_rest(matrix, c):
    rest = np.arange(len(matrix)) != c
    return matrix[c, c], matrix[rest, c].sum(), matrix[c, rest].sum(), matrix[rest][:, rest].sum()


def value(name, D, y, prototypes, rule, sigma, w=None):
    """The objective of some prototypes, for labels 0, 1, ...; of two, 1 is positive."""
    w = np.ones(len(y)) if w is None else w
    classes = [1] if y.max() == 1 else range(y.max() + 1)
    if name == "auroc":
        scores = {
            c: class_score(D[:, prototypes], y[prototypes] == c, rule, sigma) for c in classes
        }
        return np.mean([auroc(y == c, scores[c], w) for c in classes])
    matrix = confusion(D, y, prototypes, rule, sigma, w)
    if len(matrix) > 2:
        total, right = matrix.sum(), matrix.trace()
        actual, predicted = matrix.sum(axis=1), matrix.sum(axis=0)
        recalls = matrix.diagonal() / actual
        spreads = (total**2 - predicted @ predicted) * (total**2 - actual @ actual)
        special = {
            "accuracy": right / total,
            "balanced_accuracy": recalls.mean(),
            "g_mean": recalls.prod() ** (1 / len(matrix)),
            "mcc": over(right * total - actual @ predicted, math.sqrt(spreads)),
        }
        if name in special:
            return special[name]
    return np.mean([measure(name, *against_rest(matrix, c)) for c in classes])


def all_swaps(y, prototypes):
    """(slot, object, the prototypes after that swap)"""
    for slot, leaving in enumerate(prototypes):
        for entering in np.flatnonzero(y == y[leaving]):
            if entering not in prototypes:
                yield (
                    slot,
                    entering,
                    np.where(np.arange(len(prototypes)) == slot, entering, prototypes),
                )


def gem_terms(name, y, scores, rule, sigma, w):
    """Every term gbar of the gEM bound, over objects or pairs, and the weight of each."""
    p, q = membership(scores, rule, sigma), membership(-scores, rule, sigma)
    pos, neg = (y == 1) * 1.0, (y == 0) * 1.0
    tp, fp, fn, tn = w @ (pos * p), w @ (neg * p), w @ (pos * q), w @ (neg * q)
    n_pos, n_neg = tp + fn, tn + fp
    if name == "auroc":
        return 1 + pair_orders(y, scores), np.outer(w[y == 1], w[y == 0])
    if name == "mcc":
        signs = np.outer(pos, neg) - np.outer(neg, pos)
        root = math.sqrt((tp + fp) * (tn + fn) * n_pos * n_neg)
        return 2 + over(signs * np.outer(p, q), root), np.outer(w, w)
    if name == "g_mean":
        return np.outer(pos * p, neg * q) / (n_pos * n_neg), np.outer(w, w)
    if name == "g_npv":
        return np.outer(neg * q, neg * q) / (n_neg * (tn + fn)), np.outer(w, w)
    rates = [pos * p / n_pos, over(pos * p, tp + fp), over(neg * q, tn + fn), neg * q / n_neg]
    return {
        "accuracy": 1 + pos * p + neg * q,
        "sensitivity": 1 + pos * p,
        "recall": 1 + pos * p,
        "specificity": 1 + neg * q,
        "precision": 1 + rates[1],
        "npv": 1 + rates[2],
        "fpr": 2 - neg * p,
        "fnr": 2 - pos * q,
        "fdr": 2 - over(neg * p, tp + fp),
        "f1": 1 + over(2 * pos * p, 2 * tp + fn + fp),
        "jaccard": 1 + over(pos * p, tp + fp + fn),
        "acp": 1 + sum(rates) / 4,
        "balanced_accuracy": 1 + (rates[0] + rates[3]) / 2,
    }[name], w


def gem_rise(name, y, before, after, rule, sigma, w):
    """The rise of the bound from the scores `before` to those `after`."""
    old, weights = gem_terms(name, y, before, rule, sigma, w)
    new, _ = gem_terms(name, y, after, rule, sigma, w)
    gamma = old / (weights * old).sum()
    if name in ("g_mean", "g_npv"):  # Jensen's inequality for the root, in place of the logarithm
        return (weights * np.sqrt(gamma * new)).sum() - (weights * np.sqrt(gamma * old)).sum()
    return (weights * gamma * np.log(new / old)).sum()


def lin(a, b, context):
    def information(features):
        return -sum(
            math.log(max(sum(f in row for row in context), 0.5) / len(context)) for f in features
        )

    return information(a & b) / information(a | b) if information(a | b) else 1.0


def residual_entropy(a, b, context):
    def entropy(features):
        rows = [row for row in context if features <= row]
        return -sum(math.log2(rows.count(row) / len(rows)) / len(rows) for row in rows)

    return -entropy(a & b) + entropy(a - b) / 2 + entropy(b - a) / 2
