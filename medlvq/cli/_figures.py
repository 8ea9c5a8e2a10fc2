"""The report's figures, as images that a page can hold."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from sklearn.calibration import CalibrationDisplay

from medlvq import plot
from medlvq._evaluation.folds import Result
from medlvq._util.messages import briefly
from medlvq._util.typing import Floats
from medlvq.cli._comparison import Comparison
from medlvq.cli._study import Study
from medlvq.plot._axes import shortened
from medlvq.proximity._molecules import rdkit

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
_WIDE, _HALF, _HALF_SQUARE = (10.0, 4.8), (5.0, 3.7), (5.0, 4.2)
_MOST_CLASSES_CONFUSED = 40  # a larger table could not be read


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: str

    @property
    def source(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"


def held_out_pictures(comparison: Comparison, best: str) -> Iterator[Picture]:
    study, positive, results = comparison.study, comparison.settings.positive, comparison.models
    if positive is None:
        subject = f"{best}, each class against the rest"
        curves = {
            label: (results[best], code) for code, label in enumerate(study.classes[: len(COLOURS)])
        }
        if len(curves) < len(study.classes):
            subject += f" (the first {len(curves)})"
    else:
        subject, code = f"each model, for {positive}", study.classes.tolist().index(positive)
        curves = {name: (result, code) for name, result in results.items()}
    for name, caption in (
        ("precision_recall", "Precision, recall and average precision"),
        ("roc", "ROC and its area"),
    ):
        draw = partial(_draw_curves, name, curves, study)
        yield _picture(name, f"{caption}: {subject}. A dot marks the cut.", draw, _HALF_SQUARE)
    if (probabilities := results[best].pooled("probabilities")) is not None:
        caption = f"Calibration of {best}. On the dotted line, a probability is what it says."
        yield _picture(
            "calibration",
            caption,
            partial(_draw_calibration, probabilities, comparison),
            _HALF_SQUARE,
        )
    if len(study.classes) <= _MOST_CLASSES_CONFUSED:
        side, given = (
            max(_HALF_SQUARE[1], 0.3 * len(study.classes)),
            study.classes[results[best].pooled("predicted")],
        )
        yield _picture(
            "confusion",
            f"The labels that {best} gave.",
            partial(plot.confusion, study.labels, given),
            (side + 0.6, side),
        )


def cost_pictures(comparison: Comparison, best: str, lvq: Any) -> Iterator[Picture]:
    caption = (
        "What more evaluations buy, on the same folds as the table. Bars are standard deviations."
    )
    yield _picture("quality", caption, partial(_draw_quality, comparison), _HALF)
    for name in dict.fromkeys([best, *comparison.models]):
        shares = pd.DataFrame([fold.importances for fold in comparison.models[name].folds])
        if shares.shape[1] > 1:
            caption = f"Each metric's share of {name}'s scores: the mean, and each fold as a dot."
            yield _picture("metrics", caption, partial(_draw_shares, shares), _HALF)
            break
    if lvq is not None:
        caption = (
            "lvq's search on all objects. Each swap of a prototype improves the smoothed "
            "objective, and each narrower width smooths it less."
        )
        yield _picture("training", caption, partial(plot.training_history, lvq), _HALF)


def map_picture(model: Any, X: Any, study: Study) -> Picture:
    caption = (
        "The objects on their first two principal coordinates. The model uses the values "
        "themselves, so classes that overlap here may still lie apart."
    )
    return _picture("map", caption, partial(plot.prototype_map, model, X, study.labels), _WIDE)


def fit_pictures(discriminant: Any, study: Study) -> Iterator[Picture]:
    """One for each medoid, unless there are more classes than a histogram can show."""
    if len(study.classes) > len(COLOURS):
        return
    draw = partial(plot.maxent_fits, discriminant, study.X, study.labels)
    for code, (label, row) in enumerate(
        zip(study.classes, discriminant.prototype_indices_, strict=True)
    ):
        caption = f"The medoid of {label} is {study.ids[row]}."
        yield _picture(f"fit_{code + 1}", caption, partial(draw, medoid=label), (5.0, 3.0))


def portrait(study: Study, row: int) -> Picture | str:
    """A molecule or a series as itself, and any other object by the start of its content."""
    if study.read_as is None:
        return ""
    item = study.X.iloc[row]
    if study.read_as["kind"] == "molecules":
        from rdkit.Chem.Draw import rdMolDraw2D

        canvas = rdMolDraw2D.MolDraw2DSVG(220, 120)
        # Only the structure is drawn, and none of the labels that an extended SMILES may carry.
        rdMolDraw2D.PrepareAndDrawMolecule(canvas, rdkit().MolFromSmiles(item.split()[0]))
        canvas.FinishDrawing()
        return Picture("", briefly(item), canvas.GetDrawingText())
    if study.read_as["kind"] == "series":
        return _picture(
            "", "The series", lambda ax: (ax.plot(item.to_numpy()), ax.axis("off")), (2.4, 0.7)
        )
    if study.read_as["kind"] == "abundances":
        return ", ".join(
            f"{str(taxon)[-30:]} {share:.0%}"
            for taxon, share in (item / item.sum()).nlargest(2).items()
        )
    return briefly(item, 60)


def _draw_curves(
    kind: str, curves: dict[Any, tuple[Result, int]], study: Study, *, ax: Axes
) -> None:
    truths = {
        name: (study.codes == code, own.pooled("scores")[:, code])
        for name, (own, code) in curves.items()
    }
    getattr(plot, kind)(truths, ax=ax)
    for line, (result, code) in zip(ax.lines[-len(curves) :], curves.values(), strict=True):
        is_true, is_called = study.codes == code, result.pooled("predicted") == code
        if is_called.any():
            recall = is_called[is_true].mean()
            point = (
                (is_called[~is_true].mean(), recall)
                if kind == "roc"
                else (recall, is_true[is_called].mean())
            )
            ax.plot(
                *point,
                "o",
                color=line.get_color(),
                markeredgecolor="black",
                markersize=8,
                clip_on=False,
            )
    ax.set_aspect("auto")


def _draw_calibration(probabilities: Floats, comparison: Comparison, *, ax: Axes) -> None:
    codes, subject = comparison.study.codes, "the likeliest class"
    called: Any = probabilities.argmax(axis=1)
    if probabilities.shape[1] == 2:
        called, subject = comparison.evaluation.design.positive, "the positive class"
    chances = probabilities[np.arange(len(codes)), called].clip(0, 1)
    n_bins = int(np.clip(len(codes) // 20, 3, 10))
    CalibrationDisplay.from_predictions(
        codes == called, chances, n_bins=n_bins, strategy="quantile", pos_label=True, ax=ax
    )
    ax.legend().remove()
    ax.set(xlabel=f"Probability of {subject}", ylabel="Share that is of it")


def _draw_quality(comparison: Comparison, *, ax: Axes) -> None:
    objective = comparison.settings.objective
    for name, result in comparison.models.items():
        results = [result, *(other for model, other in comparison.other_sizes if model == name)]
        points = [(r.mean_and_spread("kept")[0], *r.mean_and_spread(objective)) for r in results]
        curve = pd.DataFrame(sorted(points), columns=["n_prototypes", "objective", "spread"])
        plot.quality_curve(curve.to_dict("list"), label=name, ax=ax)
    ax.set(xlabel="Evaluations for a prediction", ylabel=f"Held-out {objective}")


def _draw_shares(shares: pd.DataFrame, *, ax: Axes) -> None:
    places = np.arange(shares.shape[1])
    ax.barh(places, shares.mean(), height=0.6, alpha=0.45)
    ax.plot(shares.to_numpy().T, places, ".", color="C0")
    ax.set_yticks(places, list(map(shortened, shares.columns)), parse_math=False)
    ax.set(xlabel="Importance", xlim=(0, 1), ylim=(len(places) - 0.4, -0.6))


def _picture(
    name: str, caption: str, draw: Callable[..., Any], inches: tuple[float, float]
) -> Picture:
    image = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(inches, layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(image, format="svg", metadata={"Date": None})
    return Picture(name, caption, image.getvalue())
