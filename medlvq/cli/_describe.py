"""Models and evaluations in words and tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from medlvq._util.messages import visible
from medlvq.cli._evaluation import Evaluation
from medlvq.cli._predictions import positive_label, training_ids


def describe(model: Any, *, with_prototypes: bool = True) -> str:
    """What a model is, and the ids of its prototypes: the columns that ``predict`` needs."""
    predictor = model._predictor
    prototypes, first = predictor.prototypes, predictor.prototypes.metrics[0]
    is_matrix, is_several = first.proximity is None, len(prototypes.metrics) > 1
    n_kept = len(np.unique(prototypes.rows))
    given = "objects" if first.name else model.metric
    facts = {
        "model": type(model).__name__,
        "input": _kind_of_values(first.is_similarity) if is_matrix else given,
        "classes": ", ".join(map(str, model.classes_)),
        "positive": positive_label(predictor) if len(model.classes_) == 2 else None,
        "objective": getattr(model, "objective", None),
        "objects kept": f"{n_kept:,}" + (f" of {model.n_features_in_:,}" if is_matrix else ""),
    }
    if predictor.class_count is not None:
        facts["class sizes"] = _sizes(model.classes_, predictor.class_count)
    tables: list = [[(f"{name}:", fact) for name, fact in facts.items() if fact is not None]]
    if is_several:
        shares = zip(prototypes.by_metric, prototypes.importances, strict=True)
        rows = [(m.name, f"{share:.0%}", f"{len(own):,}") for (m, own, _), share in shares]
        tables.append([("metric", "importance", "evaluations"), *rows])
    if with_prototypes and hasattr(model, "prototype_labels_"):
        columns = {
            "prototype": training_ids(predictor, prototypes.rows),
            "label": prototypes.labels,
        }
        if is_several:
            columns["metric"] = prototypes.metric_names
        tables.append([list(columns), *zip(*columns.values(), strict=True)])
    return "\n\n".join(map(_aligned, tables))


def describe_evaluation(evaluation: Evaluation) -> str:
    return (
        f"{_aligned(measures_table(evaluation))}\n\n{data_line(evaluation)}\n{method(evaluation)}\n"
        f"Class sizes: {_sizes(evaluation.study.classes, np.bincount(evaluation.study.codes))}."
    )


def measures_table(evaluation: Evaluation) -> list[list[str]]:
    """The headings, and then a row for each model."""
    rows = [["model", *evaluation.measures, "objects kept"]]
    results = evaluation.models | {"majority class": evaluation.majority}
    # Programs read these rows by their places, so the newer models come last.
    for name, result in sorted(results.items(), key=lambda row: row[0] == "kernel"):
        cells = [_with_spread(*result.mean_and_spread(measure)) for measure in evaluation.measures]
        rows.append([name, *cells, f"{result.mean_and_spread('kept')[0]:,.0f}"])
    return rows


def data_line(evaluation: Evaluation) -> str:
    study, settings = evaluation.study, evaluation.settings
    line = (
        f"{_kind_of_values(settings.similarity).capitalize()} among {len(study.codes):,} objects "
        f"of {len(study.classes):,} classes"
    )
    return (
        f"{line}."
        if settings.positive is None
        else f"{line}; {visible(settings.positive)} is positive."
    )


def method(evaluation: Evaluation) -> str:
    line = f"Mean ± standard deviation over {len(evaluation.majority.folds)} stratified folds"
    if (groups := evaluation.study.groups) is not None:
        line += f", with each of the {len(pd.unique(groups)):,} groups in one fold"
    return f"{line}."


def _sizes(classes: Any, counts: Any) -> str:
    """A mistyped label, or a word for a missing one, shows here as a class of its own."""
    return ", ".join(
        f"{visible(label)} ({n:,.10g})" for label, n in zip(classes, counts, strict=True)
    )


def _kind_of_values(is_similarity: bool) -> str:
    return "similarities" if is_similarity else "dissimilarities"


def _with_spread(mean: float, spread: float) -> str:
    if np.isnan(mean):
        return "n/a"
    return f"{mean:z.3f}" if np.isnan(spread) else f"{mean:z.3f} ± {spread:.3f}"


def _aligned(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
