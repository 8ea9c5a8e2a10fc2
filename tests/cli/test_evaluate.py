import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_score

import medlvq
from medlvq._data.folds import encode_groups, evaluation_folds
from medlvq._evaluation.folds import Design
from medlvq.cli import _comparison
from medlvq.cli._models import MODELS
from medlvq.cli._study import Study
from medlvq.objectives._measures import NAMED

ROWS = [
    "lvq",
    "maxent",
    "discriminant",
    "medoid",
    "knn",
    "psvm",
    "majority class",
    "kernel",
    "knn-tuned",
]


def rows(result):
    """The printed table, by model and then by heading."""
    assert result.status == 0, result.err
    header, *lines = (re.split(r"  +", line) for line in result.out.split("\n\n")[0].splitlines())
    return {line[0]: dict(zip(header, line, strict=True)) for line in lines}


def test_all_models_stand_beside_the_majority_class(command):
    result = command("evaluate d.csv y.csv --positive ill --prototypes 2")
    table = rows(result)
    assert list(table) == ROWS
    assert [table[name]["objects kept"] for name in MODELS][:5] == ["4", "4", "2", "2", "24"]
    assert table["lvq"]["mcc"] == table["lvq"]["auroc"] == "1.000 ± 0.000"
    assert table["majority class"]["accuracy"].startswith("0.600")
    assert table["majority class"]["sensitivity"].startswith("0.000")
    assert result.err == ""


@pytest.mark.parametrize(
    ("name", "scoring"),
    [("mcc", "matthews_corrcoef"), ("f1", "f1_macro"), ("auroc", "roc_auc_ovr")],
)
def test_the_table_agrees_with_scikit_learn(command, matrix, samples, name, scoring):
    options = "--label-column site --model knn --objective f1 --seed 3"
    folds = StratifiedKFold(5, shuffle=True, random_state=3)
    X, y = matrix.to_numpy(), samples["site"].to_numpy(object)
    scores = cross_val_score(medlvq.KNeighbors(), X, y, cv=folds, scoring=scoring)
    cell = rows(command(f"evaluate d.csv samples.csv {options}"))["knn"][name]
    assert cell == f"{scores.mean():z.3f} ± {scores.std(ddof=1):.3f}"


def test_measures_of_a_fold_that_lacks_a_class():
    truth, predicted, scores = np.array([0, 0, 1, 1, 1]), np.array([0, 2, 1, 0, 1]), np.eye(5, 3)
    measures = {name: NAMED[name] for name in ("accuracy", "balanced_accuracy", "mcc")}
    design = Design(np.arange(3), 1, None, measures, tolerant=False)
    found = design.measure(truth, predicted, scores)
    assert found["accuracy"] == pytest.approx(3 / 5)
    assert found["balanced_accuracy"] == pytest.approx(7 / 12)
    assert found["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth, predicted))
    assert np.isnan(design.measure(truth[:2], predicted[:2], scores[:2])["mcc"])


@pytest.mark.parametrize(("column", "n_folds"), [("patient", 4), ("site", 3)])
def test_a_group_stays_in_one_fold(matrix, samples, column, n_folds):
    study = Study.join(matrix, samples["kind"], samples[column][::-1], is_similarity=False)
    classes, codes = np.unique(study.labels, return_inverse=True)
    folds = evaluation_folds(classes, codes, encode_groups(study.groups, 30), seed=0)
    groups = samples[column].to_numpy()
    assert len(folds) == n_folds
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(30))
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds)


def test_groups_come_from_the_label_table(command):
    result = command("evaluate d.csv samples.csv --label-column kind --groups patient --model knn")
    assert "4 stratified folds, with each of the 10 groups in one fold" in result.out


def test_a_class_of_one_is_evaluated_with_a_warning(command, samples):
    samples.loc["s29", "kind"] = "odd"
    samples["kind"].to_csv("y.csv")
    result = command("evaluate d.csv y.csv --prototypes 1")
    assert list(rows(result)) == ROWS
    assert result.err.startswith("Warning: There is only one object for 'odd'")


def test_one_failure_does_not_lose_the_other_models(command, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(medlvq.PSVM, "fit", exhaust)
    result = command("evaluate d.csv y.csv --model psvm --model knn")
    assert list(rows(result)) == ["knn", "majority class"]
    assert "Warning: psvm is left out. MemoryError" in result.err
    assert "MemoryError" in command("evaluate d.csv y.csv --model psvm").error


def test_psvm_takes_many_objects_only_when_asked(command, monkeypatch):
    monkeypatch.setattr(_comparison, "_MOST_OBJECTS_FOR_PSVM", 20)
    assert set(MODELS) - set(rows(command("evaluate d.csv y.csv"))) == {"psvm"}
    assert "psvm" in rows(command("evaluate d.csv y.csv --model psvm"))


def test_the_tables_and_figures_as_files(command, matrix, samples):
    ids = ["=1+1", *samples.index[1:]]
    matrix.set_axis(ids).set_axis(ids, axis=1).to_csv("d.csv")
    samples["kind"].set_axis(ids).to_csv("y.csv")
    options = "--model medoid --model knn-tuned --repeats 2 --permutations 19 --out a/b"
    result = command(f"evaluate d.csv y.csv {options}")
    assert rows(result)["medoid"]["p"] == "0.050"
    assert "beats chance" in result.out
    summary, predictions = (pd.read_csv(f"a/b/{name}.csv") for name in ("summary", "predictions"))
    assert list(summary) == ["model", "measure", "mean", "low", "high", "p_value"]
    assert list(predictions["id"][:2]) == ["'=1+1", "s01"]
    assert {"prototypes.csv", "roc.svg", "quality.svg"} <= {
        path.name for path in Path("a/b").iterdir()
    }


def test_unlabelled_objects_may_be_dropped_from_a_matrix(command, samples):
    samples["kind"][2:].to_csv("y.csv")
    assert "no label for 's00', 's01'" in command("fit d.csv y.csv -o m.json").error
    result = command("fit d.csv y.csv -o m.json --drop-missing")
    assert "'s00', 's01'" in result.err
    assert "of 28" in result.out


def test_progress_shows_on_a_terminal(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Fold 5" in command("evaluate d.csv y.csv --model knn").err
    assert "100%" in command("fit d.csv y.csv -o m.json").err
