"""Model files: strict JSON with a format version. docs/model-files.md is the specification."""

import json
import os
from pathlib import Path
from typing import Any

from medlvq import __version__
from medlvq._model_file.estimators import describe, rebuild
from medlvq._util.files import write_atomically
from medlvq._util.messages import Message, message_of

FORMAT_VERSION = 2
MOST_BYTES = 2 * 10**9
_SIGNS_OF_DAMAGE = ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model as JSON. A file already at `path` is replaced whole or not at all.

    A user's function is not stored: `load` takes the metric back.

    Parameters
    ----------
    model : a fitted estimator of this library
    path : str or path

    Examples
    --------
    >>> import medlvq
    >>> model = medlvq.NearestMedoid(metric="cityblock").fit([[0], [1], [8], [9]], list("aabb"))
    >>> medlvq.save(model, "model.json")
    >>> medlvq.load("model.json").predict([[7]]).tolist()
    ['b']
    """
    header = {"format": "medlvq", "format_version": FORMAT_VERSION, "written_by": __version__}
    text = _dumps(header | describe(model), depth=2) + "\n"
    if len(text) > MOST_BYTES:
        raise ValueError(f"The model needs {len(text):,} bytes, and the limit is {MOST_BYTES:,}.")
    write_atomically(path, text)


def load(path: str | os.PathLike[str], metric: Any = None) -> Any:
    """Read a model that `save` wrote. The file is checked, and nothing in it is ever run.

    Parameters
    ----------
    path : str or path
    metric : callable or dict, default=None
        The function that the model was fitted with, if it was fitted with one. With several
        metrics, a dict that has each function under its name.

    Returns
    -------
    The fitted estimator. `save` has an example.
    """
    try:
        return rebuild(_read(Path(path)), metric)
    except _SIGNS_OF_DAMAGE as error:
        raise ValueError(
            Message(f"Cannot load {path} as a medlvq model: ", message_of(error))
        ) from error


def _dumps(value: Any, depth: int, indent: str = "") -> str:
    """JSON with a line for each key of the outer levels, which reads and compares well."""
    if depth == 0 or not isinstance(value, dict):
        return json.dumps(value, allow_nan=False)
    inner = indent + "  "
    lines = (
        f"{inner}{json.dumps(key)}: {_dumps(item, depth - 1, inner)}" for key, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_BYTES:,} bytes.")
    try:
        document = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
    except ValueError as error:
        raise ValueError(f"it is not JSON, or it is cut short ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != "medlvq":
        raise ValueError('it lacks "format": "medlvq".')
    version = document.get("format_version")
    if type(version) is not int or version < 1:
        raise ValueError(f"its format_version is {version!r:.40}.")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"it has the newer format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade medlvq."
        )
    return document


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not allowed")
