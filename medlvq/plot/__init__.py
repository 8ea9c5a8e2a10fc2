"""Figures of fitted models. Each draws on the matplotlib axes ``ax``, and returns them."""

from medlvq._util.extras import needs_extra

with needs_extra("plot"):
    from medlvq.plot._curves import quality_curve, training_history
    from medlvq.plot._fits import maxent_fits
    from medlvq.plot._map import prototype_map
    from medlvq.plot._scores import confusion, precision_recall, roc

__all__ = [
    "confusion",
    "maxent_fits",
    "precision_recall",
    "prototype_map",
    "quality_curve",
    "roc",
    "training_history",
]
