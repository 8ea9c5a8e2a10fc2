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


def check_line_width(line: tuple[int, str]) -> tuple[int, str]:
    """Refuse a line of too many cells before it is split. Each may hold a decimal comma."""
    if (n_marks := max(map(line[1].count, ",;\t"))) > 2 * MAX_COLUMNS + 2:
        check_matrix_size(1, n_marks + 1)
    if (
        len(line[1]) > 2 * MAX_COLUMNS
        and len(line[1].split(maxsplit=8 * MAX_COLUMNS)) > 8 * MAX_COLUMNS
    ):
        check_matrix_size(1, 8 * MAX_COLUMNS)
    return line


def check_label_size(n_bytes: int, n_rows: int = 0) -> None:
    if n_bytes > MAX_LABEL_BYTES or n_rows > MAX_ROWS:
        raise ValueError(
            f"the table is over the limit of {MAX_LABEL_BYTES:,} bytes or {MAX_ROWS:,} rows; "
            "keep only the ids and the columns that you need"
        )
