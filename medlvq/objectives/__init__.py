"""The measures that models train on, and the compiled routines behind them."""

from medlvq.objectives._measures import ACP, FBeta
from medlvq.objectives._routines import auroc, mcc, soft_confusion
from medlvq.objectives._targets import AtPrecision, AtRecall

__all__ = ["ACP", "AtPrecision", "AtRecall", "FBeta", "auroc", "mcc", "soft_confusion"]
