"""Soft counts, AUROC and the gEM bounds, against double sums and scikit-learn."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from medlvq._native import core
from medlvq._predictor.heads import membership_log_odds
from medlvq.lvq.gem import LowerBound
from medlvq.objectives import auroc, mcc, soft_confusion
from medlvq.objectives._confusion import Memberships
from medlvq.objectives._measures import NAMED

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
any_score = st.one_of(st.floats(allow_nan=False), st.sampled_from([0.0, -0.0, 0.5, 1.0]))


@st.composite
def scored_objects(draw):
    rows = draw(
        st.lists(st.tuples(st.booleans(), any_score, any_score, st.integers(0, 3)), max_size=25)
    )
    rows += [(False, draw(any_score), 0.0, 1), (True, draw(any_score), 0.0, 2)]
    y, before, after, w = np.array(rows).T.copy()
    return y.astype(np.int32), before, after, w


@quick
@given(scored_objects())
def test_auroc_is_the_mean_over_pairs(objects):
    y, scores, _, w = objects
    assert auroc(y, scores, w) == pytest.approx(reference.auroc(y, scores, w), abs=1e-14)


@quick
@given(scored_objects())
def test_order_table_counts_pairs_by_old_and_new_order(objects):
    y, before, after, w = objects
    expected = np.zeros((3, 3))
    cells = tuple((2 * reference.pair_orders(y, scores)).astype(int) for scores in (before, after))
    np.add.at(expected, cells, np.outer(w[y == 1], w[y == 0]))
    np.testing.assert_array_equal(core.order_table(y, before, after, w), expected)


@pytest.mark.parametrize("share", [0.03, 0.5, 0.9])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("decimals", [1, 15])
def test_auroc_and_mcc_agree_with_scikit_learn(share, weighted, decimals):
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < share
    scores = (rng.normal(size=len(y)) + y).round(decimals)
    w = rng.exponential(size=len(y)) if weighted else None
    assert auroc(y, scores, w) == pytest.approx(
        roc_auc_score(y, scores, sample_weight=w), abs=1e-12
    )
    expected = matthews_corrcoef(y, scores > 0.5, sample_weight=w)
    assert mcc(y, scores > 0.5, w) == pytest.approx(expected, abs=1e-12)


def test_soft_confusion_sums_memberships_by_class():
    rng = np.random.default_rng(0)
    y, p, w = rng.integers(0, 2, 3000), rng.random(3000), rng.random(3000)
    expected = [(w * share)[y == label].sum() for share in (p, 1 - p) for label in (1, 0)]
    np.testing.assert_allclose(soft_confusion(y, p, w), expected, rtol=1e-13)


def test_mcc_is_zero_when_one_class_is_never_predicted():
    assert mcc([0, 1, 1], [0, 0, 0]) == 0


@pytest.mark.parametrize(
    ("routine", "arguments", "message"),
    [
        (auroc, ([0, 2], [0.1, 0.2]), r"y\[1\] is 2"),
        (auroc, ([1, 1], [0.1, 0.2]), "both classes"),
        (auroc, ([0, 1], [0.1, np.nan]), r"score\[1\] is NaN"),
        (auroc, ([0, 1], [0.1]), r"\(2,\).*\(1,\)"),
        (mcc, ([], []), "not empty"),
        (mcc, ([0, 1], [0.1, 1.5]), r"p\[1\] is 1.5"),
        (soft_confusion, ([0, 1], [0.1, 0.5], [1, -1]), r"sample_weight\[1\]"),
    ],
)
def test_bad_input_is_named(routine, arguments, message):
    with pytest.raises(ValueError, match=message):
        routine(*arguments)


@pytest.mark.parametrize("name", reference.OBJECTIVES)
@pytest.mark.parametrize(("rule", "sigma"), [("glvq", 0.2), ("glvq", 0.0), ("rslvq", 1.0)])
@pytest.mark.parametrize(("n", "shift"), [(3, 0.0), (40, 0.0), (40, -6.0)])
def test_the_bound_rises_as_the_literal_sum_does(name, rule, sigma, n, shift):
    rng = np.random.default_rng(n)
    y, w = np.arange(n, dtype=np.int32) % 2, rng.integers(1, 4, n).astype(float)
    before, after = rng.normal(size=(2, n)).round(1) + shift * (sigma > 0)
    before[:2] = after[:2] = -0.1, 0.1  # so that no count is 0
    old, new = (Memberships(y, w, s, membership_log_odds(rule, s, sigma)) for s in (before, after))
    pair_bound, term = NAMED[name].pair_bound, NAMED[name].gem_term
    rise = (pair_bound(old) if pair_bound else LowerBound(term, old)).gain(new)
    expected = reference.gem_rise(name, y, before, after, rule, sigma, w)
    assert rise == pytest.approx(expected, abs=1e-13)
