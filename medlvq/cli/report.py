"""The report of ``medlvq evaluate --report``, from Python."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from medlvq._util.extras import needs_extra

with needs_extra("cli"):
    import pandas as pd

    from medlvq._util.checks import check_choice
    from medlvq._util.files import check_output
    from medlvq.cli._comparison import compare
    from medlvq.cli._describe import describe_comparison
    from medlvq.cli._models import EVALUATED, Settings
    from medlvq.cli._page import Report
    from medlvq.cli._study import Study

__all__ = ["write_report"]


def write_report(
    matrix: pd.DataFrame,
    labels: pd.Series,
    path: str | PathLike[str],
    *,
    title: str = "medlvq report",
    groups: pd.Series | None = None,
    models: Sequence[str] = (),
    **options: Any,
) -> str:
    """Cross-validate the models, write the HTML report, and return its table as text.

    Parameters
    ----------
    matrix, labels, groups : pandas.DataFrame and pandas.Series
        Joined by id, as by `medlvq.io.align`.
    path : str or path
    title : str
    models : sequence of str
        Names that ``--model`` takes. By default, all.
    **options
        ``objective``, ``positive``, ``prototypes``, ``similarity``, ``seed``, ``repeats`` and
        ``permutations``, as in the command.
    """
    check_output(Path(path))
    names = [check_choice("Each of models", name, EVALUATED) for name in models]
    settings = Settings(**options)
    study = Study.join(matrix, labels, groups, is_similarity=settings.similarity)
    comparison = compare(study, settings, names, for_report=True)
    Report(comparison).write(title, Path(path), None)
    return describe_comparison(comparison)
