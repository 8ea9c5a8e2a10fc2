"""Model files: exact round trips, files of released formats, and damage."""

import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from problems import assert_same_model, blobs, each, fitted_attributes, matrix
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError

from medlvq import MedianLVQ, MedianMaxEnt, load, save
from medlvq.objectives import FBeta
from medlvq.proximity import Batched, Counting, Lin, ResidualEntropy, Tversky, ValueDifference

RELEASED = Path(__file__).parent / "model_files"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
METRICS = [
    "cosine",
    "seuclidean",
    "mahalanobis",
    "jaccard",
    Counting(),
    Tversky(1, 0.5),
    Lin(),
    Lin(rows="records"),
    ResidualEntropy(),
    ValueDifference(2, 1),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def round_trip(model, path, **options):
    save(model, path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    loaded = load(path, **options)
    assert type(loaded) is type(model)
    original, restored = fitted_attributes(model), fitted_attributes(loaded)
    assert restored.keys() == original.keys()
    for name in original.keys() - {"proximity_"}:
        np.testing.assert_equal(restored[name], original[name])
        assert getattr(restored[name], "dtype", None) == getattr(original[name], "dtype", None)
    return loaded


@each()
@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_a_loaded_model_gives_the_same_bits(make, metric, path):
    X, y = blobs(45, 3, n_features=6)
    X = np.c_[X > 0, np.ones(45, bool)]
    model = make(metric=metric).fit(X, y)
    loaded = round_trip(model, path)
    assert_same_model(loaded, model, X, X)
    assert repr(loaded) == repr(model)


@each()
@pytest.mark.parametrize(
    "classes",
    [
        np.array(["001", "é<script>"]),
        np.array(["a", "b"], object),
        np.array([False, True]),
        np.array([0, 2**63 + 1], np.uint64),
        np.array([b"\xff", b"a"]),
        np.array(["2020", "2021"], "datetime64[ns]"),
        np.array([datetime.date(2020, 1, 1), 1], object),
    ],
    ids=repr,
)
def test_ids_and_label_types_are_kept(make, classes, path):
    D, y = matrix(30)
    frame = pd.DataFrame(D, *[[f"{i:03}" for i in range(30)]] * 2)
    model = make().fit(frame, classes[y])
    assert_same_model(round_trip(model, path), model, frame.iloc[:, ::-1], D)


@pytest.mark.parametrize("kind", [MedianLVQ, MedianMaxEnt])
def test_arguments_and_curves_are_kept(kind, path):
    D, y = matrix(30)
    model = kind(
        "auto", objective=FBeta(2), pos_label=np.int64(0), candidates=np.arange(12), random_state=1
    )
    loaded = round_trip(model.fit(D, y), path)
    assert_same_model(loaded.fit(D, y), model, D, D)


@each()
def test_a_users_function_is_taken_back(make, path):
    X, y = blobs(30)
    objects = [{"at": tuple(row), "tags": {1, 2}} for row in X.tolist()]

    def distance(a, b):
        return np.linalg.norm(np.subtract(a["at"], b["at"]))

    for data, metric, given_back in [
        (objects, distance, distance),
        (X, Batched(cdist), cdist),
        (X, Batched(cdist), Batched(cdist)),
    ]:
        model = make(metric=metric).fit(data, y)
        assert_same_model(round_trip(model, path, metric=given_back), model, data, data)
        with pytest.raises(ValueError, match=r"load\(path, metric="):
            load(path)


def test_a_users_objective_is_needed_only_to_refit(path):
    D, y = matrix()
    model = MedianLVQ(objective=lambda tp, fp, fn, tn: tp - fp).fit(D, y)
    loaded = round_trip(model, path)
    assert_same_model(loaded, model, D, D)
    with pytest.raises(ValueError, match="set_params"):
        loaded.fit(D, y)
    with pytest.raises(ValueError, match="its own metric"):
        load(path, metric=cdist)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    path.write_text("old")
    with pytest.raises(NotFittedError):
        save(MedianLVQ(), path)
    with pytest.raises(TypeError, match="cannot hold a complex"):
        save(MedianLVQ(metric=lambda a, b: abs(a - b)).fit([0j, 1j], [0, 1]), path)

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        save(MedianLVQ().fit(*matrix()), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_released_formats_still_give_their_scores(name):
    scores = load(RELEASED / name).decision_function(EXPECTED[name]["X"])
    np.testing.assert_allclose(scores, EXPECTED[name]["scores"], rtol=1e-12)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "[" * 10**5, "Cannot load"),
        (lambda text: "{}", '"format"'),
        (
            lambda text: text.replace('"format_version": 2', '"format_version": 3'),
            "newer format.*Upgrade",
        ),
        (lambda text: text.replace('"MedianLVQ"', '"os.system"'), "unknown class"),
        (lambda text: text.replace('"threshold_"', '"predict"'), "unknown attribute"),
        (lambda text: text.replace('"sigma_": ', '"sigma_": -'), "sigma_"),
        (lambda text: text.replace('"threshold_": 0.0', '"threshold_": NaN'), "NaN"),
        (lambda text: text.replace('"n_features_in_": 60', '"n_features_in_": 2'), "out of range"),
    ],
)
def test_damage_is_named(edit, message, path):
    save(MedianLVQ().fit(*matrix()), path)
    path.write_text(edit(path.read_text()))
    with pytest.raises(ValueError, match=message):
        load(path)


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node[:3]):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


NONSENSE = [
    None,
    True,
    -1,
    0,
    1,
    3,
    10**6,
    10**30,
    0.5,
    -1e308,
    "",
    "U99999999",
    "object",
    "rslvq",
    [],
    [[]],
    [0, 0],
    {},
    {"type": "function"},
]


@settings(
    max_examples=1500,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.sampled_from(list(EXPECTED)), st.integers(0, 10**4), st.sampled_from([*NONSENSE, "delete"])
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_file_works_or_gives_a_clear_error(path, name, place, nonsense):
    document = json.loads((RELEASED / name).read_text())
    found = list(places(document))
    node, key = found[place % len(found)]
    if nonsense == "delete":
        del node[key]
    else:
        node[key] = nonsense
    path.write_text(json.dumps(document))
    try:
        predicted = load(path).predict(EXPECTED[name]["X"])
    except ValueError as error:
        predicted = str(error)
    assert (
        "\n" not in predicted
        if isinstance(predicted, str)
        else len(predicted) == len(EXPECTED[name]["X"])
    )
