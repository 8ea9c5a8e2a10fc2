/* Kernel bodies that summarise a matrix in one read. */
#ifndef MEDLVQ_SUMMARIES_H
#define MEDLVQ_SUMMARIES_H

#include "strips.h"

INLINE void value_range(const mlvq_matrix *matrix, ptrdiff_t begin, ptrdiff_t end, double range[2])
{
    enum { LANES = 16 }; /* few enough to stay in registers */
    char spare[STRIP_BYTES];
    double raw[MLVQ_STRIP], low[LANES], high[LANES], zero[LANES];
    for (int lane = 0; lane < LANES; lane++)
        low[lane] = INFINITY, high[lane] = -INFINITY, zero[lane] = 0.0;

    for (ptrdiff_t row = begin; row < end; row++)
        for (ptrdiff_t column = 0; column < matrix->n_columns; column += MLVQ_STRIP) {
            read_raw(matrix, strip_at(matrix, row, column, spare), raw);
            NO_UNROLL
            for (int lane = 0; lane < LANES; lane++) {
                double a = raw[lane], b = raw[lane + LANES];
                double c = raw[lane + 2 * LANES], d = raw[lane + 3 * LANES];
                double low_ab = MIN(a, b), low_cd = MIN(c, d), lowest = MIN(low_ab, low_cd);
                double high_ab = MAX(a, b), high_cd = MAX(c, d), highest = MAX(high_ab, high_cd);
                low[lane] = MIN(low[lane], lowest);
                high[lane] = MAX(high[lane], highest);
                /* Zero times a NaN or an infinity is a NaN, and a sum never loses one. */
                zero[lane] += 0.0 * a + 0.0 * b + 0.0 * c + 0.0 * d;
            }
        }

    for (int lane = 1; lane < LANES; lane++) {
        low[0] = MIN(low[0], low[lane]);
        high[0] = MAX(high[0], high[lane]);
        zero[0] += zero[lane];
    }
    range[0] = low[0] + zero[0];
    range[1] = high[0] + zero[0];
}

#endif
