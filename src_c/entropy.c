/* The residual-entropy similarity. The rows that contain a set are the intersection of its
 * features' holders, which takes a word for 64 rows and soon runs empty. */
#include "bits.h"

/* The entropy of the rows that contain a and (b xor flip); 0 if there are none. */
static double entropy_given(const mlvq_context *context, const uint64_t *a, const uint64_t *b,
                            uint64_t flip, uint64_t *restrict rows)
{
    ptrdiff_t n_words = context->n_row_words;
    int is_empty_set = 1;
    for (ptrdiff_t k = 0; k < context->n_feature_words; k++)
        for (uint64_t features = a[k] & (b[k] ^ flip); features; features &= features - 1) {
            const uint64_t *holders = context->holders + (64 * k + lowest_bit(features)) * n_words;
            if (is_empty_set)
                memset(rows, 0xff, (size_t)n_words * sizeof *rows);
            is_empty_set = 0;
            uint64_t any = 0;
            for (ptrdiff_t word = 0; word < n_words; word++)
                any |= rows[word] &= holders[word];
            if (!any)
                return 0.0;
        }
    if (is_empty_set)
        return context->entropy;

    double total = 0.0, total_logs = 0.0;
    ptrdiff_t n_rows = 0;
    for (ptrdiff_t word = 0; word < n_words; word++)
        for (uint64_t left = rows[word]; left; left &= left - 1, n_rows++) {
            total += context->counts[64 * word + lowest_bit(left)];
            total_logs += context->count_logs[64 * word + lowest_bit(left)];
        }
    return n_rows == 1 ? 0.0 : log2(total) - total_logs / total;
}

double mlvq_residual_entropy(const mlvq_context *context, const uint64_t *a, const uint64_t *b,
                             uint64_t *scratch)
{
    double a_only = entropy_given(context, a, b, UINT64_MAX, scratch);
    double b_only = entropy_given(context, b, a, UINT64_MAX, scratch);
    return (a_only + b_only) / 2.0 - entropy_given(context, a, b, 0, scratch);
}
