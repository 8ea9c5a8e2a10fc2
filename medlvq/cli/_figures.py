"""The report's figures, as images that a page can hold."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from medlvq import plot
from medlvq.cli._evaluation import Evaluation
from medlvq.cli._predictions import training_ids
from medlvq.cli._study import Study

# Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#6a51a3", "#8c6d31", "#666666"),
)
_STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a939c",
    "xtick.color": "#56606a",
    "ytick.color": "#56606a",
    "legend.fontsize": 9,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "medlvq",  # the same data give the same file
}
_WIDE, _HALF, _THIRD = (10.0, 4.8), (5.0, 3.7), (3.6, 3.6)


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str  # a data: address


def map_picture(model: Any, X: Any, study: Study) -> Picture:
    return _picture(
        "The objects on their first two principal coordinates. The model uses the values "
        "themselves, so classes that overlap here may still lie apart.",
        partial(plot.prototype_map, model, X, study.labels),
        _WIDE,
    )


def training_pictures(evaluation: Evaluation, lvq: Any) -> Iterator[Picture]:
    yield _picture(
        "What more prototypes buy, on the same folds as the table. Bars are standard deviations.",
        partial(_draw_quality, evaluation),
        _HALF,
    )
    if lvq is not None:
        yield _picture(
            "lvq's search on all objects. Each swap of a prototype improves the smoothed "
            "objective, and each narrower width smooths it less.",
            partial(plot.training_history, lvq),
            _HALF,
        )


def held_out_pictures(evaluation: Evaluation, lead: str) -> Iterator[Picture]:
    study, positive, results = evaluation.study, evaluation.settings.positive, evaluation.models
    if positive is None:
        subject = f"{lead}, each class against the rest"
        curves = {
            label: (study.codes == code, results[lead].scores[:, code])
            for code, label in enumerate(study.classes[: len(COLOURS)])
        }
        if len(curves) < len(study.classes):
            subject += f" (the first {len(curves)})"
    else:
        subject, code = f"each model, for {positive}", study.classes.tolist().index(positive)
        curves = {name: (study.codes == code, results[name].scores[:, code]) for name in results}
    yield _picture(f"ROC and its area: {subject}.", partial(plot.roc, curves), _THIRD)
    yield _picture(
        f"Precision, recall and average precision: {subject}.",
        partial(plot.precision_recall, curves),
        _THIRD,
    )
    side = max(_THIRD[0], 0.3 * len(study.classes))
    yield _picture(
        f"The labels that {lead} gave.",
        partial(plot.confusion, study.labels, study.classes[results[lead].predicted]),
        (side, side),
    )


def fit_pictures(discriminant: Any, study: Study) -> Iterator[Picture]:
    """One for each medoid, unless there are more classes than a histogram can show."""
    if len(study.classes) > len(COLOURS):
        return
    draw = partial(plot.maxent_fits, discriminant, study.matrix, study.labels)
    for label, row in zip(study.classes, discriminant.prototype_indices_, strict=True):
        caption = f"The medoid of {label} is {training_ids(discriminant._predictor, row)}."
        yield _picture(caption, partial(draw, medoid=label), (5.0, 3.0))


def _draw_quality(evaluation: Evaluation, *, ax: Axes) -> None:
    objective = evaluation.settings.objective
    for name, result in evaluation.models.items():
        results = [result, *(other for model, other in evaluation.other_sizes if model == name)]
        points = [(r.mean_and_spread("kept")[0], *r.mean_and_spread(objective)) for r in results]
        curve = pd.DataFrame(sorted(points), columns=["n_prototypes", "objective", "spread"])
        plot.quality_curve(curve.to_dict("list"), label=name, ax=ax)
    ax.set(xlabel="Objects kept", ylabel=f"Held-out {objective}")


def _picture(caption: str, draw: Callable[..., Any], inches: tuple[float, float]) -> Picture:
    image = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(inches, layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(image, format="svg", metadata={"Date": None})
    return Picture(caption, f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}")
