import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist, pdist

from medlvq import KNeighbors, MedianLVQ, MedianMaxEnt, NearestMedoid, SimilarityDiscriminant, plot

NAMES = ["$\\nope{$", "_b"]
y = np.repeat(NAMES, 30)
POINTS = np.random.default_rng(0).normal(size=(60, 2)) + 1.5 * (y == "_b")[:, None]
D = cdist(POINTS, POINTS)


@pytest.fixture
def ax():
    ax = Figure().add_subplot()
    yield ax
    ax.figure.savefig(io.BytesIO(), format="svg")  # fails if a name is taken for a formula


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def drawn(collections):
    return np.concatenate([np.asarray(points.get_offsets()) for points in collections])


@pytest.mark.parametrize(
    ("metric", "X"),
    [
        ("precomputed", D),
        ("precomputed", pd.DataFrame(D).rename(index=str, columns=str).iloc[:, ::-1]),
        ("precomputed_similarity", 3 - D),
        ("euclidean", POINTS),
    ],
)
def test_the_map_of_a_plane_keeps_its_distances(ax, metric, X):
    model = MedianLVQ(2, metric=metric, random_state=0).fit(X, y)
    assert plot.prototype_map(model, X, y, ax=ax) is ax
    np.testing.assert_allclose(np.sort(pdist(drawn(ax.collections))), np.sort(pdist(POINTS)))
    ringed = drawn(ax.collections[1::2])
    np.testing.assert_allclose(pdist(ringed), pdist(POINTS[model.prototype_indices_]))
    assert legend(ax) == [*NAMES, "prototype"]


def test_a_sample_holds_every_prototype(ax):
    plot.prototype_map(MedianLVQ(4, random_state=0).fit(D, y), D, y, max_objects=12, ax=ax)
    assert (len(drawn(ax.collections)), len(drawn(ax.collections[1::2]))) == (12, 8)
    assert ax.get_title("right") == "12 of 60 objects"


def test_identical_objects_share_a_point(ax):
    zeros = np.zeros_like(D)
    plot.prototype_map(NearestMedoid().fit(zeros, y), zeros, y, ax=ax)
    assert not drawn(ax.collections).any()


def test_the_wrong_model_or_data_is_refused(ax):
    medoid = NearestMedoid().fit(D, y)
    with pytest.raises(ValueError, match="a model with prototypes"):
        plot.prototype_map(KNeighbors().fit(D, y), D, y, ax=ax)
    with pytest.raises(ValueError, match="fitted on"):
        plot.prototype_map(medoid, D, y[::-1], ax=ax)
    with pytest.raises(ValueError, match="MedianLVQ"):
        plot.training_history(medoid, ax=ax)
    with pytest.raises(ValueError, match='"auto"'):
        plot.quality_curve(medoid, ax=ax)
    with pytest.raises(ValueError, match="not fitted"):
        plot.maxent_fits(SimilarityDiscriminant(), D, y, ax=ax)


def test_the_history_has_a_line_for_each_width(ax):
    model = MedianLVQ(3, sigma=[0.4, 0.1], init="random", random_state=0).fit(D, y)
    wide, narrow = plot.training_history(model, ax=ax).lines
    assert [*wide.get_ydata(), *narrow.get_ydata()] == list(model.history_["objective"])
    assert narrow.get_xdata()[0] == wide.get_xdata()[-1]
    assert legend(ax) == ["0.4", "0.1"]


@pytest.mark.parametrize("estimator", [MedianLVQ, MedianMaxEnt])
def test_quality_of_a_model_beside_ones_own_numbers(ax, estimator):
    model = estimator("auto", random_state=0).fit(D, y)
    curve, chosen = plot.quality_curve(model, label="_auto", ax=ax).lines
    np.testing.assert_array_equal(curve.get_ydata(), model.validation_curve_["objective"])
    assert chosen.get_xdata()[0] == len(model.prototype_indices_)
    own = {"n_prototypes": [2, 60], "objective": [0.5, 0.7], "spread": [0.1, 0.1]}
    assert legend(plot.quality_curve(own, label="own", ax=ax)) == ["_auto", "own"]


@pytest.mark.parametrize(
    ("options", "X"),
    [
        ({"support": "continuous"}, D),
        ({"support": "discrete"}, D),
        ({"support": "discrete"}, D.round()),
        ({"metric": "precomputed_similarity"}, 10 - D.round()),
    ],
)
def test_a_fit_has_the_mass_and_the_mean_of_its_class(ax, options, X):
    model = SimilarityDiscriminant(**options).fit(X, y)
    plot.maxent_fits(model, X, y, medoid="_b", ax=ax)
    assert legend(ax) == NAMES
    for line, bars, name in zip(ax.lines, ax.patches, NAMES, strict=True):
        values, shares = line.get_data()
        mean = X[y == name, model.prototype_indices_[1]].mean()
        assert shares.sum() == pytest.approx(1)
        assert values @ shares == pytest.approx(mean, abs=0.1)
        assert values @ bars.get_data().values == pytest.approx(mean, abs=0.1)


@pytest.mark.parametrize(("draw", "area"), [(plot.roc, 0.75), (plot.precision_recall, 0.83)])
def test_curves_are_named_with_their_areas(ax, draw, area):
    truth = [False, True, False, True]
    draw({NAMES[0]: (truth, [1, 2, 3, 4]), NAMES[1]: (truth, [1, 3, 2, 4])}, ax=ax)
    assert legend(ax) == [f"{NAMES[0]} ({area})", "_b (1.00)"]


def test_confusion_has_true_classes_in_rows(ax):
    plot.confusion(y[29:32], y[28:31], ax=ax)
    assert ax.images[0].get_array().tolist() == [[1, 0], [1, 1]]
    assert [text.get_text() for text in ax.get_yticklabels()] == NAMES


def test_axes_are_made_if_none_are_given():
    pyplot.switch_backend("agg")
    ax = plot.quality_curve({"n_prototypes": [1, 2], "objective": [0.1, 0.2]})
    assert ax is pyplot.gca()
    pyplot.close(ax.figure)
