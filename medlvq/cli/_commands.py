"""The commands. Heavy imports wait inside them, so that --help is quick."""

import sys
import warnings
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import click

import medlvq
from medlvq._util.files import check_output, write_atomically
from medlvq._util.messages import visible
from medlvq.cli._models import (
    EVALUATED,
    MODELS,
    SEVERAL_METRICS,
    SIZED_MODELS,
    TABLES,
    TUNED_MODELS,
    Settings,
)
from medlvq.cli._options import INPUT, OUTPUT, reading_options, training_options

# The models on which each option of `fit` has an effect.
_USERS = {
    "objective": TUNED_MODELS,
    "positive": TUNED_MODELS,
    "groups": TUNED_MODELS,
    "prototypes": SIZED_MODELS,
    "also": SEVERAL_METRICS,
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(medlvq.__version__)
def commands() -> None:
    """Classify objects by how alike they are: from a file of them, or from a distance matrix."""


@commands.command()
@training_options
@click.option(
    "--model",
    "name",
    type=click.Choice(list(MODELS), case_sensitive=False),
    help="The kind of model. By default lvq for one matrix, and otherwise kernel.",
)
@click.option("-o", "--output", type=OUTPUT, required=True, help="The model file to write.")
def fit(name: str | None, output: Path, **options: Any) -> None:
    """Fit a model and save it.

    DATA holds the distances among the objects or, with --objects, the objects themselves. LABELS
    has a row for each object, and may be left out if DATA has a column of labels.
    """
    from medlvq.cli._describe import describe

    files, settings = _split(options)
    check_output(output, *files.paths)
    name = name or ("kernel" if files.also or files.objects else "lvq")
    study, settings = (files if name in SEVERAL_METRICS else replace(files, also=())).read(settings)
    study.warn_of_stray_labels()
    if name in TUNED_MODELS:
        settings = settings.with_positive(study.class_sizes)
    _warn_if_given(
        [option for option, users in _USERS.items() if name not in users], f"--model {name}"
    )
    model = study.fit(settings, name, verbose=sys.stderr.isatty())
    medlvq.save(model, output)
    click.echo(describe(model, with_prototypes=name != "kernel"))


@commands.command()
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@reading_options
@click.option("-o", "--output", type=OUTPUT, help="Write here, not to standard output.")
def predict(
    model: Path,
    data: Path,
    also: tuple[Path, ...],
    format: str | None,
    object_column: str | None,
    label_column: str | None,
    output: Path | None,
) -> None:
    """Classify new objects, as CSV: id,label,score,prototype,probability,typicality,nearest.

    DATA holds objects, if the model was fitted on those. Otherwise it is a matrix with a row for
    each new object. Its columns are found by id, so those of the prototypes are enough.
    """
    from medlvq.cli._predictions import as_csv
    from medlvq.cli._queries import predict_matrices, predict_objects

    check_output(output, model, data, *also)
    predictor = medlvq.load(model)._predictor
    if predictor.prototypes.objects is None:
        _warn_if_given(["object_column", "label_column"], "a matrix")
        tables: Any = [predict_matrices(predictor, [data, *also], format)]
    else:
        _warn_if_given(["also", "format"], "objects")
        tables = predict_objects(
            predictor, data, object_column, label_column, verbose=sys.stderr.isatty()
        )
    # Nothing is written until all is known, so that a late error leaves no half result.
    text = "".join(
        as_csv(table.reset_index(names="id"), header=not at) for at, table in enumerate(tables)
    )
    if output is None:
        # A program that reads the output gets the ids as they are, and a terminal gets them tamed.
        shown = "\n".join(map(visible, text.split("\n"))) if sys.stdout.isatty() else text
        click.echo(shown, nl=False, color=True)
    else:
        write_atomically(output, text)


@commands.command()
@training_options
@click.option(
    "--model",
    "names",
    type=click.Choice(EVALUATED, case_sensitive=False),
    multiple=True,
    help="Only this model. May be repeated.",
)
@click.option(
    "--repeats", metavar="N", type=click.IntRange(1), default=1, help="Different splits into folds."
)
@click.option(
    "--permutations",
    metavar="N",
    type=click.IntRange(0),
    default=0,
    help="Runs on permuted labels, for a p-value.",
)
@click.option("--report", type=OUTPUT, help="Also write an HTML file with figures.")
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the tables as CSV and the figures as SVG.",
)
def evaluate(names: tuple[str, ...], report: Path | None, out: Path | None, **options: Any) -> None:
    """Cross-validate the models side by side. DATA and LABELS are as for fit."""
    from medlvq.cli._comparison import compare
    from medlvq.cli._describe import describe_comparison

    files, settings = _split(options)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    for path in [report, *(out / f"{table}.csv" for table in TABLES if out)]:
        check_output(path, *files.paths)
    study, settings = files.read(settings)
    comparison = compare(study, settings, names, for_report=bool(report or out))
    try:
        click.echo(describe_comparison(comparison))
    finally:  # `| head` must not cost the report, nor a failed report the table
        if report or out:
            from medlvq.cli._page import Report

            Report(comparison).write(files.data.name, report, out)


@commands.command()
@click.argument("model", type=INPUT, required=False)
def info(model: Path | None) -> None:
    """Describe a model file, or without one this installation."""
    if model is None:
        medlvq.show_versions()
        sys.stdout.flush()  # while click can still catch a closed pipe
    else:
        from medlvq.cli._describe import describe

        click.echo(describe(medlvq.load(model)))


def _warn_if_given(options: list[str], unused_by: str) -> None:
    source_of = click.get_current_context().get_parameter_source
    for option in options:
        if source_of(option) is not click.core.ParameterSource.DEFAULT:
            warnings.warn(
                f"--{option.replace('_', '-')} has no effect on {unused_by}.", stacklevel=2
            )


def _split(options: dict[str, Any]) -> tuple[Any, Settings]:
    """The options that say what to read, and those that say what to fit."""
    from medlvq.cli._training_files import TrainingFiles

    of_files = {field.name: options.pop(field.name) for field in fields(TrainingFiles)}
    return TrainingFiles(**of_files), Settings(**options)
