/* The contracts of the C core.
 *
 * Every function does arithmetic on memory that the caller owns. None allocates, prints, draws
 * random numbers or starts a thread: callers spread ranges over threads, and a result never
 * depends on which thread computed it. Arrays are dense and row-major unless strides are given.
 */
#ifndef MEDLVQ_H
#define MEDLVQ_H

#include <stddef.h>
#include <stdint.h>

/* ---- Measures of two classes. Labels are 0 and 1; weights may be NULL for all ones. ---- */

typedef struct {
    ptrdiff_t n;
    const int32_t *labels;
    const double *weights;
} mlvq_sample;

/* counts = {tp, fp, fn, tn} for memberships p in class 1. */
void mlvq_soft_confusion(const mlvq_sample *sample, const double *p, double counts[4]);

/* Memberships in class 1 (p) and class 0 (q). Both are given since 1 - p loses a tiny q. */
typedef struct {
    const double *p, *q;
} mlvq_memberships;

/* The sum over ordered pairs of g0 ln(g / 2), where g = 2 + ([+]i [-]j - [-]i [+]j) p_i q_j / root
 * and g0 is the same term `before`. Weights must be 0 or at least 1. A root of 0 makes g = 2. */
double mlvq_mcc_pair_sum(const mlvq_sample *sample, mlvq_memberships before, double root_before,
                         mlvq_memberships after, double root_after);

/* sums = {over negatives of sqrt(q0 q), over positives of sqrt(p0 p)}: the factors of the pair
 * sums of the two G measures. */
void mlvq_root_sums(const mlvq_sample *sample, mlvq_memberships before, mlvq_memberships after,
                    double sums[2]);

/* Bytes of scratch for the next two functions. Scores must not be NaN. */
size_t mlvq_ordering_scratch(ptrdiff_t n);

/* The area under the ROC curve of class `positive` against all others; ties get half credit. */
double mlvq_auroc(const mlvq_sample *sample, int32_t positive, const double *scores, void *scratch);

/* table[3 * a + b] is the weight of the (positive, negative) pairs ordered a `before` and b
 * `after`: 0, 1 or 2 as the positive's score is lower, equal or higher. */
void mlvq_order_table(const mlvq_sample *sample, const double *before, const double *after,
                      void *scratch, double table[9]);

/* ---- A matrix as the user holds it: any real type, strides, alignment and byte order. ---- */

typedef enum {
    MLVQ_INT8, MLVQ_INT16, MLVQ_INT32, MLVQ_INT64,
    MLVQ_UINT8, MLVQ_UINT16, MLVQ_UINT32, MLVQ_UINT64,
    MLVQ_HALF, MLVQ_FLOAT, MLVQ_DOUBLE, MLVQ_LONG_DOUBLE
} mlvq_dtype;

/* A cell x stands for the dissimilarity max(scale * x + offset, 0). The scale is a signed power
 * of two, which is exact, and brings any unit into the range of float. */
typedef struct {
    const char *cells;
    ptrdiff_t n_rows, n_columns, row_stride, column_stride, cell_size; /* strides in bytes */
    mlvq_dtype dtype;
    int byte_swapped;
    double scale, offset;
} mlvq_matrix;

/* Vector kernels take columns in strips of this many, one column to a lane. */
enum { MLVQ_STRIP = 64 };

/* The dissimilarities of rows [begin, end) in one column, into out[begin, end). */
void mlvq_read_column(const mlvq_matrix *matrix, ptrdiff_t column, ptrdiff_t begin, ptrdiff_t end,
                      double *out);

/* Copy the raw cells of rows [begin, end) at `columns` into those rows of out[n_rows][n]. */
void mlvq_take_columns(const mlvq_matrix *matrix, const ptrdiff_t *columns, ptrdiff_t n,
                       ptrdiff_t begin, ptrdiff_t end, char *out);

/* A set of doubles is an array of this many slots, NaN where empty. */
enum { MLVQ_SET_SLOTS = 1 << 16 };

/* ---- The residual-entropy similarity of two sets. ---- */

/* The distinct rows of a context, as bits in 64-bit words, the first bit lowest. */
typedef struct {
    ptrdiff_t n_feature_words, n_row_words;
    const uint64_t *holders;           /* [64 * n_feature_words][n_row_words]: rows with a feature */
    const double *counts, *count_logs; /* [64 * n_row_words]: of each row, c and c log2(c) */
    double entropy;                    /* of all rows, in bits */
} mlvq_context;

