"""How large a file may be. A ``.npy`` file is memory-mapped, so none of this binds it."""

MAX_COLUMNS = 50_000
MAX_ROWS = 5_000_000
MAX_VALUES = MAX_COLUMNS**2
MAX_LINE_CHARACTERS = 20_000_000
MAX_LABEL_BYTES = 500_000_000


def check_matrix_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise ValueError(
            f"{rows:,} x {columns:,} is over the limit for text ({MAX_ROWS:,} rows, "
            f"{MAX_COLUMNS:,} columns, {MAX_VALUES:,} values); save the matrix as .npy"
        )


def check_label_size(n_bytes: int) -> None:
    if n_bytes > MAX_LABEL_BYTES:
        raise ValueError(
            f"the table is over the limit of {MAX_LABEL_BYTES:,} bytes; "
            "keep only the ids and the columns that you need"
        )
