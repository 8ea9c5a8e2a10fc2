/* Sets as bits, and the body of the Jaccard distance between them. */
#ifndef MEDLVQ_BITS_H
#define MEDLVQ_BITS_H

#include "common.h"

INLINE int32_t count_bits(uint64_t word)
{
#if defined(__GNUC__)
    return __builtin_popcountll(word);
#else
    word -= word >> 1 & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + (word >> 2 & 0x3333333333333333u);
    return (int32_t)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
#endif
}

/* The place of the lowest bit that is set in a word other than 0. */
INLINE int32_t lowest_bit(uint64_t word)
{
#if defined(__GNUC__)
    return __builtin_ctzll(word);
#else
    return count_bits(~word & (word - 1));
#endif
}

INLINE int32_t shared_bits(const uint64_t *a, const uint64_t *b, ptrdiff_t n_words)
{
    int32_t count = 0;
    ptrdiff_t k = 0;
    for (; k + 4 <= n_words; k += 4)
        count += count_bits(a[k] & b[k]) + count_bits(a[k + 1] & b[k + 1]) +
                 count_bits(a[k + 2] & b[k + 2]) + count_bits(a[k + 3] & b[k + 3]);
    for (; k < n_words; k++)
        count += count_bits(a[k] & b[k]);
    return count;
}

INLINE void jaccard(const uint64_t *a, const uint64_t *b, const int32_t *b_sizes, ptrdiff_t n_b,
                    ptrdiff_t n_words, double *out)
{
    int32_t a_size = shared_bits(a, a, n_words);
    for (ptrdiff_t j = 0; j < n_b; j++) {
        int32_t shared = shared_bits(a, b + j * n_words, n_words);
        int32_t either = a_size - shared + b_sizes[j];
        out[j] = (double)(either - shared) / MAX(either, 1);
    }
}

#endif
