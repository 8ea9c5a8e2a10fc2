# Any real two-dimensional array, read in place.

cdef dict DTYPES = {
    ("f", sizeof(long double)): MLVQ_LONG_DOUBLE,  # first, since it may be no wider than double
    ("f", 8): MLVQ_DOUBLE, ("f", 4): MLVQ_FLOAT, ("f", 2): MLVQ_HALF, ("b", 1): MLVQ_UINT8,
    ("i", 1): MLVQ_INT8, ("i", 2): MLVQ_INT16, ("i", 4): MLVQ_INT32, ("i", 8): MLVQ_INT64,
    ("u", 1): MLVQ_UINT8, ("u", 2): MLVQ_UINT16, ("u", 4): MLVQ_UINT32, ("u", 8): MLVQ_UINT64,
}


@cython.final
cdef class Matrix:
    """`array` as the dissimilarities max(scale * array + offset, 0); scale is +- a power of two."""
    cdef mlvq_matrix c
    cdef readonly object array

    def __cinit__(self, array, double scale=1.0, double offset=0.0):
        require(array.ndim == 2 and array.size > 0, "A matrix must have rows and columns.")
        cdef Py_buffer view
        PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
        self.c = mlvq_matrix(
            <const char *>view.buf, view.shape[0], view.shape[1], view.strides[0], view.strides[1],
            view.itemsize, MLVQ_DOUBLE, False, scale, offset,
        )
        PyBuffer_Release(&view)
        self.array = array  # keeps the cells alive
        self.c.dtype = DTYPES[array.dtype.kind, array.itemsize]
        self.c.byte_swapped = not array.dtype.isnative

    def __reduce__(self):
        return Matrix, (self.array, self.c.scale, self.c.offset)

    cdef inline double size(self) noexcept nogil:
        return <double>self.c.n_rows * self.c.n_columns

    cdef inline Py_ssize_t rows_per_piece(self) noexcept nogil:
        return ceil_div(1 << 18, self.c.n_columns)

    def part(self, key):
        """The cells that `key` selects from the array, as the same dissimilarities."""
        return Matrix(self.array[key], self.c.scale, self.c.offset)

    def take(self, const Py_ssize_t[::1] columns not None, int n_threads):
        """A row-major copy of some columns, in their own dtype."""
        require_indices(columns, self.c.n_columns)
        cdef Py_ssize_t piece, n = self.c.n_rows, width = columns.shape[0]
        cdef Py_ssize_t n_pieces = ceil_div(n, ROWS_PER_PIECE)
        cells = np.empty((n, width), self.array.dtype)
        cdef Matrix taken = Matrix(cells, self.c.scale, self.c.offset)
        for piece in prange(n_pieces, nogil=True, num_threads=team(n_threads, n_pieces, n * width)):
            mlvq_take_columns(
                &self.c, <const ptrdiff_t *>&columns[0], width, piece * ROWS_PER_PIECE,
                piece_end(piece, ROWS_PER_PIECE, n), <char *>taken.c.cells,
            )
        return taken

    def read(self, const Py_ssize_t[::1] columns not None, int n_threads):
        """The dissimilarities in some columns, as float64 of shape (len(columns), n_rows)."""
        require_indices(columns, self.c.n_columns)
        cdef Py_ssize_t piece, j, n = self.c.n_rows, width = columns.shape[0]
        cdef Py_ssize_t n_pieces = ceil_div(n, ROWS_PER_PIECE)
        cdef double[:, ::1] out = np.empty((width, n))
        for piece in prange(n_pieces, nogil=True, num_threads=team(n_threads, n_pieces, n * width)):
            for j in range(width):
                mlvq_read_column(
                    &self.c, columns[j], piece * ROWS_PER_PIECE,
                    piece_end(piece, ROWS_PER_PIECE, n), &out[j, 0],
                )
        return out.base

    def value_range(self, int n_threads):
        """The smallest and largest raw cell; both NaN if any cell is not finite."""
        cdef Py_ssize_t piece, size = self.rows_per_piece(), n = self.c.n_rows
        cdef Py_ssize_t n_pieces = ceil_div(n, size)
        cdef double whole[2]
        if n_pieces == 1:  # a single prediction comes this way, so nothing is allocated
            kernels.value_range(&self.c, 0, n, whole)
            return whole[0], whole[1]
        cdef double[:, ::1] ranges = np.empty((n_pieces, 2))
        n_threads = team(n_threads, n_pieces, self.size())
        for piece in prange(n_pieces, nogil=True, schedule="guided", num_threads=n_threads):
            kernels.value_range(&self.c, piece * size, piece_end(piece, size, n), &ranges[piece, 0])
        return float(ranges.base.min()), float(ranges.base.max())

    def class_sums(
        self, const int32_t[::1] row_class not None, const int32_t[::1] column_class not None,
        int n_threads,
    ):
        """The sum of each column's raw cells over the rows of its own class."""
        cdef Py_ssize_t band, n = self.c.n_columns, width = band_width(n, n_threads, 2048)
        cdef Py_ssize_t n_bands = ceil_div(n, width)
        require(row_class.shape[0] == self.c.n_rows, "One class for each row.")
        require(column_class.shape[0] == n, "One class for each column.")
        cdef Scratch sums = Scratch(1, n * sizeof(double))  # aligned: threads share no cache line
        n_threads = team(n_threads, n_bands, self.size() / 16)
        for band in prange(n_bands, nogil=True, num_threads=n_threads):
            kernels.class_sums(
                &self.c, &row_class[0], &column_class[0], band * width, piece_end(band, width, n),
                <double *>sums.part(0),
            )
        cdef double[::1] out = np.empty(n)
        memcpy(&out[0], sums.part(0), n * sizeof(double))
        return out.base

    def distinct(self, Py_ssize_t limit, int n_threads):
        """The distinct raw cells, sorted; None as soon as there are more than `limit`."""
        require(0 <= limit < MLVQ_SET_SLOTS // 2, "The limit is too high.")
        cdef Py_ssize_t part, n = self.c.n_rows, n_parts = team(n_threads, n, self.size() / 16)
        cdef Py_ssize_t size = ceil_div(n, n_parts)
        cdef double[:, ::1] sets = np.full((n_parts, MLVQ_SET_SLOTS), np.nan)
        # The set tells 0 from -0, and one value too many shows that it overflowed.
        cdef Py_ssize_t[::1] room = np.full(n_parts, limit + 2, np.intp)
        for part in prange(n_parts, nogil=True, num_threads=n_parts):
            kernels.add_distinct(
                &self.c, part * size, piece_end(part, size, n), &sets[part, 0],
                <ptrdiff_t *>&room[part],
            )
        values = np.unique(sets.base[~np.isnan(sets.base)]) + 0.0
        return values if len(values) <= limit else None
