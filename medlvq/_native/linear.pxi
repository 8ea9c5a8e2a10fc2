# The inner loops of the linear models.

def descend(
    const double[:, ::1] gram not None, double[::1] a not None, double[::1] slopes not None,
    double epsilon, double box, double tolerance, Py_ssize_t n_sweeps,
):
    """Coordinate descent for the P-SVM, which updates `a` and `slopes` in place."""
    cdef Py_ssize_t n = a.shape[0]
    require(n > 0 and gram.shape[0] == gram.shape[1] == slopes.shape[0] == n, "Shapes differ.")
    with nogil:
        kernels.descend(&gram[0, 0], n, epsilon, box, tolerance, n_sweeps, &a[0], &slopes[0])


VECTOR_GROUP = MLVQ_VECTOR_GROUP


def project(
    Matrix candidates not None, const float[::1] centres not None,
    const float[::1] weights not None, const float[:, ::1] vectors not None, int n_threads,
):
    """``vectors.T @ F`` and ``weights @ F**2`` for F = candidates - centres, in float32 arithmetic.

    The number of vectors (columns) must be a multiple of VECTOR_GROUP.
    """
    cdef Py_ssize_t band, n_columns = candidates.c.n_columns, n_vectors = vectors.shape[1]
    require(centres.shape[0] == n_columns, "One centre for each column.")
    require(weights.shape[0] == vectors.shape[0] == candidates.c.n_rows, "One weight for each row.")
    require(n_vectors > 0 and n_vectors % MLVQ_VECTOR_GROUP == 0, "Vectors must fill their groups.")
    cdef double[:, ::1] sums = np.empty((n_vectors + 1, n_columns))
    cdef mlvq_projection job = mlvq_projection(
        &candidates.c, &centres[0], &weights[0], &vectors[0, 0], n_vectors, &sums[0, 0]
    )
    cdef Py_ssize_t width = band_width(n_columns, n_threads, 512)
    cdef Py_ssize_t n_bands = ceil_div(n_columns, width)
    n_threads = team(n_threads, n_bands, candidates.size() / 16)
    cdef Scratch scratch = Scratch(n_threads, mlvq_projection_scratch(n_vectors, width))
    for band in prange(n_bands, nogil=True, schedule="dynamic", num_threads=n_threads):
        kernels.project(
            &job, band * width, piece_end(band, width, n_columns), scratch.part(threadid())
        )
    return sums.base[:n_vectors], sums.base[n_vectors]
