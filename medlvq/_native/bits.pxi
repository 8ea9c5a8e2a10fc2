# Fingerprints, packed into 64-bit words.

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
