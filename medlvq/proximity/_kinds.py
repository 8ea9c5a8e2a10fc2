"""The six kinds of object, and the metrics that each one's field uses."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.base import clone

from medlvq._util.checks import check_choice
from medlvq.proximity._amounts import Abundance, Standardised, read_measurements, read_sample
from medlvq.proximity._base import Proximity
from medlvq.proximity._molecules import Descriptors, Tanimoto, read_smiles
from medlvq.proximity._series import DTW, Resampled, read_series
from medlvq.proximity._strings import (
    Alignment,
    Composition,
    EditDistance,
    Kmers,
    read_sequence,
    read_text,
)


class Kind(NamedTuple):
    read: Callable[[Any], Any]  # checks one object, and raises a ValueError that says its fault
    headings: tuple[str, ...]  # the usual ones of its column; none if it is a row of numbers
    metrics: dict[str, Proximity]


KINDS = {
    "molecules": Kind(
        read_smiles,
        ("smiles", "canonical_smiles", "isomeric_smiles"),
        {name: Tanimoto(name) for name in ("morgan", "maccs", "atom_pair")}
        | {"descriptors": Descriptors()},
    ),
    "sequences": Kind(
        read_sequence,
        ("sequence", "seq"),
        {
            "alignment": Alignment(),
            "edit": EditDistance(kind="sequences"),
            "kmers": Kmers(kind="sequences"),
            "composition": Composition(),
        },
    ),
    "series": Kind(
        read_series,
        (),
        {
            "dtw": DTW(),
            "ddtw": DTW(derivative=True),
            "euclidean": Resampled(),
            "spectrum": Resampled(spectrum=True),
        },
    ),
    "abundances": Kind(
        read_sample,
        (),
        {name: Abundance(name) for name in ("bray_curtis", "jaccard", "aitchison", "hellinger")},
    ),
    "text": Kind(
        read_text,
        ("text",),
        {"edit": EditDistance(), "jaro_winkler": EditDistance("jaro_winkler"), "ngrams": Kmers()},
    ),
    "vectors": Kind(
        read_measurements, (), {"euclidean": Standardised(), "ranks": Standardised(ranks=True)}
    ),
}


def metrics_for(kind: str) -> dict[str, Proximity]:
    """Give the metrics of a kind of object, to pass as ``metric=``.

    Parameters
    ----------
    kind : "molecules", "sequences", "series", "abundances", "text" or "vectors"

    Returns
    -------
    dict
        New metrics by name, the field's usual one first.

    Examples
    --------
    >>> from medlvq.proximity import metrics_for
    >>> list(metrics_for("molecules"))
    ['morgan', 'maccs', 'atom_pair', 'descriptors']
    """
    return clone(KINDS[check_choice("kind", kind, KINDS)].metrics)
