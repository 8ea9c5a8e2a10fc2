"""NumPy's own format, mapped into memory and never unpickled."""

from pathlib import Path
from tokenize import TokenError

import numpy as np
import pandas as pd

from medlvq._util.messages import quoted


def is_npy(path: Path) -> bool:
    """By its suffix or, as sourmash gives it none, its first bytes. A pipe is not peeked at."""
    if (is_named := path.name.lower().endswith((".npy", ".npy.gz"))) or not path.is_file():
        return is_named
    with path.open("rb") as stream:
        return stream.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def read_npy(path: Path) -> pd.DataFrame:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise ValueError(
            f"this is not a whole, uncompressed .npy file of numbers ({quoted(error)}); "
            "write it with numpy.save"
        ) from None
    if values.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {values.dtype}; save real numbers")
    if values.ndim != 2 or not values.size:
        raise ValueError(
            f"the array has shape {values.shape}; save rows and columns "
            "(scipy.spatial.distance.squareform expands a condensed vector)"
        )
    return pd.DataFrame(values, copy=False)
