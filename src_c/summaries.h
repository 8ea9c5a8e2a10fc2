/* Kernel bodies that summarise a matrix in one read. */
#ifndef MEDLVQ_SUMMARIES_H
#define MEDLVQ_SUMMARIES_H

#include "strips.h"

/* Flipping the lower bits of a negative number gives integers that order as the numbers do, with
 * infinities and NaNs at the two ends. Integer minima vectorise, and they lose no NaN. */
#define DEFINE_ORDER(NUMBER, KEY, LOWER_BITS)           \
    typedef KEY NUMBER##_key;                           \
    INLINE KEY NUMBER##_to_key(NUMBER value)            \
    {                                                   \
        KEY bits;                                       \
        memcpy(&bits, &value, sizeof bits);             \
        return bits ^ (bits < 0 ? LOWER_BITS : 0);      \
    }                                                   \
    INLINE double NUMBER##_from_key(KEY key)            \
    {                                                   \
        NUMBER value;                                   \
        key ^= key < 0 ? LOWER_BITS : 0;                \
        memcpy(&value, &key, sizeof value);             \
        return isfinite(value) ? value : NAN;           \
    }
DEFINE_ORDER(float, int32_t, INT32_MAX)
DEFINE_ORDER(double, int64_t, INT64_MAX)
#undef DEFINE_ORDER

INLINE void strips_range(const mlvq_matrix *matrix, const char *cells, ptrdiff_t n_strips,
                         double range[2])
{
#define RANGE(DTYPE, CELL, NUMBER, CONVERT)                                            \
    case DTYPE: {                                                                      \
        NUMBER##_key low = NUMBER##_to_key(INFINITY), high = NUMBER##_to_key(-INFINITY); \
        for (ptrdiff_t j = 0; j < n_strips * MLVQ_STRIP; j++) {                        \
            CELL cell;                                                                 \
            memcpy(&cell, cells + j * (ptrdiff_t)sizeof cell, sizeof cell);            \
            NUMBER##_key key = NUMBER##_to_key(CONVERT(cell));                         \
            low = MIN(low, key);                                                       \
            high = MAX(high, key);                                                     \
        }                                                                              \
        range[0] = NUMBER##_from_key(low);                                             \
        range[1] = NUMBER##_from_key(high);                                            \
        break;                                                                         \
    }
    switch (matrix->dtype) {
    default:
        FOR_EACH_DTYPE(RANGE)
    }
#undef RANGE
}

INLINE void value_range(const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double range[2])
{
    char spare[STRIP_BYTES];
    range[0] = INFINITY, range[1] = -INFINITY;
    for (ptrdiff_t row = begin; row < end; row++)
        for (ptrdiff_t column = 0, n; column < matrix->n_columns; column += n * MLVQ_STRIP) {
            double part[2];
            n = strips_in_a_row(matrix, column, matrix->n_columns);
            strips_range(matrix, strip_at(matrix, row, column, spare), n, part);
            if (isnan(part[0]) || isnan(part[1])) {
                range[0] = range[1] = NAN;
                return;
            }
            range[0] = MIN(range[0], part[0]);
            range[1] = MAX(range[1], part[1]);
        }
}

INLINE void class_sums(const mlvq_matrix *matrix, const int32_t *row_class,
                       const int32_t *column_class, ptrdiff_t begin, ptrdiff_t end,
                       double *restrict sums)
{
    char spare[STRIP_BYTES];
    _Alignas(CACHE_LINE) double raw[MLVQ_STRIP];
    memset(sums + begin, 0, (size_t)(end - begin) * sizeof *sums);
    for (ptrdiff_t row = 0; row < matrix->n_rows; row++) {
        prefetcher ahead = prefetcher_below(matrix, row, begin, end);
        int32_t label = row_class[row];
        for (ptrdiff_t column = begin; column < end; column += MLVQ_STRIP) {
            prefetch_strip(&ahead);
            read_raw(matrix, strip_at(matrix, row, column, spare), raw);
            for (ptrdiff_t lane = 0, n = MIN(end - column, MLVQ_STRIP); lane < n; lane++) {
                double value = raw[lane];
                sums[column + lane] += column_class[column + lane] == label ? value : 0.0;
            }
        }
    }
}

INLINE uint32_t slot_of(double value)
{
    uint64_t bits = bits_of_double(value);
    uint32_t hash = ((uint32_t)(bits >> 32) ^ (uint32_t)bits) * 0x9e3779b1u;
    return hash / (0x100000000u / MLVQ_SET_SLOTS);
}

INLINE uint64_t differing_bits(const double *a, const double *b)
{
    uint64_t a_bits, b_bits;
    memcpy(&a_bits, a, sizeof a_bits);
    memcpy(&b_bits, b, sizeof b_bits);
    return a_bits ^ b_bits;
}

INLINE void add_distinct(const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double *set,
                         ptrdiff_t *room)
{
    char spare[STRIP_BYTES];
    _Alignas(CACHE_LINE) double raw[MLVQ_STRIP];
    _Alignas(CACHE_LINE) uint32_t slots[MLVQ_STRIP];
    for (ptrdiff_t row = begin; row < end; row++) {
        prefetcher ahead = prefetcher_below(matrix, row, 0, matrix->n_columns);
        for (ptrdiff_t column = 0; column < matrix->n_columns; column += MLVQ_STRIP) {
            prefetch_strip(&ahead);
            read_raw(matrix, strip_at(matrix, row, column, spare), raw);
            for (int lane = 0; lane < MLVQ_STRIP; lane++)
                slots[lane] = slot_of(raw[lane]);
            /* Nearly every strip holds nothing new, which a loop without branches shows. */
            uint64_t news = 0;
            for (int lane = 0; lane < MLVQ_STRIP; lane++)
                news |= differing_bits(set + slots[lane], raw + lane);
            for (int lane = 0; news && lane < MLVQ_STRIP; lane++)
                for (uint32_t slot = slots[lane]; differing_bits(set + slot, raw + lane);
                     slot = (slot + 1) % MLVQ_SET_SLOTS)
                    if (isnan(set[slot])) {
                        if (--*room < 0)
                            return;
                        set[slot] = raw[lane];
                        break;
                    }
        }
    }
}

#endif