/* Scratch holds n_row_words words. */
double mlvq_residual_entropy(const mlvq_context *context, const uint64_t *a, const uint64_t *b,
                             uint64_t *scratch);

/* ---- Median LVQ, exactly, in double. ---- */

typedef enum { MLVQ_GLVQ, MLVQ_RSLVQ } mlvq_rule;

/* Prototypes sit in slots ordered by class: class c has [first_slot[c], first_slot[c + 1]). */
typedef struct {
    mlvq_rule rule;
    double sigma;
    int32_t n_classes, n_slots;
    const int32_t *first_slot, *slot_class;
    const double *distances; /* to slot k from object i at k * slot_stride + i * object_stride */
    ptrdiff_t slot_stride, object_stride;
} mlvq_prototypes;

/* An object's nearest and second-nearest prototype, of its own class and of the others. */
typedef struct {
    double own[2], rival[2];
    double right, wrong; /* GLVQ memberships in its own and in the rival's class */
    int32_t own_slot, rival_slot, rival_class[2];
} mlvq_neighbours;

/* Prototypes in training, with what is cached to make a swap cheap to try. */
typedef struct {
    mlvq_prototypes prototypes;
    mlvq_sample sample;          /* labels in [0, n_classes); weights not NULL */
    mlvq_neighbours *neighbours; /* [n] */
    double *gaussians;           /* RSLVQ, [n_slots][n]: relative to the object's largest */
    double *masses;              /* RSLVQ, [n_classes][n]: the Gaussians summed by class */
} mlvq_model;

/* The object with dissimilarities `column` in place of the prototype in `slot`; -1 for no swap. */
typedef struct {
    int32_t slot;
    const double *column;
} mlvq_swap;

/* The score of each class against the rest for objects [begin, end), into scores[c * n + i].
 * With two classes only class 1 is scored, into scores[i]. Scratch holds n_classes doubles. */
void mlvq_scores(const mlvq_prototypes *prototypes, mlvq_swap swap, ptrdiff_t n, ptrdiff_t begin,
                 ptrdiff_t end, double *scratch, double *scores);

/* The same for a model, from its cache where that is quicker. */
void mlvq_model_scores(const mlvq_model *model, mlvq_swap swap, ptrdiff_t begin, ptrdiff_t end,
                       double *scratch, double *scores);

/* Bring the cache of objects [begin, end) up to date. `left` gives the slot that has changed and
 * the column that it held; with slot -1 all is rebuilt. */
void mlvq_refresh(const mlvq_model *model, mlvq_swap left, ptrdiff_t begin, ptrdiff_t end);

/* The soft counts {tp, fp, fn}[n_classes] of objects [begin, end), each class against the rest.
 * Scratch holds n_classes doubles. */
void mlvq_class_counts(const mlvq_model *model, mlvq_swap swap, ptrdiff_t begin, ptrdiff_t end,
                       double *scratch, double *counts);

/* ---- The scan of all swaps at once, in float. ---- */

/* What an object of class y loses when it has membership m in a rival class c. */
typedef enum {
    MLVQ_LOSS_COUNTS, /* m, summed apart for each of two classes: the soft fp and fn */
    MLVQ_LOSS_COSTS,  /* m (miss_costs[y] + alarm_costs[c]): the slope of a many-class measure */
    MLVQ_LOSS_RANKS   /* ranks[y][bin of m]: the share of pairs in the wrong order */
} mlvq_loss_kind;

enum { MLVQ_RANK_BINS = 2048 };

typedef struct {
    mlvq_loss_kind kind;
    double sigma, weight_scale;
    const float *miss_costs, *alarm_costs; /* [n_classes] */
    const float *ranks;                    /* [n_classes][MLVQ_RANK_BINS + 1], by rounded m */
} mlvq_loss;

/* An object as the scan sees it. side[0] faces candidates of its own class, side[1] all others. */
typedef struct {
    int32_t label;
    float weight, miss_cost;
    float loss;  /* GLVQ: the present loss */
    float shift; /* RSLVQ: the smallest exponent */
    struct {
        int32_t slot; /* the nearest prototype on this side */
        union {
            /* The cost is that of the nearest rival once this side's nearest has left. */
            struct { float nearest, second, cost; } glvq;
            /* What remains when [0] a typical other prototype or [1] the nearest one leaves. */
            struct { float mass[2], wrong_mass[2], loss[2]; } rslvq;
        };
    } side[2];
} mlvq_scan_row;

