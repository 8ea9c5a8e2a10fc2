/* Moving cells out of a matrix. Cells are copied as bytes, since they need not be aligned. */
#include "strips.h"

/* Run COPY(size) with the size known to the compiler, which turns a memcpy into one move. */
#define WITH_CELL_SIZE(matrix, COPY)                   \
    switch ((matrix)->cell_size) {                     \
    case 1: COPY(1); break;                            \
    case 2: COPY(2); break;                            \
    case 4: COPY(4); break;                            \
    case 8: COPY(8); break;                            \
    default: COPY((ptrdiff_t)sizeof(long double));     \
    }

void mlvq_gather_strip(const mlvq_matrix *matrix, const char *cells, ptrdiff_t stride, ptrdiff_t n,
                       char *strip)
{
#define COPY(size)                                                      \
    for (ptrdiff_t lane = 0; lane < n; lane++)                          \
        memcpy(strip + lane * size, cells + lane * stride, size);       \
    for (ptrdiff_t lane = n; lane < MLVQ_STRIP; lane++)                 \
        memcpy(strip + lane * size, cells + (n - 1) * stride, size)
    WITH_CELL_SIZE(matrix, COPY)
#undef COPY
    if (!matrix->byte_swapped)
        return;
    ptrdiff_t size = matrix->cell_size;
    for (char *cell = strip; cell < strip + MLVQ_STRIP * size; cell += size)
        for (char *low = cell, *high = cell + size - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
}

void mlvq_read_column(const mlvq_matrix *matrix, ptrdiff_t column, ptrdiff_t begin, ptrdiff_t end,
                      double *out)
{
    char strip[STRIP_BYTES];
    double raw[MLVQ_STRIP];
    for (ptrdiff_t row = begin; row < end; row += MLVQ_STRIP) {
        ptrdiff_t n = MIN(end - row, MLVQ_STRIP);
        mlvq_gather_strip(matrix, cell_at(matrix, row, column), matrix->row_stride, n, strip);
        read_raw(matrix, strip, raw);
        for (ptrdiff_t i = 0; i < n; i++) {
            double value = raw[i] * matrix->scale + matrix->offset;
            value = MAX(value, 0.0);
            out[row + i] = MIN(value, 1e300); /* a far outlier may overflow when scaled up */
        }
    }
}

void mlvq_take_columns(const mlvq_matrix *matrix, const ptrdiff_t *columns, ptrdiff_t n,
                       ptrdiff_t begin, ptrdiff_t end, char *out)
{
    ptrdiff_t stride = matrix->column_stride;
    for (ptrdiff_t row = begin; row < end; row++) {
        const char *cells = cell_at(matrix, row, 0);
#define COPY(size)                        \
    for (ptrdiff_t j = 0; j < n; j++)     \
        memcpy(out + (row * n + j) * size, cells + columns[j] * stride, size)
        WITH_CELL_SIZE(matrix, COPY)
#undef COPY
    }
}
