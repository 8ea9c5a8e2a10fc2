/* The body of the swap scan.
 *
 * A candidate changes an object's loss by a `common` amount whichever prototype leaves, plus an
 * `extra` amount if the one that leaves is the object's nearest on that side. Summing the first
 * by candidate and the second by (slot, candidate) prices every swap in one read of the matrix.
 * Candidates lie across the vector lanes, so reads are contiguous and nothing is scattered.
 */
#ifndef MEDLVQ_SCAN_H
#define MEDLVQ_SCAN_H

#include "strips.h"

/* Sums stay in float for this many rows, and then move to double. */
enum { SCAN_ROWS = 8192 };

INLINE int planes_of(const mlvq_loss *loss)
{
    return loss->kind == MLVQ_LOSS_COUNTS ? 2 : 1;
}

/* 1 / sigma in base two. A steep finite slope stands in for sigma = 0. */
INLINE float glvq_slope(double sigma)
{
    return (float)(LOG2_E / MIN(MAX(sigma, 1e-20), 1e20));
}

/* Turns a dissimilarity into the root of its Gaussian's exponent in base two. */
INLINE float rslvq_slope(double sigma)
{
    return (float)(sqrt(LOG2_E) / MIN(MAX(sigma, 1e-18), 1e18));
}

/* The membership in the rival class for the margin z: 1 / (1 + 2^(slope z)), to 2e-7. The power
 * is itself a quotient, which shares the sigmoid's one division. */
INLINE float glvq_wrong(float z, float slope)
{
    float limit = MAX_EXPONENT / slope;
    z = at_least(at_most(z, limit), -limit);
    float whole = z * slope + ROUNDER, f = z * slope - (whole - ROUNDER);
    float even = f * f + 25.0391067f; /* a minimax fit of 2^f as above / below */
    float above = even + 8.67783884f * f, below = even - 8.67783884f * f;
    return below / (below + times_power_of_two(above, whole));
}

INLINE float loss_of(mlvq_loss_kind kind, const float *ranks, float wrong)
{
    return kind == MLVQ_LOSS_RANKS ? ranks[(int32_t)(wrong * MLVQ_RANK_BINS + 0.5f)] : wrong;
}

INLINE const float *ranks_of(const mlvq_loss *loss, int32_t label)
{
    return loss->kind == MLVQ_LOSS_RANKS ? loss->ranks + label * (MLVQ_RANK_BINS + 1) : NULL;
}

/* `extra` is added to the nearest slot of both sides in every lane. The sum under a slot of the
 * wrong class is never read, which saves masking it. */
#define STRIP_PARAMETERS                                                                         \
    mlvq_loss_kind kind, const mlvq_scan_row r, float slope,                                     \
        const float *restrict ranks, const float *restrict distances,                            \
        const int32_t *restrict classes, const float *restrict alarm_costs,                      \
        float *restrict common_sums, float *restrict own_sums, float *restrict rival_sums

/* Each strip is done in stages. In one loop, the CPU would wait on a lane's long chain of
 * divisions and products instead of overlapping the lanes. */
#define EACH_LANE for (int lane = 0; lane < MLVQ_STRIP; lane++)
#define IS_OWN (classes[lane] == r.label)
#define SIDE(field) (IS_OWN ? r.side[0].field : r.side[1].field)

INLINE void glvq_strip(STRIP_PARAMETERS)
{
    _Alignas(CACHE_LINE) float values[MLVQ_STRIP], totals[MLVQ_STRIP];
    EACH_LANE {
        /* The nearest on the candidate's side has left, unless the candidate is nearer still. */
        float own = at_most(distances[lane], r.side[0].glvq.second);
        float rival = at_most(distances[lane], r.side[1].glvq.second);
        own = IS_OWN ? own : r.side[0].glvq.nearest;
        rival = IS_OWN ? r.side[1].glvq.nearest : rival;
        totals[lane] = rival + own;
        values[lane] = (rival - own) / totals[lane];
    }
    EACH_LANE values[lane] = glvq_wrong(values[lane], slope);
    EACH_LANE {
        float loss = loss_of(kind, ranks, values[lane]), alarm_cost = alarm_costs[lane];
        if (kind == MLVQ_LOSS_COSTS) {
            int enters = !IS_OWN & (distances[lane] < r.side[1].glvq.second);
            loss *= enters ? r.miss_cost + alarm_cost : SIDE(glvq.cost);
        }
        float change = r.weight * loss - r.weight * r.loss;
        int is_nearest = totals[lane] < r.side[0].glvq.nearest + r.side[1].glvq.nearest;
        float common = is_nearest ? change : 0.0f;
        common_sums[lane] += common;
        own_sums[lane] += change - common;
        rival_sums[lane] += change - common;
    }
}

INLINE void rslvq_strip(STRIP_PARAMETERS)
{
    _Alignas(CACHE_LINE) float gaussians[MLVQ_STRIP], values[2][MLVQ_STRIP];
    EACH_LANE {
        float root = distances[lane] * slope;
        gaussians[lane] = quick_exp2(r.shift - root * root);
    }
#define WRONG(k)                                                                                  \
    EACH_LANE {                                                                                   \
        float cost = kind == MLVQ_LOSS_COSTS ? r.miss_cost + alarm_costs[lane] : 1.0f;            \
        float wrong_mass = SIDE(rslvq.wrong_mass[k]) + (IS_OWN ? 0.0f : cost) * gaussians[lane];  \
        values[k][lane] = wrong_mass / (SIDE(rslvq.mass[k]) + gaussians[lane]);                   \
    }                                                                                             \
    EACH_LANE values[k][lane] = loss_of(kind, ranks, values[k][lane]);
    WRONG(0)
    WRONG(1)
#undef WRONG
    EACH_LANE {
        float common = r.weight * (values[0][lane] - SIDE(rslvq.loss[0]));
        float extra = r.weight * (values[1][lane] - SIDE(rslvq.loss[1])) - common;
        common_sums[lane] += common;
        own_sums[lane] += extra;
        rival_sums[lane] += extra;
    }
}

