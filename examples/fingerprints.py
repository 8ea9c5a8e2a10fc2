"""Fingerprints under Tanimoto: train without a matrix, save the model, and serve it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import f1_score, roc_auc_score

import medlvq

# 20,000 made-up molecules: each has most bits of one scaffold, and side chains at random.
# Those of three scaffolds in sixty are usually active.
rng = np.random.default_rng(0)
scaffolds = rng.random((60, 1024)) < 0.03
scaffold_of = rng.integers(60, size=20_000)
noise = rng.random((20_000, 1024), dtype=np.float32)
fingerprints = np.where(scaffolds[scaffold_of], noise < 0.6, noise < 0.02)
active = rng.random(20_000) < np.where(scaffold_of < 3, 0.85, 0.005)
train, test = np.s_[:15_000], np.s_[15_000:]

# Jaccard's distance is 1 - Tanimoto. Only a sample of columns is ever computed.
model = medlvq.MedianMaxEnt(10, metric="jaccard", objective="f1", random_state=0)
model.fit(fingerprints[train], active[train])
print(f"Held-out F1    {f1_score(active[test], model.predict(fingerprints[test])):.2f}")
print(
    f"Held-out AUROC {roc_auc_score(active[test], model.decision_function(fingerprints[test])):.2f}"
)
print("Scaffolds of the prototypes:", scaffold_of[model.prototype_indices_])

with TemporaryDirectory() as folder:
    medlvq.save(model, Path(folder, "model.json"))
    served = medlvq.load(Path(folder, "model.json"))

# A server needs ten distances for a molecule, from any code that can compute them.
distances = cdist(fingerprints[test][:5], served.prototypes_, "jaccard")
print(
    "P(active) of five new molecules:",
    served.predict_proba_from_prototypes(distances)[:, 1].round(3),
)
