# The C core as Cython sees it. src_c/medlvq.h says what each thing means.

from libc.stdint cimport int32_t, uint64_t

cdef extern from "medlvq.h" nogil:
    enum: MLVQ_STRIP, MLVQ_SET_SLOTS, MLVQ_RANK_BINS, MLVQ_VECTOR_GROUP

    ctypedef struct mlvq_sample:
        ptrdiff_t n
        const int32_t *labels
        const double *weights

    ctypedef struct mlvq_memberships:
        const double *p
        const double *q

    void mlvq_soft_confusion(const mlvq_sample *, const double *, double *)
    double mlvq_mcc_pair_sum(
        const mlvq_sample *, mlvq_memberships, double, mlvq_memberships, double)
    void mlvq_root_sums(const mlvq_sample *, mlvq_memberships, mlvq_memberships, double *)
    size_t mlvq_ordering_scratch(ptrdiff_t)
    double mlvq_auroc(const mlvq_sample *, int32_t, const double *, void *)
    void mlvq_order_table(const mlvq_sample *, const double *, const double *, void *, double *)

    ctypedef enum mlvq_dtype:
        MLVQ_INT8, MLVQ_INT16, MLVQ_INT32, MLVQ_INT64
        MLVQ_UINT8, MLVQ_UINT16, MLVQ_UINT32, MLVQ_UINT64
        MLVQ_HALF, MLVQ_FLOAT, MLVQ_DOUBLE, MLVQ_LONG_DOUBLE

    ctypedef struct mlvq_matrix:
        const char *cells
        ptrdiff_t n_rows, n_columns, row_stride, column_stride, cell_size
        mlvq_dtype dtype
        int byte_swapped
        double scale, offset

    void mlvq_read_column(const mlvq_matrix *, ptrdiff_t, ptrdiff_t, ptrdiff_t, double *)
    void mlvq_take_columns(
        const mlvq_matrix *, const ptrdiff_t *, ptrdiff_t, ptrdiff_t, ptrdiff_t, char *)

    ctypedef struct mlvq_context:
        ptrdiff_t n_feature_words, n_row_words
        const uint64_t *holders
        const double *counts
        const double *count_logs
        double entropy

    double mlvq_residual_entropy(
        const mlvq_context *, const uint64_t *, const uint64_t *, uint64_t *)

    ctypedef enum mlvq_rule:
        MLVQ_GLVQ, MLVQ_RSLVQ

    ctypedef struct mlvq_prototypes:
        mlvq_rule rule
        double sigma
        int32_t n_classes, n_slots
        const int32_t *first_slot
        const int32_t *slot_class
        const double *distances
        ptrdiff_t slot_stride, object_stride

    ctypedef struct mlvq_neighbours:
        pass

    ctypedef struct mlvq_model:
        mlvq_prototypes prototypes
        mlvq_sample sample
        mlvq_neighbours *neighbours
        double *gaussians
        double *masses

    ctypedef struct mlvq_swap:
        int32_t slot
        const double *column

    void mlvq_scores(
        const mlvq_prototypes *, mlvq_swap, ptrdiff_t, ptrdiff_t, ptrdiff_t, double *, double *)
    void mlvq_model_scores(const mlvq_model *, mlvq_swap, ptrdiff_t, ptrdiff_t, double *, double *)
    void mlvq_refresh(const mlvq_model *, mlvq_swap, ptrdiff_t, ptrdiff_t)
    void mlvq_class_counts(const mlvq_model *, mlvq_swap, ptrdiff_t, ptrdiff_t, double *, double *)

    ctypedef enum mlvq_loss_kind:
        MLVQ_LOSS_COUNTS, MLVQ_LOSS_COSTS, MLVQ_LOSS_RANKS

    ctypedef struct mlvq_loss:
        mlvq_loss_kind kind
        double sigma, weight_scale
        const float *miss_costs
        const float *alarm_costs
        const float *ranks

    ctypedef struct mlvq_scan_row:
        pass

    void mlvq_prepare_scan(
        const mlvq_model *, const mlvq_loss *, ptrdiff_t, ptrdiff_t, mlvq_scan_row *, double *)

    ctypedef struct mlvq_scan:
        const mlvq_model *model
        const mlvq_loss *loss
        const mlvq_scan_row *rows
        const double *removals
        const mlvq_matrix *candidates
        const int32_t *candidate_class
        ptrdiff_t depth
        double *changes

    size_t mlvq_scan_scratch(ptrdiff_t, ptrdiff_t)

    ctypedef struct mlvq_projection:
        const mlvq_matrix *candidates
        const float *centres
        const float *weights
        const float *vectors
        ptrdiff_t n_vectors
        double *sums

    size_t mlvq_projection_scratch(ptrdiff_t, ptrdiff_t)

    ctypedef struct mlvq_kernels:
        const char *name
        void (*value_range)(const mlvq_matrix *, ptrdiff_t, ptrdiff_t, double *) noexcept nogil
        void (*class_sums)(
            const mlvq_matrix *, const int32_t *, const int32_t *, ptrdiff_t, ptrdiff_t, double *
        ) noexcept nogil
        void (*add_distinct)(
            const mlvq_matrix *, ptrdiff_t, ptrdiff_t, double *, ptrdiff_t *
        ) noexcept nogil
        void (*descend)(
            const double *, ptrdiff_t, double, double, double, ptrdiff_t, double *, double *
        ) noexcept nogil
        void (*scan_swaps)(const mlvq_scan *, ptrdiff_t, ptrdiff_t, void *) noexcept nogil
        void (*project)(const mlvq_projection *, ptrdiff_t, ptrdiff_t, void *) noexcept nogil
        void (*jaccard)(
            const uint64_t *, const uint64_t *, const int32_t *, ptrdiff_t, ptrdiff_t, double *
        ) noexcept nogil

    const mlvq_kernels *mlvq_variant(int)
