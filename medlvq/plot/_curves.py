"""The objective, as training goes on and as more prototypes are kept."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from medlvq.plot._axes import add_legend, add_legend_beside, given_or_new
from medlvq.plot._training import fitted_attribute


def training_history(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a `MedianLVQ`'s smoothed objective after each swap, with a line for each width.

    Values at different widths are of different functions, so the lines are not joined.
    """
    history = fitted_attribute(model, "history_", "a MedianLVQ")
    sigmas, values = history["sigma"], history["objective"]
    stages = np.split(np.arange(len(sigmas)), np.flatnonzero(np.diff(sigmas)) + 1)

    ax = given_or_new(ax)
    lines = []
    for n_earlier, steps in enumerate(stages):
        swaps = steps - n_earlier  # the first entry of a width is its start, not a swap
        lines += ax.plot(swaps, values[steps], marker="o", markersize=4)
    ax.set(xlabel="Swaps", ylabel=f"Smoothed {_objective_name(model)}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    add_legend(ax, lines, [f"{sigmas[steps[0]]:.3g}" for steps in stages], title="Width")
    return ax


def quality_curve(source: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw held-out quality against the number of prototypes kept.

    Parameters
    ----------
    source : fitted model or mapping
        A model whose count of prototypes was ``"auto"``; the count that it chose is marked. Or
        your own numbers, under ``"n_prototypes"``, ``"objective"`` and perhaps ``"spread"``.
    label : str, optional
        The curve's name in the legend. Curves drawn on the same axes share one.
    ax : matplotlib.axes.Axes, optional
    """
    is_model = not isinstance(source, Mapping)
    needs = 'a model fitted with "auto" prototypes, or a mapping of your own numbers'
    curve = fitted_attribute(source, "validation_curve_", needs) if is_model else source
    counts, values = np.asarray(curve["n_prototypes"]), np.asarray(curve["objective"])

    ax = given_or_new(ax)
    (line,) = ax.plot(counts, values, marker="o", markersize=6 if len(counts) < 20 else 3)
    colour = line.get_color()
    if "spread" in curve:
        ax.errorbar(counts, values, curve["spread"], fmt="none", color=colour, alpha=0.35)
    if is_model:
        ax.axvline(len(source.prototype_indices_), color=colour, linestyle=":")
    name = _objective_name(source) if is_model else "objective"
    ax.set(xscale="log", xlabel="Prototypes kept", ylabel=f"Held-out {name}")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())

    if label is not None:
        line.set_gid(label)  # where the next call finds it; matplotlib's own labels may not begin _
        named = [line for line in ax.lines if line.get_gid()]
        add_legend_beside(ax, named, [str(line.get_gid()) for line in named])
    return ax


def _objective_name(model: Any) -> str:
    return model.objective if isinstance(model.objective, str) else "objective"