/* Fill rows[begin, end). removals[plane][n_slots] gets the part of these objects' change of loss
 * that depends only on the slot. There are two planes for MLVQ_LOSS_COUNTS, and otherwise one. */
void mlvq_prepare_scan(const mlvq_model *model, const mlvq_loss *loss, ptrdiff_t begin,
                       ptrdiff_t end, mlvq_scan_row *rows, double *removals);

typedef struct {
    const mlvq_model *model;
    const mlvq_loss *loss;
    const mlvq_scan_row *rows;
    const double *removals;
    const mlvq_matrix *candidates;
    const int32_t *candidate_class; /* [n_columns] */
    ptrdiff_t depth;                /* the most slots that a class has */
    double *changes;                /* [plane][depth][n_columns] */
} mlvq_scan;

/* Bytes of scratch to scan `width` columns. */
size_t mlvq_scan_scratch(ptrdiff_t n_slots, ptrdiff_t width);

/* ---- Products of every column with a few vectors, for picking a linear model's columns. ---- */

/* Vectors are taken this many at a time, so their number must be a multiple. */
enum { MLVQ_VECTOR_GROUP = 4 };

typedef struct {
    const mlvq_matrix *candidates;
    const float *centres; /* [n_columns], taken off each dissimilarity to save digits */
    const float *weights; /* [n_rows] */
    const float *vectors; /* [n_rows][n_vectors] */
    ptrdiff_t n_vectors;
    double *sums; /* [n_vectors + 1][n_columns]: the products, and last the weighted squares */
} mlvq_projection;

/* Bytes of scratch to project `width` columns. */
size_t mlvq_projection_scratch(ptrdiff_t n_vectors, ptrdiff_t width);

/* ---- Kernels built once for each kind of CPU. ---- */

typedef struct {
    const char *name;

    /* range = {min, max} of the raw cells in rows [begin, end); NaN if any cell is not finite. */
    void (*value_range)(const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double range[2]);

    /* sums[j], for j in [begin, end), is the sum of the raw cells of column j in the rows of its
     * own class. */
    void (*class_sums)(const mlvq_matrix *matrix, const int32_t *row_class,
                       const int32_t *column_class, ptrdiff_t begin, ptrdiff_t end, double *sums);

    /* Add the raw cells of rows [begin, end), which must be finite, to a set that has room for
     * *room more, at most half its slots. Stops with *room at -1 if that is not enough. */
    void (*add_distinct)(const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double *set,
                         ptrdiff_t *room);

    /* Minimise a'Ga / 2 - c'a + epsilon |a|_1 with |a_j| <= box, for G[n][n] with a unit diagonal,
     * by coordinate descent from `a`. `slopes` holds c - Ga on entry and on return. Stops after
     * n_sweeps sweeps, or after one in which no coordinate moves by more than `tolerance`. */
    void (*descend)(const double *gram, ptrdiff_t n, double epsilon, double box, double tolerance,
                    ptrdiff_t n_sweeps, double *a, double *slopes);

    /* changes[plane][r][j] is the change of loss if column j in [begin, end) replaces the r-th
     * prototype of its class; 0 past the last. Exact under GLVQ, an estimate under RSLVQ. */
    void (*scan_swaps)(const mlvq_scan *scan, ptrdiff_t begin, ptrdiff_t end, void *scratch);

    /* Fill the sums of columns [begin, end). Products are in float, and long sums in double. */
    void (*project)(const mlvq_projection *job, ptrdiff_t begin, ptrdiff_t end, void *scratch);

    /* out[j] is the Jaccard distance between the bit sets a[n_words] and b[j][n_words], which have
     * b_sizes[j] bits set. It is 0 between two empty sets. */
    void (*jaccard)(const uint64_t *a, const uint64_t *b, const int32_t *b_sizes, ptrdiff_t n_b,
                    ptrdiff_t n_words, double *out);
} mlvq_kernels;

/* The variants that this CPU can run, from 0 (portable) to the fastest, and then NULL. */
const mlvq_kernels *mlvq_variant(int index);

#endif
