"""What all figures share: their axes, a look for each class, and labels that stay text."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes

from medlvq._util.messages import visible

_MARKERS = "osD^vP"
_LONGEST_LABEL = 30


def given_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # only here, so that figures for a server need no backend

    return pyplot.subplots(layout="constrained")[1]


def look(code: int) -> dict[str, Any]:
    """A colour from the current style, and another marker each time the colours run out."""
    lap = code // len(mpl.rcParams["axes.prop_cycle"])
    return {"color": f"C{code}", "marker": _MARKERS[lap % len(_MARKERS)]}


def shortened(label: Any) -> str:
    text = visible(" ".join(str(label).split()))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    """Left alone, matplotlib drops a label that begins with _ and reads one with $ as a formula."""
    legend = ax.legend(handles, [" "] * len(labels), **{"frameon": False, **options})
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)


def add_legend_beside(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    n_columns = -(-len(labels) // 16)
    add_legend(ax, handles, labels, loc="center left", bbox_to_anchor=(1, 0.5), ncols=n_columns)
