"""What each model is given in each fold, so that no pair of objects is measured twice."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags

from medlvq._base.classifier import ProximityClassifier
from medlvq._base.training import read_training
from medlvq._columns.inputs import layers_of, read_training_matrix
from medlvq._columns.metric import is_precomputed, named_metrics
from medlvq._columns.sources import MetricSource, working_bytes
from medlvq._data.ids import as_text, has_ids, row_ids
from medlvq._util.checks import require_memory
from medlvq._util.typing import Array, Codes, Indices
from medlvq.proximity._base import Proximity
from medlvq.proximity._cached import Cached, as_proximity
from medlvq.proximity._digest import digest, learned_by


class Data:
    def __init__(self, models: Mapping[Any, Any], X: Any) -> None:
        self.models, self.X = dict(models), list(X) if isinstance(X, Iterator) else X
        pairwise = [model for model in models.values() if get_tags(model).input_tags.pairwise]
        self.ids, self._layers, self._ours = row_ids(X), [], _own(pairwise)
        if pairwise:
            is_similarity = any(model.metric == "precomputed_similarity" for model in self._ours)
            for layer in layers_of(self.X):
                matrix, _, self.ids = read_training_matrix(
                    layer, "evaluate", is_similarity=is_similarity
                )
                self._layers.append(matrix)
            what, remedy = (
                f"Cross-validation on {len(matrix):,} objects",
                "Evaluate a sample of them; fit reads the matrix in place.",
            )
            require_memory(0.8 * matrix.nbytes * len(self._layers), what, remedy)
        self.size = (
            len(self._layers[0]) if pairwise else getattr(self.X, "shape", [0])[0] or len(self.X)
        )
        self.names = (
            as_text(self.ids)
            if self.ids is not None and has_ids(self.ids)
            else np.arange(self.size)
        )
        # By the identity of a metric: it, the objects as it reads them, and any matrix of them all.
        self._metrics: dict[Any, tuple[Proximity, Array, Array | None]] = {}
        # For each model, its metrics' identities by name.
        self._plans: dict[Any, dict[Any, Any]] = {}

    def measure(
        self, codes: Codes, trainings: list[Indices], n_jobs: int | None, verbose: int
    ) -> None:
        """Check all values once, so that a fault is named by its true place, and fill matrices."""
        if self._ours:
            reader = max(self._ours, key=lambda model: len(named_metrics(model.metric)))
            read_training(reader, self.X, codes, several_metrics=True)
        if self._layers:
            return
        specs = {
            name: named_metrics(model.metric)
            for name, model in self.models.items()
            if _own([model])
        }
        plans = {
            name: {key: _identity(spec) for key, spec in own.items()} for name, own in specs.items()
        }
        n_metrics = len({identity for plan in plans.values() for identity in plan.values()})
        fits = 8 * self.size**2 * n_metrics <= 2 * working_bytes()
        for name, own in specs.items():
            # A metric that learns from labels stays with the model, whose folds learn it again.
            if fits and not any(as_proximity(spec)._learns_labels for spec in own.values()):
                self._plans[name] = plans[name]
                for key, spec in own.items():
                    if plans[name][key] not in self._metrics:
                        self._metrics[plans[name][key]] = self._measured(
                            name, key, spec, codes, trainings, n_jobs, verbose
                        )
        self._share_caches()

    def _measured(
        self,
        name: Any,
        key: Any,
        spec: Any,
        codes: Codes,
        trainings: list[Indices],
        n_jobs: int | None,
        verbose: int,
    ) -> tuple[Proximity, Array, Array | None]:
        model = clone(self.models[name]).set_params(metric=spec if key is None else {key: spec})
        model.n_jobs, model.verbose = n_jobs, verbose
        (source,) = read_training(model, self.X, codes).sources
        assert isinstance(source, MetricSource)
        learned = (source.learned_from(rows, codes).proximity for rows in trainings)
        is_fixed = len({digest(learned_by(own)) for own in (source.proximity, *learned)}) == 1
        return (
            source.proximity,
            source.objects,
            source.columns(np.arange(self.size)) if is_fixed else None,
        )

    def _share_caches(self) -> None:
        """Models inside others, and data too large for matrices, remember costly values instead."""
        caches: dict[Any, Cached] = {}

        def cached(spec: Any) -> Any:
            is_worth_it = as_proximity(spec)._is_costly and as_proximity(spec)._store is None
            return caches.setdefault(_identity(spec), Cached(spec)) if is_worth_it else spec

        for name in self.models.keys() - self._plans.keys():
            self.models[name] = outer = clone(self.models[name])
            for model in _own([outer, *outer.get_params().values()]):
                if not is_precomputed(model.metric):
                    specs = {key: cached(spec) for key, spec in named_metrics(model.metric).items()}
                    model.metric = specs.get(None, specs)

    def _values(self, identity: Any, train: Indices, test: Indices) -> list[Array]:
        """Those of one metric, or of one matrix by its place, for training and for testing."""
        if self._layers:
            return [self._layers[identity][np.ix_(rows, train)] for rows in (train, test)]
        proximity, objects, matrix = self._metrics[identity]
        if matrix is not None:
            return [matrix[np.ix_(rows, train)] for rows in (train, test)]
        kept, columns = objects[train], np.arange(len(train))
        fitted = as_proximity(proximity).fit(kept)
        return [MetricSource(fitted, rows, kept).columns(columns) for rows in (kept, objects[test])]

    def split(self, train: Indices, test: Indices) -> Iterator[tuple[Any, ...]]:
        """Each model's name, an unfitted copy, and its `X` for training and for testing."""
        values = cache(partial(self._values, train=train, test=test))
        for name, original in self.models.items():
            model, identities = clone(original), list(range(len(self._layers)))
            if plan := self._plans.get(name):
                modes = {
                    key: "precomputed" + "_similarity" * self._metrics[own][0].is_similarity
                    for key, own in plan.items()
                }
                model.metric, identities = modes.get(None, modes), list(plan.values())
            elif not hasattr(type(model), "prototype_metrics_"):
                # Of several matrices, a model that takes one gets the first.
                identities = identities[:1]
            if not identities:
                yield name, model, *(_safe_indexing(self.X, rows) for rows in (train, test))
            else:
                parts = zip(*map(values, identities), strict=True)
                yield name, model, *(np.dstack(own) if own[1:] else own[0] for own in parts)


def _own(models: list[Any]) -> list[Any]:
    return [model for model in models if isinstance(model, ProximityClassifier)]


def _identity(spec: Any) -> Any:
    proximity: Any = as_proximity(spec)
    if proximity._is_users:
        return id(proximity.f), proximity.is_similarity
    return digest(proximity)
