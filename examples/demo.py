"""The main job on real data: tell handwritten eights from the other digits, by distance alone."""

import time

import pandas as pd
from sklearn import metrics
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from medlvq import MedianLVQ, MedianMaxEnt
from medlvq.cli.report import write_report

digits = load_digits()
is_eight = digits.target == 8
D = metrics.pairwise_distances(digits.data)
train, test = train_test_split(range(len(D)), test_size=0.4, stratify=is_eight, random_state=0)
D_train, D_test, y_train, y_test = (
    D[train][:, train],
    D[test][:, train],
    is_eight[train],
    is_eight[test],
)
print(f"{len(train)} training images, {y_train.sum()} of them eights. On {len(test)} others:\n")

models = [
    MedianLVQ(objective=name, random_state=0)
    for name in ("accuracy", "g_mean", "auroc", "mcc", "f1")
]
print(f"{'Model':14}{'Objective':11}Accuracy  Recall      F1     MCC   AUROC  Kept  Fit, ms")
for model in [*models, MedianMaxEnt(objective="f1", random_state=0)]:
    started = time.perf_counter()
    model.fit(D_train, y_train)
    milliseconds = 1000 * (time.perf_counter() - started)
    scores = model.decision_function(D_test)
    at_the_cut = (
        metrics.accuracy_score,
        metrics.recall_score,
        metrics.f1_score,
        metrics.matthews_corrcoef,
    )
    measures = [
        *(measure(y_test, scores > 0) for measure in at_the_cut),
        metrics.roc_auc_score(y_test, scores),
    ]
    cells = "".join(f"{measure:8.3f}" for measure in measures)
    kept = len(model.prototype_indices_)
    print(f"{type(model).__name__:14}{model.objective:11}{cells}{kept:6}{milliseconds:9.0f}")

print("\nThe prototypes that MedianLVQ kept for F1:\n")
rows = [train[index] for index in models[-1].prototype_indices_]
print("".join(f"{f'{digits.target[row]} #{row}':10}" for row in rows))
for line in range(8):
    print(
        "  ".join(
            "".join(" .:*#"[int(ink) // 4] for ink in digits.images[row, line]) for row in rows
        )
    )

ids = [f"digit{digit}-{row}" for row, digit in enumerate(digits.target)]
labels = pd.Series(["eight" if eight else "other" for eight in is_eight], ids)
write_report(
    pd.DataFrame(D, ids, ids),
    labels,
    "demo-report.html",
    title="Eights against the other digits",
    positive="eight",
    objective="f1",
)
print("\nWrote demo-report.html: all the models, cross-validated, with figures.")
