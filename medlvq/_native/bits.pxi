# Sets and fingerprints, packed into 64-bit words.

def jaccard(const uint64_t[:, ::1] a not None, const uint64_t[:, ::1] b not None, int n_threads):
    """The Jaccard distance between each row of `a` and each row of `b`."""
    cdef Py_ssize_t i, n_a = a.shape[0], n_b = b.shape[0], n_words = a.shape[1]
    require(n_b > 0 and 0 < n_words == b.shape[1] < 2**25, "The fingerprints differ in length.")
    cdef const int32_t[::1] b_sizes = np.unpackbits(np.asarray(b).view(np.uint8), axis=1).sum(
        axis=1, dtype=np.int32
    )
    cdef double[:, ::1] out = np.empty((n_a, n_b))
    for i in prange(n_a, nogil=True, num_threads=team(n_threads, n_a, <double>n_a * n_b)):
        kernels.jaccard(&a[i, 0], &b[0, 0], &b_sizes[0], n_b, n_words, &out[i, 0])
    return out.base


def residual_entropy(
    const uint64_t[:, ::1] a not None, const uint64_t[:, ::1] b not None,
    const uint64_t[:, ::1] holders not None, counts, int n_threads,
):
    """The similarity of each row of `a` to each of `b`.

    `holders` has the context's rows as bits for each feature, and `counts` how often each occurs.
    """
    cdef Py_ssize_t pair, n_a = a.shape[0], n_b = b.shape[0], n_row_words = holders.shape[1]
    require(n_a > 0 and n_b > 0 and 0 < a.shape[1] == b.shape[1], "The sets differ in length.")
    require(holders.shape[0] == 64 * a.shape[1], "Every bit of a set needs its holders.")
    require(0 < len(counts) <= 64 * n_row_words, "Every row of the context needs a bit.")
    cdef double[:, ::1] weights = np.zeros((2, 64 * n_row_words))
    weights.base[:, : len(counts)] = counts, counts * np.log2(counts)
    total, total_logs = weights.base.cumsum(axis=1)[:, len(counts) - 1]  # in the kernel's order
    cdef mlvq_context context = mlvq_context(
        a.shape[1], n_row_words, &holders[0, 0], &weights[0, 0], &weights[1, 0],
        log2(total) - total_logs / total,
    )
    n_threads = team(n_threads, n_a * n_b, <double>n_a * n_b)
    cdef Scratch scratch = Scratch(n_threads, n_row_words * sizeof(uint64_t))
    cdef double[:, ::1] out = np.empty((n_a, n_b))
    for pair in prange(n_a * n_b, nogil=True, schedule="guided", num_threads=n_threads):
        out[pair // n_b, pair % n_b] = mlvq_residual_entropy(
            &context, &a[pair // n_b, 0], &b[pair % n_b, 0], <uint64_t *>scratch.part(threadid())
        )
    return out.base
