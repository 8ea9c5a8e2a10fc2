"""The options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from medlvq.cli._models import KINDS, Settings

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
Command = Callable[..., None]


def _count_or_auto(text: str) -> int | str:
    if text == "auto":
        return text
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is neither a whole number of 1 or more nor 'auto'.")
    return int(text)


_READING = [
    click.option(
        "--also",
        metavar="MATRIX",
        type=INPUT,
        multiple=True,
        help="The same objects under a further metric. May be repeated, always in the same order.",
    ),
    click.option(
        "--format",
        metavar="NAME",
        help="The matrix's layout, if it could be two things: table, no-row-ids, no-header, "
        "numbers, pairs, phylip or npy.",
    ),
    click.option(
        "--object-column", metavar="NAME", help="The column of SMILES, sequences or text."
    ),
    click.option(
        "--label-column",
        metavar="NAME",
        help="The column of labels: its heading, or in DATA its number from 1.",
    ),
]
_TRAINING = [
    click.argument("data", type=INPUT),
    click.argument("labels", type=INPUT, required=False),
    click.option(
        "--objects",
        type=click.Choice(KINDS, case_sensitive=False),
        help="DATA holds objects of this kind, and no matrix.",
    ),
    click.option(
        "--metric",
        metavar="NAME",
        multiple=True,
        help="Only this metric of the kind. May be repeated.",
    ),
    *_READING,
    click.option(
        "--groups",
        metavar="COLUMN",
        help="Objects with the same value in this column of the labels are held out together.",
    ),
    click.option(
        "--drop-missing",
        is_flag=True,
        help="Leave out unlabelled and unreadable objects, and list them.",
    ),
    click.option(
        "--cache",
        metavar="FILE",
        type=OUTPUT,
        help="Keep the metrics' values in this file, for later runs.",
    ),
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
    click.option("--similarity", is_flag=True, help="Larger values in the matrix mean more alike."),
    click.option(
        "--seed",
        metavar="N",
        type=click.IntRange(0, 2**32 - 1),
        default=Settings.seed,
        help="For all that is random.",
    ),
]


def _all_of(decorators: list[Any]) -> Callable[[Command], Command]:
    return lambda command: reduce(
        lambda inner, decorate: decorate(inner), reversed(decorators), command
    )


reading_options, training_options = _all_of(_READING), _all_of(_TRAINING)
