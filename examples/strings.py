"""DNA strings under edit distance: find a rare family, and read the strings that the model keeps.

Needs the 'strings' extra.
"""

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from medlvq import MedianLVQ, MedianMaxEnt

rng = np.random.default_rng(0)
BASES = list("ACGT")


def mutated(ancestor: str, rate: float = 0.35) -> str:
    """A descendant, with substitutions, insertions and deletions."""
    return "".join(
        "".join(rng.choice(BASES, rng.integers(3))) if rng.random() < rate else base
        for base in ancestor
    )


# Twelve related families, of which two carry the trait.
root = "".join(rng.choice(BASES, 40))
ancestors = [mutated(root) for _ in range(12)]
families = rng.integers(12, size=1500)
sequences = [mutated(ancestors[family]) for family in families]
labels = np.where(families < 2, "resistant", "susceptible")
train, test, y_train, y_test = train_test_split(sequences, labels, stratify=labels, random_state=0)

options = {"metric": "levenshtein", "objective": "f1", "pos_label": "resistant", "random_state": 0}
for model in (
    MedianMaxEnt(12, **options),
    MedianLVQ({"resistant": 2, "susceptible": 10}, **options),
):
    model.fit(train, y_train)
    score = f1_score(y_test, model.predict(test), pos_label="resistant")
    print(f"{type(model).__name__}: held-out F1 {score:.2f} from {len(model.prototypes_)} strings")

why = model.explain(test[:1])
print(f"\n{test[0]} is {why['prediction'][0]}, for it lies")
for row, label, edits in zip(why["prototype"], why["prototype_label"], why["value"], strict=True):
    print(f"  {edits:.0f} edits from {train[row]} ({label})")
