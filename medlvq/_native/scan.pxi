# The price of every swap at once, in float32.

RANK_BINS = MLVQ_RANK_BINS


@cython.final
cdef class Scan:
    """A loss, prepared for the prototypes as they stand now.

    With neither `costs`, of shape (2, n_classes) for misses and alarms, nor `ranks`, of shape
    (n_classes, RANK_BINS + 1), the loss is the soft false positives and negatives of two classes.
    """
    cdef NeighbourCache cache
    cdef mlvq_loss loss
    cdef const float[:, ::1] table
    cdef Scratch rows
    cdef double[:, ::1] removals

    def __cinit__(self, NeighbourCache cache not None, double sigma, costs=None, ranks=None):
        cdef Py_ssize_t n_classes = cache.slots.c.n_classes, piece
        cache.slots.check_width(sigma)
        self.cache = cache
        self.loss.sigma = sigma
        self.loss.weight_scale = 1.0 / cache.weights.base.max()  # float32 holds any weights then
        if costs is not None:
            require(costs.shape == (2, n_classes), "The costs have the wrong shape.")
            self.table, self.loss.kind = costs, MLVQ_LOSS_COSTS
            self.loss.miss_costs, self.loss.alarm_costs = &self.table[0, 0], &self.table[1, 0]
        elif ranks is not None:
            require(ranks.shape == (n_classes, RANK_BINS + 1), "The ranks have the wrong shape.")
            self.table, self.loss.kind = ranks, MLVQ_LOSS_RANKS
            self.loss.ranks = &self.table[0, 0]
        else:
            require(n_classes == 2, "Counts are scanned for two classes only.")
            self.loss.kind = MLVQ_LOSS_COUNTS

        cdef Py_ssize_t n_planes = 2 if self.loss.kind == MLVQ_LOSS_COUNTS else 1
        cdef Py_ssize_t n_slots = cache.slots.c.n_slots
        cdef double[:, :, ::1] removals = np.empty((cache.n_pieces, n_planes, n_slots))
        self.rows = Scratch(1, cache.n * sizeof(mlvq_scan_row))
        for piece in prange(cache.n_pieces, nogil=True, num_threads=cache.team_for(1)):
            mlvq_prepare_scan(
                &cache.c, &self.loss, piece * ROWS_PER_PIECE, cache.end_of(piece),
                <mlvq_scan_row *>self.rows.part(0), &removals[piece, 0, 0],
            )
        self.removals = removals.base.sum(axis=0)

    def changes(self, Matrix candidates not None, const int32_t[::1] classes not None):
        """The change of loss if column j replaces the r-th prototype of its class, at [:, r, j].

        For counts the first axis is (fp, fn); otherwise it has length one.
        """
        cdef Py_ssize_t n_columns = candidates.c.n_columns, band
        require(candidates.c.n_rows == self.cache.n, "The matrix must have a row for each object.")
        require(classes.shape[0] == n_columns, "One class for each column.")
        require_classes(classes, self.cache.slots.c.n_classes)

        cdef Py_ssize_t depth = max(self.cache.slots.per_class)
        cdef double[:, :, ::1] changes = np.empty((self.removals.shape[0], depth, n_columns))
        cdef mlvq_scan scan = mlvq_scan(
            &self.cache.c, &self.loss, <mlvq_scan_row *>self.rows.part(0), &self.removals[0, 0],
            &candidates.c, &classes[0], depth, &changes[0, 0, 0],
        )
        # A column-major matrix is read in tiles, which must fit in the cache.
        cdef Py_ssize_t widest = 2048 if candidates.c.column_stride == candidates.c.cell_size else 256
        cdef Py_ssize_t width = band_width(n_columns, self.cache.n_threads, widest)
        cdef Py_ssize_t n_bands = ceil_div(n_columns, width)
        cdef int n_threads = team(self.cache.n_threads, n_bands, candidates.size() / 16)
        cdef Py_ssize_t n_slots = self.cache.slots.c.n_slots
        cdef Scratch scratch = Scratch(n_threads, mlvq_scan_scratch(n_slots, width))
        for band in prange(n_bands, nogil=True, schedule="dynamic", num_threads=n_threads):
            kernels.scan_swaps(
                &scan, band * width, piece_end(band, width, n_columns), scratch.part(threadid())
            )
        return np.divide(changes.base, self.loss.weight_scale, out=changes.base)
