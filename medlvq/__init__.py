"""Prototype classifiers for objects known only by how alike they are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from medlvq._util import process as _process  # noqa: F401

if TYPE_CHECKING:
    from medlvq._model_file import load, save
    from medlvq._versions import show_versions
    from medlvq.baselines import PSVM, KNeighbors, NearestMedoid
    from medlvq.lvq import MedianLVQ
    from medlvq.maxent import MedianMaxEnt, SimilarityDiscriminant

__version__ = "0.1.0"
__all__ = [
    "PSVM",
    "KNeighbors",
    "MedianLVQ",
    "MedianMaxEnt",
    "NearestMedoid",
    "SimilarityDiscriminant",
    "load",
    "save",
    "show_versions",
]

# Names load on first use, so that the command answers --help without importing scikit-learn.
_HOMES = {
    "MedianLVQ": "lvq",
    "MedianMaxEnt": "maxent",
    "SimilarityDiscriminant": "maxent",
    "NearestMedoid": "baselines",
    "KNeighbors": "baselines",
    "PSVM": "baselines",
    "save": "_model_file",
    "load": "_model_file",
    "show_versions": "_versions",
}
_MODULES = ("io", "objectives", "plot", "proximity")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"medlvq.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'medlvq' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"medlvq.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
