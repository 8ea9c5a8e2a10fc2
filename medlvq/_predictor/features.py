"""From an object's values to the prototypes, to the features that a head scores."""

from dataclasses import dataclass
from typing import Literal

from medlvq._columns.metric import FittedMetric
from medlvq._predictor.prototypes import Prototypes
from medlvq._util.typing import Floats


@dataclass(frozen=True)
class Features:
    """One feature for each prototype: its value in some form, and perhaps standardised."""

    form: Literal["values", "dissimilarities", "similarities"]
    centres: Floats | None = None
    scales: Floats | None = None

    def of(self, values: Floats, prototypes: Prototypes) -> Floats:
        if self.form != "values":
            values = prototypes.convert(getattr(FittedMetric, self.form), values)
        if self.centres is None or self.scales is None:
            return values
        return (values - self.centres) / self.scales
