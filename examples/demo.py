"""The main job on real data: tell handwritten eights from the other digits, from a raw table."""

import time
from contextlib import suppress

from sklearn import metrics
from sklearn.datasets import load_digits

from medlvq import KernelMaxEnt, MedianLVQ, MedianMaxEnt
from medlvq.cli import main
from medlvq.io import read_labels, read_objects
from medlvq.proximity import metrics_for

digits = load_digits(as_frame=True)
table = digits.data.assign(label=["eight" if digit == 8 else "other" for digit in digits.target])
table.index = [f"digit{digit}-{row}" for row, digit in enumerate(digits.target)]
table[::2].to_csv("demo-digits.csv", index_label="id")

X, y = (
    read_objects("demo-digits.csv", "vectors", label_column="label"),
    read_labels("demo-digits.csv", "label"),
)
new, is_eight = table[1::2].drop(columns="label"), table["label"][1::2] == "eight"
print(f"{len(X)} training images, {sum(y == 'eight')} of them eights. On {len(new)} others:\n")

several = metrics_for("vectors")
options = {"objective": "f1", "pos_label": "eight", "random_state": 0}
models = [
    MedianLVQ(metric="euclidean", **options),
    MedianMaxEnt(metric=several, **options),
    KernelMaxEnt(metric=several, **options),
]
print(f"{'Model':14}     F1    MCC  Evaluations  Fit, ms")
for model in models:
    started = time.perf_counter()
    model.fit(X, y)
    milliseconds, called = 1000 * (time.perf_counter() - started), model.predict(new) == "eight"
    f1, mcc = metrics.f1_score(is_eight, called), metrics.matthews_corrcoef(is_eight, called)
    cost = len(model.prototype_indices_)
    print(f"{type(model).__name__:14}{f1:7.3f}{mcc:7.3f}{cost:13}{milliseconds:9.0f}")

print("\nThe prototypes that MedianLVQ kept:\n")
images = models[0].prototypes_.reshape(-1, 8, 8)
for line in range(8):
    print("  ".join("".join(" .:*#"[int(ink) // 4] for ink in image[line]) for image in images))

command = "evaluate demo-digits.csv --objects vectors --objective f1 --positive eight"
command += " --model lvq --model kernel --model knn-tuned --report demo-report.html"
print(f"\n$ medlvq {command}\n")
with suppress(SystemExit):
    main(command.split())
