# The CPU variant, OpenMP, and the helpers that every driver uses.

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #define openmp_limit() omp_get_max_threads()
    #else
    #define openmp_limit() 0
    #endif
    """
    int openmp_limit() nogil


def openmp_threads():
    """OpenMP's present limit on threads, or 0 in a build without it."""
    return openmp_limit()


def cpu_variants():
    """The builds of the vector kernels that this CPU can run, the fastest last."""
    names = []
    while mlvq_variant(len(names)) != NULL:
        names.append(mlvq_variant(len(names)).name.decode())
    return names


cdef const mlvq_kernels *kernels = mlvq_variant(len(cpu_variants()) - 1)


def cpu_variant():
    return kernels.name.decode()


def use_cpu_variant(name):
    """Switch to another of `cpu_variants()`, for tests and benchmarks."""
    global kernels
    kernels = mlvq_variant(cpu_variants().index(name))


cdef enum:
    ROWS_PER_PIECE = 1024
    CACHE_LINE = 64


cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t piece_end(Py_ssize_t piece, Py_ssize_t size, Py_ssize_t n) noexcept nogil:
    return min((piece + 1) * size, n)


cdef inline int team(int n_threads, Py_ssize_t n_pieces, double n_cells) noexcept nogil:
    """The threads worth waking: a small job costs less than starting them."""
    return 1 if n_cells < 3000 else <int>max(1, min(n_threads, n_pieces))


cdef inline Py_ssize_t band_width(Py_ssize_t n_columns, int n_threads, int most) noexcept nogil:
    """Columns per piece: whole strips, as many for each thread, and at most about `most`."""
    n_threads = max(n_threads, 1)
    cdef Py_ssize_t n_bands = n_threads * ceil_div(n_columns, most * n_threads)
    return MLVQ_STRIP * max(1, ceil_div(n_columns, n_bands * MLVQ_STRIP))


cdef int require(bint condition, str fault) except -1:
    if not condition:
        raise ValueError(fault)
    return 0


cdef int require_indices(const Py_ssize_t[::1] indices, Py_ssize_t limit) except -1:
    cdef Py_ssize_t i
    for i in range(indices.shape[0]):
        require(0 <= indices[i] < limit, "An index is out of range.")
    return 0


cdef int require_classes(const int32_t[::1] labels, Py_ssize_t n_classes) except -1:
    cdef Py_ssize_t i
    cdef bint in_range = True
    for i in range(labels.shape[0]):
        in_range &= <size_t>labels[i] < <size_t>n_classes
    return require(in_range, "A class is out of range.")


@cython.final
cdef class Scratch:
    """Uninitialised memory in equal parts, each on cache lines of its own."""
    cdef unsigned char[::1] memory
    cdef unsigned char *start
    cdef Py_ssize_t part_size

    def __cinit__(self, Py_ssize_t n_parts, Py_ssize_t n_bytes):
        self.part_size = CACHE_LINE * ceil_div(n_bytes, CACHE_LINE)
        self.memory = np.empty(n_parts * self.part_size + CACHE_LINE, np.uint8)
        self.start = &self.memory[0]
        self.start += -<uintptr_t>self.start % CACHE_LINE

    cdef inline void *part(self, Py_ssize_t index) noexcept nogil:
        return self.start + index * self.part_size
