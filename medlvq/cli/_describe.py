"""Models and evaluations in words and tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from medlvq._evaluation.folds import Result
from medlvq._util.messages import briefly, visible
from medlvq.cli._comparison import MAJORITY, Comparison
from medlvq.cli._predictions import positive_label


def describe(model: Any, *, with_prototypes: bool = True) -> str:
    """What a model is, and the ids of its prototypes: the columns that ``predict`` needs."""
    predictor = model._predictor
    prototypes, first = predictor.prototypes, predictor.prototypes.metrics[0]
    is_matrix, is_several = first.proximity is None, len(prototypes.metrics) > 1
    n_kept = len(np.unique(prototypes.rows))
    given = getattr(first.proximity, "kind", None) or ("objects" if first.name else model.metric)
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
    if first.name is not None:
        shares = zip(prototypes.by_metric, prototypes.importances, strict=True)
        rows = [(m.name, f"{share:.0%}", f"{len(own):,}") for (m, own, _), share in shares]
        tables.append([("metric", "importance", "evaluations"), *rows])
    if with_prototypes and hasattr(model, "prototype_labels_"):
        columns = {
            "prototype": predictor.training_ids(prototypes.rows),
            "label": prototypes.labels,
        }
        if is_several:
            columns["metric"] = prototypes.metric_names
        if prototypes.objects is not None:
            columns["content"] = np.array(list(map(briefly, prototypes.objects)))
        tables.append([list(columns), *zip(*columns.values(), strict=True)])
    return "\n\n".join(map(_aligned, tables))


def describe_comparison(comparison: Comparison) -> str:
    sizes = _sizes(comparison.study.classes, np.bincount(comparison.study.codes))
    lines = (
        data_line(comparison),
        method(comparison),
        f"Class sizes: {sizes}.",
        "",
        *verdict(comparison),
    )
    return "\n".join([_aligned(measures_table(comparison)), "", *lines])


def measures_table(comparison: Comparison) -> list[list[str]]:
    """The headings, and then a row for each model."""
    evaluation, is_tested = comparison.evaluation, bool(comparison.settings.permutations)
    measures, figures, gaps = list(evaluation.design.measures), *_by_model(comparison)
    rows = [
        ["model", *measures, "objects kept", f"95% interval of {measures[0]}", "against the best"]
        + ["p"] * is_tested
    ]
    # Programs read these rows by their places, so the newer models come last.
    for name in sorted(evaluation.results, key=lambda name: name in ("kernel", "knn-tuned")):
        result, own, gap = evaluation.results[name], figures[name], gaps[name]
        cells = [_with_spread(*result.mean_and_spread(measure)) for measure in measures]
        against = "best" if name == evaluation.best else f"{gap.mean:+z.3f} ({_span(gap)})"
        rows.append(
            [name, *cells, f"{_cost(result):,.0f}", _span(own), against]
            + [f"{own.p_value:.3f}"] * is_tested
        )
    return rows


def verdict(comparison: Comparison) -> list[str]:
    """The answer in plain words: which model, how good, how sure, and at what cost."""
    evaluation, (figures, gaps) = comparison.evaluation, _by_model(comparison)
    best, results = evaluation.best, evaluation.results
    if best == MAJORITY:
        return [
            f"By {evaluation.objective}, no model does better than always naming the largest class."
        ]
    own, cost = figures[best], _cost(results[best])
    lines = [
        f"The best model is {best}, with a held-out {evaluation.objective} of {own.mean:z.3f} (95% "
        f"interval {_span(own)}). It compares a new object with {cost:,.0f} known ones."
    ]
    equals = [name for name in results if name != best and gaps[name].low <= 0 <= gaps[name].high]
    if MAJORITY in equals:
        lines.append("It is not clearly better than always naming the largest class.")
    elif (
        equals
        and _cost(results[cheapest := min(equals, key=lambda name: _cost(results[name]))]) < cost
    ):
        lines.append(
            f"These data cannot tell it from {cheapest}, which needs only "
            f"{_cost(results[cheapest]):,.0f} comparisons."
        )
    if count := comparison.settings.permutations:
        finding = "beats" if own.p_value <= 0.05 else "is not shown to beat"
        lines.append(f"It {finding} chance: p = {own.p_value:.3f}, from {count:,} permutations.")
    return lines


def data_line(comparison: Comparison) -> str:
    study, settings = comparison.study, comparison.settings
    subject = f"{_kind_of_values(settings.similarity).capitalize()} among"
    if study.read_as:
        subject = f"{study.read_as['kind'].capitalize()} under {', '.join(settings.metrics or ())}:"
    line = f"{subject} {len(study.codes):,} objects of {len(study.classes):,} classes"
    return (
        f"{line}."
        if settings.positive is None
        else f"{line}; {visible(settings.positive)} is positive."
    )


def method(comparison: Comparison) -> str:
    first, *others = comparison.evaluation.results[MAJORITY].repeats
    line = f"Mean ± standard deviation over {len(first)} stratified folds"
    line += f" in each of {len(others) + 1} repeats" if others else ""
    if (groups := comparison.study.groups) is not None:
        line += f", with each of the {len(pd.unique(groups)):,} groups in one fold"
    return f"{line}."


def _by_model(comparison: Comparison) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each model's row of the summary for the objective, and its row of the differences."""
    evaluation = comparison.evaluation
    rows = (row for row in evaluation.summary.itertuples() if row.measure == evaluation.objective)
    return {row.model: row for row in rows}, {
        row.model: row for row in evaluation.differences.itertuples()
    }


def _cost(result: Result) -> float:
    return float(np.nan_to_num(result.mean_and_spread("kept")[0]))


def _span(row: Any) -> str:
    return f"{row.low:z.3f} to {row.high:z.3f}"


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
