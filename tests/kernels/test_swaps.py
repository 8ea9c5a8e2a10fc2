"""Exact trials and the scan of all swaps, against refitting each swap from the formulas."""

import numpy as np
import pytest
import reference
from problems import asymmetric

from medlvq._native import Matrix, NeighbourCache, Scan, Slots, core, thread_count

RULES = [("glvq", 0.1), ("glvq", 0.0), ("rslvq", 1.5), ("rslvq", 0.02)]


class Case:
    def __init__(self, rule, sigma, counts, n=40, ties=False, n_threads=1):
        self.D, y = asymmetric(n, len(counts))
        self.D = self.D.round() if ties else self.D
        self.y, self.rule, self.sigma = y.astype(np.int32), rule, sigma
        self.w = np.random.default_rng(0).integers(0, 4, n) / 2
        self.first_slot = np.cumsum([0, *counts])
        self.prototypes = np.concatenate([np.flatnonzero(y == c)[:k] for c, k in enumerate(counts)])
        self.matrix = Matrix(self.D)
        distances = self.D.T[self.prototypes]
        self.model = NeighbourCache(
            Slots(rule, counts), distances, sigma, self.y, self.w, n_threads
        )

    def swaps(self, limit=None):
        swaps = list(reference.all_swaps(self.y, self.prototypes))
        return swaps[:: len(swaps) // limit if limit else 1]

    def confusion(self, prototypes):
        return reference.confusion(self.D, self.y, prototypes, self.rule, self.sigma, self.w)

    def scores(self, prototypes):
        classes = [1] if self.y.max() == 1 else range(self.y.max() + 1)
        distances, labels = self.D[:, prototypes], self.y[prototypes]
        return np.array(
            [reference.class_score(distances, labels == c, self.rule, self.sigma) for c in classes]
        )

    def assert_trials_are_exact(self, swaps):
        slots, columns, results = map(np.array, zip(*swaps, strict=True))
        counts = self.model.try_counts(self.matrix, slots, columns)
        areas = self.model.try_auroc(self.matrix, slots, columns)
        for k, after in enumerate(results):
            matrix = self.confusion(after)
            expected = np.array([reference.against_rest(matrix, c)[:3] for c in range(len(matrix))])
            np.testing.assert_allclose(counts[k], expected.T, rtol=1e-10, atol=1e-12)
            scores = self.model.try_scores(self.matrix, slots[k], columns[k])
            np.testing.assert_allclose(scores, self.scores(after), rtol=1e-12, atol=1e-10)
            classes = [1] if len(scores) == 1 else range(len(scores))
            pairs = zip(classes, scores, strict=True)
            area = np.mean([reference.auroc(self.y == c, row, self.w) for c, row in pairs])
            assert areas[k] == pytest.approx(area, abs=1e-12)

    def assert_scan_is(self, scan, loss, swaps):
        changes, before = scan.changes(self.matrix, self.y), loss(self.prototypes)
        for slot, column, after in swaps:
            rank = slot - self.first_slot[self.y[column]]
            tolerance = 3e-7 * len(self.y)
            np.testing.assert_allclose(
                changes[:, rank, column], loss(after) - before, atol=tolerance
            )

    def errors(self, prototypes):
        return self.confusion(prototypes)[[0, 1], [1, 0]]


@pytest.mark.parametrize(("rule", "sigma"), RULES)
@pytest.mark.parametrize("counts", [[1, 1], [3, 2], [2, 1, 3]])
@pytest.mark.parametrize("ties", [False, True])
def test_trials_stay_exact_through_a_run_of_swaps(rule, sigma, counts, ties):
    case = Case(rule, sigma, counts, ties=ties)
    for step in range(4):
        swaps = case.swaps(limit=8)
        case.assert_trials_are_exact(swaps)
        slot, column, case.prototypes = swaps[2 * step]
        case.model.swap(case.matrix, slot, column)


@pytest.mark.parametrize("sigma", [0.1, 0.003, 0.0])
@pytest.mark.parametrize("counts", [[1, 1], [3, 2]])
@pytest.mark.parametrize("ties", [False, True])
def test_the_glvq_scan_gives_the_counts_of_every_swap(sigma, counts, ties, variant):
    case = Case("glvq", sigma, counts, ties=ties)
    case.assert_scan_is(Scan(case.model, sigma), case.errors, case.swaps())


def test_the_rslvq_scan_is_exact_with_up_to_two_prototypes_a_class(variant):
    case = Case("rslvq", 1.5, [2, 1])
    case.assert_scan_is(Scan(case.model, 1.5), case.errors, case.swaps())


def test_with_more_the_rslvq_scan_is_a_close_estimate(variant):
    case = Case("rslvq", 1.5, [5, 4], n=90)
    changes, before = (
        Scan(case.model, 1.5).changes(case.matrix, case.y),
        case.errors(case.prototypes),
    )
    swaps = case.swaps(limit=100)
    estimates = [changes[:, slot - case.first_slot[case.y[j]], j] for slot, j, _ in swaps]
    truths = [case.errors(after) - before for _, _, after in swaps]
    assert np.abs(np.subtract(estimates, truths)).mean() < 0.1 * np.abs(truths).mean()


@pytest.mark.parametrize(
    ("rule", "sigma", "counts"), [("glvq", 0.1, [2, 1, 3]), ("rslvq", 1.5, [2, 2])]
)
def test_the_scan_prices_misses_and_alarms_of_many_classes(rule, sigma, counts, variant):
    case = Case(rule, sigma, counts)
    costs = np.array([[0.2, 1.0, 0.5], [0.1, 0.0, -0.3]], np.float32)[:, : len(counts)].copy()
    cell_costs = (costs[0][:, None] + costs[1]) * (1 - np.eye(len(counts)))
    scan = Scan(case.model, sigma, costs=costs)
    case.assert_scan_is(
        scan, lambda after: (case.confusion(after) * cell_costs).sum(), case.swaps()
    )


@pytest.mark.parametrize(("rule", "sigma"), [("glvq", 0.3), ("rslvq", 1.5)])
def test_the_scan_looks_up_ranks(rule, sigma, variant):
    case = Case(rule, sigma, [2, 2])
    grid = np.linspace(0, 1, core.RANK_BINS + 1)
    ranks = np.array([grid**2 / 100, np.sin(grid) / 100], np.float32)

    def loss(prototypes):
        wrong = reference.membership(case.scores(prototypes)[0] * (1 - 2 * case.y), rule, sigma)
        return case.w @ ranks[case.y, np.rint(wrong * core.RANK_BINS).astype(int)]

    case.assert_scan_is(Scan(case.model, sigma, ranks=ranks), loss, case.swaps())


@pytest.mark.parametrize(("rule", "sigma"), [("glvq", 0.1), ("rslvq", 1.5)])
def test_threads_change_no_bit(rule, sigma, variant):
    results = []
    for n_threads in (1, 2, 3):
        case = Case(rule, sigma, [2, 2], n=3100, n_threads=thread_count(n_threads))
        slot, column, case.prototypes = next(reference.all_swaps(case.y, case.prototypes))
        case.model.swap(case.matrix, slot, column)
        trial = case.matrix, np.array([0, 1, 3]), np.array([5, 6, 7])
        scan = Scan(case.model, sigma)
        results.append(
            [
                scan.changes(case.matrix, case.y),
                case.model.try_counts(*trial),
                case.model.try_auroc(*trial),
            ]
        )
    np.testing.assert_equal(results[1:], [results[0]] * 2)
    swaps = case.swaps(limit=2)
    case.assert_trials_are_exact(swaps)
    case.assert_scan_is(scan, case.errors, swaps)


def test_the_scan_carries_its_sums_past_one_block_of_rows(variant):
    rng = np.random.default_rng(0)
    D, y = rng.random((9000, 6)), np.arange(9000, dtype=np.int32) % 2
    model = NeighbourCache(Slots("glvq", [1, 1]), D.T[:2].copy(), 0.2, y, np.ones(9000), 1)
    before, after = (
        reference.confusion(D, y, p, "glvq", 0.2, np.ones(9000)) for p in ([0, 1], [4, 1])
    )
    changes = Scan(model, 0.2).changes(Matrix(D), y[:6])
    np.testing.assert_allclose(changes[:, 0, 4], (after - before)[[0, 1], [1, 0]], atol=3e-3)
