"""From the command's options to estimators."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import medlvq
from medlvq._util.messages import Note

MODELS = {
    "lvq": "MedianLVQ",
    "maxent": "MedianMaxEnt",
    "discriminant": "SimilarityDiscriminant",
    "medoid": "NearestMedoid",
    "knn": "KNeighbors",
    "psvm": "PSVM",
    "kernel": "KernelMaxEnt",
}
EVALUATED = (*MODELS, "knn-tuned")
TABLES = ("summary", "differences", "predictions", "prototypes")  # of an evaluation
KINDS = ("molecules", "sequences", "series", "abundances", "text", "vectors")
TUNED_MODELS = ("lvq", "maxent", "kernel")  # those with an objective
SIZED_MODELS = ("lvq", "maxent")  # those with a count of prototypes
SEVERAL_METRICS = ("maxent", "kernel")  # the others get the first


@dataclass(frozen=True)
class Settings:
    objective: str = "mcc"
    positive: Any = None
    prototypes: int | str = 5
    similarity: bool = False
    seed: int = 0
    repeats: int = 1
    permutations: int = 0
    metrics: Mapping[str, Any] | None = None  # by name, unless there is just one matrix

    def __post_init__(self) -> None:
        from medlvq.objectives._measures import NAMED

        if self.objective not in NAMED:
            raise ValueError(
                f"There is no --objective {self.objective!r}; "
                f"choose from {', '.join(sorted(NAMED))}."
            )

    @property
    def precomputed(self) -> str:
        return "precomputed_similarity" if self.similarity else "precomputed"

    def with_matrices(self, paths: Sequence[Path]) -> Self:
        """Several matrices go by the names of their files, or by their paths if those repeat."""
        names = [path.stem for path in paths]
        if len(set(names)) < len(names):
            names = list(map(str, paths))
        if len(set(names)) < len(names):
            raise ValueError("The same matrix is given twice; --also takes another metric's.")
        return replace(self, metrics=dict.fromkeys(names, self.precomputed)) if names[1:] else self

    def with_kind(self, kind: str, names: Sequence[str], cache: Path | None) -> Self:
        from medlvq.proximity import Cached, metrics_for

        metrics: dict[str, Any] = metrics_for(kind)
        if unknown := [name for name in names if name not in metrics]:
            raise ValueError(
                f"There is no --metric {unknown[0]!r} for {kind}; choose from {', '.join(metrics)}."
            )
        chosen = {name: metrics[name] for name in names or metrics}
        return replace(
            self,
            metrics={name: Cached(own, cache) if cache else own for name, own in chosen.items()},
        )

    def with_positive(self, class_sizes: Mapping[Any, int]) -> Self:
        """These settings with a positive class if there are two classes, and without if more."""
        from medlvq._util.messages import quoted, some_of

        if self.positive is not None and self.positive not in class_sizes:
            raise ValueError(
                f"--positive is {quoted(self.positive)}, but the labels are "
                f"{some_of(class_sizes, at_most=100)}."
            )
        if len(class_sizes) > 2:
            if self.positive is not None:
                warnings.warn("--positive has no effect with more than two classes.", stacklevel=2)
            return replace(self, positive=None)
        if self.positive is not None:
            return self
        (first, n_first), (last, n_last) = class_sizes.items()
        rarer = first if n_first < n_last else last
        why = "last of two equally large" if n_first == n_last else "rarer"
        warnings.warn(
            f"The positive class is {quoted(rarer)}, the {why}; choose with --positive.",
            Note,
            stacklevel=2,
        )
        return replace(self, positive=rarer)

    def build(self, name: str, n_classes: int, *, verbose: bool = False) -> Any:
        metric: Any = self.precomputed
        if self.metrics:
            metric = self.metrics if name in SEVERAL_METRICS else next(iter(self.metrics.values()))
        if name == "knn-tuned":
            from medlvq.baselines._tuned_neighbors import TunedKNeighbors

            return TunedKNeighbors(objective=self.objective, metric=metric, pos_label=self.positive)
        estimator = getattr(medlvq, MODELS[name])
        if name not in TUNED_MODELS:
            model = estimator(metric=metric)
            # The baselines have no such argument, but they measure too.
            model.verbose = int(verbose)
            return model
        is_total = name == "maxent" and self.prototypes != "auto"
        size = self.prototypes * n_classes if is_total else self.prototypes
        return estimator(
            *[size] * (name in SIZED_MODELS),
            metric=metric,
            objective=self.objective,
            pos_label=self.positive,
            random_state=self.seed,
            verbose=int(verbose),
        )
