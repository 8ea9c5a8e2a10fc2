"""`fit` and `io.align` join a matrix and its labels by one rule."""

import numpy as np
import pandas as pd
import pytest
from problems import asymmetric

from medlvq import KNeighbors, MedianMaxEnt

align = pytest.importorskip("medlvq.io").align

D, y = asymmetric(12)
NAMES = [f"s{i}" for i in range(12)]
NUMBERS = list(range(101, 113))
SHUFFLE = np.random.default_rng(0).permutation(12)

each_join = pytest.mark.parametrize(
    "join",
    [lambda X, labels: KNeighbors().fit(X, labels).codes_, lambda *given: align(*given)[1]],
    ids=["fit", "align"],
)


@each_join
@pytest.mark.parametrize(
    ("X", "labels"),
    [
        (pd.DataFrame(D, NAMES, NAMES), pd.Series([*y, 1], [*NAMES, "other"])[::-1]),
        (pd.DataFrame(D, NUMBERS, map(str, NUMBERS)), pd.Series(y, map(str, NUMBERS))[::-1]),
        (pd.DataFrame(D + D.T, columns=NAMES), pd.Series(y, NAMES).iloc[SHUFFLE]),
        (pd.DataFrame(D), pd.Series(y, NAMES[::-1])),
        (pd.DataFrame(D).rename(index=str), pd.Series(y).rename(str).iloc[SHUFFLE]),
    ],
    ids=["more labels", "numbers as text", "ids along the top", "no ids", "real ids from 0"],
)
@pytest.mark.filterwarnings("error")
def test_labels_meet_their_rows(join, X, labels):
    np.testing.assert_array_equal(join(X, labels), y)


@each_join
def test_a_shuffle_of_the_default_index_is_joined_by_id_with_both_remedies(join):
    with pytest.warns(UserWarning, match=r"joined by id.*sort_index.*to_numpy"):
        np.testing.assert_array_equal(join(pd.DataFrame(D), pd.Series(y).iloc[SHUFFLE]), y)


@each_join
@pytest.mark.parametrize(
    ("ids", "label_ids", "named"),
    [
        (NAMES, [*NAMES[1:], "other"], "'s0'"),
        (list(map(str, range(12))), list(map(str, range(1, 13))), "'0'"),
        (["s1", *NAMES[1:]], NAMES, "'s1'"),
    ],
)
def test_ids_that_differ_or_repeat_are_named(join, ids, label_ids, named):
    with pytest.raises(ValueError, match=named):
        join(pd.DataFrame(D, ids, ids), pd.Series(y, label_ids))


def test_weights_are_joined_as_labels_are():
    w = np.arange(12.0)
    model = MedianMaxEnt(3).fit(pd.DataFrame(D, NAMES, NAMES), y, pd.Series(w, NAMES)[::-1])
    np.testing.assert_array_equal(model.coef_, MedianMaxEnt(3).fit(D, y, w).coef_)
