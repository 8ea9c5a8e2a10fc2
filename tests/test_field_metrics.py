"""The metrics of the six kinds, against their libraries' own pairwise calls or literal formulas."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from problems import run_python
from scipy.spatial import distance

import medlvq
from medlvq.proximity import Alignment, Kmers, metrics_for

rng = np.random.default_rng(0)
OBJECTS = {
    "molecules": [
        "CCO",
        "c1ccccc1O",
        "CC(=O)Oc1ccccc1C(=O)O",
        "[Na+].[Cl-]",
        "C",
        "NCCN",
        "OCCCCO",
        "Clc1ccncc1",
    ],
    "sequences": [
        "".join(rng.choice(list("ARNDCQEGHILKMFPSTWYVX"), n))
        for n in (1, 9, 12, 20, 20, 31, 40, 300)
    ],
    "series": [rng.normal(size=n).cumsum() for n in (20, 20, 20, 17, 26, 20, 9, 20)],
    "abundances": rng.poisson(1.2, (8, 9)) + np.eye(8, 9),
    "text": [
        "top up",
        "Top-up failed",
        "x",
        "naïve café",
        "card card card",
        "舌",
        "failed",
        "a card",
    ],
    "vectors": rng.normal(size=(8, 3)) * [1, 1e4, 1e-3],
}


def cosine(sizes, a, b):
    a, b = (
        Counter(s[i : i + k] for k in sizes for i in range(max(len(s) - k + 1, 1))) for s in (a, b)
    )
    return distance.cosine(*([own[key] for key in a | b] for own in (a, b)))


def alignment(a, b, **scoring):
    from Bio.Align import PairwiseAligner, substitution_matrices

    protein = {
        "substitution_matrix": substitution_matrices.load("BLOSUM62"),
        "open_gap_score": -11,
        "extend_gap_score": -1,
    }
    score = PairwiseAligner(mode="local", **(scoring or protein)).score
    return 1 - score(a, b) / np.sqrt(max(score(a, a), 1) * max(score(b, b), 1))


def molecule_references(X):
    from rdkit import Chem, DataStructs
    from rdkit.Chem import Descriptors, MACCSkeys
    from rdkit.Chem import rdFingerprintGenerator as generators

    from medlvq.proximity._molecules import _DESCRIPTORS

    def tanimoto(make, a, b):
        a, b = (make(Chem.MolFromSmiles(own)) for own in (a, b))
        return 1 - DataStructs.TanimotoSimilarity(a, b) if a != b else 0

    table = {
        s: [getattr(Descriptors, name)(Chem.MolFromSmiles(s)) for name in _DESCRIPTORS] for s in X
    }
    variances = np.var([table[s] for s in X[:6]], axis=0)
    return [
        partial(tanimoto, generators.GetMorganGenerator(radius=2, fpSize=2048).GetFingerprint),
        partial(tanimoto, MACCSkeys.GenMACCSKeys),
        partial(tanimoto, generators.GetAtomPairGenerator(fpSize=2048).GetFingerprint),
        lambda a, b: distance.seuclidean(table[a], table[b], variances),
    ]


def references(kind, X):
    """In the order of `metrics_for`, for metrics that have learned from the first six objects."""
    from dtaidistance import dtw
    from rapidfuzz.distance import JaroWinkler, Levenshtein

    def after(change, measure):
        return lambda a, b: measure(change(a), change(b))

    def resampled(x):
        return np.interp(np.linspace(0, len(x) - 1, 20), np.arange(len(x)), x)

    def clr(x):
        logs = np.log(x / x.sum() + np.median([min(row[row > 0]) / row.sum() for row in X[:6]]) / 2)
        return logs - logs.mean()

    def ranks(x):
        return [np.interp(x[j], np.sort(X[:6, j]), np.linspace(0, 1, 6)) for j in range(3)]

    warp, euclidean = partial(dtw.distance, window=3), distance.euclidean
    return (
        molecule_references(X)
        if kind == "molecules"
        else {
            "sequences": [
                alignment,
                Levenshtein.normalized_distance,
                partial(cosine, [2]),
                after(lambda s: [s.count(chr(c)) / len(s) for c in range(65, 91)], euclidean),
            ],
            "series": [
                warp,
                after(lambda x: (np.diff(x)[:-1] + np.gradient(x)[1:-1]) / 2, warp),
                after(resampled, euclidean),
                after(lambda x: abs(np.fft.rfft(resampled(x))), euclidean),
            ],
            "abundances": [
                after(lambda x: x / x.sum(), distance.braycurtis),
                after(lambda x: x > 0, distance.jaccard),
                after(clr, euclidean),
                after(lambda x: np.sqrt(x / x.sum()), euclidean),
            ],
            "text": [
                Levenshtein.normalized_distance,
                JaroWinkler.distance,
                after(" {} ".format, partial(cosine, [2, 3])),
            ],
            "vectors": [
                lambda a, b: distance.seuclidean(a, b, X[:6].var(axis=0)),
                after(ranks, distance.cityblock),
            ],
        }[kind]
    )


@pytest.mark.parametrize("kind", OBJECTS)
def test_each_metric_is_its_reference(kind):
    X = OBJECTS[kind]
    for (name, metric), reference in zip(
        metrics_for(kind).items(), references(kind, X), strict=True
    ):
        expected = np.array([[reference(a, b) for b in X] for a in X])
        # The ranks are interpolated between 65 quantiles.
        tolerance = 0.03 if name == "ranks" else 1e-9
        np.testing.assert_allclose(
            metric.fit(X[:6]).pairwise(X, X), expected, atol=tolerance, err_msg=name
        )
        for n_threads in 1, 3:
            block = metric._block(metric._read(X[2:]), metric._read(X[:3]), n_threads)
            np.testing.assert_allclose(block, expected[2:, :3], atol=tolerance, err_msg=name)


def test_dna_is_told_from_protein_and_rna_and_ambiguous_letters_are_read():
    dna = ["".join(rng.choice(list("ACGT"), 60)) for _ in range(3)]
    metric = Alignment().fit([*dna, "acgtRYn"])
    scoring = {"match_score": 2, "mismatch_score": -3, "open_gap_score": -5, "extend_gap_score": -2}
    spelled = [own.replace("T", "U").lower()[:30] + "--" + own[30:] for own in dna]
    np.testing.assert_allclose(
        metric.pairwise(spelled, dna), [[alignment(a, b, **scoring) for b in dna] for a in dna]
    )
    assert Kmers(kind="sequences").fit(dna).pairwise(dna[:1], dna[1:2]) == pytest.approx(
        cosine([5], *dna[:2])
    )
    assert not Alignment().fit(["GATCAKLV", "CATGAW"]).is_dna_


@pytest.mark.parametrize("kind", OBJECTS)
def test_a_file_is_all_that_prediction_needs_and_objects_do_not_affect_each_other(kind, tmp_path):
    X, y = OBJECTS[kind], np.arange(8) % 2
    model = medlvq.MedianMaxEnt(24, metric=metrics_for(kind), guide=None).fit(X, y)
    medlvq.save(model, tmp_path / "m.json")
    scores = medlvq.load(tmp_path / "m.json").decision_function(X)
    assert scores.tolist() == [model.decision_function(X[i : i + 1])[0] for i in range(8)]
    why = model.explain(X[:1])
    assert (
        len(why["prototype_content"]) == len(why["prototype_id"]) == len(model.prototype_indices_)
    )


def test_a_molecule_is_parsed_once(monkeypatch):
    from rdkit import Chem

    parsed, parse = [], Chem.MolFromSmiles
    monkeypatch.setattr(
        Chem, "MolFromSmiles", lambda text, *rest: parsed.append(text) or parse(text, *rest)
    )
    X = ["C" * n + "S" for n in range(1, 21)]
    medlvq.evaluate(
        {"m": medlvq.KernelMaxEnt(metric=metrics_for("molecules"))}, X, np.arange(20) > 9
    )
    assert sorted(parsed) == sorted(X)


def test_taxa_are_found_by_name():
    table = pd.DataFrame(OBJECTS["abundances"], columns=list("abcdefghi"))
    model = medlvq.KernelMaxEnt(metric=metrics_for("abundances")).fit(table, np.arange(8) % 2)
    with pytest.warns(UserWarning, match="1 of the 9 taxa"):
        scores = model.decision_function(table.iloc[:, :0:-1].assign(z=5))
    np.testing.assert_array_equal(scores, model.decision_function(table.assign(a=0)))


@pytest.mark.parametrize(
    ("kind", "bad", "cause"),
    [
        ("molecules", "C1CC", "RDKit cannot read"),
        ("molecules", None, "no string"),
        ("molecules", "C" * 10_001, "limit"),
        ("sequences", "--", "empty"),
        ("sequences", "AC9", "'9'"),
        ("series", [1, np.nan, 2], "gap"),
        ("abundances", [0] * 9, "only zeros"),
        ("text", " ", "empty"),
    ],
)
def test_a_bad_object_is_named(kind, bad, cause):
    with pytest.raises(ValueError, match=rf"X\[3\] .*{cause}"):
        medlvq.KernelMaxEnt(metric=metrics_for(kind)).fit([*OBJECTS[kind][:3], bad], [0, 0, 1, 1])


def test_no_extra_is_imported_until_it_is_used_and_a_missing_one_is_named():
    code = """
import sys, medlvq
metrics = medlvq.proximity.metrics_for("molecules")
medlvq.KernelMaxEnt, medlvq.evaluate
extras = {"rdkit", "pyopal", "Bio", "dtaidistance", "rapidfuzz", "matplotlib"}
print(sorted(extras & set(sys.modules)))
sys.modules["rdkit"] = None
try:
    metrics["morgan"].pairwise(["C"], ["C"])
except ModuleNotFoundError as error:
    print(error)
"""
    loaded, message = run_python(code).splitlines()
    assert loaded == "[]"
    assert ".[molecules]" in message
