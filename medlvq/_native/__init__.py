"""The compiled kernels. Nothing here makes a decision."""

from medlvq._native import _core as core
from medlvq._native._core import Matrix, NeighbourCache, Scan, Slots
from medlvq._native.threads import thread_count

__all__ = ["Matrix", "NeighbourCache", "Scan", "Slots", "core", "thread_count"]
