"""The report: one HTML page that holds all it shows, or its tables and figures as files."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import StrictUndefined, Template

import medlvq
from medlvq._util.files import write_atomically
from medlvq._util.messages import visible
from medlvq.cli import _figures as figures
from medlvq.cli._comparison import MAJORITY, Comparison
from medlvq.cli._describe import data_line, measures_table, method, verdict
from medlvq.cli._models import MODELS, TABLES
from medlvq.cli._predictions import as_csv, predictions

_MOST_IDS_LISTED = 500  # for each prototype
_MOST_PROTOTYPES, _MOST_MISTAKES = 60, 15


@dataclass(frozen=True)
class Prototype:
    id: Any
    label: Any
    portrait: figures.Picture | str
    share: float  # of the folds, in which it was chosen too
    wins: list[tuple[Any, Any, bool]]  # each object's id, its label, and whether it is mistaken


class Report:
    """Held-out results are of the best model. The prototypes are of the first that has any."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, study, names = comparison, comparison.study, list(comparison.models)
        self._best = (
            names[0] if comparison.evaluation.best == MAJORITY else comparison.evaluation.best
        )
        self._lead = lead = min(names, key=lambda name: name.startswith("knn"))
        fitted = {
            name: study.fit(comparison.settings, name)
            for name in names
            if name in (lead, "lvq", "discriminant") and not name.startswith("knn")
        }
        self._model, discriminant = fitted.get(lead), fitted.get("discriminant")
        self._pictures = {
            "held_out": list(figures.held_out_pictures(comparison, self._best)),
            "cost": list(figures.cost_pictures(comparison, self._best, fitted.get("lvq"))),
            "maps": [figures.map_picture(self._model, study.values_for(lead), study)]
            if self._model
            else [],
            "fits": list(figures.fit_pictures(discriminant, study)) if discriminant else [],
        }

    def write(self, title: str, page: Path | None, folder: Path | None) -> None:
        if folder:
            for name in TABLES:
                write_atomically(
                    folder / f"{name}.csv", as_csv(getattr(self._comparison.evaluation, name))
                )
            for picture in (picture for group in self._pictures.values() for picture in group):
                write_atomically(folder / f"{picture.name}.svg", picture.svg)
        if page:
            write_atomically(page, self._render(title))

    def _render(self, title: str) -> str:
        comparison, study = self._comparison, self._comparison.study
        source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
        template = Template(
            source, autoescape=True, undefined=StrictUndefined, trim_blocks=True, finalize=_tamed
        )
        return template.render(
            title=title,
            version=medlvq.__version__,
            settings=comparison.settings,
            verdict=verdict(comparison),
            data_line=data_line(comparison),
            class_sizes=study.class_sizes,
            colour_of=dict(zip(study.classes, figures.COLOURS * len(study.classes), strict=False)),
            table=measures_table(comparison),
            method=method(comparison),
            estimators=MODELS,
            left_out=comparison.left_out,
            best=self._best,
            lead=self._lead,
            n_prototypes=len(self._model.prototype_indices_) if self._model else 0,
            prototypes=self._prototypes() if self._model else [],
            mistakes=self._mistakes(),
            most_listed=_MOST_IDS_LISTED,
            **self._pictures,
        )

    def _prototypes(self) -> list[Prototype]:
        """Those that win most, by class. Mistakes are listed first, as a long list is cut short."""
        study, chosen = self._comparison.study, self._comparison.evaluation.prototypes
        predictor = self._model._predictor  # type: ignore[union-attr]
        outcome = predictions(predictor, predictor.value_blocks(study.values_for(self._lead)))
        is_mistaken = (outcome["label"] != study.labels).to_numpy()
        shares = chosen[chosen["model"] == self._lead].groupby("id")["share"].max()
        names = dict(
            zip(
                predictor.prototypes.rows,
                predictor.training_ids(predictor.prototypes.rows),
                strict=True,
            )
        )
        wins: dict[Any, list] = {name: [] for name in names.values()}
        for row in np.argsort(~is_mistaken, kind="stable"):
            wins[outcome["prototype"].iat[row]].append(
                (study.ids[row], study.labels[row], is_mistaken[row])
            )
        rows = sorted(names, key=lambda row: -len(wins[names[row]]))[:_MOST_PROTOTYPES]
        return [
            Prototype(
                study.ids[row],
                study.labels[row],
                figures.portrait(study, row),
                shares.get(study.ids[row], 0),
                wins[names[row]],
            )
            for row in sorted(rows, key=study.codes.__getitem__)
        ]

    def _mistakes(self) -> list[tuple[Any, figures.Picture | str]]:
        table = self._comparison.evaluation.predictions
        table = table[table["model"] == self._best].reset_index(drop=True)
        wrong = table.assign(margin=table["score"].abs())[table["label"] != table["prediction"]]
        surest = wrong.sort_values(["probability", "margin"], ascending=False).head(_MOST_MISTAKES)
        return [
            (row, figures.portrait(self._comparison.study, row.Index))
            for row in surest.itertuples()
        ]


def _tamed(value: Any) -> Any:
    """Markup that the template made stays as it is."""
    return value if hasattr(value, "__html__") else visible(value)
