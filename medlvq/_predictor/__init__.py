"""The fitted model: frozen data, and all that prediction, files, plots and the command need."""

from medlvq._predictor.attributes import View, from_attributes
from medlvq._predictor.features import Features
from medlvq._predictor.predictor import Cut, Predictor
from medlvq._predictor.prototypes import Prototypes

__all__ = ["Cut", "Features", "Predictor", "Prototypes", "View", "from_attributes"]
