/* The body of the projection: a matrix product that reads its large operand in place, in any dtype,
 * and sums the squares on the way. BLAS would need a float copy, and a second pass. */
#ifndef MEDLVQ_PROJECTION_H
#define MEDLVQ_PROJECTION_H

#include "strips.h"

/* Add the products of one strip of the tile with four vectors. The running sums of as many lanes
 * as the registers hold stay there, and each value that is loaded serves all four. */
INLINE void add_products(const float *restrict tile, ptrdiff_t stride, ptrdiff_t n_rows,
                         const float *restrict vectors, ptrdiff_t n_vectors, double *restrict sums)
{
    float a[MLVQ_STRIP] = {0}, b[MLVQ_STRIP] = {0}, c[MLVQ_STRIP] = {0}, d[MLVQ_STRIP] = {0};
    for (ptrdiff_t i = 0; i < n_rows; i++) {
        const float *row = tile + i * stride, *v = vectors + i * n_vectors;
        for (int lane = 0; lane < MLVQ_STRIP; lane++) {
            a[lane] += v[0] * row[lane];
            b[lane] += v[1] * row[lane];
            c[lane] += v[2] * row[lane];
            d[lane] += v[3] * row[lane];
        }
    }
    for (int lane = 0; lane < MLVQ_STRIP; lane++) sums[lane] += a[lane];
    for (int lane = 0; lane < MLVQ_STRIP; lane++) sums[stride + lane] += b[lane];
    for (int lane = 0; lane < MLVQ_STRIP; lane++) sums[2 * stride + lane] += c[lane];
    for (int lane = 0; lane < MLVQ_STRIP; lane++) sums[3 * stride + lane] += d[lane];
}

/* Centre one strip of the tile in place, and add its weighted squares. */
INLINE void centre_strip(float *restrict tile, ptrdiff_t stride, ptrdiff_t n_rows,
                         const float *restrict centres, const float *restrict weights,
                         double *restrict sums)
{
    float squares[MLVQ_STRIP] = {0};
    for (ptrdiff_t i = 0; i < n_rows; i++)
        for (int lane = 0; lane < MLVQ_STRIP; lane++) {
            float value = at_most(tile[i * stride + lane], 1e15f) - centres[lane];
            tile[i * stride + lane] = value;
            squares[lane] += weights[i] * value * value;
        }
    for (int lane = 0; lane < MLVQ_STRIP; lane++)
        sums[lane] += squares[lane];
}

INLINE void project(const mlvq_projection *job, ptrdiff_t begin, ptrdiff_t end, void *scratch)
{
    const mlvq_matrix matrix = *job->candidates;
    ptrdiff_t width = end - begin, stride = padded_width(width), n_vectors = job->n_vectors;
    double *sums = scratch;
    float *centres = (float *)(sums + (n_vectors + 1) * stride), *tile = centres + stride;
    memset(sums, 0, (size_t)((n_vectors + 1) * stride) * sizeof *sums);
    for (ptrdiff_t j = 0; j < stride; j++)
        centres[j] = job->centres[MIN(begin + j, end - 1)];

    for (ptrdiff_t first = 0; first < matrix.n_rows; first += TILE_ROWS) {
        ptrdiff_t n_rows = MIN(matrix.n_rows - first, TILE_ROWS);
        if (is_by_column(&matrix))
            read_turned(&matrix, first, n_rows, begin, end, tile, stride);
        else for (ptrdiff_t i = 0; i < n_rows; i++) {
            prefetcher ahead = prefetcher_below(&matrix, first + i, begin, end);
            for (ptrdiff_t j = 0; j < width; j += MLVQ_STRIP)
                prefetch_strip(&ahead);
            read_band(&matrix, first + i, begin, end, tile + i * stride);
        }
        for (ptrdiff_t j = 0; j < width; j += MLVQ_STRIP) {
            centre_strip(tile + j, stride, n_rows, centres + j, job->weights + first,
                         sums + n_vectors * stride + j);
            for (ptrdiff_t k = 0; k < n_vectors; k += MLVQ_VECTOR_GROUP)
                add_products(tile + j, stride, n_rows, job->vectors + first * n_vectors + k,
                             n_vectors, sums + k * stride + j);
        }
    }
    for (ptrdiff_t k = 0; k <= n_vectors; k++)
        memcpy(job->sums + k * matrix.n_columns + begin, sums + k * stride,
               (size_t)width * sizeof *sums);
}

#endif
