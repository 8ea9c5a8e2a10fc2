"""Read objects, distance matrices and label tables from the files that other tools write."""

from medlvq._util.extras import needs_extra

with needs_extra("cli"):
    from medlvq.io._align import align
    from medlvq.io._labels import read_labels
    from medlvq.io._matrix import read_matrix
    from medlvq.io._objects import read_objects

__all__ = ["align", "read_labels", "read_matrix", "read_objects"]