#undef SIDE
#undef IS_OWN

/* The working arrays of one band of columns. sums[plane][slot] has the common sums last. */
typedef struct {
    ptrdiff_t begin, end, stride;
    int32_t *classes;
    float *alarm_costs, *distances, *sums;
} scan_band;

INLINE void scan_rows(const mlvq_scan *scan, scan_band band, ptrdiff_t first_row, ptrdiff_t end_row)
{
    const mlvq_matrix matrix = *scan->candidates;
    const mlvq_loss *loss = scan->loss;
    int is_glvq = scan->model->prototypes.rule == MLVQ_GLVQ;
    float slope = is_glvq ? glvq_slope(loss->sigma) : rslvq_slope(loss->sigma);
    ptrdiff_t n_slots = scan->model->prototypes.n_slots;

    for (ptrdiff_t i = first_row; i < end_row; i++) {
        const mlvq_scan_row row = scan->rows[i];
        const float *ranks = ranks_of(loss, row.label);
        float *sums = band.sums + (planes_of(loss) - 1) * row.label * (n_slots + 1) * band.stride;
        prefetcher ahead = prefetcher_below(&matrix, i, band.begin, band.end);
        ptrdiff_t in_tile = is_by_column(&matrix) ? (i - first_row) % TILE_ROWS : 0;
        float *distances = band.distances + in_tile * band.stride;
        if (!is_by_column(&matrix))
            read_band(&matrix, i, band.begin, band.end, distances);
        else if (!in_tile)
            read_turned(&matrix, i, MIN(end_row - i, TILE_ROWS), band.begin, band.end, distances,
                        band.stride);
/* A constant kind gives each case a loop of its own, with no branch left in it. */
#define RUN(strip, kind)                                                                           \
    for (ptrdiff_t j = 0; j < band.end - band.begin; j += MLVQ_STRIP) {                            \
        prefetch_strip(&ahead);                                                                    \
        strip(kind, row, slope, ranks, distances + j, band.classes + j, band.alarm_costs + j,      \
              sums + n_slots * band.stride + j, sums + row.side[0].slot * band.stride + j,         \
              sums + row.side[1].slot * band.stride + j);                                          \
    }
#define CASE(kind)                 \
    case kind:                     \
        if (is_glvq)               \
            RUN(glvq_strip, kind)  \
        else                       \
            RUN(rslvq_strip, kind) \
        break;
        switch (loss->kind) {
            CASE(MLVQ_LOSS_COUNTS)
            CASE(MLVQ_LOSS_COSTS)
            CASE(MLVQ_LOSS_RANKS)
        }
#undef CASE
#undef RUN
    }
}

/* Add the sums of the band to the changes of its swaps, or start these from the removals. */
INLINE void collect_changes(const mlvq_scan *scan, scan_band band, int is_first)
{
    const mlvq_prototypes *prototypes = &scan->model->prototypes;
    ptrdiff_t n_slots = prototypes->n_slots;
    for (int plane = 0; plane < planes_of(scan->loss); plane++) {
        const float *sums = band.sums + plane * (n_slots + 1) * band.stride;
        for (ptrdiff_t rank = 0; rank < scan->depth; rank++) {
            double *changes = scan->changes + band.begin +
                              (plane * scan->depth + rank) * scan->candidates->n_columns;
            for (ptrdiff_t j = 0; j < band.end - band.begin; j++) {
                ptrdiff_t slot = prototypes->first_slot[band.classes[j]] + rank;
                if (slot >= prototypes->first_slot[band.classes[j] + 1])
                    changes[j] = 0.0;
                else
                    changes[j] = (is_first ? scan->removals[plane * n_slots + slot] : changes[j]) +
                                 sums[slot * band.stride + j] + sums[n_slots * band.stride + j];
            }
        }
    }
}

INLINE void scan_swaps(const mlvq_scan *scan, ptrdiff_t begin, ptrdiff_t end, void *scratch)
{
    ptrdiff_t stride = padded_width(end - begin), n_rows = scan->candidates->n_rows;
    float *floats = scratch;
    scan_band band = {begin, end, stride, scratch, floats + stride, floats + 2 * stride,
                      floats + (2 + TILE_ROWS) * stride};
    for (ptrdiff_t j = 0; j < stride; j++) {
        int32_t c = band.classes[j] = scan->candidate_class[MIN(begin + j, end - 1)];
        band.alarm_costs[j] =
            scan->loss->kind == MLVQ_LOSS_COSTS ? scan->loss->alarm_costs[c] : 0.0f;
    }
    ptrdiff_t n_sums = planes_of(scan->loss) * (scan->model->prototypes.n_slots + 1) * stride;
    for (ptrdiff_t row = 0; row < n_rows; row += SCAN_ROWS) {
        memset(band.sums, 0, (size_t)n_sums * sizeof *band.sums);
        scan_rows(scan, band, row, MIN(row + SCAN_ROWS, n_rows));
        collect_changes(scan, band, row == 0);
    }
}

#endif
