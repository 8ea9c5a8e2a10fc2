/* Reading a strip of any matrix into floats or doubles, so that each kernel is written once. */
#ifndef MEDLVQ_STRIPS_H
#define MEDLVQ_STRIPS_H

#include "common.h"

/* In float, no dissimilarity is less than this, so a quotient of two is never 0 / 0. */
#define NEAR 1e-30f

enum { STRIP_BYTES = MLVQ_STRIP * sizeof(long double), TILE_ROWS = 64 };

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

INLINE int is_in_place(const mlvq_matrix *matrix)
{
    return matrix->column_stride == matrix->cell_size && !matrix->byte_swapped;
}

/* The strip that starts at (row, column): in place if it can be, and otherwise in `spare`. */
INLINE const char *strip_at(const mlvq_matrix *matrix, ptrdiff_t row, ptrdiff_t column, char *spare)
{
    const char *cells = cell_at(matrix, row, column);
    ptrdiff_t n = matrix->n_columns - column;
    if (n >= MLVQ_STRIP && is_in_place(matrix))
        return cells;
    mlvq_gather_strip(matrix, cells, matrix->column_stride, MIN(n, MLVQ_STRIP), spare);
    return spare;
}

/* How many strips before column `end` can be read in one go from what strip_at returns. */
INLINE ptrdiff_t strips_in_a_row(const mlvq_matrix *matrix, ptrdiff_t column, ptrdiff_t end)
{
    return is_in_place(matrix) ? MAX((end - column) / MLVQ_STRIP, 1) : 1;
}

INLINE void read_raw(const mlvq_matrix *matrix, const char *restrict strip, double *restrict out)
{
#define READ(DTYPE, CELL, NUMBER, CONVERT)                          \
    case DTYPE:                                                     \
        for (int lane = 0; lane < MLVQ_STRIP; lane++) {             \
            CELL cell;                                              \
            memcpy(&cell, strip + lane * sizeof cell, sizeof cell); \
            out[lane] = CONVERT(cell);                              \
        }                                                           \
        break;
    switch (matrix->dtype) {
    default:
        FOR_EACH_DTYPE(READ)
    }
#undef READ
}

INLINE void read_strips(const mlvq_matrix *matrix, const char *restrict cells, ptrdiff_t n_strips,
                        float *restrict out)
{
#define READ(DTYPE, CELL, NUMBER, CONVERT)                                              \
    case DTYPE: {                                                                       \
        NUMBER scale = (NUMBER)matrix->scale, offset = (NUMBER)matrix->offset;          \
        for (ptrdiff_t j = 0; j < n_strips * MLVQ_STRIP; j++) {                         \
            CELL cell;                                                                  \
            memcpy(&cell, cells + j * (ptrdiff_t)sizeof cell, sizeof cell);             \
            out[j] = at_least_positive((float)(CONVERT(cell) * scale + offset), NEAR);  \
        }                                                                               \
        break;                                                                          \
    }
    switch (matrix->dtype) {
    default:
        FOR_EACH_DTYPE(READ)
    }
#undef READ
}

/* The dissimilarities of one row in columns [begin, end), and on to the end of the last strip. */
INLINE void read_band(const mlvq_matrix *matrix, ptrdiff_t row, ptrdiff_t begin, ptrdiff_t end,
                      float *out)
{
    char spare[STRIP_BYTES];
    for (ptrdiff_t column = begin, n_strips; column < end; column += n_strips * MLVQ_STRIP) {
        n_strips = strips_in_a_row(matrix, column, end);
        read_strips(matrix, strip_at(matrix, row, column, spare), n_strips, out + (column - begin));
    }
}

INLINE int is_by_column(const mlvq_matrix *matrix)
{
    return matrix->row_stride == matrix->cell_size && matrix->column_stride != matrix->cell_size;
}

/* Deal four quarters into one sequence. Done twice, this transposes sixteen rows, by the shuffles
 * that compilers know how to vectorise. */
INLINE void interleave(const float *restrict in, float *restrict out)
{
    enum { QUARTER = 4 * TILE_ROWS };
    for (int i = 0; i < QUARTER; i++)
        for (int part = 0; part < 4; part++)
            out[4 * i + part] = in[part * QUARTER + i];
}

/* What read_band would give for up to TILE_ROWS rows of a column-major matrix, `stride` apart.
 * It reads down sixteen columns at a time, where the cells lie side by side, and turns them. */
INLINE void read_turned(const mlvq_matrix *matrix, ptrdiff_t first, ptrdiff_t n_rows,
                        ptrdiff_t begin, ptrdiff_t end, float *tile, ptrdiff_t stride)
{
    mlvq_matrix turned = *matrix;
    turned.n_rows = matrix->n_columns, turned.row_stride = matrix->column_stride;
    turned.n_columns = matrix->n_rows, turned.column_stride = matrix->row_stride;
    _Alignas(CACHE_LINE) float block[16 * TILE_ROWS] = {0}, half_turned[16 * TILE_ROWS];
    ptrdiff_t width = (end - begin + MLVQ_STRIP - 1) / MLVQ_STRIP * MLVQ_STRIP;
    for (ptrdiff_t j = 0; j < width; j += 16) {
        for (ptrdiff_t k = 0; k < 16; k++) {
            ptrdiff_t column = MIN(begin + j + k, end - 1);
            uintptr_t ahead = (uintptr_t)cell_at(&turned, column, first) + 8 * turned.row_stride;
            for (ptrdiff_t byte = 0; byte <= n_rows * turned.cell_size; byte += CACHE_LINE)
                PREFETCH((const void *)(ahead + byte));
            read_band(&turned, column, first, first + n_rows, block + k * TILE_ROWS);
        }
        interleave(block, half_turned);
        interleave(half_turned, block);
        for (ptrdiff_t i = 0; i < n_rows; i++)
            memcpy(tile + i * stride + j, block + 16 * i, 16 * sizeof *tile);
    }
}

/* Whole strips, and a line more so that rows of this width do not collide in the cache. */
INLINE ptrdiff_t padded_width(ptrdiff_t width)
{
    return (width + MLVQ_STRIP - 1) / MLVQ_STRIP * MLVQ_STRIP + CACHE_LINE / sizeof(float);
}

/* Kernels walk down a band of columns, in jumps that the CPU does not foresee. So while they work
 * on each strip of a row they ask for the same strip of a later one. The address is an integer
 * since it may lie outside the matrix, where a prefetch does no harm. */
typedef struct {
    uintptr_t address, step;
    ptrdiff_t steps_per_strip;
} prefetcher;

INLINE prefetcher prefetcher_below(const mlvq_matrix *matrix, ptrdiff_t row, ptrdiff_t begin,
                                   ptrdiff_t end)
{
    uintptr_t here = (uintptr_t)cell_at(matrix, row, begin), down = (uintptr_t)matrix->row_stride;
    if (matrix->column_stride == matrix->cell_size) {
        uintptr_t rows_ahead = end - begin > 512 ? 1 : 4;
        return (prefetcher){here + rows_ahead * down, CACHE_LINE, matrix->cell_size};
    }
    return (prefetcher){0, 0, 0}; /* read_turned looks ahead for itself */
}

INLINE void prefetch_strip(prefetcher *ahead)
{
    for (ptrdiff_t k = 0; k < ahead->steps_per_strip; k++, ahead->address += ahead->step)
        PREFETCH((const void *)ahead->address);
}

#endif
