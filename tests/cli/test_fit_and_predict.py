import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medlvq
from medlvq.cli._models import MODELS, Settings
from medlvq.cli._training_files import TrainingFiles


def table(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out), dtype={"id": str, "label": str, "prototype": str})


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("similarity", [False, True])
def test_every_model_predicts_from_its_file(command, matrix, samples, name, similarity):
    values = 5 - matrix if similarity else matrix
    values.to_csv("d.csv")
    fitted = command(f"fit d.csv y.csv -o m.json --model {name} {'--similarity' * similarity}")
    assert MODELS[name] in fitted.out
    info = command("info m.json").out
    # Only `info` lists the many prototypes of a kernel model.
    assert info.startswith(fitted.out) if name == "kernel" else info == fitted.out

    values.iloc[:, ::-1].to_csv("new.csv")
    predicted = table(command("predict m.json new.csv"))
    assert list(predicted) == [
        "id",
        "label",
        "score",
        "prototype",
        "probability",
        "typicality",
        "nearest",
    ]
    assert predicted["probability"].isna().all() == (name in ("medoid", "psvm"))
    assert predicted["typicality"].notna().all() == (name in ("lvq", "maxent", "kernel"))
    nearest = predicted.dropna(subset="nearest")
    assert list(samples["kind"][nearest["nearest"]]) == list(nearest["label"])
    assert list(predicted["id"]) == list(samples.index)
    assert list(predicted["label"]) == list(samples["kind"])
    assert set(predicted["prototype"]) <= set(samples.index)
    decision = medlvq.load("m.json").decision_function(values)
    np.testing.assert_allclose(predicted["score"].abs(), np.abs(decision))


def test_the_rarer_class_is_positive_and_scores_above_zero(command):
    assert command("fit d.csv y.csv -o m.json").err.startswith("Note: The positive class is 'ill'")
    predicted = table(command("predict m.json d.csv"))
    assert list(predicted["score"] > 0) == list(predicted["label"] == "ill")


def test_options_reach_the_model(command):
    options = "--positive well --objective f1 --prototypes 2 --seed 7"
    assert command(f"fit d.csv y.csv -o m.json {options}").err == ""
    model = medlvq.load("m.json")
    assert (model.pos_label_, model.objective, model.random_state) == ("well", "f1", 7)
    assert len(model.prototype_indices_) == 4


@pytest.mark.parametrize("name", ["lvq", "maxent"])
def test_prototypes_are_counted_for_each_class(command, name):
    command(f"fit d.csv samples.csv --label-column site -o m.json --model {name} --prototypes 2")
    assert len(medlvq.load("m.json").prototype_indices_) == 6


def test_the_count_can_be_chosen(command):
    assert command("fit d.csv y.csv -o m.json --prototypes auto").status == 0
    assert medlvq.load("m.json").prototypes_per_class == "auto"


def test_an_unused_option_gets_a_warning(command):
    result = command("fit d.csv y.csv -o m.json --model knn --prototypes 2")
    assert result.err == "Warning: --prototypes has no effect on --model knn.\n"


class TestColumnsById:
    @pytest.fixture
    def new(self, command, matrix):
        """Three new objects against the prototypes alone, and what is right for them."""
        command("fit d.csv y.csv -o m.json --prototypes 2")
        model = medlvq.load("m.json")
        rows = matrix.iloc[[0, 15, 29]].set_axis(["q1", "q2", "q3"])
        rows.to_csv("whole.csv")
        return rows.iloc[:, model.prototype_indices_[::-1]], command("predict m.json whole.csv").out

    def test_the_prototypes_are_enough(self, command, new):
        values, expected = new
        values.to_csv("new.csv")
        result = command("predict m.json new.csv")
        assert result.out == expected
        assert list(table(result)["prototype"]) == list(values.idxmin(axis=1))

    @pytest.mark.parametrize("sideways", [False, True])
    def test_pairs_in_either_order(self, command, new, sideways):
        values, expected = new
        (values.T if sideways else values).stack().to_csv("new.tsv", sep="\t", header=False)
        assert command("predict m.json new.tsv").out == expected

    def test_a_missing_prototype_is_named(self, command, new):
        values, _ = new
        values.iloc[:, 1:].to_csv("new.csv")
        assert f"no column for '{values.columns[0]}'" in command("predict m.json new.csv").error

    def test_output_file(self, command, new):
        assert command("predict m.json whole.csv -o out.csv").out == ""
        assert Path("out.csv").read_text() == new[1]


@pytest.mark.parametrize("name", ["lvq", "knn"])
def test_without_ids_columns_go_by_position(command, matrix, samples, name):
    np.save("d.npy", matrix.to_numpy(np.float32))
    samples["kind"].to_csv("y.csv", index=False)
    command(f"fit d.npy y.csv -o m.json --model {name}")
    assert list(table(command("predict m.json d.npy"))["label"]) == list(samples["kind"])
    np.save("d.npy", matrix.to_numpy()[:, :10])
    assert "each of the 30, in their order; it has 10" in command("predict m.json d.npy").error


def test_a_mapped_matrix_stays_mapped(matrix):
    np.save("d.npy", matrix.to_numpy(np.float32))
    with pytest.warns(UserWarning, match="labels' ids were not used"):
        values = TrainingFiles(Path("d.npy"), Path("y.csv")).read(Settings())[0].X
    while not isinstance(values, np.memmap):
        assert not values.flags.owndata
        values = values.base


def test_formulas_stay_text_and_numbers_stay_numbers(command, matrix, samples):
    ids = ["=1+1", "@x", "-1e3", "+a", *samples.index[4:]]
    matrix.set_axis(ids).set_axis(ids, axis=1).to_csv("d.csv")
    samples["kind"].map({"ill": "-1", "well": "=A1"}).set_axis(ids).to_csv("y.csv")
    command("fit d.csv y.csv -o m.json --model knn")
    predicted = table(command("predict m.json d.csv"))
    assert list(predicted["id"][:4]) == ["'=1+1", "'@x", "-1e3", "'+a"]
    assert list(predicted["prototype"]) == list(predicted["id"])
    assert set(predicted["label"]) == {"-1", "'=A1"}


def test_a_model_of_vectors_from_python_is_served(command, matrix, samples):
    medlvq.save(medlvq.NearestMedoid(metric="cosine").fit(matrix, samples["kind"]), "m.json")
    assert "cosine" in command("info m.json").out
    assert list(table(command("predict m.json d.csv"))["label"]) == list(samples["kind"])


def test_info_without_a_file_shows_versions(command):
    assert f"medlvq: {medlvq.__version__}" in command("info").out
