"""The report: one HTML page that holds all it shows."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pandas as pd
from jinja2 import StrictUndefined, Template

import medlvq
from medlvq._predictor.predictor import Predictor
from medlvq.cli import _figures as figures
from medlvq.cli._describe import data_line, measures_table, method
from medlvq.cli._evaluation import Evaluation
from medlvq.cli._models import MODELS
from medlvq.cli._predictions import predictions, training_ids
from medlvq.cli._study import Study

_MOST_IDS_LISTED = 500  # for each prototype


@dataclass(frozen=True)
class Prototype:
    id: Any
    label: Any
    wins: list[tuple[Any, Any, bool]]  # each object's id, its label, and whether it is mistaken


def render_page(evaluation: Evaluation, title: str) -> str:
    """The figures are of the first model that has prototypes, fitted again on all objects."""
    study, names = evaluation.study, list(evaluation.models)
    lead = min(names, key=lambda name: name == "knn")
    fitted = {
        name: study.fit(evaluation.settings, name)
        for name in names
        if name in (lead, "lvq", "discriminant") and name != "knn"
    }
    model, discriminant = fitted.get(lead), fitted.get("discriminant")
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = Template(source, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return template.render(
        title=title,
        version=medlvq.__version__,
        settings=evaluation.settings,
        data_line=data_line(evaluation),
        class_sizes=study.class_sizes,
        colour_of=dict(zip(study.classes, figures.COLOURS * len(study.classes), strict=False)),
        table=measures_table(evaluation),
        method=method(evaluation),
        estimators=MODELS,
        left_out=evaluation.left_out,
        lead=lead,
        map=figures.map_picture(model, study.values_for(lead), study) if model else None,
        training=list(figures.training_pictures(evaluation, fitted.get("lvq"))),
        held_out=list(figures.held_out_pictures(evaluation, lead)),
        fits=list(figures.fit_pictures(discriminant, study)) if discriminant else [],
        prototypes=_prototypes(model._predictor, study) if model else [],
        most_listed=_MOST_IDS_LISTED,
    )


def _prototypes(predictor: Predictor, study: Study) -> list[Prototype]:
    """By class and number of wins. Mistakes are listed first, as a long list is cut short."""
    ids = training_ids(predictor, predictor.prototypes.rows)
    labelled = zip(ids, predictor.prototypes.labels, strict=True)
    prototypes = {name: Prototype(name, label, []) for name, label in labelled}
    first = pd.DataFrame(study.matrix, copy=False)
    others = [pd.DataFrame(values, first.index, first.columns, copy=False) for values in study.also]
    outcome = predictions(predictor, [first, *others][: len(predictor.prototypes.metrics)])
    outcome = outcome.assign(truth=study.labels, is_mistaken=outcome["label"] != study.labels)
    for row in outcome.sort_values("is_mistaken", ascending=False, kind="stable").itertuples():
        prototypes[row.prototype].wins.append((row.id, row.truth, row.is_mistaken))
    return sorted(prototypes.values(), key=lambda p: (p.label, -len(p.wins)))
