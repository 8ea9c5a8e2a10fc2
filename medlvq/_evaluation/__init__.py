"""Cross-validation of whole models, side by side on the same folds."""

from medlvq._evaluation.cross_validation import Result, cross_validate

__all__ = ["Result", "cross_validate"]
