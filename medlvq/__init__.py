"""Prototype classifiers for objects known only by how alike they are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from medlvq import _util  # noqa: F401

if TYPE_CHECKING:
    from medlvq._evaluation import evaluate
    from medlvq._model_file import load, save
    from medlvq._versions import show_versions
    from medlvq.baselines import PSVM, KNeighbors, NearestMedoid
    from medlvq.lvq import MedianLVQ
    from medlvq.maxent import KernelMaxEnt, MedianMaxEnt, SimilarityDiscriminant

__version__ = "0.1.0"
__all__ = [
    "PSVM",
    "KNeighbors",
    "KernelMaxEnt",
    "MedianLVQ",
    "MedianMaxEnt",
    "NearestMedoid",
    "SimilarityDiscriminant",
    "evaluate",
    "load",
    "save",
    "show_versions",
]

# Names load on first use, so that the command answers --help without importing scikit-learn.
_HOMES = ("lvq", "maxent", "baselines", "_model_file", "_versions", "_evaluation")
_MODULES = ("io", "objectives", "plot", "proximity")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"medlvq.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'medlvq' has no attribute {name!r}")
    homes = (vars(import_module(f"medlvq.{home}")) for home in _HOMES)
    return globals().setdefault(name, next(home[name] for home in homes if name in home))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
