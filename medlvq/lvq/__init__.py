"""Median learning vector quantisation (Nebel and Villmann 2014)."""

from medlvq.lvq._estimator import MedianLVQ

__all__ = ["MedianLVQ"]
