# The GLVQ and RSLVQ rules in float64: scores for prediction, and exact trials for training.

cdef mlvq_swap NO_SWAP = mlvq_swap(-1, NULL)


@cython.final
cdef class Slots:
    """A rule, and how many prototypes each class has. Slots are ordered by class."""
    cdef mlvq_prototypes c
    cdef readonly object rule, per_class
    cdef const int32_t[::1] first_slot, slot_class

    def __cinit__(self, str rule, per_class):
        require(len(per_class) >= 2 and min(per_class) >= 1, "Two classes or more need a slot each.")
        self.rule, self.per_class = rule, per_class
        self.first_slot = np.cumsum([0, *per_class], dtype=np.int32)
        self.slot_class = np.repeat(np.arange(len(per_class), dtype=np.int32), per_class)
        self.c.rule = {"glvq": MLVQ_GLVQ, "rslvq": MLVQ_RSLVQ}[rule]
        self.c.n_classes, self.c.n_slots = len(per_class), self.slot_class.shape[0]
        self.c.first_slot, self.c.slot_class = &self.first_slot[0], &self.slot_class[0]

    def __reduce__(self):
        return Slots, (self.rule, self.per_class)

    cdef inline Py_ssize_t n_scores(self) noexcept nogil:
        return 1 if self.c.n_classes == 2 else self.c.n_classes

    cdef int check_width(self, double sigma) except -1:
        return require(sigma > 0 or (sigma == 0 and self.c.rule == MLVQ_GLVQ), "Bad sigma.")

    def scores(self, const double[:, ::1] distances not None, double sigma):
        """From (n, n_slots) dissimilarities, (n_classes, n) scores; for two classes (1, n)."""
        cdef Py_ssize_t n = distances.shape[0]
        require(n > 0 and distances.shape[1] == self.c.n_slots, "One column for each slot.")
        self.check_width(sigma)
        cdef mlvq_prototypes prototypes = self.c
        prototypes.sigma, prototypes.distances = sigma, &distances[0, 0]
        prototypes.slot_stride, prototypes.object_stride = 1, self.c.n_slots
        cdef double[::1] scratch = np.empty(self.c.n_classes)
        cdef double[:, ::1] scores = np.empty((self.n_scores(), n))
        with nogil:
            mlvq_scores(&prototypes, NO_SWAP, n, 0, n, &scratch[0], &scores[0, 0])
        return scores.base


