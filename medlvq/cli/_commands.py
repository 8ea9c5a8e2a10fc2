"""The commands and their options. Heavy imports wait inside them, so that --help is quick."""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import medlvq
from medlvq._util.files import check_output, write_atomically
from medlvq._util.messages import visible
from medlvq.cli._models import MODELS, SEVERAL_METRICS, SIZED_MODELS, TUNED_MODELS, Settings

_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
_MODEL = click.Choice(list(MODELS), case_sensitive=False)

_format_option = click.option(
    "--format",
    metavar="NAME",
    help="The matrix's layout, if it could be two things: table, no-row-ids, no-header, numbers, "
    "pairs, phylip or npy.",
)
_also_option = click.option(
    "--also",
    metavar="MATRIX",
    type=_INPUT,
    multiple=True,
    help="The same objects under a further metric. May be repeated, always in the same order.",
)


def _count_or_auto(text: str) -> int | str:
    if text == "auto":
        return text
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is neither a whole number of 1 or more nor 'auto'.")
    return int(text)


def _training_options(command: Callable[..., None]) -> Callable[..., None]:
    """What fit and evaluate share."""
    decorators = [
        click.argument("matrix", type=_INPUT),
        click.argument("labels", type=_INPUT),
        _also_option,
        click.option(
            "--objective",
            metavar="NAME",
            default=Settings.objective,
            help="The measure to train for, such as mcc, f1, auroc or balanced_accuracy.",
        ),
        click.option(
            "--positive",
            metavar="LABEL",
            help="The positive one of two classes. By default, the rarer.",
        ),
        click.option(
            "--prototypes",
            metavar="N|auto",
            type=_count_or_auto,
            default=str(Settings.prototypes),
            help="Prototypes for each class, or auto to choose by cross-validation.",
        ),
        click.option("--label-column", metavar="NAME", help="The column of LABELS to predict."),
        _format_option,
        click.option("--similarity", is_flag=True, help="Larger values in MATRIX mean more alike."),
        click.option(
            "--seed",
            metavar="N",
            type=click.IntRange(0, 2**32 - 1),
            default=Settings.seed,
            help="For all that is random.",
        ),
    ]
    for decorate in reversed(decorators):
        command = decorate(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(medlvq.__version__)
def commands() -> None:
    """Classify objects from a distance matrix with a few prototypes."""


@commands.command()
@_training_options
@click.option(
    "--model", "name", type=_MODEL, help="The kind of model. By default lvq, or with --also kernel."
)
@click.option("-o", "--output", type=_OUTPUT, required=True, help="The model file to write.")
def fit(
    matrix: Path,
    labels: Path,
    label_column: str | None,
    format: str | None,
    also: tuple[Path, ...],
    name: str | None,
    output: Path,
    **options: Any,
) -> None:
    """Fit a model and save it.

    MATRIX holds the distances among the objects, and LABELS has a row for each object.
    """
    from medlvq.cli._describe import describe
    from medlvq.cli._study import read_study

    check_output(output, matrix, labels, *also)
    name = name or ("kernel" if also else "lvq")
    matrices = [matrix, *also] if name in SEVERAL_METRICS else [matrix]
    settings = Settings(**options).with_matrices(matrices)
    study = read_study(matrices, labels, format, label_column, settings)
    study.warn_of_stray_labels()
    if name in TUNED_MODELS:
        settings = settings.with_positive(study.class_sizes)
    users: dict[str, tuple] = {
        "objective": TUNED_MODELS,
        "positive": TUNED_MODELS,
        "prototypes": SIZED_MODELS,
    }
    users["also"] = SEVERAL_METRICS
    _warn_if_given([option for option in users if name not in users[option]], f"--model {name}")
    model = study.fit(settings, name, verbose=sys.stderr.isatty())
    medlvq.save(model, output)
    click.echo(describe(model, with_prototypes=name != "kernel"))


@commands.command()
@click.argument("model", type=_INPUT)
@click.argument("matrix", type=_INPUT)
@_also_option
@_format_option
@click.option("-o", "--output", type=_OUTPUT, help="Write here, not to standard output.")
def predict(
    model: Path, matrix: Path, also: tuple[Path, ...], format: str | None, output: Path | None
) -> None:
    """Classify new objects, as CSV: id,label,score,prototype.

    MATRIX has a row for each new object. Its columns are found by id, so those of the prototypes
    are enough.
    """
    from medlvq.cli._predictions import as_csv, load_predictor, predictions, read_queries

    check_output(output, model, matrix, *also)
    predictor = load_predictor(model, 1 + len(also))
    text = as_csv(predictions(predictor, read_queries(predictor, [matrix, *also], format)))
    if output is None:
        # A program that reads the output gets the ids as they are, and a terminal gets them tamed.
        shown = "\n".join(map(visible, text.split("\n"))) if sys.stdout.isatty() else text
        click.echo(shown, nl=False, color=True)
    else:
        write_atomically(output, text)


@commands.command()
@_training_options
@click.option(
    "--model", "names", type=_MODEL, multiple=True, help="Only this model. May be repeated."
)
@click.option(
    "--groups",
    metavar="COLUMN",
    help="Objects with the same value in this column of LABELS stay in one fold.",
)
@click.option("--report", type=_OUTPUT, help="Also write an HTML file with figures.")
def evaluate(
    matrix: Path,
    labels: Path,
    label_column: str | None,
    format: str | None,
    also: tuple[Path, ...],
    names: tuple[str, ...],
    groups: str | None,
    report: Path | None,
    **options: Any,
) -> None:
    """Cross-validate the models side by side.

    MATRIX holds the distances among the objects, and LABELS has a row for each object.
    """
    from medlvq.cli._describe import describe_evaluation
    from medlvq.cli._evaluation import evaluate_study
    from medlvq.cli._study import read_study

    check_output(report, matrix, labels, *also)
    settings = Settings(**options).with_matrices([matrix, *also])
    study = read_study([matrix, *also], labels, format, label_column, settings, groups)
    evaluation = evaluate_study(study, settings, names, with_curves=report is not None)
    try:
        click.echo(describe_evaluation(evaluation))
    finally:  # `| head` must not cost the report, nor a failed report the table
        if report is not None:
            from medlvq.cli._page import render_page

            write_atomically(report, render_page(evaluation, title=matrix.name))


@commands.command()
@click.argument("model", type=_INPUT, required=False)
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
            warnings.warn(f"--{option} has no effect on {unused_by}.", stacklevel=2)
