# Soft counts and pair sums of two classes.

cdef mlvq_sample two_classes(
    const int32_t[::1] labels, const double[::1] weights, Py_ssize_t n
) except *:
    require(n > 0 and labels.shape[0] == n, "There must be one label for each value.")
    require(weights is None or weights.shape[0] == n, "There must be one weight for each value.")
    require_classes(labels, 2)
    cdef mlvq_sample sample = mlvq_sample(n, &labels[0], NULL)
    if weights is not None:
        sample.weights = &weights[0]
    return sample


cdef mlvq_memberships memberships(const double[:, ::1] pq, Py_ssize_t n) except *:
    require(pq.shape[0] == 2 and pq.shape[1] == n, "Memberships must have shape (2, n).")
    return mlvq_memberships(&pq[0, 0], &pq[1, 0])


def soft_confusion(labels, const double[::1] p not None, weights):
    cdef mlvq_sample sample = two_classes(labels, weights, p.shape[0])
    cdef double counts[4]
    with nogil:
        mlvq_soft_confusion(&sample, &p[0], counts)
    return counts[0], counts[1], counts[2], counts[3]


def auroc(labels, const double[::1] scores not None, weights):
    cdef mlvq_sample sample = two_classes(labels, weights, scores.shape[0])
    cdef Scratch scratch = Scratch(1, mlvq_ordering_scratch(sample.n))
    cdef double area
    with nogil:
        area = mlvq_auroc(&sample, 1, &scores[0], scratch.part(0))
    return area


def order_table(
    labels, const double[::1] before not None, const double[::1] after not None, weights
):
    cdef mlvq_sample sample = two_classes(labels, weights, before.shape[0])
    require(after.shape[0] == sample.n, "The scores differ in length.")
    cdef Scratch scratch = Scratch(1, mlvq_ordering_scratch(sample.n))
    cdef double[:, ::1] table = np.empty((3, 3))
    with nogil:
        mlvq_order_table(&sample, &before[0], &after[0], scratch.part(0), &table[0, 0])
    return table.base


def mcc_pair_sum(labels, before, double root_before, after, double root_after, weights):
    cdef mlvq_sample sample = two_classes(labels, weights, len(labels))
    cdef mlvq_memberships old = memberships(before, sample.n), new = memberships(after, sample.n)
    cdef double total
    with nogil:
        total = mlvq_mcc_pair_sum(&sample, old, root_before, new, root_after)
    return total


def root_sums(labels, before, after, weights):
    cdef mlvq_sample sample = two_classes(labels, weights, len(labels))
    cdef mlvq_memberships old = memberships(before, sample.n), new = memberships(after, sample.n)
    cdef double sums[2]
    with nogil:
        mlvq_root_sums(&sample, old, new, sums)
    return sums[0], sums[1]