@cython.final
cdef class NeighbourCache:
    """Each object's nearest prototypes, kept up to date so that a swap is quick to try.

    It takes over `distances`, of shape (n_slots, n_objects).
    The trials take swaps as three arguments: a matrix, slots, and the columns to put in them.
    """
    cdef mlvq_model c
    cdef readonly Slots slots
    cdef double[:, ::1] distances, gaussians, masses
    cdef const int32_t[::1] labels
    cdef const double[::1] weights
    cdef Scratch neighbours
    cdef Py_ssize_t n, n_pieces
    cdef int n_threads

    def __cinit__(
        self, Slots slots not None, double[:, ::1] distances not None, double sigma,
        const int32_t[::1] labels not None, const double[::1] weights not None, int n_threads,
    ):
        self.n = labels.shape[0]
        require(self.n > 0 and weights.shape[0] == self.n, "One weight for each label.")
        require(
            distances.shape[0] == slots.c.n_slots and distances.shape[1] == self.n,
            "The distances must have shape (n_slots, n_objects).",
        )
        require_classes(labels, slots.c.n_classes)
        self.slots, self.distances, self.labels, self.weights = slots, distances, labels, weights
        self.n_pieces, self.n_threads = ceil_div(self.n, ROWS_PER_PIECE), max(n_threads, 1)

        self.c.prototypes = slots.c
        self.c.prototypes.distances = &distances[0, 0]
        self.c.prototypes.slot_stride, self.c.prototypes.object_stride = self.n, 1
        self.c.sample = mlvq_sample(self.n, &labels[0], &weights[0])
        self.neighbours = Scratch(1, self.n * sizeof(mlvq_neighbours))
        self.c.neighbours = <mlvq_neighbours *>self.neighbours.part(0)
        if slots.c.rule == MLVQ_RSLVQ:
            self.gaussians = np.empty((slots.c.n_slots, self.n))
            self.masses = np.empty((slots.c.n_classes, self.n))
            self.c.gaussians, self.c.masses = &self.gaussians[0, 0], &self.masses[0, 0]
        self.set_sigma(sigma)

    cdef inline int team_for(self, Py_ssize_t n_swaps) noexcept nogil:
        return team(self.n_threads, n_swaps * self.n_pieces, <double>n_swaps * self.n)

    cdef inline Py_ssize_t end_of(self, Py_ssize_t piece) noexcept nogil:
        return piece_end(piece, ROWS_PER_PIECE, self.n)

    cdef int check_swaps(
        self, Matrix matrix, const Py_ssize_t[::1] slots, const Py_ssize_t[::1] columns
    ) except -1:
        require(matrix.c.n_rows == self.n, "The matrix must have a row for each object.")
        require(slots.shape[0] == columns.shape[0] > 0, "One column for each slot.")
        require_indices(columns, matrix.c.n_columns)
        cdef Py_ssize_t i
        for i in range(slots.shape[0]):
            require(-1 <= slots[i] < self.slots.c.n_slots, "A slot is out of range.")
        return 0

    def set_sigma(self, double sigma):
        self.slots.check_width(sigma)
        self.c.prototypes.sigma = sigma
        cdef Py_ssize_t piece
        for piece in prange(self.n_pieces, nogil=True, num_threads=self.team_for(1)):
            mlvq_refresh(&self.c, NO_SWAP, piece * ROWS_PER_PIECE, self.end_of(piece))

    def swap(self, Matrix matrix not None, int slot, Py_ssize_t column):
        require(matrix.c.n_rows == self.n, "The matrix must have a row for each object.")
        require(0 <= slot < self.slots.c.n_slots and 0 <= column < matrix.c.n_columns, "Bad swap.")
        cdef double[::1] left = np.array(self.distances.base[slot])
        cdef Py_ssize_t piece, begin
        for piece in prange(self.n_pieces, nogil=True, num_threads=self.team_for(1)):
            begin = piece * ROWS_PER_PIECE
            mlvq_read_column(&matrix.c, column, begin, self.end_of(piece), &self.distances[slot, 0])
            mlvq_refresh(&self.c, mlvq_swap(slot, &left[0]), begin, self.end_of(piece))

    def try_counts(
        self, Matrix matrix not None, const Py_ssize_t[::1] slots not None,
        const Py_ssize_t[::1] columns not None,
    ):
        """Soft (tp, fp, fn) after each swap, of shape (n_swaps, 3, n_classes). Slot -1 is none."""
        self.check_swaps(matrix, slots, columns)
        cdef Py_ssize_t n_swaps = slots.shape[0], n_classes = self.slots.c.n_classes
        cdef int n_threads = self.team_for(n_swaps)
        cdef double[:, :, :, ::1] counts = np.empty((n_swaps, self.n_pieces, 3, n_classes))
        cdef Scratch scratch = Scratch(n_threads, (self.n + 4 * n_classes) * sizeof(double))
        cdef Py_ssize_t task, swap, piece, begin
        cdef double *column
        cdef double *sums
        for task in prange(n_swaps * self.n_pieces, nogil=True, num_threads=n_threads):
            swap, piece = task // self.n_pieces, task % self.n_pieces
            begin = piece * ROWS_PER_PIECE
            column = <double *>scratch.part(threadid())
            sums = column + self.n + n_classes  # private, or threads would share cache lines
            mlvq_read_column(&matrix.c, columns[swap], begin, self.end_of(piece), column)
            mlvq_class_counts(
                &self.c, mlvq_swap(<int32_t>slots[swap], column), begin, self.end_of(piece),
                column + self.n, sums,
            )
            memcpy(&counts[swap, piece, 0, 0], sums, 3 * n_classes * sizeof(double))
        return counts.base.sum(axis=1)

    def try_scores(self, Matrix matrix not None, int slot, Py_ssize_t column):
        """The scores after one swap, shaped as those of `Slots.scores`. Slot -1 is none."""
        self.check_swaps(matrix, np.array([slot], np.intp), np.array([column], np.intp))
        cdef int n_threads = self.team_for(1)
        cdef double[:, ::1] scores = np.empty((self.slots.n_scores(), self.n))
        cdef double[::1] entering = np.empty(self.n)
        cdef Scratch scratch = Scratch(n_threads, self.slots.c.n_classes * sizeof(double))
        cdef Py_ssize_t piece, begin
        for piece in prange(self.n_pieces, nogil=True, num_threads=n_threads):
            begin = piece * ROWS_PER_PIECE
            mlvq_read_column(&matrix.c, column, begin, self.end_of(piece), &entering[0])
            mlvq_model_scores(
                &self.c, mlvq_swap(slot, &entering[0]), begin, self.end_of(piece),
                <double *>scratch.part(threadid()), &scores[0, 0],
            )
        return scores.base

    def try_auroc(
        self, Matrix matrix not None, const Py_ssize_t[::1] slots not None,
        const Py_ssize_t[::1] columns not None,
    ):
        """The AUROC after each swap; with many classes, its mean over them. Slot -1 is none."""
        self.check_swaps(matrix, slots, columns)
        cdef Py_ssize_t n_swaps = slots.shape[0], n_scores = self.slots.n_scores(), swap, c
        cdef int n_threads = team(self.n_threads, n_swaps, <double>n_swaps * self.n)
        cdef double[:, ::1] areas = np.empty((n_swaps, n_scores))
        cdef Scratch sorting = Scratch(n_threads, mlvq_ordering_scratch(self.n))
        cdef Scratch scratch = Scratch(
            n_threads, ((1 + n_scores) * self.n + self.slots.c.n_classes) * sizeof(double)
        )
        cdef double *column
        cdef double *scores
        for swap in prange(n_swaps, nogil=True, num_threads=n_threads):
            column = <double *>scratch.part(threadid())
            scores = column + self.n
            mlvq_read_column(&matrix.c, columns[swap], 0, self.n, column)
            mlvq_model_scores(
                &self.c, mlvq_swap(<int32_t>slots[swap], column), 0, self.n,
                scores + n_scores * self.n, scores,
            )
            for c in range(n_scores):
                areas[swap, c] = mlvq_auroc(
                    &self.c.sample, <int32_t>(c + (n_scores == 1)), scores + c * self.n,
                    sorting.part(threadid()),
                )
        return areas.base.mean(axis=1)
