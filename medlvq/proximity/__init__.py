"""Similarities and dissimilarities to pass as ``metric=``."""

from medlvq.proximity._functions import Batched

__all__ = ["Batched"]
