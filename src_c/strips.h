/* Reading a strip of any matrix into floats or doubles, so that each kernel is written once. */
#ifndef MEDLVQ_STRIPS_H
#define MEDLVQ_STRIPS_H

#include "common.h"

/* Dissimilarities are capped at FAR in float, where their squares are still finite. */
#define FAR 1e18f

enum { STRIP_BYTES = MLVQ_STRIP * sizeof(long double) };

INLINE float float_of_half(uint16_t half)
{
    uint32_t magnitude = (uint32_t)(half & 0x7fff) << 13, sign = (uint32_t)(half & 0x8000) << 16;
    uint32_t finite = bits_of_float(float_of_bits(magnitude) * 0x1p112f);
    return float_of_bits(sign | ((half & 0x7c00) == 0x7c00 ? magnitude | 0x7f800000u : finite));
}

/* X(dtype, its C type, a type that holds its values, the conversion to that type) */
#define FOR_EACH_DTYPE(X)                       \
    X(MLVQ_INT8, int8_t, float, (float))        \
    X(MLVQ_INT16, int16_t, float, (float))      \
    X(MLVQ_INT32, int32_t, double, (double))    \
    X(MLVQ_INT64, int64_t, double, (double))    \
    X(MLVQ_UINT8, uint8_t, float, (float))      \
    X(MLVQ_UINT16, uint16_t, float, (float))    \
    X(MLVQ_UINT32, uint32_t, double, (double))  \
    X(MLVQ_UINT64, uint64_t, double, (double))  \
    X(MLVQ_HALF, uint16_t, float, float_of_half) \
    X(MLVQ_FLOAT, float, float, (float))        \
    X(MLVQ_DOUBLE, double, double, (double))    \
    X(MLVQ_LONG_DOUBLE, long double, double, (double))

INLINE const char *cell_at(const mlvq_matrix *matrix, ptrdiff_t row, ptrdiff_t column)
{
    return matrix->cells + row * matrix->row_stride + column * matrix->column_stride;
}

/* Copy n cells that lie `stride` apart into a whole strip in this machine's byte order. The last
 * cell fills any spare lanes. */
void mlvq_gather_strip(const mlvq_matrix *matrix, const char *cells, ptrdiff_t stride, ptrdiff_t n,
                       char *strip);

/* The strip that starts at (row, column): in place if it can be, and otherwise in `spare`. */
INLINE const char *strip_at(const mlvq_matrix *matrix, ptrdiff_t row, ptrdiff_t column, char *spare)
{
    const char *cells = cell_at(matrix, row, column);
    ptrdiff_t n = matrix->n_columns - column;
    if (n >= MLVQ_STRIP && matrix->column_stride == matrix->cell_size && !matrix->byte_swapped)
        return cells;
    mlvq_gather_strip(matrix, cells, matrix->column_stride, MIN(n, MLVQ_STRIP), spare);
    return spare;
}

/* Kernels walk down a band of columns, in jumps that the CPU does not foresee. Called with each
 * strip, this asks for the same strip some rows on. */
INLINE void prefetch_below(const mlvq_matrix *matrix, ptrdiff_t row, ptrdiff_t column,
                           ptrdiff_t rows_ahead)
{
    ptrdiff_t n = MIN(matrix->n_columns - column, MLVQ_STRIP);
    if (matrix->column_stride == matrix->cell_size) {
        const char *cells = cell_at(matrix, MIN(row + rows_ahead, matrix->n_rows - 1), column);
        for (ptrdiff_t byte = 0; byte < n * matrix->cell_size; byte += CACHE_LINE)
            PREFETCH(cells + byte);
    } else { /* Column-major: a line serves eight rows or more, so the lanes take turns. */
        const char *cells = cell_at(matrix, MIN(row + 48, matrix->n_rows - 1), column);
        for (ptrdiff_t lane = row % 8; lane < n; lane += 8)
            PREFETCH(cells + lane * matrix->column_stride);
    }
}

INLINE ptrdiff_t rows_ahead_for(ptrdiff_t band_width)
{
    return 1 + 1024 / MAX(band_width, MLVQ_STRIP);
}

INLINE void read_raw(const mlvq_matrix *matrix, const char *restrict strip, double *restrict out)
{
#define READ(DTYPE, CELL, NUMBER, CONVERT)                            \
    case DTYPE:                                                       \
        for (int lane = 0; lane < MLVQ_STRIP; lane++) {               \
            CELL cell;                                                \
            memcpy(&cell, strip + lane * sizeof cell, sizeof cell);   \
            out[lane] = CONVERT(cell);                                \
        }                                                             \
        break;
    switch (matrix->dtype) {
    default:
        FOR_EACH_DTYPE(READ)
    }
#undef READ
}

INLINE void read_dissimilarities(const mlvq_matrix *matrix, const char *restrict strip,
                                 float *restrict out)
{
#define READ(DTYPE, CELL, NUMBER, CONVERT)                                       \
    case DTYPE: {                                                                \
        NUMBER scale = (NUMBER)matrix->scale, offset = (NUMBER)matrix->offset;   \
        for (int lane = 0; lane < MLVQ_STRIP; lane++) {                          \
            CELL cell;                                                           \
            memcpy(&cell, strip + lane * sizeof cell, sizeof cell);              \
            float value = (float)(CONVERT(cell) * scale + offset);               \
            out[lane] = at_most(positive_part(value), FAR);                      \
        }                                                                        \
        break;                                                                   \
    }
    switch (matrix->dtype) {
    default:
        FOR_EACH_DTYPE(READ)
    }
#undef READ
}

#endif
